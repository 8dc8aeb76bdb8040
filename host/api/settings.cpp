#include "bochner/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "api/setting_table.hpp"
#include "bochner/error.hpp"
#include "core/floating_point.hpp"
#include "core/text.hpp"

namespace bochner {
namespace {

const SettingEntry& find_setting_entry(std::string_view name) {
  for (const SettingEntry& entry : get_setting_table()) {
    if (entry.setting.name == name) {
      return entry;
    }
  }
  const auto names = std::views::transform(Settings::all(), &Setting::name);
  throw InputError(fmt::format("there is no setting {}: the names are {}", excerpt(name),
                               fmt::join(names, ", ")));
}

}  // namespace

const std::vector<Setting>& Settings::all() {
  static const std::vector<Setting> settings = [] {
    std::vector<Setting> list(get_setting_table().size());
    std::ranges::transform(get_setting_table(), list.begin(), &SettingEntry::setting);
    return list;
  }();
  return settings;
}

Settings& Settings::set(std::string_view name, std::string_view value) {
  const DefaultFloatingPoint floating_point;
  const SettingEntry& entry = find_setting_entry(name);
  in_context(prefix_ + entry.setting.name, [&] {
    // An unset variable in the caller must not select the default.
    if (value.empty()) {
      throw InputError("it is empty");
    }
    if (entry.store) {
      entry.store(*this, value);
    }
  });
  if (!entry.setting.repeatable) {
    std::erase_if(assignments_, [&](const auto& earlier) { return earlier.first == name; });
  }
  assignments_.emplace_back(name, value);
  return *this;
}

Settings& Settings::warm_start(const Model& model) {
  options_.warm_start = model.parameters();
  warm_transform_ = model.ensemble().transform;
  return *this;
}

bool Settings::has(std::string_view name) const {
  return std::ranges::any_of(assignments_,
                             [&](const auto& assignment) { return assignment.first == name; });
}

FitOptions Settings::fit_options(const Axis& axis) const {
  const DefaultFloatingPoint floating_point;
  FitOptions options = options_;
  if (options.warm_start) {
    if (warm_transform_ != Transform::none && options.inference == Inference::ml) {
      throw InputError(fmt::format(
          "{0}warm-start: the model is of log y, which {0}inference ml does not fit", prefix_));
    }
    options.kernel = options.kernel.value_or(options.warm_start->kernel);
  }
  for (const auto& assignment : assignments_) {
    if (const auto& resolve = find_setting_entry(assignment.first).resolve) {
      in_context(prefix_ + assignment.first, [&] { resolve(options, assignment.second, axis); });
    }
  }
  return options;
}

std::vector<double> Settings::seasons(const Axis& axis, const std::vector<double>& x) const {
  return has("season") || !options_.seasons.empty() ? fit_options(axis).seasons : axis.seasons(x);
}

}  // namespace bochner
