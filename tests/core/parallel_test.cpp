#include "core/parallel.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <stdexcept>
#include <thread>
#include <vector>

namespace bochner::test {
namespace {

TEST(Tasks, EachRunsOnceAndNoWorkerRunsTwoConcurrently) {
  const auto run_loops = [] {
    for (int round = 0; round < 300; ++round) {
      std::vector<int> sums(round % 20);
      std::vector<std::atomic<int>> active_counts(3);
      run_tasks(3, static_cast<int>(sums.size()), [&](int task, int worker) {
        EXPECT_EQ(active_counts.at(worker)++, 0);
        std::atomic<int> nested_sum = 0;
        run_nested_tasks(2, 4, [&](int nested_task) { nested_sum += nested_task; });
        sums[task] += nested_sum;
        --active_counts[worker];
      });
      ASSERT_THAT(sums, testing::Each(6));
    }
  };
  const std::jthread second_caller(run_loops);
  run_loops();
}

TEST(Tasks, APoolThreadsExceptionReachesTheCaller) {
  std::atomic<bool> pool_thread_ran = false;
  const auto body = [&](int /*task*/, int worker) {
    if (worker != 0) {
      pool_thread_ran = true;
      throw std::domain_error("from a pool thread");
    }
    while (!pool_thread_ran) {
      std::this_thread::yield();
    }
  };
  EXPECT_THROW(run_tasks(2, 10, body), std::domain_error);
}

}  // namespace
}  // namespace bochner::test
