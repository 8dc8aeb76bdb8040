// Inverts a small matrix in the registers of one thread block, by symmetric Gauss-Jordan sweeps.
// With V the right-hand sides, sweeping every pivot of K turns
//
//   K          into    -K^-1
//   V'   0             V' K^-1    -V' K^-1 V
//
// The part that is not yet swept undergoes plain Cholesky elimination, so the pivots and the corner
// are as accurate as from a factor.
#include "dense/small.hpp"

#include "dense/likelihood.cuh"
#include "runtime/launch.cuh"

namespace bochner::gpu {
namespace {

/// The matrix is cut into square tiles, and a thread holds the same entry of each lower one.
constexpr int tile = 16;
constexpr int threads = tile * tile;
/// No more fits in the registers.
constexpr int largest_size = 160;

/// `tiles` rows of tiles hold K, and one more the right-hand sides.
template <int tiles>
class Sweeper {
 public:
  struct Shared {
    /// The pivot's column. Sweeps alternate between the two, which saves a barrier.
    double column[2][(tiles + 1) * tile];
    double reciprocal[2];
    double pivots[tiles * tile];
    double corner[tile][tile];
    double solved[first_basis_vector][tiles * tile];
  };

  __device__ __forceinline__ Sweeper(const Chunk& chunk, int item, Shared& shared)
      : shared_(shared) {
    for_lower<tiles>([&](int i, int j) { held_[i][j] = chunk.entry(item, row(i), column(j)); });
#pragma unroll
    for (int j = 0; j <= tiles; ++j) {
      held_[tiles][j] = j < tiles ? get_carried_value(chunk.problem(item), down_, column(j)) : 0;
    }
  }

  /// The padding is left as it is.
  __device__ __forceinline__ void sweep(int points) {
#pragma unroll
    for (int t = 0; t < tiles; ++t) {
      const int count = min(tile, points - t * tile);
#pragma unroll 1
      for (int k = 0; k < count; ++k) {
        publish(t, k);
        __syncthreads();
        eliminate(k);
      }
    }
  }

  __device__ __forceinline__ void store(const Chunk& chunk, int item) const {
    for_lower<tiles>([&](int i, int j) { chunk.entry(item, row(i), column(j)) = -held_[i][j]; });
    shared_.corner[across_][down_] = -held_[tiles][tiles];
    if (down_ < first_basis_vector) {
#pragma unroll
      for (int j = 0; j < tiles; ++j) {
        shared_.solved[down_][column(j)] = held_[tiles][j];
      }
    }
  }

 private:
  template <int count, class Body>
  __device__ __forceinline__ static void for_lower(Body body) {
#pragma unroll
    for (int i = 0; i < count; ++i) {
#pragma unroll
      for (int j = 0; j <= i; ++j) {
        body(i, j);
      }
    }
  }

  [[nodiscard]] __device__ int row(int i) const { return i * tile + down_; }
  [[nodiscard]] __device__ int column(int j) const { return j * tile + across_; }

  /// Moves the row and column of pivot k of tile t to shared memory. With zeros left behind and -1
  /// at the pivot, the same rank-1 update then applies to every entry.
  __device__ __forceinline__ void publish(int t, int k) {
    double* line = shared_.column[k % 2];
    if (across_ == k) {
#pragma unroll
      for (int i = 0; i <= tiles; ++i) {
        if (i > t || (i == t && down_ > k)) {
          line[row(i)] = held_[i][t];
          held_[i][t] = 0;
        }
      }
      if (down_ == k) {
        shared_.pivots[row(t)] = held_[t][t];
        shared_.reciprocal[k % 2] = 1 / held_[t][t];
        line[row(t)] = -1;
        held_[t][t] = 0;
      }
    }
    if (down_ == k) {
#pragma unroll
      for (int j = 0; j < tiles; ++j) {
        if (j < t || (j == t && across_ < k)) {
          line[column(j)] = held_[t][j];
          held_[t][j] = 0;
        }
      }
    }
  }

  __device__ __forceinline__ void eliminate(int k) {
    const double* line = shared_.column[k % 2];
    const double reciprocal = shared_.reciprocal[k % 2];
    double scaled[tiles + 1];
#pragma unroll
    for (int j = 0; j <= tiles; ++j) {
      scaled[j] = line[column(j)] * reciprocal;
    }
    for_lower<tiles + 1>([&](int i, int j) { held_[i][j] -= line[row(i)] * scaled[j]; });
  }

  Shared& shared_;
  int down_ = static_cast<int>(threadIdx.x % tile);
  int across_ = static_cast<int>(threadIdx.x / tile);
  double held_[tiles + 1][tiles + 1];
};

/// A second block on the multiprocessor works while the first waits for a pivot.
template <int tiles>
__global__ void __launch_bounds__(threads, tiles <= 8 ? 2 : 1)
    sweep_matrices(Tasks tasks, Chunk chunk) {
  __shared__ typename Sweeper<tiles>::Shared shared;
  const int item = tasks.get_block_task().item;
  Sweeper<tiles> sweeper(chunk, item, shared);
  sweeper.sweep(chunk.problem(item).point_count);
  sweeper.store(chunk, item);
  __syncthreads();
  if (get_warp_index() == 0) {
    const double mean = finalise_likelihood(
        chunk, item, [&](int i) { return shared.pivots[i]; },
        [&](int a, int b) { return shared.corner[b][a]; });
    WarpGroup().for_each(tiles * tile, [&](int i) {
      chunk.alpha(item)[i] = shared.solved[y_vector][i] - mean * shared.solved[ones_vector][i];
    });
  }
}

template <int size>
void launch_for_size(cudaStream_t stream, const Chunk& chunk) {
  if (chunk.size == size) {
    launch_blocks(sweep_matrices<size / tile>, stream, {chunk.batch.size, 1}, threads, chunk);
  } else if constexpr (size < largest_size) {
    launch_for_size<size + tile_row_count>(stream, chunk);
  }
}

}  // namespace

bool fits_registers(const ProblemView& problem, const GpuTuning& tuning) {
  return problem.point_count <= tuning.max_register_point_count &&
         first_basis_vector + problem.basis_size <= tile;
}

void invert_small(cudaStream_t stream, const Chunk& chunk) {
  launch_for_size<tile_row_count>(stream, chunk);
}

}  // namespace bochner::gpu
