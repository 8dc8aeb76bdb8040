// Short Legendre series, and their fit by weighted least squares.
#pragma once

#include <array>
#include <numeric>

#include "kernel/gsm_components.hpp"

namespace bochner {

/// The Legendre polynomials of degrees 0 to `degree` at z.
template <int degree = frequency_drift_count>
std::array<double, degree + 1> evaluate_legendre(double z) {
  std::array<double, degree + 1> values{1, z};
  for (int k = 1; k < degree; ++k) {
    const double ratio = k / (k + 1.0);
    values[k + 1] = (1 + ratio) * z * values[k] - ratio * values[k - 1];
  }
  return values;
}

/// Values or coefficients, indexed by degree.
using LegendreArray = std::array<double, frequency_drift_count + 1>;

inline double dot(const LegendreArray& a, const LegendreArray& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

class LegendreFit {
 public:
  explicit LegendreFit(int degree) : size_(degree + 1) {}

  /// Adds the equation dot(coefficients, `row`) = `target` to the normal equations.
  void add(const LegendreArray& row, double target, double weight) {
    for (int i = 0; i < size_; ++i) {
      const double weighted = weight * row[i];
      right_hand_side_[i] += weighted * target;
      for (int j = 0; j <= i; ++j) {
        normal_matrix_[i][j] += weighted * row[j];
      }
    }
  }
  void add_point(double z, double value, double weight = 1) {
    add(evaluate_legendre(z), value, weight);
  }

  /// Solves by LDL' factorisation. A coefficient whose pivot is negligible is set to 0.
  [[nodiscard]] LegendreArray solve() const {
    constexpr double pivot_tolerance = 1e-9;
    auto lower = normal_matrix_;
    LegendreArray solution = right_hand_side_;
    LegendreArray reciprocals{};
    for (int k = 0; k < size_; ++k) {
      reciprocals[k] = lower[k][k] > pivot_tolerance * normal_matrix_[k][k] ? 1 / lower[k][k] : 0;
      for (int i = k + 1; i < size_; ++i) {
        const double multiplier = lower[i][k] * reciprocals[k];
        solution[i] -= multiplier * solution[k];
        for (int j = k + 1; j <= i; ++j) {
          lower[i][j] -= multiplier * lower[j][k];
        }
      }
    }
    for (int k = size_ - 1; k >= 0; --k) {
      for (int i = k + 1; i < size_; ++i) {
        solution[k] -= lower[i][k] * solution[i];
      }
      solution[k] *= reciprocals[k];
    }
    return solution;
  }

 private:
  int size_;
  std::array<LegendreArray, frequency_drift_count + 1> normal_matrix_{};
  LegendreArray right_hand_side_{};
};

}  // namespace bochner
