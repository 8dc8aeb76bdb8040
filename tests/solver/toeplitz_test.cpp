// Compares the Toeplitz solver with the CPU's dense solver, which dense_test.cpp compares with the
// naive reference.
#include <gmock/gmock.h>

#include <climits>
#include <cmath>
#include <random>

#include "bochner/error.hpp"
#include "cpu/evaluator.hpp"
#include "support/cases.hpp"
#include "support/reference.hpp"

namespace bochner::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr ComputeOptions cpu_dense{Device::cpu, Solver::dense};

/// Targets after, before and within the data, some of them off the grid.
std::vector<double> make_toeplitz_targets(const Series& series) {
  const double last = series.x.back();
  std::vector<double> at = {last + 2.5, 0.25, -3, 1, last + 1.5, last + 5 * last};
  for (int step = 40; step > -5; --step) {
    at.push_back(last + step);
  }
  return at;
}

class Toeplitz : public OnEachDevice {
 protected:
  /// The rounding error of both solvers grows as the noise decreases and as the model's fit
  /// worsens.
  static void expect_matches_dense(const Series& series, const Parameters& parameters) {
    const double rounding = 1e-14 / std::min(parameters.noise_variance(), 1e-3);
    Likelihood dense(series, parameters.kernel, cpu_dense);
    Likelihood toeplitz(series, parameters.kernel, make_compute_options(Solver::toeplitz));
    const Evaluations expected = dense.evaluate(parameters.values);
    const Evaluations actual = toeplitz.evaluate(parameters.values);
    ASSERT_EQ(actual.status[0], Status::ok);
    EXPECT_EQ(actual.solver[0], Solver::toeplitz);
    const double size = std::max(std::abs(expected.nll[0]), static_cast<double>(series.x.size()));
    EXPECT_NEAR(actual.nll[0], expected.nll[0], rounding * size);
    EXPECT_TRUE(are_gradients_close(actual.gradient, expected.gradient, series, parameters,
                                    100 * rounding));
    const std::vector<double> at = make_toeplitz_targets(series);
    const double mismatch = std::sqrt(size / static_cast<double>(series.x.size()));
    EXPECT_TRUE(are_posteriors_close(toeplitz.posterior(parameters.values, at),
                                     dense.posterior(parameters.values, at),
                                     100 * rounding * mismatch));
  }
};

TEST_P(Toeplitz, MatchesTheReference) {
  const Series series = make_even_series(60, {1, 2, 30, 58});
  const Parameters parameters =
      draw_parameters("sm(3)+poly(2)+rbf+matern12+matern32+matern52+poly(1)", series);
  Likelihood likelihood(series, parameters.kernel, make_compute_options(Solver::toeplitz));
  const Evaluations actual = likelihood.evaluate(parameters.values);
  EXPECT_NEAR(actual.nll[0], compute_reference_nll(series, parameters), 1e-9);
  EXPECT_TRUE(are_gradients_close(actual.gradient, compute_reference_gradient(series, parameters),
                                  series, parameters, 1e-8));
  const std::vector<double> at = make_toeplitz_targets(series);
  EXPECT_TRUE(are_posteriors_close(likelihood.posterior(parameters.values, at),
                                   compute_reference_posterior(series, parameters, at), 1e-9));
}

TEST_P(Toeplitz, SizesAroundLeafAndFftEdges) {
  for (const int length : {2,   3,   5,   9,   31,  32,  33,  34,  63,  64,  65,   66,   129,
                           255, 256, 257, 258, 385, 386, 513, 514, 769, 770, 1025, 1026, 1500}) {
    SCOPED_TRACE(length);
    const Series series = make_even_series(length, {}, length);
    expect_matches_dense(series, draw_parameters("sm(3)", series, length));
  }
}

TEST_P(Toeplitz, SeededGapsTrendsAndNoiseLevels) {
  const std::array kernels = {"sm(4)", "sm(3)+poly(2)", "sm(2)+poly(1)+matern12",
                              "sm(10)+poly(3)+rbf"};
  for (int seed = 0; seed < (is_simulated(GetParam()) ? 12 : 72); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const int length = 20 + static_cast<int>(random() % 1100);
    std::vector<int> gaps;
    for (int run = 0; run < seed % 5; ++run) {
      const int first = 1 + static_cast<int>(random() % (length - 12));
      for (int i = 0, count = 1 + static_cast<int>(random() % 10); i < count; ++i) {
        gaps.push_back(first + i);
      }
    }
    Series series = make_even_series(length, gaps, seed);
    const Parameters parameters =
        draw_parameters(kernels[seed / 3 % 4], series, seed, std::pow(10.0, -2 * (1 + seed % 3)));
    if (seed % 2 == 0) {
      simulate_observations(series, parameters, seed);
    }
    expect_matches_dense(series, parameters);
  }
}

