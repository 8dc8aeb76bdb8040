// The CUDA back end's batches of mixed problems: buckets, predictions and optimiser slots.
#include <ranges>
#include <set>

#include "gpu_solver.hpp"

namespace bochner::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

constexpr Deadline no_deadline = Deadline::max();

/// A problem, with a valid parameter set in its standardised units.
struct Case {
  ProblemHandle problem;
  std::vector<double> parameters;
};

/// On the first `row_count` rows of `data`, which `standardised` was made from.
Case make_case(const std::shared_ptr<const StandardisedSeries>& standardised, const Series& data,
               std::size_t row_count, std::string_view kernel, Solver solver) {
  const Parameters parameters = draw_parameters(kernel, data);
  Case result{configure_problem(
                  {standardised, std::span(data.x).first(row_count), parameters.kernel}, solver),
              parameters.values};
  EXPECT_TRUE(result.problem->standardise(parameters.values, result.parameters));
  return result;
}

Case make_case(const Series& series, std::string_view kernel, Solver solver) {
  const Series data = observed(series);
  return make_case(std::make_shared<StandardisedSeries>(data), data, data.x.size(), kernel, solver);
}

/// Each solver and variant, interleaved, with unequal sizes within a bucket.
std::vector<Case> make_mixed_cases() {
  const Series data = make_even_series(100, {9, 70});
  const auto shared = std::make_shared<StandardisedSeries>(data);
  return {make_case(shared, data, 98, "sm(3)+poly(1)", Solver::toeplitz),
          make_case(make_uneven_series(30), "sm(2)+poly(2)", Solver::dense),
          make_case(make_even_series(600, {3}), "sm(1)", Solver::toeplitz),
          make_case(make_uneven_series(20), "sm(1)+poly(2)", Solver::streaming),
          make_case(shared, data, 60, "sm(1)+matern32", Solver::toeplitz),
          make_case(make_uneven_series(55), "gsm(1)+rbf", Solver::dense),
          make_case(make_even_series(3), "matern32", Solver::toeplitz),
          make_case(make_uneven_series(270), "matern52", Solver::streaming),
          make_case(shared, data, 80, "sm(4)", Solver::dense),
          make_case(make_even_series(530, {3, 4, 528}), "poly(1)+rbf", Solver::toeplitz),
          make_case(make_uneven_series(170), "matern12", Solver::dense),
          make_case(make_even_series(150), "harmonics(3)+poly(2)", Solver::toeplitz)};
}

/// One small problem for the fused kernel, and one for the staged optimiser.
std::vector<Case> make_small_cases() {
  return {make_case(make_even_series(40, {7}), "sm(2)+poly(1)", Solver::toeplitz),
          make_case(make_uneven_series(24), "sm(1)+matern32", Solver::dense)};
}

std::vector<Case> use_dense_solver(std::vector<Case> cases) {
  for (Case& item : cases) {
    item.problem = configure_problem(*item.problem, Solver::dense);
  }
  return cases;
}

/// The gradients of all cases, followed by each one's nll and mean.
std::vector<double> evaluate_cases(Backend& backend, const std::vector<Case>& cases) {
  constexpr int stride = 32;
  const auto item_count = static_cast<int>(cases.size());
  std::vector<ProblemHandle> problems;
  std::vector<double> coefficients(item_count * stride);
  for (const Case& item : cases) {
    std::ranges::copy(item.problem->to_coefficients(item.parameters),
                      &coefficients[problems.size() * stride]);
    problems.push_back(item.problem);
  }
  const auto problem_indices = std::views::iota(0, item_count) | std::ranges::to<std::vector>();
  std::vector<Outcome> outcomes(item_count);
  std::vector<double> results(coefficients.size());
  backend.evaluate(problems, {item_count, stride, MeanMode::fitted, problem_indices.data(),
                              coefficients.data(), outcomes.data(), results.data()});
  for (const Outcome& outcome : outcomes) {
    EXPECT_EQ(outcome.status, Status::ok);
    results.insert(results.end(), {outcome.nll, outcome.mean});
  }
  return results;
}

