#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "bochner/error.hpp"
#include "bochner/mpi.hpp"
#include "bochner/report.hpp"
#include "handles.hpp"

namespace bochner::capi {
namespace {

const Fitted& get_fitted(const bochner_model* model) {
  const Fitted* fitted = std::get_if<Fitted>(&require_non_null(model, "the model")->content);
  if (fitted == nullptr) {
    throw InputError("a model that was loaded or updated has no record of its fit");
  }
  return *fitted;
}

Series get_targets(const bochner_model* model, const bochner_series* at) {
  return convert_rows(require_non_null(at, "at")->table, get_model(model).axis());
}

/// The code of a call that made these models.
int get_fit_status(std::span<bochner_model* const> models) {
  const bool cancelled = std::ranges::any_of(models, [](const bochner_model* model) {
    return model != nullptr && get_fitted(model).result.ending == Ending::interrupted;
  });
  return cancelled ? set_last_error(BOCHNER_CANCELLED, "cancelled: the fit is the best so far")
                   : BOCHNER_OK;
}

/// Stores all the results or, if memory runs out, none.
void store_fits(std::vector<Grouped<Fitted>> fits, bochner_model** models, char** errors) {
  std::vector<std::unique_ptr<bochner_model>> result(fits.size());
  std::vector<std::unique_ptr<char[]>> texts(fits.size());
  for (std::size_t i = 0; i < fits.size(); ++i) {
    if (auto& fitted = fits[i].value) {
      result[i] = std::make_unique<bochner_model>(bochner_model{std::move(*fitted)});
    } else {
      texts[i].reset(allocate_text(fits[i].error));
    }
  }
  for (std::size_t i = 0; i < fits.size(); ++i) {
    models[i] = result[i].release();
    if (errors != nullptr) {
      errors[i] = texts[i].release();
    }
  }
}

/// A column with a number for each row.
template <class Row, class Get>
bochner_table::Column make_column(const char* name, const std::vector<Row>& rows, Get get) {
  std::vector<double> values(rows.size());
  std::ranges::transform(rows, values.begin(), [&](const Row& row) {
    return std::optional<double>(std::invoke(get, row)).value_or(NAN);
  });
  return {name, std::move(values)};
}

}  // namespace

const Model& get_model(const bochner_model* model) {
  const Model* loaded = std::get_if<Model>(&require_non_null(model, "the model")->content);
  return loaded != nullptr ? *loaded : get_fitted(model).model;
}

}  // namespace bochner::capi

using namespace bochner;
using namespace bochner::capi;

int bochner_fit(const bochner_series* series, const bochner_settings* settings,
                bochner_model** model) {
  const int code = create_result(model, [&] {
    const Settings& fit_settings = get_settings(settings);
    std::unique_ptr<Fitted> fitted;
    run_collective(fit_settings.options().communicator, [&] {
      fitted = std::make_unique<Fitted>(fit_model(get_observations(series), fit_settings));
    });
    return bochner_model{std::move(*fitted)};
  });
  return code == BOCHNER_OK ? get_fit_status({model, 1}) : code;
}

int bochner_fit_many(int64_t count, const bochner_series* const* series,
                     const bochner_settings* settings, bochner_model** models, char** errors) {
  const int code = call_guarded([&] {
    std::vector<Table> tables(check_count(count, "count"));
    for (std::size_t i = 0; i < tables.size(); ++i) {
      require_non_null(models, "models")[i] = nullptr;
      if (errors != nullptr) {
        errors[i] = nullptr;
      }
    }
    const Settings& fit_settings = get_settings(settings);
    std::vector<Grouped<Fitted>> fits;
    run_collective(fit_settings.options().communicator, [&] {
      for (std::size_t i = 0; i < tables.size(); ++i) {
        tables[i] = get_observations(require_non_null(series, "series")[i]);
      }
      fits = fit_models(tables, fit_settings);
    });
    store_fits(std::move(fits), models, errors);
  });
  return code == BOCHNER_OK ? get_fit_status({models, models + count}) : code;
}

