// The pipeline's contract: independence of series, snapshots, and shared rounds.
#include "inference/pipeline.hpp"

#include <random>

#include <gmock/gmock.h>

#include "api/fit_execution.hpp"
#include "api/fit_schedule.hpp"
#include "cpu/evaluator.hpp"
#include "distributed/jobs.hpp"

namespace bochner::test {
namespace {

struct PipelineResult {
  std::vector<Attempt> attempts;
  int round_count = 0;
};

/// With `uses_snapshots`, every round runs in a new pipeline that is restored from bytes.
PipelineResult run_pipeline(std::span<const Series> series, const FitOptions& options,
                            bool uses_snapshots = false) {
  DeviceGroup devices(options.compute);
  Communicator communicator(nullptr);
  const FitEnvironment environment{options, Device::cpu, 1,
                                   [&](Problem& problem, bool /*is_surrogate*/) {
                                     devices.select_solver(problem, Solver::automatic, 1);
                                   },
                                   [](const Series& /*data*/) {}};
  std::vector<SeriesInput> inputs;
  for (const Series& one : series) {
    inputs.push_back({&one, options.seasons});
  }
  PipelineResult result;
  std::optional<Pipeline> pipeline(std::in_place, inputs, environment);
  for (; pipeline->run_stages(); ++result.round_count) {
    Requests requests = pipeline->get_requests();
    execute_requests(requests, devices, communicator, 1000);
    pipeline->store_predictions(requests.predictions);
    if (uses_snapshots) {
      const wire::Bytes bytes = wire::pack(pipeline->make_snapshot());
      pipeline.emplace(inputs, environment);
      pipeline->restore_snapshot(wire::unpack<std::vector<FitState>>(bytes));
    }
  }
  for (FitState& state : pipeline->extract_states()) {
    result.attempts.push_back({std::move(state.result), std::move(state.error)});
  }
  return result;
}

std::vector<FitOptions> make_pipeline_options() {
  std::vector<FitOptions> all(2, make_small_options(Inference::ensemble));
  all[0].seasons = {4, 6};
  all[1].kernel = Kernel::parse("harmonics(3)");
  all.resize(5, make_small_options(Inference::ml));
  all[3].kernel = Kernel::parse("sm(auto)");
  all[4].search = Search::random;
  return all;
}

TEST(Pipeline, SeriesInOneShardGetTheBitsOfSingleFits) {
  const std::vector<Series> series = make_several_series(5);
  for (const FitOptions& options : make_pipeline_options()) {
    const std::vector<Attempt> attempts = run_pipeline(series, options).attempts;
    EXPECT_THAT(attempts[1].error, testing::HasSubstr("constant"));
    for (const std::size_t i : {0, 2, 3, 4}) {
      EXPECT_EQ(hash_result({attempts[i]}),
                hash_result(run_pipeline({&series[i], 1}, options).attempts))
          << i;
    }
  }
}

TEST(Pipeline, ASnapshotOfAnyRoundHoldsTheWholeState) {
  std::vector<Series> series = make_several_series(4);
  Series& near_grid = series.emplace_back(make_even_series(300));
  for (std::size_t i = 0; i < near_grid.x.size(); ++i) {
    near_grid.x[i] += 0.01 * std::sin(3.0 * static_cast<double>(i));
  }
  bool has_surrogate = false;
  for (FitOptions options : make_pipeline_options()) {
    options.evaluations = 150;
    const std::vector<Attempt> expected = run_pipeline(series, options).attempts;
    const std::optional<FitResult>& last = expected.back().result;
    has_surrogate = has_surrogate || (last && !last->screening.empty());
    EXPECT_EQ(hash_result(run_pipeline(series, options, true).attempts), hash_result(expected));
  }
  EXPECT_TRUE(has_surrogate);
}

TEST(Pipeline, TheRoundCountDoesNotGrowWithTheSeriesCount) {
  FitOptions options = make_small_options(Inference::ensemble);
  options.seasons = {6};
  std::vector<Series> series;
  int max_single_count = 0;
  for (int seed = 1; seed <= 24; ++seed) {
    series.push_back(make_even_series(30 + seed, {}, seed));
    max_single_count =
        std::max(max_single_count, run_pipeline({&series.back(), 1}, options).round_count);
  }
  EXPECT_LE(run_pipeline(series, options).round_count, 2 * max_single_count);
}

TEST(Pipeline, TheSolverDoesNotChangeTheBudgetOrTheMembers) {
  FitOptions options{.seasons = {12}, .compute = {Device::cpu, Solver::toeplitz}};
  Series series = make_even_series(96);
  std::mt19937_64 random(1);
  std::normal_distribution noise(0.0, 0.3);
  std::ranges::transform(series.x, series.y.begin(), [&](double x) {
    return x / 20 + std::sin(two_pi * x / 12) + noise(random);
  });
  const FitResult expected = fit(series, options);
  options.compute.solver = Solver::dense;
  const FitResult actual = fit(series, options);
  EXPECT_EQ(actual.choices.structures, expected.choices.structures);
  EXPECT_EQ(actual.restarts.size(), expected.restarts.size());
  EXPECT_NEAR(actual.nll, expected.nll, 1e-5);
}

TEST(FitSchedule, TheMemoryBudgetLimitsTheWorkers) {
  const std::vector<Series> series(8, make_uneven_series(1000));
  FitOptions options{.compute = {Device::cpu, Solver::dense, 4}};
  Communicator communicator(nullptr);
  const FitSchedule unlimited = make_fit_schedule(series, options, communicator);
  ASSERT_EQ(unlimited.workers.size(), 4U);
  EXPECT_GT(unlimited.workers[0].memory_budget, 0U);  // Resolved once, and not by each worker.
  EXPECT_EQ(unlimited.sharing_count, 4);

  const double bytes = cpu::estimate_min_bytes(Problem(series[0], Kernel::parse("sm(10)")));
  options.compute.memory_budget = static_cast<std::size_t>(2.5 * bytes);
  const FitSchedule limited = make_fit_schedule(series, options, communicator);
  ASSERT_EQ(limited.workers.size(), 2U);
  EXPECT_EQ(limited.workers[0].threads, 2);
}

}  // namespace
}  // namespace bochner::test
