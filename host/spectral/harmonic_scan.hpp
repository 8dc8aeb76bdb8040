// A search for non-sinusoidal cycles in unevenly sampled data. An alias of a cycle's fundamental
// has an equally high periodogram peak, but its harmonics do not fit. A cycle of constant shape is
// a few basis functions, so its exact marginal likelihood takes O(N) operations.
#pragma once

#include <span>
#include <vector>

#include "spectral/search_space.hpp"

namespace bochner {

/// In the problem's units.
struct CycleCandidate {
  double frequency;
  /// The variance of each harmonic; or only of the first, if the others are insignificant.
  std::vector<double> weights;
  double noise_variance;
  double nll;
};

/// Ranks frequencies near the highest periodogram peaks of `residuals` by the likelihood of a cycle
/// plus white noise. Returns one candidate for each peak, best first.
std::vector<CycleCandidate> scan_cycles(const SearchSpace& space,
                                        std::span<const double> residuals);

}  // namespace bochner
