#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <optional>

#include "data/grid.hpp"
#include "forecast/covariance.hpp"
#include "forecast/spectrum.hpp"
#include "report/figures.hpp"
#include "report/text.hpp"
#include "spectral/periodogram.hpp"

namespace bochner::report {
namespace {

constexpr std::size_t most_labels = 24;

/// Less its straight line, and tapered over the outer tenths: both keep a trend's power from
/// leaking over the whole spectrum. Returns the sum of the taper's squares.
double prepare(std::span<const double> x, std::vector<double>& y) {
  const auto count = static_cast<double>(x.size());
  const auto place = [&](std::size_t i) { return (x[i] - x.front()) / (x.back() - x.front()); };
  double centre = 0;
  double mean = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    centre += place(i) / count;
    mean += y[i] / count;
  }
  double product = 0;
  double square = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    product += (place(i) - centre) * (y[i] - mean);
    square += (place(i) - centre) * (place(i) - centre);
  }
  double energy = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double edge = (static_cast<double>(std::min(i, x.size() - 1 - i)) + 0.5) / (0.1 * count);
    const double taper = edge < 1 ? (1 - std::cos(std::numbers::pi * edge)) / 2 : 1;
    y[i] = taper * (y[i] - mean - product / square * (place(i) - centre));
    energy += taper * taper;
  }
  return energy;
}

struct Estimate {
  /// On the scale of a two-sided density.
  Mark periodogram{"periodogram", Mark::Shape::line, Ink::faint, {}, {}};
  /// What white noise of unit variance gives.
  double noise_gain = 0;
  std::size_t rows = 0;
};

/// Of the last rows alone, if all of them would need too long a transform.
Estimate estimate(const Series& seen, double grid_step, double top) {
  const double most_cycles = std::max(0x1p19, static_cast<double>(seen.x.size()));
  const auto first = std::ranges::lower_bound(seen.x, seen.x.back() - most_cycles / top);
  const std::span x(first, seen.x.end());
  Estimate result{.rows = x.size()};
  if (x.front() == x.back()) {
    return result;
  }
  std::vector<double> y(seen.y.end() - std::ssize(x), seen.y.end());
  const double energy = prepare(x, y);
  const auto count = static_cast<double>(x.size());
  result.noise_gain = (x.back() - x.front()) / (count - 1);
  const FourierSums transform(x, grid_step, top);
  const std::vector<std::complex<double>> sums = transform.compute_sums(y);
  for (std::size_t k = 1; k < sums.size(); ++k) {
    result.periodogram.x.push_back(static_cast<double>(k) * transform.get_frequency_step());
    result.periodogram.y.push_back(std::norm(sums[k]) / energy * result.noise_gain);
  }
  return result;
}

/// The height of a line at an x within it.
double height_at(const Mark& line, double x) {
  const auto above = std::lower_bound(line.x.begin() + 1, line.x.end() - 1, x) - line.x.begin();
  const double share = (x - line.x[above - 1]) / (line.x[above] - line.x[above - 1]);
  return std::lerp(line.y[above - 1], line.y[above], std::clamp(share, 0.0, 1.0));
}

/// The part of a line over a scale. It reaches both ends, however far apart its points lie.
Mark across(const Mark& line, const Scale& scale) {
  Mark part = slice(line, scale.low, scale.high);
  if (line.x.size() > 1 && line.x.front() < scale.low) {
    part.x.insert(part.x.begin(), scale.low);
    part.y.insert(part.y.begin(), height_at(line, scale.low));
  }
  if (line.x.size() > 1 && line.x.back() > scale.high) {
    part.x.push_back(scale.high);
    part.y.push_back(height_at(line, scale.high));
  }
  return part;
}

std::vector<Callout> callouts_for(const Subject& subject, const Mark& density, double top) {
  std::vector<Callout> callouts;
  for (const Component& component : subject.components) {
    if (!component.period) {
      continue;
    }
    const double fundamental = *component.period;
    const std::size_t harmonics = std::max<std::size_t>(component.harmonics.size(), 1);
    for (std::size_t h = 1; h <= harmonics && callouts.size() < most_labels; ++h) {
      const double period = fundamental / static_cast<double>(h);
      if (1 / period <= top) {
        callouts.push_back(
            {1 / period, height_at(density, 1 / period), subject.axis.format_period(period)});
      }
    }
  }
  return callouts;
}

/// Logarithmic if a linear scale would squeeze a leading peak against the frame.
Scale frequency_scale(const Subject& subject, const std::vector<Callout>& peaks, double top) {
  const auto leading = std::span(peaks).first(std::min<std::size_t>(peaks.size(), 5));
  const double lowest = leading.empty() ? 0 : std::ranges::min(leading, {}, &Callout::x).x;
  if (lowest > top / 60) {
    return {.low = 0, .high = top};
  }
  const double slowest = peaks.empty() ? 0 : std::ranges::min(peaks, {}, &Callout::x).x;
  const double low = std::min(std::max(0.7 / subject.span, slowest / 10), top / 10);
  return {.kind = Scale::Kind::log, .low = low, .high = top};
}

