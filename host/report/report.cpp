// The report on one series.
#include "bochner/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "core/floating_point.hpp"
#include "report/figures.hpp"
#include "report/page.hpp"
#include "report/text.hpp"

namespace bochner {
namespace report {
namespace {

struct FigureKind {
  std::string_view name, title;
  Chart (*draw)(Subject&);
};

/// In the page's order. Figures of half its width come in pairs.
constexpr std::array figure_kinds = {
    FigureKind{"forecast", "Data and forecast", forecast_chart},
    FigureKind{"time-frequency", "Time and frequency", time_frequency_chart},
    FigureKind{"curves", "Learned curves", curves_chart},
    FigureKind{"spectrum", "Spectrum", spectrum_chart},
    FigureKind{"kernel", "Kernel", kernel_chart},
    FigureKind{"covariance", "Covariance matrix", covariance_chart},
    FigureKind{"decomposition", "Decomposition", decomposition_chart},
    FigureKind{"folded", "Folded at the leading period", fold_chart},
    FigureKind{"residuals", "Leave-one-out residuals", residuals_chart},
    FigureKind{"restarts", "Restarts", restarts_chart},
};

Page::Facts facts_of(const Subject& subject) {
  const std::vector<double>& x = subject.data.x;
  const Parameters& best = subject.model.parameters();
  const std::string of_log = subject.is_log() ? " in log " + subject.y_name : "";
  Page::Facts facts = {{"Points", with_commas(x.size())},
                       {"Range", subject.label(x.front()) + " to " + subject.label(x.back())},
                       {"Kernel", best.kernel.to_string() + of_log},
                       {"Noise sd", rounded(std::sqrt(best.noise_variance()), 3) + of_log}};
  if (const std::size_t members = subject.model.ensemble().members.size(); members > 1) {
    facts.emplace_back("Ensemble", fmt::format("{} members", members));
  }
  if (const FitResult* fit = subject.options.fit) {
    facts.emplace_back("Negative log likelihood", fmt::format("{:.2f}", fit->nll));
  }
  if (const auto& scores = subject.options.scores) {
    facts.emplace_back(
        "Held out", fmt::format("{} points, RMSE {:.4g}, {:.0f}% inside the band",
                                with_commas(scores->points), scores->rmse, 100 * scores->coverage));
  }
  return facts;
}

/// With as many digits as the error calls for.
std::string with_error(double value, std::optional<double> error) {
  if (!error) {
    return rounded(value, 3);
  }
  const double digits =
      2 + std::floor(std::log10(std::abs(value))) - std::floor(std::log10(*error));
  return rounded(value, digits > 2 ? static_cast<int>(std::min(digits, 15.0)) : 2) + " ± " +
         rounded(*error, 2);
}

std::string period_of(const Axis& axis, const Component& component) {
  if (!component.period) {
    return "none";
  }
  if (!component.period_error) {
    return axis.format_period(*component.period);
  }
  const auto [length, name] = unit_within(axis, *component.period / 1.5);
  return with_error(*component.period / length, *component.period_error / length) +
         (name.empty() ? "" : " " + name + "s");
}

Page::Row row_of(const Subject& subject, const Component& component) {
  const Axis& axis = subject.axis;
  const double unit = subject.frequency_unit().length;
  std::vector<std::string> rivals;
  rivals.reserve(component.rivals.size());
  for (const auto& [period, difference] : component.rivals) {
    rivals.push_back(fmt::format("{} ({:+.1f})", axis.format_period(period), difference));
  }
  const std::size_t harmonics = component.harmonics.size();
  return {period_of(axis, component) +
              (harmonics > 1 ? fmt::format(", in {} harmonics", harmonics) : "") +
              (component.sweep && component.period ? ", on average" : ""),
          rounded(component.frequency * unit, 6), rounded(component.bandwidth * unit, 3),
          with_error(component.weight, component.weight_error),
          fmt::format("{}", fmt::join(rivals, ", "))};
}

void add_components(Page& page, const Subject& subject) {
  constexpr std::size_t most_listed = 30;
  std::vector<Page::Row> rows = {{"Period", "Frequency", "Bandwidth", "Weight", "Rival periods"}};
  bool has_rivals = false;
  for (const Component& component : subject.components) {
    if (!component.unused && rows.size() <= most_listed) {
      rows.push_back(row_of(subject, component));
      has_rivals = has_rivals || !component.rivals.empty();
    }
  }
  if (rows.size() == 1) {
    return;
  }
  std::string caption = fmt::format(
      "Frequencies and bandwidths are in {}. A weight is a variance of {}, and ± marks a standard "
      "error.",
      subject.frequency_phrase(), subject.seen_name());
  if (has_rivals) {
    caption += " After each rival is how many nats worse it fits.";
  } else {
    for (Page::Row& row : rows) {
      row.pop_back();
    }
  }
  if (const std::size_t left_out = subject.components.size() + 1 - rows.size(); left_out != 0) {
    caption += fmt::format(" Lighter or unused, and left out: {}.", left_out);
  }
  page.add_table("Components", rows, caption + subject.member_note());
}

void add_effects(Page& page, const Subject& subject) {
  std::vector<Page::Row> rows = {{"Regressor", "Coefficient"}};
  for (const auto& [name, coefficient, error] :
       subject.model.effects(subject.options.predict.compute)) {
    rows.push_back({printable(name), with_error(coefficient, error)});
  }
  if (rows.size() > 1) {
    page.add_table(
        "Regressors", rows,
        "The change in " + subject.seen_name() + " for each unit, with its standard error.");
  }
}

}  // namespace
}  // namespace report

Report make_report(const Model& model, const ReportOptions& options) {
  const DefaultFloatingPoint floating_point;
  report::Subject subject(model, options);
  report::Page page(options.title.empty() ? subject.y_name : report::printable(options.title));
  page.add_facts(report::facts_of(subject));
  for (const report::FigureKind& kind : report::figure_kinds) {
    page.add_figure(kind.name, kind.title, [&] { return kind.draw(subject); });
  }
  report::add_components(page, subject);
  report::add_effects(page, subject);
  return std::move(page).finish();
}

}  // namespace bochner
