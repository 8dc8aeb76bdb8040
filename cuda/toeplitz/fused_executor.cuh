// The executor of solver/toeplitz/plan.hpp for one item within one block. All rows are in shared
// memory, and direct convolutions replace the stages that use FFTs: at these lengths they take
// fewer instructions and barriers, and half the memory.
#pragma once

#define BOCHNER_STAGE __device__ __forceinline__

#include "runtime/block.cuh"
#include "solver/toeplitz/predict.hpp"
#include "stationary/lags.cuh"
#include "toeplitz/direct_convolution.cuh"

namespace bochner::gpu {

/// A whole block whose loops have few iterations, and so are not unrolled.
struct FusedBlock : WholeBlock {
  static constexpr int unroll_count = 1;

  __device__ static int count_warps() { return size() / warp_size; }
};

/// A plan of one leaf, whose full size is that of a padded filter.
BOCHNER_HD toeplitz::Plan make_fused_plan(int length, int gap_count, int basis_size) {
  return {length,
          gap_count,
          basis_size,
          get_padded_filter_size(length) / 2,
          length > 1 ? length - 1 : 1,
          0};
}

/// For PredictionRows and group_targets: a run's table holds the grid and the run's steps.
BOCHNER_HD toeplitz::Plan make_prediction_plan(toeplitz::Plan plan) {
  plan.half_size *= 2;
  return plan;
}

struct FusedExecutor {
  /// Stages get either a warp or the whole block.
  template <class Body>
  __device__ __forceinline__ static void for_each_row(int row_count, int width, const Body& body) {
    constexpr int max_warp_width = 2 * warp_size;
    if (row_count == 1 && width > max_warp_width) {
      body(MultiWarpGroup<FusedBlock>{}, 0, 0);
    } else {
#pragma unroll 1
      for (int row = get_warp_index(); row < row_count; row += FusedBlock::count_warps()) {
        body(WarpGroup{}, 0, row);
      }
    }
    __syncthreads();
  }

  /// The warps divide the components, and add their results to the table in turn.
  __device__ __forceinline__ static void tabulate_lags(const toeplitz::ToeplitzWorkspace& workspace,
                                                       double first_lag, int count,
                                                       toeplitz::Rows table) {
    const Lags lags{first_lag, workspace.problem(0).grid.step, count};
    const int warp = get_warp_index();
#pragma unroll 1
    for (int first = 0; first < count; first += lag_tile_size) {
      const LagTile tile(lags, first);
      double values[lags_per_lane] = {};
      add_components(workspace, 0, tile, warp, FusedBlock::count_warps(), values);
#pragma unroll 1
      for (int turn = 0; turn < FusedBlock::count_warps(); ++turn) {
        if (turn == warp) {
#pragma unroll
          for (int k = 0; k < lags_per_lane; ++k) {
            if (tile.has_lag(k)) {
              double& entry = table.data[tile.get_index(k)];
              entry = turn == 0 ? values[k] : entry + values[k];
            }
          }
        }
        __syncthreads();
      }
    }
  }

