#include "spectral/periodogram.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "core/fft.hpp"
#include "spectral/tuning.hpp"

namespace bochner {
namespace {

constexpr int spline_order = 8;

/// The B-spline's weights on successive cells, for a point `fraction` past the fourth of them.
std::array<double, spline_order> compute_spline_weights(double fraction) {
  std::array<double, spline_order> weights{1};
#pragma GCC unroll 8
  for (int degree = 1; degree < spline_order; ++degree) {
#pragma GCC unroll 8
    for (int j = degree; j >= 0; --j) {
      const double left = j == 0 ? 0 : (fraction + degree - j) * weights[j - 1];
      weights[j] = (left + (j + 1 - fraction) * weights[j]) * (1.0 / degree);
    }
  }
  return weights;
}

/// An off-grid point, demodulated so that the centre of the current band is at frequency 0.
struct SpreadPoint {
  std::size_t first_cell;
  std::array<double, spline_order> weights;
  std::complex<double> value, band_rotation;
};

/// Omits the slow handling of infinities in operator*.
std::complex<double> multiply_complex(std::complex<double> a, std::complex<double> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

}  // namespace

FourierSums::FourierSums(std::span<const double> x, double grid_step, double highest_frequency)
    : positions_(x.size()) {
  if (grid_step != 0) {
    std::ranges::transform(x, positions_.begin(),
                           [&](double value) { return std::rint((value - x[0]) / grid_step); });
    fft_size_ = choose_fft_size(static_cast<int>(tuning::oversampling * (positions_.back() + 1)));
    frequency_step_ = 1 / (fft_size_ * grid_step);
    const auto last = static_cast<int>(std::ceil(highest_frequency / frequency_step_));
    frequency_count_ = std::min(last, fft_size_ / 2) + 1;
    return;
  }
  frequency_step_ = 1 / (tuning::oversampling * (x.back() - x[0] + 1 / highest_frequency));
  frequency_count_ = static_cast<int>(std::ceil(highest_frequency / frequency_step_)) + 1;
  const auto band_count = divide_up<Index>(
      frequency_count_,
      std::max<Index>(tuning::min_band_size, tuning::min_band_size_per_point * std::ssize(x)));
  fft_size_ = choose_fft_size(2 * static_cast<int>(divide_up<Index>(frequency_count_, band_count)));
  std::ranges::transform(x, positions_.begin(), [&](double value) {
    return (value - x[0]) * frequency_step_ * fft_size_;
  });
  deconvolution_.assign(fft_size_ / 4 + 1, 1);
  for (std::size_t k = 1; k < deconvolution_.size(); ++k) {
    const double angle = std::numbers::pi * static_cast<double>(k) / fft_size_;
    const double square = std::pow(angle / std::sin(angle), 2);
    deconvolution_[k] = square * square * square * square;
  }
}

std::vector<std::complex<double>> FourierSums::compute_grid_sums(std::span<const double> values,
                                                                 int multiple) const {
  std::vector<double> grid(fft_size_);
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    grid[static_cast<std::size_t>(multiple * positions_[i]) % fft_size_] += values[i];
  }
  std::vector<std::complex<double>> sums(fft_size_ / 2 + 1);
  RealFft::get_plan(fft_size_).forward(grid.data(), reinterpret_cast<double*>(sums.data()));
  sums.resize(frequency_count_);
  return sums;
}

void FourierSums::for_each_band(std::span<const double> values, int multiple,
                                const std::function<void(std::size_t, Sums)>& consume) const {
  if (deconvolution_.empty()) {
    consume(0, compute_grid_sums(values, multiple));
    return;
  }
  const int half_band = fft_size_ / 4;
  std::vector<SpreadPoint> points(positions_.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double position = multiple * positions_[i];
    const auto cell = static_cast<std::size_t>(position);
    const auto rotation = std::polar(1.0, -2 * std::numbers::pi * position * half_band / fft_size_);
    points[i] = {cell, compute_spline_weights(position - static_cast<double>(cell)),
                 values[i] * rotation, multiply_complex(rotation, rotation)};
  }

  // The points occupy at most two thirds of the cells, so only the leading padding wraps around.
  constexpr int padding = spline_order / 2;
  const RealFft& fft = RealFft::get_plan(fft_size_);
  std::vector<double> real(fft_size_ + padding);
  std::vector<double> imaginary(real.size());
  std::vector<std::complex<double>> real_transform(fft_size_ / 2 + 1);
  std::vector<std::complex<double>> imaginary_transform(real_transform.size());
  std::vector<std::complex<double>> sums(Index{2} * half_band);
  const auto transform_cells = [&](std::vector<double>& cells,
                                   std::vector<std::complex<double>>& output) {
    for (int j = 0; j < padding; ++j) {
      cells[fft_size_ + j] += cells[j];
    }
    fft.forward(&cells[padding], reinterpret_cast<double*>(output.data()));
    std::ranges::fill(cells, 0);
  };
  for (int first = 0; first < frequency_count_; first += 2 * half_band) {
    for (SpreadPoint& point : points) {
      const SpreadPoint copy = point;  // Cannot alias the cells, so the loops vectorise.
      for (int j = 0; j < spline_order; ++j) {
        real[copy.first_cell + 1 + j] += copy.value.real() * copy.weights[j];
      }
      for (int j = 0; j < spline_order; ++j) {
        imaginary[copy.first_cell + 1 + j] += copy.value.imag() * copy.weights[j];
      }
      point.value = multiply_complex(copy.value, copy.band_rotation);
    }
    transform_cells(real, real_transform);
    transform_cells(imaginary, imaginary_transform);
    for (int k = 0; k < half_band; ++k) {
      const std::complex<double> a = real_transform[k];
      const std::complex<double> b = imaginary_transform[k];
      sums[half_band + k] =
          deconvolution_[k] * std::complex(a.real() - b.imag(), a.imag() + b.real());
    }
    for (int k = 1; k <= half_band; ++k) {
      const std::complex<double> a = real_transform[k];
      const std::complex<double> b = imaginary_transform[k];
      sums[half_band - k] =
          deconvolution_[k] * std::complex(a.real() + b.imag(), b.real() - a.imag());
    }
    consume(first, std::span(sums).first(std::min(2 * half_band, frequency_count_ - first)));
  }
}

std::vector<std::complex<double>> FourierSums::compute_sums(std::span<const double> values,
                                                            int multiple) const {
  std::vector<std::complex<double>> result;
  result.reserve(frequency_count_);
  for_each_band(values, multiple,
                [&](std::size_t /*first*/, Sums sums) { result.append_range(sums); });
  return result;
}

Periodogram::Periodogram(std::span<const double> x, double grid_step,
                         std::span<const double> weights, double highest_frequency)
    : sums_(x, grid_step, highest_frequency),
      span_(x.back() - x.front()),
      window_(get_frequency_count()) {
  double total_weight = 0;
  sums_.for_each_band(weights, 2, [&](std::size_t first, FourierSums::Sums sums) {
    total_weight = first == 0 ? sums[0].real() : total_weight;
    for (std::size_t k = 0; k < sums.size(); ++k) {
      window_[first + k] = sums[k] / total_weight;
    }
  });
}

std::vector<float> Periodogram::compute_power(std::span<const double> weighted_residuals) const {
  std::vector<float> power(get_frequency_count());
  sums_.for_each_band(weighted_residuals, 1, [&](std::size_t first, FourierSums::Sums sums) {
    for (std::size_t k = 0; k < sums.size(); ++k) {
      const double window_re = tuning::window_shrinkage * window_[first + k].real();
      const double window_im = tuning::window_shrinkage * window_[first + k].imag();
      const double re = sums[k].real();
      const double im = sums[k].imag();
      power[first + k] = static_cast<float>(
          (re * re * (1 - window_re) + im * im * (1 + window_re) - 2 * re * im * window_im) /
          (1 - window_re * window_re - window_im * window_im));
    }
  });
  return power;
}

std::vector<float> Periodogram::compute_two_harmonic_power(
    std::span<const double> weighted_residuals) const {
  std::vector<float> power(get_frequency_count());
  for (const int multiple : {1, 2}) {
    sums_.for_each_band(weighted_residuals, multiple,
                        [&](std::size_t first, FourierSums::Sums sums) {
                          for (std::size_t k = 0; k < sums.size(); ++k) {
                            power[first + k] += static_cast<float>(sums[k].real() * sums[k].real() +
                                                                   sums[k].imag() * sums[k].imag());
                          }
                        });
  }
  return power;
}

double Periodogram::estimate_leakage(double distance) const {
  const auto bin =
      std::min(static_cast<std::size_t>(distance / (2 * get_frequency_step())), window_.size() - 2);
  const double side_lobes = std::pow(std::numbers::pi * distance * span_, -2);
  return std::min(
      1.0, std::max<double>({side_lobes, std::norm(window_[bin]), std::norm(window_[bin + 1])}));
}

}  // namespace bochner
