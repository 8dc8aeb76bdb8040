// Warp-level reductions. Their order is fixed, so results are bitwise reproducible.
#pragma once

#include "core/portable.hpp"

namespace bochner::gpu {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xffffffff;

__device__ inline int get_lane() { return static_cast<int>(threadIdx.x % warp_size); }

/// Within the block. The shuffle tells the compiler that the index is uniform across the warp.
__device__ inline int get_warp_index() {
  return __shfl_sync(all_lanes, static_cast<int>(threadIdx.x / warp_size), 0);
}

/// Gives every lane the same bits, provided that `combine` commutes.
template <class T, class Combine>
__device__ T warp_reduce(T value, Combine combine) {
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(all_lanes, value, distance));
  }
  return value;
}

/// Combines each lane's value with those of all lanes below it.
template <class Combine>
__device__ double warp_scan(double value, Combine combine) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const double previous = __shfl_up_sync(all_lanes, value, distance);
    value = get_lane() >= distance ? combine(value, previous) : value;
  }
  return value;
}

__device__ inline double warp_sum(double value) {
  // The intrinsic is never fused with a product that only one of the two lanes computes.
  return warp_reduce(value, [](double a, double b) { return __dadd_rn(a, b); });
}

/// Sums each lane's value over the warps of a block, for the first warp. Once per kernel.
template <int warp_count>
__device__ double sum_over_warps(double value) {
  __shared__ double values[warp_count * warp_size];
  values[threadIdx.x] = value;
  __syncthreads();
  if (threadIdx.x < warp_size) {
    for (int other = 1; other < warp_count; ++other) {
      value += values[other * warp_size + get_lane()];
    }
  }
  return value;
}

/// A warp as a thread group; see SerialGroup.
struct WarpGroup {
  template <class Body>
  __device__ __forceinline__ void for_each(int count, Body body) const {
    __syncwarp();
#pragma unroll 1  // Most loops have one or two iterations.
    for (int i = get_lane(); i < count; i += warp_size) {
      body(i);
    }
    __syncwarp();
  }

  template <class Body>
  __device__ __forceinline__ void for_each(int row_count, int count, Body body) const {
    for_each(row_count * count, [&](int i) { body(i / count, i % count); });
  }

  template <class Summand>
  [[nodiscard]] __device__ __forceinline__ double sum(int count, Summand term) const {
    double total = 0;
    for_each(count, [&](int i) { total += term(i); });
    return warp_sum(total);
  }

  template <class Candidate>
  [[nodiscard]] __device__ __forceinline__ double max(int count, Candidate term) const {
    const auto get_maximum = [](double a, double b) { return b > a ? b : a; };
    double largest = 0;
    for_each(count, [&](int i) { largest = get_maximum(largest, term(i)); });
    return warp_reduce(largest, get_maximum);
  }
};

/// sums[i] = term(0) + ... + term(i) for i below `count`.
template <class Summand>
__device__ __forceinline__ void compute_prefix_sums(const WarpGroup& /*group*/, double* sums,
                                                    int count, Summand term) {
  double carry = 0;
  __syncwarp();
#pragma unroll 1
  for (int first = 0; first < count; first += warp_size) {
    const int i = first + get_lane();
    const double sum =
        carry + warp_scan(i < count ? term(i) : 0, [](double a, double b) { return a + b; });
    if (i < count) {
      sums[i] = sum;
    }
    carry = __shfl_sync(all_lanes, sum, warp_size - 1);
  }
  __syncwarp();
}

}  // namespace bochner::gpu
