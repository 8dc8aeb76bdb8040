#include "commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "bochner/bochner.hpp"
#include "checkpoint_guard.hpp"
#include "interrupt.hpp"
#include "summary.hpp"
#include "terminal.hpp"

namespace bochner::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view report_file = "report.html";
constexpr std::string_view figures_directory = "figures";

/// Throws InputError if `output` is the same file as one of `inputs`.
void check_not_an_input(const fs::path& output, std::initializer_list<std::string> inputs) {
  for (const std::string& input : inputs) {
    std::error_code not_found;
    if (equivalent(output, input, not_found)) {
      throw InputError(fmt::format("the output would replace {}: choose another --out", input));
    }
  }
}

/// Prints the warnings of all tables. Throws InputError if no series could be read.
Dataset check_dataset(Dataset dataset) {
  std::vector<std::string> warnings;
  for (const auto& [group, table, error] : dataset.tables) {
    if (table) {
      warnings.append_range(table->notes.warnings);
    }
  }
  print_warnings(warnings);
  std::ignore = get_first_value(dataset.tables);
  return dataset;
}

Dataset read_dataset(const Arguments& arguments) {
  return check_dataset({arguments.columns, read_tables(arguments.data, arguments.columns)});
}

template <class Entry>
void print_series_errors(const std::vector<Entry>& entries) {
  for (const Entry& entry : entries) {
    if (!entry.error.empty()) {
      print_error(fmt::format("series {:?} is left out: {}", entry.group, entry.error));
    }
  }
}

/// Stages the page and, if `has_figure_files`, each figure's SVG and CSV.
void stage_report(StagedFiles& files, const fs::path& directory,
                  const std::vector<OverviewEntry>& entries, bool is_grouped,
                  const std::string& title, bool has_figure_files, const Arguments& arguments) {
  ReportOptions options = entries[0].options;
  options.title = title;
  const Report report =
      is_grouped ? make_overview(title, entries) : make_report(*entries[0].model, options);
  const auto stage_file = [&](const fs::path& path, std::string_view content) {
    check_not_an_input(path, {arguments.data, arguments.model, arguments.targets.at.value_or("")});
    files.add(path, content);
  };
  stage_file(directory / report_file, report.html);
  for (const auto& [name, svg, csv] :
       has_figure_files ? report.figures : std::span<const Figure>()) {
    stage_file(directory / figures_directory / (name + ".svg"), svg);
    stage_file(directory / figures_directory / (name + ".csv"), csv);
  }
}

void warn_of_unused_season(const Settings& settings, const Axis& axis) {
  const FitOptions options = settings.fit_options(axis);
  if (settings.has("season") && (options.kernel || options.warm_start || !options.bounds.empty() ||
                                 options.inference == Inference::ml)) {
    print_error(
        "--season has no effect with --kernel, --warm-start, --fix, --bound or --inference ml");
  }
}

/// The model of the series `name`, as a file of one series.
Models select_series(Models models, const std::string& name) {
  const auto entry = std::ranges::find(models.entries, name, &Models::Entry::group);
  if (entry == models.entries.end()) {
    throw InputError(fmt::format("the model has no series {:?}", name));
  }
  const std::vector<std::string>& y = models.columns.y;
  return {{.y = {y.size() == 1 ? y[0] : name}}, {std::move(*entry)}};
}

/// With a checkpoint, a signal saves it and throws, as the scores of unfinished fits would mislead.
std::vector<Grouped<Backtest>> run_interruptible_backtest(const Dataset& dataset, Settings settings,
                                                          const Arguments& arguments) {
  FitOptions& options = settings.options();
  std::optional<InterruptHandler> handler;
  if (!options.checkpoint.folder.empty()) {
    handler.emplace();
    options.interrupt = InterruptHandler::get_flag();
  }
  ProgressLine line;
  options.progress = [&](const Progress& progress) { line.show(progress); };
  auto backtests =
      backtest_tables(dataset.tables, settings, arguments.targets.horizon, arguments.origin_count);
  run_collective(options.communicator, [] {
    if (*InterruptHandler::get_flag()) {
      throw Error("interrupted: the same command will resume the backtest");
    }
  });
  return backtests;
}

}  // namespace

