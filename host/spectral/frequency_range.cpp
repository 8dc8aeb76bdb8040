#include "spectral/frequency_range.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "bochner/error.hpp"
#include "data/grid.hpp"
#include "kernel/coefficients.hpp"
#include "spectral/periodogram.hpp"
#include "spectral/tuning.hpp"

namespace bochner {
namespace {

/// The default highest frequency for uneven x, which has no Nyquist limit, in cycles per span. It
/// exceeds both the mean sampling rate and the rate within clusters of points.
double compute_default_cycles(std::span<const double> x) {
  std::vector<double> gaps;
  for (std::size_t i = 1; i < x.size(); ++i) {
    if (x[i] > x[i - 1]) {
      gaps.push_back(x[i] - x[i - 1]);
    }
  }
  const auto quartile = gaps.begin() + std::ssize(gaps) / 4;
  std::ranges::nth_element(gaps, quartile);
  const auto point_count = static_cast<double>(x.size());
  return std::max(
      {tuning::min_cycles_per_point * point_count,
       std::min(tuning::nominal_cycles_per_point * point_count, tuning::max_nominal_cycles),
       std::min(tuning::quartile_rate_factor * (x.back() - x[0]) / *quartile,
                tuning::max_default_cycles)});
}

/// Whether a grid of step 1 / `rate` maps nearly all distinct x to distinct grid points.
bool separates_points(std::span<const double> x, double rate) {
  double distinct_count = 1;
  double merged_count = 0;
  for (std::size_t i = 1; i < x.size(); ++i) {
    distinct_count += x[i] > x[i - 1] ? 1 : 0;
    merged_count += x[i] > x[i - 1] && (x[i] - x[i - 1]) * rate < 0.5 ? 1 : 0;
  }
  return merged_count < tuning::max_merged_fraction * distinct_count;
}

/// The mean resultant length of the phases of x at `rate`: 1 if all are equal.
double compute_coherence(std::span<const double> x, double rate) {
  std::complex<double> sum = 0;
  for (const double value : x) {
    sum += std::polar(1.0, two_pi * compute_phase(rate, value - x[0]));
  }
  return std::abs(sum) / static_cast<double>(x.size());
}

/// Maximises the coherence near `rate`. Returns the step of that grid if x lies on it, or else 0.
double refine_cadence(std::span<const double> x, double rate) {
  const double span = x.back() - x[0];
  double max_coherence = compute_coherence(x, rate);
  for (int step = 0; step < tuning::cadence_refinement_steps; ++step) {
    const double shift = std::ldexp(tuning::first_refinement_cycles, -step) / span;
    for (const double candidate : {rate - shift, rate + shift}) {
      if (const double coherence = compute_coherence(x, candidate); coherence > max_coherence) {
        max_coherence = coherence;
        rate = candidate;
      }
    }
  }
  const bool is_dense = static_cast<double>(x.size()) > tuning::min_dense_occupancy * rate * span;
  return max_coherence > (is_dense ? tuning::min_dense_coherence : tuning::min_sparse_coherence)
             ? 1 / rate
             : 0;
}

/// The step of the first high peak of the spectral window that is a cadence of x, or 0.
double find_window_cadence(std::span<const double> x, double highest_frequency) {
  const auto point_count = static_cast<double>(x.size());
  const FourierSums sums(x, 0, highest_frequency);
  const double step = sums.get_frequency_step();
  const std::vector<std::complex<double>> window = sums.compute_sums(std::vector(x.size(), 1.0));
  // Peaks at lower rates only indicate clusters of points.
  const auto bins = std::views::iota(1, sums.get_frequency_count());
  const auto is_too_low = [&](int k) { return !separates_points(x, k * step); };
  const auto first =
      static_cast<int>(1 + (std::ranges::partition_point(bins, is_too_low) - bins.begin()));
  int candidate_count = 0;
  for (int k = first;
       k + 1 < std::ssize(window) && candidate_count < tuning::max_cadence_candidates; ++k) {
    const double power = std::norm(window[k]);
    if (power > tuning::min_window_power * point_count * point_count &&
        power >= std::norm(window[k - 1]) && power > std::norm(window[k + 1])) {
      ++candidate_count;
      if (const double cadence = refine_cadence(x, k * step); cadence != 0) {
        return cadence;
      }
    }
  }
  return 0;
}

/// As find_window_cadence, but computes the spectral window only for a prefix of a long series.
double find_cadence(std::span<const double> x, double highest_frequency) {
  std::span<const double> prefix = x.first(std::min(x.size(), tuning::first_prefix_size));
  while (prefix.front() == prefix.back()) {
    prefix = x.first(std::min(x.size(), 2 * prefix.size()));
  }
  double cadence = find_window_cadence(prefix, highest_frequency);
  while (cadence != 0 && prefix.size() < x.size()) {
    const auto end =
        std::ranges::upper_bound(x, x[0] + tuning::prefix_growth_factor * (prefix.back() - x[0]));
    prefix = x.first(std::max<std::size_t>(end - x.begin(), prefix.size() + 1));
    cadence = refine_cadence(prefix, 1 / cadence);
  }
  return cadence;
}

}  // namespace

FrequencyRange compute_frequency_range(std::span<const double> x, const FitOptions& options) {
  const auto point_count = static_cast<double>(x.size());
  const double span = x.back() - x[0];
  FrequencyRange range{options.max_period > 0 ? 1 / options.max_period : 0,
                       options.min_period > 0 ? 1 / options.min_period : HUGE_VAL, 0};
  const double default_highest = compute_default_cycles(x) / span;
  const double max_highest =
      std::max(tuning::max_requested_cycles, tuning::max_requested_cycles_per_point * point_count) /
      span;
  const auto grid = find_grid(
      x, std::max(tuning::min_grid_sparsity_limit, 2 * default_highest * span / point_count));
  if (grid) {
    range.cadence = grid->step;
    range.highest = std::min(range.highest, 0.5 / grid->step);
  }
  // Rounded x lie on the fine grid of their last digit, and may also have a coarser cadence. A
  // dense one is much cheaper to find than a sparse one.
  if (!grid || grid->get_length() > tuning::sparse_grid_ratio * point_count) {
    const double max_rate = grid ? 0.5 / grid->step : default_highest;
    const double max_dense_rate = tuning::dense_cadence_rate_factor * point_count / span;
    double cadence = find_cadence(x, std::min(max_dense_rate, max_rate));
    if (cadence == 0 && max_dense_rate < max_rate && !grid) {
      cadence = find_cadence(x, max_rate);
    }
    range.cadence = cadence != 0 ? cadence : range.cadence;
  }
  if (options.min_period == 0) {
    range.highest = range.cadence != 0 ? 0.5 / range.cadence : default_highest;
  } else if (range.highest * range.cadence > tuning::max_cycles_per_step) {
    range.cadence = 0;  // `min_period` implies that the jitter of x resolves the aliases.
  }
  if (range.highest > max_highest) {
    throw InputError(
        fmt::format("the minimum period, {:g}, is too short to search: it must be at least {:g}",
                    1 / range.highest, 1 / max_highest));
  }
  if (range.lowest > range.highest) {
    throw InputError(fmt::format("the maximum period, {:g}, is below the minimum period, {:g}",
                                 options.max_period, 1 / range.highest));
  }
  return range;
}

}  // namespace bochner