/// Targets on the grid and off it, inside the data and beyond, in unequal numbers.
std::vector<Prediction> make_predictions(const std::vector<Case>& cases) {
  std::vector<Prediction> items;
  for (const Case& item : cases) {
    const double count = item.problem->get_point_count();
    std::vector<double> x = {count + 2, 1, count / 3 + 0.25, count + 1, -4, 1};
    for (std::size_t i = 0; i < 7 * (items.size() % 4); ++i) {
      x.push_back(static_cast<double>(2 * i));
    }
    items.push_back({item.problem, item.problem->to_coefficients(item.parameters),
                     item.problem->make_targets(x)});
  }
  return items;
}

/// Optimiser runs, from perturbed copies of the cases' parameters.
class RunSet {
 public:
  RunSet(const std::vector<Case>& cases, int runs_per_case, int max_evaluation_count) {
    for (int copy = 0; copy < runs_per_case; ++copy) {
      for (const auto& [problem, parameters] : cases) {
        Run run{{max_evaluation_count}, {}, std::vector(parameters.size(), 30.0)};
        for (const auto [coordinate, value] : std::views::zip(problem->coordinates, parameters)) {
          run.position.push_back(coordinate.get_position(value) + 0.05 * copy);
        }
        problems_.push_back(problem);
        runs.push_back(std::move(run));
      }
    }
  }

  [[nodiscard]] std::vector<RunItem> get_items() {
    std::vector<RunItem> items;
    items.reserve(runs.size());
    for (std::size_t i = 0; i < runs.size(); ++i) {
      items.push_back({&problems_[i], &runs[i]});
    }
    return items;
  }

  RunSet& advance(Backend& backend, int step_count, Deadline deadline = no_deadline) {
    for (Run& run : runs) {
      run.pending_step_count = step_count;
    }
    backend.advance(get_items(), deadline);
    return *this;
  }

  /// Each run's objective, mean, evaluation count and position.
  [[nodiscard]] std::vector<double> get_results() const {
    std::vector<double> results;
    for (const Run& run : runs) {
      results.insert(results.end(),
                     {run.state.objective, run.state.mean, 1.0 * run.state.evaluation_count});
      results.append_range(run.position);
    }
    return results;
  }

  std::vector<Run> runs;

 private:
  std::vector<ProblemHandle> problems_;
};

class GpuBackend : public GpuSolver<Solver::automatic> {
 protected:
  static std::unique_ptr<Backend> make_gpu(std::size_t budget = 0) {
    return make_backend(with_budget(budget));
  }

  /// Condition numbers stay below 1e5.
  static void expect_cpu_predictions(const std::vector<Case>& cases, std::size_t budget = 0) {
    std::vector<Prediction> actual = make_predictions(cases);
    std::vector<Prediction> expected = make_predictions(use_dense_solver(cases));
    make_gpu(budget)->predict(actual);
    make_backend(cpu_dense)->predict(expected);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      ASSERT_EQ(actual[i].status, Status::ok) << i;
      EXPECT_TRUE(are_posteriors_close(actual[i].posterior, expected[i].posterior, 1e-9)) << i;
    }
  }
};

TEST_P(GpuBackend, MixedEvaluationsMatchTheCpu) {
  const std::vector<Case> cases = make_mixed_cases();
  const auto expected = evaluate_cases(*make_backend(on_cpu), cases);
  for (const char* settings : {"max_fused_batch_size=100", "max_fused_batch_size=0"}) {
    SCOPED_TRACE(settings);
    const ScopedGpuTuning tuning(settings);
    EXPECT_THAT(evaluate_cases(*make_gpu(), cases), Pointwise(DoubleNear(1e-7), expected));
  }
}

TEST_P(GpuBackend, ReleasedProblemsAreUploadedAgain) {
  const std::vector<Case> cases = make_small_cases();
  const auto gpu = make_gpu();
  const auto expected = evaluate_cases(*gpu, cases);
  gpu->release_problems();
  EXPECT_EQ(cases[0].problem.use_count(), 1);
  evaluate_cases(*gpu, {make_case(make_even_series(50), "sm(3)", Solver::toeplitz)});
  EXPECT_EQ(evaluate_cases(*gpu, cases), expected);
}

TEST_P(GpuBackend, MixedPredictionsMatchTheCpu) { expect_cpu_predictions(make_mixed_cases()); }

