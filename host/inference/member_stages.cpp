// From the pool of candidates to the members of the ensemble, fitted to the full series.
#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "inference/optimisation.hpp"
#include "inference/revision.hpp"
#include "inference/stages.hpp"
#include "inference/tuning.hpp"
#include "inference/warm_start.hpp"

namespace bochner::stages {
namespace {

double compute_relative_weight(const Candidate& candidate, const Candidate& best) {
  return std::exp((best.score - candidate.score) / tuning::member_temperature);
}

std::size_t get_max_member_count(SeriesFit& fit) {
  const std::size_t point_count = fit.get_data().x.size();
  const SurrogateSeries* surrogate = fit.get_surrogate();
  const bool is_single =
      point_count > tuning::max_mixture_point_count ||
      (surrogate != nullptr &&
       (surrogate->is_sample || point_count > tuning::max_gridded_mixture_point_count));
  return is_single ? 1 : tuning::max_member_count;
}

/// The same model on the full series, and without components tied to peaks.
int add_final_model(SeriesFit& fit, int model) {
  ModelSpecification specification = fit.state.models[model];
  if (!specification.uses_surrogate && specification.analysis == SpectralAnalysis::none) {
    return model;
  }
  specification.uses_surrogate = false;
  specification.analysis = SpectralAnalysis::none;
  return fit.add_model(std::move(specification));
}

/// The revision of the best member in the last model, which has all free components.
ComponentRevision make_member_revision(SeriesFit& fit) {
  const Candidate& best = fit.state.selection.members[0];
  const BoundModel& model = fit.get_model(static_cast<int>(fit.state.models.size()) - 1);
  return {model.space, model.free_components,
          make_warm_start({fit.state.models[best.model].kernel, best.parameters}, model.space,
                          fit.options.seed)};
}

/// Drops the components and terms of variance 0, but for one term if there would be none.
Parameters remove_absent_terms(const Parameters& full) {
  std::vector<Term> terms;
  std::vector<double> values = {full.mean(), full.noise_variance()};
  for (std::size_t t = 0; t < full.kernel.terms().size(); ++t) {
    Term term = full.kernel.terms()[t];
    const bool is_mixture = order_of(term.type) == Order::components;
    const bool is_harmonics = order_of(term.type) == Order::harmonics;
    const bool is_required = is_harmonics || (terms.empty() && t + 1 == full.kernel.terms().size());
    const std::span<const double> variances =
        full.field(t, is_mixture || is_harmonics ? "weight" : "variance");
    for (const Field& field : full.kernel.fields()) {
      for (std::size_t i = 0; field.term == t && i < field.size; ++i) {
        if (is_required || variances[i] != 0) {
          values.push_back(full.values[field.offset + i]);
        }
      }
    }
    const auto present_count =
        static_cast<int>(std::ssize(variances) - std::ranges::count(variances, 0.0));
    if (is_required || present_count > 0) {
      term.order = is_mixture ? present_count : term.order;
      terms.push_back(std::move(term));
    }
  }
  return {Kernel(std::move(terms)), std::move(values)};
}

/// An entry of Choices::structures.
std::string describe_structure(const BoundModel& model, std::span<const double> parameters,
                               bool is_fixed) {
  const std::vector<Term>& terms = model.problem->kernel.terms();
  std::vector<std::string> parts;
  for (const auto& [term, slot] : std::views::zip(terms, model.problem->terms)) {
    const Order order = order_of(term.type);
    if (order == Order::harmonics) {
      parts.push_back(Kernel({term}).to_string());
    } else if ((order == Order::none || order == Order::degree) &&
               parameters[slot.first_parameter] != 0) {
      const char* role = term.type == "poly" ? "trend" : (term.type == "rbf" ? "smooth" : "local");
      parts.push_back(is_fixed ? Kernel({term}).to_string() : role);
    }
  }
  const auto add_part = [&](std::size_t count, std::string_view noun) {
    if (count > 0) {
      parts.push_back(fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s"));
    }
  };
  const std::vector<ComponentIndices>& components = model.space.components;
  const std::size_t gsm_count =
      std::ranges::count_if(components, [&](const ComponentIndices& component) {
        return component.drifts && parameters[component.weight] != 0;
      });
  const std::size_t absent_count =
      model.free_components.size() - model.get_free_components(parameters).size();
  add_part(model.count_harmonics(parameters), "harmonic");
  add_part(components.size() - model.specification.harmonics.size() - absent_count - gsm_count,
           "line");
  add_part(gsm_count, "drifting line");
  add_part(std::ranges::count(terms, "linear", &Term::type), "regressor");
  return parts.empty() ? "noise" : fmt::format("{}", fmt::join(parts, " + "));
}

/// The seasons at a harmonic of which there is a component, of fixed or free frequency.
std::vector<double> find_fitted_seasons(const BoundModel& model,
                                        std::span<const double> parameters) {
  const double span = model.space.scales.span * model.problem->units.x_scale;
  std::vector<double> seasons;
  for (const Harmonic& harmonic : model.specification.harmonics) {
    const auto is_at_harmonic = [&](const ComponentIndices& component) {
      return parameters[component.weight] != 0 &&
             std::abs(parameters[component.frequency] - harmonic.get_frequency()) * span <
                 tuning::season_frequency_tolerance;
    };
    if (std::ranges::any_of(model.space.components, is_at_harmonic) &&
        !std::ranges::contains(seasons, harmonic.season)) {
      seasons.push_back(harmonic.season);
    }
  }
  return seasons;
}

/// Those of the latest search or base optimisation with this transform, or else of the latest.
std::vector<Restart> get_reported_restarts(const SelectionState& selection, Transform transform) {
  const auto& history = selection.restart_history;
  const auto latest =
      std::ranges::find_last(history, transform, &SelectionState::Restarts::transform);
  std::vector<Restart> restarts = (latest.empty() ? history.back() : latest.front()).restarts;
  std::ranges::stable_sort(restarts, {}, &Restart::nll);
  return restarts;
}

}  // namespace

/// The members share the best candidate's transform, and are distinct modes.
Stage select_members(SeriesFit& fit) {
  SelectionState& selection = fit.state.selection;
  std::vector<Candidate> pool = std::exchange(selection.pool, {});
  std::ranges::stable_sort(pool, {}, &Candidate::score);
  if (pool[0].nll == HUGE_VAL) {
    throw_all_restarts_failed();
  }
  const Transform transform = fit.state.models[pool[0].model].transform;
  const std::size_t max_count = get_max_member_count(fit);
  for (const Candidate& candidate : pool) {
    const auto is_duplicate = [&](const Candidate& member) {
      return std::abs(member.score - candidate.score) < tuning::duplicate_score_tolerance &&
             std::abs(member.nll - candidate.nll) < tuning::duplicate_nll_tolerance;
    };
    if (selection.members.size() < max_count &&
        fit.state.models[candidate.model].transform == transform &&
        compute_relative_weight(candidate, pool[0]) > tuning::min_relative_member_weight &&
        std::ranges::none_of(selection.members, is_duplicate)) {
      selection.members.push_back(candidate);
    }
  }
  fit.state.candidates.clear();
  if (fit.get_surrogate() == nullptr || !fit.get_surrogate()->is_sample || fit.should_end_fit()) {
    return Stage::optimise_members;
  }
  fit.begin_interval(tuning::revision_time);
  ModelSpecification specification = fit.state.models[selection.full_model];
  specification.transform = transform;
  specification.uses_surrogate = false;
  specification.analysis = SpectralAnalysis::periodogram;
  const int model = fit.add_model(std::move(specification));
  if (const ComponentRevision revision = make_member_revision(fit); revision.has_components()) {
    fit.request_prediction(model, revision.get_background());
  }
  return Stage::revise_member;
}

/// Optimises the revised member and the original on the full series.
Stage revise_member(SeriesFit& fit) {
  const int model = static_cast<int>(fit.state.models.size()) - 1;
  for (const Posterior& background : std::exchange(fit.state.posteriors, {})) {
    if (const auto revised = make_member_revision(fit).reinitialise_components(background.mean)) {
      const std::vector<double> parameters =
          fit.get_model(model).problem->to_user_parameters(*revised);
      const Candidate& original = fit.state.selection.members[0];
      fit.release_model(model);  // Its periodogram is large.
      start_optimisation(fit,
                         {{add_final_model(fit, model), parameters},
                          {add_final_model(fit, original.model), original.parameters}},
                         CandidateUse::inspect);
    }
  }
  return Stage::optimise_members;
}

/// Leaves the members on the full series in state.candidates.
Stage optimise_members(SeriesFit& fit) {
  FitState& state = fit.state;
  if (!state.candidates.empty() && state.candidates[0].score < state.candidates[1].score) {
    state.selection.members = {state.candidates[0]};
  }
  std::vector<Candidate> members = state.selection.members;
  if (fit.get_surrogate() == nullptr) {
    fit.begin_interval(tuning::assessment_time);
    members[0].model = add_final_model(fit, members[0].model);
    state.candidates = std::move(members);
    return Stage::evaluate_aliases;
  }
  for (Candidate& member : members) {
    member.model = add_final_model(fit, member.model);
  }
  fit.begin_interval(tuning::member_optimisation_time);
  start_optimisation(fit, std::move(members), CandidateUse::inspect);
  return Stage::evaluate_aliases;
}

void start_member_assessment(SeriesFit& fit) {
  const Candidate& best = fit.state.candidates[0];
  if (best.nll == HUGE_VAL) {
    throw Error("the best fit's covariance matrix could not be factorised on the whole series");
  }
  const BoundModel& model = fit.get_model(best.model);
  fit.state.assessment = {best.model,
                          {model.standardise(best.parameters), best.nll - model.to_data_nll(0)}};
}

void assemble_ensemble(SeriesFit& fit, const std::vector<Uncertainty>& uncertainties) {
  FitState& state = fit.state;
  const bool is_fixed = has_fixed_structure(fit.options);
  Ensemble ensemble{state.models[state.candidates[0].model].transform, {}, {}};
  Choices choices;
  double total_weight = 0;
  for (const auto& [member, selected] :
       std::views::zip(state.candidates, state.selection.members)) {
    if (member.nll != HUGE_VAL) {
      const BoundModel& model = fit.get_model(member.model);
      Parameters parameters{model.problem->kernel, member.parameters};
      ensemble.members.push_back(
          {is_fixed ? std::move(parameters) : remove_absent_terms(parameters),
           compute_relative_weight(selected, state.selection.members[0])});
      choices.structures.push_back(describe_structure(model, member.parameters, is_fixed));
      total_weight += ensemble.members.back().weight;
    }
  }
  for (Member& member : ensemble.members) {
    member.weight /= total_weight;
  }

  const Candidate& best = state.candidates[0];
  const BoundModel& model = fit.get_model(best.model);
  choices.seasons = find_fitted_seasons(model, best.parameters);
  FitResult& result =
      state.result.emplace(ensemble.members[0].parameters, best.nll,
                           get_reported_restarts(state.selection, ensemble.transform),
                           fit.environment.device, model.problem->solver);
  std::size_t removed_count = 0;
  for (const auto [index, component] : std::views::enumerate(model.space.periodic_components)) {
    if (!is_fixed && !component.is_harmonics && best.parameters[component.weight] == 0) {
      ++removed_count;
      continue;
    }
    if (std::ranges::binary_search(state.assessment.unused, component.weight)) {
      result.unused.push_back(component.weight - removed_count);
    }
    if (!uncertainties.empty()) {
      ensemble.uncertainties.push_back(uncertainties[index]);
    }
  }
  result.screening = fit.get_surrogate() != nullptr ? fit.get_surrogate()->description : "";
  result.ensemble = std::move(ensemble);
  result.choices = std::move(choices);
}

}  // namespace bochner::stages
