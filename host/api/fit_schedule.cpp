#include "api/fit_schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "api/fit_limits.hpp"
#include "core/memory.hpp"
#include "cpu/evaluator.hpp"
#include "inference/pipeline.hpp"
#include "runtime/device_selection.hpp"

namespace bochner {
namespace {

/// A GPU's shards have at least this many series, if the job has, so that its batches are large.
constexpr std::size_t min_gpu_shard_size = 256;
/// These two bound the host memory of a shard.
constexpr std::size_t max_gpu_shard_size = 1024;
constexpr std::size_t max_gpu_shard_point_count = 1 << 19;
/// The problems from which time and memory are estimated, and a limit on their total size.
constexpr std::size_t max_sample_count = 32;
constexpr std::size_t max_sample_point_count = 1 << 20;
/// Of the default search budget, for an ensemble.
constexpr double typical_ensemble_budget = 0.4;
/// With fewer series than a third of the threads, each series gets all threads in turn.
constexpr int max_threads_per_concurrent_series = 3;

using Indices = std::vector<std::size_t>;

Indices sort_by_length(std::span<const Series> series) {
  Indices order(series.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return series[i].x.size(); });
  return order;
}

/// Typical problems of evenly spaced entries of `order`, starting with the longest.
std::vector<Problem> make_samples(std::span<const Series> series, const Indices& order,
                                  const FitOptions& options) {
  const std::size_t count = std::clamp(
      max_sample_point_count / std::max(series[order[0]].x.size(), 1UZ), 1UZ, max_sample_count);
  std::vector<Problem> samples;
  for (std::size_t i = 0; i < order.size(); i += divide_up(order.size(), count)) {
    try {
      const Series data = observed(series[order[i]]);
      samples.emplace_back(data, make_typical_kernel(data, options));
    } catch (const InputError&) {
      continue;  // The fit of that series reports it.
    }
  }
  return samples;
}

Workload estimate_workload(std::span<const Problem> samples, std::size_t series_count,
                           const FitOptions& options, int rank_count) {
  Workload mean{0, 0};
  for (const Problem& problem : samples) {
    const SearchBudget budget =
        compute_search_budget(problem, options,
                              {options.restarts, options.evaluations,
                               options.inference == Inference::ml ? 1 : typical_ensemble_budget});
    const auto count = static_cast<double>(samples.size());
    mean.evaluation_count += static_cast<double>(budget.evaluation_count) / count;
    mean.batch_size +=
        (options.search == Search::full ? budget.width : budget.restart_count) / count;
  }
  const double count = static_cast<double>(series_count) / rank_count;
  return {mean.evaluation_count * count,
          std::max(std::ceil(mean.batch_size * std::min<double>(count, max_gpu_shard_size)), 1.0)};
}

/// As many as the threads, the series and the memory allow. Resolves the memory budget for them.
int count_cpu_workers(std::span<const Problem> samples, int series_count, const FitOptions& options,
                      int local_rank_count, ComputeOptions& compute) {
  if (max_threads_per_concurrent_series * series_count <= compute.threads) {
    return 1;
  }
  const double host_limit = resolve_memory_limit(0, HUGE_VAL) / local_rank_count;
  DeviceGroup devices(compute);
  const double budget =
      compute.memory_budget == 0 ? host_limit : static_cast<double>(compute.memory_budget);
  double count = std::min(series_count, compute.threads);
  for (Problem problem : samples) {
    try {
      select_fit_solver(problem, compute.solver, options, devices, 1);
    } catch (const Error&) {
      continue;
    }
    const double solver_bytes = cpu::estimate_min_bytes(problem);
    const double host_bytes = estimate_host_bytes(problem.x.size(), options);
    count = std::min(
        {count, budget / solver_bytes,
         (options.compute.memory_budget == 0 ? budget : host_limit) / (solver_bytes + host_bytes)});
  }
  if (count >= 2) {
    compute.memory_budget = static_cast<std::size_t>(budget);
  }
  return std::max(static_cast<int>(count), 1);
}

/// As many as the threads and the series allow, if each one's share of the memory holds the
/// samples.
std::size_t count_workers_per_gpu(std::span<const Problem> samples, std::size_t series_count,
                                  const ComputeOptions& compute) {
  if (compute.device == Device::cpu || compute.stream != nullptr) {
    return 1;
  }
  for (std::size_t count =
           std::min(compute.threads / compute.gpus.size(), series_count / min_gpu_shard_size);
       count > 1; count /= 2) {
    try {
      DeviceGroup(compute, static_cast<int>(count)).check_capacity(samples, min_gpu_shard_size);
      return count;
    } catch (const MemoryError&) {
      continue;
    }
  }
  return 1;
}

/// Each shard gets series of all lengths, and so an equal part of the work.
std::vector<Indices> divide_into_shards(const Indices& order, std::size_t shard_count) {
  std::vector<Indices> shards(std::min(shard_count, order.size()));
  for (std::size_t i = 0; i < order.size(); ++i) {
    shards[i % shards.size()].push_back(order[i]);
  }
  return shards;
}

}  // namespace

