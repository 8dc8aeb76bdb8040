#include "bochner/fit.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "bochner/error.hpp"
#include "bochner/model.hpp"
#include "inference/initial_points.hpp"
#include "inference/mutation.hpp"
#include "support/cases.hpp"
#include "support/reference.hpp"

namespace bochner::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Sinusoid {
  double frequency, amplitude;
};

Series replace_with_sinusoids(Series series, const std::vector<Sinusoid>& sinusoids, double noise) {
  std::mt19937_64 random(5);
  std::normal_distribution normal(0.0, noise);
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    series.y[i] = 10 + normal(random);
    for (const Sinusoid& sinusoid : sinusoids) {
      series.y[i] += sinusoid.amplitude *
                     std::cos(2 * std::numbers::pi * sinusoid.frequency * (series.x[i] + 1.3));
    }
  }
  return series;
}

FitOptions make_ml_options(std::string_view kernel) {
  return {.kernel = Kernel::parse(kernel), .inference = Inference::ml, .compute = {Device::cpu}};
}

/// In descending order of weight.
std::vector<double> get_frequencies(const Series& series, const FitResult& result) {
  std::vector<double> frequencies;
  for (const Component& component : Model(series, result.parameters).components()) {
    frequencies.push_back(component.frequency);
  }
  return frequencies;
}

class Fit : public OnEachDevice {};

TEST_P(Fit, RecoversTwoSinusoidsAndReportsTheExactNll) {
  for (const Series& sampling : {make_even_series(48, {9}), make_uneven_series(32)}) {
    const Series series = replace_with_sinusoids(sampling, {{0.11, 1}, {0.37, 0.5}}, 0.1);
    FitOptions options = make_ml_options("sm(2)");
    options.evaluations = 400;
    options.compute = make_compute_options();
    const FitResult result = fit(series, options);
    EXPECT_EQ(result.device, GetParam());
    EXPECT_THAT(get_frequencies(series, result),
                ElementsAre(DoubleNear(0.11, 0.003), DoubleNear(0.37, 0.005)));
    EXPECT_NEAR(result.nll, compute_reference_nll(series, result.parameters), 1e-7);
    EXPECT_EQ(result.restarts[0].nll, result.nll);
    EXPECT_TRUE(std::ranges::is_sorted(result.restarts, {}, &Restart::nll));
  }
}

TEST_P(Fit, AdamAndLbfgsReachTheSameOptimumFromRandomStarts) {
  const Series series = make_uneven_series(24);
  FitOptions options = make_ml_options("matern32");
  options.search = Search::random;
  options.restarts = 2;
  options.max_steps = 250;
  options.compute = make_compute_options();
  const FitResult lbfgs = fit(series, options);
  options.optimiser = Optimiser::adam;
  const FitResult adam = fit(series, options);
  EXPECT_NEAR(adam.nll, lbfgs.nll, 0.01);
  EXPECT_EQ(lbfgs.restarts[0].stop, Stop::converged);
  EXPECT_EQ(adam.restarts[0].stop, Stop::evaluation_limit);
  EXPECT_EQ(adam.evaluations, 500);
  for (const double derivative : compute_reference_gradient(series, lbfgs.parameters)) {
    EXPECT_NEAR(derivative, 0, 0.05);
  }
}

TEST_P(Fit, RespectsFixedValuesAndBounds) {
  const Series series = replace_with_sinusoids(make_even_series(48), {{0.11, 1}, {0.37, 0.5}}, 0.1);
  FitOptions options = make_ml_options("sm(2)");
  options.evaluations = 300;
  options.bounds = {{"mean", 9.5, 9.5},
                    {"sm.period[2]", 8, 8},
                    {"sm.frequency[1]", 0.3, HUGE_VAL},
                    {"sm.bandwidth", 0, 1e-3},
                    {"noise_variance", 2, 3}};
  options.compute = make_compute_options();
  const FitResult result = fit(series, options);
  EXPECT_NEAR(result.parameters.mean(), 9.5, 1e-14);
  EXPECT_THAT(result.parameters.field(0, "frequency"), ElementsAre(DoubleNear(0.4, 0.1), 0.125));
  EXPECT_THAT(result.parameters.field(0, "bandwidth"), testing::Each(testing::Le(1.000001e-3)));
  EXPECT_NEAR(result.parameters.noise_variance(), 2, 1e-12);
  EXPECT_NEAR(result.nll, compute_reference_nll(series, result.parameters), 1e-8);
}

