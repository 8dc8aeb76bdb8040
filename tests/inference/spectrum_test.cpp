// Periodograms and frequency ranges.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "bochner/error.hpp"
#include "spectral/frequency_range.hpp"
#include "spectral/periodogram.hpp"
#include "support/cases.hpp"

namespace bochner::test {
namespace {

/// Half the decrease in chi-square from a weighted least-squares sinusoid, times the sum of the
/// weights.
double compute_reference_power(const Series& series, const std::vector<double>& weights,
                               double frequency) {
  double cc = 0, cs = 0, ss = 0, yc = 0, ys = 0;
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    const double c = std::cos(2 * std::numbers::pi * frequency * series.x[i]);
    const double s = std::sin(2 * std::numbers::pi * frequency * series.x[i]);
    cc += weights[i] * c * c;
    cs += weights[i] * c * s;
    ss += weights[i] * s * s;
    yc += weights[i] * series.y[i] * c;
    ys += weights[i] * series.y[i] * s;
  }
  return (ss * yc * yc - 2 * cs * yc * ys + cc * ys * ys) / (cc * ss - cs * cs) * (cc + ss) / 2;
}

TEST(Periodogram, MatchesWeightedLeastSquares) {
  for (const double grid_step : {0.0, 1.0}) {
    Series series =
        observed(grid_step == 0 ? make_uneven_series(80) : make_even_series(90, {4, 5, 6, 50}));
    std::vector<double> weights;
    std::vector<double> weighted;
    for (double& y : series.y) {
      y -= 3.5;
      weights.push_back(1.0 + static_cast<double>(weights.size() % 5));
      weighted.push_back(weights.back() * y);
    }
    const double highest = grid_step == 0 ? 4 : 0.5;
    const Periodogram periodogram(series.x, grid_step, weights, highest);
    const std::vector<float> power = periodogram.compute_power(weighted);
    EXPECT_NEAR(static_cast<double>(power.size() - 1) * periodogram.get_frequency_step(), highest,
                periodogram.get_frequency_step());
    const double max_power = std::ranges::max(power);
    for (std::size_t k = 4; k + 4 < power.size(); ++k) {
      const double frequency = static_cast<double>(k) * periodogram.get_frequency_step();
      ASSERT_NEAR(power[k], compute_reference_power(series, weights, frequency), 0.01 * max_power)
          << frequency;
    }
  }
}

TEST(FourierSums, MatchTheirDefinitionInEveryBand) {
  const Series series = observed(make_uneven_series(40));
  const FourierSums sums(series.x, 0, 100);
  ASSERT_GT(sums.get_frequency_count(), 3 * 2048);
  double absolute_sum = 0;
  for (const double y : series.y) {
    absolute_sum += std::abs(y);
  }
  for (const int multiple : {1, 2}) {
    const std::vector<std::complex<double>> actual = sums.compute_sums(series.y, multiple);
    ASSERT_EQ(std::ssize(actual), sums.get_frequency_count());
    for (int k = 0; k < sums.get_frequency_count(); ++k) {
      std::complex<double> expected = 0;
      for (std::size_t i = 0; i < series.x.size(); ++i) {
        const double cycles =
            multiple * k * sums.get_frequency_step() * (series.x[i] - series.x[0]);
        expected += series.y[i] * std::polar(1.0, -two_pi * cycles);
      }
      ASSERT_LT(std::abs(actual[k] - expected), 4e-4 * absolute_sum) << k;
    }
  }
}

/// `count` distinct integers below `night_count`, each offset by at most `jitter`.
std::vector<double> draw_nightly_times(int count, int night_count, double jitter) {
  std::mt19937 random(3);
  std::vector<double> x(night_count);
  std::ranges::iota(x, 0);
  std::ranges::shuffle(x, random);
  x.resize(count);
  for (double& night : x) {
    night += std::uniform_real_distribution(-jitter, jitter)(random);
  }
  std::ranges::sort(x);
  return x;
}

TEST(FrequencyRange, StopsAtNyquistOnAGrid) {
  const std::vector<double> x = make_even_series(50, {3}).x;
  EXPECT_EQ(compute_frequency_range(x, {}).highest, 0.5);
  EXPECT_EQ(compute_frequency_range(x, {.min_period = 0.1}).highest, 0.5);
  EXPECT_EQ(compute_frequency_range(x, {.min_period = 4}).highest, 0.25);
  EXPECT_EQ(compute_frequency_range(x, {.max_period = 10}).lowest, 0.1);
}

TEST(FrequencyRange, StopsWhereAliasesAreIndistinguishable) {
  EXPECT_NEAR(compute_frequency_range(draw_nightly_times(200, 200, 0.04), {}).highest, 0.5, 1e-3);
  EXPECT_NEAR(compute_frequency_range(draw_nightly_times(60, 5000, 0), {}).highest, 0.5, 1e-3);
  EXPECT_EQ(
      compute_frequency_range(draw_nightly_times(200, 200, 0.04), {.min_period = 0.1}).highest, 10);
}

TEST(FrequencyRange, ExtendsFarAboveTheSamplingRateOfUnevenData) {
  EXPECT_GT(compute_frequency_range(draw_nightly_times(60, 3000, 0.04), {}).highest, 15);
  EXPECT_GT(compute_frequency_range(observed(make_uneven_series(100)).x, {}).highest, 500);
}

TEST(FrequencyRange, DetectsTheCadenceOfRoundedDecimalYears) {
  std::vector<double> x(120);
  std::ranges::generate(x,
                        [i = 0]() mutable { return std::round((2000 + i++ / 12.0) * 100) / 100; });
  EXPECT_NEAR(compute_frequency_range(x, {}).highest, 6, 0.01);
  const FrequencyRange requested = compute_frequency_range(x, {.min_period = 0.05});
  EXPECT_EQ(requested.highest, 20);
  EXPECT_EQ(requested.cadence, 0) << "a surrogate on that grid would alias the requested range";
}

TEST(FrequencyRange, DoesNotTreatClustersAsACadence) {
  for (const auto& [cluster_count, cluster_spacing] :
       {std::pair{4, 1000.0}, {2, 1e6}, {30, 288.0}}) {
    for (const double jitter : {0.0, 0.3}) {
      std::vector<double> x(10 * cluster_count);
      for (int i = 0; i < 10 * cluster_count; ++i) {
        x[i] = std::floor(i / 10.0) * cluster_spacing + i % 10 + jitter * std::sin(i * i);
      }
      EXPECT_GE(compute_frequency_range(x, {}).highest, 0.49)
          << cluster_count << " clusters, jitter " << jitter;
    }
  }
}

TEST(FrequencyRange, ThrowsForAnEmptyOrExcessiveRange) {
  using testing::HasSubstr;
  const std::vector<double> x = draw_nightly_times(60, 3000, 0.2);
  EXPECT_THAT([&] { compute_frequency_range(x, {.min_period = 5, .max_period = 4}); },
              testing::ThrowsMessage<InputError>(HasSubstr("below the minimum period")));
  EXPECT_THAT([&] { compute_frequency_range(x, {.min_period = 1e-9}); },
              testing::ThrowsMessage<InputError>(HasSubstr("too short")));
}

}  // namespace
}  // namespace bochner::test
