#pragma once

#include "solver/toeplitz/corrections.hpp"
#include "solver/toeplitz/inverse.hpp"
#include "solver/toeplitz/schur.hpp"

namespace bochner::toeplitz {

/// Relative to the point count or the quadratic form, whichever is larger.
inline constexpr double max_relative_correction = 1e-6;

/// The computed filter and nll are exact for a Toeplitz matrix near T. Scaling K by 1 + h changes
/// the nll by h (N - quadratic_form) / 2, and the gradient, which uses T itself, must agree. The
/// difference is the error to first order: a small one is corrected, and a large one fails the
/// item.
template <class ThreadGroup>
BOCHNER_HD void correct_likelihood(const ThreadGroup& group, const ToeplitzWorkspace& workspace,
                                   int item) {
  const Coefficients coefficients = workspace.coefficients(item);
  const MutableCoefficients gradient = workspace.gradient(item);
  const int point_count = workspace.problem(item).point_count;
  const double quadratic_form = workspace.get_state(item).quadratic_form;
  const double error =
      coefficients.noise() * gradient.noise() +
      group.sum(coefficients.component_count,
                [&](int c) { return coefficients.variance(c) * gradient.variance(c); }) +
      group.sum(workspace.problem(item).basis_size,
                [&](int k) { return coefficients.weight(k) * gradient.weight(k); }) -
      (point_count - quadratic_form) / 2;
  run_once(group, [&] {
    Outcome& outcome = workspace.batch.outcome[item];
    if (std::fabs(error) <= max_relative_correction * std::fmax(point_count, quadratic_form)) {
      outcome.nll += error;
    } else if (outcome.status == Status::ok) {
      outcome = make_failure(Status::inaccurate);
    }
  });
}

/// From [C alpha] in workspace.right. The sums along the diagonals of W = T^-1 - C C' - alpha
/// alpha' are correlations; those of T^-1 are sum_i (length - d - 2 i) a[i] a[i + d] / e.
template <class Executor>
BOCHNER_STAGE void sum_correlations(Executor& executor, const ToeplitzWorkspace& workspace) {
  const Plan plan = workspace.plan;
  const int full_size = plan.get_full_size();
  const int mixed_count = plan.get_correction_count() + 1;
  executor.run_forward_fft(workspace.right, workspace.left, mixed_count, full_size);
  executor.for_each_row(1, plan.half_size, [=] BOCHNER_LAMBDA(const auto& group, int item, int) {
    const Spectrum a = workspace.filter_spectra.get_spectrum(item, 0);
    const Spectrum ramped = workspace.filter_spectra.get_spectrum(item, 2);
    const Spectrum sums = workspace.right.get_spectrum(item, 1);
    const double scale = 1.0 / full_size;
    const double filter_scale = scale / workspace.get_state(item).get_prediction_variance();
    double* power_sums = workspace.right.get_row(item, 0);
    const auto accumulate_power = [&](int row, int k) {
      const Complex bin = workspace.left.get_spectrum(item, row)[k];
      return (bin * bin.conj()).re + (row == 0 ? 0 : power_sums[k]);
    };
    for (int row = 0; row < mixed_count - 1; ++row) {
      group.for_each(plan.half_size + 1, [&](int k) { power_sums[k] = accumulate_power(row, k); });
    }
    group.for_each(plan.half_size + 1, [&](int k) {
      const double filter_term = (a[k] * ramped[k].conj()).re * filter_scale;
      sums.set(k, {filter_term - accumulate_power(mixed_count - 1, k) * scale, 0});
    });
  });
  executor.run_inverse_fft(workspace.right.skip_rows(1), workspace.right, 1, full_size);
}

/// Bounds the width hint of the elimination, which would otherwise overflow.
inline constexpr int max_width_factor = 1024;

/// After the recursion: writes the outcome, the sums along the diagonals of W to workspace.right,
/// and the spectra of [C alpha] to workspace.left.
template <class Executor>
BOCHNER_STAGE void sum_diagonals(Executor& executor, const ToeplitzWorkspace& workspace) {
  const Plan plan = workspace.plan;
  const int full_size = plan.get_full_size();
  const int dense_count = plan.basis_size + 1;
  const int mixed_count = plan.get_correction_count() + 1;

  compute_filters(executor, workspace);
  executor.for_each_row(
      dense_count, full_size, [=] BOCHNER_LAMBDA(const auto& group, int item, int row) {
        spread_column(group, workspace, item, plan.gap_count + row,
                      workspace.left.get_row(item, plan.gap_count + row), full_size);
      });
  apply_inverse(executor, workspace, plan.gap_count, dense_count, workspace.left, workspace.right);
  executor.for_each_row(plan.get_column_count(), plan.half_size,
                        [=] BOCHNER_LAMBDA(const auto& group, int item, int row) {
                          if (row == mixed_count) {
                            solve_ones(group, workspace, item, workspace.left.get_row(item, row));
                          }
                          fill_products(group, workspace, item, row,
                                        workspace.right.get_row(item, row));
                        });
  executor.for_each_row(
      1, plan.get_column_count() * std::min(plan.get_column_count(), int{max_width_factor}),
      [=] BOCHNER_LAMBDA(const auto& group, int item, int) {
        const double quadratic_form = finalise_likelihood(group, workspace, item);
        run_once(group, [&] { workspace.get_state(item).quadratic_form = quadratic_form; });
      });
  executor.for_each_row(
      mixed_count, full_size, [=] BOCHNER_LAMBDA(const auto& group, int item, int row) {
        mix_columns(group, workspace, item, row, workspace.right.get_row(item, row));
      });
  sum_correlations(executor, workspace);
}

template <class Executor>
BOCHNER_STAGE void compute_gradient(Executor& executor, const ToeplitzWorkspace& workspace) {
  executor.compute_lag_gradient(workspace, workspace.right);
  executor.for_each_row(1, 1, [=] BOCHNER_LAMBDA(const auto& group, int item, int) {
    correct_likelihood(group, workspace, item);
  });
}

/// Fills the batch's outcomes and gradients.
template <class Executor>
void evaluate(Executor& executor, const ToeplitzWorkspace& workspace) {
  run_recursion(executor, workspace);
  sum_diagonals(executor, workspace);
  compute_gradient(executor, workspace);
}

}  // namespace bochner::toeplitz
