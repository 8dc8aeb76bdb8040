// The last step of every solver: computes the likelihood from a few scalars.
#pragma once

#include <cmath>

#include "bochner/compute.hpp"
#include "kernel/problem_view.hpp"

namespace bochner {

/// `fixed` reads an item's mean from its coefficients. `fitted` sets it to the maximum likelihood
/// estimate, clamped to the bounds of its Coordinate.
enum class MeanMode { fixed, fitted };

struct Outcome {
  double nll;
  /// The mean that was used.
  double mean;
  Status status;
};

BOCHNER_HD Outcome make_failure(Status status) { return {HUGE_VAL, 0, status}; }

/// The inner products of the vectors 1 and y under K^-1. Solvers solve for both, so the mean can be
/// chosen last: alpha = K^-1 y - mean K^-1 1.
struct MeanProducts {
  double one_one, one_y, y_y;

  [[nodiscard]] BOCHNER_HD double choose_mean(const ProblemView& problem, MeanMode mode,
                                              double fixed_mean) const {
    return mode == MeanMode::fitted ? problem.coordinates[Kernel::mean_index].clamp(one_y / one_one)
                                    : fixed_mean;
  }
  /// r' K^-1 r, with r = y - mean.
  [[nodiscard]] BOCHNER_HD double get_quadratic_form(double mean) const {
    return y_y + mean * (mean * one_one - 2 * one_y);
  }
  /// d nll / d mean.
  [[nodiscard]] BOCHNER_HD double get_mean_derivative(double mean) const {
    return mean * one_one - one_y;
  }
};

/// A matrix is treated as singular if a pivot is at most this fraction of its diagonal entry.
inline constexpr double min_relative_pivot = 1e-14;

/// A non-finite `log_determinant` indicates a failed factorisation.
BOCHNER_HD Outcome make_outcome(int point_count, double log_determinant,
                                const MeanProducts& products, double mean) {
  constexpr double log_two_pi = 1.83787706640934548356;
  const double nll =
      (products.get_quadratic_form(mean) + log_determinant + point_count * log_two_pi) / 2;
  return std::isfinite(nll) ? Outcome{nll, mean, Status::ok}
                            : make_failure(Status::not_positive_definite);
}

}  // namespace bochner
