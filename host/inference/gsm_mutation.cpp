#include "inference/gsm_mutation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "inference/initial_points.hpp"
#include "inference/mutation_tuning.hpp"
#include "spectral/chirp_fit.hpp"
#include "spectral/harmonics_terms.hpp"
#include "spectral/spectrogram.hpp"

namespace bochner {
namespace {

int get_max_interval_count(const SearchSpace& space) {
  return std::max(space.problem.get_point_count() / tuning::min_points_per_interval, 1);
}

void subtract_chirp(const ChirpFit& chirp, std::vector<double>& residuals) {
  std::ranges::transform(residuals, chirp.fitted_values, residuals.begin(), std::minus());
}

/// y minus a polynomial trend, which would leak into every window of a spectrogram.
std::vector<double> detrend_series(const SearchSpace& space) {
  const double* z = space.problem.get_view().get_drift_table();
  std::vector<double> residuals(std::from_range, space.problem.y);
  LegendreFit fit(std::min(tuning::max_trend_degree,
                           space.problem.get_point_count() / tuning::points_per_trend_degree));
  for (std::size_t i = 0; i < residuals.size(); ++i) {
    fit.add_point(z[i], residuals[i]);
  }
  const LegendreArray trend = fit.solve();
  for (std::size_t i = 0; i < residuals.size(); ++i) {
    residuals[i] -= dot(trend, evaluate_legendre(z[i]));
  }
  return residuals;
}

double draw_peak_frequency(const SearchSpace& space, Random& random) {
  return space.peaks[std::min(draw_rank(random, tuning::top_peak_count), space.peaks.size() - 1)]
      .frequency;
}

/// Fits a chirp to one ridge of a spectrogram with a random band and resolution.
ChirpFit fit_random_ridge(const SearchSpace& space, std::span<const double> residuals,
                          Random& random) {
  const SeriesScales& scales = space.scales;
  const bool is_baseband = random.uniform() < tuning::baseband_probability;
  const int cycles =
      (is_baseband ? 1 : tuning::peak_band_cycles_per_point) * space.problem.get_point_count();
  const double width =
      std::min(scales.highest_frequency - scales.lowest_frequency, cycles / scales.span);
  const double centre = is_baseband ? 0 : draw_peak_frequency(space, random);
  const double lowest = std::max(std::min(centre - width / 2, scales.highest_frequency - width),
                                 scales.lowest_frequency);
  const double max_intervals = std::min<double>(
      tuning::max_interval_factor * std::sqrt(width * scales.span), get_max_interval_count(space));
  const int interval_count =
      static_cast<int>(random.log_uniform(max_intervals / tuning::interval_range, max_intervals)) +
      1;

  Spectrogram spectrogram(space, residuals, interval_count, lowest, lowest + width);
  if (random.uniform() < tuning::whitening_probability) {
    spectrogram.whiten_power();
  }
  const int degree = std::min(
      tuning::ridge_degrees[random.uniform_index(tuning::ridge_degrees.size())], interval_count);
  return fit_chirp(space, residuals, spectrogram.find_ridge(degree, random), degree,
                   interval_count);
}

/// The best of `ridge_count` ridges and one pure sinusoid, which no window of sparse data may show.
ChirpFit find_best_chirp(const SearchSpace& space, std::span<const double> residuals,
                         int ridge_count, Random& random) {
  ChirpFit best = fit_chirp(space, residuals, {draw_peak_frequency(space, random)}, 0, 0);
  for (int i = 0; i < ridge_count; ++i) {
    if (ChirpFit trial = fit_random_ridge(space, residuals, random); trial.gain > best.gain) {
      best = std::move(trial);
    }
  }
  return select_chirp_degree(space, residuals, std::move(best));
}

/// The standard deviation of the instantaneous frequency over the span.
double compute_frequency_deviation(const ChirpFit& chirp) {
  double variance = 0;
  for (int k = 1; k <= frequency_drift_count; ++k) {
    variance += chirp.frequency[k] * chirp.frequency[k] / (2 * k + 1);
  }
  return std::sqrt(variance);
}

/// The frequency curve of `component`, and the interval count equivalent to its bandwidth.
ChirpFit read_chirp(const SearchSpace& space, const ComponentIndices& component,
                    std::span<const double> parameters) {
  ChirpFit chirp{{parameters[component.frequency]}};
  for (int k = 0; component.drifts && k < frequency_drift_count; ++k) {
    chirp.frequency[k + 1] = parameters[component.drifts.frequency + k];
    if (std::abs(chirp.frequency[k + 1]) * space.scales.span > tuning::negligible_drift_cycles) {
      chirp.degree = k + 1;
    }
  }
  chirp.interval_count = static_cast<int>(std::min<double>(
      parameters[component.bandwidth] * space.scales.span / tuning::cycles_per_interval,
      get_max_interval_count(space)));
  return chirp;
}

void write_chirp(const SearchSpace& space, const ChirpFit& chirp, const ComponentIndices& component,
                 std::span<double> parameters) {
  const DriftIndices& drifts = component.drifts;
  const double bandwidth = tuning::cycles_per_interval *
                           (chirp.interval_count + tuning::constant_amplitude_intervals) /
                           space.scales.span;
  PeakCandidate{chirp.weight, std::abs(chirp.frequency[0]),
                drifts ? bandwidth : std::hypot(bandwidth, compute_frequency_deviation(chirp)), 0}
      .write_to(component, parameters);
  if (drifts) {
    std::copy_n(chirp.log_amplitude.begin() + 1, amplitude_drift_count,
                &parameters[drifts.amplitude]);
    std::transform(chirp.frequency.begin() + 1, chirp.frequency.end(),
                   &parameters[drifts.frequency],
                   [&](double drift) { return chirp.frequency[0] < 0 ? -drift : drift; });
  }
}

/// The mean square of `residuals` in excess of the error variances.
double estimate_noise_variance(const SearchSpace& space, std::span<const double> residuals) {
  const std::span<const double> error_variance = space.problem.error_variance;
  const double square_sum =
      std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0);
  return std::max(square_sum - std::reduce(error_variance.begin(), error_variance.end()),
                  tuning::min_residual_noise_fraction * square_sum) /
         space.problem.get_point_count();
}

/// The detrended y minus fits of the highest-weight components other than `excluded`.
std::vector<double> compute_partial_residuals(const SearchSpace& space,
                                              const ComponentIndices& excluded,
                                              std::span<const double> parameters) {
  std::vector<ComponentIndices> others = space.components;
  std::erase_if(others, [&](const ComponentIndices& other) {
    return other.weight == excluded.weight ||
           parameters[other.weight] <
               tuning::min_subtracted_weight * parameters[Kernel::noise_index];
  });
  std::ranges::stable_sort(others, std::ranges::greater(),
                           [&](const ComponentIndices& other) { return parameters[other.weight]; });
  others.resize(std::min(others.size(), tuning::max_subtracted_components));
  std::vector<double> residuals = detrend_series(space);
  for (const ComponentIndices& other : others) {
    const ChirpFit initial = read_chirp(space, other, parameters);
    subtract_chirp(
        fit_chirp(space, residuals, initial.frequency, initial.degree, initial.interval_count),
        residuals);
  }
  return residuals;
}

/// Fits a chirp from the current curve of `component`, at a random degree and resolution.
ChirpFit refit_component(const SearchSpace& space, const ComponentIndices& component,
                         std::span<const double> residuals, std::span<const double> parameters,
                         Random& random) {
  ChirpFit initial = read_chirp(space, component, parameters);
  if (initial.interval_count > tuning::broad_interval_count &&
      random.uniform() < tuning::random_slope_probability) {
    initial.frequency[1] +=
        std::numbers::sqrt3 * parameters[component.bandwidth] * tuning::slope_factor.draw(random);
  }
  const int degree = 1 + static_cast<int>(random.uniform_index(frequency_drift_count));
  const double scaled_count = (initial.interval_count + tuning::refit_interval_offset) *
                              tuning::refit_interval_factor.draw(random);
  const int interval_count =
      std::min(static_cast<int>(scaled_count), get_max_interval_count(space));
  const ChirpFit chirp = fit_chirp(space, residuals, initial.frequency, degree, interval_count);
  return random.uniform() < tuning::fixed_degree_probability
             ? chirp
             : select_chirp_degree(space, residuals, chirp);
}

/// Zeroes or displaces drifts. Gradient steps neither enter nor leave their priors' mode at 0.
void perturb_drifts(const SearchSpace& space, const ComponentIndices& component, Random& random,
                    std::span<double> parameters) {
  const std::size_t curve = random.uniform_index(3);
  const std::span<double> drifts = component.drifts.get_spans(parameters)[curve];
  const std::size_t first = random.uniform_index(drifts.size());
  const double width = std::max(parameters[component.bandwidth],
                                tuning::min_gsm_bandwidth_cycles / space.scales.span);
  if (random.uniform() < tuning::truncation_probability) {
    std::ranges::fill(drifts.subspan(first), 0);
  } else {
    const std::array max_steps = {tuning::max_amplitude_step,
                                  tuning::max_frequency_step_bandwidths * width,
                                  tuning::max_bandwidth_step};
    drifts[first] += max_steps[curve] * random.uniform(-1, 1);
  }
  parameters[component.bandwidth] = width * tuning::gsm_bandwidth_factor.draw(random);
}

bool has_drifts(const ComponentIndices& component) { return static_cast<bool>(component.drifts); }

}  // namespace

