#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>

#include "bochner/fitted.hpp"
#include "kernel/coefficients.hpp"
#include "support/cases.hpp"

namespace bochner::test {
namespace {

using std::numbers::pi;

Series make_sinusoid_series(std::vector<double> x, const std::vector<double>& periods, double noise,
                            std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution normal;
  const double phase = 10 * normal(random);
  Series series{std::move(x), {}};
  for (const double time : series.x) {
    series.y.push_back(noise * normal(random));
    for (const double period : periods) {
      series.y.back() += std::sin(two_pi * time / period + phase);
    }
  }
  return series;
}

Settings make_ml_settings(const char* kernel) {
  return Settings().set("kernel", kernel).set("inference", "ml").set("device", "cpu");
}

TEST(StandardErrors, MatchTheCramerRaoBoundForSinusoids) {
  // For the longer series, several components are perturbed in one evaluation.
  for (const int point_count : {200, 2100}) {
    const Series series = make_sinusoid_series(make_even_series(point_count).x, {7.3, 3.1}, 0.3, 1);
    const Fitted fit =
        fit_model(series, {},
                  make_ml_settings("sm(2)").set("fix", "sm.bandwidth=0").set("evaluations", "200"));
    const double bound =
        std::sqrt(6 * fit.result.parameters.noise_variance() / point_count) / pi / point_count;
    for (const Component& component : fit.model.components()) {
      const double frequency_error =
          component.period_error.value_or(0) * component.frequency * component.frequency;
      EXPECT_NEAR(frequency_error / bound, 1, 0.1) << point_count;
      // A sinusoid is two Gaussian amplitudes, so its log variance has a standard error of 1.
      EXPECT_NEAR(component.weight_error.value_or(0) / component.weight, 1, 0.05) << point_count;
    }
  }
}

TEST(StandardErrors, TwoStandardErrorsCoverThePeriodInAbout95Percent) {
  int covered_count = 0;
  for (int seed = 0; seed < 200; ++seed) {
    const double period = 4 + 0.05 * seed;
    const Series series = make_sinusoid_series(make_even_series(80).x, {period}, 0.5, seed);
    const Component component =
        fit_model(series, {},
                  make_ml_settings("sm(1)").set("evaluations", "120").set("threads", "1"))
            .model.components()[0];
    covered_count +=
        std::abs(component.period.value_or(0) - period) < 2 * component.period_error.value_or(0)
            ? 1
            : 0;
  }
  EXPECT_GE(covered_count, 180);
  EXPECT_LE(covered_count, 196);
}

TEST(StandardErrors, AreAbsentForAFixedPeriodAndSurviveSerialisation) {
  const Series series = make_sinusoid_series(make_even_series(100).x, {7.3, 3.1}, 0.3, 1);
  const Model model =
      fit_model(series, {}, make_ml_settings("sm(2)").set("fix", "sm.period[1]=7.3")).model;
  const Model loaded = Models::from_json(model.to_json()).entries[0].model;
  for (std::size_t i = 0; i < 2; ++i) {
    const Component component = loaded.components().at(i);
    EXPECT_EQ(component.period_error.has_value(), component.period.value_or(0) < 5);
    EXPECT_EQ(component.period_error, model.components()[i].period_error);
    EXPECT_GT(component.weight_error.value_or(0), 0);
  }
}

TEST(AlternativePeriods, NightlySamplingListsTheDailyAliasWithItsOptimisedNll) {
  std::mt19937_64 random(5);
  std::normal_distribution jitter(0.0, 0.02);
  std::vector<double> times(50);
  for (std::size_t i = 0; i < times.size(); ++i) {
    times[i] = static_cast<double>(2 * i + random() % 2) + jitter(random);
  }
  const Series series = make_sinusoid_series(times, {3.7}, 0.3, 1);
  const Fitted fit = fit_model(series, {}, make_ml_settings("sm(1)").set("min-period", "0.6"));
  const Component component =
      Models::from_json(fit.model.to_json()).entries[0].model.components()[0];
  EXPECT_NEAR(component.period.value_or(0), 3.7, 0.02);
  ASSERT_FALSE(component.rivals.empty());
  const Rival& alias = component.rivals[0];
  EXPECT_NEAR(std::abs(1 / alias.period - 1), 1 / 3.7, 0.002);

  const Fitted restricted = fit_model(
      series, {}, make_ml_settings("sm(1)").set("min-period", "0.6").set("max-period", "1.9"));
  EXPECT_NEAR(alias.nll_difference, restricted.result.nll - fit.result.nll, 0.1);
}

}  // namespace
}  // namespace bochner::test
