// Fills in the data-dependent parts of a kernel.
#pragma once

#include <cstddef>
#include <optional>

#include "bochner/kernel.hpp"
#include "bochner/series.hpp"

namespace bochner {

/// Adds a linear term for each regressor that has none. Sets the centre and scale of each term
/// whose scale is 0 to the mean and standard deviation of its column or, for a polynomial, to those
/// of the matching term in `previous`. Always sets those of gsm terms to the midpoint and
/// half-range of x.
Kernel resolve_kernel_scales(const Kernel& kernel, Inputs data,
                             const std::optional<Parameters>& previous);

/// If `term` indexes the n-th term of its type in `kernel`, returns the index of the n-th term of
/// that type in `other`.
std::optional<std::size_t> find_matching_term(const Kernel& kernel, std::size_t term,
                                              const Kernel& other);

}  // namespace bochner
