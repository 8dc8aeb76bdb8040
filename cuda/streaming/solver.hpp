#pragma once

#include <memory>

#include "device_solver.hpp"

namespace bochner::gpu {

std::unique_ptr<DeviceSolver> make_streaming_solver(Context& context);

}  // namespace bochner::gpu
