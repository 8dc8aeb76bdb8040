// Real FFTs of rows in a block's shared memory, for sizes of 2^k and 3 * 2^k from 32 on.
//
// A real row is transformed as half as many complex numbers, in Stockham's passes. Each thread
// holds one butterfly in its registers across a barrier, so all passes but the first work in place.
#pragma once

#include "runtime/warp.cuh"
#include "solver/toeplitz/plan.hpp"

namespace bochner::gpu {

/// All of a block's dynamic shared memory.
__device__ __forceinline__ toeplitz::Spectrum get_shared_bins() {
  extern __shared__ double2 dynamic_memory[];
  return {reinterpret_cast<double*>(dynamic_memory)};
}

class BlockFft {
 public:
  using Complex = toeplitz::Complex;

  /// Evenly strided rows, as bin offsets into shared memory.
  struct RowRange {
    int first, stride;
  };

  /// The block needs a thread for every six elements of the longest row.
  static constexpr int elements_per_thread = 6;

  /// Every transform's size divides `max_size`.
  __device__ explicit BlockFft(int max_size) : max_size_(max_size) {}

  /// Writes max_size / 2 twiddle factors at the start of shared memory. A barrier must follow.
  __device__ void write_table() const {
    for (int k = static_cast<int>(threadIdx.x); k < max_size_ / 2; k += get_thread_count()) {
      Complex root{};
      sincospi(-2.0 * k / max_size_, &root.im, &root.re);
      get_shared_bins().set(get_table_index(k), root);
    }
  }

  /// The whole block calls this between barriers. Not inlined, since it has many callers.
  __device__ __noinline__ static void transform(BlockFft fft, RowRange from, RowRange to,
                                                int row_count, int size, bool is_inverse) {
    // The inverse is the conjugate of the forward transform of the conjugate.
    if (is_inverse) {
      fft.split_spectrum(from, row_count, size, -1, 1);
    }
    const int bin_count = size / 2;
    for (Pass pass{from, to, row_count, bin_count, 1, fft.max_size_, is_inverse};
         pass.radix_product < bin_count; pass.from = to) {
      const int remaining_size = bin_count >> (__ffs(pass.radix_product) - 1);
      if (remaining_size % 8 == 0 && remaining_size != 16) {
        run_pass<8>(pass);
      } else if (remaining_size % 4 == 0) {
        run_pass<4>(pass);
      } else if (remaining_size == 6) {
        run_pass<6>(pass);
      } else {
        run_pass<3>(pass);
      }
    }
    if (!is_inverse) {
      fft.split_spectrum(to, row_count, size, 1, 0.5);
    }
  }

 private:
  struct Pass {
    RowRange from, to;
    int row_count, bin_count;
    /// The product of the earlier radices, a power of two until the end, and max_size divided by
    /// it.
    int radix_product, table_step;
    bool is_conjugated;
  };

  __device__ static int get_thread_count() { return static_cast<int>(blockDim.x); }

  /// Exact for the small operands here, in a few instructions.
  __device__ static int divide(int dividend, int divisor) {
    return static_cast<int>(
        __fdividef(static_cast<float>(dividend) + 0.5F, static_cast<float>(divisor)));
  }

  /// Spreads strides of 8 and 64 over the banks.
  __device__ static int get_table_index(int k) { return k ^ (((k >> 3) ^ (k >> 6)) & 7); }

  /// z times exp(-2 pi i k / n), for k below n / 2 and n = 2, 4, 6 or 8.
  __device__ __forceinline__ static Complex rotate(Complex z, int k, int n) {
    constexpr double root_half = 0.70710678118654752440;
    constexpr double sine_60 = 0.86602540378443864676;
    switch (360 * k / n) {
      case 45:
        return Complex{z.re + z.im, z.im - z.re} * root_half;
      case 60:
        return z * Complex{0.5, -sine_60};
      case 90:
        return {z.im, -z.re};
      case 120:
        return z * Complex{-0.5, -sine_60};
      case 135:
        return Complex{z.im - z.re, -z.re - z.im} * root_half;
      default:
        return z;
    }
  }

  template <int n>
  __device__ __forceinline__ static void apply_butterfly(Complex (&z)[n]) {
    if constexpr (n == 3) {
      constexpr double sine_60 = 0.86602540378443864676;
      const Complex sum = z[1] + z[2];
      const Complex middle = z[0] - sum * 0.5;
      const Complex difference = rotate(z[1] - z[2], 1, 4) * sine_60;
      z[0] = z[0] + sum;
      z[1] = middle + difference;
      z[2] = middle - difference;
    } else if constexpr (n > 1) {
      Complex even[n / 2];
      Complex odd[n / 2];
#pragma unroll
      for (int k = 0; k < n / 2; ++k) {
        even[k] = z[2 * k];
        odd[k] = z[2 * k + 1];
      }
      apply_butterfly(even);
      apply_butterfly(odd);
#pragma unroll
      for (int k = 0; k < n / 2; ++k) {
        const Complex other = rotate(odd[k], k, n);
        z[k] = even[k] + other;
        z[k + n / 2] = even[k] - other;
      }
    }
  }

