#include "cpu/dense.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "core/memory.hpp"
#include "cpu/gsm_pairs.hpp"
#include "cpu/lags.hpp"
#include "cpu/pairs.hpp"
#include "cpu/sweep.hpp"

namespace bochner::cpu {
namespace {

/// K is padded with an identity to whole panels. The border rows below it are 1, y and the basis.
enum BorderRow { ones_row, y_row, first_basis_row };

/// The kernel is tabulated by lag if there are at least this many matrix entries per grid point.
/// The work per pair is then independent of the component count.
constexpr Index min_entries_per_lag = 16;

/// The dimensions of a problem, and the offsets of its arrays in the scratch memory.
struct Layout {
  explicit Layout(const ProblemView& problem)
      : pivot_panel_count(divide_up(problem.point_count, panel_height)),
        padded_count(pivot_panel_count * panel_height),
        panel_count(pivot_panel_count +
                    divide_up(first_basis_row + problem.basis_size, panel_height)),
        lag_count(problem.component_count > 0 &&
                          min_entries_per_lag * problem.grid.length <=
                              Index{problem.point_count} * problem.point_count
                      ? round_up(problem.grid.length, lag_block_size)
                      : 0),
        band_count(divide_up(pivot_panel_count, panels_per_band)),
        sizes{PanelMatrix::get_triangle_size(panel_count),
              get_sweep_scratch_size(panel_count),
              Points::get_storage_size(padded_count, problem.component_count),
              padded_count,
              padded_count,
              lag_count,
              GsmPoints::get_storage_size(padded_count, problem.gsm_component_count),
              GsmPoints::get_cache_size(padded_count, problem.gsm_component_count),
              Index{band_count} * problem.gsm_component_count * gsm_coefficient_count} {}

  enum Array {
    matrix,
    sweep_scratch,
    points,
    min_pivots,
    alpha,
    table,
    gsm_points,
    envelopes,
    gsm_sums,
    array_count
  };

  [[nodiscard]] Index get_offset(Array array) const {
    Index offset = 0;
    for (int previous = 0; previous < array; ++previous) {
      offset += sizes[previous];
    }
    return offset;
  }

  int pivot_panel_count, padded_count, panel_count, lag_count, band_count;
  std::array<Index, array_count> sizes;
};

/// Builds the covariance matrix of one item, and computes its gradient or its posterior.
class DenseItem {
 public:
  DenseItem(const ProblemView& problem, const double* coefficients, Scratch& scratch,
            int thread_count)
      : problem_(problem),
        coefficients_{coefficients, problem.component_count},
        layout_(problem),
        thread_count_(thread_count),
        memory_(scratch.reserve(layout_.get_offset(Layout::array_count))),
        matrix_{get_array(Layout::matrix)},
        points_{get_array(Layout::points), problem.point_count, layout_.padded_count},
        gsm_points_{
            get_array(Layout::gsm_points),
            problem.point_count,
            layout_.padded_count,
            problem.get_gsm_component(coefficients, 0),
            problem.gsm_component_count,
            layout_.sizes[Layout::envelopes] == 0 ? nullptr : get_array(Layout::envelopes)} {
    prepare_points(points_, problem.x, coefficients_);
    if (problem.gsm_component_count != 0) {
      prepare_gsm_points(gsm_points_, problem.x, problem.get_drift_table(), problem.point_count);
    }
    if (layout_.lag_count != 0) {
      tabulate_lags(problem, coefficients_, 0, problem.grid.length, get_array(Layout::table));
    }
    for_each_group(thread_count_, layout_.pivot_panel_count, [&](PanelRange range) {
      for (int p = range.first; p < range.end; ++p) {
        build_panel(p);
      }
    });
    build_border();
  }

