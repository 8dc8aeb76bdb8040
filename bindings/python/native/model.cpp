// Models, and all that is made from them. A worker gets copies, as it may outlive its call.
#include "bochner/model.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>

#include "bochner/batch.hpp"
#include "bochner/error.hpp"
#include "bochner/report.hpp"
#include "bochner/settings.hpp"
#include "common.hpp"
#include "worker.hpp"

namespace bochner::python {
namespace {

using Entries = std::vector<std::pair<std::string, Model>>;

nb::tuple to_tuple(Forecast forecast, double level) {
  auto& [mean, median, sd, lower, upper] = forecast;
  return nb::make_tuple(to_array(std::move(mean)), to_array(std::move(median)),
                        to_array(std::move(sd)), to_array(std::move(lower)),
                        to_array(std::move(upper)), level);
}

nb::tuple predict(const Model& model, const Series& at, const Settings& settings) {
  const PredictOptions options = settings.predict_options();
  return to_tuple(interruptible([=] { return model.predict(at, options); }), options.level);
}

/// For each model, what `predict` gives or else a message.
nb::list predict_all(std::vector<std::pair<Model, Series>> inputs, const Settings& settings) {
  const PredictOptions options = settings.predict_options();
  nb::list list;
  for (ForecastResult& result : interruptible([options, inputs = std::move(inputs)] {
         std::vector<ForecastRequest> requests;
         requests.reserve(inputs.size());
         for (const auto& [model, at] : inputs) {
           requests.push_back({&model, at});
         }
         return predict_many(requests, options);
       })) {
    try {
      result.rethrow_error();
      list.append(to_tuple(std::move(result.forecast), options.level));
    } catch (const Error& error) {
      list.append(error.what());
    }
  }
  return list;
}

nb::tuple score(const Model& model, const Series& held_out, const Settings& settings) {
  const auto [points, mse, rmse, mae, coverage, nlpd, crps] =
      interruptible([=] { return model.score(held_out, settings.predict_options()); });
  return nb::make_tuple(points, mse, rmse, mae, coverage, nlpd, crps);
}

/// One path after another.
Array<double> sample(const Model& model, const Series& at, std::size_t paths,
                     const Settings& settings) {
  return to_array(interruptible([=] {
    std::vector<double> values;
    for (const auto& path : model.sample(at, settings.sample_options(paths))) {
      values.insert(values.end(), path.begin(), path.end());
    }
    return values;
  }));
}

nb::tuple decompose(const Model& model, const Series& at, const Settings& settings) {
  auto [trend, cycles, rest, regressors] =
      interruptible([=] { return model.decompose(at, settings.compute()); });
  nb::list list;
  for (auto& [period, values] : cycles) {
    list.append(nb::make_tuple(period, to_array(std::move(values))));
  }
  return nb::make_tuple(to_array(std::move(trend)), list, to_array(std::move(rest)),
                        to_array(std::move(regressors)));
}

nb::list components(const Model& model) {
  nb::list list;
  for (const Component& component : model.components()) {
    nb::list rivals;
    for (const auto& [period, nll_difference] : component.rivals) {
      rivals.append(nb::make_tuple(period, nll_difference));
    }
    nb::dict fields;
    fields["period"] = component.period;
    fields["frequency"] = component.frequency;
    fields["bandwidth"] = component.bandwidth;
    fields["weight"] = component.weight;
    fields["unused"] = component.unused;
    fields["period_error"] = component.period_error;
    fields["weight_error"] = component.weight_error;
    fields["harmonics"] = component.harmonics;
    fields["frequency_range"] = nb::none();
    if (const auto sweep = component.sweep) {
      fields["frequency_range"] = nb::make_tuple(sweep->lowest, sweep->highest);
    }
    fields["rivals"] = rivals;
    list.append(fields);
  }
  return list;
}

nb::list curves(const Model& model, const Series& at) {
  nb::list list;
  for (auto& [component, amplitude, frequency, bandwidth] :
       interruptible([=] { return model.curves(at.x); })) {
    list.append(nb::make_tuple(component, to_array(std::move(amplitude)),
                               to_array(std::move(frequency)), to_array(std::move(bandwidth))));
  }
  return list;
}

nb::list effects(const Model& model, const Settings& settings) {
  nb::list list;
  for (const auto& [regressor, coefficient, standard_error] :
       interruptible([=] { return model.effects(settings.compute()); })) {
    list.append(nb::make_tuple(regressor, coefficient, standard_error));
  }
  return list;
}

nb::tuple spectrum(const Model& model) {
  auto [frequency, density] = interruptible([=] { return model.spectrum(); });
  return nb::make_tuple(to_array(std::move(frequency)), to_array(std::move(density)));
}

nb::tuple to_tuple(const Report& report) {
  nb::list figures;
  for (const auto& [name, svg, csv] : report.figures) {
    figures.append(nb::make_tuple(name, svg, csv));
  }
  return nb::make_tuple(report.html, figures);
}

nb::tuple report(const Model& model, const Series& at, const Series& held_out,
                 const std::optional<FitResult>& search, const std::string& title,
                 const std::string& y_name, const Settings& settings) {
  return to_tuple(interruptible([=] {
    ReportOptions options;
    options.title = title;
    options.y_name = y_name;
    options.at = at.x;
    options.regressors = at.regressors;
    options.predict = settings.predict_options();
    options.held_out = held_out;
    options.fit = search ? &*search : nullptr;
    if (!held_out.x.empty()) {
      options.scores = model.score(held_out, options.predict);
    }
    return make_report(model, options);
  }));
}

nb::tuple overview(const Entries& models, const std::string& title, const Settings& settings) {
  return to_tuple(interruptible([=] {
    std::vector<OverviewEntry> entries;
    for (const auto& [name, model] : models) {
      entries.push_back({name, &model});
      entries.back().options.predict = settings.predict_options();
    }
    return make_overview(title, entries);
  }));
}

/// The columns let the command's `update` find the series in a table.
Models file_of(const Entries& entries, const std::string& y_name, const std::string& group) {
  Models models;
  models.columns.group = group;
  if (!y_name.empty()) {
    models.columns.y = {y_name};
  }
  for (const auto& [name, model] : entries) {
    models.columns.x = model.axis().name;
    models.columns.regressors = model.axis().regressors;
    models.entries.push_back({name, model});
  }
  return models;
}

void bind_files(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  nb::class_<Models>(module, "ModelFile")
      .def_static("of", file_of)
      .def_static(
          "parse",
          [](const nb::bytes& content) {
            return Models::from_json({content.c_str(), content.size()});
          },
          without_gil)
      .def("to_json", &Models::to_json, without_gil)
      .def("save", &Models::save, without_gil)
      .def_prop_ro("y_names", [](const Models& models) { return models.columns.y; })
      .def_prop_ro("entries", [](const Models& models) {
        Entries entries;
        for (const auto& [name, model] : models.entries) {
          entries.emplace_back(name, model);
        }
        return entries;
      });
  module.def("model_path", model_path);
}

}  // namespace

void bind_model(nb::module_& module) {
  const nb::class_<FitResult> search(module, "Search");
  nb::class_<Model>(module, "Model")
      .def("__init__",
           [](Model* self, const Series& series, std::string parameters, const Axis& axis) {
             new (self) Model(series, parse_parameters(std::move(parameters)), axis);
           })
      .def_prop_ro("data", &Model::data)
      .def_prop_ro("axis", &Model::axis)
      .def_prop_ro("kernel",
                   [](const Model& model) { return model.parameters().kernel.to_string(); })
      .def_prop_ro("parameters", [](const Model& model) { return to_json(model.parameters()); })
      .def_prop_ro("of_logarithm",
                   [](const Model& model) { return model.ensemble().transform == Transform::log; })
      .def(
          "horizon",
          [](const Model& model, std::optional<std::size_t> steps) {
            return to_array(model.horizon(steps).x);
          },
          "steps"_a.none())
      .def("gaps", [](const Model& model) { return to_array(model.axis().gaps(model.data().x).x); })
      .def("updated", &Model::updated, nb::call_guard<nb::gil_scoped_release>())
      .def("predict", predict)
      .def("score", score)
      .def("sample", sample)
      .def("decompose", decompose)
      .def("components", components)
      .def("curves", curves)
      .def("effects", effects)
      .def("spectrum", spectrum)
      .def("report", report, "at"_a, "held_out"_a, "search"_a.none(), "title"_a, "y_name"_a,
           "settings"_a);
  module.def("predict_many", predict_all);
  module.def("overview", overview);
  bind_files(module);
}

}  // namespace bochner::python
