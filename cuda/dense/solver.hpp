#pragma once

#include "device_solver.hpp"

namespace bochner::gpu {

/// For any problem, in O(N^3). The context must outlive it.
std::unique_ptr<DeviceSolver> make_dense_solver(Context& context);

}  // namespace bochner::gpu
