#include "runtime/device_group.hpp"

#include <algorithm>
#include <exception>

#include "core/parallel.hpp"
#include "cpu/evaluator.hpp"
#include "runtime/device_selection.hpp"
#include "solver/solver_table.hpp"

namespace bochner {
namespace {

/// For one evaluation on one core.
constexpr double max_fallback_seconds = 60;

}  // namespace

DeviceGroup::DeviceGroup(const ComputeOptions& options, int sharing_count) : options_(options) {
  if (options.device == Device::cpu) {
    backends_.push_back(cpu::make_backend(options, {.sharing_count = sharing_count}));
    return;
  }
  options_.memory_budget = divide_up<std::size_t>(options.memory_budget, sharing_count);
  for (const int gpu : options.gpus) {
    backends_.push_back(get_cuda_module().make_backend(gpu, options_));
  }
}

void DeviceGroup::select_solver(Problem& problem, Solver requested, double batch_size) {
  const bool allows_dense_items = problem.allows_dense_items;
  std::exception_ptr first_error;
  for (const Solver solver : rank_solvers(problem, requested, options_.device, batch_size)) {
    problem.solver = solver;
    problem.allows_dense_items = allows_dense_items && solver == Solver::streaming;
    try {
      const std::scoped_lock lock(selection_mutex_);
      backends_[0]->check_memory(problem);
      return;
    } catch (const MemoryError&) {
      first_error = first_error ? first_error : std::current_exception();
    }
  }
  std::rethrow_exception(first_error);
}

void DeviceGroup::check_capacity(std::span<const Problem> problems, double batch_size) {
  for (Problem problem : problems) {
    try {
      select_solver(problem, options_.solver, batch_size);
    } catch (const InputError&) {
      continue;
    }
  }
}

/// The Toeplitz solver also inverts the gaps and omits the trend, so its matrix may be singular
/// where K is not. The streaming solver adds rounding errors of its own.
ProblemHandle DeviceGroup::make_fallback(const Problem& problem) {
  if (options_.solver != Solver::automatic || problem.solver == Solver::dense) {
    return nullptr;
  }
  for (const Solver solver : {Solver::dense, Solver::streaming}) {
    if (solver != problem.solver &&
        estimate_core_seconds(problem.get_view(), solver) < max_fallback_seconds) {
      try {
        const auto fallback = std::make_shared<Problem>(problem);
        select_solver(*fallback, solver, 1);
        return fallback;
      } catch (const MemoryError&) {
        continue;
      }
    }
  }
  return nullptr;
}

template <class Body>
void DeviceGroup::for_each_part(Index item_count, const Body& body) {
  const auto count = static_cast<int>(std::min<Index>(std::ssize(backends_), item_count));
  run_nested_tasks(count, count, [&](int i) {
    const Index first = item_count * i / count;
    body(*backends_[i], static_cast<int>(first),
         static_cast<int>(item_count * (i + 1) / count - first));
  });
}

void DeviceGroup::evaluate(std::span<const ProblemHandle> problems, const ItemBatch& batch) {
  for_each_part(batch.size, [&](Backend& backend, int first, int count) {
    backend.evaluate(problems, batch.slice(first, count));
  });
}

void DeviceGroup::predict(std::span<Prediction> items) {
  for_each_part(std::ssize(items), [&](Backend& backend, int first, int count) {
    backend.predict(items.subspan(first, count));
  });
}

void DeviceGroup::advance(std::span<const RunItem> runs, Deadline deadline) {
  const auto count = static_cast<int>(backends_.size());
  const auto parts = assign_runs(runs, &Run::backend, count);
  run_nested_tasks(count, count, [&](int i) { backends_[i]->advance(parts[i], deadline); });
}

void DeviceGroup::download(std::span<const RunItem> runs) {
  const auto parts = assign_runs(runs, &Run::backend, static_cast<int>(backends_.size()));
  for (std::size_t i = 0; i < parts.size(); ++i) {
    backends_[i]->download(parts[i]);
  }
}

void DeviceGroup::release_problems() {
  for (const auto& backend : backends_) {
    backend->release_problems();
  }
}

std::vector<std::vector<RunItem>> assign_runs(std::span<const RunItem> runs, int Run::* owner,
                                              int owner_count) {
  std::vector<int> loads(owner_count);
  for (const auto [problem, run] : runs) {
    if (run->*owner >= 0 && run->pending_step_count > 0) {
      ++loads[run->*owner];
    }
  }
  std::vector<std::vector<RunItem>> parts(owner_count);
  for (const RunItem& item : runs) {
    int& index = item.run->*owner;
    if (index < 0) {
      index = static_cast<int>(std::ranges::min_element(loads) - loads.begin());
      ++loads[index];
    }
    parts[index].push_back(item);
  }
  return parts;
}

}  // namespace bochner
