#include "cpu/streaming.hpp"

#include <algorithm>
#include <vector>

#include "core/memory.hpp"
#include "solver/streaming/extrapolation.hpp"
#include "solver/streaming/predict.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/streaming.cpp"
#include <hwy/foreach_target.h>  // Before anything that includes highway.h.

#include "cpu/streaming_algebra-inl.hpp"
#include "cpu/streaming_state_block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bochner::cpu::HWY_NAMESPACE {

using streaming::Direction;
using streaming::Plan;
using streaming::StateBlock;
using streaming::StreamingWorkspace;

/// The Executor of solver/streaming/workspace.hpp, for one item on one thread.
class StreamingExecutor {
 public:
  using ThreadGroup = SerialGroup;

  /// `flatten` inlines the shared loops here, so they are vectorised for this instruction set.
  template <class Body>
  __attribute__((flatten)) static void run(int row_count, int /*width*/, const Body& body) {
    for (int row = 0; row < row_count; ++row) {
      body(ThreadGroup{}, 0, row);
    }
  }

  void multiply(Product product) {
    if (product.left.row_stride != 1) {
      const Matrix untransposed =
          get_scratch_matrix(product.left.row_count, product.left.column_count);
      transpose(product.left.transposed(), untransposed);
      product.left = untransposed;
    }
    multiply_untransposed(product);
    if (product.structure == Structure::symmetric) {
      mirror_lower_triangle(product.result);
    }
  }

  static void factorise_block(const StreamingWorkspace& workspace, bool needs_inverse) {
    factorise_stack(
        workspace.stack.slice_rows(0, workspace.plan.block_size + workspace.plan.row_count),
        needs_inverse);
  }

  static void prepare_block(const StreamingWorkspace& workspace, int block, Direction direction) {
    const streaming::PointBlock points = workspace.get_block(0, block);
    for (int i = 0; i < workspace.plan.block_size; ++i) {
      workspace.phasors.column(0, 0)[i] = points.x(i);
    }
    std::fill_n(workspace.incoming.data, workspace.incoming.item_stride, 0.0);
    if (direction == Direction::forward) {
      std::fill_n(workspace.stack.data, workspace.stack.item_stride, 0.0);
    }
    for (int c = 0; c < workspace.plan.component_count; ++c) {
      const StateBlock& state_block = workspace.state_block(0, c);
      if (state_block.is_direct || state_block.is_narrow()) {
        const ComponentBlock component(workspace, block, c);
        component.write_phasors();
        component.write_features<streaming::incoming>(workspace.incoming);
        if (direction == Direction::forward && state_block.is_direct) {
          component.write_features<streaming::outgoing>(workspace.outgoing());
          component.add_kernel(workspace.covariance());
        }
      }
    }
  }

  static void accumulate_gradient(const StreamingWorkspace& workspace, int block, Matrix w) {
    for (int c = 0; c < workspace.plan.component_count; ++c) {
      if (workspace.state_block(0, c).is_direct) {
        const ComponentBlock component(workspace, block, c);
        ComponentSums sums = component.compute_block_sums(w);
        sums += component.compute_cross_block_sums(workspace.product);
        workspace.component_sums(0, c) += sums;
      }
    }
  }

  void subtract_transitioned(const StreamingWorkspace& workspace, int block, Direction direction,
                             Matrix source, Matrix destination) {
    for_each_transition(workspace, block, direction, [&](Matrix transition, int first) HWY_ATTR {
      transform_rows(transition, source.slice_rows(first, transition.column_count));
    });
    for (int j = 0; j < destination.column_count; ++j) {
      for (int i = 0; i < destination.row_count; i += lane_count) {
        store(load(destination.column(0, j) + i) - load(source.column(0, j) + i),
              destination.column(0, j) + i);
      }
    }
  }

  void apply_transition(const StreamingWorkspace& workspace, int block, Direction direction,
                        Matrix square) {
    for_each_transition(workspace, block, direction, [&](Matrix transition, int first) HWY_ATTR {
      const int count = transition.column_count;
      transform_rows(
          transition,
          square.slice_rows(first, count).slice_columns(0, round_up(first + count, tile_size)));
    });
    for_each_transition(workspace, block, direction, [&](Matrix transition, int first) HWY_ATTR {
      const int top = first / tile_size * tile_size;
      const Matrix submatrix = square.slice_rows(top, square.row_count - top)
                                   .slice_columns(first, transition.column_count);
      const Matrix transformed = get_scratch_matrix(submatrix.row_count, transition.row_count);
      multiply_untransposed({transformed, Update::assign, submatrix, transition.transposed()});
      copy_matrix(transformed, submatrix);
    });
  }

