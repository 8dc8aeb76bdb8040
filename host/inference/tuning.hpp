// The tuning constants of the pipeline. Costs are in the units of estimate_cost (budget.hpp). None
// of them depends on the device, the solver, the thread count or a clock.
#pragma once

#include <cstddef>
#include <cstdint>

#include "optimiser/state.hpp"

namespace bochner::tuning {

// The operation counts of estimate_cost, per pair of points, per point and per grid point.
inline constexpr double cholesky_cost_per_point = 0.1;
inline constexpr double pair_cost = 6, pair_cost_per_component = 3, pair_cost_per_gsm_component = 6;
inline constexpr double filter_cost = 1500, filter_cost_per_component = 1000;
inline constexpr double filter_cost_per_state_entry = 0.9;
inline constexpr double base_state_size = 10, state_size_per_gaussian = 22;
inline constexpr double lag_cost_per_component = 6, mixing_cost = 0.3;
inline constexpr double base_fft_count = 8, ffts_per_level = 10, ffts_per_column = 5;
/// Added to the point count and to the grid length, for the overheads of short series.
inline constexpr double point_overhead = 8, grid_overhead = 32;

// The search budget. The reference problem is sm(10) on 300 even points.
inline constexpr double reference_parameter_count = 32;
inline constexpr double reference_point_count = 300;
inline constexpr double reference_cost = 3e5;
inline constexpr double reference_evaluation_count = 12000;
inline constexpr double aperiodic_evaluation_count = 3000;
inline constexpr double parameter_count_exponent = 0.75;
/// Ten times the cost halves the evaluations.
inline constexpr double cost_exponent = -0.3;
inline constexpr double min_length_factor = 0.5;
inline constexpr double max_search_cost = 6e12;
inline constexpr double min_evaluation_count = 30;
inline constexpr double evaluations_per_restart = 250;
/// A larger budget, as is usual with a time limit, adds mutations rather than initial points.
inline constexpr double max_default_restart_count = 4096;
inline constexpr double restarts_per_active_run = 3;
/// Small budgets get more restarts and active runs than the ratios above would give.
inline constexpr double small_budget_evaluations_per_restart = 60;
inline constexpr double small_budget_max_restart_count = 8;
inline constexpr double small_budget_evaluations_per_run = 150;
inline constexpr double small_budget_max_width = 4;
/// Bounds the memory of the active runs of one search.
inline constexpr Index max_optimiser_double_count = Index{1} << 26;

// Fractions of the default budget.
inline constexpr double warm_start_budget = 0.25;
inline constexpr double order_search_budget = 0.4;
inline constexpr double nonseasonal_search_budget = 0.7;
inline constexpr double seasonal_search_budget = 0.15;
// Divisors of an explicit budget.
inline constexpr std::int64_t order_search_divisor = 8;
inline constexpr std::int64_t full_series_search_divisor = 5;
inline constexpr std::int64_t ensemble_search_divisor = 3;
inline constexpr std::int64_t optimisation_divisor = 12;

// Fractions of the remaining time limit, and of the remaining progress, that a stage takes.
inline constexpr double order_search_time = 0.15;
inline constexpr double surrogate_search_time = 1.0 / 3;
inline constexpr double ensemble_search_time = 0.6;
inline constexpr double leader_optimisation_time = 0.1;
inline constexpr double selection_time = 0.2;
inline constexpr double growth_time = 0.3;
inline constexpr double pruning_time = 0.3;
inline constexpr double simplification_time = 0.5;
inline constexpr double revision_time = 0.4;
inline constexpr double member_optimisation_time = 0.7;
inline constexpr double assessment_time = 0.1;
/// Below 1, so that every interval has a positive length.
inline constexpr double max_interval_start = 0.999;

// Successive halving.
inline constexpr int round_step_count = 10;
inline constexpr int random_search_round_step_count = 50;
inline constexpr double random_search_hessian_diagonal = 5;
/// A run continues if its last improvement would pass its restart's best within this many rounds.
inline constexpr double max_catch_up_round_count = 2;
/// In nats. The first round has no earlier objective to compare with.
inline constexpr double assumed_first_improvement = 2.5;
/// In nats per round. A smaller improvement no longer changes the ranking.
inline constexpr double min_improvement = 0.05;
/// Each costs a periodogram whenever it improves.
inline constexpr std::size_t max_parent_count = 12;
inline constexpr double parents_per_active_run = 0.6;
/// The fraction of the budget after which one restart is left.
inline constexpr double single_parent_budget = 0.8;
/// Subtracted from the number of survivors before rounding it up.
inline constexpr double survivor_rounding = 0.3;
/// The fraction of the budget for converging the best run.
inline constexpr double polish_budget = 0.05;
/// The clock controls the schedule only after this fraction of the time, which includes the set-up.
inline constexpr double min_timed_fraction = 0.5;

// Local optimisation of candidates. Scores are compared to 0.1 nat, so the tolerance is loose.
inline constexpr double candidate_tolerance = 5e-3;
inline constexpr int candidate_stalled_step_count = 4;
inline constexpr double max_optimisation_cost = 1e10;
inline constexpr double min_candidate_step_count = 20;
inline constexpr double max_candidate_step_count = 200;
/// Above this cost of one step of all candidates, those that cannot win are stopped early.
inline constexpr double min_pruned_step_cost = 2e7;
/// In nats. Complexity penalties use the initial parameters; this allows for their change.
inline constexpr double candidate_pruning_margin = 60;

constexpr StopRule make_candidate_stop_rule(int step_count) {
  return {step_count, Optimiser::lbfgs, candidate_tolerance, candidate_stalled_step_count};
}

// sm(auto) under maximum likelihood.
inline constexpr int max_automatic_order = 256;
inline constexpr std::size_t points_per_automatic_component = 4;
inline constexpr int max_order_miss_count = 3;
/// Q grows by 1 + Q / this, so orders up to this are all tried on the way up.
inline constexpr int order_growth_divisor = 4;

// Surrogate series.
inline constexpr double min_gridded_surrogate_cost = 2e6;
inline constexpr double min_gridded_surrogate_speedup = 5;
inline constexpr std::size_t suffix_surrogate_point_count = 1 << 16;
inline constexpr double max_suffix_surrogate_cost_per_point = 1e5;
inline constexpr double min_suffix_surrogate_speedup = 5;
inline constexpr double sampled_surrogate_cost = 2.5e8;
inline constexpr std::size_t min_sampled_point_count = 600;
inline constexpr std::size_t min_sampled_points_per_parameter = 4;
inline constexpr double min_sampled_surrogate_speedup = 3;

// Revision of a sample's components on the full series. Frequencies are in cycles per span.
/// A slower component is part of the background, and is not revised.
inline constexpr double min_revised_frequency = 2;
/// A wider component has no distinct peak. It is retained only if a component is left over.
inline constexpr double max_narrow_bandwidth = 20;
/// A narrower component would have no gradient towards a larger bandwidth.
inline constexpr double revised_bandwidth = 1.5;
inline constexpr double revised_peak_bandwidth_count = 3;
/// A component of finite bandwidth appears as several peaks.
inline constexpr std::size_t revised_peaks_per_component = 3;

/// The mean and variance of a logarithm. Variances are relative to that of y, and lengthscales to
/// the span of x.
struct LogNormal {
  double mean, variance;
};

// The ensemble's priors. The weight of a free component has a complexity penalty instead.
inline constexpr LogNormal noise_prior{-2.5, 3};
inline constexpr LogNormal trend_variance_prior{-1.5, 2};
/// Without it, the fitted mean would drive the offset, and the uncertainty of the level, to 0.
inline constexpr LogNormal trend_offset_prior{0, 0.25};
inline constexpr LogNormal smooth_variance_prior{-3, 2.5};
inline constexpr LogNormal smooth_lengthscale_prior{-1.6, 1};
inline constexpr LogNormal local_variance_prior{-1.5, 2.5};
inline constexpr LogNormal local_lengthscale_prior{-0.3, 1};
inline constexpr LogNormal first_harmonic_weight_prior{-3.5, 1.2};
inline constexpr LogNormal harmonic_lengthscale_prior{1, 0.67};
/// Of a cycle that the ensemble finds itself. The median falls with this power of the order, and
/// the tails are Student's t, since a trend may account for most of the variance of y.
inline constexpr LogNormal cycle_weight_prior{-0.7, 1};
inline constexpr double cycle_weight_exponent = -2.5;
inline constexpr double cycle_weight_tail_power = 6;
inline constexpr LogNormal free_lengthscale_prior{-0.5, 4.5};

// The ensemble's complexity penalties, in nats.
inline constexpr double season_penalty = 2;
/// A series with a local term rarely shows evidence of a trend or a smooth term, but is forecast
/// better with them.
inline constexpr double omitted_term_penalty = 3;
/// The exponential of a wide band is very wide, so the logarithm's penalty grows with its variance.
inline constexpr double log_transform_bonus = 4;
inline constexpr double log_transform_penalty_per_variance = 200;
inline constexpr double max_log_transform_penalty = 40;

// The ensemble's structures.
/// Below this ratio of the largest y to the smallest, the logarithm is nearly linear.
inline constexpr double min_log_transform_ratio = 1.25;
/// Error bars are transformed to first order, so large ones would favour high points.
inline constexpr double max_log_transform_relative_error = 0.05;
inline constexpr std::size_t min_log_transform_point_count = 12;
inline constexpr std::size_t default_free_component_count = 10;
inline constexpr std::size_t max_automatic_free_component_count = 20;
inline constexpr std::size_t points_per_free_component = 6;
/// In cycles per span. Anything slower is left to the trend.
inline constexpr double min_free_frequency = 1.5;
/// Relative to the variance of y. A component whose lower bound is above this cannot be removed.
inline constexpr double max_removable_weight = 1e-11;
inline constexpr int base_start_count = 3;
/// Backward elimination skips one order for every so many components.
inline constexpr std::size_t elimination_stride_divisor = 12;
inline constexpr std::size_t max_individually_tested_count = 12;
/// In nats, for another round of elimination.
inline constexpr double min_elimination_gain = 1;

// Growth of the free components.
/// In units of log N, for a residual peak to be tried. Without seasons, strong components can mask
/// each other.
inline constexpr double min_seasonal_peak_gain = 1;
inline constexpr double min_nonseasonal_peak_gain = 0.6;
/// The aliases of the highest peak that are tried in its place, and their gain relative to it.
inline constexpr std::size_t max_grown_alias_count = 2;
inline constexpr double min_grown_alias_gain_fraction = 0.7;
/// The scanned cycles that are optimised, within how many nats of the best; and that are recorded
/// as possible aliases.
inline constexpr std::ptrdiff_t max_grown_cycle_count = 3;
inline constexpr double max_grown_cycle_nll_difference = 10;
inline constexpr std::size_t max_recorded_cycle_count = 6;
/// In cycles per span.
inline constexpr double grown_cycle_bandwidth = 0.02;
/// A component wider than this, in cycles per span, is also tried as two with a fraction of its
/// width.
inline constexpr double min_split_bandwidth = 0.3;
inline constexpr double split_bandwidth_fraction = 0.25;
/// Of the variance of y. If the base model leaves less, y is scanned as well as its residuals.
inline constexpr double min_residual_scan_fraction = 0.7;
/// Sampling is nearly regular if the quartiles of its intervals differ by less than this fraction.
inline constexpr double max_regular_interval_spread = 0.01;
inline constexpr double min_grown_noise_fraction = 0.1;
inline constexpr double reset_variance_fraction = 0.1;
/// No round starts after the fit has used an explicit budget divided by this.
inline constexpr std::int64_t growth_budget_divisor = 2;

// The ensemble's members.
/// No structure is the true one, so the weights are flatter than the posterior.
inline constexpr double member_temperature = 2;
inline constexpr double min_relative_member_weight = 0.05;
/// In nats. Candidates within both tolerances are the same mode.
inline constexpr double duplicate_score_tolerance = 0.1;
inline constexpr double duplicate_nll_tolerance = 0.3;
inline constexpr std::size_t max_member_count = 6;
/// Each member costs a factorisation for every forecast. Longer series get one member; so do those
/// that were searched on a sample, whose scores do not hold for the full series.
inline constexpr std::size_t max_mixture_point_count = 150'000;
inline constexpr std::size_t max_gridded_mixture_point_count = 10'000;
/// In cycles per span, between a component and the harmonic of a season that it represents.
inline constexpr double season_frequency_tolerance = 0.25;

// Calibration of the bands.
inline constexpr std::size_t max_calibration_origin_count = 4;
/// Origins are this fraction of the points apart, and each forecasts two such strides.
inline constexpr std::size_t calibration_stride_divisor = 10;
inline constexpr std::size_t calibration_horizon_stride_count = 2;
inline constexpr std::size_t min_calibration_point_count = 8;
/// The prior that the model's own bands are right counts as this many independent errors.
inline constexpr double calibration_prior_error_count = 20;

// Unused components.
/// In nats, for the removal of all unused components.
inline constexpr double max_unused_nll_increase = 0.5;
/// The order of removal is an estimate, so testing continues past this many used components.
inline constexpr int max_failed_removal_count = 3;

// Aliases.
inline constexpr std::size_t max_frequency_record_count = 2048;
inline constexpr std::size_t frequencies_per_record = 6;
inline constexpr std::size_t max_aliased_component_count = 4;
inline constexpr std::size_t max_alias_multiple = 12;
/// Fractions of the total weight: for a component to be present, and to be proposed as an alias.
inline constexpr double min_present_weight_fraction = 0.01;
inline constexpr double min_alias_weight_fraction = 0.1;
/// In cycles per span, besides the component's bandwidth.
inline constexpr double alias_frequency_tolerance = 0.5;
inline constexpr double max_alias_relative_bandwidth = 0.25;
/// In nats: added to log N for each doubling of the mean harmonic; and to replace the optimum.
inline constexpr double harmonic_doubling_penalty = 2;
inline constexpr double min_alias_gain = 0.1;

struct AliasBudget {
  std::size_t evaluated_count, optimised_count;
  int step_count;
};

inline constexpr double min_expensive_alias_cost = 2e8;
inline constexpr AliasBudget harmonics_alias_budget{24, 5, 30};
inline constexpr AliasBudget expensive_harmonics_alias_budget{12, 2, 8};
inline constexpr AliasBudget expensive_alias_budget{2, 1, 5};
inline constexpr std::int64_t search_evaluations_per_alias = 1200;
inline constexpr std::int64_t min_irregular_alias_count = 3;
inline constexpr std::int64_t max_alias_count = 6;
inline constexpr std::size_t evaluated_per_optimised_alias = 4;
inline constexpr int alias_step_count = 20;

// Standard errors.
inline constexpr double finite_difference_step = 1e-4;
/// As a prior, this constrains a logarithm to a factor of about 100. It prevents the rounding
/// errors of an undetermined parameter from inflating the errors of the others.
inline constexpr double min_log_curvature = 0.05;
inline constexpr double min_relative_hessian_pivot = 1e-3;
/// From this length on, narrow components that are far apart are treated as independent.
inline constexpr int min_block_hessian_point_count = 2000;
/// In cycles per span.
inline constexpr double min_independent_separation = 10;
inline constexpr double max_independent_bandwidth = 2;

}  // namespace bochner::tuning
