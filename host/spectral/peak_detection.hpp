// Peaks in the periodograms of the data and of a model's residuals.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "spectral/search_space.hpp"

namespace bochner {

/// Fills `space.peaks` and `space.protected_peaks` from the periodogram of y.
void find_peaks(SearchSpace& space);

/// Peaks of every width in the periodogram of a model's whitened residuals, in descending order of
/// gain. `posterior_mean` has one value per point.
std::vector<PeakCandidate> find_residual_peaks(const SearchSpace& space,
                                               std::span<const double> parameters,
                                               std::span<const double> posterior_mean);

/// The frequencies at which the first two harmonics together have the most power, in any order.
std::vector<double> find_fundamental_frequencies(const SearchSpace& space,
                                                 std::span<const double> weighted_residuals);

/// Subtracts sinusoids from a model's residuals one at a time, which also removes their aliases.
class Prewhitening {
 public:
  Prewhitening(const SearchSpace& space, double noise_variance,
               std::span<const double> posterior_mean);

  /// Subtracts and returns the highest remaining significant peak, if there is one.
  std::optional<PeakCandidate> extract_peak();

 private:
  void subtract_sinusoid(double frequency);

  const SearchSpace& space_;
  /// Normalised to sum to 1.
  std::vector<double> weights_;
  std::vector<double> residuals_;
};

/// Whether `candidate` overlaps `selected`, or may be one of its side lobes or aliases.
bool is_alias_or_side_lobe(const SearchSpace& space, const PeakCandidate& candidate,
                           const PeakCandidate& selected);

/// Whether is_alias_or_side_lobe is false for `candidate` and every peak in `selected`.
bool is_distinct_peak(const SearchSpace& space, const PeakCandidate& candidate,
                      std::span<const PeakCandidate> selected);

}  // namespace bochner
