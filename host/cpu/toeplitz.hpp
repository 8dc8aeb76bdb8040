#pragma once

#include <memory>

#include "cpu/solver.hpp"

namespace bochner::cpu {

/// For evenly spaced x without error bars, in O(N log^2 N) time and O(N) memory for each gap.
std::unique_ptr<ItemSolver> make_toeplitz_solver(int max_leaf_size);

/// The memory that one such solver needs to predict for `problem`.
double toeplitz_bytes(const ProblemView& problem, int max_leaf_size);

}  // namespace bochner::cpu
