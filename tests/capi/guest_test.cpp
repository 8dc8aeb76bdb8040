// The host program's threads, signals and children.
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <functional>
#include <thread>

#include "capi/client.hpp"
#include "core/parallel.hpp"

namespace bochner::test {
namespace {

std::ptrdiff_t get_process_thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

void run_on_pool_thread(const std::function<void()>& action) {
  std::atomic<bool> done = false;
  run_tasks(2, 2, [&](int /*task*/, int worker) {
    if (worker == 1) {
      action();
      done = true;
    }
    while (!done) {
      std::this_thread::yield();
    }
  });
}

/// "fast" forks this process, and "threadsafe" starts the program anew.
// NOLINTNEXTLINE(readability-function-cognitive-complexity)
void expect_in_child(const char* style, const std::function<bool()>& holds) {
  GTEST_FLAG_SET(death_test_style, style);
  const auto run = [&] {
    alarm(60);
    _exit(holds() ? 0 : 1);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

/// An environment variable, for the children that start while it lives.
struct Exported {
  Exported(const char* variable, const char* value) : name(variable) { setenv(name, value, 1); }
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() { unsetenv(name); }

  const char* name;
};

TEST(Guest, AddsNoThreadsInsideAParallelRegion) {
  const Exported threads("OMP_NUM_THREADS", "4");
  expect_in_child("threadsafe", [] {
    const auto series = make_sine_series(40);
    const auto settings = make_quick_settings({{"kernel", "sm(1)"}});
    const Owned<bochner_likelihood> planned_outside[] = {make_likelihood(series, settings),
                                                         make_likelihood(series, settings)};
    std::vector<double> scans[2];
    std::vector<double> forecasts[2];
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 2; ++i) {
      scans[i] = evaluate_frequency_scan(planned_outside[i]);
      forecasts[i] = compute_forecast_means(series, settings);
    }
    return get_process_thread_count() == 2 &&
           scans[1] == evaluate_frequency_scan(planned_outside[0]) &&
           forecasts[1] == compute_forecast_means(series, settings) &&
           get_process_thread_count() > 2;
  });
}

TEST(Guest, HelpersAreNotTiedToTheFirstThreadsCore) {
  const auto cores = [] {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    return CPU_COUNT(&cpus);
  };
  if (cores() < 2 && std::getenv("OMP_PLACES") == nullptr) {
    GTEST_SKIP() << "this needs two cores";
  }
  const Exported places("OMP_PLACES", "threads");
  expect_in_child("threadsafe", [&] {
    int for_helper = 0;
    run_on_pool_thread([&] { for_helper = cores(); });
    return cores() == 1 && for_helper > 1;
  });
}

TEST(Guest, SignalsGoToTheCallersThreads) {
  const auto blocks = [](int signal) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    return sigismember(&mask, signal) == 1;
  };
  run_on_pool_thread([&] { EXPECT_TRUE(blocks(SIGTERM) && !blocks(SIGSEGV)); });
  EXPECT_FALSE(blocks(SIGTERM));
}

TEST(Guest, AForkedChildKeepsItsHandlesAndGetsNewHelpers) {
  const auto series = make_sine_series(90);
  const auto settings = make_quick_settings({{"kernel", "sm(1)"}, {"threads", "2"}});
  const auto likelihood = make_likelihood(series, settings);
  const std::vector<double> scanned = evaluate_frequency_scan(likelihood);
  const std::vector<double> forecast = compute_forecast_means(series, settings);
  expect_in_child("fast", [&] {
    run_on_pool_thread([] {});
    return evaluate_frequency_scan(likelihood) == scanned &&
           compute_forecast_means(series, settings) == forecast;
  });
}

}  // namespace
}  // namespace bochner::test
