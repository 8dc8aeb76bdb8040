// Batches of optimiser runs that mix problems, on each back end.
#include <algorithm>
#include <cmath>
#include <deque>

#include <gmock/gmock.h>

#include "inference/optimisation.hpp"
#include "kernel/bounds.hpp"
#include "runtime/device_group.hpp"
#include "runtime/device_selection.hpp"
#include "support/cases.hpp"
#include "support/reference.hpp"

namespace bochner::test {
namespace {

class MixedBatch : public OnEachDevice {
 protected:
  // The name Run is taken by a member of testing::Test.
  using OptimiserRun = bochner::Run;

  struct Entry {
    Series series;
    ProblemHandle problem;
    OptimiserRun run;
  };

  DeviceGroup& get_devices() {
    return devices ? *devices : devices.emplace(select_device(make_compute_options(), {}, {1, 1}));
  }

  Entry& add_run(Series series, std::string_view kernel, Solver solver) {
    const Parameters parameters = draw_parameters(kernel, series, series.x.size());
    const auto problem = std::make_shared<Problem>(series, parameters.kernel);
    problem->coordinates = make_coordinates(*problem, {*problem, {0, 0.5, 0}}, {});
    get_devices().select_solver(*problem, solver, 1);
    std::vector<double> position(parameters.values.size());
    EXPECT_TRUE(problem->standardise(parameters.values, position));
    for (std::size_t i = 0; i < position.size(); ++i) {
      position[i] = problem->coordinates[i].get_position(position[i]);
    }
    return entries.emplace_back(std::move(series), problem,
                                OptimiserRun{{200}, position, std::vector(position.size(), 5.0)});
  }

  std::vector<RunItem> get_items() {
    std::vector<RunItem> items;
    items.reserve(entries.size());
    for (Entry& entry : entries) {
      items.push_back({&entry.problem, &entry.run});
    }
    return items;
  }

  void perform_pending_steps(Deadline deadline = Deadline::max()) {
    const auto is_pending = [](const Entry& entry) { return entry.run.pending_step_count > 0; };
    while (std::ranges::any_of(entries, is_pending)) {
      get_devices().advance(get_items(), deadline);
    }
  }

  void advance_all(int step_count) {
    for (Entry& entry : entries) {
      entry.run.pending_step_count = step_count;
    }
    perform_pending_steps();
  }

  /// Checks that a few steps reduce each objective, and checks it and the mean at the new point.
  void expect_descent() {
    advance_all(1);
    const std::deque<Entry> initial = entries;
    advance_all(4);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      SCOPED_TRACE(i);
      const auto& [series, problem, run] = entries[i];
      EXPECT_EQ(run.state.evaluation_count, 5);
      EXPECT_LT(run.state.objective, initial[i].run.state.objective - 0.1);
      const Parameters point{problem->kernel,
                             problem->to_user_parameters(get_run_parameters(*problem, run))};
      EXPECT_NEAR(problem->to_user_nll(run.state.objective), compute_reference_nll(series, point),
                  1e-7);
      EXPECT_NEAR(compute_reference_gradient(series, point)[Kernel::mean_index], 0, 1e-7);
    }
  }

  std::optional<DeviceGroup> devices;
  std::deque<Entry> entries;
};

TEST_P(MixedBatch, SmallDenseProblemsDescendTogether) {
  add_run(make_uneven_series(30), "sm(12)", Solver::dense);
  add_run(make_even_series(50, {4}), "sm(1)+poly(2)", Solver::dense);
  add_run(make_uneven_series(9), "matern32", Solver::dense);
  expect_descent();
}

TEST_P(MixedBatch, GridsOfDifferentLengthsAndGapsDescendTogether) {
  add_run(make_even_series(90), "sm(3)", Solver::toeplitz);
  add_run(make_even_series(530, {4, 5, 300}), "matern12", Solver::toeplitz);
  add_run(make_even_series(12, {6}), "sm(1)+poly(2)", Solver::toeplitz);
  expect_descent();
}

TEST_P(MixedBatch, ProblemsOfAllSolversDescendTogether) {
  add_run(make_uneven_series(170), "sm(1)", Solver::dense);
  add_run(make_uneven_series(140), "sm(1)", Solver::streaming);
  for (const Solver solver : {Solver::dense, Solver::toeplitz, Solver::streaming}) {
    add_run(make_even_series(70, {4}), "rbf+poly(1)", solver);
  }
  expect_descent();
}

TEST_P(MixedBatch, RunsStopIndependently) {
  for (int i = 0; i < 4; ++i) {
    add_run(make_uneven_series(24), "matern12", Solver::dense).run.pending_step_count =
        i == 1 ? 3 : 500;
  }
  entries[0].run.position[2] = NAN;
  entries[3].run.position[3] += 1;
  perform_pending_steps();
  EXPECT_EQ(entries[0].run.state.stop, Stop::failed);
  EXPECT_EQ(entries[0].run.state.evaluation_count, 1);
  EXPECT_EQ(entries[1].run.state.stop, Stop::running);
  EXPECT_EQ(entries[1].run.state.evaluation_count, 3);
  EXPECT_EQ(entries[2].run.state.stop, Stop::converged);
  EXPECT_EQ(entries[3].run.state.stop, Stop::converged);
  EXPECT_NEAR(entries[2].run.state.objective, entries[3].run.state.objective, 1e-3);

  const int converged_count = entries[2].run.state.evaluation_count;
  advance_all(2);
  EXPECT_EQ(entries[1].run.state.evaluation_count, 5);
  EXPECT_EQ(entries[2].run.state.evaluation_count, converged_count);
}

TEST_P(MixedBatch, AnExcludedParameterKeepsItsValue) {
  Entry& entry = add_run(make_even_series(30), "rbf+matern12", Solver::toeplitz);
  const std::size_t variance = entry.problem->kernel.field(0, "variance").offset;
  entry.run.position[variance] = entry.run.hessian_diagonal[variance] = 0;
  expect_descent();
  EXPECT_EQ(get_run_parameters(*entry.problem, entry.run)[variance], 0);
}

TEST_P(MixedBatch, ARunContinuesAfterADeadlineAndOnAnotherBackEnd) {
  add_run(make_even_series(30), "sm(2)", Solver::toeplitz);
  const Entry initial = entries[0];
  advance_all(8);
  const OptimiserRun expected = entries[0].run;

  entries[0] = initial;
  entries[0].run.pending_step_count = 5;
  perform_pending_steps(Deadline::min());
  get_devices().download(get_items());
  devices.reset();
  advance_all(3);
  EXPECT_EQ(entries[0].run.position, expected.position);
  EXPECT_EQ(entries[0].run.state.objective, expected.state.objective);
}

BOCHNER_ON_EACH_DEVICE(MixedBatch);

}  // namespace
}  // namespace bochner::test
