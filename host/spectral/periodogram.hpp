#pragma once

#include <algorithm>
#include <complex>
#include <functional>
#include <span>
#include <vector>

namespace bochner {

/// The upper median of at least one value.
template <class Value>
Value compute_median(std::vector<Value> values) {
  const auto median = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, median);
  return *median;
}

/// Sums of values times exp(-2 pi i f (x - x[0])) at the multiples f of the frequency step. Points
/// on a grid take one exact FFT. Other points are spread over eight cells by a B-spline, which is
/// then deconvolved, with an error of at most 4e-4 of the highest peak. They are transformed one
/// band of frequencies at a time, so that the FFTs fit in the cache.
class FourierSums {
 public:
  using Sums = std::span<const std::complex<double>>;

  /// `x` is ascending, and lies on a grid of `grid_step` unless that is 0.
  FourierSums(std::span<const double> x, double grid_step, double highest_frequency);

  [[nodiscard]] double get_frequency_step() const { return frequency_step_; }
  [[nodiscard]] int get_frequency_count() const { return frequency_count_; }

  /// The sums at `multiple` times each frequency.
  [[nodiscard]] std::vector<std::complex<double>> compute_sums(std::span<const double> values,
                                                               int multiple = 1) const;

  /// As compute_sums, but calls consume(first_index, sums) for each successive band.
  void for_each_band(std::span<const double> values, int multiple,
                     const std::function<void(std::size_t, Sums)>& consume) const;

 private:
  [[nodiscard]] std::vector<std::complex<double>> compute_grid_sums(std::span<const double> values,
                                                                    int multiple) const;

  /// Each x, in cells of the FFT's input.
  std::vector<double> positions_;
  int fft_size_;
  int frequency_count_;
  double frequency_step_;
  /// The inverse of the spline's transform, by distance from a band's centre. Empty on a grid.
  std::vector<double> deconvolution_;
};

/// The Lomb-Scargle periodogram of weighted points.
class Periodogram {
 public:
  Periodogram(std::span<const double> x, double grid_step, std::span<const double> weights,
              double highest_frequency);

  [[nodiscard]] double get_frequency_step() const { return sums_.get_frequency_step(); }
  [[nodiscard]] int get_frequency_count() const { return sums_.get_frequency_count(); }

  /// For each frequency, half the decrease in chi-square from fitting a sinusoid, times the sum of
  /// the weights. `weighted_residuals` holds residuals times their weights.
  [[nodiscard]] std::vector<float> compute_power(std::span<const double> weighted_residuals) const;

  /// For each frequency, the sum of the squared Fourier sums at it and at twice it.
  [[nodiscard]] std::vector<float> compute_two_harmonic_power(
      std::span<const double> weighted_residuals) const;

  /// The fraction of a sinusoid's power that appears `distance` away from its frequency.
  [[nodiscard]] double estimate_leakage(double distance) const;

 private:
  FourierSums sums_;
  double span_;
  /// The spectral window at twice each frequency, normalised to 1 at frequency 0.
  std::vector<std::complex<float>> window_;
};

}  // namespace bochner