/// A narrow line can stand any height above the periodogram, so the periodogram sets the range.
Scale density_scale(const Mark& periodogram, double noise) {
  std::vector<double> values = periodogram.y;
  std::erase_if(values, [](double value) { return !(value > 0); });
  values.push_back(noise > 0 || !values.empty() ? std::max(noise, 1e-290) : 1);
  const double highest = std::ranges::max(values);
  const auto low = values.begin() + std::ssize(values) / 10;
  std::ranges::nth_element(values, low);
  return {.kind = Scale::Kind::log,
          .low = std::max(std::min(*low / 10, std::max(noise / 5, *low / 1000)), 1e-14 * highest),
          .high = 20 * highest};
}

/// The peaks that crowd round the leading one, if the whole spectrum cannot tell them apart.
std::optional<Panel> close_up(const Panel& whole) {
  if (whole.callouts.empty()) {
    return std::nullopt;
  }
  const Placement place(whole.x, 0, 1);
  Panel panel{.x = whole.x, .y = whole.y, .heading = "Near the leading peak", .height = 0.5};
  std::ranges::copy_if(whole.callouts, std::back_inserter(panel.callouts),
                       [&](const Callout& peak) {
                         return std::abs(place(peak.x) - place(whole.callouts[0].x)) < 0.015;
                       });
  const auto [first, last] = std::ranges::minmax(panel.callouts, {}, &Callout::x);
  const double margin = std::max(0.15 * (last.x - first.x), 0.005 * last.x);
  panel.x = {.low = std::max(first.x - margin, 0.0), .high = last.x + margin};
  for (const Mark& mark : whole.marks) {
    Mark& part = panel.marks.emplace_back(across(mark, panel.x));
    part.name += " in close-up";
    part.in_legend = false;
  }
  // Without some of the periodogram, the data cannot tell the peaks apart either.
  return panel.callouts.size() > 1 && panel.marks[0].x.size() > 12 ? std::optional(std::move(panel))
                                                                   : std::nullopt;
}

/// Frequencies become cycles per unit, and densities keep their integrals.
void convert(Panel& panel, double unit) {
  const auto change = [&](double& frequency, double& density) {
    frequency *= unit;
    density /= unit;
  };
  change(panel.x.low, panel.y.low);
  change(panel.x.high, panel.y.high);
  for (Mark& mark : panel.marks) {
    for (std::size_t i = 0; i < mark.x.size(); ++i) {
      change(mark.x[i], mark.y[i]);
    }
  }
  for (Callout& callout : panel.callouts) {
    change(callout.x, callout.y);
  }
}

}  // namespace

Chart spectrum_chart(Subject& subject) {
  const Series& seen = subject.seen();
  constexpr double oversampling = 4;  // For a smooth curve on a logarithmic scale.
  Spectrum spectrum = compute_spectrum(subject.model, oversampling);
  const Mark density{"learned density", Mark::Shape::line, Ink::model,
                     std::move(spectrum.frequency), std::move(spectrum.density)};
  const double top = subject.top_frequency();
  Panel panel{.x = {}, .y = {}, .callouts = callouts_for(subject, density, top), .height = 0.75};
  const bool on_grid = top * subject.step < 0.51 && find_grid(seen.x);
  Estimate found = estimate(seen, on_grid ? subject.step : 0, top);

  double noise = 0;
  for (std::size_t i = 0; i < seen.x.size(); ++i) {
    noise += get_noise_variance(seen, subject.model.parameters(), i) /
             static_cast<double>(seen.x.size());
  }
  noise *= found.noise_gain;
  panel.x = frequency_scale(subject, panel.callouts, top);
  panel.y = density_scale(found.periodogram, noise);
  panel.marks.push_back(std::move(found.periodogram));
  panel.marks.push_back(
      {"noise", Mark::Shape::dashes, Ink::held_out, {panel.x.low, top}, {noise, noise}});
  panel.marks.push_back(across(density, panel.x));

  Chart chart{Chart::Size::wide};
  std::optional<Panel> detail = close_up(panel);
  chart.panels.push_back(std::move(panel));
  if (detail) {
    chart.panels[0].height = 0.6;
    chart.panels.push_back(std::move(*detail));
  }
  for (Panel& each : chart.panels) {
    convert(each, subject.frequency_unit().length);
    each.x.title = "Frequency (" + subject.frequency_phrase() + ")";
    each.y.title = "Spectral density";
  }
  std::string& caption = chart.caption =
      "The kernel's two-sided density for " + subject.seen_name() +
      ", with the periods of its heaviest peaks. A narrow peak may "
      "leave the frame. The periodogram is that of the data less their straight line, tapered at "
      "the ends, and so holds the noise too.";
  if (!on_grid) {
    caption += " Uneven sampling copies each peak to other frequencies in it.";
  }
  if (found.rows < seen.x.size()) {
    caption += fmt::format(" It uses the last {} points.", with_commas(found.rows));
  }
  caption += subject.member_note();
  return chart;
}

}  // namespace bochner::report
