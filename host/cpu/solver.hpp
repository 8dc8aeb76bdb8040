#pragma once

#include "bochner/likelihood.hpp"
#include "kernel/problem.hpp"
#include "solver/outcome.hpp"

namespace bochner::cpu {

/// Processes one item at a time, and reuses its scratch memory. It may use up to `thread_count`
/// threads within an item. The results do not depend on `thread_count`.
class ItemSolver {
 public:
  virtual ~ItemSolver() = default;

  virtual Outcome evaluate(const ProblemView& problem, const double* coefficients, MeanMode mean,
                           double* gradient, int thread_count) = 0;

  /// The arrays of `posterior` must already have one element per target.
  virtual Status predict(const ProblemView& problem, const double* coefficients,
                         const Targets& targets, Posterior& posterior, int thread_count) = 0;
};

}  // namespace bochner::cpu
