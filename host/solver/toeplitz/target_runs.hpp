#pragma once

#include <vector>

#include "solver/toeplitz/plan.hpp"

namespace bochner::toeplitz {

/// Targets that are a whole number of grid steps apart, and therefore share their convolutions.
struct TargetRun {
  /// From one step past the end of the grid to step 0 of the run.
  double first_lag;
  int step_count;
  /// A range of TargetRuns::targets.
  int first_target, target_count;
};

struct RunTarget {
  /// Into Targets::x.
  int index;
  int step;
};

struct TargetRuns {
  std::vector<TargetRun> runs;
  std::vector<RunTarget> targets;
};

/// One item's targets and results. `runs` is in the memory of the code that calls predict_targets,
/// and the other arrays are in the executor's.
struct TargetRunsView {
  int run_count;
  const TargetRun* runs;
  const RunTarget* targets;
  /// Rows of `target_count` values.
  const double* basis;
  int target_count;
  double* mean;
  /// Null if variances are not needed.
  double* variance;
};

/// Assigns each target to one run that fits the FFTs of `plan`. `problem` is in host memory.
TargetRuns group_targets(const ProblemView& problem, const Plan& plan, const Targets& targets);

}  // namespace bochner::toeplitz
