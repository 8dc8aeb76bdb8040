// The Toeplitz solver for any size: plans its memory, and runs the stages over each chunk of a
// bucket.
#include "toeplitz/solver.hpp"

#include <map>
#include <optional>

#include "solver/toeplitz/predict.hpp"
#include "toeplitz/executor.cuh"
#include "toeplitz/shared_memory.hpp"
#include "toeplitz/targets.hpp"

namespace bochner::gpu {
namespace {

using toeplitz::Plan;
using toeplitz::PredictionRows;
using toeplitz::ToeplitzWorkspace;

/// Far above what saturates the GPU.
constexpr int max_chunk_size = 1 << 15;
/// Shorter series, and those with fewer columns, share a size class.
constexpr int min_class_length = 64;
constexpr int min_class_column_count = 8;

/// The sizes of a bucket.
struct BucketPlan {
  Plan plan;
  bool uses_shared_memory;
  int component_count;

  [[nodiscard]] MemoryDemand describe_demand() const {
    return {"toeplitz", plan.length, "grid points", 1};
  }
};

struct ChunkArrays {
  double* workspace;
  ComponentSums* lag_scratch;
  std::span<double> fft_scratch;
};

ChunkArrays lay_out(Layout& layout, const BucketPlan& bucket, Index slot_count) {
  const Plan& plan = bucket.plan;
  const int max_row_count =
      std::max(2 * (plan.basis_size + 2), PredictionRows::count_products(plan));
  const Index fft_size =
      bucket.uses_shared_memory ? 0 : 2 * slot_count * max_row_count * plan.get_full_size();
  return {layout.allocate<double>(slot_count * ToeplitzWorkspace::count_item_doubles(plan)),
          layout.allocate<ComponentSums>(
              slot_count * count_lag_partial_sums(plan.length, bucket.component_count)),
          {layout.allocate<double>(fft_size), static_cast<std::size_t>(fft_size)}};
}

class ToeplitzSolver final : public DeviceSolver {
 public:
  explicit ToeplitzSolver(Context& context) : DeviceSolver(context), transforms_(context) {}

  [[nodiscard]] SizeClass classify(const ProblemView& problem, Operation /*operation*/,
                                   int /*target_count*/) const override {
    const int column_count = problem.grid.length - problem.point_count + problem.basis_size + 2;
    return {0, get_logarithmic_class(problem.grid.length, min_class_length),
            get_logarithmic_class(column_count, min_class_column_count)};
  }

  [[nodiscard]] std::size_t count_item_bytes(const BucketShape& shape) const override {
    return Layout::measure([&](Layout& layout) { lay_out(layout, make_plan(shape.extents), 1); });
  }

  void check_memory(const ProblemView& problem) const override {
    const BucketShape shape = get_shape(problem);
    get_context().get_workspace().check_item(count_item_bytes(shape),
                                             make_plan(shape.extents).describe_demand());
  }

  void evaluate(const BucketShape& shape, const Items& items) override {
    Workspace& memory = get_context().get_workspace();
    const BucketPlan bucket = make_plan(shape.extents);
    const int item_count = items.batch.size;
    const int chunk_size = std::min(item_count, max_chunk_size);
    const int slot_count = memory.reserve_chunk(
        bucket.uses_shared_memory ? chunk_size : choose_slot_count(bucket.plan, chunk_size),
        [&](Layout& layout, int count) { lay_out(layout, bucket, count); },
        bucket.describe_demand());
    for (int first = 0; first < item_count; first += slot_count) {
      const int count = std::min(slot_count, item_count - first);
      Layout layout = memory.make_layout();
      const ChunkArrays arrays = lay_out(layout, bucket, slot_count);
      StagedExecutor executor = make_executor(bucket, count, arrays);
      const ToeplitzWorkspace workspace(bucket.plan,
                                        {items.batch.slice(first, count), items.problems},
                                        slot_count, arrays.workspace);
      toeplitz::run_recursion(executor, workspace);
      bucket.uses_shared_memory ? sum_diagonals_in_shared_memory(get_context(), workspace)
                                : toeplitz::sum_diagonals(executor, workspace);
      toeplitz::compute_gradient(executor, workspace);
    }
  }

