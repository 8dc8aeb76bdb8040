#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "bochner/backtest.hpp"
#include "bochner/error.hpp"
#include "bochner/fitted.hpp"
#include "data/rows.hpp"
#include "support/cases.hpp"

namespace bochner::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Adds two regressors: an indicator of probability 1/7 with the coefficient -0.8, and a quantity
/// of about 5,000 with the coefficient 0.002.
Series add_regressors(Series series, std::uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  std::normal_distribution quantity(5000.0, 300.0);
  series.regressors.resize(2);
  for (double& y : series.y) {
    series.regressors[0].push_back(random() % 7 == 0 ? 1 : 0);
    series.regressors[1].push_back(quantity(random));
    y += -0.8 * series.regressors[0].back() + 0.002 * (series.regressors[1].back() - 8000);
  }
  return series;
}

Fitted fit_with_regressors(const Series& series, const char* inference = "ensemble") {
  return fit_model(
      series, {"day", {}, {"holiday", "quantity"}},
      Settings().set("device", "cpu").set("inference", inference).set("evaluations", "1500"));
}

class LinearTerm : public OnEachDevice {};

TEST_P(LinearTerm, AgreesWithTheReferenceOnEachSolver) {
  Series series = add_regressors(make_even_series(50, {9}));
  for (double& value : series.regressors[1]) {
    value /= 5000;
  }
  const Parameters parameters = draw_parameters("linear(2)+sm(2)+poly(1)+linear(1)", series);
  const Series at{{51, 9, 51, 3.5}, {}, {}, {{0, 1, 1, 0}, {1.1, 0.9, 0.5, 1}}};
  expect_reference_from_exact_solvers(series, parameters, at);
}

BOCHNER_ON_EACH_DEVICE(LinearTerm);

TEST(Regressors, ALikelihoodCompletesAKernelGivenAsText) {
  const Series series{{4, 0, 99}, {1, 2, NAN}, {}, {{7, 1, 99}}};
  EXPECT_EQ(Likelihood(series, "poly(1)+gsm(1)", on_cpu).kernel(),
            Kernel({{"poly", 1, 2, 2}, {"gsm", 1, 2, 2}, {"linear", 1, 4, 3}}));
}

TEST(Regressors, UnderWhiteNoiseTheEffectIsThatOfRidgeRegression) {
  const Series series{{0, 1, 2, 3}, {1, 4, 2, 7}, {}, {{10, 14, 12, 20}}};
  constexpr double noise = 0.5;
  constexpr double prior = 3;
  const Model model(series, {Kernel({{"linear", 1, 14, 2}}), {3.5, noise, prior}});
  // z is -2, 0, -1 and 3, in units of 2.
  const double precision = 14 / noise + 1 / prior;
  const Effect effect = model.effects().at(0);
  EXPECT_NEAR(effect.coefficient, 17 / noise / precision / 2, 1e-9);
  EXPECT_NEAR(effect.standard_error, 1 / std::sqrt(precision) / 2, 1e-9);
}

TEST(Regressors, EffectsAreEstimatedAndForecast) {
  const Series all = add_regressors(make_even_series(170));
  for (const char* inference : {"ensemble", "ml"}) {
    const Fitted fit = fit_with_regressors(slice_rows(all, 0, 150), inference);
    ASSERT_EQ(fit.effects.size(), 2);
    EXPECT_EQ(fit.effects[0].regressor, "holiday");
    EXPECT_NEAR(fit.effects[0].coefficient, -0.8, 0.15);
    // Noise of 0.2, over the square root of 150 / 7 * 6 / 7.
    EXPECT_NEAR(fit.effects[0].standard_error, 0.047, 0.017);
    EXPECT_NEAR(fit.effects[1].coefficient, 0.002, 2e-4);
    EXPECT_LT(fit.model.score(slice_rows(all, 150, 170)).rmse, 0.35);
  }
}

TEST(Regressors, AModelStoresAndRequiresThem) {
  const Series all = add_regressors(make_even_series(70));
  const Series future = slice_rows(all, 60, 70);
  const Model model = Models::from_json(fit_with_regressors(slice_rows(all, 0, 60)).model.to_json())
                          .entries[0]
                          .model;
  EXPECT_THAT([&] { return model.predict(future.x); },
              ThrowsMessage<InputError>(HasSubstr(R"("holiday", "quantity")")));
  Series unknown = future;
  unknown.regressors[1][3] = NAN;
  EXPECT_THROW(std::ignore = model.predict(unknown), InputError);
  EXPECT_THROW(std::ignore = model.updated({future.x, future.y}), InputError);
  EXPECT_EQ(model.updated(future).data().regressors, all.regressors);

  Series holidays = future;
  holidays.regressors[0].assign(10, 1);
  Series workdays = future;
  workdays.regressors[0].assign(10, 0);
  const double effect = model.effects()[0].coefficient;
  EXPECT_NEAR(model.predict(holidays).mean[4] - model.predict(workdays).mean[4], effect, 1e-7);
  EXPECT_NEAR(model.decompose(holidays).regressors[4] - model.decompose(workdays).regressors[4],
              effect, 1e-6);
}

TEST(Regressors, AConstantRegressorHasALargeStandardError) {
  Series series = add_regressors(make_even_series(60));
  series.regressors[0].assign(60, 0);
  const Effect effect = fit_with_regressors(series).effects[0];
  EXPECT_NEAR(effect.coefficient, 0, 1e-6);
  EXPECT_GT(effect.standard_error, 3);
}

}  // namespace
}  // namespace bochner::test
