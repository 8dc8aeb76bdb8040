#pragma once

#include <cmath>
#include <cstdint>

namespace bochner {

/// SplitMix64. The sequence depends only on (seed, stream), not on the standard library, and
/// seeding is cheap.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream) : state_(mix_bits(mix_bits(seed) + stream)) {}

  /// In [0, 1).
  double uniform() { return static_cast<double>(mix_bits(state_ += increment) >> 11U) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  double log_uniform(double low, double high) { return low * std::pow(high / low, uniform()); }
  /// In [0, count).
  std::size_t uniform_index(std::size_t count) {
    return static_cast<std::size_t>(uniform() * static_cast<double>(count));
  }
  /// A standard Gumbel variate. The argmax of log(weight) + gumbel() is a sample with probabilities
  /// proportional to the weights.
  double gumbel() { return -std::log(-std::log(uniform() + 0x1p-60)); }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;

  static std::uint64_t mix_bits(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace bochner
