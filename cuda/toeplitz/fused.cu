// One block per item, with the plan of the item's own problem. Its dynamic shared memory holds
//
//   workspace | coefficients | gradient | optimiser vectors or prediction rows
//
// so an optimiser step reads only the problem's arrays from device memory, and writes nothing.
#include "toeplitz/fused_executor.cuh"

#include <algorithm>
#include <utility>

#include "optimiser.cuh"
#include "runtime/launch.cuh"
#include "toeplitz/fused.hpp"
#include "toeplitz/schur_leaf.cuh"
#include "toeplitz/targets.hpp"

namespace bochner::gpu {
namespace {

using toeplitz::Plan;
using toeplitz::PredictionRows;
using toeplitz::ToeplitzWorkspace;

/// The block size depends only on the grid length, since it determines the order of summation.
constexpr int max_short_length = 128;
constexpr int short_thread_count = 128;
constexpr int max_thread_count = 256;
/// Limits a thread to 128 registers, which hold a leaf of max_leaf_depth.
constexpr int min_resident_block_count = 2;
constexpr int max_leaf_depth = 16;
/// Items are bucketed by the blocks that fit a multiprocessor's shared memory, up to this many.
constexpr int max_occupancy_class = 3;
/// Bounds a run's steps in one launch, multiplied by its grid length: 256 steps for a short series.
constexpr int max_point_steps_per_launch = 256 * max_short_length;

/// Offsets into dynamic shared memory, in doubles.
struct SharedLayout {
  int coefficients, gradient, tail;
};

BOCHNER_HD Plan make_problem_plan(const ProblemView& problem) {
  return make_fused_plan(problem.grid.length, problem.grid.length - problem.point_count,
                         problem.basis_size);
}

/// Rows after the coefficients stay aligned for 16-byte accesses.
BOCHNER_HD int pad_coefficient_count(int count) { return round_up(count, 2); }

/// In static shared memory.
struct BlockState {
  ProblemView problem;
  Plan plan;
  SharedLayout layout;
  MeanMode mean;
  Outcome outcome;
};

__device__ __forceinline__ BlockState& get_block_state() {
  __shared__ BlockState state;
  return state;
}

__device__ __forceinline__ double* get_shared_array(int offset) {
  extern __shared__ double2 dynamic_memory[];
  return reinterpret_cast<double*>(dynamic_memory) + offset;
}

/// Stages rebuild the workspace from shared memory, so that no register is live across them.
__device__ __forceinline__ ToeplitzWorkspace get_workspace() {
  static constexpr int only_problem = 0;
  BlockState& state = get_block_state();
  Plan plan = state.plan;
  plan.level_count = 0;  // As a constant, it simplifies the stages.
  const ItemBatch batch{1,
                        0,
                        state.mean,
                        &only_problem,
                        get_shared_array(state.layout.coefficients),
                        &state.outcome,
                        get_shared_array(state.layout.gradient)};
  return {plan, {batch, &state.problem}, 1, get_shared_array(0)};
}

/// A block's warps are spread over the four schedulers of a multiprocessor. The serial stages run
/// on different warps, and the narrow rows of FusedExecutor on the first, which balances them.
__device__ __forceinline__ bool is_leaf_warp() {
  return get_warp_index() == FusedBlock::count_warps() - 2;
}
__device__ __forceinline__ bool is_optimiser_warp() {
  return get_warp_index() == FusedBlock::count_warps() - 1;
}

/// Runs the smallest of a few depths that holds the leaf. The filters are not yet in use.
template <int depth>
__device__ __forceinline__ void run_leaf_of_depth(const ToeplitzWorkspace& workspace) {
  if constexpr (depth < max_leaf_depth) {
    if (depth * warp_size < workspace.plan.leaf_size) {
      run_leaf_of_depth<depth + (depth < 4 ? 2 : 4)>(workspace);
      return;
    }
  }
  run_warp_leaf({workspace, 0, 0}, reinterpret_cast<LeafBuffer<depth>*>(workspace.filters.data));
}

/// Evaluates the block's coefficients. The block must be synchronised on entry, and is on exit.
__device__ __noinline__ void evaluate_in_block() {
  const FusedExecutor executor;
  toeplitz::initialise_generators(executor, get_workspace());
  if (is_leaf_warp()) {
    run_leaf_of_depth<2>(get_workspace());
  }
  __syncthreads();
  toeplitz::sum_diagonals(executor, get_workspace());
  toeplitz::compute_gradient(executor, get_workspace());
}

__device__ __forceinline__ void initialise_block(const ProblemView& problem, MeanMode mean) {
  const Plan plan = make_problem_plan(problem);
  run_once(BlockGroup{}, [&] {
    const auto offset = static_cast<int>(ToeplitzWorkspace::count_item_doubles(plan));
    const int stride = pad_coefficient_count(problem.get_coefficient_count());
    get_block_state() = {problem, plan, {offset, offset + stride, offset + 2 * stride}, mean, {}};
  });
}

/// Evaluates one item of a batch, and stores its outcome.
__device__ __forceinline__ void evaluate_item(const Items& items, int item) {
  const BlockState& state = get_block_state();
  const BlockGroup group;
  initialise_block(items.problem(item), items.batch.mean);
  group.for_each(state.problem.get_coefficient_count(), [&](int i) {
    get_shared_array(state.layout.coefficients)[i] = items.coefficients(item).data[i];
  });
  evaluate_in_block();
  run_once(group, [&] { items.batch.outcome[item] = state.outcome; });
}

__global__ void __launch_bounds__(max_thread_count, min_resident_block_count)
    evaluate_items(Tasks tasks, const __grid_constant__ Items items) {
  const int item = tasks.get_block_task().item;
  const BlockState& state = get_block_state();
  evaluate_item(items, item);
  BlockGroup{}.for_each(state.problem.get_coefficient_count(), [&](int i) {
    items.gradient(item).data[i] = get_shared_array(state.layout.gradient)[i];
  });
}

__global__ void __launch_bounds__(max_thread_count, 1)
    predict_items(Tasks tasks, const __grid_constant__ Items items,
                  const toeplitz::TargetRunsView* targets) {
  const int item = tasks.get_block_task().item;
  const BlockState& state = get_block_state();
  evaluate_item(items, item);
  if (state.outcome.status == Status::ok) {
    const FusedExecutor executor;
    toeplitz::predict_targets(
        executor, get_workspace(),
        {make_prediction_plan(state.plan), get_shared_array(state.layout.tail)}, targets[item]);
  }
}

__device__ __forceinline__ DeviceRun& get_block_run() {
  __shared__ alignas(DeviceRun) std::byte storage[sizeof(DeviceRun)];
  return *reinterpret_cast<DeviceRun*>(storage);
}

__device__ __forceinline__ OptimiserVectors get_block_vectors() {
  const BlockState& state = get_block_state();
  return {get_shared_array(state.layout.tail), state.problem.parameter_count};
}

/// One warp applies the block's evaluation, if it has one, and writes the next coefficients.
__device__ __noinline__ void step_block_run(bool has_result) {
  const BlockState& state = get_block_state();
  if (has_result) {
    complete_step(state.problem, state.outcome, get_shared_array(state.layout.gradient),
                  get_block_run(), get_block_vectors());
  }
  if (get_block_run().is_active()) {
    propose_step(WarpGroup{}, state.problem, get_block_vectors(),
                 get_shared_array(state.layout.coefficients));
  }
}

__global__ void __launch_bounds__(max_thread_count, min_resident_block_count)
    advance_runs(Tasks /*tasks*/, const __grid_constant__ RunBatch batch) {
  const BlockState& state = get_block_state();
  const BlockGroup group;
  DeviceRun& run = get_block_run();
  initialise_block(batch.problems[batch.problem[blockIdx.x]], MeanMode::fitted);
  run_once(group, [&] { run = batch.runs[blockIdx.x]; });
  load_vectors(group, state.problem, run, get_block_vectors());
  for (int step = 0;; ++step) {
    if (is_optimiser_warp()) {
      step_block_run(step > 0);
    }
    __syncthreads();
    if (!run.is_active() ||
        step * max(state.plan.length, max_short_length) >= max_point_steps_per_launch) {
      break;
    }
    evaluate_in_block();
  }
  const OptimiserVectors vectors = get_block_vectors();
  store_position(group, run, vectors);
  if (run.state.is_running()) {
    group.for_each(static_cast<int>(OptimiserVectors::count_doubles(vectors.size)),
                   [&](int i) { run.output_vectors[i] = vectors.data[i]; });
  }
  run_once(group, [&] { batch.runs[blockIdx.x] = run; });
}

/// Increases with each of the extents.
std::size_t count_shared_bytes(const Extents& extents, Operation operation) {
  const Plan plan = make_fused_plan(extents.grid_length, extents.gap_count, extents.basis_size);
  Index double_count = ToeplitzWorkspace::count_item_doubles(plan) +
                       2 * pad_coefficient_count(extents.coefficient_count);
  if (operation == Operation::advance) {
    double_count += OptimiserVectors::count_doubles(extents.parameter_count);
  } else if (operation == Operation::predict) {
    double_count += PredictionRows::count_doubles(make_prediction_plan(plan));
  }
  return double_count * sizeof(double);
}

std::size_t count_shared_bytes(const ProblemView& problem, Operation operation) {
  Extents extents;
  extents.include(problem);
  return count_shared_bytes(extents, operation);
}

/// SizeClass::length_class is the block size, and width_class the resident block count.
class FusedToeplitzSolver final : public DeviceSolver {
 public:
  using DeviceSolver::DeviceSolver;

