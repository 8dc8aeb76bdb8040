#include "bochner/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "io/scratch.hpp"
#include "support/cases.hpp"

namespace bochner::test {
namespace {

using std::numbers::pi;

/// One point, y = 5 at x = 0, under mean 1, noise 1 and an rbf of variance 3: at x = 0 a new
/// observation has mean 4 and variance 7/4; far away, mean 1 and variance 4.
Model make_one_point_model() { return {{{0}, {5}}, {Kernel::parse("rbf"), {1, 1, 3, 2}}}; }

/// Data at 0, 1, ..., 10.
Model make_eleven_point_model(Kernel kernel, std::vector<double> values) {
  Series series;
  for (int i = 0; i <= 10; ++i) {
    series.x.push_back(i);
    series.y.push_back(i % 3);
  }
  return {series, {std::move(kernel), std::move(values)}};
}

/// The kernel at a lag, from its spectrum by the trapezoid rule.
double invert_spectrum(const Spectrum& spectrum, double lag) {
  const auto& f = spectrum.frequency;
  const auto get_integrand = [&](std::size_t i) {
    return spectrum.density[i] * std::cos(2 * pi * f[i] * lag);
  };
  double sum = 0;
  for (std::size_t i = 1; i < f.size(); ++i) {
    sum += (f[i] - f[i - 1]) * (get_integrand(i) + get_integrand(i - 1));
  }
  return sum;
}

/// Each component's weight, frequency, bandwidth, period, parameter and whether it is unused.
auto get_component_fields(const Model& model) {
  std::vector<std::tuple<double, double, double, std::optional<double>, std::size_t, bool>> fields;
  for (const Component& c : model.components()) {
    fields.emplace_back(c.weight, c.frequency, c.bandwidth, c.period, c.parameter, c.unused);
  }
  return fields;
}

TEST(Model, ForecastIncludesNoiseAndHasNormalBands) {
  const std::vector<double> at = {1000, 0};
  for (const auto& [level, z] : {std::pair(0.95, 1.959963984540054), {0.5, 0.6744897501960817}}) {
    const Forecast forecast = make_one_point_model().predict(at, {level, on_cpu});
    EXPECT_NEAR(forecast.mean[1], 4, 1e-12);
    EXPECT_NEAR(forecast.sd[1], std::sqrt(1.75), 1e-12);
    EXPECT_NEAR(forecast.lower[0], 1 - 2 * z, 1e-12);
    EXPECT_NEAR(forecast.upper[0], 1 + 2 * z, 1e-12);
    EXPECT_EQ(forecast.median, forecast.mean);
  }
  for (const double level : {0.0, 1.0, 95.0, std::nan("")}) {
    EXPECT_THAT([&] { return make_one_point_model().predict(at, {level, on_cpu}); },
                refuses("level"));
  }
}

TEST(Model, ScoresCountEachPointsOwnError) {
  // Both miss by 5, against an sd of 2 and of hypot(2, sqrt(21)) = 5.
  const Series held_out{{1000, 2000, 3000}, {6, -4, NAN}, {0, std::sqrt(21.0), 0}};
  const Scores scores = make_one_point_model().score(held_out, {.compute = on_cpu});
  EXPECT_EQ(scores.points, 2);
  EXPECT_NEAR(scores.mse, 25, 1e-12);
  EXPECT_NEAR(scores.rmse, 5, 1e-12);
  EXPECT_NEAR(scores.mae, 5, 1e-12);
  EXPECT_EQ(scores.coverage, 0.5);
  EXPECT_NEAR(scores.nlpd, (std::log(2 * pi * 10) + 25.0 / 8 + 0.5) / 2, 1e-12);
}

TEST(Model, RefusesInvalidParameters) {
  EXPECT_THAT([] { make_eleven_point_model(Kernel::parse("rbf"), {0, 1, 1}); },
              refuses("4 parameters, not 3"));
  EXPECT_THAT([] { make_eleven_point_model(Kernel::parse("rbf"), {0, 1, -1, 1}); },
              refuses("negative"));
  EXPECT_THAT([] { make_eleven_point_model(Kernel::parse("poly(1)"), {0, 1, 1, 1}); },
              refuses("scale"));
  EXPECT_THAT([] { make_eleven_point_model(Kernel::parse("sm(auto)"), {0, 1}); },
              refuses("sm(auto)"));
}

TEST(Model, ComponentsAreHeaviestFirstAndOnlyCyclesHavePeriods) {
  const Model model =
      make_eleven_point_model(Kernel::parse("sm(2)+rbf+sm(2)"),
                              {0, 1, 1, 3, -0.25, 0.09, 0.01, 0.01, 9, 1, 2, 4, 0.4, 0.1, 0.5, 0});
  using testing::FieldsAre;
  EXPECT_THAT(get_component_fields(model),
              testing::ElementsAre(FieldsAre(4, 0.1, 0, 10, testing::_, false),
                                   FieldsAre(3, 0.09, 0.01, std::nullopt, testing::_, false),
                                   FieldsAre(2, 0.4, 0.5, std::nullopt, testing::_, false),
                                   FieldsAre(1, 0.25, 0.01, 4, testing::_, false)));
}

TEST(Model, AnUnusedComponentClaimsNoPeriod) {
  const Model all = make_eleven_point_model(Kernel::parse("sm(2)"), {0, 1, 3, 1, 0.25, 0.5, 0, 0});
  const Model model(all.data(), all.ensemble(), {}, {3});
  using testing::FieldsAre;
  EXPECT_THAT(get_component_fields(model),
              testing::ElementsAre(FieldsAre(3, 0.25, 0, 4, 2, false),
                                   FieldsAre(1, 0.5, 0, std::nullopt, 3, true)));
}

TEST(Model, SpectrumTransformsBackToTheKernel) {
  const double r3 = std::numbers::sqrt3 / 2;
  const double r5 = std::sqrt(5.0) / 2;
  // At lag 1, with variance 3 and lengthscale 2.
  const std::pair<const char*, double> kernels[] = {
      {"rbf", 3 * std::exp(-1.0 / 8)},
      {"matern12", 3 * std::exp(-0.5)},
      {"matern32", 3 * (1 + r3) * std::exp(-r3)},
      {"matern52", 3 * (1 + r5 + r5 * r5 / 3) * std::exp(-r5)}};
  for (const auto& [name, at_lag_one] : kernels) {
    const Spectrum spectrum = make_eleven_point_model(Kernel::parse(name), {0, 1, 3, 2}).spectrum();
    EXPECT_NEAR(invert_spectrum(spectrum, 0), 3, 5e-3) << name;
    EXPECT_NEAR(invert_spectrum(spectrum, 1), at_lag_one, 5e-3) << name;
  }
}

TEST(Model, SpectrumResolvesPeaksOfAnyWidth) {
  for (const double bandwidth : {0.0, 1e-9, 1e-4, 0.3}) {
    const Model model = make_eleven_point_model(Kernel({{"sm", 2}, {"poly", 1, 5, 3}}),
                                                {0, 1, 2, 1, 0.1234, 7, bandwidth, 1e-6, 50, 1});
    const Spectrum spectrum = model.spectrum();
    EXPECT_EQ(spectrum.frequency.front(), 0);
    EXPECT_NEAR(invert_spectrum(spectrum, 0), 3, 3e-3) << bandwidth;
    const double envelope = std::exp(-2 * pi * pi * bandwidth * bandwidth);
    EXPECT_NEAR(invert_spectrum(spectrum, 1), 2 * envelope * std::cos(2 * pi * 0.1234) + 1, 3e-3);
  }
}

TEST(Model, SpectrumIsShortAndIntegratesToTheVarianceOfOverlappingPeaks) {
  const Model zero_variance = make_eleven_point_model(Kernel::parse("matern12"), {0, 1, 0, 2});
  EXPECT_LE(zero_variance.spectrum().frequency.size(), 7);
  EXPECT_GE(zero_variance.spectrum().frequency.back(), 0.49);

  const Kernel kernel = Kernel::parse("sm(2)+rbf+matern12+matern32");
  std::mt19937_64 random(1);
  const auto draw = [&](double low, double high) {
    return std::exp(std::uniform_real_distribution(std::log(low), std::log(high))(random));
  };
  std::size_t row_count = 0;
  constexpr int model_count = 200;
  for (int i = 0; i < model_count; ++i) {
    const std::vector values = {0.0,           1.0,           draw(1e-3, 1),   draw(1e-3, 1),
                                draw(0.01, 1), draw(0.01, 1), draw(1e-7, 0.3), draw(1e-3, 0.3),
                                draw(1e-3, 1), draw(1, 1e3),  draw(1e-3, 1),   draw(0.1, 1e3),
                                draw(1e-3, 1), draw(0.1, 1e3)};
    const Spectrum spectrum = make_eleven_point_model(kernel, values).spectrum();
    const double variance = values[2] + values[3] + values[8] + values[10] + values[12];
    ASSERT_NEAR(invert_spectrum(spectrum, 0) / variance, 1, 1e-3) << i;
    ASSERT_TRUE(std::ranges::adjacent_find(spectrum.frequency, std::greater_equal()) ==
                spectrum.frequency.end())
        << i;
    for (const double density : spectrum.density) {
      // Subnormal numbers have fewer digits.
      ASSERT_TRUE(density < 1e-300 || std::stod(fmt::format("{:.4g}", density)) == density);
    }
    row_count += spectrum.frequency.size();
  }
  EXPECT_LT(row_count, 250 * model_count);
}

}  // namespace
}  // namespace bochner::test
