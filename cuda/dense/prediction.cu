#include "dense/prediction.hpp"

#include "dense/gsm.hpp"
#include "dense/tile.cuh"
#include "runtime/launch.cuh"

namespace bochner::gpu {
namespace {

/// One warp per component.
__global__ void __launch_bounds__(default_thread_count)
    prepare_targets(Tasks tasks, Factor factor, TargetChunk chunk) {
  const auto [item, c] = tasks.get_warp_task();
  if (item < tasks.item_count && c < factor.problem(item).component_count) {
    const Side targets = get_target_side(factor, chunk, item);
    write_phasors(factor.coefficients(item).frequency(c), targets.x, targets.count, chunk.width,
                  chunk.get_phasors(factor, item, c));
  }
}

/// One warp per tile.
__global__ void __launch_bounds__(default_thread_count, 3)
    fill_cross_tiles(Tasks tasks, Factor factor, TargetChunk chunk) {
  const Task task = tasks.get_warp_task();
  const int item = task.item;
  if (item >= tasks.item_count) {
    return;
  }
  const WarpTile tile = get_cross_tile(factor, task.part);
  const Side rows = get_data_side(factor, item);
  const Side columns = get_target_side(factor, chunk, item);
  TileValues values = {};
  if (tile.first_row < rows.count && tile.first_column < columns.count) {
    add_components(factor.components(item), factor.problem(item).component_count,
                   Pairs(tile, rows, columns), values);
    add_basis(factor, item, tile, rows, columns, values);
  }
  for_each_entry([&](int i, int j) {
    chunk.get_covariances(factor, item, tile.column(j))[tile.row(i)] = values[i][j];
  });
}

/// One warp per target.
__global__ void __launch_bounds__(default_thread_count)
    condition_targets(Tasks tasks, Factor factor, TargetChunk chunk) {
  const Task task = tasks.get_warp_task();
  const int item = task.item;
  const int target = task.part;
  if (item >= tasks.item_count || chunk.first + target >= chunk.targets[item].count) {
    return;
  }
  const ProblemView& problem = factor.problem(item);
  const Coefficients coefficients = factor.coefficients(item);
  const PosteriorArrays results = chunk.targets[item].results;
  const double* whitened = chunk.all_whitened + chunk.get_column_offset(factor, item, target);
  const double* residual = factor.whitened(item, y_vector);
  const WarpGroup group;
  const double shift = group.sum(factor.size, [&](int i) { return whitened[i] * residual[i]; });
  run_once(group, [&] { results.mean[chunk.first + target] = coefficients.mean() + shift; });
  if (results.variance == nullptr) {
    return;
  }
  double prior = coefficients.get_total_variance() + group.sum(problem.basis_size, [&](int k) {
    const double basis = get_target_side(factor, chunk, item).get_basis(k, target);
    return coefficients.weight(k) * basis * basis;
  });
  for (int d = 0; d < problem.gsm_component_count; ++d) {
    const GsmPoint point = chunk.get_gsm_points(factor, item, d)[target];
    prior += problem.get_gsm_component(coefficients.data, d).variance() *
             point.phasor.minus(point.phasor).cos * rsqrt(2 * point.v);
  }
  const double explained = group.sum(factor.size, [&](int i) { return whitened[i] * whitened[i]; });
  run_once(group, [&] {
    results.variance[chunk.first + target] = prior < explained ? 0 : prior - explained;
  });
}

}  // namespace

void build_cross_covariances(cudaStream_t stream, const Factor& factor, const TargetChunk& chunk) {
  launch_warps(prepare_targets, stream, {factor.batch.size, factor.max_component_count}, factor,
               chunk);
  launch_warps(fill_cross_tiles, stream, {factor.batch.size, count_cross_tiles(factor, chunk)},
               factor, chunk);
  if (factor.max_gsm_component_count > 0) {
    add_gsm_cross_covariances(stream, factor, chunk);
  }
}

void store_posteriors(cudaStream_t stream, const Factor& factor, const TargetChunk& chunk) {
  launch_warps(condition_targets, stream, {factor.batch.size, chunk.width}, factor, chunk);
}

}  // namespace bochner::gpu
