#include <fmt/format.h>

#include <cmath>

#include "summary.hpp"

namespace bochner::cli {
namespace {

std::string format_mase(double mase) {
  return std::isnan(mase) ? "n/a" : fmt::format("{:.3f}", mase);
}

std::string format_accuracy(std::string_view method, const Accuracy& accuracy) {
  return fmt::format("{:<16}{:>10}{:>12.4g}{:>12.4g}{:>11.0f}%\n", method,
                     format_mase(accuracy.mase), accuracy.rmse, accuracy.crps,
                     100 * accuracy.coverage);
}

std::string format_backtest(const Backtest& result, const Axis& axis, double level) {
  return format_row("Origins",
                    fmt::format("{}, from {}, each forecast {} steps ahead", result.origins.size(),
                                axis.format(result.origins[0].x), result.horizon)) +
         format_row("Season", axis.format_period(result.season)) +
         fmt::format("{:>26}{:>12}{:>12}{:>12}\n", "MASE", "RMSE", "CRPS",
                     fmt::format("in {:g}%", 100 * level)) +
         format_accuracy("bochner", result.model) + format_accuracy("seasonal naive", result.naive);
}

/// Only MASE and coverage are comparable between series.
std::string format_mean_scores(const std::vector<const Backtest*>& results) {
  const auto compute_mean = [&](Accuracy Backtest::* method, double Accuracy::* score) {
    double sum = 0;
    double count = 0;
    for (const Backtest* result : results) {
      if (const double value = result->*method.*score; !std::isnan(value)) {
        sum += value;
        ++count;
      }
    }
    return sum / count;
  };
  return format_row(
      "Mean",
      fmt::format("of {} series: MASE {} (naive {}), coverage {:.0f}% (naive {:.0f}%)",
                  results.size(), format_mase(compute_mean(&Backtest::model, &Accuracy::mase)),
                  format_mase(compute_mean(&Backtest::naive, &Accuracy::mase)),
                  100 * compute_mean(&Backtest::model, &Accuracy::coverage),
                  100 * compute_mean(&Backtest::naive, &Accuracy::coverage)));
}

}  // namespace

std::string format_backtests(const Dataset& dataset,
                             const std::vector<Grouped<Backtest>>& backtests, double level) {
  if (!dataset.columns.is_grouped()) {
    return format_backtest(get_first_value(backtests), get_first_value(dataset.tables).axis, level);
  }
  std::string text;
  std::vector<const Backtest*> results;
  for (std::size_t i = 0; i < backtests.size(); ++i) {
    const std::optional<Backtest>& result = backtests[i].value;
    if (const std::optional<Table>& table = dataset.tables[i].value; result && table) {
      text += format_row("Series", fmt::format("{:?}", backtests[i].group)) +
              format_backtest(*result, table->axis, level) + '\n';
      results.push_back(&*result);
    }
  }
  return text + format_mean_scores(results);
}

}  // namespace bochner::cli
