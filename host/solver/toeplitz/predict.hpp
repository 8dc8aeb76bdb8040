// The posterior on a grid. With kappa the stationary covariances between a target and the grid,
// and h the basis at the target,
//
//   mean     = mean + (alpha' kappa - its basis term)
//   variance = k(0) - kappa' T^-1 kappa + sum over C's columns of (c' kappa - its basis term)^2.
//
// For a run of targets the products with kappa are convolutions, and from each target to the next
// kappa' T^-1 kappa changes by ((a' kappa)^2 - (b' kappa)^2) / e.
#pragma once

#include "solver/toeplitz/evaluate.hpp"
#include "solver/toeplitz/target_runs.hpp"

namespace bochner::toeplitz {

/// The memory that a prediction needs in addition to its workspace.
struct PredictionRows {
  BOCHNER_HD PredictionRows(const Plan& plan, double* memory)
      : table{memory, Plan::get_stride(plan.get_full_size()), 1},
        products(table.skip_rows(2)),
        scratch(products.skip_rows(count_products(plan))) {}

  /// One for each column of [C alpha], then one for each of a and b.
  [[nodiscard]] BOCHNER_HD static int count_products(const Plan& plan) {
    return plan.get_correction_count() + 3;
  }
  [[nodiscard]] BOCHNER_HD static Index count_doubles(const Plan& plan) {
    return (2 + Index{2} * count_products(plan)) * Plan::get_stride(plan.get_full_size());
  }

