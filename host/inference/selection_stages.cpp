// The ensemble's search over transforms and structures. Every optimised candidate enters a pool.
#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "inference/initial_points.hpp"
#include "inference/multistart_search.hpp"
#include "inference/optimisation.hpp"
#include "inference/stages.hpp"
#include "inference/tuning.hpp"
#include "inference/warm_start.hpp"
#include "kernel/kernel_scales.hpp"
#include "spectral/whittle.hpp"

namespace bochner::stages {
namespace {

/// sm(component_count) + poly(1) + rbf + matern12, and a term for each regressor.
Kernel make_default_kernel(std::size_t component_count, Inputs data) {
  std::vector<Term> terms = {{"poly", 1}, {"rbf"}, {"matern12"}};
  if (component_count > 0) {
    terms.insert(terms.begin(), {"sm", static_cast<int>(component_count)});
  }
  return resolve_kernel_scales(Kernel(std::move(terms)), data, std::nullopt);
}

std::vector<Transform> list_transforms(const Series& data, const FitOptions& options) {
  const auto [min_y, max_y] = std::ranges::minmax(data.y);
  const bool has_bound_in_y_units = std::ranges::any_of(options.bounds, [](const Bound& bound) {
    return bound.name == "mean" || bound.name.contains("variance") || bound.name.contains("weight");
  });
  const bool has_small_errors = std::ranges::equal(
      data.yerr, std::span(data.y).first(data.yerr.size()),
      [](double error, double y) { return error < tuning::max_log_transform_relative_error * y; });
  if (min_y > 0 && max_y > tuning::min_log_transform_ratio * min_y && !has_bound_in_y_units &&
      has_small_errors && data.y.size() >= tuning::min_log_transform_point_count) {
    return {Transform::none, Transform::log};
  }
  return {Transform::none};
}

ModelSpecification specify_full_model(SeriesFit& fit) {
  const Series& data = fit.get_data();
  const FitOptions& options = fit.options;
  FrequencyRange range = fit.state.range;
  const std::size_t max_free_count = data.x.size() / tuning::points_per_free_component;
  if (!has_fixed_structure(options)) {
    std::vector<Harmonic> harmonics = select_harmonics(data, fit.seasons, range);
    range.lowest = std::clamp(tuning::min_free_frequency / (data.x.back() - data.x.front()),
                              range.lowest, range.highest);
    const std::size_t count =
        harmonics.size() + std::min(max_free_count, tuning::default_free_component_count);
    return {make_default_kernel(count, data), range, Transform::none, std::move(harmonics)};
  }
  std::vector<Term> terms =
      options.kernel
          .value_or(options.warm_start
                        ? options.warm_start->kernel
                        : make_default_kernel(tuning::default_free_component_count, data))
          .terms();
  for (Term& term : terms) {
    if (term.order == Term::automatic) {
      term.order = static_cast<int>(
          std::clamp(max_free_count, 1UZ, tuning::max_automatic_free_component_count));
    }
  }
  // Without these, a harmonics term would fit a trend with a spurious slow cycle.
  const auto harmonics_count = std::ranges::count(terms, "harmonics", &Term::type);
  if (harmonics_count > 0 &&
      harmonics_count + std::ranges::count(terms, "linear", &Term::type) == std::ssize(terms)) {
    terms.insert(terms.end(), {{"poly", 1}, {"rbf"}});
  }
  return {resolve_kernel_scales(Kernel(std::move(terms)), data, options.warm_start), range};
}

/// Start 0 is at the priors' medians. The others draw all parameters but the harmonics' at random.
Candidate make_base_start(SeriesFit& fit, int model_index, int start) {
  const BoundModel& model = fit.get_model(model_index);
  const Problem& problem = *model.problem;
  Random random(fit.options.seed, start);
  std::vector<double> parameters(problem.roles.size());
  for (std::size_t i = Kernel::noise_index; i < parameters.size(); ++i) {
    const Coordinate& coordinate = problem.coordinates[i];
    const int component = model.space.component_of[i];
    const bool is_harmonic =
        component >= 0 && component < std::ssize(model.specification.harmonics);
    parameters[i] = start == 0 || is_harmonic
                        ? coordinate.get_value(coordinate.clamp(coordinate.prior_centre))
                        : draw_parameter(model.space, i, random);
  }
  return {model_index, problem.to_user_parameters(parameters)};
}

/// Adds the component's weight to the noise variance.
Candidate remove_component(Candidate candidate, const ComponentIndices& component) {
  candidate.parameters[Kernel::noise_index] +=
      std::exchange(candidate.parameters[component.weight], 0.0);
  return candidate;
}

void optimise_competitors(SeriesFit& fit, std::vector<Candidate> candidates, double time_fraction) {
  fit.begin_interval(time_fraction);
  start_optimisation(fit, std::move(candidates), CandidateUse::compete);
}

void start_component_search(SeriesFit& fit, Transform transform,
                            const std::optional<Parameters>& warm_start, double budget_fraction,
                            double time_fraction) {
  const FitOptions& options = fit.options;
  ModelSpecification specification = fit.state.models[fit.state.selection.full_model];
  specification.transform = transform;
  specification.analysis = get_search_analysis(options, options.warm_start.has_value());
  const int index = fit.add_model(std::move(specification));
  const BoundModel& model = fit.get_model(index);
  std::vector<std::vector<double>> points;
  if (warm_start) {
    points.push_back(make_warm_start(*warm_start, model.space, options.seed));
  }
  const SearchBudget budget = compute_search_budget(
      *model.problem, options,
      {options.restarts, divide_up(options.evaluations, tuning::ensemble_search_divisor),
       budget_fraction * (options.warm_start ? tuning::warm_start_budget : 1),
       static_cast<int>(points.size()), !options.warm_start});
  fit.begin_interval(time_fraction);
  start_search(fit, index, budget, std::move(points));
}

void store_search_leader(SeriesFit& fit) {
  std::optional<SearchResult> search = std::exchange(fit.state.search_result, {});
  if (!search) {
    return;
  }
  SelectionState& selection = fit.state.selection;
  const BoundModel& model = fit.get_model(search->model);
  selection.restart_history.push_back({model.specification.transform, std::move(search->restarts)});
  selection.leaders.push_back(
      search->parameters.empty()
          ? make_base_start(fit, search->model, 0)
          : Candidate{search->model, model.problem->to_user_parameters(search->parameters)});
}

/// Whether most intervals of x are nearly equal, and the range extends beyond their Nyquist
/// frequency. In a surrogate's spectrum, a peak and its aliases are then equally high.
bool has_unresolved_aliases(SeriesFit& fit) {
  if (fit.get_surrogate() == nullptr) {
    return false;
  }
  std::vector<double> intervals(
      std::from_range,
      fit.get_data().x | std::views::pairwise_transform([](double a, double b) { return b - a; }));
  std::ranges::sort(intervals);
  const double lower_quartile = intervals[intervals.size() / 4];
  const double upper_quartile = intervals[intervals.size() * 3 / 4];
  return upper_quartile < lower_quartile * (1 + tuning::max_regular_interval_spread) &&
         fit.state.range.highest * lower_quartile > 0.5 * (1 + tuning::max_regular_interval_spread);
}

}  // namespace

const Candidate& get_best_candidate(const SeriesFit& fit) {
  const Candidate& best =
      *std::ranges::min_element(fit.state.selection.pool, {}, &Candidate::score);
  if (best.nll == HUGE_VAL) {
    throw_all_restarts_failed();
  }
  return best;
}

void record_restarts(SeriesFit& fit, std::span<const Candidate> candidates) {
  std::vector<Restart> restarts;
  for (const auto [index, candidate] : std::views::enumerate(candidates)) {
    restarts.push_back({static_cast<int>(index), candidate.stop, candidate.evaluation_count,
                        candidate.nll + candidate.prior_penalty});
  }
  fit.state.selection.restart_history.push_back(
      {fit.state.models[candidates[0].model].transform, std::move(restarts)});
}

Stage start_ensemble_fit(SeriesFit& fit) {
  FitState& state = fit.state;
  ModelSpecification specification = specify_full_model(fit);
  state.selection.transforms = list_transforms(fit.get_data(), fit.options);
  if (fit.options.search == Search::full) {
    state.surrogate_kernel = specification.kernel;
  }
  if (fit.get_surrogate() != nullptr) {
    // A solver that cannot support the series is reported before the search.
    Problem problem(fit.get_data(), specification.kernel);
    fit.environment.select_solver(problem, false);
    specification.uses_surrogate = true;
  }
  state.selection.full_model = fit.add_model(std::move(specification));
  return has_fixed_structure(fit.options) ? Stage::search_components : Stage::optimise_base_models;
}

/// The base model has no free components.
Stage optimise_base_models(SeriesFit& fit) {
  ModelSpecification specification = fit.state.models[fit.state.selection.full_model];
  specification.kernel = make_default_kernel(specification.harmonics.size(),
                                             fit.get_data(specification.uses_surrogate));
  std::vector<Candidate> starts;
  for (const Transform transform : fit.state.selection.transforms) {
    specification.transform = transform;
    const int model = fit.add_model(specification);
    for (int start = 0; start < tuning::base_start_count; ++start) {
      starts.push_back(make_base_start(fit, model, start));
    }
  }
  optimise_competitors(fit, std::move(starts), tuning::selection_time);
  return Stage::rank_base_models;
}

Stage rank_base_models(SeriesFit& fit) {
  for (const auto starts : fit.state.selection.pool | std::views::chunk(tuning::base_start_count)) {
    record_restarts(fit, starts);
  }
  // The options of a multistart search ask for one.
  const bool has_search = fit.options.restarts != 0 || fit.options.search == Search::random ||
                          fit.options.optimiser != Optimiser::lbfgs;
  return has_search || has_unresolved_aliases(fit) ? Stage::search_components
                                                   : Stage::predict_residuals;
}

/// With a fixed structure, it runs once for each transform.
Stage search_components(SeriesFit& fit) {
  SelectionState& selection = fit.state.selection;
  if (has_fixed_structure(fit.options)) {
    store_search_leader(fit);
    const std::size_t index = selection.leaders.size();
    if (index > 0 && fit.should_end_fit()) {
      return Stage::optimise_leaders;
    }
    const double fraction = 1.0 / static_cast<double>(selection.transforms.size());
    start_component_search(fit, selection.transforms[index], fit.options.warm_start, fraction,
                           tuning::ensemble_search_time * fraction);
    return index + 1 < selection.transforms.size() ? Stage::search_components
                                                   : Stage::optimise_leaders;
  }
  if (fit.should_end_fit()) {
    return Stage::eliminate_seasons;
  }
  const Candidate& best = get_best_candidate(fit);
  const ModelSpecification& base = fit.state.models[best.model];
  start_component_search(
      fit, base.transform, Parameters{base.kernel, best.parameters},
      base.harmonics.empty() ? tuning::nonseasonal_search_budget : tuning::seasonal_search_budget,
      tuning::ensemble_search_time);
  return Stage::optimise_leaders;
}

Stage optimise_leaders(SeriesFit& fit) {
  store_search_leader(fit);
  fit.begin_interval(tuning::leader_optimisation_time);
  start_optimisation(fit, std::exchange(fit.state.selection.leaders, {}),
                     CandidateUse::add_to_pool);
  return Stage::eliminate_components;
}

/// Backward elimination of the best leader's free components, in the order of their Whittle costs.
Stage eliminate_components(SeriesFit& fit) {
  Candidate reduced = *std::ranges::min_element(fit.state.candidates, {}, &Candidate::score);
  const BoundModel& model = fit.get_model(reduced.model);
  std::vector<Candidate> starts;
  std::size_t count = model.get_free_components(reduced.parameters).size();
  for (std::size_t next_count = count - 1; count-- > 0;) {
    const WhittleModel whittle(model.space, model.standardise(reduced.parameters));
    const ComponentIndices weakest = std::ranges::min(
        model.get_free_components(reduced.parameters), {}, [&](const ComponentIndices& component) {
          return whittle.estimate_removal_cost(component.component);
        });
    reduced = remove_component(std::move(reduced), weakest);
    if (count == next_count) {
      starts.push_back(reduced);
      next_count -= 1 + count / tuning::elimination_stride_divisor;
    }
  }
  if (starts.empty() || fit.should_end_fit()) {
    return Stage::switch_transform;
  }
  optimise_competitors(fit, std::move(starts), tuning::pruning_time);
  return Stage::test_components;
}

/// The order of elimination is an estimate, so each component of the best fit is also removed
/// alone.
Stage test_components(SeriesFit& fit) {
  const Candidate& best = get_best_candidate(fit);
  const std::vector<ComponentIndices> components =
      fit.get_model(best.model).get_free_components(best.parameters);
  const double gain = std::exchange(fit.state.selection.previous_score, best.score) - best.score;
  if (gain <= tuning::min_elimination_gain || components.empty() ||
      components.size() > tuning::max_individually_tested_count || fit.should_end_fit()) {
    return Stage::switch_transform;
  }
  std::vector<Candidate> starts;
  starts.reserve(components.size());
  for (const ComponentIndices& component : components) {
    starts.push_back(remove_component(best, component));
  }
  optimise_competitors(fit, std::move(starts), tuning::pruning_time);
  return Stage::test_components;
}

/// Components that were found under one transform may fit better under the other.
Stage switch_transform(SeriesFit& fit) {
  const Stage next =
      has_fixed_structure(fit.options) ? Stage::select_members : Stage::eliminate_seasons;
  const Candidate& best = get_best_candidate(fit);
  const BoundModel& source = fit.get_model(best.model);
  if (fit.state.selection.transforms.size() == 1 ||
      (source.get_free_components(best.parameters).empty() &&
       source.space.harmonics_terms.empty()) ||
      fit.should_end_fit()) {
    return next;
  }
  ModelSpecification specification = source.specification;
  specification.transform =
      specification.transform == Transform::log ? Transform::none : Transform::log;
  specification.analysis = SpectralAnalysis::none;
  const int index = fit.add_model(std::move(specification));
  const BoundModel& target = fit.get_model(index);
  std::vector<double> parameters = source.standardise(best.parameters);
  for (auto [value, role] : std::views::zip(parameters, target.problem->roles)) {
    if (role == Role::variance || role == Role::noise) {
      value *= target.space.scales.variance / source.space.scales.variance;
    }
  }
  optimise_competitors(fit, {{index, target.problem->to_user_parameters(parameters)}},
                       tuning::selection_time);
  return next;
}

/// A calendar suggests several seasons. Each round removes the one without which the score is best.
Stage eliminate_seasons(SeriesFit& fit) {
  std::vector<double>& seasons = fit.state.selection.seasons;
  const Candidate& best = get_best_candidate(fit);
  const BoundModel& model = fit.get_model(best.model);
  const std::vector<Harmonic>& harmonics = model.specification.harmonics;
  if (seasons.empty()) {
    seasons.assign_range(harmonics | std::views::transform(&Harmonic::season));
    std::ranges::sort(seasons);
    seasons.erase(std::ranges::unique(seasons).begin(), seasons.end());
  } else {
    const std::vector<Candidate>& results = fit.state.candidates;
    const auto winner = std::ranges::min_element(results, {}, &Candidate::score);
    if (winner->score >= fit.state.selection.previous_score) {
      return Stage::eliminate_terms;
    }
    seasons.erase(seasons.begin() + (winner - results.begin()));
  }
  if (seasons.size() <= 1 || fit.should_end_fit()) {
    return Stage::eliminate_terms;
  }
  fit.state.selection.previous_score = best.score;
  std::vector<Candidate> starts(seasons.size(), best);
  for (auto [start, season] : std::views::zip(starts, seasons)) {
    for (const auto& [harmonic, component] : std::views::zip(harmonics, model.space.components)) {
      if (harmonic.season == season) {
        // The weight may reflect only its prior, so it is not added to the noise.
        start.parameters[component.weight] = 0;
      }
    }
  }
  optimise_competitors(fit, std::move(starts), tuning::selection_time);
  return Stage::eliminate_seasons;
}

Stage eliminate_terms(SeriesFit& fit) {
  if (fit.should_end_fit()) {
    return Stage::select_members;
  }
  const Candidate& best = get_best_candidate(fit);
  const BoundModel& model = fit.get_model(best.model);
  const auto remove_terms = [&](std::initializer_list<std::string_view> types) {
    Candidate candidate = best;
    for (const auto& [term, slot] :
         std::views::zip(model.problem->kernel.terms(), model.problem->terms)) {
      if (std::ranges::contains(types, term.type)) {
        candidate.parameters[slot.first_parameter] = 0;
      }
    }
    return candidate;
  };
  std::vector<Candidate> starts = {remove_terms({"poly"}), remove_terms({"rbf"}),
                                   remove_terms({"poly", "rbf"}),
                                   remove_terms({"poly", "rbf", "matern12"})};
  if (model.count_harmonics(best.parameters) > 0) {
    starts.push_back(best);
    for (std::size_t i = 0, count = starts.size(); i < count; ++i) {
      starts.push_back(std::ranges::fold_left(
          std::span(model.space.components).first(model.specification.harmonics.size()), starts[i],
          remove_component));
    }
  }
  optimise_competitors(fit, std::move(starts), tuning::simplification_time);
  return Stage::select_members;
}

}  // namespace bochner::stages
