#include "cpu/schur_leaf.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/schur_leaf.cpp"
#include <hwy/foreach_target.h>  // Before anything that includes highway.h.

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bochner::cpu::HWY_NAMESPACE {

/// Steps in one pass over the generators; with fewer, stores are the bottleneck.
constexpr int fused_step_count = 4;

/// Each lane holds `row_count` consecutive entries. Shifting v by one then only moves each vector
/// to the next row, and every access is aligned.
struct Generators {
  double* u;
  double* v;
  int row_count;
};

/// Passes one row through `count` steps. carries[s] holds the v that step s computed for the
/// previous row.
template <int count>
HWY_INLINE void rotate_row(const std::array<Vec, fused_step_count>& reflections,
                           std::array<Vec, fused_step_count>& carries, Vec& u, Vec& v) {
#pragma GCC unroll 4
  for (int s = 0; s < count; ++s) {
    const Vec next_v = hn::MulAdd(reflections[s], u, v);
    u = hn::MulAdd(reflections[s], v, u);
    v = carries[s];
    carries[s] = next_v;
  }
}

/// Performs `count` steps, from the pivot at index `pivot`. Returns the index of the next pivot.
template <int count>
HWY_INLINE Index run_steps(const Generators& generators, Index pivot, toeplitz::Pivots& pivots) {
  const Index end = Index{generators.row_count} * lane_count;
  std::array<double, count> u_ahead{};
  std::array<double, count> v_ahead{};
  for (int s = 0; s < count; ++s) {
    u_ahead[s] = generators.u[pivot];
    v_ahead[s] = generators.v[pivot];
    pivot += pivot + lane_count < end ? lane_count : lane_count + 1 - end;
  }
  std::array<Vec, fused_step_count> reflections;
#pragma GCC unroll 4
  for (int s = 0; s < count; ++s) {
    const double reflection = -u_ahead[s] / v_ahead[0];
    pivots.apply_reflection(reflection);
    reflections[s] = splat(reflection);
    for (int j = s; j < count; ++j) {
      const double u = u_ahead[j];
      u_ahead[j] += reflection * v_ahead[j - s];
      v_ahead[j - s] += reflection * u;
    }
  }

  // The input of a lane's first row is the output of the previous lane's last rows.
  std::array<Vec, fused_step_count> carries = reflections;
  for (Index row = end - Index{count} * lane_count; row < end; row += lane_count) {
    Vec u = load(generators.u + row);
    Vec v = load(generators.v + row);
    rotate_row<count>(reflections, carries, u, v);
  }
  const hn::RebindToSigned<Tag> indices;
  const auto previous_lane = hn::IndicesFromVec(
      Tag(), hn::And(hn::Iota(indices, lane_count - 1), hn::Set(indices, lane_count - 1)));
  for (int s = 0; s < count; ++s) {
    carries[s] = hn::IfThenElse(hn::FirstN(Tag(), 1), reflections[s],
                                hn::TableLookupLanes(carries[s], previous_lane));
  }

  double* const u_rows = generators.u;
  double* const v_rows = generators.v;
#pragma GCC unroll 2
  for (Index row = 0; row < end; row += lane_count) {
    Vec u = load(u_rows + row);
    Vec v = load(v_rows + row);
    rotate_row<count>(reflections, carries, u, v);
    store(u, u_rows + row);
    store(v, v_rows + row);
  }
  return pivot;
}

void run_leaf(const toeplitz::Leaf& leaf, Scratch& scratch) {
  const int row_count = std::max(divide_up(leaf.size, lane_count), fused_step_count);
  double* memory = scratch.reserve(Index{2} * row_count * lane_count);
  const Generators generators{memory, memory + Index{row_count} * lane_count, row_count};
  for (int lane = 0; lane < lane_count; ++lane) {
    for (int row = 0, i = lane * row_count; row < row_count; ++row, ++i) {
      generators.u[row * lane_count + lane] = i < leaf.step_count ? leaf.u[i] : 0;
      generators.v[row * lane_count + lane] = i < leaf.step_count ? leaf.v[i] : 0;
    }
  }
  toeplitz::Pivots pivots = *leaf.pivots;
  Index pivot = 0;
  int step = 0;
  for (; step + fused_step_count <= leaf.step_count; step += fused_step_count) {
    pivot = run_steps<fused_step_count>(generators, pivot, pivots);
  }
  for (; step < leaf.step_count; ++step) {
    pivot = run_steps<1>(generators, pivot, pivots);
  }
  *leaf.pivots = pivots;
  for (int lane = 0; lane < lane_count; ++lane) {
    for (int row = 0, i = lane * row_count; row < row_count && i < leaf.size; ++row, ++i) {
      leaf.store_result(i, generators.u[row * lane_count + lane],
                        generators.v[row * lane_count + lane]);
    }
  }
}

}  // namespace bochner::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bochner::cpu {

HWY_EXPORT(run_leaf);

void run_schur_leaf(const toeplitz::Leaf& leaf, Scratch& scratch) {
  HWY_DYNAMIC_DISPATCH(run_leaf)(leaf, scratch);
}

}  // namespace bochner::cpu
#endif
