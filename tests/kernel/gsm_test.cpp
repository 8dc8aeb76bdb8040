#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "bochner/batch.hpp"
#include "bochner/error.hpp"
#include "bochner/model.hpp"
#include "io/json.hpp"
#include "kernel/gsm_curves.hpp"
#include "support/cases.hpp"
#include "support/reference.hpp"

namespace bochner::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::span<double> get_field_values(Parameters& parameters, std::string_view name) {
  const Field& field = parameters.kernel.field(0, name);
  return std::span(parameters.values).subspan(field.offset, field.size);
}

/// Over x from 0 to 100, the frequency rises from 0.1 to 0.3 and the amplitude from 1/e to e.
Parameters make_chirp_parameters(double bandwidth = 0.002) {
  Parameters parameters{Kernel({{"gsm", 1, 50, 50}}), {3, 0.05, 0.5, 0.2, bandwidth}};
  parameters.values.resize(parameters.kernel.parameter_count());
  get_field_values(parameters, "amplitude_drift")[0] = 1;
  get_field_values(parameters, "frequency_drift")[0] = 0.1;
  return parameters;
}

class GsmTerm : public OnEachDevice {};

TEST_P(GsmTerm, AgreesWithTheReference) {
  Series uneven = make_uneven_series(37);
  uneven.yerr.assign(37, 0.1);
  uneven.regressors = {make_uneven_series(37, 2).y};
  const std::vector<std::pair<Series, const char*>> cases = {
      {uneven, "poly(1)+gsm(1)+matern32+linear(1)+gsm(1)"},
      {make_even_series(40, {7, 8, 31}), "gsm(1)+sm(3)"},
      {make_uneven_series(3), "gsm(2)"}};
  for (const auto& [series, kernel] : cases) {
    SCOPED_TRACE(kernel);
    const Parameters parameters = draw_parameters(kernel, series);
    Likelihood likelihood(series, parameters.kernel, make_compute_options());
    EXPECT_EQ(likelihood.solver(), Solver::dense);
    const Evaluations actual = likelihood.evaluate(parameters.values);
    EXPECT_NEAR(actual.nll[0], compute_reference_nll(series, parameters), 1e-8);
    EXPECT_TRUE(are_gradients_close(actual.gradient, compute_reference_gradient(series, parameters),
                                    series, parameters, 1e-8));
    Series at{{61.0, -30.0, 7.0, 1.5}, {}};
    at.regressors.resize(series.regressors.size(), {1, 2, 3, 4});
    EXPECT_TRUE(are_posteriors_close(likelihood.posterior(parameters.values, at),
                                     compute_reference_posterior(series, parameters, at), 1e-8));
  }
}

// Long enough for several bands of panels and for the GPU's blocked path. One component has so
// large a bandwidth that most pairs are beyond its cutoff distance.
TEST_P(GsmTerm, GradientsAgreeWithFiniteDifferences) {
  const Series series = make_uneven_series(170);
  Parameters parameters = draw_parameters("gsm(2)", series);
  get_field_values(parameters, "bandwidth")[1] = 0.15;
  Likelihood likelihood(series, parameters.kernel, make_compute_options());
  const Evaluations actual = likelihood.evaluate(parameters.values);
  EXPECT_NEAR(actual.nll[0], compute_reference_nll(series, parameters), 1e-8);

  Likelihood host(series, parameters.kernel, {Device::cpu});
  std::vector<double> differences = get_parameter_scales(series, parameters);
  for (std::size_t p = 0; p < differences.size(); ++p) {
    const double step = 1e-5 * differences[p];
    std::vector<double> perturbed = parameters.values;
    perturbed[p] += step;
    const double forward_nll = host.evaluate(perturbed).nll[0];
    perturbed[p] -= 2 * step;
    differences[p] = (forward_nll - host.evaluate(perturbed).nll[0]) / (2 * step);
  }
  EXPECT_TRUE(are_gradients_close(actual.gradient, differences, series, parameters, 1e-7));
}

