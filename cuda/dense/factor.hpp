// The kernels of the blocked factorisation. Each item's matrix has the identity stacked below it,
// and the column operations that turn K into its Cholesky factor L turn the identity into
// U = L^-T. Then K^-1 = U U'.
#pragma once

#include "dense/chunk.hpp"
#include "panels/cholesky_panels.hpp"

namespace bochner::gpu {

/// A chunk whose `leading` is twice its `size`, a multiple of panel_size.
struct Factor : Chunk {
  /// A multiple of panel_size. Matrix products cover whole diagonal blocks of this order.
  int panel_width;
  /// The maximum count of right-hand sides.
  int vector_count;
  double* all_whitened;

  [[nodiscard]] CholeskyPanels get_panels(int column) const {
    return {&entry(0, column, column), leading, matrix_stride(), batch.size};
  }
  [[nodiscard]] BOCHNER_HD double& upper(int item, int row, int column) const {
    return entry(item, size + row, column);
  }
  /// L^-1 times a right-hand side. That of y ends as L^-1 (y - mean).
  [[nodiscard]] BOCHNER_HD double* whitened(int item, int vector) const {
    return all_whitened + (Index{item} * vector_count + vector) * size;
  }
};

/// Writes the identity, and all else that the libraries will read beside K.
void prepare_factor(cudaStream_t stream, const Factor& factor);

/// From L and U, writes the whitened vectors, the outcome and the gradients of the mean and the
/// basis weights.
void finalise_factor(cudaStream_t stream, const Factor& factor);

/// From U and the whitened residual.
void solve_alpha(cudaStream_t stream, const Factor& factor);

}  // namespace bochner::gpu
