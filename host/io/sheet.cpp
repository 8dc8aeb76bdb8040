#include "io/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "bochner/error.hpp"
#include "core/memory.hpp"
#include "io/cells.hpp"
#include "io/date_parts.hpp"
#include "io/markers.hpp"
#include "io/number_column.hpp"
#include "io/skipped.hpp"
#include "io/x_column.hpp"

namespace bochner {
namespace {

std::string not_a_value(std::string_view cell) {
  if (kind_of(cell) == Kind::date) {
    return excerpt(cell) + " is not a number: choose the columns with --x and --y";
  }
  const bool is_flagged = cell.size() > 1 && parse_number(cell.substr(1));
  return fmt::format("{} is not a finite number: pass --missing {} to leave such rows out",
                     excerpt(cell), excerpt(is_flagged ? std::string{cell[0], '*'} : cell));
}

/// Whether a cell is more likely a damaged number or date than the start of a footer.
bool is_garbled(std::string_view cell, bool row_has_values) {
  if (std::ranges::none_of(cell, is_digit)) {
    return is_one_of(cell, {"inf", "-inf"});
  }
  const auto letters = std::ranges::count_if(cell, is_letter);
  return is_letter(cell[0]) ? row_has_values && letters < 4 : row_has_values || letters < 4;
}

class SheetReader {
 public:
  SheetReader(CsvReader& csv, const Shape& shape, const Layout& layout, const ReadOptions& options,
              const Axis* known)
      : csv_(csv),
        shape_(shape),
        layout_(layout),
        markers_(options.missing),
        usual_decimal_(options.usual_decimal),
        joiner_(shape, layout.x) {
    if (!layout.x.empty()) {
      x_.emplace(shape, layout, options, known);
    }
    columns_ = layout.y;
    columns_.insert(columns_.end(), layout.regressors.begin(), layout.regressors.end());
    if (layout.yerr) {
      columns_.push_back(*layout.yerr);
    }
    for (const std::size_t column : columns_) {
      holds_words_.push_back(shape.kind(column) == Kind::text);
    }
    values_.assign(columns_.size(), NumberColumn(options.decimal, shape.delimiter));
    if (!layout.group) {
      find_group("");
    }
    plan_memory();
  }

  Sheet read() && {
    csv_.set_delimiter(shape_.delimiter);
    while (csv_.next()) {
      if (csv_.line() < shape_.rows[0].line) {
        above_.add(csv_.line(), csv_.line() == shape_.header_line ? 0 : 1);
      } else if (csv_.is_comment()) {
        comments_.add(csv_.line());
        blank_.add(csv_.line() - csv_.blank_rows(), csv_.blank_rows());
      } else {
        read_row();
      }
    }
    if (rows_ == 0) {
      fail_prose();
    }
    if (rows_ == 0 && sheet_.groups.size() <= 1) {
      throw InputError(sheet_.faults.empty() || sheet_.faults[0].message.empty()
                           ? csv_.name() + " has no data"
                           : sheet_.faults[0].message);
    }
    finish_columns();
    report_skipped();
    return std::move(sheet_);
  }

 private:
  /// A row without data: a footer, unless data follow it.
  struct Prose {
    std::string group, fault;
  };

  void plan_memory() {
    // The columns as read, as instants and as series, and the copies that any job makes of those.
    const double row_bytes = 80 + 40.0 * columns_.size() + 16.0 * layout_.y.size();
    const double room = resolve_memory_limit(0, HUGE_VAL) / row_bytes;
    most_rows_ = static_cast<std::size_t>(std::min<double>(max_rows, room));
    const std::size_t expected = csv_.expected_rows();
    if (expected / 2 > most_rows_) {
      refuse_size(fmt::format("about {}", expected));
    }
    const std::size_t reserved = std::min(expected + expected / 4, most_rows_);
    if (x_) {
      x_->reserve(reserved);
    }
    for (NumberColumn& column : values_) {
      column.reserve(reserved);
    }
  }

  [[noreturn]] void refuse_size(std::string_view rows) const {
    if (most_rows_ == max_rows) {
      throw InputError(
          fmt::format("{} has {} rows, but the limit is {}", csv_.name(), rows, max_rows));
    }
    throw MemoryError(fmt::format("{} has {} rows, but the free memory can read only {}",
                                  csv_.name(), rows, most_rows_));
  }

  [[nodiscard]] bool is_absent(std::string_view cell) const {
    return is_missing(cell) || (!markers_.empty() && markers_.match(cell));
  }

  [[nodiscard]] std::string_view group_cell() const {
    return layout_.group ? csv_.cell(*layout_.group) : "";
  }

