#include "runtime/device_selection.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "core/memory.hpp"
#include "core/module.hpp"
#include "core/parallel.hpp"
#include "cpu/evaluator.hpp"
#include "runtime/device_group.hpp"
#include "solver/gpu_tuning.hpp"
#include "solver/solver_table.hpp"

namespace bochner {
namespace {

constexpr int max_thread_count = 4096;
/// A step that does not fill the GPU runs at no less than this fraction of its throughput.
constexpr double min_gpu_utilisation = 0.1;
constexpr double dense_points_per_useful_thread = 256;
/// The libraries need some of the remainder.
constexpr double usable_gpu_memory_fraction = 0.8;

const CudaModule* load_cuda_module() {
  const std::filesystem::path path = find_module_path("cuda");
  if (path.empty()) {
    throw DeviceError("this build of bochner has no CUDA back end");
  }
  void* entry = load_module_entry(path, "cuda");
  if (entry == nullptr) {
    throw DeviceError(fmt::format("the CUDA back end cannot be loaded: {}", dlerror()));
  }
  return reinterpret_cast<decltype(&bochner_cuda_module)>(entry)();
}

/// The mean over the samples, each with its fastest solver. Samples that have none are skipped.
double estimate_device_seconds(std::span<const Problem> samples, const ComputeOptions& options,
                               Device device, const Workload& workload, double fp64_throughput) {
  double seconds =
      device == Device::cuda ? 1e-3 * GpuTuning::from_environment().start_milliseconds : 0;
  for (const Problem& problem : samples) {
    try {
      const Solver solver = rank_solvers(problem, options.solver, device, workload.batch_size)[0];
      seconds +=
          estimate_job_seconds(problem, solver, device, resolve_thread_count(options.threads),
                               workload, fp64_throughput) /
          static_cast<double>(samples.size());
    } catch (const InputError&) {
      continue;
    }
  }
  return seconds;
}

std::vector<int> list_usable_gpus() {
  const std::vector<DeviceInfo> infos = get_cuda_module().list_devices();
  std::vector<int> gpus;
  for (int gpu = 0; gpu < std::ssize(infos); ++gpu) {
    if (infos[gpu].usable) {
      gpus.push_back(gpu);
    }
  }
  return gpus;
}

/// Sets options.gpus to explicit indices. Returns the number of ranks that may share each.
int resolve_gpus(ComputeOptions& options, int local_rank, int local_rank_count) {
  const bool uses_all = options.gpus == std::vector{ComputeOptions::all_gpus};
  if (options.stream != nullptr && (uses_all || options.gpus.size() > 1)) {
    throw InputError("a stream belongs to one GPU, but several may be used");
  }
  if (!uses_all && !options.gpus.empty()) {
    return local_rank_count;
  }
  const bool takes_turns = local_rank_count > 1 && options.stream == nullptr;
  const std::vector<int> usable = uses_all || takes_turns ? list_usable_gpus() : std::vector<int>();
  if (usable.empty()) {
    options.gpus = {get_cuda_module().get_current_gpu()};  // If it is unusable, open_gpu says why.
    return local_rank_count;
  }
  const auto gpu_count = static_cast<int>(usable.size());
  options.gpus = uses_all ? usable : std::vector{usable[local_rank % gpu_count]};
  return uses_all ? local_rank_count : divide_up(local_rank_count, gpu_count);
}

/// Opens no more GPUs than a batch has items.
void open_gpus(ComputeOptions& options, const Workload& workload, int sharing_count) {
  options.device = Device::cuda;
  options.gpus.resize(static_cast<std::size_t>(
      std::clamp(workload.batch_size, 1.0, static_cast<double>(options.gpus.size()))));
  std::vector<std::size_t> free_bytes(options.gpus.size());
  const auto count = static_cast<int>(free_bytes.size());
  run_nested_tasks(count, count,
                   [&](int i) { free_bytes[i] = get_cuda_module().open_gpu(options.gpus[i]); });
  const double usable_bytes =
      usable_gpu_memory_fraction * static_cast<double>(std::ranges::min(free_bytes));
  const auto share = std::max(static_cast<std::size_t>(usable_bytes / sharing_count), 1UZ);
  options.memory_budget = options.memory_budget == 0 ? share : options.memory_budget;
}

}  // namespace

const CudaModule& get_cuda_module() {
  static const CudaModule* const module = load_cuda_module();
  return *module;
}

double estimate_job_seconds(const Problem& problem, Solver solver, Device device, int thread_count,
                            const Workload& workload, double fp64_throughput) {
  const ProblemView view = problem.get_view();
  if (device == Device::cpu) {
    const double item_seconds = solver == Solver::streaming && problem.allows_dense_items
                                    ? estimate_streaming_seconds_in_search(view)
                                    : estimate_core_seconds(view, solver);
    const double within_item_count =
        solver == Solver::dense ? view.point_count / dense_points_per_useful_thread : 1;
    return workload.evaluation_count * item_seconds /
           std::min<double>(thread_count, std::max(workload.batch_size, within_item_count));
  }
  const GpuTuning tuning = GpuTuning::from_environment();
  const double load = estimate_core_seconds(view, solver) * workload.batch_size;
  const double busy_seconds =
      std::max(load, std::min(1e-3 * tuning.full_load_milliseconds, load / min_gpu_utilisation)) /
      (tuning.worth_in_cores * fp64_throughput);
  const double serial_nanoseconds =
      (solver == Solver::toeplitz ? 1.0 * view.grid.length * tuning.pivot_nanoseconds : 0) +
      (solver == Solver::streaming ? 1.0 * view.point_count * tuning.streamed_point_nanoseconds
                                   : 0);
  // The fused kernel performs many steps per launch.
  const bool is_fused =
      solver == Solver::toeplitz && view.grid.length <= tuning.max_fused_point_count;
  const double launch_seconds = is_fused ? 0 : 1e-6 * tuning.step_microseconds;
  return workload.evaluation_count / workload.batch_size *
         (launch_seconds + 1e-9 * serial_nanoseconds + busy_seconds);
}

std::size_t estimate_core_equivalents(const ComputeOptions& options) {
  return options.device == Device::cpu
             ? resolve_thread_count(options.threads)
             : options.gpus.size() * GpuTuning::from_environment().worth_in_cores;
}

std::vector<Solver> rank_solvers(const Problem& problem, Solver requested, Device device,
                                 double batch_size) {
  std::vector<std::pair<double, Solver>> estimates;
  for (const SolverInfo& info : get_solver_table()) {
    if (requested != Solver::automatic && requested != info.solver) {
      continue;
    }
    const char* reason = info.get_unsupported_reason(problem.get_view());
    if (reason == nullptr) {
      estimates.emplace_back(
          estimate_job_seconds(problem, info.solver, device, 1, {batch_size, batch_size}),
          info.solver);
    } else if (requested == info.solver) {
      throw InputError(fmt::format("the {} solver cannot be used: {}", info.name, reason));
    }
  }
  std::ranges::sort(estimates);
  return estimates | std::views::values | std::ranges::to<std::vector>();
}

ComputeOptions select_device(ComputeOptions options, std::span<const Problem> samples,
                             const Workload& workload, int local_rank, int local_rank_count) {
  if (options.threads < 0 || options.threads > max_thread_count) {
    throw InputError(fmt::format("the number of threads must be from 0 to {}, got {}",
                                 max_thread_count, options.threads));
  }
  if (options.device == Device::cuda) {
    open_gpus(options, workload, resolve_gpus(options, local_rank, local_rank_count));
    return options;
  }
  const auto is_gpu_faster = [&](double fp64_throughput) {
    return estimate_device_seconds(samples, options, Device::cuda, workload, fp64_throughput) <
           estimate_device_seconds(samples, options, Device::cpu, workload, 1);
  };
  try {
    if (options.device == Device::automatic && is_gpu_faster(1)) {
      ComputeOptions on_gpus = options;
      const int sharing_count = resolve_gpus(on_gpus, local_rank, local_rank_count);
      if (is_gpu_faster(get_cuda_module().get_fp64_throughput(on_gpus.gpus[0]))) {
        open_gpus(on_gpus, workload, sharing_count);
        DeviceGroup(on_gpus).check_capacity(samples, workload.batch_size);
        return on_gpus;
      }
    }
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): the CPU is selected below.
  } catch (const MemoryError&) {  // NOLINT(bugprone-empty-catch)
  }
  options.device = Device::cpu;
  if (options.memory_budget == 0 && local_rank_count > 1) {
    options.memory_budget =
        static_cast<std::size_t>(resolve_memory_limit(0, HUGE_VAL) / local_rank_count);
  }
  return options;
}

std::string_view to_string(Device device) {
  constexpr std::array names = {"auto", "cpu", "cuda"};
  return names.at(static_cast<std::size_t>(device));
}

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> infos = {{Device::cpu, true, cpu::describe_cpu()}};
  try {
    infos.append_range(get_cuda_module().list_devices());
  } catch (const DeviceError& error) {
    infos.push_back({Device::cuda, false, error.what()});
  }
  return infos;
}

}  // namespace bochner
