#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "bochner/error.hpp"
#include "support/cases.hpp"
#include "support/reference.hpp"

namespace bochner::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Dense : public OnEachDevice {
 protected:
  /// Condition numbers are about 1e4, so the rounding error is far below these tolerances.
  static void expect_matches_reference(const Series& series, const Parameters& parameters) {
    Likelihood likelihood(series, parameters.kernel, make_compute_options(Solver::dense));
    const Evaluations actual = likelihood.evaluate(parameters.values);
    ASSERT_EQ(actual.status[0], Status::ok);
    EXPECT_NEAR(actual.nll[0], compute_reference_nll(series, parameters), 1e-8);
    EXPECT_TRUE(are_gradients_close(actual.gradient, compute_reference_gradient(series, parameters),
                                    series, parameters, 1e-8));
    const auto [first, last] = std::ranges::minmax(series.x);
    const std::vector at = {last + 7.5, series.x[0], first - 1, (first + last) / 2};
    EXPECT_TRUE(are_posteriors_close(likelihood.posterior(parameters.values, at),
                                     compute_reference_posterior(series, parameters, at), 1e-9));
  }
};

TEST_P(Dense, EachTermMatchesTheReference) {
  const Series series = make_uneven_series(37);
  for (const char* kernel : {"sm(1)", "sm(5)", "rbf", "matern12", "matern32", "matern52", "poly(1)",
                             "poly(7)", "poly(2)+sm(2)+matern52+poly(1)+sm(1)+rbf"}) {
    SCOPED_TRACE(kernel);
    expect_matches_reference(series, draw_parameters(kernel, series));
  }
}

TEST_P(Dense, SizesAroundTileEdgesMatchTheReference) {
  for (const int point_count : {1, 2, 7, 8, 9, 24, 31, 33, 63, 64, 65, 127, 129, 161, 193, 330}) {
    SCOPED_TRACE(point_count);
    const Series series = make_uneven_series(point_count, point_count);
    expect_matches_reference(series, draw_parameters(point_count < 150 ? "sm(2)+poly(1)" : "sm(1)",
                                                     series, point_count));
  }
}

TEST_P(Dense, GridsWithGapsAndErrorBarsMatchTheReference) {
  for (const int length : {40, 200}) {
    Series series = make_even_series(length, {1, 2, 3, 17, 30, 38});
    for (std::size_t i = 0; i < series.x.size(); ++i) {
      series.yerr.push_back(0.05 * static_cast<double>(i % 7));
    }
    expect_matches_reference(series, draw_parameters("sm(2)+matern32+poly(1)", series));
  }
}

TEST_P(Dense, ShortEnvelopesAndManyComponentsMatchTheReference) {
  const Series series = make_uneven_series(170);
  Parameters parameters = draw_parameters("sm(1)+matern52", series);
  parameters.values[parameters.kernel.field(0, "bandwidth").offset] = 0.2;
  parameters.values[parameters.kernel.field(1, "lengthscale").offset] = 0.4;
  expect_matches_reference(series, parameters);
  const Series short_series = make_uneven_series(20);
  expect_matches_reference(short_series, draw_parameters("sm(150)", short_series));
}

TEST_P(Dense, ZerosAtTheEdgeOfTheValidRangeMatchTheReference) {
  const Series series = make_uneven_series(30);
  Parameters parameters = draw_parameters("sm(2)+poly(2)", series);
  for (const char* name : {"weight", "frequency"}) {
    parameters.values[parameters.kernel.field(0, name).offset] = 0;
  }
  parameters.values[parameters.kernel.field(0, "bandwidth").offset + 1] = 0;
  parameters.values[parameters.kernel.field(1, "offset").offset] = 0;
  expect_matches_reference(series, parameters);
}

TEST_P(Dense, AHugeBandwidthIsWhiteNoise) {
  const Series series = make_uneven_series(12);
  Likelihood likelihood(series, Kernel::parse("sm(1)+matern52"), make_compute_options());
  const std::vector<double> nll = likelihood
                                      .evaluate(std::vector{3.0, 0.1, 1.0, 0.2, 1e200, 2.0, 1e-120,
                                                            3.0, 3.1, 0.0, 0.2, 1.0, 0.0, 1.0})
                                      .nll;
  EXPECT_NEAR(nll[0], nll[1], 1e-12);
}

TEST_P(Dense, RepeatedJulianDatesMatchTheReference) {
  Series series = make_uneven_series(50);
  for (double& x : series.x) {
    x += 2456789.5;
  }
  series.x[7] = series.x[8] = series.x[30];
  expect_matches_reference(series, draw_parameters("sm(3)+poly(2)", series));
}

