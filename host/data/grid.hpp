#pragma once

#include <optional>
#include <span>
#include <vector>

namespace bochner {

/// x[i] = x[0] + index[i] * step, within the rounding error of x.
struct Grid {
  double step;
  std::vector<int> index;

  [[nodiscard]] int get_length() const { return index.back() + 1; }
  [[nodiscard]] bool has_repeats() const;
};

/// The maximum distance from a grid point at which an x with |x| <= `max_magnitude` is on the grid.
double get_grid_tolerance(double max_magnitude, double step);

/// The coarsest grid that contains the sorted `x`. Returns nullopt if `x` is only approximately
/// evenly spaced, or if the grid would have more than `max_length_ratio` * x.size() points. A grid
/// sparser than the default saves the solvers no work.
std::optional<Grid> find_grid(std::span<const double> x, double max_length_ratio = 32);

}  // namespace bochner
