// Turns the columns of a file into series.
#include "bochner/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "bochner/error.hpp"
#include "core/floating_point.hpp"
#include "io/cells.hpp"
#include "io/date_column.hpp"
#include "io/markers.hpp"
#include "io/sheet.hpp"

namespace bochner {
namespace {

void check(const ReadOptions& options) {
  if (options.decimal != 0 && options.decimal != '.' && options.decimal != ',') {
    throw InputError("the decimal mark must be a point or a comma");
  }
  const char delimiter = options.delimiter;
  if (delimiter == '"' || delimiter == '\r' || is_digit(delimiter)) {
    throw InputError("a quote, a digit or a line end cannot be the delimiter");
  }
}

/// A choice of two columns shows that the comma in a row like 98,52 parts them.
ReadOptions for_columns(const SeriesColumns& selection) {
  ReadOptions options = selection.options;
  if ((!selection.x.empty() && selection.x != "row") || !selection.group.empty() ||
      std::ranges::contains(selection.y, "2")) {
    options.usual_decimal = '.';
  }
  return options;
}

/// Drops the entries whose y is missing.
template <class Value>
void keep_observed(std::vector<Value>& column, const std::vector<double>& y) {
  std::size_t kept = 0;
  for (std::size_t row = 0; row < column.size(); ++row) {
    column[kept] = column[row];
    kept += std::isnan(y[row]) ? 0 : 1;
  }
  column.resize(kept);
}

template <class Value>
std::vector<Value> gather(const std::vector<Value>& column,
                          const std::vector<std::uint32_t>& rows) {
  std::vector<Value> part(rows.size());
  std::ranges::transform(rows, part.begin(), [&](std::uint32_t row) { return column[row]; });
  return part;
}

/// Takes the series out of a sheet, one by one.
class Divider {
 public:
  Divider(const Shape& shape, const Layout& layout, const ReadOptions& options, Sheet& sheet)
      : shape_(shape), layout_(layout), options_(options), sheet_(sheet) {}

  Table take(std::size_t group, std::size_t y, const KnownSeries* known,
             const std::string& source) {
    const Sheet::Fault& fault = sheet_.faults[group * layout_.y.size() + y];
    if (!fault.message.empty()) {
      throw InputError(fault.message);
    }
    Table table{
        {}, known ? known->axis : Axis{heading_of_x()}, names(y), 0, sheet_.notes, sheet_.decimal};
    Series& series = table.series;
    series.y = share(sheet_.y[y], group);
    remove_markers(series.y, known ? known->y : std::span<const double>(), options_.keep,
                   table.columns.y, table.notes.warnings);
    for (const auto& [row, message] : fault.in_rows) {
      if (!std::isnan(series.y[place_in(group, row)])) {
        throw InputError(message);
      }
    }
    table.missing = std::ranges::count_if(series.y, [](double value) { return std::isnan(value); });
    in_context(source, [&] {
      if (table.missing == series.y.size()) {
        throw InputError(fmt::format("every y is missing in column {}", excerpt(table.columns.y)));
      }
      take_x(table, group, known != nullptr);
      take_other_columns(table, group);
      table.axis.regressors = table.columns.regressors;
      std::erase_if(series.y, [](double value) { return std::isnan(value); });
      // Most files need no sorting, and a copy would add a fifth to their time.
      if (!std::ranges::is_sorted(series.x)) {
        series = observed(series);
      }
      check_repeats(table);
    });
    return table;
  }

 private:
  /// The group's part of a column. A lone series takes the whole.
  template <class Value>
  std::vector<Value> share(std::vector<Value>& column, std::size_t group) const {
    if (!layout_.group || column.empty()) {
      return layout_.y.size() == 1 ? std::move(column) : std::vector<Value>(column);
    }
    return gather(column, sheet_.rows[group]);
  }

  [[nodiscard]] std::size_t place_in(std::size_t group, std::size_t row) const {
    if (!layout_.group) {
      return row;
    }
    return std::ranges::lower_bound(sheet_.rows[group], row) - sheet_.rows[group].begin();
  }

  [[nodiscard]] std::string heading_of_x() const {
    return shape_.header_line == 0 || layout_.x.empty() || shape_.headings[layout_.x[0]].empty()
               ? ""
               : x_name(shape_, layout_);
  }

