// Options by name, as the command and the C, Fortran and Python interfaces take them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bochner/api.h"
#include "bochner/axis.hpp"
#include "bochner/compute.hpp"
#include "bochner/fit.hpp"
#include "bochner/model.hpp"

namespace BOCHNER_API bochner {

struct Setting {
  /// What it affects. The seed serves both a fit's starts and sample paths.
  enum class Topic { fit, seed, forecast, compute };

  /// That of the command's option without its dashes, such as "min-period".
  std::string name;
  /// The form of its value, such as "P" or "auto|cpu|cuda".
  std::string placeholder;
  /// One line, with the default in square brackets.
  std::string help;
  Topic topic;
  /// Whether its values add up. Otherwise a later one replaces an earlier one.
  bool repeatable;
};

/// Parses a decimal integer as a setting does. Throws InputError unless it is within the limits.
[[nodiscard]] std::uint64_t parse_unsigned(std::string_view text, std::uint64_t min_value,
                                           std::uint64_t max_value);

class Settings {
 public:
  /// Every setting that there is.
  [[nodiscard]] static const std::vector<Setting>& all();

  Settings() = default;
  /// Messages put `prefix` before the name of a setting.
  explicit Settings(std::string prefix) : prefix_(std::move(prefix)) {}

  /// Throws InputError, and changes nothing, for an unknown name or a bad value. A value that may
  /// hold a period is only read once there is an axis.
  Settings& set(std::string_view name, std::string_view value);
  /// As the setting "warm-start", from a model in memory.
  Settings& warm_start(const Model& model);
  [[nodiscard]] bool has(std::string_view name) const;

  /// What has been set so far, periods aside. Options that have no text go here: the progress, the
  /// interrupt, the stream and the communicator. Its `compute` serves forecasts too.
  [[nodiscard]] FitOptions& options() { return options_; }
  [[nodiscard]] const FitOptions& options() const { return options_; }
  [[nodiscard]] const ComputeOptions& compute() const { return options_.compute; }
  [[nodiscard]] double& level() { return level_; }

  /// With periods in units of this axis, and only the seasons that were set. Throws InputError.
  [[nodiscard]] FitOptions fit_options(const Axis& axis) const;
  /// Those that were set or else those that the axis suggests for sorted x. Throws InputError.
  [[nodiscard]] std::vector<double> seasons(const Axis& axis, const std::vector<double>& x) const;
  [[nodiscard]] PredictOptions predict_options() const { return {level_, compute()}; }
  [[nodiscard]] SampleOptions sample_options(std::size_t paths) const {
    return {paths, options_.seed, compute()};
  }

 private:
  std::string prefix_;
  FitOptions options_;
  double level_ = PredictOptions().level;
  Transform warm_transform_ = Transform::none;
  /// Each name and value, in the order given.
  std::vector<std::pair<std::string, std::string>> assignments_;
};

}  // namespace BOCHNER_API bochner