TEST_P(Toeplitz, MoreGapsThanPoints) {
  std::vector<int> gaps;
  for (int i = 2; i < 90; ++i) {
    if (i % 3 != 0 || i > 60) {
      gaps.push_back(i);
    }
  }
  const Series series = make_even_series(100, gaps);
  expect_matches_dense(series, draw_parameters("sm(2)+poly(1)", series));
}

TEST_P(Toeplitz, BasisWeightsFromZeroToHuge) {
  const Series series = make_even_series(90, {7});
  Parameters parameters = draw_parameters("sm(2)+poly(2)", series);
  for (const auto& [variance, offset] :
       {std::pair{0.0, 1.0}, {1.0, 0.0}, {1e-12, 1.0}, {100.0, 2.0}}) {
    SCOPED_TRACE(variance);
    parameters.values[parameters.kernel.field(1, "variance").offset] = variance;
    parameters.values[parameters.kernel.field(1, "offset").offset] = offset;
    Likelihood likelihood(series, parameters.kernel, make_compute_options(Solver::toeplitz));
    EXPECT_THAT(likelihood.evaluate(parameters.values).gradient,
                testing::Pointwise(testing::DoubleNear(1e-3),
                                   compute_reference_gradient(series, parameters)));
    expect_matches_dense(series, parameters);
  }
}

TEST_P(Toeplitz, AForecastLongerThanTheData) {
  const Series series = make_even_series(25, {3});
  const Parameters parameters = draw_parameters("sm(2)+poly(1)", series);
  std::vector<double> at(150);
  std::ranges::generate(at, [x = -20.0]() mutable { return x++; });
  EXPECT_TRUE(are_posteriors_close(
      Likelihood(series, parameters.kernel, make_compute_options(Solver::toeplitz))
          .posterior(parameters.values, at),
      compute_reference_posterior(series, parameters, at), 1e-9));
}

TEST_P(Toeplitz, FailedItemsDoNotAffectOthers) {
  const Series series = make_even_series(70, {9});
  const Parameters valid = draw_parameters("sm(1)", series);
  const std::vector<double> singular = {3, 0, 1, 0.1, 0};
  std::vector<double> batch = singular;
  batch.insert(batch.end(), valid.values.begin(), valid.values.end());
  batch.insert(batch.end(), {3, 0, 0, 0.1, 0.1});
  const Evaluations actual =
      Likelihood(series, valid.kernel, make_compute_options(Solver::toeplitz)).evaluate(batch);
  EXPECT_THAT(actual.status, testing::ElementsAre(testing::Ne(Status::ok), Status::ok,
                                                  Status::not_positive_definite));
  EXPECT_NEAR(actual.nll[1], compute_reference_nll(series, valid), 1e-9);
}

TEST_P(Toeplitz, InaccurateResultsAreReportedAsFailures) {
  Series series = make_even_series(200);
  int failure_count = 0;
  for (int exponent = 6; exponent <= 13; ++exponent) {
    SCOPED_TRACE(exponent);
    const Parameters parameters{Kernel::parse("sm(2)"),
                                {3, std::pow(10.0, -exponent), 1, 0.5, 0.01, 0.13, 1e-4, 1e-3}};
    simulate_observations(series, parameters, 1);
    const Evaluations actual =
        Likelihood(series, parameters.kernel, make_compute_options(Solver::toeplitz))
            .evaluate(parameters.values);
    if (actual.status[0] == Status::ok) {
      EXPECT_NEAR(actual.nll[0], compute_reference_nll(series, parameters),
                  1e-6 * 200);  // The documented bound.
      continue;
    }
    ++failure_count;
    EXPECT_GT(exponent, 6);
    Likelihood automatic(series, parameters.kernel, make_compute_options(), 1000);
    ASSERT_EQ(automatic.solver(), Solver::toeplitz);
    const Evaluations fallback = automatic.evaluate(parameters.values);
    EXPECT_EQ(fallback.solver[0], Solver::dense);
    EXPECT_EQ(fallback.nll,
              Likelihood(series, parameters.kernel, make_compute_options(Solver::dense))
                  .evaluate(parameters.values)
                  .nll);
  }
  EXPECT_GT(failure_count, 0);
}

