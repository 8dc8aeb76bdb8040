#include "inference/warm_start.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bochner/error.hpp"
#include "inference/initial_points.hpp"
#include "kernel/gsm_curves.hpp"
#include "kernel/kernel_scales.hpp"
#include "kernel/term_table.hpp"

namespace bochner {
namespace {

/// The term of `source` that initialises `term` of `kernel`. A gsm term without a match uses the
/// first unmatched sm term.
std::optional<std::size_t> find_source_term(const Kernel& kernel, std::size_t term,
                                            const Kernel& source) {
  const auto match = find_matching_term(kernel, term, source);
  if (match || order_of(kernel.terms()[term].type) != Order::drifting) {
    return match;
  }
  auto skip_count = std::ranges::count(kernel.terms(), "sm", &Term::type) +
                    std::ranges::count(std::span(kernel.terms()).first(term), "gsm", &Term::type) -
                    std::ranges::count(source.terms(), "gsm", &Term::type);
  for (std::size_t t = 0; t < source.terms().size(); ++t) {
    if (source.terms()[t].type == "sm" && skip_count-- == 0) {
      return t;
    }
  }
  return std::nullopt;
}

/// The indices of the `count` largest weights, in ascending order.
std::vector<std::size_t> select_largest_weights(std::span<const double> weights,
                                                std::size_t count) {
  std::vector<std::size_t> indices(weights.size());
  std::ranges::iota(indices, 0);
  std::ranges::stable_sort(indices, std::ranges::greater(),
                           [&](std::size_t i) { return weights[i]; });
  indices.resize(std::min(count, indices.size()));
  std::ranges::sort(indices);
  return indices;
}

}  // namespace

std::vector<double> make_warm_start(const Parameters& previous, const SearchSpace& space,
                                    std::uint64_t seed) {
  const Problem& problem = space.problem;
  if (previous.values.size() != previous.kernel.parameter_count()) {
    throw InputError(fmt::format("the warm start has {} values, expected {} for its kernel {}",
                                 previous.values.size(), previous.kernel.parameter_count(),
                                 previous.kernel.to_string()));
  }
  const Parameters source = rescale_gsm_curves(previous, problem.kernel);
  Random random(seed, 0);
  std::vector<double> parameters = draw_all_parameters(space, random);
  parameters[Kernel::noise_index] =
      source.noise_variance() / get_unit_factor(problem.units, Role::noise);
  for (const ComponentIndices& component : space.components) {
    deactivate_component(space, component, parameters);
  }

  std::vector<double> user_parameters = problem.to_user_parameters(parameters);
  std::vector<std::size_t> source_indices;
  bool has_match = false;
  for (const Field& field : problem.kernel.fields()) {
    const Term& term = problem.kernel.terms()[field.term];
    const Role role = problem.roles[field.offset];
    const auto match = find_source_term(problem.kernel, field.term, source.kernel);
    if (!match || (is_drift(role) && source.kernel.terms()[*match].type != term.type)) {
      continue;
    }
    const std::span<const double> source_values = source.field(*match, field.name);
    if (const Order order = order_of(term.type);
        order != Order::components && order != Order::drifting) {
      source_indices.resize(std::min(source_values.size(), field.size));
      std::ranges::iota(source_indices, 0);
    } else if (role == Role::variance) {  // The first field of each term.
      source_indices = select_largest_weights(source_values, field.size);
    }
    const std::size_t stride = is_drift(role) ? field.size / term.order : 1;
    for (std::size_t i = 0; i < source_indices.size() * stride; ++i) {
      const double value = source_values[source_indices[i / stride] * stride + i % stride];
      user_parameters[field.offset + i] = role == Role::frequency ? std::abs(value) : value;
    }
    has_match = true;
  }
  if (!has_match) {
    throw InputError(fmt::format("the warm start's kernel, {}, has no term in common with {}",
                                 source.kernel.to_string(), problem.kernel.to_string()));
  }
  if (!problem.standardise(user_parameters, parameters)) {
    throw InputError(fmt::format("in the warm start, {}", describe(Status::invalid_parameters)));
  }
  return parameters;
}

}  // namespace bochner
