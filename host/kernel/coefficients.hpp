// The representation of a kernel that all solvers use:
//
//   K(x, x') = sum_c variance_c envelope_c(rate_c |x - x'|) cos(2 pi frequency_c (x - x'))
//            + sum_k weight_k basis_k(x) basis_k(x')
//
// Each term maps its parameters to these coefficients, so a new term needs no change to a solver.
// Only gsm does not have this form. Its coefficients (gsm_components.hpp) are stored last.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "core/portable.hpp"

namespace bochner {

inline constexpr double two_pi = 2 * std::numbers::pi;

/// Named access to the flat coefficient array of one item, or to its gradient.
template <class Number>
struct CoefficientView {
  Number* data;
  int component_count;

  [[nodiscard]] BOCHNER_HD Number& mean() const { return data[0]; }
  [[nodiscard]] BOCHNER_HD Number& noise() const { return data[1]; }
  [[nodiscard]] BOCHNER_HD Number& variance(int c) const { return data[2 + c]; }
  [[nodiscard]] BOCHNER_HD Number& rate(int c) const { return data[2 + component_count + c]; }
  [[nodiscard]] BOCHNER_HD Number& frequency(int c) const {
    return data[2 + 2 * component_count + c];
  }
  [[nodiscard]] BOCHNER_HD Number& weight(int k) const { return data[2 + 3 * component_count + k]; }

  /// The stationary kernel at lag 0.
  [[nodiscard]] BOCHNER_HD double get_total_variance() const {
    double total = 0;
    for (int c = 0; c < component_count; ++c) {
      total += variance(c);
    }
    return total;
  }
};
using Coefficients = CoefficientView<const double>;
using MutableCoefficients = CoefficientView<double>;

enum class Envelope : std::int32_t { gaussian, matern12, matern32, matern52 };

/// An envelope at a given rate, as polynomials in the distance t >= 0:
///
///   E = exp(-t (decay1 + decay2 t))
///   value = (1 + t (value1 + value2 t)) E
///   d value / d rate = t (derivative1 + t (derivative2 + derivative3 t)) E
///
/// For a Gaussian only decay2 and derivative2 are non-zero, which the inner loops exploit.
struct Profile {
  double decay1, decay2;
  double value1, value2;
  double derivative1, derivative2, derivative3;
  /// Beyond this distance the value is below 1e-20, and is treated as 0.
  double cutoff_distance;

  /// The exponent and the two polynomial factors above.
  [[nodiscard]] BOCHNER_HD double compute_decay(double t) const {
    return t * (decay1 + decay2 * t);
  }
  [[nodiscard]] BOCHNER_HD double compute_value_factor(double t) const {
    return 1 + t * (value1 + value2 * t);
  }
  [[nodiscard]] BOCHNER_HD double compute_derivative_factor(double t) const {
    return t * (derivative1 + t * (derivative2 + derivative3 * t));
  }
};

/// Rates are clamped to this so that their squares are finite. The envelope is then white noise.
inline constexpr double max_envelope_rate = 1e100;

BOCHNER_HD Profile make_profile(Envelope envelope, double rate) {
  // The cutoff distances, in units of 1 / rate.
  constexpr double gaussian_cutoff = 9.6;
  constexpr double matern12_cutoff = 47;
  constexpr double matern32_cutoff = 51;
  constexpr double matern52_cutoff = 54;
  rate = rate > max_envelope_rate ? max_envelope_rate : rate;
  const double square = rate * rate;
  const double length = 1 / std::fabs(rate);
  switch (envelope) {
    case Envelope::gaussian:
      return {0, square / 2, 0, 0, 0, -rate, 0, gaussian_cutoff * length};
    case Envelope::matern12:
      return {rate, 0, 0, 0, -1, 0, 0, matern12_cutoff * length};
    case Envelope::matern32:
      return {rate, 0, rate, 0, 0, -rate, 0, matern32_cutoff * length};
    case Envelope::matern52:
      break;
  }
  return {rate, 0, rate, square / 3, 0, -rate / 3, -square / 3, matern52_cutoff * length};
}

/// frequency * x minus its nearest integer, in about [-1/2, 1/2]. The fma avoids the rounding error
/// of the product.
BOCHNER_HD double compute_phase(double frequency, double x) {
  return std::fma(frequency, x, -std::rint(frequency * x));
}

/// The sums of one component over all pairs (i, j), where W = K^-1 - alpha alpha' and lag = x_i -
/// x_j. `value` and `derivative` are the component's envelope and its derivative with respect to
/// the rate, at |lag|.
struct ComponentSums {
  double value_cos;       ///< W value cos(2 pi frequency lag)
  double derivative_cos;  ///< W derivative cos(2 pi frequency lag)
  double value_lag_sin;   ///< W value lag sin(2 pi frequency lag)

  BOCHNER_HD void operator+=(const ComponentSums& other) {
    value_cos += other.value_cos;
    derivative_cos += other.derivative_cos;
    value_lag_sin += other.value_lag_sin;
  }
};

BOCHNER_HD void store_component_gradient(const ComponentSums& sums, int c,
                                         Coefficients coefficients, MutableCoefficients gradient) {
  gradient.variance(c) = sums.value_cos / 2;
  gradient.rate(c) = coefficients.variance(c) * sums.derivative_cos / 2;
  gradient.frequency(c) = -coefficients.variance(c) * sums.value_lag_sin * (two_pi / 2);
}

}  // namespace bochner
