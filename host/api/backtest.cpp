#include "bochner/backtest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "api/grouped.hpp"
#include "api/models.hpp"
#include "bochner/mpi.hpp"
#include "bochner/pipeline.hpp"
#include "data/cadence.hpp"
#include "forecast/predictive.hpp"

namespace bochner {
namespace {

/// The default horizon is the number of points divided by this, up to a maximum.
constexpr std::size_t points_per_default_step = 10;
constexpr std::size_t max_default_horizon = 1000;

/// Repeats the latest observation that is an integer number of seasons earlier. Its errors
/// accumulate like those of a random walk.
class SeasonalNaive {
 public:
  SeasonalNaive(const Series& training, double season, double step)
      : data_(&training), season_(season), step_(step) {
    double count = 0;
    for (std::size_t i = 0; i < training.x.size(); ++i) {
      if (const auto previous = find_observation(training.x[i] - season)) {
        mean_error_ += std::abs(training.y[i] - *previous);
        rms_error_ = std::hypot(rms_error_, training.y[i] - *previous);
        ++count;
      }
    }
    if (count == 0) {
      throw InputError("the first origin has less than a season before it");
    }
    mean_error_ /= count;
    rms_error_ /= std::sqrt(count);
  }

  [[nodiscard]] double get_mean_error() const { return mean_error_; }

  [[nodiscard]] Scores compute_scores(const Series& held_out, double level) const {
    const StudentT normal(HUGE_VAL);
    ScoreAccumulator accumulator(normal, level);
    for (std::size_t i = 0; i < held_out.x.size(); ++i) {
      accumulator.add_observation({&normal, Transform::none, {predict(held_out.x[i])}},
                                  held_out.y[i]);
    }
    return accumulator.get_scores();
  }

 private:
  [[nodiscard]] PredictiveMixture::Component predict(double x) const {
    const double min_season_count =
        std::max(std::ceil((x - data_->x.back() - step_ / 2) / season_), 1.0);
    for (std::size_t extra = 0; extra < data_->x.size(); ++extra) {
      const double season_count = min_season_count + static_cast<double>(extra);
      if (const auto y = find_observation(x - season_count * season_)) {
        return {1, *y, rms_error_ * std::sqrt(season_count)};
      }
    }
    return {1, data_->y.back(), rms_error_ * std::sqrt(min_season_count)};
  }

  /// The y of the first row within half a step of x.
  [[nodiscard]] std::optional<double> find_observation(double x) const {
    const auto row = std::ranges::lower_bound(data_->x, x - step_ / 2);
    if (row == data_->x.end() || *row > x + step_ / 2) {
      return std::nullopt;
    }
    return data_->y[row - data_->x.begin()];
  }

