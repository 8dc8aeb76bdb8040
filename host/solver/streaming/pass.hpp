// A block Cholesky factorisation in which a small state S summarises all earlier points, and its
// adjoint. With a block's incoming features F, outgoing features P and transition E:
//
//   L L' = C = K - F' S F        V = (P - E S F) L^-T        S <- E S E' + V V'
//
// The vectors 1 and y are two additional outgoing features with no incoming counterpart, so the
// final S contains their inner products under K^-1. Basis functions and narrow components have only
// incoming features: the initial S holds their negated variances, like the covariance of a Kalman
// filter.
//
// In the backward pass, A holds the sums of W = K^-1 - alpha alpha' over pairs of incoming features
// of later points:
//
//   G = V L^-1        W = C^-1 + G' A G        A <- (E - G F')' A (E - G F') + F C^-1 F'
//
// Here W is the diagonal block, and -A G holds its sums with the incoming features of all later
// points.
#pragma once

#include "solver/streaming/workspace.hpp"

namespace bochner::streaming {

/// The forward and backward passes. `Policy` determines what they compute:
///
///   get_right_hand_side(workspace, item, row, y)
///       The value of ones_row or y_row at an observation.
///   visit_factor(executor, workspace, block)
///       Called with the factorised stack of each block that is stored on the tape.
///   seed_adjoint(executor, workspace)
///       Called between the passes, with the final state and an adjoint of 0.
///   visit_weights(executor, workspace, block, gain, w)
///       Called in the backward pass with G, the lower triangle of W, and A G in workspace.product.
template <class Executor, class Policy>
class StreamingPass {
 public:
  using ThreadGroup = Executor::ThreadGroup;

  StreamingPass(Executor& executor, const StreamingWorkspace& workspace, const Policy& policy)
      : executor_(executor), workspace_(workspace), policy_(policy) {}

  /// Runs the forward pass over all blocks, then the backward pass down to `first_block`.
  void run(int first_block) {
    const Plan& plan = workspace_.plan;
    // Segments are counted from the end, so that the only one that is not recomputed has full
    // length.
    const auto get_segment_start = [&](int segment) {
      return std::max(plan.block_count - (segment + 1) * plan.segment_length, first_block);
    };
    const auto get_checkpoint = [&](int segment) {
      return workspace_.checkpoints.slice_columns((segment - 1) * plan.row_count, plan.row_count);
    };
    initialise_state();
    for (int block = 0; block < plan.block_count; ++block) {
      const int segment = (plan.block_count - 1 - block) / plan.segment_length;
      if (segment > 0 && block == get_segment_start(segment)) {
        copy_matrix(workspace_.state, get_checkpoint(segment));
      }
      step_forward(block, segment == 0 && block >= first_block);
      accumulate_log_determinant(block);
    }
    policy_.seed_adjoint(executor_, workspace_);
    for (int segment = 0, end = plan.block_count; end > first_block;
         end = get_segment_start(segment++)) {
      if (segment > 0) {
        copy_matrix(get_checkpoint(segment), workspace_.state);
        for (int block = get_segment_start(segment); block < end; ++block) {
          step_forward(block, true);
        }
      }
      for (int block = end - 1; block >= get_segment_start(segment); --block) {
        step_backward(block);
      }
    }
  }

  // The following are public only because nvcc allows no device lambda in a private function.

  void initialise_state() {
    const StreamingWorkspace workspace = workspace_;
    executor_.run(workspace.plan.row_count, workspace.plan.row_count,
                  [=] BOCHNER_LAMBDA(const ThreadGroup& group, int item, int j) {
                    group.for_each(workspace.plan.row_count, [&](int i) {
                      workspace.state.column(item, j)[i] = 0;
                      workspace.adjoint.column(item, j)[i] = 0;
                    });
                  });
    executor_.run(
        1, workspace.plan.component_count,
        [=] BOCHNER_LAMBDA(const ThreadGroup& group, int item, int) {
          const Coefficients coefficients = workspace.coefficients(item);
          // Table lookups and comparisons would not propagate a non-finite coefficient.
          const double nan_if_invalid =
              group.sum(workspace.problem(item).get_coefficient_count() - 1,
                        [&](int i) { return std::isfinite(coefficients.data[1 + i]) ? 0.0 : NAN; });
          run_once(group, [&] { workspace.accumulators(item) = {nan_if_invalid, 0, 0, 0}; });
          group.for_each(workspace.problem(item).basis_size, [&](int k) {
            workspace.state(item, first_basis_row + k, first_basis_row + k) =
                -coefficients.weight(k);
          });
          group.for_each(coefficients.component_count, [&](int c) {
            workspace.component_sums(item, c) = {};
            const StateBlock& state_block = workspace.state_block(item, c);
            for (int i = 0; state_block.is_narrow() && i < state_block.get_row_count(); ++i) {
              workspace.state(item, state_block.first_row + i, state_block.first_row + i) =
                  -coefficients.variance(c);
            }
          });
        });
  }

  void copy_matrix(Matrix source, Matrix destination) {
    executor_.run(source.column_count, source.row_count,
                  [=] BOCHNER_LAMBDA(const ThreadGroup& group, int item, int j) {
                    group.for_each(source.row_count, [&](int i) {
                      destination.column(item, j)[i] = source.column(item, j)[i];
                    });
                  });
  }

