// The entry points of the CUDA back end, a module that is loaded on demand.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "bochner/compute.hpp"
#include "optimiser/batch_optimiser.hpp"

namespace bochner {

struct CudaModule {
  /// As bochner::devices(), without the CPU.
  std::vector<DeviceInfo> (*list_devices)();
  /// The index of the calling thread's current GPU, or 0 if there is none.
  int (*get_current_gpu)();
  /// Relative to an H100, or 1 if unknown. Creates no context.
  double (*get_fp64_throughput)(int gpu);
  /// Creates the GPU's context, checks that the kernels load, and returns its free memory in bytes.
  /// Throws InputError for an invalid index, DeviceError or MemoryError.
  std::size_t (*open_gpu)(int gpu);
  /// For a GPU that has been opened. Uses the stream and the memory budget of `options`; a budget
  /// of 0 is most of the free memory. Any thread may call or destroy the result. Throws DeviceError
  /// or MemoryError.
  std::unique_ptr<Backend> (*make_backend)(int gpu, const ComputeOptions& options);
};

extern "C" BOCHNER_API const CudaModule* bochner_cuda_module();

}  // namespace bochner