BOCHNER_ON_EACH_DEVICE(Fit);

/// A trend, and sinusoids of amplitude 3 to 0.02. Initial points detect only the largest.
Series make_multiscale_series() {
  Series series = replace_with_sinusoids(
      make_even_series(160), {{0.08, 3}, {0.19, 0.4}, {0.31, 0.06}, {0.44, 0.02}}, 0.01);
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    series.y[i] += series.x[i] / 8;
  }
  return series;
}

TEST(Search, SeedsAgreeAndOutperformRandomRestartsWithTenTimesTheBudget) {
  const Series series = make_multiscale_series();
  FitOptions options = make_ml_options("sm(5)");
  options.evaluations = 6000;  // With a third of this, one seed in eight ends 4 nats higher.
  std::vector<double> nlls;
  for (options.seed = 0; options.seed < 4; ++options.seed) {
    nlls.push_back(fit(series, options).nll);
  }
  EXPECT_THAT(nlls, testing::Each(DoubleNear(nlls[0], 1)));
  options.evaluations = 2000;
  const double short_search_nll = fit(series, options).nll;
  options.search = Search::random;
  options.evaluations = 20'000;
  EXPECT_LT(short_search_nll, fit(series, options).nll);
}

TEST(Search, FindsAPeriodFarShorterThanTheSpacing) {
  const Series series =
      replace_with_sinusoids(make_uneven_series(40), {{7.3, 1}, {14.6, 0.5}}, 0.1);
  EXPECT_THAT(get_frequencies(series, fit(series, make_ml_options("sm(2)"))),
              ElementsAre(DoubleNear(7.3, 0.003), DoubleNear(14.6, 0.006)));
}

TEST(Search, RespectsThePeriodRangeAndTheNoiseFloor) {
  const Series series =
      replace_with_sinusoids(make_even_series(60), {{0.05, 2}, {0.2, 1}, {0.45, 2}}, 1e-9);
  FitOptions options = make_ml_options("sm(3)");
  options.evaluations = 600;
  const FitResult unconstrained = fit(series, options);
  EXPECT_EQ(unconstrained.min_period, 2);
  EXPECT_EQ(unconstrained.max_period, HUGE_VAL);
  EXPECT_NEAR(unconstrained.parameters.noise_variance() / 4.5, 1.02e-6, 0.02e-6);
  options.min_period = 3;
  options.max_period = 10;
  EXPECT_THAT(get_frequencies(series, fit(series, options)),
              testing::Each(DoubleNear((0.1 + 1 / 3.0) / 2, (1 / 3.0 - 0.1) / 2 + 1e-12)));
}

TEST(Search, SelectsTheComponentCount) {
  const std::vector<Sinusoid> sinusoids = {
      {0.05, 1}, {0.13, 0.8}, {0.22, 0.6}, {0.31, 0.4}, {0.42, 0.3}};
  FitOptions options = make_ml_options("sm(auto)");
  options.evaluations = 3000;
  for (const int count : {1, 3, 5}) {
    const Series series = replace_with_sinusoids(
        make_even_series(120), {sinusoids.begin(), sinusoids.begin() + count}, 0.1);
    EXPECT_EQ(fit(series, options).parameters.kernel.terms()[0].order, count);
  }
}

TEST(Search, AWarmStartResumesGrowsOrShrinks) {
  const Series series = make_multiscale_series();
  FitOptions options = make_ml_options("sm(3)+poly(1)");
  options.evaluations = 800;
  const FitResult previous = fit(series, options);
  options.warm_start = previous.parameters;
  options.evaluations = 1;
  EXPECT_NEAR(fit(series, options).nll, previous.nll, 0.01);

  options.evaluations = 400;
  options.kernel = Kernel::parse("poly(1)+sm(4)");
  const FitResult grown = fit(series, options);
  EXPECT_EQ(grown.restarts.size(), 1U);
  EXPECT_LT(grown.nll, previous.nll - 20);

  options.kernel = Kernel::parse("sm(1)+poly(1)");
  options.evaluations = 1;
  EXPECT_THAT(get_frequencies(series, fit(series, options)), ElementsAre(DoubleNear(0.08, 1e-3)));
  options.kernel = Kernel::parse("rbf");
  EXPECT_THAT([&] { return fit(series, options); },
              ThrowsMessage<InputError>(HasSubstr("has no term in common")));
}

