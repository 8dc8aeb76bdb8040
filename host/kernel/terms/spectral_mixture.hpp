#pragma once

#include "kernel/terms/term.hpp"

namespace bochner {

/// sum_q weight_q exp(-2 pi^2 bandwidth_q^2 lag^2) cos(2 pi frequency_q lag)
struct SpectralMixture : StationaryTerm {
  static constexpr std::string_view name = "sm";
  static constexpr Order order = Order::components;
  static constexpr std::array fields = {FieldSpec{"weight", Role::variance, 1},
                                        FieldSpec{"frequency", Role::frequency, 1},
                                        FieldSpec{"bandwidth", Role::bandwidth, 1}};
  static constexpr Envelope envelope = Envelope::gaussian;
  static constexpr int get_component_count(int count) { return count; }

  template <class ThreadGroup>
  BOCHNER_HD static void expand_coefficients(const ThreadGroup& group, const TermSlot& slot,
                                             const double* values, MutableCoefficients out) {
    group.for_each(slot.order, [&](int q) {
      const int c = slot.first_component + q;
      out.variance(c) = values[q];
      out.frequency(c) = values[slot.order + q];
      out.rate(c) = two_pi * values[2 * slot.order + q];
    });
  }

  template <class ThreadGroup>
  BOCHNER_HD static void propagate_gradient(const ThreadGroup& group, const TermSlot& slot,
                                            const double* /*values*/,
                                            Coefficients coefficient_gradient, double* gradient) {
    group.for_each(slot.order, [&](int q) {
      const int c = slot.first_component + q;
      gradient[q] = coefficient_gradient.variance(c);
      gradient[slot.order + q] = coefficient_gradient.frequency(c);
      gradient[2 * slot.order + q] = two_pi * coefficient_gradient.rate(c);
    });
  }
};

}  // namespace bochner
