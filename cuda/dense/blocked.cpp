#include "dense/blocked.hpp"

#include <algorithm>

namespace bochner::gpu {

// A panel of L gathers its updates from all earlier panels, and a panel of U scatters its own to
// all later ones: in those directions neither product meets the zero half of a triangle.
void BlockedInverter::factorise(const Factor& factor) {
  const int size = factor.size;
  prepare_factor(context_.get_stream(), factor);
  const bool is_whole =
      size / factor.batch.size >= context_.get_tuning().min_points_per_item_for_potrf;
  if (is_whole) {
    factoriser_.factorise_whole(factor.get_panels(0), size);
  }
  // Once L is known, only the rows of U are left to do.
  const auto rows_from = [&](int row) { return is_whole ? size : row; };
  for (int first = 0; first < size; first += factor.panel_width) {
    const Range panel{first, std::min(first + factor.panel_width, size)};
    eliminate(factor, {rows_from(first), size}, panel, {0, first});
    for (int column = first; column < panel.end; column += panel_size) {
      const Range block{column, column + panel_size};
      eliminate(factor, {rows_from(column), size + column}, block, {first, column});
      if (!is_whole) {
        factoriser_.factorise(factor.get_panels(column));
      }
      factoriser_.substitute(factor.get_panels(column), rows_from(block.end) - column,
                             size + panel_size);
    }
    eliminate(factor, {size, size + panel.end}, {panel.end, size}, panel);
  }
  finalise_factor(context_.get_stream(), factor);
}

void BlockedInverter::invert(const Factor& factor) {
  const int size = factor.size;
  solve_alpha(context_.get_stream(), factor);
  const int strip = factor.panel_width / 2;
  for (int first = 0; first < size; first += strip) {
    const int end = std::min(first + strip, size);
    multiply(factor, {size + first, size + end}, {size, size + end}, {first, size}, 1, 0,
             &factor.entry(0, first, 0));
  }
}

// L^-1 is the transpose of U, of which each panel is stored only down to its diagonal block.
void BlockedInverter::whiten(const Factor& factor, const double* columns, int count,
                             double* result) const {
  const double one = 1;
  const double zero = 0;
  const Index stride = Index{count} * factor.size;
  for (int first = 0; first < factor.size; first += factor.panel_width) {
    const int end = std::min(first + factor.panel_width, factor.size);
    check_status(
        cublasDgemmStridedBatched(libraries_.get_blas(), CUBLAS_OP_T, CUBLAS_OP_N, end - first,
                                  count, end, &one, &factor.upper(0, 0, first), factor.leading,
                                  factor.matrix_stride(), columns, factor.size, stride, &zero,
                                  result + first, factor.size, stride, factor.batch.size),
        "multiplying by a triangular matrix");
  }
}

/// In each stack S: S[rows, columns] -= S[rows, depth] L[columns, depth]'.
void BlockedInverter::eliminate(const Factor& factor, Range rows, Range columns,
                                Range depth) const {
  if (rows.size() > 0 && columns.size() > 0 && depth.size() > 0) {
    multiply(factor, rows, columns, depth, -1, 1, &factor.entry(0, rows.first, columns.first));
  }
}

/// In each stack S: result = keep result + scale S[left, depth] S[right, depth]'.
void BlockedInverter::multiply(const Factor& factor, Range left, Range right, Range depth,
                               double scale, double keep, double* result) const {
  const Index stride = factor.matrix_stride();
  check_status(cublasDgemmStridedBatched(
                   libraries_.get_blas(), CUBLAS_OP_N, CUBLAS_OP_T, left.size(), right.size(),
                   depth.size(), &scale, &factor.entry(0, left.first, depth.first), factor.leading,
                   stride, &factor.entry(0, right.first, depth.first), factor.leading, stride,
                   &keep, result, factor.leading, stride, factor.batch.size),
               "multiplying matrices");
}

}  // namespace bochner::gpu
