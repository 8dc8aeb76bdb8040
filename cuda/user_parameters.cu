// The device's version of Likelihood's unit conversions, with one warp for each set.
#include "user_parameters.hpp"

#include <algorithm>
#include <vector>

#include "runtime/launch.cuh"

namespace bochner::gpu {
namespace {

struct ParameterSets {
  const ProblemView* problem;
  const UnitConversion* conversions;
  /// Those of an invalid set are all NaN, which fails in any solver.
  double* standardised;
  ItemBatch batch;
};

struct UserResults {
  double nll_offset;
  double* nll;
  /// These may be null.
  double* gradient;
  Status* status;
};

__global__ void __launch_bounds__(default_thread_count)
    standardise_sets(Tasks tasks, ParameterSets sets, const double* parameters, int* problem,
                     double* coefficients) {
  const Index item = tasks.get_warp_task().item;
  if (item >= tasks.item_count) {
    return;
  }
  const int size = sets.problem->parameter_count;
  double* standardised = sets.standardised + item * size;
  const WarpGroup group;
  const double invalid_count = group.sum(size, [&](int i) {
    const UnitConversion& conversion = sets.conversions[i];
    standardised[i] = (parameters[item * size + i] - conversion.centre) / conversion.factor;
    return is_valid(conversion.role, standardised[i]) ? 0.0 : 1.0;
  });
  if (invalid_count > 0) {
    group.for_each(size, [&](int i) { standardised[i] = NAN; });
  }
  run_once(group, [&] { problem[item] = 0; });
  expand_coefficients(group, *sets.problem, standardised, coefficients + item * sets.batch.stride);
}

__global__ void __launch_bounds__(default_thread_count, 1)
    convert_results(Tasks tasks, ParameterSets sets, UserResults results) {
  const Index item = tasks.get_warp_task().item;
  if (item >= tasks.item_count) {
    return;
  }
  const int size = sets.problem->parameter_count;
  const double* standardised = sets.standardised + item * size;
  const Outcome outcome = std::isnan(standardised[0]) ? make_failure(Status::invalid_parameters)
                                                      : sets.batch.outcome[item];
  const bool is_ok = outcome.status == Status::ok;
  const WarpGroup group;
  run_once(group, [&] {
    results.nll[item] = is_ok ? outcome.nll + results.nll_offset : HUGE_VAL;
    if (results.status != nullptr) {
      results.status[item] = outcome.status;
    }
  });
  if (results.gradient == nullptr) {
    return;
  }
  double* gradient = results.gradient + item * size;
  if (is_ok) {
    propagate_gradient(group, *sets.problem, standardised,
                       sets.batch.gradient + item * sets.batch.stride, gradient);
  }
  group.for_each(
      size, [&](int i) { gradient[i] = is_ok ? gradient[i] / sets.conversions[i].factor : NAN; });
}

/// A kernel that accessed such memory would invalidate the caller's whole CUDA context.
void check_accessible(const void* pointer, const char* name, int gpu) {
  if (pointer == nullptr) {
    return;
  }
  cudaPointerAttributes memory{};
  check_status(cudaPointerGetAttributes(&memory, pointer), "querying a pointer");
  if (memory.type == cudaMemoryTypeUnregistered ||
      (memory.type == cudaMemoryTypeDevice && memory.device != gpu)) {
    throw InputError(std::string("the pointer `") + name + "` is not into the memory of GPU " +
                     std::to_string(gpu));
  }
}

/// Null for an empty span.
template <class T>
T* get_pointer(std::span<T> values, Index offset) {
  return values.empty() ? nullptr : values.data() + offset;
}

}  // namespace

bool UserParameterEvaluator::add_problem(const ProblemHandle& problem) {
  if (problems_.contains(problem.get())) {
    return false;
  }
  const std::vector<double> centres =
      problem->to_user_parameters(std::vector<double>(problem->roles.size()));
  std::vector<UnitConversion> conversions(centres.size());
  for (std::size_t i = 0; i < centres.size(); ++i) {
    conversions[i] = {problem->roles[i], centres[i],
                      get_unit_factor(problem->units, problem->roles[i])};
  }
  solvers_.get_solver(*problem).prepare(*problem);
  const DeviceProblem arrays{series_.add_array<ProblemView>({&series_.add_problem(problem), 1}),
                             series_.add_array<UnitConversion>(conversions)};
  problems_.emplace(problem.get(), arrays);
  return true;
}

template <class Process>
void UserParameterEvaluator::for_each_part(const Problem& problem, std::size_t set_count,
                                           Process process) {
  const ProblemView view = problem.get_view();
  const std::size_t set_bytes =
      2 *
      (sizeof(double) * (view.parameter_count + view.get_coefficient_count()) + sizeof(Outcome));
  const std::size_t part_size =
      std::max<std::size_t>(context_.get_max_transfer_bytes() / set_bytes, 1);
  for (std::size_t first = 0; first < set_count; first += part_size) {
    context_.begin_call();
    process(static_cast<Index>(first), static_cast<int>(std::min(part_size, set_count - first)));
  }
}

void UserParameterEvaluator::evaluate_on_device(const ProblemHandle& problem,
                                                std::span<const double> parameters,
                                                const EvaluationSpans& results) {
  check_accessible(get_pointer(parameters, 0), "parameters", context_.get_gpu());
  check_accessible(get_pointer(results.nll, 0), "nll", context_.get_gpu());
  check_accessible(get_pointer(results.gradient, 0), "gradient", context_.get_gpu());
  check_accessible(get_pointer(results.status, 0), "status", context_.get_gpu());
  if (context_.owns_stream()) {
    check_status(cudaStreamSynchronize(cudaStreamLegacy), "waiting for the default stream");
  }
  Transfers& transfers = context_.get_transfers();
  const Index size = std::ssize(problem->roles);
  for_each_part(*problem, results.nll.size(), [&](Index first, int count) {
    if (add_problem(problem)) {
      transfers.synchronise();
    }
    queue_sets(*problem, count, get_pointer(parameters, first * size),
               get_pointer(results.nll, first), get_pointer(results.gradient, first * size),
               get_pointer(results.status, first));
  });
  context_.owns_stream() ? transfers.synchronise() : context_.end_asynchronous_call();
}

void UserParameterEvaluator::evaluate_from_host(const ProblemHandle& problem,
                                                std::span<const double> parameters,
                                                const EvaluationSpans& results) {
  Transfers& transfers = context_.get_transfers();
  const Index size = std::ssize(problem->roles);
  for_each_part(*problem, results.nll.size(), [&](Index first, int count) {
    add_problem(problem);
    // The gradients overwrite the parameters.
    double* sets = transfers.upload(parameters.subspan(first * size, count * size));
    auto* nll = transfers.allocate<double>(count);
    auto* status = transfers.allocate<Status>(count);
    const bool needs_gradient = !results.gradient.empty();
    transfers.flush();
    queue_sets(*problem, count, sets, nll, needs_gradient ? sets : nullptr, status);
    const auto host_gradient = transfers.download(sets, needs_gradient ? count * size : 0);
    const auto host_nll = transfers.download(nll, count);
    const auto host_status = transfers.download(status, count);
    transfers.synchronise();
    std::ranges::copy(host_gradient, get_pointer(results.gradient, first * size));
    std::ranges::copy(host_nll, get_pointer(results.nll, first));
    std::ranges::copy(host_status, get_pointer(results.status, first));
  });
}

void UserParameterEvaluator::queue_sets(const Problem& problem, int set_count,
                                        const double* parameters, double* nll, double* gradient,
                                        Status* status) {
  Transfers& transfers = context_.get_transfers();
  const ProblemView view = problem.get_view();
  const auto [device_view, conversions] = problems_.at(&problem);
  auto* problem_indices = transfers.allocate<int>(set_count);
  auto* coefficients = transfers.allocate<double>(Index{set_count} * view.get_coefficient_count());
  const ParameterSets sets{device_view, conversions,
                           transfers.allocate<double>(Index{set_count} * view.parameter_count),
                           allocate_batch(transfers, set_count, view.get_coefficient_count(),
                                          MeanMode::fixed, problem_indices, coefficients)};
  launch_warps(standardise_sets, context_.get_stream(), {set_count, 1}, sets, parameters,
               problem_indices, coefficients);
  DeviceSolver& solver = solvers_.select_solver(problem, Operation::evaluate, set_count);
  solver.evaluate(solver.get_shape(view), {sets.batch, device_view});
  launch_warps(convert_results, context_.get_stream(), {set_count, 1}, sets,
               UserResults{problem.to_user_nll(0), nll, gradient, status});
}

}  // namespace bochner::gpu
