// The posterior at a point follows from its entry of alpha and of K^-1, scaled by its noise
// variance. Targets are therefore inserted as points with `unobserved_noise`, and each costs as
// much as an observation.
#pragma once

#include "solver/streaming/evaluate.hpp"
#include "solver/streaming/merged.hpp"

namespace bochner::streaming {

/// Looser than `max_relative_error`, since a search may end at that limit and its result must still
/// support prediction.
inline constexpr double max_prediction_error = 30 * max_relative_error;

/// The StreamingPass policy that computes the posterior of one item on a MergedProblem.
struct PredictionPolicy {
  /// Outputs, indexed by point of the merged problem. Written from the block of the first target
  /// on.
  double* means;
  double* variances;

  /// ones_row is 0, so that its column of the adjoint can accumulate the sums of alpha.
  [[nodiscard]] BOCHNER_HD static double get_right_hand_side(const StreamingWorkspace& workspace,
                                                             int item, int row, double y) {
    return row == ones_row ? 0 : y - workspace.coefficients(item).mean();
  }

  /// Computes the variance of each point given all points up to the end of the block. Earlier
  /// points contribute through its row of L, and later ones through its row of L^-T.
  template <class Executor>
  void visit_factor(Executor& executor, const StreamingWorkspace& workspace, int block) const {
    using ThreadGroup = Executor::ThreadGroup;
    double* const variance = variances;
    executor.run(1, 2 * workspace.plan.block_size,
                 [=] BOCHNER_LAMBDA(const ThreadGroup& group, int item, int) {
                   const PointBlock points = workspace.get_block(item, block);
                   group.for_each(workspace.plan.block_size, [&](int i) {
                     const double noise = points.get_noise(i, workspace.coefficients(item).noise());
                     double remaining = workspace.diagonal(item, i, 0);
                     for (int j = 0; j < i; ++j) {
                       remaining -= workspace.stack(item, i, j) * workspace.stack(item, i, j);
                     }
                     remaining *= noise / (remaining + noise);
                     for (int j = i + 1; j < workspace.plan.block_size; ++j) {
                       const double term = noise * workspace.inverse()(item, i, j);
                       remaining -= term * term;
                     }
                     if (!points.is_padding(i)) {
                       variance[points.get_point_index(i)] = remaining;
                     }
                   });
                 });
  }

  template <class Executor>
  static void seed_adjoint(Executor& executor, const StreamingWorkspace& workspace) {
    using ThreadGroup = Executor::ThreadGroup;
    executor.run(1, 1, [=] BOCHNER_LAMBDA(const ThreadGroup& group, int item, int) {
      run_once(group, [&] {
        workspace.adjoint(item, y_row, ones_row) = workspace.adjoint(item, ones_row, y_row) = -1;
        workspace.batch.outcome[item].status =
            std::isfinite(workspace.accumulators(item).log_determinant)
                ? Status::ok
                : Status::not_positive_definite;
      });
    });
  }

  /// Computes the means, and conditions the variances on the points after the block.
  template <class Executor>
  void visit_weights(Executor& executor, const StreamingWorkspace& workspace, int block,
                     Matrix gain, Matrix /*w*/) const {
    using ThreadGroup = Executor::ThreadGroup;
    const PredictionPolicy out = *this;
    executor.run(workspace.plan.block_size, workspace.plan.row_count,
                 [=] BOCHNER_LAMBDA(const ThreadGroup& group, int item, int i) {
                   const PointBlock points = workspace.get_block(item, block);
                   if (!points.is_padding(i)) {
                     const Coefficients coefficients = workspace.coefficients(item);
                     const double noise = points.get_noise(i, coefficients.noise());
                     const double* gain_column = gain.column(item, i);
                     const double* product_column = workspace.product.column(item, i);
                     const double explained = group.sum(workspace.plan.row_count, [&](int k) {
                       return (noise * gain_column[k]) * (noise * product_column[k]);
                     });
                     run_once(group, [&] {
                       out.means[points.get_point_index(i)] =
                           (points.is_observed(i) ? points.y(i) : coefficients.mean()) +
                           noise * product_column[ones_row];
                       double& variance = out.variances[points.get_point_index(i)];
                       variance = std::max(variance - explained, 0.0);
                     });
                   }
                 });
  }
};

/// Writes the status to `workspace.batch.outcome`.
template <class Executor>
void predict(Executor& executor, const StreamingWorkspace& workspace, const MergedProblem& merged,
             PredictionPolicy policy) {
  StreamingPass(executor, workspace, policy).run(merged.first_target / workspace.plan.block_size);
}

}  // namespace bochner::streaming