  [[nodiscard]] Columns names(std::size_t y) const {
    Columns columns{x_name(shape_, layout_), column_name(shape_, layout_.y[y]),
                    layout_.yerr ? column_name(shape_, *layout_.yerr) : ""};
    for (const std::size_t column : layout_.regressors) {
      columns.regressors.push_back(column_name(shape_, column));
    }
    return columns;
  }

  void take_x(Table& table, std::size_t group, bool is_known) {
    Series& series = table.series;
    const std::vector<WrittenDate> dates = share(sheet_.dates, group);
    if (is_known && table.axis.calendar.has_value() == dates.empty()) {
      throw InputError(dates.empty() ? "x must hold dates" : "x must hold numbers, not dates");
    }
    if (dates.empty()) {
      series.x = share(sheet_.numbers, group);
      if (layout_.x.empty()) {
        series.x.resize(series.y.size());
        std::ranges::generate(series.x, [row = 0.0] mutable { return ++row; });
      }
      keep_observed(series.x, series.y);
      return;
    }
    std::vector<Instant> instants = resolve(dates, sheet_.date_order);
    if (sheet_.undated) {
      count_midnights(instants);
    }
    keep_observed(instants, series.y);
    if (!is_known) {
      table.axis = Axis::for_instants(instants, table.axis.name, options_.true_days);
      table.axis.date_order = sheet_.date_order;
    }
    series.x = table.axis.to_x(instants);
    if (std::ranges::any_of(dates, [](const WrittenDate& date) { return date.short_year; })) {
      const auto [first, last] = std::ranges::minmax(series.x);
      table.notes.warnings.push_back(
          fmt::format("the years have no century, and are read as {} to {}",
                      table.axis.format(first).substr(0, 4), table.axis.format(last).substr(0, 4)));
    }
  }

  void take_other_columns(Table& table, std::size_t group) {
    Series& series = table.series;
    series.yerr = share(sheet_.yerr, group);
    keep_observed(series.yerr, series.y);
    for (std::vector<double>& column : sheet_.regressors) {
      keep_observed(series.regressors.emplace_back(share(column, group)), series.y);
    }
    refuse_marked_regressors(series.regressors, {}, table.columns.regressors, options_.keep,
                             &table.notes.warnings);
  }

  /// Many repeats of x, beside a column that tells them apart, are seldom meant as one series.
  void check_repeats(Table& table) const {
    const std::vector<double>& x = table.series.x;
    std::size_t repeats = 0;
    for (std::size_t i = 1; layout_.label && i < x.size(); ++i) {
      repeats += x[i] == x[i - 1] ? 1 : 0;
    }
    if (!layout_.label || repeats < 3 || 4 * repeats < x.size()) {
      return;
    }
    const std::string doubt = fmt::format(
        "x repeats in column {}, and column {} tells its rows apart: pass --group if a column "
        "names the series, or --x with several columns if they make a time",
        excerpt(table.columns.x), excerpt(column_name(shape_, *layout_.label)));
    if (!layout_.is_x_chosen) {
      throw InputError(
          fmt::format("{}; --x {} fits the rows as one series", doubt, excerpt(table.columns.x)));
    }
    table.notes.warnings.push_back("the rows are fitted as one series, but " + doubt);
  }

