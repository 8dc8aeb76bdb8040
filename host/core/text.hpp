// Parsing of numbers, and quoting of input in error messages.
#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

namespace bochner {

/// A finite decimal number in C syntax that spans all of `text`.
inline std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

/// As parse_number, but throws an InputError that quotes `text`.
double require_number(std::string_view text);

/// A nearby double whose shortest decimal form has at most `digit_count` significant digits.
double round_to_digits(double value, int digit_count);

/// `text` quoted, escaped and truncated for a one-line message.
std::string excerpt(std::string_view text);

}  // namespace bochner
