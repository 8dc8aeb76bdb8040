// How much work a fit does. It follows from the problem's size and the options alone.
#pragma once

#include <cstdint>

#include "bochner/fit.hpp"
#include "kernel/problem.hpp"

namespace bochner {

struct EvaluationCost {
  /// The order of magnitude of the arithmetic operations.
  double operation_count;
  /// Whether that is the count of the Toeplitz form.
  bool is_toeplitz;
};

/// The complexity of one likelihood and gradient. The formula is part of the search's definition:
/// unlike the timing model that selects a device and a solver, it is not fitted to any machine.
EvaluationCost estimate_cost(const Problem& problem);

struct SearchBudget {
  int restart_count;
  std::int64_t evaluation_count;
  /// The active runs of each round, after the first.
  int width;
};

struct BudgetRequest {
  /// As FitOptions::restarts and FitOptions::evaluations.
  int restart_count;
  std::int64_t evaluation_count;
  /// Of the default budget, where those two are 0.
  double fraction = 1;
  /// The initial points that the caller supplies, and whether by default others are added.
  int initial_point_count = 0;
  bool adds_initial_points = true;
};

SearchBudget compute_search_budget(const Problem& problem, const FitOptions& options,
                                   const BudgetRequest& request);

}  // namespace bochner
