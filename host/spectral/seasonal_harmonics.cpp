#include "spectral/seasonal_harmonics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernel/coefficients.hpp"
#include "spectral/periodogram.hpp"
#include "spectral/tuning.hpp"

namespace bochner {
namespace {

/// The periodogram under a Hann window, which suppresses leakage from a trend or a high peak.
class TaperedSpectrum {
 public:
  TaperedSpectrum(const Series& data, double highest_frequency) {
    const double span = data.x.back() - data.x.front();
    const double mean =
        std::reduce(data.y.begin(), data.y.end()) / static_cast<double>(data.y.size());
    const double y_range = std::ranges::max(data.y) - std::ranges::min(data.y);
    std::vector<double> tapered(data.y.size());
    for (std::size_t i = 0; i < tapered.size(); ++i) {
      tapered[i] =
          (data.y[i] - mean) / y_range * (1 - std::cos(two_pi * (data.x[i] - data.x[0]) / span));
    }
    median_radius_ = tuning::seasonal_median_radius_cycles / span;
    const FourierSums sums(data.x, 0, highest_frequency + median_radius_);
    frequency_step_ = sums.get_frequency_step();
    for (const std::complex<double>& sum : sums.compute_sums(tapered)) {
      power_.push_back(std::norm(sum));
    }
  }

  /// The ratio of the power at `frequency` to the local median.
  [[nodiscard]] double compute_prominence(double frequency) const {
    const auto locate_offset = [&](double offset) {
      const std::ptrdiff_t bin = std::lround((frequency + offset) / frequency_step_);
      return power_.begin() + std::clamp<std::ptrdiff_t>(bin, 0, std::ssize(power_) - 1);
    };
    const double median = compute_median(
        std::vector(locate_offset(-median_radius_), locate_offset(median_radius_) + 1));
    return median > 0 ? *locate_offset(0) / median : 0;
  }

 private:
  double median_radius_, frequency_step_;
  std::vector<double> power_;
};

}  // namespace

std::vector<Harmonic> select_harmonics(const Series& data, std::span<const double> seasons,
                                       const FrequencyRange& range) {
  const double span = data.x.back() - data.x.front();
  std::vector<double> sorted_seasons(seasons.begin(), seasons.end());
  std::ranges::sort(sorted_seasons);
  std::vector<Harmonic> harmonics;
  for (const double season : sorted_seasons) {
    for (Harmonic candidate{season, 1};
         season <= span && candidate.order <= tuning::max_seasonal_order &&
         candidate.get_frequency() <= tuning::nyquist_margin * range.highest;
         ++candidate.order) {
      const double frequency = candidate.get_frequency();
      const auto is_duplicate = [&](const Harmonic& other) {
        return std::abs(other.get_frequency() - frequency) * span <
               tuning::duplicate_harmonic_cycles;
      };
      if (frequency >= range.lowest && std::ranges::none_of(harmonics, is_duplicate)) {
        harmonics.push_back(candidate);
      }
    }
  }

  const auto conditional = std::ranges::stable_partition(
      harmonics, [](const Harmonic& h) { return h.order <= tuning::max_unconditional_order; });
  if (conditional.empty()) {
    return harmonics;
  }
  const TaperedSpectrum spectrum(
      data, std::ranges::max(conditional, {}, &Harmonic::get_frequency).get_frequency());
  const auto compute_prominence = [&](const Harmonic& h) {
    return spectrum.compute_prominence(h.get_frequency());
  };
  std::ranges::stable_sort(conditional, std::ranges::greater(), compute_prominence);
  const std::size_t prominent_count = std::ranges::count_if(conditional, [&](const Harmonic& h) {
    return compute_prominence(h) > tuning::min_seasonal_prominence;
  });
  harmonics.resize(harmonics.size() - conditional.size() +
                   std::min(prominent_count, tuning::max_conditional_count));
  return harmonics;
}

}  // namespace bochner
