// Several GPUs in one process. Where there is only one, two back ends on it act as two GPUs.
#include "bochner/likelihood.hpp"
#include "distributed/jobs.hpp"
#include "distributed/thread_transport.hpp"
#include "runtime/device_selection.hpp"

namespace bochner::test {
namespace {

class SeveralGpus : public OnEachDevice {
 protected:
  static ComputeOptions make_two_gpu_options() {
    ComputeOptions options = make_compute_options();
    options.gpus = {ComputeOptions::all_gpus};
    options.gpus = select_device(options, {}, {2, 2}).gpus;
    options.gpus.resize(2, options.gpus[0]);
    return options;
  }
};

TEST_P(SeveralGpus, ShareABatch) {
  const Series series = make_uneven_series(20);
  const Kernel kernel = Kernel::parse("sm(2)");
  std::vector<double> batch;
  for (int set = 0; set < 5; ++set) {
    std::ranges::copy(draw_parameters("sm(2)", series, set).values, std::back_inserter(batch));
  }
  const Evaluations one = Likelihood(series, kernel, make_compute_options(), 5).evaluate(batch);
  const Evaluations two = Likelihood(series, kernel, make_two_gpu_options(), 5).evaluate(batch);
  EXPECT_THAT(two.nll, testing::Pointwise(testing::DoubleNear(1e-9), one.nll));
  EXPECT_THAT(two.gradient, testing::Pointwise(testing::DoubleNear(1e-7), one.gradient));
}

TEST_P(SeveralGpus, ShareRestartsAndSeriesAsThreadsOrAsRanks) {
  const std::vector<Series> series = make_several_series(3);
  FitOptions options = make_small_options(Inference::ml, Device::cuda);
  options.search = Search::random;
  options.max_steps = 8;
  const auto nll = [](const Attempt& attempt) { return attempt.result ? attempt.result->nll : 0; };
  const std::vector<Attempt> one = fit_many(series, options);
  const auto expect_agreement = [&](Transport* mpi) {
    EXPECT_NEAR(fit(series[0], options, mpi).nll, nll(one[0]), 1e-6);
    const std::vector<Attempt> two = fit_many(series, options, {}, mpi);
    for (std::size_t i = 0; i < series.size(); ++i) {
      EXPECT_NEAR(nll(two[i]), nll(one[i]), 1e-6);
      EXPECT_EQ(two[i].error, one[i].error);
    }
  };
  run_on_ranks(2, [&](Transport& mpi) { expect_agreement(&mpi); });
  options.compute = make_two_gpu_options();
  expect_agreement(nullptr);
}

TEST_P(SeveralGpus, RanksOfANodeTakeThemInTurn) {
  ComputeOptions all = make_compute_options();
  all.gpus = {ComputeOptions::all_gpus};
  const ComputeOptions opened = select_device(all, {}, {1000, 1000});
  constexpr int rank_count = 3;
  for (int rank = 0; rank < rank_count; ++rank) {
    const ComputeOptions options =
        select_device(make_compute_options(), {}, {1, 1}, rank, rank_count);
    EXPECT_THAT(options.gpus, testing::ElementsAre(opened.gpus[rank % opened.gpus.size()]));
    if (opened.gpus.size() < rank_count) {
      EXPECT_LT(options.memory_budget, opened.memory_budget / 3 * 2);
    }
  }
  all.stream = &all;
  EXPECT_THROW(select_device(all, {}, {1, 1}), InputError);
}

TEST_P(SeveralGpus, AutoSelectsTheCpuIfTheProblemsDoNotFitTheGpu) {
  const Problem problem(make_uneven_series(2000), Kernel::parse("sm(2)"));
  const Workload workload{1e6, 1000};
  ComputeOptions options{.solver = Solver::dense, .threads = 1};
  EXPECT_EQ(select_device(options, {&problem, 1}, workload).device, Device::cuda);
  options.memory_budget = 1000;
  EXPECT_EQ(select_device(options, {&problem, 1}, workload).device, Device::cpu);
}

INSTANTIATE_TEST_SUITE_P(Devices, SeveralGpus, testing::Values(Device::cuda),
                         [](const auto& device) { return std::string(to_string(device.param)); });

}  // namespace
}  // namespace bochner::test
