#pragma once

#include <span>

#include "kernel/bounds.hpp"

namespace bochner {

/// `x` is ascending and not constant. Throws InputError if `options.min_period` and
/// `options.max_period` give an empty range, or one too large to search.
FrequencyRange compute_frequency_range(std::span<const double> x, const FitOptions& options);

}  // namespace bochner
