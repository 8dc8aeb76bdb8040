#include <gtest/gtest.h>

#include <cmath>

#include "bochner/fit.hpp"
#include "core/random.hpp"
#include "kernel/coefficients.hpp"
#include "support/cases.hpp"

namespace bochner::test {
namespace {

/// The exponential of a linear trend plus a sinusoid of period 12.
Series make_exponential_series(int point_count) {
  Random random(1, 0);
  Series series;
  for (int i = 0; i < point_count; ++i) {
    series.x.push_back(i);
    series.y.push_back(
        std::exp(0.03 * i + 0.3 * std::sin(two_pi * i / 12) + random.uniform(0, 0.1)));
  }
  return series;
}

TEST(Ensembles, ExponentialGrowthSelectsTheLogAndReportsTheUntransformedNll) {
  Series series = make_exponential_series(96);
  const FitResult result = fit(series, {.seasons = {12}, .compute = {Device::cpu}});
  ASSERT_EQ(result.ensemble.transform, Transform::log);
  EXPECT_EQ(result.choices.seasons, std::vector<double>{12});
  EXPECT_GT(result.choices.backtest_origins, 0);
  double jacobian = 0;
  for (double& y : series.y) {
    y = std::log(y);
    jacobian += y;
  }
  Likelihood likelihood(series, result.parameters.kernel, {Device::cpu});
  EXPECT_NEAR(result.nll, likelihood.evaluate(result.parameters.values).nll[0] + jacobian, 1e-6);
}

TEST(Ensembles, FewPointsOrLargeErrorsSelectNoTransform) {
  const Series short_series{{0, 1, 2, 3, 4, 5, 6}, {1, 2.1, 3.9, 8.2, 16, 33, 63}};
  EXPECT_EQ(fit(short_series, {.compute = {Device::cpu}}).ensemble.transform, Transform::none);
  Series noisy_series = make_exponential_series(96);
  noisy_series.yerr.assign(96, 0.3);
  EXPECT_EQ(fit(noisy_series, {.seasons = {12}, .compute = {Device::cpu}}).ensemble.transform,
            Transform::none);
}

TEST(Ensembles, WhiteNoiseSelectsNoSmComponents) {
  Random random(2, 0);
  Series series = make_even_series(100);
  for (double& y : series.y) {
    y = random.uniform(-1, 1) + random.uniform(-1, 1);
  }
  EXPECT_NE(fit(series, {.compute = {Device::cpu}}).parameters.kernel.terms()[0].type, "sm");
}

TEST(Ensembles, WeightsSumToOneForTwoToTenPoints) {
  for (int point_count = 2; point_count <= 10; ++point_count) {
    const FitResult result =
        fit(make_exponential_series(point_count), {.seasons = {4}, .compute = {Device::cpu}});
    double total_weight = 0;
    for (const Member& member : result.ensemble.members) {
      total_weight += member.weight;
    }
    EXPECT_NEAR(total_weight, 1, 1e-12) << point_count;
  }
}

class ManySeries : public OnEachDevice {};

TEST_P(ManySeries, MatchIndividualFitsAndReportErrorsPerSeries) {
  const std::vector<Series> series = {make_exponential_series(14),
                                      {{1, 2}, {3, 3}},
                                      make_uneven_series(9),
                                      make_exponential_series(11)};
  for (const Inference inference : {Inference::ensemble, Inference::ml}) {
    FitOptions options{.inference = inference, .evaluations = 6, .compute = make_compute_options()};
    options.max_steps = 2;
    options.compute.threads = 3;
    const std::vector<Attempt> attempts = fit_many(series, options);
    EXPECT_EQ(attempts[1].error, "y is constant at 3, so there is no variation to fit");
    options.compute = {Device::cpu, Solver::automatic, 1};
    for (const std::size_t i : {0, 2, 3}) {
      const FitResult individual = fit(series[i], options);
      const FitResult batched =
          attempts[i].result.value_or(FitResult{individual.parameters, HUGE_VAL});
      EXPECT_NEAR(batched.nll, individual.nll, GetParam() == Device::cpu ? 0 : 1e-5)
          << attempts[i].error;
      EXPECT_EQ(batched.device, GetParam());
    }
  }
}

BOCHNER_ON_EACH_DEVICE(ManySeries);

}  // namespace
}  // namespace bochner::test
