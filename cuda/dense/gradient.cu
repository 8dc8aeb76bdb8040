// The stationary derivatives, from one pass over the lower triangle of W = K^-1 - alpha alpha'.
#include "dense/gsm.hpp"
#include "dense/tile.cuh"
#include "runtime/launch.cuh"

namespace bochner::gpu {
namespace {

constexpr int lag_warps = 8;

/// One warp's sums, by component.
__device__ ComponentSums* get_partial_sums(const Chunk& chunk, int item, int part) {
  return chunk.parts + (Index{item} * chunk.gradient_warp_count + part) * chunk.max_component_count;
}

/// Each warp processes a strided set of tiles, and keeps its own running sums for each component.
__global__ void __launch_bounds__(default_thread_count, 3)
    sum_tile_gradients(Tasks tasks, Chunk chunk) {
  const Task task = tasks.get_warp_task();
  const int item = task.item;
  if (item >= tasks.item_count) {
    return;
  }
  const int components = chunk.problem(item).component_count;
  WarpGroup().for_each(components,
                       [&](int c) { get_partial_sums(chunk, item, task.part)[c] = {}; });
  const Side data = get_data_side(chunk, item);
  const Decay decay;
  const auto tile_count = static_cast<int>(count_tiles(round_up(data.count, tile_row_count)));
  for (int index = task.part; index < tile_count; index += tasks.part_count) {
    const WarpTile tile = WarpTile::from_triangle_index(index);
    const FoldedWeights folded(chunk, item);
    TileValues weights;
    for_each_entry([&](int i, int j) { weights[i][j] = folded(tile.row(i), tile.column(j)); });
    add_sums(chunk.components(item), components, Pairs(tile, data, data), weights, decay,
             get_partial_sums(chunk, item, task.part));
  }
}

/// One warp per component, and one more per item for the noise.
__global__ void __launch_bounds__(default_thread_count)
    reduce_tile_gradients(Tasks tasks, Chunk chunk) {
  const Task task = tasks.get_warp_task();
  const int item = task.item;
  if (item >= tasks.item_count) {
    return;
  }
  const ProblemView& problem = chunk.problem(item);
  if (task.part < problem.component_count) {
    store_gradient(chunk, item, task.part,
                   gather_partial_sums(get_partial_sums(chunk, item, 0) + task.part,
                                       chunk.gradient_warp_count, chunk.max_component_count));
  } else if (task.part == problem.component_count) {
    const FoldedWeights folded(chunk, item);
    const WarpGroup group;
    const double trace = group.sum(problem.point_count, [&](int i) { return folded(i, i); });
    run_once(group, [&] { chunk.gradient(item).noise() = trace / 2; });
  }
}

/// One lane per lag, and the warps of its block share the columns.
__global__ void __launch_bounds__(lag_warps* warp_size) sum_lags(Tasks tasks, Chunk chunk) {
  const auto [item, part] = tasks.get_block_task();
  const int points = chunk.problem(item).point_count;
  const GridView grid = chunk.problem(item).grid;
  const FoldedWeights folded(chunk, item);
  const int lag = part * warp_size + get_lane();
  // A point's grid index is at least its own, so later columns have no partner at these lags.
  const int columns = min(points, grid.length - part * warp_size);
  double sum = 0;
#pragma unroll 4
  for (int column = get_warp_index(); column < columns; column += lag_warps) {
    const int grid_index = grid.index[column] + lag;
    const int row = grid_index < grid.length ? grid.point[grid_index] : -1;
    sum += row >= 0 ? folded(row, column) : 0;
  }
  sum = sum_over_warps<lag_warps>(sum);
  if (threadIdx.x < warp_size && lag < grid.length) {
    chunk.table.get_row(item)[lag] = sum / 2;
    if (lag == 0) {
      chunk.gradient(item).noise() = sum / 2;
    }
  }
}

}  // namespace

void sum_gradients(cudaStream_t stream, const Chunk& chunk) {
  const int items = chunk.batch.size;
  if (!chunk.has_lag_table()) {
    launch_warps(sum_tile_gradients, stream, {items, chunk.gradient_warp_count}, chunk);
    launch_warps(reduce_tile_gradients, stream, {items, chunk.max_component_count + 1}, chunk);
  } else {
    launch_blocks(sum_lags, stream, {items, divide_up(chunk.table.max_lag_count, warp_size)},
                  lag_warps * warp_size, chunk);
    compute_lag_gradient(stream, chunk, chunk.max_component_count, chunk.table, chunk.parts);
  }
  if (chunk.max_gsm_component_count > 0) {
    sum_gsm_gradients(stream, chunk);
  }
}

}  // namespace bochner::gpu
