// L-BFGS with bounds, by projection, and a backtracking line search.
#pragma once

#include "optimiser/state.hpp"

namespace bochner {

template <class ThreadGroup>
class Lbfgs {
 public:
  BOCHNER_HD Lbfgs(const ThreadGroup& group, OptimiserState& state, OptimiserVectors vectors)
      : group_(group), bounds_(vectors.coordinates()), state_(state), v_(vectors) {}

  /// Takes the objective at trial(), infinite if the evaluation failed, with trial_gradient() set.
  /// Sets the next trial() or stops the run. Returns whether the trial became the best point.
  BOCHNER_HD bool update(double objective, const StopRule& rule) {
    const bool is_first = state_.evaluation_count == 1;
    const double predicted_change = is_first ? 0 : predict_change();
    const bool is_accepted =
        is_first || objective < state_.objective + armijo_fraction * predicted_change;
    bool needs_direction = true;
    if (is_accepted) {
      is_first ? reset_history(v_.trial_gradient()) : store_pair();
      accept_trial(objective, rule);
    } else {
      needs_direction = !shorten_step(objective, predicted_change);
    }
    if (needs_direction && state_.is_running()) {
      choose_direction();
    }
    if (state_.is_running()) {
      group_.for_each(v_.size, [&](int i) {
        v_.trial()[i] = bounds_[i].clamp(v_.position()[i] + state_.step_length * v_.direction()[i]);
      });
    }
    return is_accepted;
  }

 private:
  static constexpr int history_length = OptimiserVectors::history_length;
  static constexpr double armijo_fraction = 1e-4;
  static constexpr int max_backtrack_count = 8;
  static constexpr double min_backtrack_factor = 0.1;
  static constexpr double max_backtrack_factor = 0.5;
  /// In units of get_inverse_step_scale. A longer step would jump between local optima.
  static constexpr double max_step_length = 2;
  /// Relative to the predicted decrease. A pair with less curvature is not stored.
  static constexpr double min_relative_curvature = 1e-8;
  static constexpr double min_hessian_diagonal = 1e-6;

  [[nodiscard]] BOCHNER_HD double dot(const double* a, const double* b) const {
    return group_.sum(v_.size, [&](int i) { return a[i] * b[i]; });
  }

  /// The reciprocal of a large step along coordinate i: 1, unless its curvature is below 1.
  [[nodiscard]] BOCHNER_HD double get_inverse_step_scale(int i) const {
    return v_.hessian_diagonal()[i] < 1 ? std::sqrt(v_.hessian_diagonal()[i]) : 1;
  }

  /// Whether coordinate i is at the bound that `direction` points to.
  [[nodiscard]] BOCHNER_HD bool is_blocked(int i, double direction) const {
    return direction < 0 ? v_.position()[i] <= bounds_[i].lower
                         : v_.position()[i] >= bounds_[i].upper;
  }

  /// The first-order change of the objective from position() to trial(), at most 0.
  [[nodiscard]] BOCHNER_HD double predict_change() const {
    const double change = group_.sum(
        v_.size, [&](int i) { return v_.gradient()[i] * (v_.trial()[i] - v_.position()[i]); });
    return change < 0 ? change : 0;
  }

  /// Drops all pairs, and sets a scaling under which coordinates with large gradients move little.
  BOCHNER_HD void reset_history(const double* gradient) {
    state_.pair_count = 0;
    group_.for_each(v_.size, [&](int i) {
      v_.scaling()[i] =
          1 / (v_.hessian_diagonal()[i] + get_inverse_step_scale(i) * std::fabs(gradient[i]));
    });
  }

