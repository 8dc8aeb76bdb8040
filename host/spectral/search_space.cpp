#include "spectral/search_space.hpp"

#include <algorithm>

#include "kernel/term_table.hpp"
#include "spectral/harmonics_terms.hpp"
#include "spectral/peak_detection.hpp"
#include "spectral/tuning.hpp"

namespace bochner {

SearchSpace::SearchSpace(Problem& target, const FrequencyRange& range, const FitOptions& options,
                         SpectralAnalysis analysis)
    : problem(target),
      scales(target, range),
      periodic_components(find_periodic_components(target.kernel)),
      component_of(target.roles.size(), -1) {
  target.coordinates = make_coordinates(problem, scales, options);
  const Kernel& kernel = problem.kernel;
  for (const Field& field : kernel.fields()) {
    const int first = problem.terms[field.term].first_component;
    const Term& term = kernel.terms()[field.term];
    const int component_count = get_term_info(term.type).get_component_count(term.order);
    for (int i = 0; i < std::min(component_count, static_cast<int>(field.size)); ++i) {
      component_of[field.offset + i] = first + i;
    }
  }
  int gsm_index = static_cast<int>(problem.envelopes.size());
  for (const PeriodicComponent& periodic : periodic_components) {
    if (periodic.drifts) {
      component_of[periodic.weight] = component_of[periodic.frequency] =
          component_of[periodic.bandwidth] = gsm_index++;
    }
    if (periodic.is_harmonics) {
      harmonics_terms.push_back({periodic, component_of[periodic.weight]});
    } else {
      components.push_back({periodic.weight, periodic.frequency, periodic.bandwidth,
                            component_of[periodic.weight], periodic.drifts});
    }
  }
  if (analysis != SpectralAnalysis::none && !periodic_components.empty()) {
    periodogram = make_periodogram();
  }
  if (periodogram && analysis >= SpectralAnalysis::peaks) {
    find_peaks(*this);
    for (HarmonicsTerm& term : harmonics_terms) {
      term.fundamentals = rank_fundamentals(*this, term);
    }
  }
  if (components.size() < tuning::min_components_for_bounding ||
      analysis != SpectralAnalysis::tied_peaks || problem.gsm_component_count != 0) {
    return;
  }
  auto peak = protected_peaks.begin();
  for (const ComponentIndices& component : components) {
    if (peak != protected_peaks.end() && can_move(component, peak->frequency)) {
      Coordinate& coordinate = target.coordinates[component.frequency];
      const double centre = coordinate.get_position((peak++)->frequency);
      coordinate = {coordinate.clamp(centre - tuning::protected_radius_cycles),
                    coordinate.clamp(centre + tuning::protected_radius_cycles), coordinate.unit};
    }
  }
}

std::shared_ptr<const Periodogram> SearchSpace::make_periodogram() const {
  return std::make_shared<Periodogram>(problem.x, problem.grid_step, compute_default_weights(),
                                       scales.highest_frequency);
}

double SearchSpace::clamp_noise(double noise_variance) const {
  return std::max(noise_variance, tuning::min_noise_fraction * scales.variance);
}

std::vector<double> SearchSpace::compute_weights(double noise_variance) const {
  std::vector<double> weights(problem.x.size());
  std::ranges::transform(problem.error_variance, weights.begin(),
                         [&](double variance) { return 1 / (noise_variance + variance); });
  return weights;
}

std::vector<double> SearchSpace::compute_default_weights() const {
  return compute_weights(tuning::default_noise_fraction * scales.variance);
}

bool SearchSpace::may_have_aliases() const {
  return scales.highest_frequency * scales.spacing > tuning::aliasing_rate_factor;
}

bool SearchSpace::is_frequency_feasible(std::size_t parameter, double frequency) const {
  const Coordinate& coordinate = problem.coordinates[parameter];
  const double clamped = coordinate.get_value(coordinate.get_position(frequency));
  return coordinate.lower < coordinate.upper && std::abs(clamped - frequency) * scales.span < 1;
}

bool SearchSpace::can_move(const ComponentIndices& component, double frequency) const {
  const Coordinate& weight = problem.coordinates[component.weight];
  return weight.get_value(weight.upper) > 0 &&
         is_frequency_feasible(component.frequency, frequency);
}

}  // namespace bochner
