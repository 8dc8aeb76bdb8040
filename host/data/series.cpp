#include "bochner/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>

#include "bochner/error.hpp"
#include "bochner/kernel.hpp"
#include "core/floating_point.hpp"
#include "data/grid.hpp"

namespace bochner {
namespace {

void check_row(const Series& series, std::size_t row) {
  const auto throw_invalid_value = [&](const char* column, double value, const char* requirement) {
    throw InputError(
        fmt::format("{} of point {} is {}, but must be {}", column, row + 1, value, requirement));
  };
  if (!std::isfinite(series.x[row])) {
    throw_invalid_value("x", series.x[row], "finite");
  }
  if (!std::isfinite(series.y[row])) {
    throw_invalid_value("y", series.y[row], "finite or missing");
  }
  if (!series.yerr.empty() && !(std::isfinite(series.yerr[row]) && series.yerr[row] >= 0)) {
    throw_invalid_value("yerr", series.yerr[row], "finite and >= 0");
  }
  for (const std::vector<double>& column : series.regressors) {
    if (!std::isfinite(column[row])) {
      throw_invalid_value("a regressor", column[row], "finite");
    }
  }
}

}  // namespace

Series observed(const Series& series) {
  const DefaultFloatingPoint floating_point;
  const std::size_t row_count = series.x.size();
  if (series.y.size() != row_count || (!series.yerr.empty() && series.yerr.size() != row_count)) {
    throw InputError(fmt::format("the columns differ in length: {} x, {} y and {} yerr", row_count,
                                 series.y.size(), series.yerr.size()));
  }
  if (series.regressors.size() > Kernel::max_regressors) {
    throw InputError(fmt::format("there are {} regressors, but at most {} can be fitted",
                                 series.regressors.size(), Kernel::max_regressors));
  }
  for (const std::vector<double>& column : series.regressors) {
    if (column.size() != row_count) {
      throw InputError(fmt::format("the columns differ in length: {} x and {} regressor values",
                                   row_count, column.size()));
    }
  }
  std::vector<std::size_t> rows;
  rows.reserve(row_count);
  for (std::size_t row = 0; row < row_count; ++row) {
    if (!std::isnan(series.y[row])) {
      check_row(series, row);
      rows.push_back(row);
    }
  }
  if (rows.empty()) {
    throw InputError(row_count == 0 ? "there are no observations" : "every y is missing");
  }
  const auto get_x = [&](std::size_t row) { return series.x[row]; };
  if (!std::ranges::is_sorted(rows, {}, get_x)) {
    std::ranges::stable_sort(rows, {}, get_x);
  }
  const auto gather_rows = [&](const std::vector<double>& column) {
    std::vector<double> values(column.empty() ? 0 : rows.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = column[rows[i]];
    }
    return values;
  };
  Series result{gather_rows(series.x), gather_rows(series.y), gather_rows(series.yerr)};
  std::ranges::transform(series.regressors, std::back_inserter(result.regressors), gather_rows);
  return result;
}

double spacing(const std::vector<double>& x) {
  const DefaultFloatingPoint floating_point;
  // Any values lie on a grid whose step is their rounding error, so such a grid is ignored.
  if (const auto grid = find_grid(x);
      grid && grid->step > std::numeric_limits<double>::epsilon() * std::abs(x.back())) {
    return grid->step;
  }
  double interval_count = 0;
  for (std::size_t i = 1; i < x.size(); ++i) {
    interval_count += x[i] > x[i - 1] ? 1 : 0;
  }
  return interval_count == 0 ? 1 : (x.back() - x.front()) / interval_count;
}

}  // namespace bochner
