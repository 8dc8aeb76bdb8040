#include "inference/bound_model.hpp"

#include <algorithm>
#include <cmath>

#include "data/rows.hpp"
#include "inference/tuning.hpp"

namespace bochner {
namespace {

void set_prior(Coordinate& coordinate, tuning::LogNormal prior, double unit) {
  if (coordinate.lower < coordinate.upper) {
    coordinate.prior_centre = prior.mean + std::log(unit);
    coordinate.prior_precision = 1 / prior.variance;
  }
}

void set_priors(Problem& problem, const SearchSpace& space, std::span<const Harmonic> harmonics) {
  using namespace tuning;
  const SeriesScales& scales = space.scales;
  std::vector<Coordinate>& coordinates = problem.coordinates;
  set_prior(coordinates[Kernel::noise_index], noise_prior, scales.variance);
  for (const Field& field : problem.kernel.fields()) {
    const std::string& type = problem.kernel.terms()[field.term].type;
    const bool is_local = type == "matern12";
    Coordinate& coordinate = coordinates[field.offset];
    const Role role = problem.roles[field.offset];
    if (role == Role::lengthscale) {
      set_prior(coordinate, is_local ? local_lengthscale_prior : smooth_lengthscale_prior,
                scales.span);
    } else if (role == Role::offset) {
      set_prior(coordinate, trend_offset_prior, 1);
    } else if (role == Role::variance && order_of(type) == Order::degree) {
      set_prior(coordinate, trend_variance_prior, scales.variance);
    } else if (role == Role::variance && order_of(type) == Order::none) {
      set_prior(coordinate, is_local ? local_variance_prior : smooth_variance_prior,
                scales.variance);
    }
  }
  const auto set_bandwidth_prior = [&](std::size_t index, LogNormal lengthscale) {
    set_prior(coordinates[index], {-lengthscale.mean, lengthscale.variance},
              1 / (two_pi * scales.span));
  };
  for (const HarmonicsTerm& term : space.harmonics_terms) {
    set_bandwidth_prior(term.bandwidth, free_lengthscale_prior);
  }
  for (std::size_t i = 0; i < space.components.size(); ++i) {
    const ComponentIndices& component = space.components[i];
    set_bandwidth_prior(component.bandwidth,
                        i < harmonics.size() ? harmonic_lengthscale_prior : free_lengthscale_prior);
    if (i < harmonics.size()) {
      const double frequency = harmonics[i].get_frequency() * problem.units.x_scale;
      coordinates[component.frequency] = {frequency, frequency, 1};
      set_prior(coordinates[component.weight], first_harmonic_weight_prior,
                scales.variance / harmonics[i].order);
    }
  }
}

void set_cycle_priors(Problem& problem, const SearchSpace& space) {
  for (const HarmonicsTerm& term : space.harmonics_terms) {
    for (std::size_t order = 1; order <= term.harmonics; ++order) {
      Coordinate& weight = problem.coordinates[term.weight + order - 1];
      set_prior(weight, tuning::cycle_weight_prior,
                space.scales.variance * std::pow(order, tuning::cycle_weight_exponent));
      weight.tail_power = tuning::cycle_weight_tail_power;
    }
  }
}

std::shared_ptr<Problem> bind_kernel(const ModelSpecification& specification, const Series& data,
                                     std::shared_ptr<const StandardisedSeries> series) {
  if (specification.row_count == 0) {
    return std::make_shared<Problem>(std::move(series), data, specification.kernel);
  }
  Inputs inputs(data.x.data(), specification.row_count);
  const Series rows = data.regressors.empty() ? Series() : slice_rows(data, 0, inputs.size());
  inputs.regressors = rows.regressors;
  return std::make_shared<Problem>(std::move(series), inputs, specification.kernel);
}

/// The total variance of the terms of one type, which have no other field before it.
double sum_term_variances(const Problem& problem, std::span<const double> parameters,
                          std::string_view type) {
  double variance = 0;
  for (std::size_t term = 0; term < problem.terms.size(); ++term) {
    if (problem.kernel.terms()[term].type == type) {
      variance += parameters[problem.terms[term].first_parameter];
    }
  }
  return variance;
}

}  // namespace

BoundModel::BoundModel(const ModelSpecification& source, const Series& data,
                       std::shared_ptr<const StandardisedSeries> series, const FitOptions& options)
    : specification(source),
      problem(bind_kernel(source, data, std::move(series))),
      space(*problem, source.range, options, source.analysis),
      handle(problem) {
  if (options.inference == Inference::ensemble) {
    set_priors(*problem, space, source.harmonics);
    if (!has_fixed_structure(options)) {
      set_cycle_priors(*problem, space);
    }
  }
  if (source.transform == Transform::log) {
    const Units& units = problem->units;
    for (const double y : problem->y) {
      log_jacobian += units.y_centre + y * units.y_scale;
    }
  }
  for (const ComponentIndices& component :
       std::span(space.components).subspan(source.harmonics.size())) {
    const Coordinate& weight = problem->coordinates[component.weight];
    if (weight.get_value(weight.lower) < tuning::max_removable_weight * space.scales.variance) {
      free_components.push_back(component);
    }
  }
}

std::vector<double> BoundModel::standardise(const std::vector<double>& parameters) const {
  std::vector<double> standardised(parameters.size());
  std::ignore = problem->standardise(parameters, standardised);  // An invalid value fails its run.
  return standardised;
}

std::size_t BoundModel::count_harmonics(std::span<const double> parameters) const {
  return std::ranges::count_if(
      std::span(space.components).first(specification.harmonics.size()),
      [&](const ComponentIndices& component) { return parameters[component.weight] != 0; });
}

std::vector<ComponentIndices> BoundModel::get_free_components(
    std::span<const double> parameters) const {
  std::vector<ComponentIndices> present = free_components;
  std::erase_if(present, [&](const ComponentIndices& component) {
    return parameters[component.weight] == 0;
  });
  return present;
}

double BoundModel::compute_complexity_penalty(std::span<const double> parameters) const {
  const double trend = sum_term_variances(*problem, parameters, "poly");
  const double smooth = sum_term_variances(*problem, parameters, "rbf");
  const double local = sum_term_variances(*problem, parameters, "matern12");
  double penalty = count_harmonics(parameters) > 0 ? tuning::season_penalty : 0;
  if (local != 0) {
    penalty += tuning::omitted_term_penalty * ((trend == 0 ? 1 : 0) + (smooth == 0 ? 1 : 0));
  }
  // BIC for a weight and a bandwidth, plus the number of frequencies searched. Uneven x admits
  // frequencies far above its mean rate, but half of the prior mass stays below that.
  const SeriesScales& scales = space.scales;
  const double log_point_count = std::log(problem->get_point_count());
  const auto get_component_penalty = [&](std::size_t frequency) {
    const Coordinate& cycles = problem->coordinates[frequency];
    const bool is_below_nyquist =
        parameters[frequency] * problem->units.x_scale * scales.spacing < 0.5;
    return log_point_count +
           std::log1p(std::min(cycles.upper - cycles.lower,
                               is_below_nyquist ? scales.span / scales.spacing : HUGE_VAL));
  };
  for (const ComponentIndices& component : get_free_components(parameters)) {
    penalty += get_component_penalty(component.frequency);
  }
  for (const HarmonicsTerm& term : space.harmonics_terms) {
    penalty += get_component_penalty(term.frequency);
  }
  if (specification.transform == Transform::log) {
    const double variance = parameters[Kernel::noise_index] + smooth + local;
    penalty += std::min(tuning::log_transform_penalty_per_variance * variance,
                        tuning::max_log_transform_penalty) -
               tuning::log_transform_bonus;
  }
  return penalty;
}

std::vector<Coordinate> exclude_absent_terms(const Problem& problem,
                                             std::span<const double> parameters) {
  std::vector<Coordinate> coordinates = problem.coordinates;
  std::span<const double> variances;
  for (const Field& field : problem.kernel.fields()) {
    if (problem.roles[field.offset] == Role::variance) {  // Each term's first field.
      variances = parameters.subspan(field.offset, field.size);
    }
    const bool is_shared = field.size < variances.size();
    for (std::size_t i = 0; i < field.size; ++i) {
      if ((is_shared ? std::ranges::max(variances)
                     : variances[i * variances.size() / field.size]) == 0) {
        const double value = parameters[field.offset + i];
        coordinates[field.offset + i] = {value, value, 1};
      }
    }
  }
  return coordinates;
}

double sum_prior_penalties(std::span<const Coordinate> coordinates,
                           std::span<const double> parameters) {
  double penalty = 0;
  for (std::size_t i = Kernel::noise_index; i < parameters.size(); ++i) {
    if (coordinates[i].prior_precision != 0) {
      penalty += coordinates[i].get_penalty(coordinates[i].get_position(parameters[i]));
    }
  }
  return penalty;
}

}  // namespace bochner
