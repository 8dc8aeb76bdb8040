#include "kernel/kernel_scales.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernel/term_table.hpp"

namespace bochner {
namespace {

/// A constant column gets a fallback scale. Its effect is then determined by the prior.
void set_centre_and_scale(std::span<const double> column, Term& term) {
  const auto count = static_cast<double>(column.size());
  double offset = 0;
  for (const double value : column) {
    offset += (value - column.front()) / count;
  }
  double variance = 0;
  for (const double value : column) {
    variance += std::pow(value - column.front() - offset, 2) / count;
  }
  term.centre = column.front() + offset;
  term.scale = variance > 0 ? std::sqrt(variance) : std::max(std::abs(term.centre), 1.0);
}

}  // namespace

std::optional<std::size_t> find_matching_term(const Kernel& kernel, std::size_t term,
                                              const Kernel& other) {
  const std::string& type = kernel.terms()[term].type;
  auto preceding_count =
      std::ranges::count(std::span(kernel.terms()).first(term), type, &Term::type);
  for (std::size_t t = 0; t < other.terms().size(); ++t) {
    if (other.terms()[t].type == type && preceding_count-- == 0) {
      return t;
    }
  }
  return std::nullopt;
}

Kernel resolve_kernel_scales(const Kernel& kernel, Inputs data,
                             const std::optional<Parameters>& previous) {
  std::vector<Term> terms = kernel.terms();
  for (int r = 1; r <= std::ssize(data.regressors); ++r) {
    const auto uses_regressor = [&](const Term& term) {
      return order_of(term.type) == Order::regressor && term.order == r;
    };
    if (std::ranges::none_of(terms, uses_regressor)) {
      terms.push_back({"linear", r});
    }
  }
  for (std::size_t t = 0; t < terms.size(); ++t) {
    const Order order = order_of(terms[t].type);
    if (order == Order::drifting) {
      const auto [first, last] = std::ranges::minmax(data.x);
      terms[t].centre = std::midpoint(first, last);
      terms[t].scale = (last - first) / 2;
    }
    if (get_order_key(order).empty() || terms[t].scale != 0) {
      continue;
    }
    const auto match = previous && order == Order::degree
                           ? find_matching_term(kernel, t, previous->kernel)
                           : std::nullopt;
    if (match) {
      terms[t].centre = previous->kernel.terms()[*match].centre;
      terms[t].scale = previous->kernel.terms()[*match].scale;
    } else {
      set_centre_and_scale(get_term_column(terms[t], data), terms[t]);
    }
  }
  return Kernel(std::move(terms));
}

}  // namespace bochner
