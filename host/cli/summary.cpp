#include "summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace bochner::cli {
namespace {

/// Of components, members or series. summary.json has them all.
constexpr std::size_t max_listed_count = 10;

std::string format_step(const Model& model) {
  const Axis& axis = model.axis();
  const std::string step = axis.format_step(model.data().x);
  if (!axis.calendar || axis.calendar->weekdays == Calendar::every_weekday ||
      axis.calendar->day_of_month != 0) {
    return format_row("Step", step);
  }
  constexpr std::array names = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
  std::string days;
  for (std::size_t day = 0; day < names.size(); ++day) {
    days += (axis.calendar->weekdays >> day & 1) != 0 ? fmt::format(" {}", names[day]) : "";
  }
  return format_row("Step", fmt::format("{}, of{}; periods are in calendar days", step, days));
}

std::string format_data(const Fitted& fitted) {
  const auto& [x, y, yerr, regressors] = fitted.columns;
  const Axis& axis = fitted.model.axis();
  const std::vector<double>& points = fitted.model.data().x;
  std::string columns = fmt::format("x {:?}, y {:?}", x, y);
  columns += yerr.empty() ? "" : fmt::format(", errors {:?}", yerr);
  columns +=
      regressors.empty() ? "" : fmt::format(", regressors {:?}", fmt::join(regressors, ", "));
  std::string range = fmt::format("{}, from {} to {}", points.size(), axis.format(points.front()),
                                  axis.format(points.back()));
  if (fitted.missing > 0) {
    range += fmt::format("; {} more left out for a missing y", fitted.missing);
  }
  return format_row("Columns", columns) + format_row("Points", range) +
         format_skipped_lines(fitted.notes) + format_step(fitted.model);
}

std::string_view get_ending_text(Ending ending) {
  if (ending == Ending::finished) {
    return "finished";
  }
  return ending == Ending::time_limit ? "met its time limit" : "interrupted";
}

std::string format_search(const Fitted& fitted) {
  const FitResult& result = fitted.result;
  const Axis& axis = fitted.model.axis();
  const std::string max_period =
      std::isinf(result.max_period) ? "up" : "to " + axis.format_period(result.max_period);
  std::string text =
      format_row("Search", fmt::format("periods from {} {}; {} after {} evaluations",
                                       axis.format_period(result.min_period), max_period,
                                       get_ending_text(result.ending), result.evaluations));
  text += result.screening.empty() ? "" : format_row("Screened on", result.screening);
  return text +
         format_row(
             "Restarts",
             fmt::format("{}, of which {} reached the best; {} were stopped early and {} failed",
                         result.restarts.size(), fitted.reached_best(),
                         fitted.stopped(Stop::outraced), fitted.stopped(Stop::failed)));
}

std::string format_ensemble(const Fitted& fitted) {
  const auto& [transform, members, bands, uncertainties] = fitted.model.ensemble();
  const Choices& choices = fitted.result.choices;
  std::vector<std::string> seasons(choices.seasons.size());
  std::ranges::transform(choices.seasons, seasons.begin(),
                         [&](double season) { return fitted.model.axis().format_period(season); });
  std::string text = format_row("Transform", transform == Transform::log ? "log" : "none");
  text +=
      format_row("Seasons", seasons.empty() ? "none" : fmt::format("{}", fmt::join(seasons, ", ")));
  for (std::size_t m = 0; m < std::min(choices.structures.size(), max_listed_count); ++m) {
    text += format_row(m == 0 ? "Members" : "",
                       fmt::format("{:3.0f}%  {}", 100 * members[m].weight, choices.structures[m]));
  }
  std::string calibration = fmt::format("widened {:.2f} times", bands.widening);
  if (std::isfinite(bands.degrees_of_freedom)) {
    calibration += fmt::format(", with the tails of t({:.3g})", bands.degrees_of_freedom);
  }
  calibration += choices.backtest_origins == 0
                     ? "; not backtested"
                     : fmt::format("; before that, 95% bands held {:.0f}% in {} backtests",
                                   100 * choices.backtest_coverage, choices.backtest_origins);
  return text + format_row("Bands", calibration);
}

std::string format_period_error(const Axis& axis, double error) {
  // Two digits, in the unit that the axis selects for `error`.
  const std::string text = axis.format_period(error);
  const std::size_t unit = std::min(text.find(' '), text.size());
  std::from_chars(text.data(), text.data() + unit, error);
  return fmt::format("{:.2g}{}", error, text.substr(unit));
}

/// The alternative periods whose nll is close to that of the fit.
std::string format_rivals(const Model& model) {
  constexpr double max_nll_difference = 15;
  std::string text;
  for (const Component& component : model.components()) {
    for (const auto& [period, difference] : component.rivals) {
      if (difference < max_nll_difference) {
        text += format_row(
            text.empty() ? "Rivals" : "",
            fmt::format("{} instead of {}: nll {:+.1f}", model.axis().format_period(period),
                        model.axis().format_period(1 / component.frequency), difference));
      }
    }
  }
  return text;
}

std::string format_drifts(const Model& model) {
  constexpr double min_cycle_count = 0.2;
  const double span = model.data().x.back() - model.data().x.front();
  std::string text;
  for (const Component& component : model.components()) {
    const auto& sweep = component.sweep;
    if (sweep && component.period && (sweep->highest - sweep->lowest) * span > min_cycle_count) {
      text += format_row(text.empty() ? "Drifts" : "",
                         fmt::format("the cycle of {} has frequencies from {:.4g} to {:.4g}",
                                     model.axis().format_period(*component.period), sweep->lowest,
                                     sweep->highest));
    }
  }
  return text;
}

std::string format_effects(const std::vector<Effect>& effects, Transform transform) {
  std::string text;
  for (const auto& [name, coefficient, error] : effects) {
    text += format_row(text.empty() ? "Regressors" : "",
                       fmt::format("{:?}: {:.4g} +/- {:.2g} in {} for each unit", name, coefficient,
                                   error, transform == Transform::log ? "log y" : "y"));
  }
  return text;
}

std::string format_components(const Model& model) {
  std::vector<Component> components = model.components();
  if (components.empty()) {
    return "";
  }
  const std::size_t unused =
      std::erase_if(components, [](const Component& component) { return component.unused; });
  if (components.empty()) {
    return format_row("Components", fmt::format("all {} unused", unused));
  }
  constexpr std::string_view layout = "{:>14}{:>16}{:>14}{:>12}{:>12}{:>10}";
  std::string text =
      format_row("Components", fmt::format(layout, "period", "+/-",
                                           model.axis().calendar ? "cycles a day" : "frequency",
                                           "bandwidth", "weight", "+/-"));
  const std::size_t listed_count = std::min(components.size(), max_listed_count);
  for (const Component& component : std::span(components).first(listed_count)) {
    const auto& period = component.period;
    text += format_row(
        "", fmt::format(
                layout, period ? model.axis().format_period(*period) : "-",
                component.period_error ? format_period_error(model.axis(), *component.period_error)
                                       : "-",
                fmt::format("{:.6g}", component.frequency),
                fmt::format("{:.3g}", component.bandwidth), fmt::format("{:.3g}", component.weight),
                component.weight_error ? fmt::format("{:.2g}", *component.weight_error) : "-"));
  }
  if (listed_count < components.size()) {
    text += format_row("", fmt::format("and {} lighter", components.size() - listed_count));
  }
  return text + (unused == 0 ? "" : format_row("", fmt::format("and {} unused", unused)));
}

std::string format_fit(const Fitted& fitted) {
  const FitResult& result = fitted.result;
  std::string text = format_data(fitted);
  text += format_row("Kernel", result.parameters.kernel.to_string());
  text += format_row(
      "Ran on", fmt::format("{}, {} solver", to_string(result.device), to_string(result.solver)));
  text += format_search(fitted);
  text += fitted.options.inference == Inference::ml ? "" : format_ensemble(fitted);
  text += format_row(
      "Best", fmt::format("nll {:.3f}, noise sd {:.3g}{}", result.nll,
                          std::sqrt(result.parameters.noise_variance()),
                          fitted.model.ensemble().transform == Transform::log ? " in log y" : ""));
  text +=
      format_components(fitted.model) + format_drifts(fitted.model) + format_rivals(fitted.model);
  text += format_effects(fitted.effects, fitted.model.ensemble().transform);
  if (const auto& scores = fitted.scores) {
    text += format_row(
        "Held out", fmt::format("{} points, RMSE {:.4g}, CRPS {:.4g}, {:.0f}% inside the "
                                "{:g}% band",
                                scores->points, scores->rmse, scores->crps, 100 * scores->coverage,
                                100 * fitted.level));
  }
  return text;
}

std::string format_brief_fit(const Fitted& fitted) {
  std::string text = fmt::format("{} points", fitted.model.data().x.size());
  text += fitted.missing == 0 ? "" : fmt::format(" and {} missing", fitted.missing);
  for (const Component& component : fitted.model.components()) {
    if (component.period) {
      text += ", main period " + fitted.model.axis().format_period(*component.period);
      break;
    }
  }
  text += fitted.scores ? fmt::format(", held-out RMSE {:.4g}", fitted.scores->rmse) : "";
  return text + "; step " + fitted.model.axis().format_step(fitted.model.data().x);
}

}  // namespace

