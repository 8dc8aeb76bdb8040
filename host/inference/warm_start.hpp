#pragma once

#include <vector>

#include "spectral/search_space.hpp"

namespace bochner {

/// Standardised parameters that copy the matching terms of `previous`: see FitOptions::warm_start.
/// Throws InputError if no term matches or a value is invalid.
std::vector<double> make_warm_start(const Parameters& previous, const SearchSpace& space,
                                    std::uint64_t seed);

}  // namespace bochner
