#include "inference/initial_points.hpp"

#include <algorithm>
#include <cmath>

#include "inference/gsm_mutation.hpp"
#include "inference/mutation_tuning.hpp"
#include "spectral/harmonics_terms.hpp"

namespace bochner {
namespace {

/// Returns the peaks that the terms' harmonics match.
std::vector<PeakCandidate> initialise_harmonics_terms(const SearchSpace& space, std::size_t index,
                                                      Random& random,
                                                      std::span<double> parameters) {
  std::vector<PeakCandidate> matches;
  for (const HarmonicsTerm& term : space.harmonics_terms) {
    const Coordinate& coordinate = space.problem.coordinates[term.frequency];
    double frequency = coordinate.get_value(coordinate.get_position(parameters[term.frequency]));
    if (const std::size_t count = term.fundamentals.size(); count > 0) {
      const std::size_t rank =
          matches.empty() ? index % count
                          : random.uniform_index(std::min(count, tuning::max_fundamental_rank));
      frequency = term.fundamentals[rank];
    }
    parameters[term.bandwidth] =
        tuning::harmonics_bandwidth_cycles.draw(random) / space.scales.span;
    matches.append_range(initialise_harmonics(space, term, frequency, space.peaks, parameters));
  }
  return matches;
}

/// Puts components on the protected peaks, and on random peaks distinct from `excluded_peaks`.
void initialise_from_peaks(const SearchSpace& space, std::span<const PeakCandidate> excluded_peaks,
                           Random& random, std::span<double> parameters) {
  // Sorting by log gain plus Gumbel noise samples without replacement.
  using RankedPeak = std::pair<double, const PeakCandidate*>;
  const double temperature = tuning::peak_temperature.draw(random);
  std::vector<RankedPeak> ranking;
  ranking.reserve(space.peaks.size());
  for (const PeakCandidate& peak : space.peaks) {
    ranking.emplace_back(-std::log(peak.gain) - temperature * random.gumbel(), &peak);
  }
  std::ranges::sort(ranking);

  const double probability = tuning::peak_probability.draw(random);
  const double max_bandwidth = tuning::max_peak_bandwidth_cycles.draw(random) / space.scales.span;
  std::vector<PeakCandidate> selected = space.protected_peaks;
  double min_weight = (selected.empty() ? space.peaks[0] : selected.back()).weight;
  selected.append_range(excluded_peaks);
  auto protected_peak = space.protected_peaks.begin();
  auto next = ranking.begin();
  std::vector<std::size_t> background_weights;
  for (const ComponentIndices& component : space.components) {
    if (protected_peak != space.protected_peaks.end() &&
        space.can_move(component, protected_peak->frequency)) {
      (protected_peak++)->write_to(component, parameters);
      continue;
    }
    const auto is_eligible = [&](const RankedPeak& entry) {
      return space.can_move(component, entry.second->frequency) &&
             is_distinct_peak(space, *entry.second, selected);
    };
    const bool uses_peak = selected.empty() || random.uniform() < probability;
    const auto match = uses_peak ? std::find_if(next, ranking.end(), is_eligible) : ranking.end();
    if (match == ranking.end()) {
      background_weights.push_back(component.weight);
      continue;
    }
    next = match + 1;
    const PeakCandidate& peak = selected.emplace_back(*match->second);
    min_weight = std::min(min_weight, peak.weight);
    peak.write_to(component, parameters);
    parameters[component.bandwidth] = max_bandwidth * tuning::peak_bandwidth_fraction.draw(random);
  }
  // The noise and the remaining components are scaled to lie below the weakest selected peak.
  const double background =
      std::min(space.scales.variance, min_weight * space.problem.get_point_count());
  const double scale = background / space.scales.variance;
  parameters[Kernel::noise_index] *= scale;
  for (const std::size_t weight : background_weights) {
    parameters[weight] *= scale * parameters[Kernel::noise_index] / background;
  }
}

/// Puts components on the first harmonics of `fundamental`, and deactivates the others.
void initialise_from_fundamental(const SearchSpace& space, const PeakCandidate& fundamental,
                                 std::span<double> parameters) {
  parameters[Kernel::noise_index] = tuning::default_noise_fraction * space.scales.variance;
  int order = 1;
  for (const ComponentIndices& component : space.components) {
    const double frequency = order * fundamental.frequency;
    if (order <= tuning::max_harmonic_count && space.can_move(component, frequency)) {
      PeakCandidate{fundamental.weight / (order * order), frequency, fundamental.bandwidth / 2, 0}
          .write_to(component, parameters);
      ++order;
    } else {
      deactivate_component(space, component, parameters);
    }
  }
}

}  // namespace

double draw_parameter(const SearchSpace& space, std::size_t parameter, Random& random) {
  const SeriesScales& scales = space.scales;
  switch (space.problem.roles[parameter]) {
    case Role::mean:
      return 0;
    case Role::noise:
      return scales.variance * tuning::initial_relative_noise.draw(random);
    case Role::variance:
      return scales.variance * tuning::initial_relative_signal.draw(random) /
             static_cast<double>(1 + space.problem.envelopes.size() +
                                 space.problem.gsm_component_count);
    case Role::frequency: {
      const Coordinate& coordinate = space.problem.coordinates[parameter];
      const double upper = coordinate.get_value(coordinate.upper);
      const double lower =
          std::max(coordinate.get_value(coordinate.lower),
                   std::min(tuning::min_initial_frequency_cycles / scales.span, upper));
      return lower > 0 && random.uniform() < tuning::log_uniform_frequency_probability
                 ? random.log_uniform(lower, upper)
                 : random.uniform(lower, upper);
    }
    case Role::bandwidth:
      return random.log_uniform(tuning::min_initial_bandwidth_cycles / scales.span,
                                tuning::max_bandwidth_per_spacing / scales.spacing);
    case Role::lengthscale:
      return random.log_uniform(scales.spacing, scales.span);
    case Role::frequency_drift:
      return tuning::frequency_drift_cycles.draw(random) / scales.span;
    case Role::amplitude_drift:
    case Role::bandwidth_drift:
      return tuning::logarithmic_drift.draw(random);
    case Role::offset:
      break;
  }
  return tuning::initial_polynomial_offset.draw(random);
}

std::vector<double> draw_all_parameters(const SearchSpace& space, Random& random) {
  std::vector<double> parameters(space.problem.roles.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    parameters[i] = draw_parameter(space, i, random);
  }
  return parameters;
}

void deactivate_component(const SearchSpace& space, const ComponentIndices& component,
                          std::span<double> parameters) {
  parameters[component.weight] = tuning::inactive_relative_weight *
                                 parameters[Kernel::noise_index] / space.problem.get_point_count();
  parameters[component.bandwidth] = tuning::inactive_bandwidth_cycles / space.scales.span;
  component.drifts.clear(parameters);
}

InitialPoints::InitialPoints(const SearchSpace& space, std::uint64_t seed,
                             std::vector<std::vector<double>> first_points)
    : space_(space), seed_(seed), first_points_(std::move(first_points)) {}

std::vector<double> InitialPoints::operator[](int index) const {
  if (index < std::ssize(first_points_)) {
    return first_points_[index];
  }
  index -= static_cast<int>(first_points_.size());  // They replace none of the generated points.
  Random random(seed_, index);
  std::vector<double> parameters = draw_all_parameters(space_, random);
  if (space_.peaks.empty() ||
      index % tuning::random_point_period == tuning::random_point_period - 1) {
    return parameters;
  }
  const std::vector<PeakCandidate> matched_peaks =
      initialise_harmonics_terms(space_, index, random, parameters);
  if (space_.components.empty()) {
    return parameters;
  }
  // Under uneven sampling, aliases are as high as the true peak, but only that peak has harmonics.
  if (matched_peaks.empty() && space_.may_have_aliases() && index % 2 == 0 &&
      index / 2 < std::ssize(space_.peaks)) {
    initialise_from_fundamental(space_, space_.peaks[index / 2], parameters);
  } else {
    initialise_from_peaks(space_, matched_peaks, random, parameters);
  }
  if (space_.problem.gsm_component_count != 0 && index % tuning::stationary_point_period != 1) {
    initialise_from_chirps(space_, random, parameters);
  }
  return parameters;
}

}  // namespace bochner
