// The best member's trend and cycles, one below the other and folded.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "report/figures.hpp"
#include "report/text.hpp"

namespace bochner::report {
namespace {

constexpr std::size_t most_cycle_panels = 4;
/// The rest is the one part that needs every component at a row.
constexpr std::size_t most_rest_rows = 1800;

std::string family_name(const Axis& axis, const Family& family) {
  const std::string period = axis.format_period(family[0]);
  const std::size_t more = family.size() - 1;
  return more == 0 ? period
                   : fmt::format("{} and {} harmonic{}", period, more, more == 1 ? "" : "s");
}

struct Group {
  std::string heading;
  Family periods;
};

/// Each cycle alone if there is room; else with its harmonics, and the lightest all together.
std::vector<Group> groups_of(const Subject& subject) {
  std::vector<Family> families = subject.families;
  if (const Family all = get_distinct_periods(subject.components);
      all.size() <= most_cycle_panels) {
    families.clear();
    for (const double period : all) {
      families.push_back({period});
    }
  }
  std::vector<Group> groups;
  for (const Family& family : families) {
    if (groups.size() < most_cycle_panels) {
      groups.push_back({"Cycle of " + family_name(subject.axis, family), family});
    } else {
      Family& others = groups.back().periods;
      others.insert(others.end(), family.begin(), family.end());
      groups.back().heading = fmt::format("{} lighter cycles", others.size());
    }
  }
  return groups;
}

/// From `low` to the data's end.
Mark cycle_mark(Subject& subject, const Group& group, double low) {
  const double high = subject.data.x.back();
  const double swings = (high - low) / subject.shortest_period(group.periods);
  const auto count = static_cast<std::size_t>(std::clamp(10 * swings, 300.0, 1600.0));
  Mark line{group.heading, Mark::Shape::line, Ink::model, evenly(low, high, count), {}};
  line.y = subject.parts().compute_cycles(group.periods, line.x);
  return line;
}

Mark rest_mark(Subject& subject) {
  const Series& seen = subject.seen();
  const std::size_t count = std::min(seen.x.size(), most_rest_rows);
  Mark rest{
      count < seen.x.size() ? "sample of the rest" : "rest", Mark::Shape::dots, Ink::data, {}, {}};
  for (std::size_t k = 0; k < count; ++k) {
    // Each from a stretch of its own, at a place that is in step with no cycle.
    const std::size_t first = k * seen.x.size() / count;
    const std::size_t row = first + (k * k + 1) / 2 % ((k + 1) * seen.x.size() / count - first);
    rest.x.push_back(seen.x[row]);
    rest.y.push_back(seen.y[row] - subject.trend()[row] - subject.effect()[row]);
  }
  const std::vector<double> cycles =
      subject.parts().compute_cycles(get_distinct_periods(subject.components), rest.x);
  std::ranges::transform(rest.y, cycles, rest.y.begin(), std::minus());
  return rest;
}

/// Parts of log y become factors of y.
Mark untransformed(const Subject& subject, Mark mark) {
  for (std::vector<double>* column : {&mark.y, &mark.lower, &mark.upper}) {
    for (double& value : *column) {
      value = subject.untransformed(value);
    }
  }
  return mark;
}

/// The mean of the cycle over stretches that start at rows spread through the data.
Mark mean_cycle(Subject& subject, const Family& family) {
  constexpr std::size_t stretches = 8;
  const auto phases = static_cast<std::size_t>(
      std::clamp(18 * family[0] / subject.shortest_period(family), 60.0, 300.0));
  const std::vector<double>& x = subject.data.x;
  std::vector<double> at;
  for (std::size_t k = 0; k < stretches; ++k) {
    const double middle = x[(2 * k + 1) * x.size() / (2 * stretches)];
    const double start = middle - std::fmod(middle - x[0], family[0]);
    const std::vector<double> stretch = evenly(start, start + family[0], phases + 1);
    at.insert(at.end(), stretch.begin(), stretch.end() - 1);
  }
  const std::vector<double> values = subject.parts().compute_cycles(family, at);
  Mark line{"mean cycle", Mark::Shape::line, Ink::accent, evenly(0, family[0], phases + 1),
            std::vector<double>(phases + 1)};
  for (std::size_t i = 0; i < values.size(); ++i) {
    line.y[i % phases] += values[i] / stretches;
  }
  line.y.back() = line.y.front();
  return line;
}

}  // namespace

Chart decomposition_chart(Subject& subject) {
  constexpr double most_cycles = 110;
  constexpr double close_up_cycles = 28;
  const std::vector<double>& x = subject.data.x;
  Chart chart{Chart::Size::wide, fmt::format("The data are the {} of these parts",
                                             subject.is_log() ? "product" : "sum")};
  const auto add = [&](std::string heading, const std::string& unit, Mark mark, double low) {
    mark.in_legend = false;
    Panel& panel = chart.panels.emplace_back(Panel{subject.x_scale(), Scale{unit}});
    panel.x.low = low;
    panel.marks.push_back(untransformed(subject, std::move(mark)));
    panel.heading = std::move(heading);
    panel.height = 0.25;
  };
  if (const auto [least, most] = std::ranges::minmax(subject.trend()); least < most) {
    add("Trend", subject.y_name, {"trend", Mark::Shape::line, Ink::model, x, subject.trend()},
        x[0]);
  } else {
    chart.caption += fmt::format(" and a constant of {:.7g}", subject.untransformed(least));
  }
  const std::string unit = subject.is_log() ? "Factor" : subject.y_name;
  std::vector<Group> fast;
  for (const Group& group : groups_of(subject)) {
    if (subject.span / group.periods[0] > most_cycles) {
      fast.push_back(group);
    } else {
      add(group.heading, unit, cycle_mark(subject, group, x[0]), x[0]);
    }
  }
  if (!subject.data.regressors.empty()) {
    add("Regressors", unit, {"regressors", Mark::Shape::line, Ink::model, x, subject.effect()},
        x[0]);
  }
  add("Rest", unit, rest_mark(subject), x[0]);
  // Cycles share a close-up where it suits them.
  double window = 0;
  for (const Group& group : fast) {
    const double cycles = window / group.periods[0];
    window = cycles >= 3 && cycles <= most_cycles ? window : close_up_cycles * group.periods[0];
    const double low = x.back() - window;
    add(group.heading, unit, cycle_mark(subject, group, low), low);
  }

  chart.caption += ". The rest is noise, and whatever is neither smooth nor periodic.";
  if (x.size() > most_rest_rows) {
    chart.caption += fmt::format(" It is shown at {} of the points.", with_commas(most_rest_rows));
  }
  chart.caption += fast.empty() ? "" : " Fast cycles are shown where the data end.";
  chart.caption += subject.member_note();
  return chart;
}

Chart fold_chart(Subject& subject) {
  if (subject.families.empty()) {
    return {.caption = "No period was found."};
  }
  const Family& family = subject.families[0];
  const double period = family[0];
  const auto& sweep = std::ranges::find(subject.components, period, &Component::period)->sweep;
  if (sweep && (sweep->highest - sweep->lowest) * subject.span > 1) {
    return {.caption = "The leading cycle drifts, and so has no one period to fold at."};
  }
  const Series& seen = subject.seen();
  Series folded{seen.x, seen.y, seen.yerr};
  for (std::size_t i = 0; i < seen.x.size(); ++i) {
    // Rounding must not send whole periods to both ends.
    const double cycles = (seen.x[i] - seen.x[0]) / period;
    folded.x[i] = period * std::max(cycles - std::floor(cycles + 1e-9), 0.0);
    folded.y[i] -= subject.trend()[i] + subject.effect()[i];
  }
  const Unit unit = unit_within(subject.axis, period / 1.5);
  const std::string length = subject.axis.format_period(period);
  Panel panel{{.title = unit.title(fmt::format(
                   "{} modulo {}", subject.axis.calendar ? "Time" : subject.x_name, length)),
               .low = 0,
               .high = period / unit.length},
              {subject.y_name + (subject.is_log() ? " over " : " less ") +
               (seen.regressors.empty() ? "its trend" : "trend and regressors")},
              {untransformed(subject, Subject::dots("data", Ink::data, std::move(folded))),
               untransformed(subject, mean_cycle(subject, family))}};

  for (Mark& mark : panel.marks) {
    for (double& phase : mark.x) {
      phase /= unit.length;
    }
  }
  panel.height = 0.85;
  return {Chart::Size::half,
          fmt::format("Whole periods are counted from {}. The line is the model's cycle of {}, "
                      "averaged over the data's span.{}",
                      subject.label(seen.x[0]), family_name(subject.axis, family),
                      subject.member_note()),
          {std::move(panel)}};
}

}  // namespace bochner::report
