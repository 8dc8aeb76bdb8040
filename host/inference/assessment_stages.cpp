// Which components of the optimum are used, and how well the data determine them.
#include <algorithm>
#include <ranges>
#include <utility>

#include "inference/stages.hpp"
#include "inference/standard_errors.hpp"
#include "inference/tuning.hpp"
#include "spectral/whittle.hpp"

namespace bochner::stages {
namespace {

void list_untested_components(const SearchSpace& space, AssessmentState& assessment) {
  const std::vector<double>& parameters = assessment.optimum.parameters;
  const WhittleModel whittle(space, parameters);
  std::vector<std::pair<double, std::size_t>> costs;
  for (const ComponentIndices& component : space.components) {
    if (parameters[component.weight] == 0) {
      assessment.unused.push_back(component.weight);
    } else {
      costs.emplace_back(whittle.estimate_removal_cost(component.component), component.weight);
    }
  }
  std::ranges::sort(costs, std::ranges::greater());
  assessment.untested.assign_range(costs | std::views::values);
}

HessianPlan make_hessian_plan(SeriesFit& fit) {
  const AssessmentState& assessment = fit.state.assessment;
  return {fit.get_model(assessment.model).space, assessment.optimum.parameters, assessment.unused};
}

}  // namespace

/// Removes the weakest components one at a time, while the exact nll barely rises. Of two copies of
/// a component, one is therefore unused, and not both.
Stage find_unused_components(SeriesFit& fit) {
  AssessmentState& assessment = fit.state.assessment;
  const std::vector<EvaluationRequest> results = std::exchange(fit.state.evaluations, {});
  if (results.empty()) {
    list_untested_components(fit.get_model(assessment.model).space, assessment);
  }
  for (const EvaluationRequest& result : results) {
    if (result.nll < assessment.optimum.nll + tuning::max_unused_nll_increase) {
      // The remaining results assumed that this component would be retained.
      assessment.unused.push_back(assessment.untested.back());
      assessment.untested.pop_back();
      break;
    }
    assessment.untested.pop_back();
    ++assessment.failed_removal_count;
  }
  // Most tests fail, so all that would then be needed are requested together.
  std::vector<double> parameters = assessment.optimum.parameters;
  for (const std::size_t weight : assessment.unused) {
    parameters[weight] = 0;
  }
  const bool expects_failure = results.empty() || assessment.failed_removal_count > 0;
  const int remaining_count = tuning::max_failed_removal_count - assessment.failed_removal_count;
  for (const std::size_t weight : assessment.untested | std::views::reverse |
                                      std::views::take(expects_failure ? remaining_count : 1)) {
    fit.state.evaluations.emplace_back(assessment.model, parameters, true).parameters[weight] = 0;
  }
  if (!fit.state.evaluations.empty()) {
    return Stage::find_unused_components;
  }
  std::ranges::sort(assessment.unused);
  return Stage::evaluate_curvature;
}

Stage evaluate_curvature(SeriesFit& fit) {
  if (fit.state.ending != Ending::interrupted) {
    for (std::vector<double>& point : make_hessian_plan(fit).make_points()) {
      fit.state.evaluations.push_back({fit.state.assessment.model, std::move(point)});
    }
  }
  return Stage::assemble_result;
}

Stage assemble_result(SeriesFit& fit) {
  FitState& state = fit.state;
  AssessmentState& assessment = state.assessment;
  const BoundModel& model = fit.get_model(assessment.model);
  std::vector<Uncertainty> uncertainties;
  if (state.ending != Ending::interrupted) {
    uncertainties = make_hessian_plan(fit).compute_standard_errors(state.evaluations);
    for (auto [uncertainty, aliases] : std::views::zip(uncertainties, assessment.aliases)) {
      uncertainty.rivals = std::move(aliases);
    }
  }
  state.evaluations.clear();
  const auto store_optimum = [&](std::vector<double>& parameters, double& nll) {
    if (assessment.is_optimum_replaced) {
      parameters = model.problem->to_user_parameters(assessment.optimum.parameters);
      nll = model.to_data_nll(assessment.optimum.nll);
    }
  };
  if (fit.options.inference == Inference::ensemble) {
    store_optimum(state.candidates[0].parameters, state.candidates[0].nll);
    assemble_ensemble(fit, uncertainties);
    return optimise_folds(fit);
  }
  FitResult& result = require_value(state.result);
  store_optimum(result.parameters.values, result.nll);
  if (assessment.is_optimum_replaced && result.screening.empty()) {
    const double penalty =
        sum_prior_penalties(model.problem->coordinates, assessment.optimum.parameters);
    result.restarts[0].nll = std::min(result.restarts[0].nll, result.nll + penalty);
  }
  result.unused = std::move(assessment.unused);
  result.ensemble.members = {{result.parameters, 1}};
  result.ensemble.uncertainties = std::move(uncertainties);
  return Stage::finished;
}

}  // namespace bochner::stages
