// A warp's tile of a covariance matrix. Each lane holds 4 x 4 entries in registers, so a component
// costs it 8 loads for 16 envelopes.
#pragma once

#include "stationary/envelope.cuh"

namespace bochner::gpu {

/// The points along the rows, or the columns, of a matrix.
struct Side {
  int count;
  const double* x;
  const double* basis;
  int basis_stride;
  const Phasor* phasors;
  int phasor_stride;

  /// The padding repeats the last point, whose phasors there are zero.
  [[nodiscard]] __device__ double get_x(int i) const { return x[min(i, count - 1)]; }
  [[nodiscard]] __device__ double get_basis(int k, int i) const {
    return i < count ? basis[Index{k} * basis_stride + i] : 0;
  }
  [[nodiscard]] __device__ Phasor phasor(int c, int i) const {
    return phasors[Index{c} * phasor_stride + i];
  }
};

inline constexpr int lane_span = 4;
using TileValues = double[lane_span][lane_span];

struct WarpTile {
  int first_row, first_column;

  /// Counts along the rows of tiles of a lower triangle.
  __device__ static WarpTile from_triangle_index(int index) {
    const int row = static_cast<int>((sqrt(4.0 * index + 1) - 1) / 2);
    return {row * tile_row_count, (index - row * (row + 1)) * tile_column_count};
  }

  [[nodiscard]] __device__ int row(int i) const {
    return first_row + get_lane() % lanes_down + i * lanes_down;
  }
  [[nodiscard]] __device__ int column(int j) const {
    return first_column + get_lane() / lanes_down + j * (warp_size / lanes_down);
  }

 private:
  static constexpr int lanes_down = tile_row_count / lane_span;
};

template <class Body>
__device__ __forceinline__ void for_each_entry(Body body) {
#pragma unroll
  for (int j = 0; j < lane_span; ++j) {
#pragma unroll
    for (int i = 0; i < lane_span; ++i) {
      body(i, j);
    }
  }
}

/// The pairs of points in a tile.
class Pairs {
 public:
  __device__ Pairs(WarpTile tile, const Side& rows, const Side& columns)
      : patch_(tile), rows_(rows), columns_(columns) {
    // The high words of distances order like the distances, and bound them from below.
    int nearest = INT_MAX;
    for_each_entry([&](int i, int j) {
      lags_[i][j] = rows.get_x(tile.row(i)) - columns.get_x(tile.column(j));
      nearest = min(nearest, __double2hiint(lags_[i][j]) & INT_MAX);
    });
    nearest_ = __hiloint2double(warp_reduce(nearest, [](int a, int b) { return min(a, b); }), 0);
  }

  /// Calls body(c, envelope) for those of up to 32 components from `first` within their cutoff
  /// distance of the tile. The lanes examine them all at once, so that the loops wait for no load
  /// before they branch.
  template <class Body>
  __device__ __forceinline__ void for_each_near_component(const Component* components, int first,
                                                          int end, Decay decay, Body body) const {
    const int lane_component = first + get_lane();
    const bool is_near =
        lane_component < end && !(nearest_ > components[lane_component].profile.cutoff_distance);
    const bool gaussian = lane_component < end && components[lane_component].gaussian;
    const auto for_each = [&](bool is_selected, auto call) {
      for (unsigned left = __ballot_sync(all_lanes, is_selected); left != 0; left &= left - 1) {
        call(first + __ffs(static_cast<int>(left)) - 1);
      }
    };
    for_each(is_near && gaussian,
             [&](int c) { body(c, GaussianEnvelope(components[c].profile, decay)); });
    for_each(is_near && !gaussian,
             [&](int c) { body(c, GeneralEnvelope(components[c].profile, decay)); });
  }

  /// Calls visit(i, j, lag, phase) for a lane's entries, with component c's phasor times `scale`.
  template <class Visit>
  __device__ __forceinline__ void for_each_pair(int c, double scale, Visit visit) const {
    Phasor down[lane_span];
    Phasor across[lane_span];
#pragma unroll
    for (int i = 0; i < lane_span; ++i) {
      const Phasor phasor = rows_.phasor(c, patch_.row(i));
      down[i] = {scale * phasor.cos, scale * phasor.sin};
      across[i] = columns_.phasor(c, patch_.column(i));
    }
    for_each_entry([&](int i, int j) { visit(i, j, lags_[i][j], down[i].minus(across[j])); });
  }

 private:
  WarpTile patch_;
  Side rows_, columns_;
  TileValues lags_;
  double nearest_;
};

__device__ __forceinline__ void add_components(const Component* components, int count,
                                               const Pairs& pairs, TileValues& values) {
  const Decay decay;
  for (int first = 0; first < count; first += warp_size) {
    pairs.for_each_near_component(components, first, count, decay, [&](int c, auto envelope) {
      pairs.for_each_pair(c, components[c].variance, [&](int i, int j, double lag, Phasor phase) {
        values[i][j] += envelope.value(lag) * phase.cos;
      });
    });
  }
}

/// Adds to each component's sums those over the tile, where W has these values.
__device__ __forceinline__ void add_sums(const Component* components, int count, const Pairs& pairs,
                                         const TileValues& weights, Decay decay,
                                         ComponentSums* sums) {
  for (int first = 0; first < count; first += warp_size) {
    const int lane_component = first + get_lane();
    ComponentSums lane_sums{};
    pairs.for_each_near_component(components, first, count, decay, [&](int c, auto envelope) {
      pairs.for_each_pair(c, 1, [&](int i, int j, double lag, Phasor phase) {
        envelope.add(weights[i][j], lag, phase);
      });
      const ComponentSums tile_sums = warp_sum(envelope.sums());
      if (c == lane_component) {
        lane_sums = tile_sums;
      }
    });
    if (lane_component < count) {
      sums[lane_component] += lane_sums;
    }
  }
}

/// The warp writes component c's phasors at `count` points, and zeros up to `padded`.
__device__ inline void write_phasors(double frequency, const double* x, int count, int padded,
                                     Phasor* phasors) {
  for (int i = get_lane(); i < padded; i += warp_size) {
    phasors[i] = i < count ? compute_phasor(frequency, x[i]) : Phasor{};
  }
}

}  // namespace bochner::gpu
