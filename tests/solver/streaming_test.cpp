#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "bochner/error.hpp"
#include "solver/streaming/feature_tables.hpp"
#include "support/cases.hpp"
#include "support/reference.hpp"

namespace bochner::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr ComputeOptions dense_reference{Device::cpu, Solver::dense};

double to_bandwidth(double lengthscale) { return 1 / (2 * std::numbers::pi * lengthscale); }

/// Targets before, within and after the data, including training points and a duplicate.
std::vector<double> make_streaming_targets(const Series& series) {
  const auto [first, last] = std::ranges::minmax(series.x);
  return {last + 7.5, series.x[0], first - 1, (first + last) / 2, last, (first + last) / 2};
}

class Streaming : public OnEachDevice {
 protected:
  /// Several blocks on either device.
  static constexpr int point_count = 300;

  /// The gradient tolerance is 10 * `tolerance`. That of the nll is `tolerance` / 100 per point.
  static void expect_matches_dense(const Series& series, const Parameters& parameters,
                                   double tolerance = 1e-8) {
    Likelihood dense(series, parameters.kernel, dense_reference);
    Likelihood streaming(series, parameters.kernel, make_compute_options(Solver::streaming));
    const Evaluations expected = dense.evaluate(parameters.values);
    const Evaluations actual = streaming.evaluate(parameters.values);
    ASSERT_EQ(actual.status[0], Status::ok);
    EXPECT_NEAR(actual.nll[0], expected.nll[0],
                tolerance / 100 * std::max<double>(std::abs(expected.nll[0]), series.x.size()));
    EXPECT_TRUE(are_gradients_close(actual.gradient, expected.gradient, series, parameters,
                                    10 * tolerance));
    const std::vector<double> at = make_streaming_targets(series);
    EXPECT_TRUE(are_posteriors_close(streaming.posterior(parameters.values, at),
                                     dense.posterior(parameters.values, at), tolerance));
  }
};

TEST(StreamingFeatureTables, ReproduceTheGaussianToRounding) {
  using namespace streaming;
  const FeatureTable feature_table =
      get_feature_table_data(static_cast<int>(Envelope::gaussian)).get_view([](auto& v) {
        return v.data();
      });
  for (int knot_count = 0; knot_count < 100; ++knot_count) {
    double sum = 0;
    for (int j = 0; j < feature_table.feature_count; ++j) {
      for (int k = 0; k < feature_table.feature_count; ++k) {
        sum += feature_table.get_series(incoming, knot_count / 2)[j] *
               feature_table.transition(knot_count, j, k) *
               feature_table.get_series(outgoing, knot_count / 3)[k];
      }
    }
    const int distance_in_knots = knot_count / 2 + knot_count + knot_count / 3;
    EXPECT_NEAR(
        sum, std::exp(-std::pow(1.0 * distance_in_knots / feature_table.knots_per_length, 2) / 2),
        2e-15);
  }
}

TEST_P(Streaming, EveryTermTogetherMatchesTheReference) {
  const Series series = make_uneven_series(140);
  const Parameters parameters =
      draw_parameters("sm(3)+rbf+matern12+matern32+matern52+poly(2)", series);
  Likelihood likelihood(series, parameters.kernel, make_compute_options(Solver::streaming));
  const Evaluations actual = likelihood.evaluate(parameters.values);
  EXPECT_NEAR(actual.nll[0], compute_reference_nll(series, parameters), 1e-8);
  EXPECT_TRUE(are_gradients_close(actual.gradient, compute_reference_gradient(series, parameters),
                                  series, parameters, 1e-7));
  const std::vector<double> at = make_streaming_targets(series);
  EXPECT_TRUE(are_posteriors_close(likelihood.posterior(parameters.values, at),
                                   compute_reference_posterior(series, parameters, at), 1e-9));
}

TEST_P(Streaming, MatchesTheDenseSolverForAllLengthscales) {
  Series series = make_uneven_series(point_count);
  for (int half_decades = -10; half_decades <= 16;
       half_decades += is_simulated(GetParam()) ? 3 : 1) {
    const double lengthscale = std::pow(10, half_decades / 2.0);
    for (const double noise : {0.3, 1e-3, 1e-6}) {
      if (noise != 1e-3 && is_simulated(GetParam())) {
        continue;
      }
      SCOPED_TRACE(testing::Message() << "lengthscale " << lengthscale << ", noise " << noise);
      const Parameters parameters{Kernel::parse("sm(1)"),
                                  {3, noise, 1, 0.13, to_bandwidth(lengthscale)}};
      simulate_observations(series, parameters, 1);
      expect_matches_dense(series, parameters, noise < 1e-5 ? 1e-6 : 3e-8);
    }
    SCOPED_TRACE(lengthscale);
    expect_matches_dense(
        series, {Kernel::parse("rbf+matern12+matern32+matern52"),
                 {3, 0.01, 1, lengthscale, 0.1, lengthscale, 0.5, lengthscale, 1, lengthscale}});
  }
}

