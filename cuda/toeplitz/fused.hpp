// The Toeplitz solver for short series, where one launch performs a whole evaluation, a whole
// prediction or many optimiser steps for every item of a bucket.
#pragma once

#include <memory>

#include "device_solver.hpp"

namespace bochner::gpu {

/// Whether `operation` on a problem with an even grid fits a block's shared memory and registers.
bool fits_fused_toeplitz_solver(const Context& context, const ProblemView& problem,
                                Operation operation);

/// Only for problems and operations that fit. It uses no workspace, and an item's results are
/// bitwise independent of the rest of its batch.
std::unique_ptr<DeviceSolver> make_fused_toeplitz_solver(Context& context);

}  // namespace bochner::gpu