 private:
  Matrix get_scratch_matrix(int row_count, int column_count) {
    const Index leading_dimension = Plan::get_leading_dimension(row_count);
    return {scratch_.reserve(leading_dimension * column_count),
            row_count,
            column_count,
            1,
            leading_dimension,
            0};
  }

  /// The row count of `destination` need not be a multiple of `lane_count`.
  static void copy_matrix(const Matrix source, const Matrix destination) {
    for (int j = 0; j < destination.column_count; ++j) {
      for (int i = 0; i < destination.row_count; i += lane_count) {
        hn::BlendedStore(load(source.column(0, j) + i),
                         hn::FirstN(Tag(), destination.row_count - i), Tag(),
                         destination.column(0, j) + i);
      }
    }
  }

  void transform_rows(Matrix transition, Matrix matrix) {
    const Matrix transformed = get_scratch_matrix(transition.row_count, matrix.column_count);
    multiply_untransposed({transformed, Update::assign, transition, matrix});
    copy_matrix(transformed, matrix);
  }

  /// Calls body(transition, first_row) for each diagonal block of E that is not the identity. The
  /// transition is padded to whole tiles with rows of zeros.
  template <class Body>
  static void for_each_transition(const StreamingWorkspace& workspace, int block,
                                  Direction direction, const Body& body) {
    constexpr int leading_dimension = round_up(streaming::max_feature_count, tile_size);
    for (int c = 0; c < workspace.plan.component_count; ++c) {
      const StateBlock& state_block = workspace.state_block(0, c);
      const int count = state_block.feature_count;
      const int transition_index = count == 0
                                       ? 0
                                       : workspace.get_block(0, block)
                                             .get_knots(state_block, workspace.feature_tables)
                                             .get_transition_index();
      if (transition_index == 0) {
        continue;
      }
      const streaming::FeatureTable& feature_table =
          workspace.feature_tables[state_block.table_index];
      alignas(64) std::array<double, leading_dimension * streaming::max_feature_count> entries;
      std::fill_n(entries.begin(), leading_dimension * count, 0.0);
      for (int j = 0; j < count; ++j) {
        for (int i = 0; i < count; ++i) {
          entries[direction == Direction::forward ? j * leading_dimension + i
                                                  : i * leading_dimension + j] =
              feature_table.transition(transition_index, i, j);
        }
      }
      for (int part = 0; part < state_block.part_count; ++part) {
        body(Matrix{entries.data(), round_up(count, tile_size), count, 1, leading_dimension, 0},
             state_block.first_row + part * count);
      }
    }
  }

  Scratch scratch_;
};

class StreamingSolver final : public ItemSolver {
 public:
  explicit StreamingSolver(TapeBytes tape) : tape_(tape) {}

  Outcome evaluate(const ProblemView& problem, const double* coefficients, MeanMode mean,
                   double* gradient, int /*thread_count*/) override {
    const double tape_bytes = mean == MeanMode::fixed ? tape_.evaluation : tape_.fit;
    streaming::evaluate(executor_,
                        make_workspace(problem, coefficients, mean, gradient, tape_bytes));
    return outcome_;
  }

  Status predict(const ProblemView& problem, const double* coefficients, const Targets& targets,
                 Posterior& posterior, int /*thread_count*/) override {
    std::vector<double> gradient(problem.get_coefficient_count());
    streaming::evaluate(
        executor_,
        make_workspace(problem, coefficients, MeanMode::fixed, gradient.data(), tape_.fit),
        streaming::max_prediction_error);
    if (outcome_.status != Status::ok || targets.x.empty()) {
      return outcome_.status;
    }
    const streaming::MergedProblem merged(problem, targets);
    const ProblemView view = merged.get_view(get_host_pointer);
    std::vector<double> moments(2 * merged.x.size());
    streaming::predict(executor_,
                       make_workspace(view, coefficients, MeanMode::fixed, nullptr, tape_.fit),
                       merged, {moments.data(), &moments[view.point_count]});
    posterior = merged.get_target_posterior(moments);
    return outcome_.status;
  }

