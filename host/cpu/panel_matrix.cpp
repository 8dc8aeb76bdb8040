#include "cpu/panel_matrix.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/panel_matrix.cpp"
#include <hwy/foreach_target.h>  // Before anything that includes highway.h.

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bochner::cpu::HWY_NAMESPACE {

/// The accumulators, three vectors by this many columns, occupy three quarters of the registers.
constexpr int kernel_column_count = lane_count == 8 ? 8 : 4;
constexpr int vectors_per_panel = panel_height / lane_count;

template <int count>
using RowPointers = std::array<double*, count>;

/// Pointers to column `index` of `count` consecutive vectors of rows.
template <int count>
HWY_INLINE RowPointers<count> get_row_pointers(PanelMatrix matrix, int vector, int index) {
  RowPointers<count> rows{};
  for (int v = 0; v < count; ++v) {
    rows[v] = &matrix((vector + v) * lane_count, index);
  }
  return rows;
}

/// target -= left right' on eight columns, where `right` is one panel.
template <int count>
HWY_INLINE void subtract_product(RowPointers<count> target, RowPointers<count> left,
                                 const double* right, Index depth) {
  for (Index first = 0; first < panel_height; first += kernel_column_count) {
    std::array<std::array<Vec, count>, kernel_column_count> sums;
#pragma GCC unroll 8
    for (int j = 0; j < kernel_column_count; ++j) {
#pragma GCC unroll 3
      for (int v = 0; v < count; ++v) {
        sums[j][v] = splat(0);
        __builtin_prefetch(target[v] + (first + j) * panel_height, 1);
      }
    }
    for (Index k = 0; k < depth * panel_height; k += panel_height) {
#pragma GCC unroll 8
      for (int j = 0; j < kernel_column_count; ++j) {
        const Vec multiplier = splat(right[k + first + j]);
#pragma GCC unroll 3
        for (int v = 0; v < count; ++v) {
          sums[j][v] = hn::MulAdd(load(left[v] + k), multiplier, sums[j][v]);
        }
      }
    }
#pragma GCC unroll 8
    for (int j = 0; j < kernel_column_count; ++j) {
#pragma GCC unroll 3
      for (int v = 0; v < count; ++v) {
        double* entry = target[v] + (first + j) * panel_height;
        store(load(entry) - sums[j][v], entry);
      }
    }
  }
}

/// Multiplies eight columns of one vector of rows by the inverse transpose of a diagonal block.
HWY_INLINE void solve_diagonal_block(double* rows, const double* block) {
  std::array<Vec, panel_height> solved;
#pragma GCC unroll 8
  for (Index j = 0; j < panel_height; ++j) {
    Vec remainder = load(rows + j * panel_height);
#pragma GCC unroll 8
    for (Index k = 0; k < j; ++k) {
      remainder = hn::NegMulAdd(solved[k], splat(block[k * panel_height + j]), remainder);
    }
    solved[j] = remainder * splat(block[j * panel_height + j]);
    store(solved[j], rows + j * panel_height);
  }
}

/// Calls body.template operator()<count>(vector) for the panels in `range`, with count <= 3 vectors
/// of rows at a time.
template <class Body>
HWY_INLINE void for_each_vector_group(PanelRange range, const Body& body) {
  const int end = range.end * vectors_per_panel;
  int vector = range.first * vectors_per_panel;
  for (; vector + 3 <= end; vector += 3) {
    body.template operator()<3>(vector);
  }
  if (end - vector == 2) {
    body.template operator()<2>(vector);
  } else if (end - vector == 1) {
    body.template operator()<1>(vector);
  }
}

/// rows -= left right' on the block columns in `blocks`. Block b uses panel b of `right`.
void subtract_blocks(PanelMatrix rows, PanelRange range, PanelMatrix left, PanelMatrix right,
                     PanelRange blocks, int depth) {
  for_each_vector_group(range, [&]<int count>(int vector) HWY_ATTR {
    const RowPointers<count> left_rows = get_row_pointers<count>(left, vector, 0);
    for (int block = blocks.first; block < blocks.end; ++block) {
      subtract_product<count>(get_row_pointers<count>(rows, vector, block * panel_height),
                              left_rows, right.column(block), depth);
    }
  });
}

void solve_blocks(PanelMatrix rows, PanelRange range, PanelMatrix lower, PanelRange blocks) {
  for_each_vector_group(range, [&]<int count>(int vector) HWY_ATTR {
    const RowPointers<count> solved = get_row_pointers<count>(rows, vector, 0);
    for (int block = blocks.first; block < blocks.end; ++block) {
      const int index = block * panel_height;
      const RowPointers<count> next = get_row_pointers<count>(rows, vector, index);
      subtract_product<count>(next, solved, lower.column(block), index);
      for (double* vector_rows : next) {
        solve_diagonal_block(vector_rows, lower.column(block, index));
      }
    }
  });
}

/// Factorises one diagonal block. The entries above its diagonal are left unspecified.
double factorise_block(double* block, const double* min_pivots) {
  double log_determinant = 0;
  for (Index j = 0; j < panel_height; ++j) {
    double* column = block + j * panel_height;
    const double pivot = column[j];
    log_determinant += pivot > min_pivots[j] ? std::log(pivot) : NAN;
    const double reciprocal = 1 / std::sqrt(pivot);
    for (Index i = 0; i < panel_height; i += lane_count) {
      store(load(column + i) * splat(reciprocal), column + i);
    }
    for (Index k = j + 1; k < panel_height; ++k) {
      for (Index i = 0; i < panel_height; i += lane_count) {
        double* entries = block + k * panel_height + i;
        store(hn::NegMulAdd(load(column + i), splat(column[k]), load(entries)), entries);
      }
    }
    column[j] = reciprocal;
  }
  return log_determinant;
}

double factorise_panels(PanelMatrix triangle, int panel_count, const double* min_pivots) {
  double log_determinant = 0;
  for (int first = 0; first < panel_count && !std::isnan(log_determinant);
       first += panels_per_group) {
    const int end = std::min(first + panels_per_group, panel_count);
    solve_blocks(triangle, {first, end}, triangle, {0, first});
    for (int p = first; p < end; ++p) {
      const int index = p * panel_height;
      subtract_blocks(triangle, {p, p + 1}, triangle, triangle, {p, p + 1}, index);
      log_determinant += factorise_block(triangle.column(p, index), min_pivots + index);
      solve_blocks(triangle, {p + 1, end}, triangle, {p, p + 1});
    }
  }
  return log_determinant;
}

void subtract_panels(PanelMatrix triangle, PanelRange range, PanelMatrix update, int depth) {
  subtract_blocks(triangle, range, update, update, {0, range.first + 1}, depth);
  for (int p = range.first + 1; p < range.end; ++p) {
    subtract_blocks(triangle, {p, range.end}, update, update, {p, p + 1}, depth);
  }
}

}  // namespace bochner::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bochner::cpu {

HWY_EXPORT(factorise_panels);
HWY_EXPORT(solve_blocks);
HWY_EXPORT(subtract_panels);

double factorise_cholesky(PanelMatrix triangle, int panel_count, const double* min_pivots) {
  return HWY_DYNAMIC_DISPATCH(factorise_panels)(triangle, panel_count, min_pivots);
}

void solve_triangular(PanelMatrix rows, PanelRange range, PanelMatrix lower, int panel_count) {
  HWY_DYNAMIC_DISPATCH(solve_blocks)(rows, range, lower, {0, panel_count});
}

void subtract_symmetric_product(PanelMatrix triangle, PanelRange range, PanelMatrix update,
                                int depth) {
  HWY_DYNAMIC_DISPATCH(subtract_panels)(triangle, range, update, depth);
}

}  // namespace bochner::cpu
#endif
