#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "bochner/settings.hpp"

namespace bochner {

/// A setting, and what stores its value. Exactly one of the functions is set. Both throw
/// InputError.
struct SettingEntry {
  Setting setting;
  std::function<void(Settings&, std::string_view)> store = {};
  /// For a value that may hold a period, once it is known whether x holds dates.
  std::function<void(FitOptions&, std::string_view, const Axis&)> resolve = {};
};

/// In the order of the command's help.
const std::vector<SettingEntry>& get_setting_table();

}  // namespace bochner
