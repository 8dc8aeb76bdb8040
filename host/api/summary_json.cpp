// summary.json, whose layout docs/files.md gives.
#include <array>
#include <ranges>

#include "api/models.hpp"
#include "bochner/batch.hpp"
#include "core/floating_point.hpp"
#include "io/model_file.hpp"

namespace bochner {
namespace {

std::optional<std::string_view> get_if_not_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

void add_search_members(JsonWriter& json, const Fitted& fitted) {
  const FitResult& result = fitted.result;
  json.add("method", to_string(fitted.options.search));
  json.add("optimiser", to_string(fitted.options.optimiser));
  json.add("min_period", result.min_period);
  json.add("max_period", result.max_period);
  json.add("ending", to_string(result.ending));
  json.add("evaluations", result.evaluations);
  json.add("screening", get_if_not_empty(result.screening));
}

void add_restart_members(JsonWriter& json, const Fitted& fitted) {
  const std::vector<Restart>& restarts = fitted.result.restarts;
  json.add("count", restarts.size());
  json.add("reached_best", fitted.reached_best());
  json.add("converged", fitted.stopped(Stop::converged));
  json.add("outraced", fitted.stopped(Stop::outraced));
  json.add("evaluation_limit", fitted.stopped(Stop::evaluation_limit));
  json.add("unfinished", fitted.stopped(Stop::running));
  json.add("failed", fitted.stopped(Stop::failed));
  json.add("median_nll", restarts[(restarts.size() - 1) / 2].nll);
}

void add_ensemble_members(JsonWriter& json, const Ensemble& ensemble, const Choices& choices) {
  json.add("transform", ensemble.transform == Transform::log ? "log" : "none");
  json.add("seasons", choices.seasons);
  json.add_objects("members", std::views::iota(0UZ, choices.structures.size()), [&](std::size_t m) {
    json.add("weight", ensemble.members[m].weight);
    json.add("structure", choices.structures[m]);
    json.add("kernel", ensemble.members[m].parameters.kernel.to_string());
  });
  json.add("widening", ensemble.bands.widening);
  json.add("degrees_of_freedom", ensemble.bands.degrees_of_freedom);
  json.add("backtest_origins", choices.backtest_origins);
  json.add("backtest_coverage",
           choices.backtest_origins > 0 ? std::optional(choices.backtest_coverage) : std::nullopt);
}

void add_score_members(JsonWriter& json, const Scores& scores) {
  json.add("points", scores.points);
  json.add("rmse", scores.rmse);
  json.add("mse", scores.mse);
  json.add("mae", scores.mae);
  json.add("coverage", scores.coverage);
  json.add("nlpd", scores.nlpd);
  json.add("crps", scores.crps);
}

void add_component_members(JsonWriter& json, const Component& component) {
  json.add("frequency", component.frequency);
  json.add("period", component.period);
  json.add("period_error", component.period_error);
  json.add("bandwidth", component.bandwidth);
  json.add("weight", component.weight);
  json.add("weight_error", component.weight_error);
  json.add("unused", component.unused);
  add_rivals(json, component.rivals);
  if (!component.harmonics.empty()) {
    json.add("harmonics", component.harmonics);
  }
  if (const auto sweep = component.sweep) {
    json.add("frequency_range", std::array{sweep->lowest, sweep->highest});
  }
}

}  // namespace

void add_summary_members(JsonWriter& json, const Fitted& fitted) {
  const auto& [columns, missing, options, result, model, level, scores, effects, notes] = fitted;
  json.add("columns", [&] {
    json.add("x", get_if_not_empty(columns.x));
    json.add("y", get_if_not_empty(columns.y));
    json.add("yerr", get_if_not_empty(columns.yerr));
  });
  json.add("x_unit", get_if_not_empty(model.axis().calendar ? "days" : ""));
  json.add("points", model.data().x.size());
  json.add("missing", missing);
  json.add("skipped", notes.skipped);
  json.add("warnings", notes.warnings);
  json.add("kernel", result.parameters.kernel.to_string());
  json.add("inference", to_string(options.inference));
  json.add("seed", options.seed);
  json.add("level", level);
  json.add("device", to_string(result.device));
  json.add("solver", to_string(result.solver));
  json.add("nll", result.nll);
  json.add("search", [&] { add_search_members(json, fitted); });
  json.add("restarts", [&] { add_restart_members(json, fitted); });
  if (options.inference == Inference::ml) {
    json.add("ensemble", nullptr);
  } else {
    json.add("ensemble", [&] { add_ensemble_members(json, model.ensemble(), result.choices); });
  }
  if (scores) {
    json.add("held_out", [&] { add_score_members(json, *scores); });
  } else {
    json.add("held_out", nullptr);
  }
  json.add_objects("components", model.components(),
                   [&](const Component& component) { add_component_members(json, component); });
  json.add_objects("regressors", effects, [&](const Effect& effect) {
    json.add("name", effect.regressor);
    json.add("coefficient", effect.coefficient);
    json.add("standard_error", effect.standard_error);
  });
  json.add("parameters", RawJson{to_json(result.parameters)});
}

std::string Fitted::summary_json() const {
  const DefaultFloatingPoint floating_point;
  JsonWriter json(0);
  return json.format_object([&] { add_summary_members(json, *this); }) + '\n';
}

}  // namespace bochner
