#pragma once

#include "kernel/gsm_components.hpp"
#include "kernel/terms/term.hpp"

namespace bochner {

/// The generalised spectral mixture: sm in which the amplitude, frequency and bandwidth of each
/// component vary with x. Only the dense solvers support it.
struct GeneralisedMixture {
  static constexpr std::string_view name = "gsm";
  static constexpr Order order = Order::drifting;
  static constexpr std::array fields = {
      FieldSpec{"weight", Role::variance, 1},
      FieldSpec{"frequency", Role::frequency, 1},
      FieldSpec{"bandwidth", Role::bandwidth, 1},
      FieldSpec{"amplitude_drift", Role::amplitude_drift, amplitude_drift_count},
      FieldSpec{"frequency_drift", Role::frequency_drift, frequency_drift_count},
      FieldSpec{"bandwidth_drift", Role::bandwidth_drift, bandwidth_drift_count}};
  static constexpr Envelope envelope = Envelope::gaussian;
  static constexpr int get_component_count(int /*count*/) { return 0; }
  static constexpr int get_basis_size(int /*count*/) { return 0; }
  static constexpr double evaluate_basis(int /*k*/, double /*z*/) { return 0; }

  template <class ThreadGroup>
  BOCHNER_HD static void expand_coefficients(const ThreadGroup& group, const TermSlot& slot,
                                             const double* values, MutableCoefficients out) {
    group.for_each(slot.order * gsm_coefficient_count, [&](int i) {
      const Source source = get_source(slot, i);
      out.data[slot.first_gsm_coefficient + i] = source.factor * values[source.parameter];
    });
  }

  template <class ThreadGroup>
  BOCHNER_HD static void propagate_gradient(const ThreadGroup& group, const TermSlot& slot,
                                            const double* /*values*/,
                                            Coefficients coefficient_gradient, double* gradient) {
    group.for_each(slot.order * gsm_coefficient_count, [&](int i) {
      const Source source = get_source(slot, i);
      gradient[source.parameter] =
          source.factor * coefficient_gradient.data[slot.first_gsm_coefficient + i];
    });
  }

 private:
  /// Each coefficient is `factor` times the parameter with index `parameter`.
  struct Source {
    int parameter;
    double factor = 1;
  };

  /// Coefficients are grouped by component, and parameters by field.
  BOCHNER_HD static Source get_source(const TermSlot& slot, int coefficient) {
    const int q = coefficient / gsm_coefficient_count;
    const int i = coefficient % gsm_coefficient_count;
    if (i < 3) {
      return i == 1 ? Source{2 * slot.order + q, two_pi} : Source{i / 2 * slot.order + q};
    }
    const auto get_drift_source = [&](int first, int drift_count) {
      return Source{first * slot.order + q * drift_count + i - first};
    };
    constexpr int first_frequency_drift = 3 + amplitude_drift_count;
    constexpr int first_bandwidth_drift = first_frequency_drift + frequency_drift_count;
    if (i < first_frequency_drift) {
      return get_drift_source(3, amplitude_drift_count);
    }
    return i < first_bandwidth_drift
               ? get_drift_source(first_frequency_drift, frequency_drift_count)
               : get_drift_source(first_bandwidth_drift, bandwidth_drift_count);
  }
};

}  // namespace bochner
