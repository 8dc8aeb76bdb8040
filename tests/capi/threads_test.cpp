// scripts/check-threads builds this file alone, under ThreadSanitizer.
#include <atomic>
#include <functional>
#include <thread>

#include "capi/client.hpp"

namespace bochner::test {
namespace {

constexpr int callers = 3;

void run_concurrently(const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(callers);
  for (int caller = 0; caller < callers; ++caller) {
    threads.emplace_back(body, caller);
  }
}

/// A fit and a batch under either solver, with handles of its own.
std::vector<double> run_fit_and_batch(int caller, const char* threads) {
  const auto series = make_sine_series(40 + 30 * caller, caller == 0 ? 0.3 : 0);
  const auto settings = make_quick_settings({{"threads", threads}});
  std::vector<double> results = compute_forecast_means(series, settings);
  std::ranges::copy(evaluate_frequency_scan(make_likelihood(series, settings)),
                    std::back_inserter(results));
  return results;
}

TEST(Threads, SeparateHandlesGiveTheBitsOfALoneCaller) {
  std::vector<std::vector<double>> results(callers);
  run_concurrently([&](int caller) { results[caller] = run_fit_and_batch(caller, "2"); });
  for (int caller = 0; caller < callers; ++caller) {
    EXPECT_EQ(results[caller], run_fit_and_batch(caller, "1"));
  }
}

TEST(Threads, ConstHandlesMayBeShared) {
  const auto series = make_sine_series(50);
  const auto settings = make_quick_settings({{"threads", "2"}, {"kernel", "sm(1)"}});
  const auto model = make<bochner_model>(bochner_fit, series, settings);
  const auto use = [&] {
    const std::vector<const bochner_series*> many(3, series);
    std::vector<bochner_model*> models(many.size());
    expect_ok(bochner_fit_many(3, many.data(), settings, models.data(), nullptr));
    const std::vector<Owned<bochner_model>> owned(models.begin(), models.end());
    return std::pair(
        std::string(make<char>(bochner_model_summary, models[2])),
        get_column(make<bochner_table>(bochner_model_sample, model, series, 2, settings),
                   "path_2"));
  };
  const auto alone = use();
  run_concurrently([&](int /*caller*/) { EXPECT_EQ(use(), alone); });
}

TEST(Threads, EachKeepsItsOwnLastError) {
  std::atomic<int> failed = 0;
  run_concurrently([&](int caller) {
    const std::string message = std::to_string(caller);
    bochner_refuse(message.c_str());
    for (++failed; failed < callers;) {
      std::this_thread::yield();
    }
    EXPECT_EQ(bochner_last_error(), message);
  });
}

TEST(Threads, AnotherCanCancelAFit) {
  const auto series = make_sine_series(40);
  const auto settings = make_quick_settings({{"inference", "ml"}, {"evaluations", "100000"}});
  const auto cancel_from_afar = [](double, std::int64_t, double, void* context) {
    std::jthread([&] {
      expect_ok(bochner_settings_cancel(static_cast<bochner_settings*>(context), 1));
    }).join();
  };
  expect_ok(bochner_settings_set_progress(settings, cancel_from_afar, settings));
  bochner_model* best = nullptr;
  EXPECT_EQ(bochner_fit(series, settings, &best), BOCHNER_CANCELLED);
  EXPECT_THAT(make<char>(bochner_model_summary, Owned<bochner_model>(best)).get(),
              testing::HasSubstr("interrupted"));
}

}  // namespace
}  // namespace bochner::test