TEST_P(Streaming, SizesAroundBlockEdgesMatchTheDenseSolver) {
  for (const int count : {1, 2, 23, 24, 25, 48, 127, 128, 129}) {
    SCOPED_TRACE(count);
    const Series series = make_uneven_series(count, count);
    expect_matches_dense(series, draw_parameters("sm(1)+poly(1)", series, count));
  }
}

TEST_P(Streaming, HandlesRepeatsLongGapsErrorBarsAndLargeOffsets) {
  Series series = make_uneven_series(point_count);
  const Parameters parameters{Kernel::parse("sm(3)+matern32"),
                              {3, 0.01, 1, 0.5, 0.2, 0.08, 900.3, 0, to_bandwidth(30),
                               to_bandwidth(4e6), to_bandwidth(1e5), 0.3, 12}};
  for (int i = 0; i < point_count; ++i) {
    // Some runs of one x are longer than a block.
    double& x = series.x[i];
    x = 1.7e9 + (x < 100 ? 0 : (x < 200 ? std::floor(x / 3) : 1e6 + x));
    series.yerr.push_back(0.1 * (i % 4));
  }
  expect_matches_dense(series, parameters);
}

TEST_P(Streaming, HandlesErrorBarsWithZeroNoise) {
  Series series = make_uneven_series(point_count);
  series.yerr.assign(point_count, 0.2);
  expect_matches_dense(series, draw_parameters("sm(2)", series, 1, 0));
}

TEST_P(Streaming, GradientIsAccurateAtZeroVariance) {
  const Series series = make_uneven_series(point_count);
  const Kernel kernel = Kernel::parse("sm(3)");
  const std::vector<double> values = {3, 0.1, 1, 0, 0, 0.08, 0.2, 0.21, 0, 0.01, 1e-4};
  const auto expected = Likelihood(series, kernel, dense_reference).evaluate(values).gradient;
  const auto actual =
      Likelihood(series, kernel, make_compute_options(Solver::streaming)).evaluate(values).gradient;
  for (std::size_t i = 0; i < values.size(); ++i) {
    EXPECT_NEAR(actual[i], expected[i], 1e-6 * (1 + std::abs(expected[i]))) << i;
  }
}

TEST_P(Streaming, PredictsAtMoreTargetsThanPointsAndFarAway) {
  const Series series = make_uneven_series(60);
  const Parameters parameters = draw_parameters("sm(2)+matern12+poly(1)", series);
  std::vector<double> at = make_uneven_series(400, 2).x;
  std::ranges::for_each(at, [](double& x) { x = x / 2 - 70; });
  at.push_back(1e7);
  Likelihood likelihood(series, parameters.kernel, make_compute_options(Solver::streaming));
  EXPECT_TRUE(are_posteriors_close(
      likelihood.posterior(parameters.values, at),
      Likelihood(series, parameters.kernel, dense_reference).posterior(parameters.values, at),
      1e-9));
  EXPECT_TRUE(likelihood.posterior(parameters.values, {}).mean.empty());
}

TEST_P(Streaming, CheckpointingGivesBitwiseEqualResults) {
  const Series series = make_uneven_series(is_simulated(GetParam()) ? 900 : 3000);
  const Parameters parameters = draw_parameters("sm(1)+poly(1)", series);
  ComputeOptions limited = make_compute_options(Solver::streaming);
  limited.threads = 1;
  limited.memory_budget = GetParam() == Device::cpu ? 500'000 : 1'200'000;
  Likelihood checkpointed(series, parameters.kernel, limited);
  Likelihood unlimited(series, parameters.kernel, make_compute_options(Solver::streaming));
  EXPECT_EQ(checkpointed.evaluate(parameters.values).gradient,
            unlimited.evaluate(parameters.values).gradient);
  for (const std::vector<double>& at :
       {make_streaming_targets(series), std::vector{400.0, 800.0}}) {
    EXPECT_EQ(checkpointed.posterior(parameters.values, at).variance,
              unlimited.posterior(parameters.values, at).variance);
  }
  limited.memory_budget = 10'000;
  EXPECT_THAT([&] { Likelihood(series, parameters.kernel, limited); },
              ThrowsMessage<MemoryError>(HasSubstr("streaming solver")));
}

TEST_P(Streaming, InaccurateResultsAreReportedAsFailures) {
  Series series = make_uneven_series(200);
  int failure_count = 0;
  for (int exponent = 6; exponent <= 16; exponent += 2) {
    SCOPED_TRACE(exponent);
    const Parameters parameters{Kernel::parse("sm(2)"),
                                {3, std::pow(10.0, -exponent), 1, 0.5, 0.01, 0.13, 1e-4, 3e-3}};
    simulate_observations(series, parameters, 1);
    Likelihood likelihood(series, parameters.kernel, make_compute_options(Solver::streaming));
    const Evaluations actual = likelihood.evaluate(parameters.values);
    if (actual.status[0] == Status::ok) {
      EXPECT_NEAR(actual.nll[0], compute_reference_nll(series, parameters), 2e-4);
    } else {
      ++failure_count;
      EXPECT_GT(exponent, 6);
    }
  }
  EXPECT_GT(failure_count, 1);
}

