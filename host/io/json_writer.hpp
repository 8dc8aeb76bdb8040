// Writes JSON text directly, which is many times faster than building a document.
#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

namespace bochner {

/// Appends the shortest text that reads back as `value`, or "null" if it is not finite.
void append_number(std::string& text, double value);

/// Text that is already JSON.
struct RawJson {
  std::string text;
};

/// A value is a boolean, a number, a string, nullptr, RawJson, an optional or a range of values, or
/// a callable that adds the members of an object. Invalid UTF-8 is replaced.
class JsonWriter {
 public:
  /// With a `depth`, each member has its own line, indented by two spaces per level.
  explicit JsonWriter(std::optional<int> depth = {}) : depth_(depth) {}

  /// Adds a member to the current object.
  template <class Value>
  void add(std::string_view key, const Value& value) {
    begin_member(key);
    write(value);
  }

  /// Adds an array that has one object per element, whose members add_members(element) adds.
  template <class Range, class AddMembers>
  void add_objects(std::string_view key, const Range& elements, const AddMembers& add_members) {
    begin_member(key);
    open('[');
    for (const auto& element : elements) {
      begin_element();
      write([&] { add_members(element); });
    }
    close(']');
  }

  /// The text of the object whose members add_members() adds. It consumes the writer's content.
  template <class AddMembers>
  [[nodiscard]] std::string format_object(const AddMembers& add_members) {
    write(add_members);
    return std::move(text_);
  }

 private:
  template <class Value>
  void write(const Value& value) {
    if constexpr (std::invocable<Value>) {
      open('{');
      value();
      close('}');
    } else if constexpr (std::same_as<Value, std::nullptr_t>) {
      text_ += "null";
    } else if constexpr (std::same_as<Value, bool>) {
      text_ += value ? "true" : "false";
    } else if constexpr (std::same_as<Value, RawJson>) {
      text_ += value.text;
    } else if constexpr (std::integral<Value>) {
      text_ += std::to_string(value);
    } else if constexpr (std::floating_point<Value>) {
      write_double(value);
    } else if constexpr (std::convertible_to<Value, std::string_view>) {
      write_string(value);
    } else if constexpr (requires { value.has_value(); }) {
      value ? write(*value) : write(nullptr);
    } else {
      text_ += '[';
      for (std::string_view separator; const auto& element : value) {
        text_ += separator;
        write(element);
        separator = depth_ ? ", " : ",";
      }
      text_ += ']';
    }
  }

  void write_double(double value);
  void write_string(std::string_view value);
  void begin_line();
  void begin_element();
  void begin_member(std::string_view key);
  void open(char bracket);
  void close(char bracket);

  std::string text_;
  std::optional<int> depth_;
  /// Whether the innermost open object or array has no element yet.
  bool is_empty_ = true;
};

}  // namespace bochner
