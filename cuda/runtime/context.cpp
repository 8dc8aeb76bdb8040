#include "runtime/context.hpp"

#include <algorithm>

#include "runtime/libraries.hpp"

namespace bochner::gpu {
namespace {

/// An upper bound on the static shared memory of a kernel that also uses dynamic shared memory.
constexpr int static_shared_bytes = 1024;
constexpr std::size_t max_transfer_bytes = std::size_t{64} << 20;
constexpr std::size_t max_slab_size = std::size_t{256} << 20;
constexpr double max_slab_fraction = 1.0 / 32;

int query_max_shared_bytes(int gpu) {
  int byte_count = 0;
  check_status(cudaDeviceGetAttribute(&byte_count, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu),
               "querying the shared memory size");
  return byte_count - static_shared_bytes;
}

cudaStream_t create_stream() {
  cudaStream_t stream = nullptr;
  check_status(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return stream;
}

}  // namespace

Context::Context(int gpu, const ComputeOptions& options)
    : gpu_(gpu),
      max_shared_bytes_(query_max_shared_bytes(gpu)),
      owned_stream_(options.stream == nullptr ? create_stream() : nullptr),
      stream_(owns_stream() ? owned_stream_.get() : static_cast<cudaStream_t>(options.stream)),
      workspace_(options.memory_budget),
      transfers_(stream_, get_max_slab_size()) {}

Context::~Context() = default;

std::size_t Context::get_max_transfer_bytes() const {
  return std::min(max_transfer_bytes,
                  scale_bytes(workspace_.get_limit(), transfer_memory_fraction));
}

std::size_t Context::get_max_slab_size() const {
  return std::min(max_slab_size, scale_bytes(workspace_.get_limit(), max_slab_fraction));
}

Libraries& Context::get_libraries() {
  if (!libraries_) {
    libraries_ = std::make_unique<Libraries>(stream_);
  }
  return *libraries_;
}

void Context::begin_call() {
  if (previous_call_) {
    check_status(cudaStreamWaitEvent(stream_, previous_call_.get()), "waiting for an event");
  }
  transfers_.reset();
}

void Context::end_asynchronous_call() {
  if (stream_ != cudaStreamPerThread) {
    return;
  }
  if (!previous_call_) {
    cudaEvent_t event = nullptr;
    check_status(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    previous_call_.reset(event);
  }
  check_status(cudaEventRecord(previous_call_.get(), stream_), "recording an event");
}

}  // namespace bochner::gpu
