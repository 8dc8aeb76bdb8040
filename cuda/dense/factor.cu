#include "dense/factor.hpp"

#include "dense/likelihood.cuh"
#include "runtime/launch.cuh"

namespace bochner::gpu {
namespace {

constexpr int alpha_warps = 8;

/// One warp per column.
__global__ void __launch_bounds__(default_thread_count) stack_identity(Tasks tasks, Factor factor) {
  const auto [item, column] = tasks.get_warp_task();
  if (item >= tasks.item_count) {
    return;
  }
  const int panel = column / factor.panel_width * factor.panel_width;
  for (int row = panel + get_lane(); row < column / tile_row_count * tile_row_count;
       row += warp_size) {
    factor.entry(item, row, column) = 0;
  }
  const int end = min(panel + factor.panel_width, factor.size);
  for (int row = get_lane(); row < end; row += warp_size) {
    factor.upper(item, row, column) = row == column ? 1 : 0;
  }
}

/// One warp per column of U.
__global__ void __launch_bounds__(default_thread_count) whiten_vectors(Tasks tasks, Factor factor) {
  const auto [item, column] = tasks.get_warp_task();
  if (item >= tasks.item_count) {
    return;
  }
  const ProblemView& problem = factor.problem(item);
  const double* weights = &factor.upper(item, 0, column);
  const int rows = min(column + 1, problem.point_count);
  const double* y = problem.y;
  double of_ones = 0;
  double of_y = 0;
#pragma unroll 4
  for (int row = get_lane(); row < rows; row += warp_size) {
    of_ones += weights[row];
    of_y += weights[row] * y[row];
  }
  const auto store = [&, item = item, column = column](int vector, double share) {
    const double sum = warp_sum(share);
    if (get_lane() == 0) {
      factor.whitened(item, vector)[column] = sum;
    }
  };
  store(ones_vector, of_ones);
  store(y_vector, of_y);
  for (int k = 0; k < problem.basis_size; ++k) {
    const double* basis = problem.basis + Index{k} * problem.point_count;
    double share = 0;
    for (int row = get_lane(); row < rows; row += warp_size) {
      share += weights[row] * basis[row];
    }
    store(first_basis_vector + k, share);
  }
}

/// One warp per item.
__global__ void __launch_bounds__(default_thread_count) finalise_items(Tasks tasks, Factor factor) {
  const int item = tasks.get_warp_task().item;
  if (item >= tasks.item_count) {
    return;
  }
  const WarpGroup group;
  const auto pivot = [&](int i) {
    const double root = factor.entry(item, i, i);
    return root * root;
  };
  const auto product = [&](int a, int b) {
    return group.sum(factor.size, [&](int i) {
      return factor.whitened(item, a)[i] * factor.whitened(item, b)[i];
    });
  };
  const double mean = finalise_likelihood(factor, item, pivot, product);
  group.for_each(factor.size, [&](int i) {
    factor.whitened(item, y_vector)[i] -= mean * factor.whitened(item, ones_vector)[i];
  });
}

/// One lane per row of U, and the warps of its block share the columns.
__global__ void __launch_bounds__(alpha_warps* warp_size)
    multiply_residual(Tasks tasks, Factor factor) {
  const auto [item, part] = tasks.get_block_task();
  const int row = part * warp_size + get_lane();
  const double* residual = factor.whitened(item, y_vector);
  double sum = 0;
#pragma unroll 4
  for (int column = part * warp_size + get_warp_index(); column < factor.size;
       column += alpha_warps) {
    sum += factor.upper(item, row, column) * residual[column];
  }
  sum = sum_over_warps<alpha_warps>(sum);
  if (threadIdx.x < warp_size) {
    factor.alpha(item)[row] = sum;
  }
}

}  // namespace

void prepare_factor(cudaStream_t stream, const Factor& factor) {
  launch_warps(stack_identity, stream, {factor.batch.size, factor.size}, factor);
}

void finalise_factor(cudaStream_t stream, const Factor& factor) {
  launch_warps(whiten_vectors, stream, {factor.batch.size, factor.size}, factor);
  launch_warps(finalise_items, stream, {factor.batch.size, 1}, factor);
}

void solve_alpha(cudaStream_t stream, const Factor& factor) {
  launch_blocks(multiply_residual, stream, {factor.batch.size, factor.size / warp_size},
                alpha_warps * warp_size, factor);
}

}  // namespace bochner::gpu
