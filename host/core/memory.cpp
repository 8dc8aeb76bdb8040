#include "core/memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <limits>
#include <new>

#include "bochner/error.hpp"
#include "core/cgroup.hpp"

namespace bochner {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

std::size_t subtract_saturating(std::size_t a, std::size_t b) { return a - std::min(a, b); }

/// Bytes below the cgroup's limit. The page cache counts as free, since the kernel reclaims it
/// first. memory.high counts as a limit, since the kernel throttles a process that exceeds it.
std::size_t get_cgroup_free_bytes(const Cgroup& cgroup) {
  const auto read = [&](const char* name, std::string_view key = "") {
    return read_number(cgroup.directory / name, key);
  };
  const std::size_t limit = cgroup.is_v2 ? std::min(read("memory.max").value_or(unlimited),
                                                    read("memory.high").value_or(unlimited))
                                         : read("memory.limit_in_bytes").value_or(unlimited);
  if (limit == unlimited) {
    return unlimited;
  }
  const auto used = read(cgroup.is_v2 ? "memory.current" : "memory.usage_in_bytes");
  std::size_t cached = 0;
  for (const std::string_view list : {"active_file", "inactive_file"}) {
    const std::string key = fmt::format("{}{}", cgroup.is_v2 ? "" : "total_", list);
    cached += read("memory.stat", key).value_or(0);
  }
  return subtract_saturating(limit, subtract_saturating(used.value_or(0), cached));
}

std::size_t get_free_address_space(const fs::path& root) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) {
    return unlimited;
  }
  return subtract_saturating(limit.rlim_cur,
                             1024 * read_number(root / "proc/self/status", "VmSize:").value_or(0));
}

}  // namespace

std::size_t get_available_memory(const fs::path& root) {
  const auto kibibytes = read_number(root / "proc/meminfo", "MemAvailable:");
  std::size_t available =
      std::min(kibibytes ? 1024 * *kibibytes : unlimited, get_free_address_space(root));
  for (const Cgroup& cgroup : list_cgroups(root, "memory")) {
    available = std::min(available, get_cgroup_free_bytes(cgroup));
  }
  return available;
}

double resolve_memory_limit(std::size_t budget, double requested_bytes) {
  constexpr double min_limit_bytes = 32e6;  // Assumed to be always available.
  constexpr double usable_fraction = 0.85;
  if (budget != 0) {
    return static_cast<double>(budget);
  }
  return requested_bytes < min_limit_bytes
             ? min_limit_bytes
             : usable_fraction * static_cast<double>(get_available_memory());
}

void throw_memory_error(std::string_view operation, std::size_t count,
                        std::string_view element_name, double limit_bytes,
                        const Footprint& get_bytes) {
  std::size_t max_count = 0;
  for (std::size_t upper_bound = count; max_count + 1 < upper_bound;) {
    const std::size_t middle = (max_count + upper_bound) / 2;
    (get_bytes(middle) <= limit_bytes ? max_count : upper_bound) = middle;
  }
  throw MemoryError(fmt::format(
      "{} needs {} of memory for {} {}, but has {}, which is enough for {}", operation,
      format_bytes(get_bytes(count)), count, element_name, format_bytes(limit_bytes), max_count));
}

void require_memory(std::string_view operation, std::size_t count, std::string_view element_name,
                    const Footprint& get_bytes) {
  const double required_bytes = get_bytes(count);
  if (const double limit_bytes = resolve_memory_limit(0, required_bytes);
      required_bytes > limit_bytes) {
    throw_memory_error(operation, count, element_name, limit_bytes, get_bytes);
  }
}

void Scratch::grow(Index count) {
  // Long FFTs and large matrices touch more small pages than the TLB holds.
  constexpr std::size_t huge_page_bytes = 2 << 20;
  constexpr std::size_t cache_line_bytes = 64;
  constexpr std::size_t min_huge_page_bytes = 4 * huge_page_bytes;
  const std::size_t requested_bytes = count * sizeof(double);
  const std::size_t alignment =
      requested_bytes < min_huge_page_bytes ? cache_line_bytes : huge_page_bytes;
  capacity_ = 0;
  data_.reset();
  data_.reset(
      static_cast<double*>(std::aligned_alloc(alignment, round_up(requested_bytes, alignment))));
  if (!data_) {
    throw std::bad_alloc();
  }
  if (alignment == huge_page_bytes) {
    madvise(data_.get(), requested_bytes, MADV_HUGEPAGE);
  }
  capacity_ = count;
}

std::string format_bytes(double bytes) {
  constexpr std::array units = {"bytes", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) {
    bytes /= 1000;
  }
  return fmt::format("{:.3g} {}", bytes, units[unit]);
}

}  // namespace bochner