  /// Row 0 is the kernel between a run and the grid; row 1 is the kernel within the grid.
  Rows table;
  Rows products, scratch;
};

/// From row 0 of rows.products, which is zero-padded, to row 1.
template <class Executor>
BOCHNER_STAGE void compute_autocorrelation(Executor& executor, const ToeplitzWorkspace& workspace,
                                           const PredictionRows& rows) {
  const int full_size = workspace.plan.get_full_size();
  executor.run_forward_fft(rows.products, rows.scratch, 1, full_size);
  executor.for_each_row(1, full_size, [=] BOCHNER_LAMBDA(const auto& group, int, int) {
    const Spectrum bins = rows.scratch.get_spectrum(0);
    group.for_each(full_size / 2 + 1,
                   [&](int k) { bins.set(k, bins[k] * bins[k].conj() * (1.0 / full_size)); });
  });
  executor.run_inverse_fft(rows.scratch, rows.products.skip_rows(1), 1, full_size);
}

/// Stores kappa' T^-1 kappa for a run's first target. In the form 2 kappa' w - w' T w, the error of
/// w = T^-1 kappa enters only squared, which matters when the noise is small.
template <class Executor>
BOCHNER_STAGE void compute_first_explained_variance(Executor& executor,
                                                    const ToeplitzWorkspace& workspace,
                                                    const PredictionRows& rows) {
  const int length = workspace.plan.length;
  const int full_size = workspace.plan.get_full_size();
  const double* kappa = rows.table.data + 1;  // Reversed; T^-1 is persymmetric.
  double* w = rows.products.data;
  executor.for_each_row(1, full_size, [=] BOCHNER_LAMBDA(const auto& group, int, int) {
    fill_row(group, w, length, full_size, [&](int i) { return kappa[i]; });
  });
  apply_inverse(executor, workspace, 0, 1, rows.products, rows.scratch);
  executor.for_each_row(1, full_size, [=] BOCHNER_LAMBDA(const auto& group, int, int) {
    group.for_each(full_size - length, [&](int i) { w[length + i] = 0; });
  });
  compute_autocorrelation(executor, workspace, rows);
  executor.for_each_row(1, length, [=] BOCHNER_LAMBDA(const auto& group, int, int) {
    const double* lag_sums = rows.products.get_row(0, 1);
    const double* kernel = rows.table.get_row(0, 1);
    const double sum =
        group.sum(length, [&](int i) { return kappa[i] * w[i] - lag_sums[i] * kernel[i]; });
    run_once(group, [&] {
      workspace.get_state(0).first_explained_variance =
          2 * sum + lag_sums[0] * (kernel[0] - workspace.coefficients(0).noise());
    });
  });
}

/// Convolves `row_count` of the columns [C alpha a b], from `first_row`, with the kernel of a run.
/// The product at step j is then at index length + j of the same row of rows.products.
template <class Executor>
BOCHNER_STAGE void compute_run_products(Executor& executor, const ToeplitzWorkspace& workspace,
                                        const PredictionRows& rows, int step_count, int first_row,
                                        int row_count) {
  const int lag_count = workspace.plan.length + step_count;
  const int full_size = workspace.plan.get_full_size();
  const int first_filter_row = workspace.plan.get_correction_count() + 1;
  const Rows kernel_spectrum = workspace.right;
  executor.for_each_row(1, full_size, [=] BOCHNER_LAMBDA(const auto& group, int, int) {
    group.for_each(full_size - lag_count, [&](int i) { rows.table.data[lag_count + i] = 0; });
  });
  executor.run_forward_fft(rows.table, kernel_spectrum, 1, full_size);
  executor.for_each_row(
      row_count, full_size, [=] BOCHNER_LAMBDA(const auto& group, int, int offset) {
        const int row = first_row + offset;
        const Spectrum column = row < first_filter_row ? workspace.left.get_spectrum(0, row)
                                                       : workspace.filter_spectra.get_spectrum(
                                                             0, row - first_filter_row);
        const Spectrum kernel = kernel_spectrum.get_spectrum(0);
        const Spectrum product = rows.scratch.get_spectrum(0, offset);
        group.for_each(full_size / 2 + 1,
                       [&](int k) { product.set(k, column[k] * kernel[k] * (1.0 / full_size)); });
      });
  executor.run_inverse_fft(rows.scratch, rows.products.skip_rows(first_row), row_count, full_size);
}

/// Writes the means and variances of a run's targets from its products.
template <class ThreadGroup>
BOCHNER_HD void store_run_posterior(const ThreadGroup& group, const ToeplitzWorkspace& workspace,
                                    const PredictionRows& rows, const TargetRunsView& view,
                                    const TargetRun& run) {
  const Plan& plan = workspace.plan;
  const int alpha_row = plan.get_correction_count();
  const MixingMatrix mixing(workspace, 0);
  const RunTarget* targets = view.targets + run.first_target;
  const auto get_product = [&](int row, int step) {
    return rows.products.get_row(0, row)[plan.length + step];
  };
  const auto subtract_basis_term = [&](int row, RunTarget target) {
    double value = get_product(row, target.step);
    for (int k = 0; k < plan.basis_size && plan.gap_count + k <= row; ++k) {
      value -= mixing.get_row(row)[plan.gap_count + k] *
               view.basis[Index{k} * view.target_count + target.index];
    }
    return value;
  };
  group.for_each(run.target_count, [&](int i) {
    view.mean[targets[i].index] =
        workspace.coefficients(0).mean() + subtract_basis_term(alpha_row, targets[i]);
  });
  if (view.variance == nullptr) {
    return;
  }
  const ItemState state = workspace.get_state(0);
  double* explained_variance = rows.scratch.data;
  compute_prefix_sums(group, explained_variance, run.step_count, [&](int step) {
    const double a = get_product(alpha_row + 1, step);
    const double b = get_product(alpha_row + 2, step);
    return step == 0 ? state.first_explained_variance
                     : (a - b) * (a + b) / state.get_prediction_variance();
  });
  const double prior_variance = workspace.coefficients(0).get_total_variance();
  group.for_each(run.target_count, [&](int i) {
    double variance = prior_variance - explained_variance[targets[i].step];
    for (int row = 0; row < alpha_row; ++row) {
      const double correction = subtract_basis_term(row, targets[i]);
      variance += correction * correction;
    }
    view.variance[targets[i].index] = variance < 0 ? 0 : variance;
  });
}

/// Follows `evaluate` with MeanMode::given, on a workspace of one item with its problem's own plan.
/// The results are unspecified if that item failed.
template <class Executor>
BOCHNER_STAGE void predict_targets(Executor& executor, const ToeplitzWorkspace& workspace,
                                   const PredictionRows& rows, const TargetRunsView& view) {
  const Plan& plan = workspace.plan;
  const bool needs_variance = view.variance != nullptr;
  if (needs_variance) {
    executor.tabulate_lags(workspace, 0, plan.length, rows.table.skip_rows(1));
  }
  for (int index = 0; index < view.run_count; ++index) {
    const TargetRun run = view.runs[index];
    executor.tabulate_lags(workspace, run.first_lag, plan.length + run.step_count, rows.table);
    if (needs_variance) {
      compute_first_explained_variance(executor, workspace, rows);
    }
    compute_run_products(executor, workspace, rows, run.step_count,
                         needs_variance ? 0 : plan.get_correction_count(),
                         needs_variance ? PredictionRows::count_products(plan) : 1);
    executor.for_each_row(1, run.step_count, [=] BOCHNER_LAMBDA(const auto& group, int, int) {
      store_run_posterior(group, workspace, rows, view, run);
    });
  }
}

}  // namespace bochner::toeplitz