TEST_P(GsmTerm, WithoutDriftIsSm) {
  const Series series = make_uneven_series(50);
  Parameters sm = draw_parameters("sm(3)", series);
  get_field_values(sm, "bandwidth")[0] = 0;
  Parameters gsm{Kernel({{"gsm", 3, 25, 20}}), sm.values};
  gsm.values.resize(gsm.kernel.parameter_count());
  Likelihood sm_likelihood(series, sm.kernel, make_compute_options());
  Likelihood gsm_likelihood(series, gsm.kernel, make_compute_options());
  const Evaluations expected = sm_likelihood.evaluate(sm.values);
  const Evaluations actual = gsm_likelihood.evaluate(gsm.values);
  EXPECT_NEAR(actual.nll[0], expected.nll[0], 1e-10);
  EXPECT_TRUE(are_gradients_close(actual.gradient, expected.gradient, series, sm, 1e-11));
  const std::vector at = {-100.0, 20.0, 75.0};
  EXPECT_TRUE(are_posteriors_close(gsm_likelihood.posterior(gsm.values, at),
                                   sm_likelihood.posterior(sm.values, at), 1e-11));
}

TEST_P(GsmTerm, AFailedSetDoesNotAffectOthers) {
  const Series series = make_uneven_series(20);
  Parameters invalid = make_chirp_parameters();
  get_field_values(invalid, "amplitude_drift")[3] = 11;
  std::vector<double> sets = invalid.values;
  const std::vector<double> valid = make_chirp_parameters().values;
  sets.insert(sets.end(), valid.begin(), valid.end());
  const Evaluations actual =
      Likelihood(series, invalid.kernel, make_compute_options()).evaluate(sets);
  EXPECT_EQ(actual.status[0], Status::invalid_parameters);
  EXPECT_NEAR(actual.nll[1], compute_reference_nll(series, make_chirp_parameters()), 1e-9);
}

BOCHNER_ON_EACH_DEVICE(GsmTerm);

TEST(Gsm, DoesNotDependOnTheOriginOfXOrOnTheThreads) {
  Series series = make_even_series(400, {5});
  Parameters parameters = draw_parameters("gsm(2)", series);
  parameters.kernel = Kernel({{"gsm", 2, 200, 200}});
  const auto evaluate_with_threads = [&](int threads) {
    return Likelihood(series, parameters.kernel, {Device::cpu, Solver::dense, threads})
        .evaluate(parameters.values);
  };
  const Evaluations near_origin = evaluate_with_threads(1);
  for (double& x : series.x) {
    x += 1.7e9;
  }
  parameters.kernel = Kernel({{"gsm", 2, 1.7e9 + 200, 200}});
  const Evaluations far = evaluate_with_threads(2);
  EXPECT_EQ(far.nll, near_origin.nll);
  EXPECT_EQ(far.gradient, near_origin.gradient);
}

TEST(Gsm, RequiresTheDenseSolver) {
  for (const Solver solver : {Solver::toeplitz, Solver::streaming}) {
    EXPECT_THAT(
        [&] {
          Likelihood(make_even_series(30), make_chirp_parameters().kernel, {Device::cpu, solver});
        },
        ThrowsMessage<InputError>(HasSubstr("gsm is not stationary")));
  }
  // Sample paths for this many points would need the streaming solver.
  const Model model(make_even_series(SampleOptions::max_points), make_chirp_parameters());
  EXPECT_THAT([&] { return model.sample(std::vector{1e4}); },
              ThrowsMessage<InputError>(HasSubstr("under gsm")));
}

TEST(Gsm, ParametersRoundTripThroughJson) {
  const Parameters parameters = draw_parameters("gsm(2)+rbf+gsm(1)", make_even_series(20));
  const Batch batch = parse_batch(to_json(parameters));
  EXPECT_EQ(batch.groups[0].kernel, parameters.kernel);
  EXPECT_EQ(batch.groups[0].values, parameters.values);
  EXPECT_THROW(Kernel({{"gsm", 1, 0, 1}, {"gsm", 1, 0, 2}}), InputError);
  EXPECT_THROW(std::ignore = Kernel::parse("gsm(auto)"), InputError);
}

