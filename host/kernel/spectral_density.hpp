// The stationary part of a kernel in the frequency domain.
#pragma once

#include <span>
#include <vector>

#include "kernel/problem.hpp"

namespace bochner {

/// The Fourier transform of one component: a Gaussian or, for a Matérn envelope, a Student's t
/// density.
struct Peak {
  Envelope envelope;
  double variance, centre, width;

  /// The two-sided density, including the mirror image at -centre. It integrates to `variance`.
  [[nodiscard]] double compute_density(double frequency) const;
};

/// One peak for each stationary component, then one for each gsm component with its drifts ignored.
/// In the units of `parameters`.
std::vector<Peak> compute_spectral_peaks(const Problem& problem,
                                         std::span<const double> parameters);

}  // namespace bochner
