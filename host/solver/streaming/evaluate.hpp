// Computes the likelihood and its gradient with the streaming solver.
#pragma once

#include "solver/streaming/pass.hpp"

namespace bochner::streaming {

/// The maximum accepted rounding error of the nll, relative to the larger of the point count and
/// the quadratic form.
inline constexpr double max_relative_error = 1e-6;

/// The StreamingPass policy that computes the likelihood and its gradient.
struct GradientPolicy {
  [[nodiscard]] BOCHNER_HD static double get_right_hand_side(
      const StreamingWorkspace& /*workspace*/, int /*item*/, int row, double y) {
    return row == ones_row ? 1 : y;
  }

  template <class Executor>
  static void visit_factor(Executor& /*executor*/, const StreamingWorkspace& /*workspace*/,
                           int /*block*/) {}

  /// Sets the adjoint to -c c', where c = (-mean, 1) combines 1 and y into y - mean. This produces
  /// the term -alpha alpha' of W.
  template <class Executor>
  static void seed_adjoint(Executor& executor, const StreamingWorkspace& workspace) {
    using ThreadGroup = Executor::ThreadGroup;
    executor.run(1, 1, [=] BOCHNER_LAMBDA(const ThreadGroup& group, int item, int) {
      run_once(group, [&] {
        const ProblemView& problem = workspace.problem(item);
        const MeanProducts products{workspace.state(item, ones_row, ones_row),
                                    workspace.state(item, y_row, ones_row),
                                    workspace.state(item, y_row, y_row)};
        const double mean = products.choose_mean(problem, workspace.batch.mean,
                                                 workspace.coefficients(item).mean());
        workspace.batch.outcome[item] = make_outcome(
            problem.point_count, workspace.accumulators(item).log_determinant, products, mean);
        workspace.gradient(item).mean() = products.get_mean_derivative(mean);
        workspace.accumulators(item).quadratic_form = products.get_quadratic_form(mean);
        workspace.adjoint(item, ones_row, ones_row) = -mean * mean;
        workspace.adjoint(item, y_row, ones_row) = workspace.adjoint(item, ones_row, y_row) = mean;
        workspace.adjoint(item, y_row, y_row) = -1;
      });
    });
  }

  template <class Executor>
  static void visit_weights(Executor& executor, const StreamingWorkspace& workspace, int block,
                            Matrix /*gain*/, Matrix w) {
    using ThreadGroup = Executor::ThreadGroup;
    executor.accumulate_gradient(workspace, block, w);
    executor.run(1, 2 * workspace.plan.block_size,
                 [=] BOCHNER_LAMBDA(const ThreadGroup& group, int item, int) {
                   const PointBlock points = workspace.get_block(item, block);
                   const double noise = workspace.coefficients(item).noise();
                   const auto get_diagonal = [&](int i) {
                     return points.is_padding(i) ? 0 : 2 * w.column(item, i)[i];
                   };
                   const double trace = group.sum(workspace.plan.block_size, get_diagonal);
                   const double error_trace = group.sum(workspace.plan.block_size, [&](int i) {
                     return get_diagonal(i) * points.error_variance(i);
                   });
                   run_once(group, [&] {
                     workspace.accumulators(item).trace += trace;
                     workspace.accumulators(item).noise_trace += noise * trace + error_trace;
                   });
                 });
  }
};

/// The sums of a narrow component. After the backward pass, `adjoint` holds the sums of W for all
/// pairs of its features. The derivatives follow from u * feature[n] = sqrt(n + 1) * feature[n +
/// 1].
BOCHNER_HD ComponentSums compute_narrow_sums(const Matrix& adjoint, int item,
                                             const StateBlock& state_block) {
  const auto get_entry = [&](int part, int n, int other_part, int other_n) {
    return adjoint(item, state_block.first_row + part * state_block.feature_count + n,
                   state_block.first_row + other_part * state_block.feature_count + other_n);
  };
  ComponentSums sums{};
  for (int n = 0; n < state_block.feature_count; ++n) {
    for (int part = 0; part < state_block.part_count; ++part) {
      sums.value_cos += get_entry(part, n, part, n);
      sums.derivative_cos += n * get_entry(part, n, part, n);
      if (n >= 2) {
        sums.derivative_cos -= std::sqrt(n * (n - 1.0)) * get_entry(part, n, part, n - 2);
      }
    }
    if (n >= 1 && state_block.part_count == 2) {
      sums.value_lag_sin +=
          std::sqrt(1.0 * n) * (get_entry(1, n, 0, n - 1) - get_entry(0, n, 1, n - 1));
    }
  }
  return {sums.value_cos, 2 * sums.derivative_cos / state_block.rate,
          2 * sums.value_lag_sin / state_block.rate};
}

/// Writes the gradient and checks its accuracy. Scaling K by 1 + h changes the nll by h (N -
/// quadratic_form) / 2. The difference between this and the change that the gradient predicts
/// estimates the rounding error of both passes. If it exceeds `tolerance`, the item fails as
/// inaccurate.
template <class ThreadGroup>
BOCHNER_HD void finalise_gradient(const ThreadGroup& group, const StreamingWorkspace& workspace,
                                  int item, double tolerance) {
  const ProblemView& problem = workspace.problem(item);
  const Coefficients coefficients = workspace.coefficients(item);
  const MutableCoefficients gradient = workspace.gradient(item);
  const Accumulators totals = workspace.accumulators(item);
  group.for_each(problem.basis_size, [&](int k) {
    gradient.weight(k) = workspace.adjoint(item, first_basis_row + k, first_basis_row + k) / 2;
  });
  group.for_each(coefficients.component_count, [&](int c) {
    const StateBlock& state_block = workspace.state_block(item, c);
    store_component_gradient(state_block.is_narrow()
                                 ? compute_narrow_sums(workspace.adjoint, item, state_block)
                                 : workspace.component_sums(item, c),
                             c, coefficients, gradient);
  });
  const double component_term = group.sum(coefficients.component_count, [&](int c) {
    return coefficients.variance(c) * gradient.variance(c);
  });
  const double basis_term = group.sum(
      problem.basis_size, [&](int k) { return coefficients.weight(k) * gradient.weight(k); });
  const double error = component_term + basis_term +
                       (totals.noise_trace - problem.point_count + totals.quadratic_form) / 2;
  run_once(group, [&] {
    gradient.noise() = totals.trace / 2;
    Outcome& outcome = workspace.batch.outcome[item];
    if (outcome.status == Status::ok &&
        !(std::fabs(error) <= tolerance * std::fmax(problem.point_count, totals.quadratic_form))) {
      outcome = make_failure(Status::inaccurate);
    }
  });
}

/// Writes the outcomes and gradients of `workspace.batch`.
template <class Executor>
void evaluate(Executor& executor, const StreamingWorkspace& workspace,
              double tolerance = max_relative_error) {
  using ThreadGroup = Executor::ThreadGroup;
  StreamingPass(executor, workspace, GradientPolicy{}).run(0);
  executor.run(1, workspace.plan.component_count,
               [=] BOCHNER_LAMBDA(const ThreadGroup& group, int item, int) {
                 finalise_gradient(group, workspace, item, tolerance);
               });
}

}  // namespace bochner::streaming
