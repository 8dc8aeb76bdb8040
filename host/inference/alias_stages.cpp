// Restarts that find an alias are pruned or mutated long before they converge, so their own
// objectives are uninformative. Their frequencies are therefore tried again in the optimum.
#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "inference/optimisation.hpp"
#include "inference/stages.hpp"
#include "inference/tuning.hpp"
#include "spectral/harmonics_terms.hpp"

namespace bochner::stages {
namespace {

/// The optimum with one periodic component at another frequency.
struct AliasCandidate {
  std::size_t component;
  std::vector<double> parameters;
  double objective = HUGE_VAL;
};

/// The components of an optimum that may have aliases. Frequencies are standardised.
class DominantComponents {
 public:
  DominantComponents(const SearchSpace& space, const std::vector<double>& parameters)
      : space_(space), parameters_(parameters) {
    for (const auto [index, component] : std::views::enumerate(space.periodic_components)) {
      const double frequency = parameters[component.frequency];
      if (frequency * space.scales.span >= 1 && parameters[component.bandwidth] <= frequency &&
          component.get_total_weight(parameters) > 0) {
        indices_.push_back(index);
      }
    }
    std::ranges::stable_sort(indices_, std::ranges::greater(), [&](std::size_t index) {
      return space.periodic_components[index].get_total_weight(parameters);
    });
    indices_.resize(std::min(indices_.size(), tuning::max_aliased_component_count));
  }

  /// Whether component `index` of `parameters` is at `frequency`.
  [[nodiscard]] bool has_frequency(const std::vector<double>& parameters, std::size_t index,
                                   double frequency) const {
    const PeriodicComponent& component = space_.periodic_components[index];
    const double width =
        std::min(parameters[component.bandwidth],
                 tuning::max_alias_relative_bandwidth * parameters[component.frequency]);
    return std::abs(parameters[component.frequency] - frequency) <
           tuning::alias_frequency_tolerance / space_.scales.span + width;
  }

  /// Whether `frequency` is at least one cycle per span, and that of no dominant component.
  [[nodiscard]] bool is_unmatched(double frequency) const {
    return frequency * space_.scales.span >= 1 &&
           std::ranges::none_of(indices_, [&](std::size_t index) {
             return has_frequency(parameters_, index, frequency);
           });
  }

  /// A cycle also repeats at every multiple of its period, and nearly so at some fractions.
  void add_multiples(std::vector<AliasCandidate>& candidates) const {
    for (const auto [index, component] : std::views::enumerate(space_.periodic_components)) {
      const double frequency = parameters_[component.frequency];
      const std::size_t max_multiple =
          component.is_harmonics ? std::min(component.harmonics, tuning::max_alias_multiple) : 0;
      for (std::size_t multiple = 2; multiple <= max_multiple; ++multiple) {
        add_candidate(index, fold_frequency(space_, static_cast<double>(multiple) * frequency),
                      candidates);
        if (multiple == 2) {
          add_candidate(index, frequency / 2, candidates);
        }
      }
    }
  }

  /// If `record` has no frequency near one of the dominant components, adds its highest-weight
  /// unmatched frequency as a candidate for that component.
  void add_recorded(const FrequencyRecord& record, std::vector<AliasCandidate>& candidates) const {
    using Entry = FrequencyRecord::Entry;
    const double unit = space_.problem.units.x_scale;
    const auto missing = std::ranges::find_if(indices_, [&](std::size_t index) {
      return std::ranges::none_of(record.entries, [&](const Entry& entry) {
        return entry.weight_fraction > tuning::min_present_weight_fraction &&
               has_frequency(parameters_, index, entry.frequency * unit);
      });
    });
    const auto unmatched = std::ranges::find_if(record.entries, [&](const Entry& entry) {
      return entry.weight_fraction > tuning::min_alias_weight_fraction &&
             is_unmatched(entry.frequency * unit);
    });
    if (missing != indices_.end() && unmatched != record.entries.end()) {
      add_candidate(*missing, unmatched->frequency * unit, candidates);
    }
  }

