// Memory that is allocated once and reused: buffers, arenas and the solvers' workspace.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "core/portable.hpp"
#include "runtime/check.hpp"

namespace bochner::gpu {

enum class MemoryKind { device, pinned };

struct FreeMemory {
  MemoryKind kind;

  void operator()(std::byte* memory) const noexcept;
};
using Allocation = std::unique_ptr<std::byte, FreeMemory>;

/// Uninitialised. Freeing it synchronises the device.
Allocation allocate_memory(MemoryKind kind, std::size_t byte_count);

/// An uninitialised device array that only grows. Growing discards its content.
template <class T>
class Buffer {
 public:
  T* reserve(std::size_t count) {
    if (count > size_) {
      memory_.reset();
      size_ = 0;
      memory_ = allocate_memory(MemoryKind::device, count * sizeof(T));
      size_ = count;
    }
    return data();
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(memory_.get()); }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  Allocation memory_;
  std::size_t size_ = 0;
};

/// A bump allocator over a few slabs of geometrically growing size. Pointers stay valid until
/// `reset`, which retains the slabs. Two ranges are adjacent only if they are in the same slab.
class Arena {
 public:
  static constexpr std::size_t alignment = 16;

  /// Only a larger request gets a slab above `max_slab_size` bytes.
  Arena(MemoryKind kind, std::size_t first_slab_size, std::size_t max_slab_size)
      : kind_(kind),
        next_slab_size_(std::min(first_slab_size, max_slab_size)),
        max_slab_size_(max_slab_size) {}

  /// Returns null for 0 bytes.
  std::byte* allocate_bytes(std::size_t byte_count);

  template <class T>
  T* allocate(std::size_t count) {
    return reinterpret_cast<T*>(allocate_bytes(count * sizeof(T)));
  }

  void reset();

 private:
  struct Slab {
    Allocation memory;
    std::size_t size, used_size;
  };

  MemoryKind kind_;
  std::size_t next_slab_size_, max_slab_size_;
  std::vector<Slab> slabs_;
};

/// Assigns consecutive ranges to arrays. Without a base address it only measures them.
class Layout {
 public:
  explicit Layout(std::byte* base = nullptr) : base_(base) {}

  template <class T>
  T* allocate(Index count) {
    constexpr std::size_t alignment = 256;  // As cudaMalloc's, which the libraries assume.
    const std::size_t offset = round_up(byte_count_, alignment);
    byte_count_ = offset + static_cast<std::size_t>(count) * sizeof(T);
    return base_ == nullptr ? nullptr : reinterpret_cast<T*>(base_ + offset);
  }

  /// The bytes that lay_out(Layout&) allocates.
  template <class LayOut>
  static std::size_t measure(LayOut lay_out) {
    Layout layout;
    lay_out(layout);
    return layout.byte_count_;
  }

 private:
  std::byte* base_;
  std::size_t byte_count_ = 0;
};

/// Describes an item in a MemoryError. Its memory grows as `count` to about `exponent`.
struct MemoryDemand {
  std::string_view solver;
  int count;
  std::string_view unit;
  double exponent;
};

/// The scratch memory of all solvers of a back end, which use it in stream order.
class Workspace {
 public:
  /// A budget of 0 is most of the free memory.
  explicit Workspace(std::size_t budget);

  /// The memory that the back end may use, in bytes.
  [[nodiscard]] std::size_t get_limit() const { return limit_; }
  /// The part of the limit for a chunk of several items. One item may take the whole limit.
  [[nodiscard]] std::size_t get_chunk_limit() const;

  /// Throws MemoryError if `item_bytes` exceeds the limit.
  void check_item(std::size_t item_bytes, const MemoryDemand& demand) const;

  /// Grows to hold as many of `item_count` items as the limit allows, and returns the size of even
  /// chunks. lay_out(Layout&, count) allocates the arrays of a chunk. Throws as check_item.
  template <class LayOut>
  int reserve_chunk(int item_count, LayOut lay_out, const MemoryDemand& demand) {
    const auto count_bytes = [&](int count) {
      return Layout::measure([&](Layout& layout) { lay_out(layout, count); });
    };
    if (count_bytes(item_count) <= memory_.size()) {
      return item_count;
    }
    const std::size_t capacity = find_capacity(count_bytes(1), demand);
    int chunk_size = 1;
    for (int upper_bound = item_count; chunk_size < upper_bound;) {
      const int middle = upper_bound - (upper_bound - chunk_size) / 2;
      if (count_bytes(middle) <= capacity) {
        chunk_size = middle;
      } else {
        upper_bound = middle - 1;
      }
    }
    grow(count_bytes(chunk_size), capacity, chunk_size < item_count);
    return divide_up(item_count, divide_up(item_count, chunk_size));
  }

  [[nodiscard]] Layout make_layout() const { return Layout(memory_.data()); }

 private:
  void update_limit();
  /// The most bytes that a chunk may take.
  std::size_t find_capacity(std::size_t item_bytes, const MemoryDemand& demand);
  void grow(std::size_t byte_count, std::size_t capacity, bool is_limited);

  std::size_t budget_;
  std::size_t limit_ = 0;
  /// Once set, a steady loop of chunks neither queries the free memory nor allocates.
  bool has_reached_limit_ = false;
  Buffer<std::byte> memory_;
};

/// The fractions of Workspace::get_limit for optimiser slots and for the inputs and outputs of a
/// call. Solver chunks get the rest.
inline constexpr double slot_memory_fraction = 0.25;
inline constexpr double transfer_memory_fraction = 0.125;

inline std::size_t scale_bytes(std::size_t byte_count, double fraction) {
  return static_cast<std::size_t>(fraction * static_cast<double>(byte_count));
}

}  // namespace bochner::gpu