  std::size_t find_group(std::string_view name) {
    if (!sheet_.groups.empty() && sheet_.groups[latest_group_] == name) {
      return latest_group_;
    }
    auto entry = group_numbers_.find(name);
    if (entry == group_numbers_.end()) {
      entry = group_numbers_.emplace(name, sheet_.groups.size()).first;
      sheet_.groups.emplace_back(name);
      sheet_.rows.resize(layout_.group ? sheet_.groups.size() : 0);
      sheet_.faults.resize(sheet_.groups.size() * layout_.y.size());
    }
    latest_group_ = entry->second;
    return latest_group_;
  }

  Sheet::Fault& fault(std::size_t group, std::size_t y) {
    return sheet_.faults[group * layout_.y.size() + y];
  }

  void fail(std::size_t group, std::size_t y, const std::string& message) {
    if (layout_.y.empty() || (!layout_.group && layout_.y.size() == 1)) {
      throw InputError(message);
    }
    if (std::string& first = fault(group, y).message; first.empty()) {
      first = message;
    }
  }

  void fail_group(std::string_view name, const std::string& message) {
    if (!layout_.group || layout_.y.empty()) {
      throw InputError(message);
    }
    const std::size_t group = find_group(name);
    for (std::size_t y = 0; y < layout_.y.size(); ++y) {
      fail(group, y, message);
    }
  }

  void fail_prose() {
    for (const Prose& prose : prose_) {
      fail_group(prose.group, prose.fault);
    }
    prose_.clear();
    footer_ = {};
  }

  /// Decides what a row is whose leading cell, x or else y, cannot be read.
  void set_aside(std::size_t column, std::string_view problem) {
    const std::string_view cell = csv_.cell(column);
    const auto is_number = [&](std::size_t c) { return kind_of(csv_.cell(c)) == Kind::number; };
    const bool has_values = std::ranges::any_of(columns_, is_number);
    if (csv_.width() == 1 && csv_.cell(0).empty()) {
      blank_.add(csv_.line());
      return;
    }
    if (shape_.header_line != 0 && !has_values && cell == shape_.headings[column]) {
      repeated_headers_.add(csv_.line());
      return;
    }
    if (is_garbled(cell, has_values) || cell.starts_with('#') ||
        (has_values && layout_.group && group_numbers_.contains(group_cell()))) {
      fail_prose();
      fail_group(group_cell(), csv_.locate(column, problem));
      return;
    }
    if (prose_.empty() || prose_.back().group != group_cell()) {
      prose_.push_back({std::string(group_cell()), csv_.locate(column, problem)});
    }
    footer_.add(csv_.line());
  }

  /// Returns whether the row is one of data.
  bool read_x() {
    if (!x_) {
      const auto is_value = [&](std::size_t y) {
        return is_absent(csv_.cell(y)) || parse_written_number(csv_.cell(y));
      };
      const bool found = std::ranges::any_of(layout_.y, is_value);
      if (!found) {
        set_aside(layout_.y[0], not_a_value(csv_.cell(layout_.y[0])));
      }
      return found;
    }
    const std::string_view text = joiner_.join(csv_);
    try {
      x_->add(text);
    } catch (const InputError& error) {
      set_aside(layout_.x[0], error.what());
      return false;
    }
    if (layout_.y.empty()) {
      sheet_.labels.emplace_back(layout_.x.size() == 1 && x_->is_plain(text) ? text : "");
    }
    return true;
  }

  void read_row() {
    if (!read_x()) {
      return;
    }
    if (!prose_.empty()) {
      fail_prose();
    }
    if (rows_ == most_rows_) {
      refuse_size(fmt::format("over {}", rows_));
    }
    blank_.add(csv_.line() - csv_.blank_rows(), rows_ == 0 ? 0 : csv_.blank_rows());
    const std::size_t group = layout_.group ? find_group(group_cell()) : 0;
    if (layout_.group) {
      sheet_.rows[group].push_back(static_cast<std::uint32_t>(rows_));
    }
    if (csv_.width() != shape_.width()) {
      check_width();
    }
    for (std::size_t k = 0; k < columns_.size(); ++k) {
      if (const std::optional<std::string> problem = add_value(k)) {
        blame(group, k, csv_.locate(columns_[k], *problem));
      }
    }
    ++rows_;
  }

  /// Cells that are added or lost would shift those after them.
  void check_width() {
    std::size_t used = std::min(csv_.width(), shape_.width());
    for (std::size_t c = used; c < csv_.width() && !csv_.cell(c).starts_with('#'); ++c) {
      used = csv_.cell(c).empty() ? used : c + 1;
    }
    if (used > shape_.width() || (used < shape_.least_width && used > layout_.x.size())) {
      fail_group(group_cell(),
                 csv_.locate(std::min(used, shape_.width()),
                             fmt::format("the table has {} columns, but this row has {} cells",
                                         shape_.width(), used)));
    }
  }

