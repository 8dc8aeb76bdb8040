// The narrow steps of a blocked Cholesky elimination, which the dense and streaming solvers share.
#pragma once

#include <vector>

#include "runtime/context.hpp"
#include "runtime/libraries.hpp"

namespace bochner::gpu {

inline constexpr int panel_size = 64;

/// For each item, panel_size columns of a column-major matrix from their diagonal block down.
struct CholeskyPanels {
  double* corner;
  int leading;
  Index item_stride;
  int item_count;

  [[nodiscard]] BOCHNER_HD double& entry(int item, int row, int column) const {
    return corner[item * item_stride + Index{column} * leading + row];
  }
};

/// Its calls only queue work. A factorisation that fails leaves 0 or NaN on the diagonal.
class PanelFactoriser {
 public:
  PanelFactoriser(const Context& context, Libraries& libraries)
      : context_(context), libraries_(libraries) {}

  /// The lower triangle of each diagonal block becomes its Cholesky factor.
  void factorise(const CholeskyPanels& panels);

  /// The same for whole matrices of this order, one at a time.
  void factorise_whole(const CholeskyPanels& matrices, int order);

  /// Multiplies the rows from `first_row` to `end_row` by the inverse transpose of the factor.
  void substitute(const CholeskyPanels& panels, int first_row, int end_row) const;

 private:
  const Context& context_;
  Libraries& libraries_;
  Buffer<double*> addresses_;
  Buffer<int> infos_;
  Buffer<std::byte> device_scratch_;
  std::vector<std::byte> host_scratch_;
};

}  // namespace bochner::gpu
