// The state of one optimiser run. A stepper is a state machine: it proposes a trial point and is
// updated with its objective and gradient. Runs therefore share batched evaluations, while each has
// its own line search and stopping rule.
#pragma once

#include <cmath>

#include "bochner/fit.hpp"
#include "core/portable.hpp"
#include "kernel/problem_view.hpp"

namespace bochner {

struct StopRule {
  int max_evaluation_count;
  Optimiser optimiser = Optimiser::lbfgs;
  /// A run has converged once `max_stalled_step_count` consecutive steps reduce the objective by
  /// less than `tolerance` nats in total.
  double tolerance = 1e-4;
  int max_stalled_step_count = 8;
};

/// The scalars of a run. Each thread of a group holds a copy.
struct OptimiserState {
  /// The nll plus the priors' penalty at the best point. Infinite, never NaN, if there is none.
  double objective = HUGE_VAL;
  /// The fitted mean at the best point.
  double mean = 0;
  double step_length = 1;
  /// The objective when progress last exceeded the tolerance.
  double reference_objective = HUGE_VAL;
  int stalled_step_count = 0;
  int evaluation_count = 0;
  int backtrack_count = 0;
  int pair_count = 0;
  int newest_pair = 0;
  Stop stop = Stop::running;

  [[nodiscard]] BOCHNER_HD bool is_running() const { return stop == Stop::running; }
};

/// The arrays of a run, in one block of memory. `size` is the problem's parameter count.
struct OptimiserVectors {
  static constexpr int history_length = 24;

  double* data;
  int size;

  [[nodiscard]] BOCHNER_HD static constexpr Index count_doubles(int size) {
    return Index{size} * (first_pair_row + 2 * history_length) + Index{2} * history_length;
  }

  /// The best point so far.
  [[nodiscard]] BOCHNER_HD double* position() const { return get_row(0); }
  [[nodiscard]] BOCHNER_HD double* gradient() const { return get_row(1); }
  [[nodiscard]] BOCHNER_HD double* trial() const { return get_row(2); }
  [[nodiscard]] BOCHNER_HD double* trial_gradient() const { return get_row(3); }
  [[nodiscard]] BOCHNER_HD double* trial_parameters() const { return get_row(4); }
  [[nodiscard]] BOCHNER_HD double* direction() const { return get_row(5); }
  /// The diagonal inverse Hessian that the curvature pairs correct.
  [[nodiscard]] BOCHNER_HD double* scaling() const { return get_row(6); }
  /// The estimate at the initial point.
  [[nodiscard]] BOCHNER_HD double* hessian_diagonal() const { return get_row(7); }
  /// The problem's coordinates, with those fixed that the run excludes.
  [[nodiscard]] BOCHNER_HD Coordinate* coordinates() const {
    return reinterpret_cast<Coordinate*>(get_row(coordinate_row));
  }
  [[nodiscard]] BOCHNER_HD double* position_change(int pair) const {
    return get_row(first_pair_row + 2 * pair);
  }
  [[nodiscard]] BOCHNER_HD double* gradient_change(int pair) const {
    return get_row(first_pair_row + 2 * pair + 1);
  }
  [[nodiscard]] BOCHNER_HD double* inverse_curvature() const {
    return position_change(history_length);
  }
  [[nodiscard]] BOCHNER_HD double* projection() const {
    return inverse_curvature() + history_length;
  }

 private:
  static constexpr int coordinate_row = 8;
  static constexpr int first_pair_row = coordinate_row + (sizeof(Coordinate) / sizeof(double));

  [[nodiscard]] BOCHNER_HD double* get_row(int index) const { return data + Index{index} * size; }
};

}  // namespace bochner
