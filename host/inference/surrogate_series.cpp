#include "inference/surrogate_series.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/random.hpp"
#include "data/rows.hpp"
#include "inference/budget.hpp"
#include "inference/tuning.hpp"
#include "kernel/term_table.hpp"

namespace bochner {
namespace {

/// Moves each point to the nearest grid point, averages duplicates, and drops the error bars.
SurrogateSeries make_gridded_series(const Series& data, double cadence) {
  Series gridded;
  gridded.regressors.resize(data.regressors.size());
  double duplicate_count = 0;
  const auto update_mean = [&](std::vector<double>& means, double value) {
    means.resize(gridded.x.size());
    means.back() += (value - means.back()) / duplicate_count;
  };
  for (std::size_t i = 0; i < data.x.size(); ++i) {
    const double x = data.x[0] + std::rint((data.x[i] - data.x[0]) / cadence) * cadence;
    if (gridded.x.empty() || x != gridded.x.back()) {
      gridded.x.push_back(x);
      duplicate_count = 0;
    }
    ++duplicate_count;
    update_mean(gridded.y, data.y[i]);
    for (std::size_t r = 0; r < data.regressors.size(); ++r) {
      update_mean(gridded.regressors[r], data.regressors[r][i]);
    }
  }
  return {gridded, "an even grid"};
}

/// The last `recent_count` points resolve fast variation. The `random_count` others cover the span,
/// which preserves the frequency resolution.
SurrogateSeries make_sampled_series(const Series& data, std::size_t recent_count,
                                    std::size_t random_count, std::uint64_t seed) {
  Random random(seed, FitOptions::max_restarts + 1);
  const std::size_t first_recent = data.x.size() - recent_count;
  std::size_t remaining_count = random_count;
  const auto is_selected = [&](std::size_t i) {
    const bool is_drawn =
        i < first_recent && random.uniform_index(first_recent - i) < remaining_count;
    remaining_count -= is_drawn ? 1 : 0;
    return is_drawn || i >= first_recent;
  };
  return {filter_rows(data, is_selected),
          recent_count == 0 ? fmt::format("{} points drawn at random", random_count)
                            : fmt::format("the last {} points and {} more drawn at random",
                                          recent_count, random_count),
          true};
}

}  // namespace

std::optional<SurrogateSeries> make_surrogate_series(const Series& data, const Kernel& kernel,
                                                     double cadence, std::uint64_t seed) {
  std::optional<SurrogateSeries> surrogate;
  EvaluationCost cost = estimate_cost(Problem(data, kernel));
  const auto get_series = [&]() -> const Series& { return surrogate ? surrogate->series : data; };
  const auto accept_if_cheaper = [&](SurrogateSeries candidate, double min_speedup) {
    const Series& series = candidate.series;
    const EvaluationCost candidate_cost = estimate_cost(Problem(series, kernel));
    const bool has_variation = std::ranges::min(series.y) < std::ranges::max(series.y) &&
                               series.x.front() < series.x.back();
    if (has_variation && candidate_cost.operation_count * min_speedup < cost.operation_count) {
      cost = candidate_cost;
      candidate.description += surrogate ? " of " + surrogate->description : "";
      surrogate = std::move(candidate);
    }
  };
  // Each kind loses more information than the previous one, and so needs a higher cost.
  if (cadence != 0 && cost.operation_count > tuning::min_gridded_surrogate_cost) {
    accept_if_cheaper(make_gridded_series(data, cadence), tuning::min_gridded_surrogate_speedup);
  }
  const std::size_t point_count = get_series().x.size();
  const double cost_per_point = cost.operation_count / static_cast<double>(point_count);
  if (cost.is_toeplitz && cost_per_point < tuning::max_suffix_surrogate_cost_per_point) {
    // A suffix preserves the grid, and so the Toeplitz form.
    if (const std::size_t count = tuning::suffix_surrogate_point_count; point_count > count) {
      accept_if_cheaper({slice_rows(get_series(), point_count - count, point_count),
                         fmt::format("the last {} points", count), true},
                        tuning::min_suffix_surrogate_speedup);
    }
    return surrogate;
  }
  const std::size_t count =
      std::max({tuning::min_sampled_point_count,
                tuning::min_sampled_points_per_parameter * kernel.parameter_count(),
                static_cast<std::size_t>(tuning::sampled_surrogate_cost / cost_per_point)});
  if (point_count > count) {
    // The curves of gsm need a uniform density of points.
    const std::size_t recent_count = find_gsm_term(kernel) != nullptr ? 0 : count / 2;
    accept_if_cheaper(make_sampled_series(get_series(), recent_count,
                                          recent_count == 0 ? count : count / 2, seed),
                      tuning::min_sampled_surrogate_speedup);
  }
  return surrogate;
}

}  // namespace bochner