  [[nodiscard]] SizeClass classify(const ProblemView& problem, Operation operation,
                                   int /*target_count*/) const override {
    const bool is_short = problem.grid.length <= max_short_length;
    int block_count = is_short ? max_occupancy_class : min_resident_block_count;
    while (block_count > 1 &&
           count_shared_bytes(problem, operation) > get_byte_limit(block_count)) {
      --block_count;
    }
    return {0, is_short ? short_thread_count : max_thread_count, block_count};
  }

  [[nodiscard]] std::size_t count_item_bytes(const BucketShape& /*shape*/) const override {
    return 0;
  }
  void check_memory(const ProblemView& /*problem*/) const override {}

  void evaluate(const BucketShape& shape, const Items& items) override {
    launch_bucket(evaluate_items, shape, Operation::evaluate, items.batch.size, items);
  }

  void predict(const BucketShape& shape, const PredictionBatch& batch) override {
    Transfers& transfers = get_context().get_transfers();
    const auto views = transfers.stage<toeplitz::TargetRunsView>(batch.requests.size());
    for (std::size_t i = 0; i < batch.requests.size(); ++i) {
      const Prediction& request = *batch.requests[i];
      const ProblemView problem = request.problem->get_view();
      const toeplitz::TargetRuns runs =
          group_targets(problem, make_prediction_plan(make_problem_plan(problem)), request.targets);
      views.host[i] = stage_targets(transfers, request.targets, runs, batch.results[i]);
      views.host[i].runs = transfers.upload<toeplitz::TargetRun>(runs.runs);
    }
    transfers.flush();
    launch_bucket(predict_items, shape, Operation::predict, batch.items.batch.size, batch.items,
                  views.device);
  }

