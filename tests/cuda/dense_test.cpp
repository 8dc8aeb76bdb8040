// The paths of the CUDA back end that the suites over both back ends do not reach. Where the naive
// reference would be too slow, the CPU back end, which shares none of these algorithms, is the
// reference.
#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "bochner/error.hpp"
#include "bochner/fit.hpp"
#include "gpu_solver.hpp"
#include "support/reference.hpp"

namespace bochner::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using GpuDense = GpuSolver<Solver::dense>;

TEST_P(GpuDense, EverySizeOfTheRegisterKernelMatchesTheCpu) {
  for (const int point_count : {32, 47, 96, 128, 145, 160}) {
    SCOPED_TRACE(point_count);
    expect_cpu(make_uneven_series(point_count), "sm(2)+poly(2)", 2);
  }
}

TEST_P(GpuDense, BasesThatFillOrOverflowTheRegisterKernelMatchTheCpu) {
  expect_cpu(make_uneven_series(40), "poly(6)+poly(6)+rbf", 1);
  expect_cpu(make_uneven_series(40), "poly(6)+poly(7)+rbf", 1);
}

TEST_P(GpuDense, EnvelopesMixedAcrossWarpsOfComponentsMatchTheCpu) {
  expect_cpu(make_uneven_series(70), "sm(31)+matern32+matern12+sm(33)+matern52", 1);
}

constexpr std::array factorisation_settings = {"least_cusolver_batch=0", "least_cusolver_batch=9",
                                               "points_to_factor_singly=1"};

TEST_P(GpuDense, EveryFactorisationMatchesTheCpu) {
  for (const char* settings : factorisation_settings) {
    SCOPED_TRACE(settings);
    const ScopedGpuTuning tuning(settings);
    expect_cpu(make_uneven_series(300), "sm(1)+poly(1)", 2);
  }
}

TEST_P(GpuDense, WidePanelsMatchTheCpu) {
  const ScopedGpuTuning tuning("most_narrow_points=0");
  expect_cpu(make_uneven_series(560), "sm(1)+poly(1)", 2);
}

TEST_P(GpuDense, InvalidTuningIsRejectedByKey) {
  for (const char* settings :
       {"lookup_cots=1", "lookup_cost", "lookup_cost=1x", "longest_leaf=64,lookup_cost=-1"}) {
    const ScopedGpuTuning tuning(settings);
    EXPECT_THAT(
        [&] {
          Likelihood(make_uneven_series(9), Kernel::parse("rbf"),
                     make_compute_options(Solver::dense));
        },
        ThrowsMessage<InputError>(HasSubstr("lookup_co")));
  }
}

TEST_P(GpuDense, ALagTableOfSeveralSegmentsMatchesTheCpu) {
  std::vector<double> x(300);
  for (int i = 0; i < 300; ++i) {
    x[i] = 15 * i + i * i % 7;
  }
  expect_cpu(make_sinusoid_series(x), "sm(16)+matern32", 2);
}

TEST_P(GpuDense, ASingularLastBlockFailsAlone) {
  constexpr int point_count = 250;
  constexpr int item_count = 3;
  for (const char* settings : factorisation_settings) {
    SCOPED_TRACE(settings);
    const ScopedGpuTuning tuning(settings);
    Series series = make_uneven_series(point_count);
    series.x[0] = series.x[1] = point_count + 1;
    const Kernel kernel = Kernel::parse("matern12");
    std::vector<double> batch = draw_batch("matern12", series, item_count);
    batch[Kernel::noise_index] = 0;
    const Evaluations actual =
        Likelihood(series, kernel, make_compute_options(Solver::dense)).evaluate(batch);
    EXPECT_EQ(actual.status[0], Status::not_positive_definite);
    for (int item = 1; item < item_count; ++item) {
      expect_cpu_item(series, kernel, batch, actual, item);
    }
  }
}

TEST_P(GpuDense, AMillionthOfNoiseKeepsItsAccuracy) {
  for (const int point_count : {120, 200}) {
    SCOPED_TRACE(point_count);
    Series series = make_uneven_series(point_count);
    const Parameters parameters = draw_parameters("sm(2)+poly(1)", series, 1, 1e-6);
    simulate_observations(series, parameters, 1);
    const Evaluations actual =
        Likelihood(series, parameters.kernel, make_compute_options(Solver::dense))
            .evaluate(parameters.values);
    // The condition number is near 1e8.
    EXPECT_NEAR(actual.nll[0], compute_reference_nll(series, parameters), 1e-6);
    EXPECT_TRUE(are_gradients_close(actual.gradient, compute_reference_gradient(series, parameters),
                                    series, parameters, 1e-5));
  }
}