TEST_P(GpuBackend, PredictionsInChunksMatchTheCpu) {
  std::vector<Case> cases;
  for (const int point_count : {20, 60, 35, 50, 41}) {
    cases.push_back(make_case(make_uneven_series(point_count), "sm(1)+poly(1)", Solver::dense));
  }
  expect_cpu_predictions(cases, 400'000);
}

TEST_P(GpuBackend, PredictionsMayFailOrOmitVariancesOrTargetsIndependently) {
  for (const Case& item : {make_small_cases()[0], make_small_cases()[1],
                           make_case(make_even_series(520), "rbf", Solver::toeplitz),
                           make_case(make_uneven_series(260), "matern12", Solver::streaming)}) {
    SCOPED_TRACE(item.problem->get_point_count());
    std::vector<Prediction> items(4, make_predictions({item})[0]);
    items[0].coefficients[Kernel::noise_index] = NAN;
    items[1].needs_variance = false;
    items[2].targets = {};
    make_gpu()->predict(items);
    std::vector<Prediction> expected = make_predictions(use_dense_solver({item}));
    make_backend(cpu_dense)->predict(expected);
    EXPECT_NE(items[0].status, Status::ok);
    EXPECT_THAT(items[1].posterior.mean, Pointwise(DoubleNear(1e-9), expected[0].posterior.mean));
    EXPECT_EQ(items[2].status, Status::ok);
    EXPECT_THAT(items[2].posterior.mean, testing::IsEmpty());
    EXPECT_TRUE(are_posteriors_close(items[3].posterior, expected[0].posterior, 1e-9));
  }
}

TEST_P(GpuBackend, MixedRunsMatchTheCpu) {
  const std::vector<Case> cases = make_mixed_cases();
  EXPECT_THAT(RunSet(cases, 1, 100).advance(*make_gpu(), 3).get_results(),
              Pointwise(DoubleNear(1e-7), RunSet(use_dense_solver(cases), 1, 100)
                                              .advance(*make_backend(cpu_dense), 3)
                                              .get_results()));
}

TEST_P(GpuBackend, FusedStepsMatchStagedSteps) {
  for (const Optimiser optimiser : {Optimiser::lbfgs, Optimiser::adam}) {
    const auto run_steps = [&](const char* settings) {
      const ScopedGpuTuning tuning(settings);
      RunSet set({make_small_cases()[0]}, 2, 100);
      set.runs[0].rule.optimiser = optimiser;
      set.runs[1].hessian_diagonal[3] = 0;
      return set.advance(*make_gpu(), 12).get_results();
    };
    EXPECT_THAT(run_steps("max_fused_point_count=512"),
                Pointwise(DoubleNear(1e-7), run_steps("max_fused_point_count=0")));
  }
}

TEST_P(GpuBackend, PausingAndDownloadingLeaveResultsBitwiseEqual) {
  const std::vector<Case> cases = make_small_cases();
  const auto expected = RunSet(cases, 2, 100).advance(*make_gpu(), 30).get_results();

  RunSet paused(cases, 2, 100);
  const auto first_gpu = make_gpu();
  paused.advance(*first_gpu, 1).advance(*first_gpu, 12);
  for (const auto& run : paused.runs) {
    EXPECT_GE(run.slot, 0);
    EXPECT_TRUE(run.vectors.empty());
  }
  first_gpu->download(paused.get_items());
  for (const auto& run : paused.runs) {
    EXPECT_EQ(run.slot, -1);
    EXPECT_EQ(std::ssize(run.vectors), OptimiserVectors::count_doubles(std::ssize(run.position)));
  }
  const auto second_gpu = make_gpu();
  EXPECT_EQ(paused.advance(*second_gpu, 2).advance(*second_gpu, 15).get_results(), expected);
}

TEST_P(GpuBackend, RunsMoveBetweenTheGpuAndTheCpu) {
  const std::vector<Case> cases = make_small_cases();
  const auto cpu = make_backend(on_cpu);
  const auto gpu = make_gpu();
  RunSet moved(cases, 1, 100);
  moved.advance(*cpu, 3).advance(*gpu, 3);
  gpu->download(moved.get_items());
  EXPECT_THAT(moved.advance(*cpu, 3).get_results(),
              Pointwise(DoubleNear(1e-7), RunSet(cases, 1, 100).advance(*cpu, 9).get_results()));
}

TEST_P(GpuBackend, AStartedRunWithoutItsVectorsIsRejected) {
  RunSet set(make_small_cases(), 1, 100);
  const auto gpu = make_gpu();
  set.advance(*gpu, 1).runs[1].slot = -1;
  EXPECT_THAT([&] { set.advance(*gpu, 1); },
              testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("run.vectors")));
}

