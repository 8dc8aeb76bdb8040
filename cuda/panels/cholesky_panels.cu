#include "panels/cholesky_panels.hpp"

#include <algorithm>

#include "runtime/launch.cuh"

namespace bochner::gpu {
namespace {

/// As much of a row as fits in registers without crowding out other warps.
constexpr int held_columns = panel_size / 2;

/// A diagonal block is cut into square tiles, and a thread holds the same entry of each lower one.
constexpr int tile = 16;
constexpr int tiles = panel_size / tile;

template <class Body>
__device__ __forceinline__ void for_tiles_from(int first, Body body) {
#pragma unroll
  for (int j = 0; j < tiles; ++j) {
#pragma unroll
    for (int i = j; i < tiles; ++i) {
      if (j >= first) {
        body(i, j);
      }
    }
  }
}

/// Eliminates without square roots, at one barrier a pivot, and scales the columns at the end.
__global__ void __launch_bounds__(tile* tile) factorise_blocks(Tasks tasks, CholeskyPanels panels) {
  // The pivot's column, with zeros down to the diagonal. Pivots alternate between the two.
  __shared__ double lines[2][panel_size];
  __shared__ double pivots[panel_size];
  const int item = tasks.get_block_task().item;
  const int down = static_cast<int>(threadIdx.x % tile);
  const int across = static_cast<int>(threadIdx.x / tile);
  const auto row = [&](int i) { return i * tile + down; };
  const auto column = [&](int j) { return j * tile + across; };
  double held[tiles][tiles];
  for_tiles_from(0, [&](int i, int j) {
    held[i][j] = row(i) >= column(j) ? panels.entry(item, row(i), column(j)) : 0;
  });
#pragma unroll
  for (int t = 0; t < tiles; ++t) {
#pragma unroll 2
    for (int k = 0; k < tile; ++k) {
      double* line = lines[k % 2];
      if (across == k) {
#pragma unroll
        for (int i = t; i < tiles; ++i) {
          line[row(i)] = row(i) > column(t) ? held[i][t] : 0;
        }
        if (down == k) {
          pivots[column(t)] = held[t][t];
        }
      }
      __syncthreads();
      const double reciprocal = 1 / pivots[t * tile + k];
      for_tiles_from(
          t, [&](int i, int j) { held[i][j] -= line[row(i)] * (line[column(j)] * reciprocal); });
    }
  }
  for_tiles_from(0, [&](int i, int j) {
    if (row(i) >= column(j)) {
      panels.entry(item, row(i), column(j)) = held[i][j] * rsqrt(pivots[column(j)]);
    }
  });
}

/// One thread per row. Substitution keeps the factorisation backward stable,
/// which a product with the block's inverse would not.
__global__ void __launch_bounds__(default_thread_count, 3)
    substitute_rows(Tasks tasks, CholeskyPanels panels, int first_row, int end_row) {
  // By column, with reciprocals on the diagonal.
  __shared__ alignas(16) double block[panel_size][panel_size];
  const auto [item, part] = tasks.get_block_task();
  const int i = static_cast<int>(threadIdx.x % panel_size);
#pragma unroll 8
  for (int j = static_cast<int>(threadIdx.x / panel_size); j < panel_size;
       j += default_thread_count / panel_size) {
    if (i > j) {
      block[j][i] = panels.entry(item, i, j);
    }
  }
  if (threadIdx.x < panel_size) {
    block[i][i] = 1 / panels.entry(item, i, i);
  }
  __syncthreads();

  const int row = first_row + part * default_thread_count + static_cast<int>(threadIdx.x);
  if (row >= end_row) {
    return;
  }
  double* entries = &panels.entry(item, row, 0);
  const Index leading = panels.leading;
#pragma unroll 1
  for (int first = 0; first < panel_size; first += held_columns) {
    double values[held_columns];
#pragma unroll
    for (int j = 0; j < held_columns; ++j) {
      values[j] = entries[(first + j) * leading];
    }
    const auto subtract = [&](double solved, int of_column, int from) {
#pragma unroll
      for (int j = from; j < held_columns; ++j) {
        values[j] -= solved * block[of_column][first + j];
      }
    };
#pragma unroll 2  // Any more spills.
    for (int earlier = 0; earlier < first; ++earlier) {
      subtract(entries[earlier * leading], earlier, 0);
    }
#pragma unroll
    for (int j = 0; j < held_columns; ++j) {
      const double solved = values[j] * block[first + j][first + j];
      entries[(first + j) * leading] = solved;
      subtract(solved, first + j, j + 1);
    }
  }
}

/// One thread per item, here and below.
__global__ void __launch_bounds__(default_thread_count)
    write_addresses(Tasks /*tasks*/, CholeskyPanels panels, double** addresses) {
  if (const int item = static_cast<int>(blockIdx.x * default_thread_count + threadIdx.x);
      item < panels.item_count) {
    addresses[item] = &panels.entry(item, 0, 0);
  }
}

/// cuSOLVER does not say what it leaves on the diagonal after a failure.
__global__ void __launch_bounds__(default_thread_count)
    mark_failures(Tasks /*tasks*/, CholeskyPanels panels, const int* infos, int order) {
  if (const int item = static_cast<int>(blockIdx.x * default_thread_count + threadIdx.x);
      item < panels.item_count && infos[item] != 0) {
    for (int i = 0; i < order; ++i) {
      panels.entry(item, i, i) = NAN;
    }
  }
}

void launch_items(auto kernel, cudaStream_t stream, const CholeskyPanels& panels,
                  const auto&... arguments) {
  launch_kernel(kernel, stream, {panels.item_count, 1},
                {default_thread_count, default_thread_count}, panels, arguments...);
}

}  // namespace

void PanelFactoriser::factorise(const CholeskyPanels& panels) {
  cudaStream_t stream = context_.get_stream();
  if (panels.item_count < context_.get_tuning().min_cusolver_batch_size) {
    launch_blocks(factorise_blocks, stream, {panels.item_count, 1}, tile * tile, panels);
    return;
  }
  launch_items(write_addresses, stream, panels, addresses_.reserve(panels.item_count));
  check_status(cusolverDnDpotrfBatched(libraries_.get_solver(), CUBLAS_FILL_MODE_LOWER, panel_size,
                                       addresses_.data(), panels.leading,
                                       infos_.reserve(panels.item_count), panels.item_count),
               "factorising diagonal blocks");
  launch_items(mark_failures, stream, panels, infos_.data(), panel_size);
}

void PanelFactoriser::factorise_whole(const CholeskyPanels& matrices, int order) {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check_status(
      cusolverDnXpotrf_bufferSize(libraries_.get_solver(), libraries_.get_solver_options(),
                                  CUBLAS_FILL_MODE_LOWER, order, CUDA_R_64F, matrices.corner,
                                  matrices.leading, CUDA_R_64F, &device_bytes, &host_bytes),
      "sizing a Cholesky factorisation");
  device_scratch_.reserve(device_bytes);
  host_scratch_.resize(std::max(host_bytes, host_scratch_.size()));
  int* infos = infos_.reserve(matrices.item_count);
  for (int item = 0; item < matrices.item_count; ++item) {
    check_status(cusolverDnXpotrf(libraries_.get_solver(), libraries_.get_solver_options(),
                                  CUBLAS_FILL_MODE_LOWER, order, CUDA_R_64F,
                                  &matrices.entry(item, 0, 0), matrices.leading, CUDA_R_64F,
                                  device_scratch_.data(), device_scratch_.size(),
                                  host_scratch_.data(), host_scratch_.size(), infos + item),
                 "factorising a matrix");
  }
  launch_items(mark_failures, context_.get_stream(), matrices, infos, order);
}

void PanelFactoriser::substitute(const CholeskyPanels& panels, int first_row, int end_row) const {
  launch_blocks(substitute_rows, context_.get_stream(),
                {panels.item_count, divide_up(end_row - first_row, default_thread_count)},
                default_thread_count, panels, first_row, end_row);
}

}  // namespace bochner::gpu
