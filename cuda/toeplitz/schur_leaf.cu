#include "toeplitz/schur_leaf.hpp"

#include "runtime/launch.cuh"
#include "toeplitz/schur_leaf.cuh"

namespace bochner::gpu {
namespace {

/// Up to this depth a warp needs at most 128 registers, and every even depth has a kernel.
constexpr int max_small_depth = 16;

/// Blocks of one warp distribute a small batch over all multiprocessors.
template <int depth>
__global__ void __launch_bounds__(warp_size, depth <= max_small_depth ? 16 : 8)
    run_leaves(Tasks tasks, toeplitz::ToeplitzWorkspace workspace, int first_step) {
  __shared__ LeafBuffer<depth> buffers[2];
  run_warp_leaf({workspace, tasks.get_block_task().item, first_step}, buffers);
}

/// Launches the kernel of the smallest depth that holds the leaf.
template <int depth>
void launch_leaves(cudaStream_t stream, const toeplitz::ToeplitzWorkspace& workspace,
                   int first_step) {
  if constexpr (depth * warp_size < max_leaf_step_count) {
    if (depth * warp_size < workspace.plan.leaf_size) {
      launch_leaves<depth + (depth < max_small_depth ? 2 : 8)>(stream, workspace, first_step);
      return;
    }
  }
  launch_blocks(run_leaves<depth>, stream, {workspace.batch.size, 1}, warp_size, workspace,
                first_step);
}

}  // namespace

void run_schur_leaves(cudaStream_t stream, const toeplitz::ToeplitzWorkspace& workspace,
                      int first_step) {
  launch_leaves<2>(stream, workspace, first_step);
}

}  // namespace bochner::gpu
