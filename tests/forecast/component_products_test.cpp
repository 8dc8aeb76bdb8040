#include "forecast/component_products.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace bochner::test {
namespace {

TEST(ComponentProducts, EqualTheSumOverAllPairsForAnyLengthscale) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform(0, 1);
  constexpr double origin = 2'450'000;
  std::vector<double> x(150);
  std::vector<double> weights(x.size());
  std::ranges::generate(x, [&] { return origin + 100 * std::pow(uniform(random), 3); });
  std::ranges::generate(weights, [&] { return uniform(random) - 0.5; });
  x[1] = x[0];
  std::ranges::sort(x);
  const std::vector<double> at = {x[70], origin + 130, origin - 9, x[0], origin + 1e6, origin + 3};

  for (const Envelope envelope :
       {Envelope::gaussian, Envelope::matern12, Envelope::matern32, Envelope::matern52}) {
    for (const double rate : {0.0, 1e-5, 0.01, 0.3, 4.0, 1e4}) {
      const KernelComponent component{envelope, 2.5, rate, 1.37, make_profile(envelope, rate)};
      const std::vector<double> sums = multiply_component_kernel(component, x, weights, at);
      for (std::size_t i = 0; i < at.size(); ++i) {
        double expected = 0;
        for (std::size_t j = 0; j < x.size(); ++j) {
          expected += component.evaluate_stationary(at[i] - x[j]) * weights[j];
        }
        EXPECT_NEAR(sums[i], expected, 1e-12) << "rate " << rate << ", target " << i;
      }
    }
  }
}

}  // namespace
}  // namespace bochner::test
