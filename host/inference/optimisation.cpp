#include "inference/optimisation.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "inference/tuning.hpp"
#include "spectral/whittle.hpp"

namespace bochner {
namespace {

int choose_step_count(double cost, std::int64_t candidate_count, const FitOptions& options) {
  auto step_count = static_cast<std::int64_t>(std::clamp(tuning::max_optimisation_cost / cost,
                                                         tuning::min_candidate_step_count,
                                                         tuning::max_candidate_step_count));
  if (options.evaluations != 0) {
    step_count = std::min(
        step_count, 1 + options.evaluations / (tuning::optimisation_divisor * candidate_count));
  }
  return std::min(static_cast<int>(step_count), options.max_steps);
}

/// Returns whether any run is still running.
bool request_steps(FitState& state, OptimisationState& optimisation) {
  const int step_count =
      optimisation.reference_score ? tuning::round_step_count : optimisation.max_step_count;
  optimisation.requested_step_count += step_count;
  bool has_requests = false;
  for (auto& [model, run] : state.runs) {
    run.pending_step_count = run.state.is_running() ? step_count : 0;
    has_requests = has_requests || run.state.is_running();
  }
  return has_requests;
}

/// Stops the runs whose last improvement, continued to their limit, would leave them far behind.
void prune_candidates(SeriesFit& fit, OptimisationState& optimisation, double reference_score) {
  FitState& state = fit.state;
  std::vector<double> scores;
  for (const auto& [candidate, request] : std::views::zip(state.candidates, state.runs)) {
    const BoundModel& model = fit.get_model(candidate.model);
    scores.push_back(model.to_data_nll(request.run.state.objective) +
                     model.compute_complexity_penalty(candidate.parameters));
  }
  const double threshold =
      std::min(reference_score, std::ranges::min(scores)) + tuning::candidate_pruning_margin;
  const int round_count = divide_up(optimisation.max_step_count - optimisation.requested_step_count,
                                    tuning::round_step_count);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    OptimiserState& run = state.runs[i].run.state;
    const double improvement =
        std::exchange(optimisation.previous_objectives[i], run.objective) - run.objective;
    if (run.is_running() && scores[i] - round_count * improvement > threshold) {
      run.stop = Stop::outraced;
    }
  }
}

void store_run_result(const BoundModel& model, const Run& run, Candidate& candidate) {
  const Problem& problem = *model.problem;
  candidate.parameters = problem.to_user_parameters(get_run_parameters(problem, run));
  candidate.prior_penalty = 0;
  for (std::size_t i = Kernel::noise_index; i < run.position.size(); ++i) {
    if (run.hessian_diagonal[i] != 0) {
      candidate.prior_penalty += problem.coordinates[i].get_penalty(run.position[i]);
    }
  }
  const bool has_failed = run.state.objective == HUGE_VAL;
  candidate.nll =
      has_failed ? HUGE_VAL : model.to_data_nll(run.state.objective - candidate.prior_penalty);
  candidate.score = has_failed ? HUGE_VAL
                               : candidate.nll + candidate.prior_penalty +
                                     model.compute_complexity_penalty(candidate.parameters);
  candidate.stop = run.state.stop;
  candidate.evaluation_count = run.state.evaluation_count;
}

}  // namespace

Run make_run(const SearchSpace& space, std::span<const Coordinate> coordinates,
             std::vector<double> parameters, const StopRule& rule) {
  Run run{rule, parameters, parameters};
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    run.position[i] = coordinates[i].get_position(parameters[i]);
    parameters[i] = coordinates[i].get_value(run.position[i]);
  }
  WhittleModel(space, parameters).write_hessian_diagonal(run.hessian_diagonal);
  return run;
}

Run make_candidate_run(const BoundModel& model, std::vector<double> parameters, int step_count) {
  const Problem& problem = *model.problem;
  const std::vector<Coordinate> coordinates = exclude_absent_terms(problem, parameters);
  Run run = make_run(model.space, coordinates, std::move(parameters),
                     tuning::make_candidate_stop_rule(step_count));
  for (std::size_t i = 0; i < coordinates.size(); ++i) {
    const Coordinate& coordinate = coordinates[i];
    if (i != Kernel::mean_index && coordinate.lower == coordinate.upper && coordinate.unit == 1) {
      run.hessian_diagonal[i] = 0;
    } else if (!is_drift(problem.roles[i])) {  // The Whittle estimate includes a drift's prior.
      run.hessian_diagonal[i] += coordinate.prior_precision;
    }
  }
  return run;
}

std::vector<double> get_run_parameters(const Problem& problem, const Run& run) {
  std::vector<double> parameters = run.position;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (run.hessian_diagonal[i] != 0) {
      parameters[i] = problem.coordinates[i].get_value(parameters[i]);
    }
  }
  parameters[Kernel::mean_index] = run.state.mean;
  return parameters;
}

void start_optimisation(SeriesFit& fit, std::vector<Candidate> candidates, CandidateUse use) {
  FitState& state = fit.state;
  const auto count = std::ssize(candidates);
  const double cost = estimate_cost(*fit.get_model(candidates[0].model).problem).operation_count;
  OptimisationState& optimisation = state.optimisation.emplace(
      choose_step_count(cost, count, fit.options), 0, use != CandidateUse::inspect);
  if (use == CandidateUse::compete &&
      cost * static_cast<double>(count) >= tuning::min_pruned_step_cost) {
    const std::vector<Candidate>& pool = state.selection.pool;
    optimisation.reference_score =
        pool.empty() ? HUGE_VAL : std::ranges::min_element(pool, {}, &Candidate::score)->score;
    optimisation.previous_objectives.assign(count, HUGE_VAL);
  }
  for (const Candidate& candidate : candidates) {
    const BoundModel& model = fit.get_model(candidate.model);
    state.runs.push_back(
        {candidate.model, make_candidate_run(model, model.standardise(candidate.parameters),
                                             optimisation.max_step_count)});
  }
  state.candidates = std::move(candidates);
  request_steps(state, optimisation);
}

void continue_optimisation(SeriesFit& fit) {
  FitState& state = fit.state;
  OptimisationState& optimisation = require_value(state.optimisation);
  const auto is_running = [](const RunRequest& request) { return request.run.state.is_running(); };
  if (std::ranges::any_of(state.runs, is_running) && !fit.should_end_interval()) {
    if (optimisation.reference_score) {
      prune_candidates(fit, optimisation, *optimisation.reference_score);
    }
    if (request_steps(state, optimisation)) {
      return;
    }
  }
  for (auto [candidate, request] : std::views::zip(state.candidates, state.runs)) {
    store_run_result(fit.get_model(candidate.model), request.run, candidate);
    state.evaluation_count += candidate.evaluation_count;
  }
  if (optimisation.adds_to_pool) {
    state.selection.pool.append_range(state.candidates);
  }
  state.runs.clear();
  state.optimisation.reset();
}

}  // namespace bochner
