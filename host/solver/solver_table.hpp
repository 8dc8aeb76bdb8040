// The solvers, what each supports, and its approximate run time. The times only select between
// solvers and devices, which give the same results up to rounding.
#pragma once

#include <span>
#include <string_view>

#include "bochner/compute.hpp"
#include "kernel/problem_view.hpp"

namespace bochner {

struct SolverInfo {
  Solver solver;
  std::string_view name;
  /// Null if the solver supports the problem.
  const char* (*get_unsupported_reason)(const ProblemView&);
  double (*estimate_core_seconds)(const ProblemView&);
};

/// Of two solvers that are equally fast, the earlier is selected.
std::span<const SolverInfo> get_solver_table();
/// Not for Solver::automatic.
const SolverInfo& get_solver_info(Solver solver);

/// For one likelihood and gradient on one CPU core.
double estimate_core_seconds(const ProblemView& problem, Solver solver);
/// The same for the streaming solver, given the number of rows of its state.
double estimate_streaming_seconds(const ProblemView& problem, double state_size);
/// The same for a typical item of a search, most of whose components are narrow or weak.
double estimate_streaming_seconds_in_search(const ProblemView& problem);

}  // namespace bochner
