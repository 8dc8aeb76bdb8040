// The stages after Schur's recursion, for series whose workspace fits a block's shared memory. One
// kernel then replaces about twenty, and no intermediate result passes through device memory.
#pragma once

#include <optional>

#include "runtime/context.hpp"
#include "solver/toeplitz/plan.hpp"

namespace bochner::gpu {

/// Returns nothing if the extents are too large.
std::optional<toeplitz::Plan> make_shared_memory_plan(const Context& context,
                                                      const Extents& extents);

/// As toeplitz::sum_diagonals for a workspace with that plan, but does not store the spectra.
void sum_diagonals_in_shared_memory(const Context& context,
                                    const toeplitz::ToeplitzWorkspace& workspace);

}  // namespace bochner::gpu
