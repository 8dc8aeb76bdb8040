// A model's kernel in the frequency domain: its components, their curves and its density.
#include "forecast/spectrum.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bochner/error.hpp"
#include "core/floating_point.hpp"
#include "core/text.hpp"
#include "forecast/covariance.hpp"
#include "kernel/spectral_density.hpp"

namespace bochner {
namespace {

// Steps of the frequency grid and distances from a peak's centre, in units of its width.
constexpr double gaussian_core_step = 0.5;
constexpr double gaussian_core_radius = 4.5;
constexpr double gaussian_tail_step = 5;
/// The density must have vanished here, as the next frequency may be 1e10 widths away.
constexpr double gaussian_radius = 10;
/// Less than 0.1% of the variance lies beyond these.
constexpr double matern12_radius = 1000;
constexpr double smooth_matern_radius = 10;
/// A Matérn's step is proportional to the distance. The trapezoid rule errs by growth^2 / 6.
constexpr double matern_core_growth = 0.05;
constexpr double matern_tail_growth = 0.5;
/// A peak with a small fraction of the variance takes steps up to this many times longer.
constexpr double max_step_factor = 2;
/// The steps that the data's resolution alone may add below the Nyquist frequency.
constexpr double max_resolution_step_count = 64;
/// A peak of zero bandwidth has no density, so it gets this width relative to its frequency.
constexpr double min_relative_width = 1e-10;

/// The grid is refined until the trapezoid rule gives the total variance to this relative error.
constexpr double integral_tolerance = 5e-4;
constexpr double refinement_factor = 1.5;
constexpr int max_refinement_count = 4;

/// Frequencies are rounded to a power of ten below this fraction of the adjacent steps.
constexpr double frequency_precision = 0.1;
constexpr int density_digit_count = 4;

/// A gsm component is approximated by one Gaussian for each of this many intervals of x. Each is at
/// least gsm_width_per_step times as wide as the largest change of frequency, so that they overlap.
constexpr int gsm_interval_count = 128;
constexpr double gsm_width_per_step = 0.7;

double get_absolute_frequency(const LocalParameters& local) { return std::abs(local.frequency); }

/// At evenly spaced points from the first x to the last.
std::vector<LocalParameters> tabulate_gsm_component(const Model& model,
                                                    const PeriodicComponent& indices) {
  const std::vector<double>& x = model.data().x;
  std::vector<LocalParameters> table(gsm_interval_count + 1);
  for (int i = 0; i <= gsm_interval_count; ++i) {
    table[i] = get_local_parameters(model.parameters(), indices,
                                    std::lerp(x.front(), x.back(), 1.0 * i / gsm_interval_count));
  }
  return table;
}

void append_gsm_peaks(const std::vector<LocalParameters>& table, std::vector<Peak>& peaks) {
  double max_step = 0;
  for (std::size_t i = 1; i < table.size(); ++i) {
    max_step = std::max(max_step, std::abs(table[i].frequency - table[i - 1].frequency));
  }
  for (std::size_t i = 1; i < table.size(); ++i) {
    const LocalParameters& from = table[i - 1];
    const LocalParameters& to = table[i];
    peaks.push_back(
        {Envelope::gaussian, std::midpoint(from.weight, to.weight) / gsm_interval_count,
         std::midpoint(get_absolute_frequency(from), get_absolute_frequency(to)),
         std::max(std::midpoint(from.bandwidth, to.bandwidth), gsm_width_per_step * max_step)});
  }
}

/// Those of the best member that have a positive variance.
std::vector<Peak> find_model_peaks(const Model& model, double resolution) {
  Series no_targets;
  no_targets.regressors.resize(model.data().regressors.size());
  const Covariance covariance =
      make_target_covariance(model.data(), model.parameters(), no_targets);
  std::vector<Peak> peaks;
  for (const KernelComponent& component : covariance.get_components()) {
    if (component.is_stationary()) {
      peaks.push_back(
          {component.envelope, component.variance, component.frequency, component.rate / two_pi});
    }
  }
  for (const PeriodicComponent& indices : find_periodic_components(model.parameters().kernel)) {
    if (indices.drifts) {
      append_gsm_peaks(tabulate_gsm_component(model, indices), peaks);
    }
  }
  std::erase_if(peaks, [](const Peak& peak) { return !(peak.variance > 0); });
  for (Peak& peak : peaks) {
    peak.width = std::max(peak.width, min_relative_width * (peak.centre + resolution));
  }
  return peaks;
}

double get_peak_radius(Envelope envelope) {
  if (envelope == Envelope::gaussian) {
    return gaussian_radius;
  }
  return envelope == Envelope::matern12 ? matern12_radius : smooth_matern_radius;
}

/// The longest step up from `offset` that resolves a peak. Both are in units of its width.
double get_max_peak_step(Envelope envelope, double offset, double step_factor) {
  const double distance = std::abs(offset);
  if (envelope != Envelope::gaussian) {
    return std::sqrt(1 + offset * offset) * (distance < get_peak_radius(envelope)
                                                 ? step_factor * matern_core_growth
                                                 : matern_tail_growth);
  }
  const double core_step = step_factor * gaussian_core_step;
  const double tail_step = std::min(step_factor, 1.0) * gaussian_tail_step;
  if (offset >= gaussian_radius - core_step) {
    return HUGE_VAL;
  }
  if (offset >= gaussian_core_radius) {
    return tail_step;
  }
  if (offset < -gaussian_radius - core_step) {
    return distance - gaussian_radius;
  }
  return std::max(core_step, std::min(tail_step, -offset - gaussian_core_radius));
}

/// From 0 to beyond the Nyquist frequency and every peak.
std::vector<double> make_frequency_grid(std::span<const Peak> peaks, double total_variance,
                                        double resolution, double nyquist, double oversampling) {
  double max_frequency = nyquist;
  std::vector<double> step_factors;
  for (const Peak& peak : peaks) {
    const double radius =
        peak.envelope == Envelope::gaussian ? gaussian_core_radius : get_peak_radius(peak.envelope);
    max_frequency = std::max(max_frequency, peak.centre + radius * peak.width);
    step_factors.push_back(std::min(std::cbrt(total_variance / peak.variance), max_step_factor) /
                           oversampling);
  }
  const double resolution_step =
      std::max(resolution, nyquist / max_resolution_step_count) / oversampling;
  std::vector<double> frequencies = {0};
  for (double frequency = 0; frequency < max_frequency;) {
    // Above the Nyquist frequency this limit grows gradually, since a jump adds integration error.
    double step = resolution_step * std::max(1.0, std::pow(frequency / nyquist, 2));
    for (std::size_t p = 0; p < peaks.size(); ++p) {
      const auto& [envelope, variance, centre, width] = peaks[p];
      step = std::min(
          step, width * get_max_peak_step(envelope, (frequency - centre) / width, step_factors[p]));
    }
    frequencies.push_back(frequency += step);
  }
  return frequencies;
}

/// Shortens the decimal form of each frequency, and preserves their order.
void round_frequencies(std::vector<double>& frequencies) {
  for (std::size_t i = 1; i < frequencies.size(); ++i) {
    double& frequency = frequencies[i];
    const double next = i + 1 < frequencies.size() ? frequencies[i + 1] : HUGE_VAL;
    const double step = std::min(frequency - frequencies[i - 1], next - frequency);
    const double digit_count =
        1 + std::floor(std::log10(frequency)) - std::floor(std::log10(frequency_precision * step));
    frequency = round_to_digits(frequency, static_cast<int>(digit_count));
  }
}

double integrate_spectrum(const Spectrum& spectrum) {
  const auto& [frequency, density] = spectrum;
  double two_sided_integral = 0;
  for (std::size_t i = 1; i < frequency.size(); ++i) {
    two_sided_integral += (frequency[i] - frequency[i - 1]) * (density[i] + density[i - 1]);
  }
  return two_sided_integral;
}

std::optional<double> get_if_finite(double value) {
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace

Spectrum compute_spectrum(const Model& model, double oversampling) {
  const std::vector<double>& x = model.data().x;
  const double step = spacing(x);
  const double resolution = 1 / (x.back() - x.front() + step);
  const std::vector<Peak> peaks = find_model_peaks(model, resolution);
  double total_variance = 0;
  for (const Peak& peak : peaks) {
    total_variance += peak.variance;
  }
  for (int refinement = 0;; ++refinement, oversampling *= refinement_factor) {
    Spectrum spectrum{
        make_frequency_grid(peaks, total_variance, resolution, 0.5 / step, oversampling), {}};
    round_frequencies(spectrum.frequency);
    spectrum.density.reserve(spectrum.frequency.size());
    for (const double frequency : spectrum.frequency) {
      double density = 0;
      for (const Peak& peak : peaks) {
        density += peak.compute_density(frequency);
      }
      spectrum.density.push_back(round_to_digits(density, density_digit_count));
    }
    const double error = std::abs(integrate_spectrum(spectrum) - total_variance);
    if (error <= integral_tolerance * total_variance || refinement == max_refinement_count) {
      return spectrum;
    }
  }
}

Spectrum Model::spectrum() const {
  const DefaultFloatingPoint floating_point;
  return compute_spectrum(*this, 1);
}

std::vector<Component> Model::components() const {
  const DefaultFloatingPoint floating_point;
  const double span = data_.x.back() - data_.x.front();
  const std::vector<double>& values = parameters().values;
  std::vector<Component> result;
  for (const PeriodicComponent& indices : find_periodic_components(parameters().kernel)) {
    const Uncertainty uncertainty =
        ensemble_.uncertainties.empty() ? Uncertainty() : ensemble_.uncertainties[result.size()];
    const double frequency = std::abs(values[indices.frequency]);
    Component component{indices.get_total_weight(values),
                        frequency,
                        values[indices.bandwidth],
                        std::nullopt,
                        indices.weight,
                        std::ranges::contains(unused_, indices.weight),
                        get_if_finite(uncertainty.weight)};
    if (!component.unused && frequency * span >= 1 && component.bandwidth <= frequency) {
      component.period = 1 / frequency;
      component.period_error = get_if_finite(uncertainty.frequency / frequency / frequency);
      component.rivals = uncertainty.rivals;
    }
    if (indices.drifts) {
      const auto [lowest, highest] =
          std::ranges::minmax(tabulate_gsm_component(*this, indices), {}, get_absolute_frequency);
      component.sweep = {get_absolute_frequency(lowest), get_absolute_frequency(highest)};
    }
    if (indices.is_harmonics) {
      component.harmonics.assign(indices.get_weights(values).begin(),
                                 indices.get_weights(values).end());
    }
    result.push_back(std::move(component));
  }
  std::ranges::stable_sort(result, std::ranges::greater(), &Component::weight);
  return result;
}

std::vector<Curve> Model::curves(std::span<const double> x) const {
  const DefaultFloatingPoint floating_point;
  for (const double value : x) {
    if (!std::isfinite(value)) {
      throw InputError(fmt::format("curves require a finite x, got x = {}", value));
    }
  }
  const std::vector<Component> sorted = components();
  const std::vector<PeriodicComponent> periodic = find_periodic_components(parameters().kernel);
  std::vector<Curve> result;
  for (std::size_t c = 0; c < sorted.size(); ++c) {
    if (!sorted[c].sweep || sorted[c].unused) {
      continue;
    }
    const PeriodicComponent& indices =
        *std::ranges::find(periodic, sorted[c].parameter, &PeriodicComponent::weight);
    Curve curve{c, {}, {}, {}};
    for (const double value : x) {
      const LocalParameters local = get_local_parameters(parameters(), indices, value);
      curve.amplitude.push_back(std::sqrt(2 * local.weight));
      curve.frequency.push_back(get_absolute_frequency(local));
      curve.bandwidth.push_back(local.bandwidth);
    }
    result.push_back(std::move(curve));
  }
  return result;
}

}  // namespace bochner