  template <int radix>
  __device__ __forceinline__ static void run_pass(Pass& pass) {
    const toeplitz::Spectrum memory = get_shared_bins();
    const int butterflies_per_row = pass.bin_count / radix;
    const int rows_per_iteration = divide(get_thread_count(), butterflies_per_row);
    const int thread_row = divide(static_cast<int>(threadIdx.x), butterflies_per_row);
    const int j = static_cast<int>(threadIdx.x) - thread_row * butterflies_per_row;
    const int k = j & (pass.radix_product - 1);
    pass.table_step /= radix;
    // The first pass writes with a stride of 8, so its output is swizzled across the banks.
    const int input_swizzle = pass.radix_product == 8 ? 7 : 0;
    const int output_swizzle = pass.radix_product * radix == 8 ? 7 : 0;
    const double sign = pass.is_conjugated && pass.radix_product * radix == pass.bin_count ? -1 : 1;
#pragma unroll 1
    for (int first = 0; first < pass.row_count; first += rows_per_iteration) {
      const int row = first + thread_row;
      const bool is_active = thread_row < rows_per_iteration && row < pass.row_count;
      Complex z[radix] = {};  // Left undefined, they would stay in registers from pass to pass.
      if (is_active) {
#pragma unroll
        for (int r = 0; r < radix; ++r) {
          const int i = j + r * butterflies_per_row;
          z[r] = memory[pass.from.first + row * pass.from.stride + (i ^ (i >> 3 & input_swizzle))];
        }
      }
      if (pass.radix_product > 1) {
        __syncthreads();
      }
      if (is_active) {
        if (pass.radix_product > 1) {
          apply_twiddles(z, memory[get_table_index(k * pass.table_step)]);
        }
        apply_butterfly(z);
#pragma unroll
        for (int r = 0; r < radix; ++r) {
          const int i = (j - k) * radix + k + r * pass.radix_product;
          memory.set(pass.to.first + row * pass.to.stride + (i ^ (i >> 3 & output_swizzle)),
                     {z[r].re, sign * z[r].im});
        }
      }
    }
    __syncthreads();
    pass.radix_product *= radix;
  }

  /// Multiplies z[r] by root^r.
  template <int radix>
  __device__ __forceinline__ static void apply_twiddles(Complex (&z)[radix], Complex root) {
    Complex powers[radix] = {{1, 0}, root};
#pragma unroll
    for (int r = 1; r < radix; ++r) {
      powers[r] = r == 1 ? root : powers[r / 2] * powers[r - r / 2];
      z[r] = z[r] * powers[r];
    }
  }

  /// Converts the transform of a row's complex pairs to the bins of the real row. The inverse
  /// conversion differs only in `sign`, a conjugation, and in `scale`.
  __device__ __forceinline__ void split_spectrum(RowRange run, int row_count, int size, double sign,
                                                 double scale) const {
    const toeplitz::Spectrum memory = get_shared_bins();
    const int bin_count = size / 2;
    const int pair_count = bin_count / 2;
    const int table_step = divide(max_size_, size);
    const auto combine_pair = [&](int first, int k) {
      const Complex low = memory[first + k];
      const Complex high = memory[first + (k == 0 && sign > 0 ? 0 : bin_count - k)];
      const Complex even = Complex{low.re + high.re, sign * (low.im - high.im)} * scale;
      const Complex odd = Complex{sign * (low.im + high.im), high.re - low.re} * scale *
                          memory[get_table_index(k * table_step)];
      memory.set(first + bin_count - k, (even - odd).conj());
      memory.set(first + k, even + odd);
    };
#pragma unroll 1
    for (int task = static_cast<int>(threadIdx.x); task < row_count * pair_count;
         task += get_thread_count()) {
      const int row = divide(task, pair_count);
      combine_pair(run.first + row * run.stride, task - row * pair_count);
    }
#pragma unroll 1
    for (int row = get_thread_count() - 1 - static_cast<int>(threadIdx.x); row < row_count;
         row += get_thread_count()) {
      combine_pair(run.first + row * run.stride, pair_count);
    }
    __syncthreads();
  }

  int max_size_;
};

}  // namespace bochner::gpu
