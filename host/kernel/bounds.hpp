// The optimiser's coordinates and their bounds.
#pragma once

#include <span>
#include <vector>

#include "bochner/fit.hpp"
#include "kernel/problem.hpp"

namespace bochner {

/// The frequencies to search, in the user's units.
struct FrequencyRange {
  double lowest, highest;
  /// The step of a grid on which x lies, exactly or so nearly that aliases are indistinguishable.
  /// 0 if there is none.
  double cadence;
};

/// The scales of a standardised series, which determine default bounds and initial points.
struct SeriesScales {
  SeriesScales(const Problem& problem, const FrequencyRange& range);

  double span;
  /// The grid step, or else the mean spacing.
  double spacing;
  double variance = 0;
  double lowest_frequency, highest_frequency;
};

/// Frequencies are in cycles per span, the mean and the drifts are linear, and all other
/// coordinates are logarithmic. The solvers determine the mean. Throws InputError if an element of
/// `options.bounds` is invalid or names no parameter.
std::vector<Coordinate> make_coordinates(const Problem& problem, const SeriesScales& scales,
                                         const FitOptions& options);

/// Converts optimiser coordinates to standardised parameters.
std::vector<double> to_parameters(const Problem& problem, std::vector<double> position,
                                  double mean);

}  // namespace bochner
