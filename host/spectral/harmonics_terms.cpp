#include "spectral/harmonics_terms.hpp"

#include <algorithm>
#include <cmath>

#include "spectral/tuning.hpp"

namespace bochner {
namespace {

/// The first of `peaks` within peak_match_cycles of `frequency`, or null.
const PeakCandidate* find_matching_peak(const SearchSpace& space,
                                        std::span<const PeakCandidate> peaks, double frequency) {
  const auto match = std::ranges::find_if(peaks, [&](const PeakCandidate& peak) {
    return std::abs(peak.frequency - frequency) * space.scales.span < tuning::peak_match_cycles;
  });
  return match == peaks.end() ? nullptr : &*match;
}

}  // namespace

std::size_t draw_rank(Random& random, std::size_t count) {
  return static_cast<std::size_t>(random.log_uniform(1, static_cast<double>(count) + 1)) - 1;
}

double fold_frequency(const SearchSpace& space, double frequency) {
  const double step = space.problem.grid_step;
  return step == 0 ? frequency : std::abs(compute_phase(frequency, step)) / step;
}

std::vector<double> rank_fundamentals(const SearchSpace& space, const HarmonicsTerm& term) {
  const std::size_t scored_count = std::min(term.harmonics, tuning::max_scored_harmonics);
  std::vector<std::pair<double, double>> candidates;  // Score and frequency.
  for (const PeakCandidate& peak :
       std::span(space.peaks).first(std::min(space.peaks.size(), tuning::max_scored_peaks))) {
    for (std::size_t divisor = 1; divisor <= scored_count; ++divisor) {
      const double frequency = peak.frequency / static_cast<double>(divisor);
      if (frequency * space.scales.span < tuning::min_fundamental_cycles ||
          !space.is_frequency_feasible(term.frequency, frequency)) {
        continue;
      }
      double score = -tuning::subharmonic_penalty * std::log2(divisor) * peak.gain;
      for (std::size_t h = 1; h <= scored_count; ++h) {
        const PeakCandidate* match =
            find_matching_peak(space, space.peaks, static_cast<double>(h) * frequency);
        score += match == nullptr ? 0 : match->gain;
      }
      candidates.emplace_back(score, frequency);
    }
  }
  std::ranges::sort(candidates, std::ranges::greater());
  std::vector<double> fundamentals;
  for (const auto& [score, frequency] : candidates) {
    const auto is_duplicate = [&](double other) {
      return std::abs(other - frequency) * space.scales.span < tuning::duplicate_fundamental_cycles;
    };
    if (std::ranges::none_of(fundamentals, is_duplicate)) {
      fundamentals.push_back(frequency);
    }
  }
  return fundamentals;
}

std::vector<PeakCandidate> initialise_harmonics(const SearchSpace& space,
                                                const PeriodicComponent& term, double frequency,
                                                std::span<const PeakCandidate> peaks,
                                                std::span<double> parameters) {
  std::vector<PeakCandidate> matches;
  // Small, but large enough for a useful gradient.
  double unmatched_weight = parameters[Kernel::noise_index] / space.problem.get_point_count();
  const std::span<double> weights = parameters.subspan(term.weight, term.harmonics);
  for (std::size_t h = 0; h < weights.size(); ++h) {
    const PeakCandidate* match =
        find_matching_peak(space, peaks, static_cast<double>(h + 1) * frequency);
    weights[h] = match == nullptr ? 0 : match->weight;
    unmatched_weight = std::max(unmatched_weight, tuning::unmatched_weight_fraction * weights[h]);
    if (match != nullptr) {
      matches.push_back(*match);
    }
  }
  std::ranges::replace(weights, 0.0, unmatched_weight);
  parameters[term.frequency] = frequency;
  return matches;
}

void retune_harmonics(const SearchSpace& space, const PeriodicComponent& term, double frequency,
                      std::span<double> parameters) {
  std::vector<PeakCandidate> current;
  for (const double weight : term.get_weights(parameters)) {
    const auto order = static_cast<double>(current.size() + 1);
    current.push_back({weight, fold_frequency(space, order * parameters[term.frequency]), 0, 0});
  }
  std::ranges::stable_sort(current, std::ranges::greater(), &PeakCandidate::weight);
  if (initialise_harmonics(space, term, frequency, current, parameters).empty()) {
    // `frequency` is unrelated, for example an alias: reuse the weights in descending order.
    for (std::size_t h = 0; h < current.size(); ++h) {
      parameters[term.weight + h] = current[h].weight;
    }
  }
}

void mutate_harmonics(const SearchSpace& space, const HarmonicsTerm& term,
                      std::span<const PeakCandidate> residual_peaks, Random& random,
                      std::span<double> parameters) {
  const double draw = random.uniform();
  if (draw < tuning::retune_threshold) {
    const double ratio = tuning::retune_ratios.at(draw_rank(random, tuning::retune_ratios.size()));
    retune_harmonics(space, term, fold_frequency(space, ratio * parameters[term.frequency]),
                     parameters);
    return;
  }
  const tuning::LogUniform bandwidth_cycles = draw < tuning::residual_peak_threshold
                                                  ? tuning::moved_bandwidth_cycles
                                                  : tuning::redrawn_bandwidth_cycles;
  parameters[term.bandwidth] = bandwidth_cycles.draw(random) / space.scales.span;
  if (draw < tuning::fundamental_threshold && !term.fundamentals.empty()) {
    const double frequency = term.fundamentals[draw_rank(random, term.fundamentals.size())];
    initialise_harmonics(space, term, frequency, space.peaks, parameters);
  } else if (draw < tuning::residual_peak_threshold && !residual_peaks.empty()) {
    const PeakCandidate& peak = residual_peaks[draw_rank(random, residual_peaks.size())];
    const auto order = static_cast<double>(
        1 + draw_rank(random, std::min(term.harmonics, tuning::max_residual_peak_order)));
    initialise_harmonics(space, term, peak.frequency / order, residual_peaks, parameters);
  }
}

}  // namespace bochner
