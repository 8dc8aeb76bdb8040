#include "kernel/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bochner/error.hpp"
#include "data/grid.hpp"
#include "kernel/gsm_curves.hpp"
#include "kernel/term_table.hpp"

namespace bochner {
namespace {

std::vector<double> tabulate_basis(const Kernel& kernel, Inputs inputs, const Units& units) {
  std::vector<double> rows;
  for (const Term& term : kernel.terms()) {
    const TermInfo& info = get_term_info(term.type);
    if (has_centre_and_scale(info.order) && term.scale == 0) {
      throw InputError(fmt::format("the kernel term {} needs a positive scale", term.type));
    }
    for (int k = 0; k < info.get_basis_size(term.order); ++k) {
      for (const double x : get_term_column(term, inputs)) {
        rows.push_back(info.evaluate_basis(k, (x - term.centre) / term.scale));
      }
    }
  }
  if (const Term* term = find_gsm_term(kernel)) {
    append_drift_rows(*term, inputs.x, units.x_scale, rows);
  }
  return rows;
}

void lay_out_terms(Problem& problem) {
  problem.roles = {Role::mean, Role::noise};
  for (std::size_t t = 0; t < problem.kernel.terms().size(); ++t) {
    const Term& term = problem.kernel.terms()[t];
    const TermInfo& info = get_term_info(term.type);
    if (term.order == Term::automatic) {
      throw InputError(fmt::format("only a fit can choose the size of {}(auto)", term.type));
    }
    problem.terms.push_back({info.kind, term.order, static_cast<int>(problem.roles.size()),
                             static_cast<int>(problem.envelopes.size()), problem.basis_size});
    for (const FieldSpec& spec : info.fields) {
      problem.roles.insert(problem.roles.end(), problem.kernel.field(t, spec.name).size, spec.role);
    }
    problem.envelopes.insert(problem.envelopes.end(), info.get_component_count(term.order),
                             info.envelope);
    problem.basis_size += info.get_basis_size(term.order);
  }
  for (std::size_t t = 0; t < problem.terms.size(); ++t) {
    if (order_of(problem.kernel.terms()[t].type) == Order::drifting) {
      problem.terms[t].first_gsm_coefficient = problem.get_view().get_coefficient_count();
      problem.gsm_component_count += problem.terms[t].order;
    }
  }
}

Problem make_problem(const Series& data, Kernel kernel) {
  return {std::make_shared<StandardisedSeries>(data), data, std::move(kernel)};
}

}  // namespace

double get_unit_factor(const Units& units, Role role) {
  const auto [x_centre, x_scale, y_centre, y_scale] = units;
  switch (role) {
    case Role::mean:
      return y_scale;
    case Role::noise:
    case Role::variance:
      return y_scale * y_scale;
    case Role::frequency:
    case Role::bandwidth:
    case Role::frequency_drift:
      return 1 / x_scale;
    case Role::lengthscale:
      return x_scale;
    case Role::offset:
    case Role::amplitude_drift:
    case Role::bandwidth_drift:
      break;
  }
  return 1;
}

Problem::Problem(const Series& data, Kernel structure)
    : Problem(make_problem(observed(data), std::move(structure))) {}

Problem::Problem(std::shared_ptr<const StandardisedSeries> source, Inputs inputs, Kernel structure)
    : series(std::move(source)),
      units(series->units),
      x(series->x.data(), inputs.size()),
      y(series->y.data(), inputs.size()),
      error_variance(series->error_variance.data(), inputs.size()),
      has_error_bars(series->has_error_bars),
      grid_step(series->grid_step),
      kernel(std::move(structure)) {
  if (!series->grid_index.empty()) {
    grid_index = std::span(series->grid_index).first(x.size());
    grid_point = std::span(series->grid_point).first(grid_index.back() + 1);
    grid_gaps = std::span(series->grid_gaps).first(grid_point.size() - x.size());
  }
  lay_out_terms(*this);
  basis = tabulate_basis(kernel, inputs, units);
}

Targets Problem::make_targets(Inputs inputs) const {
  Targets result{{}, tabulate_basis(kernel, inputs, units)};
  result.x.reserve(inputs.size());
  double max_magnitude = std::abs(units.x_centre);
  for (const double user_x : inputs.x) {
    const double standardised = (user_x - units.x_centre) / units.x_scale;
    if (!(std::abs(standardised) < max_scale)) {
      throw InputError(
          fmt::format("cannot predict at x = {}: its distance from the data must be below {:g}",
                      user_x, max_scale * units.x_scale));
    }
    result.x.push_back(standardised);
    max_magnitude = std::max(max_magnitude, std::abs(user_x));
  }
  result.rounding = get_grid_tolerance(max_magnitude / units.x_scale, grid_step);
  return result;
}

Targets Problem::make_training_targets() const {
  constexpr double rounding_per_step = 1e-6;
  return {{x.begin(), x.end()}, basis, rounding_per_step * grid_step};
}

std::vector<double> Problem::to_coefficients(std::span<const double> standardised) const {
  const ProblemView view = get_view();
  std::vector<double> coefficients(view.get_coefficient_count());
  expand_coefficients(SerialGroup{}, view, standardised.data(), coefficients.data());
  return coefficients;
}

bool Problem::standardise(std::span<const double> user, std::span<double> standardised) const {
  bool is_in_range = true;
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const double centre = roles[i] == Role::mean ? units.y_centre : 0;
    standardised[i] = (user[i] - centre) / get_unit_factor(units, roles[i]);
    is_in_range = is_in_range && is_valid(roles[i], standardised[i]);
  }
  return is_in_range;
}

std::vector<double> Problem::to_user_parameters(std::span<const double> standardised) const {
  std::vector<double> user(roles.size());
  for (std::size_t i = 0; i < roles.size(); ++i) {
    user[i] = standardised[i] * get_unit_factor(units, roles[i]);
  }
  user[Kernel::mean_index] += units.y_centre;
  return user;
}

double Problem::to_user_nll(double standardised) const {
  return standardised + get_point_count() * std::log(units.y_scale);
}

}  // namespace bochner
