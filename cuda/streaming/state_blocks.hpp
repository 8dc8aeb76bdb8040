// The streaming solver's kernels over components. See solver/streaming/workspace.hpp for what they
// do.
#pragma once

#include <cuda_runtime_api.h>

#include "solver/streaming/workspace.hpp"
#include "stationary/component.hpp"

namespace bochner::gpu {

/// A workspace with the arrays that only the GPU needs.
struct DeviceStreamingWorkspace : streaming::StreamingWorkspace {
  /// One for each state block. Those that are not direct have a negative cutoff distance.
  Component* all_components;
  /// One for each state block and tile of a block.
  ComponentSums* all_parts;

  [[nodiscard]] BOCHNER_HD int count_block_tiles() const {
    return static_cast<int>(count_tiles(plan.block_size));
  }
  [[nodiscard]] BOCHNER_HD Component* components(int item) const {
    return all_components + Index{item} * plan.component_count;
  }
  [[nodiscard]] BOCHNER_HD ComponentSums* parts(int item, int tile) const {
    return all_parts + (Index{item} * count_block_tiles() + tile) * plan.component_count;
  }
  /// A block's, stored in place of the component's cosines and sines.
  [[nodiscard]] BOCHNER_HD Phasor* get_phasors(int item, int c) const {
    return reinterpret_cast<Phasor*>(cosines(item, c));
  }
};

/// Once for each workspace, before the others.
void prepare_state_blocks(cudaStream_t stream, const DeviceStreamingWorkspace& workspace);

void queue_block_preparation(cudaStream_t stream, const DeviceStreamingWorkspace& workspace,
                             int block, streaming::Direction direction);

void queue_block_gradient(cudaStream_t stream, const DeviceStreamingWorkspace& workspace, int block,
                          streaming::Matrix w);

/// Multiplies a matrix, which may be transposed, by the transpose of the transition, in place.
void apply_column_transition(cudaStream_t stream, const DeviceStreamingWorkspace& workspace,
                             int block, streaming::Direction direction, streaming::Matrix matrix);

}  // namespace bochner::gpu
