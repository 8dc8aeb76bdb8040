#pragma once

#include <memory>

#include "cpu/solver.hpp"

namespace bochner::cpu {

/// The streaming solver's time depends on an item's coefficients, which vary widely in a search.
/// This solver uses the dense one for each item on which that is estimated to be faster.
std::unique_ptr<ItemSolver> make_per_item_solver(std::unique_ptr<ItemSolver> dense,
                                                 std::unique_ptr<ItemSolver> streaming);

}  // namespace bochner::cpu