FitSchedule make_fit_schedule(std::span<const Series> series, const FitOptions& options,
                              Communicator& communicator) {
  const Indices order = sort_by_length(series);
  const std::vector<Problem> samples = make_samples(series, order, options);
  const NodeShare& node = communicator.get_node_share();
  const int rank_count = communicator.get_size();
  const auto select = [&](Device device) {
    ComputeOptions requested = options.compute;
    requested.device = device;
    requested.threads = requested.threads == 0 ? node.thread_count : requested.threads;
    return select_device(requested, samples,
                         estimate_workload(samples, series.size(), options, rank_count),
                         node.local_rank, node.local_rank_count);
  };
  ComputeOptions compute = select(options.compute.device);

  struct RankResources {
    Device device;
    std::size_t gpu_count, max_workers_per_gpu;
  };
  const RankResources local{compute.device, compute.gpus.size(),
                            count_workers_per_gpu(samples, series.size(), compute)};
  RankResources total{Device::cuda, 0, local.max_workers_per_gpu};
  for (const RankResources& rank : communicator.all_gather(wire::digest("resources"), local)) {
    // Every rank has a CPU, so it is selected if the ranks differ.
    total = {std::min(total.device, rank.device), total.gpu_count + rank.gpu_count,
             std::min(total.max_workers_per_gpu, rank.max_workers_per_gpu)};
  }
  if (total.device != compute.device) {
    compute = select(Device::cpu);
  }

  const bool is_cpu = compute.device == Device::cpu;
  if (series.size() == 1 || 2 * series.size() <= (is_cpu ? rank_count : total.gpu_count)) {
    return {divide_into_shards(order, order.size()), true, {compute}, 1};
  }
  if (is_cpu) {
    const auto local_count = static_cast<int>(divide_up<std::size_t>(series.size(), rank_count));
    const int worker_count =
        count_cpu_workers(samples, local_count, options, node.local_rank_count, compute);
    compute.threads /= worker_count;
    return {divide_into_shards(order, order.size()), false, std::vector(worker_count, compute),
            worker_count};
  }
  total.gpu_count = std::max(total.gpu_count, 1UZ);
  // The workers of a GPU have a stream each, so the host stages of one overlap the others' batches.
  const std::size_t workers_per_gpu = std::max(
      std::min(series.size() / (min_gpu_shard_size * total.gpu_count), total.max_workers_per_gpu),
      1UZ);
  std::size_t point_count = 0;
  for (const Series& one : series) {
    point_count += one.x.size();
  }
  const std::size_t min_shard_count = std::max(divide_up(series.size(), max_gpu_shard_size),
                                               divide_up(point_count, max_gpu_shard_point_count));
  FitSchedule schedule{
      divide_into_shards(order, round_up(min_shard_count, workers_per_gpu * total.gpu_count)),
      false, std::vector(workers_per_gpu * compute.gpus.size(), compute),
      static_cast<int>(workers_per_gpu)};
  for (std::size_t worker = 0; worker < schedule.workers.size(); ++worker) {
    schedule.workers[worker].gpus = {compute.gpus[worker % compute.gpus.size()]};
    // In one process, the host stages of all workers draw on one pool of `threads` threads.
    if (rank_count > 1) {
      schedule.workers[worker].threads =
          std::max(compute.threads / static_cast<int>(schedule.workers.size()), 1);
    }
  }
  return schedule;
}

}  // namespace bochner
