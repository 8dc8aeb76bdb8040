#pragma once

#include "device_solver.hpp"
#include "solver/toeplitz/target_runs.hpp"

namespace bochner::gpu {

/// Stages the arrays of one prediction, other than the runs. The result's `runs` is null.
inline toeplitz::TargetRunsView stage_targets(Transfers& transfers, const Targets& targets,
                                              const toeplitz::TargetRuns& runs,
                                              PosteriorArrays results) {
  return {static_cast<int>(runs.runs.size()),
          nullptr,
          transfers.upload<toeplitz::RunTarget>(runs.targets),
          transfers.upload<double>(targets.basis),
          static_cast<int>(targets.x.size()),
          results.mean,
          results.variance};
}

}  // namespace bochner::gpu
