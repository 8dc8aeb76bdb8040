// The components of a kernel that have a frequency parameter.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "bochner/kernel.hpp"
#include "kernel/gsm_components.hpp"

namespace bochner {

/// The parameter indices of the first drift of each curve of a gsm component. For other components
/// they are 0, and convert to false.
struct DriftIndices {
  std::size_t amplitude = 0, frequency = 0, bandwidth = 0;

  explicit operator bool() const { return amplitude != 0; }

  /// The amplitude, frequency and bandwidth drifts within `values`.
  [[nodiscard]] std::array<std::span<double>, 3> get_spans(std::span<double> values) const {
    return {values.subspan(amplitude, amplitude_drift_count),
            values.subspan(frequency, frequency_drift_count),
            values.subspan(bandwidth, bandwidth_drift_count)};
  }
  /// Makes the component stationary.
  void clear(std::span<double> values) const {
    if (*this) {
      for (const std::span<double> curve : get_spans(values)) {
        std::ranges::fill(curve, 0);
      }
    }
  }
};

/// The parameter indices of an sm or gsm component, or of a harmonics term.
struct PeriodicComponent {
  /// The first of `harmonics` consecutive weights.
  std::size_t weight;
  std::size_t frequency, bandwidth;
  std::size_t harmonics;
  bool is_harmonics;
  DriftIndices drifts = {};

  [[nodiscard]] std::span<const double> get_weights(std::span<const double> values) const {
    return values.subspan(weight, harmonics);
  }
  [[nodiscard]] double get_total_weight(std::span<const double> values) const {
    const std::span<const double> weights = get_weights(values);
    return std::accumulate(weights.begin(), weights.end(), 0.0);
  }
};

constexpr bool is_periodic_order(Order order) {
  return order == Order::components || order == Order::harmonics || order == Order::drifting;
}

/// In the order of the kernel's terms.
inline std::vector<PeriodicComponent> find_periodic_components(const Kernel& kernel) {
  std::vector<PeriodicComponent> components;
  for (std::size_t t = 0; t < kernel.terms().size(); ++t) {
    const Order order = order_of(kernel.terms()[t].type);
    if (is_periodic_order(order)) {
      const Field& weights = kernel.field(t, "weight");
      const Field& frequencies = kernel.field(t, "frequency");
      for (std::size_t i = 0; i < frequencies.size; ++i) {
        components.push_back({weights.offset + i, frequencies.offset + i,
                              kernel.field(t, "bandwidth").offset + i,
                              weights.size / frequencies.size, order == Order::harmonics});
        if (order == Order::drifting) {
          components.back().drifts = {
              kernel.field(t, "amplitude_drift").offset + i * amplitude_drift_count,
              kernel.field(t, "frequency_drift").offset + i * frequency_drift_count,
              kernel.field(t, "bandwidth_drift").offset + i * bandwidth_drift_count};
        }
      }
    }
  }
  return components;
}

}  // namespace bochner
