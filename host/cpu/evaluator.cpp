#include "cpu/evaluator.hpp"

#include <algorithm>
#include <ranges>
#include <vector>

#include <fmt/format.h>
#include <hwy/targets.h>

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "cpu/dense.hpp"
#include "cpu/per_item_solver.hpp"
#include "cpu/streaming.hpp"
#include "cpu/toeplitz.hpp"
#include "optimiser/step.hpp"

namespace bochner::cpu {
namespace {

// Storing the streaming solver's forward sweep saves nearly a third of its time. Each thread may
// store a short sweep whole; for long ones, the threads share a limit.
constexpr double typical_tape_bytes_per_point = 2500;
constexpr double max_short_tape_bytes = 3e8;
constexpr double max_shared_tape_bytes = 1.5e9;
constexpr double max_shared_tape_bytes_in_fit = 4e8;

constexpr int dense_points_per_thread = 192;
/// Of several threads within one dense matrix, relative to a matrix for each.
constexpr double within_item_efficiency = 0.8;

/// All that determines an ItemSolver.
struct SolverConfiguration {
  Solver solver = Solver::automatic;
  bool allows_dense_items = false;
  double tape_bytes = 0, tape_bytes_in_fit = 0;
  int max_schur_leaf_size = Tuning().max_schur_leaf_size;

  bool operator==(const SolverConfiguration&) const = default;

  [[nodiscard]] std::unique_ptr<ItemSolver> make_solver() const {
    switch (solver) {
      case Solver::toeplitz:
        return make_toeplitz_solver(max_schur_leaf_size);
      case Solver::streaming: {
        auto streaming = make_streaming_solver({tape_bytes, tape_bytes_in_fit});
        return allows_dense_items ? make_per_item_solver(make_dense_solver(), std::move(streaming))
                                  : std::move(streaming);
      }
      case Solver::dense:
      case Solver::automatic:
        break;
    }
    return make_dense_solver();
  }

