// The posteriors of a factor's items, each at its own targets.
#pragma once

#include "dense/factor.hpp"

namespace bochner::gpu {

/// One item's targets and results, in device memory.
struct DeviceTargets {
  int count;
  const double* x;
  /// Rows of `count` values.
  const double* basis;
  PosteriorArrays results;
};

/// The targets from `first` to first + width of each item, where it has that many.
struct TargetChunk {
  const DeviceTargets* targets;
  int first;
  /// A multiple of tile_column_count.
  int width;
  /// For each item: a row of `width` for each component, and for each gsm component.
  Phasor* all_phasors;
  GsmPoint* all_gsm_points;
  /// For each item: `width` columns of the factor's size, before and after multiplication by L^-1.
  double* all_covariances;
  double* all_whitened;

  [[nodiscard]] BOCHNER_HD Index get_column_offset(const Factor& factor, int item,
                                                   int column) const {
    return (Index{item} * width + column) * factor.size;
  }
  [[nodiscard]] BOCHNER_HD double* get_covariances(const Factor& factor, int item,
                                                   int column) const {
    return all_covariances + get_column_offset(factor, item, column);
  }
  [[nodiscard]] BOCHNER_HD Phasor* get_phasors(const Factor& factor, int item, int c) const {
    return all_phasors + (Index{item} * factor.max_component_count + c) * width;
  }
  [[nodiscard]] BOCHNER_HD GsmPoint* get_gsm_points(const Factor& factor, int item, int d) const {
    return all_gsm_points + (Index{item} * factor.max_gsm_component_count + d) * width;
  }
};

/// Fills `all_covariances` with those between the data and the targets. The factor must have been
/// built without a lag table.
void build_cross_covariances(cudaStream_t stream, const Factor& factor, const TargetChunk& chunk);

/// Writes the means and variances from `all_whitened`.
void store_posteriors(cudaStream_t stream, const Factor& factor, const TargetChunk& chunk);

}  // namespace bochner::gpu
