// Plans the streaming solver's memory, and runs the shared sweep over each chunk of a bucket.
#include "streaming/solver.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "solver/streaming/predict.hpp"
#include "streaming/executor.cuh"

namespace bochner::gpu {
namespace {

using streaming::Plan;
using streaming::StateBlock;
using streaming::StreamingWorkspace;

/// Far above what saturates the GPU.
constexpr int max_chunk_size = 1 << 13;
/// Of the memory limit, for the forward sweep's factors. Those that do not fit are recomputed.
constexpr double tape_memory_fraction = 1.0 / 3;
constexpr std::size_t first_table_slab_size = std::size_t{2} << 20;

void choose_all_state_blocks(cudaStream_t stream, const Items& items, int points,
                             const streaming::FeatureTables& feature_tables, int components,
                             StateBlock* state_blocks, int* rows) {
  launch_rows(stream, {items.batch.size, 1}, points,
              [=] __device__(const BlockGroup& group, int item, int) {
                const int count = choose_state_blocks(group, items, item, feature_tables,
                                                      state_blocks + Index{item} * components);
                run_once(group, [&] { rows[item] = count; });
              });
}

/// Copies each target's moments from those of its point in the merged problem.
void gather_targets(cudaStream_t stream, const int* point_indices, int target_count,
                    streaming::PredictionPolicy moments, PosteriorArrays results) {
  constexpr int targets_per_block = 1024;
  launch_rows(stream, {1, divide_up(target_count, targets_per_block)}, targets_per_block,
              [=] __device__(const BlockGroup& group, int, int block) {
                const int first = block * targets_per_block;
                group.for_each(min(targets_per_block, target_count - first), [&](int i) {
                  const int point = point_indices[first + i];
                  results.mean[first + i] = moments.means[point];
                  if (results.variance != nullptr) {
                    results.variance[first + i] = moments.variances[point];
                  }
                });
              });
}

struct ChunkArrays {
  double* workspace;
  Component* components;
  ComponentSums* partial_sums;
};

ChunkArrays lay_out(Layout& layout, const Plan& plan, Index item_count) {
  return {layout.allocate<double>(item_count * StreamingWorkspace::get_doubles_per_item(plan)),
          layout.allocate<Component>(item_count * plan.component_count),
          layout.allocate<ComponentSums>(item_count * plan.component_count *
                                         count_tiles(plan.block_size))};
}

MemoryDemand describe_demand(int component_count) {
  return {"streaming", component_count, "components", 1.5};
}

class StreamingSolver final : public DeviceSolver {
 public:
  explicit StreamingSolver(Context& context)
      : DeviceSolver(context),
        block_size_(context.get_tuning().streaming_panel_count * panel_size),
        table_arena_(MemoryKind::device, first_table_slab_size, context.get_max_slab_size()) {}

  [[nodiscard]] SizeClass classify(const ProblemView& problem, Operation /*operation*/,
                                   int /*target_count*/) const override {
    return {0, get_logarithmic_class(problem.point_count, block_size_)};
  }

  [[nodiscard]] std::size_t count_item_bytes(const BucketShape& shape) const override {
    const Extents& extents = shape.extents;
    return count_min_bytes(streaming::first_basis_row + extents.basis_size +
                               2 * streaming::max_feature_count * extents.component_count,
                           extents.point_count, extents.component_count);
  }

  void check_memory(const ProblemView& problem) const override {
    get_context().get_workspace().check_item(
        count_min_bytes(streaming::get_max_row_count(problem), problem.point_count,
                        problem.component_count),
        describe_demand(problem.component_count));
  }

  void prepare(const Problem& problem) override {
    const auto upload = [&](const std::vector<double>& values) {
      return get_context().get_transfers().upload<double>(values, table_arena_);
    };
    streaming::add_feature_tables(problem.envelopes, upload, feature_tables_);
  }

  void evaluate(const BucketShape& shape, const Items& items) override {
    for (int first = 0; first < items.batch.size; first += max_chunk_size) {
      const int count = std::min(max_chunk_size, items.batch.size - first);
      for_each_chunk({items.batch.slice(first, count), items.problems}, shape.extents.point_count,
                     shape.extents.component_count,
                     [](auto& executor, const StreamingWorkspace& workspace) {
                       streaming::evaluate(executor, workspace);
                     });
    }
  }

