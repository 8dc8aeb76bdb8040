// Matrix products and Cholesky factorisation for small column-major matrices, without packing.
// Highway includes this file once for each instruction set, which requires this form of include
// guard.
#if defined(BOCHNER_STREAMING_ALGEBRA_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BOCHNER_STREAMING_ALGEBRA_INL
#undef BOCHNER_STREAMING_ALGEBRA_INL
#else
#define BOCHNER_STREAMING_ALGEBRA_INL
#endif

#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/simd-inl.hpp"
#include "solver/streaming/workspace.hpp"

HWY_BEFORE_NAMESPACE();
namespace bochner::cpu::HWY_NAMESPACE {

using streaming::Matrix;
using streaming::Product;
using streaming::Structure;
using streaming::tile_size;
using streaming::Update;

/// The size of the register tile of accumulators. Three vectors by four columns would just fit in
/// the 16 registers of AVX2, but GCC then spills one accumulator, which halves the speed.
constexpr int register_tile_vectors = lane_count == 4 ? 2 : 3;
constexpr int register_tile_columns = lane_count == 8 ? 8 : 4;

/// Computes a tile of `count` vectors by `register_tile_columns` columns of a product. The sum over
/// the inner index starts at `first_term`.
template <int count>
HWY_INLINE void multiply_tile(const Product& product, int row, int column, int first_term) {
  std::array<std::array<Vec, count>, register_tile_columns> sums;
#pragma GCC unroll 8
  for (int j = 0; j < register_tile_columns; ++j) {
    sums[j].fill(splat(0));
  }
  const double* left = product.left.column(0, first_term) + row;
  const double* right = &product.right(0, first_term, column);
  const Index left_step = product.left.column_stride;
  const Index right_step = product.right.row_stride;
  const Index right_column_stride = product.right.column_stride;
  for (int k = product.left.column_count - first_term; k > 0; --k) {
#pragma GCC unroll 8
    for (int j = 0; j < register_tile_columns; ++j) {
      const Vec multiplier = splat(right[j * right_column_stride]);
#pragma GCC unroll 3
      for (int v = 0; v < count; ++v) {
        sums[j][v] = hn::MulAdd(load(left + v * lane_count), multiplier, sums[j][v]);
      }
    }
    left += left_step;
    right += right_step;
  }
  double* result = product.result.column(0, column) + row;
  const Index result_stride = product.result.column_stride;
  const bool is_assignment = product.update == Update::assign;
  const Vec sign = splat(product.update == Update::subtract ? -1 : 1);
#pragma GCC unroll 8
  for (int j = 0; j < register_tile_columns; ++j) {
#pragma GCC unroll 3
    for (int v = 0; v < count; ++v) {
      double* entries = result + j * result_stride + v * lane_count;
      store(is_assignment ? sums[j][v] : hn::MulAdd(sums[j][v], sign, load(entries)), entries);
    }
  }
}

/// Requires `product.left` not to be transposed. Computes only the lower triangle of a symmetric
/// result.
HWY_NOINLINE inline void multiply_untransposed(const Product& product) {
  const bool is_lower =
      product.structure == Structure::lower || product.structure == Structure::symmetric;
  // Row groups are aligned to the last row, where a lower triangle is widest.
  for (int end = product.result.row_count; end > 0;) {
    // Splitting four vectors as 2 + 2 is faster than as 3 + 1.
    const int first =
        std::max(end - (end == 4 * lane_count ? 2 : register_tile_vectors) * lane_count, 0);
    for (int column = 0; column < (is_lower ? end : product.result.column_count);
         column += register_tile_columns) {
      const int row = is_lower ? std::max(first, column / lane_count * lane_count) : first;
      const int first_term = product.structure == Structure::triangular ? column : 0;
      if (end - row == register_tile_vectors * lane_count) {
        multiply_tile<register_tile_vectors>(product, row, column, first_term);
      } else if (end - row == 2 * lane_count) {
        multiply_tile<2>(product, row, column, first_term);
      } else {
        multiply_tile<1>(product, row, column, first_term);
      }
    }
    end = first;
  }
}

/// Transposes a 4 x 4 tile.
HWY_INLINE void transpose_tile(const double* source, Index source_stride, double* destination,
                               Index destination_stride) {
  using Double4 = double __attribute__((vector_size(4 * sizeof(double))));
  Double4 in[4];
#pragma GCC unroll 4
  for (int j = 0; j < 4; ++j) {
    std::memcpy(&in[j], source + j * source_stride, sizeof(Double4));
  }
#pragma GCC unroll 2
  for (int odd = 0; odd < 2; ++odd) {
    const Double4 first = odd == 0 ? __builtin_shufflevector(in[0], in[1], 0, 4, 2, 6)
                                   : __builtin_shufflevector(in[0], in[1], 1, 5, 3, 7);
    const Double4 second = odd == 0 ? __builtin_shufflevector(in[2], in[3], 0, 4, 2, 6)
                                    : __builtin_shufflevector(in[2], in[3], 1, 5, 3, 7);
    const Double4 low = __builtin_shufflevector(first, second, 0, 1, 4, 5);
    const Double4 high = __builtin_shufflevector(first, second, 2, 3, 6, 7);
    std::memcpy(destination + odd * destination_stride, &low, sizeof(Double4));
    std::memcpy(destination + (odd + 2) * destination_stride, &high, sizeof(Double4));
  }
}

inline void transpose(const Matrix source, const Matrix destination) {
  for (int j = 0; j < source.column_count; j += tile_size) {
    for (int i = 0; i < source.row_count; i += 4) {
      for (int k = j; k < j + tile_size; k += 4) {
        transpose_tile(source.column(0, k) + i, source.column_stride, destination.column(0, i) + k,
                       destination.column_stride);
      }
    }
  }
}

/// Copies the lower triangle to the upper triangle.
inline void mirror_lower_triangle(const Matrix square) {
  for (int j = 0; j < square.column_count; j += tile_size) {
    for (int k = j; k < j + tile_size; ++k) {
      for (int i = k + 1; i < j + tile_size; ++i) {
        square.column(0, i)[k] = square.column(0, k)[i];
      }
    }
    const int rows_below = square.row_count - j - tile_size;
    transpose(square.slice_rows(j + tile_size, rows_below).slice_columns(j, tile_size),
              square.slice_rows(j, tile_size).slice_columns(j + tile_size, rows_below));
  }
}

/// Factorises the top 8 x 8 block of a panel of eight columns, and solves the rows below it.
HWY_INLINE void factorise_panel(const Matrix panel) {
  std::array<std::array<double, tile_size>, tile_size> top;
  std::array<double, tile_size> reciprocals;
#pragma GCC unroll 8
  for (int j = 0; j < tile_size; ++j) {
#pragma GCC unroll 8
    for (int i = j; i < tile_size; ++i) {
      double remainder = panel.column(0, j)[i];
#pragma GCC unroll 8
      for (int k = 0; k < j; ++k) {
        remainder -= top[k][i] * top[k][j];
      }
      if (i == j) {
        top[j][j] = std::sqrt(remainder);
        reciprocals[j] = top[j][j] * (1 / remainder);
      } else {
        top[j][i] = remainder * reciprocals[j];
      }
      panel.column(0, j)[i] = top[j][i];
    }
  }
  for (int i = tile_size; i < panel.row_count; i += lane_count) {
    std::array<Vec, tile_size> solved;
#pragma GCC unroll 8
    for (int j = 0; j < tile_size; ++j) {
      Vec remainder = load(panel.column(0, j) + i);
#pragma GCC unroll 8
      for (int k = 0; k < j; ++k) {
        remainder = hn::NegMulAdd(solved[k], splat(top[k][j]), remainder);
      }
      solved[j] = remainder * splat(reciprocals[j]);
      store(solved[j], panel.column(0, j) + i);
    }
  }
}

/// Replaces [C; V] by [L; V L^-T], where L L' = C. If `identity_follows`, the identity stored below
/// them is replaced by L^-T.
inline void factorise_stack(const Matrix stack, bool identity_follows) {
  for (int j = 0; j < stack.column_count; j += tile_size) {
    const Matrix trailing =
        stack.slice_rows(j, stack.row_count - j + (identity_follows ? j + tile_size : 0));
    const Matrix panel = trailing.slice_columns(j, tile_size);
    const Matrix factorised = trailing.slice_columns(0, j);
    if (j > 0) {
      multiply_untransposed(
          {panel, Update::subtract, factorised, factorised.slice_rows(0, tile_size).transposed()});
    }
    factorise_panel(panel);
  }
}

}  // namespace bochner::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
