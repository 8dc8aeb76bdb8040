// The dimensions and memory layout of the streaming solver. The solver is written once, in terms of
// an Executor: batched operations that the CPU and the GPU each implement. Below, E is a block's
// transition in the forward direction, and its transpose in the backward direction.
//
//   ThreadGroup, run(row_count, width, body)
//       Calls body(group, item, row) for each item and row. `width` is the parallelism within a
//       row.
//   multiply(product)
//       See Product.
//   factorise_block(workspace, needs_inverse)
//       Replaces [C; V; I] by [L; V L^-T; L^-T], the last part only if `needs_inverse`.
//   prepare_block(workspace, block, direction)
//       Writes the components' rows of workspace.incoming, and zeroes the others. In the forward
//       direction, does the same for workspace.outgoing(), and writes the kernel of the direct
//       components to the lower triangle of workspace.covariance().
//   subtract_transitioned(workspace, block, direction, a, b)
//       b -= E a. Overwrites a.
//   apply_transition(workspace, block, direction, s)
//       Replaces the lower triangle of s by that of E s E'.
//   accumulate_gradient(workspace, block, w)
//       Adds to the sums of the direct components, from the lower triangle w and from
//       workspace.product. Must follow prepare_block.
#pragma once

#include <algorithm>
#include <cmath>

#include "solver/streaming/state_blocks.hpp"

namespace bochner::streaming {

/// All matrix dimensions are multiples of this.
inline constexpr int tile_size = 8;

/// The noise variance of an unobserved point: padding or a target. It is so large that the point
/// affects no other, and the point's own solution is scaled by exactly its reciprocal.
inline constexpr double unobserved_noise = 0x1p400;

/// A view of one column-major matrix per item, or of its transpose.
struct Matrix {
  double* data;
  int row_count, column_count;
  Index row_stride, column_stride;
  Index item_stride;

  [[nodiscard]] BOCHNER_HD double& operator()(int item, int row, int column) const {
    return data[item * item_stride + row * row_stride + column * column_stride];
  }
  /// Requires a view that is not transposed.
  [[nodiscard]] BOCHNER_HD double* column(int item, int index) const {
    return data + item * item_stride + index * column_stride;
  }
  [[nodiscard]] BOCHNER_HD Matrix transposed() const {
    return {data, column_count, row_count, column_stride, row_stride, item_stride};
  }
  [[nodiscard]] BOCHNER_HD Matrix slice_rows(int first, int count) const {
    return {data + first * row_stride, count, column_count, row_stride, column_stride, item_stride};
  }
  [[nodiscard]] BOCHNER_HD Matrix slice_columns(int first, int count) const {
    return {data + first * column_stride, row_count, count, row_stride, column_stride, item_stride};
  }
};

enum class Update { assign, add, subtract };

/// The structure of a product, which an executor may exploit.
enum class Structure {
  none,
  /// Only the lower triangle of the result is required.
  lower,
  /// The result is symmetric. On input, only its lower triangle need be valid.
  symmetric,
  /// The right factor is zero above its diagonal.
  triangular,
};

/// Updates `result` by left * right.
struct Product {
  Matrix result;
  Update update;
  Matrix left, right;
  Structure structure = Structure::none;
};

enum class Direction { forward, backward };

struct Plan {
  /// The number of rows of the state, and of points in a block.
  int row_count, block_size;
  int block_count;
  int component_count;
  /// The number of blocks that the tape holds. Earlier blocks are recomputed from checkpoints.
  int segment_length;

  /// The tape holds as many blocks as fit in `tape_bytes`, or more if that reduces the total memory
  /// of the tape and the checkpoints.
  Plan(int state_row_count, int points_per_block, int point_count, int max_component_count,
       double tape_bytes)
      : row_count(round_up(state_row_count, tile_size)),
        block_size(points_per_block),
        block_count(divide_up(point_count, block_size)),
        component_count(max_component_count) {
    const double doubles_per_block =
        1.0 * get_leading_dimension(row_count + block_size) * block_size;
    const double min_memory_length = std::sqrt(
        1.0 * block_count * get_leading_dimension(row_count) * row_count / doubles_per_block);
    segment_length = static_cast<int>(std::clamp<double>(
        std::max(tape_bytes / sizeof(double) / doubles_per_block, min_memory_length), 1,
        block_count));
  }

  /// An odd number of cache lines, so that the columns of a matrix map to different cache sets.
  [[nodiscard]] static constexpr int get_leading_dimension(int count) {
    return (count / tile_size | 1) * tile_size;
  }
};

/// The running sums of one item.
struct Accumulators {
  double log_determinant;
  /// The trace of W, unweighted and weighted by the noise variance of each point.
  double trace, noise_trace;
  double quadratic_form;
};

/// A block of one item's points, padded with unobserved copies of the last point.
class PointBlock {
 public:
  BOCHNER_HD PointBlock(const ProblemView& problem, int index, int size)
      : problem_(problem), first_(index * size), size_(size) {}

  [[nodiscard]] BOCHNER_HD int get_point_index(int i) const {
    return std::max(std::min(first_ + i, problem_.point_count - 1), 0);
  }
  [[nodiscard]] BOCHNER_HD bool is_padding(int i) const {
    return first_ + i >= problem_.point_count;
  }
  [[nodiscard]] BOCHNER_HD double x(int i) const { return problem_.x[get_point_index(i)]; }
  [[nodiscard]] BOCHNER_HD double error_variance(int i) const {
    return problem_.error_variance[get_point_index(i)];
  }
  [[nodiscard]] BOCHNER_HD bool is_observed(int i) const {
    return !is_padding(i) && error_variance(i) != HUGE_VAL;
  }
  /// The total noise variance of point `i`, where `common` is the kernel's noise variance.
  [[nodiscard]] BOCHNER_HD double get_noise(int i, double common) const {
    return is_observed(i) ? common + error_variance(i) : unobserved_noise;
  }
  [[nodiscard]] BOCHNER_HD double y(int i) const { return problem_.y[get_point_index(i)]; }

