// Parsers of the values of settings. Each throws an InputError that quotes the text.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "bochner/axis.hpp"
#include "bochner/fit.hpp"

namespace bochner {

/// A count of bytes, which may end in K, M, G or T for a power of 1,000, and then in B.
std::size_t parse_bytes(std::string_view text);

/// Distinct numbers of GPUs, such as "0,2".
std::vector<int> parse_gpus(std::string_view text);

/// NAME=VALUE if `is_fixed`, or else NAME=LOW:HIGH, where either end may be left out.
Bound parse_bound(std::string_view text, bool is_fixed, const Axis& axis);

}  // namespace bochner
