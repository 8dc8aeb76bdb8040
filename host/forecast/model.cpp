#include "bochner/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>

#include "bochner/error.hpp"
#include "core/floating_point.hpp"
#include "data/calendar.hpp"
#include "data/rows.hpp"
#include "data/transform.hpp"
#include "kernel/periodic_components.hpp"
#include "kernel/problem.hpp"

namespace bochner {
namespace {

void check_members(const Series& data, const Ensemble& ensemble) {
  constexpr double weight_sum_tolerance = 1e-9;
  const auto series =
      std::make_shared<const StandardisedSeries>(apply_transform(data, ensemble.transform));
  // The valid ranges depend only on the series' units, so a problem on one row suffices.
  Series first_row;
  append_row(first_row, data, 0);
  double weight_sum = 0;
  std::vector<double> standardised;
  for (const auto& [parameters, weight] : ensemble.members) {
    standardised.resize(parameters.kernel.parameter_count());
    if (parameters.values.size() != standardised.size()) {
      throw InputError(fmt::format("{} takes {} parameters, not {}", parameters.kernel.to_string(),
                                   standardised.size(), parameters.values.size()));
    }
    if (!Problem(series, first_row, parameters.kernel)
             .standardise(parameters.values, standardised)) {
      throw InputError(std::string(describe(Status::invalid_parameters)));
    }
    weight_sum += weight >= 0 ? weight : HUGE_VAL;
  }
  if (std::abs(weight_sum - 1) > weight_sum_tolerance) {
    throw InputError("the members' weights must be from 0 to 1, and add up to 1");
  }
}

void check_ensemble(const Series& data, const Ensemble& ensemble) {
  check_members(data, ensemble);
  const std::size_t uncertainty_count = ensemble.uncertainties.size();
  const std::size_t component_count =
      find_periodic_components(ensemble.members[0].parameters.kernel).size();
  if (uncertainty_count != 0 && uncertainty_count != component_count) {
    throw InputError(
        fmt::format("uncertainties has {} entries, expected 0 or {}, one per component",
                    uncertainty_count, component_count));
  }
  const auto [widening, degrees_of_freedom] = ensemble.bands;
  if (!(widening > 0 && std::isfinite(widening) && degrees_of_freedom > 2)) {
    throw InputError(fmt::format(
        "the bands need a positive widening and more than 2 degrees of freedom, got {} and {}",
        widening, degrees_of_freedom));
  }
}

}  // namespace

void PredictOptions::check() const {
  const DefaultFloatingPoint floating_point;
  if (!(level > 0 && level + 1 < 2)) {
    throw InputError(
        fmt::format("the level is {}, but must lie between 0 and 1, like 0.95", level));
  }
}

Model::Model(const Series& series, Ensemble ensemble, Axis axis, std::vector<std::size_t> unused)
    : data_(observed(series)),
      ensemble_(std::move(ensemble)),
      axis_(std::move(axis)),
      unused_(std::move(unused)) {
  const DefaultFloatingPoint floating_point;
  check_ensemble(data_, ensemble_);
  if (axis_.regressors.size() > data_.regressors.size()) {
    throw InputError(fmt::format("the axis names {} regressors, but the series has {}",
                                 axis_.regressors.size(), data_.regressors.size()));
  }
  while (axis_.regressors.size() < data_.regressors.size()) {
    axis_.regressors.push_back(fmt::format("regressor {}", axis_.regressors.size() + 1));
  }
  if (axis_.calendar) {
    check(*axis_.calendar);
  }
}

Model::Model(const Series& series, Parameters parameters, Axis axis)
    : Model(series, Ensemble{Transform::none, {{std::move(parameters), 1}}, {}}, std::move(axis)) {}

Model Model::updated(const Series& more) const {
  const DefaultFloatingPoint floating_point;
  const Series rows = observed(more);
  if (rows.yerr.empty() != data_.yerr.empty()) {
    throw InputError("the new observations must have errors if, and only if, the model's have");
  }
  if (rows.regressors.size() != data_.regressors.size()) {
    throw InputError(fmt::format("the new observations have {} regressors, but the model has {}",
                                 rows.regressors.size(), data_.regressors.size()));
  }
  std::multiset<std::pair<double, double>> existing_rows;
  for (std::size_t i = 0; i < data_.x.size(); ++i) {
    existing_rows.emplace_hint(existing_rows.end(), data_.x[i], data_.y[i]);
  }
  Series merged = data_;
  for (std::size_t i = 0; i < rows.x.size(); ++i) {
    if (existing_rows.extract({rows.x[i], rows.y[i]}).empty()) {
      append_row(merged, rows, i);
    }
  }
  return {merged, ensemble_, axis_, unused_};
}

}  // namespace bochner
