#include "inference/budget.hpp"

#include <algorithm>
#include <cmath>

#include "inference/tuning.hpp"

namespace bochner {
namespace {

/// 1 for the reference problem.
double get_parameter_factor(const Problem& problem) {
  return std::pow(static_cast<double>(problem.roles.size()) / tuning::reference_parameter_count,
                  tuning::parameter_count_exponent);
}

double get_default_evaluation_count(const Problem& problem) {
  const double cost = estimate_cost(problem).operation_count;
  const double base_count = std::ranges::contains(problem.roles, Role::frequency)
                                ? tuning::reference_evaluation_count
                                : tuning::aperiodic_evaluation_count;
  const double length_factor = std::clamp(problem.get_point_count() / tuning::reference_point_count,
                                          tuning::min_length_factor, 1.0);
  const double cost_factor =
      std::pow(std::max(cost / tuning::reference_cost, 1.0), tuning::cost_exponent);
  return std::min(base_count * get_parameter_factor(problem) * length_factor * cost_factor,
                  tuning::max_search_cost / cost);
}

}  // namespace

EvaluationCost estimate_cost(const Problem& problem) {
  using namespace tuning;
  const double n = problem.get_point_count() + point_overhead;
  const auto q = static_cast<double>(problem.envelopes.size());
  const double cubic = n * n *
                       (cholesky_cost_per_point * n + pair_cost + pair_cost_per_component * q +
                        pair_cost_per_gsm_component * problem.gsm_component_count);
  if (problem.gsm_component_count != 0) {
    return {cubic, false};
  }
  const auto gaussian_count =
      static_cast<double>(std::ranges::count(problem.envelopes, Envelope::gaussian));
  const double state_size = base_state_size + state_size_per_gaussian * gaussian_count;
  const double general =
      std::min(cubic, n * (filter_cost + filter_cost_per_component * q +
                           filter_cost_per_state_entry * state_size * state_size));
  if (problem.grid_point.empty() || problem.has_error_bars) {
    return {general, false};
  }
  const double length = static_cast<double>(problem.grid_point.size()) + grid_overhead;
  // T^-1 is applied to a column for each gap and basis function, for y and for the ones.
  const double column_count =
      static_cast<double>(problem.grid_gaps.size()) + problem.basis_size + 2;
  const double fft_count = ffts_per_level * std::max(std::log2(length / grid_overhead), 1.0) +
                           base_fft_count + ffts_per_column * column_count;
  const double toeplitz = length * (std::log2(length) * fft_count + lag_cost_per_component * q) +
                          mixing_cost * column_count * column_count * (length + 4 * column_count);
  return {std::min(general, toeplitz), toeplitz < general};
}

SearchBudget compute_search_budget(const Problem& problem, const FitOptions& options,
                                   const BudgetRequest& request) {
  const double per_restart =
      tuning::evaluations_per_restart * std::max(get_parameter_factor(problem), 1.0);
  auto evaluation_count = static_cast<double>(request.evaluation_count);
  if (request.evaluation_count == 0) {
    evaluation_count = request.restart_count != 0
                           ? per_restart * request.restart_count
                           : std::max(request.fraction * get_default_evaluation_count(problem),
                                      tuning::min_evaluation_count);
  }
  const double full_restart_count = std::clamp(
      evaluation_count / per_restart, 1.0,
      request.restart_count != 0 ? request.restart_count : tuning::max_default_restart_count);
  SearchBudget budget{std::max(request.initial_point_count, 1), std::llround(evaluation_count),
                      static_cast<int>(std::max(
                          full_restart_count / tuning::restarts_per_active_run,
                          std::min(1 + evaluation_count / tuning::small_budget_evaluations_per_run,
                                   tuning::small_budget_max_width)))};
  if (request.restart_count != 0) {
    budget.restart_count = request.restart_count;
  } else if (request.adds_initial_points) {
    const double min_count =
        std::min(evaluation_count / tuning::small_budget_evaluations_per_restart,
                 tuning::small_budget_max_restart_count);
    budget.restart_count =
        request.initial_point_count + static_cast<int>(std::max(full_restart_count, min_count));
  }
  if (options.search == Search::random && request.evaluation_count == 0) {
    budget.evaluation_count = std::int64_t{budget.restart_count} * options.max_steps;
  }
  return budget;
}

}  // namespace bochner
