#pragma once

#include "device_solver.hpp"

namespace bochner::gpu {

/// For problems on a grid, without error bars, in O(N log^2 N). The context must outlive it.
std::unique_ptr<DeviceSolver> make_toeplitz_solver(Context& context);

}  // namespace bochner::gpu
