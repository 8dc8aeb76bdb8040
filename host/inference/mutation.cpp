#include "inference/mutation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/gsm_mutation.hpp"
#include "inference/initial_points.hpp"
#include "inference/mutation_tuning.hpp"
#include "spectral/harmonics_terms.hpp"
#include "spectral/whittle.hpp"

namespace bochner {
namespace {

/// Adds `gumbel_scale` times Gumbel noise to the logarithm of each score.
void perturb_scores(std::span<double> scores, double gumbel_scale, Random& random) {
  for (double& score : scores) {
    score *= std::exp(gumbel_scale * random.gumbel());
  }
}

/// The index of the first maximum of the perturbed scores.
std::size_t draw_index(std::span<double> scores, double gumbel_scale, Random& random) {
  perturb_scores(scores, gumbel_scale, random);
  return std::ranges::max_element(scores) - scores.begin();
}

/// The mutation operators of stationary components, applied to `parameters`. Each returns whether
/// it was applicable. A component is identified by its index in SearchSpace::components.
class Mutator {
 public:
  Mutator(const SearchSpace& space, const MutationParent& parent, Random& random,
          std::span<double> parameters)
      : space_(space),
        residual_peaks_(parent.residual_peaks),
        random_(random),
        parameters_(parameters),
        costs_(parent.removal_costs) {}

  /// Moves weak components to high residual peaks, while the estimated gain justifies it.
  bool reinitialise_weak_components() {
    std::vector<double> gains(residual_peaks_.size());
    std::ranges::transform(residual_peaks_, gains.begin(), &PeakCandidate::gain);
    const double max_count = random_.log_uniform(1, 2 + static_cast<double>(costs_.size()) / 2);
    std::vector<PeakCandidate> selected;
    perturb_scores(gains, tuning::residual_peak_temperature, random_);
    // The loop usually ends after a few peaks, so selection is cheaper than sorting.
    for (std::size_t rank = 0; rank < gains.size(); ++rank) {
      const auto best = std::ranges::max_element(gains);
      *best = -HUGE_VAL;
      const PeakCandidate& peak = residual_peaks_[best - gains.begin()];
      if (!is_distinct_peak(space_, peak, selected)) {
        continue;
      }
      const std::size_t component = draw_weak_component(peak.frequency);
      if (component != no_component && !selected.empty() &&
          costs_[component] > tuning::max_cost_per_gain * peak.gain) {
        break;
      }
      if (set_component(component, peak)) {
        selected.push_back(peak);
      }
      if (static_cast<double>(selected.size()) + 1 > max_count) {
        break;
      }
    }
    return !selected.empty();
  }

  /// Splits a component into two adjacent ones, or into a narrow and a broad one.
  bool split_component() {
    const std::size_t component = draw_strong_component();
    PeakCandidate first = get_component(parameters_, component);
    PeakCandidate second = first;
    const double width =
        std::max(first.bandwidth, tuning::min_split_bandwidth_cycles / space_.scales.span);
    const bool is_protected = std::isinf(costs_[component]);
    if (!is_protected && random_.uniform() < tuning::adjacent_split_probability) {
      first = {first.weight / 2, first.frequency + width, first.bandwidth / 2, 0};
      second = {first.weight, std::abs(first.frequency - 2 * width), first.bandwidth, 0};
    } else {
      first = is_protected ? first : narrow_component(first);
      second.bandwidth = width * tuning::broad_bandwidth_factor.draw(random_);
      // The broad part need only exceed the background, however high the narrow part is.
      const double min_fraction =
          std::clamp(tuning::broad_weight_cost / (1 + costs_[component]),
                     tuning::broad_weight_lower_limit.low, tuning::broad_weight_lower_limit.high);
      second.weight *= random_.log_uniform(min_fraction, tuning::max_broad_weight_fraction);
    }
    set_component(component, first);
    return set_component(draw_weak_component(second.frequency), second);
  }

