#include "dense/gsm.hpp"

#include "dense/tile.cuh"
#include "runtime/launch.cuh"

namespace bochner::gpu {
namespace {

__device__ int count_gsm_components(const Chunk& chunk, int item) {
  return chunk.problem(item).gsm_component_count;
}

__device__ GsmComponent get_gsm_component(const Chunk& chunk, int item, int d) {
  return chunk.problem(item).get_gsm_component(chunk.coefficients(item).data, d);
}

/// The warp writes a gsm component's points, with zero phasors in the padding, and returns its
/// cutoff distance.
__device__ double write_gsm_points(GsmComponent at, const Side& side, int first_row, int padded,
                                   GsmPoint* points) {
  const double largest_v = WarpGroup().max(padded, [&](int i) {
    const int real = min(i, side.count - 1);
    const auto drift = [&](const double* drifts, int row, int orders) {
      double sum = 0;
      for (int k = 0; k < orders; ++k) {
        sum += drifts[k] * side.get_basis(first_row + row + k, real);
      }
      return sum;
    };
    const double growth = drift(&at.amplitude_drift(0), 0, amplitude_drift_count);
    const double widening = drift(&at.bandwidth_drift(0), 0, bandwidth_drift_count);
    const double x = side.x[real];
    const Phasor phasor =
        make_phasor(compute_phase(at.frequency(), x) +
                    drift(&at.frequency_drift(0), first_phase_row, frequency_drift_count));
    const double u = i == real ? exp(growth - widening / 2) : 0;
    const double v = exp(-2 * widening) / 2;
    points[i] = {{u * phasor.cos, u * phasor.sin}, x, v};
    return v;
  });
  return at.profile().cutoff_distance * sqrt(2 * largest_v);
}

/// A gsm component on the pairs of a tile. The names are those of compute_gsm_derivative.
class GsmPairs {
 public:
  struct Pair {
    double t, q, envelope;
    Phasor phase;
  };

  __device__ GsmPairs(GsmComponent at, Decay decay)
      : decay_(decay), square_(at.profile().decay2 * Decay::steps_per_unit) {}

  [[nodiscard]] __device__ __forceinline__ Pair get_pair(const GsmPoint& a,
                                                         const GsmPoint& b) const {
    const double lag = a.x - b.x;
    const double root = compute_inverse_root(a.v + b.v);
    const double t = root * root;
    const double q = lag * lag * t;
    return {t, q, root * decay_(q, square_), a.phasor.minus(b.phasor)};
  }

 private:
  /// Without the library's branch for zeros, infinities and subnormal numbers, which v never is.
  __device__ __forceinline__ static double compute_inverse_root(double value) {
    double guess = 0;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(value));
    const double error = fma(-value * guess, guess, 1);
    return fma(fma(0.375, error, 0.5), guess * error, guess);
  }