  /// Stores the step to trial() as a curvature pair, and rescales the diagonal by it (Gilbert and
  /// Lemarechal's update), since the curvature along frequencies is many orders above the rest.
  BOCHNER_HD void store_pair() {
    const auto get_position_change = [&](int i) { return v_.trial()[i] - v_.position()[i]; };
    // A coordinate at an active bound carries no information about the curvature of the others.
    const auto get_gradient_change = [&](int i) {
      return get_position_change(i) == 0 ? 0 : v_.trial_gradient()[i] - v_.gradient()[i];
    };
    double* scaling = v_.scaling();
    const double curvature =
        group_.sum(v_.size, [&](int i) { return get_position_change(i) * get_gradient_change(i); });
    if (!(curvature > -min_relative_curvature * predict_change())) {
      group_.for_each(v_.size, [&](int i) { scaling[i] *= 2; });  // Concave: double the step.
      return;
    }
    state_.newest_pair = (state_.newest_pair + 1) % history_length;
    state_.pair_count += state_.pair_count < history_length ? 1 : 0;
    double* s = v_.position_change(state_.newest_pair);
    double* y = v_.gradient_change(state_.newest_pair);
    group_.for_each(v_.size, [&](int i) {
      s[i] = get_position_change(i);
      y[i] = get_gradient_change(i);
    });
    run_once(group_, [&] { v_.inverse_curvature()[state_.newest_pair] = 1 / curvature; });

    const double ratio =
        group_.sum(v_.size, [&](int i) { return y[i] * y[i] * scaling[i]; }) / curvature;
    const double length = group_.sum(v_.size, [&](int i) { return s[i] * s[i] / scaling[i]; });
    group_.for_each(v_.size, [&](int i) {
      const double fraction = s[i] * s[i] / (scaling[i] * length);
      const double diagonal = ratio / scaling[i] * (1 - fraction) + y[i] * y[i] / curvature;
      scaling[i] = 1 / (diagonal > min_hessian_diagonal ? diagonal : min_hessian_diagonal);
    });
  }

  BOCHNER_HD void accept_trial(double objective, const StopRule& rule) {
    group_.for_each(v_.size, [&](int i) {
      v_.position()[i] = v_.trial()[i];
      v_.gradient()[i] = v_.trial_gradient()[i];
    });
    state_.objective = objective;
    if (objective < state_.reference_objective - rule.tolerance) {
      state_.reference_objective = objective;
      state_.stalled_step_count = 0;
    } else if (++state_.stalled_step_count >= rule.max_stalled_step_count) {
      state_.stop = Stop::converged;
    }
  }

  /// Returns false, and resets the history, once the direction has had max_backtrack_count tries.
  BOCHNER_HD bool shorten_step(double objective, double predicted_change) {
    if (++state_.backtrack_count <= max_backtrack_count) {
      const double vertex =
          -predicted_change / (2 * (objective - state_.objective - predicted_change));
      state_.step_length *= vertex > max_backtrack_factor
                                ? max_backtrack_factor
                                : (vertex > min_backtrack_factor ? vertex : min_backtrack_factor);
      return true;
    }
    if (state_.pair_count == 0) {
      state_.stop = Stop::converged;  // The scaled gradient is no descent direction either.
    }
    reset_history(v_.gradient());
    return false;
  }

  /// The two-loop recursion, over the coordinates that are not at an active bound.
  BOCHNER_HD void choose_direction() {
    double* direction = v_.direction();
    const double* gradient = v_.gradient();
    const auto get_pair = [&](int age) {
      return (state_.newest_pair + history_length - age) % history_length;
    };
    group_.for_each(v_.size,
                    [&](int i) { direction[i] = is_blocked(i, -gradient[i]) ? 0 : -gradient[i]; });
    for (int age = 0; age < state_.pair_count; ++age) {
      const int pair = get_pair(age);
      const double alpha = v_.inverse_curvature()[pair] * dot(v_.position_change(pair), direction);
      run_once(group_, [&] { v_.projection()[age] = alpha; });
      group_.for_each(v_.size, [&](int i) { direction[i] -= alpha * v_.gradient_change(pair)[i]; });
    }
    group_.for_each(v_.size, [&](int i) { direction[i] *= v_.scaling()[i]; });
    for (int age = state_.pair_count - 1; age >= 0; --age) {
      const int pair = get_pair(age);
      const double correction = v_.projection()[age] - v_.inverse_curvature()[pair] *
                                                           dot(v_.gradient_change(pair), direction);
      group_.for_each(v_.size,
                      [&](int i) { direction[i] += correction * v_.position_change(pair)[i]; });
    }
    group_.for_each(v_.size, [&](int i) {
      direction[i] = is_blocked(i, -gradient[i]) || is_blocked(i, direction[i]) ? 0 : direction[i];
    });
    const double length = group_.max(
        v_.size, [&](int i) { return std::fabs(direction[i]) * get_inverse_step_scale(i); });
    state_.step_length = length > max_step_length ? max_step_length / length : 1;
    state_.backtrack_count = 0;
    if (length == 0) {
      state_.stop = Stop::converged;
    }
  }

  const ThreadGroup& group_;
  const Coordinate* bounds_;
  OptimiserState& state_;
  OptimiserVectors v_;
};

}  // namespace bochner
