// Discrete changes to a fitted model, which move it to the basin of another local optimum.
#pragma once

#include <cstdint>
#include <vector>

#include "core/random.hpp"
#include "spectral/peak_detection.hpp"

namespace bochner {

/// A fitted model and the derived data that mutations use.
struct MutationParent {
  /// Standardised.
  std::vector<double> parameters;
  /// For each of SearchSpace::components, the estimated increase of the nll if it is removed.
  /// Infinite for a component on a protected peak.
  std::vector<double> removal_costs;
  std::vector<PeakCandidate> residual_peaks;
  /// One per point if the problem has gsm components, and otherwise empty.
  std::vector<double> residuals;
  /// Hashes of the parameter vectors that `mutate` has returned.
  std::vector<std::uint64_t> mutation_hashes;
};

/// `posterior_mean` has one value per point, or is empty if it is unavailable.
MutationParent make_mutation_parent(const SearchSpace& space, std::vector<double> parameters,
                                    std::span<const double> posterior_mean);

/// Returns a random mutation of `parent.parameters` that differs from all earlier ones, and records
/// it in `parent`. `donor` supplies components for crossover, unless it is the same object.
std::vector<double> mutate(const SearchSpace& space, MutationParent& parent,
                           const MutationParent& donor, Random& random);

}  // namespace bochner
