#include "runtime/memory.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/memory.hpp"

namespace bochner::gpu {
namespace {

constexpr std::size_t slab_growth_factor = 4;
/// The libraries need some of the rest.
constexpr double usable_fraction_of_free_memory = 0.8;
/// A growing workspace at least doubles, until it has this size.
constexpr std::size_t max_speculative_bytes = std::size_t{256} << 20;

}  // namespace

void FreeMemory::operator()(std::byte* memory) const noexcept {
  kind == MemoryKind::device ? cudaFree(memory) : cudaFreeHost(memory);
}

Allocation allocate_memory(MemoryKind kind, std::size_t byte_count) {
  void* memory = nullptr;
  if (kind == MemoryKind::device) {
    check_status(cudaMalloc(&memory, byte_count), fmt::format("allocating {} bytes", byte_count));
  } else {
    check_status(cudaMallocHost(&memory, byte_count),
                 fmt::format("allocating {} bytes of pinned host memory", byte_count));
  }
  return {static_cast<std::byte*>(memory), {kind}};
}

std::byte* Arena::allocate_bytes(std::size_t byte_count) {
  if (byte_count == 0) {
    return nullptr;
  }
  byte_count = round_up(byte_count, alignment);
  // The end of a slab stays unused, which separates it from a slab at the next address.
  auto slab = std::ranges::find_if(
      slabs_, [&](const Slab& other) { return other.used_size + byte_count < other.size; });
  if (slab == slabs_.end()) {
    std::erase_if(slabs_, [&](const Slab& other) {  // Superseded slabs of single requests.
      return other.used_size == 0 && other.size > max_slab_size_;
    });
    const std::size_t size = std::max(next_slab_size_, byte_count + alignment);
    slab = slabs_.insert(slabs_.end(), {allocate_memory(kind_, size), size, 0});
    next_slab_size_ = std::min(slab_growth_factor * size, max_slab_size_);
  }
  std::byte* memory = slab->memory.get() + slab->used_size;
  slab->used_size += byte_count;
  return memory;
}

void Arena::reset() {
  for (Slab& slab : slabs_) {
    slab.used_size = 0;
  }
}

Workspace::Workspace(std::size_t budget) : budget_(budget) { update_limit(); }

std::size_t Workspace::get_chunk_limit() const {
  return scale_bytes(limit_, 1 - slot_memory_fraction - transfer_memory_fraction);
}

void Workspace::check_item(std::size_t item_bytes, const MemoryDemand& demand) const {
  if (item_bytes > limit_) {
    const double fraction = static_cast<double>(limit_) / static_cast<double>(item_bytes);
    throw MemoryError(
        fmt::format("the {} solver needs {} of GPU memory for {} {}, but {} {}, which is enough "
                    "for about {:.0f}",
                    demand.solver, format_bytes(static_cast<double>(item_bytes)), demand.count,
                    demand.unit, limit_ == budget_ ? "the memory budget is" : "the GPU can spare",
                    format_bytes(static_cast<double>(limit_)),
                    std::floor(demand.count * std::pow(fraction, 1 / demand.exponent))));
  }
}

void Workspace::update_limit() {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check_status(cudaMemGetInfo(&free_bytes, &total_bytes), "querying the free memory");
  limit_ = std::max(memory_.size(),
                    scale_bytes(free_bytes + memory_.size(), usable_fraction_of_free_memory));
  limit_ = budget_ > 0 ? std::min(budget_, limit_) : limit_;
}

std::size_t Workspace::find_capacity(std::size_t item_bytes, const MemoryDemand& demand) {
  if (has_reached_limit_ && item_bytes <= memory_.size()) {
    return memory_.size();
  }
  update_limit();
  check_item(item_bytes, demand);
  return std::max({item_bytes, get_chunk_limit(), memory_.size()});
}

void Workspace::grow(std::size_t byte_count, std::size_t capacity, bool is_limited) {
  has_reached_limit_ = false;
  if (is_limited) {
    memory_.reserve(capacity);
  } else if (byte_count > memory_.size()) {
    memory_.reserve(
        std::max(byte_count, std::min({2 * memory_.size(), max_speculative_bytes, capacity})));
  }
  has_reached_limit_ = is_limited;
}

}  // namespace bochner::gpu
