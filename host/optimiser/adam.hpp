// Adam, at the learning rate of the classical recipe for spectral mixtures. It stops only at the
// evaluation limit.
#pragma once

#include "optimiser/state.hpp"

namespace bochner {

/// As Lbfgs::update.
template <class ThreadGroup>
BOCHNER_HD bool update_adam(const ThreadGroup& group, OptimiserState& state,
                            OptimiserVectors vectors, double objective) {
  constexpr double learning_rate = 0.1;
  constexpr double mean_decay = 0.9;
  constexpr double square_decay = 0.999;
  constexpr double epsilon = 1e-8;
  double* trial = vectors.trial();
  if (objective == HUGE_VAL) {  // Move the failed trial halfway towards the best point.
    group.for_each(vectors.size, [&](int i) { trial[i] = (trial[i] + vectors.position()[i]) / 2; });
    return false;
  }
  const bool has_improved = objective < state.objective;
  state.objective = has_improved ? objective : state.objective;
  const bool is_first = ++state.pair_count == 1;
  const double mean_bias = 1 - std::pow(mean_decay, state.pair_count);
  const double square_bias = 1 - std::pow(square_decay, state.pair_count);
  double* mean = vectors.direction();
  double* square = vectors.scaling();
  group.for_each(vectors.size, [&](int i) {
    const double gradient = vectors.trial_gradient()[i];
    mean[i] = (is_first ? 0 : mean_decay * mean[i]) + (1 - mean_decay) * gradient;
    square[i] =
        (is_first ? 0 : square_decay * square[i]) + (1 - square_decay) * gradient * gradient;
    vectors.position()[i] = has_improved ? trial[i] : vectors.position()[i];
    trial[i] = vectors.coordinates()[i].clamp(trial[i] -
                                              learning_rate * mean[i] / mean_bias /
                                                  (std::sqrt(square[i] / square_bias) + epsilon));
  });
  return has_improved;
}

}  // namespace bochner