void initialise_from_chirps(const SearchSpace& space, Random& random,
                            std::span<double> parameters) {
  std::vector<ComponentIndices> components = space.components;
  std::ranges::stable_partition(components, has_drifts);
  const std::size_t max_count =
      std::min(components.size(), space.problem.gsm_component_count + tuning::max_stationary_fits);
  std::vector<double> residuals = detrend_series(space);
  std::vector<ChirpFit> chirps;
  while (chirps.size() < max_count) {
    ChirpFit chirp = find_best_chirp(space, residuals, tuning::initial_ridge_count, random);
    if (!chirps.empty() && chirp.gain < 0) {
      break;
    }
    subtract_chirp(chirp, residuals);
    chirps.push_back(std::move(chirp));
  }
  // One backfitting pass, since the earlier fits treated the later chirps as noise.
  for (ChirpFit& chirp : std::span(chirps).first(chirps.size() - 1)) {
    std::ranges::transform(residuals, chirp.fitted_values, residuals.begin(), std::plus());
    chirp = select_chirp_degree(
        space, residuals,
        fit_chirp(space, residuals, chirp.frequency, chirp.degree, chirp.interval_count + 1));
    subtract_chirp(chirp, residuals);
  }

  std::ranges::stable_sort(chirps, std::ranges::greater(), [](const ChirpFit& chirp) {
    return compute_frequency_deviation(chirp) * std::sqrt(chirp.weight);
  });
  parameters[Kernel::noise_index] = estimate_noise_variance(space, residuals);
  for (const ComponentIndices& component : components) {
    const auto chirp = std::ranges::find_if(chirps, [&](const ChirpFit& candidate) {
      return space.can_move(component, std::abs(candidate.frequency[0]));
    });
    if (chirp != chirps.end()) {
      write_chirp(space, *chirp, component, parameters);
      chirps.erase(chirp);
    } else if (space.can_move(component, parameters[component.frequency])) {
      deactivate_component(space, component, parameters);
    }
  }
}

