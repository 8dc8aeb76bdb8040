#pragma once

#include <cuda_runtime_api.h>

#include <string>
#include <string_view>

#include "bochner/error.hpp"

namespace bochner::gpu {

/// `operation` is a phrase such as "creating a stream".
[[noreturn]] inline void throw_cuda_error(std::string_view operation, const std::string& reason,
                                          bool is_out_of_memory) {
  if (is_out_of_memory) {
    throw MemoryError("the GPU ran out of memory while " + std::string(operation));
  }
  throw DeviceError("CUDA failed while " + std::string(operation) + ": " + reason);
}

inline void check_status(cudaError_t status, std::string_view operation) {
  if (status != cudaSuccess) {
    cudaGetLastError();  // Otherwise the calling program would see this error as its own.
    throw_cuda_error(operation, cudaGetErrorString(status), status == cudaErrorMemoryAllocation);
  }
}

}  // namespace bochner::gpu
