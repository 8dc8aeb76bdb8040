#pragma once

#include <vector>

#include "core/random.hpp"
#include "spectral/peak_detection.hpp"

namespace bochner {

/// A random value for the parameter at index `parameter`, from the scales of the data alone.
double draw_parameter(const SearchSpace& space, std::size_t parameter, Random& random);

/// Calls draw_parameter for every parameter, in order.
std::vector<double> draw_all_parameters(const SearchSpace& space, Random& random);

/// Gives `component` a negligible weight, which makes it available to mutations.
void deactivate_component(const SearchSpace& space, const ComponentIndices& component,
                          std::span<double> parameters);

/// An unbounded, reproducible sequence of standardised parameter vectors.
class InitialPoints {
 public:
  /// The sequence begins with `first_points`. The remainder is random; if `space` has a
  /// periodogram, most components are put on its peaks.
  InitialPoints(const SearchSpace& space, std::uint64_t seed,
                std::vector<std::vector<double>> first_points);

  [[nodiscard]] std::vector<double> operator[](int index) const;

 private:
  const SearchSpace& space_;
  std::uint64_t seed_;
  std::vector<std::vector<double>> first_points_;
};

}  // namespace bochner
