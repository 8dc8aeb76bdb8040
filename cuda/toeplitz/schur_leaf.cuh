// A warp performs the steps of one leaf of Schur's recursion. Each lane holds `depth` consecutive
// entries of both generators in registers, so shifting v by one takes one shuffle.
#pragma once

#include "runtime/warp.cuh"
#include "solver/toeplitz/schur.hpp"

namespace bochner::gpu {

/// One generator in shared memory. Lanes access it either interleaved or each through its own
/// entries; the padding keeps the second pattern free of bank conflicts.
template <int depth>
struct LeafBuffer {
  [[nodiscard]] __device__ double& get_entry(int lane, int j) { return values[lane][j]; }
  [[nodiscard]] __device__ double& get_entry(int i) { return get_entry(i / depth, i % depth); }

  double values[warp_size][depth + 1];
};

/// -u / v. Unlike the operator it has no branch, so the compiler can interleave it with other work,
/// and it reads u late. A subnormal v gives NaN, long after the matrix counts as singular.
__device__ __forceinline__ double compute_reflection(double u, double v) {
  double reciprocal = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(reciprocal) : "d"(v));
  const double error = fma(-v, reciprocal, 1.0);
  reciprocal = fma(fma(error, error, error), reciprocal, reciprocal);
  const double estimate = -u * reciprocal;
  return fma(-fma(estimate, v, u), reciprocal, estimate);
}

/// Every lane tracks the pivot, so the next reflection is computed while this one is applied.
template <int depth>
__device__ __forceinline__ void run_schur_steps(int step_count, double (&u)[depth],
                                                double (&v)[depth],
                                                LeafBuffer<depth>& reflections) {
  double pivot_u = __shfl_sync(all_lanes, u[0], 0);
  double pivot_v = __shfl_sync(all_lanes, v[0], 0);
  double next_reflection = compute_reflection(pivot_u, pivot_v);
  for (int pivot_lane = 0;; ++pivot_lane) {
#pragma unroll
    for (int index = 0; index < depth; ++index) {
      if (pivot_lane * depth + index == step_count) {
        return;
      }
      const double reflection = next_reflection;
      if (get_lane() == 0) {
        reflections.get_entry(pivot_lane, index) = reflection;
      }
      const double shifted_v =
          __shfl_up_sync(all_lanes, fma(reflection, u[depth - 1], v[depth - 1]), 1);
#pragma unroll
      for (int j = depth - 1; j >= 0; --j) {
        if (j + 1 < depth) {
          v[j + 1] = fma(reflection, u[j], v[j]);
        }
        u[j] = fma(reflection, v[j], u[j]);
      }
      v[0] = get_lane() == 0 ? reflection : shifted_v;
      pivot_v = fma(reflection, pivot_u, pivot_v);
      pivot_u = __shfl_sync(all_lanes, u[(index + 1) % depth], pivot_lane + (index + 1) / depth);
      next_reflection = compute_reflection(pivot_u, pivot_v);
    }
  }
}

/// Each lane applies its own reflections to a pivot of 1, and a scan then scales the results.
template <int depth>
__device__ __forceinline__ void update_pivots(const toeplitz::Leaf& leaf,
                                              LeafBuffer<depth>& reflections) {
  const int count = max(0, min(depth, leaf.step_count - get_lane() * depth));
  toeplitz::Pivots local;
#pragma unroll 1
  for (int j = 0; j < count; ++j) {
    local.apply_reflection(reflections.get_entry(get_lane(), j));
  }
  const double initial = leaf.pivots->latest;
  const double last = warp_scan(get_lane() == 0 ? initial * local.latest : local.latest,
                                [](double a, double b) { return a * b; });
  const double previous = __shfl_up_sync(all_lanes, last, 1);
  const double logarithm =
      warp_sum(local.get_log_determinant() + count * log(get_lane() == 0 ? initial : previous));
  __syncwarp();
  if (get_lane() == warp_size - 1) {
    leaf.pivots->latest = last;
    leaf.pivots->logarithm += logarithm;
  }
}

/// For a leaf of at most depth * warp_size steps. `buffers` is two in shared memory.
template <int depth>
__device__ __forceinline__ void run_warp_leaf(const toeplitz::Leaf& leaf,
                                              LeafBuffer<depth>* buffers) {
  LeafBuffer<depth>& u_buffer = buffers[0];
  LeafBuffer<depth>& v_buffer = buffers[1];
#pragma unroll
  for (int j = 0; j < depth; ++j) {
    const int i = j * warp_size + get_lane();
    u_buffer.get_entry(i) = i < leaf.step_count ? leaf.u[i] : 0;
    v_buffer.get_entry(i) = i < leaf.step_count ? leaf.v[i] : 0;
  }
  __syncwarp();
  double u[depth];
  double v[depth];
#pragma unroll
  for (int j = 0; j < depth; ++j) {
    u[j] = u_buffer.get_entry(get_lane(), j);
    v[j] = v_buffer.get_entry(get_lane(), j);
  }
  __syncwarp();
  run_schur_steps(leaf.step_count, u, v, u_buffer);
  __syncwarp();
  update_pivots(leaf, u_buffer);
#pragma unroll
  for (int j = 0; j < depth; ++j) {
    u_buffer.get_entry(get_lane(), j) = u[j];
    v_buffer.get_entry(get_lane(), j) = v[j];
  }
  WarpGroup{}.for_each(leaf.size, [&](int i) {
    leaf.store_result(i, u_buffer.get_entry(i), v_buffer.get_entry(i));
  });
}

}  // namespace bochner::gpu
