// Processing and output of lists of series, in which each entry has a value or an error.
#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "bochner/group.hpp"
#include "forecast/series_tasks.hpp"
#include "io/json_writer.hpp"
#include "io/list_writer.hpp"

namespace bochner {

/// Returns the message of a series' error if `is_grouped`, and otherwise rethrows it.
inline std::string get_series_error(const std::exception_ptr& error, bool is_grouped) {
  try {
    std::rethrow_exception(error);
  } catch (const Error& cause) {
    if (!is_grouped) {
      throw;
    }
    return cause.what();
  }
}

template <class Value>
void set_error(Grouped<Value>& entry, std::string error) {
  entry.value.reset();
  entry.error = std::move(error);
}

/// Calls step(index, value) in parallel for each entry that has a value. An InputError or
/// MemoryError replaces that value, or is rethrown unless `is_grouped`.
template <class Value, class Step>
void for_each_value(std::vector<Grouped<Value>>& entries, bool is_grouped, int threads,
                    const Step& step) {
  run_series_tasks(threads, entries.size(), [&](std::size_t index) {
    if (std::optional<Value>& value = entries[index].value) {
      if (const auto result = capture_series_error([&] { step(index, *value); }); !result) {
        set_error(entries[index], get_series_error(result.error(), is_grouped));
      }
    }
  });
}

/// Writes an indented JSON object for a single series, or else a list of objects that start with
/// the group and its status. add_members(json, index, value) adds the other members.
template <class Value, class AddMembers>
void write_grouped_json(const std::vector<Grouped<Value>>& entries, bool is_grouped, int threads,
                        const AddMembers& add_members, const WriteText& write) {
  const auto format_entry = [&](std::size_t index) {
    const Grouped<Value>& entry = entries[index];
    JsonWriter json(is_grouped ? 1 : 0);
    return json.format_object([&] {
      if (is_grouped) {
        json.add("group", entry.group);
        json.add("status", entry.value ? "ok" : "failed");
      }
      if (entry.value) {
        add_members(json, index, *entry.value);
      } else {
        json.add("error", entry.error);
      }
    });
  };
  write_list(entries.size(),
             is_grouped ? ListDelimiters{"[\n  ", ",\n  ", "\n]\n"} : ListDelimiters{"", "", "\n"},
             threads, format_entry, write);
}

/// One series' CSV table, with a column for its name if `is_grouped`.
inline std::string add_group_column(std::string csv, std::string_view group, bool is_grouped) {
  if (!is_grouped) {
    return csv;
  }
  std::string table;
  append_group(table, group, csv);
  return table;
}

/// Concatenates CSV tables that have the same header, and writes that only once.
class CsvConcatenator {
 public:
  /// `table` may be empty.
  void append(std::string table) {
    if (has_header_) {
      text_.append(table, table.find('\n') + 1);
    } else {
      has_header_ = !table.empty();
      text_ = std::move(table);
    }
  }

  /// Writes what was appended since the last call.
  void flush(const WriteText& write) {
    write(text_);
    text_.clear();
  }

 private:
  std::string text_;
  bool has_header_ = false;
};

}  // namespace bochner
