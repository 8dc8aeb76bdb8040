// Searches: fits and backtests.
#include "bochner/pipeline.hpp"
#include "common.hpp"
#include "worker.hpp"

namespace bochner::python {
namespace {

nb::tuple to_tuple(Fitted fitted) {
  const std::string summary = fitted.summary_json();
  return nb::make_tuple(std::move(fitted.model), std::move(fitted.result), summary);
}

nb::tuple fit_one(const Table& table, Settings settings, const nb::object& progress) {
  return to_tuple(watched(
      [table, settings = std::move(settings)](Link& link) mutable {
        link.attach(settings.options());
        return fit_model(table, settings);
      },
      progress));
}

/// For each table, what fit_one gives or else a message.
nb::list fit_all(std::vector<Table> tables, Settings settings, const nb::object& progress) {
  nb::list list;
  for (auto& [name, fitted, error] : watched(
           [tables = std::move(tables), settings = std::move(settings)](Link& link) mutable {
             link.attach(settings.options());
             return fit_models(tables, settings);
           },
           progress)) {
    list.append(fitted ? nb::object(to_tuple(std::move(*fitted))) : nb::cast(error));
  }
  return list;
}

nb::tuple to_tuple(const Accuracy& accuracy) {
  const auto [mase, rmse, crps, coverage] = accuracy;
  return nb::make_tuple(mase, rmse, crps, coverage);
}

nb::tuple to_tuple(const Backtest& test) {
  nb::list origins;
  for (const auto& [x, points, model, naive] : test.origins) {
    origins.append(nb::make_tuple(x, points, to_tuple(model), to_tuple(naive)));
  }
  return nb::make_tuple(test.horizon, test.season, to_tuple(test.model), to_tuple(test.naive),
                        origins);
}

/// For each table, a tuple or else a message.
nb::list backtest_all(std::vector<Table> tables, std::optional<std::size_t> horizon,
                      int origin_count, Settings settings, const nb::object& progress) {
  std::vector<Grouped<Table>> entries(tables.size());
  for (std::size_t i = 0; i < tables.size(); ++i) {
    entries[i].value = std::move(tables[i]);
  }
  nb::list list;
  for (const auto& [name, result, error] : watched(
           [=, entries = std::move(entries), settings = std::move(settings)](Link& link) mutable {
             link.attach(settings.options());
             return backtest_tables(std::move(entries), settings, horizon, origin_count);
           },
           progress)) {
    list.append(result ? nb::object(to_tuple(*result)) : nb::cast(error));
  }
  return list;
}

}  // namespace

void bind_fit(nb::module_& module) {
  module.def("start_from_model",
             [](Settings& settings, const Model& model) { settings.warm_start(model); });
  module.def("start_from_parameters", [](Settings& settings, std::string parameters) {
    settings.options().warm_start = parse_parameters(std::move(parameters));
  });
  module.def("share_among", [](Settings& settings, int communicator) {
    settings.options().communicator = communicator;
  });
  module.def("fit", fit_one, "table"_a, "settings"_a, "progress"_a.none());
  module.def("fit_many", fit_all, "tables"_a, "settings"_a, "progress"_a.none());
  module.def("backtest", backtest_all, "tables"_a, "horizon"_a.none(), "origins"_a, "settings"_a,
             "progress"_a.none());
}

}  // namespace bochner::python
