#include "core/cpu_limits.hpp"

#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <vector>

#include "core/cgroup.hpp"
#include "core/portable.hpp"

namespace bochner {
namespace {

std::optional<int> read_cpu_quota(const Cgroup& cgroup) {
  // Microseconds. No limit is "max" in v2, which fails to parse and leaves 0, and -1 in v1.
  std::int64_t quota = 0, period = 0;
  if (cgroup.is_v2) {
    std::ifstream(cgroup.directory / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(cgroup.directory / "cpu.cfs_quota_us") >> quota;
    std::ifstream(cgroup.directory / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) {
    return std::nullopt;
  }
  return static_cast<int>(
      std::min<std::int64_t>(divide_up(quota, period), std::numeric_limits<int>::max()));
}

}  // namespace

cpu_set_t get_process_cpus() {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cpu_ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cpu_ids.data());
    for (const int cpu : cpu_ids) {
      CPU_SET(cpu, &cpus);
    }
  }
  if (CPU_COUNT(&cpus) == 0) {
    sched_getaffinity(0, sizeof cpus, &cpus);
  }
  return cpus;
}

std::optional<int> get_cpu_quota(const std::filesystem::path& root) {
  std::optional<int> min_quota;
  for (const Cgroup& cgroup : list_cgroups(root, "cpu")) {
    if (const auto quota = read_cpu_quota(cgroup)) {
      min_quota = std::min(*quota, min_quota.value_or(*quota));
    }
  }
  return min_quota;
}

}  // namespace bochner
