// FitPipeline. To add a CSV file to its output, give it an entry in `series_files`.
#include "bochner/pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "api/grouped.hpp"
#include "api/models.hpp"
#include "api/targets.hpp"
#include "bochner/mpi.hpp"
#include "distributed/communicator.hpp"
#include "io/model_file.hpp"
#include "kernel/term_table.hpp"
#include "runtime/device_selection.hpp"

namespace bochner {
namespace {

/// At each distinct x of the data and the targets, in ascending order.
std::string format_curves(const Model& model, const Points& targets, const Forecast& /*forecast*/) {
  std::vector<double> x = targets.x;
  x.insert(x.end(), model.data().x.begin(), model.data().x.end());
  std::ranges::sort(x);
  x.erase(std::ranges::unique(x).begin(), x.end());
  return to_csv(model.axis().label(x), model.curves(x));
}

/// A CSV file that has a table for each series.
struct SeriesFile {
  std::string_view name;
  std::string (*format_table)(const Model&, const Points& targets, const Forecast&);
  bool requires_curves = false;
};

constexpr std::array series_files = {
    SeriesFile{"forecast.csv", [](const Model& /*model*/, const Points& targets,
                                  const Forecast& forecast) { return to_csv(targets, forecast); }},
    SeriesFile{"spectrum.csv",
               [](const Model& model, const Points& /*targets*/, const Forecast& /*forecast*/) {
                 return to_csv(model.spectrum());
               }},
    SeriesFile{"curves.csv", format_curves, true},
};

constexpr std::string_view summary_file = "summary.json";

std::vector<SeriesFile> select_series_files(bool has_curves) {
  std::vector<SeriesFile> files(series_files.begin(), series_files.end());
  std::erase_if(files, [&](const SeriesFile& file) { return file.requires_curves && !has_curves; });
  return files;
}

/// What one rank computes for a series after the fit.
struct SeriesOutput {
  std::size_t index = 0;
  Forecast forecast = {};
  std::optional<Scores> scores = {};
  std::vector<Effect> effects = {};
  /// One per SeriesFile.
  std::vector<std::string> tables = {};
  std::string error = {};
};

/// Computes the outputs of a fit's series in batches.
struct OutputFormatter {
  const std::vector<Grouped<Fitted>>& fits;
  const std::vector<Points>& targets;
  const std::vector<OverviewEntry>& report_entries;
  const std::vector<SeriesFile>& files;
  PredictOptions options;
  bool is_grouped;

  /// For the fitted series among first, first + stride, ... below `end`.
  [[nodiscard]] std::vector<SeriesOutput> compute_outputs(std::size_t first, std::size_t end,
                                                          std::size_t stride) const {
    std::vector<SeriesOutput> outputs;
    std::vector<ForecastRequest> requests;
    for (std::size_t i = first; i < end; i += stride) {
      if (const std::optional<Fitted>& fitted = fits[i].value) {
        const Series& held_out = report_entries[i].options.held_out;
        outputs.push_back({i});
        requests.push_back(
            {&fitted->model, targets[i], held_out.x.empty() ? nullptr : &held_out, true});
      }
    }
    std::vector<ForecastResult> results = predict_many(requests, options);
    run_series_tasks(options.compute.threads, outputs.size(), [&](std::size_t k) {
      const auto status =
          capture_series_error([&] { fill_output(outputs[k], *requests[k].model, results[k]); });
      outputs[k].error = status ? "" : get_series_error(status.error(), is_grouped);
    });
    return outputs;
  }

