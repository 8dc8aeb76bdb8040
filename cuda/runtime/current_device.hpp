#pragma once

namespace bochner::gpu {

/// The calling thread's current GPU, or 0 if it has no context. Creates none.
int get_current_gpu();

/// Makes a GPU current for the lifetime of the object, and then restores the thread's previous
/// context without creating one. It never throws, so destructors can use it: if the switch fails,
/// so does the next CUDA call.
class DeviceScope {
 public:
  explicit DeviceScope(int gpu);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int previous_gpu_ = 0;
  bool has_switched_ = false;
  /// Whether the driver reported `previous_context_`, a CUcontext that may be null.
  bool is_context_known_ = false;
  void* previous_context_ = nullptr;
};

}  // namespace bochner::gpu
