#include <gtest/gtest.h>

#include <cmath>

#include "bochner/batch.hpp"
#include "bochner/fitted.hpp"
#include "core/random.hpp"
#include "io/json.hpp"
#include "kernel/coefficients.hpp"
#include "support/cases.hpp"

namespace bochner::test {
namespace {

class HarmonicsTerm : public OnEachDevice {};

TEST_P(HarmonicsTerm, AgreesWithTheReferenceOnEachSolver) {
  const Series series = make_even_series(60, {7, 8, 31});
  const Parameters parameters = draw_parameters("sm(1)+harmonics(4)+poly(1)", series);
  const std::vector at = {-3.0, 7.0, 61.0};
  expect_reference_from_exact_solvers(series, parameters, at);
}

BOCHNER_ON_EACH_DEVICE(HarmonicsTerm);

TEST(Harmonics, ParametersRoundTripThroughJson) {
  const Parameters parameters = draw_parameters("harmonics(3)+harmonics(1)", make_even_series(20));
  const Batch batch = parse_batch(to_json(parameters));
  EXPECT_EQ(batch.groups[0].kernel, parameters.kernel);
  EXPECT_EQ(batch.groups[0].values, parameters.values);
}

template <class Waveform>
Model fit_waveform(double period, bool is_evenly_spaced, Waveform waveform, const char* inference) {
  Random random(3, 0);
  Series series;
  for (int i = 0; i < 120; ++i) {
    series.x.push_back(is_evenly_spaced ? i : random.uniform(0, 120));
    series.y.push_back(waveform(two_pi * series.x.back() / period) + random.uniform(-0.1, 0.1));
  }
  Settings settings;
  settings.set("kernel", "harmonics(6)").set("inference", inference).set("device", "cpu");
  return fit_model(series, {}, settings).model;
}

TEST(Harmonics, UnequalEclipsesGiveTheFullPeriod) {
  // The second harmonic is by far the strongest.
  const auto eclipses = [](double phase) {
    return -std::exp(4 * (std::cos(phase) - 1)) - 0.7 * std::exp(-4 * (std::cos(phase) + 1));
  };
  for (const char* inference : {"ml", "ensemble"}) {
    const std::vector<Component> components =
        fit_waveform(7.3, false, eclipses, inference).components();
    ASSERT_EQ(components.size(), 1);
    EXPECT_NEAR(components[0].period.value_or(0), 7.3, 0.02) << inference;
    EXPECT_GT(components[0].harmonics[1], 5 * components[0].harmonics[0]);
  }
}

TEST(Harmonics, ASinusoidGivesItsPeriodAndNotAMultiple) {
  const auto sine = [](double phase) { return std::sin(phase); };
  for (const double period : {4.1, 5.7, 9.9}) {
    EXPECT_NEAR(fit_waveform(period, false, sine, "ml").components()[0].period.value_or(0), period,
                0.02);
  }
}

TEST(Harmonics, TheDefaultKernelSeparatesATrendFromThePeriod) {
  const auto sine_with_trend = [](double phase) {
    return std::sin(phase) + phase * (0.2 + 0.002 * phase);
  };
  EXPECT_NEAR(
      fit_waveform(12, true, sine_with_trend, "ensemble").components()[0].period.value_or(0), 12,
      0.1);
}

TEST(Harmonics, RejectsAGridAliasWithTheSameHarmonics) {
  // Five cycles per twelve steps has the same six aliased harmonics as one cycle, in another order.
  const auto sawtooth = [](double phase) { return std::fmod(phase + 0.1, two_pi) / 3; };
  const Model model = fit_waveform(12, true, sawtooth, "ml");
  EXPECT_NEAR(model.components()[0].period.value_or(0), 12, 0.05);

  const Decomposition parts = model.decompose(model.data());
  ASSERT_EQ(parts.cycles.size(), 1);
  for (const double remainder : parts.rest) {
    EXPECT_NEAR(remainder, 0, 1e-6);
  }
}

}  // namespace
}  // namespace bochner::test
