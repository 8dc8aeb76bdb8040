#pragma once

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/portable.hpp"

namespace bochner {

/// Bytes that the process can still allocate: the minimum of the system's available memory and of
/// what remains under its cgroup limits and RLIMIT_AS. `root` is the directory that contains proc
/// and sys.
std::size_t get_available_memory(const std::filesystem::path& root = "/");

/// The memory limit in bytes: `budget` or, if that is 0, a fixed fraction of the available memory.
/// The system is not queried if `requested_bytes` is small.
double resolve_memory_limit(std::size_t budget, double requested_bytes);

/// Maps an element count to the bytes required. Must be non-decreasing.
using Footprint = std::function<double(std::size_t)>;

/// Throws a MemoryError which states the bytes that `operation` needs for `count` elements, and the
/// largest count that fits in `limit_bytes`. `element_name` is a plural, such as "points".
[[noreturn]] void throw_memory_error(std::string_view operation, std::size_t count,
                                     std::string_view element_name, double limit_bytes,
                                     const Footprint& get_bytes);

/// Calls throw_memory_error unless `count` elements fit in the available memory.
void require_memory(std::string_view operation, std::size_t count, std::string_view element_name,
                    const Footprint& get_bytes);

/// Formats with three significant digits, for example "1.5 GB".
std::string format_bytes(double bytes);

/// Aligned, uninitialised scratch memory. Pages that are never written are not committed.
class Scratch {
 public:
  /// Returns a buffer of at least `count` doubles. Reallocation discards the contents.
  double* reserve(Index count) {
    if (count > capacity_) {
      grow(count);
    }
    return data_.get();
  }

 private:
  void grow(Index count);

  struct Free {
    void operator()(double* data) const { std::free(data); }
  };
  std::unique_ptr<double, Free> data_;
  Index capacity_ = 0;
};

}  // namespace bochner
