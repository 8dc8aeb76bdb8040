#include "spectral/spectrogram.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "spectral/tuning.hpp"

namespace bochner {
namespace {

/// The bins of the peaks_per_window highest local maxima, highest first.
std::vector<std::size_t> find_peak_bins(const std::vector<double>& power) {
  std::vector<std::size_t> bins;
  for (std::size_t k = 0; k < power.size(); ++k) {
    if ((k == 0 || power[k] > power[k - 1]) &&
        (k + 1 == power.size() || power[k] >= power[k + 1])) {
      bins.push_back(k);
    }
  }
  std::ranges::stable_sort(bins, std::ranges::greater(), [&](std::size_t k) { return power[k]; });
  bins.resize(std::min(bins.size(), tuning::peaks_per_window));
  return bins;
}

}  // namespace

WindowPower compute_window_power(std::span<const double> x, std::span<const double> weights,
                                 std::span<const double> values, double centre, double radius,
                                 double lowest_frequency, double highest_frequency) {
  const Index first = std::ranges::upper_bound(x, centre - radius) - x.begin();
  const Index end = std::ranges::lower_bound(x, centre + radius) - x.begin();
  const auto compute_taper = [&](Index i) {
    return weights[i] * (1 + std::cos(two_pi / 2 * (x[i] - centre) / radius));
  };
  double total_weight = 0;
  double value_sum = 0;
  double offset_sum = 0;
  double noise = 0;
  for (Index i = first; i < end; ++i) {
    const double taper = compute_taper(i);
    total_weight += taper;
    value_sum += taper * values[i];
    offset_sum += taper * (x[i] - centre);
    noise += taper * taper / weights[i];
  }
  if (end - first < tuning::min_window_points || !(noise > 0)) {
    return {};
  }
  // A zero at each end gives every window the same frequencies. Demodulation shifts
  // `lowest_frequency` to 0.
  std::vector<double> positions = {0};
  std::vector<double> real = {0};
  std::vector<double> imaginary = {0};
  for (Index i = first; i < end; ++i) {
    positions.push_back(std::clamp(x[i] - centre + radius, 0.0, 2 * radius));
    const std::complex<double> value =
        std::polar(1.0, -two_pi * lowest_frequency * positions.back()) * compute_taper(i) *
        (values[i] - value_sum / total_weight);
    real.push_back(value.real());
    imaginary.push_back(value.imag());
  }
  positions.push_back(2 * radius);
  real.push_back(0);
  imaginary.push_back(0);
  const FourierSums sums(positions, 0, std::max(highest_frequency - lowest_frequency, 1 / radius));
  const std::vector<std::complex<double>> real_sums = sums.compute_sums(real);
  const std::vector<std::complex<double>> imaginary_sums = sums.compute_sums(imaginary);
  WindowPower window{std::vector<double>(real_sums.size()), sums.get_frequency_step(),
                     centre + offset_sum / total_weight, total_weight, noise};
  for (std::size_t k = 0; k < real_sums.size(); ++k) {
    window.power[k] =
        std::norm(real_sums[k] + std::complex<double>(0, 1) * imaginary_sums[k]) / noise;
  }
  return window;
}

Spectrogram::Spectrogram(const SearchSpace& space, std::span<const double> residuals,
                         int interval_count, double lowest_frequency, double highest_frequency)
    : lowest_frequency_(lowest_frequency) {
  const std::span<const double> x = space.problem.x;
  const double* z = space.problem.get_view().get_drift_table();
  const std::vector<double> weights = space.compute_default_weights();
  const double radius = space.scales.span / interval_count;
  for (int m = 0; m <= interval_count; ++m) {
    WindowPower window = compute_window_power(x, weights, residuals, x.front() + m * radius, radius,
                                              lowest_frequency, highest_frequency);
    if (!window.power.empty()) {
      const double fraction = (window.mean_x - x.front()) / space.scales.span;
      windows_.push_back(
          {evaluate_legendre(std::lerp(z[0], z[x.size() - 1], fraction)), std::move(window.power)});
      frequency_step_ = window.step;
    }
  }
}

void Spectrogram::whiten_power() {
  if (windows_.empty()) {
    return;
  }
  const double noise = estimate_noise_power();
  std::vector<double> column(windows_.size());
  for (std::size_t k = 0; k < windows_[0].power.size(); ++k) {
    std::ranges::transform(windows_, column.begin(),
                           [&](const Window& window) { return window.power[k]; });
    const double stationary_power = noise + compute_median(column);
    for (Window& window : windows_) {
      window.power[k] /= stationary_power;
    }
  }
}

LegendreArray Spectrogram::find_ridge(int degree, Random& random) const {
  if (windows_.empty()) {
    return {lowest_frequency_};
  }
  const std::size_t knot_count = std::min<std::size_t>(degree + 1, windows_.size());
  degree = static_cast<int>(knot_count) - 1;
  std::vector<std::vector<std::size_t>> peaks(windows_.size());
  std::ranges::transform(windows_, peaks.begin(), find_peak_bins, &Window::power);
  const double noise = estimate_noise_power();
  LegendreArray best{};
  double best_score = -HUGE_VAL;
  for (int sample = 0; sample < tuning::ridge_sample_count; ++sample) {
    // The probability that a knot skips a peak for the next lower one.
    const double skip_probability = random.uniform() * 2 / static_cast<double>(knot_count + 1);
    LegendreFit fit(degree);
    for (std::size_t knot = 0; knot < knot_count; ++knot) {
      const std::size_t first = knot * windows_.size() / knot_count;
      const std::size_t m =
          first + random.uniform_index((knot + 1) * windows_.size() / knot_count - first);
      std::size_t rank = 0;
      while (rank + 1 < peaks[m].size() && random.uniform() < skip_probability) {
        ++rank;
      }
      fit.add(windows_[m].basis, static_cast<double>(peaks[m][rank]), 1);
    }
    const LegendreArray bins = fit.solve();
    if (const double score = score_ridge(bins, noise); score > best_score) {
      best_score = score;
      best = bins;
    }
  }
  best = refine_ridge(refine_ridge(best, degree), degree);
  for (double& coefficient : best) {
    coefficient *= frequency_step_;
  }
  best[0] += lowest_frequency_;
  return best;
}

double Spectrogram::estimate_noise_power() const {
  std::vector<double> medians(windows_.size());
  std::ranges::transform(windows_, medians.begin(), compute_median<double>, &Window::power);
  return compute_median(medians) + 1e-100;
}

/// Sums square roots of the power, so that high-amplitude windows do not dominate.
double Spectrogram::score_ridge(const LegendreArray& bins, double noise) const {
  double score = 0;
  for (const Window& window : windows_) {
    const double bin = dot(bins, window.basis) + 0.5;
    if (bin >= 0 && bin < static_cast<double>(window.power.size())) {
      score += std::sqrt(noise + window.power[static_cast<std::size_t>(bin)]);
    }
  }
  return score;
}

/// Fits a curve to each window's maximum within ridge_radius_bins of `bins`.
LegendreArray Spectrogram::refine_ridge(const LegendreArray& bins, int degree) const {
  LegendreFit fit(degree);
  for (const Window& window : windows_) {
    const std::vector<double>& power = window.power;
    const auto locate_offset = [&, centre = dot(bins, window.basis)](double offset) {
      return power.begin() +
             std::lround(std::clamp(centre + offset, 0.0, static_cast<double>(power.size() - 1)));
    };
    const auto peak = std::max_element(locate_offset(-tuning::ridge_radius_bins),
                                       locate_offset(tuning::ridge_radius_bins) + 1);
    fit.add(window.basis, static_cast<double>(peak - power.begin()), std::sqrt(*peak));
  }
  return fit.solve();
}

}  // namespace bochner
