// Macros and primitives for code that compiles for both the host and the device.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define BOCHNER_HD __host__ __device__ __forceinline__
#define BOCHNER_LAMBDA __device__
#else
// Forced inlining compiles shared code for the instruction set of its SIMD caller.
#define BOCHNER_HD inline __attribute__((always_inline))
#define BOCHNER_LAMBDA
#endif

namespace bochner {

/// Offsets into a batch can exceed 2^31.
using Index = std::int64_t;

template <class T>
BOCHNER_HD constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
BOCHNER_HD constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// A ThreadGroup is the set of threads that cooperate on one item: one thread on the CPU, a warp or
/// a block on the GPU. All of its threads run the same code and hold the same scalars. Only these
/// methods divide work among them, and each synchronises the group on entry and on exit. Memory may
/// be written only inside their callbacks.
struct SerialGroup {
  /// Calls body(i) for each i in [0, count), in any order.
  template <class Body>
  BOCHNER_HD void for_each(int count, Body body) const {
#if !defined(__CUDACC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
    for (int i = 0; i < count; ++i) {
      body(i);
    }
  }

  /// Calls body(row, i) for each row in [0, row_count) and i in [0, count), in any order.
  template <class Body>
  BOCHNER_HD void for_each(int row_count, int count, Body body) const {
    for (int row = 0; row < row_count; ++row) {
      for_each(count, [&](int i) { body(row, i); });
    }
  }

  /// Returns the sum of term(i) to every thread.
  template <class Summand>
  [[nodiscard]] BOCHNER_HD double sum(int count, Summand term) const {
    double total = 0;
#ifdef _OPENMP
#pragma omp simd reduction(+ : total)
#endif
    for (int i = 0; i < count; ++i) {
      total += term(i);
    }
    return total;
  }

  /// Returns the maximum of 0 and all term(i) to every thread.
  template <class Candidate>
  [[nodiscard]] BOCHNER_HD double max(int count, Candidate term) const {
    double maximum = 0;
    for (int i = 0; i < count; ++i) {
      const double candidate = term(i);
      maximum = candidate > maximum ? candidate : maximum;
    }
    return maximum;
  }
};

/// Runs `body` on one thread of `group`.
template <class ThreadGroup, class Body>
BOCHNER_HD void run_once(const ThreadGroup& group, Body body) {
  group.for_each(1, [&](int) { body(); });
}

}  // namespace bochner