void run_fit(const Arguments& arguments) {
  Dataset dataset = read_dataset(arguments);
  warn_of_unused_season(arguments.settings, get_first_value(dataset.tables).axis);
  FitPipeline pipeline(std::move(dataset), arguments.settings, arguments.get_target_options(),
                       arguments.train_until);

  const bool is_stdin = arguments.data == "-";
  const fs::path data_path = is_stdin ? "stdin" : arguments.data;
  const fs::path directory = arguments.out.value_or("out" / data_path.stem());
  std::vector<std::string_view> file_names = pipeline.get_file_names();
  file_names.push_back(report_file);
  for (const std::string_view name : file_names) {
    check_not_an_input(directory / name, {arguments.data, arguments.targets.at.value_or("")});
    if (is_output_enabled()) {
      check_writable(directory / name);
    }
  }

  CheckpointGuard checkpoint(arguments.settings, directory);
  {
    const InterruptHandler handler;
    ProgressLine line;
    FitOptions& options = pipeline.get_options();
    checkpoint.apply(options.checkpoint);
    options.interrupt = InterruptHandler::get_flag();
    options.progress = [&](const Progress& progress) { line.show(progress); };
    pipeline.fit();
  }
  StagedFiles files;
  pipeline.write_files(files, directory);
  if (!is_output_enabled()) {
    return;
  }

  const std::vector<Grouped<Fitted>>& fits = pipeline.get_fits();
  const bool is_grouped = arguments.columns.is_grouped();
  stage_report(files, directory, pipeline.get_report_entries(), is_grouped,
               is_stdin ? "" : data_path.filename().string(), arguments.figures, arguments);
  // Printing can fail too, and a run that fails must replace nothing.
  print(format_fits(fits, is_grouped));
  print(format_row("Files",
                   fmt::format("{} in {}", fmt::join(file_names, ", "), directory.string())));
  files.commit();
  if (!arguments.columns.regressors.empty() && !arguments.targets.at && !arguments.train_until) {
    print_error("forecast.csv has no rows: a forecast needs the regressors' values from --at");
  }
  print_series_errors(fits);
  checkpoint.finalise(std::ranges::any_of(fits, [](const Grouped<Fitted>& fit) {
    return fit.value && fit.value->result.ending == Ending::interrupted;
  }));
}

void run_backtest(const Arguments& arguments) {
  const Dataset dataset = read_dataset(arguments);
  Settings settings = arguments.settings;
  CheckpointGuard checkpoint(settings);
  checkpoint.apply(settings.options().checkpoint);
  const auto backtests = run_interruptible_backtest(dataset, settings, arguments);
  std::ignore = get_first_value(backtests);
  if (arguments.json) {
    write_json(dataset, backtests, settings, print);
  } else {
    print(format_backtests(dataset, backtests, settings.level()));
  }
  print_series_errors(backtests);
  checkpoint.finalise(false);
}

void run_predict(const Arguments& arguments) {
  if (arguments.targets.is_default()) {
    throw InputError("predict needs --horizon or --at, or else --fill");
  }
  PredictionOutput output;
  if (arguments.path_count) {
    output = {PredictionOutput::Kind::sample_paths, *arguments.path_count};
  } else if (arguments.decompose) {
    output.kind = PredictionOutput::Kind::decomposition;
  }
  print_series_errors(write_predictions(Models::load(model_path(arguments.model)),
                                        arguments.get_target_options(), output, arguments.settings,
                                        print));
}

void run_report(const Arguments& arguments) {
  const fs::path source = model_path(arguments.model);
  const fs::path directory = arguments.out.value_or(source.parent_path() / "report");
  check_writable(directory / report_file);
  Models models = Models::load(source);
  if (arguments.series) {
    models = select_series(std::move(models), *arguments.series);
  }
  const std::vector<OverviewEntry> entries = make_report_entries(
      models, arguments.get_target_options(), arguments.settings.predict_options());
  StagedFiles files;
  stage_report(files, directory, entries, models.columns.is_grouped(),
               arguments.series.value_or(""), true, arguments);
  print(format_row("Files", fmt::format("{} and {}/ in {}", report_file, figures_directory,
                                        directory.string())));
  files.commit();
  print_series_errors(entries);
}

void run_update(const Arguments& arguments) {
  const fs::path source = model_path(arguments.model);
  const fs::path target = arguments.out ? model_path(*arguments.out) : source;
  check_not_an_input(target, {arguments.data});
  check_writable(target);
  Models models = Models::load(source);
  const Dataset observations =
      check_dataset(read_observations(models, arguments.data, arguments.columns));
  const auto updates = update_models(models, observations, arguments.settings.predict_options());
  std::size_t point_count = 0;
  std::size_t series_count = 0;
  for (const Grouped<std::size_t>& update : updates) {
    point_count += update.value.value_or(0);
    series_count += update.value ? 1 : 0;
  }
  StagedFiles files;
  files.add(target, models.to_json());
  print(format_skipped_lines(get_first_value(observations.tables).notes));
  print(format_row("Added", fmt::format("{} points to {} series, in {}", point_count, series_count,
                                        target.string())));
  files.commit();
  print_series_errors(updates);
}

void run_evaluate(const Arguments& arguments) {
  if (arguments.columns.y.size() > 1) {
    throw InputError("evaluate takes one --y");
  }
  const Dataset dataset = read_dataset(arguments);
  const Table& table = get_first_value(dataset.tables);
  const Points at =
      arguments.targets.at ? select_targets(table, arguments.get_target_options()) : Points();
  const Batch batch = read_batch(arguments.params);
  write_json(batch, evaluate(table.series, batch, at, arguments.settings.compute()), print);
}

void run_devices() {
  for (const DeviceInfo& info : devices()) {
    print(fmt::format("{:<6}{}{}\n", to_string(info.device),
                      info.usable ? "" : "unusable: ", info.description));
  }
}

}  // namespace bochner::cli
