// Schur's recursion: the prediction-error filter and the determinant of a Toeplitz matrix.
//
// Step k takes the reflection r = -u[k] / v[k] of two generators, and replaces them by
//
//   u + r v    and    v + r u, shifted up by one, with r entering at the bottom.
//
// After n steps the generators are exhausted, and their arrays hold the polynomials P and R of the
// steps' transfer matrix instead. A long run is therefore two short ones: the first half's
// polynomials carry the generators across it, and the product of the halves is that of the whole.
// With FFTs for both, that takes O(N log^2 N) (Ammar and Gragg).
//
// Rows 0 and 1 of workspace.left hold (u, v) on entry to a node and (P, R) on exit. R has the
// powers 1 to n, and stores the last at index 0, as a cyclic FFT requires.
#pragma once

#include "solver/toeplitz/plan.hpp"

namespace bochner::toeplitz {

/// The arguments of executor.run_leaf for one item. It performs `step_count` steps on arrays of at
/// least that length, updates the pivots, and calls store_result for every i below `size`.
struct Leaf {
  BOCHNER_HD Leaf(const ToeplitzWorkspace& workspace, int item, int first_step)
      : u(workspace.left.get_row(item, 0)),
        v(workspace.left.get_row(item, 1)),
        pivots(&workspace.get_state(item).pivots),
        size(workspace.plan.leaf_size) {
    const int remaining = workspace.problem(item).grid.length - 1 - first_step;
    step_count = remaining < 0 ? 0 : (remaining < size ? remaining : size);
  }

  /// Stores the final u[i] and v[i]. Steps past the end of a series have reflection 0, and would
  /// only have shifted v.
  BOCHNER_HD void store_result(int i, double u_i, double v_i) const {
    u[i + 1 == size ? 0 : i + 1] = i + 1 == size ? 1 : (i + 1 < step_count ? u_i : 0);
    const int power = i + 1 < step_count ? i + 1 - step_count + size : i + 1 - step_count;
    v[power == size ? 0 : power] = i < step_count ? v_i : 0;
  }