std::string format_row(std::string_view heading, std::string_view content) {
  return fmt::format("{:<12}{}\n", heading, content);
}

std::string format_skipped_lines(const ReadNotes& notes) {
  return notes.skipped.empty()
             ? ""
             : format_row("Skipped", fmt::format("{}", fmt::join(notes.skipped, ", ")));
}

std::string format_fits(const std::vector<Grouped<Fitted>>& fits, bool is_grouped) {
  const Fitted& first = get_first_value(fits);
  if (!is_grouped) {
    return format_fit(first);
  }
  std::size_t fitted_count = 0;
  bool shares_y = true;
  std::string list;
  for (const auto& [group, fitted, error] : fits) {
    if (fitted) {
      shares_y = shares_y && fitted->columns.y == first.columns.y;
      if (++fitted_count <= max_listed_count) {
        list += format_row("", fmt::format("{:?}: {}", group, format_brief_fit(*fitted)));
      }
    }
  }
  if (fitted_count > max_listed_count) {
    list += format_row("", fmt::format("and {} more", fitted_count - max_listed_count));
  }
  return format_row("Series",
                    fmt::format("{} fitted, {} failed", fitted_count, fits.size() - fitted_count)) +
         format_row("Columns",
                    fmt::format("x {:?}{}", first.columns.x,
                                shares_y ? fmt::format(", y {:?}", first.columns.y) : "")) +
         format_skipped_lines(first.notes) + list;
}

}  // namespace bochner::cli
