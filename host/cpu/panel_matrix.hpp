// Matrices stored as panels of eight rows, and the steps of a Cholesky factorisation on them.
//
// Each column of a panel is one cache line, and the columns are contiguous. Products read this
// layout directly, without the packing that makes BLAS slow on small matrices. A symmetric matrix
// stores only its lower triangle.
#pragma once

#include <algorithm>

#include "core/parallel.hpp"
#include "core/portable.hpp"

namespace bochner::cpu {

inline constexpr int panel_height = 8;

/// The number of panels that the product kernel processes at once, and so the size of a parallel
/// task.
inline constexpr int panels_per_group = 3;

struct PanelMatrix {
  double* data;
  /// The distance between panels, in doubles. 0 denotes a packed lower triangle, in which panel p
  /// ends after its whole diagonal block, at column 8 (p + 1).
  Index stride = 0;

  [[nodiscard]] static constexpr Index get_triangle_size(Index panel_count) {
    return panel_count * (panel_count + 1) / 2 * panel_height * panel_height;
  }
  [[nodiscard]] double* column(int panel, int index = 0) const {
    return data + (stride != 0 ? panel * stride : get_triangle_size(panel)) +
           Index{index} * panel_height;
  }
  [[nodiscard]] double& operator()(int row, int index) const {
    return column(row / panel_height, index)[row % panel_height];
  }
};

struct PanelRange {
  int first, end;
};

/// Calls body(range) for fixed groups of panels. The longest start first, for load balance.
template <class Body>
void for_each_group(int thread_count, int panel_count, const Body& body) {
  run_nested_tasks(thread_count, divide_up(panel_count, panels_per_group), [&](int task) {
    const int end = panel_count - task * panels_per_group;
    body(PanelRange{std::max(end - panels_per_group, 0), end});
  });
}

/// Overwrites `triangle` with its Cholesky factor L, but stores 1 / L_ii on the diagonal. Returns
/// log |L L'|, or NaN if a pivot does not exceed its entry of `min_pivots`.
double factorise_cholesky(PanelMatrix triangle, int panel_count, const double* min_pivots);

/// rows := rows L^-T for the panels in `range`. `lower` is the factor L, of `panel_count` panels.
void solve_triangular(PanelMatrix rows, PanelRange range, PanelMatrix lower, int panel_count);

/// triangle -= update update' for the panels in `range`. `update` has `depth` columns.
void subtract_symmetric_product(PanelMatrix triangle, PanelRange range, PanelMatrix update,
                                int depth);

}  // namespace bochner::cpu