 private:
  void add_candidate(std::size_t index, double frequency,
                     std::vector<AliasCandidate>& candidates) const {
    const PeriodicComponent& component = space_.periodic_components[index];
    const auto is_duplicate = [&](const AliasCandidate& other) {
      return other.component == index && has_frequency(other.parameters, index, frequency);
    };
    if (component.get_total_weight(parameters_) == 0 ||
        !space_.is_frequency_feasible(component.frequency, frequency) ||
        std::ranges::any_of(candidates, is_duplicate)) {
      return;
    }
    std::vector<double>& parameters = candidates.emplace_back(index, parameters_).parameters;
    if (component.is_harmonics) {
      retune_harmonics(space_, component, frequency, parameters);
    } else {
      parameters[component.frequency] = frequency;
    }
  }

  const SearchSpace& space_;
  const std::vector<double>& parameters_;
  std::vector<std::size_t> indices_;
};

/// A harmonics term at half the frequency fits the same cycle with its even harmonics, and some
/// noise with its odd ones. Each doubling of the mean harmonic is therefore penalised.
double compute_harmonics_penalty(const SearchSpace& space, std::span<const double> parameters) {
  double doubling_count = 0;
  for (const HarmonicsTerm& term : space.harmonics_terms) {
    double moment = 0;
    for (double order = 1; const double weight : term.get_weights(parameters)) {
      moment += weight * order++;
    }
    doubling_count += moment > 0 ? std::log2(moment / term.get_total_weight(parameters)) : 0;
  }
  return (tuning::harmonic_doubling_penalty + std::log(space.problem.get_point_count())) *
         doubling_count;
}

/// About 2% of the search's evaluations, but more where aliases are likely and cheap.
tuning::AliasBudget compute_alias_budget(SeriesFit& fit) {
  const SearchSpace& space = fit.get_model(fit.state.assessment.model).space;
  const Problem& problem = space.problem;
  const bool is_expensive =
      estimate_cost(problem).operation_count > tuning::min_expensive_alias_cost;
  if (!space.harmonics_terms.empty()) {
    return is_expensive ? tuning::expensive_harmonics_alias_budget : tuning::harmonics_alias_budget;
  }
  const bool is_irregular = problem.grid_point.empty() || !problem.grid_gaps.empty();
  if (is_expensive) {
    return is_irregular ? tuning::expensive_alias_budget : tuning::AliasBudget{};
  }
  const auto count = static_cast<std::size_t>(std::clamp(
      fit.state.evaluation_count / tuning::search_evaluations_per_alias,
      is_irregular && fit.options.evaluations == 0 ? tuning::min_irregular_alias_count : 0,
      tuning::max_alias_count));
  return {tuning::evaluated_per_optimised_alias * count, count, tuning::alias_step_count};
}

}  // namespace

Stage evaluate_aliases(SeriesFit& fit) {
  if (fit.options.inference == Inference::ensemble) {
    start_member_assessment(fit);
  }
  AssessmentState& assessment = fit.state.assessment;
  const SearchSpace& space = fit.get_model(assessment.model).space;
  assessment.aliases.resize(space.periodic_components.size());
  const std::vector<FrequencyRecord> history = std::exchange(fit.state.frequency_history, {});
  // An interrupted search has not converged, and after a timeout only harmonics terms need this.
  if (fit.state.ending == Ending::interrupted ||
      (space.harmonics_terms.empty() && fit.state.ending != Ending::finished)) {
    return Stage::find_unused_components;
  }
  const DominantComponents components(space, assessment.optimum.parameters);
  const std::size_t max_count = compute_alias_budget(fit).evaluated_count;
  std::vector<AliasCandidate> candidates;
  components.add_multiples(candidates);
  for (const FrequencyRecord& record : history) {
    if (candidates.size() < max_count) {
      components.add_recorded(record, candidates);
    }
  }
  for (AliasCandidate& candidate : candidates) {
    assessment.aliased_components.push_back(candidate.component);
    fit.state.evaluations.push_back({assessment.model, std::move(candidate.parameters)});
  }
  return candidates.empty() ? Stage::find_unused_components : Stage::optimise_aliases;
}

Stage optimise_aliases(SeriesFit& fit) {
  AssessmentState& assessment = fit.state.assessment;
  std::vector<AliasCandidate> candidates;
  for (auto [component, request] :
       std::views::zip(assessment.aliased_components, fit.state.evaluations)) {
    candidates.push_back({component, std::move(request.parameters), request.nll});
  }
  fit.state.evaluations.clear();
  assessment.aliased_components.clear();
  std::ranges::stable_sort(candidates, {}, &AliasCandidate::objective);
  const tuning::AliasBudget budget = compute_alias_budget(fit);
  for (AliasCandidate& candidate : candidates | std::views::take(budget.optimised_count)) {
    Run run = make_candidate_run(fit.get_model(assessment.model), std::move(candidate.parameters),
                                 budget.step_count);
    run.pending_step_count = budget.step_count;
    fit.state.runs.push_back({assessment.model, std::move(run)});
    assessment.aliased_components.push_back(candidate.component);
  }
  return Stage::select_alias;
}

/// An alias with a better objective replaces the optimum, which then becomes an alias.
Stage select_alias(SeriesFit& fit) {
  AssessmentState& assessment = fit.state.assessment;
  const std::vector<RunRequest> runs = std::exchange(fit.state.runs, {});
  if (runs.empty() || fit.state.ending == Ending::interrupted) {
    return Stage::find_unused_components;
  }
  const SearchSpace& space = fit.get_model(assessment.model).space;
  const Problem& problem = space.problem;
  std::vector<AliasCandidate> candidates;
  for (const auto& [component, request] : std::views::zip(assessment.aliased_components, runs)) {
    candidates.push_back(
        {component, get_run_parameters(problem, request.run), request.run.state.objective});
  }
  std::ranges::stable_sort(candidates, {}, &AliasCandidate::objective);

  Optimum& optimum = assessment.optimum;
  const std::vector<Coordinate> coordinates = exclude_absent_terms(problem, optimum.parameters);
  double objective = optimum.nll + sum_prior_penalties(coordinates, optimum.parameters);
  const auto get_score = [&](const AliasCandidate& candidate) {
    return candidate.objective + compute_harmonics_penalty(space, candidate.parameters);
  };
  if (AliasCandidate& best = *std::ranges::min_element(candidates, {}, get_score);
      get_score(best) < get_score({0, optimum.parameters, objective}) - tuning::min_alias_gain) {
    std::swap(best.parameters, optimum.parameters);
    std::swap(best.objective, objective);
    optimum.nll = objective - sum_prior_penalties(coordinates, optimum.parameters);
    assessment.is_optimum_replaced = true;
    std::ranges::stable_sort(candidates, {}, &AliasCandidate::objective);
  }

  const DominantComponents components(space, optimum.parameters);
  const double unit = problem.units.x_scale;
  for (const AliasCandidate& candidate : candidates) {
    const std::vector<double>& parameters = candidate.parameters;
    const PeriodicComponent& component = space.periodic_components[candidate.component];
    const double frequency = parameters[component.frequency];
    const bool has_period =
        parameters[component.bandwidth] <= frequency &&
        component.get_total_weight(parameters) >
            tuning::min_present_weight_fraction * component.get_total_weight(optimum.parameters);
    std::vector<Rival>& aliases = assessment.aliases[candidate.component];
    const auto is_duplicate = [&](const Rival& other) {
      return components.has_frequency(parameters, candidate.component, unit / other.period);
    };
    if (std::isfinite(candidate.objective) && has_period && components.is_unmatched(frequency) &&
        std::ranges::none_of(aliases, is_duplicate)) {
      aliases.push_back({unit / frequency, candidate.objective - objective});
    }
  }
  return Stage::find_unused_components;
}

}  // namespace bochner::stages
