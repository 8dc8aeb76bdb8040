#include "data/grid.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bochner {
namespace {

/// Upper limit on the grid tolerance, as a fraction of the step. If x is rounded more coarsely,
/// even spacing cannot be verified.
constexpr double max_tolerance_per_step = 1e-4;

/// Computes the indices from consecutive differences, so that the error of `estimated_step` does
/// not accumulate. Then computes the step from the whole span, and checks every point against it.
std::optional<Grid> fit_grid(std::span<const double> x, double estimated_step) {
  constexpr double max_step_deviation = 0.1;
  Grid grid{0, std::vector<int>(x.size())};
  for (std::size_t i = 1; i < x.size(); ++i) {
    const double step_count = (x[i] - x[i - 1]) / estimated_step;
    if (std::abs(step_count - std::rint(step_count)) > max_step_deviation) {
      return std::nullopt;
    }
    grid.index[i] = grid.index[i - 1] + static_cast<int>(std::rint(step_count));
  }
  grid.step = (x.back() - x.front()) / grid.index.back();
  const double max_magnitude = std::max(std::abs(x.front()), std::abs(x.back()));
  const double tolerance = get_grid_tolerance(max_magnitude, grid.step);
  for (std::size_t i = 1; i < x.size(); ++i) {
    if (std::abs(std::fma(grid.index[i], grid.step, x.front() - x[i])) > tolerance) {
      return std::nullopt;
    }
  }
  return grid;
}

}  // namespace

double get_grid_tolerance(double max_magnitude, double step) {
  return std::min(4 * std::numeric_limits<double>::epsilon() * max_magnitude,
                  max_tolerance_per_step * step);
}

bool Grid::has_repeats() const { return std::ranges::adjacent_find(index) != index.end(); }

std::optional<Grid> find_grid(std::span<const double> x, double max_length_ratio) {
  double min_spacing = HUGE_VAL;
  for (std::size_t i = 1; i < x.size(); ++i) {
    min_spacing = x[i] > x[i - 1] ? std::min(min_spacing, x[i] - x[i - 1]) : min_spacing;
  }
  if (!std::isfinite(min_spacing)) {
    return std::nullopt;
  }
  const double max_length = std::min(max_length_ratio * static_cast<double>(x.size()),
                                     std::numeric_limits<int>::max() / 8.0);
  // The two closest points need not be adjacent on the grid, as in 0, 2, 5, 7.
  constexpr int max_divisor = 64;
  for (int divisor = 1;
       divisor <= max_divisor && (x.back() - x.front()) / min_spacing * divisor <= max_length;
       ++divisor) {
    if (auto grid = fit_grid(x, min_spacing / divisor)) {
      return grid;
    }
  }
  return std::nullopt;
}

}  // namespace bochner
