// The streaming solver's matrix algebra, each call for one block of every item.
#pragma once

#include "panels/cholesky_panels.hpp"
#include "solver/streaming/workspace.hpp"

namespace bochner::gpu {

class BlockAlgebra {
 public:
  explicit BlockAlgebra(Context& context)
      : libraries_(context.get_libraries()), factoriser_(context, libraries_) {}

  /// Whole matrices, whatever their structure: cuBLAS has no batched symmetric products.
  void multiply(const streaming::Product& product, int items) const;

  /// As an executor's `factor`.
  void factor(const streaming::StreamingWorkspace& workspace, bool inverse);

 private:
  Libraries& libraries_;
  PanelFactoriser factoriser_;
};

}  // namespace bochner::gpu