  ExplainedCovariance explain_covariance(const ProblemView& problem, const double* coefficients,
                                         const Targets& targets) {
    // The state blocks must cover the targets, although the pass covers only the data.
    streaming::MergedProblem merged(problem, targets);
    // A target may coincide with the last point, so even the shortest envelope needs features.
    merged.x.push_back(merged.x.back());
    merged.error_variance.push_back(HUGE_VAL);
    const ProblemView view = merged.get_view(get_host_pointer);
    StreamingWorkspace workspace = make_workspace(view, coefficients, MeanMode::fixed, nullptr, 0);
    workspace.problems = &problem;
    const Matrix state_change =
        streaming::compute_state_change(executor_, workspace, problem.point_count);
    const auto size = static_cast<std::size_t>(workspace.plan.row_count);
    std::vector<double> features = streaming::compute_target_features(workspace, targets);
    std::vector<double> weighted(features.size());
    const auto as_matrix = [&](std::vector<double>& values) {
      return Matrix{values.data(),
                    workspace.plan.row_count,
                    static_cast<int>(values.size() / size),
                    1,
                    workspace.plan.row_count,
                    0};
    };
    executor_.multiply({as_matrix(weighted), Update::assign, state_change, as_matrix(features)});
    return {size, std::move(features), std::move(weighted)};
  }

 private:
  static constexpr auto get_host_pointer = [](const auto& values) { return values.data(); };

  StreamingWorkspace make_workspace(const ProblemView& problem, const double* coefficients,
                                    MeanMode mean, double* gradient, double tape_bytes) {
    static constexpr int problem_index = 0;
    const Items item{{1, 0, mean, &problem_index, coefficients, &outcome_, gradient}, &problem};
    streaming::add_feature_tables(std::span(problem.envelopes, problem.component_count),
                                  get_host_pointer, feature_tables_);
    state_blocks_.resize(problem.component_count);
    const int row_count =
        choose_state_blocks(SerialGroup{}, item, 0, feature_tables_, state_blocks_.data());
    const Plan plan = make_streaming_plan(problem, row_count, tape_bytes);
    return {plan, item, feature_tables_, state_blocks_.data(),
            workspace_.reserve(StreamingWorkspace::get_doubles_per_item(plan))};
  }

  TapeBytes tape_;
  StreamingExecutor executor_;
  streaming::FeatureTables feature_tables_{};
  std::vector<StateBlock> state_blocks_;
  Outcome outcome_{};
  Scratch workspace_;
};

std::unique_ptr<ItemSolver> create_streaming_solver(TapeBytes tape) {
  return std::make_unique<StreamingSolver>(tape);
}

ExplainedCovariance explain_target_covariance(const ProblemView& problem,
                                              const double* coefficients, const Targets& targets) {
  return StreamingSolver({}).explain_covariance(problem, coefficients, targets);
}

}  // namespace bochner::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bochner::cpu {

HWY_EXPORT(create_streaming_solver);
HWY_EXPORT(explain_target_covariance);

ExplainedCovariance compute_explained_covariance(const ProblemView& problem,
                                                 const double* coefficients,
                                                 const Targets& targets) {
  return HWY_DYNAMIC_DISPATCH(explain_target_covariance)(problem, coefficients, targets);
}

std::unique_ptr<ItemSolver> make_streaming_solver(TapeBytes tape) {
  return HWY_DYNAMIC_DISPATCH(create_streaming_solver)(tape);
}

streaming::Plan make_streaming_plan(const ProblemView& problem, int row_count, double tape_bytes) {
  // Each block costs a few passes over the state, plus work that grows with the square of its size,
  // so a larger state favours larger blocks.
  constexpr int base_block_size = 16;
  constexpr int rows_per_extra_point = 6;
  constexpr int max_block_size = 80;
  const int block_size =
      std::min(round_up(base_block_size + row_count / rows_per_extra_point, streaming::tile_size),
               max_block_size);
  return {row_count, block_size, problem.point_count, problem.component_count, tape_bytes};
}

double get_streaming_workspace_bytes(const ProblemView& problem, double tape_bytes) {
  const streaming::Plan plan =
      make_streaming_plan(problem, streaming::get_max_row_count(problem), tape_bytes);
  return static_cast<double>(streaming::StreamingWorkspace::get_doubles_per_item(plan)) *
         sizeof(double);
}

}  // namespace bochner::cpu
#endif
