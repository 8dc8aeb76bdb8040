// Optimiser steps for solvers whose evaluation takes several launches. One warp updates each run.
#include "optimiser.cuh"

#include <algorithm>

#include "kernel_check.hpp"
#include "runtime/launch.cuh"

namespace bochner::gpu {
namespace {

/// About 0.1 s of a saturated GPU. It limits the steps between two checks of the deadline.
constexpr double max_flops_per_synchronisation = 1e12;

/// L-BFGS reads its history one short row at a time, and would stall on each.
__device__ void prefetch_vectors(OptimiserVectors vectors) {
  constexpr int doubles_per_sector = 4;
  constexpr Index max_double_count = 4096;  // More would not stay in the L1 cache.
  const Index count = OptimiserVectors::count_doubles(vectors.size);
  for (Index i = get_lane() * doubles_per_sector; count <= max_double_count && i < count;
       i += warp_size * doubles_per_sector) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(vectors.data + i));
  }
}

/// Applies the results in `items`, if there are any yet, and writes the next coefficients. A run
/// that is no longer active leaves its item unchanged.
__global__ void __launch_bounds__(default_thread_count, 4)
    step_runs(Tasks tasks, DeviceRun* runs, Items items, double* coefficients, bool has_results) {
  const int item = tasks.get_warp_task().item;
  if (item >= tasks.item_count || !runs[item].is_active()) {
    return;
  }
  DeviceRun& run = runs[item];
  const ProblemView& problem = items.problem(item);
  const OptimiserVectors vectors{run.output_vectors, problem.parameter_count};
  const WarpGroup group;
  if (has_results) {
    prefetch_vectors(vectors);
    complete_step(problem, items.batch.outcome[item], items.gradient(item).data, run, vectors);
    store_position(group, run, vectors);
  } else {
    load_vectors(group, problem, run, vectors);
  }
  if (run.is_active()) {
    propose_step(group, problem, vectors, coefficients + Index{item} * items.batch.stride);
  }
}

}  // namespace

void DeviceSolver::advance(const BucketShape& shape, const RunBatch& batch) {
  const int max_step_count =
      std::min(batch.max_pending_step_count, context_.get_tuning().steps_per_compaction);
  const auto step_count = static_cast<int>(std::clamp<double>(
      max_flops_per_synchronisation / (batch.size * estimate_flops(shape.extents)), 1,
      max_step_count));
  Transfers& transfers = context_.get_transfers();
  const int stride = shape.extents.coefficient_count;
  auto* coefficients = transfers.allocate<double>(static_cast<std::size_t>(batch.size) * stride);
  const Items items{
      allocate_batch(transfers, batch.size, stride, MeanMode::fitted, batch.problem, coefficients),
      batch.problems};
  for (int step = 0; step <= step_count; ++step) {
    if (step > 0) {
      evaluate(shape, items);
    }
    launch_warps(step_runs, context_.get_stream(), {batch.size, 1}, batch.runs, items, coefficients,
                 step > 0);
  }
}

void check_kernels_load() {
  cudaFuncAttributes attributes{};
  check_status(cudaFuncGetAttributes(&attributes, step_runs), "loading the kernels");
}

}  // namespace bochner::gpu
