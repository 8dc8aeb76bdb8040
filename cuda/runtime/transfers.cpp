#include "runtime/transfers.hpp"

namespace bochner::gpu {
namespace {

constexpr std::size_t first_slab_size = std::size_t{2} << 20;

}  // namespace

Transfers::Transfers(cudaStream_t stream, std::size_t max_slab_size)
    : stream_(stream),
      // Host memory is not part of the device's budget.
      pinned_(MemoryKind::pinned, first_slab_size, std::max(first_slab_size, max_slab_size)),
      device_(MemoryKind::device, first_slab_size, max_slab_size) {}

void Transfers::reset() {
  if (has_unfinished_copies_) {  // The previous call threw.
    downloads_.clear();
    synchronise();
  }
  pinned_.reset();
  device_.reset();
}

void Transfers::flush() { queue_copies(uploads_, cudaMemcpyHostToDevice); }

void Transfers::synchronise() {
  flush();
  queue_copies(downloads_, cudaMemcpyDeviceToHost);
  check_status(cudaStreamSynchronize(stream_), "running kernels");
  has_unfinished_copies_ = false;
}

void Transfers::add_copy(std::vector<Copy>& copies, const void* source, void* destination,
                         std::size_t byte_count) {
  if (byte_count == 0) {
    return;
  }
  has_unfinished_copies_ = true;
  const Copy copy{static_cast<const std::byte*>(source), static_cast<std::byte*>(destination),
                  byte_count};
  if (!copies.empty()) {
    Copy& last = copies.back();
    const std::size_t offset = round_up(last.byte_count, Arena::alignment);
    if (last.source + offset == copy.source && last.destination + offset == copy.destination) {
      last.byte_count = offset + byte_count;
      return;
    }
  }
  copies.push_back(copy);
}

void Transfers::queue_copies(std::vector<Copy>& copies, cudaMemcpyKind direction) {
  for (const Copy& copy : copies) {
    check_status(
        cudaMemcpyAsync(copy.destination, copy.source, copy.byte_count, direction, stream_),
        "copying memory");
  }
  copies.clear();
}

}  // namespace bochner::gpu
