// The runtime API cannot tell a thread that uses GPU 0 from one that has no context, and
// cudaSetDevice(0) would create a context there. The driver API can.
#include "runtime/current_device.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <optional>

namespace bochner::gpu {
namespace {

constexpr const char* driver_name = "libcuda.so.1";

/// Functions of the driver API. Each returns 0 on success.
struct Driver {
  int (*get_context)(void** context);
  int (*set_context)(void* context);
  int (*get_primary_context_state)(int gpu, unsigned* flags, int* is_active);
};

/// The file of an installed driver is named libcuda.so.<driver version>. That of a link-time stub
/// or of a simulator is not, and its functions may abort.
bool is_installed_driver(void* library) {
  const link_map* entry = nullptr;
  if (dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&entry)) != 0) {
    return false;
  }
  std::error_code error;
  return std::filesystem::canonical(entry->l_name, error).filename() != driver_name && !error;
}

/// Null unless an installed driver is loaded. The module does not link it, so that it also loads on
/// machines that have none. Call it after a runtime function.
const Driver* find_driver() {
  static const std::optional<Driver> driver = []() -> std::optional<Driver> {
    void* library = dlopen(driver_name, RTLD_LAZY | RTLD_NOLOAD);
    Driver functions{};
    const auto resolve = [&]<class Function>(Function& function, const char* name) {
      function = reinterpret_cast<Function>(dlsym(library, name));
      return function != nullptr;
    };
    if (library != nullptr && is_installed_driver(library) &&
        resolve(functions.get_context, "cuCtxGetCurrent") &&
        resolve(functions.set_context, "cuCtxSetCurrent") &&
        resolve(functions.get_primary_context_state, "cuDevicePrimaryCtxGetState")) {
      return functions;
    }
    return std::nullopt;
  }();
  return driver ? &*driver : nullptr;
}

bool query_context(void** context) {
  const Driver* driver = find_driver();
  return driver != nullptr && driver->get_context(context) == 0;
}

bool has_primary_context(int gpu) {
  unsigned flags = 0;
  int is_active = 0;
  return find_driver()->get_primary_context_state(gpu, &flags, &is_active) == 0 && is_active != 0;
}

void clear_error(cudaError_t status) {
  if (status != cudaSuccess) {
    cudaGetLastError();
  }
}

}  // namespace

int get_current_gpu() {
  int gpu = 0;
  clear_error(cudaGetDevice(&gpu));
  void* context = nullptr;
  return query_context(&context) && context == nullptr ? 0 : gpu;
}

DeviceScope::DeviceScope(int gpu) {
  clear_error(cudaGetDevice(&previous_gpu_));
  if (previous_gpu_ != gpu) {
    has_switched_ = true;
    is_context_known_ = query_context(&previous_context_);
    clear_error(cudaSetDevice(gpu));
  }
}

DeviceScope::~DeviceScope() {
  if (!has_switched_) {
    return;
  }
  if (!is_context_known_ || has_primary_context(previous_gpu_)) {
    clear_error(cudaSetDevice(previous_gpu_));
  }
  if (is_context_known_) {
    find_driver()->set_context(previous_context_);
  }
}

}  // namespace bochner::gpu
