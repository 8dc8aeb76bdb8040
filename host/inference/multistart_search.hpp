// Successive halving with mutation. Each round advances up to `width` optimiser runs. Pruned runs
// are replaced by mutations of the best restarts, of which ever fewer are retained. Under
// Search::random, each initial point is optimised to convergence instead.
#pragma once

#include "inference/series_fit.hpp"

namespace bochner {

/// `initial_points` are standardised, and precede the generated ones.
void start_search(SeriesFit& fit, int model, const SearchBudget& budget,
                  std::vector<std::vector<double>> initial_points);

/// Called once no request is pending. Makes further requests, or sets state.search_result and
/// resets state.search.
void continue_search(SeriesFit& fit);

/// Of the search in progress, from 0 to 1.
double get_search_fraction(const SeriesFit& fit, const SearchState& search);
/// Standardised and with the priors' penalty; infinite until an evaluation succeeds.
double get_best_objective(const FitState& state, const SearchState& search);

}  // namespace bochner
