// The predictive distribution at one x.
#pragma once

#include <array>
#include <vector>

#include "bochner/ensemble.hpp"

namespace bochner {

/// Student's t distribution. With infinite degrees of freedom it is the standard normal.
/// Construction tabulates the CDF, and costs as much as a few hundred evaluations.
class StudentT {
 public:
  struct Evaluation {
    double cdf, density;
  };
  struct Quantile {
    double probability, t;
  };

  explicit StudentT(double degrees_of_freedom);

  [[nodiscard]] Evaluation evaluate(double t) const;
  [[nodiscard]] double compute_log_density(double t) const;
  [[nodiscard]] double compute_variance() const;
  [[nodiscard]] Quantile compute_quantile(double probability) const;

 private:
  /// The CDF is expanded in Taylor series at t = 0, -node_spacing, ..., -6. Their radius of
  /// convergence exceeds sqrt(2), so the truncation error is at the level of rounding.
  static constexpr double node_spacing = 0.25;
  static constexpr int node_count = 25;
  static constexpr int coefficient_count = 16;

  [[nodiscard]] bool is_normal() const;
  /// For t <= 0, without the table.
  [[nodiscard]] Evaluation evaluate_lower_tail(double t) const;

  double degrees_of_freedom_;
  double log_normaliser_;
  std::vector<std::array<double, coefficient_count>> taylor_coefficients_;
};

/// A mixture of shifted and scaled copies of one StudentT, for the transformed y. Arguments and
/// results are in the units of the untransformed y.
struct PredictiveMixture {
  struct Component {
    double weight, centre, scale;
  };
  struct Moments {
    double mean, sd;
  };

  const StudentT* distribution;
  Transform transform;
  std::vector<Component> components = {};

  /// exp(t) has no moments, so under Transform::log these are the moments of normal components.
  [[nodiscard]] Moments compute_moments() const;
  [[nodiscard]] double compute_quantile(StudentT::Quantile quantile) const;
  [[nodiscard]] double compute_log_density(double y) const;
  /// The continuous ranked probability score, integrated between `tail` and its mirror image.
  [[nodiscard]] double compute_crps(double y, StudentT::Quantile tail) const;
};

}  // namespace bochner
