// Plans the dense solver's memory, and runs its stages over each chunk of a bucket.
#include "dense/solver.hpp"

#include <algorithm>
#include <optional>

#include "dense/blocked.hpp"
#include "dense/prediction.hpp"
#include "dense/small.hpp"

namespace bochner::gpu {
namespace {

/// Below 65,535, a grid limit that the libraries may have, and far above what saturates the GPU.
constexpr int max_chunk_size = 1 << 15;
constexpr int max_targets_per_chunk = 1 << 13;
/// The work grows as the cube of the size, so the classes are narrow.
constexpr int size_classes_per_doubling = 2;
/// A warp ends by reducing each of a gsm component's many sums, so it gets more tiles.
constexpr int gradient_warps_per_gsm_warp = 4;
constexpr int narrow_panel_width = 128;
constexpr int wide_panel_width = 256;

/// The bits of SizeClass::variant.
constexpr int register_variant = 1;
constexpr int lag_table_variant = 2;

/// Enough to saturate the GPU with one large item, with sums that are smaller than its phasors.
int choose_gradient_warp_count(int size) {
  const Index tile_count = count_tiles(size);
  return static_cast<int>(divide_up(tile_count, divide_up<Index>(tile_count, size / 2)));
}

/// Whether tabulating the kernel at the lags of a grid is cheaper than evaluating it for each pair
/// of points. The costs are instructions, for the matrix and the gradient together.
bool is_lag_table_cheaper(const ProblemView& problem, double per_lookup) {
  constexpr double per_pair_and_component = 36;
  constexpr double per_lag_and_component = 60;
  const double point_count = problem.point_count;
  return problem.grid.length > 0 &&
         problem.grid.length *
                 (problem.component_count * per_lag_and_component + point_count / 2 * per_lookup) <
             point_count * point_count / 2 * problem.component_count * per_pair_and_component;
}

/// Returns `plan` with arrays for `item_count` items.
Factor lay_out(Factor plan, Layout& layout, Index item_count) {
  const Index component_count = plan.has_lag_table() ? 0 : item_count * plan.max_component_count;
  plan.matrices = layout.allocate<double>(item_count * plan.matrix_stride());
  plan.diagonals = layout.allocate<double>(item_count * plan.size);
  plan.alphas = layout.allocate<double>(item_count * plan.size);
  plan.all_components = layout.allocate<Component>(component_count);
  plan.all_phasors = layout.allocate<Phasor>(component_count * plan.size);
  plan.parts = layout.allocate<ComponentSums>(
      component_count * plan.gradient_warp_count +
      item_count * count_lag_partial_sums(plan.table.max_lag_count, plan.max_component_count));
  plan.table.values = layout.allocate<double>(item_count * plan.table.stride);
  const Index gsm_count = item_count * plan.max_gsm_component_count;
  plan.all_gsm_points = layout.allocate<GsmPoint>(gsm_count * plan.size);
  plan.gsm_cutoff_distances = layout.allocate<double>(gsm_count);
  plan.gsm_partial_sums =
      layout.allocate<double>(gsm_count * plan.gsm_warp_count * gsm_coefficient_count);
  if (plan.leading > plan.size) {
    plan.all_whitened = layout.allocate<double>(item_count * plan.vector_count * plan.size);
  }
  return plan;
}

TargetChunk lay_out_targets(const Factor& plan, Layout& layout, Index item_count, int width) {
  const Index column_count = item_count * width;
  return {nullptr,
          0,
          width,
          layout.allocate<Phasor>(column_count * plan.max_component_count),
          layout.allocate<GsmPoint>(column_count * plan.max_gsm_component_count),
          layout.allocate<double>(column_count * plan.size),
          layout.allocate<double>(column_count * plan.size)};
}

MemoryDemand describe_demand(const Extents& extents) {
  return {"dense", extents.point_count, "points", 2};
}

class DenseSolver final : public DeviceSolver {
 public:
  using DeviceSolver::DeviceSolver;

  /// Prediction needs the Cholesky factor and each point's phasors, so it has no variants.
  [[nodiscard]] SizeClass classify(const ProblemView& problem, Operation operation,
                                   int target_count) const override {
    const int length_class =
        get_logarithmic_class(problem.point_count, panel_size, size_classes_per_doubling);
    if (operation == Operation::predict) {
      return {0, length_class, get_logarithmic_class(target_count, 2 * panel_size)};
    }
    const GpuTuning& tuning = get_context().get_tuning();
    return {(fits_registers(problem, tuning) ? register_variant : 0) |
                (is_lag_table_cheaper(problem, tuning.lookup_cost) ? lag_table_variant : 0),
            length_class};
  }

  [[nodiscard]] std::size_t count_item_bytes(const BucketShape& shape) const override {
    return Layout::measure([&](Layout& layout) { lay_out(make_plan(shape), layout, 1); });
  }

  void check_memory(const ProblemView& problem) const override {
    const BucketShape shape = get_shape(problem);
    get_context().get_workspace().check_item(count_item_bytes(shape),
                                             describe_demand(shape.extents));
  }

