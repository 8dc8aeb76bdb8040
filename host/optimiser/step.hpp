// One step of a run, for both devices. After start_run, a back end repeats
//
//   propose_step -> evaluate, with MeanMode::fitted -> update_run
//
// while the run is running and has pending steps.
#pragma once

#include "kernel/problem_view.hpp"
#include "optimiser/adam.hpp"
#include "optimiser/lbfgs.hpp"
#include "optimiser/state.hpp"
#include "solver/outcome.hpp"

namespace bochner {

/// See Run for `position` and `hessian_diagonal`.
template <class ThreadGroup>
BOCHNER_HD void start_run(const ThreadGroup& group, const ProblemView& problem,
                          const double* position, const double* hessian_diagonal,
                          OptimiserVectors vectors) {
  group.for_each(vectors.size, [&](int i) {
    const bool is_excluded = hessian_diagonal[i] == 0;
    vectors.trial()[i] = vectors.position()[i] = position[i];
    vectors.hessian_diagonal()[i] = is_excluded ? 1 : hessian_diagonal[i];
    vectors.coordinates()[i] =
        is_excluded ? Coordinate{position[i], position[i], 1} : problem.coordinates[i];
  });
}

/// Writes the coefficients of the trial point. Repeating the call has no further effect.
template <class ThreadGroup>
BOCHNER_HD void propose_step(const ThreadGroup& group, const ProblemView& problem,
                             OptimiserVectors vectors, double* coefficients) {
  group.for_each(vectors.size, [&](int i) {
    vectors.trial_parameters()[i] = vectors.coordinates()[i].get_value(vectors.trial()[i]);
  });
  expand_coefficients(group, problem, vectors.trial_parameters(), coefficients);
}

/// Takes the evaluation of the trial point, and sets the next one or stops the run.
template <class ThreadGroup>
BOCHNER_HD void update_run(const ThreadGroup& group, const ProblemView& problem,
                           const StopRule& rule, const Outcome& outcome,
                           const double* coefficient_gradient, OptimiserState& state,
                           OptimiserVectors vectors) {
  double objective = outcome.nll;
  if (outcome.status == Status::ok) {
    constexpr int mean_index = Kernel::mean_index;  // The solver has minimised over the mean.
    const Coordinate* coordinates = vectors.coordinates();
    const double* parameters = vectors.trial_parameters();
    const double* trial = vectors.trial();
    double* gradient = vectors.trial_gradient();
    propagate_gradient(group, problem, parameters, coefficient_gradient, gradient);
    group.for_each(vectors.size, [&](int i) {
      gradient[i] = i == mean_index ? 0
                                    : gradient[i] * coordinates[i].get_derivative(parameters[i]) +
                                          coordinates[i].get_penalty_derivative(trial[i]);
    });
    objective += group.sum(vectors.size, [&](int i) {
      return i == mean_index ? 0 : coordinates[i].get_penalty(trial[i]);
    });
    if (!std::isfinite(group.sum(vectors.size, [&](int i) { return gradient[i]; }))) {
      objective = HUGE_VAL;
    }
  }
  if (++state.evaluation_count == 1 && objective == HUGE_VAL) {
    state.stop = Stop::failed;
    return;
  }
  const bool has_improved = rule.optimiser == Optimiser::adam
                                ? update_adam(group, state, vectors, objective)
                                : Lbfgs<ThreadGroup>(group, state, vectors).update(objective, rule);
  if (has_improved) {
    state.mean = outcome.mean;
  }
  if (state.is_running() && state.evaluation_count >= rule.max_evaluation_count) {
    state.stop = Stop::evaluation_limit;
  }
}

}  // namespace bochner
