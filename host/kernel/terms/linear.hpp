#pragma once

#include "kernel/terms/term.hpp"

namespace bochner {

/// variance z z', where z is one standardised regressor: a regression coefficient with a normal
/// prior.
struct Linear {
  static constexpr std::string_view name = "linear";
  static constexpr Order order = Order::regressor;
  static constexpr std::array fields = {FieldSpec{"variance", Role::variance}};
  static constexpr Envelope envelope = Envelope::gaussian;
  static constexpr int get_component_count(int /*regressor*/) { return 0; }
  static constexpr int get_basis_size(int /*regressor*/) { return 1; }
  static constexpr double evaluate_basis(int /*k*/, double z) { return z; }

  template <class ThreadGroup>
  BOCHNER_HD static void expand_coefficients(const ThreadGroup& group, const TermSlot& slot,
                                             const double* values, MutableCoefficients out) {
    run_once(group, [&] { out.weight(slot.first_basis) = values[0]; });
  }

  template <class ThreadGroup>
  BOCHNER_HD static void propagate_gradient(const ThreadGroup& group, const TermSlot& slot,
                                            const double* /*values*/,
                                            Coefficients coefficient_gradient, double* gradient) {
    run_once(group, [&] { gradient[0] = coefficient_gradient.weight(slot.first_basis); });
  }
};

}  // namespace bochner
