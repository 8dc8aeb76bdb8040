#include "solvers.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "dense/solver.hpp"
#include "streaming/solver.hpp"
#include "toeplitz/fused.hpp"
#include "toeplitz/solver.hpp"

namespace bochner::gpu {
namespace {

/// The staged Toeplitz solver and the streaming solver predict one item at a time. In a batch,
/// series up to this size use the dense solver, if the workspace may have at least this many bytes.
constexpr int max_dense_prediction_point_count = 256;
constexpr std::size_t min_dense_prediction_bytes = std::size_t{16} << 20;

}  // namespace

Solvers::Solvers(Context& context, SeriesBatch& series)
    : context_(context),
      series_(series),
      dense_(make_dense_solver(context)),
      toeplitz_(make_toeplitz_solver(context)),
      streaming_(make_streaming_solver(context)),
      fused_toeplitz_(make_fused_toeplitz_solver(context)) {}

DeviceSolver& Solvers::get_solver(const Problem& problem) const {
  switch (problem.solver) {
    case Solver::toeplitz:
      return *toeplitz_;
    case Solver::streaming:
      return *streaming_;
    case Solver::dense:
    case Solver::automatic:
      break;
  }
  return *dense_;
}

DeviceSolver& Solvers::select_solver(const Problem& problem, Operation operation,
                                     int batch_size) const {
  if (problem.solver == Solver::toeplitz &&
      (operation != Operation::evaluate ||
       batch_size <= context_.get_tuning().max_fused_batch_size) &&
      fits_fused_toeplitz_solver(context_, problem.get_view(), operation)) {
    return *fused_toeplitz_;
  }
  if (operation == Operation::predict && batch_size > 1 &&
      problem.get_point_count() <= max_dense_prediction_point_count &&
      context_.get_workspace().get_limit() >= min_dense_prediction_bytes) {
    return *dense_;
  }
  return get_solver(problem);
}

BucketedItems Solvers::sort_into_buckets(std::span<const ItemRequest> requests,
                                         Operation operation) {
  struct Item {
    DeviceSolver* solver;
    SizeClass size_class;
    int problem;
  };
  const auto item_count = static_cast<int>(requests.size());
  std::vector<Item> items;
  items.reserve(item_count);
  std::vector<ProblemView> device_views;
  std::unordered_map<const Problem*, int> problem_indices;
  for (const auto& [handle, target_count] : requests) {
    const Problem& problem = **handle;
    DeviceSolver& solver = select_solver(problem, operation, item_count);
    const auto [entry, is_new] =
        problem_indices.try_emplace(&problem, static_cast<int>(device_views.size()));
    if (is_new) {
      device_views.push_back(series_.add_problem(*handle));
      solver.prepare(problem);
    }
    items.push_back(
        {&solver, solver.classify(problem.get_view(), operation, target_count), entry->second});
  }

  BucketedItems result{std::vector<int>(item_count), {}, nullptr, nullptr};
  std::ranges::iota(result.order, 0);
  const auto get_key = [&](int i) { return std::tie(items[i].solver, items[i].size_class); };
  std::ranges::stable_sort(result.order, {}, get_key);

  Transfers& transfers = context_.get_transfers();
  result.problems = transfers.upload<ProblemView>(device_views);
  const Staged<int> problem = transfers.stage<int>(item_count);
  result.problem = problem.device;
  for (int position = 0; position < item_count; ++position) {
    const Item& item = items[result.order[position]];
    problem.host[position] = item.problem;
    if (position > 0 && get_key(result.order[position - 1]) == get_key(result.order[position])) {
      Bucket& bucket = result.buckets.back();
      BucketShape shape = bucket.shape;
      shape.extents.include(device_views[item.problem]);
      // Padding must not push an item over the memory limit.
      if (item.problem == problem.host[position - 1] ||
          item.solver->count_item_bytes(shape) <= context_.get_workspace().get_limit()) {
        bucket.shape = shape;
        ++bucket.size;
        continue;
      }
    }
    result.buckets.push_back({item.solver, {item.size_class, {}}, position, 1});
    result.buckets.back().shape.extents.include(device_views[item.problem]);
  }
  return result;
}

}  // namespace bochner::gpu
