#include "kernel/bounds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bochner/error.hpp"
#include "kernel/periodic_components.hpp"

namespace bochner {
namespace {

struct Interval {
  double lower, upper;
};

// Default bounds. Variances are relative to the variance of y.
constexpr Interval relative_variance{1e-12, 1e4};
constexpr double max_relative_noise = 4;
constexpr double noise_floor_margin = 1 + 1e-9;  ///< Keeps rounding from crossing the floor.
constexpr double min_bandwidth_cycles = 1e-4;
constexpr double max_lengthscales_per_spacing = 100;
constexpr double max_lengthscale_spans = 1e3;
constexpr Interval amplitude_drift_bounds{-5, 5};
constexpr Interval bandwidth_drift_bounds{-3, 3};
constexpr Interval offset_bounds{1e-4, 1e2};
/// Fixed and large, since optimising it would shrink the coefficients, and weak ones to exactly 0.
constexpr double relative_regressor_variance = 25;

// Under any inference, each drift has a heavy-tailed prior with a core narrower than the data can
// resolve. It shrinks a drift within two or three standard errors of 0 almost to 0, more strongly
// at higher degrees, and barely changes a larger one.
constexpr double amplitude_prior_width = 0.02;
constexpr double frequency_prior_cycles = 0.008;  ///< A clear sinusoid resolves about 0.01.
constexpr double bandwidth_prior_width = 0.1;
constexpr double tail_power_per_degree = 0.25;
constexpr double max_tail_power = 2;

Interval get_default_interval(Role role, const SeriesScales& scales, const FitOptions& options) {
  switch (role) {
    case Role::mean:
      return {-HUGE_VAL, HUGE_VAL};
    case Role::noise:
      return {options.noise_floor * scales.variance * noise_floor_margin,
              max_relative_noise * scales.variance};
    case Role::variance:
      return {relative_variance.lower * scales.variance, relative_variance.upper * scales.variance};
    case Role::frequency:
      return {scales.lowest_frequency, scales.highest_frequency};
    case Role::bandwidth:
      return {min_bandwidth_cycles / scales.span,
              std::max(scales.highest_frequency, 1 / scales.spacing)};
    case Role::lengthscale:
      return {scales.spacing / max_lengthscales_per_spacing, max_lengthscale_spans * scales.span};
    case Role::frequency_drift:
      return {-scales.highest_frequency, scales.highest_frequency};
    case Role::amplitude_drift:
      return amplitude_drift_bounds;
    case Role::bandwidth_drift:
      return bandwidth_drift_bounds;
    case Role::offset:
      break;
  }
  return offset_bounds;
}

/// The indices of the parameters that Bound::name selects.
std::vector<std::size_t> find_parameter_indices(const Kernel& kernel, std::string_view name) {
  if (name == "mean" || name == "noise_variance") {
    return {name == "mean" ? Kernel::mean_index : Kernel::noise_index};
  }
  std::vector<std::size_t> indices;
  const std::string_view field_name = name.substr(0, name.find('['));
  for (const Field& field : kernel.fields()) {
    const std::string& type = kernel.terms()[field.term].type;
    if (field_name == fmt::format("{}.{}", type, field.name) ||
        (field.name == "frequency" && field_name == type + ".period")) {
      for (std::size_t i = 0; i < field.size; ++i) {
        indices.push_back(field.offset + i);
        if (field_name != name && name == fmt::format("{}[{}]", field_name, indices.size())) {
          return {indices.back()};
        }
      }
    }
  }
  if (indices.empty() || field_name != name) {
    throw InputError(
        fmt::format("{:?} names no parameter of {}: expected mean, noise_variance, TYPE.FIELD or "
                    "TYPE.FIELD[i] with i >= 1",
                    name, kernel.to_string()));
  }
  return indices;
}

/// Converts `bound` to the problem's units. An open end takes its value from `fallback`.
Interval standardise_bound(const Problem& problem, Role role, const Bound& bound,
                           Interval fallback) {
  const bool must_be_positive = role == Role::lengthscale || bound.name.contains(".period");
  const bool is_negative = bound.upper < 0 || (bound.lower < 0 && std::isfinite(bound.lower));
  const auto is_invalid_drift = [&](double value) {
    return is_drift(role) && std::isfinite(value) && !is_valid(role, value);
  };
  if (!(bound.lower <= bound.upper) || bound.lower == HUGE_VAL || bound.upper == -HUGE_VAL ||
      (role != Role::mean && !is_drift(role) && is_negative) ||
      (must_be_positive && bound.upper == 0) || is_invalid_drift(bound.lower) ||
      is_invalid_drift(bound.upper)) {
    throw InputError(fmt::format("invalid bounds for {}: lower = {}, upper = {}", bound.name,
                                 bound.lower, bound.upper));
  }
  Interval user{bound.lower, bound.upper};
  if (must_be_positive && role == Role::frequency) {
    user = {bound.upper == HUGE_VAL ? -HUGE_VAL : 1 / bound.upper,
            bound.lower <= 0 ? HUGE_VAL : 1 / bound.lower};
  }
  const auto standardise_value = [&](double value) {
    return (value - (role == Role::mean ? problem.units.y_centre : 0)) /
           get_unit_factor(problem.units, role);
  };
  // A logarithmic coordinate cannot represent 0, so a lower bound of 0 is treated as open.
  const bool is_linear = role == Role::mean || role == Role::frequency || is_drift(role);
  const bool has_lower =
      std::isfinite(user.lower) && (is_linear || user.lower > 0 || user.upper == 0);
  const double upper = std::isfinite(user.upper) ? standardise_value(user.upper) : HUGE_VAL;
  const double lower = has_lower ? standardise_value(user.lower) : std::min(fallback.lower, upper);
  return {lower, std::isfinite(upper) ? upper : std::max(fallback.upper, lower)};
}

void set_drift_priors(std::span<Coordinate> drifts, double width) {
  for (int degree = 1; Coordinate& coordinate : drifts) {
    if (coordinate.lower < coordinate.upper) {
      coordinate.prior_precision = 1 / (width * width);
      coordinate.tail_power = std::min(1 + tail_power_per_degree * degree, max_tail_power);
    }
    ++degree;
  }
}

Coordinate make_coordinate(Role role, Interval interval, const SeriesScales& scales) {
  if (role == Role::mean || interval.lower == interval.upper) {
    return {interval.lower, interval.upper, 1};
  }
  if (role == Role::frequency || role == Role::frequency_drift) {
    return {interval.lower * scales.span, interval.upper * scales.span, 1 / scales.span};
  }
  if (is_drift(role)) {
    return {interval.lower, interval.upper, 1};
  }
  return {std::log(interval.lower), std::log(interval.upper), 0};
}

}  // namespace

SeriesScales::SeriesScales(const Problem& problem, const FrequencyRange& range)
    : span(problem.x.back() - problem.x.front()),
      spacing(problem.grid_step != 0 ? problem.grid_step
                                     : bochner::spacing({problem.x.begin(), problem.x.end()})),
      lowest_frequency(range.lowest * problem.units.x_scale),
      highest_frequency(range.highest * problem.units.x_scale) {
  // The y of a whole series are centred, but those of a prefix are not.
  const bool is_prefix = problem.y.size() < problem.series->y.size();
  const double mean =
      is_prefix ? std::ranges::fold_left(problem.y, 0.0, std::plus()) / problem.get_point_count()
                : 0;
  for (const double y : problem.y) {
    variance += (y - mean) * (y - mean) / (problem.get_point_count() - 1);
  }
}

std::vector<Coordinate> make_coordinates(const Problem& problem, const SeriesScales& scales,
                                         const FitOptions& options) {
  std::vector<Coordinate> coordinates(problem.roles.size());
  std::ranges::transform(problem.roles, coordinates.begin(), [&](Role role) {
    return make_coordinate(role, get_default_interval(role, scales, options), scales);
  });
  const double variance = relative_regressor_variance * scales.variance;
  for (const Field& field : problem.kernel.fields()) {
    if (order_of(problem.kernel.terms()[field.term].type) == Order::regressor) {
      coordinates[field.offset] = make_coordinate(Role::variance, {variance, variance}, scales);
    }
  }
  for (const Bound& bound : options.bounds) {
    for (const std::size_t i : find_parameter_indices(problem.kernel, bound.name)) {
      const Role role = problem.roles[i];
      const Interval fallback = get_default_interval(role, scales, options);
      coordinates[i] =
          make_coordinate(role, standardise_bound(problem, role, bound, fallback), scales);
    }
  }
  if (problem.gsm_component_count == 0) {
    return coordinates;
  }
  const std::span all = coordinates;
  for (const PeriodicComponent& component : find_periodic_components(problem.kernel)) {
    if (const DriftIndices& drifts = component.drifts) {
      set_drift_priors(all.subspan(drifts.amplitude, amplitude_drift_count), amplitude_prior_width);
      set_drift_priors(all.subspan(drifts.frequency, frequency_drift_count),
                       frequency_prior_cycles);
      set_drift_priors(all.subspan(drifts.bandwidth, bandwidth_drift_count), bandwidth_prior_width);
    }
  }
  return coordinates;
}

std::vector<double> to_parameters(const Problem& problem, std::vector<double> position,
                                  double mean) {
  for (std::size_t i = 0; i < position.size(); ++i) {
    position[i] = problem.coordinates[i].get_value(position[i]);
  }
  position[Kernel::mean_index] = mean;
  return position;
}

}  // namespace bochner
