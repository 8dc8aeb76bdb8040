// Standard errors from the Hessian of the nll and the priors. The Hessian is in the optimiser's
// coordinates, and is computed by finite differences of gradients.
#pragma once

#include <span>
#include <vector>

#include "inference/fit_state.hpp"
#include "spectral/search_space.hpp"

namespace bochner {

class HessianPlan {
 public:
  /// `optimum` is standardised. `unused` holds the ascending indices of the weights to omit.
  HessianPlan(const SearchSpace& space, std::span<const double> optimum,
              std::span<const std::size_t> unused);

  /// Where gradients are needed: the optimum, then the displaced points. Empty if no component is
  /// used.
  [[nodiscard]] std::vector<std::vector<double>> make_points() const;
  /// One for each periodic component, from the evaluations at make_points().
  [[nodiscard]] std::vector<Uncertainty> compute_standard_errors(
      std::span<const EvaluationRequest> evaluations) const;

 private:
  /// Parameters whose joint Hessian is computed, and the point that displaces the first of them.
  struct Block {
    std::vector<std::size_t> parameters;
    std::size_t first_point = 1;
  };
  class Factor;

  void add_if_free(std::size_t first, std::size_t count, Block& block) const;
  void add_component(const PeriodicComponent& component, Block& block) const;
  void plan_one_block(std::span<const PeriodicComponent> components);
  void plan_independent_blocks(std::vector<PeriodicComponent> components);

  const SearchSpace& space_;
  std::span<const double> optimum_;
  std::vector<Coordinate> coordinates_;
  std::vector<Block> blocks_;
};

}  // namespace bochner
