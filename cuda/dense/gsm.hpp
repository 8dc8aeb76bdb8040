// The gsm components' part of the dense solver: see kernel/gsm_components.hpp. Its kernels run
// after those of the stationary part, and only for problems that have gsm components.
#pragma once

#include "dense/prediction.hpp"

namespace bochner::gpu {

/// Adds to the lower triangles of K, and to their diagonals.
void add_gsm_covariances(cudaStream_t stream, const Chunk& chunk);

/// From the inverses and alpha, writes the gsm components' gradients.
void sum_gsm_gradients(cudaStream_t stream, const Chunk& chunk);

/// Adds to the covariances between the data and the targets, and fills in their gsm points.
void add_gsm_cross_covariances(cudaStream_t stream, const Factor& factor, const TargetChunk& chunk);

}  // namespace bochner::gpu
