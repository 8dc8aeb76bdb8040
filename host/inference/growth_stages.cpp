// Forward selection of the default ensemble's free components. Each round proposes additions to the
// best candidate from the spectrum of its residuals, and optimises them on the exact likelihood.
// Every kernel has only the components that it uses, so most evaluations are cheap.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "inference/optimisation.hpp"
#include "inference/stages.hpp"
#include "inference/tuning.hpp"
#include "spectral/harmonic_scan.hpp"
#include "spectral/peak_detection.hpp"

namespace bochner::stages {
namespace {

/// The periodic terms of a default kernel and its remaining terms, with standardised parameters.
struct Proposal {
  double noise_variance;
  /// The seasonal harmonics come first.
  std::vector<PeakCandidate> components = {};
  std::vector<Term> terms = {};
  std::vector<double> term_parameters = {};

  /// Moves `variance` out of the noise, which has accounted for it so far.
  void reduce_noise(double variance) {
    noise_variance =
        std::max(noise_variance - variance, tuning::min_grown_noise_fraction * noise_variance);
  }

  [[nodiscard]] Proposal add_peaks(std::span<const PeakCandidate> peaks) const {
    Proposal result = *this;
    result.components.append_range(peaks);
    result.reduce_noise(std::ranges::fold_left(
        peaks | std::views::transform(&PeakCandidate::weight), 0.0, std::plus()));
    return result;
  }

