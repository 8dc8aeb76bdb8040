// The parsed command line.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "bochner/pipeline.hpp"

namespace bochner::cli {

/// Each subcommand sets and reads only the members that it has options for.
struct Arguments {
  std::string data, model, params;
  SeriesColumns columns;
  std::optional<std::string> out;

  TargetOptions targets;
  std::optional<std::size_t> path_count;
  bool decompose = false;
  bool figures = false;
  std::optional<std::string> series;

  Settings settings{"--"};
  /// It can be parsed only when it is known whether x holds dates.
  std::optional<std::string> train_until;

  int origin_count = BacktestOptions().origins;
  bool json = false;

  /// `targets`, with the options for reading its file.
  [[nodiscard]] TargetOptions get_target_options() const {
    TargetOptions options = targets;
    options.read_options = columns.options;
    return options;
  }
};

}  // namespace bochner::cli
