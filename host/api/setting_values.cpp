#include "api/setting_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "bochner/error.hpp"
#include "bochner/settings.hpp"
#include "core/text.hpp"

namespace bochner {

std::uint64_t parse_unsigned(std::string_view text, std::uint64_t min_value,
                             std::uint64_t max_value) {
  std::uint64_t value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || stop != text.end() || value < min_value || value > max_value) {
    throw InputError(
        fmt::format("{} is not an integer from {} to {}", excerpt(text), min_value, max_value));
  }
  return value;
}

std::size_t parse_bytes(std::string_view text) {
  std::string_view digits = text;
  digits.remove_suffix(digits.ends_with('B') ? 1 : 0);
  double unit = 1;
  double power = 1;
  for (const char prefix : {'K', 'M', 'G', 'T'}) {
    power *= 1000;
    unit = digits.ends_with(prefix) ? power : unit;
  }
  digits.remove_suffix(unit > 1 ? 1 : 0);
  double count = -1;
  const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), count);
  constexpr double max_bytes = 1e18;
  const double bytes = count * unit;
  if (error != std::errc() || stop != digits.end() || !(bytes >= 0 && bytes < max_bytes)) {
    throw InputError(fmt::format("{} is not a size like 500M or 4G", excerpt(text)));
  }
  return static_cast<std::size_t>(std::ceil(bytes));
}

std::vector<int> parse_gpus(std::string_view text) {
  if (text == "all") {
    return {ComputeOptions::all_gpus};
  }
  constexpr int max_gpu_index = 1023;
  std::vector<int> gpus;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const auto gpu =
        static_cast<int>(parse_unsigned(text.substr(start, end - start), 0, max_gpu_index));
    if (std::ranges::contains(gpus, gpu)) {
      throw InputError(fmt::format("GPU {} is listed twice", gpu));
    }
    gpus.push_back(gpu);
    start = end + 1;
  }
  return gpus;
}

Bound parse_bound(std::string_view text, bool is_fixed, const Axis& axis) {
  const std::size_t equals = text.find('=');
  const std::size_t colon = text.find(':', equals);
  if (equals == std::string_view::npos || is_fixed != (colon == std::string_view::npos)) {
    throw InputError(fmt::format("write {} like {}", excerpt(text),
                                 is_fixed ? "sm.period[1]=12" : "rbf.lengthscale=10:50"));
  }
  const std::string name(text.substr(0, equals));
  const bool is_length = name.contains(".period") || name.contains(".lengthscale");
  const auto parse_value = [&](std::string_view cell) {
    return is_length ? axis.parse_period(cell) : require_number(cell);
  };
  const std::string_view lower = text.substr(equals + 1, colon - equals - 1);
  if (is_fixed) {
    return {name, parse_value(lower), parse_value(lower)};
  }
  const std::string_view upper = text.substr(colon + 1);
  return {name, lower.empty() ? -HUGE_VAL : parse_value(lower),
          upper.empty() ? HUGE_VAL : parse_value(upper)};
}

}  // namespace bochner