  /// Merges two adjacent components by moment matching, and reinitialises the freed one.
  bool merge_components() {
    std::vector<std::size_t> order(costs_.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(
        order, {}, [&](std::size_t i) { return get_component(parameters_, i).frequency; });
    std::vector<double> overlaps(order.size() - 1);
    for (std::size_t i = 0; i < overlaps.size(); ++i) {
      const PeakCandidate a = get_component(parameters_, order[i]);
      const PeakCandidate b = get_component(parameters_, order[i + 1]);
      const double width = a.bandwidth + b.bandwidth + 1 / space_.scales.span;
      const bool is_protected = std::isinf(costs_[order[i]] + costs_[order[i + 1]]);
      overlaps[i] = is_protected ? 0 : width / (b.frequency - a.frequency + width);
    }
    if (overlaps.empty() || std::ranges::max(overlaps) == 0) {
      return false;
    }
    const std::size_t first = draw_index(overlaps, tuning::merge_temperature, random_);
    const PeakCandidate a = get_component(parameters_, order[first]);
    const PeakCandidate b = get_component(parameters_, order[first + 1]);
    const double fraction = b.weight / (a.weight + b.weight + 1e-300);
    const double gap = b.frequency - a.frequency;
    const double variance =
        std::lerp(a.bandwidth * a.bandwidth, b.bandwidth * b.bandwidth, fraction) +
        fraction * (1 - fraction) * gap * gap;
    set_component(order[first],
                  {a.weight + b.weight, a.frequency + fraction * gap, std::sqrt(variance), 0});
    clear_component(order[first + 1]);
    reinitialise_weak_components();
    return true;
  }

  /// Replaces the components in a random frequency band with those of the parameters `donor`.
  bool crossover_band(std::span<const double> donor) {
    const auto draw_frequency = [&] {
      return get_component(donor, random_.uniform_index(costs_.size())).frequency;
    };
    const auto [lower, upper] = std::minmax({draw_frequency(), draw_frequency()});
    const double margin = tuning::crossover_margin_cycles / space_.scales.span;
    const auto is_in_band = [&](const PeakCandidate& peak) {
      return peak.frequency > lower - margin && peak.frequency < upper + margin;
    };
    for (std::size_t i = 0; i < costs_.size(); ++i) {
      if (is_in_band(get_component(parameters_, i))) {
        clear_component(i);
      }
    }
    for (std::size_t i = 0; i < costs_.size(); ++i) {
      if (const PeakCandidate peak = get_component(donor, i); is_in_band(peak)) {
        set_component(draw_weak_component(peak.frequency), peak);
      }
    }
    return true;
  }

  /// Changes a bandwidth by a large factor, since its gradient vanishes far from the optimum.
  bool perturb_bandwidth() {
    const double span = space_.scales.span;
    const std::size_t component = draw_strong_component();
    PeakCandidate peak = get_component(parameters_, component);
    if (std::isinf(costs_[component])) {
      peak.bandwidth = tuning::protected_bandwidth_cycles.draw(random_) / span;
    } else if (peak.bandwidth * span > tuning::min_perturbed_bandwidth_cycles &&
               random_.uniform() < tuning::narrowing_probability) {
      peak = narrow_component(peak);
    } else {
      const double width = std::max(peak.bandwidth, tuning::min_perturbed_bandwidth_cycles / span);
      peak.frequency =
          std::abs(peak.frequency + width * tuning::frequency_shift_bandwidths.draw(random_));
      peak.bandwidth = width * tuning::bandwidth_factor.draw(random_);
    }
    return set_component(component, peak);
  }

  /// Redraws a random term, or rescales the noise if that term is periodic or a regressor.
  void redraw_term() {
    const std::vector<Field>& fields = space_.problem.kernel.fields();
    const std::size_t term = random_.uniform_index(fields.back().term + 1);
    const Order order = order_of(space_.problem.kernel.terms()[term].type);
    if (order != Order::none && order != Order::degree) {
      parameters_[Kernel::noise_index] *= tuning::noise_factor.draw(random_);
      return;
    }
    const double scale = tuning::redrawn_variance_factor.draw(random_);
    for (const Field& field : fields) {
      if (field.term == term) {
        const bool is_variance = space_.problem.roles[field.offset] == Role::variance;
        parameters_[field.offset] =
            draw_parameter(space_, field.offset, random_) * (is_variance ? scale : 1);
      }
    }
  }

 private:
  static constexpr std::size_t no_component = -1;

  [[nodiscard]] PeakCandidate get_component(std::span<const double> parameters,
                                            std::size_t component) const {
    const ComponentIndices& indices = space_.components[component];
    return {parameters[indices.weight], parameters[indices.frequency],
            parameters[indices.bandwidth], 0};
  }

  /// Also protects `component` from the rest of this mutation. Returns false for no_component.
  bool set_component(std::size_t component, const PeakCandidate& peak) {
    if (component != no_component) {
      peak.write_to(space_.components[component], parameters_);
      costs_[component] = HUGE_VAL;
    }
    return component != no_component;
  }

  void clear_component(std::size_t component) {
    deactivate_component(space_, space_.components[component], parameters_);
    costs_[component] = 0;
  }

  /// The highest peak of the data within `broad`, if it is narrower; or else a narrowed copy.
  [[nodiscard]] PeakCandidate narrow_component(const PeakCandidate& broad) const {
    const auto peak = std::ranges::find_if(space_.peaks, [&](const PeakCandidate& candidate) {
      return std::abs(candidate.frequency - broad.frequency) <
             tuning::narrowing_radius_bandwidths * broad.bandwidth;
    });
    if (peak == space_.peaks.end() || peak->bandwidth > broad.bandwidth) {
      return {broad.weight, broad.frequency, broad.bandwidth / tuning::narrowing_divisor, 0};
    }
    return *peak;
  }

  /// Favours low removal costs among the components that can move to `frequency`.
  std::size_t draw_weak_component(double frequency) {
    std::size_t result = no_component;
    double min_score = HUGE_VAL;
    for (std::size_t i = 0; i < costs_.size(); ++i) {
      const double score = (costs_[i] + tuning::removal_cost_offset) *
                           std::exp(-tuning::weak_component_temperature * random_.gumbel());
      if (score < min_score && space_.can_move(space_.components[i], frequency)) {
        min_score = score;
        result = i;
      }
    }
    return result;
  }

  /// Favours high removal costs and bandwidths near the resolution, which may cover several peaks.
  std::size_t draw_strong_component() {
    std::vector<double> scores(costs_.size());
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const double width = get_component(parameters_, i).bandwidth * space_.scales.span;
      scores[i] = std::pow(std::log1p(std::min(costs_[i], tuning::max_scored_removal_cost)), 2) *
                  (tuning::bandwidth_score_offset + width / (1 + width * width));
    }
    return draw_index(scores, tuning::strong_component_temperature, random_);
  }

