// Corrections that turn T, the stationary kernel and noise on the whole grid, into K.
//
// A basis term is a column of X whose coefficient has the term's weight as its prior variance. A
// gap is a unit column whose coefficient is unconstrained, which cancels any value at that index.
// With S = X' T^-1 X + diag(1 / weight) = R R', Woodbury's identity gives
//
//   K^-1 = T^-1 - C C',    C = T^-1 X R^-T,    log |K| = log |T| + log |S| + sum of log weight.
#pragma once

#include "solver/toeplitz/plan.hpp"

namespace bochner::toeplitz {

/// One item's [X y 1]' T^-1 [X y 1]. After elimination, row j below the correction count combines
/// the columns of T^-1 [X y 1] into column j of C, and the next row combines them into alpha.
struct MixingMatrix {
  BOCHNER_HD MixingMatrix(const ToeplitzWorkspace& workspace, int item)
      : data(workspace.mixing.get_row(item)), column_count(workspace.plan.get_column_count()) {}

  [[nodiscard]] BOCHNER_HD double* get_row(int i) const { return data + Index{i} * column_count; }
  /// Each correction's pivot, before its prior is added.
  [[nodiscard]] BOCHNER_HD double* get_data_pivots() const { return get_row(column_count); }

  double* data;
  int column_count;
};

/// The prior precision of a column's coefficient. Columns that only pad a batch are 0, and get 1.
BOCHNER_HD double get_prior_precision(const ToeplitzWorkspace& workspace, int item, int column) {
  const ProblemView& problem = workspace.problem(item);
  const int k = column - workspace.plan.gap_count;
  if (k < 0) {
    return column < problem.grid.length - problem.point_count ? 0 : 1;
  }
  // A weight of 0 is raised to a negligible one, at which the derivative is still defined.
  constexpr double min_weight = 1e-100;
  return k < problem.basis_size ? 1 / std::fmax(workspace.coefficients(item).weight(k), min_weight)
                                : 1;
}

/// The values at the points of a column that is not a gap's: null for the ones and for padding.
BOCHNER_HD const double* get_column_values(const ToeplitzWorkspace& workspace, int item,
                                           int column) {
  const ProblemView& problem = workspace.problem(item);
  const int k = column - workspace.plan.gap_count;
  if (k < problem.basis_size) {
    return problem.basis + Index{k} * problem.point_count;
  }
  return column == workspace.plan.get_correction_count() ? problem.y : nullptr;
}

/// Spreads a column that is not a gap's over the grid, and pads it with zeros to `size`.
template <class ThreadGroup>
BOCHNER_HD void spread_column(const ThreadGroup& group, const ToeplitzWorkspace& workspace,
                              int item, int column, double* out, int size) {
  const GridView grid = workspace.problem(item).grid;
  const int point_count = workspace.problem(item).point_count;
  const double* values = get_column_values(workspace, item, column);
  if (values == nullptr) {
    const double fill = column > workspace.plan.get_correction_count() ? 1 : 0;
    fill_row(group, out, grid.length, size, [&](int) { return fill; });
  } else if (point_count == grid.length) {
    fill_row(group, out, point_count, size, [&](int i) { return values[i]; });
  } else {
    group.for_each(point_count, [&](int i) { out[grid.index[i]] = values[i]; });
    group.for_each(grid.length - point_count, [&](int g) { out[grid.gaps[g]] = 0; });
    group.for_each(size - grid.length, [&](int i) { out[grid.length + i] = 0; });
  }
}

/// Row and column `column` of [X y 1]' T^-1 [X y 1], up to the diagonal. workspace.left holds
/// T^-1 [X y 1], and `scratch` is an unused row.
template <class ThreadGroup>
BOCHNER_HD void fill_products(const ThreadGroup& group, const ToeplitzWorkspace& workspace,
                              int item, int column, double* scratch) {
  const MixingMatrix matrix(workspace, item);
  const GridView grid = workspace.problem(item).grid;
  const int gap_count = grid.length - workspace.problem(item).point_count;
  const double* solved = workspace.left.get_row(item, column);
  group.for_each(column < workspace.plan.gap_count ? column + 1 : workspace.plan.gap_count,
                 [&](int g) {
                   matrix.get_row(g)[column] = matrix.get_row(column)[g] =
                       g < gap_count ? solved[grid.gaps[g]] : 0;
                 });
  if (column >= workspace.plan.gap_count) {
    spread_column(group, workspace, item, column, scratch, grid.length);
    for (int other = workspace.plan.gap_count; other <= column; ++other) {
      const double* other_solved = workspace.left.get_row(item, other);
      const double product =
          group.sum(grid.length, [&](int i) { return scratch[i] * other_solved[i]; });
      run_once(group,
               [&] { matrix.get_row(other)[column] = matrix.get_row(column)[other] = product; });
    }
  }
}

/// Eliminates the corrections in place, leaving the inverse of the unit triangular factor to the
/// left of each pivot. Returns their contribution to the log-determinant.
template <class ThreadGroup>
BOCHNER_HD double eliminate_corrections(const ThreadGroup& group,
                                        const ToeplitzWorkspace& workspace, int item) {
  const MixingMatrix matrix(workspace, item);
  double log_determinant = 0;
  for (int k = 0; k < workspace.plan.get_correction_count(); ++k) {
    double* pivot_row = matrix.get_row(k);
    const double precision = get_prior_precision(workspace, item, k);
    const double data_pivot = pivot_row[k];
    const double reciprocal = 1 / (data_pivot + precision);
    log_determinant += precision == 0 ? std::log(data_pivot) : std::log1p(data_pivot / precision);
    group.for_each(matrix.column_count - k, [&](int i) {
      matrix.get_row(k + i)[k] = i == 0 ? 1 : 0;
      if (i == 0) {
        matrix.get_data_pivots()[k] = data_pivot;
      }
    });
    group.for_each(matrix.column_count - k - 1, matrix.column_count, [&](int offset, int j) {
      const int i = k + 1 + offset;
      matrix.get_row(i)[j] -= pivot_row[i] * reciprocal * pivot_row[j];
    });
    const double scale = std::sqrt(reciprocal);
    group.for_each(k + 1, [&](int j) { pivot_row[j] *= scale; });
  }
  return log_determinant;
}

/// Writes the outcome, the mixing matrix, and the gradient of the mean and the basis weights.
/// Returns the quadratic form r' K^-1 r.
template <class ThreadGroup>
BOCHNER_HD double finalise_likelihood(const ThreadGroup& group, const ToeplitzWorkspace& workspace,
                                      int item) {
  const ProblemView& problem = workspace.problem(item);
  const ItemState state = workspace.get_state(item);
  const double log_determinant = problem.grid.length * std::log(state.diagonal) +
                                 state.pivots.get_log_determinant() +
                                 eliminate_corrections(group, workspace, item);
  const MixingMatrix matrix(workspace, item);
  const int y = workspace.plan.get_correction_count();
  const int ones = y + 1;
  const double* ones_row = matrix.get_row(ones);
  double* alpha = matrix.get_row(y);
  const MeanProducts products{ones_row[ones], ones_row[y], alpha[y]};
  const double mean =
      products.choose_mean(problem, workspace.batch.mean, workspace.coefficients(item).mean());
  group.for_each(matrix.column_count, [&](int j) {
    alpha[j] = j < y ? alpha[j] - mean * ones_row[j] : (j == ones ? -mean : 1);
  });

  const MutableCoefficients gradient = workspace.gradient(item);
  group.for_each(problem.basis_size, [&](int k) {
    // x' K^-1 x, arranged so that nothing large cancels, whether the weight is huge or tiny.
    const int column = workspace.plan.gap_count + k;
    const double precision = get_prior_precision(workspace, item, column);
    const double data_pivot = matrix.get_data_pivots()[column];
    double diagonal_term = data_pivot / (data_pivot + precision);
    for (int j = column + 1; j < y; ++j) {
      diagonal_term -= matrix.get_row(j)[column] * precision * matrix.get_row(j)[column];
    }
    const double projection = alpha[column] * precision;
    gradient.weight(k) = (diagonal_term * precision - projection * projection) / 2;
  });
  run_once(group, [&] {
    gradient.mean() = products.get_mean_derivative(mean);
    workspace.batch.outcome[item] =
        make_outcome(problem.point_count, log_determinant, products, mean);
  });
  return products.get_quadratic_form(mean);
}

/// Writes column `row` of [C alpha], padded with zeros.
template <class ThreadGroup>
BOCHNER_HD void mix_columns(const ThreadGroup& group, const ToeplitzWorkspace& workspace, int item,
                            int row, double* out) {
  const bool is_alpha = row == workspace.plan.get_correction_count();
  const double* weights = MixingMatrix(workspace, item).get_row(row);
  const int count = is_alpha ? row + 2 : row + 1;
  const int length = workspace.problem(item).grid.length;
  const auto get_column = [&](int j) { return workspace.left.get_row(item, j < count ? j : 0); };
  const auto get_weight = [&](int j) { return j < count ? weights[j] : 0; };
  // Four columns per pass avoid most of the traffic on `out`.
  for (int j = 0; j < count; j += 4) {
    const double *x0 = get_column(j), *x1 = get_column(j + 1), *x2 = get_column(j + 2),
                 *x3 = get_column(j + 3);
    const double w0 = get_weight(j), w1 = get_weight(j + 1), w2 = get_weight(j + 2),
                 w3 = get_weight(j + 3);
    const auto get_partial_sum = [&](int i) {
      return w0 * x0[i] + w1 * x1[i] + w2 * x2[i] + w3 * x3[i];
    };
    if (j == 0) {
      fill_row(group, out, length, workspace.plan.get_full_size(), get_partial_sum);
    } else {
      group.for_each(length, [&](int i) { out[i] += get_partial_sum(i); });
    }
  }
}

}  // namespace bochner::toeplitz