TEST(Gsm, CurvesFollowTheirTangentsAndSaturateOutsideTheData) {
  const Model model(make_even_series(101), make_chirp_parameters());
  const std::vector<Curve> curves = model.curves(std::vector{-1e9, 0.0, 50.0, 100.0, 102.0, 1e9});
  ASSERT_EQ(curves.size(), 1);
  const auto is_near = [](const std::vector<double>& values, double tolerance) {
    return testing::Pointwise(testing::DoubleNear(tolerance), values);
  };
  EXPECT_THAT(curves[0].frequency, is_near({0, 0.1, 0.2, 0.3, 0.304, 0.4}, 1e-5));
  EXPECT_THAT(
      curves[0].amplitude,
      is_near({std::exp(-1.5), std::exp(-1), 1, std::exp(1), std::exp(1.04), std::exp(1.5)}, 1e-3));
  EXPECT_THAT(curves[0].bandwidth, testing::Each(0.002));
  EXPECT_EQ(model.components()[0].period, 5);
  const Sweep sweep = model.components()[0].sweep.value_or(Sweep());
  EXPECT_THAT((std::vector{sweep.lowest, sweep.highest}), is_near({0.1, 0.3}, 1e-12));
  EXPECT_THROW(std::ignore = model.curves(std::vector<double>{NAN}), InputError);

  // Far from the data, the forecast is the prior at the saturated amplitude.
  const Forecast far = model.predict(std::vector{1e6});
  EXPECT_NEAR(far.mean[0], 3, 1e-12);
  EXPECT_NEAR(far.sd[0], std::sqrt(0.5 * std::exp(3) + 0.05), 1e-9);
}

TEST(Gsm, AHighDegreeIsNotAmplifiedOutsideTheData) {
  Parameters parameters = make_chirp_parameters();
  const auto frequency =
      find_periodic_components(parameters.kernel)[0].drifts.get_spans(parameters.values)[1];
  std::ranges::fill(frequency, 0);
  frequency.back() = 1e-3;
  const Curve curve = Model(make_even_series(101), parameters).curves(std::vector{100.0, 1e9})[0];
  EXPECT_THAT(curve.frequency,
              testing::Pointwise(testing::DoubleNear(1e-9), std::vector{0.201, 0.204}));
}

TEST(Gsm, RescalingPreservesTheCurves) {
  const Series series = make_even_series(100);
  const Parameters original = draw_parameters("gsm(1)", series);
  const Parameters rescaled = rescale_gsm_curves(original, Kernel({{"gsm", 1, 40, 30}}));
  const std::vector at = {10.0, 33.0, 70.0};
  const Curve expected = Model(series, original).curves(at)[0];
  const Curve actual = Model(series, rescaled).curves(at)[0];
  for (std::size_t i = 0; i < at.size(); ++i) {
    EXPECT_NEAR(actual.amplitude[i], expected.amplitude[i], 1e-10);
    EXPECT_NEAR(actual.frequency[i], expected.frequency[i], 1e-10);
    EXPECT_NEAR(actual.bandwidth[i], expected.bandwidth[i], 1e-10);
  }
}

TEST(Gsm, TheSpectrumDistributesTheMeanVarianceOverTheFrequencyRange) {
  for (const double bandwidth : {0.0, 0.002}) {
    const auto [frequency, density] =
        Model(make_even_series(101), make_chirp_parameters(bandwidth)).spectrum();
    double total_power = 0;
    double upper_power = 0;
    for (std::size_t i = 1; i < frequency.size(); ++i) {
      const double two_sided_power =
          (density[i] + density[i - 1]) * (frequency[i] - frequency[i - 1]);
      total_power += two_sided_power;
      upper_power += frequency[i] > 0.2 ? two_sided_power : 0;
    }
    // The means of exp(2 z) / 2 over [-1, 1], and over its upper half.
    EXPECT_NEAR(total_power, std::sinh(2) / 4, 1e-3);
    EXPECT_NEAR(upper_power, std::expm1(2) / 8, 2e-3);
  }
}

TEST(Gsm, DecompositionAndSamplePathsMatchTheForecast) {
  const Series series = make_uneven_series(40);
  Parameters parameters = draw_parameters("gsm(1)+poly(1)", series);
  get_field_values(parameters, "frequency")[0] = 0.2;
  get_field_values(parameters, "bandwidth")[0] = 0.01;
  const Model model(series, parameters);
  const std::vector at = {10.5, 44.0, 50.0};
  const Decomposition parts = model.decompose(at);
  ASSERT_EQ(parts.cycles.size(), 1);
  EXPECT_THAT(parts.rest, testing::Each(testing::DoubleNear(0, 1e-9)));

  constexpr std::size_t count = 4000;
  const Paths paths = model.sample(at, {.paths = count});
  const Forecast forecast = model.predict(at);
  for (std::size_t i = 0; i < at.size(); ++i) {
    double variance = 0;
    for (const std::vector<double>& path : paths) {
      variance += std::pow(path[i] - forecast.mean[i], 2) / count;
    }
    EXPECT_NEAR(std::sqrt(variance) / forecast.sd[i], 1, 0.04);
  }
}

}  // namespace
}  // namespace bochner::test
