#include "stationary/lags.hpp"

#include "runtime/launch.cuh"
#include "stationary/lags.cuh"

namespace bochner::gpu {
namespace {

/// The lags that one warp sums for one component.
constexpr int segment_length = 16 * lag_tile_size;

int count_segments(int lag_count) { return divide_up(lag_count, segment_length); }

__device__ Lags get_lags(const Items& items, const LagTable& table, int item) {
  const GridView& grid = items.problem(item).grid;
  return {table.first_lag, grid.step, grid.length + table.extra_lag_count};
}

/// One warp per tile, for all components.
__global__ void __launch_bounds__(default_thread_count, 6)
    tabulate_tiles(Tasks tasks, Items items, LagTable table) {
  const Task task = tasks.get_warp_task();
  if (task.item >= tasks.item_count) {
    return;
  }
  const Lags lags = get_lags(items, table, task.item);
  if (task.part * lag_tile_size >= lags.count) {
    return;
  }
  const LagTile tile(lags, task.part * lag_tile_size);
  double values[lags_per_lane] = {};
  add_components(items, task.item, tile, 0, 1, values);
#pragma unroll
  for (int k = 0; k < lags_per_lane; ++k) {
    if (tile.has_lag(k)) {
      table.get_row(task.item)[tile.get_index(k)] = values[k];
    }
  }
}

/// One warp per component and segment. With a single segment it also stores the gradient.
__global__ void __launch_bounds__(default_thread_count)
    sum_segments(Tasks tasks, Items items, LagTable table, int segment_count,
                 ComponentSums* partial_sums) {
  const Task task = tasks.get_warp_task();
  const int c = task.part / segment_count;
  if (task.item >= tasks.item_count || c >= items.problem(task.item).component_count) {
    return;
  }
  const Lags lags = get_lags(items, table, task.item);
  const int first = task.part % segment_count * segment_length;
  ComponentSums sums =
      sum_component(items, task.item, c, lags, first, min(first + segment_length, lags.count),
                    table.get_row(task.item), Decay());
  if (segment_count == 1) {
    store_gradient(items, task.item, c, sums);
    return;
  }
  sums = warp_sum(sums);
  if (get_lane() == 0) {
    partial_sums[Index{task.item} * tasks.part_count + task.part] = sums;
  }
}

__global__ void __launch_bounds__(default_thread_count)
    reduce_segments(Tasks tasks, Items items, int segment_count,
                    const ComponentSums* partial_sums) {
  const auto [item, c] = tasks.get_warp_task();
  if (item < tasks.item_count && c < items.problem(item).component_count) {
    const Index offset = (Index{item} * tasks.part_count + c) * segment_count;
    store_gradient(items, item, c, gather_partial_sums(partial_sums + offset, segment_count, 1));
  }
}

}  // namespace

void tabulate_kernel(cudaStream_t stream, const Items& items, const LagTable& table) {
  launch_warps(tabulate_tiles, stream,
               {items.batch.size, divide_up(table.max_lag_count, lag_tile_size)}, items, table);
}

Index count_lag_partial_sums(int max_lag_count, int max_component_count) {
  const int segment_count = count_segments(max_lag_count);
  return segment_count > 1 ? Index{segment_count} * max_component_count : 0;
}

void compute_lag_gradient(cudaStream_t stream, const Items& items, int max_component_count,
                          const LagTable& sums, ComponentSums* scratch) {
  const int segment_count = count_segments(sums.max_lag_count);
  launch_warps(sum_segments, stream, {items.batch.size, max_component_count * segment_count}, items,
               sums, segment_count, scratch);
  if (segment_count > 1) {
    launch_warps(reduce_segments, stream, {items.batch.size, max_component_count}, items,
                 segment_count, scratch);
  }
}

}  // namespace bochner::gpu
