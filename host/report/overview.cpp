// The report on many series.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "bochner/report.hpp"
#include "core/floating_point.hpp"
#include "forecast/series_tasks.hpp"
#include "report/figures.hpp"
#include "report/page.hpp"
#include "report/text.hpp"

namespace bochner {
namespace report {
namespace {

constexpr std::size_t most_thumbnails = 18;
constexpr std::size_t most_rows = 300;
constexpr std::size_t most_failures = 50;

struct Listed {
  const OverviewEntry* entry;
  const Model* model;
  std::optional<double> period;
};

Listed listed(const OverviewEntry& entry) {
  const std::vector<double>& x = entry.model->data().x;
  const std::vector<Family> families = families_of(entry.model->components(), x.back() - x.front());
  return {&entry, entry.model, families.empty() ? std::nullopt : std::optional(families[0][0])};
}

std::string name_of(const OverviewEntry& entry) { return shortened(printable(entry.group), 300); }

Chart counts_chart(Scale scale, Mark bars, std::string caption) {
  bars.in_legend = false;
  bars.ink = Ink::model;
  return {Chart::Size::half,
          std::move(caption),
          {{.x = std::move(scale),
            .y = Scale{.title = "Series", .kind = Scale::Kind::count, .low = 0},
            .marks = {std::move(bars)},
            .height = 0.5}}};
}

Chart periods_chart(const std::vector<Listed>& all) {
  constexpr std::size_t bins = 25;
  const Axis& axis = all[0].model->axis();
  std::vector<double> logs;
  for (const Listed& each : all) {
    if (each.model->axis().calendar.has_value() != axis.calendar.has_value()) {
      return {.caption = "Some series have dates and others have numbers."};
    }
    if (each.period) {
      logs.push_back(std::log(*each.period));
    }
  }
  if (logs.empty()) {
    return {.caption = "No period was found."};
  }
  const double low = std::ranges::min(logs) - 0.4;
  const double high = std::ranges::max(logs) + 0.4;
  const Unit unit = unit_within(axis, std::exp((low + high) / 2) / 1.5);
  Mark bars = histogram("count", logs, low, high, bins);
  for (double& x : bars.x) {
    x = std::exp(x) / unit.length;
  }
  return counts_chart({unit.title("Leading period"), Scale::Kind::log, std::exp(low) / unit.length,
                       std::exp(high) / unit.length},
                      std::move(bars),
                      fmt::format("{} of the {} series have a period.", with_commas(logs.size()),
                                  with_commas(all.size())));
}

Chart coverage_chart(const std::vector<Listed>& all) {
  std::vector<double> shares;
  double inside = 0;
  double points = 0;
  for (const Listed& each : all) {
    if (const auto& scores = each.entry->options.scores) {
      shares.push_back(100 * scores->coverage);
      inside += shares.back() * static_cast<double>(scores->points);
      points += static_cast<double>(scores->points);
    }
  }
  if (shares.empty()) {
    return {};
  }
  return counts_chart({.title = "Held-out points inside the band (%)", .low = 0, .high = 100},
                      histogram("count", shares, 0, 100, 20),
                      fmt::format("In all, {:.1f}% of the held-out points lie inside their {:g}% "
                                  "bands.",
                                  inside / points, 100 * all[0].entry->options.predict.level));
}

struct Thumbnail {
  Thumbnail(std::size_t series_index, const OverviewEntry& entry)
      : index(series_index),
        subject(*entry.model, entry.options),
        line(capture_series_error([&] { return plan_forecast_line(subject); })) {}

