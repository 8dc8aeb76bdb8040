// A series in the units that the solvers and the optimiser use.
#pragma once

#include <vector>

#include "bochner/series.hpp"

namespace bochner {

/// Upper limit on the spread of x or y, and reciprocal of the lower limit. Variances and
/// derivatives square the scales, and must remain finite.
inline constexpr double max_scale = 1e100;

/// standardised = (user - centre) / scale. The scales are powers of two, so that parameters convert
/// without rounding.
struct Units {
  double x_centre, x_scale;
  double y_centre, y_scale;
};

/// Immutable. All problems on a series share it, and a device holds one copy.
struct StandardisedSeries {
  /// `data` is the result of `observed`. Throws InputError if a spread or an error bar is out of
  /// range.
  explicit StandardisedSeries(const Series& data);

  Units units;
  std::vector<double> x, y, error_variance;
  bool has_error_bars = false;
  /// The step of the grid under x, or 0.
  double grid_step = 0;
  /// See GridView. Empty if there is no grid or x repeats.
  std::vector<int> grid_index, grid_point, grid_gaps;
};

}  // namespace bochner
