#include <cmath>

#include "bochner/model.hpp"
#include "forecast/series_tasks.hpp"
#include "io/scratch.hpp"
#include "support/cases.hpp"

namespace bochner::test {
namespace {

/// An ensemble of log y with one regressor, whose data depend on `index`.
Model make_indexed_model(int index) {
  Series series{{}, {}, {}, {{}}};
  for (int i = 0; i < 20 + index % 7; ++i) {
    series.x.push_back(i);
    series.y.push_back(5 + std::sin(i + index));
    series.regressors[0].push_back(i % 3);
  }
  const Member first{{Kernel({{"rbf"}, {"linear", 1, 1, 1}}), {1.6, 0.01, 0.1, 3, 0.2}}, 0.75};
  const Member second{{Kernel({{"matern12"}, {"linear", 1, 1, 1}}), {1.5, 0.02, 0.1, 9, 1}}, 0.25};
  return {series, Ensemble{Transform::log, {first, second}, {1.2, 7.5}}};
}

TEST(PredictMany, EqualsTheFunctionsOfEachModelOnAnyThreadCount) {
  const Series held_out{{30, 31}, {5, 6}, {}, {{0, 2}}};
  const Series other_targets{{40, 3.5, 28}, {}, {}, {{1, 1, 0}}};
  std::vector<Model> models;
  std::vector<ForecastRequest> requests;
  models.reserve(40);
  requests.reserve(40);
  for (int i = 0; i < 40; ++i) {
    requests.push_back({&models.emplace_back(make_indexed_model(i)),
                        i % 2 == 0 ? held_out : other_targets, &held_out, true});
  }
  const PredictOptions options{0.8, {.device = Device::cpu, .threads = 1}};
  const auto results = predict_many(requests, {0.8, {.device = Device::cpu, .threads = 3}});
  ASSERT_EQ(results.size(), models.size());
  for (std::size_t i = 0; i < models.size(); ++i) {
    const Forecast expected = models[i].predict(i % 2 == 0 ? held_out : other_targets, options);
    EXPECT_EQ(results[i].forecast.mean, expected.mean);
    EXPECT_EQ(results[i].forecast.lower, expected.lower);
    EXPECT_EQ(results[i].scores.value_or(Scores()).crps, models[i].score(held_out, options).crps);
    EXPECT_EQ(results[i].effects.at(0).coefficient,
              models[i].effects(options.compute).at(0).coefficient);
  }
}

TEST(PredictMany, AFailedRequestLeavesTheOthersUnaffected) {
  const Model model = make_indexed_model(0);
  const Series valid{{30}, {5}, {}, {{0}}};
  const Series infinite_x{{HUGE_VAL}, {}, {}, {{0}}};
  const Series missing_y{{30}, {NAN}, {}, {{0}}};
  const std::vector<ForecastRequest> requests = {
      {&model, valid.x}, {&model, infinite_x}, {&model, valid, &missing_y}, {&model, valid}};
  const auto results = predict_many(requests, {.compute = on_cpu});
  EXPECT_THAT([&] { results[0].rethrow_error(); }, refuses("regressors"));
  EXPECT_THAT([&] { results[1].rethrow_error(); }, refuses("x = inf"));
  EXPECT_THAT([&] { results[2].rethrow_error(); }, refuses("every y is missing"));
  EXPECT_FALSE(results[3].error);
  EXPECT_EQ(results[3].forecast.upper, model.predict(valid, {.compute = on_cpu}).upper);
}

TEST(ForEachChunk, LimitsRowsAndSeriesButAdmitsOneLargeSeries) {
  std::vector<std::size_t> row_counts(max_chunk_series_count + 4, 1);
  row_counts[1] = 2 * max_chunk_row_count;
  std::vector<std::size_t> sizes;
  for_each_chunk(
      row_counts.size(), [&](std::size_t i) { return row_counts[i]; },
      [&](std::size_t first, std::size_t end) { sizes.push_back(end - first); });
  EXPECT_THAT(sizes, testing::ElementsAre(1, 1, max_chunk_series_count, 2));
}

}  // namespace
}  // namespace bochner::test