  double* u;
  double* v;
  Pivots* pivots;
  int size, step_count;
};

/// Pads the polynomials of a finished half to the size of its parent, and transforms them.
template <class Executor>
void transform_half(Executor& executor, const ToeplitzWorkspace& workspace, int size,
                    Rows spectra) {
  const int half_size = size / 2;
  executor.for_each_row(2, half_size, [=] BOCHNER_LAMBDA(const auto& group, int item, int row) {
    double* polynomial = workspace.left.get_row(item, row);
    group.for_each(half_size, [&](int i) { polynomial[half_size + i] = 0; });
    if (row == 1) {
      run_once(group, [&] {
        polynomial[half_size] = polynomial[0];
        polynomial[0] = 0;
      });
    }
  });
  executor.run_forward_fft(workspace.left, spectra, 2, size);
}

/// With (x, y) the spectra in rows 0 and 1, and (P, R) those of the first half in rows 2 and 3:
/// carries generators across that half, or multiplies the second half's polynomials by it.
template <bool is_generator_update, class Executor>
void apply_first_half(Executor& executor, const ToeplitzWorkspace& workspace, int size,
                      Rows spectra) {
  const int bin_count = size / 2 + 1;
  const double scale = 1.0 / size;
  executor.for_each_row(1, bin_count, [=] BOCHNER_LAMBDA(const auto& group, int item, int) {
    const Spectrum first = spectra.get_spectrum(item, 0);
    const Spectrum second = spectra.get_spectrum(item, 1);
    const Spectrum p_bins = spectra.get_spectrum(item, 2);
    const Spectrum r_bins = spectra.get_spectrum(item, 3);
    group.for_each(bin_count, [&](int k) {
      const double shift = 1 - 2 * (k & 1);  // z^(size / 2)
      const Complex x = first[k] * scale;
      const Complex y = second[k] * scale;
      const Complex p = p_bins[k];
      const Complex r = r_bins[k];
      first.set(k,
                is_generator_update ? p * x * shift + r.conj() * y : x * p + y.conj() * r * shift);
      second.set(k,
                 is_generator_update ? r * x * shift + p.conj() * y : y * p + x.conj() * r * shift);
    });
  });
  executor.run_inverse_fft(spectra, workspace.left, 2, size);
}

template <class Executor>
void run_schur_node(Executor& executor, const ToeplitzWorkspace& workspace, int level,
                    int first_step) {
  if (level == 0) {
    executor.run_leaf(workspace, first_step);
    return;
  }
  const int size = workspace.plan.leaf_size << level;
  const Rows spectra = workspace.get_node_spectra(level);
  executor.run_forward_fft(workspace.left, spectra, 2, size);
  run_schur_node(executor, workspace, level - 1, first_step);
  transform_half(executor, workspace, size, spectra.skip_rows(2));
  apply_first_half<true>(executor, workspace, size, spectra);
  run_schur_node(executor, workspace, level - 1, first_step + size / 2);
  transform_half(executor, workspace, size, spectra);
  apply_first_half<false>(executor, workspace, size, spectra);
}

/// Computes each item's initial state and generators from its coefficients.
template <class Executor>
BOCHNER_STAGE void initialise_generators(Executor& executor, const ToeplitzWorkspace& workspace) {
  const int step_count = workspace.plan.leaf_size << workspace.plan.level_count;
  executor.tabulate_lags(workspace, 0, workspace.plan.length, workspace.right);
  executor.for_each_row(1, step_count, [=] BOCHNER_LAMBDA(const auto& group, int item, int) {
    const double* table = workspace.right.get_row(item);
    const int count = workspace.problem(item).grid.length - 1;
    const double diagonal = table[0] + workspace.coefficients(item).noise();
    const double scale = 1 / diagonal;
    fill_row(group, workspace.left.get_row(item, 0), count, step_count,
             [&](int i) { return table[i + 1] * scale; });
    fill_row(group, workspace.left.get_row(item, 1), count, step_count,
             [&](int i) { return table[i] * scale; });
    run_once(group, [&] {
      workspace.left.get_row(item, 1)[0] = 1;
      workspace.get_state(item) = {diagonal, {}};
    });
  });
}

/// Computes each item's pivots, and the (P, R) of all its steps.
template <class Executor>
void run_recursion(Executor& executor, const ToeplitzWorkspace& workspace) {
  initialise_generators(executor, workspace);
  run_schur_node(executor, workspace, workspace.plan.level_count, 0);
}

template <class Executor>
BOCHNER_STAGE void transform_filters(Executor& executor, const ToeplitzWorkspace& workspace) {
  executor.run_forward_fft(workspace.filters, workspace.filter_spectra, 3,
                           workspace.plan.get_full_size());
}

/// Computes workspace.filters and workspace.filter_spectra from (P, R).
template <class Executor>
BOCHNER_STAGE void compute_filters(Executor& executor, const ToeplitzWorkspace& workspace) {
  const int step_count = workspace.plan.leaf_size << workspace.plan.level_count;
  const int full_size = workspace.plan.get_full_size();
  executor.for_each_row(1, full_size, [=] BOCHNER_LAMBDA(const auto& group, int item, int) {
    const int length = workspace.problem(item).grid.length;
    double* p = workspace.left.get_row(item, 0);
    double* r = workspace.left.get_row(item, 1);
    double* a = workspace.filters.get_row(item, 0);
    run_once(group, [&] {  // Undo the cyclic storage.
      p[step_count] = r[step_count + 1] = 0;
      r[step_count] = r[0];
    });
    fill_row(group, a, length, full_size, [&](int i) { return p[i] + r[step_count + 1 - i]; });
    fill_row(group, workspace.filters.get_row(item, 1), length + 1, full_size,
             [&](int i) { return a[length - i]; });
    fill_row(group, workspace.filters.get_row(item, 2), length, full_size,
             [&](int i) { return (length - 2 * i) * a[i]; });
  });
  transform_filters(executor, workspace);
}

}  // namespace bochner::toeplitz
