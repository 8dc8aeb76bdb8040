#pragma once

#include <numbers>

#include "kernel/terms/term.hpp"

namespace bochner {

/// variance * envelope(Derived::rate_factor |lag| / lengthscale): one component at frequency 0.
template <class Derived>
struct Radial : StationaryTerm {
  static constexpr Order order = Order::none;
  static constexpr std::array fields = {FieldSpec{"variance", Role::variance},
                                        FieldSpec{"lengthscale", Role::lengthscale}};
  static constexpr int get_component_count(int /*order*/) { return 1; }

  template <class ThreadGroup>
  BOCHNER_HD static void expand_coefficients(const ThreadGroup& group, const TermSlot& slot,
                                             const double* values, MutableCoefficients out) {
    run_once(group, [&] {
      out.variance(slot.first_component) = values[0];
      out.rate(slot.first_component) = Derived::rate_factor / values[1];
      out.frequency(slot.first_component) = 0;
    });
  }

  template <class ThreadGroup>
  BOCHNER_HD static void propagate_gradient(const ThreadGroup& group, const TermSlot& slot,
                                            const double* values, Coefficients coefficient_gradient,
                                            double* gradient) {
    run_once(group, [&] {
      gradient[0] = coefficient_gradient.variance(slot.first_component);
      gradient[1] = -coefficient_gradient.rate(slot.first_component) * Derived::rate_factor /
                    values[1] / values[1];
    });
  }
};

struct Rbf : Radial<Rbf> {
  static constexpr std::string_view name = "rbf";
  static constexpr Envelope envelope = Envelope::gaussian;
  static constexpr double rate_factor = 1;
};

struct Matern12 : Radial<Matern12> {
  static constexpr std::string_view name = "matern12";
  static constexpr Envelope envelope = Envelope::matern12;
  static constexpr double rate_factor = 1;
};

struct Matern32 : Radial<Matern32> {
  static constexpr std::string_view name = "matern32";
  static constexpr Envelope envelope = Envelope::matern32;
  static constexpr double rate_factor = std::numbers::sqrt3;
};

struct Matern52 : Radial<Matern52> {
  static constexpr std::string_view name = "matern52";
  static constexpr Envelope envelope = Envelope::matern52;
  static constexpr double rate_factor = 2.23606797749978969641;  // sqrt(5)
};

}  // namespace bochner
