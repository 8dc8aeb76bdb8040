#include "streaming/algebra.hpp"

namespace bochner::gpu {
namespace {

using streaming::Matrix;
using streaming::Update;

cublasOperation_t operation(const Matrix& matrix) {
  return matrix.row_stride == 1 ? CUBLAS_OP_N : CUBLAS_OP_T;
}

int leading(const Matrix& matrix) {
  return static_cast<int>(std::max(matrix.row_stride, matrix.column_stride));
}

}  // namespace

void BlockAlgebra::multiply(const streaming::Product& product, int items) const {
  const auto& [result, update, left, right, structure] = product;
  const double sign = update == Update::subtract ? -1 : 1;
  const double kept = update == Update::assign ? 0 : 1;
  check_status(cublasDgemmStridedBatched(libraries_.get_blas(), operation(left), operation(right),
                                         result.row_count, result.column_count, left.column_count,
                                         &sign, left.data, leading(left), left.item_stride,
                                         right.data, leading(right), right.item_stride, &kept,
                                         result.data, leading(result), result.item_stride, items),
               "multiplying blocks");
}

void BlockAlgebra::factor(const streaming::StreamingWorkspace& workspace, bool inverse) {
  const int size = workspace.plan.block_size;
  for (int first = 0; first < size; first += panel_size) {
    const int next = first + panel_size;
    // Below this, the identity is still zero in the panel's columns.
    const int end_row = size + workspace.plan.row_count + (inverse ? next : 0);
    const CholeskyPanels panels{&workspace.stack(0, first, first), leading(workspace.stack),
                                workspace.stack.item_stride, workspace.batch.size};
    factoriser_.factorise(panels);
    factoriser_.substitute(panels, panel_size, end_row - first);
    if (next < size) {
      const Matrix below = workspace.stack.slice_rows(next, end_row - next);
      const Matrix solved = below.slice_columns(first, panel_size);
      multiply({below.slice_columns(next, size - next), Update::subtract, solved,
                solved.slice_rows(0, size - next).transposed()},
               workspace.batch.size);
    }
  }
}

}  // namespace bochner::gpu
