#include "core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "bochner/error.hpp"

namespace bochner {

double require_number(std::string_view text) {
  if (const auto value = parse_number(text)) {
    return *value;
  }
  throw InputError(excerpt(text) + " is not a finite number");
}

double round_to_digits(double value, int digit_count) {
  static constexpr std::array exact_powers = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                              1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                              1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  if (value == 0 || !std::isfinite(value) || digit_count > std::numeric_limits<double>::digits10) {
    return value;
  }
  const int precision = std::max(digit_count - 1, 0);
  const int exponent = static_cast<int>(std::floor(std::log10(std::abs(value)))) - precision;
  // The product or quotient of two exact operands is correctly rounded, and much faster than text.
  if (std::abs(exponent) < std::ssize(exact_powers)) {
    const double power = exact_powers[std::abs(exponent)];
    return exponent < 0 ? std::round(value * power) / power : std::round(value / power) * power;
  }
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.data(), text.data() + text.size(), value,
                                  std::chars_format::scientific, precision)
                        .ptr;
  return parse_number({text.data(), end}).value_or(value);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t max_length = 40;
  return fmt::format("{:?}{}", text.substr(0, max_length), text.size() > max_length ? "..." : "");
}

}  // namespace bochner
