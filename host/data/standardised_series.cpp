#include "data/standardised_series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "bochner/error.hpp"
#include "data/grid.hpp"

namespace bochner {
namespace {

/// The power of two at or below `spread`, or 1 if `spread` is 0.
double choose_scale(double spread, const char* column) {
  if (spread == 0) {
    return 1;
  }
  if (!(spread < max_scale && spread > 1 / max_scale)) {
    throw InputError(fmt::format("{} varies by {:g}: rescale it to between {:g} and {:g}", column,
                                 spread, 1 / max_scale, max_scale));
  }
  return std::ldexp(1.0, std::ilogb(spread));
}

Units choose_units(const Series& data) {
  const auto [min_y, max_y] = std::ranges::minmax(data.y);
  double mean_above_min = 0;
  for (const double y : data.y) {
    mean_above_min += (y - min_y) / static_cast<double>(data.y.size());
  }
  // Centring on one of the x keeps the differences of Julian dates and Unix seconds exact.
  return {data.x[data.x.size() / 2], choose_scale(data.x.back() - data.x.front(), "x"),
          min_y + mean_above_min, choose_scale((max_y - min_y) / 2, "y")};
}

/// Moves x onto `grid`, by at most its rounding error, so that all solvers use the same values.
void snap_to_grid(StandardisedSeries& series, Grid grid) {
  series.grid_step = grid.step / series.units.x_scale;
  const int centre = grid.index[grid.index.size() / 2];
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    series.x[i] = (grid.index[i] - centre) * series.grid_step;
  }
  if (grid.has_repeats()) {
    return;
  }
  series.grid_point.assign(grid.get_length(), -1);
  for (int i = 0; i < std::ssize(series.x); ++i) {
    series.grid_point[grid.index[i]] = i;
  }
  for (int index = 0; index < grid.get_length(); ++index) {
    if (series.grid_point[index] < 0) {
      series.grid_gaps.push_back(index);
    }
  }
  series.grid_index = std::move(grid.index);
}

}  // namespace

StandardisedSeries::StandardisedSeries(const Series& data)
    : units(choose_units(data)), x(data.x.size()), y(x.size()), error_variance(x.size()) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] = (data.x[i] - units.x_centre) / units.x_scale;
    y[i] = (data.y[i] - units.y_centre) / units.y_scale;
    const double error = data.yerr.empty() ? 0 : data.yerr[i] / units.y_scale;
    if (error > max_scale) {
      throw InputError(fmt::format("yerr = {:g} at x = {} exceeds the maximum of {:g} for this y",
                                   data.yerr[i], data.x[i], max_scale * units.y_scale));
    }
    error_variance[i] = error * error;
    has_error_bars = has_error_bars || error > 0;
  }
  if (auto grid = find_grid(data.x)) {
    snap_to_grid(*this, std::move(*grid));
  }
}

}  // namespace bochner
