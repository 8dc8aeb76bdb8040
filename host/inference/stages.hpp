// The stages of a fit. Each reads the results of the previous requests from the FitState, may make
// requests or start a search or an optimisation, and returns the stage to run after those.
#pragma once

#include "inference/series_fit.hpp"

namespace bochner::stages {

// likelihood_stages.cpp
Stage start_likelihood_fit(SeriesFit& fit);
Stage search_surrogate(SeriesFit& fit);
Stage predict_background(SeriesFit& fit);
Stage search_series(SeriesFit& fit);
Stage select_order(SeriesFit& fit);

// selection_stages.cpp
Stage start_ensemble_fit(SeriesFit& fit);
Stage optimise_base_models(SeriesFit& fit);
Stage rank_base_models(SeriesFit& fit);
Stage search_components(SeriesFit& fit);
Stage optimise_leaders(SeriesFit& fit);
Stage eliminate_components(SeriesFit& fit);
Stage test_components(SeriesFit& fit);
Stage switch_transform(SeriesFit& fit);
Stage eliminate_seasons(SeriesFit& fit);
Stage eliminate_terms(SeriesFit& fit);

// growth_stages.cpp
Stage predict_residuals(SeriesFit& fit);
Stage grow_components(SeriesFit& fit);

// member_stages.cpp
Stage select_members(SeriesFit& fit);
Stage revise_member(SeriesFit& fit);
Stage optimise_members(SeriesFit& fit);

// alias_stages.cpp
Stage evaluate_aliases(SeriesFit& fit);
Stage optimise_aliases(SeriesFit& fit);
Stage select_alias(SeriesFit& fit);

// assessment_stages.cpp
Stage find_unused_components(SeriesFit& fit);
Stage evaluate_curvature(SeriesFit& fit);
Stage assemble_result(SeriesFit& fit);

// calibration_stages.cpp
Stage predict_folds(SeriesFit& fit);
Stage calibrate(SeriesFit& fit);

// Shared by the stages of several files.

/// The analysis that a multistart search needs. A warm start has its own order of components, so
/// none is tied to a peak.
inline SpectralAnalysis get_search_analysis(const FitOptions& options, bool has_warm_start) {
  if (options.search == Search::random) {
    return SpectralAnalysis::none;
  }
  return has_warm_start ? SpectralAnalysis::peaks : SpectralAnalysis::tied_peaks;
}

[[noreturn]] inline void throw_all_restarts_failed() {
  throw Error("every restart failed: no start had a covariance matrix that could be factorised");
}

/// Of the selection's pool. Throws Error if all have failed.
const Candidate& get_best_candidate(const SeriesFit& fit);
/// Reports these optimised candidates, of one transform, as the fit's restarts.
void record_restarts(SeriesFit& fit, std::span<const Candidate> candidates);
/// Makes the first of state.candidates the optimum to assess.
void start_member_assessment(SeriesFit& fit);
/// Sets state.result from the members and from the assessment of the first.
void assemble_ensemble(SeriesFit& fit, const std::vector<Uncertainty>& uncertainties);
/// Starts the refits of the best member before each origin. Returns the next stage.
Stage optimise_folds(SeriesFit& fit);

}  // namespace bochner::stages
