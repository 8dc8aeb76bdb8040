#include "io/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "bochner/error.hpp"

namespace bochner {
namespace {

using namespace std::string_view_literals;

constexpr std::array minus_signs = {"-"sv, "\u2212"sv, "\u2013"sv};
/// Currencies in UTF-8 and then in Windows-1252, and per cent.
constexpr std::array unit_signs = {"$"sv,    "\u20AC"sv, "\u00A3"sv, "\u00A5"sv,
                                   "\x80"sv, "\xA3"sv,   "\xA5"sv,   "%"sv};
constexpr std::array spaces = {" "sv, "\u00A0"sv, "\u202F"sv, "\u2009"sv, "\xA0"sv};
constexpr std::array apostrophes = {"'"sv, "\u2019"sv};

bool take_prefix(std::string_view& text, const auto& choices) {
  const auto found =
      std::ranges::find_if(choices, [&](std::string_view word) { return text.starts_with(word); });
  text.remove_prefix(found == choices.end() ? 0 : found->size());
  return found != choices.end();
}

bool take_suffix(std::string_view& text, const auto& choices) {
  const auto found =
      std::ranges::find_if(choices, [&](std::string_view word) { return text.ends_with(word); });
  text.remove_suffix(found == choices.end() ? 0 : found->size());
  return found != choices.end();
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

/// Leaves the digits and their marks, and returns how many times the number was made negative.
int strip_signs(std::string_view& text) {
  int minuses = 0;
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
    ++minuses;
  }
  minuses += take_prefix(text, minus_signs) ? 1 : 0;
  if (take_prefix(text, unit_signs)) {
    take_prefix(text, spaces);
    minuses += take_prefix(text, minus_signs) ? 1 : 0;
  } else if (take_suffix(text, unit_signs)) {
    take_suffix(text, spaces);
  }
  if (minuses == 0 && text.starts_with('+')) {
    text.remove_prefix(1);
  }
  return minuses + (take_suffix(text, minus_signs) ? 1 : 0);
}

/// Takes what may part thousands: a point, a comma, or a space for any other separator. 0 if none.
char take_separator(std::string_view& text) {
  if (text.starts_with('.') || text.starts_with(',')) {
    const char mark = text[0];
    text.remove_prefix(1);
    return mark;
  }
  return take_prefix(text, spaces) || take_prefix(text, apostrophes) ? ' ' : '\0';
}

bool can_lead_groups(std::string_view digits) {
  return !digits.empty() && digits.size() <= 3 && digits[0] != '0';
}

/// Whether the only mark is followed by three digits, and follows one to three.
bool is_doubtful(std::string_view text, std::size_t mark) {
  const std::size_t first = is_digit(text[0]) ? 0 : 1;
  return mark + 4 == text.size() && mark >= first &&
         can_lead_groups(text.substr(first, mark - first)) &&
         std::ranges::all_of(text.substr(mark + 1), is_digit);
}

/// A number that a program would write, but for its decimal mark.
std::optional<WrittenNumber> parse_ungrouped(std::string_view text) {
  const char* mark = std::ranges::find_if(text, [](char c) { return c == '.' || c == ','; });
  const auto at = static_cast<std::size_t>(mark - text.begin());
  std::array<char, 64> copy;
  std::string_view plain = text;
  if (mark != text.end() && *mark == ',' && text.size() <= copy.size()) {
    std::ranges::copy(text, copy.begin());
    copy[at] = '.';
    plain = {copy.data(), text.size()};
  }
  const std::optional<double> value = parse_number(plain);
  if (!value) {
    return std::nullopt;
  }
  return mark == text.end() ? WrittenNumber{*value}
                            : WrittenNumber{*value, *mark, is_doubtful(text, at)};
}

/// Respells an unsigned number without the separators of its thousands.
std::optional<WrittenNumber> parse_grouped(std::string_view text) {
  std::string plain(take_digits(text));
  if (!can_lead_groups(plain)) {
    return std::nullopt;
  }
  char separator = 0;
  for (std::string_view rest = text;; text = rest) {
    const char next = take_separator(rest);
    const std::string_view group = take_digits(rest);
    if (next == 0 || group.size() != 3 || (separator != 0 && next != separator)) {
      break;
    }
    separator = next;
    plain += group;
  }
  if (separator == 0 || (!text.empty() && (text[0] == separator || is_letter(text[0])))) {
    return std::nullopt;
  }
  std::optional<WrittenNumber> number = parse_ungrouped(plain.append(text));
  if (number && separator != ' ') {
    number->mark = separator == ',' ? '.' : ',';
  }
  return number;
}

}  // namespace

bool is_missing(std::string_view text) {
  return is_one_of(text, {"", "na", "nan", "-nan", "n/a", "#n/a", "null", "none", "."});
}

std::optional<WrittenNumber> parse_written_number(std::string_view text) {
  if (const auto number = parse_ungrouped(text)) {
    return number;
  }
  take_prefix(text, spaces);
  take_suffix(text, spaces);
  const int minuses = strip_signs(text);
  if (minuses > 1 || text.empty() || text[0] == '-' || text[0] == '+') {
    return std::nullopt;
  }
  std::string plain(text);
  if (const std::size_t d = plain.find_first_of("dD");
      d != std::string::npos && plain.find('.') < d) {
    plain[d] = 'e';
  }
  std::optional<WrittenNumber> number = parse_ungrouped(plain);
  number = number ? number : parse_grouped(plain);
  if (number && minuses == 1) {
    number->value = -number->value;
  }
  return number;
}

std::optional<std::size_t> as_whole_number(std::string_view text) {
  std::size_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return equal_ignoring_case(text, word); });
}

}  // namespace bochner
