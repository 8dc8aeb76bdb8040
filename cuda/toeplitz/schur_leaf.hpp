#pragma once

#include <cuda_runtime_api.h>

#include "solver/toeplitz/plan.hpp"

namespace bochner::gpu {

/// The maximum step count whose generators a warp holds in its registers.
inline constexpr int max_leaf_step_count = 1024;

/// Queues one toeplitz::Leaf for each item.
void run_schur_leaves(cudaStream_t stream, const toeplitz::ToeplitzWorkspace& workspace,
                      int first_step);

}  // namespace bochner::gpu
