// Whittle's approximation treats the Fourier frequencies as independent, which gives cheap
// estimates that guide the search. No reported number depends on them directly.
#pragma once

#include <span>
#include <vector>

#include "kernel/spectral_density.hpp"
#include "spectral/search_space.hpp"

namespace bochner {

/// A model's spectrum at the resolution of the data.
class WhittleModel {
 public:
  WhittleModel(const SearchSpace& space, std::span<const double> parameters);

  /// The estimated increase of the nll if `component` is removed.
  [[nodiscard]] double estimate_removal_cost(int component) const;

  /// Writes the estimated Fisher information of each coordinate.
  void write_hessian_diagonal(std::span<double> diagonal) const;

  /// The ratio of the model's power to its noise power, at the first `count` multiples of `step`.
  [[nodiscard]] std::vector<float> compute_relative_power(double step, std::size_t count) const;

 private:
  /// The ratio of the power of `component` to the background power, at its centre.
  [[nodiscard]] double compute_prominence(int component) const;
  /// In units of the noise power.
  [[nodiscard]] double compute_power(const Peak& peak, double frequency) const;

  const SearchSpace& space_;
  /// Per parameter, the local precision of a drift's prior. Empty without gsm components.
  std::vector<double> drift_precisions_;
  /// Widened to the resolution of the data.
  std::vector<Peak> peaks_;
  /// The widths before that, in cycles per span.
  std::vector<double> widths_;
  /// The mean over the points of noise variance / (noise variance + error variance).
  double noise_fraction_;
  double precision_per_span_;
};

}  // namespace bochner
