#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bochner/api.h"
#include "bochner/axis.hpp"
#include "bochner/group.hpp"
#include "bochner/series.hpp"

namespace BOCHNER_API bochner {

/// Each is a heading or a position from 1. Left empty, x is the first column, y is the second, and
/// there are no errors. See also SeriesColumns.
struct Columns {
  std::string x = {};
  std::string y = {};
  std::string yerr = {};
  std::vector<std::string> regressors = {};
};

/// What the user should hear about the reading of a table.
struct ReadNotes {
  /// The lines that held no data, like "lines 1-7 above the table".
  std::vector<std::string> skipped = {};
  /// What was a judgement, or looks wrong, in one line each.
  std::vector<std::string> warnings = {};
};

struct Table {
  /// The rows that have a y, sorted by x.
  Series series;
  Axis axis;
  /// The heading of each column that was used or, without one, its position.
  Columns columns;
  /// Rows left out because their y is missing.
  std::size_t missing = 0;
  ReadNotes notes = {};
  /// The decimal mark that the numbers were read with, or 0 if they had none.
  char decimal = 0;
};

inline constexpr std::size_t max_rows = 100'000'000;

/// Reads a table of text as people save it (docs/files.md); "-" is standard input. Throws
/// InputError, naming the line and column of a bad cell, and MemoryError.
[[nodiscard]] Table read_table(const std::filesystem::path& path, const Columns& columns = {},
                               const ReadOptions& options = {});

/// The earlier part of a series that is being continued.
struct KnownSeries {
  Axis axis;
  /// The existing y values. They extend the reference range for detecting missing-value sentinels.
  std::span<const double> y = {};
};

/// Likewise, for each series of a selection, in order of appearance. In a grouped selection, a bad
/// cell fails its own series alone. Each series finds its own calendar, unless it is `known`.
[[nodiscard]] std::vector<Grouped<Table>> read_tables(
    const std::filesystem::path& path, const SeriesColumns& selection,
    const std::map<std::string, KnownSeries>& known = {});

/// Reads values of x, in the file's order, from the column headed like the axis or else the first,
/// with the columns of the regressors. A plain number or ISO 8601 date keeps its spelling as its
/// label. Throws InputError and MemoryError.
[[nodiscard]] Points read_points(const std::filesystem::path& path, const Axis& axis,
                                 const std::vector<std::string>& regressors = {},
                                 const ReadOptions& options = {});

/// Likewise for many series, by the names in the column headed `group`. A file without that column
/// gives one entry, named by nothing, which is meant for them all.
[[nodiscard]] std::map<std::optional<std::string>, Points> read_grouped_points(
    const std::filesystem::path& path, const Axis& axis, const std::string& group,
    const ReadOptions& options = {});

/// The rows of `table` in the units of `axis`, with the regressors that `axis` names, in its order.
/// Throws InputError.
[[nodiscard]] Series convert_rows(const Table& table, const Axis& axis);

struct Split {
  Series before;
  Series rest;
};

/// The observed rows with x < boundary, and the others. Either part may be empty.
[[nodiscard]] Split split(const Series& series, double boundary);

}  // namespace BOCHNER_API bochner
