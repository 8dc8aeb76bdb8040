// The registered terms as run-time data, for host code that looks them up by name.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "bochner/series.hpp"
#include "kernel/terms/term.hpp"

namespace bochner {

struct TermInfo {
  int kind;
  std::string_view name;
  Order order;
  std::span<const FieldSpec> fields;
  Envelope envelope;
  int (*get_component_count)(int order);
  int (*get_basis_size)(int order);
  double (*evaluate_basis)(int k, double z);
};

/// The key that stores the order in a parameter file, for a term whose basis functions take a
/// centred and scaled column. Empty for other terms, whose order follows from their array sizes.
constexpr std::string_view get_order_key(Order order) {
  return order == Order::degree ? "degree" : (order == Order::regressor ? "regressor" : "");
}

constexpr bool has_centre_and_scale(Order order) {
  return order == Order::drifting || !get_order_key(order).empty();
}

/// The first gsm term, or null. All gsm terms have the same centre and scale.
const Term* find_gsm_term(const Kernel& kernel);

/// The input column of the term's basis functions: x or a regressor. Throws InputError if the
/// regressor is missing or not finite.
std::span<const double> get_term_column(const Term& term, Inputs inputs);

/// "sm(Q), gsm(Q), ...", for help text and error messages.
std::string format_known_terms();

/// Throws InputError if there is no such term.
const TermInfo& get_term_info(std::string_view type);

}  // namespace bochner