  Outcome evaluate(MeanMode mode, MutableCoefficients gradient, std::vector<ComponentSums>& sums) {
    const double log_determinant =
        apply_sweep(matrix_, layout_.panel_count, layout_.pivot_panel_count,
                    get_array(Layout::min_pivots), get_array(Layout::sweep_scratch), thread_count_);
    const MeanProducts products{get_border_product(ones_row, ones_row),
                                get_border_product(y_row, ones_row),
                                get_border_product(y_row, y_row)};
    const double mean = products.choose_mean(problem_, mode, coefficients_.mean());
    const Outcome outcome = make_outcome(problem_.point_count, log_determinant, products, mean);
    if (outcome.status != Status::ok) {
      return outcome;
    }
    gradient.mean() = products.get_mean_derivative(mean);
    for (int k = 0; k < problem_.basis_size; ++k) {
      const int row = first_basis_row + k;
      const double projection =
          get_border_product(row, y_row) - mean * get_border_product(row, ones_row);
      gradient.weight(k) = (get_border_product(row, row) - projection * projection) / 2;
    }
    combine_border(mean);
    layout_.lag_count != 0 ? compute_gradient_by_lags(gradient)
                           : compute_gradient_by_pairs(gradient, sums);
    compute_gsm_gradient(problem_.get_gsm_component(gradient.data, 0));
    return outcome;
  }

  Status predict(const Targets& targets, Posterior& posterior) {
    if (!std::isfinite(factorise_cholesky(matrix_, layout_.pivot_panel_count,
                                          get_array(Layout::min_pivots)))) {
      return Status::not_positive_definite;
    }
    solve_triangular(matrix_, {layout_.pivot_panel_count, layout_.pivot_panel_count + 1}, matrix_,
                     layout_.pivot_panel_count);
    combine_border(coefficients_.mean());
    constexpr int group_size = panels_per_group * panel_height;
    const int count = static_cast<int>(targets.x.size());
    run_nested_tasks(thread_count_, divide_up(count, group_size), [&](int task) {
      predict_group(targets, task * group_size, std::min(group_size, count - task * group_size),
                    posterior);
    });
    return Status::ok;
  }

 private:
  [[nodiscard]] double* get_array(Layout::Array array) const {
    return memory_ + layout_.get_offset(array);
  }
  [[nodiscard]] double& border(int row, int index) const {
    return matrix_(layout_.padded_count + row, index);
  }
  /// The inner product of two border rows under K^-1, after the sweep. Requires row >= other.
  [[nodiscard]] double get_border_product(int row, int other) const {
    return -border(row, layout_.padded_count + other);
  }
  [[nodiscard]] PairPanel get_pair_panel(int p) const {
    return {points_, p * panel_height, points_, (p + 1) * panel_height, matrix_.column(p)};
  }

  /// Calls body(entry, lag) for each pair of points in `panel`, excluding padding.
  template <class Body>
  void for_each_grid_pair(const PairPanel& panel, const Body& body) const {
    const int* grid_index = problem_.grid.index;
    const int row_count = std::min(panel_height, problem_.point_count - panel.first_row);
    for (Index j = 0; j < std::min(panel.width, problem_.point_count); ++j) {
      for (int i = 0; i < row_count; ++i) {
        body(panel.entries[j * panel_height + i],
             std::abs(grid_index[panel.first_row + i] - grid_index[j]));
      }
    }
  }

  /// Adds the basis terms. `row_basis` holds `basis_size` arrays, `stride` elements apart.
  void add_basis(const PairPanel& panel, const double* row_basis, Index stride) const {
    const int row_count = std::min(panel_height, panel.rows.count - panel.first_row);
    for (Index k = 0; k < problem_.basis_size; ++k) {
      std::array<double, panel_height> weighted{};
      for (int i = 0; i < row_count; ++i) {
        weighted[i] =
            coefficients_.weight(static_cast<int>(k)) * row_basis[k * stride + panel.first_row + i];
      }
      for (Index j = 0; j < std::min(panel.width, problem_.point_count); ++j) {
        const double column = problem_.basis[k * problem_.point_count + j];
        for (int i = 0; i < panel_height; ++i) {
          panel.entries[j * panel_height + i] += weighted[i] * column;
        }
      }
    }
  }

