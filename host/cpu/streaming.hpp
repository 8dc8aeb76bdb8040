#pragma once

#include <memory>
#include <vector>

#include "cpu/solver.hpp"
#include "solver/streaming/workspace.hpp"

namespace bochner::cpu {

/// Limits on the tape, in which a solver stores the forward pass. They affect only the speed.
struct TapeBytes {
  /// `evaluation` applies to evaluations with a fixed mean. `fit` applies to searches and
  /// predictions, whose callers use much other memory.
  double evaluation, fit;
};

std::unique_ptr<ItemSolver> make_streaming_solver(TapeBytes tape);

/// The prior covariance minus the posterior covariance, for targets after the last point. Entry (i,
/// j) is the dot product of row i of `features` and row j of `weighted`. A row has `size` elements.
struct ExplainedCovariance {
  std::size_t size;
  std::vector<double> features, weighted;
};

/// Requires valid coefficients and at least one target. No target may precede the last point.
ExplainedCovariance compute_explained_covariance(const ProblemView& problem,
                                                 const double* coefficients,
                                                 const Targets& targets);

/// The CPU's plan for a state of `row_count` rows.
streaming::Plan make_streaming_plan(const ProblemView& problem, int row_count, double tape_bytes);

/// An upper bound, over all coefficients, on the scratch memory of one streaming solver.
double get_streaming_workspace_bytes(const ProblemView& problem, double tape_bytes);

}  // namespace bochner::cpu