void bochner_model_destroy(bochner_model* model) { delete model; }

int bochner_model_save(const bochner_model* model, const char* path) {
  return call_guarded([&] { get_model(model).save(require_non_null(path, "path")); });
}

int bochner_model_load(const char* path, bochner_model** model) {
  return create_result(model, [&] {
    return bochner_model{Model::load(model_path(require_non_null(path, "path")))};
  });
}

int bochner_model_update(const bochner_model* model, const bochner_series* more,
                         bochner_model** updated) {
  return create_result(updated, [&] {
    const Model& old = get_model(model);
    return bochner_model{old.updated(convert_rows(get_observations(more), old.axis()))};
  });
}

int bochner_model_horizon(const bochner_model* model, int64_t steps, bochner_series** points) {
  return create_result(points, [&] {
    const auto count = steps == 0 ? std::nullopt : std::optional(check_count(steps, "steps"));
    bochner_series result{};
    result.table.series.x = get_model(model).horizon(count).x;
    result.table.axis.calendar = get_model(model).axis().calendar;
    return result;
  });
}

int bochner_model_parse_x(const bochner_model* model, const char* text, double* x) {
  return call_guarded([&] {
    *require_non_null(x, "x") = get_model(model).axis().parse(require_non_null(text, "text"));
  });
}

int bochner_model_format_x(const bochner_model* model, double x, char** text) {
  return create_result(text, [&] { return get_model(model).axis().format(x); });
}

int bochner_model_predict(const bochner_model* model, const bochner_series* at,
                          const bochner_settings* settings, bochner_table** table) {
  return create_result(table, [&] {
    const Series points = get_targets(model, at);
    const Forecast forecast =
        get_model(model).predict(points, get_settings(settings).predict_options());
    return bochner_table{{{"x", points.x},
                          {"mean", forecast.mean},
                          {"median", forecast.median},
                          {"sd", forecast.sd},
                          {"lower", forecast.lower},
                          {"upper", forecast.upper}}};
  });
}

int bochner_model_sample(const bochner_model* model, const bochner_series* at, int64_t paths,
                         const bochner_settings* settings, bochner_table** table) {
  return create_result(table, [&] {
    const Series points = get_targets(model, at);
    const auto options = get_settings(settings).sample_options(check_count(paths, "paths"));
    bochner_table result{{{"x", points.x}}};
    for (std::vector<double>& path : get_model(model).sample(points, options)) {
      result.columns.push_back({fmt::format("path_{}", result.columns.size()), std::move(path)});
    }
    return result;
  });
}

int bochner_model_decompose(const bochner_model* model, const bochner_series* at,
                            const bochner_settings* settings, bochner_table** table) {
  return create_result(table, [&] {
    const Series points = get_targets(model, at);
    const Decomposition parts =
        get_model(model).decompose(points, get_settings(settings).compute());
    bochner_table result{{{"x", points.x}, {"trend", parts.trend}, {"rest", parts.rest}}};
    for (std::size_t c = 0; c < parts.cycles.size(); ++c) {
      result.columns.push_back({fmt::format("cycle_{}", c + 1), parts.cycles[c].values});
    }
    if (!parts.regressors.empty()) {
      result.columns.push_back({"regressors", parts.regressors});
    }
    return result;
  });
}

int bochner_model_score(const bochner_model* model, const bochner_series* held_out,
                        const bochner_settings* settings, bochner_table** table) {
  return create_result(table, [&] {
    const Series rows = convert_rows(get_observations(held_out), get_model(model).axis());
    const Scores scores = get_model(model).score(rows, get_settings(settings).predict_options());
    return bochner_table{{{"points", {static_cast<double>(scores.points)}},
                          {"mse", {scores.mse}},
                          {"rmse", {scores.rmse}},
                          {"mae", {scores.mae}},
                          {"coverage", {scores.coverage}},
                          {"nlpd", {scores.nlpd}},
                          {"crps", {scores.crps}}}};
  });
}

