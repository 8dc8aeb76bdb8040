// After the last point, the posterior covariance is the prior covariance minus F' S F, where F
// holds the incoming features of the targets and S is the change in the state over the forward
// pass. These functions take a workspace of one item in host memory.
#pragma once

#include <vector>

#include "solver/streaming/evaluate.hpp"

namespace bochner::streaming {

/// Runs the forward pass over the first `point_count` points. Returns the final state minus the
/// initial state.
template <class Executor>
Matrix compute_state_change(Executor& executor, const StreamingWorkspace& workspace,
                            int point_count) {
  StreamingPass pass(executor, workspace, GradientPolicy{});
  pass.initialise_state();
  pass.copy_matrix(workspace.state, workspace.adjoint);
  for (int block = 0; block * workspace.plan.block_size < point_count; ++block) {
    pass.step_forward(block, false);
  }
  // The initial state is diagonal, and the transitions leave it unchanged.
  for (int i = 0; i < workspace.plan.row_count; ++i) {
    workspace.state(0, i, i) -= workspace.adjoint(0, i, i);
  }
  return workspace.state;
}

/// The incoming features of `targets`, one column per target, padded to whole tiles.
inline std::vector<double> compute_target_features(const StreamingWorkspace& workspace,
                                                   const Targets& targets) {
  const ProblemView& problem = workspace.problem(0);
  const double last_x = problem.x[problem.point_count - 1];
  const auto target_count = static_cast<Index>(targets.x.size());
  std::vector<double> features(round_up<Index>(target_count, tile_size) * workspace.plan.row_count);
  for (Index i = 0; i < target_count; ++i) {
    double* column = &features[i * workspace.plan.row_count];
    for (int k = 0; k < problem.basis_size; ++k) {
      column[first_basis_row + k] = targets.basis[k * target_count + i];
    }
    for (int c = 0; c < problem.component_count; ++c) {
      const StateBlock& state_block = workspace.state_block(0, c);
      const FeatureTable& feature_table = workspace.feature_tables[state_block.table_index];
      const Knots::Location location =
          Knots(state_block, feature_table, last_x, last_x).locate_point(targets.x[i]);
      const double phase =
          two_pi * compute_phase(workspace.coefficients(0).frequency(c), targets.x[i]);
      for (int row = 0; row < state_block.get_row_count(); ++row) {
        column[state_block.first_row + row] =
            feature_table.evaluate_feature(incoming, location.incoming, location.offset,
                                           row % state_block.feature_count) *
            (row < state_block.feature_count ? std::cos(phase) : std::sin(phase));
      }
    }
  }
  return features;
}

}  // namespace bochner::streaming
