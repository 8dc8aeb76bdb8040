#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "bochner/pipeline.hpp"

namespace bochner {

/// The options for a further file: `options`, and those with which a model's data were read.
ReadOptions merge_read_options(ReadOptions options, const ReadOptions& saved);

/// A column's heading as the title of an axis, or empty if `column` is only a position.
std::string get_axis_title(const std::string& column);

/// Applies TargetOptions to each series of a selection.
class TargetSelector {
 public:
  /// This and `select` throw MemoryError if the forecasts of `series_count` series would not fit.
  /// `options` must outlive this object.
  TargetSelector(const TargetOptions& options, SeriesColumns columns, std::size_t series_count);

  /// How many of `threads` may call `select` concurrently. Reading a file is sequential.
  [[nodiscard]] int limit_threads(int threads) const { return options_->at ? 1 : threads; }

  /// Throws InputError.
  Points select(const std::string& group, const Axis& axis, const Series& training,
                const Series& held_out = {});

 private:
  Points read_targets(const std::string& path, const std::string& group, const Axis& axis);
  void check_memory(std::size_t row_count) const;

  const TargetOptions* options_;
  SeriesColumns columns_;
  std::size_t series_count_;
  /// The content of the file, and the axis with which it was read.
  std::map<std::optional<std::string>, Points> cached_points_;
  std::optional<Axis> cached_axis_;
};

}  // namespace bochner
