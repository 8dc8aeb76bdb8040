#include "forecast/mixture.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace bochner::test {
namespace {

/// Abramowitz and Stegun 26.7.4, for an even number of degrees of freedom.
long double compute_reference_cdf(int degrees_of_freedom, long double t) {
  const long double squared_cosine = degrees_of_freedom / (degrees_of_freedom + t * t);
  long double sum = 0;
  long double term = 1;
  for (int k = 1; 2 * k <= degrees_of_freedom; ++k) {
    sum += term;
    term *= squared_cosine * (2 * k - 1) / (2 * k);
  }
  return (1 + sum * t / std::sqrt(degrees_of_freedom + t * t)) / 2;
}

TEST(StudentT, CdfAndDensityMatchTheClosedFormInsideAndOutsideTheTable) {
  for (const int degrees_of_freedom : {2, 4, 20, 100}) {
    const StudentT distribution(degrees_of_freedom);
    for (int step = -900; step <= 900; ++step) {
      const double t = step / 100.0 + 0.004;
      const auto [cdf, density] = distribution.evaluate(t);
      ASSERT_NEAR(cdf, compute_reference_cdf(degrees_of_freedom, t), 5e-14) << t;
      ASSERT_NEAR(density / std::exp(distribution.compute_log_density(t)), 1, 1e-12) << t;
    }
  }
}

TEST(StudentT, HandlesInfiniteArguments) {
  for (const double degrees_of_freedom : {3.5, HUGE_VAL}) {
    EXPECT_EQ(StudentT(degrees_of_freedom).evaluate(-HUGE_VAL).cdf, 0);
    EXPECT_EQ(StudentT(degrees_of_freedom).evaluate(HUGE_VAL).cdf, 1);
  }
}

TEST(PredictiveMixture, QuantilesInvertTheCdfOfDistantComponents) {
  const StudentT distribution(4);
  const PredictiveMixture mixture{&distribution, Transform::none, {{0.7, 0, 1}, {0.3, 500, 20}}};
  for (const double probability : {1e-6, 0.025, 0.5, 0.7, 0.975}) {
    const double y = mixture.compute_quantile(distribution.compute_quantile(probability));
    const long double cdf =
        0.7 * compute_reference_cdf(4, y) + 0.3 * compute_reference_cdf(4, (y - 500) / 20);
    EXPECT_NEAR(cdf / probability, 1, 1e-10);
  }
}

}  // namespace
}  // namespace bochner::test
