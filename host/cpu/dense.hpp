#pragma once

#include <memory>

#include "cpu/solver.hpp"

namespace bochner::cpu {

/// Supports any x. Takes O(N^3) time, and stores half of an N x N matrix.
std::unique_ptr<ItemSolver> make_dense_solver();

/// The scratch memory that one dense solver allocates for `problem`.
double get_dense_workspace_bytes(const ProblemView& problem);

}  // namespace bochner::cpu
