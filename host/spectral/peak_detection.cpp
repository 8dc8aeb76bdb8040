#include "spectral/peak_detection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "spectral/tuning.hpp"
#include "spectral/whittle.hpp"

namespace bochner {
namespace {

struct LocalMaximum {
  double bin, height;
};

/// The `max_count` highest local maxima above `min_height` from index `first` on, in any order.
/// Each is interpolated between bins by a parabola.
std::vector<LocalMaximum> find_local_maxima(std::span<const float> power, std::size_t first,
                                            std::size_t max_count, double min_height) {
  std::vector<LocalMaximum> maxima;
  maxima.reserve(std::min(2 * max_count, power.size() / 2) + 1);
  const auto discard_lowest = [&] {
    if (maxima.size() > max_count) {
      const auto last = maxima.begin() + static_cast<std::ptrdiff_t>(max_count);
      std::ranges::nth_element(maxima, last, std::ranges::greater(), &LocalMaximum::height);
      min_height = last->height;
      maxima.resize(max_count);
    }
  };
  for (std::size_t k = first; k < power.size(); ++k) {
    if (power[k] <= min_height) {
      continue;
    }
    const double previous = power[k == 0 ? 1 : k - 1];  // Reflects at both ends.
    const double next = power[k + 1 == power.size() ? k - 1 : k + 1];
    if (power[k] > previous && power[k] >= next) {
      const double shift = (next - previous) / (2 * (2 * power[k] - previous - next));
      maxima.push_back({static_cast<double>(k) + shift, power[k] + (next - previous) * shift / 4});
    }
    if (maxima.size() > 2 * max_count) {
      discard_lowest();
    }
  }
  discard_lowest();
  return maxima;
}

/// Applies a five-tap binomial filter and keeps every second bin.
std::vector<float> downsample_power(const std::vector<float>& power) {
  const auto last = std::ssize(power) - 1;
  std::vector<float> result(last / 2 + 1);
  const auto filter_range = [&](const auto& read, std::ptrdiff_t first, std::ptrdiff_t end) {
    for (std::ptrdiff_t i = first; i < end; ++i) {
      const std::ptrdiff_t k = 2 * i;
      result[i] = (6 * read(k) + 4 * (read(k - 1) + read(k + 1)) + read(k - 2) + read(k + 2)) / 16;
    }
  };
  const auto read_reflected = [&](std::ptrdiff_t k) {
    return power[last - std::abs(last - std::abs(k))];
  };
  filter_range(read_reflected, 0, 1);
  filter_range([&](std::ptrdiff_t k) { return power[k]; }, 1, last / 2);
  filter_range(read_reflected, last / 2, last / 2 + 1);
  return result;
}

std::size_t get_first_bin(const SearchSpace& space, double step) {
  return static_cast<std::size_t>(space.scales.lowest_frequency / step);
}

/// Whether `bin` is above min_significant_cycles, with over `min_ratio` times the local median
/// power.
bool is_significant_peak(std::span<const float> power, double bin, double bins_per_cycle,
                         double min_ratio) {
  const auto locate_offset = [&](double cycles) {
    const double last = static_cast<double>(power.size()) - 1;
    return power.begin() + std::lround(std::clamp(bin + cycles * bins_per_cycle, 0.0, last));
  };
  return bin > tuning::min_significant_cycles * bins_per_cycle &&
         *locate_offset(0) > min_ratio * compute_median(std::vector(
                                             locate_offset(-tuning::median_radius_cycles),
                                             locate_offset(tuning::median_radius_cycles) + 1));
}

void sort_by_gain(std::vector<PeakCandidate>& peaks) {
  std::ranges::sort(peaks, [](const PeakCandidate& a, const PeakCandidate& b) {
    return a.gain != b.gain ? a.gain > b.gain : a.frequency < b.frequency;
  });
}

}  // namespace

void find_peaks(SearchSpace& space) {
  const Problem& problem = space.problem;
  const int point_count = problem.get_point_count();
  std::vector<double> weighted = space.compute_default_weights();
  const double total_weight = std::reduce(weighted.begin(), weighted.end());
  const double mean =
      std::inner_product(weighted.begin(), weighted.end(), problem.y.begin(), 0.0) / total_weight;
  for (int i = 0; i < point_count; ++i) {
    weighted[i] *= (problem.y[i] - mean) / total_weight;
  }
  const double step = space.periodogram->get_frequency_step();
  const double span = space.scales.span;
  const std::vector<float> power = space.periodogram->compute_power(weighted);
  const std::size_t max_count = tuning::base_peak_count +
                                tuning::peaks_per_component * space.components.size() +
                                tuning::peaks_per_harmonics_term * space.harmonics_terms.size();
  for (const auto [bin, height] :
       find_local_maxima(power, get_first_bin(space, step), max_count, 0)) {
    space.peaks.push_back({2 * height, bin * step, tuning::narrow_bandwidth_cycles / span,
                           height * point_count / space.scales.variance});
  }
  sort_by_gain(space.peaks);

  if (space.may_have_aliases() || point_count < tuning::min_points_for_protection) {
    return;
  }
  for (const PeakCandidate& peak : space.peaks) {
    if (space.protected_peaks.size() <
            space.components.size() * tuning::max_protected_percent / 100 &&
        is_distinct_peak(space, peak, space.protected_peaks) &&
        is_significant_peak(power, peak.frequency / step, 1 / (step * span),
                            tuning::min_protected_ratio)) {
      space.protected_peaks.push_back(peak);
    }
  }
}

std::vector<PeakCandidate> find_residual_peaks(const SearchSpace& space,
                                               std::span<const double> parameters,
                                               std::span<const double> posterior_mean) {
  // Residuals divided by their noise variance are alpha = K^-1 (y - mean). A sinusoid e has
  // information G = e' K^-1 e, and z = |alpha' e|^2 / G has mean 1 under the model.
  const Problem& problem = space.problem;
  const double span = space.scales.span;
  std::vector<double> alpha =
      space.compute_weights(space.clamp_noise(parameters[Kernel::noise_index]));
  for (int i = 0; i < problem.get_point_count(); ++i) {
    alpha[i] *= problem.y[i] - posterior_mean[i];
  }
  const double base_step = space.periodogram->get_frequency_step();
  std::vector<float> power = space.periodogram->compute_power(alpha);
  const std::vector<float> model_power =
      WhittleModel(space, parameters).compute_relative_power(base_step, power.size());
  double noise_information = 0;
  for (std::size_t k = 0; k < power.size(); ++k) {
    power[k] *= model_power[k];
    noise_information += power[k] / static_cast<double>(power.size());
  }
  for (float& z : power) {
    z /= static_cast<float>(noise_information);
  }

  std::vector<PeakCandidate> peaks;
  const std::size_t max_count = tuning::base_residual_peak_count +
                                tuning::residual_peaks_per_component * space.components.size();
  const double max_step_cycles = tuning::max_step_cycles_per_point * problem.get_point_count();
  // Each level finds peaks twice as wide as the previous one.
  double step = base_step;
  for (int level = 0; power.size() > 4 && step * span < max_step_cycles; ++level) {
    const double width = level == 0 ? tuning::narrow_bandwidth_cycles
                                    : tuning::smoothed_bandwidth_steps * step * span;
    const double bin_count = std::sqrt(1 + tuning::bin_count_factor * width * width);
    for (const auto [bin, z] :
         find_local_maxima(power, get_first_bin(space, step),
                           level == 0 ? max_count : max_count / tuning::smoothed_peak_divisor,
                           tuning::min_residual_power)) {
      const double frequency = bin * step;
      const auto base_bin =
          std::min(static_cast<std::size_t>(frequency / base_step), model_power.size() - 1);
      peaks.push_back({2 * (z - 1) * bin_count * model_power[base_bin] / noise_information,
                       frequency, width / span, bin_count * (z - 1 - std::log(z))});
    }
    for (int pass = 0; pass < (level == 0 ? 2 : 1) && power.size() > 2; ++pass) {
      power = downsample_power(power);
      step *= 2;
    }
  }
  sort_by_gain(peaks);
  return peaks;
}

std::vector<double> find_fundamental_frequencies(const SearchSpace& space,
                                                 std::span<const double> weighted_residuals) {
  const double step = space.periodogram->get_frequency_step();
  const std::vector<LocalMaximum> maxima =
      find_local_maxima(space.periodogram->compute_two_harmonic_power(weighted_residuals),
                        get_first_bin(space, step), tuning::scan_peak_count, 0);
  std::vector<double> frequencies;
  for (const auto [bin, height] : maxima) {
    if (height >= tuning::scan_min_relative_power *
                      std::ranges::max(maxima, {}, &LocalMaximum::height).height) {
      frequencies.push_back(bin * step);
    }
  }
  return frequencies;
}

Prewhitening::Prewhitening(const SearchSpace& space, double noise_variance,
                           std::span<const double> posterior_mean)
    : space_(space),
      weights_(space.compute_weights(space.clamp_noise(noise_variance))),
      residuals_(std::from_range, space.problem.y) {
  const double total_weight = std::reduce(weights_.begin(), weights_.end());
  for (std::size_t i = 0; i < residuals_.size(); ++i) {
    weights_[i] /= total_weight;
    residuals_[i] -= posterior_mean[i];
  }
}

std::optional<PeakCandidate> Prewhitening::extract_peak() {
  std::vector<double> weighted(weights_.size());
  std::ranges::transform(weights_, residuals_, weighted.begin(), std::multiplies());
  const std::vector<float> power = space_.periodogram->compute_power(weighted);
  const double step = space_.periodogram->get_frequency_step();
  const double span = space_.scales.span;
  // Noise exceeds k times its median at one frequency in 2^k.
  const double min_ratio = std::log2(1.0 * space_.problem.get_point_count() * std::ssize(power));
  // A broad peak may be higher than every significant one, so each block is tested separately.
  std::optional<LocalMaximum> best;
  for (std::size_t k = get_first_bin(space_, step); k + 2 < power.size();
       k += tuning::prewhitening_block_size) {
    const auto block = std::span(power).subspan(
        k, std::min(tuning::prewhitening_block_size + 2, power.size() - k));
    for (LocalMaximum maximum : find_local_maxima(block, 1, 1, best ? best->height : 0)) {
      maximum.bin += static_cast<double>(k);
      const bool is_interior = maximum.bin < static_cast<double>(k + block.size() - 1);
      if (is_interior && is_significant_peak(power, maximum.bin, 1 / (step * span), min_ratio)) {
        best = maximum;
      }
    }
  }
  if (!best) {
    return std::nullopt;
  }
  subtract_sinusoid(best->bin * step);
  return PeakCandidate{2 * best->height, best->bin * step, tuning::narrow_bandwidth_cycles / span,
                       0};
}

/// Least squares by Gram-Schmidt. The amplitude is linear in x, to absorb a small frequency error.
void Prewhitening::subtract_sinusoid(double frequency) {
  const std::span<const double> x = space_.problem.x;
  const auto subtract_projection = [&](const std::vector<double>& column,
                                       std::vector<double>& target) {
    double product = 0;
    double squared_norm = 1e-12;  // The sine may be 0 at every point.
    for (std::size_t i = 0; i < x.size(); ++i) {
      product += weights_[i] * column[i] * target[i];
      squared_norm += weights_[i] * column[i] * column[i];
    }
    for (std::size_t i = 0; i < x.size(); ++i) {
      target[i] -= product / squared_norm * column[i];
    }
  };
  std::vector<std::vector<double>> columns(4, std::vector<double>(x.size()));
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double phase = two_pi * compute_phase(frequency, x[i]);
    columns[0][i] = std::cos(phase);
    columns[1][i] = std::sin(phase);
    columns[2][i] = x[i] * columns[0][i];
    columns[3][i] = x[i] * columns[1][i];
  }
  for (std::size_t k = 0; k < columns.size(); ++k) {
    for (std::size_t j = 0; j < k; ++j) {
      subtract_projection(columns[j], columns[k]);
    }
    subtract_projection(columns[k], residuals_);
  }
}

bool is_alias_or_side_lobe(const SearchSpace& space, const PeakCandidate& candidate,
                           const PeakCandidate& selected) {
  const double distance = std::abs(candidate.frequency - selected.frequency);
  return distance < tuning::overlap_bandwidths * (candidate.bandwidth + selected.bandwidth) +
                        tuning::overlap_cycles / space.scales.span ||
         candidate.gain <
             tuning::leakage_margin * selected.gain * space.periodogram->estimate_leakage(distance);
}

bool is_distinct_peak(const SearchSpace& space, const PeakCandidate& candidate,
                      std::span<const PeakCandidate> selected) {
  return std::ranges::none_of(selected, [&](const PeakCandidate& other) {
    return is_alias_or_side_lobe(space, candidate, other);
  });
}

}  // namespace bochner
