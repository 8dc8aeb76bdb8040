// The only code that selects a device and a solver.
#pragma once

#include <span>
#include <vector>

#include "optimiser/cuda_module.hpp"

namespace bochner {

struct Workload {
  double evaluation_count;
  /// The number of evaluations that can run concurrently.
  double batch_size;
};

/// Loads the CUDA back end on first use, so that CPU jobs neither need its libraries nor wait for
/// them. Throws DeviceError if it cannot be loaded.
const CudaModule& get_cuda_module();

/// The time of `workload` on problems like this one, without the start-up of a GPU.
double estimate_job_seconds(const Problem& problem, Solver solver, Device device, int thread_count,
                            const Workload& workload, double fp64_throughput = 1);

/// The throughput of the resolved `options`, as a multiple of one core.
std::size_t estimate_core_equivalents(const ComputeOptions& options);

/// The solvers that `requested` allows for `problem`, fastest first. The order is that for one
/// thread, so that results do not depend on the thread count. Throws InputError if `requested` does
/// not support the problem.
std::vector<Solver> rank_solvers(const Problem& problem, Solver requested, Device device,
                                 double batch_size);

/// The options with a device other than `automatic`, and for CUDA with an explicit list of opened
/// GPUs. `samples` represent the job's problems, the largest first. `automatic` selects the CPU if
/// that is faster, or if a GPU is absent, busy, too full or cannot load the kernels. Ranks of one
/// node take the GPUs in turn, and divide the default memory budget. Throws InputError; and
/// DeviceError or MemoryError if CUDA is requested and unusable.
ComputeOptions select_device(ComputeOptions options, std::span<const Problem> samples,
                             const Workload& workload, int local_rank = 0,
                             int local_rank_count = 1);

}  // namespace bochner