TEST_P(Toeplitz, IsSelectedForGridsAndRejectedOtherwise) {
  const Kernel kernel = Kernel::parse("sm(10)");
  Series series = make_even_series(500, {5, 6});
  EXPECT_EQ(Likelihood(series, kernel, make_compute_options(), 1000).solver(), Solver::toeplitz);

  std::vector<double> sparse(40);
  std::ranges::generate(sparse, [i = 0]() mutable { return ++i, i * (i + 1) / 2; });
  EXPECT_EQ(Likelihood(make_sinusoid_series(sparse), kernel, make_compute_options(), 1000).solver(),
            Solver::dense);

  const auto force_toeplitz = [&] {
    Likelihood(series, kernel, make_compute_options(Solver::toeplitz));
  };
  series.yerr.assign(series.x.size(), 0.1);
  EXPECT_EQ(Likelihood(series, kernel, make_compute_options(), 1000).solver(), Solver::dense);
  EXPECT_THAT(force_toeplitz, ThrowsMessage<InputError>(HasSubstr("error bars")));
  series.yerr.clear();
  series.x[100] += 1e-9;
  EXPECT_THAT(force_toeplitz, ThrowsMessage<InputError>(HasSubstr("not evenly spaced")));
}

/// An AR(1) process has a likelihood in closed form, at any length.
TEST_P(Toeplitz, ALongAutoregressionMatchesItsClosedForm) {
  const int length = is_simulated(GetParam()) ? 5000 : 100'000;
  const Series series = make_even_series(length);
  const Parameters parameters{Kernel::parse("matern12"), {3, 0, 2, 7}};
  const long double lag_one = std::exp(-1 / 7.0L);
  long double nll = 0;
  for (int i = 0; i < length; ++i) {
    const long double variance = i == 0 ? 2 : 2 * (1 - lag_one * lag_one);
    const long double innovation = series.y[i] - 3 - (i == 0 ? 0 : lag_one * (series.y[i - 1] - 3));
    nll += (std::log(2 * M_PIl * variance) + innovation * innovation / variance) / 2;
  }
  Likelihood likelihood(series, parameters.kernel, make_compute_options());
  EXPECT_NEAR(likelihood.evaluate(parameters.values).nll[0], nll, 1e-11 * length);
  const Posterior next = likelihood.posterior(parameters.values, std::vector{1.0 * length});
  EXPECT_NEAR(next.mean[0], 3 + lag_one * (series.y.back() - 3), 1e-10);
  EXPECT_NEAR(next.variance[0], 2 * (1 - lag_one * lag_one), 1e-10);
}

BOCHNER_ON_EACH_DEVICE(Toeplitz);

TEST(SchurRecursion, DoublingAgreesWithTheQuadraticForm) {
  Series series = make_even_series(9000, {77});
  const Parameters parameters = draw_parameters("sm(3)+rbf", series, 1, 1e-6);
  simulate_observations(series, parameters, 1);
  Problem problem(series, parameters.kernel);
  problem.solver = Solver::toeplitz;
  const ProblemHandle handle = std::make_shared<Problem>(problem);
  const int stride = problem.get_view().get_coefficient_count();
  std::vector<double> standardised(parameters.values.size());
  std::vector<double> coefficients(stride);
  EXPECT_TRUE(problem.standardise(parameters.values, standardised));
  expand_coefficients(SerialGroup{}, problem.get_view(), standardised.data(), coefficients.data());
  const auto compute_nll = [&](int max_leaf_size) {
    const int problem_index = 0;
    Outcome outcome{};
    std::vector<double> gradient(stride);
    cpu::make_backend(on_cpu, {max_leaf_size})
        ->evaluate({&handle, 1}, {1, stride, MeanMode::fixed, &problem_index, coefficients.data(),
                                  &outcome, gradient.data()});
    return outcome.nll;
  };
  const double quadratic = compute_nll(INT_MAX);
  for (const int max_leaf_size : {32, 100, 5000}) {
    // At this noise, the relative rounding difference is 2e-11 to 6e-10, depending on the seed.
    EXPECT_NEAR(compute_nll(max_leaf_size), quadratic, 1e-9 * std::abs(quadratic));
  }
}

}  // namespace
}  // namespace bochner::test