  const SearchSpace& space_;
  std::span<const PeakCandidate> residual_peaks_;
  Random& random_;
  std::span<double> parameters_;
  std::vector<double> costs_;
};

/// `parameters` is initially a copy of `parent.parameters`.
void apply_random_mutation(const SearchSpace& space, const MutationParent& parent,
                           const MutationParent& donor, Random& random,
                           std::span<double> parameters) {
  const double gsm_count = space.problem.gsm_component_count;
  const auto component_count = static_cast<double>(space.components.size());
  if (gsm_count > 0 && !space.peaks.empty() &&
      random.uniform() < tuning::gsm_base_probability +
                             tuning::gsm_probability_factor * gsm_count / component_count) {
    mutate_gsm_component(space, parent.residuals, random, parameters);
    return;
  }
  const std::vector<HarmonicsTerm>& terms = space.harmonics_terms;
  const double harmonics_probability = space.components.empty()
                                           ? tuning::pure_harmonics_probability
                                           : tuning::mixed_harmonics_probability;
  if (!terms.empty() && random.uniform() < harmonics_probability) {
    mutate_harmonics(space, terms[random.uniform_index(terms.size())], parent.residual_peaks,
                     random, parameters);
    return;
  }
  Mutator mutator(space, parent, random, parameters);
  if (space.components.empty()) {
    mutator.redraw_term();
    return;
  }
  const bool has_dominant_peak =
      !parent.residual_peaks.empty() &&
      parent.residual_peaks[0].gain >
          tuning::dominant_gain_margin +
              tuning::dominant_cost_factor * std::ranges::min(parent.removal_costs);
  double draw = has_dominant_peak && random.uniform() < tuning::forced_reinitialise_probability
                    ? 0
                    : random.uniform();
  const auto is_drawn = [&](double probability) { return (draw -= probability) < 0; };
  const bool is_mutated =
      (is_drawn(tuning::reinitialise_probability) && mutator.reinitialise_weak_components()) ||
      (is_drawn(tuning::split_probability) && mutator.split_component()) ||
      (is_drawn(tuning::merge_probability) && mutator.merge_components()) ||
      (is_drawn(tuning::crossover_probability) && &donor != &parent &&
       mutator.crossover_band(donor.parameters)) ||
      (is_drawn(tuning::perturb_probability) && mutator.perturb_bandwidth());
  if (!is_mutated) {
    mutator.redraw_term();
  }
}

}  // namespace

MutationParent make_mutation_parent(const SearchSpace& space, std::vector<double> parameters,
                                    std::span<const double> posterior_mean) {
  MutationParent parent;
  const WhittleModel model(space, parameters);
  parent.removal_costs.reserve(space.components.size());
  for (const ComponentIndices& component : space.components) {
    parent.removal_costs.push_back(model.estimate_removal_cost(component.component));
  }
  for (const PeakCandidate& peak : space.protected_peaks) {
    const auto match = std::ranges::find_if(space.components, [&](const ComponentIndices& c) {
      const double offset =
          std::abs(parameters[c.frequency] - peak.frequency) + parameters[c.bandwidth];
      return offset * space.scales.span < tuning::max_protected_offset_cycles &&
             parameters[c.weight] > tuning::min_protected_weight_fraction * peak.weight;
    });
    if (match != space.components.end()) {
      parent.removal_costs[match - space.components.begin()] = HUGE_VAL;
    }
  }
  if (!posterior_mean.empty()) {
    parent.residual_peaks = find_residual_peaks(space, parameters, posterior_mean);
  }
  if (space.problem.gsm_component_count != 0) {
    for (std::size_t i = 0; i < posterior_mean.size(); ++i) {
      parent.residuals.push_back(space.problem.y[i] - posterior_mean[i]);
    }
  }
  parent.parameters = std::move(parameters);
  return parent;
}

std::vector<double> mutate(const SearchSpace& space, MutationParent& parent,
                           const MutationParent& donor, Random& random) {
  for (;;) {  // Terminates, since some operators draw from continuous distributions.
    std::vector<double> parameters = parent.parameters;
    apply_random_mutation(space, parent, donor, random, parameters);
    const std::uint64_t hash = std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(parameters.data()), parameters.size() * sizeof(double)});
    if (!std::ranges::contains(parent.mutation_hashes, hash)) {
      parent.mutation_hashes.push_back(hash);
      return parameters;
    }
  }
}

}  // namespace bochner
