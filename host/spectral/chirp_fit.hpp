// Least-squares fit of one chirp in O(N). Its complex amplitude is first free in each of many short
// windows, whose number is then halved repeatedly. This continuation takes a rough frequency curve
// to an optimum of the likelihood that is too narrow for random search.
#pragma once

#include <span>
#include <vector>

#include "kernel/legendre_fit.hpp"
#include "spectral/search_space.hpp"

namespace bochner {

struct ChirpFit {
  LegendreArray frequency;
  /// Its constant coefficient is 0.
  LegendreArray log_amplitude = {};
  /// The degree of `frequency`.
  int degree = 0;
  /// The complex amplitude is piecewise linear on this many equal intervals, or constant for 0.
  int interval_count = 0;
  double weight = 0;
  /// The estimated decrease of the nll, minus a penalty per parameter.
  double gain = -HUGE_VAL;
  /// One per point.
  std::vector<double> fitted_values = {};
};

/// Fits `residuals` from the initial curve `frequency`, with `interval_count` intervals down to 0,
/// and returns the stage with the highest gain. The problem must have a gsm component.
ChirpFit fit_chirp(const SearchSpace& space, std::span<const double> residuals,
                   const LegendreArray& frequency, int degree, int interval_count);

/// Raises, then lowers, the degree of `chirp` while its gain increases.
ChirpFit select_chirp_degree(const SearchSpace& space, std::span<const double> residuals,
                             ChirpFit chirp);

}  // namespace bochner
