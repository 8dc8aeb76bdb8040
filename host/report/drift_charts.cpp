// How the best member's gsm components change along x.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/figures.hpp"
#include "spectral/spectrogram.hpp"

namespace bochner::report {
namespace {

constexpr std::array curve_inks = {Ink::model, Ink::accent, Ink::held_out, Ink::data};

/// The curves of the heaviest components, one for each ink, with frequencies in the report's unit.
struct Drawn {
  explicit Drawn(const Subject& subject)
      : x(evenly(subject.data.x.front(), subject.data.x.back(), 160)),
        curves(subject.model.curves(x)),
        unit(subject.frequency_unit().length),
        note(curves.size() > curve_inks.size()
                 ? fmt::format(" Only the heaviest {} are drawn.", curve_inks.size())
                 : "") {
    curves.resize(std::min(curves.size(), curve_inks.size()));
    for (Curve& curve : curves) {
      for (std::size_t i = 0; i < x.size(); ++i) {
        curve.frequency[i] *= unit;
        curve.bandwidth[i] *= unit;
      }
    }
    note += subject.member_note();
  }

  [[nodiscard]] Mark line(std::size_t c, std::string_view quantity,
                          const std::vector<double>& values) const {
    return {fmt::format("{} {}", quantity, curves[c].component + 1), Mark::Shape::line,
            curve_inks[c], x, values};
  }

  std::vector<double> x;
  std::vector<Curve> curves;
  double unit;
  std::string note;
};

Scale drift_scale(const Subject& subject) {
  return {"Frequency (" + subject.frequency_phrase() + ")"};
}

/// The amplitudes of the data less their trend, in windows that suit the widest sweep.
HeatMap spectrogram_of(Subject& subject, double lowest, double highest, double sweep) {
  constexpr std::size_t columns = 100;
  constexpr std::size_t rows = 60;
  const Series& seen = subject.seen();
  std::vector<double> values = seen.y;
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] -= subject.trend()[i] + subject.effect()[i];
  }
  const std::vector<double> weights(values.size(), 1);
  const double reach = subject.span / std::max(1.3 * std::sqrt(sweep * subject.span), 6.0);
  // The few points of a window that lies in a gap would pass for a strong signal.
  const double least_weight = static_cast<double>(values.size()) * reach / subject.span;
  const double height = (highest - lowest) / rows;
  HeatMap heat{"Amplitude in the data", columns, std::vector<double>(columns * rows)};
  for (std::size_t column = 0; column < columns; ++column) {
    const double centre = seen.x[0] + subject.span * (static_cast<double>(column) + 0.5) / columns;
    const WindowPower window =
        compute_window_power(seen.x, weights, values, centre, reach, lowest, highest);
    for (std::size_t row = 0; row < rows && !window.power.empty(); ++row) {
      // The tallest sample in a cell, or between two samples their blend.
      const double from = height * static_cast<double>(row) / window.step;
      const double to = from + height / window.step;
      const auto power = [&](double bin) {
        return window.power[std::min(static_cast<std::size_t>(bin), window.power.size() - 1)];
      };
      const double middle = (from + to) / 2;
      double most = std::lerp(power(middle), power(middle + 1), middle - std::floor(middle));
      for (auto bin = static_cast<int>(std::ceil(from)); bin < to; ++bin) {
        most = std::max(most, power(bin));
      }
      heat.values[row * columns + column] =
          2 * std::sqrt(most * window.noise) / std::max(window.weight, least_weight);
    }
  }
  return heat;
}

}  // namespace

Chart time_frequency_chart(Subject& subject) {
  const Drawn drawn(subject);
  if (drawn.curves.empty() || subject.data.x.front() == subject.data.x.back()) {
    return {};
  }
  double lowest = HUGE_VAL;
  double highest = 0;
  double sweep = 0;
  Panel panel{.x = subject.x_scale(), .y = drift_scale(subject), .height = 0.7};
  for (std::size_t c = 0; c < drawn.curves.size(); ++c) {
    const auto [low, high] = std::ranges::minmax(drawn.curves[c].frequency);
    lowest = std::min(lowest, low / drawn.unit);
    highest = std::max(highest, high / drawn.unit);
    sweep = std::max(sweep, (high - low) / drawn.unit);
    panel.marks.push_back(drawn.line(c, "component", drawn.curves[c].frequency));
    panel.marks.back().ink = Ink::model;  // The one that stands out on the cells.
    panel.marks.back().in_legend = false;
  }
  const double margin = std::max((highest - lowest) / 6, 10 / subject.span);
  lowest = std::max(lowest - margin, 0.0);
  highest = std::max(highest, std::min(highest + margin, subject.top_frequency()));
  // The transforms grow with the cycles, which sparse data can have by the million.
  constexpr double most_cycles = 1e5;
  if (!(highest > lowest && (highest - lowest) * subject.span < most_cycles)) {
    return {};
  }
  panel.heat = spectrogram_of(subject, lowest, highest, sweep);
  panel.y.low = lowest * drawn.unit;
  panel.y.high = highest * drawn.unit;
  return {Chart::Size::wide,
          "The lines are the learned frequencies of the gsm components, over a spectrogram of " +
              subject.seen_name() + " less its trend." + drawn.note,
          {std::move(panel)}};
}

Chart curves_chart(Subject& subject) {
  const Drawn drawn(subject);
  if (drawn.curves.empty()) {
    return {};
  }
  Chart chart{
      Chart::Size::wide,
      "Near each x, a gsm component is like an sm component with these values. Its bandwidth "
      "shows how freely the cycle departs from the other two curves. Frequencies and bandwidths "
      "are in " +
          subject.frequency_phrase() + ", and each component keeps its colour." + drawn.note};
  const auto add = [&](const char* title, const char* name, std::vector<double> Curve::* values) {
    Panel panel{.x = subject.x_scale(), .y = {.title = title, .low = 0}, .height = 0.33};
    for (std::size_t c = 0; c < drawn.curves.size(); ++c) {
      panel.marks.push_back(drawn.line(c, name, drawn.curves[c].*values));
      panel.marks.back().in_legend = chart.panels.empty();
    }
    chart.panels.push_back(std::move(panel));
  };
  add("Frequency", "frequency", &Curve::frequency);
  add("Amplitude", "amplitude", &Curve::amplitude);
  add("Bandwidth", "bandwidth", &Curve::bandwidth);
  return chart;
}

}  // namespace bochner::report
