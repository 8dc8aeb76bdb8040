#include <gmock/gmock.h>

#include "bochner/error.hpp"
#include "bochner/model.hpp"
#include "support/cases.hpp"

namespace bochner::test {
namespace {

constexpr SampleOptions three_paths{3, 1, {Device::cpu}};

/// Observations with a vast error change nothing but the way in which the paths are drawn.
TEST(LongPaths, AreThoseOfTheJointFactorisation) {
  Series series = make_uneven_series(150);
  series.yerr.assign(series.x.size(), 0.1);
  Parameters parameters = draw_parameters("sm(4)+rbf+matern32+poly(1)", series);
  parameters.values[parameters.kernel.field(0, "bandwidth").offset] = 1e6;
  Series padded = series;
  for (int i = 0; i < 6000; ++i) {
    padded.x.push_back(-1 - 0.01 * i);
    padded.y.push_back(3);
    padded.yerr.push_back(1e9);
  }
  const std::vector at = {170.0, std::ranges::max(series.x), 150.5, 151.0, 400.0};
  const Model model(padded, parameters);
  const Paths actual = model.sample(at, three_paths);
  const Paths expected = Model(series, parameters).sample(at, three_paths);
  for (std::size_t path = 0; path < expected.size(); ++path) {
    EXPECT_THAT(actual[path], testing::Pointwise(testing::DoubleNear(1e-7), expected[path]));
  }
  EXPECT_THAT([&] { return model.sample(std::vector{100.0}, three_paths); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("before the last")));
}

/// A target inside the data calls for the joint factorisation, and comes too late to affect others.
TEST(LongPaths, AreTheSameEitherWayAtAnyNoise) {
  const Series series = make_even_series(300, {7, 8});
  Parameters parameters = draw_parameters("sm(3)+matern12+poly(1)", series);
  std::vector<double> at = {302, 303, 304, 305, 350.5};
  for (const double noise : {0.1, 1e-5, 1e-12}) {
    parameters.values[Kernel::noise_index] = noise;
    const Model model(series, parameters);
    const Paths actual = model.sample(at, three_paths);
    at.push_back(7);
    Paths expected = model.sample(at, three_paths);
    at.pop_back();
    for (std::size_t path = 0; path < expected.size(); ++path) {
      expected[path].pop_back();
      EXPECT_THAT(actual[path], testing::Pointwise(testing::DoubleNear(1e-6), expected[path]))
          << noise;
    }
  }
}

}  // namespace
}  // namespace bochner::test