  [[nodiscard]] BOCHNER_HD Knots get_knots(const StateBlock& state_block,
                                           const FeatureTables& feature_tables) const {
    return {state_block, feature_tables[state_block.table_index], x(-1), x(size_ - 1)};
  }

 private:
  const ProblemView& problem_;
  int first_, size_;
};

/// A batch with its state blocks and scratch memory. Passed to the device by value.
struct StreamingWorkspace : Items {
  /// For each item, `memory` holds get_doubles_per_item() values and `item_state_blocks` holds
  /// plan.component_count elements.
  StreamingWorkspace(const Plan& sizes, const Items& items, const FeatureTables& tables,
                     const StateBlock* item_state_blocks, double* memory)
      : Items(items), plan(sizes), feature_tables(tables), state_blocks(item_state_blocks) {
    const auto allocate_matrix = [&](int row_count, int column_count) {
      const Index leading_dimension = Plan::get_leading_dimension(round_up(row_count, tile_size));
      const Matrix matrix{memory == nullptr ? nullptr : memory + double_count * batch.size,
                          row_count,
                          column_count,
                          1,
                          leading_dimension,
                          leading_dimension * column_count};
      double_count += matrix.item_stride;
      return matrix;
    };
    state = allocate_matrix(plan.row_count, plan.row_count);
    incoming = allocate_matrix(plan.row_count, plan.block_size);
    product = allocate_matrix(plan.row_count, plan.block_size);
    stack = allocate_matrix(plan.row_count + 2 * plan.block_size, plan.block_size);
    phasors = allocate_matrix(plan.block_size, 2 * plan.component_count + 1);
    diagonal = allocate_matrix(plan.block_size, 1);
    sums = allocate_matrix(3 * plan.component_count + 4, 1);
    adjoint = allocate_matrix(plan.row_count, plan.row_count);
    checkpoints = allocate_matrix(plan.row_count,
                                  plan.row_count * ((plan.block_count - 1) / plan.segment_length));
    tape = allocate_matrix(plan.row_count + plan.block_size, plan.block_size * plan.segment_length);
  }

  [[nodiscard]] static Index get_doubles_per_item(const Plan& plan) {
    return StreamingWorkspace(plan, {}, {}, nullptr, nullptr).double_count;
  }

  Plan plan;
  FeatureTables feature_tables;
  const StateBlock* state_blocks;

  /// The state S of the forward pass, and the adjoint A of the backward pass.
  Matrix state{}, adjoint{};
  /// One column per point of the block.
  Matrix incoming{}, product{}, stack{};
  /// Columns: x, then the cosines and the sines of each component.
  Matrix phasors{};
  /// The noise-free variances of the block's points, given all earlier blocks.
  Matrix diagonal{};
  Matrix sums{}, checkpoints{}, tape{};
  Index double_count = 0;

  [[nodiscard]] BOCHNER_HD Matrix covariance() const {
    return stack.slice_rows(0, plan.block_size);
  }
  [[nodiscard]] BOCHNER_HD Matrix outgoing() const {
    return stack.slice_rows(plan.block_size, plan.row_count);
  }
  /// L^-T.
  [[nodiscard]] BOCHNER_HD Matrix inverse() const {
    return stack.slice_rows(plan.block_size + plan.row_count, plan.block_size);
  }
  /// The gain G = V L^-1, stacked above C^-1.
  [[nodiscard]] BOCHNER_HD Matrix get_tape_entry(int block) const {
    return tape.slice_columns(
        (plan.block_count - 1 - block) % plan.segment_length * plan.block_size, plan.block_size);
  }

  [[nodiscard]] BOCHNER_HD PointBlock get_block(int item, int block) const {
    return {problem(item), block, plan.block_size};
  }
  [[nodiscard]] BOCHNER_HD const StateBlock& state_block(int item, int c) const {
    return state_blocks[Index{item} * plan.component_count + c];
  }
  [[nodiscard]] BOCHNER_HD double* cosines(int item, int c) const {
    return phasors.column(item, 1 + 2 * c);
  }
  [[nodiscard]] BOCHNER_HD double* sines(int item, int c) const {
    return phasors.column(item, 2 + 2 * c);
  }
  [[nodiscard]] BOCHNER_HD Accumulators& accumulators(int item) const {
    return *reinterpret_cast<Accumulators*>(sums.column(item, 0));
  }
  [[nodiscard]] BOCHNER_HD ComponentSums& component_sums(int item, int c) const {
    return reinterpret_cast<ComponentSums*>(&accumulators(item) + 1)[c];
  }
};

/// The sums of a component over the pairs with one point in a block and the other after it.
/// `products` holds the inner products of workspace.product with the features `outgoing`,
/// `outgoing_derivative` and `outgoing_lag`.
BOCHNER_HD ComponentSums compute_cross_block_sums(const StateBlock& state_block,
                                                  const ComponentSums& products) {
  return {-2 * products.value_cos, -2 * products.derivative_cos / state_block.rate,
          -2 * products.value_lag_sin / state_block.rate};
}

}  // namespace bochner::streaming
