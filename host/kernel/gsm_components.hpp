// The representation of a gsm component that the dense solvers use:
//
//   K(x, x') = variance u u' exp(-rate^2 (x - x')^2 / 2 (v + v')) cos(2 pi (p - p')) / sqrt(v + v')
//
// Here u = exp(A - B / 2) and v = exp(-2 B) / 2, where A and B are the drifts of the log amplitude
// and the log bandwidth at x. The phase p is frequency x plus the integral of the frequency drift.
// Each drift is a linear combination of basis functions, which a Problem stores in its drift table.
#pragma once

#include "kernel/coefficients.hpp"

namespace bochner {

/// The number of basis functions of each curve, excluding the constant. It is also the degree.
inline constexpr int amplitude_drift_count = 4;
inline constexpr int frequency_drift_count = 8;
inline constexpr int bandwidth_drift_count = 2;

/// The drift table has one row for each of the first `amplitude_drift_count` basis functions,
/// followed by one for the integral over x of each basis function.
inline constexpr int first_phase_row = amplitude_drift_count;
inline constexpr int drift_row_count = first_phase_row + frequency_drift_count;

inline constexpr int gsm_coefficient_count =
    3 + amplitude_drift_count + frequency_drift_count + bandwidth_drift_count;

/// Named access to the coefficients of one gsm component, or to their gradient.
template <class Number>
struct GsmComponentView {
  Number* data;

  [[nodiscard]] BOCHNER_HD Number& variance() const { return data[0]; }
  [[nodiscard]] BOCHNER_HD Number& rate() const { return data[1]; }
  [[nodiscard]] BOCHNER_HD Number& frequency() const { return data[2]; }
  [[nodiscard]] BOCHNER_HD Number& amplitude_drift(int k) const { return data[3 + k]; }
  [[nodiscard]] BOCHNER_HD Number& frequency_drift(int k) const {
    return data[3 + amplitude_drift_count + k];
  }
  [[nodiscard]] BOCHNER_HD Number& bandwidth_drift(int k) const {
    return data[3 + frequency_drift_count + amplitude_drift_count + k];
  }

  /// The component `offset` positions after this one.
  [[nodiscard]] BOCHNER_HD GsmComponentView operator[](int offset) const {
    return {data + Index{offset} * gsm_coefficient_count};
  }
  /// The envelope for v + v' = 1.
  [[nodiscard]] BOCHNER_HD Profile profile() const {
    return make_profile(Envelope::gaussian, rate());
  }
};
using GsmComponent = GsmComponentView<const double>;

/// The derivative of the nll with respect to coefficient i. A solver visits each pair of points (a,
/// b) once, with W halved on the diagonal. Let C and S be W K / variance with the cosine and with
/// the sine of 2 pi (p_a - p_b), t = 1 / (v_a + v_b) and q = t (x_a - x_b)^2. Both points
/// accumulate
///
///   amplitude += C        width += C t (rate^2 q - 1)        phase -= S at a, and += S at b
///
/// and `sum` is the sum of the following over the points or, for the rate, over the pairs:
///
///   variance    amplitude      amplitude_drift    amplitude * basis
///   rate        C q            bandwidth_drift    (amplitude / 2 + v width) * basis
///   frequency   phase * x      frequency_drift    phase * integral of basis
BOCHNER_HD double compute_gsm_derivative(GsmComponent component, int i, double sum) {
  const double* coefficient = component.data + i;
  if (coefficient == &component.variance()) {
    return sum / 2;
  }
  if (coefficient == &component.rate()) {
    return component.variance() * component.profile().derivative2 * sum;
  }
  if (coefficient >= &component.bandwidth_drift(0)) {
    return -component.variance() * sum;
  }
  const bool affects_phase =
      coefficient == &component.frequency() || coefficient >= &component.frequency_drift(0);
  return component.variance() * (affects_phase ? two_pi : 1) * sum;
}

}  // namespace bochner
