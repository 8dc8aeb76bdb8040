// Periodograms of overlapping windows, on even or uneven x, and ridge extraction from them.
#pragma once

#include <span>
#include <vector>

#include "core/random.hpp"
#include "kernel/legendre_fit.hpp"
#include "spectral/search_space.hpp"

namespace bochner {

/// The periodogram of one Hann window, after subtraction of its mean.
struct WindowPower {
  /// At the lowest frequency plus multiples of `step`, in units of the noise that the weights
  /// imply. Empty if the window has too few points.
  std::vector<double> power = {};
  double step = 0;
  double mean_x = 0;
  /// The sum of the points' weights times the taper, which averages 1 over the window.
  double weight = 0;
  /// A sinusoid of amplitude A has power (A weight / 2)^2 / noise.
  double noise = 0;
};

/// Uses the points within `radius` of `centre`. `x` is ascending, and may be uneven.
WindowPower compute_window_power(std::span<const double> x, std::span<const double> weights,
                                 std::span<const double> values, double centre, double radius,
                                 double lowest_frequency, double highest_frequency);

class Spectrogram {
 public:
  /// The windows' centres divide the span into `interval_count` equal intervals. The problem must
  /// have a gsm component.
  Spectrogram(const SearchSpace& space, std::span<const double> residuals, int interval_count,
              double lowest_frequency, double highest_frequency);

  /// Divides each frequency by its median over time, which suppresses stationary power.
  void whiten_power();

  /// The highest-scoring of many random frequency curves through the windows' peaks. Sampling
  /// whole curves stays on one chirp across a crossing or a gap.
  [[nodiscard]] LegendreArray find_ridge(int degree, Random& random) const;

 private:
  struct Window {
    /// The Legendre polynomials at the mean z of its points.
    LegendreArray basis;
    std::vector<double> power;
  };

  [[nodiscard]] double estimate_noise_power() const;
  [[nodiscard]] double score_ridge(const LegendreArray& bins, double noise) const;
  [[nodiscard]] LegendreArray refine_ridge(const LegendreArray& bins, int degree) const;

  std::vector<Window> windows_;
  double lowest_frequency_, frequency_step_ = 0;
};

}  // namespace bochner