  /// Adds the cell of `columns_[k]`, or NaN. Returns what is wrong with it.
  std::optional<std::string> add_value(std::size_t k) {
    const std::string_view cell = csv_.cell(columns_[k]);
    const bool is_y = k < layout_.y.size();
    try {
      if ((markers_.empty() || !markers_.match(cell)) && values_[k].add(cell)) {
        const bool is_negative_error = columns_[k] == layout_.yerr && values_[k].back() < 0;
        return is_negative_error ? std::optional(fmt::format("the error {} is negative", cell))
                                 : std::nullopt;
      }
    } catch (const InputError& error) {
      values_[k].add(NAN);
      return error.what();
    }
    const bool is_true = is_one_of(cell, {"true", "yes"});
    if (holds_words_[k] && (is_true || is_one_of(cell, {"false", "no"})) && !is_absent(cell)) {
      values_[k].add(is_true ? 1 : 0);
      return std::nullopt;
    }
    values_[k].add(NAN);
    if (!is_absent(cell)) {
      return is_y ? not_a_value(cell) : excerpt(cell) + " is not a finite number";
    }
    if (is_y) {
      return std::nullopt;
    }
    return columns_[k] == layout_.yerr ? "the error is missing" : "the regressor is missing";
  }

  /// An error or a regressor matters only where there is a y, which a marker may turn out not to
  /// be.
  void blame(std::size_t group, std::size_t k, const std::string& message) {
    if (k < layout_.y.size() || layout_.y.empty()) {
      fail(group, k, message);
      return;
    }
    for (std::size_t y = 0; y < layout_.y.size(); ++y) {
      if (looks_like_marker(values_[y].back())) {
        fault(group, y).in_rows.emplace_back(rows_, message);
      } else if (!std::isnan(values_[y].back())) {
        fail(group, y, message);
      }
    }
  }

  /// The decimal mark that a chosen column shows.
  [[nodiscard]] char own_mark() const {
    char mark = x_ ? x_->mark() : '\0';
    for (const NumberColumn& column : values_) {
      mark = column.mark() != 0 ? column.mark() : mark;
    }
    return mark;
  }

  /// That, or else those of the other columns and of earlier data.
  [[nodiscard]] std::string decimal_marks() const {
    if (own_mark() != 0) {
      return {own_mark()};
    }
    std::set<char> marks = {usual_decimal_};
    for (const SampleRow& row : shape_.rows) {
      for (const std::string& cell : row.cells) {
        const auto number = parse_written_number(cell);
        if (number && !number->doubtful) {
          marks.insert(number->mark);
        }
      }
    }
    marks.erase(0);
    return {marks.begin(), marks.end()};
  }

  void finish_columns() {
    const std::string marks = decimal_marks();
    const auto place = [&](std::size_t column) {
      return fmt::format("{}, column {}", csv_.name(), column + 1);
    };
    if (x_) {
      in_context(place(layout_.x[0]), [&] { x_->finish(marks, sheet_); });
    }
    for (std::size_t k = 0; k < columns_.size(); ++k) {
      std::vector<double>& column = k < layout_.y.size() ? sheet_.y.emplace_back()
                                    : columns_[k] == layout_.yerr
                                        ? sheet_.yerr
                                        : sheet_.regressors.emplace_back();
      column = in_context(place(columns_[k]),
                          [&] { return values_[k].finish(marks, sheet_.notes.warnings); });
    }
    sheet_.decimal = own_mark() == 0 && marks.size() == 1 ? marks[0] : own_mark();
  }

  void report_skipped() {
    auto& [skipped, warnings] = sheet_.notes;
    above_.report("above the data", skipped);
    comments_.report("comment", skipped);
    blank_.report("blank", skipped);
    repeated_headers_.report("the header again", skipped);
    footer_.report("below the data", skipped);
    warnings.insert(warnings.end(), shape_.warnings.begin(), shape_.warnings.end());
    warnings.insert(warnings.end(), layout_.warnings.begin(), layout_.warnings.end());
    if (!x_ && blank_.count > 0) {
      warnings.emplace_back(
          "x counts the rows, but not the blank ones: write NA for a missing value");
    }
  }

  CsvReader& csv_;
  const Shape& shape_;
  const Layout& layout_;
  Markers markers_;
  char usual_decimal_;
  DateJoiner joiner_;
  std::optional<XColumn> x_;
  /// Each y, each regressor and then the errors: where they lie, and their values.
  std::vector<std::size_t> columns_;
  std::vector<NumberColumn> values_;
  /// Among numbers, a "no" is not a 0.
  std::vector<bool> holds_words_;
  std::size_t rows_ = 0, most_rows_ = 0, latest_group_ = 0;
  std::map<std::string, std::size_t, std::less<>> group_numbers_;
  std::vector<Prose> prose_;
  Skipped above_, comments_, blank_, repeated_headers_, footer_;
  Sheet sheet_;
};

}  // namespace

Sheet read_sheet(CsvReader& csv, const Shape& shape, const Layout& layout,
                 const ReadOptions& options, const Axis* known) {
  return SheetReader(csv, shape, layout, options, known).read();
}

}  // namespace bochner
