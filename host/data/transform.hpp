#pragma once

#include "bochner/ensemble.hpp"
#include "bochner/series.hpp"

namespace bochner {

/// Applies `transform` to y, and propagates yerr to first order. Throws InputError if a y is
/// outside the domain of the transform.
Series apply_transform(Series series, Transform transform);

}  // namespace bochner