  Decay decay_;
  double square_;
};

__device__ __forceinline__ void add_gsm_component(GsmComponent at, Decay decay, WarpTile tile,
                                                  const GsmPoint* rows, const GsmPoint* columns,
                                                  TileValues& values) {
  const GsmPairs pairs(at, decay);
  const double variance = at.variance();
  GsmPoint down[lane_span];
  GsmPoint across[lane_span];
#pragma unroll
  for (int i = 0; i < lane_span; ++i) {
    down[i] = rows[tile.row(i)];
    down[i].phasor = {variance * down[i].phasor.cos, variance * down[i].phasor.sin};
    across[i] = columns[tile.column(i)];
  }
  for_each_entry([&](int i, int j) {
    const GsmPairs::Pair pair = pairs.get_pair(down[i], across[j]);
    values[i][j] += pair.envelope * pair.phase.cos;
  });
}

/// Whether a gsm component is within its cutoff distance of a tile of the triangle, whose points
/// ascend.
__device__ bool is_within_cutoff(const Chunk& chunk, int item, int d, WarpTile tile) {
  const GsmPoint* points = chunk.get_gsm_points(item, d);
  return !(points[tile.first_row].x - points[tile.first_column + tile_column_count - 1].x >
           chunk.get_gsm_cutoff_distance(item, d));
}

/// One warp per gsm component.
__global__ void __launch_bounds__(default_thread_count)
    prepare_gsm_points(Tasks tasks, Chunk chunk) {
  const auto [item, d] = tasks.get_warp_task();
  if (item >= tasks.item_count || d >= count_gsm_components(chunk, item)) {
    return;
  }
  const double cutoff_distance =
      write_gsm_points(get_gsm_component(chunk, item, d), get_data_side(chunk, item),
                       chunk.problem(item).basis_size, chunk.size, chunk.get_gsm_points(item, d));
  if (get_lane() == 0) {
    chunk.get_gsm_cutoff_distance(item, d) = cutoff_distance;
  }
}

/// One warp per tile.
__global__ void __launch_bounds__(default_thread_count, 3) add_gsm_tiles(Tasks tasks, Chunk chunk) {
  const Task task = tasks.get_warp_task();
  const int item = task.item;
  const WarpTile tile = WarpTile::from_triangle_index(task.part);
  if (item >= tasks.item_count || tile.first_row >= chunk.problem(item).point_count) {
    return;
  }
  const Decay decay;
  TileValues values = {};
  for (int d = 0; d < count_gsm_components(chunk, item); ++d) {
    if (is_within_cutoff(chunk, item, d, tile)) {
      const GsmPoint* points = chunk.get_gsm_points(item, d);
      add_gsm_component(get_gsm_component(chunk, item, d), decay, tile, points, points, values);
    }
  }
  for_each_entry([&](int i, int j) {
    const double sum = chunk.entry(item, tile.row(i), tile.column(j)) += values[i][j];
    if (tile.row(i) == tile.column(j)) {
      chunk.diagonal(item)[tile.row(i)] = sum;
    }
  });
}

/// One point's sums over its pairs.
struct PointSums {
  double size = 0, width = 0, turn = 0;
};

/// One lane's sums for compute_gsm_derivative.
class GsmSums {
 public:
  __device__ __forceinline__ GsmSums(const Chunk& chunk, int item, int d)
      : weights_(chunk, item),
        points_(chunk.get_gsm_points(item, d)),
        table_(chunk.problem(item).get_drift_table()),
        count_(chunk.problem(item).point_count),
        pairs_(get_gsm_component(chunk, item, d), Decay()),
        square_rate_(2 * get_gsm_component(chunk, item, d).profile().decay2) {}

  __device__ __forceinline__ void add(WarpTile tile) {
    GsmPoint down[lane_span];
    PointSums rows[lane_span];
#pragma unroll
    for (int i = 0; i < lane_span; ++i) {
      down[i] = points_[tile.row(i)];
    }
#pragma unroll 1
    for (int j = 0; j < lane_span; ++j) {
      const GsmPoint across = points_[tile.column(j)];
      PointSums column;
#pragma unroll
      for (int i = 0; i < lane_span; ++i) {
        const GsmPairs::Pair pair = pairs_.get_pair(down[i], across);
        const double weighted = weights_(tile.row(i), tile.column(j)) * pair.envelope;
        const double size = weighted * pair.phase.cos;
        const double width = size * (pair.t * fma(square_rate_, pair.q, -1));
        const double turn = weighted * pair.phase.sin;
        sums().rate() += size * pair.q;
        rows[i] = {rows[i].size + size, rows[i].width + width, rows[i].turn - turn};
        column = {column.size + size, column.width + width, column.turn + turn};
      }
      add_point(tile.column(j), across, column);
    }
#pragma unroll
    for (int i = 0; i < lane_span; ++i) {
      add_point(tile.row(i), down[i], rows[i]);
    }
  }

  /// Folded weights are twice those that compute_gsm_derivative speaks of.
  __device__ __forceinline__ void write_to(double* sums) const {
#pragma unroll
    for (int i = 0; i < gsm_coefficient_count; ++i) {
      const double sum = warp_sum(sums_[i]);
      if (get_lane() == 0) {
        sums[i] = sum / 2;
      }
    }
  }

 private:
  __device__ __forceinline__ GsmComponentView<double> sums() { return {sums_}; }

  __device__ __forceinline__ void add_point(int index, const GsmPoint& point,
                                            PointSums point_sums) {
    const double* table = table_ + min(index, count_ - 1);  // The padding contributes 0.
    sums().variance() += point_sums.size;
    sums().frequency() += point_sums.turn * point.x;
#pragma unroll
    for (int k = 0; k < frequency_drift_count; ++k) {
      sums().frequency_drift(k) += point_sums.turn * table[(first_phase_row + k) * count_];
    }
    const double widening = point_sums.size / 2 + point.v * point_sums.width;
#pragma unroll
    for (int k = 0; k < amplitude_drift_count; ++k) {
      const double shape = table[k * count_];
      sums().amplitude_drift(k) += point_sums.size * shape;
      if (k < bandwidth_drift_count) {
        sums().bandwidth_drift(k) += widening * shape;
      }
    }
  }

