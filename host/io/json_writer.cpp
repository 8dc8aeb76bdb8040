#include "io/json_writer.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

namespace bochner {

void append_number(std::string& text, double value) {
  std::array<char, 32> digits{};
  char* end = fmt::format_to(digits.data(), FMT_COMPILE("{}"), value);
  text += std::isfinite(value) ? std::string_view(digits.data(), end) : "null";
}

void JsonWriter::write_double(double value) {
  const std::size_t start = text_.size();
  append_number(text_, value);
  // Readers such as Python's infer the type from the spelling.
  if (std::none_of(text_.begin() + static_cast<std::ptrdiff_t>(start), text_.end(),
                   [](char c) { return c == '.' || c >= 'a'; })) {
    text_ += ".0";
  }
}

void JsonWriter::write_string(std::string_view value) {
  const auto is_verbatim = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(value, is_verbatim)) {
    ((text_ += '"') += value) += '"';
  } else {
    text_ += nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

void JsonWriter::begin_line() {
  if (depth_) {
    (text_ += '\n').append(2 * static_cast<std::size_t>(*depth_), ' ');
  }
}

void JsonWriter::begin_element() {
  text_ += is_empty_ ? "" : ",";
  is_empty_ = false;
  begin_line();
}

void JsonWriter::begin_member(std::string_view key) {
  begin_element();
  write_string(key);
  text_ += depth_ ? ": " : ":";
}

void JsonWriter::open(char bracket) {
  text_ += bracket;
  is_empty_ = true;
  if (depth_) {
    ++*depth_;
  }
}

void JsonWriter::close(char bracket) {
  if (depth_) {
    --*depth_;
  }
  if (!is_empty_) {
    begin_line();
  }
  text_ += bracket;
  is_empty_ = false;
}

}  // namespace bochner
