// The interface of a kernel term. To add a term, define a struct with these static members and list
// it in registry.hpp:
//
//   name, order, fields           its name, the meaning of its order, and its learned fields
//   envelope                      the envelope of its stationary components
//   get_component_count(order)    the number of its stationary components
//   get_basis_size(order)         the number of its basis functions
//   evaluate_basis(k, z)          basis function k at z
//   expand_coefficients(...)      computes its coefficients from its parameters
//   propagate_gradient(...)       computes the parameter gradient from the coefficient gradient
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "bochner/kernel.hpp"
#include "kernel/coefficients.hpp"

namespace bochner {

/// The kind of a parameter, which determines its units, valid range, Coordinate and initial values.
enum class Role : std::int32_t {
  mean,
  noise,
  variance,
  frequency,
  bandwidth,
  lengthscale,
  offset,
  amplitude_drift,
  frequency_drift,
  bandwidth_drift
};

BOCHNER_HD bool is_drift(Role role) { return role >= Role::amplitude_drift; }

/// Upper limit on the magnitude of an amplitude or bandwidth drift, so that exp cannot overflow.
inline constexpr double max_log_drift = 10;

BOCHNER_HD bool is_valid(Role role, double value) {
  if (role == Role::mean || role == Role::frequency || role == Role::frequency_drift) {
    return std::isfinite(value);
  }
  if (is_drift(role)) {
    return std::fabs(value) <= max_log_drift;
  }
  return std::isfinite(value) && (role == Role::lengthscale ? value > 0 : value >= 0);
}

struct FieldSpec {
  std::string_view name;
  Role role;
  /// The number of values per unit of the term's order, or 0 for a scalar field.
  int per_order = 0;
};

/// The offsets of a term within the parameters and coefficients of a kernel.
struct TermSlot {
  int kind;
  int order;
  int first_parameter;
  int first_component;
  int first_basis;
  /// For a gsm term, the index of its first coefficient.
  int first_gsm_coefficient = 0;
};

/// The defaults of a term that has no basis functions.
struct StationaryTerm {
  static constexpr int get_basis_size(int /*order*/) { return 0; }
  static constexpr double evaluate_basis(int /*k*/, double /*z*/) { return 0; }
};

}  // namespace bochner