  FoldedWeights weights_;
  const GsmPoint* points_;
  const double* table_;
  int count_;
  GsmPairs pairs_;
  double square_rate_;
  double sums_[gsm_coefficient_count] = {};
};

/// Each warp processes a strided set of tiles, for one gsm component.
__global__ void __launch_bounds__(default_thread_count, 2) sum_gsm_tiles(Tasks tasks, Chunk chunk) {
  const Task task = tasks.get_warp_task();
  const int item = task.item;
  const int d = task.part / chunk.gsm_warp_count;
  if (item >= tasks.item_count || d >= count_gsm_components(chunk, item)) {
    return;
  }
  const int part = task.part % chunk.gsm_warp_count;
  const auto tile_count =
      static_cast<int>(count_tiles(round_up(chunk.problem(item).point_count, tile_row_count)));
  GsmSums sums(chunk, item, d);
  for (int index = part; index < tile_count; index += chunk.gsm_warp_count) {
    if (const WarpTile tile = WarpTile::from_triangle_index(index);
        is_within_cutoff(chunk, item, d, tile)) {
      sums.add(tile);
    }
  }
  sums.write_to(chunk.get_gsm_sums(item, d, part));
}

/// One warp per gsm component, and one lane per coefficient.
__global__ void __launch_bounds__(default_thread_count) reduce_gsm_tiles(Tasks tasks, Chunk chunk) {
  const auto [item, d] = tasks.get_warp_task();
  if (item >= tasks.item_count || d >= count_gsm_components(chunk, item) ||
      get_lane() >= gsm_coefficient_count) {
    return;
  }
  double sum = 0;
  for (int part = 0; part < chunk.gsm_warp_count; ++part) {
    sum += chunk.get_gsm_sums(item, d, part)[get_lane()];
  }
  chunk.problem(item).get_gsm_component(chunk.gradient(item).data, d).data[get_lane()] =
      compute_gsm_derivative(get_gsm_component(chunk, item, d), get_lane(), sum);
}

/// One warp per gsm component.
__global__ void __launch_bounds__(default_thread_count)
    prepare_gsm_targets(Tasks tasks, Factor factor, TargetChunk chunk) {
  const auto [item, d] = tasks.get_warp_task();
  if (item >= tasks.item_count || d >= count_gsm_components(factor, item)) {
    return;
  }
  if (const Side targets = get_target_side(factor, chunk, item); targets.count > 0) {
    write_gsm_points(get_gsm_component(factor, item, d), targets, factor.problem(item).basis_size,
                     chunk.width, chunk.get_gsm_points(factor, item, d));
  }
}

/// One warp per tile.
__global__ void __launch_bounds__(default_thread_count, 3)
    add_gsm_cross_tiles(Tasks tasks, Factor factor, TargetChunk chunk) {
  const Task task = tasks.get_warp_task();
  const int item = task.item;
  const WarpTile tile = get_cross_tile(factor, task.part);
  if (item >= tasks.item_count || chunk.first + tile.first_column >= chunk.targets[item].count) {
    return;
  }
  const Decay decay;
  TileValues values = {};
  for (int d = 0; d < count_gsm_components(factor, item); ++d) {
    add_gsm_component(get_gsm_component(factor, item, d), decay, tile,
                      factor.get_gsm_points(item, d), chunk.get_gsm_points(factor, item, d),
                      values);
  }
  for_each_entry([&](int i, int j) {
    chunk.get_covariances(factor, item, tile.column(j))[tile.row(i)] += values[i][j];
  });
}

}  // namespace

void add_gsm_covariances(cudaStream_t stream, const Chunk& chunk) {
  const int items = chunk.batch.size;
  launch_warps(prepare_gsm_points, stream, {items, chunk.max_gsm_component_count}, chunk);
  launch_warps(add_gsm_tiles, stream, {items, static_cast<int>(count_tiles(chunk.size))}, chunk);
}

void sum_gsm_gradients(cudaStream_t stream, const Chunk& chunk) {
  const int items = chunk.batch.size;
  launch_warps(sum_gsm_tiles, stream, {items, chunk.max_gsm_component_count * chunk.gsm_warp_count},
               chunk);
  launch_warps(reduce_gsm_tiles, stream, {items, chunk.max_gsm_component_count}, chunk);
}

void add_gsm_cross_covariances(cudaStream_t stream, const Factor& factor,
                               const TargetChunk& chunk) {
  launch_warps(prepare_gsm_targets, stream, {factor.batch.size, factor.max_gsm_component_count},
               factor, chunk);
  launch_warps(add_gsm_cross_tiles, stream, {factor.batch.size, count_cross_tiles(factor, chunk)},
               factor, chunk);
}

}  // namespace bochner::gpu
