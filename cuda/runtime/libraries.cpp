#include "runtime/libraries.hpp"

namespace bochner::gpu {

void check_status(cublasStatus_t status, std::string_view operation) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw_cuda_error(operation, cublasGetStatusString(status),
                     status == CUBLAS_STATUS_ALLOC_FAILED);
  }
}

void check_status(cusolverStatus_t status, std::string_view operation) {
  if (status != CUSOLVER_STATUS_SUCCESS) {
    throw_cuda_error(operation, "cuSOLVER status " + std::to_string(status),
                     status == CUSOLVER_STATUS_ALLOC_FAILED);
  }
}

Libraries::Libraries(cudaStream_t stream) : stream_(stream) {
  cublasHandle_t handle = nullptr;
  check_status(cublasCreate(&handle), "opening cuBLAS");
  blas_.reset(handle);
  check_status(cublasSetStream(handle, stream), "opening cuBLAS");
}

cusolverDnHandle_t Libraries::get_solver() {
  if (!solver_) {
    cusolverDnHandle_t handle = nullptr;
    check_status(cusolverDnCreate(&handle), "opening cuSOLVER");
    solver_.reset(handle);
    check_status(cusolverDnSetStream(handle, stream_), "opening cuSOLVER");
  }
  return solver_.get();
}

cusolverDnParams_t Libraries::get_solver_options() {
  if (!solver_options_) {
    cusolverDnParams_t options = nullptr;
    check_status(cusolverDnCreateParams(&options), "opening cuSOLVER");
    solver_options_.reset(options);
  }
  return solver_options_.get();
}

}  // namespace bochner::gpu
