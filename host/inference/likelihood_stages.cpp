// Maximum likelihood: a search on a surrogate series if there is one, then on the series itself.
// For sm(auto) that is repeated for increasing Q, each fit starting from the previous one.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "inference/multistart_search.hpp"
#include "inference/revision.hpp"
#include "inference/stages.hpp"
#include "inference/tuning.hpp"
#include "inference/warm_start.hpp"
#include "kernel/kernel_scales.hpp"

namespace bochner::stages {
namespace {

Kernel get_requested_kernel(const FitOptions& options) {
  return options.kernel ? *options.kernel : Kernel::parse("sm(10)");
}

std::optional<std::size_t> find_automatic_term(const FitOptions& options) {
  for (std::size_t t = 0; options.kernel && t < options.kernel->terms().size(); ++t) {
    if (options.kernel->terms()[t].order == Term::automatic) {
      return t;
    }
  }
  return std::nullopt;
}

/// The largest i of a bound on sm.FIELD[i], or 1.
int get_min_order(const std::vector<Bound>& bounds) {
  int order = 1;
  for (const Bound& bound : bounds) {
    int index = 0;
    const std::string_view digits = std::string_view(bound.name).substr(bound.name.find('[') + 1);
    std::from_chars(digits.begin(), digits.end(), index);
    order = bound.name.starts_with("sm.") ? std::max(order, index) : order;
  }
  return std::min(order, tuning::max_automatic_order);
}

/// The fraction of the remaining time for both searches of the current kernel.
double get_kernel_time(const FitState& state) {
  return state.likelihood.order != 0 ? tuning::order_search_time : 1;
}

/// The budget of both searches of the current kernel, without a surrogate.
BudgetRequest make_budget_request(const SeriesFit& fit) {
  const FitOptions& options = fit.options;
  const int warm_count = fit.state.likelihood.warm_start ? 1 : 0;
  if (fit.state.likelihood.order != 0) {
    return {options.restarts, divide_up(options.evaluations, tuning::order_search_divisor),
            tuning::order_search_budget, warm_count, true};
  }
  return {options.restarts, options.evaluations, warm_count != 0 ? tuning::warm_start_budget : 1,
          warm_count, warm_count == 0};
}

std::vector<std::vector<double>> make_warm_points(SeriesFit& fit, int model) {
  const std::optional<Parameters>& warm_start = fit.state.likelihood.warm_start;
  if (!warm_start) {
    return {};
  }
  return {make_warm_start(*warm_start, fit.get_model(model).space, fit.options.seed)};
}

FitResult extract_search_result(SeriesFit& fit) {
  SearchResult search = std::move(require_value(fit.state.search_result));
  fit.state.search_result.reset();
  if (search.parameters.empty()) {
    throw_all_restarts_failed();
  }
  const BoundModel& model = fit.get_model(search.model);
  const Problem& problem = *model.problem;
  const double nll =
      search.restarts[0].nll - sum_prior_penalties(problem.coordinates, search.parameters);
  FitResult result{{problem.kernel, problem.to_user_parameters(search.parameters)},
                   nll,
                   std::move(search.restarts),
                   fit.environment.device,
                   problem.solver};
  // Bounds may have replaced the range of periods.
  double min_frequency = HUGE_VAL;
  double max_frequency = 0;
  for (const PeriodicComponent& component : model.space.periodic_components) {
    const Coordinate& frequency = problem.coordinates[component.frequency];
    min_frequency = std::min(min_frequency, frequency.get_value(frequency.lower));
    max_frequency = std::max(max_frequency, frequency.get_value(frequency.upper));
    result.min_period = problem.units.x_scale / max_frequency;
    result.max_period = problem.units.x_scale / min_frequency;
  }
  return result;
}

/// Retains `result` if its penalised nll is the lowest so far. Sets the next order to fit, and
/// returns false if there is none.
bool update_order(SeriesFit& fit, std::size_t term, FitResult result) {
  LikelihoodState& likelihood = fit.state.likelihood;
  const Series& data = fit.get_data();
  const FrequencyRange& range = fit.state.range;
  // BIC for a weight and a bandwidth, plus the number of frequencies searched.
  const double penalty =
      std::log(static_cast<double>(data.x.size())) +
      std::log1p((range.highest - range.lowest) * (data.x.back() - data.x.front()));
  const auto get_order = [&](const FitResult& of) {
    return of.parameters.kernel.terms()[term].order;
  };
  const auto get_score = [&](const FitResult& of) { return of.nll + penalty * get_order(of); };
  likelihood.warm_start = result.parameters;
  const bool is_first = !fit.state.result;
  const bool has_improved = is_first || get_score(result) < get_score(*fit.state.result);
  const FitResult& best =
      has_improved ? fit.state.result.emplace(std::move(result)) : *fit.state.result;
  if (fit.should_end_fit() || (likelihood.is_order_decreasing && !has_improved)) {
    return false;
  }
  const int min_order = get_min_order(fit.options.bounds);
  if (!likelihood.is_order_decreasing) {
    const int max_order =
        std::clamp(static_cast<int>(data.x.size() / tuning::points_per_automatic_component),
                   min_order, tuning::max_automatic_order);
    likelihood.miss_count = has_improved ? 0 : likelihood.miss_count + 1;
    likelihood.order += 1 + (is_first ? 0 : likelihood.order / tuning::order_growth_divisor);
    if (likelihood.order <= max_order && likelihood.miss_count < tuning::max_order_miss_count) {
      return true;
    }
    // The increments grow, so the best order may be one that was skipped.
    likelihood.is_order_decreasing = true;
    likelihood.warm_start = best.parameters;
  }
  likelihood.order = get_order(best) - 1;
  return get_order(best) > std::max(min_order + 1, tuning::order_growth_divisor);
}

}  // namespace

Stage start_likelihood_fit(SeriesFit& fit) {
  fit.state.likelihood.order =
      find_automatic_term(fit.options) ? get_min_order(fit.options.bounds) : 0;
  fit.state.likelihood.warm_start = fit.options.warm_start;
  return Stage::search_surrogate;
}

/// Model 0 is the one on the series itself.
Stage search_surrogate(SeriesFit& fit) {
  FitState& state = fit.state;
  std::vector<Term> terms = resolve_kernel_scales(get_requested_kernel(fit.options), fit.get_data(),
                                                  fit.options.warm_start)
                                .terms();
  if (const auto term = find_automatic_term(fit.options)) {
    terms[*term].order = state.likelihood.order;
  }
  ModelSpecification specification{Kernel(std::move(terms)), state.range};
  BudgetRequest request = make_budget_request(fit);
  fit.clear_models();
  if (request.adds_initial_points && fit.options.search == Search::full) {
    state.surrogate_kernel = specification.kernel;
  }
  const bool has_warm_start = state.likelihood.warm_start.has_value();
  const bool has_surrogate = fit.get_surrogate() != nullptr;
  specification.analysis = get_search_analysis(fit.options, has_warm_start || has_surrogate);
  fit.add_model(specification);
  if (!has_surrogate) {
    return Stage::search_series;
  }
  fit.get_model(0);  // A solver that cannot support the series is reported before the search.
  specification.uses_surrogate = true;
  specification.analysis = get_search_analysis(fit.options, has_warm_start);
  const int model = fit.add_model(std::move(specification));
  request.evaluation_count -= request.evaluation_count / tuning::full_series_search_divisor;
  fit.begin_interval(tuning::surrogate_search_time * get_kernel_time(state));
  start_search(fit, model,
               compute_search_budget(*fit.get_model(model).problem, fit.options, request),
               make_warm_points(fit, model));
  return Stage::predict_background;
}

Stage predict_background(SeriesFit& fit) {
  FitResult result = extract_search_result(fit);
  fit.state.likelihood.warm_start = std::move(result.parameters);
  fit.state.likelihood.surrogate_restarts = std::move(result.restarts);
  const double time = get_kernel_time(fit.state);
  const double used_time = tuning::surrogate_search_time * time;
  fit.begin_interval((time - used_time) / (1 - used_time));
  if (fit.get_surrogate()->is_sample && !fit.should_end_interval()) {
    const SearchSpace& space = fit.get_model(0).space;
    const ComponentRevision revision(space, space.components, make_warm_points(fit, 0)[0]);
    if (revision.has_components()) {
      fit.request_prediction(0, revision.get_background());
    }
  }
  return Stage::search_series;
}

Stage search_series(SeriesFit& fit) {
  const BoundModel& model = fit.get_model(0);
  BudgetRequest request = make_budget_request(fit);
  if (fit.get_surrogate() != nullptr) {
    const double fraction = fit.state.likelihood.order != 0 ? tuning::order_search_budget : 1;
    request = {0, divide_up(request.evaluation_count, tuning::full_series_search_divisor),
               fraction * tuning::warm_start_budget, 1, false};
  } else {
    fit.begin_interval(get_kernel_time(fit.state));
  }
  SearchBudget budget = compute_search_budget(*model.problem, fit.options, request);
  std::vector<std::vector<double>> points = make_warm_points(fit, 0);
  for (const Posterior& background : std::exchange(fit.state.posteriors, {})) {
    if (auto revised = ComponentRevision(model.space, model.space.components, points[0])
                           .reinitialise_components(background.mean)) {
      points.push_back(std::move(*revised));
      ++budget.restart_count;
    }
  }
  start_search(fit, 0, budget, std::move(points));
  return Stage::select_order;
}

Stage select_order(SeriesFit& fit) {
  FitState& state = fit.state;
  FitResult result = extract_search_result(fit);
  if (const SurrogateSeries* surrogate = fit.get_surrogate()) {
    result.restarts = std::exchange(state.likelihood.surrogate_restarts, {});
    result.screening = surrogate->description;
  }
  if (const auto term = find_automatic_term(fit.options)) {
    if (update_order(fit, *term, std::move(result))) {
      return Stage::search_surrogate;
    }
  } else {
    state.result = std::move(result);
  }
  const FitResult& best = require_value(state.result);
  fit.clear_models();
  state.assessment.model = fit.add_model({best.parameters.kernel, state.range});
  const BoundModel& model = fit.get_model(state.assessment.model);
  state.assessment.optimum = {model.standardise(best.parameters.values),
                              best.nll - model.to_data_nll(0)};
  return Stage::evaluate_aliases;
}

}  // namespace bochner::stages
