// Predictions, reports and updates of the models of a file.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>

#include "api/grouped.hpp"
#include "api/targets.hpp"
#include "data/rows.hpp"
#include "forecast/predictive.hpp"
#include "io/markers.hpp"

namespace bochner {
namespace {

std::vector<Grouped<Points>> select_model_targets(const Models& models,
                                                  const TargetOptions& options, int threads) {
  std::vector<Grouped<Points>> targets;
  targets.reserve(models.entries.size());
  for (const Models::Entry& entry : models.entries) {
    targets.push_back({entry.group, Points()});
  }
  TargetSelector selector(options, models.columns, targets.size());
  for_each_value(targets, models.columns.is_grouped(), selector.limit_threads(threads),
                 [&](std::size_t i, Points& points) {
                   const auto& [group, model] = models.entries[i];
                   points = selector.select(group, model.axis(), model.data());
                 });
  return targets;
}

/// The models of one chunk that have targets, and their indices in the file.
struct PredictionChunk {
  std::vector<ModelInputs> inputs;
  std::vector<std::size_t> indices;
  std::vector<const Points*> targets;
};

/// Predicts in one batch. Returns a function from a position in `chunk` to its CSV table, which
/// throws the error of that series.
std::function<std::string(std::size_t)> predict_tables(const PredictionChunk& chunk,
                                                       const PredictionOutput& output,
                                                       const Settings& settings) {
  const auto make_formatter = [&](auto results) {
    return [&chunk, results = std::move(results)](std::size_t k) mutable {
      return to_csv(*chunk.targets[k], get_value(results[k]));
    };
  };
  if (output.kind == PredictionOutput::Kind::decomposition) {
    return make_formatter(decompose_many(chunk.inputs, settings.compute()));
  }
  if (output.kind == PredictionOutput::Kind::sample_paths) {
    // The series' index is the upper half of the seed offset, so that their paths are independent.
    const SampleOptions options = settings.sample_options(output.path_count);
    std::vector<std::uint64_t> seeds(chunk.indices.size());
    std::ranges::transform(chunk.indices, seeds.begin(),
                           [&](std::uint64_t index) { return options.seed + (index << 32U); });
    return make_formatter(sample_many(chunk.inputs, seeds, options));
  }
  std::vector<ForecastRequest> requests(chunk.inputs.size());
  std::ranges::transform(chunk.inputs, requests.begin(), [](const ModelInputs& input) {
    return ForecastRequest{input.model, input.at};
  });
  return [&chunk, results = predict_many(requests, settings.predict_options())](std::size_t k) {
    results[k].rethrow_error();
    return to_csv(*chunk.targets[k], results[k].forecast);
  };
}

/// If x is the row number, new rows can be located only if the file starts with the existing ones.
void check_row_prefix(const Series& existing, const Series& rows) {
  const std::size_t count = existing.y.size();
  if (rows.y.size() < count || !std::ranges::equal(existing.y, std::span(rows.y).first(count))) {
    throw InputError(
        "x counts the rows, so the file must begin with the values that the model already holds");
  }
}

}  // namespace

std::vector<Grouped<Points>> write_predictions(const Models& models, const TargetOptions& targets,
                                               const PredictionOutput& output,
                                               const Settings& settings, const WriteText& write) {
  const DefaultFloatingPoint floating_point;
  const int threads = settings.compute().threads;
  const bool is_grouped = models.columns.is_grouped();
  std::vector<Grouped<Points>> entries = select_model_targets(models, targets, threads);
  const auto get_row_count = [&](std::size_t i) {
    const std::optional<Points>& points = entries[i].value;
    return points ? points->x.size() * output.path_count : 0;
  };
  CsvConcatenator concatenator;
  for_each_chunk(entries.size(), get_row_count, [&](std::size_t first, std::size_t end) {
    PredictionChunk chunk;
    for (std::size_t i = first; i < end; ++i) {
      if (const std::optional<Points>& points = entries[i].value) {
        chunk.inputs.push_back({&models.entries[i].model, *points});
        chunk.indices.push_back(i);
        chunk.targets.push_back(&*points);
      }
    }
    const auto format_table = predict_tables(chunk, output, settings);
    auto tables = map_series(threads, chunk.indices.size(), [&](std::size_t k, int /*threads*/) {
      return add_group_column(format_table(k), entries[chunk.indices[k]].group, is_grouped);
    });
    for (std::size_t k = 0; k < tables.size(); ++k) {
      if (tables[k]) {
        concatenator.append(*std::move(tables[k]));
      } else {
        set_error(entries[chunk.indices[k]], get_series_error(tables[k].error(), is_grouped));
      }
    }
    concatenator.flush(write);
  });
  std::ignore = get_first_value(entries);
  return entries;
}

std::vector<OverviewEntry> make_report_entries(const Models& models, const TargetOptions& targets,
                                               const PredictOptions& options) {
  const DefaultFloatingPoint floating_point;
  const std::vector<std::string>& y = models.columns.y;
  const ReportOptions shared{.y_name = y.size() == 1 ? get_axis_title(y[0]) : "",
                             .predict = options};
  std::vector<OverviewEntry> entries;
  entries.reserve(models.entries.size());
  for (const auto& [group, model] : models.entries) {
    entries.push_back({group, &model, "", shared});
  }
  if (targets.is_default()) {
    return entries;
  }
  auto selected = select_model_targets(models, targets, options.compute.threads);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (std::optional<Points>& points = selected[i].value) {
      entries[i].options.at = std::move(points->x);
      entries[i].options.regressors = std::move(points->regressors);
    } else {
      entries[i].model = nullptr;
      entries[i].error = std::move(selected[i].error);
    }
  }
  return entries;
}