  void evaluate(const BucketShape& shape, const Items& items) override {
    Workspace& workspace = get_context().get_workspace();
    cudaStream_t stream = get_context().get_stream();
    const Factor plan = make_plan(shape);
    const int chunk_size = workspace.reserve_chunk(
        std::min(items.batch.size, max_chunk_size),
        [&](Layout& layout, int count) { lay_out(plan, layout, count); },
        describe_demand(shape.extents));
    for (int first = 0; first < items.batch.size; first += chunk_size) {
      Layout layout = workspace.make_layout();
      const Factor factor = make_factor(plan, layout, items, first, chunk_size);
      build_covariances(stream, factor);
      if ((shape.size_class.variant & register_variant) != 0) {
        invert_small(stream, factor);
      } else {
        get_inverter().factorise(factor);
        get_inverter().invert(factor);
      }
      sum_gradients(stream, factor);
    }
  }

  void predict(const BucketShape& shape, const PredictionBatch& batch) override {
    Workspace& workspace = get_context().get_workspace();
    cudaStream_t stream = get_context().get_stream();
    const int item_count = batch.items.batch.size;
    const Staged<DeviceTargets> targets = upload_targets(batch);
    const int max_target_count =
        std::ranges::max(std::span(targets.host, item_count), {}, &DeviceTargets::count).count;

    const Factor plan = make_plan(shape);
    const MemoryDemand demand = describe_demand(shape.extents);
    const auto lay_out_all = [&](Layout& layout, int count, int width) {
      lay_out(plan, layout, count);
      lay_out_targets(plan, layout, count, width);
    };
    const int width =
        tile_column_count *
        workspace.reserve_chunk(
            divide_up(std::clamp(max_target_count, 1, max_targets_per_chunk), tile_column_count),
            [&](Layout& layout, int count) { lay_out_all(layout, 1, count * tile_column_count); },
            demand);
    const int chunk_size = workspace.reserve_chunk(
        std::min(item_count, max_chunk_size),
        [&](Layout& layout, int count) { lay_out_all(layout, count, width); }, demand);

    for (int first = 0; first < item_count; first += chunk_size) {
      Layout layout = workspace.make_layout();
      const Factor factor = make_factor(plan, layout, batch.items, first, chunk_size);
      TargetChunk chunk = lay_out_targets(plan, layout, factor.batch.size, width);
      chunk.targets = targets.device + first;
      build_covariances(stream, factor);
      get_inverter().factorise(factor);
      for (; chunk.first < max_target_count; chunk.first += width) {
        build_cross_covariances(stream, factor, chunk);
        get_inverter().whiten(factor, chunk.all_covariances, width, chunk.all_whitened);
        store_posteriors(stream, factor, chunk);
      }
    }
  }

 private:
  [[nodiscard]] double estimate_flops(const Extents& extents) const override {
    constexpr double per_pair_and_component = 30;
    const double size = extents.point_count;
    return size * size *
           (size +
            per_pair_and_component * (extents.component_count + extents.gsm_component_count));
  }

  /// The sizes of a factor, without its arrays and items.
  [[nodiscard]] Factor make_plan(const BucketShape& shape) const {
    const Extents& extents = shape.extents;
    const bool is_in_registers = (shape.size_class.variant & register_variant) != 0;
    Factor plan{};
    plan.size = round_up(extents.point_count, is_in_registers ? tile_row_count : panel_size);
    plan.leading = is_in_registers ? plan.size : 2 * plan.size;
    plan.max_component_count = extents.component_count;
    plan.max_gsm_component_count = extents.gsm_component_count;
    plan.panel_width = plan.size <= get_context().get_tuning().max_narrow_panel_point_count
                           ? narrow_panel_width
                           : wide_panel_width;
    plan.vector_count = first_basis_vector + extents.basis_size;
    plan.gradient_warp_count = choose_gradient_warp_count(plan.size);
    plan.gsm_warp_count = divide_up(plan.gradient_warp_count, gradient_warps_per_gsm_warp);
    if ((shape.size_class.variant & lag_table_variant) != 0) {
      plan.table.max_lag_count = extents.grid_length;
      plan.table.stride = round_up(extents.grid_length, tile_row_count);
    }
    return plan;
  }

  static Factor make_factor(const Factor& plan, Layout& layout, const Items& items, int first,
                            int chunk_size) {
    const int count = std::min(chunk_size, items.batch.size - first);
    Factor factor = lay_out(plan, layout, count);
    factor.batch = items.batch.slice(first, count);
    factor.problems = items.problems;
    return factor;
  }

  [[nodiscard]] Staged<DeviceTargets> upload_targets(const PredictionBatch& batch) const {
    Transfers& transfers = get_context().get_transfers();
    const Staged<DeviceTargets> staged = transfers.stage<DeviceTargets>(batch.requests.size());
    for (std::size_t i = 0; i < batch.requests.size(); ++i) {
      const Targets& targets = batch.requests[i]->targets;
      staged.host[i] = {static_cast<int>(targets.x.size()), transfers.upload<double>(targets.x),
                        transfers.upload<double>(targets.basis), batch.results[i]};
    }
    transfers.flush();
    return staged;
  }

  BlockedInverter& get_inverter() {
    return inverter_ ? *inverter_ : inverter_.emplace(get_context());
  }

  std::optional<BlockedInverter> inverter_;
};

}  // namespace

std::unique_ptr<DeviceSolver> make_dense_solver(Context& context) {
  return std::make_unique<DenseSolver>(context);
}

}  // namespace bochner::gpu
