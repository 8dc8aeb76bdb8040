#pragma once

#include "core/memory.hpp"
#include "solver/toeplitz/schur.hpp"

namespace bochner::cpu {

/// Runs a leaf of Schur's recursion, in O(steps^2).
void run_schur_leaf(const toeplitz::Leaf& leaf, Scratch& scratch);

}  // namespace bochner::cpu
