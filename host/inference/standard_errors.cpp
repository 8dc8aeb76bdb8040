#include "inference/standard_errors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "inference/bound_model.hpp"
#include "inference/tuning.hpp"

namespace bochner {

/// The Cholesky factor of a block's Hessian. A parameter without a positive pivot is held fixed.
class HessianPlan::Factor {
 public:
  Factor(const HessianPlan& plan, const Block& block,
         std::span<const EvaluationRequest> evaluations)
      : plan_(plan) {
    const auto get_gradient = [&](std::size_t point, std::size_t i) {
      const EvaluationRequest& at = evaluations[point];
      return at.gradient.empty()
                 ? NAN
                 : at.gradient[i] * plan.coordinates_[i].get_derivative(at.parameters[i]);
    };
    const auto get_entry = [&](std::size_t row, std::size_t column) {
      const std::size_t i = block.parameters[row];
      return (get_gradient(block.first_point + column, i) - get_gradient(0, i)) /
             tuning::finite_difference_step;
    };
    std::vector<std::size_t> columns;
    for (std::size_t r = 0; r < block.parameters.size(); ++r) {
      std::vector<double> row(columns.size());
      std::ranges::transform(columns, row.begin(), [&](std::size_t c) {
        return (get_entry(r, c) + get_entry(c, r)) / 2;
      });
      const std::size_t i = block.parameters[r];
      const Coordinate& coordinate = plan.coordinates_[i];
      const double diagonal =
          get_entry(r, r) +
          std::max(coordinate.get_precision(coordinate.get_position(plan.optimum_[i])),
                   coordinate.unit == 0 ? tuning::min_log_curvature : 0);
      const double pivot = diagonal - solve_in_place(row);
      if (pivot > tuning::min_relative_hessian_pivot * diagonal && diagonal > 0) {
        row.push_back(std::sqrt(pivot));
        rows_.push_back(std::move(row));
        columns.push_back(r);
        parameters_.push_back(i);
      }
    }
  }

  /// Of the sum of `count` parameters from `first`; NaN if the block has none of them.
  [[nodiscard]] double compute_error(std::size_t first, std::size_t count) const {
    std::vector<double> derivatives(parameters_.size());
    std::ranges::transform(parameters_, derivatives.begin(), [&](std::size_t i) {
      return first <= i && i < first + count
                 ? plan_.coordinates_[i].get_derivative(plan_.optimum_[i])
                 : 0;
    });
    const double variance = solve_in_place(derivatives);
    return variance > 0 ? std::sqrt(variance) : NAN;
  }

 private:
  /// Forward substitution. Returns the squared norm of the solution.
  double solve_in_place(std::vector<double>& vector) const {
    double squared_norm = 0;
    for (std::size_t i = 0; i < vector.size(); ++i) {
      vector[i] -= std::inner_product(rows_[i].begin(), rows_[i].end() - 1, vector.begin(), 0.0);
      vector[i] /= rows_[i].back();
      squared_norm += vector[i] * vector[i];
    }
    return squared_norm;
  }

