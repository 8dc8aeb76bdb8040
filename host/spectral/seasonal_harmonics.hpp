#pragma once

#include <span>
#include <vector>

#include "spectral/frequency_range.hpp"

namespace bochner {

/// A fixed frequency of `order` cycles per `season`.
struct Harmonic {
  double season;
  int order;

  [[nodiscard]] double get_frequency() const { return order / season; }
};

/// For each season no longer than the span of `data`: its low-order harmonics, and the higher ones
/// that are prominent in the periodogram. A frequency common to two seasons belongs to the shorter.
std::vector<Harmonic> select_harmonics(const Series& data, std::span<const double> seasons,
                                       const FrequencyRange& range);

}  // namespace bochner
