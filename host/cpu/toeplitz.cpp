#include "cpu/toeplitz.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/fft.hpp"
#include "cpu/lags.hpp"
#include "cpu/schur_leaf.hpp"
#include "solver/toeplitz/predict.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/toeplitz.cpp"
#include <hwy/foreach_target.h>  // Before anything that includes highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bochner::cpu::HWY_NAMESPACE {

using toeplitz::Plan;
using toeplitz::Rows;
using toeplitz::ToeplitzWorkspace;

/// The executor of solver/toeplitz/plan.hpp, for one item on one thread.
class Executor {
 public:
  /// Flattening compiles the shared loops here, where they are vectorised for this instruction set.
  template <class Body>
  __attribute__((flatten)) static void for_each_row(int row_count, int /*width*/,
                                                    const Body& body) {
    for (int row = 0; row < row_count; ++row) {
      body(SerialGroup{}, 0, row);
    }
  }

  void run_forward_fft(Rows from, Rows to, int row_count, int size) {
    const RealFft& fft = get_fft(size);
    for (int i = 0; i < row_count * from.slot_count; ++i) {
      fft.forward(from.get_row(i), to.get_row(i));
    }
  }

  void run_inverse_fft(Rows from, Rows to, int row_count, int size) {
    const RealFft& fft = get_fft(size);
    for (int i = 0; i < row_count * from.slot_count; ++i) {
      fft.inverse(from.get_row(i), to.get_row(i));
    }
  }

  void run_leaf(const ToeplitzWorkspace& workspace, int first_step) {
    run_schur_leaf({workspace, 0, first_step}, leaf_scratch_);
  }

  static void tabulate_lags(const ToeplitzWorkspace& workspace, double first_lag, int count,
                            Rows table) {
    cpu::tabulate_lags(workspace.problem(0), workspace.coefficients(0), first_lag, count,
                       table.data);
  }

  static void compute_lag_gradient(const ToeplitzWorkspace& workspace, Rows lag_sums) {
    cpu::compute_lag_gradient(workspace.problem(0), workspace.coefficients(0), lag_sums.data,
                              workspace.gradient(0));
  }

 private:
  /// Avoids the lock of RealFft::get_plan for each transform.
  const RealFft& get_fft(int size) {
    const auto entry = std::ranges::find(ffts_, size, &CachedFft::first);
    return *(entry != ffts_.end() ? *entry : ffts_.emplace_back(size, &RealFft::get_plan(size)))
                .second;
  }

  using CachedFft = std::pair<int, const RealFft*>;
  std::vector<CachedFft> ffts_;
  Scratch leaf_scratch_;
};

class ToeplitzSolver final : public ItemSolver {
 public:
  explicit ToeplitzSolver(int max_leaf_size) : max_leaf_size_(max_leaf_size) {}

  Outcome evaluate(const ProblemView& problem, const double* coefficients, MeanMode mean,
                   double* gradient, int /*threads*/) override {
    toeplitz::evaluate(executor_, make_workspace(problem, coefficients, mean, gradient));
    return outcome_;
  }

  Status predict(const ProblemView& problem, const double* coefficients, const Targets& targets,
                 Posterior& posterior, int /*threads*/) override {
    std::vector<double> gradient(problem.get_coefficient_count());
    const ToeplitzWorkspace workspace =
        make_workspace(problem, coefficients, MeanMode::fixed, gradient.data());
    toeplitz::evaluate(executor_, workspace);
    if (outcome_.status == Status::ok) {
      const Plan& plan = workspace.plan;
      const auto [runs, run_targets] = toeplitz::group_targets(problem, plan, targets);
      toeplitz::predict_targets(
          executor_, workspace,
          {plan, prediction_.reserve(toeplitz::PredictionRows::count_doubles(plan))},
          {static_cast<int>(runs.size()), runs.data(), run_targets.data(), targets.basis.data(),
           static_cast<int>(targets.x.size()), posterior.mean.data(),
           posterior.variance.empty() ? nullptr : posterior.variance.data()});
    }
    return outcome_.status;
  }

 private:
  ToeplitzWorkspace make_workspace(const ProblemView& problem, const double* coefficients,
                                   MeanMode mean, double* gradient) {
    static constexpr int only_problem = 0;
    const Plan plan = toeplitz::make_plan(problem, max_leaf_size_);
    return {plan,
            {{1, 0, mean, &only_problem, coefficients, &outcome_, gradient}, &problem},
            1,
            workspace_.reserve(ToeplitzWorkspace::count_item_doubles(plan))};
  }

  int max_leaf_size_;
  Executor executor_;
  Outcome outcome_{};
  Scratch workspace_, prediction_;
};

std::unique_ptr<ItemSolver> make_target_solver(int max_leaf_size) {
  return std::make_unique<ToeplitzSolver>(max_leaf_size);
}

}  // namespace bochner::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bochner::cpu {

HWY_EXPORT(make_target_solver);

std::unique_ptr<ItemSolver> make_toeplitz_solver(int max_leaf_size) {
  return HWY_DYNAMIC_DISPATCH(make_target_solver)(max_leaf_size);
}

double toeplitz_bytes(const ProblemView& problem, int max_leaf_size) {
  const toeplitz::Plan plan = toeplitz::make_plan(problem, max_leaf_size);
  const Index double_count = toeplitz::ToeplitzWorkspace::count_item_doubles(plan) +
                             toeplitz::PredictionRows::count_doubles(plan);
  return static_cast<double>(double_count) * sizeof(double);
}

}  // namespace bochner::cpu
#endif
