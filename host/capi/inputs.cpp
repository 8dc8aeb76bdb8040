// Settings and series.
#include <fmt/format.h>

#include <algorithm>

#include "bochner/error.hpp"
#include "handles.hpp"

namespace bochner::capi {

const Settings& get_settings(const bochner_settings* settings) {
  static const Settings defaults;
  return settings == nullptr ? defaults : settings->settings;
}

const Table& get_observations(const bochner_series* series) {
  const Table& table = require_non_null(series, "the series")->table;
  if (table.series.y.size() != table.series.x.size()) {
    throw InputError("the series has no y");
  }
  return table;
}

}  // namespace bochner::capi

using namespace bochner;
using namespace bochner::capi;

int bochner_settings_create(bochner_settings** settings) {
  return create_result(settings, [] { return bochner_settings(); });
}

void bochner_settings_destroy(bochner_settings* settings) { delete settings; }

int bochner_settings_set(bochner_settings* settings, const char* name, const char* value) {
  return call_guarded([&] {
    require_non_null(settings, "settings")
        ->settings.set(require_non_null(name, "name"), require_non_null(value, "value"));
  });
}

int bochner_settings_help(char** text) {
  return create_result(text, [] {
    std::string lines;
    for (const Setting& setting : Settings::all()) {
      lines += fmt::format("{}\t{}\t{}\n", setting.name, setting.placeholder, setting.help);
    }
    return lines;
  });
}

int bochner_settings_set_warm_start(bochner_settings* settings, const bochner_model* model) {
  return call_guarded(
      [&] { require_non_null(settings, "settings")->settings.warm_start(get_model(model)); });
}

int bochner_settings_set_stream(bochner_settings* settings, void* stream) {
  return call_guarded(
      [&] { require_non_null(settings, "settings")->settings.options().compute.stream = stream; });
}

int bochner_settings_set_communicator(bochner_settings* settings, int fortran_handle) {
  return call_guarded([&] {
    require_non_null(settings, "settings")->settings.options().communicator = fortran_handle;
  });
}

int bochner_settings_set_progress(bochner_settings* settings, bochner_progress progress,
                                  void* context) {
  return call_guarded([&] {
    auto& call = require_non_null(settings, "settings")->settings.options().progress;
    call = nullptr;
    if (progress != nullptr) {
      call = [=](const Progress& now) {
        progress(now.fraction, now.evaluations, now.best_nll, context);
      };
    }
  });
}

int bochner_settings_cancel(bochner_settings* settings, int cancelled) {
  return call_guarded([&] { require_non_null(settings, "settings")->cancelled = cancelled != 0; });
}

int bochner_series_create(int64_t count, const double* x, const double* y, const double* yerr,
                          bochner_series** series) {
  return create_result(series, [&] {
    const std::size_t rows = check_count(count, "count");
    const auto column = [&](const double* values) {
      return values == nullptr ? std::vector<double>() : std::vector(values, values + rows);
    };
    bochner_series result{};
    result.table.series = {column(rows == 0 ? x : require_non_null(x, "x")), column(y),
                           column(yerr)};
    return result;
  });
}

int bochner_series_read(const char* path, const char* x, const char* y, const char* yerr,
                        bochner_series** series) {
  return create_result(series, [&] {
    const auto heading = [](const char* name) { return name == nullptr ? "" : name; };
    return bochner_series{
        read_table(require_non_null(path, "path"), {heading(x), heading(y), heading(yerr)})};
  });
}

int bochner_series_add_regressor(bochner_series* series, const char* name, int64_t count,
                                 const double* values) {
  return call_guarded([&] {
    Table& table = require_non_null(series, "the series")->table;
    std::string heading = require_non_null(name, "name");
    if (count != std::ssize(table.series.x)) {
      throw InputError(fmt::format("the regressor {:?} has {} values for {} rows", heading, count,
                                   table.series.x.size()));
    }
    if (heading.empty() || std::ranges::contains(table.axis.regressors, heading)) {
      throw InputError("each regressor needs a name of its own");
    }
    const double* first = count == 0 ? values : require_non_null(values, "values");
    table.axis.regressors.reserve(table.axis.regressors.size() + 1);  // Both grow, or neither.
    table.series.regressors.emplace_back(first, first + count);
    table.axis.regressors.push_back(std::move(heading));
  });
}

int bochner_series_rows(const bochner_series* series, bochner_table** table) {
  return create_result(table, [&] {
    const Series& rows = require_non_null(series, "the series")->table.series;
    bochner_table result{{{"x", rows.x}, {"y", rows.y}, {"yerr", rows.yerr}}};
    std::erase_if(result.columns,
                  [&](const auto& column) { return column.values.size() != rows.x.size(); });
    return result;
  });
}

void bochner_series_destroy(bochner_series* series) { delete series; }
