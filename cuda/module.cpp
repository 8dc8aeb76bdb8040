// The module's entry point, and the detection of usable GPUs.
#include <fmt/format.h>

#include "backend.hpp"
#include "kernel_check.hpp"
#include "optimiser/cuda_module.hpp"
#include "runtime/check.hpp"
#include "runtime/current_device.hpp"

namespace bochner::gpu {
namespace {

constexpr int min_major_capability = 8;

std::string format_version(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

DeviceInfo describe_failure(cudaError_t status) {
  cudaGetLastError();
  std::string reason = cudaGetErrorString(status);
  int driver_version = 0;
  if (status == cudaErrorNoDevice) {
    reason = "no NVIDIA GPU is present, or CUDA_VISIBLE_DEVICES hides them all";
  } else if (cudaDriverGetVersion(&driver_version) != cudaSuccess || driver_version == 0) {
    reason = "no NVIDIA driver is installed";
  } else if (status == cudaErrorInsufficientDriver) {
    reason =
        fmt::format("the NVIDIA driver is too old: it supports CUDA {}, and this build needs {}",
                    format_version(driver_version), format_version(CUDART_VERSION));
  }
  return {Device::cuda, false, reason};
}

DeviceInfo describe_gpu(int gpu) {
  cudaDeviceProp properties{};
  int mode = cudaComputeModeDefault;
  for (const cudaError_t status : {cudaGetDeviceProperties(&properties, gpu),
                                   cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, gpu)}) {
    if (status != cudaSuccess) {
      return describe_failure(status);
    }
  }
  const std::string description =
      fmt::format("{}, {:.0f} GiB, compute capability {}.{}", properties.name,
                  static_cast<double>(properties.totalGlobalMem) / (1 << 30), properties.major,
                  properties.minor);
  if (properties.major < min_major_capability) {
    return {Device::cuda, false,
            fmt::format("{}: {}.0 or later is needed", description, min_major_capability)};
  }
  if (mode == cudaComputeModeProhibited) {
    return {Device::cuda, false, description + ": its compute mode prohibits use"};
  }
  return {Device::cuda, true, description};
}

/// Returns cudaErrorNoDevice instead of a count of 0.
cudaError_t count_gpus(int& count) {
  const cudaError_t status = cudaGetDeviceCount(&count);
  return status == cudaSuccess && count == 0 ? cudaErrorNoDevice : status;
}

std::vector<DeviceInfo> list_devices() {
  int count = 0;
  if (const cudaError_t status = count_gpus(count); status != cudaSuccess) {
    return {describe_failure(status)};
  }
  std::vector<DeviceInfo> result;
  result.reserve(count);
  for (int gpu = 0; gpu < count; ++gpu) {
    result.push_back(describe_gpu(gpu));
  }
  return result;
}

double get_fp64_throughput(int gpu) {
  constexpr double h100_throughput = 132.0 / 2;  // Multiprocessors over the FP32 to FP64 ratio.
  int multiprocessor_count = 0;
  int fp32_to_fp64_ratio = 0;
  if (cudaDeviceGetAttribute(&multiprocessor_count, cudaDevAttrMultiProcessorCount, gpu) !=
          cudaSuccess ||
      cudaDeviceGetAttribute(&fp32_to_fp64_ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio,
                             gpu) != cudaSuccess) {
    cudaGetLastError();
    return 1;
  }
  return multiprocessor_count / h100_throughput / fp32_to_fp64_ratio;
}

std::size_t open_gpu(int gpu) {
  int count = 0;
  const cudaError_t status = count_gpus(count);
  if (status == cudaSuccess && (gpu < 0 || gpu >= count)) {
    throw InputError(
        fmt::format("there is no GPU {}: their numbers run from 0 to {}", gpu, count - 1));
  }
  const DeviceInfo info = status == cudaSuccess ? describe_gpu(gpu) : describe_failure(status);
  if (!info.usable) {
    throw DeviceError("the GPU cannot be used: " + info.description);
  }
  const DeviceScope scope(gpu);
  check_status(cudaSetDevice(gpu), fmt::format("opening GPU {}", gpu));
  check_kernels_load();
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check_status(cudaMemGetInfo(&free_bytes, &total_bytes), "querying the free memory");
  return free_bytes;
}

}  // namespace
}  // namespace bochner::gpu

extern "C" const bochner::CudaModule* bochner::bochner_cuda_module() {
  static constexpr CudaModule entry_points{gpu::list_devices, gpu::get_current_gpu,
                                           gpu::get_fp64_throughput, gpu::open_gpu,
                                           gpu::make_backend};
  return &entry_points;
}
