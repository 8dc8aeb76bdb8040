// Every call has the same phases: sort the items into buckets, upload the inputs, queue each
// bucket's kernels, download the outputs, and synchronise once.
#include "backend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <vector>

#include "runtime/current_device.hpp"
#include "slot_pool.hpp"
#include "solvers.hpp"
#include "user_parameters.hpp"

namespace bochner::gpu {
namespace {

int count_parameters(const RunItem& item) {
  return static_cast<int>((*item.problem)->roles.size());
}

std::size_t count_vector_doubles(const RunItem& item) {
  return OptimiserVectors::count_doubles(count_parameters(item));
}

bool is_active(const RunItem& item) {
  return item.run->pending_step_count > 0 && item.run->state.is_running();
}

/// A run that has started must have its vectors either in a slot or on the host.
void check_vectors(const RunItem& item) {
  const Run& run = *item.run;
  const bool is_in_slot = run.slot >= 0 && run.vectors.empty();
  if (run.state.evaluation_count > 0 && !is_in_slot &&
      run.vectors.size() != count_vector_doubles(item)) {
    throw std::invalid_argument(fmt::format("run.vectors has {} elements, expected {} or a slot",
                                            run.vectors.size(), count_vector_doubles(item)));
  }
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(int gpu, const ComputeOptions& options)
      : context_(gpu, options),
        transfers_(context_.get_transfers()),
        series_(context_),
        solvers_(context_, series_),
        slots_(context_),
        user_parameters_(context_, series_, solvers_) {}
  ~CudaBackend() override { destruction_scope_.emplace(context_.get_gpu()); }
  CudaBackend(const CudaBackend&) = delete;
  CudaBackend& operator=(const CudaBackend&) = delete;

  void check_memory(const Problem& problem) override {
    solvers_.get_solver(problem).check_memory(problem.get_view());
  }

  void evaluate(std::span<const ProblemHandle> problems, const ItemBatch& batch) override {
    const DeviceScope scope(context_.get_gpu());
    for_each_part(
        batch.size, [&](int /*item*/) { return std::size_t{2} * batch.stride; },
        [&](int first, int count) { evaluate_part(problems, batch.slice(first, count)); });
  }

  void predict(std::span<Prediction> items) override {
    const DeviceScope scope(context_.get_gpu());
    const auto count_doubles = [&](int i) {
      const Prediction& item = items[i];
      constexpr std::size_t doubles_per_target = 4;  // x or a run, the mean and the variance.
      const std::size_t point_doubles =  // The streaming solver merges points and targets.
          item.problem->solver == Solver::streaming
              ? doubles_per_target * item.problem->x.size() + item.problem->basis.size()
              : 0;
      return 2 * item.coefficients.size() + doubles_per_target * item.targets.x.size() +
             item.targets.basis.size() + point_doubles;
    };
    for_each_part(static_cast<int>(items.size()), count_doubles,
                  [&](int first, int count) { predict_part(items.subspan(first, count)); });
  }

  void evaluate_on_device(const ProblemHandle& problem, std::span<const double> parameters,
                          const EvaluationSpans& results) override {
    const DeviceScope scope(context_.get_gpu());
    user_parameters_.evaluate_on_device(problem, parameters, results);
  }

  bool evaluate_user_parameters(const ProblemHandle& problem, std::span<const double> parameters,
                                const EvaluationSpans& results) override {
    const DeviceScope scope(context_.get_gpu());
    user_parameters_.evaluate_from_host(problem, parameters, results);
    return true;
  }

  void release_problems() override {
    user_parameters_.clear();
    series_.clear();
  }

  void advance(std::span<const RunItem> runs, Deadline deadline) override {
    const DeviceScope scope(context_.get_gpu());
    slots_.retain_slots(runs);
    std::vector<RunItem> active;
    for (const RunItem& item : runs) {
      if (is_active(item)) {
        check_vectors(item);
        active.push_back(item);
      } else {
        item.run->pending_step_count = 0;
      }
    }
    const auto count_doubles = [&](int i) {
      const Run& run = *active[i].run;
      constexpr std::size_t rows_per_run = 4;  // The point, its curvature, coefficients, gradient.
      return sizeof(DeviceRun) / sizeof(double) + rows_per_run * count_parameters(active[i]) +
             (run.slot < 0 || !run.vectors.empty() ? count_vector_doubles(active[i]) : 0);
    };
    while (!active.empty()) {
      for (const RunItem& item : active) {
        if (item.run->slot < 0) {
          slots_.assign_slot(*item.run, count_parameters(item));
        }
      }
      for_each_part(static_cast<int>(active.size()), count_doubles, [&](int first, int count) {
        advance_part(std::span(active).subspan(first, count));
      });
      std::erase_if(active, std::not_fn(is_active));
      if (std::chrono::steady_clock::now() >= deadline) {
        break;
      }
    }
  }

  void download(std::span<const RunItem> runs) override {
    const DeviceScope scope(context_.get_gpu());
    std::vector<RunItem> resident;
    for (const RunItem& item : runs) {
      Run& run = *item.run;
      if (run.slot >= 0 && run.vectors.empty() && run.state.evaluation_count > 0 &&
          run.state.is_running()) {
        resident.push_back(item);
      } else {
        run.slot = -1;
      }
    }
    for_each_part(
        static_cast<int>(resident.size()), [&](int i) { return count_vector_doubles(resident[i]); },
        [&](int first, int count) { download_part(std::span(resident).subspan(first, count)); });
  }

 private:
  /// Calls process(first, count) for consecutive ranges whose transfers fit the context's limit.
  template <class CountDoubles, class Process>
  void for_each_part(int item_count, CountDoubles count_doubles, Process process) {
    const std::size_t max_double_count = context_.get_max_transfer_bytes() / sizeof(double);
    for (int first = 0, end = 0; first < item_count; first = end) {
      std::size_t double_count = count_doubles(end++);
      while (end < item_count && (double_count += count_doubles(end)) <= max_double_count) {
        ++end;
      }
      context_.begin_call();
      process(first, end - first);
    }
  }

  void evaluate_part(std::span<const ProblemHandle> problems, const ItemBatch& host) {
    std::vector<ItemRequest> requests(host.size);
    for (int i = 0; i < host.size; ++i) {
      requests[i] = {&problems[host.problem[i]]};
    }
    const BucketedItems sorted = solvers_.sort_into_buckets(requests, Operation::evaluate);
    const Index stride = host.stride;
    const std::size_t value_count = host.size * stride;
    const Staged<double> coefficients = transfers_.stage<double>(value_count);
    for (const auto [position, i] : std::views::enumerate(sorted.order)) {
      std::copy_n(host.coefficients + i * stride, stride, coefficients.host + position * stride);
    }
    const ItemBatch batch = allocate_batch(transfers_, host.size, host.stride, host.mean,
                                           sorted.problem, coefficients.device);
    transfers_.flush();
    // An item with fewer coefficients than the stride leaves the rest of its row unwritten.
    check_status(
        cudaMemsetAsync(batch.gradient, 0, value_count * sizeof(double), context_.get_stream()),
        "clearing memory");
    for (const Bucket& bucket : sorted.buckets) {
      bucket.solver->evaluate(bucket.shape,
                              {batch.slice(bucket.first, bucket.size), sorted.problems});
    }
    const auto outcomes = transfers_.download(batch.outcome, host.size);
    const auto gradients = transfers_.download(batch.gradient, value_count);
    transfers_.synchronise();
    for (const auto [position, i] : std::views::enumerate(sorted.order)) {
      host.outcome[i] = outcomes[position];
      std::ranges::copy(gradients.subspan(position * stride, stride), host.gradient + i * stride);
    }
  }

  void predict_part(std::span<Prediction> items) {
    const auto count_moments = [](const Prediction& item) {
      return (item.needs_variance ? 2 : 1) * item.targets.x.size();
    };
    std::vector<ItemRequest> requests;
    std::size_t stride = 0;
    std::size_t moment_count = 0;
    for (const Prediction& item : items) {
      requests.push_back({&item.problem, static_cast<int>(item.targets.x.size())});
      stride = std::max(stride, item.coefficients.size());
      moment_count += count_moments(item);
    }
    const BucketedItems sorted = solvers_.sort_into_buckets(requests, Operation::predict);
    const Staged<double> coefficients = transfers_.stage<double>(items.size() * stride);
    auto* const moments = transfers_.allocate<double>(moment_count);
    const ItemBatch batch =
        allocate_batch(transfers_, static_cast<int>(items.size()), static_cast<int>(stride),
                       MeanMode::fixed, sorted.problem, coefficients.device);
    std::vector<const Prediction*> sorted_items;
    std::vector<PosteriorArrays> results;
    for (double* mean = moments; const int i : sorted.order) {
      const Prediction& item = items[i];
      std::ranges::copy(item.coefficients, coefficients.host + results.size() * stride);
      sorted_items.push_back(&item);
      results.push_back({mean, item.needs_variance ? mean + item.targets.x.size() : nullptr});
      mean += count_moments(item);
    }
    for (const Bucket& bucket : sorted.buckets) {
      bucket.solver->predict(bucket.shape,
                             {{batch.slice(bucket.first, bucket.size), sorted.problems},
                              std::span(sorted_items).subspan(bucket.first, bucket.size),
                              std::span(results).subspan(bucket.first, bucket.size)});
    }
    const double* mean = transfers_.download(moments, moment_count).data();
    const auto outcomes = transfers_.download(batch.outcome, items.size());
    transfers_.synchronise();
    for (const auto [position, i] : std::views::enumerate(sorted.order)) {
      Prediction& item = items[i];
      item.status = outcomes[position].status;
      item.posterior = {};
      if (item.status == Status::ok) {
        const std::size_t target_count = item.targets.x.size();
        item.posterior.mean.assign(mean, mean + target_count);
        item.posterior.variance.assign(mean + target_count, mean + count_moments(item));
        item.posterior.variance.resize(target_count);
      }
      mean += count_moments(item);
    }
  }

  /// A run without a slot has its vectors uploaded and downloaded with it.
  DeviceRun stage_run(const RunItem& item, double* position) {
    const Run& run = *item.run;
    DeviceRun result{run.rule,
                     run.state,
                     run.pending_step_count,
                     position,
                     nullptr,
                     nullptr,
                     run.slot < 0 ? nullptr : slots_.get_vectors(run)};
    if (run.state.evaluation_count == 0) {
      result.hessian_diagonal = transfers_.upload<double>(run.hessian_diagonal);
      if (run.slot < 0) {
        result.output_vectors = transfers_.allocate<double>(count_vector_doubles(item));
      }
    } else if (run.vectors.empty()) {
      result.input_vectors = result.output_vectors;
    } else {
      auto* vectors = transfers_.upload<double>(run.vectors);
      result.input_vectors = vectors;
      result.output_vectors = run.slot < 0 ? vectors : result.output_vectors;
    }
    return result;
  }

  void advance_part(std::span<const RunItem> items) {
    std::vector<ItemRequest> requests;
    std::size_t position_size = 0;
    for (const RunItem& item : items) {
      requests.push_back({item.problem});
      position_size += item.run->position.size();
    }
    const BucketedItems sorted = solvers_.sort_into_buckets(requests, Operation::advance);
    const Staged<DeviceRun> runs = transfers_.stage<DeviceRun>(items.size());
    const Staged<double> positions = transfers_.stage<double>(position_size);
    for (std::size_t offset = 0; const auto [index, i] : std::views::enumerate(sorted.order)) {
      std::ranges::copy(items[i].run->position, positions.host + offset);
      runs.host[index] = stage_run(items[i], positions.device + offset);
      offset += items[i].run->position.size();
    }
    transfers_.flush();
    for (const Bucket& bucket : sorted.buckets) {
      const int max_pending_step_count =
          std::ranges::max(std::span(runs.host + bucket.first, bucket.size) |
                           std::views::transform(&DeviceRun::pending_step_count));
      bucket.solver->advance(bucket.shape,
                             {bucket.size, max_pending_step_count, runs.device + bucket.first,
                              sorted.problem + bucket.first, sorted.problems});
    }

    const auto results = transfers_.download(runs.device, items.size());
    const double* position = transfers_.download(positions.device, position_size).data();
    std::vector<std::span<const double>> vectors(items.size());
    for (const auto [index, i] : std::views::enumerate(sorted.order)) {
      if (items[i].run->slot < 0) {
        vectors[index] =
            transfers_.download(runs.host[index].output_vectors, count_vector_doubles(items[i]));
      }
    }
    transfers_.synchronise();
    for (const auto [index, i] : std::views::enumerate(sorted.order)) {
      Run& run = *items[i].run;
      run.state = results[index].state;
      std::copy_n(position, run.position.size(), run.position.begin());
      position += run.position.size();
      if (run.state.is_running()) {
        run.pending_step_count = results[index].pending_step_count;
        run.vectors = std::vector(vectors[index].begin(), vectors[index].end());
      } else {
        run.pending_step_count = 0;
        run.vectors = std::vector<double>();
        slots_.release_slot(run);
      }
    }
  }

  void download_part(std::span<const RunItem> items) {
    std::vector<std::span<const double>> vectors;
    for (const RunItem& item : items) {
      vectors.push_back(
          transfers_.download(slots_.get_vectors(*item.run), count_vector_doubles(item)));
    }
    transfers_.synchronise();
    for (const auto [item, values] : std::views::zip(items, vectors)) {
      item.run->vectors.assign(values.begin(), values.end());
      slots_.release_slot(*item.run);
    }
  }

  /// Declared first, so that the GPU stays current while the other members are destroyed.
  std::optional<DeviceScope> destruction_scope_;
  Context context_;
  Transfers& transfers_;
  SeriesBatch series_;
  Solvers solvers_;
  SlotPool slots_;
  UserParameterEvaluator user_parameters_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(int gpu, const ComputeOptions& options) {
  const DeviceScope scope(gpu);
  return std::make_unique<CudaBackend>(gpu, options);
}

}  // namespace bochner::gpu