  void build_panel(int p) const {
    const PairPanel panel = get_pair_panel(p);
    std::fill_n(panel.entries, panel.width * panel_height, 0.0);
    if (layout_.lag_count != 0) {
      const double* table = get_array(Layout::table);
      for_each_grid_pair(panel, [&](double& entry, int lag) { entry = table[lag]; });
    } else {
      add_stationary_components(panel, problem_.envelopes, coefficients_);
    }
    add_basis(panel, problem_.basis, problem_.point_count);
    if (problem_.gsm_component_count != 0) {
      add_gsm_components(gsm_points_, panel.first_row, gsm_points_, panel.width, panel.entries);
    }
    for (int i = panel.first_row; i < panel.width; ++i) {
      matrix_(i, i) +=
          i < problem_.point_count ? coefficients_.noise() + problem_.error_variance[i] : 1;
      get_array(Layout::min_pivots)[i] = min_relative_pivot * matrix_(i, i);
    }
  }

  void build_border() const {
    std::fill(matrix_.column(layout_.pivot_panel_count), matrix_.column(layout_.panel_count), 0.0);
    for (int j = 0; j < problem_.point_count; ++j) {
      border(ones_row, j) = 1;
      border(y_row, j) = problem_.y[j];
      for (int k = 0; k < problem_.basis_size; ++k) {
        border(first_basis_row + k, j) = problem_.basis[Index{k} * problem_.point_count + j];
      }
    }
  }

  /// Stores r = y - mean as transformed in the border: K^-1 r after a sweep, L^-1 r after a solve.
  void combine_border(double mean) const {
    double* alpha = get_array(Layout::alpha);
    for (int j = 0; j < layout_.padded_count; ++j) {
      alpha[j] = border(y_row, j) - mean * border(ones_row, j);
    }
  }

  /// Converts panel `p` from -K^-1 to W. The diagonal block stores both triangles, so it is halved.
  [[nodiscard]] PairPanel compute_weights(int p) const {
    const PairPanel panel = get_pair_panel(p);
    const double* alpha = get_array(Layout::alpha);
    std::array<double, panel_height> row_alpha{};
    std::copy_n(alpha + panel.first_row, panel_height, row_alpha.begin());
    for (Index j = 0; j < panel.width; ++j) {
      const double scale = j < panel.first_row ? -1 : -0.5;
      const double column_alpha = alpha[j];
      double* column = panel.entries + j * panel_height;
      for (int i = 0; i < panel_height; ++i) {
        column[i] = scale * (column[i] + row_alpha[i] * column_alpha);
      }
    }
    return panel;
  }

  void compute_gradient_by_lags(MutableCoefficients gradient) const {
    double* lag_sums = get_array(Layout::table);
    std::fill_n(lag_sums, layout_.lag_count, 0.0);
    for (int p = 0; p < layout_.pivot_panel_count; ++p) {
      for_each_grid_pair(compute_weights(p),
                         [&](double entry, int lag) { lag_sums[lag] += entry; });
    }
    lag_sums[0] *= 2;
    compute_lag_gradient(problem_, coefficients_, lag_sums, gradient);
  }

  void compute_gradient_by_pairs(MutableCoefficients gradient,
                                 std::vector<ComponentSums>& sums) const {
    // Each panel has separate sums, so that the summation order does not depend on the thread
    // count.
    const Index component_count = problem_.component_count;
    sums.assign(component_count * layout_.pivot_panel_count, {});
    for_each_group(thread_count_, layout_.pivot_panel_count, [&](PanelRange range) {
      for (int p = range.first; p < range.end; ++p) {
        sum_stationary_components(compute_weights(p), problem_.envelopes, coefficients_,
                                  sums.data() + p * component_count);
      }
    });
    for (int c = 0; c < component_count; ++c) {
      for (int p = 1; p < layout_.pivot_panel_count; ++p) {
        sums[c] += sums[p * component_count + c];
      }
      store_component_gradient(sums[c], c, coefficients_, gradient);
    }
    gradient.noise() = 0;
    for (int i = 0; i < problem_.point_count; ++i) {
      gradient.noise() += matrix_(i, i);
    }
  }

  /// The matrix must hold W.
  void compute_gsm_gradient(GsmComponentView<double> gradient) const {
    const int gsm_component_count = problem_.gsm_component_count;
    const GsmComponentView<double> sums{get_array(Layout::gsm_sums)};
    // The longest bands start first, for load balance.
    run_nested_tasks(gsm_component_count == 0 ? 1 : thread_count_,
                     layout_.band_count * gsm_component_count, [&](int task) {
                       sum_gsm_component(gsm_points_, task % gsm_component_count, matrix_,
                                         layout_.band_count - 1 - task / gsm_component_count,
                                         sums[task].data);
                     });
    for (int d = 0; d < gsm_component_count; ++d) {
      for (int i = 0; i < gsm_coefficient_count; ++i) {
        double sum = 0;
        for (int band = 0; band < layout_.band_count; ++band) {
          sum += sums[band * gsm_component_count + d].data[i];
        }
        gradient[d].data[i] = compute_gsm_derivative(gsm_points_.coefficients[d], i, sum);
      }
    }
  }

