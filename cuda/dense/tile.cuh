// Tiles of the matrices of a chunk.
#pragma once

#include "dense/prediction.hpp"
#include "stationary/tile.cuh"

namespace bochner::gpu {

__device__ inline Side get_data_side(const Chunk& chunk, int item) {
  const ProblemView& problem = chunk.problem(item);
  return {problem.point_count, problem.x,           problem.basis,
          problem.point_count, chunk.phasors(item), chunk.size};
}

/// Its count is not positive for an item whose targets end before the chunk.
__device__ inline Side get_target_side(const Factor& factor, const TargetChunk& chunk, int item) {
  const DeviceTargets& targets = chunk.targets[item];
  return {min(chunk.width, targets.count - chunk.first),
          targets.x + chunk.first,
          targets.basis + chunk.first,
          targets.count,
          chunk.get_phasors(factor, item, 0),
          chunk.width};
}

/// The tiles of one item's covariances between the data and a chunk of targets.
inline int count_cross_tiles(const Factor& factor, const TargetChunk& chunk) {
  return factor.size / tile_row_count * (chunk.width / tile_column_count);
}

__device__ inline WarpTile get_cross_tile(const Factor& factor, int index) {
  const int tiles_per_column = factor.size / tile_row_count;
  return {index % tiles_per_column * tile_row_count, index / tiles_per_column * tile_column_count};
}

__device__ __forceinline__ void add_basis(const Chunk& chunk, int item, WarpTile tile,
                                          const Side& rows, const Side& columns,
                                          TileValues& values) {
  const Coefficients at = chunk.coefficients(item);
  const int count = chunk.problem(item).basis_size;
  for (int k = 0; k < count; ++k) {
    for_each_entry([&](int i, int j) {
      values[i][j] +=
          at.weight(k) * rows.get_basis(k, tile.row(i)) * columns.get_basis(k, tile.column(j));
    });
  }
}

/// An entry of W, doubled below the diagonal to stand for its mirror image too.
class FoldedWeights {
 public:
  __device__ FoldedWeights(const Chunk& chunk, int item)
      : inverse_(&chunk.entry(item, 0, 0)), alpha_(chunk.alpha(item)), leading_(chunk.leading) {}

  __device__ double operator()(int row, int column) const {
    const double weight = inverse_[Index{column} * leading_ + row] - alpha_[row] * alpha_[column];
    return row == column ? weight : (row > column ? 2 * weight : 0);
  }

 private:
  const double* inverse_;
  const double* alpha_;
  int leading_;
};

}  // namespace bochner::gpu
