#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "bochner/error.hpp"
#include "bochner/fitted.hpp"
#include "core/random.hpp"
#include "data/rows.hpp"
#include "kernel/coefficients.hpp"
#include "support/cases.hpp"

namespace bochner::test {
namespace {

using testing::DoubleNear;
using testing::Each;

constexpr int series_length = 120;

/// Its frequency is start + slope t + curvature t^2, where t runs from 0 to 1.
struct Chirp {
  double start, slope, curvature = 0, growth = 0;

  [[nodiscard]] double get_frequency(double x) const {
    return start + x / series_length * (slope + curvature * x / series_length);
  }
  [[nodiscard]] double operator()(double x) const {
    const double t = x / series_length;
    return std::exp(growth * t) *
           std::sin(1 + two_pi * x * (start + t * (slope / 2 + curvature * t / 3)));
  }
};

/// Noise has standard deviation 0.2. A tenth of the points, from `gap_start`, are omitted.
Series make_chirp_series(const std::vector<Chirp>& chirps, int gap_start, bool is_even = true,
                         int seed = 0) {
  Random random(seed, 1);
  Series series;
  for (int i = 0; i < series_length; ++i) {
    if (i < gap_start || i >= gap_start + series_length / 10) {
      series.x.push_back(is_even ? i : i + random.uniform());
      series.y.push_back(random.uniform(-0.35, 0.35));
      for (const Chirp& chirp : chirps) {
        series.y.back() += chirp(series.x.back());
      }
    }
  }
  return series;
}

Fitted fit_series(const Series& series, const char* kernel, const char* inference = "ml",
                  Settings settings = {}) {
  settings.set("kernel", kernel).set("inference", inference).set("device", "cpu");
  return fit_model(series, {}, settings.set("threads", "1").set("evaluations", "600"));
}

std::vector<double> make_unit_steps(double first, int count) {
  std::vector<double> x(count);
  std::ranges::generate(x, [&] { return first++; });
  return x;
}

double compute_rmse(const Model& model, const Chirp& chirp, const std::vector<double>& targets) {
  const std::vector<double> mean = model.predict(targets, {.compute = {Device::cpu}}).mean;
  double mean_square = 0;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    mean_square += std::pow(mean[i] - chirp(targets[i]), 2) / static_cast<double>(targets.size());
  }
  return std::sqrt(mean_square);
}

/// The maximum relative error over x, for the component that minimises it.
double compute_frequency_error(const Model& model, const Chirp& chirp) {
  const std::vector<double> x = make_unit_steps(0, series_length);
  double min_error = HUGE_VAL;
  for (const Curve& curve : model.curves(x)) {
    double max_error = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      max_error = std::max(max_error, std::abs(curve.frequency[i] / chirp.get_frequency(x[i]) - 1));
    }
    min_error = std::min(min_error, max_error);
  }
  return min_error;
}

TEST(Chirps, GsmFillsAGapThatSmCannot) {
  const Chirp chirp{0.05, 0.3};
  const Series series = make_chirp_series({chirp}, 50);
  const std::vector<double> gap = make_unit_steps(50, series_length / 10);
  const double sm_rmse = compute_rmse(fit_series(series, "sm(10)").model, chirp, gap);
  for (const char* inference : {"ml", "ensemble"}) {
    const Fitted fitted = fit_series(series, "gsm(1)", inference);
    EXPECT_LT(compute_rmse(fitted.model, chirp, gap), std::min(sm_rmse / 2, 0.15)) << inference;
    EXPECT_LT(compute_rmse(fitted.model, chirp, make_unit_steps(series_length, 10)), 0.3)
        << inference;
    // The priors affect the search, but are not included in the nll.
    Likelihood likelihood(series, fitted.result.parameters.kernel, {Device::cpu});
    EXPECT_NEAR(fitted.result.nll, likelihood.evaluate(fitted.result.parameters.values).nll[0],
                1e-6);
    const Component component = fitted.model.components()[0];
    EXPECT_NEAR(component.period.value_or(0), 1 / chirp.get_frequency((series_length - 1) / 2.0),
                3 * component.period_error.value_or(0));
  }
}

class GsmFit : public OnEachDevice {};

TEST_P(GsmFit, ReachesTheOptimumWithItsPriors) {
  const Chirp chirp{0.1, 0.4};
  const Series series = slice_rows(make_chirp_series({chirp}, series_length), 0, 48);
  const FitResult result = fit(series, {.kernel = Kernel::parse("gsm(1)"),
                                        .inference = Inference::ml,
                                        .evaluations = 200,
                                        .compute = make_compute_options()});
  const Curve curve = Model(series, result.parameters).curves(std::vector{10.0, 40.0})[0];
  EXPECT_NEAR(curve.frequency[0], chirp.get_frequency(10), 0.005);
  EXPECT_NEAR(curve.frequency[1], chirp.get_frequency(40), 0.005);
  const Evaluations unpenalised = Likelihood(series, result.parameters.kernel, {Device::cpu})
                                      .evaluate(result.parameters.values);
  EXPECT_NEAR(result.nll, unpenalised.nll[0], 1e-6);
  EXPECT_GT(result.restarts[0].nll, result.nll + 1);
}

BOCHNER_ON_EACH_DEVICE(GsmFit);

TEST(Chirps, RecoversLinearAndQuadraticFrequencyCurves) {
  const std::vector<Chirp> chirps = {
      {0.45, -0.35}, {0.2, 0.03}, {0.1, 0.8, -0.8}, {0.4, -0.5, 0.25}, {0.1, 0.2, 0, 1.5}};
  for (int seed = 0; const Chirp& chirp : chirps) {
    const Series series = make_chirp_series({chirp}, 15 + 20 * seed, seed % 2 == 0, seed);
    const Model model =
        fit_series(series, "gsm(1)", "ml", Settings().set("seed", std::to_string(seed))).model;
    EXPECT_LT(compute_frequency_error(model, chirp), 0.05) << seed;
    const std::vector<double> amplitudes =
        model.curves(std::vector<double>{0, series_length})[0].amplitude;
    EXPECT_NEAR(std::log(amplitudes[1] / amplitudes[0]), chirp.growth, 0.3) << seed;
    ++seed;
  }
}

