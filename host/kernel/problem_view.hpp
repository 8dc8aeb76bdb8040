// A problem as raw pointers to host or device memory, and the maps between its parameters and its
// coefficients.
#pragma once

#include "kernel/terms/registry.hpp"

namespace bochner {

/// The transform, bounds and prior of one parameter. A parameter with lower == upper is fixed.
struct Coordinate {
  double lower, upper;
  /// The parameter is exp(position) if this is 0, and position * unit otherwise.
  double unit;
  /// A normal prior on the position, so log-normal on the parameter if `unit` is 0. A precision of
  /// 0 means no prior.
  double prior_centre = 0, prior_precision = 0;
  /// If non-zero, the prior density decays as distance^-tail_power, like Student's t.
  double tail_power = 0;

  /// The negative log prior density, minus its minimum.
  [[nodiscard]] BOCHNER_HD double get_penalty(double position) const {
    return (tail_power == 0 ? get_squared_z_score(position)
                            : tail_power * std::log1p(get_squared_z_score(position) / tail_power)) /
           2;
  }
  [[nodiscard]] BOCHNER_HD double get_penalty_derivative(double position) const {
    return get_precision(position) * (position - prior_centre);
  }
  /// The precision of the normal prior that has the same penalty derivative at `position`.
  [[nodiscard]] BOCHNER_HD double get_precision(double position) const {
    return tail_power == 0 ? prior_precision
                           : prior_precision / (1 + get_squared_z_score(position) / tail_power);
  }
  [[nodiscard]] BOCHNER_HD double get_squared_z_score(double position) const {
    return prior_precision * (position - prior_centre) * (position - prior_centre);
  }
  [[nodiscard]] BOCHNER_HD double get_value(double position) const {
    return unit == 0 ? std::exp(position) : position * unit;
  }
  [[nodiscard]] BOCHNER_HD double get_derivative(double value) const {
    return unit == 0 ? value : unit;
  }
  [[nodiscard]] BOCHNER_HD double clamp(double position) const {
    return position < lower ? lower : (position > upper ? upper : position);
  }
  [[nodiscard]] double get_position(double value) const {
    return clamp(unit == 0 ? std::log(value) : value / unit);
  }
};

/// Distinct, evenly spaced x: x[i] - x[0] is grid_index[i] * step, to rounding.
struct GridView {
  /// The number of grid points from the first x to the last, including gaps. 0 if there is no grid.
  int length;
  double step;
  const int* index;  ///< The grid index of each point.
  const int* point;  ///< The point at each grid index, or -1 at a gap.
  const int* gaps;   ///< The length - point_count grid indices of the gaps, ascending.
};

struct ProblemView {
  int point_count;
  const double* x;  ///< Ascending, and centred.
  const double* y;
  const double* error_variance;  ///< Zeros where there are no error bars.
  GridView grid;

  int component_count;
  const Envelope* envelopes;
  int basis_size;
  /// `basis_size` rows of `point_count` values, followed by the drift table if there is a gsm term.
  const double* basis;
  int gsm_component_count;

  int term_count;
  const TermSlot* terms;
  int parameter_count;
  const Coordinate* coordinates;  ///< One per parameter, if the problem is optimised.

  [[nodiscard]] BOCHNER_HD int get_gsm_offset() const {
    return 2 + 3 * component_count + basis_size;
  }
  [[nodiscard]] BOCHNER_HD int get_coefficient_count() const {
    return get_gsm_offset() + gsm_component_count * gsm_coefficient_count;
  }
  /// gsm component `d` within an item's coefficients or their gradient.
  template <class Number>
  [[nodiscard]] BOCHNER_HD GsmComponentView<Number> get_gsm_component(Number* coefficients,
                                                                      int d) const {
    return GsmComponentView<Number>{coefficients + get_gsm_offset()}[d];
  }
  [[nodiscard]] BOCHNER_HD const double* get_drift_table() const {
    return basis + Index{basis_size} * point_count;
  }
};

template <class ThreadGroup>
BOCHNER_HD void expand_coefficients(const ThreadGroup& group, const ProblemView& problem,
                                    const double* parameters, double* coefficients) {
  const MutableCoefficients out{coefficients, problem.component_count};
  run_once(group, [&] {
    out.mean() = parameters[Kernel::mean_index];
    out.noise() = parameters[Kernel::noise_index];
  });
  for (int t = 0; t < problem.term_count; ++t) {
    const TermSlot slot = problem.terms[t];
    AllTerms::visit(slot.kind, [&](auto term) {
      decltype(term)::expand_coefficients(group, slot, parameters + slot.first_parameter, out);
    });
  }
}

/// Applies the chain rule through expand_coefficients. `derivatives` is the gradient with respect
/// to the coefficients, and `gradient` receives that with respect to the parameters.
template <class ThreadGroup>
BOCHNER_HD void propagate_gradient(const ThreadGroup& group, const ProblemView& problem,
                                   const double* parameters, const double* derivatives,
                                   double* gradient) {
  const Coefficients coefficient_gradient{derivatives, problem.component_count};
  run_once(group, [&] {
    gradient[Kernel::mean_index] = coefficient_gradient.mean();
    gradient[Kernel::noise_index] = coefficient_gradient.noise();
  });
  for (int t = 0; t < problem.term_count; ++t) {
    const TermSlot slot = problem.terms[t];
    AllTerms::visit(slot.kind, [&](auto term) {
      decltype(term)::propagate_gradient(group, slot, parameters + slot.first_parameter,
                                         coefficient_gradient, gradient + slot.first_parameter);
    });
  }
}

}  // namespace bochner
