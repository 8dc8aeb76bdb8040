// Tuning constants of initial points and mutations, in the units of spectral/tuning.hpp.
#pragma once

#include <array>
#include <cstddef>

#include "kernel/gsm_components.hpp"
#include "spectral/tuning.hpp"

namespace bochner::tuning {

// Initial points

/// Relative to the variance of y. The signal variance is divided among the components.
constexpr LogUniform initial_relative_noise{0.01, 0.3};
constexpr LogUniform initial_relative_signal{0.1, 1};
constexpr double min_initial_frequency_cycles = 0.1;
constexpr double log_uniform_frequency_probability = 0.3;
constexpr double min_initial_bandwidth_cycles = 0.3;
constexpr double max_bandwidth_per_spacing = 0.05;
constexpr Uniform frequency_drift_cycles{-1, 1};
constexpr Uniform logarithmic_drift{-0.2, 0.2};
constexpr LogUniform initial_polynomial_offset{0.3, 3};
/// Of a deactivated component. The weight is relative to noise variance / point count.
constexpr double inactive_relative_weight = 1e-4;
constexpr double inactive_bandwidth_cycles = 0.1;
/// One initial point in each period ignores the periodogram, or keeps gsm components stationary.
constexpr int random_point_period = 8;
constexpr int stationary_point_period = 4;
constexpr std::size_t max_fundamental_rank = 24;
constexpr LogUniform harmonics_bandwidth_cycles{0.03, 0.3};
/// Peaks are sampled in proportion to gain^(1 / temperature).
constexpr LogUniform peak_temperature{0.1, 1.5};
/// The probability that a component is put on a peak.
constexpr Uniform peak_probability{0.5, 1};
constexpr LogUniform max_peak_bandwidth_cycles{0.2, 3};
constexpr LogUniform peak_bandwidth_fraction{0.3, 1};
/// The number of components put on the harmonics of one peak to test it for aliasing.
constexpr int max_harmonic_count = 5;

// Mutation of stationary components

/// A gsm mutation's probability is the base plus the factor times the fraction of gsm components.
constexpr double gsm_base_probability = 0.3;
constexpr double gsm_probability_factor = 0.45;
/// Of a harmonics mutation, in a kernel with and without sm or gsm components.
constexpr double mixed_harmonics_probability = 0.4;
constexpr double pure_harmonics_probability = 0.8;
/// Of the other operators, which are tried in this order. redraw_term is the fallback.
constexpr double reinitialise_probability = 0.4;
constexpr double split_probability = 0.15;
constexpr double merge_probability = 0.1;
constexpr double crossover_probability = 0.15;
constexpr double perturb_probability = 0.15;
/// A residual peak can replace a component if its gain times this exceeds the removal cost.
constexpr double max_cost_per_gain = 2;
/// A residual peak dominates if its gain exceeds the margin plus the factor times the lowest
/// removal cost. Reinitialisation is then forced with this probability.
constexpr double dominant_gain_margin = 10;
constexpr double dominant_cost_factor = 2;
constexpr double forced_reinitialise_probability = 0.6;
/// A component represents a protected peak if its offset plus its bandwidth is below the limit, and
/// it has this fraction of the peak's weight.
constexpr double max_protected_offset_cycles = 1;
constexpr double min_protected_weight_fraction = 0.1;

/// Scales of the Gumbel noise on log scores, for each randomised ranking.
constexpr double residual_peak_temperature = 0.4;
constexpr double merge_temperature = 0.7;
constexpr double weak_component_temperature = 0.7;
constexpr double strong_component_temperature = 1;
constexpr double removal_cost_offset = 0.1;
constexpr double max_scored_removal_cost = 1e4;
constexpr double bandwidth_score_offset = 0.1;

constexpr double min_split_bandwidth_cycles = 0.3;
constexpr double adjacent_split_probability = 0.3;
constexpr LogUniform broad_bandwidth_factor{1.5, 10};
/// The weight fraction of the broad part of a split is log-uniform, from about broad_weight_cost /
/// removal cost, clamped to broad_weight_lower_limit, up to max_broad_weight_fraction.
constexpr double broad_weight_cost = 3;
constexpr Uniform broad_weight_lower_limit{1e-5, 0.1};
constexpr double max_broad_weight_fraction = 0.3;
/// A component is narrowed to a peak within this many bandwidths, or else by this divisor.
constexpr double narrowing_radius_bandwidths = 3;
constexpr double narrowing_divisor = 3;
constexpr double crossover_margin_cycles = 2;
constexpr LogUniform protected_bandwidth_cycles{0.01, 0.3};
constexpr double min_perturbed_bandwidth_cycles = 0.2;
constexpr double narrowing_probability = 0.5;
constexpr Uniform frequency_shift_bandwidths{-2, 2};
constexpr LogUniform bandwidth_factor{0.1, 10};
constexpr LogUniform noise_factor{0.01, 100};
constexpr LogUniform redrawn_variance_factor{1e-3, 1};

// Initialisation and mutation of gsm components

/// The bandwidth that allows as much phase variation as one more interval of a ChirpFit.
constexpr double cycles_per_interval = 0.15;
constexpr double constant_amplitude_intervals = 0.3;  ///< Added to ChirpFit::interval_count.
constexpr int min_points_per_interval = 6;
constexpr double negligible_drift_cycles = 0.05;
constexpr int max_trend_degree = 3;
constexpr int points_per_trend_degree = 16;
constexpr std::size_t top_peak_count = 8;
/// A spectrogram covers the band below the mean sampling rate, or else one of
/// peak_band_cycles_per_point around a peak of the periodogram.
constexpr double baseband_probability = 0.5;
constexpr int peak_band_cycles_per_point = 8;
/// A chirp across C cycles per span is resolved best by about sqrt(C) windows. The number of
/// intervals is log-uniform below max_interval_factor sqrt(C), over a ratio of interval_range.
constexpr double max_interval_factor = 3;
constexpr double interval_range = 6;
constexpr double whitening_probability = 0.3;
constexpr std::array ridge_degrees = {1, 1, 1, 2, 2, 3, 4, 6, frequency_drift_count};
constexpr int initial_ridge_count = 3;
constexpr int mutation_ridge_count = 2;
constexpr std::size_t max_stationary_fits = 3;
/// The noise variance is at least this fraction of the residual variance.
constexpr double min_residual_noise_fraction = 0.1;
constexpr std::size_t max_subtracted_components = 6;
constexpr double min_subtracted_weight = 0.1;  ///< Relative to the noise variance.
/// A component that spans more intervals than this may be a chirp, and gets a random slope.
constexpr int broad_interval_count = 4;
constexpr double random_slope_probability = 0.5;
constexpr Uniform slope_factor{-1.3, 1.3};
constexpr int refit_interval_offset = 2;
constexpr LogUniform refit_interval_factor{0.5, 4};
constexpr double fixed_degree_probability = 0.5;
constexpr double truncation_probability = 0.4;
constexpr double min_gsm_bandwidth_cycles = 0.2;
constexpr double max_amplitude_step = 0.5;
constexpr double max_frequency_step_bandwidths = 3;
constexpr double max_bandwidth_step = 1.5;
constexpr LogUniform gsm_bandwidth_factor{0.3, 2};
/// Cumulative probabilities: a ridge of the model's residuals for the weakest component, a new
/// ridge, and a refit of the current curve. The remainder perturbs the drifts.
constexpr double reinitialise_threshold = 0.15;
constexpr double new_ridge_threshold = 0.4;
constexpr double refit_threshold = 0.7;
constexpr double noise_increase_probability = 0.5;

}  // namespace bochner::tuning
