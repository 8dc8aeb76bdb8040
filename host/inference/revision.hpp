// A search on a sample of a series misses weak components, and may fit aliases. The periodogram of
// the full series shows both, at a small fraction of the cost of searching it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "spectral/search_space.hpp"

namespace bochner {

class ComponentRevision {
 public:
  /// `parameters` are standardised. Of `components`, the slow and the non-stationary ones are left
  /// as they are.
  ComponentRevision(const SearchSpace& space, std::span<const ComponentIndices> components,
                    std::vector<double> parameters);

  [[nodiscard]] bool has_components() const { return !available_.empty(); }
  /// The parameters without the revised components.
  [[nodiscard]] const std::vector<double>& get_background() const { return parameters_; }

  /// The parameters with those components on the strongest peaks of the residuals, and with weight
  /// 0 where no peak is left. None if the original parameters had every such peak, or if
  /// `background_mean`, the background's posterior mean at the points, is empty.
  std::optional<std::vector<double>> reinitialise_components(
      std::span<const double> background_mean) &&;

 private:
  bool assign_component(const PeakCandidate& peak);

  const SearchSpace& space_;
  std::vector<double> parameters_;
  std::vector<ComponentIndices> available_;
  std::vector<PeakCandidate> narrow_, wide_;
};

}  // namespace bochner