  [[nodiscard]] double count_bytes(const ProblemView& problem) const {
    switch (solver) {
      case Solver::toeplitz:
        return toeplitz_bytes(problem, max_schur_leaf_size);
      case Solver::streaming:
        return get_streaming_workspace_bytes(problem, tape_bytes) +
               (allows_dense_items ? get_dense_workspace_bytes(problem) : 0);
      case Solver::dense:
      case Solver::automatic:
        break;
    }
    return get_dense_workspace_bytes(problem);
  }
};

/// The state of one thread. It holds one solver at a time, which bounds its scratch memory.
struct Worker {
  SolverConfiguration configuration;
  std::unique_ptr<ItemSolver> solver;
  std::vector<double> coefficients, gradient;
};

ProblemView make_prefix_view(const Problem& problem, std::size_t point_count) {
  ProblemView view = problem.get_view();
  view.point_count = static_cast<int>(point_count);
  view.grid.length = view.grid.length == 0 ? 0 : view.grid.index[point_count - 1] + 1;
  return view;
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(const ComputeOptions& options, const Tuning& tuning)
      : tuning_(tuning),
        requested_thread_count_(options.threads),
        memory_limit_(static_cast<double>(options.memory_budget)),
        workers_(resolve_thread_count(options.threads)) {}

  void check_memory(const Problem& problem) override { count_checked_bytes(problem); }

  void evaluate(std::span<const ProblemHandle> problems, const ItemBatch& batch) override {
    for_each_item(
        batch.size, [&](int i) { return problems[batch.problem[i]].get(); },
        [&](int i, const ProblemView& problem, Worker& worker, int thread_count) {
          const ItemBatch item = batch.slice(i, 1);
          *item.outcome = worker.solver->evaluate(problem, item.coefficients, item.mean,
                                                  item.gradient, thread_count);
        });
  }

  void predict(std::span<Prediction> items) override {
    for_each_item(
        static_cast<int>(items.size()), [&](int i) { return items[i].problem.get(); },
        [&](int i, const ProblemView& problem, Worker& worker, int thread_count) {
          Prediction& item = items[i];
          item.posterior.mean.resize(item.targets.x.size());
          // The Toeplitz solver skips the variances if their vector is empty.
          const bool skips_variance =
              !item.needs_variance && item.problem->solver == Solver::toeplitz;
          item.posterior.variance.resize(skips_variance ? 0 : item.targets.x.size());
          item.status = worker.solver->predict(problem, item.coefficients.data(), item.targets,
                                               item.posterior, thread_count);
        });
  }

  /// A thread performs all steps of a run in sequence, while its vectors are in the cache.
  void advance(std::span<const RunItem> runs, Deadline deadline) override {
    const auto get_step_count = [](const RunItem& item) { return item.run->pending_step_count; };
    auto pending = runs | std::views::filter(get_step_count) | std::ranges::to<std::vector>();
    // If deadlines interrupt the runs, this order keeps their progress equal.
    std::ranges::stable_sort(pending, std::ranges::greater(), get_step_count);
    for_each_item(
        static_cast<int>(pending.size()), [&](int i) { return pending[i].problem->get(); },
        [&](int i, const ProblemView& problem, Worker& worker, int thread_count) {
          if (i == 0 || std::chrono::steady_clock::now() < deadline) {
            advance_run(*pending[i].run, problem, worker, thread_count, deadline);
          }
        });
  }

 private:
  static void advance_run(Run& run, const ProblemView& problem, Worker& worker, int thread_count,
                          Deadline deadline) {
    const SerialGroup group;
    worker.coefficients.resize(problem.get_coefficient_count());
    worker.gradient.resize(problem.get_coefficient_count());
    run.vectors.resize(OptimiserVectors::count_doubles(problem.parameter_count));
    const OptimiserVectors vectors{run.vectors.data(), problem.parameter_count};
    OptimiserState state = run.state;  // A copy, since adjacent runs belong to other threads.
    const int end_count = state.evaluation_count + run.pending_step_count;
    if (state.evaluation_count == 0) {
      start_run(group, problem, run.position.data(), run.hessian_diagonal.data(), vectors);
    }
    while (state.is_running() && state.evaluation_count < end_count) {
      propose_step(group, problem, vectors, worker.coefficients.data());
      const Outcome outcome =
          worker.solver->evaluate(problem, worker.coefficients.data(), MeanMode::fitted,
                                  worker.gradient.data(), thread_count);
      update_run(group, problem, run.rule, outcome, worker.gradient.data(), state, vectors);
      if (std::chrono::steady_clock::now() >= deadline) {
        break;
      }
    }
    if (run.state.is_running()) {
      std::copy_n(vectors.position(), vectors.size, run.position.begin());
    }
    run.state = state;
    run.pending_step_count = state.is_running() ? end_count - state.evaluation_count : 0;
    if (!state.is_running()) {
      run.vectors = std::vector<double>();
    }
  }

  /// Queries the system once, when `required_bytes` is first large enough to matter. The result
  /// then includes the scratch memory that the workers go on to allocate.
  double get_memory_limit(double required_bytes) {
    if (memory_limit_ != 0) {
      return memory_limit_;
    }
    const double limit = resolve_memory_limit(0, required_bytes);
    memory_limit_ = limit == resolve_memory_limit(0, 0) ? 0 : limit;
    return limit;
  }

  SolverConfiguration configure_solver(const Problem& problem) {
    SolverConfiguration configuration{problem.solver, problem.allows_dense_items, 0, 0,
                                      tuning_.max_schur_leaf_size};
    if (problem.solver == Solver::streaming) {
      const auto thread_count = static_cast<double>(workers_.size());
      const double whole_bytes = typical_tape_bytes_per_point * problem.get_point_count();
      const double max_bytes =
          get_memory_limit(whole_bytes * thread_count) / (2 * thread_count * tuning_.sharing_count);
      const double min_bytes = whole_bytes < max_short_tape_bytes ? max_short_tape_bytes : 0;
      const auto get_share = [&](double shared_bytes) {
        return std::min(std::max(shared_bytes / thread_count, min_bytes), max_bytes);
      };
      configuration.tape_bytes = get_share(max_shared_tape_bytes);
      configuration.tape_bytes_in_fit = get_share(max_shared_tape_bytes_in_fit);
    }
    return configuration;
  }

  double count_checked_bytes(const Problem& problem) {
    const SolverConfiguration configuration = configure_solver(problem);
    const double bytes = configuration.count_bytes(problem.get_view());
    const double limit = get_memory_limit(bytes * static_cast<double>(workers_.size()));
    if (bytes > limit) {
      throw_memory_error(fmt::format("the {} solver", to_string(problem.solver)),
                         problem.get_point_count(), "points", limit, [&](std::size_t count) {
                           return configuration.count_bytes(make_prefix_view(problem, count));
                         });
    }
    return bytes;
  }

  /// Calls body(item, problem, worker, thread_count) with one thread for each item or, for a few
  /// large dense items, with several threads for one item at a time.
  template <class GetProblem, class Body>
  void for_each_item(int item_count, const GetProblem& get_problem, const Body& body) {
    double max_bytes = 1;
    int max_within_item_count = 1;
    configurations_.resize(item_count);
    for (int i = 0; i < item_count; ++i) {
      const Problem* problem = get_problem(i);
      if (i > 0 && problem == get_problem(i - 1)) {
        configurations_[i] = configurations_[i - 1];
        continue;
      }
      max_bytes = std::max(max_bytes, count_checked_bytes(*problem));
      configurations_[i] = configure_solver(*problem);
      if (problem->solver == Solver::dense) {
        max_within_item_count =
            std::max(max_within_item_count, problem->get_point_count() / dense_points_per_thread);
      }
    }
    // The caller may have entered an OpenMP parallel region since the construction.
    const int thread_count =
        std::min(resolve_thread_count(requested_thread_count_), static_cast<int>(workers_.size()));
    const double fitting_count =
        get_memory_limit(max_bytes * thread_count) / (max_bytes * tuning_.sharing_count);
    const double max_worker_count = std::min(item_count, thread_count);
    const int worker_count =
        static_cast<int>(std::max(std::min(max_worker_count, fitting_count), 1.0));
    if (fitting_count < thread_count) {
      for (Worker& worker : workers_ | std::views::drop(worker_count)) {
        worker = {};
      }
    }
    const int within_item_count = std::min(thread_count, max_within_item_count);
    const bool is_sequential = worker_count < within_item_efficiency * within_item_count;
    run_tasks(is_sequential ? 1 : worker_count, item_count, [&](int i, int worker_index) {
      Worker& worker = workers_[worker_index];
      if (worker.configuration != configurations_[i]) {
        worker.solver = configurations_[i].make_solver();
        worker.configuration = configurations_[i];
      }
      body(i, get_problem(i)->get_view(), worker, is_sequential ? within_item_count : 1);
    });
  }

  Tuning tuning_;
  int requested_thread_count_;
  /// In bytes; 0 until it is resolved.
  double memory_limit_;
  std::vector<Worker> workers_;
  /// One for each item of the current batch.
  std::vector<SolverConfiguration> configurations_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const ComputeOptions& options, const Tuning& tuning) {
  return std::make_unique<CpuBackend>(options, tuning);
}

double estimate_min_bytes(const Problem& problem) {
  return SolverConfiguration{problem.solver, problem.allows_dense_items}.count_bytes(
      problem.get_view());
}

std::string describe_cpu() {
  const std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  const std::int64_t best = targets & -targets;
  return fmt::format("{} threads, {}", resolve_thread_count(0),
                     best == HWY_AVX3 ? "AVX-512" : hwy::TargetName(best));
}

}  // namespace bochner::cpu
