#include "cpu/per_item_solver.hpp"

#include <utility>
#include <vector>

#include "solver/solver_table.hpp"
#include "solver/streaming/state_blocks.hpp"

namespace bochner::cpu {
namespace {

class PerItemSolver final : public ItemSolver {
 public:
  PerItemSolver(std::unique_ptr<ItemSolver> dense, std::unique_ptr<ItemSolver> streaming)
      : dense_(std::move(dense)), streaming_(std::move(streaming)) {}

  Outcome evaluate(const ProblemView& problem, const double* coefficients, MeanMode mean,
                   double* gradient, int thread_count) override {
    return select_solver(problem, coefficients, mean)
        .evaluate(problem, coefficients, mean, gradient, thread_count);
  }

  Status predict(const ProblemView& problem, const double* coefficients, const Targets& targets,
                 Posterior& posterior, int thread_count) override {
    return select_solver(problem, coefficients, MeanMode::fixed)
        .predict(problem, coefficients, targets, posterior, thread_count);
  }

 private:
  ItemSolver& select_solver(const ProblemView& problem, const double* coefficients, MeanMode mean) {
    constexpr int problem_index = 0;
    const Items item{{1, 0, mean, &problem_index, coefficients, nullptr, nullptr}, &problem};
    streaming::add_feature_tables(
        std::span(problem.envelopes, problem.component_count),
        [](const auto& values) { return values.data(); }, feature_tables_);
    state_blocks_.resize(problem.component_count);
    const int state_size = streaming::choose_state_blocks(SerialGroup{}, item, 0, feature_tables_,
                                                          state_blocks_.data());
    return estimate_core_seconds(problem, Solver::dense) <
                   estimate_streaming_seconds(problem, state_size)
               ? *dense_
               : *streaming_;
  }

  std::unique_ptr<ItemSolver> dense_, streaming_;
  streaming::FeatureTables feature_tables_{};
  std::vector<streaming::StateBlock> state_blocks_;
};

}  // namespace

std::unique_ptr<ItemSolver> make_per_item_solver(std::unique_ptr<ItemSolver> dense,
                                                 std::unique_ptr<ItemSolver> streaming) {
  return std::make_unique<PerItemSolver>(std::move(dense), std::move(streaming));
}

}  // namespace bochner::cpu
