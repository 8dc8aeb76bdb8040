// The parts of an optimiser step that the staged and the fused kernels share.
#pragma once

#include "device_solver.hpp"
#include "optimiser/step.hpp"
#include "runtime/warp.cuh"

namespace bochner::gpu {

/// Fills `vectors` with those of a run on entry to a batch.
template <class ThreadGroup>
__device__ __forceinline__ void load_vectors(const ThreadGroup& group, const ProblemView& problem,
                                             const DeviceRun& run, OptimiserVectors vectors) {
  const auto double_count = static_cast<int>(OptimiserVectors::count_doubles(vectors.size));
  const double* source = run.input_vectors;
  if (run.state.evaluation_count == 0) {
    // Clears the unused history too, so that downloaded vectors are deterministic.
    group.for_each(double_count, [&](int i) { vectors.data[i] = 0; });
    start_run(group, problem, run.position, run.hessian_diagonal, vectors);
  } else if (source != vectors.data) {
    group.for_each(double_count, [&](int i) { vectors.data[i] = source[i]; });
  }
}

/// One warp applies an evaluation to an active run.
__device__ __forceinline__ void complete_step(const ProblemView& problem, const Outcome& outcome,
                                              const double* gradient, DeviceRun& run,
                                              OptimiserVectors vectors) {
  const WarpGroup group;
  OptimiserState state = run.state;
  update_run(group, problem, run.rule, outcome, gradient, state, vectors);
  run_once(group, [&] {
    run.state = state;
    --run.pending_step_count;
  });
}

template <class ThreadGroup>
__device__ __forceinline__ void store_position(const ThreadGroup& group, const DeviceRun& run,
                                               OptimiserVectors vectors) {
  double* position = run.position;
  group.for_each(vectors.size, [&](int i) { position[i] = vectors.position()[i]; });
}

}  // namespace bochner::gpu