  /// One item at a time, each with its own plan.
  void predict(const BucketShape& /*shape*/, const PredictionBatch& batch) override {
    for (int item = 0; item < batch.items.batch.size; ++item) {
      predict_item({batch.items.batch.slice(item, 1), batch.items.problems}, *batch.requests[item],
                   batch.results[item]);
    }
  }

 private:
  [[nodiscard]] double estimate_flops(const Extents& extents) const override {
    constexpr double per_point = 6000;
    const double column_count = extents.gap_count + extents.basis_size;
    return extents.grid_length * (per_point + column_count * column_count);
  }

  [[nodiscard]] BucketPlan make_plan(const Extents& extents) const {
    const std::optional<Plan> plan = make_shared_memory_plan(get_context(), extents);
    return {plan.value_or(toeplitz::make_plan(extents.grid_length, extents.gap_count,
                                              extents.basis_size,
                                              get_context().get_tuning().max_leaf_size)),
            plan.has_value(), extents.component_count};
  }

  /// Each slot count needs its own FFT plans, so a shrinking batch is padded to the largest one so
  /// far, or to a half of it, a quarter and so on.
  int choose_slot_count(const Plan& plan, int item_count) {
    int& max_item_count = max_item_counts_[plan.half_size];
    max_item_count = std::max(max_item_count, item_count);
    const int min_slot_count =
        std::max(item_count,
                 divide_up(get_context().get_tuning().min_fft_element_count, plan.get_full_size()));
    int slot_count = max_item_count;
    while (slot_count > 1 && divide_up(slot_count, 2) >= min_slot_count) {
      slot_count = divide_up(slot_count, 2);
    }
    return slot_count;
  }

  StagedExecutor make_executor(const BucketPlan& bucket, int item_count,
                               const ChunkArrays& arrays) {
    return {get_context().get_stream(), transforms_,        item_count,
            bucket.component_count,     arrays.lag_scratch, arrays.fft_scratch};
  }

  void predict_item(const Items& item, const Prediction& request, PosteriorArrays results) {
    Context& context = get_context();
    const ProblemView problem = request.problem->get_view();
    const BucketPlan bucket{toeplitz::make_plan(problem, context.get_tuning().max_leaf_size), false,
                            problem.component_count};
    const toeplitz::TargetRuns runs = group_targets(problem, bucket.plan, request.targets);
    toeplitz::TargetRunsView targets =
        stage_targets(context.get_transfers(), request.targets, runs, results);
    targets.runs = runs.runs.data();
    context.get_transfers().flush();

    ChunkArrays arrays{};
    double* rows = nullptr;
    const auto lay_out_all = [&](Layout& layout, int /*item_count*/) {
      arrays = lay_out(layout, bucket, 1);
      rows = layout.allocate<double>(PredictionRows::count_doubles(bucket.plan));
    };
    context.get_workspace().reserve_chunk(1, lay_out_all, bucket.describe_demand());
    Layout layout = context.get_workspace().make_layout();
    lay_out_all(layout, 1);
    StagedExecutor executor = make_executor(bucket, 1, arrays);
    const ToeplitzWorkspace workspace(bucket.plan, item, 1, arrays.workspace);
    toeplitz::evaluate(executor, workspace);
    toeplitz::predict_targets(executor, workspace, {bucket.plan, rows}, targets);
  }

  Transforms transforms_;
  /// By Plan::half_size.
  std::map<int, int> max_item_counts_;
};

}  // namespace

std::unique_ptr<DeviceSolver> make_toeplitz_solver(Context& context) {
  return std::make_unique<ToeplitzSolver>(context);
}

}  // namespace bochner::gpu
