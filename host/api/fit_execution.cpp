#include "api/fit_execution.hpp"

#include <algorithm>
#include <ranges>

#include "core/parallel.hpp"
#include "runtime/device_selection.hpp"
#include "solver/solver_table.hpp"

namespace bochner {
namespace {

/// Calls merge(rank, value) with the result of get_local() on each other rank.
template <class GetLocal, class Merge>
void merge_remote_results(Communicator& communicator, wire::Digest tag, const GetLocal& get_local,
                          const Merge& merge) {
  if (communicator.get_size() > 1) {
    auto values = communicator.all_gather(tag, get_local());
    for (int rank = 0; rank < communicator.get_size(); ++rank) {
      if (rank != communicator.get_rank()) {
        merge(rank, values[rank]);
      }
    }
  }
}

template <class Item>
std::span<Item> get_rank_part(std::vector<Item>& items, int rank, int rank_count) {
  const auto get_boundary = [&](Index index) {
    return items.begin() + std::ssize(items) * index / rank_count;
  };
  return {get_boundary(rank), get_boundary(rank + 1)};
}

void execute_predictions(std::vector<Prediction>& items, DeviceGroup& devices,
                         Communicator& communicator) {
  struct Result {
    Status status;
    Posterior posterior;
  };
  const int rank_count = communicator.get_size();
  const std::span<Prediction> local = get_rank_part(items, communicator.get_rank(), rank_count);
  devices.predict(local);
  const auto get_result = [](const Prediction& item) {
    return Result{item.status, item.posterior};
  };
  merge_remote_results(
      communicator, wire::digest("predict", items.size()),
      [&] { return std::vector(std::from_range, local | std::views::transform(get_result)); },
      [&](int rank, std::vector<Result>& results) {
        for (auto [item, result] :
             std::views::zip(get_rank_part(items, rank, rank_count), results)) {
          item.status = result.status;
          item.posterior = std::move(result.posterior);
        }
      });
}

void evaluate_batch(std::span<const Requests::Evaluation> items, DeviceGroup& devices) {
  std::vector<ProblemHandle> problems;
  std::vector<int> problem_indices;
  Extents extents;
  for (const auto [problem, request] : items) {
    if (problems.empty() || problems.back() != *problem) {
      problems.push_back(*problem);
      extents.include(problems.back()->get_view());
    }
    problem_indices.push_back(static_cast<int>(problems.size()) - 1);
  }
  const std::size_t stride = extents.coefficient_count;
  std::vector<double> coefficients(items.size() * stride);
  std::vector<double> gradients(coefficients.size());
  std::vector<Outcome> outcomes(items.size());
  for (const auto [i, item] : std::views::enumerate(items)) {
    expand_coefficients(SerialGroup{}, (*item.problem)->get_view(), item.request->parameters.data(),
                        &coefficients[i * stride]);
  }
  devices.evaluate(
      problems, {static_cast<int>(items.size()), extents.coefficient_count, MeanMode::fitted,
                 problem_indices.data(), coefficients.data(), outcomes.data(), gradients.data()});
  for (const auto [i, item] : std::views::enumerate(items)) {
    EvaluationRequest& request = *item.request;
    request.is_pending = false;
    request.nll = outcomes[i].nll;
    if (outcomes[i].status == Status::ok) {
      request.gradient.resize(request.parameters.size());
      propagate_gradient(SerialGroup{}, (*item.problem)->get_view(), request.parameters.data(),
                         &gradients[i * stride], request.gradient.data());
    }
  }
}

void execute_evaluations(std::vector<Requests::Evaluation>& items, DeviceGroup& devices,
                         Communicator& communicator, double max_seconds) {
  const int rank_count = communicator.get_size();
  const auto part = get_rank_part(items, communicator.get_rank(), rank_count);
  const std::size_t core_count = estimate_core_equivalents(devices.get_options());
  std::size_t count = 0;
  for (double seconds = 0;
       count < part.size() && (count % core_count != 0 || seconds <= max_seconds); ++count) {
    const Problem& problem = **part[count].problem;
    seconds +=
        estimate_core_seconds(problem.get_view(), problem.solver) / static_cast<double>(core_count);
  }
  const auto local = part.first(count);
  evaluate_batch(local, devices);
  const auto get_request = [](const Requests::Evaluation& item) { return *item.request; };
  merge_remote_results(
      communicator, wire::digest("evaluate", items.size()),
      [&] { return std::vector(std::from_range, local | std::views::transform(get_request)); },
      [&](int rank, std::vector<EvaluationRequest>& results) {
        for (auto [item, result] :
             std::views::zip(get_rank_part(items, rank, rank_count), results)) {
          *item.request = std::move(result);
        }
      });
}

void execute_runs(std::span<const RunItem> runs, DeviceGroup& devices, Communicator& communicator,
                  double max_seconds) {
  struct Result {
    OptimiserState state;
    int pending_step_count;
    std::vector<double> position;
  };
  // The ranks must agree on every initial point.
  wire::Digest tag = runs.size();
  for (const auto [problem, run] : runs) {
    tag = run->rank < 0 && communicator.get_size() > 1 ? wire::digest(tag, run->position) : tag;
  }
  const auto parts = assign_runs(runs, &Run::rank, communicator.get_size());
  const std::vector<RunItem>& local = parts[communicator.get_rank()];
  devices.advance(
      local, std::chrono::steady_clock::now() + std::chrono::duration_cast<Deadline::duration>(
                                                    std::chrono::duration<double>(max_seconds)));
  const auto get_result = [](const RunItem& item) {
    return Result{item.run->state, item.run->pending_step_count, item.run->position};
  };
  merge_remote_results(
      communicator, tag,
      [&] { return std::vector(std::from_range, local | std::views::transform(get_result)); },
      [&](int rank, std::vector<Result>& results) {
        for (auto [item, result] : std::views::zip(parts[rank], results)) {
          item.run->state = result.state;
          item.run->pending_step_count = result.pending_step_count;
          item.run->position = std::move(result.position);
        }
      });
}

}  // namespace

void execute_requests(Requests& requests, DeviceGroup& devices, Communicator& communicator,
                      double max_seconds) {
  // Runs wait for the short requests, after which those series can join their batch.
  if (!requests.predictions.empty()) {
    execute_predictions(requests.predictions, devices, communicator);
  } else if (!requests.evaluations.empty()) {
    execute_evaluations(requests.evaluations, devices, communicator, max_seconds);
  } else {
    execute_runs(requests.runs, devices, communicator, max_seconds);
  }
}

void download_runs(std::span<const RunItem> runs, DeviceGroup& devices,
                   Communicator& communicator) {
  const auto parts = assign_runs(runs, &Run::rank, communicator.get_size());
  const std::vector<RunItem>& local = parts[communicator.get_rank()];
  devices.download(local);
  const auto get_vectors = [](const RunItem& item) { return item.run->vectors; };
  merge_remote_results(
      communicator, wire::digest("download", runs.size()),
      [&] { return std::vector(std::from_range, local | std::views::transform(get_vectors)); },
      [&](int rank, std::vector<std::vector<double>>& results) {
        for (auto [item, vectors] : std::views::zip(parts[rank], results)) {
          item.run->vectors = std::move(vectors);
        }
      });
}

}  // namespace bochner
