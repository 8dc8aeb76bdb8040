#include "gpu_solver.hpp"

namespace bochner::test {
namespace {

using GpuStreaming = GpuSolver<Solver::streaming>;

TEST_P(GpuStreaming, ItemsWithUnequalStatesShareABatch) {
  expect_cpu(make_uneven_series(270), "sm(2)+matern32+poly(1)", 3);
}

TEST_P(GpuStreaming, OtherBlocksAndFactorisationsMatchTheCpu) {
  for (const char* settings : {"streaming_leaves=1,least_cusolver_batch=0", "streaming_leaves=3"}) {
    SCOPED_TRACE(settings);
    const ScopedGpuTuning tuning(settings);
    expect_cpu(make_uneven_series(220), "sm(1)+poly(1)", 2);
  }
}

TEST_P(GpuStreaming, ABatchBeyondTheBudgetRunsInChunks) {
  expect_cpu(make_uneven_series(140), "sm(1)", 5, 1'500'000);
}

TEST_P(GpuStreaming, AFailedItemLeavesItsNeighboursUntouched) {
  Series series = make_uneven_series(140);
  series.x[1] = series.x[0];
  const Kernel kernel = Kernel::parse("sm(1)");
  std::vector<double> batch = draw_batch("sm(1)", series, 3);
  batch[kernel.parameter_count() + Kernel::noise_index] = 0;
  const Evaluations actual =
      Likelihood(series, kernel, make_compute_options(Solver::streaming)).evaluate(batch);
  EXPECT_EQ(actual.status[1], Status::not_positive_definite);
  expect_cpu_item(series, kernel, batch, actual, 0);
  expect_cpu_item(series, kernel, batch, actual, 2);
}

TEST_P(GpuStreaming, ACoefficientThatIsNanFailsItsItem) {
  expect_nan_to_fail(make_uneven_series(40));
}

// The CPU has no batched path, but must pass the same tests.
BOCHNER_ON_EACH_DEVICE(GpuStreaming);

}  // namespace
}  // namespace bochner::test
