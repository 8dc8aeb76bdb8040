// Search options under ensemble inference, and its interval coverage on synthetic data.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "bochner/fit.hpp"
#include "bochner/model.hpp"
#include "kernel/coefficients.hpp"
#include "support/cases.hpp"
#include "support/reference.hpp"

namespace bochner::test {
namespace {

TEST(EnsembleOptions, AnInterruptOrATimeLimitStillReportsTheExactNll) {
  Series series = make_even_series(80);
  series.y[0] = 0;  // Excludes the log transform.
  const std::atomic<bool> interrupt = true;
  const FitResult complete = fit(series, {.compute = on_cpu});
  for (const auto& [options, ending] :
       {std::pair{FitOptions{.compute = on_cpu, .interrupt = &interrupt}, Ending::interrupted},
        {FitOptions{.time_limit = 1e-9, .compute = on_cpu}, Ending::time_limit}}) {
    const FitResult truncated = fit(series, options);
    EXPECT_EQ(truncated.ending, ending);
    EXPECT_LT(truncated.evaluations, complete.evaluations / 10);
    EXPECT_NEAR(truncated.nll, compute_reference_nll(series, truncated.parameters), 1e-7);
  }
}

TEST(EnsembleOptions, BoundsApplyToEveryMemberAndAWarmStartSavesEvaluations) {
  const Series series = make_even_series(80);
  FitOptions options{.kernel = Kernel::parse("sm(2)+matern12"),
                     .bounds = {{"sm.period[2]", 12.5, 12.5}, {"noise_variance", 0.5, 1}},
                     .compute = on_cpu};
  const FitResult cold = fit(series, options);
  for (const Member& member : cold.ensemble.members) {
    EXPECT_EQ(member.parameters.field(0, "frequency")[1], 0.08);
    EXPECT_GT(member.parameters.noise_variance(), 0.4999);
  }
  options.warm_start = cold.parameters;
  const FitResult warm = fit(series, options);
  EXPECT_NEAR(warm.nll, cold.nll, 0.5);
  EXPECT_LT(warm.evaluations, cold.evaluations / 2);
}

/// A draw from sm(1) plus noise, as a sum of many sinusoids with frequencies from its spectrum.
Series draw_sm_series(int point_count, std::uint64_t seed) {
  constexpr int sinusoid_count = 200;
  std::mt19937_64 random(seed);
  std::normal_distribution normal;
  std::uniform_real_distribution uniform;
  const double centre = 0.05 + 0.3 * uniform(random);
  Series series = make_even_series(point_count);
  std::ranges::generate(series.y, [&] { return 0.3 * normal(random); });
  for (int k = 0; k < sinusoid_count; ++k) {
    const double frequency = centre + 0.005 * normal(random);
    const double phase = uniform(random);
    for (int i = 0; i < point_count; ++i) {
      series.y[i] += std::sqrt(2.0 / sinusoid_count) * std::cos(two_pi * (frequency * i + phase));
    }
  }
  return series;
}

TEST(EnsembleIntervals, CoverDataDrawnFromASpectralMixture) {
  constexpr int draw_count = 30;
  double coverage = 0;
  for (int seed = 0; seed < draw_count; ++seed) {
    const Series series = draw_sm_series(130, seed);
    const Series training{{series.x.begin(), series.x.begin() + 110},
                          {series.y.begin(), series.y.begin() + 110}};
    const Series test{{series.x.begin() + 110, series.x.end()},
                      {series.y.begin() + 110, series.y.end()}};
    const Model model(training, fit(training, {.evaluations = 1500, .compute = on_cpu}).ensemble);
    coverage += model.score(test, {.compute = on_cpu}).coverage / draw_count;
  }
  // The errors within a draw are correlated, so the standard error of `coverage` exceeds 0.01.
  EXPECT_NEAR(coverage, 0.95, 0.035);
}

TEST(EnsembleIntervals, AnOutlierAtAnyIndexLeavesTheMeanNearTheLevel) {
  constexpr int point_count = 80;
  constexpr double level = 100;
  std::mt19937_64 random(1);
  std::normal_distribution normal(level, 2.0);
  Series clean = make_even_series(point_count);
  std::ranges::generate(clean.y, [&] { return normal(random); });
  const std::vector<double> at = {point_count + 11.0};
  for (const double factor : {0.1, 3.0, 10.0}) {
    for (const int index : {5, 50, 60, 70, 78, 79}) {
      SCOPED_TRACE(testing::Message() << "factor " << factor << ", index " << index);
      Series series = clean;
      series.y[index] *= factor;
      const Model model(series, fit(series, {.compute = on_cpu}).ensemble);
      const Forecast forecast = model.predict(at, {.compute = on_cpu});
      EXPECT_LT(model.ensemble().bands.widening, 2);
      EXPECT_GT(forecast.mean[0], level / 2);
      EXPECT_LT(forecast.mean[0], level * 2);
    }
  }
}

}  // namespace
}  // namespace bochner::test