  const HessianPlan& plan_;
  std::vector<std::vector<double>> rows_;
  std::vector<std::size_t> parameters_;
};

HessianPlan::HessianPlan(const SearchSpace& space, std::span<const double> optimum,
                         std::span<const std::size_t> unused)
    : space_(space), optimum_(optimum), coordinates_(exclude_absent_terms(space.problem, optimum)) {
  std::vector<PeriodicComponent> components = space.periodic_components;
  std::erase_if(components, [&](const PeriodicComponent& component) {
    return std::ranges::binary_search(unused, component.weight);
  });
  if (components.empty()) {
    return;
  }
  if (space.problem.get_point_count() < tuning::min_block_hessian_point_count) {
    plan_one_block(components);
  } else {
    plan_independent_blocks(std::move(components));
  }
}

/// Adds those of `count` parameters from `first` that are neither fixed nor at a bound.
void HessianPlan::add_if_free(std::size_t first, std::size_t count, Block& block) const {
  for (std::size_t i = first; i < first + count; ++i) {
    const Coordinate& coordinate = coordinates_[i];
    const double position = coordinate.get_position(optimum_[i]);
    if (coordinate.lower + tuning::finite_difference_step < position &&
        position < coordinate.upper - tuning::finite_difference_step) {
      block.parameters.push_back(i);
    }
  }
}

/// The frequency and weights come first, so that a singular Hessian drops the bandwidth.
void HessianPlan::add_component(const PeriodicComponent& component, Block& block) const {
  add_if_free(component.frequency, 1, block);
  add_if_free(component.weight, component.harmonics, block);
  add_if_free(component.bandwidth, 1, block);
  if (component.drifts) {
    add_if_free(component.drifts.frequency, frequency_drift_count, block);
    add_if_free(component.drifts.amplitude, amplitude_drift_count, block);
    add_if_free(component.drifts.bandwidth, bandwidth_drift_count, block);
  }
}

void HessianPlan::plan_one_block(std::span<const PeriodicComponent> components) {
  Block& block = blocks_.emplace_back();
  for (const PeriodicComponent& component : components) {
    add_component(component, block);
  }
  add_if_free(Kernel::noise_index, 1, block);
  const Kernel& kernel = space_.problem.kernel;
  for (const Field& field : kernel.fields()) {
    if (!is_periodic_order(order_of(kernel.terms()[field.term].type))) {
      add_if_free(field.offset, field.size, block);
    }
  }
}

/// On a long series, well-separated narrow components are nearly independent of each other and of
/// the background. Each cluster of them is a block, and these blocks share their points. Wide, gsm
/// and harmonics components overlap them, and form one more block with points of its own.
void HessianPlan::plan_independent_blocks(std::vector<PeriodicComponent> components) {
  const double span = space_.scales.span;
  std::ranges::stable_sort(components, {}, [&](const PeriodicComponent& component) {
    return optimum_[component.frequency];
  });
  Block wide;
  double previous_frequency = -HUGE_VAL;
  for (const PeriodicComponent& component : components) {
    if (component.is_harmonics || component.drifts ||
        optimum_[component.bandwidth] * span > tuning::max_independent_bandwidth) {
      add_component(component, wide);
      continue;
    }
    const double frequency = optimum_[component.frequency];
    if ((frequency - std::exchange(previous_frequency, frequency)) * span >
        tuning::min_independent_separation) {
      blocks_.emplace_back();
    }
    add_component(component, blocks_.back());
  }
  for (const Block& block : blocks_) {
    wide.first_point = std::max(wide.first_point, 1 + block.parameters.size());
  }
  blocks_.push_back(std::move(wide));
}

std::vector<std::vector<double>> HessianPlan::make_points() const {
  std::vector<std::vector<double>> points;
  for (const Block& block : blocks_) {
    points.resize(std::max(points.size(), block.first_point + block.parameters.size()),
                  {optimum_.begin(), optimum_.end()});
    for (std::size_t point = block.first_point; const std::size_t i : block.parameters) {
      const Coordinate& coordinate = coordinates_[i];
      points[point++][i] = coordinate.get_value(coordinate.get_position(optimum_[i]) +
                                                tuning::finite_difference_step);
    }
  }
  return points;
}

std::vector<Uncertainty> HessianPlan::compute_standard_errors(
    std::span<const EvaluationRequest> evaluations) const {
  const Units& units = space_.problem.units;
  std::vector<Uncertainty> errors(space_.periodic_components.size());
  for (const Block& block : blocks_) {
    const Factor factor(*this, block, evaluations);
    for (auto [error, component] : std::views::zip(errors, space_.periodic_components)) {
      // Only the component's own block gives a number, and fmax ignores NaN.
      error.weight =
          std::fmax(error.weight, factor.compute_error(component.weight, component.harmonics) *
                                      get_unit_factor(units, Role::variance));
      error.frequency = std::fmax(error.frequency, factor.compute_error(component.frequency, 1) *
                                                       get_unit_factor(units, Role::frequency));
    }
  }
  return errors;
}

}  // namespace bochner
