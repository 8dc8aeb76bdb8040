// Tuning constants of the spectral analysis. A name that ends in _cycles is a frequency or a
// bandwidth in cycles per span of x. A gain is a decrease of the nll, in nats.
#pragma once

#include <array>
#include <cstddef>

#include "core/random.hpp"

namespace bochner::tuning {

struct Uniform {
  double low, high;
  double draw(Random& random) const { return random.uniform(low, high); }
};

struct LogUniform {
  double low, high;
  double draw(Random& random) const { return random.log_uniform(low, high); }
};

// Frequency range and cadence

/// Periodograms beyond these limits are slow and large.
constexpr double max_default_cycles = 1 << 20;
constexpr double max_requested_cycles = 1 << 21;
constexpr double max_requested_cycles_per_point = 16;
/// The default limit for uneven x is the largest of: the minimum per point; the nominal value per
/// point, up to its cap; and a multiple of the rate of the lower quartile of the spacings.
constexpr double min_cycles_per_point = 2;
constexpr double nominal_cycles_per_point = 1000;
constexpr double max_nominal_cycles = max_default_cycles / 4;
constexpr double quartile_rate_factor = 1.1;
/// The lower bound on the number of grid points per data point that find_grid may use.
constexpr double min_grid_sparsity_limit = 32;
/// A grid with more points than this per data point may be the rounding of a coarser cadence.
constexpr double sparse_grid_ratio = 2;
/// A cadence is first sought below this multiple of the mean sampling rate.
constexpr double dense_cadence_rate_factor = 6;
/// A cadence may put this fraction of the distinct x within half a step of their predecessors.
constexpr double max_merged_fraction = 0.1;
/// Of the spectral window, which is 1 at frequency 0.
constexpr double min_window_power = 0.7;
constexpr int max_cadence_candidates = 32;
constexpr double first_refinement_cycles = 0.1;
constexpr int cadence_refinement_steps = 7;
/// Decimal years or a satellite's cadence fill much of their grid. On a sparse grid, such as a few
/// nights at a similar hour, small jitter resolves aliases, so the coherence must be near 1.
constexpr double min_dense_occupancy = 0.2;
constexpr double min_dense_coherence = 0.95;
constexpr double min_sparse_coherence = 0.999;
/// The cadence of a long series is found on a prefix, and refined on prefixes of growing span.
constexpr std::size_t first_prefix_size = 1 << 17;
constexpr double prefix_growth_factor = 8;
/// The Nyquist limit in cycles per step, with a rounding margin.
constexpr double max_cycles_per_step = 0.501;

// Periodogram

/// Frequencies per cycle per span, so that no peak falls between two.
constexpr double oversampling = 3;
/// Each band makes a pass over all points, so it needs enough frequencies to amortise that.
constexpr int min_band_size = 2048;
constexpr int min_band_size_per_point = 4;
/// Regularises the fit where the sine and cosine columns are nearly collinear.
constexpr double window_shrinkage = 0.98;

// Search space

/// As fractions of the variance of y: the noise assumed before any fit, and its lower bound.
constexpr double default_noise_fraction = 0.05;
constexpr double min_noise_fraction = 1e-12;
/// Peaks may be aliases if the range exceeds this multiple of the sampling rate.
constexpr double aliasing_rate_factor = 2;
/// With this many components, others can compensate for a protected peak that is spurious, so the
/// frequency of its component is bounded to within protected_radius_cycles.
constexpr std::size_t min_components_for_bounding = 16;
constexpr double protected_radius_cycles = 0.3;

// Peak detection

/// Narrow, but wide enough for a useful gradient with respect to the bandwidth.
constexpr double narrow_bandwidth_cycles = 0.1;
constexpr std::size_t base_peak_count = 64;
constexpr std::size_t peaks_per_component = 32;
constexpr std::size_t peaks_per_harmonics_term = 256;
/// A significant peak is compared with the median power within median_radius_cycles.
constexpr double median_radius_cycles = 32;
constexpr double min_significant_cycles = 2;
/// A short series resolves few peaks, and protecting them costs too much likelihood.
constexpr int min_points_for_protection = 1000;
/// Noise exceeds this multiple of its median at one frequency in 65,000.
constexpr double min_protected_ratio = 16;
constexpr std::size_t max_protected_percent = 40;  ///< Of the components.
constexpr std::size_t base_residual_peak_count = 8;
constexpr std::size_t residual_peaks_per_component = 2;
/// Each smoothed level yields this many times fewer peaks than the unsmoothed one.
constexpr std::size_t smoothed_peak_divisor = 4;
/// Smoothing stops when the frequency step reaches this many cycles per point.
constexpr double max_step_cycles_per_point = 0.25;
constexpr double smoothed_bandwidth_steps = 0.55;
/// A peak of w cycles per span covers sqrt(1 + bin_count_factor w^2) independent frequencies.
constexpr double bin_count_factor = 6.3;
constexpr double min_residual_power = 1.02;  ///< Relative to its expected value.
/// Prewhitening tests the highest maximum in each block of this many frequencies.
constexpr std::size_t prewhitening_block_size = 64;
/// Two peaks overlap within overlap_bandwidths times their total bandwidth plus overlap_cycles.
constexpr double overlap_bandwidths = 2;
constexpr double overlap_cycles = 0.7;
/// A distinct peak exceeds the leakage from another by this factor.
constexpr double leakage_margin = 3;

// Whittle approximation

/// The width of the Gaussian with the same peak power as a pure sinusoid.
constexpr double resolution_cycles = 0.4;
/// A sinusoid of signal-to-noise ratio z has information 2 pi^2 z / 3 about its frequency.
constexpr double sinusoid_information = 6.6;
/// Limits the first steps along flat coordinates.
constexpr double min_curvature = 0.5;
/// A peak is background for another if it has at least this fraction of the other's width.
constexpr double min_background_width_ratio = 0.5;
/// Coefficients of the information of a peak that spans many frequencies.
constexpr double variance_information_offset = 0.8;
constexpr double frequency_information_offset = 0.9;
constexpr double width_information_offset = 1.3;
constexpr double width_information_factor = 0.4;
/// Fractions of a frequency's information that apply to the other drifts.
constexpr double amplitude_drift_coupling = 0.3;
constexpr double bandwidth_drift_coupling = 0.15;
/// A coherent component's frequency drift of degree k has 1 + offset + factor k^2 times less
/// information, since the data determine its integral.
constexpr double phase_integration_offset = 3;
constexpr double phase_integration_factor = 0.7;
/// The number of frequencies at which the noise's part of the spectrum is sampled.
constexpr int noise_sample_count = 12;
/// A Gaussian peak is omitted beyond these distances: from sums in double, where its density is 0,
/// and from the residual periodogram's normalisation.
constexpr double gaussian_support_widths = 14.2;
constexpr double gaussian_cutoff_widths = 8;
constexpr double density_samples_per_width = 16;

// Harmonics terms

constexpr double peak_match_cycles = 0.5;
constexpr double duplicate_fundamental_cycles = 0.25;
/// A lower frequency does not repeat within the data.
constexpr double min_fundamental_cycles = 1.5;
constexpr std::size_t max_scored_peaks = 48;
constexpr std::size_t max_scored_harmonics = 12;
/// Every subharmonic of an isolated peak scores as much as the peak, so each octave costs this
/// fraction of the peak's gain.
constexpr double subharmonic_penalty = 0.1;
/// The weight of a harmonic without a peak, relative to the largest.
constexpr double unmatched_weight_fraction = 1e-3;
/// Cumulative probabilities of the mutations. The remainder changes only the bandwidth.
constexpr double retune_threshold = 0.3;
constexpr double fundamental_threshold = 0.6;
constexpr double residual_peak_threshold = 0.8;
constexpr std::array retune_ratios = {1.0 / 2, 2.0, 1.0 / 3, 3.0, 2.0 / 3, 3.0 / 2};
constexpr LogUniform moved_bandwidth_cycles{0.02, 0.3};
constexpr LogUniform redrawn_bandwidth_cycles{0.02, 3};
constexpr std::size_t max_residual_peak_order = 3;

// Seasonal harmonics

/// Orders up to this one are selected without a test.
constexpr int max_unconditional_order = 6;
constexpr int max_seasonal_order = 256;
constexpr std::size_t max_conditional_count = 64;
/// Noise exceeds this multiple of its median at one frequency in 128.
constexpr double min_seasonal_prominence = 7;
constexpr double seasonal_median_radius_cycles = 24;
constexpr double duplicate_harmonic_cycles = 0.25;
/// Admits the Nyquist frequency of a grid that is only nearly even.
constexpr double nyquist_margin = 1.01;

// Spectrogram

constexpr int min_window_points = 3;
constexpr std::size_t peaks_per_window = 5;
constexpr int ridge_sample_count = 120;
/// About the half width of a sinusoid's peak.
constexpr double ridge_radius_bins = 4;

// Chirp fit

constexpr int chirp_steps_per_stage = 3;
/// The limit on a step's root-mean-square frequency, which keeps the linearisation valid.
constexpr double max_step_cycles_per_interval = 0.3;
/// The amplitude is fitted on at least this many intervals, if each can have enough points.
constexpr int min_amplitude_intervals = 8;
constexpr int points_per_amplitude_interval = 8;
constexpr double max_log_amplitude_coefficient = 4;

// The scan for non-sinusoidal cycles. Variances are relative to that of the residuals.
constexpr int scan_harmonic_count = 6;
/// The peaks that are scanned, and their minimum height relative to the highest.
constexpr std::size_t scan_peak_count = 40;
constexpr double scan_min_relative_power = 0.3;
constexpr double scan_periodogram_noise = 0.1;
/// The frequencies on each side of a peak. The step resolves the highest harmonic.
constexpr int scan_step_count = 6;
constexpr double scan_step_cycles = 1.0 / (4 * scan_harmonic_count);
constexpr std::array scan_noise_fractions = {0.002, 0.02, 0.15, 0.8};
/// The prior variances of the constant and of a coefficient of the first harmonic, and the power of
/// the order by which those of the higher ones fall.
constexpr double scan_offset_variance = 10;
constexpr double scan_fundamental_variance = 0.6;
constexpr double scan_harmonic_exponent = -2.5;
/// Of the harmonics after the first, together.
constexpr double scan_min_harmonic_gain = 3;

}  // namespace bochner::tuning
