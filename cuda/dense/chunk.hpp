// The items that the dense solver has in flight, and their arrays in device memory.
#pragma once

#include "stationary/component.hpp"
#include "stationary/lags.hpp"

namespace bochner::gpu {

/// The right-hand sides are 1, y, and then the basis functions.
inline constexpr int ones_vector = 0;
inline constexpr int y_vector = 1;
inline constexpr int first_basis_vector = 2;

/// A gsm component at one point. The phasor is times u: see kernel/gsm_components.hpp.
struct GsmPoint {
  Phasor phasor;
  double x, v;
};

struct Chunk : Items {
  /// The order of every matrix, a multiple of tile_row_count. An item with fewer points is padded
  /// with the identity.
  int size;
  /// Between the columns of a matrix.
  int leading;
  /// The largest among the problems.
  int max_component_count;
  /// If it has lags, it holds the kernel, and later the sums of W.
  LagTable table;
  /// How many warps share the gradient of an item that has no lag table.
  int gradient_warp_count;

  double* matrices;
  double* diagonals;
  double* alphas;
  Component* all_components;
  Phasor* all_phasors;
  ComponentSums* parts;

  /// The largest among the problems, and how many warps share the gradient of each.
  int max_gsm_component_count, gsm_warp_count;
  GsmPoint* all_gsm_points;
  double* gsm_cutoff_distances;
  double* gsm_partial_sums;

  [[nodiscard]] bool has_lag_table() const { return table.max_lag_count > 0; }
  [[nodiscard]] BOCHNER_HD Index matrix_stride() const { return Index{leading} * size; }

  /// Column-major. The lower triangle holds K at first, and its inverse at last.
  [[nodiscard]] BOCHNER_HD double& entry(int item, int row, int column) const {
    return matrices[item * matrix_stride() + Index{column} * leading + row];
  }
  /// The diagonal of K, the scale for the pivot threshold.
  [[nodiscard]] BOCHNER_HD double* diagonal(int item) const {
    return diagonals + Index{item} * size;
  }
  /// K^-1 (y - mean).
  [[nodiscard]] BOCHNER_HD double* alpha(int item) const { return alphas + Index{item} * size; }
  [[nodiscard]] BOCHNER_HD Component* components(int item) const {
    return all_components + Index{item} * max_component_count;
  }
  /// A row of `size` for each component, with zeros in the padding.
  [[nodiscard]] BOCHNER_HD Phasor* phasors(int item) const {
    return all_phasors + Index{item} * max_component_count * size;
  }
  /// `size` of them.
  [[nodiscard]] BOCHNER_HD GsmPoint* get_gsm_points(int item, int d) const {
    return all_gsm_points + (Index{item} * max_gsm_component_count + d) * size;
  }
  [[nodiscard]] BOCHNER_HD double& get_gsm_cutoff_distance(int item, int d) const {
    return gsm_cutoff_distances[Index{item} * max_gsm_component_count + d];
  }
  /// One warp's gsm_coefficient_count sums.
  [[nodiscard]] BOCHNER_HD double* get_gsm_sums(int item, int d, int part) const {
    return gsm_partial_sums +
           ((Index{item} * max_gsm_component_count + d) * gsm_warp_count + part) *
               gsm_coefficient_count;
  }
};

/// Writes the lower triangles of K, and their diagonals.
void build_covariances(cudaStream_t stream, const Chunk& chunk);

/// From the inverses and alpha, writes the gradients of the noise and the components.
void sum_gradients(cudaStream_t stream, const Chunk& chunk);

}  // namespace bochner::gpu
