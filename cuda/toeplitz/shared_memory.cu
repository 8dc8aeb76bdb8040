#define BOCHNER_STAGE __device__ __forceinline__

#include "toeplitz/shared_memory.hpp"

#include <algorithm>
#include <utility>

#include "runtime/block.cuh"
#include "runtime/launch.cuh"
#include "solver/toeplitz/evaluate.hpp"
#include "toeplitz/block_fft.cuh"

namespace bochner::gpu {
namespace {

using toeplitz::Plan;
using toeplitz::ToeplitzWorkspace;

/// From sm_90 on, a multiprocessor has named barriers for only this many blocks of the kernel.
constexpr std::size_t max_resident_block_count = 4;

/// The operations that sum_diagonals needs, for one item within one block.
struct BlockExecutor {
  using ThreadGroup = MultiWarpGroup<PartOfBlock>;
  using Rows = toeplitz::Rows;

  /// Divides the warps among the rows.
  template <class Body>
  __device__ __forceinline__ static void for_each_row(int row_count, int width, const Body& body) {
    const int warp_count = WholeBlock::size() / warp_size;
    const int warps_per_row = max(1, min(warp_count / row_count, width / (2 * warp_size)));
    const int part_count = warp_count / warps_per_row;
    const int part = get_warp_index() / warps_per_row;
    for (int row = part; part < part_count && row < row_count; row += part_count) {
      body(ThreadGroup{{part, warps_per_row}}, 0, row);
    }
    __syncthreads();
  }

  __device__ void run_forward_fft(Rows from, Rows to, int row_count, int size) const {
    BlockFft::transform(fft, get_range(from), get_range(to), row_count * from.slot_count, size,
                        false);
  }

  __device__ void run_inverse_fft(Rows from, Rows to, int row_count, int size) const {
    BlockFft::transform(fft, get_range(from), get_range(to), row_count * from.slot_count, size,
                        true);
  }

  __device__ static BlockFft::RowRange get_range(Rows rows) {
    return {static_cast<int>(rows.data - get_shared_bins().data) / 2,
            static_cast<int>(rows.stride / 2)};
  }

  BlockFft fft;
};

/// A plan of one leaf, with the FFT sizes of BlockFft.
Plan make_block_plan(int length, int gap_count, int basis_size) {
  constexpr int min_half_size = 32;
  int half_size = min_half_size;
  while (half_size < length) {
    half_size *= 2;
  }
  if (half_size > min_half_size && length <= half_size / 4 * 3) {
    half_size = half_size / 4 * 3;
  }
  return {length, gap_count, basis_size, half_size, length > 1 ? length - 1 : 1, 0};
}

__global__ void __launch_bounds__(BlockGroup::max_thread_count, 1)
    sum_diagonals_in_blocks(Tasks tasks, const __grid_constant__ ToeplitzWorkspace global) {
  const int item = tasks.get_block_task().item;
  const Plan& plan = global.plan;
  const ToeplitzWorkspace local(plan, {global.batch.slice(item, 1), global.problems}, 1,
                                get_shared_bins().data + plan.get_full_size());
  for (int i = WholeBlock::rank(); i < plan.leaf_size; i += WholeBlock::size()) {
    const double p = global.left.get_row(item, 0)[i];
    const double r = global.left.get_row(item, 1)[i];
    local.left.get_row(0, 0)[i] = p;
    local.left.get_row(0, 1)[i] = r;
  }
  if (WholeBlock::rank() == 0) {
    local.get_state(0) = global.get_state(item);
  }
  const BlockExecutor executor{BlockFft(plan.get_full_size())};
  executor.fft.write_table();
  __syncthreads();
  toeplitz::sum_diagonals(executor, local);
  for (int i = WholeBlock::rank(); i < plan.length; i += WholeBlock::size()) {
    global.right.get_row(item)[i] = local.right.get_row(0)[i];
  }
  if (WholeBlock::rank() == 0) {
    global.get_state(item) = local.get_state(0);
  }
}

/// For BlockFft's table and the workspace.
std::size_t count_shared_bytes(const Plan& plan) {
  return (plan.get_full_size() + ToeplitzWorkspace::count_item_doubles(plan)) * sizeof(double);
}

}  // namespace

std::optional<Plan> make_shared_memory_plan(const Context& context, const Extents& extents) {
  if (extents.grid_length > context.get_tuning().max_shared_memory_point_count) {
    return std::nullopt;
  }
  const Plan plan = make_block_plan(extents.grid_length, extents.gap_count, extents.basis_size);
  if (std::cmp_greater(count_shared_bytes(plan), context.get_max_shared_bytes())) {
    return std::nullopt;
  }
  return plan;
}

void sum_diagonals_in_shared_memory(const Context& context, const ToeplitzWorkspace& workspace) {
  // The blocks that share a multiprocessor's memory must also share its registers.
  const std::size_t shared_bytes = count_shared_bytes(workspace.plan);
  const auto block_count = static_cast<int>(std::clamp<std::size_t>(
      context.get_max_shared_bytes() / shared_bytes, 1, max_resident_block_count));
  const int thread_count =
      std::max(BlockGroup::max_thread_count / block_count / warp_size * warp_size,
               round_up(divide_up(workspace.plan.get_full_size(), BlockFft::elements_per_thread),
                        warp_size));
  set_max_shared_bytes(sum_diagonals_in_blocks, context.get_max_shared_bytes());
  launch_kernel(sum_diagonals_in_blocks, context.get_stream(), {workspace.batch.size, 1},
                {1, thread_count, shared_bytes}, workspace);
}

}  // namespace bochner::gpu