TEST_P(GpuDense, UnevenChunksMatchTheCpu) {
  expect_cpu(make_uneven_series(60), "sm(2)+poly(1)", 7, 130'000);
  expect_cpu(make_even_series(170, {5}), "sm(2)+poly(1)", 5, 1'300'000);
}

TEST_P(GpuDense, TargetsInChunksMatchTheReference) {
  const Series series = make_uneven_series(50);
  const Parameters parameters = draw_parameters("sm(2)+poly(2)", series);
  const std::vector<double> at = make_uneven_series(150, 9).x;
  Likelihood likelihood(series, parameters.kernel, with_budget(100'000));
  EXPECT_TRUE(are_posteriors_close(likelihood.posterior(parameters.values, at),
                                   compute_reference_posterior(series, parameters, at), 1e-9));
}

TEST_P(GpuDense, ABudgetBelowOneItemIsNamedAsTheCause) {
  EXPECT_THAT(
      [&] { Likelihood(make_uneven_series(200), Kernel::parse("rbf"), with_budget(500'000)); },
      ThrowsMessage<MemoryError>(
          testing::ContainsRegex("memory budget.* enough for about 1[0-9][0-9]$")));
  expect_cpu(make_uneven_series(130), "rbf", 1, 500'000);
}

TEST_P(GpuDense, ResultsRepeatBitwise) {
  for (const Series& series : {make_uneven_series(100), make_even_series(200, {3})}) {
    const std::vector<double> batch = draw_batch("sm(2)", series, 2);
    Likelihood likelihood(series, Kernel::parse("sm(2)"), make_compute_options(Solver::dense));
    const Evaluations first = likelihood.evaluate(batch);
    const Evaluations second = likelihood.evaluate(batch);
    EXPECT_EQ(first.nll, second.nll);
    EXPECT_EQ(first.gradient, second.gradient);
  }
}

TEST_P(GpuDense, AnyCoefficientThatIsNotANumberFailsItsItem) {
  expect_nan_to_fail(make_uneven_series(20));
  expect_nan_to_fail(make_even_series(60));
}

TEST_P(GpuDense, OverAThousandRestartsAreRankedLikeTheCpus) {
  FitOptions options{Kernel::parse("matern12"), Inference::ml, {}, 1100};
  options.max_steps = 1;
  options.search = Search::random;
  options.compute = make_compute_options(Solver::dense);
  const FitResult actual = fit(make_uneven_series(6), options);
  options.compute = cpu_dense;
  const FitResult expected = fit(make_uneven_series(6), options);
  ASSERT_EQ(actual.restarts.size(), expected.restarts.size());
  for (std::size_t r = 0; r < expected.restarts.size(); ++r) {
    ASSERT_NEAR(actual.restarts[r].nll, expected.restarts[r].nll, 1e-7) << r;
  }
}

INSTANTIATE_TEST_SUITE_P(Devices, GpuDense, testing::Values(Device::cuda),
                         [](const auto& /*device*/) { return "cuda"; });

class GpuAtScale : public OnHardware<GpuDense> {
 protected:
  static void expect_cpu_at_both_ends(const Series& series, std::string_view text, int item_count) {
    const Kernel kernel = Kernel::parse(text);
    const std::vector<double> batch = draw_batch(text, series, item_count);
    const Evaluations actual =
        Likelihood(series, kernel, make_compute_options(Solver::dense)).evaluate(batch);
    EXPECT_THAT(actual.status, testing::Each(Status::ok));
    expect_cpu_item(series, kernel, batch, actual, 0);
    expect_cpu_item(series, kernel, batch, actual, item_count - 1);
  }
};

// 18 GB of matrices, which a smaller GPU takes in chunks.
TEST_P(GpuAtScale, OffsetsPassTwoToTheThirtyOne) {
  expect_cpu_at_both_ends(make_uneven_series(2048), "sm(2)", 264);
}

TEST_P(GpuAtScale, BatchesPassTheLimitsOfGridsAndOfStaging) {
  expect_cpu_at_both_ends(make_uneven_series(170), "sm(1)", 70'000);
  expect_cpu_at_both_ends(make_uneven_series(8), "sm(1024)", 1500);
}

TEST_P(GpuAtScale, LargeMatricesAreFactorisedOneByOne) {
  expect_cpu_at_both_ends(make_uneven_series(4200), "sm(3)", 3);
}

INSTANTIATE_TEST_SUITE_P(Devices, GpuAtScale, testing::Values(Device::cuda),
                         [](const auto& /*device*/) { return "hardware"; });

}  // namespace
}  // namespace bochner::test