  void advance(const BucketShape& shape, const RunBatch& batch) override {
    launch_bucket(advance_runs, shape, Operation::advance, batch.size, batch);
  }

 private:
  /// The dynamic shared memory of each of `block_count` resident blocks.
  [[nodiscard]] std::size_t get_byte_limit(int block_count) const {
    constexpr int overhead_per_block = 2048;  // Static and reserved shared memory.
    return (get_context().get_max_shared_bytes() + overhead_per_block) / block_count -
           overhead_per_block;
  }

  void launch_bucket(auto kernel, const BucketShape& shape, Operation operation, int item_count,
                     const auto&... arguments) const {
    // Both terms are upper bounds on every item's need.
    const std::size_t shared_bytes = std::min(count_shared_bytes(shape.extents, operation),
                                              get_byte_limit(shape.size_class.width_class));
    set_max_shared_bytes(kernel, get_context().get_max_shared_bytes());
    launch_kernel(kernel, get_context().get_stream(), {item_count, 1},
                  {1, shape.size_class.length_class, shared_bytes}, arguments...);
  }
};

}  // namespace

bool fits_fused_toeplitz_solver(const Context& context, const ProblemView& problem,
                                Operation operation) {
  return problem.grid.length <=
             std::min(context.get_tuning().max_fused_point_count, max_leaf_depth * warp_size) &&
         std::cmp_less_equal(count_shared_bytes(problem, operation),
                             context.get_max_shared_bytes());
}

std::unique_ptr<DeviceSolver> make_fused_toeplitz_solver(Context& context) {
  return std::make_unique<FusedToeplitzSolver>(context);
}

}  // namespace bochner::gpu