  const Series* data_;
  double season_, step_;
  double mean_error_ = 0, rms_error_ = 0;
};

Accuracy to_accuracy(const Scores& scores, double naive_error) {
  return {naive_error > 0 ? scores.mae / naive_error : NAN, scores.rmse, scores.crps,
          scores.coverage};
}

Accuracy pool_accuracy(const std::vector<Backtest::Origin>& origins,
                       Accuracy Backtest::Origin::* method) {
  Accuracy sum;
  double total_count = 0;
  for (const Backtest::Origin& origin : origins) {
    const auto count = static_cast<double>(origin.points);
    const auto [mase, rmse, crps, coverage] = origin.*method;
    sum = {sum.mase + count * mase, sum.rmse + count * rmse * rmse, sum.crps + count * crps,
           sum.coverage + count * coverage};
    total_count += count;
  }
  return {sum.mase / total_count, std::sqrt(sum.rmse / total_count), sum.crps / total_count,
          sum.coverage / total_count};
}

struct Fold {
  Split rows;
  double naive_error;
  /// Its position among the folds of all series, and then among those that have a model.
  std::size_t batch_index = 0;
  std::optional<Model> model = {};
};

/// A backtest that lacks the model's accuracy, with one fold per origin.
struct BacktestPlan {
  Backtest result;
  std::vector<Fold> folds;
};

BacktestPlan plan_backtest(const Series& data, const std::vector<double>& seasons,
                           const BacktestOptions& options) {
  const double step = Cadence({}, data.x).step();
  const std::size_t horizon = options.horizon.value_or(
      std::clamp<std::size_t>(data.x.size() / points_per_default_step, 1, max_default_horizon));
  const double length = static_cast<double>(horizon) * step;
  const auto get_log_ratio = [&](double season) { return std::abs(std::log(season / length)); };
  const double season = seasons.empty() ? step : std::ranges::min(seasons, {}, get_log_ratio);
  BacktestPlan plan{{horizon, std::max(season, step), {}, {}, {}}, {}};
  for (int remaining = options.origins; remaining > 0; --remaining) {
    const double start = data.x.back() + step / 2 - remaining * length;
    Split rows = split(split(data, start + length).before, start);
    if (rows.before.x.empty()) {
      throw InputError("no data lie before the first origin");
    }
    // A constant, such as the sales before a launch, cannot be fitted.
    if (rows.rest.x.empty() || std::ranges::min(rows.before.y) == std::ranges::max(rows.before.y)) {
      continue;
    }
    const SeasonalNaive naive(rows.before, plan.result.season, step);
    const double error = naive.get_mean_error();
    plan.result.origins.push_back(
        {rows.before.x.back(),
         rows.rest.x.size(),
         {},
         to_accuracy(naive.compute_scores(rows.rest, options.level), error)});
    plan.folds.push_back({std::move(rows), error});
  }
  if (plan.folds.empty()) {
    throw InputError("y is constant before every origin");
  }
  return plan;
}

/// Fits the folds of all series in one batch.
void fit_folds(std::vector<Grouped<BacktestPlan>>& plans, const FitOptions& options,
               const std::function<const std::vector<double>&(std::size_t)>& get_seasons) {
  std::vector<Series> training;
  std::vector<std::vector<double>> seasons;
  for_each_value(plans, true, 1, [&](std::size_t i, BacktestPlan& plan) {
    for (Fold& fold : plan.folds) {
      fold.batch_index = training.size();
      training.push_back(std::move(fold.rows.before));
      seasons.push_back(get_seasons(i));
    }
  });
  std::vector<Attempt> attempts = fit_many(training, options, seasons);
  for_each_value(plans, true, options.compute.threads, [&](std::size_t /*i*/, BacktestPlan& plan) {
    for (Fold& fold : plan.folds) {
      const Series rows = std::move(training[fold.batch_index]);
      auto& [result, error] = attempts[fold.batch_index];
      if (!result) {
        throw InputError(fmt::format("on the first {} points: {}", rows.x.size(), error));
      }
      fold.model.emplace(rows, std::move(result->ensemble));
    }
  });
}

/// Scores the folds of all series in batches.
void score_folds(std::vector<Grouped<BacktestPlan>>& plans, const PredictOptions& options) {
  std::vector<ForecastRequest> requests;
  for_each_value(plans, true, 1, [&](std::size_t /*i*/, BacktestPlan& plan) {
    for (Fold& fold : plan.folds) {
      if (fold.model) {
        fold.batch_index = requests.size();
        requests.push_back({.model = &*fold.model, .held_out = &fold.rows.rest});
      }
    }
  });
  const std::vector<ForecastResult> results = predict_many(requests, options);
  for_each_value(plans, true, 1, [&](std::size_t /*i*/, BacktestPlan& plan) {
    std::vector<Backtest::Origin>& origins = plan.result.origins;
    for (std::size_t k = 0; k < origins.size(); ++k) {
      const ForecastResult& result = results[plan.folds[k].batch_index];
      result.rethrow_error();
      origins[k].model = to_accuracy(result.scores.value_or(Scores()), plan.folds[k].naive_error);
    }
    plan.result.model = pool_accuracy(origins, &Backtest::Origin::model);
    plan.result.naive = pool_accuracy(origins, &Backtest::Origin::naive);
  });
}

std::vector<BacktestAttempt> run_backtests(std::span<const Series> series,
                                           const BacktestOptions& options,
                                           std::span<const std::vector<double>> seasons) {
  const PredictOptions predict_options{options.level, options.fit.compute};
  predict_options.check();
  if (options.origins < 1 || options.origins > BacktestOptions::max_origins ||
      options.horizon == 0) {
    throw InputError(fmt::format("a backtest needs a positive horizon, and from 1 to {} origins",
                                 BacktestOptions::max_origins));
  }
  if (!seasons.empty() && seasons.size() != series.size()) {
    throw InputError(fmt::format("seasons has {} lists, expected 0 or {}, one for each series",
                                 seasons.size(), series.size()));
  }
  const auto get_seasons = [&](std::size_t i) -> const std::vector<double>& {
    return seasons.empty() ? options.fit.seasons : seasons[i];
  };
  std::vector<Grouped<BacktestPlan>> plans(series.size(), {"", BacktestPlan()});
  for_each_value(plans, true, options.fit.compute.threads, [&](std::size_t i, BacktestPlan& plan) {
    const Series data = observed(series[i]);
    plan = in_context("too few points for these origins and this horizon",
                      [&] { return plan_backtest(data, get_seasons(i), options); });
  });
  fit_folds(plans, options.fit, get_seasons);
  score_folds(plans, predict_options);
  std::vector<BacktestAttempt> attempts;
  attempts.reserve(plans.size());
  for (auto& [group, plan, error] : plans) {
    attempts.push_back(
        {plan ? std::optional(std::move(plan->result)) : std::nullopt, std::move(error)});
  }
  return attempts;
}

void add_accuracies(JsonWriter& json, const Accuracy& model, const Accuracy& naive) {
  for (const auto& method : {std::pair("model", model), std::pair("seasonal_naive", naive)}) {
    json.add(method.first, [&] {
      json.add("mase", method.second.mase);
      json.add("rmse", method.second.rmse);
      json.add("crps", method.second.crps);
      json.add("coverage", method.second.coverage);
    });
  }
}

}  // namespace

std::vector<BacktestAttempt> backtest(std::span<const Series> series,
                                      const BacktestOptions& options,
                                      std::span<const std::vector<double>> seasons) {
  const DefaultFloatingPoint floating_point;
  std::vector<BacktestAttempt> attempts;
  run_collective(options.fit.communicator,
                 [&] { attempts = run_backtests(series, options, seasons); });
  return attempts;
}

std::vector<Grouped<Backtest>> backtest_tables(std::vector<Grouped<Table>> tables,
                                               const Settings& settings,
                                               std::optional<std::size_t> horizon,
                                               int origin_count) {
  const DefaultFloatingPoint floating_point;
  std::vector<Grouped<Backtest>> results(tables.size());
  run_collective(settings.options().communicator, [&] {
    const FitInputs inputs = take_fit_inputs(tables, settings, true);
    std::vector<BacktestAttempt> attempts = run_backtests(
        inputs.series, {horizon, origin_count, settings.predict_options().level, inputs.options},
        inputs.seasons);
    for (std::size_t i = 0; i < tables.size(); ++i) {
      results[i] = {std::move(tables[i].group), std::nullopt, std::move(tables[i].error)};
    }
    for (std::size_t k = 0; k < attempts.size(); ++k) {
      Grouped<Backtest>& result = results[inputs.table_indices[k]];
      result.value = std::move(attempts[k].result);
      result.error = std::move(attempts[k].error);
    }
  });
  return results;
}

void write_json(const Dataset& dataset, const std::vector<Grouped<Backtest>>& backtests,
                const Settings& settings, const WriteText& write) {
  const DefaultFloatingPoint floating_point;
  const auto add_members = [&](JsonWriter& json, std::size_t index, const Backtest& result) {
    const std::optional<Table>& table = dataset.tables.at(index).value;
    json.add("horizon", result.horizon);
    json.add("season", result.season);
    json.add("level", settings.predict_options().level);
    add_accuracies(json, result.model, result.naive);
    json.add_objects("origins", result.origins, [&](const Backtest::Origin& origin) {
      if (table && table->axis.calendar) {
        json.add("x", table->axis.format(origin.x));
      } else {
        json.add("x", origin.x);
      }
      json.add("points", origin.points);
      add_accuracies(json, origin.model, origin.naive);
    });
  };
  write_grouped_json(backtests, dataset.columns.is_grouped(), settings.compute().threads,
                     add_members, write);
}

}  // namespace bochner