  void prepare_block(int block, Direction direction) {
    const StreamingWorkspace workspace = workspace_;
    const Policy policy = policy_;
    executor_.prepare_block(workspace, block, direction);
    executor_.run(
        1, 2 * workspace.plan.block_size,
        [=] BOCHNER_LAMBDA(const ThreadGroup& group, int item, int) {
          const ProblemView& problem = workspace.problem(item);
          const PointBlock points = workspace.get_block(item, block);
          group.for_each(problem.basis_size, workspace.plan.block_size, [&](int k, int i) {
            workspace.incoming.column(item, i)[first_basis_row + k] =
                problem.basis[Index{k} * problem.point_count + points.get_point_index(i)];
          });
          group.for_each(
              direction == Direction::forward ? workspace.plan.block_size : 0, [&](int i) {
                for (int row = 0; points.is_observed(i) && row < first_basis_row; ++row) {
                  workspace.outgoing().column(item, i)[row] =
                      policy.get_right_hand_side(workspace, item, row, points.y(i));
                }
              });
        });
  }

  void step_forward(int block, bool store_on_tape) {
    const StreamingWorkspace workspace = workspace_;
    const int block_size = workspace.plan.block_size;
    prepare_block(block, Direction::forward);
    executor_.multiply({workspace.product, Update::assign, workspace.state, workspace.incoming});
    executor_.multiply({workspace.covariance(), Update::subtract, workspace.incoming.transposed(),
                        workspace.product, Structure::lower});
    executor_.run(1, block_size * block_size,
                  [=] BOCHNER_LAMBDA(const ThreadGroup& group, int item, int) {
                    const PointBlock points = workspace.get_block(item, block);
                    const double noise = workspace.coefficients(item).noise();
                    const Matrix inverse = workspace.inverse();
                    group.for_each(store_on_tape ? block_size : 0, block_size,
                                   [&](int j, int i) { inverse.column(item, j)[i] = 0; });
                    group.for_each(block_size, [&](int i) {
                      double& entry = workspace.stack.column(item, i)[i];
                      workspace.diagonal.column(item, 0)[i] = entry;
                      entry += points.get_noise(i, noise);
                      inverse.column(item, i)[i] = 1;
                    });
                  });
    executor_.subtract_transitioned(workspace, block, Direction::forward, workspace.product,
                                    workspace.outgoing());
    executor_.factorise_block(workspace, store_on_tape);
    executor_.apply_transition(workspace, block, Direction::forward, workspace.state);
    executor_.multiply({workspace.state, Update::add, workspace.outgoing(),
                        workspace.outgoing().transposed(), Structure::symmetric});
    if (store_on_tape) {
      executor_.multiply(
          {workspace.get_tape_entry(block), Update::assign,
           workspace.stack.slice_rows(block_size, workspace.plan.row_count + block_size),
           workspace.inverse().transposed(), Structure::triangular});
      policy_.visit_factor(executor_, workspace, block);
    }
  }

  void accumulate_log_determinant(int block) {
    const StreamingWorkspace workspace = workspace_;
    executor_.run(
        1, 2 * workspace.plan.block_size,
        [=] BOCHNER_LAMBDA(const ThreadGroup& group, int item, int) {
          const PointBlock points = workspace.get_block(item, block);
          const double variance = workspace.coefficients(item).get_total_variance();
          const double sum = group.sum(workspace.plan.block_size, [&](int i) {
            const double root = workspace.stack.column(item, i)[i];
            const double min_pivot =
                min_relative_pivot * std::max(variance, workspace.diagonal.column(item, 0)[i]);
            const double logarithm = root > 0 && root * root > min_pivot ? 2 * std::log(root) : NAN;
            return points.is_observed(i) ? logarithm : 0;
          });
          run_once(group, [&] { workspace.accumulators(item).log_determinant += sum; });
        });
  }

  void step_backward(int block) {
    const StreamingWorkspace workspace = workspace_;
    const int block_size = workspace.plan.block_size;
    const Matrix gain = workspace.get_tape_entry(block).slice_rows(0, workspace.plan.row_count);
    const Matrix w =
        workspace.get_tape_entry(block).slice_rows(workspace.plan.row_count, block_size);
    prepare_block(block, Direction::backward);
    executor_.multiply({workspace.product, Update::assign, workspace.adjoint, gain});
    executor_.multiply({w, Update::add, gain.transposed(), workspace.product, Structure::lower});
    // After this step, W = w + w'.
    executor_.run(1, block_size * block_size,
                  [=] BOCHNER_LAMBDA(const ThreadGroup& group, int item, int) {
                    group.for_each(block_size, block_size, [&](int j, int i) {
                      double& entry = w.column(item, j)[i];
                      entry = i < j ? 0 : entry;
                    });
                    group.for_each(block_size, [&](int i) { w.column(item, i)[i] /= 2; });
                  });
    policy_.visit_weights(executor_, workspace, block, gain, w);

    const Matrix half_update = workspace.outgoing();
    executor_.multiply({half_update, Update::assign, workspace.incoming, w, Structure::triangular});
    executor_.subtract_transitioned(workspace, block, Direction::backward, workspace.product,
                                    half_update);
    executor_.apply_transition(workspace, block, Direction::backward, workspace.adjoint);
    executor_.multiply({workspace.adjoint, Update::add, workspace.incoming,
                        half_update.transposed(), Structure::lower});
    executor_.multiply({workspace.adjoint, Update::add, half_update,
                        workspace.incoming.transposed(), Structure::symmetric});
  }

 private:
  Executor& executor_;
  const StreamingWorkspace& workspace_;
  Policy policy_;
};

}  // namespace bochner::streaming
