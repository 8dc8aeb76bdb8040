#pragma once

#include <span>
#include <vector>

#include "forecast/covariance.hpp"

namespace bochner {

/// For each of `at`, the sum over j of k(at, x[j]) * weights[j], to rounding and in time
/// linear in the points. x must be sorted; `at` is in any order. A gsm component takes
/// quadratic time.
std::vector<double> multiply_component_kernel(const KernelComponent& component,
                                              std::span<const double> x,
                                              std::span<const double> weights,
                                              std::span<const double> at);

}  // namespace bochner
