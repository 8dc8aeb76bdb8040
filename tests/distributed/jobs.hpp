// Small jobs, and comparisons of their results.
#pragma once

#include <gmock/gmock.h>

#include <vector>

#include "api/fit.hpp"
#include "core/serialisation.hpp"
#include "support/cases.hpp"

namespace bochner::test {

inline FitOptions make_small_options(Inference inference, Device device = Device::cpu) {
  FitOptions options;
  options.inference = inference;
  options.evaluations = is_simulated(device) ? 120 : 600;
  if (inference == Inference::ml) {
    options.kernel = Kernel::parse("sm(2)");
    options.restarts = 5;
  }
  options.compute.device = device;
  options.compute.threads = 1;
  return options;
}

/// The second is constant, and so cannot be fitted.
inline std::vector<Series> make_several_series(int count) {
  std::vector<Series> series(count);
  for (int i = 0; i < count; ++i) {
    series[i] =
        i % 2 == 0 ? make_even_series(24 + 2 * i, {}, i + 1) : make_uneven_series(20 + i, i + 1);
  }
  std::ranges::fill(series[1].y, 1);
  return series;
}

/// A digest of every bit of every member.
inline wire::Digest hash_result(const FitResult& result) { return wire::digest(result); }
inline wire::Digest hash_result(const std::vector<Attempt>& attempts) {
  return wire::digest(attempts);
}

}  // namespace bochner::test
