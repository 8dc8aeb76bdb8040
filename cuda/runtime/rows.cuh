// Row-wise stages of the algorithms in host/solver: one block for each row of each item.
#pragma once

#include <algorithm>

#include "runtime/block.cuh"
#include "runtime/launch.cuh"

namespace bochner::gpu {

/// The rows of an item go to consecutive blocks, so their common inputs are fetched once.
template <class Body>
__global__ void __launch_bounds__(BlockGroup::max_thread_count, 1)
    run_rows(Tasks tasks, const __grid_constant__ Body body) {
  const auto [item, row] = tasks.get_block_task();
  body(BlockGroup{}, item, row);
}

/// `width` is the longest loop of `body`.
template <class Body>
void launch_rows(cudaStream_t stream, Tasks tasks, int width, const Body& body) {
  // Small blocks wait less at their barriers, but only a large grid of them saturates the GPU.
  constexpr int min_large_grid_size = 1024;
  constexpr int max_small_block_size = 256;
  const bool is_large_grid = Index{tasks.item_count} * tasks.part_count >= min_large_grid_size;
  const int thread_count =
      round_up(is_large_grid ? std::min(width / 4, max_small_block_size) : width / 2, warp_size);
  launch_blocks(run_rows<Body>, stream, tasks,
                std::clamp(thread_count, warp_size, BlockGroup::max_thread_count), body);
}

}  // namespace bochner::gpu
