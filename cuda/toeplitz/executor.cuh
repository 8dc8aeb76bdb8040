// The executor of solver/toeplitz/plan.hpp for a batch, with one launch or cuFFT call per
// operation.
#pragma once

#include "runtime/rows.cuh"
#include "stationary/lags.hpp"
#include "toeplitz/schur_leaf.hpp"
#include "toeplitz/transforms.hpp"

namespace bochner::gpu {

struct StagedExecutor {
  using ToeplitzWorkspace = toeplitz::ToeplitzWorkspace;
  using Rows = toeplitz::Rows;

  template <class Body>
  void for_each_row(int row_count, int width, const Body& body) const {
    launch_rows(stream, {item_count, row_count}, width, body);
  }

  void run_forward_fft(Rows from, Rows to, int row_count, int size) const {
    transforms.run_forward(from, to, row_count, size, fft_scratch);
  }

  void run_inverse_fft(Rows from, Rows to, int row_count, int size) const {
    transforms.run_inverse(from, to, row_count, size, fft_scratch);
  }

  void run_leaf(const ToeplitzWorkspace& workspace, int first_step) const {
    run_schur_leaves(stream, workspace, first_step);
  }

  /// An item that is shorter than the plan gets correspondingly fewer lags.
  void tabulate_lags(const ToeplitzWorkspace& workspace, double first_lag, int count,
                     Rows table) const {
    tabulate_kernel(stream, workspace,
                    {count, table.data, table.stride, first_lag, count - workspace.plan.length});
  }

  void compute_lag_gradient(const ToeplitzWorkspace& workspace, Rows lag_sums) const {
    for_each_row(1, 1, [=] __device__(const BlockGroup& group, int item, int) {
      // The other diagonals occur twice in W.
      run_once(group, [&] { workspace.gradient(item).noise() = lag_sums.get_row(item)[0] /= 2; });
    });
    gpu::compute_lag_gradient(stream, workspace, max_component_count,
                              {workspace.plan.length, lag_sums.data, lag_sums.stride}, lag_scratch);
  }

  cudaStream_t stream;
  Transforms& transforms;
  int item_count, max_component_count;
  ComponentSums* lag_scratch;
  std::span<double> fft_scratch;
};

}  // namespace bochner::gpu