void mutate_gsm_component(const SearchSpace& space, std::span<const double> model_residuals,
                          Random& random, std::span<double> parameters) {
  std::vector<ComponentIndices> candidates = space.components;
  std::erase_if(candidates, std::not_fn(has_drifts));
  const double draw = random.uniform();
  const bool is_reinitialised = draw < tuning::reinitialise_threshold && !model_residuals.empty();
  const auto get_weight = [&](const ComponentIndices& c) { return parameters[c.weight]; };
  const ComponentIndices component = is_reinitialised
                                         ? std::ranges::min(candidates, {}, get_weight)
                                         : candidates[random.uniform_index(candidates.size())];
  if (draw > tuning::refit_threshold) {
    perturb_drifts(space, component, random, parameters);
    return;
  }
  std::vector<double> residuals = is_reinitialised
                                      ? std::vector<double>(std::from_range, model_residuals)
                                      : compute_partial_residuals(space, component, parameters);
  const ChirpFit chirp =
      draw < tuning::new_ridge_threshold
          ? find_best_chirp(space, residuals, tuning::mutation_ridge_count, random)
          : refit_component(space, component, residuals, parameters, random);
  write_chirp(space, chirp, component, parameters);
  subtract_chirp(chirp, residuals);
  // Other terms may explain much of `residuals`, so an increase is not always applied.
  const double noise = estimate_noise_variance(space, residuals);
  if (noise < parameters[Kernel::noise_index] ||
      random.uniform() < tuning::noise_increase_probability) {
    parameters[Kernel::noise_index] = noise;
  }
}

}  // namespace bochner
