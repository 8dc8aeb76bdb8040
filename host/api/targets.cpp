#include "api/targets.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "bochner/error.hpp"
#include "core/memory.hpp"
#include "forecast/series_tasks.hpp"
#include "io/markers.hpp"

namespace bochner {

ReadOptions merge_read_options(ReadOptions options, const ReadOptions& saved) {
  const auto insert_unique = [](auto& values, const auto& additions) {
    values.insert(values.end(), additions.begin(), additions.end());
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
  };
  insert_unique(options.missing, saved.missing);
  insert_unique(options.keep, saved.keep);
  options.delimiter = options.delimiter != 0 ? options.delimiter : saved.delimiter;
  options.usual_decimal = saved.usual_decimal;
  return options;
}

std::string get_axis_title(const std::string& column) {
  constexpr std::size_t max_position_length = 3;  // A longer number, such as a year, is a heading.
  const bool is_position = column.size() <= max_position_length &&
                           column.find_first_not_of("0123456789") == std::string::npos;
  return is_position ? "" : column;
}

TargetSelector::TargetSelector(const TargetOptions& options, SeriesColumns columns,
                               std::size_t series_count)
    : options_(&options), columns_(std::move(columns)), series_count_(series_count) {
  columns_.options = merge_read_options(options.read_options, columns_.options);
  columns_.options.delimiter = 0;  // The data's delimiter does not apply to the file of targets.
  check_memory(options.horizon.value_or(0));
}

void TargetSelector::check_memory(std::size_t row_count) const {
  // Targets and forecasts are retained. Posteriors and text exist for one chunk at a time.
  constexpr double retained_bytes_per_row = 100;
  constexpr double temporary_bytes_per_row = 300;
  require_memory("the forecast", row_count, series_count_ == 1 ? "rows" : "rows of each series",
                 [&](std::size_t count) {
                   const std::size_t total = count * series_count_;
                   return retained_bytes_per_row * total +
                          temporary_bytes_per_row *
                              std::min(total, std::max(count, max_chunk_row_count));
                 });
}

Points TargetSelector::read_targets(const std::string& path, const std::string& group,
                                    const Axis& axis) {
  if (cached_axis_ != axis) {
    cached_axis_.reset();
    cached_points_ = read_grouped_points(path, axis, columns_.group, columns_.options);
    if (cached_points_.contains({})) {
      check_memory(cached_points_[{}].x.size());
    }
    cached_axis_ = axis;
  }
  if (const auto shared = cached_points_.find({}); shared != cached_points_.end()) {
    return shared->second;
  }
  // With several y columns, a series is named GROUP/HEADING, and either part may contain a slash.
  for (std::size_t end = group.size(); end != std::string::npos;
       end = columns_.y.size() > 1 && end > 0 ? group.rfind('/', end - 1) : std::string::npos) {
    if (const auto entry = cached_points_.find(group.substr(0, end));
        entry != cached_points_.end()) {
      return entry->second;
    }
  }
  return {{}, {}, std::vector<std::vector<double>>(axis.regressors.size())};
}

Points TargetSelector::select(const std::string& group, const Axis& axis, const Series& training,
                              const Series& held_out) {
  if (const std::optional<std::string>& path = options_->at) {
    Points points = read_targets(*path, group, axis);
    in_context(*path, [&] {
      refuse_marked_regressors(points.regressors, training.regressors, axis.regressors,
                               columns_.options.keep);
    });
    return points;
  }
  if (options_->is_default() && (!held_out.x.empty() || !axis.regressors.empty())) {
    Points points = axis.label(held_out.x);
    points.regressors = held_out.regressors;
    points.regressors.resize(axis.regressors.size());
    return points;
  }
  if (!axis.regressors.empty()) {
    throw InputError(fmt::format(
        "a forecast needs the future values of {:?}: pass --at with a file that lists them by x",
        fmt::join(axis.regressors, ", ")));
  }
  if (options_->fill) {
    return in_context("--fill", [&] { return axis.gaps(training.x); });
  }
  return axis.horizon(training.x, options_->horizon);
}

Points select_targets(const Table& table, const TargetOptions& options) {
  const DefaultFloatingPoint floating_point;
  return TargetSelector(options, {}, 1).select("", table.axis, table.series);
}

}  // namespace bochner
