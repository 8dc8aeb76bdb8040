#pragma once

#include "kernel/terms/term.hpp"

namespace bochner {

/// variance (offset + z z')^d, expanded by the binomial theorem in the basis 1, z, ..., z^d.
struct Polynomial {
  static constexpr std::string_view name = "poly";
  static constexpr Order order = Order::degree;
  static constexpr std::array fields = {FieldSpec{"variance", Role::variance},
                                        FieldSpec{"offset", Role::offset}};
  static constexpr Envelope envelope = Envelope::gaussian;
  static constexpr int get_component_count(int /*degree*/) { return 0; }
  static constexpr int get_basis_size(int degree) { return degree + 1; }
  static constexpr double evaluate_basis(int k, double z) {
    double power = 1;
    for (int i = 0; i < k; ++i) {
      power *= z;
    }
    return power;
  }

  template <class ThreadGroup>
  BOCHNER_HD static void expand_coefficients(const ThreadGroup& group, const TermSlot& slot,
                                             const double* values, MutableCoefficients out) {
    group.for_each(slot.order + 1, [&](int k) {
      out.weight(slot.first_basis + k) =
          values[0] * compute_binomial_term(slot.order, k, values[1]);
    });
  }

  template <class ThreadGroup>
  BOCHNER_HD static void propagate_gradient(const ThreadGroup& group, const TermSlot& slot,
                                            const double* values, Coefficients coefficient_gradient,
                                            double* gradient) {
    run_once(group, [&] {
      const int degree = slot.order;
      double variance_derivative = 0;
      double offset_derivative = 0;
      for (int k = 0; k <= degree; ++k) {
        const double derivative = coefficient_gradient.weight(slot.first_basis + k);
        variance_derivative += derivative * compute_binomial_term(degree, k, values[1]);
        offset_derivative +=
            k < degree ? derivative * degree * compute_binomial_term(degree - 1, k, values[1]) : 0;
      }
      gradient[0] = variance_derivative;
      gradient[1] = values[0] * offset_derivative;
    });
  }

 private:
  /// The coefficient of t^k in (offset + t)^degree.
  BOCHNER_HD static double compute_binomial_term(int degree, int k, double offset) {
    double product = 1;
    for (int i = 1; i <= degree - k; ++i) {
      product *= offset * (k + i) / i;
    }
    return product;
  }
};

}  // namespace bochner