  [[nodiscard]] Proposal add_cycle(const CycleCandidate& cycle, double span) const {
    Proposal result = *this;
    result.noise_variance = cycle.noise_variance;
    if (cycle.weights.size() == 1) {
      result.components.push_back(
          {cycle.weights[0], cycle.frequency, tuning::grown_cycle_bandwidth / span, 0});
      return result;
    }
    std::vector<double> parameters = cycle.weights;
    parameters.insert(parameters.end(), {cycle.frequency, tuning::grown_cycle_bandwidth / span});
    result.terms.insert(result.terms.begin(),
                        {"harmonics", static_cast<int>(cycle.weights.size())});
    result.term_parameters.insert_range(result.term_parameters.begin(), parameters);
    return result;
  }
};

Proposal make_proposal(const BoundModel& model, std::span<const double> parameters) {
  Proposal proposal{parameters[Kernel::noise_index]};
  for (const ComponentIndices& component : model.space.components) {
    proposal.components.push_back({parameters[component.weight], parameters[component.frequency],
                                   parameters[component.bandwidth], 0});
  }
  const std::size_t first_term = proposal.components.empty() ? 0 : 1;
  proposal.terms.assign_range(model.problem->kernel.terms() | std::views::drop(first_term));
  proposal.term_parameters.assign_range(
      parameters.subspan(model.problem->terms[first_term].first_parameter));
  return proposal;
}

/// A smooth term with a short lengthscale can absorb a cycle, and is then slow to release it. This
/// proposal restarts the aperiodic terms from their priors' medians.
Proposal reset_aperiodic_terms(const BoundModel& model, std::vector<double> parameters) {
  const Problem& problem = *model.problem;
  for (const Field& field : problem.kernel.fields()) {
    if (order_of(problem.kernel.terms()[field.term].type) == Order::none) {
      const Coordinate& coordinate = problem.coordinates[field.offset];
      parameters[field.offset] =
          coordinate.get_value(coordinate.clamp(coordinate.prior_centre)) *
          (problem.roles[field.offset] == Role::variance ? tuning::reset_variance_fraction : 1);
    }
  }
  return make_proposal(model, parameters);
}

Candidate make_candidate(SeriesFit& fit, ModelSpecification specification, Proposal proposal) {
  std::vector<double> parameters = {0, proposal.noise_variance};
  for (const auto field :
       {&PeakCandidate::weight, &PeakCandidate::frequency, &PeakCandidate::bandwidth}) {
    parameters.append_range(proposal.components | std::views::transform(field));
  }
  parameters.append_range(proposal.term_parameters);
  if (!proposal.components.empty()) {
    proposal.terms.insert(proposal.terms.begin(),
                          {"sm", static_cast<int>(proposal.components.size())});
  }
  specification.kernel = Kernel(std::move(proposal.terms));
  const int model = fit.add_model(std::move(specification));
  return {model, fit.get_model(model).problem->to_user_parameters(parameters)};
}

bool has_grown(const BoundModel& model) {
  return !model.free_components.empty() || !model.space.harmonics_terms.empty();
}

/// The free components and cycles that may still be added.
std::size_t count_free_slots(SeriesFit& fit, const BoundModel& model) {
  const std::size_t max_count =
      std::min(fit.get_data().x.size() / tuning::points_per_free_component,
               tuning::default_free_component_count);
  return max_count - model.free_components.size() - model.space.harmonics_terms.size();
}

void record_frequency(SeriesFit& fit, const SearchSpace& space, double frequency) {
  fit.state.frequency_history.push_back({{{1, frequency / space.problem.units.x_scale}}});
}

/// The strongest peak with ever more of the next distinct ones, since components of similar
/// strength mask each other; and, in its place, the peaks that may be its aliases.
void propose_peaks(SeriesFit& fit, const BoundModel& model, const std::vector<double>& parameters,
                   std::span<const PeakCandidate> peaks, std::vector<Proposal>& proposals) {
  const SearchSpace& space = model.space;
  const Proposal current = make_proposal(model, parameters);
  const std::size_t max_count = count_free_slots(fit, model);
  std::vector<PeakCandidate> selected;
  std::vector<PeakCandidate> aliases = {peaks[0]};
  for (const PeakCandidate& peak : peaks) {
    const auto overlaps = [&](const PeakCandidate& other) {
      return std::abs(other.frequency - peak.frequency) <
             1 / space.scales.span + other.bandwidth + peak.bandwidth;
    };
    if (is_distinct_peak(space, peak, selected)) {
      if (selected.size() < max_count) {
        selected.push_back(peak);
      }
    } else if (aliases.size() <= tuning::max_grown_alias_count &&
               std::ranges::none_of(aliases, overlaps) &&
               peak.gain > tuning::min_grown_alias_gain_fraction * peaks[0].gain) {
      aliases.push_back(peak);
    }
  }
  for (std::size_t count = 1; count < selected.size(); count *= 2) {
    proposals.push_back(current.add_peaks(std::span(selected).first(count)));
  }
  proposals.push_back(current.add_peaks(selected));
  if (!has_grown(model)) {
    proposals.push_back(reset_aperiodic_terms(model, parameters).add_peaks(selected));
  }
  for (const PeakCandidate& alias : aliases | std::views::drop(1)) {
    proposals.push_back(current.add_peaks({&alias, 1}));
  }
  for (const PeakCandidate& alias : aliases) {
    record_frequency(fit, space, alias.frequency);
  }
}

/// One wide component can cover two close sinusoids, and leaves no peak in the residuals. This
/// replaces the heaviest wide one by two, a bandwidth below and above its frequency.
void propose_split(const BoundModel& model, const std::vector<double>& parameters,
                   std::vector<Proposal>& proposals) {
  Proposal proposal = make_proposal(model, parameters);
  auto wide =
      std::span(proposal.components).last(model.free_components.size()) |
      std::views::filter([&](const PeakCandidate& component) {
        return component.bandwidth * model.space.scales.span > tuning::min_split_bandwidth &&
               component.bandwidth < component.frequency;
      });
  if (wide.empty()) {
    return;
  }
  PeakCandidate& lower = *std::ranges::max_element(wide, {}, &PeakCandidate::weight);
  const double offset = lower.bandwidth;
  lower.weight /= 2;
  lower.bandwidth *= tuning::split_bandwidth_fraction;
  PeakCandidate upper = lower;
  lower.frequency -= offset;
  upper.frequency += offset;
  proposal.components.push_back(upper);
  proposals.push_back(std::move(proposal));
}

void propose_cycles(SeriesFit& fit, const SearchSpace& space, const Proposal& background,
                    std::span<const double> residuals, std::vector<Proposal>& proposals) {
  const std::vector<CycleCandidate> cycles = scan_cycles(space, residuals);
  for (const auto [rank, cycle] :
       cycles | std::views::take(tuning::max_recorded_cycle_count) | std::views::enumerate) {
    record_frequency(fit, space, cycle.frequency);
    if (rank < tuning::max_grown_cycle_count &&
        cycle.nll <= cycles[0].nll + tuning::max_grown_cycle_nll_difference) {
      proposals.push_back(background.add_cycle(cycle, space.scales.span));
    }
  }
}

/// Scans the residuals of the base model. If its aperiodic terms explain much of y, they may have
/// fitted a slow alias of a cycle, so y itself is scanned too.
void propose_first_cycles(SeriesFit& fit, const BoundModel& model,
                          const std::vector<double>& parameters,
                          std::span<const double> posterior_mean,
                          std::vector<Proposal>& proposals) {
  const std::span<const double> y = model.problem->y;
  std::vector<double> residuals(y.size());
  std::ranges::transform(y, posterior_mean, residuals.begin(), std::minus());
  propose_cycles(fit, model.space, make_proposal(model, parameters), residuals, proposals);
  if (std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0) <
      tuning::min_residual_scan_fraction * std::inner_product(y.begin(), y.end(), y.begin(), 0.0)) {
    propose_cycles(fit, model.space, reset_aperiodic_terms(model, parameters), y, proposals);
  }
}

}  // namespace

