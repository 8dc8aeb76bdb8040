#include "spectral/whittle.hpp"

#include <algorithm>
#include <cmath>

#include "spectral/tuning.hpp"

namespace bochner {

WhittleModel::WhittleModel(const SearchSpace& space, std::span<const double> parameters)
    : space_(space), peaks_(compute_spectral_peaks(space.problem, parameters)) {
  const double span = space.scales.span;
  widths_.reserve(peaks_.size());
  for (Peak& peak : peaks_) {
    const double width = widths_.emplace_back(peak.width * span);
    peak.width =
        std::sqrt(width * width + tuning::resolution_cycles * tuning::resolution_cycles) / span;
  }
  const Problem& problem = space.problem;
  const double noise = space.clamp_noise(parameters[Kernel::noise_index]);
  double precision = problem.get_point_count() / noise;
  if (problem.has_error_bars) {
    precision = SerialGroup().sum(problem.get_point_count(),
                                  [&](int i) { return 1 / (noise + problem.error_variance[i]); });
  }
  for (std::size_t i = 0; problem.gsm_component_count != 0 && i < parameters.size(); ++i) {
    const Coordinate& coordinate = problem.coordinates[i];
    drift_precisions_.push_back(
        is_drift(problem.roles[i])
            ? coordinate.get_precision(coordinate.get_position(parameters[i]))
            : 0);
  }
  noise_fraction_ = noise * precision / problem.get_point_count();
  precision_per_span_ = precision / span;
}

double WhittleModel::compute_power(const Peak& peak, double frequency) const {
  if (peak.envelope == Envelope::gaussian &&
      std::abs(frequency - peak.centre) > tuning::gaussian_support_widths * peak.width) {
    return 0;
  }
  return precision_per_span_ * peak.compute_density(frequency);
}

double WhittleModel::compute_prominence(int component) const {
  const Peak& peak = peaks_[component];
  double background = 1;
  for (const Peak& other : peaks_) {
    if (&other != &peak && other.width > tuning::min_background_width_ratio * peak.width) {
      background += compute_power(other, peak.centre);
    }
  }
  return compute_power(peak, peak.centre) / background;
}

double WhittleModel::estimate_removal_cost(int component) const {
  const double ratio = compute_prominence(component);
  return peaks_[component].width * space_.scales.span / tuning::resolution_cycles *
         (ratio - std::log1p(ratio));
}

void WhittleModel::write_hessian_diagonal(std::span<double> diagonal) const {
  struct Information {
    double variance, frequency, width;
  };
  std::vector<Information> information(peaks_.size());
  for (int c = 0; c < std::ssize(peaks_); ++c) {
    // The peak exceeds the background within `radius` widths. Each formula interpolates between
    // the limits of a pure sinusoid and of a peak that spans many frequencies.
    const double ratio = compute_prominence(c) + 1e-30;
    const double signal = ratio / (1 + ratio);
    const double radius = std::sqrt(2 * std::log1p(ratio));
    const double cube = radius * radius * radius;
    const double width = widths_[c];
    const double resolved = 1 - 1 / (1 + tuning::sinusoid_information * ratio * width * width);
    information[c] = {
        signal * signal *
            std::max(1.0,
                     2 * width * std::sqrt(radius * radius + tuning::variance_information_offset)),
        signal * signal /
            (1 / (tuning::sinusoid_information * (1 + ratio)) +
             width / (tuning::frequency_information_offset + cube * 2 / 3)),
        std::pow(signal * resolved, 2) *
            (2 + width * (tuning::width_information_offset +
                          tuning::width_information_factor * cube * radius * radius))};
  }

  const Problem& problem = space_.problem;
  for (std::size_t i = 0; i < problem.roles.size(); ++i) {
    const int c = space_.component_of[i];
    if (c < 0) {
      diagonal[i] = 1;
    } else if (problem.roles[i] == Role::frequency) {
      diagonal[i] =
          information[c].frequency + tuning::min_curvature / std::max(1.0, widths_[c] * widths_[c]);
    } else {
      const bool is_variance = problem.roles[i] == Role::variance;
      diagonal[i] =
          (is_variance ? information[c].variance : information[c].width) + tuning::min_curvature;
    }
  }

  for (const HarmonicsTerm& term : space_.harmonics_terms) {
    for (std::size_t h = 2; h <= term.harmonics; ++h) {
      const Information& harmonic = information[term.component + h - 1];
      diagonal[term.frequency] += static_cast<double>(h * h) * harmonic.frequency;
      diagonal[term.bandwidth] += harmonic.width;
    }
  }

  for (const ComponentIndices& indices : space_.components) {
    if (!indices.drifts) {
      continue;
    }
    // The Legendre polynomial of degree k has mean square 1 / (2k + 1).
    const auto write_drifts = [&](std::size_t first, int count, double total, double coherence) {
      for (int k = 1; k <= count; ++k) {
        const double integration =
            tuning::phase_integration_offset + tuning::phase_integration_factor * k * k;
        diagonal[first + k - 1] = drift_precisions_[first + k - 1] +
                                  total / ((2 * k + 1) * (1 + coherence * integration));
      }
    };
    const auto [variance, frequency, width] = information[indices.component];
    const double cycles = widths_[indices.component];
    write_drifts(indices.drifts.amplitude, amplitude_drift_count,
                 4 * variance + tuning::amplitude_drift_coupling * frequency + 1, 0);
    write_drifts(indices.drifts.frequency, frequency_drift_count, diagonal[indices.frequency],
                 1 / (1 + cycles * cycles));
    write_drifts(indices.drifts.bandwidth, bandwidth_drift_count,
                 width + tuning::bandwidth_drift_coupling * frequency + 1, 0);
  }

  // The mean over frequencies of (noise power / total power)^2.
  double mean_square = 0;
  for (int k = 0; k < tuning::noise_sample_count; ++k) {
    const double frequency = (k + 0.5) / (2 * tuning::noise_sample_count * space_.scales.spacing);
    double total = 1;
    for (const Peak& peak : peaks_) {
      total += compute_power(peak, frequency);
    }
    mean_square += 1 / (total * total * tuning::noise_sample_count);
  }
  diagonal[Kernel::noise_index] +=
      problem.get_point_count() * noise_fraction_ * noise_fraction_ * mean_square / 2;
}

std::vector<float> WhittleModel::compute_relative_power(double step, std::size_t count) const {
  std::vector<float> total(count, 1);
  const auto to_bin = [&](double frequency) {
    return static_cast<std::size_t>(std::clamp(frequency / step, 0.0, static_cast<double>(count)));
  };
  for (std::size_t c = 0; c < peaks_.size(); ++c) {
    // An unresolved component explains only its centre frequency, and leaves no residual there.
    if (widths_[c] < 1) {
      continue;
    }
    Peak peak = peaks_[c];
    peak.width = widths_[c] / space_.scales.span;
    const double cutoff = peak.envelope == Envelope::gaussian
                              ? tuning::gaussian_cutoff_widths * peak.width
                              : HUGE_VAL;
    const std::size_t stride = to_bin(peak.width / tuning::density_samples_per_width) + 1;
    const std::size_t end = to_bin(peak.centre + cutoff + step);
    for (std::size_t k = to_bin(peak.centre - cutoff); k < end; k += stride) {
      const double midpoint = (static_cast<double>(2 * k + stride) - 1) / 2 * step;
      const auto power = static_cast<float>(compute_power(peak, midpoint));
      for (std::size_t j = k; j < std::min(k + stride, end); ++j) {
        total[j] += power;
      }
    }
  }
  return total;
}

}  // namespace bochner
