#include "streaming/state_blocks.hpp"

#include "runtime/block.cuh"
#include "runtime/launch.cuh"
#include "stationary/tile.cuh"

namespace bochner::gpu {
namespace {

using streaming::Direction;
using streaming::FeatureTable;
using streaming::Knots;
using streaming::Matrix;
using streaming::max_feature_count;
using streaming::StateBlock;

constexpr int state_block_thread_count = 256;
constexpr int max_block_size = 512;

/// Where each point of a block lies among a state block's knots, for all threads of a thread block.
__device__ const Knots::Location* locate_points(const DeviceStreamingWorkspace& workspace, int item,
                                                int block, const StateBlock& state_block) {
  __shared__ Knots::Location locations[max_block_size];
  const streaming::PointBlock points = workspace.get_block(item, block);
  const Knots knots = points.get_knots(state_block, workspace.feature_tables);
  BlockGroup{}.for_each(workspace.plan.block_size,
                        [&](int i) { locations[i] = knots.locate_point(points.x(i)); });
  return locations;
}

/// The pairs within a block, whose padding repeats the last point.
__device__ Pairs get_block_pairs(const DeviceStreamingWorkspace& workspace, int item, int block,
                                 WarpTile tile) {
  const ProblemView& problem = workspace.problem(item);
  const int first = min(block * workspace.plan.block_size, problem.point_count - 1);
  const Side side{problem.point_count - first,
                  problem.x + first,
                  nullptr,
                  0,
                  workspace.get_phasors(item, 0),
                  static_cast<int>(workspace.phasors.column_stride)};
  return {tile, side, side};
}

__global__ void __launch_bounds__(default_thread_count)
    write_components(Tasks tasks, const __grid_constant__ DeviceStreamingWorkspace workspace) {
  if (const int item = tasks.get_warp_task().item; item < tasks.item_count) {
    WarpGroup().for_each(workspace.problem(item).component_count, [&](int c) {
      const StateBlock& state_block = workspace.state_block(item, c);
      const Envelope envelope = workspace.problem(item).envelopes[c];
      Profile profile = make_profile(envelope, state_block.rate);
      profile.cutoff_distance = state_block.is_direct ? profile.cutoff_distance : -1;
      workspace.components(item)[c] = {profile, workspace.coefficients(item).variance(c),
                                       envelope == Envelope::gaussian};
    });
  }
}

/// The rows of the state that no state block has.
__device__ void clear_other_rows(const DeviceStreamingWorkspace& workspace, int item) {
  const ProblemView& problem = workspace.problem(item);
  const int before = streaming::first_basis_row + problem.basis_size;
  const int last = problem.component_count - 1;
  const int used_row_count = last < 0
                                 ? 0
                                 : workspace.state_block(item, last).first_row +
                                       workspace.state_block(item, last).get_row_count() - before;
  BlockGroup{}.for_each(
      workspace.plan.block_size, workspace.plan.row_count - used_row_count, [&](int i, int other) {
        const int row = other < before ? other : other + used_row_count;
        workspace.incoming.column(item, i)[row] = workspace.outgoing().column(item, i)[row] = 0;
      });
}

/// One block per state block, and one more per item for the other rows.
__global__ void __launch_bounds__(state_block_thread_count)
    write_features(Tasks tasks, const __grid_constant__ DeviceStreamingWorkspace workspace,
                   int block, Direction direction) {
  const Task task = tasks.get_block_task();
  const int item = task.item;
  const Coefficients at = workspace.coefficients(item);
  if (task.part >= at.component_count) {
    if (task.part == at.component_count) {
      clear_other_rows(workspace, item);
    }
    return;
  }
  const StateBlock state_block = workspace.state_block(item, task.part);
  const FeatureTable feature_table = workspace.feature_tables[state_block.table_index];
  const streaming::PointBlock points = workspace.get_block(item, block);
  Phasor* phasors = workspace.get_phasors(item, task.part);
  const BlockGroup group;
  group.for_each(workspace.plan.block_size,
                 [&](int i) { phasors[i] = compute_phasor(at.frequency(task.part), points.x(i)); });
  const Knots::Location* locations = locate_points(workspace, item, block, state_block);
  const double variance = at.variance(task.part);
  group.for_each(workspace.plan.block_size, state_block.feature_count, [&](int i, int k) {
    const Knots::Location location = locations[i];
    const Phasor phasor = phasors[i];
    const auto write = [&](const Matrix& matrix, double value) {
      double* entry = matrix.column(item, i) + state_block.first_row + k;
      entry[0] = value * phasor.cos;
      if (state_block.part_count == 2) {
        entry[state_block.feature_count] = value * phasor.sin;
      }
    };
    write(workspace.incoming, feature_table.evaluate_feature(streaming::incoming, location.incoming,
                                                             location.offset, k));
    if (direction == Direction::forward) {
      write(workspace.outgoing(),
            state_block.is_direct
                ? variance * feature_table.evaluate_feature(streaming::outgoing, location.outgoing,
                                                            -location.offset, k)
                : 0);
    }
  });
}

/// One warp per tile, here and below.
__global__ void __launch_bounds__(default_thread_count, 3)
    fill_block(Tasks tasks, const __grid_constant__ DeviceStreamingWorkspace workspace, int block) {
  const Task task = tasks.get_warp_task();
  if (task.item >= tasks.item_count) {
    return;
  }
  const WarpTile tile = WarpTile::from_triangle_index(task.part);
  TileValues values = {};
  add_components(workspace.components(task.item), workspace.problem(task.item).component_count,
                 get_block_pairs(workspace, task.item, block, tile), values);
  for_each_entry([&](int i, int j) {
    workspace.stack.column(task.item, tile.column(j))[tile.row(i)] = values[i][j];
  });
}

__global__ void __launch_bounds__(default_thread_count, 3)
    sum_within_block(Tasks tasks, const __grid_constant__ DeviceStreamingWorkspace workspace,
                     int block, Matrix w) {
  const Task task = tasks.get_warp_task();
  if (task.item >= tasks.item_count) {
    return;
  }
  const int components = workspace.problem(task.item).component_count;
  ComponentSums* sums = workspace.parts(task.item, task.part);
  WarpGroup().for_each(components, [&](int c) { sums[c] = {}; });
  const WarpTile tile = WarpTile::from_triangle_index(task.part);
  TileValues weights;
  for_each_entry(
      [&](int i, int j) { weights[i][j] = 2 * w.column(task.item, tile.column(j))[tile.row(i)]; });
  add_sums(workspace.components(task.item), components,
           get_block_pairs(workspace, task.item, block, tile), weights, Decay(), sums);
}

/// One block per state block. It also reduces the sums of the tiles.
__global__ void __launch_bounds__(state_block_thread_count)
    sum_beyond_block(Tasks tasks, const __grid_constant__ DeviceStreamingWorkspace workspace,
                     int block) {
  const Task task = tasks.get_block_task();
  const int item = task.item;
  const int c = task.part;
  if (c >= workspace.problem(item).component_count || !workspace.state_block(item, c).is_direct) {
    return;
  }
  const StateBlock state_block = workspace.state_block(item, c);
  const FeatureTable feature_table = workspace.feature_tables[state_block.table_index];
  const Knots::Location* locations = locate_points(workspace, item, block, state_block);
  const BlockGroup group;
  ComponentSums local_sums{};
  group.for_each(workspace.plan.block_size, state_block.feature_count, [&](int i, int k) {
    const double* entry = workspace.product.column(item, i) + state_block.first_row + k;
    const Phasor turned =
        Phasor{entry[0], state_block.part_count == 2 ? entry[state_block.feature_count] : 0}.minus(
            workspace.get_phasors(item, c)[i]);
    const auto feature = [&](streaming::FeatureKind table) {
      return feature_table.evaluate_feature(table, locations[i].outgoing, -locations[i].offset, k);
    };
    local_sums += {turned.cos * feature(streaming::outgoing),
                   turned.cos * feature(streaming::outgoing_derivative),
                   turned.sin * feature(streaming::outgoing_lag)};
  });
  local_sums = compute_cross_block_sums(state_block, local_sums);
  group.for_each(workspace.count_block_tiles(),
                 [&](int tile) { local_sums += workspace.parts(item, tile)[c]; });
  const ComponentSums sums{group.reduce_sum(local_sums.value_cos),
                           group.reduce_sum(local_sums.derivative_cos),
                           group.reduce_sum(local_sums.value_lag_sin)};
  run_once(group, [&] { workspace.component_sums(item, c) += sums; });
}

using Transition = double[max_feature_count][max_feature_count];

/// A thread holds a row's entries of one part, padded with zeros to `width`.
template <int width>
__device__ __forceinline__ void apply_row_transitions(const Transition& transition, int features,
                                                      Matrix part, int item) {
  BlockGroup{}.for_each(part.row_count, [&](int row) {
    double* entries = &part(item, row, 0);
    double before[width];
#pragma unroll
    for (int k = 0; k < width; ++k) {
      before[k] = k < features ? entries[k * part.column_stride] : 0;
    }
#pragma unroll 2
    for (int j = 0; j < features; ++j) {
      double sum = 0;
#pragma unroll
      for (int k = 0; k < width; ++k) {
        sum += before[k] * transition[j][k];
      }
      entries[j * part.column_stride] = sum;
    }
  });
}

/// One block for the cosine or the sine part of each state block.
__global__ void __launch_bounds__(default_thread_count)
    apply_part_transitions(Tasks tasks, const __grid_constant__ DeviceStreamingWorkspace workspace,
                           int block, Direction direction, Matrix matrix) {
  __shared__ alignas(16) Transition transition;
  const auto [item, part] = tasks.get_block_task();
  if (part / 2 >= workspace.problem(item).component_count) {
    return;
  }
  const StateBlock state_block = workspace.state_block(item, part / 2);
  const int passed = workspace.get_block(item, block)
                         .get_knots(state_block, workspace.feature_tables)
                         .get_transition_index();
  const int features = state_block.feature_count;
  if (passed == 0 || features == 0 || part % 2 >= state_block.part_count) {
    return;
  }
  const FeatureTable& feature_table = workspace.feature_tables[state_block.table_index];
  BlockGroup{}.for_each(features * max_feature_count, [&](int entry) {
    const int j = entry / max_feature_count;
    const int k = entry % max_feature_count;
    transition[j][k] =
        k >= features ? 0
                      : (direction == Direction::forward ? feature_table.transition(passed, j, k)
                                                         : feature_table.transition(passed, k, j));
  });
  const Matrix columns =
      matrix.slice_columns(state_block.first_row + part % 2 * features, features);
  if (features <= 4) {
    apply_row_transitions<4>(transition, features, columns, item);
  } else if (features <= 12) {
    apply_row_transitions<12>(transition, features, columns, item);
  } else {
    apply_row_transitions<max_feature_count>(transition, features, columns, item);
  }
}

}  // namespace

void prepare_state_blocks(cudaStream_t stream, const DeviceStreamingWorkspace& workspace) {
  launch_warps(write_components, stream, {workspace.batch.size, 1}, workspace);
}

void queue_block_preparation(cudaStream_t stream, const DeviceStreamingWorkspace& workspace,
                             int block, Direction direction) {
  launch_blocks(write_features, stream, {workspace.batch.size, workspace.plan.component_count + 1},
                state_block_thread_count, workspace, block, direction);
  if (direction == Direction::forward) {
    launch_warps(fill_block, stream, {workspace.batch.size, workspace.count_block_tiles()},
                 workspace, block);
  }
}

void queue_block_gradient(cudaStream_t stream, const DeviceStreamingWorkspace& workspace, int block,
                          Matrix w) {
  launch_warps(sum_within_block, stream, {workspace.batch.size, workspace.count_block_tiles()},
               workspace, block, w);
  launch_blocks(sum_beyond_block, stream, {workspace.batch.size, workspace.plan.component_count},
                state_block_thread_count, workspace, block);
}

void apply_column_transition(cudaStream_t stream, const DeviceStreamingWorkspace& workspace,
                             int block, Direction direction, Matrix matrix) {
  launch_blocks(apply_part_transitions, stream,
                {workspace.batch.size, 2 * workspace.plan.component_count}, default_thread_count,
                workspace, block, direction, matrix);
}

}  // namespace bochner::gpu
