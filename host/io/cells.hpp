// The text of one cell.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "core/text.hpp"

namespace bochner {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Empty, NA, NaN, N/A, #N/A, null, None or a lone point, in any letter case.
bool is_missing(std::string_view text);

/// A number as people and spreadsheets write it.
struct WrittenNumber {
  double value;
  /// The decimal mark that the spelling has or implies, or 0.
  char mark = 0;
  /// Like 1,234 or 1.234: if `mark` groups thousands instead, the value is 1,000 times greater.
  bool doubtful = false;
};

/// Also takes a decimal comma, grouped thousands, a currency or % sign, Fortran's D exponent, and a
/// minus that is typographic, trailing or written as brackets.
std::optional<WrittenNumber> parse_written_number(std::string_view text);

/// Digits alone.
std::optional<std::size_t> as_whole_number(std::string_view text);

bool equal_ignoring_case(std::string_view a, std::string_view b);
/// In any letter case.
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words);

}  // namespace bochner
