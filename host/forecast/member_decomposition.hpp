#pragma once

#include <span>
#include <vector>

#include "bochner/likelihood.hpp"
#include "bochner/model.hpp"
#include "forecast/covariance.hpp"

namespace bochner {

/// In the order of `components`.
std::vector<double> get_distinct_periods(std::span<const Component> components);

/// The parts of one member's posterior mean of the transformed y: see Decomposition.
class MemberDecomposition {
 public:
  /// `training_posterior` is the member's posterior at the rows of `transformed`. Each periodic
  /// component is assigned to the nearest of `periods` within its resolution. `transformed` and
  /// `parameters` must outlive this object. Throws InputError if a row has no noise.
  MemberDecomposition(const Series& transformed, const Parameters& parameters,
                      const Posterior& training_posterior, std::span<const double> periods,
                      int threads);

  [[nodiscard]] std::vector<double> compute_trend(Inputs at) const;
  [[nodiscard]] std::vector<double> compute_regressor_part(Inputs at) const;
  /// The sum of the cycles that have these periods.
  [[nodiscard]] std::vector<double> compute_cycles(std::span<const double> periods,
                                                   std::span<const double> at) const;

 private:
  struct AssignedComponent {
    KernelComponent component;
    double period;  ///< Infinite for the trend.
  };

  /// The contribution of the regressors' basis functions, or else of all others.
  [[nodiscard]] std::vector<double> compute_basis_part(Inputs at, bool is_regressor) const;

  const Series* series_;
  const Parameters* parameters_;
  int threads_;
  /// K^-1 (y - mean).
  std::vector<double> alpha_;
  std::vector<AssignedComponent> components_;
  std::vector<double> basis_coefficients_;
};

}  // namespace bochner
