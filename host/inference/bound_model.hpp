// A model specification bound to its data, and the ensemble's priors and complexity penalties.
#pragma once

#include <memory>

#include "inference/fit_state.hpp"
#include "spectral/search_space.hpp"

namespace bochner {

/// Whether a kernel, a warm start or a bound fixes the ensemble's structure.
inline bool has_fixed_structure(const FitOptions& options) {
  return options.kernel || options.warm_start || !options.bounds.empty();
}

struct BoundModel {
  /// `series` is the standardised transform of `data`. Under Inference::ensemble, sets the priors.
  BoundModel(const ModelSpecification& source, const Series& data,
             std::shared_ptr<const StandardisedSeries> series, const FitOptions& options);

  [[nodiscard]] std::vector<double> standardise(const std::vector<double>& parameters) const;
  /// The number of harmonics, and the free components, that have a non-zero weight.
  [[nodiscard]] std::size_t count_harmonics(std::span<const double> parameters) const;
  [[nodiscard]] std::vector<ComponentIndices> get_free_components(
      std::span<const double> parameters) const;
  /// In nats, for parameters in the user's units.
  [[nodiscard]] double compute_complexity_penalty(std::span<const double> parameters) const;
  /// The nll of y as given, from the standardised nll of the transformed y.
  [[nodiscard]] double to_data_nll(double nll) const {
    return problem->to_user_nll(nll) + log_jacobian;
  }

  ModelSpecification specification;
  std::shared_ptr<Problem> problem;
  SearchSpace space;
  /// The same pointer as `problem`, which no longer changes once its solver is selected.
  ProblemHandle handle;
  double log_jacobian = 0;
  /// The components that can be removed: neither harmonics nor held by a bound on their weight.
  std::vector<ComponentIndices> free_components;
};

/// The problem's coordinates, with the parameters of each component or term of variance 0 fixed and
/// without priors. `parameters` are standardised.
std::vector<Coordinate> exclude_absent_terms(const Problem& problem,
                                             std::span<const double> parameters);

double sum_prior_penalties(std::span<const Coordinate> coordinates,
                           std::span<const double> parameters);

}  // namespace bochner
