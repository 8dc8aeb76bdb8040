// Advances many optimiser runs, of any problems, as one batch.
#pragma once

#include <chrono>
#include <span>
#include <vector>

#include "optimiser/state.hpp"
#include "solver/evaluator.hpp"

namespace bochner {

/// One local optimisation. With its `vectors` downloaded, it can continue on any back end.
struct Run {
  StopRule rule;
  /// In the problem's coordinates: the initial point, and after each `advance` the best point.
  std::vector<double> position;
  /// Positive estimates at the initial point. 0 excludes a parameter from the run: it has no prior
  /// and no bounds, and its value is its entry of `position`.
  std::vector<double> hessian_diagonal;
  /// Evaluations still to perform. `advance` decrements it, and clears it when the run stops.
  int pending_step_count = 0;
  /// `advance` starts a run whose evaluation count is 0.
  OptimiserState state = {};
  /// The OptimiserVectors. Empty while they are in a slot of a device, and once the run has
  /// stopped.
  std::vector<double> vectors = {};
  /// The device's handle to the vectors, or -1.
  Index slot = -1;
  /// The MPI rank that advances the run, and the index of its back end there; -1 until assigned.
  int rank = -1, backend = -1;
};

struct RunItem {
  const ProblemHandle* problem;
  Run* run;
};

using Deadline = std::chrono::steady_clock::time_point;

class BatchOptimiser {
 public:
  virtual ~BatchOptimiser() = default;

  /// Performs pending steps until none is left or `deadline` has passed, and at least one. Results
  /// do not depend on how the steps are divided among calls. `runs` must include every run of this
  /// optimiser that will be advanced or downloaded again: the slots of all others are reused.
  virtual void advance(std::span<const RunItem> runs, Deadline deadline) = 0;

  /// Moves the vectors of each run that has a slot into Run::vectors, and resets its slot.
  virtual void download(std::span<const RunItem> /*runs*/) {}
};

/// The CPU, or one stream of one GPU.
class Backend : public Evaluator, public BatchOptimiser {};

}  // namespace bochner
