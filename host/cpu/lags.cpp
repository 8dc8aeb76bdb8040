#include "cpu/lags.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/lags.cpp"
#include <hwy/foreach_target.h>  // Before anything that includes highway.h.

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bochner::cpu::HWY_NAMESPACE {

struct LagRange {
  double first, step;
  int count;
};

/// Calls body(i, lag, rotation, exponential) for the lag indices in [begin, end), in blocks of
/// `vector_count` vectors. Each rotation is the product of the rotation at the block's start and
/// that of the offset within the block, so few sines are evaluated and no error accumulates.
///
/// If `is_factored`, a Gaussian is split in the same way. For a block at b,
///
///   2^(c (b + u)^2) = 2^(c u^2) 2^(c b (b + 2 u))
///
/// The first factor is merged into the rotations, and the second is geometric in u.
template <int vector_count, bool is_factored, class Evaluator, class Body>
HWY_INLINE void iterate_lags(LagRange lags, int begin, int end, double frequency,
                             const Evaluator& evaluator, const Body& body) {
  constexpr int block_size = vector_count * lane_count;
  const double phase_per_step = compute_phase(frequency, lags.step);
  const double start_phase = compute_phase(frequency, lags.first);
  const Vec step = splat(lags.step);
  std::array<Rotation, vector_count> offset_rotations;
  for (int v = 0; v < vector_count; ++v) {
    offset_rotations[v] = compute_rotation(phase_per_step, make_sequence(v * lane_count));
    if constexpr (is_factored) {
      const Vec decay = evaluator.compute_exponential(make_sequence(v * lane_count) * step);
      offset_rotations[v] = {offset_rotations[v].cos * decay, offset_rotations[v].sin * decay};
    }
  }
  for (int first = begin; first < end; first += lane_count * block_size) {
    const Vec bases = hn::MulAdd(make_sequence(0), splat(block_size), splat(first));
    const Rotation base_rotations = compute_rotation(phase_per_step, bases, start_phase);
    const Vec base_lags = hn::MulAdd(bases, step, splat(lags.first));
    std::array<double, lane_count> cos{}, sin{}, base_lag{}, ratio{};
    store(base_rotations.cos, cos.data());
    store(base_rotations.sin, sin.data());
    if constexpr (is_factored) {
      store(base_lags, base_lag.data());
      store(compute_exp2(base_lags * splat(2 * lane_count * lags.step * evaluator.get_curvature())),
            ratio.data());
    }
    for (int b = 0, base = first; b < lane_count && base < end; ++b, base += block_size) {
      const Vec indices = make_sequence(base);
      Vec exponential = splat(0);
      if constexpr (is_factored) {
        const Vec lag_sum = hn::MulAdd(make_sequence(0), step + step, splat(base_lag[b]));
        exponential = compute_exp2(splat(evaluator.get_curvature() * base_lag[b]) * lag_sum);
      }
#pragma GCC unroll 8
      for (int v = 0; v < vector_count; ++v) {
        const auto [c, s] = offset_rotations[v];
        const Vec lag = hn::MulAdd(indices + splat(v * lane_count), step, splat(lags.first));
        body(base + v * lane_count, lag,
             Rotation{hn::MulSub(splat(cos[b]), c, splat(sin[b]) * s),
                      hn::MulAdd(splat(sin[b]), c, splat(cos[b]) * s)},
             is_factored ? exponential : evaluator.compute_exponential(lag));
        exponential = exponential * splat(ratio[b]);
      }
    }
  }
}

/// Calls `body` for the blocks of lags that contain a lag within `cutoff_distance` of 0.
template <class Evaluator, class Body>
HWY_INLINE void for_each_lag(LagRange lags, double frequency, const Evaluator& evaluator,
                             double cutoff_distance, const Body& body) {
  const auto get_block_start = [&](double lag) {
    const double index = std::clamp((lag - lags.first) / lags.step, 0.0, lags.count - 1.0);
    return static_cast<int>(index) / lag_block_size * lag_block_size;
  };
  int begin = get_block_start(-cutoff_distance);
  const int end = get_block_start(cutoff_distance) + lag_block_size;
  // For fewer lags, the set-up of the factored form costs more than it saves, and the factors of
  // such a narrow Gaussian would overflow.
  constexpr int min_factored_lag_count = 512;
  constexpr int factored_vector_count = 8;
  constexpr int factored_block_size = factored_vector_count * lane_count;
  if (Evaluator::is_gaussian && end - begin >= min_factored_lag_count) {
    const int factored_count = (end - begin) / factored_block_size * factored_block_size;
    iterate_lags<factored_vector_count, true>(lags, begin, begin + factored_count, frequency,
                                              evaluator, body);
    begin += factored_count;
  }
  if (begin < end) {
    iterate_lags<lag_block_size / lane_count, false>(lags, begin, end, frequency, evaluator, body);
  }
}

void fill_table(const ProblemView& problem, Coefficients coefficients, double first, int count,
                double* table) {
  std::fill_n(table, round_up(count, lag_block_size), 0.0);
  for (int c = 0; c < problem.component_count; ++c) {
    const Vec variance = splat(coefficients.variance(c));
    visit_envelope(problem.envelopes[c], coefficients.rate(c),
                   [&](auto evaluator, double cutoff_distance) HWY_ATTR {
                     for_each_lag({first, problem.grid.step, count}, coefficients.frequency(c),
                                  evaluator, cutoff_distance,
                                  [=](int i, Vec lag, Rotation rotation, Vec exponential) HWY_ATTR {
                                    store(hn::MulAdd(evaluator.apply_value_factor(exponential, lag),
                                                     variance * rotation.cos, load(table + i)),
                                          table + i);
                                  });
                   });
  }
}

void sum_lags(const ProblemView& problem, Coefficients coefficients, double* lag_sums,
              MutableCoefficients gradient) {
  const int length = problem.grid.length;
  lag_sums[0] /= 2;  // The sums are doubled, but this diagonal has no transpose.
  gradient.noise() = lag_sums[0];
  std::fill(lag_sums + length, lag_sums + round_up(length, lag_block_size), 0.0);
  for (int c = 0; c < problem.component_count; ++c) {
    visit_envelope(
        problem.envelopes[c], coefficients.rate(c),
        [&](auto evaluator, double cutoff_distance) HWY_ATTR {
          for_each_lag({0, problem.grid.step, length}, coefficients.frequency(c), evaluator,
                       cutoff_distance,
                       [&](int i, Vec lag, Rotation rotation, Vec exponential) HWY_ATTR {
                         evaluator.accumulate(load(lag_sums + i) * exponential, lag, rotation);
                       });
          store_component_gradient(evaluator.get_doubled_sums(), c, coefficients, gradient);
        });
  }
}

}  // namespace bochner::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bochner::cpu {

HWY_EXPORT(fill_table);
HWY_EXPORT(sum_lags);

void tabulate_lags(const ProblemView& problem, Coefficients coefficients, double first, int count,
                   double* table) {
  HWY_DYNAMIC_DISPATCH(fill_table)(problem, coefficients, first, count, table);
}

void compute_lag_gradient(const ProblemView& problem, Coefficients coefficients, double* lag_sums,
                          MutableCoefficients gradient) {
  HWY_DYNAMIC_DISPATCH(sum_lags)(problem, coefficients, lag_sums, gradient);
}

}  // namespace bochner::cpu
#endif
