// A figure is one of these functions, and a line in the list in report.cpp. One that does not apply
// returns no panels, with the reason as its caption if the reader would miss it.
#pragma once

#include "report/chart.hpp"
#include "report/subject.hpp"

namespace bochner::report {

Chart forecast_chart(Subject& subject);
Chart spectrum_chart(Subject& subject);
Chart time_frequency_chart(Subject& subject);
Chart curves_chart(Subject& subject);
Chart kernel_chart(Subject& subject);
Chart covariance_chart(Subject& subject);
Chart decomposition_chart(Subject& subject);
Chart fold_chart(Subject& subject);
Chart residuals_chart(Subject& subject);
Chart restarts_chart(Subject& subject);

/// The points at which a chart draws the forecast, and the forecast there if it is known.
struct ForecastLine {
  Series at;
  std::optional<Forecast> forecast;
  double max_joined_step = 0;
};

/// Predicts nothing, so that an overview can predict for all its charts at once.
ForecastLine plan_forecast_line(const Subject& subject);

/// A small forecast chart, for an overview.
Chart thumbnail_chart(const Subject& subject, const ForecastLine& line);

}  // namespace bochner::report
