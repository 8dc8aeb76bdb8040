// How far the model and its search can be trusted.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "forecast/covariance.hpp"
#include "report/figures.hpp"
#include "report/text.hpp"

namespace bochner::report {
namespace {

Panel distribution_panel(const std::vector<double>& scores) {
  constexpr double reach = 5;
  const std::size_t bins = scores.size() < 200 ? 21 : 41;
  Mark bars = histogram("histogram", scores, -reach, reach, bins);
  bars.in_legend = false;
  Mark normal{"normal", Mark::Shape::line, Ink::model, evenly(-reach, reach, 101), {}};
  const double area = static_cast<double>(scores.size()) * 2 * reach / static_cast<double>(bins);
  for (const double z : normal.x) {
    normal.y.push_back(area * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi));
  }
  normal.in_legend = false;
  return {.x = Scale{"Residual in standard deviations"},
          .y = Scale{.title = "Points", .kind = Scale::Kind::count, .low = 0},
          .marks = {std::move(bars), std::move(normal)},
          .height = 0.3};
}

}  // namespace

Chart residuals_chart(Subject& subject) {
  const Series& seen = subject.seen();
  const Posterior& fitted = subject.fitted();
  Mark dots{"residual", Mark::Shape::dots, Ink::data, {}, {}};
  dots.in_legend = false;
  std::vector<double> scores;
  for (std::size_t i = 0; i < seen.x.size(); ++i) {
    // Leaving a point out divides its residual by one less its leverage, and its noise likewise.
    const double noise = get_noise_variance(seen, subject.model.parameters(), i);
    const double free = 1 - fitted.variance[i] / noise;
    if (free > 0) {
      const double residual = (seen.y[i] - fitted.mean[i]) / free;
      dots.x.push_back(seen.x[i]);
      dots.y.push_back(residual);
      scores.push_back(residual / std::sqrt(noise / free));
    }
  }
  if (scores.empty()) {
    return {.caption = "The model has too little noise for residuals to be computed."};
  }
  const auto inside = std::ranges::count_if(scores, [](double z) { return std::abs(z) < 1.96; });
  std::string caption = fmt::format(
      "Each point of {} less its prediction from all the others. {:.0f}% lie within 1.96 of the "
      "model's standard deviations, where the normal curve has 95%. The outer bars hold all that "
      "lie beyond.",
      subject.seen_name(),
      100.0 * static_cast<double>(inside) / static_cast<double>(scores.size()));
  if (scores.size() < seen.x.size()) {
    caption += fmt::format(" Rounding hides the residuals of {} points.",
                           with_commas(seen.x.size() - scores.size()));
  }
  return {
      Chart::Size::half,
      caption + subject.member_note(),
      {{.x = subject.x_scale(), .y = Scale{"Residual"}, .marks = {std::move(dots)}, .height = 0.47},
       distribution_panel(scores)}};
}

Chart restarts_chart(Subject& subject) {
  const FitResult* fit = subject.options.fit;
  if (!fit || fit->restarts.empty()) {
    return {};
  }
  Panel panel{
      .x = Scale{"Restarts, best first", Scale::Kind::count},
      .y = Scale{.title = "Nats worse than the best", .kind = Scale::Kind::log_from_zero, .low = 0},
      .marks = {{"stopped early", Mark::Shape::dots, Ink::faint, {}, {}},
                {"ran to a limit", Mark::Shape::dots, Ink::held_out, {}, {}},
                {"converged", Mark::Shape::dots, Ink::model, {}, {}}},
      .height = 0.45};
  const std::vector<Restart>& restarts = fit->restarts;
  std::size_t failed = 0;
  double worst = 1;
  for (std::size_t rank = 0; rank < restarts.size(); ++rank) {
    const Restart& restart = restarts[rank];
    if (!std::isfinite(restart.nll)) {
      ++failed;
      continue;
    }
    Mark& mark = panel.marks[restart.stop == Stop::outraced    ? 0
                             : restart.stop == Stop::converged ? 2
                                                               : 1];
    mark.x.push_back(static_cast<double>(rank + 1));
    mark.y.push_back(restart.nll - restarts[0].nll);
    worst = std::max(worst, mark.y.back());
  }
  panel.x.low = 0.5;
  panel.x.high = static_cast<double>(restarts.size()) + 0.5;
  panel.y.high = worst;
  std::string caption = fmt::format(
      "Where each restart ended, in the objective that ranks them. The search stops those that "
      "fall "
      "behind early, and spends their effort on the leaders. It made {} evaluations.",
      with_commas(fit->evaluations));
  caption += failed == 0 ? "" : fmt::format(" Failed, and not shown: {}.", with_commas(failed));
  caption += fit->screening.empty() ? "" : " The restarts ran on " + fit->screening + ".";
  return {Chart::Size::wide, caption, {std::move(panel)}};
}

}  // namespace bochner::report