Dataset read_observations(const Models& models, const std::filesystem::path& path,
                          const SeriesColumns& columns) {
  const SeriesColumns& saved = models.columns;
  const auto choose = [](const auto& value, const auto& fallback) {
    return value.empty() ? fallback : value;
  };
  const SeriesColumns merged{
      choose(columns.x, saved.x),
      choose(columns.y, saved.y),
      choose(columns.yerr, saved.yerr),
      choose(columns.group, saved.group),
      choose(columns.regressors, models.entries.at(0).model.axis().regressors),
      merge_read_options(columns.options, saved.options)};
  if (merged.is_grouped() != saved.is_grouped()) {
    throw InputError(
        saved.is_grouped()
            ? fmt::format("the model is grouped ({} series), but --group and --y select one series",
                          models.entries.size())
            : "the model is of one series, but --group or --y selects several");
  }
  std::map<std::string, KnownSeries> known;
  for (const auto& [group, model] : models.entries) {
    known.emplace(group, KnownSeries{model.axis(), model.data().y});
  }
  return {merged, read_tables(path, merged, known)};
}

std::vector<Grouped<std::size_t>> update_models(Models& models, const Dataset& observations,
                                                const PredictOptions& options) {
  const DefaultFloatingPoint floating_point;
  const auto& [columns, tables] = observations;
  std::map<std::string_view, Model*> models_by_group;
  for (auto& [group, model] : models.entries) {
    models_by_group.emplace(group, &model);
  }
  struct Update {
    const Table* table;
    Model* model = nullptr;
    std::unique_ptr<Model> updated = {};
    Series last_row = {};
  };
  std::vector<Grouped<Update>> updates;
  updates.reserve(tables.size());
  for (const auto& [group, table, error] : tables) {
    updates.push_back({group, table ? std::optional(Update{&*table}) : std::nullopt, error});
  }
  std::vector<ForecastRequest> requests(updates.size());
  const bool is_grouped = columns.is_grouped();
  for_each_value(updates, is_grouped, options.compute.threads, [&](std::size_t i, Update& update) {
    const auto entry = models_by_group.find(updates[i].group);
    if (entry == models_by_group.end()) {
      throw InputError("the model has no such series");
    }
    const Model& model = *(update.model = entry->second);
    const Series& rows = update.table->series;
    if (update.table->columns.x == "row" && model.axis().name.empty()) {
      check_row_prefix(model.data(), rows);
    }
    refuse_marked_regressors(rows.regressors, model.data().regressors, model.axis().regressors,
                             columns.options.keep);
    const Model& updated = *(update.updated = std::make_unique<Model>(model.updated(rows)));
    append_row(update.last_row, updated.data(), updated.data().x.size() - 1);
    requests[i] = {&updated, update.last_row};
  });
  std::erase_if(requests, [](const ForecastRequest& request) { return request.model == nullptr; });
  const std::vector<ForecastResult> forecasts = predict_many(requests, options);

  std::vector<Grouped<std::size_t>> added_counts(updates.size());
  auto forecast = forecasts.begin();
  for_each_value(updates, is_grouped, 1, [&](std::size_t i, Update& update) {
    forecast++->rethrow_error();
    const std::size_t old_count = update.model->data().x.size();
    *update.model = std::move(*update.updated);
    added_counts[i].value = update.model->data().x.size() - old_count;
  });
  for (std::size_t i = 0; i < updates.size(); ++i) {
    added_counts[i].group = std::move(updates[i].group);
    added_counts[i].error = std::move(updates[i].error);
  }
  std::ignore = get_first_value(added_counts);
  models.columns.options.missing = columns.options.missing;
  models.columns.options.keep = columns.options.keep;
  return added_counts;
}

}  // namespace bochner
