// The executor of solver/streaming/workspace.hpp, for a batch on the GPU. Nothing here
// synchronises.
#pragma once

#include "runtime/rows.cuh"
#include "streaming/algebra.hpp"
#include "streaming/state_blocks.hpp"

namespace bochner::gpu {

struct StreamingExecutor {
  using ThreadGroup = BlockGroup;
  using StreamingWorkspace = streaming::StreamingWorkspace;
  using Matrix = streaming::Matrix;
  using Direction = streaming::Direction;

  template <class Body>
  void run(int rows, int width, const Body& body) const {
    launch_rows(stream, {device_workspace.batch.size, rows}, width, body);
  }

  void multiply(const streaming::Product& product) const {
    algebra.multiply(product, device_workspace.batch.size);
  }

  void factorise_block(const StreamingWorkspace& workspace, bool inverse) const {
    algebra.factor(workspace, inverse);
  }

  void prepare_block(const StreamingWorkspace& /*workspace*/, int block,
                     Direction direction) const {
    queue_block_preparation(stream, device_workspace, block, direction);
  }

  void accumulate_gradient(const StreamingWorkspace& /*workspace*/, int block, Matrix w) const {
    queue_block_gradient(stream, device_workspace, block, w);
  }

  void subtract_transitioned(const StreamingWorkspace& /*workspace*/, int block,
                             Direction direction, Matrix from, Matrix to) const {
    apply_column_transition(stream, device_workspace, block, direction, from.transposed());
    run(to.column_count, to.row_count, [=] __device__(const ThreadGroup& group, int item, int j) {
      group.for_each(to.row_count,
                     [&](int i) { to.column(item, j)[i] -= from.column(item, j)[i]; });
    });
  }

  void apply_transition(const StreamingWorkspace& /*workspace*/, int block, Direction direction,
                        Matrix square) const {
    apply_column_transition(stream, device_workspace, block, direction, square);
    apply_column_transition(stream, device_workspace, block, direction, square.transposed());
  }

  cudaStream_t stream;
  BlockAlgebra& algebra;
  /// The workspace that the sweep passes to each call.
  const DeviceStreamingWorkspace& device_workspace;
};

}  // namespace bochner::gpu
