#pragma once

#include "kernel/terms/term.hpp"

namespace bochner {

/// exp(-2 pi^2 bandwidth^2 lag^2) sum_h weight_h cos(2 pi h frequency lag), for h >= 1: a periodic
/// signal whose waveform changes slowly.
struct Harmonics : StationaryTerm {
  static constexpr std::string_view name = "harmonics";
  static constexpr Order order = Order::harmonics;
  static constexpr std::array fields = {FieldSpec{"weight", Role::variance, 1},
                                        FieldSpec{"frequency", Role::frequency},
                                        FieldSpec{"bandwidth", Role::bandwidth}};
  static constexpr Envelope envelope = Envelope::gaussian;
  static constexpr int get_component_count(int count) { return count; }

  template <class ThreadGroup>
  BOCHNER_HD static void expand_coefficients(const ThreadGroup& group, const TermSlot& slot,
                                             const double* values, MutableCoefficients out) {
    group.for_each(slot.order, [&](int h) {
      const int c = slot.first_component + h;
      out.variance(c) = values[h];
      out.frequency(c) = (h + 1) * values[slot.order];
      out.rate(c) = two_pi * values[slot.order + 1];
    });
  }

  template <class ThreadGroup>
  BOCHNER_HD static void propagate_gradient(const ThreadGroup& group, const TermSlot& slot,
                                            const double* /*values*/,
                                            Coefficients coefficient_gradient, double* gradient) {
    const int first = slot.first_component;
    group.for_each(slot.order,
                   [&](int h) { gradient[h] = coefficient_gradient.variance(first + h); });
    const double frequency_derivative = group.sum(
        slot.order, [&](int h) { return (h + 1) * coefficient_gradient.frequency(first + h); });
    const double rate_derivative =
        group.sum(slot.order, [&](int h) { return coefficient_gradient.rate(first + h); });
    run_once(group, [&] {
      gradient[slot.order] = frequency_derivative;
      gradient[slot.order + 1] = two_pi * rate_derivative;
    });
  }
};

}  // namespace bochner
