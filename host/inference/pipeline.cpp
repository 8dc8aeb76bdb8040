#include "inference/pipeline.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "core/floating_point.hpp"
#include "core/parallel.hpp"
#include "inference/multistart_search.hpp"
#include "inference/optimisation.hpp"
#include "inference/stages.hpp"
#include "kernel/kernel_scales.hpp"

namespace bochner {
namespace {

Stage analyse_series(SeriesFit& fit) {
  const Series& data = fit.get_data();
  if (data.x.size() == 1) {
    throw InputError("there is only one observation, which is too few to fit");
  }
  if (data.x.front() == data.x.back()) {
    throw InputError("every observation has the same x, so there is no series to fit");
  }
  if (std::ranges::min(data.y) == std::ranges::max(data.y)) {
    throw InputError(
        fmt::format("y is constant at {}, so there is no variation to fit", data.y[0]));
  }
  fit.environment.check_resources(data);
  fit.state.range = compute_frequency_range(data.x, fit.options);
  return fit.options.inference == Inference::ml ? stages::start_likelihood_fit(fit)
                                                : stages::start_ensemble_fit(fit);
}

/// Indexed by Stage.
constexpr std::array stage_functions = {analyse_series,
                                        stages::search_surrogate,
                                        stages::predict_background,
                                        stages::search_series,
                                        stages::select_order,
                                        stages::optimise_base_models,
                                        stages::rank_base_models,
                                        stages::predict_residuals,
                                        stages::grow_components,
                                        stages::search_components,
                                        stages::optimise_leaders,
                                        stages::eliminate_components,
                                        stages::test_components,
                                        stages::switch_transform,
                                        stages::eliminate_seasons,
                                        stages::eliminate_terms,
                                        stages::select_members,
                                        stages::revise_member,
                                        stages::optimise_members,
                                        stages::evaluate_aliases,
                                        stages::optimise_aliases,
                                        stages::select_alias,
                                        stages::find_unused_components,
                                        stages::evaluate_curvature,
                                        stages::assemble_result,
                                        stages::predict_folds,
                                        stages::calibrate};
static_assert(stage_functions.size() == std::to_underlying(Stage::finished));

bool has_pending_steps(const RunRequest& request) { return request.run.pending_step_count > 0; }

bool has_pending_requests(const SeriesFit& fit) {
  return !fit.predictions.empty() || std::ranges::any_of(fit.state.runs, has_pending_steps) ||
         std::ranges::any_of(fit.state.evaluations, &EvaluationRequest::is_pending);
}

/// A series may start its next stage only while no other has a lower position.
int get_lockstep_position(const SeriesFit& fit) {
  const bool is_busy = fit.state.search || fit.state.optimisation || has_pending_requests(fit);
  return 2 * std::to_underlying(fit.state.stage) + (is_busy ? 0 : 1);
}

/// After an interrupt or at the end of a time interval, retains only the requests without which the
/// fit would have no result.
void cancel_late_requests(SeriesFit& fit) {
  FitState& state = fit.state;
  const bool is_timed = state.search || state.optimisation;
  if (!has_pending_requests(fit) ||
      !(is_timed ? fit.should_end_interval() : fit.check_interrupt())) {
    return;
  }
  for (EvaluationRequest& request : state.evaluations) {
    request.is_pending = request.is_pending && request.is_required;
  }
  const bool needs_first_step =
      state.optimisation || (state.search && get_best_objective(state, *state.search) == HUGE_VAL);
  for (auto& [model, run] : state.runs) {
    run.pending_step_count = needs_first_step && run.state.evaluation_count == 0
                                 ? std::min(run.pending_step_count, 1)
                                 : 0;
  }
}

void finalise_result(SeriesFit& fit) {
  FitResult& result = require_value(fit.state.result);
  result.evaluations = fit.state.evaluation_count;
  result.ending = fit.state.ending;
  if (result.min_period == 0 || fit.options.bounds.empty()) {
    result.min_period = 1 / fit.state.range.highest;
    result.max_period = 1 / fit.state.range.lowest;
  }
  fit.finish();
}

void advance_series(SeriesFit& fit, int min_position) {
  FitState& state = fit.state;
  while (state.stage != Stage::finished) {
    cancel_late_requests(fit);
    if (has_pending_requests(fit)) {
      return;
    }
    if (state.search) {
      continue_search(fit);
    } else if (state.optimisation) {
      continue_optimisation(fit);
    } else if (get_lockstep_position(fit) <= min_position) {
      state.stage = stage_functions.at(std::to_underlying(state.stage))(fit);
      if (state.stage == Stage::finished) {
        finalise_result(fit);
      }
    } else {
      return;
    }
  }
}

}  // namespace

Pipeline::Pipeline(std::span<const SeriesInput> inputs, const FitEnvironment& environment)
    : environment_(environment), prediction_counts_(inputs.size()) {
  fits_.reserve(inputs.size());
  for (const auto& [series, seasons] : inputs) {
    fits_.emplace_back(*series, seasons, environment);
  }
}

bool Pipeline::run_stages() {
  if (fits_.size() == 1) {
    const DefaultFloatingPoint floating_point;
    advance_series(fits_[0], INT_MAX);
    return fits_[0].state.stage != Stage::finished;
  }
  for (;;) {
    const int min_position = std::ranges::min(fits_ | std::views::transform(get_lockstep_position));
    if (min_position / 2 == std::to_underlying(Stage::finished)) {
      return false;
    }
    run_tasks(environment_.thread_count, static_cast<int>(fits_.size()),
              [&](int i, int /*worker*/) {
                const DefaultFloatingPoint floating_point;
                SeriesFit& fit = fits_[i];
                try {
                  advance_series(fit, min_position);
                } catch (const DeviceError&) {
                  throw;
                } catch (const Error& error) {
                  fit.state.result.reset();
                  fit.state.error = error.what();
                  fit.state.is_out_of_memory = dynamic_cast<const MemoryError*>(&error) != nullptr;
                  fit.finish();
                }
              });
    if (std::ranges::any_of(fits_, has_pending_requests)) {
      return true;
    }
  }
}

Requests Pipeline::get_requests() {
  Requests requests;
  for (auto [fit, prediction_count] : std::views::zip(fits_, prediction_counts_)) {
    for (auto& [model, run] : fit.state.runs) {
      requests.runs.push_back({&fit.get_model(model).handle, &run});
    }
    for (EvaluationRequest& request : fit.state.evaluations) {
      if (request.is_pending) {
        requests.evaluations.push_back({&fit.get_model(request.model).handle, &request});
      }
    }
    prediction_count = fit.predictions.size();
    requests.predictions.append_range(fit.predictions | std::views::as_rvalue);
    fit.predictions.clear();
  }
  return requests;
}

void Pipeline::store_predictions(std::span<Prediction> predictions) {
  auto next = predictions.begin();
  for (auto [fit, prediction_count] : std::views::zip(fits_, prediction_counts_)) {
    for (; prediction_count > 0; --prediction_count, ++next) {
      if (!next->needs_variance) {
        next->posterior.variance = {};
      }
      fit.state.posteriors.push_back(next->status == Status::ok ? std::move(next->posterior)
                                                                : Posterior());
    }
  }
}

Progress Pipeline::get_progress() {
  SeriesFit& fit = fits_[0];
  const FitState& state = fit.state;
  double fraction = 1;
  double best_nll = state.stage == Stage::finished && state.result ? state.result->nll : HUGE_VAL;
  if (state.search) {
    fraction = std::min(get_search_fraction(fit, *state.search), 1.0);
    best_nll =
        fit.get_model(state.search->model).to_data_nll(get_best_objective(state, *state.search));
  } else if (state.optimisation) {
    const auto get_count = [](const RunRequest& request) {
      return request.run.state.evaluation_count;
    };
    fraction = 1.0 * std::ranges::max(state.runs | std::views::transform(get_count)) /
               state.optimisation->max_step_count;
  }
  return {std::lerp(state.interval_start, state.interval_end, fraction), fit.get_evaluation_count(),
          best_nll};
}

std::vector<FitState> Pipeline::make_snapshot() const {
  return {std::from_range, fits_ | std::views::transform(&SeriesFit::state)};
}

void Pipeline::restore_snapshot(std::vector<FitState> states) {
  const DefaultFloatingPoint floating_point;
  for (auto [fit, state] : std::views::zip(fits_, states)) {
    fit.state = std::move(state);
    for (auto& [model, run] : fit.state.runs) {
      run.slot = run.rank = run.backend = -1;
      fit.get_model(model);
    }
    for (const EvaluationRequest& request : fit.state.evaluations) {
      fit.get_model(request.model);
    }
  }
}

std::vector<FitState> Pipeline::extract_states() {
  return {std::from_range,
          fits_ | std::views::transform(&SeriesFit::state) | std::views::as_rvalue};
}

Kernel make_typical_kernel(const Series& data, const FitOptions& options) {
  std::vector<Term> terms =
      options.kernel
          .value_or(options.warm_start ? options.warm_start->kernel : Kernel::parse("sm(10)"))
          .terms();
  for (Term& term : terms) {
    term.order = term.order == Term::automatic ? 1 : term.order;
  }
  return resolve_kernel_scales(Kernel(std::move(terms)), data, options.warm_start);
}

}  // namespace bochner
