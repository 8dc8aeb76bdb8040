#pragma once

#include "kernel/coefficients.hpp"

namespace bochner::gpu {

/// A warp builds a matrix, and reads its inverse, in tiles of this size.
inline constexpr int tile_row_count = 32;
inline constexpr int tile_column_count = 16;

/// The number of tiles that cover a lower triangle.
BOCHNER_HD constexpr Index count_tiles(int size) {
  return Index{size / tile_row_count} * (size / tile_row_count + 1);
}

/// One stationary component of one item, ready for the inner loops.
struct Component {
  Profile profile;
  double variance;
  bool gaussian;
};

/// The cosine and sine of a phase, which load as one.
struct alignas(16) Phasor {
  double cos, sin;

  [[nodiscard]] BOCHNER_HD Phasor plus(Phasor other) const {
    return {cos * other.cos - sin * other.sin, sin * other.cos + cos * other.sin};
  }
  [[nodiscard]] BOCHNER_HD Phasor minus(Phasor other) const {
    return {cos * other.cos + sin * other.sin, sin * other.cos - cos * other.sin};
  }
};

}  // namespace bochner::gpu
