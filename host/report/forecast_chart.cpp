#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bochner/error.hpp"
#include "report/figures.hpp"

namespace bochner::report {
namespace {

/// A panel shows each point up to this many.
constexpr std::size_t few_points = 1200;

/// The median distance from one point to the next, over a sample of them.
double usual_step(const std::vector<double>& x) {
  const std::size_t stride = 1 + x.size() / 1000;
  std::vector<double> steps;
  for (std::size_t i = 1; i < x.size(); i += stride) {
    if (x[i] > x[i - 1]) {
      steps.push_back(x[i] - x[i - 1]);
    }
  }
  if (steps.empty()) {
    return 0;
  }
  const auto middle = steps.begin() + std::ssize(steps) / 2;
  std::ranges::nth_element(steps, middle);
  return *middle;
}

/// How far apart points may lie and still be joined: not at all, if they skip over the cycle.
double longest_step(const Subject& subject, const std::vector<double>& x) {
  const double usual = usual_step(x);
  if (usual == 0) {
    return 0;
  }
  // Clumps of a few close points must not pass for close sampling.
  const bool close = subject.can_join(usual) && subject.can_join(spacing(x) / 2);
  return close ? 3.5 * usual : 0;
}

/// x with more points between those that are joined, if that few would draw the model's swings as
/// a zigzag; or else nothing. Dates and regressors may have no values in between.
std::vector<double> finer(const Subject& subject, const Mark& line) {
  constexpr std::size_t most_points = 150;
  constexpr std::size_t parts = 6;
  const auto swings_fast = [&](const Component& component) {
    return component.period && *component.period < 6 * subject.step &&
           component.weight > 0.2 * subject.components[0].weight;
  };
  if (subject.axis.calendar || !subject.data.regressors.empty() || line.x.size() > most_points ||
      line.longest_step == 0 || std::ranges::none_of(subject.components, swings_fast)) {
    return {};
  }
  std::vector<double> x = {line.x[0]};
  for (std::size_t i = 1; i < line.x.size(); ++i) {
    const bool joined = line.x[i] - line.x[i - 1] <= line.longest_step;
    const std::vector<double> between = evenly(line.x[i - 1], line.x[i], joined ? parts + 1 : 2);
    x.insert(x.end(), between.begin() + 1, between.end());
  }
  return x;
}

/// Dots, until they would merge.
Mark observations(Mark mark, bool crowded) {
  if (crowded && mark.longest_step > 0) {
    mark.shape = Mark::Shape::line;
    mark.lower = mark.upper = {};
  }
  return mark;
}

class Picture {
 public:
  Picture(const Subject& subject, const ForecastLine& line)
      : data(Subject::dots("data", Ink::data, subject.data)) {
    const ReportOptions& options = subject.options;
    data.longest_step = longest_step(subject, data.x);
    if (!options.held_out.x.empty()) {
      held_out = Subject::dots("held out", Ink::held_out, observed(options.held_out));
      held_out.longest_step = longest_step(subject, held_out.x);
    }
    take(line.at.x,
         line.forecast ? *line.forecast : subject.model.predict(line.at, options.predict));
    band.name = fmt::format("{:g}% band", 100 * options.predict.level);
    band.longest_step = mean.longest_step = line.max_joined_step;
    if (mean.longest_step == 0) {
      mean.shape = Mark::Shape::dots;
    }
  }

  /// Whatever lies between two values of x, with an in-sample fit unless that is empty.
  [[nodiscard]] std::vector<Mark> marks(double low, double high, std::size_t most_dots,
                                        const Mark& fit) const {
    Mark past = slice(data, low, high);
    Mark future = slice(held_out, low, high);
    const bool crowded = past.x.size() + future.x.size() > most_dots;
    return {slice(band, low, high), crowded ? Mark() : slice(fit, low, high),
            observations(std::move(past), crowded), observations(std::move(future), crowded),
            slice(mean, low, high)};
  }

  Mark data, held_out = {};
  Mark mean{"forecast", Mark::Shape::line, Ink::model, {}, {}};
  Mark band{"", Mark::Shape::band, Ink::model, {}, {}};

