// The matrices on which the floors are timed: I + c uu' for a unit vector u. They are dense, and
// with A at c = 1, the inverse of A is known (c = -1/2) and so is its square (c = 3).
#pragma once

#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace bochner::bench {

class FloorMatrix {
 public:
  explicit FloorMatrix(std::size_t order) : u_(order) {
    for (std::size_t i = 0; i < order; ++i) {
      u_[i] = std::cos(static_cast<double>(i));
    }
    squared_norm_ = std::inner_product(u_.begin(), u_.end(), u_.begin(), 0.0);
  }

  [[nodiscard]] std::vector<double> values() const {
    std::vector<double> matrix;
    matrix.reserve(u_.size() * u_.size());
    for (std::size_t j = 0; j < u_.size(); ++j) {
      for (std::size_t i = 0; i < u_.size(); ++i) {
        matrix.push_back(entry(1, i, j));
      }
    }
    return matrix;
  }

  /// Frobenius distances, over the lower triangle of a column-major matrix.
  [[nodiscard]] double distance_from_inverse(std::span<const double> matrix) const {
    return distance(-0.5, matrix);
  }
  [[nodiscard]] double distance_from_square(std::span<const double> matrix) const {
    return distance(3, matrix);
  }

 private:
  [[nodiscard]] double entry(double c, std::size_t i, std::size_t j) const {
    return (i == j ? 1 : 0) + c * u_[i] * u_[j] / squared_norm_;
  }

  [[nodiscard]] double distance(double c, std::span<const double> matrix) const {
    double total = 0;
    for (std::size_t j = 0; j < u_.size(); ++j) {
      for (std::size_t i = j; i < u_.size(); ++i) {
        total += std::pow(matrix[j * u_.size() + i] - entry(c, i, j), 2);
      }
    }
    return std::sqrt(total);
  }

  std::vector<double> u_;
  double squared_norm_;
};

}  // namespace bochner::bench
