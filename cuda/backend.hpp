#pragma once

#include <memory>

#include "optimiser/batch_optimiser.hpp"

namespace bochner::gpu {

/// See CudaModule::make_backend.
std::unique_ptr<Backend> make_backend(int gpu, const ComputeOptions& options);

}  // namespace bochner::gpu