TEST_P(GpuBackend, AnExpiredDeadlineLeavesStepsPending) {
  const ScopedGpuTuning tuning("steps_per_compaction=2");
  RunSet set({make_small_cases()[1]}, 1, 100);
  const auto gpu = make_gpu();
  set.advance(*gpu, 5, Deadline::min());
  EXPECT_EQ(set.runs[0].state.evaluation_count, 2);
  EXPECT_EQ(set.runs[0].pending_step_count, 3);
  gpu->advance(set.get_items(), no_deadline);
  EXPECT_EQ(set.runs[0].state.evaluation_count, 5);
  EXPECT_EQ(set.runs[0].pending_step_count, 0);
}

TEST_P(GpuBackend, ARunLongerThanOneFusedLaunchIsCompleted) {
  RunSet set({make_case(make_even_series(8), "rbf", Solver::toeplitz)}, 1, 300);
  set.runs[0].rule.optimiser = Optimiser::adam;
  set.advance(*make_gpu(), 1000);
  EXPECT_EQ(set.runs[0].state.evaluation_count, 300);
  EXPECT_EQ(set.runs[0].state.stop, Stop::evaluation_limit);
  EXPECT_EQ(set.runs[0].pending_step_count, 0);
  EXPECT_EQ(set.runs[0].slot, -1);
}

TEST_P(GpuBackend, SlotsOfOmittedRunsAreReusedAndOthersPreserved) {
  const std::vector<Case> cases = make_small_cases();
  const auto gpu = make_gpu();
  RunSet retained(cases, 1, 100);
  std::set<Index> slots;
  for (int round = 0; round < 4; ++round) {
    RunSet temporary(cases, 2, 100);
    std::vector<RunItem> items = temporary.get_items();
    items.append_range(retained.get_items());
    for (const RunItem& item : items) {
      item.run->pending_step_count = 2;
    }
    gpu->advance(items, no_deadline);
    for (const RunItem& item : items) {
      slots.insert(item.run->slot);
    }
  }
  EXPECT_EQ(slots.size(), 6);
  EXPECT_EQ(retained.get_results(), RunSet(cases, 1, 100).advance(*gpu, 8).get_results());
}

TEST_P(GpuBackend, RunsBeyondTheMemoryBudgetStayOnTheHost) {
  const std::vector<Case> cases = make_small_cases();
  const auto gpu = make_gpu(100'000);
  RunSet set(cases, 4, 100);
  set.advance(*gpu, 2).advance(*gpu, 3);
  const auto resident_count =
      std::ranges::count_if(set.runs, [](auto& run) { return run.slot >= 0; });
  EXPECT_GT(resident_count, 0);
  EXPECT_LT(resident_count, std::ssize(set.runs));
  EXPECT_EQ(set.get_results(), RunSet(cases, 4, 100).advance(*make_gpu(), 5).get_results());
}

TEST_P(GpuBackend, AFailedRunLeavesItsNeighboursBitwiseEqual) {
  const std::vector<Case> cases = make_small_cases();
  RunSet expected(cases, 3, 100);
  RunSet actual = expected;
  for (const int i : {2, 3}) {
    actual.runs[i].position[Kernel::noise_index] = NAN;
  }
  expected.advance(*make_gpu(), 4);
  actual.advance(*make_gpu(), 4);
  for (const int i : {2, 3}) {
    EXPECT_EQ(actual.runs[i].state.stop, Stop::failed);
    EXPECT_EQ(actual.runs[i].pending_step_count, 0);
    actual.runs[i] = expected.runs[i];
  }
  EXPECT_EQ(actual.get_results(), expected.get_results());
}

INSTANTIATE_TEST_SUITE_P(Devices, GpuBackend, testing::Values(Device::cuda),
                         [](const auto& /*device*/) { return "cuda"; });

}  // namespace
}  // namespace bochner::test
