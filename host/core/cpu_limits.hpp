// The operating system's limits on the CPUs and the CPU time of the process.
#pragma once

#include <sched.h>

#include <filesystem>
#include <optional>

namespace bochner {

/// The CPUs that the process may run on: the affinity mask of the calling thread or, under
/// OMP_PROC_BIND or OMP_PLACES, the union of the OpenMP places. (The OpenMP runtime then binds the
/// initial thread to the first place, so its mask is too small.) Empty if the mask cannot be read.
cpu_set_t get_process_cpus();

/// The smallest CPU quota of the process's cgroups and their ancestors, rounded up to whole CPUs,
/// or nullopt if there is none. `root` is the directory that contains proc and sys.
std::optional<int> get_cpu_quota(const std::filesystem::path& root = "/");

}  // namespace bochner
