// The paths that only the GPU's Toeplitz solver has: fused kernels, leaves in registers, chunks
// and unused slots.
#include "bochner/error.hpp"
#include "gpu_solver.hpp"

namespace bochner::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using GpuToeplitz = GpuSolver<Solver::toeplitz>;

TEST_P(GpuToeplitz, EveryDepthOfLeafAndSizeOfFftMatchesTheCpu) {
  for (const int length : {513, 768, 769, 1024, 1025}) {
    SCOPED_TRACE(length);
    expect_cpu(make_even_series(length), "sm(2)", 2);
  }
  for (const char* settings : {"max_fused_point_count=512", "max_fused_point_count=0"}) {
    SCOPED_TRACE(settings);
    const ScopedGpuTuning tuning(settings);
    for (const int length :
         {2, 32, 33, 64, 65, 66, 100, 128, 129, 130, 192, 200, 258, 321, 322, 449, 512}) {
      SCOPED_TRACE(length);
      expect_cpu(make_even_series(length), "sm(2)", 2);
    }
  }
}

TEST_P(GpuToeplitz, GapsAndBasesMatchTheCpuInSharedMemoryAndOutOfIt) {
  std::vector<int> many_gaps(20);
  std::ranges::generate(many_gaps, [gap = 0]() mutable { return gap += 4; });
  for (const char* settings : {"max_fused_point_count=512", "max_fused_point_count=0",
                               "max_fused_point_count=0,most_resident_points=0,longest_leaf=64"}) {
    SCOPED_TRACE(settings);
    const ScopedGpuTuning tuning(settings);
    expect_cpu(make_even_series(90, many_gaps), "sm(2)+poly(2)", 2);
    expect_cpu(make_even_series(120, {1, 118}), "sm(9)+matern32+poly(1)", 2);
    expect_cpu(make_even_series(330, {1, 7, 328}), "sm(2)+poly(1)", 2);
  }
}

TEST_P(GpuToeplitz, UnevenChunksMatchTheCpu) {
  const ScopedGpuTuning tuning("max_fused_point_count=0");
  expect_cpu(make_even_series(64, {1, 62}), "sm(2)+poly(1)", 7, 80'000);
  expect_cpu(make_even_series(1100, {5}), "sm(2)", 5, 1'200'000);
}

TEST_P(GpuToeplitz, ABudgetBelowOneItemIsNamedAsTheCause) {
  EXPECT_THAT(
      [&] { Likelihood(make_even_series(600), Kernel::parse("rbf"), with_budget(100'000)); },
      ThrowsMessage<MemoryError>(HasSubstr("memory budget")));
}

TEST_P(GpuToeplitz, UnusedSlotsAndPredictionsDoNotAffectLaterBatches) {
  const ScopedGpuTuning tuning("max_fused_point_count=0,most_resident_points=0");
  const Series series = make_even_series(90, {3});
  const Kernel kernel = Kernel::parse("sm(2)");
  const std::vector<double> batch = draw_batch("sm(2)", series, 5);
  const auto first = std::span(batch).first(kernel.parameter_count());
  Likelihood likelihood(series, kernel, make_compute_options(Solver::toeplitz));
  const Evaluations before = likelihood.evaluate(batch);
  EXPECT_TRUE(are_posteriors_close(likelihood.posterior(first, series.x),
                                   Likelihood(series, kernel, cpu_dense).posterior(first, series.x),
                                   1e-9));
  expect_cpu_item(series, kernel, batch, likelihood.evaluate(first), 0);
  const Evaluations after = likelihood.evaluate(batch);
  EXPECT_EQ(after.nll, before.nll);
  EXPECT_EQ(after.gradient, before.gradient);
}

// cuFFT does not promise to keep the rows of a batch apart.
TEST_P(GpuToeplitz, FailedItemsAndUnusedSlotsDoNotReachTheirNeighboursThroughCufft) {
  const ScopedGpuTuning tuning("max_fused_point_count=0,most_resident_points=0,longest_leaf=64");
  const Kernel kernel = Kernel::parse("sm(1)");
  const std::size_t size = kernel.parameter_count();
  const std::size_t item_count = is_simulated(GetParam()) ? 4 : 2048;
  for (const int length : {30, 135, 256}) {
    const Series series = make_even_series(length, {3});
    Likelihood likelihood(series, kernel, make_compute_options(Solver::toeplitz));
    std::vector<double> batch = draw_batch("sm(1)", series, static_cast<int>(item_count));
    const Evaluations baseline = likelihood.evaluate(batch);
    for (std::size_t item = 1; item < item_count; item += 2) {
      batch[item * size + Kernel::noise_index] = NAN;
    }
    for (const std::size_t count : {item_count, item_count - 1}) {
      const Evaluations actual = likelihood.evaluate(std::span(batch).first(count * size));
      for (std::size_t item = 0; item < count; item += 2) {
        ASSERT_EQ(actual.nll[item], baseline.nll[item]) << length << ", " << item;
      }
    }
  }
}

TEST_P(GpuToeplitz, AnyCoefficientThatIsNotANumberFailsItsItem) {
  expect_nan_to_fail(make_even_series(60, {7}));
  const ScopedGpuTuning tuning("max_fused_point_count=0");
  expect_nan_to_fail(make_even_series(60, {7}));
}

INSTANTIATE_TEST_SUITE_P(Devices, GpuToeplitz, testing::Values(Device::cuda),
                         [](const auto& /*device*/) { return "cuda"; });

using GpuToeplitzAtScale = OnHardware<GpuToeplitz>;

// The first batch takes 26 GB, so its offsets pass 2^31 on a GPU that holds it at once.
TEST_P(GpuToeplitzAtScale, LongSeriesAndLargeBatchesMatchTheCpu) {
  const Kernel kernel = Kernel::parse("sm(2)");
  for (const auto& [length, item_count] : {std::pair{1'000'000, 64}, std::pair{322, 70'000}}) {
    const Series series = make_even_series(length, {5});
    const std::vector<double> batch = draw_batch("sm(2)", series, item_count);
    const Evaluations actual =
        Likelihood(series, kernel, make_compute_options(Solver::toeplitz)).evaluate(batch);
    const Evaluations expected = Likelihood(series, kernel, {Device::cpu, Solver::toeplitz})
                                     .evaluate(std::span(batch).last(kernel.parameter_count()));
    EXPECT_THAT(actual.status, testing::Each(Status::ok));
    EXPECT_NEAR(actual.nll.back(), expected.nll[0], 1e-9 * std::abs(expected.nll[0]));
  }
}

INSTANTIATE_TEST_SUITE_P(Devices, GpuToeplitzAtScale, testing::Values(Device::cuda),
                         [](const auto& /*device*/) { return "hardware"; });

}  // namespace
}  // namespace bochner::test
