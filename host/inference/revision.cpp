#include "inference/revision.hpp"

#include <algorithm>

#include "inference/tuning.hpp"
#include "spectral/peak_detection.hpp"

namespace bochner {

ComponentRevision::ComponentRevision(const SearchSpace& space,
                                     std::span<const ComponentIndices> components,
                                     std::vector<double> parameters)
    : space_(space), parameters_(std::move(parameters)) {
  const double span = space.scales.span;
  for (const ComponentIndices& component : components) {
    const PeakCandidate peak{parameters_[component.weight], parameters_[component.frequency],
                             parameters_[component.bandwidth], 0};
    const bool is_present =
        peak.weight * space.problem.get_point_count() > parameters_[Kernel::noise_index];
    const bool is_slow =
        peak.frequency < std::max(tuning::min_revised_frequency / span, peak.bandwidth);
    if (component.drifts || (is_present && is_slow)) {
      continue;
    }
    available_.push_back(component);
    parameters_[component.weight] = 0;
    if (is_present) {
      (peak.bandwidth * span < tuning::max_narrow_bandwidth ? narrow_ : wide_).push_back(peak);
    }
  }
}

bool ComponentRevision::assign_component(const PeakCandidate& peak) {
  const auto component = std::ranges::find_if(available_, [&](const ComponentIndices& indices) {
    return space_.can_move(indices, peak.frequency);
  });
  if (component == available_.end()) {
    return false;
  }
  peak.write_to(*component, parameters_);
  available_.erase(component);
  return true;
}

std::optional<std::vector<double>> ComponentRevision::reinitialise_components(
    std::span<const double> background_mean) && {
  if (background_mean.empty()) {
    return std::nullopt;
  }
  const double bandwidth = tuning::revised_bandwidth / space_.scales.span;
  Prewhitening residuals(space_, parameters_[Kernel::noise_index], background_mean);
  std::vector<PeakCandidate> assigned;
  bool has_new_component = false;
  const std::size_t max_peak_count = tuning::revised_peaks_per_component * available_.size();
  for (std::size_t i = 0; i < max_peak_count && !available_.empty(); ++i) {
    const std::optional<PeakCandidate> peak = residuals.extract_peak();
    if (!peak) {
      break;
    }
    const auto contains_peak = [&](const PeakCandidate& other) {
      return std::abs(other.frequency - peak->frequency) <
             tuning::revised_peak_bandwidth_count * other.bandwidth + bandwidth;
    };
    if (std::ranges::any_of(assigned, contains_peak)) {
      continue;
    }
    const auto original = std::ranges::find_if(narrow_, contains_peak);
    const bool is_new = original == narrow_.end();
    assigned.push_back(is_new ? PeakCandidate{peak->weight, peak->frequency, bandwidth, 0}
                              : *original);
    has_new_component = (assign_component(assigned.back()) && is_new) || has_new_component;
  }
  std::ranges::stable_sort(wide_, std::ranges::greater(), &PeakCandidate::weight);
  for (const PeakCandidate& peak : wide_) {
    assign_component(peak);
  }
  return has_new_component ? std::optional(std::move(parameters_)) : std::nullopt;
}

}  // namespace bochner
