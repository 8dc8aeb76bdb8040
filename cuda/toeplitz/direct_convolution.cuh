// Convolutions of short rows in shared memory, on the FP64 tensor cores. A warp computes 64
// consecutive outputs as an 8 x 8 matrix: the product of an 8-row Toeplitz matrix of the filter
// with a matrix whose columns are the signal at offsets 0, 8, ... 56.
#pragma once

#include "runtime/warp.cuh"

namespace bochner::gpu {

inline constexpr int fragment_size = 8;
inline constexpr int convolution_tile_size = fragment_size * fragment_size;

/// A filter of `length` + 1 taps, or fewer, is zero-padded to this size.
BOCHNER_HD int get_padded_filter_size(int length) {
  return round_up(length, fragment_size) + fragment_size;
}

/// A row that is aligned to 16 bytes. If `size` is odd, the next entry must be 0.
struct Signal {
  const double* values;
  int size;

  /// The entries at an even index and the next, or zeros outside the row.
  [[nodiscard]] __device__ __forceinline__ double2 load_pair(int index) const {
    return static_cast<unsigned>(index) < static_cast<unsigned>(size)
               ? *reinterpret_cast<const double2*>(values + index)
               : double2{0, 0};
  }
};

/// The first `size` entries of a row, in reverse order.
struct ReversedSignal {
  const double* values;
  int size;

  [[nodiscard]] __device__ __forceinline__ double2 load_pair(int index) const {
    return {index >= 0 && index < size ? values[size - 1 - index] : 0,
            index >= 0 && index + 1 < size ? values[size - 2 - index] : 0};
  }
};

/// The outputs from `first`, a multiple of fragment_size. A lane holds two of them.
class ConvolutionTile {
 public:
  /// Outputs from `end` on are not needed.
  __device__ ConvolutionTile(int first, int end) : first_(first), end_(end) {}

  /// Output i is the sum over j of filter[j] * signal[i + j].
  template <class SignalType>
  [[nodiscard]] __device__ __forceinline__ double2 correlate(const double* filter,
                                                             const SignalType& signal) const {
    return multiply<1>(filter, signal, signal.size - first_);
  }

  /// Output i is the sum over j <= filter_length of filter[j] * signal[i - j].
  template <class SignalType>
  [[nodiscard]] __device__ __forceinline__ double2 convolve(const double* filter, int filter_length,
                                                            const SignalType& signal) const {
    return multiply<-1>(
        filter, signal,
        min(filter_length + fragment_size, min(first_ + convolution_tile_size, end_)));
  }

  __device__ __forceinline__ void store(double2 values, double* row) const {
    const int index = first_ + 2 * fragment_size * (get_lane() % 4) + get_lane() / 4;
    if (index < end_) {
      row[index] = values.x;
    }
    if (index + fragment_size < end_) {
      row[index + fragment_size] = values.y;
    }
  }

 private:
  __device__ __forceinline__ static void multiply_add(double a, double b, double2& sums) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sums.x), "+d"(sums.y)
                 : "d"(a), "d"(b));
  }

  /// One product takes the even entries of each 8 of the signal and another the odd ones, so the
  /// lanes load 64 consecutive entries without bank conflicts.
  template <int direction, class SignalType>
  __device__ __forceinline__ double2 multiply(const double* filter, const SignalType& signal,
                                              int max_shift) const {
    const int tap = direction * (2 * (get_lane() % 4) - get_lane() / 4);
    const int index = first_ + 2 * get_lane();
    double2 even{0, 0};
    double2 odd{0, 0};
    const auto add_shift = [&](int shift, double even_tap, double odd_tap) {
      const double2 pair = signal.load_pair(index + direction * shift);
      multiply_add(even_tap, pair.x, even);
      multiply_add(odd_tap, pair.y, odd);
    };
    add_shift(0, tap >= 0 ? filter[tap] : 0, tap + direction >= 0 ? filter[tap + direction] : 0);
#pragma unroll 2
    for (int shift = fragment_size; shift < max_shift; shift += fragment_size) {
      add_shift(shift, filter[tap + shift], filter[tap + shift + direction]);
    }
    return {even.x + odd.x, even.y + odd.y};
  }

  int first_, end_;
};

/// The warps of a block call body(row, tile) for the outputs from `first` to `end` of each row. The
/// block must be synchronised on entry, and is on exit.
template <class Body>
__device__ __forceinline__ void for_each_convolution_tile(int row_count, int first, int end,
                                                          Body body) {
  const auto warp_count = static_cast<int>(blockDim.x / warp_size);
  int row = get_warp_index();
#pragma unroll 1
  for (first -= first % fragment_size; first < end; first += convolution_tile_size) {
#pragma unroll 1
    for (; row < row_count; row += warp_count) {
      body(row, ConvolutionTile(first, end));
    }
    row -= row_count;
  }
  __syncthreads();
}

}  // namespace bochner::gpu
