// Forward selection of the default ensemble's components, and the scan for non-sinusoidal cycles.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "bochner/fit.hpp"
#include "bochner/model.hpp"
#include "spectral/harmonic_scan.hpp"
#include "spectral/tuning.hpp"
#include "support/cases.hpp"
#include "support/reference.hpp"

namespace bochner::test {
namespace {

/// A sawtooth of six harmonics, observed on random nights at nearly the same hour.
Series make_nightly_sawtooth(double frequency, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution normal;
  Series series;
  for (int i = 0; i < 50; ++i) {
    const double x = 12 * i + static_cast<double>(random() % 12) + 0.05 * normal(random);
    double y = 0.05 * normal(random);
    for (int order = 1; order <= 6; ++order) {
      y += std::sin(two_pi * order * frequency * x) / std::pow(order, 1.3);
    }
    series.x.push_back(x);
    series.y.push_back(y);
    series.yerr.push_back(0.05);
  }
  return series;
}

std::vector<Component> fit_components(const Series& series, const FitOptions& options) {
  const FitResult result = fit(series, options);
  return Model(series, result.ensemble, {}, result.unused).components();
}

TEST(HarmonicScan, ItsLikelihoodIsThatOfTheEquivalentKernel) {
  const Series series = make_nightly_sawtooth(1.83, 1);
  Problem problem(series, Kernel::parse("sm(1)"));
  const SearchSpace space(problem, {0.8, 5, 0}, {});
  const std::vector<CycleCandidate> cycles = scan_cycles(space, problem.y);
  ASSERT_GT(cycles.size(), 1U);
  EXPECT_NEAR(cycles[0].frequency / problem.units.x_scale, 1.83, 1e-4);

  const Series standardised{{std::from_range, problem.x},
                            {std::from_range, problem.y},
                            std::vector(problem.x.size(), std::sqrt(problem.error_variance[0]))};
  const auto point_count = static_cast<double>(problem.y.size());
  const double variance =
      std::inner_product(problem.y.begin(), problem.y.end(), problem.y.begin(), 0.0) / point_count;
  for (const CycleCandidate& cycle : cycles) {
    std::vector values = {0.0, cycle.noise_variance};
    for (int order = 1; order <= tuning::scan_harmonic_count; ++order) {
      values.push_back(tuning::scan_fundamental_variance * variance *
                       std::pow(order, tuning::scan_harmonic_exponent));
    }
    // A bandwidth of 0, and a constant as a component of frequency and bandwidth 0.
    values.insert(values.end(),
                  {cycle.frequency, 0, tuning::scan_offset_variance * variance, 0, 0});
    const Kernel kernel({{"harmonics", tuning::scan_harmonic_count}, {"sm", 1}});
    EXPECT_NEAR(cycle.nll + point_count * std::log(two_pi) / 2,
                compute_reference_nll(standardised, {kernel, values}), 1e-6);
  }
}

TEST(Growth, TellsANonSinusoidalCycleFromItsDailyAliases) {
  for (int seed = 1; seed <= 8; ++seed) {
    const double frequency = 1.13 + 0.29 * seed;
    const std::vector<Component> components =
        fit_components(make_nightly_sawtooth(frequency, seed),
                       {.min_period = 0.2, .max_period = 1.2, .compute = on_cpu});
    ASSERT_EQ(components.size(), 1U) << seed;
    EXPECT_NEAR(components[0].frequency, frequency, 1e-4) << seed;
    EXPECT_EQ(components[0].harmonics.size(), 6U) << seed;
  }
}

TEST(Growth, FindsEachOfSeveralSinusoidsAndNoOther) {
  for (int seed = 1; seed <= 24; ++seed) {
    std::mt19937_64 random(seed);
    std::normal_distribution normal;
    std::uniform_real_distribution uniform;
    // From slow and nearly noiseless, which a smooth term can also fit, to six of equal strength.
    const int count = 1 + seed % 6;
    const double noise = seed % 4 < 2 ? 0.02 : 0.5;
    const double max_frequency = seed > 12 ? 0.45 : 0.12;
    std::vector<double> frequencies(count);
    for (int k = 0; k < count; ++k) {
      frequencies[k] = 0.02 + (max_frequency - 0.02) * (k + 0.3 + 0.4 * uniform(random)) / count;
    }
    Series series = make_even_series(300);
    for (std::size_t i = 0; i < series.x.size(); ++i) {
      series.y[i] = noise * normal(random);
      for (const double frequency : frequencies) {
        series.y[i] += std::sin(two_pi * frequency * (series.x[i] + 100));
      }
    }
    std::vector<double> actual;
    for (const Component& component : fit_components(series, {.compute = on_cpu})) {
      actual.push_back(component.frequency);
    }
    std::ranges::sort(actual);
    EXPECT_THAT(actual, testing::Pointwise(testing::DoubleNear(1e-3), frequencies)) << seed;
  }
}

TEST(Growth, AddsNothingToNoise) {
  int component_count = 0;
  for (int seed = 1; seed <= 10; ++seed) {
    std::mt19937_64 random(seed);
    std::normal_distribution normal;
    Series series = seed % 2 == 0 ? make_even_series(120) : make_uneven_series(50, seed);
    std::ranges::generate(series.y, [&] { return normal(random); });
    component_count += static_cast<int>(fit_components(series, {.compute = on_cpu}).size());
  }
  EXPECT_EQ(component_count, 0);
}

}  // namespace
}  // namespace bochner::test
