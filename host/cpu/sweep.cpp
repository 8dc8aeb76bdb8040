#include "cpu/sweep.hpp"

#include <algorithm>
#include <cmath>

namespace bochner::cpu {
namespace {

/// The number of pivot panels per step. More panels mean fewer passes over the matrix, but add a
/// fraction width / N to the flops.
int choose_step_width(int panel_count) {
  constexpr int max_small_panel_count = 40;
  constexpr int max_medium_panel_count = 200;
  return panel_count <= max_small_panel_count ? 4
                                              : (panel_count <= max_medium_panel_count ? 8 : 12);
}

/// The extra cache line prevents the panels of the update from mapping to the same cache sets.
Index get_update_stride(int width) { return Index{width * panel_height + 1} * panel_height; }

/// Moves panel `p` of the pivot columns to `update`, and zeroes the source. The pivot block is
/// replaced by -I, so that the same rank update also writes the swept rows and columns.
void extract_pivot_columns(PanelMatrix triangle, int p, PanelRange pivots, PanelMatrix update) {
  const int first = pivots.first * panel_height;
  const int width = (pivots.end - pivots.first) * panel_height;
  if (p >= pivots.end) {
    std::copy_n(triangle.column(p, first), width * panel_height, update.column(p));
    std::fill_n(triangle.column(p, first), width * panel_height, 0.0);
  } else if (p >= pivots.first) {
    std::fill_n(update.column(p), width * panel_height, 0.0);
    for (int row = p * panel_height; row < (p + 1) * panel_height; ++row) {
      update(row, row - first) = -1;
    }
  } else {
    for (int pivot = pivots.first; pivot < pivots.end; ++pivot) {
      double* mirrored = triangle.column(pivot, p * panel_height);
      double* block = update.column(p, pivot * panel_height - first);
      for (int j = 0; j < panel_height; ++j) {
        for (int i = 0; i < panel_height; ++i) {
          block[j * panel_height + i] = mirrored[i * panel_height + j];
        }
      }
      std::fill_n(mirrored, panel_height * panel_height, 0.0);
    }
  }
}

}  // namespace

Index get_sweep_scratch_size(int panel_count) {
  const int width = choose_step_width(panel_count);
  return PanelMatrix::get_triangle_size(width) + panel_count * get_update_stride(width);
}

double apply_sweep(PanelMatrix triangle, int panel_count, int pivot_panel_count,
                   const double* min_pivots, double* scratch, int thread_count) {
  const int max_width = choose_step_width(panel_count);
  const PanelMatrix lower{scratch};
  const PanelMatrix update{scratch + PanelMatrix::get_triangle_size(max_width),
                           get_update_stride(max_width)};
  double log_determinant = 0;
  for (int first = 0; first < pivot_panel_count; first += max_width) {
    const int width = std::min(max_width, pivot_panel_count - first);
    for (int p = 0; p < width; ++p) {
      double* source = triangle.column(first + p, first * panel_height);
      const int count = (p + 1) * panel_height * panel_height;
      std::copy_n(source, count, lower.column(p));
      std::fill_n(source, count, 0.0);
    }
    log_determinant += factorise_cholesky(lower, width, min_pivots + Index{first} * panel_height);
    if (std::isnan(log_determinant)) {
      break;
    }
    for_each_group(thread_count, panel_count, [&](PanelRange range) {
      for (int p = range.first; p < range.end; ++p) {
        extract_pivot_columns(triangle, p, {first, first + width}, update);
      }
      solve_triangular(update, range, lower, width);
    });
    for_each_group(thread_count, panel_count, [&](PanelRange range) {
      subtract_symmetric_product(triangle, range, update, width * panel_height);
    });
  }
  return log_determinant;
}

}  // namespace bochner::cpu