int bochner_model_components(const bochner_model* model, bochner_table** table) {
  return create_result(table, [&] {
    const std::vector<Component> rows = get_model(model).components();
    return bochner_table{{make_column("weight", rows, &Component::weight),
                          make_column("frequency", rows, &Component::frequency),
                          make_column("bandwidth", rows, &Component::bandwidth),
                          make_column("period", rows, &Component::period),
                          make_column("unused", rows, &Component::unused),
                          make_column("weight_error", rows, &Component::weight_error),
                          make_column("period_error", rows, &Component::period_error)}};
  });
}

int bochner_model_curves(const bochner_model* model, const bochner_series* at,
                         bochner_table** table) {
  return create_result(table, [&] {
    Axis axis = get_model(model).axis();
    axis.regressors.clear();  // The curves need none.
    const std::vector<double> x = convert_rows(require_non_null(at, "at")->table, axis).x;
    bochner_table result{
        {{"x", {}}, {"component", {}}, {"amplitude", {}}, {"frequency", {}}, {"bandwidth", {}}}};
    for (const Curve& curve : get_model(model).curves(x)) {
      const std::vector owner(x.size(), static_cast<double>(curve.component + 1));
      auto filled = result.columns.begin();
      for (const auto* values :
           {&x, &owner, &curve.amplitude, &curve.frequency, &curve.bandwidth}) {
        std::ranges::copy(*values, std::back_inserter(filled++->values));
      }
    }
    return result;
  });
}

int bochner_model_rivals(const bochner_model* model, bochner_table** table) {
  return create_result(table, [&] {
    std::vector<Rival> rows;
    std::vector<double> owners;
    double owner = 0;
    for (const Component& component : get_model(model).components()) {
      rows.insert(rows.end(), component.rivals.begin(), component.rivals.end());
      owners.resize(rows.size(), ++owner);
    }
    return bochner_table{{{"component", owners},
                          make_column("period", rows, &Rival::period),
                          make_column("nll_difference", rows, &Rival::nll_difference)}};
  });
}

int bochner_model_effects(const bochner_model* model, const bochner_settings* settings,
                          bochner_table** table) {
  return create_result(table, [&] {
    const std::vector<Effect> rows = get_model(model).effects(get_settings(settings).compute());
    return bochner_table{{make_column("coefficient", rows, &Effect::coefficient),
                          make_column("standard_error", rows, &Effect::standard_error)}};
  });
}

int bochner_model_spectrum(const bochner_model* model, bochner_table** table) {
  return create_result(table, [&] {
    const Spectrum spectrum = get_model(model).spectrum();
    return bochner_table{{{"frequency", spectrum.frequency}, {"density", spectrum.density}}};
  });
}

int bochner_model_kernel(const bochner_model* model, char** text) {
  return create_result(text, [&] { return get_model(model).parameters().kernel.to_string(); });
}

int bochner_model_parameters(const bochner_model* model, bochner_table** table) {
  return create_result(
      table, [&] { return bochner_table{{{"value", get_model(model).parameters().values}}}; });
}

int bochner_model_report(const bochner_model* model, const bochner_series* at,
                         const bochner_settings* settings, char** text) {
  return create_result(text, [&] {
    const Series points = at == nullptr ? Series() : get_targets(model, at);
    const Fitted* fitted = std::get_if<Fitted>(&require_non_null(model, "the model")->content);
    const ReportOptions options{.at = points.x,
                                .regressors = points.regressors,
                                .predict = get_settings(settings).predict_options(),
                                .fit = fitted == nullptr ? nullptr : &fitted->result};
    return make_report(get_model(model), options).html;
  });
}

int bochner_model_nll(const bochner_model* model, double* nll) {
  return call_guarded([&] { *require_non_null(nll, "nll") = get_fitted(model).result.nll; });
}

int bochner_model_summary(const bochner_model* model, char** text) {
  return create_result(text, [&] { return get_fitted(model).summary_json(); });
}