  void predict_group(const Targets& targets, int first, int count, Posterior& posterior) const {
    const int panel_count = divide_up(count, panel_height);
    const auto target_count = static_cast<Index>(targets.x.size());
    std::vector<double> point_memory(
        Points::get_storage_size(panel_count * panel_height, problem_.component_count));
    std::vector<double> row_memory(Index{panel_count} * panel_height * layout_.padded_count);
    const Points points{point_memory.data(), count, panel_count * panel_height};
    const PanelMatrix rows{row_memory.data(), Index{panel_height} * layout_.padded_count};
    prepare_points(points, &targets.x[first], coefficients_);
    std::vector<double> gsm_memory(
        GsmPoints::get_storage_size(points.padded_count, problem_.gsm_component_count));
    const GsmPoints gsm_targets{gsm_memory.data(), count, points.padded_count,
                                gsm_points_.coefficients, problem_.gsm_component_count};
    if (problem_.gsm_component_count != 0) {
      prepare_gsm_points(gsm_targets, &targets.x[first],
                         &targets.basis[problem_.basis_size * target_count + first], target_count);
    }
    for (int p = 0; p < panel_count; ++p) {
      const PairPanel panel{points, p * panel_height, points_, layout_.padded_count,
                            rows.column(p)};
      add_stationary_components(panel, problem_.envelopes, coefficients_);
      if (problem_.basis_size != 0) {
        add_basis(panel, &targets.basis[first], target_count);
      }
      if (problem_.gsm_component_count != 0) {
        add_gsm_components(gsm_targets, panel.first_row, gsm_points_, panel.width, panel.entries);
      }
    }
    solve_triangular(rows, {0, panel_count}, matrix_, layout_.pivot_panel_count);

    const double* whitened = get_array(Layout::alpha);
    for (int i = 0; i < count; ++i) {
      double mean = coefficients_.mean();
      double variance = coefficients_.get_total_variance() + gsm_targets.get_total_variance(i);
      for (int k = 0; k < problem_.basis_size; ++k) {
        const double value = targets.basis[k * target_count + first + i];
        variance += coefficients_.weight(k) * value * value;
      }
      const double* row = &rows(i, 0);
      for (Index j = 0; j < problem_.point_count; ++j) {
        mean += row[j * panel_height] * whitened[j];
        variance -= row[j * panel_height] * row[j * panel_height];
      }
      posterior.mean[first + i] = mean;
      posterior.variance[first + i] = std::max(variance, 0.0);
    }
  }

  const ProblemView& problem_;
  Coefficients coefficients_;
  Layout layout_;
  int thread_count_;
  double* memory_;
  PanelMatrix matrix_;
  Points points_;
  GsmPoints gsm_points_;
};

class DenseSolver final : public ItemSolver {
 public:
  Outcome evaluate(const ProblemView& problem, const double* coefficients, MeanMode mean,
                   double* gradient, int thread_count) override {
    return DenseItem(problem, coefficients, scratch_, thread_count)
        .evaluate(mean, {gradient, problem.component_count}, sums_);
  }

  Status predict(const ProblemView& problem, const double* coefficients, const Targets& targets,
                 Posterior& posterior, int thread_count) override {
    return DenseItem(problem, coefficients, scratch_, thread_count).predict(targets, posterior);
  }

 private:
  Scratch scratch_;
  std::vector<ComponentSums> sums_;
};

}  // namespace

std::unique_ptr<ItemSolver> make_dense_solver() { return std::make_unique<DenseSolver>(); }

double get_dense_workspace_bytes(const ProblemView& problem) {
  return static_cast<double>(Layout(problem).get_offset(Layout::array_count)) * sizeof(double);
}

}  // namespace bochner::cpu