TEST_P(Dense, GradientMatchesFiniteDifferences) {
  const Series series = make_uneven_series(45);
  const Parameters parameters =
      draw_parameters("sm(2)+poly(2)+rbf+matern12+matern32+matern52", series);
  const std::vector<double> scales = get_parameter_scales(series, parameters);
  std::vector<double> batch;
  for (std::size_t p = 0; p < scales.size(); ++p) {
    for (const double relative_step : {1e-5, -1e-5}) {
      batch.insert(batch.end(), parameters.values.begin(), parameters.values.end());
      batch[batch.size() - scales.size() + p] += relative_step * scales[p];
    }
  }
  Likelihood likelihood(series, parameters.kernel, make_compute_options(Solver::dense));
  const std::vector<double> nll = likelihood.evaluate(batch).nll;
  std::vector<double> differences(scales.size());
  for (std::size_t p = 0; p < scales.size(); ++p) {
    differences[p] = (nll[2 * p] - nll[2 * p + 1]) / (2e-5 * scales[p]);
  }
  EXPECT_TRUE(are_gradients_close(likelihood.evaluate(parameters.values).gradient, differences,
                                  series, parameters, 1e-6));
}

TEST_P(Dense, FailedItemsDoNotAffectOthers) {
  for (const int point_count : {20, 170}) {
    Series series = make_uneven_series(point_count);
    series.x[5] = series.x[11];
    const Parameters valid = draw_parameters("sm(2)", series);
    const auto size = static_cast<std::ptrdiff_t>(valid.values.size());
    std::vector<double> batch;
    for (int item = 0; item < 6; ++item) {
      batch.insert(batch.end(), valid.values.begin(), valid.values.end());
    }
    batch[4] = NAN;
    batch[2 * size + 1] = 0;  // A repeated x without noise.
    batch[3 * size + 2] = -1;
    batch[4 * size + 2] = batch[4 * size + 3] = 1e308;  // Their sum overflows.

    const Evaluations actual =
        Likelihood(series, valid.kernel, make_compute_options()).evaluate(batch);
    EXPECT_THAT(
        actual.status,
        testing::ElementsAre(Status::invalid_parameters, Status::ok, Status::not_positive_definite,
                             Status::invalid_parameters, testing::Ne(Status::ok), Status::ok));
    EXPECT_EQ(actual.nll[2], HUGE_VAL);
    EXPECT_TRUE(std::isnan(actual.gradient[2 * size]));
    for (const int item : {1, 5}) {
      EXPECT_NEAR(actual.nll[item], compute_reference_nll(series, valid), 1e-8);
    }
    EXPECT_TRUE(are_gradients_close(std::span(actual.gradient).last(size),
                                    compute_reference_gradient(series, valid), series, valid,
                                    1e-8));
  }
}

TEST_P(Dense, PredictionsPreserveTargetOrder) {
  const Series series = make_uneven_series(41);
  const Parameters parameters = draw_parameters("sm(2)+poly(2)+matern12", series);
  const std::vector<double> at = make_uneven_series(131, 9).x;
  Likelihood likelihood(series, parameters.kernel, make_compute_options(Solver::dense));
  EXPECT_TRUE(are_posteriors_close(likelihood.posterior(parameters.values, at),
                                   compute_reference_posterior(series, parameters, at), 1e-9));
  EXPECT_TRUE(likelihood.posterior(parameters.values, {}).mean.empty());
  EXPECT_TRUE(likelihood.evaluate({}).nll.empty());
}

TEST_P(Dense, ASmallMemoryBudgetDoesNotChangeResults) {
  const Series series = make_uneven_series(170);
  std::vector<double> batch;
  for (int item = 0; item < 7; ++item) {
    const std::vector<double> values = draw_parameters("sm(1)", series, item).values;
    batch.insert(batch.end(), values.begin(), values.end());
  }
  ComputeOptions limited = make_compute_options(Solver::dense);
  limited.memory_budget = 1'500'000;
  const Kernel kernel = Kernel::parse("sm(1)");
  EXPECT_THAT(
      Likelihood(series, kernel, limited).evaluate(batch).nll,
      testing::Pointwise(
          testing::DoubleNear(1e-8),
          Likelihood(series, kernel, make_compute_options(Solver::dense)).evaluate(batch).nll));
}

TEST_P(Dense, AProblemTooLargeForMemoryThrows) {
  const Series series = make_uneven_series(1'000'000);
  EXPECT_THAT(
      [&] { Likelihood(series, Kernel::parse("rbf"), make_compute_options(Solver::dense)); },
      ThrowsMessage<MemoryError>(HasSubstr("memory")));
}

TEST_P(Dense, PredictionErrorsStateTheirCause) {
  Series series = make_uneven_series(10);
  series.x[1] = series.x[0];
  Parameters parameters = draw_parameters("rbf", series);
  Likelihood likelihood(series, parameters.kernel, make_compute_options());
  const auto predict_at = [&](double x) {
    return [&, x] { return likelihood.posterior(parameters.values, std::vector{x}); };
  };
  EXPECT_THAT(predict_at(NAN), ThrowsMessage<InputError>(HasSubstr("x = nan")));
  parameters.values[Kernel::noise_index] = 0;
  EXPECT_THAT(predict_at(1), ThrowsMessage<InputError>(HasSubstr("singular")));
  parameters.values[Kernel::noise_index] = -1;
  EXPECT_THAT(predict_at(1), ThrowsMessage<InputError>(HasSubstr("negative")));
}

BOCHNER_ON_EACH_DEVICE(Dense);

}  // namespace
}  // namespace bochner::test
