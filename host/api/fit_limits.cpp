#include "api/fit_limits.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "data/rows.hpp"
#include "inference/pipeline.hpp"
#include "runtime/device_selection.hpp"
#include "solver/solver_table.hpp"

namespace bochner {
namespace {

constexpr double min_noise_floor = 1e-12;
// Measured.
constexpr double likelihood_fit_bytes_per_point = 700;
constexpr double ensemble_fit_bytes_per_point = 1500;

/// The streaming solver loses accuracy below this noise floor, so the dense one replaces it if an
/// evaluation takes less than max_dense_seconds_at_low_noise.
constexpr double min_streaming_noise_floor = 1e-7;
constexpr double max_dense_seconds_at_low_noise = 0.3;
/// Up to here, the streaming solver holds a dense matrix for the items on which that is faster.
constexpr int max_dense_item_point_count = 4096;

constexpr Workload shortest_fit{30, 1};
constexpr double max_fit_hours = 2;
constexpr std::size_t min_slow_point_count = 10'000;

}  // namespace

void check_fit_options(const FitOptions& options) {
  if (options.restarts < 0 || options.restarts > FitOptions::max_restarts) {
    throw InputError(
        fmt::format("the number of restarts must be from 1 to {}, or 0 for the default, got {}",
                    FitOptions::max_restarts, options.restarts));
  }
  if (options.max_steps < 1) {
    throw InputError(fmt::format("max_steps must be at least 1, got {}", options.max_steps));
  }
  if (options.evaluations < 0) {
    throw InputError(fmt::format("evaluations must be at least 0, got {}", options.evaluations));
  }
  if (!(options.noise_floor >= min_noise_floor && options.noise_floor <= 1)) {
    throw InputError(fmt::format("the noise floor must be from {} to 1, got {}", min_noise_floor,
                                 options.noise_floor));
  }
  for (const double duration : {options.min_period, options.max_period, options.time_limit}) {
    if (!(std::isfinite(duration) && duration >= 0)) {
      throw InputError(
          fmt::format("a period or time limit must be positive and finite, not {}", duration));
    }
  }
  for (const double season : options.seasons) {
    if (!(std::isfinite(season) && season > 0)) {
      throw InputError(fmt::format("a season must be positive and finite, not {}", season));
    }
  }
  if (options.kernel &&
      std::ranges::count(options.kernel->terms(), Term::automatic, &Term::order) > 1) {
    throw InputError("only one term of a kernel can be sm(auto)");
  }
  if (const double interval = options.checkpoint.interval;
      !(std::isfinite(interval) && interval >= 0)) {
    throw InputError(fmt::format("the time between checkpoints cannot be {}", interval));
  }
}

double estimate_host_bytes(std::size_t point_count, const FitOptions& options) {
  return static_cast<double>(point_count) * (options.inference == Inference::ml
                                                 ? likelihood_fit_bytes_per_point
                                                 : ensemble_fit_bytes_per_point);
}

void select_fit_solver(Problem& problem, Solver requested, const FitOptions& options,
                       DeviceGroup& devices, double batch_size) {
  problem.allows_dense_items =
      requested == Solver::automatic && problem.get_point_count() <= max_dense_item_point_count;
  devices.select_solver(problem, requested, batch_size);
  if (requested == Solver::automatic && problem.solver == Solver::streaming &&
      options.noise_floor < min_streaming_noise_floor &&
      estimate_core_seconds(problem.get_view(), Solver::dense) < max_dense_seconds_at_low_noise) {
    devices.select_solver(problem, Solver::dense, batch_size);
  }
}

void check_fit_resources(const Series& data, const FitOptions& options, DeviceGroup& devices,
                         int copy_count) {
  const std::size_t point_count = data.x.size();
  require_memory("the fit", point_count, "points", [&](std::size_t count) {
    return copy_count * estimate_host_bytes(count, options);
  });
  if (point_count < min_slow_point_count || options.evaluations != 0) {
    return;
  }
  const ComputeOptions& compute = devices.get_options();
  Problem problem(data, make_typical_kernel(data, options));
  select_fit_solver(problem, compute.solver, options, devices, shortest_fit.batch_size);
  const auto estimate_hours = [&](const Problem& part) {
    return estimate_job_seconds(part, problem.solver, compute.device,
                                resolve_thread_count(options.compute.threads), shortest_fit) /
           3600;
  };
  const double hours = estimate_hours(problem);
  if (hours <= max_fit_hours) {
    return;
  }
  const auto estimate_suffix_hours = [&](std::size_t count) {
    const Series suffix = slice_rows(data, point_count - count, point_count);
    return estimate_hours(Problem(suffix, make_typical_kernel(suffix, options)));
  };
  std::size_t feasible_count = point_count;
  do {
    feasible_count = feasible_count * 4 / 5;
  } while (feasible_count >= min_slow_point_count &&
           estimate_suffix_hours(feasible_count) > max_fit_hours);
  throw InputError(
      fmt::format("the {} solver would take {:.0f} hours or more for {} points: fit the last {} or "
                  "fewer, or set the number of evaluations to go ahead",
                  to_string(problem.solver), hours, point_count, feasible_count));
}

}  // namespace bochner
