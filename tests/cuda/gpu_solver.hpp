// Fixtures that compare the GPU's solvers with the CPU's dense solver.
#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>

#include "cpu/evaluator.hpp"
#include "runtime/device_selection.hpp"
#include "support/cases.hpp"

namespace bochner::test {

inline constexpr ComputeOptions cpu_dense{Device::cpu, Solver::dense};

inline std::vector<double> draw_batch(std::string_view kernel, const Series& series,
                                      int item_count) {
  std::vector<double> batch;
  for (int item = 0; item < item_count; ++item) {
    const std::vector<double> values = draw_parameters(kernel, series, item).values;
    batch.insert(batch.end(), values.begin(), values.end());
  }
  return batch;
}

inline std::unique_ptr<Backend> make_backend(const ComputeOptions& options) {
  if (options.device == Device::cpu) {
    return cpu::make_backend(options);
  }
  get_cuda_module().open_gpu(0);
  return get_cuda_module().make_backend(0, options);
}

/// Sets the solver, and wide bounds for the optimiser.
inline ProblemHandle configure_problem(Problem problem, Solver solver) {
  problem.solver = solver;
  problem.coordinates.clear();
  for (const Role role : problem.roles) {
    const bool is_linear = role == Role::mean || role == Role::frequency || is_drift(role);
    problem.coordinates.push_back(is_linear ? Coordinate{-1e3, 1e3, 1} : Coordinate{-9, 7, 0});
  }
  return std::make_shared<Problem>(std::move(problem));
}

inline ProblemHandle make_problem(const Series& series, std::string_view kernel, Solver solver) {
  return configure_problem({series, draw_parameters(kernel, series).kernel}, solver);
}

/// Sets BOCHNER_GPU_TUNING for its lifetime.
struct ScopedGpuTuning {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs meanwhile.
  explicit ScopedGpuTuning(const char* settings) { setenv("BOCHNER_GPU_TUNING", settings, 1); }
  ~ScopedGpuTuning() { unsetenv("BOCHNER_GPU_TUNING"); }
  // NOLINTEND(concurrency-mt-unsafe)
  ScopedGpuTuning(const ScopedGpuTuning&) = delete;
  ScopedGpuTuning& operator=(const ScopedGpuTuning&) = delete;
};

template <Solver solver>
class GpuSolver : public OnEachDevice {
 protected:
  static ComputeOptions with_budget(std::size_t budget) {
    ComputeOptions options = make_compute_options(solver);
    options.memory_budget = budget;
    return options;
  }

  /// Compares one item of a batch with the CPU. Condition numbers stay below 1e5.
  static void expect_cpu_item(const Series& series, const Kernel& kernel,
                              std::span<const double> batch, const Evaluations& actual,
                              std::size_t item) {
    SCOPED_TRACE(item);
    const std::size_t size = kernel.parameter_count();
    const auto values = batch.subspan(item * size, size);
    const Evaluations expected = Likelihood(series, kernel, cpu_dense).evaluate(values);
    ASSERT_EQ(actual.status[item], expected.status[0]);
    if (expected.status[0] == Status::ok) {
      EXPECT_NEAR(actual.nll[item], expected.nll[0], 1e-7);
      EXPECT_TRUE(are_gradients_close(std::span(actual.gradient).subspan(item * size, size),
                                      expected.gradient, series,
                                      {kernel, {values.begin(), values.end()}}, 1e-8));
    }
  }

  static void expect_cpu(const Series& series, std::string_view text, int item_count,
                         std::size_t budget = 0) {
    const Kernel kernel = draw_parameters(text, series).kernel;
    const std::vector<double> batch = draw_batch(text, series, item_count);
    const Evaluations actual = Likelihood(series, kernel, with_budget(budget)).evaluate(batch);
    EXPECT_THAT(actual.status, testing::Each(Status::ok));
    for (int item = 0; item < item_count; ++item) {
      expect_cpu_item(series, kernel, batch, actual, item);
    }
  }

  /// The host does not validate the optimiser's coefficients.
  static void expect_nan_to_fail(const Series& series) {
    const ProblemHandle problem = make_problem(series, "sm(1)+matern32+poly(1)", solver);
    const int stride = problem->get_view().get_coefficient_count();
    const int item_count = stride;
    std::vector<double> coefficients(item_count * stride, 0.5);
    // Item 0 is valid, since a fitted mean is not read.
    for (int item = 0; item < item_count; ++item) {
      coefficients[item * stride + item] = NAN;
    }
    const std::vector problem_indices(item_count, 0);
    std::vector<Outcome> outcomes(item_count);
    std::vector<double> gradient(coefficients.size());
    make_backend(make_compute_options(solver))
        ->evaluate({&problem, 1}, {item_count, stride, MeanMode::fitted, problem_indices.data(),
                                   coefficients.data(), outcomes.data(), gradient.data()});
    for (int item = 0; item < item_count; ++item) {
      EXPECT_EQ(outcomes[item].status == Status::ok, item == 0) << item;
    }
  }
};

/// For tests too slow for a simulator or a sanitizer, which select tests by the word "cuda".
template <class Fixture>
class OnHardware : public Fixture {
 protected:
  void SetUp() override {
    Fixture::SetUp();
    if (is_simulated(Fixture::GetParam())) {
      GTEST_SKIP() << "this needs a real GPU";
    }
  }
};

}  // namespace bochner::test
