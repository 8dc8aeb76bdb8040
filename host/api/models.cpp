#include "api/models.hpp"

#include <algorithm>

#include "api/grouped.hpp"
#include "bochner/mpi.hpp"

namespace bochner {
namespace {

/// Restarts whose nll is within this many nats of the best count as reaching it.
constexpr double same_optimum_tolerance = 0.1;

std::vector<Grouped<Table>> copy_tables(std::span<const Table> tables) {
  std::vector<Grouped<Table>> entries(tables.size());
  for (std::size_t i = 0; i < tables.size(); ++i) {
    entries[i].value = tables[i];
  }
  return entries;
}

std::vector<Grouped<Fitted>> fit_with_effects(std::span<const Table> tables,
                                              const Settings& settings, bool is_grouped) {
  const DefaultFloatingPoint floating_point;
  std::vector<Grouped<Fitted>> fits;
  run_collective(settings.options().communicator, [&] {
    fits = fit_tables(copy_tables(tables), settings, is_grouped);
    std::vector<ForecastRequest> requests;
    for (const Grouped<Fitted>& fit : fits) {
      if (fit.value) {
        requests.push_back({.model = &fit.value->model, .needs_effects = true});
      }
    }
    std::vector<ForecastResult> results = predict_many(requests, {.compute = settings.compute()});
    auto result = results.begin();
    for_each_value(fits, is_grouped, 1, [&](std::size_t /*index*/, Fitted& fitted) {
      fitted.result.ensemble = fitted.model.ensemble();
      fitted.effects = std::move(result->effects);
      result++->rethrow_error();
    });
  });
  return fits;
}

}  // namespace

FitInputs take_fit_inputs(std::vector<Grouped<Table>>& tables, const Settings& settings,
                          bool is_grouped) {
  const Axis* first_axis = nullptr;
  for (const Grouped<Table>& table : tables) {
    if (table.value) {
      first_axis = first_axis != nullptr ? first_axis : &table.value->axis;
      if (table.value->axis.calendar.has_value() != first_axis->calendar.has_value()) {
        throw InputError("x must be dates in all of the series or in none");
      }
    }
  }
  FitInputs inputs{first_axis != nullptr ? settings.fit_options(*first_axis) : settings.options()};
  std::vector<std::vector<double>> seasons(tables.size());
  for_each_value(tables, is_grouped, settings.compute().threads, [&](std::size_t i, Table& table) {
    Series rows = observed(table.series);
    table.missing += table.series.x.size() - rows.x.size();
    table.series = std::move(rows);
    seasons[i] = settings.seasons(table.axis, table.series.x);
  });
  for_each_value(tables, is_grouped, 1, [&](std::size_t i, Table& table) {
    inputs.table_indices.push_back(i);
    inputs.series.push_back(std::move(table.series));
    inputs.seasons.push_back(std::move(seasons[i]));
  });
  return inputs;
}

std::vector<Grouped<Fitted>> fit_tables(std::vector<Grouped<Table>> tables,
                                        const Settings& settings, bool is_grouped) {
  FitInputs inputs = take_fit_inputs(tables, settings, is_grouped);
  FitOptions& options = inputs.options;
  std::vector<Attempt> attempts;
  if (!is_grouped) {
    options.seasons = inputs.seasons[0];
    attempts.push_back({fit(inputs.series[0], options), ""});
  } else if (!tables.empty()) {
    attempts = fit_many(inputs.series, options, inputs.seasons);
  }
  // The results may outlive what these refer to.
  options.progress = {};
  options.interrupt = nullptr;
  options.checkpoint = {};

  std::vector<Grouped<Fitted>> fits(tables.size());
  for_each_value(tables, is_grouped, options.compute.threads, [&](std::size_t i, Table& table) {
    const auto k = std::ranges::lower_bound(inputs.table_indices, i) - inputs.table_indices.begin();
    const Series series = std::move(inputs.series[k]);  // Freed once the model has its copy.
    auto& [result, error] = attempts[k];
    if (!result) {
      throw InputError(error);
    }
    Model model(series, std::move(result->ensemble), std::move(table.axis), result->unused);
    Fitted& fitted =
        fits[i].value.emplace(std::move(table.columns), table.missing, options, std::move(*result),
                              std::move(model), settings.predict_options().level);
    fitted.options.seasons = std::move(inputs.seasons[k]);
    fitted.notes = std::move(table.notes);
  });
  for (std::size_t i = 0; i < tables.size(); ++i) {
    fits[i].group = std::move(tables[i].group);
    fits[i].error = std::move(tables[i].error);
  }
  return fits;
}

std::size_t Fitted::reached_best() const {
  const DefaultFloatingPoint floating_point;
  return std::ranges::count_if(result.restarts, [&](const Restart& restart) {
    return restart.nll <= result.restarts[0].nll + same_optimum_tolerance;
  });
}

std::size_t Fitted::stopped(Stop reason) const {
  return std::ranges::count(result.restarts, reason, &Restart::stop);
}

Fitted fit_model(const Series& series, const Axis& axis, const Settings& settings) {
  return fit_model(Table{series, axis, {}}, settings);
}

Fitted fit_model(const Table& table, const Settings& settings) {
  auto fits = fit_with_effects({&table, 1}, settings, false);
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the error of a single series is thrown.
  return *std::move(fits[0].value);
}

std::vector<Grouped<Fitted>> fit_models(std::span<const Table> tables, const Settings& settings) {
  return fit_with_effects(tables, settings, true);
}

}  // namespace bochner
