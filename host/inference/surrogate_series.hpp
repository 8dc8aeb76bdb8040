// A cheaper approximation of a series whose likelihood is expensive. The search runs on it first,
// and then continues from its best fit on the series itself.
#pragma once

#include <optional>
#include <string>

#include "bochner/fit.hpp"

namespace bochner {

struct SurrogateSeries {
  Series series;
  std::string description;
  /// Whether it has only a small fraction of the points.
  bool is_sample = false;
};

/// For observed data and the cadence of their FrequencyRange. None if nothing is much cheaper.
std::optional<SurrogateSeries> make_surrogate_series(const Series& data, const Kernel& kernel,
                                                     double cadence, std::uint64_t seed);

}  // namespace bochner