  std::size_t index;
  Subject subject;
  SeriesResult<ForecastLine> line;
};

/// Computes the missing forecasts in one batch, for the thumbnails that share the first one's
/// level.
void predict_thumbnails(std::deque<Thumbnail>& thumbnails) {
  const PredictOptions& options = thumbnails[0].subject.options.predict;
  std::vector<ForecastRequest> requests;
  std::vector<SeriesResult<ForecastLine>*> lines;
  for (auto& [index, subject, line] : thumbnails) {
    if (line && !line->forecast && subject.options.predict.level == options.level) {
      requests.push_back({&subject.model, line->at});
      lines.push_back(&line);
    }
  }
  std::vector<ForecastResult> results = predict_many(requests, options);
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (results[k].error) {
      *lines[k] = std::unexpected(results[k].error);
    } else {
      (*lines[k])->forecast = std::move(results[k].forecast);
    }
  }
}

void add_thumbnails(Page& page, const std::vector<Listed>& all) {
  const std::size_t count = std::min(all.size(), most_thumbnails);
  page.add_note(fmt::format(
      "{} data in black, forecasts and their bands in blue, and any held-out points in orange.",
      count < all.size() ? fmt::format("{} of the series, taken at even steps:", count)
                         : "Each series:"));
  std::deque<Thumbnail> thumbnails;
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t index = k * all.size() / count;
    thumbnails.emplace_back(index, *all[index].entry);
  }
  predict_thumbnails(thumbnails);
  for (Thumbnail& thumbnail : thumbnails) {
    page.add_figure(fmt::format("series-{}", thumbnail.index + 1),
                    name_of(*all[thumbnail.index].entry),
                    [&] { return thumbnail_chart(thumbnail.subject, get_value(thumbnail.line)); });
  }
}

void add_rows(Page& page, std::span<const OverviewEntry> entries, const std::vector<Listed>& all) {
  const bool scored = std::ranges::any_of(
      all, [](const Listed& each) { return each.entry->options.scores.has_value(); });
  std::vector<Page::Row> rows = {{"Series", "Points", "Leading period", "Kernel"}};
  if (scored) {
    rows[0].insert(rows[0].end(), {"Held-out RMSE", "Inside the band"});
  }
  for (const OverviewEntry& entry : entries) {
    if (!entry.model && rows.size() <= most_failures) {
      rows.push_back({name_of(entry), printable(entry.error)});
    }
  }
  for (const auto& [entry, model, period] : std::span(all).first(std::min(all.size(), most_rows))) {
    Page::Row& row =
        rows.emplace_back(Page::Row{name_of(*entry), with_commas(model->data().x.size()),
                                    period ? model->axis().format_period(*period) : "none",
                                    model->parameters().kernel.to_string()});
    if (const auto& scores = entry->options.scores) {
      row.push_back(fmt::format("{:.4g}", scores->rmse));
      row.push_back(fmt::format("{:.0f}%", 100 * scores->coverage));
    }
    row.resize(rows[0].size());
  }
  const std::size_t left_out = entries.size() + 1 - rows.size();
  page.add_table("Series", rows,
                 left_out == 0 ? "" : fmt::format("{} more are left out.", with_commas(left_out)));
}

}  // namespace
}  // namespace report

Report make_overview(std::string_view title, std::span<const OverviewEntry> entries) {
  const DefaultFloatingPoint floating_point;
  std::vector<report::Listed> all;
  std::size_t points = 0;
  for (const OverviewEntry& entry : entries) {
    if (entry.model) {
      all.push_back(report::listed(entry));
      points += entry.model->data().x.size();
    }
  }
  report::Page page(title.empty() ? "Overview" : report::printable(title));
  page.add_facts({{"Series fitted", report::with_commas(all.size())},
                  {"Failed", report::with_commas(entries.size() - all.size())},
                  {"Points", report::with_commas(points)}});
  if (!all.empty()) {
    page.add_figure("periods", "Leading periods", [&] { return periods_chart(all); });
    page.add_figure("coverage", "Coverage", [&] { return coverage_chart(all); });
    add_thumbnails(page, all);
  }
  add_rows(page, entries, all);
  return std::move(page).finish();
}

}  // namespace bochner
