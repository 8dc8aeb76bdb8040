#include "report/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace bochner::report {
namespace {

/// A character's whole width goes to its first byte.
double width_of(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  if (code >= 0x80) {
    return code < 0xC0 ? 0 : code < 0xE3 ? 8 : 13;  // From E3 up, most scripts are full width.
  }
  if (std::string_view(" .,:;()/fijlrt").contains(byte)) {
    return 4.6;
  }
  return byte == 'm' || byte == 'w' || (byte >= '@' && byte <= 'Z') ? 11 : 7.6;
}

}  // namespace

std::string printable(std::string_view name) {
  const std::string quoted = fmt::format("{:?}", name);
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    // Quotes and backslashes are printable, and need no backslash before them.
    i += quoted[i] == '\\' && (quoted[i + 1] == '"' || quoted[i + 1] == '\\') ? 1 : 0;
    text += quoted[i];
  }
  return shortened(text, 800);
}

std::string escaped(std::string_view text) {
  const auto is_markup = [](char c) {
    return c == '&' || c == '<' || c == '>' || c == '"' || c == '\'';
  };
  std::string out;
  for (const char* next = nullptr; (next = std::ranges::find_if(text, is_markup)) != text.end();) {
    out.append(text.begin(), next).append(fmt::format("&#{};", static_cast<int>(*next)));
    text = {next + 1, text.end()};
  }
  return out.append(text);
}

double text_width(std::string_view text) {
  double width = 0;
  for (const char byte : text) {
    width += width_of(byte);
  }
  return width;
}

std::string shortened(std::string_view text, double width) {
  constexpr std::string_view ellipsis = "…";
  if (text_width(text) <= width) {
    return std::string(text);
  }
  std::size_t end = 0;
  for (double used = text_width(ellipsis); end < text.size(); ++end) {
    used += width_of(text[end]);
    if (used > width) {
      break;
    }
  }
  return std::string(text.substr(0, end)).append(ellipsis);
}

std::string power_of_ten(int exponent) {
  constexpr std::array digits = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text = "10";
  for (const char c : fmt::to_string(exponent)) {
    text += c == '-' ? "⁻" : digits[c - '0'];
  }
  return text;
}

std::string rounded(double value, int digits) {
  const double near = parse_number(fmt::format("{:.{}g}", value, digits)).value_or(value);
  return fmt::format("{:.{}g}", near, std::max(digits, 7));
}

std::string with_commas(std::size_t count) { return fmt::format("{}", fmt::group_digits(count)); }

}  // namespace bochner::report
