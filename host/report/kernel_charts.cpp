// The best member's kernel, against lag and as a matrix.
#include <algorithm>
#include <cmath>

#include "forecast/covariance.hpp"
#include "report/figures.hpp"

namespace bochner::report {
namespace {

/// A few of the leading periods. Without any, as far as short-lived correlations are likely to
/// last.
double close_range(const Subject& subject, double periods) {
  return std::min(subject.span,
                  subject.families.empty() ? 200 * subject.step : periods * subject.families[0][0]);
}

/// The regressors' part must be ignored, as their values at `at` are not known.
Covariance covariance_without_regressors(const Subject& subject, std::span<const double> at) {
  const std::vector zeros(subject.data.regressors.size(), std::vector<double>(at.size()));
  return make_target_covariance(subject.data, subject.model.parameters(), {at, zeros});
}

/// A line or, if some components swing too fast for one, the band within which they swing.
Panel lag_panel(const Subject& subject, std::span<const KernelComponent> components, double range,
                const std::string& name) {
  constexpr double most_points = 800;
  constexpr double most_cycles = 60;
  double total = 0;
  for (const KernelComponent& component : components) {
    total += component.frequency * range >= 1 ? component.variance : 0;
  }
  const auto cycles_of_those_above = [&](double share) {
    double cycles = 0;
    for (const KernelComponent& component : components) {
      cycles =
          std::max(cycles, component.variance > share * total ? component.frequency * range : 0);
    }
    return cycles;
  };
  const double finest = cycles_of_those_above(0.003);
  const bool resolved = cycles_of_those_above(0.3) <= most_cycles && 4 * finest <= most_points;
  const auto count =
      static_cast<std::size_t>(std::clamp(resolved ? 12 * finest : 0, 200.0, most_points));
  const Unit unit = unit_within(subject.axis, range / 2.5);
  Mark mark{name, resolved ? Mark::Shape::line : Mark::Shape::band, Ink::model, {}, {}};
  for (const double lag : evenly(0, range, count)) {
    double value = 0;
    double swing = 0;
    for (KernelComponent component : components) {
      const bool fast = !resolved && component.frequency * range > most_cycles / 3;
      component.frequency = fast ? 0 : component.frequency;
      (fast ? swing : value) += component.evaluate_stationary(lag);
    }
    mark.x.push_back(lag / unit.length);
    if (resolved) {
      mark.y.push_back(value);
    } else {
      mark.lower.push_back(value - swing);
      mark.upper.push_back(value + swing);
    }
  }
  mark.in_legend = false;
  const std::string title = unit.name.empty() ? "Lag in " + subject.x_name : unit.title("Lag");
  return {Scale{title}, Scale{"Covariance"}, {std::move(mark)}};
}

}  // namespace

Chart kernel_chart(Subject& subject) {
  std::vector<KernelComponent> components =
      covariance_without_regressors(subject, {}).get_components();
  std::erase_if(components,
                [](const KernelComponent& component) { return !component.is_stationary(); });
  if (components.empty()) {
    return {.caption = "The kernel has no stationary term."};
  }
  const double close = close_range(subject, 4);
  // At half its reach, a component has all but died out.
  const double heaviest = std::ranges::max(components, {}, &KernelComponent::variance).variance;
  double far = close;
  for (const KernelComponent& component : components) {
    if (component.variance > 0.003 * heaviest) {
      far = std::max(far, std::min(component.profile.cutoff_distance / 2, subject.span));
    }
  }
  Chart chart{
      Chart::Size::half,
      "The covariance of " + subject.seen_name() + " under the stationary terms, without the noise",
      {lag_panel(subject, components, far, "kernel")}};
  chart.panels[0].height = 0.85;
  if (far > 2 * close) {
    chart.panels.insert(chart.panels.begin(),
                        lag_panel(subject, components, close, "kernel at short lags"));
    chart.panels[0].height = chart.panels[1].height = 0.36;
    chart.caption += ": at short lags, and at long ones";
  }
  const bool shaded = std::ranges::any_of(
      chart.panels, [](const Panel& panel) { return panel.marks[0].shape == Mark::Shape::band; });
  chart.caption += shaded ? ". Shading bounds swings that are too fast to draw." : ".";
  chart.caption += subject.member_note();
  return chart;
}

Chart covariance_chart(Subject& subject) {
  constexpr std::size_t side = 84;
  Scale scale = subject.x_scale();
  const double range = close_range(subject, 3.5);
  scale.low = scale.high - range;
  const double cell = range / side;
  const std::vector<double> at = evenly(scale.low + cell / 2, scale.high - cell / 2, side);
  const Covariance covariance = covariance_without_regressors(subject, at);
  std::vector<double> by_lag(side);
  for (const KernelComponent& component : covariance.get_components()) {
    for (std::size_t lag = 0; lag < side && component.is_stationary(); ++lag) {
      by_lag[lag] += component.evaluate_stationary(static_cast<double>(lag) * cell);
    }
  }
  HeatMap heat{"Covariance", side, {}};
  for (std::size_t i = 0; i < side; ++i) {
    for (std::size_t j = 0; j < side; ++j) {
      double value = by_lag[std::max(i, j) - std::min(i, j)];
      for (const KernelComponent& component : covariance.get_components()) {
        value +=
            !component.is_stationary() ? covariance.evaluate_component(component, 1 + i, 1 + j) : 0;
      }
      for (const auto& [weight, is_regressor, values] : covariance.get_basis()) {
        value += is_regressor ? 0 : weight * values[1 + i] * values[1 + j];
      }
      heat.values.push_back(value);
    }
  }
  return {Chart::Size::half,
          "The prior covariance of " + subject.seen_name() +
              (subject.data.regressors.empty() ? ", without the noise"
                                               : ", without the noise or the regressors") +
              ", between evenly spaced points over " +
              (range < subject.span ? "the data's last stretch." : "the data's span.") +
              subject.member_note(),
          {{.x = scale, .y = scale, .heat = std::move(heat), .height = 0.85}}};
}

}  // namespace bochner::report
