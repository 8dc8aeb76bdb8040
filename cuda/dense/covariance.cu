// Builds the covariance matrices of a chunk.
#include "dense/gsm.hpp"
#include "dense/tile.cuh"
#include "runtime/launch.cuh"

namespace bochner::gpu {
namespace {

/// One warp per component.
__global__ void __launch_bounds__(default_thread_count)
    prepare_components(Tasks tasks, Chunk chunk) {
  const auto [item, c] = tasks.get_warp_task();
  if (item >= tasks.item_count || c >= chunk.problem(item).component_count) {
    return;
  }
  const ProblemView& problem = chunk.problem(item);
  write_phasors(chunk.coefficients(item).frequency(c), problem.x, problem.point_count, chunk.size,
                chunk.phasors(item) + Index{c} * chunk.size);
  if (get_lane() == 0) {
    chunk.components(item)[c] = make_component(chunk, item, c);
  }
}

__device__ __forceinline__ void look_up_covariances(const Chunk& chunk, int item, WarpTile tile,
                                                    TileValues& values) {
  const int points = chunk.problem(item).point_count;
  const int* grid_index = chunk.problem(item).grid.index;
  const double* kernel = chunk.table.get_row(item);
  for_each_entry([&](int i, int j) {
    if (tile.row(i) < points && tile.column(j) < points) {
      values[i][j] = kernel[abs(grid_index[tile.row(i)] - grid_index[tile.column(j)])];
    }
  });
}

/// One warp per tile.
template <bool has_lag_table>
__global__ void __launch_bounds__(default_thread_count, 3)
    fill_covariance_tiles(Tasks tasks, Chunk chunk) {
  const Task task = tasks.get_warp_task();
  const int item = task.item;
  if (item >= tasks.item_count) {
    return;
  }
  const WarpTile tile = WarpTile::from_triangle_index(task.part);
  const Side data = get_data_side(chunk, item);
  TileValues values = {};
  if (tile.first_row < data.count) {
    if constexpr (has_lag_table) {
      look_up_covariances(chunk, item, tile, values);
    } else {
      add_components(chunk.components(item), chunk.problem(item).component_count,
                     Pairs(tile, data, data), values);
    }
    add_basis(chunk, item, tile, data, data, values);
  }
  if (tile.first_column >= tile.first_row) {
    const double noise = chunk.coefficients(item).noise();
    const double* error_variance = chunk.problem(item).error_variance;
    for_each_entry([&](int i, int j) {
      if (const int row = tile.row(i); row == tile.column(j)) {
        values[i][j] = row < data.count ? values[i][j] + (noise + error_variance[row]) : 1;
        chunk.diagonal(item)[row] = values[i][j];
      }
    });
  }
  for_each_entry(
      [&](int i, int j) { chunk.entry(item, tile.row(i), tile.column(j)) = values[i][j]; });
}

}  // namespace

void build_covariances(cudaStream_t stream, const Chunk& chunk) {
  const Tasks tiles{chunk.batch.size, static_cast<int>(count_tiles(chunk.size))};
  if (!chunk.has_lag_table()) {
    launch_warps(prepare_components, stream, {chunk.batch.size, chunk.max_component_count}, chunk);
    launch_warps(fill_covariance_tiles<false>, stream, tiles, chunk);
  } else {
    tabulate_kernel(stream, chunk, chunk.table);
    launch_warps(fill_covariance_tiles<true>, stream, tiles, chunk);
  }
  if (chunk.max_gsm_component_count > 0) {
    add_gsm_covariances(stream, chunk);
  }
}

}  // namespace bochner::gpu