/// Requests the best candidate's posterior mean, unless the last round did not improve on it.
Stage predict_residuals(SeriesFit& fit) {
  const Candidate& best = get_best_candidate(fit);
  const BoundModel& model = fit.get_model(best.model);
  const bool has_improved =
      best.score < std::exchange(fit.state.selection.previous_score, best.score);
  if (has_improved && has_grown(model)) {
    record_restarts(fit, fit.state.candidates);
  }
  const bool has_budget =
      fit.options.evaluations == 0 ||
      fit.state.evaluation_count < fit.options.evaluations / tuning::growth_budget_divisor;
  if (has_improved && has_budget && count_free_slots(fit, model) > 0 && !fit.should_end_fit()) {
    fit.request_prediction(best.model, model.standardise(best.parameters));
  }
  return Stage::grow_components;
}

Stage grow_components(SeriesFit& fit) {
  const Candidate& best = get_best_candidate(fit);
  const ModelSpecification specification = fit.state.models[best.model];
  std::vector<Proposal> proposals;
  for (const Posterior& posterior : std::exchange(fit.state.posteriors, {})) {
    if (posterior.mean.empty()) {
      return Stage::search_components;  // The multistart search needs no residuals.
    }
    if (fit.should_end_fit()) {
      break;
    }
    const BoundModel model = fit.bind_with_periodogram(best.model);
    const std::vector<double> parameters = model.standardise(best.parameters);
    std::vector<PeakCandidate> peaks = find_residual_peaks(model.space, parameters, posterior.mean);
    const double min_gain = std::log(model.problem->get_point_count()) *
                            (specification.harmonics.empty() ? tuning::min_nonseasonal_peak_gain
                                                             : tuning::min_seasonal_peak_gain);
    if (model.space.may_have_aliases() && specification.harmonics.empty() && !has_grown(model)) {
      propose_first_cycles(fit, model, parameters, posterior.mean, proposals);
    }
    // Where the range has many more frequencies than the series has points, noise has higher peaks.
    const double noise_gain = std::log(
        std::max((model.space.scales.highest_frequency - model.space.scales.lowest_frequency) *
                     model.space.scales.spacing,
                 1.0));
    std::erase_if(peaks,
                  [&](const PeakCandidate& peak) { return peak.gain <= min_gain + noise_gain; });
    if (!peaks.empty()) {
      propose_peaks(fit, model, parameters, peaks, proposals);
    }
    propose_split(model, parameters, proposals);
  }
  if (proposals.empty()) {
    fit.state.selection.previous_score = HUGE_VAL;
    return Stage::test_components;
  }
  std::vector<Candidate> starts;
  starts.reserve(proposals.size());
  for (Proposal& proposal : proposals) {
    starts.push_back(make_candidate(fit, specification, std::move(proposal)));
  }
  fit.begin_interval(tuning::growth_time);
  start_optimisation(fit, std::move(starts), CandidateUse::compete);
  return Stage::predict_residuals;
}

}  // namespace bochner::stages
