#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <limits>

#include "bochner/fit.hpp"
#include "support/cases.hpp"
#include "support/reference.hpp"

namespace bochner::test {
namespace {

TEST(Cpu, EveryInstructionSetMatchesTheReference) {
  const Series uneven = make_uneven_series(77);
  const Series even = make_even_series(77, {3, 40});
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (const auto& [series, solver] : {std::pair{uneven, Solver::dense},
                                         {even, Solver::dense},
                                         {even, Solver::toeplitz},
                                         {uneven, Solver::streaming}}) {
      const Parameters parameters = draw_parameters("sm(2)+matern52+poly(1)", series);
      const Evaluations actual =
          Likelihood(series, parameters.kernel, {Device::cpu, solver}).evaluate(parameters.values);
      EXPECT_NEAR(actual.nll[0], compute_reference_nll(series, parameters), 1e-9);
      EXPECT_TRUE(are_gradients_close(actual.gradient,
                                      compute_reference_gradient(series, parameters), series,
                                      parameters, 1e-8));
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Cpu, LagTablesMatchPairwiseEvaluationOnEveryInstructionSet) {
  const Series even = make_even_series(700, {3, 40});
  Series repeated = even;  // A repeated x of negligible weight disables the lag table.
  repeated.x.push_back(0);
  repeated.y.push_back(3);
  repeated.yerr.resize(even.x.size());
  repeated.yerr.push_back(1e9);
  const Parameters parameters = draw_parameters("sm(6)+rbf", even);
  const std::vector at = {-900.0, -0.5, 350.25, 701.0, 1300.0};
  Likelihood pairs(repeated, parameters.kernel, {Device::cpu, Solver::dense});
  const std::vector<double> gradient = pairs.evaluate(parameters.values).gradient;
  const Posterior posterior = pairs.posterior(parameters.values, at);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    Likelihood table(even, parameters.kernel, {Device::cpu, Solver::toeplitz});
    EXPECT_TRUE(are_gradients_close(table.evaluate(parameters.values).gradient, gradient, even,
                                    parameters, 1e-9));
    EXPECT_TRUE(are_posteriors_close(table.posterior(parameters.values, at), posterior, 1e-9));
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Cpu, ThreadsWithinOneMatrixGiveBitwiseEqualResults) {
  const Series series = make_uneven_series(700);
  const Parameters parameters = draw_parameters("sm(2)+poly(1)", series);
  const std::vector<double> at = make_uneven_series(60, 2).x;
  Likelihood serial(series, parameters.kernel, {Device::cpu, Solver::dense, 1});
  for (const int threads : {2, 3}) {
    Likelihood parallel(series, parameters.kernel, {Device::cpu, Solver::dense, threads});
    EXPECT_EQ(parallel.evaluate(parameters.values).nll, serial.evaluate(parameters.values).nll);
    EXPECT_EQ(parallel.evaluate(parameters.values).gradient,
              serial.evaluate(parameters.values).gradient);
    EXPECT_EQ(parallel.posterior(parameters.values, at).variance,
              serial.posterior(parameters.values, at).variance);
  }
}

TEST(Cpu, AFitIsBitwiseEqualForAnyThreadCount) {
  for (const Series& series : {make_uneven_series(50), make_even_series(90, {7})}) {
    FitOptions options{.kernel = Kernel::parse("sm(3)+rbf"),
                       .inference = Inference::ml,
                       .evaluations = 900,
                       .compute = {Device::cpu, Solver::automatic, 1}};
    const FitResult serial = fit(series, options);
    options.compute.threads = 3;
    EXPECT_EQ(fit(series, options).parameters.values, serial.parameters.values);
  }
}

TEST(Cpu, TheSolverDoesNotDependOnTheThreads) {
  std::vector<int> gaps;
  for (int gap = 1; gap < 900; ++gap) {
    gaps.push_back(3 * gap);
    if (gap % 100 == 0) {
      const Series series = make_even_series(3000, gaps);
      const auto select_solver = [&](int threads) {
        return Likelihood(series, Kernel::parse("rbf"), {Device::cpu, Solver::automatic, threads})
            .solver();
      };
      EXPECT_EQ(select_solver(64), select_solver(1)) << gap;
    }
  }
}

TEST(Cpu, TheCallersSubnormalModeIsRestored) {
  const Series series = make_uneven_series(20);
  const Parameters parameters = draw_parameters("rbf", series);
  ASSERT_EQ(
      Likelihood(series, parameters.kernel, {Device::cpu}).evaluate(parameters.values).status[0],
      Status::ok);
  const volatile double min_normal = std::numeric_limits<double>::min();
  EXPECT_GT(min_normal / 4, 0);
}

}  // namespace
}  // namespace bochner::test