  void fill_output(SeriesOutput& output, const Model& model, ForecastResult& result) const {
    result.rethrow_error();
    for (const SeriesFile& file : files) {
      output.tables.push_back(
          add_group_column(file.format_table(model, targets[output.index], result.forecast),
                           fits[output.index].group, is_grouped));
    }
    output.forecast = std::move(result.forecast);
    output.scores = result.scores;
    output.effects = std::move(result.effects);
  }
};

/// With this rank's share of its node's cores, GPUs and memory.
ComputeOptions get_local_options(const Communicator& communicator, ComputeOptions options) {
  if (communicator.get_size() == 1) {
    return options;
  }
  const NodeShare& node = communicator.get_node_share();
  options.threads = options.threads == 0 ? node.thread_count : options.threads;
  options.device = options.device == Device::automatic ? Device::cpu : options.device;
  return select_device(options, {}, {1, 1}, node.local_rank, node.local_rank_count);
}

/// The outputs of all ranks, in the order of the series.
std::vector<SeriesOutput> gather_outputs(Communicator& communicator,
                                         std::vector<SeriesOutput> local) {
  std::vector<SeriesOutput> outputs;
  for (auto& part : communicator.all_gather(wire::digest("outputs"), std::move(local))) {
    std::ranges::move(part, std::back_inserter(outputs));
  }
  std::ranges::sort(outputs, {}, &SeriesOutput::index);
  return outputs;
}

/// Removes the rows from x = `train_until` on, and returns them.
Series take_held_out_rows(Table& table, const std::string& train_until) {
  return in_context("--train-until", [&] {
    Split rows = split(table.series, table.axis.parse(train_until));
    if (rows.before.x.empty()) {
      throw InputError(fmt::format("no point lies before {}: the data start at {}", train_until,
                                   table.axis.format(rows.rest.x.front())));
    }
    table.series = std::move(rows.before);
    return std::move(rows.rest);
  });
}

/// Replaces positions by headings, so that an update finds the columns in any order.
void resolve_columns(SeriesColumns& columns, const Table& table) {
  columns.options.usual_decimal = table.decimal;
  columns.x = table.columns.x;
  columns.yerr = table.columns.yerr;
  if (columns.y.size() <= 1) {
    columns.y = {table.columns.y};
  }
}

}  // namespace

void throw_all_failed(std::string_view group, const std::string& error) {
  throw InputError(group.empty()
                       ? error
                       : fmt::format("every series failed; the first, {:?}: {}", group, error));
}

FitPipeline::FitPipeline(Dataset dataset, Settings settings, const TargetOptions& targets,
                         const std::optional<std::string>& train_until)
    : training_data_(std::move(dataset)),
      settings_(std::move(settings)),
      targets_(training_data_.tables.size()),
      report_entries_(targets_.size()) {
  const DefaultFloatingPoint floating_point;
  auto& [columns, tables] = training_data_;
  const Table& first_table = get_first_value(tables);
  const std::optional<Kernel> kernel = settings_.fit_options(first_table.axis).kernel;
  has_curves_ = kernel && find_gsm_term(*kernel) != nullptr;
  resolve_columns(columns, first_table);
  TargetSelector selector(targets, columns, tables.size());
  for_each_value(tables, columns.is_grouped(), selector.limit_threads(settings_.compute().threads),
                 [&](std::size_t i, Table& table) {
                   Series& held_out = report_entries_[i].options.held_out;
                   held_out = train_until ? take_held_out_rows(table, *train_until) : Series();
                   targets_[i] =
                       selector.select(tables[i].group, table.axis, table.series, held_out);
                 });
  std::ignore = get_first_value(tables);
}

std::vector<std::string_view> FitPipeline::get_file_names() const {
  std::vector<std::string_view> names = {model_file};
  for (const SeriesFile& file : select_series_files(has_curves_)) {
    names.push_back(file.name);
  }
  names.push_back(summary_file);
  return names;
}

void FitPipeline::fit() {
  const DefaultFloatingPoint floating_point;
  run_collective(settings_.options().communicator, [&] {
    fits_ = fit_tables(std::move(training_data_.tables), settings_,
                       training_data_.columns.is_grouped());
    std::ignore = get_first_value(fits_);
  });
}

void FitPipeline::write_files(StagedFiles& files, const std::filesystem::path& directory) {
  const DefaultFloatingPoint floating_point;
  const bool is_grouped = training_data_.columns.is_grouped();
  const std::vector<SeriesFile> csv_files = select_series_files(has_curves_);
  const auto make_writer = [&](std::string_view name) {
    return [&files, path = directory / name](std::string_view text) { files.append(path, text); };
  };
  PredictOptions options = settings_.predict_options();

  std::vector<CsvConcatenator> concatenators(csv_files.size());
  const auto store_outputs = [&](std::vector<SeriesOutput> outputs) {
    for (SeriesOutput& output : outputs) {
      std::optional<Fitted>& fitted = fits_[output.index].value;
      if (!fitted || !output.error.empty()) {
        set_error(fits_[output.index], std::move(output.error));
        continue;
      }
      for (std::size_t f = 0; f < csv_files.size(); ++f) {
        concatenators[f].append(std::move(output.tables[f]));
      }
      fitted->scores = output.scores;
      fitted->effects = std::move(output.effects);
      Points targets = std::move(targets_[output.index]);
      OverviewEntry& entry = report_entries_[output.index];
      entry.model = &fitted->model;
      entry.options = {.y_name = get_axis_title(fitted->columns.y),
                       .at = std::move(targets.x),
                       .regressors = std::move(targets.regressors),
                       .forecast = std::move(output.forecast),
                       .predict = options,
                       .held_out = std::move(entry.options.held_out),
                       .scores = output.scores,
                       .fit = &fitted->result};
    }
    for (std::size_t f = 0; f < csv_files.size(); ++f) {
      concatenators[f].flush(make_writer(csv_files[f].name));
    }
  };

  const auto transport = make_transport(settings_.options().communicator);
  Communicator communicator(transport.get());
  communicator.run_collective([&] {
    communicator.initialise([&] {
      wire::Digest digest = wire::digest(options.level);
      for (std::size_t i = 0; i < targets_.size(); ++i) {
        digest = wire::digest(digest, targets_[i].x, targets_[i].regressors,
                              report_entries_[i].options.held_out);
      }
      return digest;
    });
    options.compute = get_local_options(communicator, options.compute);
    const OutputFormatter formatter{fits_,     targets_, report_entries_,
                                    csv_files, options,  is_grouped};
    for_each_chunk(
        fits_.size(), [&](std::size_t i) { return targets_[i].x.size(); },
        [&](std::size_t first, std::size_t end) {
          auto outputs = gather_outputs(
              communicator, formatter.compute_outputs(first + communicator.get_rank(), end,
                                                      communicator.get_size()));
          if (communicator.get_rank() == 0) {
            store_outputs(std::move(outputs));
          }
        });
  });
  if (communicator.get_rank() != 0) {
    return;
  }

  std::ignore = get_first_value(fits_);
  std::vector<NamedModel> models;
  for (std::size_t i = 0; i < fits_.size(); ++i) {
    OverviewEntry& entry = report_entries_[i];
    entry.group = fits_[i].group;
    entry.error = fits_[i].error;
    if (entry.model != nullptr) {
      models.push_back({entry.group, entry.model});
    }
  }
  write_model_file(training_data_.columns, models, options.compute.threads,
                   make_writer(model_file));
  write_grouped_json(
      fits_, is_grouped, options.compute.threads,
      [](JsonWriter& json, std::size_t /*index*/, const Fitted& fitted) {
        add_summary_members(json, fitted);
      },
      make_writer(summary_file));
}

}  // namespace bochner
