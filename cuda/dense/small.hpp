#pragma once

#include "dense/chunk.hpp"

namespace bochner::gpu {

/// Whether invert_small supports the problem.
bool fits_registers(const ProblemView& problem, const GpuTuning& tuning);

/// Replaces each K by its inverse, and writes alpha, the outcome and the gradients of the mean and
/// the basis weights, in one kernel.
void invert_small(cudaStream_t stream, const Chunk& chunk);

}  // namespace bochner::gpu
