// The CPU back end.
#pragma once

#include <memory>
#include <string>

#include "optimiser/batch_optimiser.hpp"

namespace bochner::cpu {

/// Choices that change the speed but, apart from rounding, not the result.
struct Tuning {
  /// Longer runs of Schur's recursion are split in two, and joined by FFTs.
  int max_schur_leaf_size = 384;
  /// The number of back ends among which the memory budget is divided. A problem is still accepted
  /// if it fits the whole budget, so that the choice of solver does not depend on this.
  int sharing_count = 1;
};

/// Uses the threads and the memory budget of `options`.
std::unique_ptr<Backend> make_backend(const ComputeOptions& options, const Tuning& tuning = {});

/// The bytes that one thread needs for `problem` with its solver.
double estimate_min_bytes(const Problem& problem);

/// Such as "16 threads, AVX2".
std::string describe_cpu();

}  // namespace bochner::cpu
