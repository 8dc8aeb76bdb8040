// Products with T^-1 = (A A' - B B') / e, where A and B are the lower-triangular Toeplitz matrices
// of the filter and of its reverse (Gohberg and Semencul).
#pragma once

#include "solver/toeplitz/plan.hpp"

namespace bochner::toeplitz {

/// Replaces each of the first gap_count + dense_count rows of `rows` by T^-1 times a column. The
/// first `gap_count` columns are the unit vectors of an item's gaps, or 0; the others are read from
/// their rows, zero-padded. `rows` and `scratch` each need gap_count + 2 dense_count rows.
template <class Executor>
BOCHNER_STAGE void apply_inverse(Executor& executor, const ToeplitzWorkspace& workspace,
                                 int gap_count, int dense_count, Rows rows, Rows scratch) {
  const int half_size = workspace.plan.half_size;
  const int full_size = workspace.plan.get_full_size();
  const Index second_half = rows.stride / 2;

  // A' x and B' x are correlations; for a unit vector they are the reversed filters.
  executor.run_forward_fft(rows.skip_rows(gap_count), scratch.skip_rows(gap_count), dense_count,
                           full_size);
  executor.for_each_row(
      dense_count, half_size, [=] BOCHNER_LAMBDA(const auto& group, int item, int row) {
        const Spectrum x = scratch.get_spectrum(item, gap_count + row);
        const Spectrum a = workspace.filter_spectra.get_spectrum(item, 0);
        const Spectrum b = workspace.filter_spectra.get_spectrum(item, 1);
        const Spectrum with_a = rows.get_spectrum(item, gap_count + row);
        const Spectrum with_b = rows.get_spectrum(item, gap_count + dense_count + row);
        const double scale = 1.0 / full_size;
        group.for_each(half_size + 1, [&](int k) {
          const Complex scaled = x[k] * scale;
          with_a.set(k, scaled * a[k].conj());
          with_b.set(k, scaled * b[k].conj());
        });
      });
  executor.run_inverse_fft(rows.skip_rows(gap_count), scratch.skip_rows(gap_count), 2 * dense_count,
                           full_size);
  executor.for_each_row(
      gap_count + dense_count, half_size, [=] BOCHNER_LAMBDA(const auto& group, int item, int row) {
        const ProblemView& problem = workspace.problem(item);
        const int length = problem.grid.length;
        const int gap =
            row < gap_count && row < length - problem.point_count ? problem.grid.gaps[row] : -1;
        for (int side = 0; side < 2; ++side) {
          double* out = rows.get_row(item, row) + side * second_half;
          if (row < gap_count) {
            const double* filter = workspace.filters.get_row(item, side);
            fill_row(group, out, gap + 1, half_size, [&](int i) { return filter[gap - i]; });
          } else {
            const double* correlation = scratch.get_row(item, row + side * dense_count);
            fill_row(group, out, length, half_size, [&](int i) { return correlation[i]; });
          }
        }
      });

  // The tails of the two convolutions cancel, so FFTs of half the size suffice, with every second
  // bin of the filters' spectra.
  executor.run_forward_fft(rows.split_rows(), scratch.split_rows(), gap_count + dense_count,
                           half_size);
  executor.for_each_row(
      gap_count + dense_count, half_size / 2,
      [=] BOCHNER_LAMBDA(const auto& group, int item, int row) {
        const Spectrum u = scratch.get_spectrum(item, row);
        const Spectrum v{u.data + second_half};
        const Spectrum a = workspace.filter_spectra.get_spectrum(item, 0);
        const Spectrum b = workspace.filter_spectra.get_spectrum(item, 1);
        const double scale = 1 / (workspace.get_state(item).get_prediction_variance() * half_size);
        group.for_each(half_size / 2 + 1,
                       [&](Index k) { u.set(k, (a[2 * k] * u[k] - b[2 * k] * v[k]) * scale); });
      });
  executor.run_inverse_fft(scratch, rows, gap_count + dense_count, half_size);
}

/// T^-1 times a column of ones, which needs no convolution: from each entry to the next it
/// increases by (a[i] - b[i]) / e times the sum of a.
template <class ThreadGroup>
BOCHNER_HD void solve_ones(const ThreadGroup& group, const ToeplitzWorkspace& workspace, int item,
                           double* out) {
  const double* a = workspace.filters.get_row(item, 0);
  const double* b = workspace.filters.get_row(item, 1);
  const double scale = workspace.filter_spectra.get_spectrum(item, 0)[0].re /
                       workspace.get_state(item).get_prediction_variance();
  compute_prefix_sums(group, out, workspace.problem(item).grid.length,
                      [&](int i) { return (a[i] - b[i]) * scale; });
}

}  // namespace bochner::toeplitz
