// Local optimisation of several candidates, each to the nearest mode of its posterior.
#pragma once

#include "inference/series_fit.hpp"

namespace bochner {

enum class CandidateUse {
  /// The results replace state.candidates.
  inspect,
  /// They are also added to the selection's pool.
  add_to_pool,
  /// As add_to_pool, but expensive candidates that cannot become the best are stopped early.
  compete,
};

/// Requests a run for each of the candidates, of which there is at least one. Each is evaluated at
/// least once, even after an interrupt. One that fails keeps an infinite nll.
void start_optimisation(SeriesFit& fit, std::vector<Candidate> candidates, CandidateUse use);

/// Called once no step is pending. Requests further steps, or stores the results and resets
/// state.optimisation.
void continue_optimisation(SeriesFit& fit);

/// A run from standardised parameters, which are clamped to `coordinates`. Its Hessian diagonal is
/// the Whittle estimate of the likelihood's.
Run make_run(const SearchSpace& space, std::span<const Coordinate> coordinates,
             std::vector<double> parameters, const StopRule& rule);

/// As make_run, but the diagonal includes the priors, and terms of variance 0 are excluded.
Run make_candidate_run(const BoundModel& model, std::vector<double> parameters, int step_count);

/// The standardised parameters at the best point of a run.
std::vector<double> get_run_parameters(const Problem& problem, const Run& run);

}  // namespace bochner