  /// One item at a time.
  void predict(const BucketShape& /*shape*/, const PredictionBatch& batch) override {
    get_context().get_transfers().flush();
    for (int item = 0; item < batch.items.batch.size; ++item) {
      predict_item({batch.items.batch.slice(item, 1), batch.items.problems}, *batch.requests[item],
                   batch.results[item]);
    }
  }

 private:
  [[nodiscard]] double estimate_flops(const Extents& extents) const override {
    constexpr double per_point_and_component = 1e5;
    return per_point_and_component * extents.point_count * (extents.component_count + 1);
  }

  /// With the smallest tape.
  [[nodiscard]] std::size_t count_min_bytes(int row_count, int point_count,
                                            int component_count) const {
    const Plan plan(row_count, block_size_, point_count, component_count, 0);
    return Layout::measure([&](Layout& layout) { lay_out(layout, plan, 1); });
  }

  void predict_item(Items item, const Prediction& request, PosteriorArrays results) {
    Transfers& transfers = get_context().get_transfers();
    const ProblemView problem = request.problem->get_view();
    for_each_chunk(item, problem.point_count, problem.component_count,
                   [](auto& executor, const StreamingWorkspace& workspace) {
                     streaming::evaluate(executor, workspace, streaming::max_prediction_error);
                   });
    const auto outcome = transfers.download(item.batch.outcome, 1);
    transfers.synchronise();
    if (outcome[0].status != Status::ok || request.targets.x.empty()) {
      return;
    }

    const streaming::MergedProblem merged(problem, request.targets);
    const auto upload = [&]<class T>(const std::vector<T>& values) {
      return transfers.upload<T>(values);
    };
    item.problems = upload(std::vector{merged.get_view(upload)});
    item.batch.problem = upload(std::vector{0});
    const int* point_indices = upload(merged.target_indices);
    transfers.flush();
    const auto point_count = static_cast<int>(merged.x.size());
    const streaming::PredictionPolicy moments{transfers.allocate<double>(point_count),
                                              transfers.allocate<double>(point_count)};
    for_each_chunk(item, point_count, problem.component_count,
                   [&](auto& executor, const StreamingWorkspace& workspace) {
                     streaming::predict(executor, workspace, merged, moments);
                   });
    gather_targets(get_context().get_stream(), point_indices,
                   static_cast<int>(request.targets.x.size()), moments, results);
  }

  /// Synchronises once, to read the size of the largest state, to which the others are padded.
  template <class Body>
  void for_each_chunk(const Items& items, int point_count, int component_count, const Body& body) {
    Context& context = get_context();
    Transfers& transfers = context.get_transfers();
    Workspace& memory = context.get_workspace();
    const int item_count = items.batch.size;
    StateBlock* state_blocks = state_blocks_.reserve(Index{item_count} * component_count);
    int* device_row_counts = transfers.allocate<int>(item_count);
    choose_all_state_blocks(context.get_stream(), items, point_count, feature_tables_,
                            component_count, state_blocks, device_row_counts);
    const auto row_counts = transfers.download(device_row_counts, item_count);
    transfers.synchronise();

    const Plan plan(std::ranges::max(row_counts), block_size_, point_count, component_count,
                    tape_memory_fraction * static_cast<double>(memory.get_limit()) / item_count);
    const int chunk_size = memory.reserve_chunk(
        item_count, [&](Layout& layout, int count) { lay_out(layout, plan, count); },
        describe_demand(component_count));
    BlockAlgebra& algebra = algebra_ ? *algebra_ : algebra_.emplace(context);
    for (int first = 0; first < item_count; first += chunk_size) {
      const int count = std::min(chunk_size, item_count - first);
      Layout layout = memory.make_layout();
      const ChunkArrays arrays = lay_out(layout, plan, count);
      const DeviceStreamingWorkspace workspace{{plan,
                                                {items.batch.slice(first, count), items.problems},
                                                feature_tables_,
                                                state_blocks + Index{first} * component_count,
                                                arrays.workspace},
                                               arrays.components,
                                               arrays.partial_sums};
      prepare_state_blocks(context.get_stream(), workspace);
      StreamingExecutor executor{context.get_stream(), algebra, workspace};
      body(executor, workspace);
    }
  }

  int block_size_;
  Arena table_arena_;
  streaming::FeatureTables feature_tables_{};
  std::optional<BlockAlgebra> algebra_;
  Buffer<StateBlock> state_blocks_;
};

}  // namespace

std::unique_ptr<DeviceSolver> make_streaming_solver(Context& context) {
  return std::make_unique<StreamingSolver>(context);
}

}  // namespace bochner::gpu