  const Shape& shape_;
  const Layout& layout_;
  const ReadOptions& options_;
  Sheet& sheet_;
};

}  // namespace

std::vector<Grouped<Table>> read_tables(const std::filesystem::path& path,
                                        const SeriesColumns& selection,
                                        const std::map<std::string, KnownSeries>& known) {
  const DefaultFloatingPoint floating_point;
  check(selection.options);
  CsvReader csv(path, !selection.group.empty());
  const Shape shape = find_shape(csv, names_in(selection), for_columns(selection));
  const Layout layout = find_layout(shape, selection, csv.name());
  Sheet sheet = read_sheet(csv, shape, layout, selection.options,
                           known.empty() ? nullptr : &known.begin()->second.axis);
  Divider divider(shape, layout, selection.options, sheet);
  std::vector<Grouped<Table>> tables;
  for (std::size_t group = 0; group < sheet.groups.size(); ++group) {
    for (std::size_t y = 0; y < layout.y.size(); ++y) {
      auto& [name, table, error] = tables.emplace_back(Grouped<Table>{sheet.groups[group]});
      if (layout.y.size() > 1) {
        name.append(layout.group ? "/" : "").append(column_name(shape, layout.y[y]));
      }
      const auto earlier = known.find(name);
      try {
        table =
            divider.take(group, y, earlier == known.end() ? nullptr : &earlier->second, csv.name());
      } catch (const InputError& fault) {
        if (!selection.is_grouped()) {
          throw;
        }
        error = fault.what();
      }
    }
  }
  return tables;
}

Table read_table(const std::filesystem::path& path, const Columns& columns,
                 const ReadOptions& options) {
  SeriesColumns selection{columns.x, {}, columns.yerr, "", columns.regressors, options};
  if (!columns.y.empty()) {
    selection.y.push_back(columns.y);
  }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a lone series throws its error.
  return *std::move(read_tables(path, selection)[0].value);
}

namespace {

std::map<std::optional<std::string>, Points> read_listed(const std::filesystem::path& path,
                                                         const Axis& axis,
                                                         const SeriesColumns& selection) {
  const DefaultFloatingPoint floating_point;
  check(selection.options);
  CsvReader csv(path, false);
  const Shape shape = find_shape(
      csv, names_in({.x = axis.name, .regressors = selection.regressors}), selection.options, true);
  const Layout layout =
      find_points_layout(shape, axis, selection.regressors, selection.group, csv.name());
  Sheet sheet = read_sheet(csv, shape, layout, selection.options, &axis);
  Points all{std::move(sheet.numbers), std::move(sheet.labels), std::move(sheet.regressors)};
  in_context(csv.name(), [&] {
    if (axis.calendar) {
      all.x = axis.to_x(resolve(sheet.dates, sheet.date_order));
    }
    for (std::size_t i = 0; i < all.x.size(); ++i) {
      std::string& label = all.labels[i];
      if (label.empty() || (!axis.calendar && parse_number(label) != all.x[i])) {
        label = axis.format(all.x[i]);
      }
    }
  });
  std::map<std::optional<std::string>, Points> listed;
  if (!layout.group) {
    listed.emplace(std::nullopt, std::move(all));
    return listed;
  }
  for (std::size_t group = 0; group < sheet.groups.size(); ++group) {
    const std::vector<std::uint32_t>& rows = sheet.rows[group];
    Points& points = listed[sheet.groups[group]] = {gather(all.x, rows), gather(all.labels, rows)};
    for (const std::vector<double>& column : all.regressors) {
      points.regressors.push_back(gather(column, rows));
    }
  }
  return listed;
}

}  // namespace

Points read_points(const std::filesystem::path& path, const Axis& axis,
                   const std::vector<std::string>& regressors, const ReadOptions& options) {
  return std::move(read_listed(path, axis, {.regressors = regressors, .options = options})[{}]);
}

std::map<std::optional<std::string>, Points> read_grouped_points(const std::filesystem::path& path,
                                                                 const Axis& axis,
                                                                 const std::string& group,
                                                                 const ReadOptions& options) {
  return read_listed(path, axis,
                     {.group = group, .regressors = axis.regressors, .options = options});
}

Series convert_rows(const Table& table, const Axis& axis) {
  Series rows = table.series;
  // Each file finds its own calendar, and calendars number the same date differently.
  if (table.axis.calendar && table.axis.calendar != axis.calendar) {
    if (!axis.calendar) {
      throw InputError("x holds dates, but the model was fitted to numbers");
    }
    for (double& x : rows.x) {
      x = axis.parse(table.axis.format(x));
    }
  }
  const std::vector<std::string>& names = table.axis.regressors;
  if (!axis.regressors.empty()) {
    rows.regressors.clear();
  }
  for (const std::string& name : axis.regressors) {
    const auto entry = std::ranges::find(names, name);
    if (entry == names.end()) {
      throw InputError(fmt::format("the series lacks the regressor {}", excerpt(name)));
    }
    rows.regressors.push_back(table.series.regressors[entry - names.begin()]);
  }
  return rows;
}

Split split(const Series& series, double boundary) {
  const DefaultFloatingPoint floating_point;
  Split parts{observed(series), {}};
  const auto cut = std::ranges::lower_bound(parts.before.x, boundary) - parts.before.x.begin();
  const auto move_rest = [&](std::vector<double>& values, std::vector<double>& rest) {
    if (!values.empty()) {
      rest.assign(values.begin() + cut, values.end());
      values.resize(cut);
    }
  };
  for (const auto column : {&Series::x, &Series::y, &Series::yerr}) {
    move_rest(parts.before.*column, parts.rest.*column);
  }
  for (std::vector<double>& values : parts.before.regressors) {
    move_rest(values, parts.rest.regressors.emplace_back());
  }
  return parts;
}

}  // namespace bochner