TEST(Chirps, SeparatesCrossingChirpsAndMarksTheExtraComponentUnused) {
  const std::vector<Chirp> chirps = {{0.1, 0.3}, {0.35, -0.25}};
  const Model model = fit_series(make_chirp_series(chirps, 85), "gsm(3)", "ensemble").model;
  EXPECT_LT(compute_frequency_error(model, chirps[0]), 0.05);
  EXPECT_LT(compute_frequency_error(model, chirps[1]), 0.05);
  EXPECT_TRUE(model.components()[2].unused);
}

TEST(Chirps, RecoversAChirpWithASinusoidATrendAndARegressor) {
  const Chirp chirp{0.1, 0.15};
  Series series = make_chirp_series({chirp, {0.4, 0}}, 30);
  series.regressors.emplace_back();
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    series.regressors[0].push_back(i % 17 == 3 ? 1 : 0);
    series.y[i] += 0.1 * series.x[i] + 2 * series.regressors[0][i];
  }
  const Fitted fitted = fit_series(series, "sm(1)+gsm(1)+poly(1)");
  EXPECT_LT(compute_frequency_error(fitted.model, chirp), 0.05);
  EXPECT_NEAR(fitted.result.parameters.field(0, "frequency")[0], 0.4, 1e-3);
  EXPECT_NEAR(fitted.effects[0].coefficient, 2, 0.3);
}

TEST(Chirps, FitsAStationarySinusoidWithoutDrift) {
  const Chirp sinusoid{0.17, 0};
  const Model model = fit_series(make_chirp_series({sinusoid}, 40), "gsm(1)").model;
  EXPECT_LT(compute_frequency_error(model, sinusoid), 0.01);
  EXPECT_LT(compute_rmse(model, sinusoid, make_unit_steps(series_length, series_length / 5)), 0.15);
}

TEST(Chirps, ForecastsALowNoiseSinusoidInPhase) {
  const auto sinusoid = [](double x) { return std::sin(0.9 * x); };
  Random random(3, 1);
  double square_sum = 0;
  for (int draw = 0; draw < 5; ++draw) {
    Series series{make_unit_steps(0, 110), {}};
    for (const double x : series.x) {
      series.y.push_back(sinusoid(x) + random.uniform(-0.17, 0.17));
    }
    const std::vector<double> targets = make_unit_steps(110, 20);
    const Forecast forecast = fit_series(series, "gsm(1)").model.predict(targets);
    for (std::size_t i = 0; i < targets.size(); ++i) {
      square_sum += std::pow(forecast.mean[i] - sinusoid(targets[i]), 2);
    }
  }
  EXPECT_LT(std::sqrt(square_sum / 100), 0.07);
}

TEST(Chirps, WarmStartsFromSmOrFromAShorterSeries) {
  const Chirp chirp{0.15, 0.1};
  const Series series = make_chirp_series({chirp}, 20);
  Settings settings;
  settings.options().warm_start = fit_series(series, "sm(1)").result.parameters;
  EXPECT_LT(compute_frequency_error(fit_series(series, "gsm(1)", "ml", settings).model, chirp),
            0.05);

  // With one evaluation, the curves are only rescaled to the new span.
  const Model previous =
      fit_series(make_chirp_series({chirp}, series_length - series_length / 10), "gsm(1)").model;
  const FitResult restarted = fit(series, {.kernel = previous.parameters().kernel,
                                           .inference = Inference::ml,
                                           .evaluations = 1,
                                           .max_steps = 1,
                                           .warm_start = previous.parameters(),
                                           .compute = {Device::cpu}});
  EXPECT_EQ(restarted.parameters.kernel.terms()[0].scale, (series_length - 1) / 2.0);
  EXPECT_LT(compute_frequency_error(Model(series, restarted.parameters), chirp), 0.02);
}

TEST(Chirps, BoundsConstrainTheDrifts) {
  const Series series = make_chirp_series({{0.3, -0.1, 0, 1}}, 20);
  Settings settings;
  settings.set("fix", "gsm.amplitude_drift=0").set("bound", "gsm.frequency_drift[1]=-0.02:");
  const Parameters parameters = fit_series(series, "gsm(1)", "ml", settings).result.parameters;
  const std::span<const double> drifts = parameters.field(0, "amplitude_drift");
  EXPECT_THAT(std::vector(drifts.begin(), drifts.end()), Each(0));
  EXPECT_GE(parameters.field(0, "frequency_drift")[0], -0.02 - 1e-12);
  EXPECT_THROW(fit_series(series, "gsm(1)", "ml", Settings().set("fix", "gsm.bandwidth_drift=11")),
               InputError);
}

TEST(Chirps, FitsTwoToSevenPoints) {
  for (const int point_count : {2, 3, 7}) {
    const Model model = fit_series(make_uneven_series(point_count), "gsm(2)", "ensemble").model;
    EXPECT_THAT(model.predict(std::vector{1.0}, {.compute = {Device::cpu}}).median,
                Each(DoubleNear(4, 3)));
  }
}

TEST(Chirps, ThrowsIfTheSeriesExceedsDenseSolverMemory) {
  EXPECT_THROW(fit_series(make_even_series(500'000), "gsm(1)"), MemoryError);
}

}  // namespace
}  // namespace bochner::test
