// The inputs and outputs of one call. All copies go through pinned memory that outlives them, and
// adjacent ones are merged, so a call typically makes one upload and one download.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "runtime/memory.hpp"

namespace bochner::gpu {

/// A pinned array that the next flush copies to a device array.
template <class T>
struct Staged {
  T* host;
  T* device;
};

/// Every pointer that it returns is valid until `reset`.
class Transfers {
 public:
  Transfers(cudaStream_t stream, std::size_t max_slab_size);

  /// Starts a call. Synchronises only if an earlier copy may still be in progress.
  void reset();

  /// Uninitialised device memory.
  template <class T>
  T* allocate(std::size_t count) {
    return device_.allocate<T>(count);
  }

  /// The caller fills the host array before the next flush.
  template <class T>
  Staged<T> stage(std::size_t count) {
    return stage<T>(count, device_);
  }

  /// Returns the device address that holds `values` after the next flush.
  template <class T>
  T* upload(std::span<const T> values) {
    return upload(values, device_);
  }
  /// As above, for data that outlives the call.
  template <class T>
  T* upload(std::span<const T> values, Arena& destination) {
    const Staged<T> staged = stage<T>(values.size(), destination);
    std::ranges::copy(values, staged.host);
    return staged.device;
  }

  /// Queues the pending uploads. It must precede the kernels that read them.
  void flush();

  /// Returns the host array that holds the device array after the next `synchronise`.
  template <class T>
  std::span<const T> download(const T* device, std::size_t count) {
    T* host = pinned_.allocate<T>(count);
    add_copy(downloads_, device, host, count * sizeof(T));
    return {host, count};
  }

  /// Queues all pending copies, and waits for the stream.
  void synchronise();

 private:
  struct Copy {
    const std::byte* source;
    std::byte* destination;
    std::size_t byte_count;
  };

  template <class T>
  Staged<T> stage(std::size_t count, Arena& destination) {
    const Staged<T> staged{pinned_.allocate<T>(count), destination.allocate<T>(count)};
    add_copy(uploads_, staged.host, staged.device, count * sizeof(T));
    return staged;
  }

  void add_copy(std::vector<Copy>& copies, const void* source, void* destination,
                std::size_t byte_count);
  void queue_copies(std::vector<Copy>& copies, cudaMemcpyKind direction);

  cudaStream_t stream_;
  Arena pinned_, device_;
  std::vector<Copy> uploads_, downloads_;
  bool has_unfinished_copies_ = false;
};

}  // namespace bochner::gpu
