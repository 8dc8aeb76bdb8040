#pragma once

#include <algorithm>

#include "core/portable.hpp"

struct fftw_plan_s;

namespace bochner {

/// The smallest fast FFT size >= `count`: 4, 5, 6 or 7 times a power of two. Large sizes also have
/// a factor of 25, which spreads their strides over the cache sets and nearly halves the time.
inline int choose_fft_size(int count) {
  constexpr int max_small_size = 7 << 11;
  int unit = count <= max_small_size ? 8 : 25;
  while (7 * unit < count) {
    unit *= 2;
  }
  return std::max(4, divide_up(count, unit)) * unit;
}

/// Unnormalised out-of-place real FFTs of one size, on arrays aligned to 16 bytes. A spectrum has
/// size / 2 + 1 complex values. Thread-safe.
class RealFft {
 public:
  /// Plans are cached for the lifetime of the process, since planning costs as much as thousands of
  /// small transforms.
  static const RealFft& get_plan(int size);

  void forward(const double* values, double* spectrum) const;
  /// Overwrites `spectrum`.
  void inverse(double* spectrum, double* values) const;

  explicit RealFft(int size);

 private:
  fftw_plan_s* forward_;
  fftw_plan_s* inverse_;
};

}  // namespace bochner