TEST(Search, AWarmStartReplacesNoGeneratedInitialPoint) {
  const Series series = observed(make_uneven_series(30));
  Problem problem(series, Kernel::parse("sm(3)"));
  const SearchSpace space(problem, compute_frequency_range(series.x, {}), {});
  const InitialPoints default_points(space, 0, {});
  EXPECT_EQ(InitialPoints(space, 0, {default_points[5]})[1], default_points[0]);
}

TEST(Search, MarksRedundantComponentsAsUnused) {
  const Series series = replace_with_sinusoids(make_even_series(100), {{0.1, 1}}, 0.1);
  FitOptions options = make_ml_options("sm(3)");
  options.evaluations = 300;
  options.bounds = {{"sm.frequency", 0.1, 0.1}, {"sm.bandwidth", 0, 0}};
  EXPECT_EQ(fit(series, options).unused.size(), 2U) << "the three components are identical";
}

TEST(Search, ScreensOnASurrogateAndReportsTheNllOfTheFullSeries) {
  Series jittered = make_even_series(400);
  for (double& x : jittered.x) {
    x += 0.01 * std::sin(x * x);
  }
  for (const auto& [sampling, expected_description] :
       {std::pair{jittered, "an even grid"}, {make_uneven_series(14'000), "drawn at random"}}) {
    const Series series = replace_with_sinusoids(sampling, {{0.123, 1}}, 0.5);
    FitOptions options = make_ml_options("sm(10)");
    options.evaluations = 20;
    options.min_period = 2;
    const FitResult result = fit(series, options);
    EXPECT_THAT(result.screening, HasSubstr(expected_description));
    EXPECT_THAT(get_frequencies(series, result), testing::Contains(DoubleNear(0.123, 3e-4)));
    EXPECT_NEAR(
        result.nll,
        Likelihood(series, result.parameters.kernel).evaluate(result.parameters.values).nll[0],
        1e-9 * static_cast<double>(series.x.size()));
  }
}

TEST(Search, MutationsPreserveTheComponentOnAProtectedPeak) {
  const Series series = replace_with_sinusoids(make_even_series(2000), {{0.1, 1}}, 0.5);
  Problem problem(series, Kernel::parse("sm(3)"));
  const SearchSpace space(problem, compute_frequency_range(series.x, {}), {});
  ASSERT_EQ(space.protected_peaks.size(), 1U);
  const double frequency = 0.1 * problem.units.x_scale;
  const double cycle = 1 / space.scales.span;
  EXPECT_NEAR(space.protected_peaks[0].frequency, frequency, 0.1 * cycle);

  // Component 0 has by far the lowest weight, so it would be moved if it were not protected.
  std::vector<double> parameters = InitialPoints(space, 0, {})[0];
  PeakCandidate{1e4, frequency + 5 * cycle, cycle, 0}.write_to(space.components[1], parameters);
  PeakCandidate{1e4, frequency / 2, cycle, 0}.write_to(space.components[2], parameters);
  MutationParent parent = make_mutation_parent(space, parameters, std::vector(2000, 0.0));
  Random random(0, 0);
  for (int attempt = 0; attempt < 200; ++attempt) {
    const std::vector<double> mutation = mutate(space, parent, parent, random);
    ASSERT_NE(mutation, parameters);
    ASSERT_NEAR(mutation[space.components[0].frequency], frequency, 0.1 * cycle);
    ASSERT_LT(mutation[space.components[0].bandwidth], 0.5 * cycle);
  }
}

TEST(Search, AnInterruptStopsTheFirstRound) {
  const std::atomic<bool> interrupt = true;
  FitOptions options = make_ml_options("sm(10)");
  options.search = Search::random;
  options.restarts = 1000;
  options.interrupt = &interrupt;
  options.compute.threads = 1;
  EXPECT_LT(fit(make_uneven_series(600), options).evaluations, 100);
}

TEST(Search, AnInterruptSkipsTheStandardErrors) {
  const Series series = replace_with_sinusoids(make_even_series(100), {{0.1, 1}}, 0.1);
  FitOptions options = make_ml_options("sm(1)");
  options.evaluations = 100;
  const FitResult complete = fit(series, options);
  ASSERT_TRUE(std::isfinite(complete.ensemble.uncertainties.at(0).frequency));

  std::atomic<bool> interrupt = false;
  options.interrupt = &interrupt;
  options.progress = [&](const Progress& progress) {
    interrupt = progress.evaluations == complete.evaluations;
  };
  const FitResult interrupted = fit(series, options);
  EXPECT_EQ(interrupted.ending, Ending::interrupted);
  EXPECT_NEAR(interrupted.nll, complete.nll, 1e-3);
  for (const Uncertainty& uncertainty : interrupted.ensemble.uncertainties) {
    EXPECT_TRUE(std::isnan(uncertainty.frequency));
  }
}

TEST(Search, BoundsExtendThePeriodRangeAndSetTheMinimumComponentCount) {
  FitOptions options = make_ml_options("sm(auto)");
  options.evaluations = 400;
  options.min_period = 20;
  options.bounds = {{"sm.period[2]", 10, 10}};
  const FitResult result =
      fit(replace_with_sinusoids(make_even_series(60), {{0.1, 1}}, 0.1), options);
  EXPECT_EQ(result.parameters.kernel.to_string(), "sm(2)");
  EXPECT_DOUBLE_EQ(result.min_period, 10);
}

TEST(Search, ThrowsIfTheEstimatedRuntimeIsManyHours) {
  FitOptions options = make_ml_options("sm(2)");
  options.compute.threads = 1;
  options.compute.solver = Solver::dense;
  options.compute.memory_budget = 1e11;
  EXPECT_THAT([&] { return fit(make_uneven_series(50'000), options); },
              ThrowsMessage<InputError>(HasSubstr("points: fit the last")));
}

TEST(Search, AnInterruptOrATimeLimitReturnsTheBestEvaluatedPoint) {
  // With no trend and noise of a tenth of the variance, the covariance is well conditioned at any
  // point where the search can stop.
  const Series series =
      replace_with_sinusoids(make_even_series(160), {{0.08, 1}, {0.19, 0.4}}, 0.25);
  std::atomic<bool> interrupt = false;
  Progress last{};
  FitOptions options = make_ml_options("sm(5)");
  options.evaluations = 1'000'000'000;
  options.restarts = 8;
  options.interrupt = &interrupt;
  options.progress = [&](const Progress& progress) {
    EXPECT_GE(progress.fraction, last.fraction);
    last = progress;
    interrupt = progress.evaluations > 300;
  };
  const FitResult interrupted = fit(series, options);
  EXPECT_EQ(interrupted.ending, Ending::interrupted);
  EXPECT_EQ(interrupted.nll, last.best_nll);
  EXPECT_NEAR(interrupted.nll, compute_reference_nll(series, interrupted.parameters), 1e-5);

  options.interrupt = nullptr;
  options.progress = {};
  for (const double limit : {1e-9, 0.05}) {
    options.time_limit = limit;
    const FitResult timed_out = fit(series, options);
    EXPECT_EQ(timed_out.ending, Ending::time_limit);
    EXPECT_NEAR(timed_out.nll, compute_reference_nll(series, timed_out.parameters), 1e-4);
  }
}

TEST(Search, FitsTwoToFivePoints) {
  for (const Series& series : {make_even_series(2), make_even_series(3), make_uneven_series(3),
                               make_uneven_series(5), Series{{0, 0, 1}, {1, 2, 4}}}) {
    for (const char* kernel : {"sm(10)", "poly(2)+rbf", "sm(auto)"}) {
      FitOptions options = make_ml_options(kernel);
      options.evaluations = 200;
      const FitResult result = fit(series, options);
      EXPECT_NEAR(result.nll, compute_reference_nll(series, result.parameters), 1e-4) << kernel;
    }
  }
}

TEST(Search, InvalidBoundsThrowWithTheCause) {
  for (const auto& [bound, expected_message] :
       {std::pair{Bound{"sm.height", 0, 1}, "names no parameter"},
        {Bound{"sm.weight[3]", 0, 1}, "names no parameter"},
        {Bound{"sm.weight[0]", 0, 1}, "names no parameter"},
        {Bound{"rbf.variance", 0, 1}, "names no parameter"},
        {Bound{"sm.weight", 2, 1}, "invalid bounds"},
        {Bound{"sm.weight", -1, 1}, "invalid bounds"},
        {Bound{"sm.period", 0, 0}, "invalid bounds"},
        {Bound{"mean", NAN, 1}, "invalid bounds"}}) {
    FitOptions options = make_ml_options("sm(2)");
    options.bounds = {bound};
    EXPECT_THAT([&] { return fit(make_even_series(20), options); },
                ThrowsMessage<InputError>(HasSubstr(expected_message)))
        << bound.name;
  }
}

}  // namespace
}  // namespace bochner::test