 private:
  void take(std::span<const double> at, const Forecast& forecast) {
    std::vector<std::size_t> order(at.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return at[i]; });
    for (const std::size_t i : order) {
      mean.x.push_back(at[i]);
      mean.y.push_back(forecast.mean[i]);
      band.lower.push_back(forecast.lower[i]);
      band.upper.push_back(forecast.upper[i]);
    }
    band.x = mean.x;
  }
};

Panel panel_of(const Subject& subject, std::vector<Mark> marks) {
  return {Scale{.title = subject.x_name, .axis = &subject.axis}, Scale{subject.y_name},
          std::move(marks)};
}

/// Empty where a line through the rows would mislead.
Mark fit_of(Subject& subject, const Mark& data) {
  Mark fit{"fit", Mark::Shape::line, Ink::faint, {}, {}};
  if (data.longest_step > 0) {
    const std::vector<double> at = finer(subject, data);
    fit.x = at.empty() ? data.x : at;
    fit.y = at.empty() ? subject.fitted().mean : subject.posterior(at).mean;
    fit.longest_step = data.longest_step;
    for (double& value : fit.y) {
      value = subject.untransformed(value);
    }
  }
  return fit;
}

}  // namespace

ForecastLine plan_forecast_line(const Subject& subject) {
  const ReportOptions& options = subject.options;
  ForecastLine line{{options.at, {}, {}, options.regressors}, options.forecast};
  if (!line.forecast && options.at.empty()) {
    if (!options.held_out.x.empty()) {
      line.at = observed(options.held_out);
    } else if (subject.data.regressors.empty()) {
      line.at = {subject.model.horizon().x, {}};
    } else {
      line.forecast.emplace();
    }
  }
  if (!std::ranges::all_of(line.at.x, [](double x) { return std::isfinite(x); })) {
    throw InputError("the forecast's x must be finite");
  }
  Mark sorted{"", Mark::Shape::line, Ink::model, line.at.x, {}};
  std::ranges::sort(sorted.x);
  line.max_joined_step = sorted.longest_step = longest_step(subject, sorted.x);
  if (std::vector<double> x = finer(subject, sorted); !x.empty()) {
    line.at = {std::move(x), {}};
    line.forecast.reset();
  }
  return line;
}

Chart forecast_chart(Subject& subject) {
  const Picture picture(subject, plan_forecast_line(subject));
  const Mark fit = fit_of(subject, picture.data);
  Chart chart{Chart::Size::wide,
              fmt::format("The forecast is the mean of a new observation, noise included, and its "
                          "band holds that with probability {:g}.",
                          subject.options.predict.level),
              {panel_of(subject, picture.marks(-HUGE_VAL, HUGE_VAL, few_points, fit))}};
  chart.panels[0].height = 0.8;
  if (picture.mean.x.empty()) {
    chart.caption = "There is no forecast, as the regressors' values were not given for one.";
  }

  const std::vector<double>& x = picture.data.x;
  const std::vector<double>& ahead = picture.mean.x;
  if (x.size() + ahead.size() > few_points && !fit.x.empty()) {
    // Points on either side: enough for a few of the leading periods, if that is still a close-up.
    const double periods = subject.families.empty() ? 0 : 3 * subject.families[0][0] / subject.step;
    const auto close_up = static_cast<std::size_t>(
        std::max(std::min(periods, static_cast<double>(x.size()) / 20), 240.0));
    const auto beyond = std::ranges::upper_bound(ahead, x.back());
    const double low = x[x.size() - std::min(x.size(), close_up)];
    const auto shown = std::min(ahead.end() - beyond, static_cast<std::ptrdiff_t>(close_up));
    Panel detail = panel_of(
        subject, picture.marks(low, shown == 0 ? x.back() : beyond[shown - 1], few_points, fit));
    for (Mark& mark : detail.marks) {
      mark.in_legend = mark.name == fit.name;
      mark.name += mark.in_legend ? "" : " in close-up";
    }
    detail.heading = "Where the data end";
    detail.height = chart.panels[0].height = 0.58;
    chart.panels.push_back(std::move(detail));
  }
  if (std::ranges::contains(chart.panels.back().marks, fit.name, &Mark::name) && !fit.x.empty()) {
    chart.caption += subject.model.ensemble().members.size() > 1
                         ? " The fit is the posterior of the ensemble's best member."
                         : " The fit is the posterior within the data.";
  }
  return chart;
}

Chart thumbnail_chart(const Subject& subject, const ForecastLine& line) {
  Panel panel = panel_of(subject, Picture(subject, line).marks(-HUGE_VAL, HUGE_VAL, 0, Mark()));
  panel.height = 0.36;
  return {Chart::Size::small, "", {std::move(panel)}};
}

}  // namespace bochner::report
