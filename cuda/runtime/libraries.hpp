// cuBLAS and cuSOLVER. Opening them takes longer than many fits, so they are opened on demand.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "runtime/check.hpp"
#include "runtime/handle.hpp"

namespace bochner::gpu {

void check_status(cublasStatus_t status, std::string_view operation);
void check_status(cusolverStatus_t status, std::string_view operation);

/// Handles bound to one stream.
class Libraries {
 public:
  explicit Libraries(cudaStream_t stream);

  [[nodiscard]] cublasHandle_t get_blas() const { return blas_.get(); }
  /// Opened on first use.
  cusolverDnHandle_t get_solver();
  cusolverDnParams_t get_solver_options();

 private:
  cudaStream_t stream_;
  Handle<cublasHandle_t, cublasDestroy> blas_;
  Handle<cusolverDnHandle_t, cusolverDnDestroy> solver_;
  Handle<cusolverDnParams_t, cusolverDnDestroyParams> solver_options_;
};

}  // namespace bochner::gpu