  __device__ __forceinline__ static void compute_lag_gradient(
      const toeplitz::ToeplitzWorkspace& workspace, toeplitz::Rows lag_sums) {
    if (FusedBlock::rank() == 0) {  // The other diagonals occur twice in W.
      workspace.gradient(0).noise() = lag_sums.data[0] /= 2;
    }
    __syncthreads();
    const ProblemView& problem = workspace.problem(0);
    const Lags lags{0, problem.grid.step, problem.grid.length};
    const Decay decay;
#pragma unroll 1
    for (int c = get_warp_index(); c < problem.component_count; c += FusedBlock::count_warps()) {
      store_gradient(workspace, 0, c,
                     sum_component(workspace, 0, c, lags, 0, lags.count, lag_sums.data, decay));
    }
    __syncthreads();
  }
};

// The algorithm finds these overloads of its FFT stages by argument-dependent lookup.

/// Only bin 0 of a is needed.
__device__ __forceinline__ void transform_filters(const FusedExecutor& /*executor*/,
                                                  const toeplitz::ToeplitzWorkspace& workspace) {
  if (get_warp_index() == 0) {
    const WarpGroup group;
    const double sum =
        group.sum(workspace.plan.length, [&](int i) { return workspace.filters.data[i]; });
    run_once(group, [&] { workspace.filter_spectra.get_spectrum(0).set(0, {sum, 0}); });
  }
}

__device__ __forceinline__ void apply_inverse(const FusedExecutor& /*executor*/,
                                              const toeplitz::ToeplitzWorkspace& workspace,
                                              int gap_count, int dense_count, toeplitz::Rows rows,
                                              toeplitz::Rows scratch) {
  const int length = workspace.plan.length;
  const double* a = workspace.filters.get_row(0, 0);
  const double* b = workspace.filters.get_row(0, 1);
  // Row 2 i of `scratch` gets A' x for the dense column i, and the next row gets B' x.
  for_each_convolution_tile(
      2 * dense_count, 0, round_up(length, 2), [&](int row, const ConvolutionTile& tile) {
        const Signal x{rows.get_row(0, gap_count + row / 2), length};
        tile.store(tile.correlate(row % 2 == 0 ? a : b, x), scratch.get_row(0, row));
      });
  const double scale = 1 / workspace.get_state(0).get_prediction_variance();
  for_each_convolution_tile(
      gap_count + dense_count, 0, length, [&](int row, const ConvolutionTile& tile) {
        const auto store_column = [&](const auto& u, const auto& v) {
          const double2 first = tile.convolve(a, length, u);
          const double2 second = tile.convolve(b, length, v);
          tile.store({(first.x - second.x) * scale, (first.y - second.y) * scale},
                     rows.get_row(0, row));
        };
        if (row < gap_count) {
          const int size = workspace.problem(0).grid.gaps[row] + 1;
          store_column(ReversedSignal{a, size}, ReversedSignal{b, size});
        } else {
          const toeplitz::Rows pair = scratch.skip_rows(2 * (row - gap_count));
          store_column(Signal{pair.get_row(0, 0), length}, Signal{pair.get_row(0, 1), length});
        }
      });
}

/// Leaves [C alpha] themselves in workspace.left, instead of their spectra.
__device__ __forceinline__ void sum_correlations(const FusedExecutor& /*executor*/,
                                                 const toeplitz::ToeplitzWorkspace& workspace) {
  const int length = workspace.plan.length;
  const int mixed_count = workspace.plan.get_correction_count() + 1;
  const double* a = workspace.filters.get_row(0, 0);
  const double* ramped = workspace.filters.get_row(0, 2);
  const toeplitz::Rows filter_terms = workspace.filter_spectra.skip_rows(1);
  for_each_convolution_tile(2 + mixed_count, 0, length, [&](int row, const ConvolutionTile& tile) {
    const double* column = workspace.right.get_row(0, max(row - 2, 0));
    const Signal signal{row == 0 ? a : (row == 1 ? ramped : column), length};
    tile.store(tile.correlate(row == 0 ? ramped : (row == 1 ? a : column), signal),
               row < 2 ? filter_terms.get_row(0, row) : workspace.left.get_row(0, row - 2));
  });
  const double scale = 0.5 / workspace.get_state(0).get_prediction_variance();
  MultiWarpGroup<FusedBlock>{}.for_each(workspace.plan.get_full_size(), [&](int lag) {
    double sum = 0;
#pragma unroll 1
    for (int row = 0; row < mixed_count; ++row) {
      sum += workspace.left.get_row(0, row)[lag];
      workspace.left.get_row(0, row)[lag] = workspace.right.get_row(0, row)[lag];
    }
    if (lag < length) {
      workspace.right.data[lag] =
          (filter_terms.get_row(0, 0)[lag] + filter_terms.get_row(0, 1)[lag]) * scale - sum;
    }
  });
}

__device__ __forceinline__ void compute_autocorrelation(
    const FusedExecutor& /*executor*/, const toeplitz::ToeplitzWorkspace& workspace,
    const toeplitz::PredictionRows& rows) {
  const Signal w{rows.products.data, workspace.plan.length};
  for_each_convolution_tile(1, 0, w.size, [&](int /*row*/, const ConvolutionTile& tile) {
    tile.store(tile.correlate(w.values, w), rows.products.get_row(0, 1));
  });
}

__device__ __forceinline__ void compute_run_products(const FusedExecutor& /*executor*/,
                                                     const toeplitz::ToeplitzWorkspace& workspace,
                                                     const toeplitz::PredictionRows& rows,
                                                     int step_count, int first_row, int row_count) {
  const int length = workspace.plan.length;
  const int first_filter_row = workspace.plan.get_correction_count() + 1;
  const Signal kernel{rows.table.data, length + step_count};
  run_once(MultiWarpGroup<FusedBlock>{}, [&] { rows.table.data[kernel.size] = 0; });
  for_each_convolution_tile(
      row_count, length, kernel.size, [&](int offset, const ConvolutionTile& tile) {
        const int row = first_row + offset;
        const double* column = row < first_filter_row
                                   ? workspace.left.get_row(0, row)
                                   : workspace.filters.get_row(0, row - first_filter_row);
        tile.store(tile.convolve(column, length, kernel), rows.products.get_row(0, row));
      });
}

}  // namespace bochner::gpu
