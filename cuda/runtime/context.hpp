#pragma once

#include <memory>

#include "bochner/compute.hpp"
#include "runtime/handle.hpp"
#include "runtime/memory.hpp"
#include "runtime/transfers.hpp"
#include "solver/gpu_tuning.hpp"

namespace bochner::gpu {

class Libraries;

/// The resources that all parts of one back end share. Its GPU must be current during every call.
class Context {
 public:
  Context(int gpu, const ComputeOptions& options);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  [[nodiscard]] int get_gpu() const { return gpu_; }
  [[nodiscard]] cudaStream_t get_stream() const { return stream_; }
  /// False if the stream is the caller's.
  [[nodiscard]] bool owns_stream() const { return owned_stream_ != nullptr; }
  [[nodiscard]] const GpuTuning& get_tuning() const { return tuning_; }
  /// The dynamic shared memory that one block may use, in bytes.
  [[nodiscard]] int get_max_shared_bytes() const { return max_shared_bytes_; }
  /// A call whose inputs and outputs exceed this many bytes is split.
  [[nodiscard]] std::size_t get_max_transfer_bytes() const;
  /// For arenas on the device: small enough that a partly used slab respects the memory limit.
  [[nodiscard]] std::size_t get_max_slab_size() const;

  [[nodiscard]] Workspace& get_workspace() { return workspace_; }
  [[nodiscard]] Transfers& get_transfers() { return transfers_; }
  /// Opened on first use.
  [[nodiscard]] Libraries& get_libraries();

  /// Starts a call, or one part of it: invalidates the arrays of get_transfers().
  void begin_call();
  /// Ends a call that returns with work still queued.
  void end_asynchronous_call();

 private:
  int gpu_;
  GpuTuning tuning_ = GpuTuning::from_environment();
  int max_shared_bytes_;
  Handle<cudaStream_t, cudaStreamDestroy> owned_stream_;
  cudaStream_t stream_;
  /// cudaStreamPerThread is a different stream on each thread. This event orders their calls.
  Handle<cudaEvent_t, cudaEventDestroy> previous_call_;
  Workspace workspace_;
  Transfers transfers_;
  std::unique_ptr<Libraries> libraries_;
};

}  // namespace bochner::gpu