/// An Ornstein-Uhlenbeck process has a likelihood in closed form, at any length.
TEST_P(Streaming, ALongMarkovProcessMatchesItsClosedForm) {
  Series series = make_uneven_series(is_simulated(GetParam()) ? 1500 : 100'000);
  std::ranges::sort(series.x);
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    series.x[i] += 0.1 * static_cast<double>(i);
  }
  const double variance = 1.3;
  const double lengthscale = 40;
  double expected = 0;
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    const double correlation = i == 0 ? 0 : std::exp((series.x[i - 1] - series.x[i]) / lengthscale);
    const double innovation = series.y[i] - 3 - (i == 0 ? 0 : correlation * (series.y[i - 1] - 3));
    const double innovation_variance = variance * (1 - correlation * correlation);
    expected += (innovation * innovation / innovation_variance +
                 std::log(2 * std::numbers::pi * innovation_variance)) /
                2;
  }
  const Evaluations actual =
      Likelihood(series, Kernel::parse("matern12"), make_compute_options(Solver::streaming))
          .evaluate(std::vector{3.0, 0.0, variance, lengthscale});
  EXPECT_NEAR(actual.nll[0], expected, 1e-10 * expected);
}

BOCHNER_ON_EACH_DEVICE(Streaming);

TEST(StreamingOnTheCpu, IsSelectedForLongSeriesThatToeplitzDoesNotSupport) {
  const auto select_solver = [](const Series& series) {
    return Likelihood(series, Kernel::parse("sm(10)"), {Device::cpu}).solver();
  };
  EXPECT_EQ(select_solver(make_uneven_series(200)), Solver::dense);
  EXPECT_EQ(select_solver(make_uneven_series(5000)), Solver::streaming);
  Series even = make_even_series(5000);
  EXPECT_EQ(select_solver(even), Solver::toeplitz);
  even.yerr.assign(even.x.size(), 0.1);
  EXPECT_EQ(select_solver(even), Solver::streaming);
  std::vector<double> gapped_x(5000);
  std::ranges::generate(gapped_x, [i = 0]() mutable { return ++i, i + i / 2; });
  EXPECT_EQ(select_solver(make_sinusoid_series(gapped_x)), Solver::streaming);
}

TEST(StreamingOnTheCpu, IsTheFallbackForToeplitzWhenDenseIsTooSlow) {
  Series series = make_even_series(40'000);
  int fallback_count = 0;
  for (const double noise : {1e-6, 1e-7, 1e-8, 1e-9}) {
    const Parameters parameters{Kernel::parse("sm(3)"),
                                {3, noise, 1, 1, 1, 0.01, 0.13, 0.3, 1e-9, 1e-9, 1e-9}};
    simulate_observations(series, parameters, 1);
    Likelihood automatic(series, parameters.kernel, {Device::cpu});
    ASSERT_EQ(automatic.solver(), Solver::toeplitz);
    const Evaluations actual = automatic.evaluate(parameters.values);
    if (actual.status[0] == Status::ok && actual.solver[0] == Solver::streaming) {
      ++fallback_count;
      // With such narrow components, the nll per point is close to that of the noise alone.
      EXPECT_NEAR(actual.nll[0] / 40'000, (1 + std::log(2 * std::numbers::pi * noise)) / 2, 0.02);
    }
  }
  EXPECT_GT(fallback_count, 0);
}

TEST(StreamingOnTheCpu, MatchesToeplitzOnALongGrid) {
  Series series = make_even_series(30'000);
  const Parameters parameters = draw_parameters("sm(3)+matern32", series);
  simulate_observations(series, parameters, 1);
  Likelihood toeplitz(series, parameters.kernel, {Device::cpu, Solver::toeplitz});
  Likelihood streaming(series, parameters.kernel, {Device::cpu, Solver::streaming});
  const Evaluations expected = toeplitz.evaluate(parameters.values);
  const Evaluations actual = streaming.evaluate(parameters.values);
  EXPECT_NEAR(actual.nll[0], expected.nll[0], 1e-6);
  EXPECT_TRUE(are_gradients_close(actual.gradient, expected.gradient, series, parameters, 1e-7));
  const std::vector at = {-3.0, 15'000.0, 30'100.0};
  EXPECT_TRUE(are_posteriors_close(streaming.posterior(parameters.values, at),
                                   toeplitz.posterior(parameters.values, at), 1e-8));
}

}  // namespace
}  // namespace bochner::test
