// Launches over a batch. Grids are one-dimensional, since the other dimensions end at 65,535.
#pragma once

#include <limits>
#include <string>

#include "runtime/check.hpp"
#include "runtime/warp.cuh"

namespace bochner::gpu {

/// The block size of kernels whose warps are independent.
inline constexpr int default_thread_count = 128;

struct Task {
  int item, part;
};

/// The items of a batch, each divided into the same number of parts.
struct Tasks {
  int item_count, part_count;

  /// The last block may have surplus warps, whose item is at least item_count.
  [[nodiscard]] __device__ Task get_warp_task() const {
    return get_task(blockIdx.x * (default_thread_count / warp_size) + get_warp_index());
  }
  [[nodiscard]] __device__ Task get_block_task() const { return get_task(blockIdx.x); }

 private:
  [[nodiscard]] __device__ Task get_task(unsigned index) const {
    return {static_cast<int>(index / part_count), static_cast<int>(index % part_count)};
  }
};

struct BlockConfiguration {
  int task_count, thread_count;
  std::size_t shared_bytes = 0;
};

/// Checks the launch's own status. The thread's last error may belong to the calling program.
template <class... Parameters>
void launch_kernel(void (*kernel)(Tasks, Parameters...), cudaStream_t stream, Tasks tasks,
                   BlockConfiguration block, const auto&... arguments) {
  const Index task_count = Index{tasks.item_count} * tasks.part_count;
  if (task_count > std::numeric_limits<int>::max()) {
    throw_cuda_error("launching a kernel",
                     std::to_string(task_count) + " tasks exceed the maximum grid size", false);
  }
  if (task_count > 0) {
    cudaLaunchConfig_t configuration{};
    configuration.gridDim = static_cast<unsigned>(divide_up<Index>(task_count, block.task_count));
    configuration.blockDim = block.thread_count;
    configuration.dynamicSmemBytes = block.shared_bytes;
    configuration.stream = stream;
    check_status(cudaLaunchKernelEx(&configuration, kernel, tasks, arguments...),
                 "launching a kernel");
  }
}

/// One warp for each task.
void launch_warps(auto kernel, cudaStream_t stream, Tasks tasks, const auto&... arguments) {
  launch_kernel(kernel, stream, tasks, {default_thread_count / warp_size, default_thread_count},
                arguments...);
}

/// One block for each task.
void launch_blocks(auto kernel, cudaStream_t stream, Tasks tasks, int thread_count,
                   const auto&... arguments) {
  launch_kernel(kernel, stream, tasks, {1, thread_count}, arguments...);
}

/// Must precede a launch with more than 48 KB of dynamic shared memory.
void set_max_shared_bytes(auto kernel, int byte_count) {
  check_status(
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, byte_count),
      "reserving shared memory");
}

}  // namespace bochner::gpu
