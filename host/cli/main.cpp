// The command line, and the exit status.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <new>
#include <sstream>

#include "bochner/error.hpp"
#include "bochner/mpi.hpp"
#include "commands.hpp"
#include "terminal.hpp"

namespace bochner::cli {
namespace {

constexpr std::uint64_t max_path_count = 1'000'000;

/// CLI11 alone would read 010 as octal, and wrap -1 round to a huge unsigned number.
CLI::Validator make_unsigned_validator(std::uint64_t min_value, std::uint64_t max_value) {
  const auto check = [=](std::string& text) -> std::string {
    try {
      text = fmt::to_string(parse_unsigned(text, min_value, max_value));
      return "";
    } catch (const InputError& error) {
      return error.what();
    }
  };
  return {check, ""};
}

/// An unset shell variable must not select the default.
std::string check_not_empty(const std::string& text) { return text.empty() ? "it is empty" : ""; }

template <class Value>
CLI::Option* add_value_option(CLI::App& command, const std::string& name,
                              const std::string& placeholder, Value& value,
                              const std::string& help) {
  return command.add_option(name, value, help)->type_name(placeholder)->check(check_not_empty);
}

/// An option that may be given many times, with one value each time.
CLI::Option* add_repeated(CLI::App& command, const std::string& name,
                          const std::string& placeholder, std::vector<std::string>& values,
                          const std::string& help) {
  return add_value_option(command, name, placeholder, values, help)
      ->allow_extra_args(false)
      ->option_text(placeholder);
}

/// An option for each of the library's settings on one topic.
void add_settings(CLI::App& command, Arguments& arguments, Setting::Topic topic) {
  for (const Setting& setting : Settings::all()) {
    if (setting.topic == topic) {
      const auto store = [&](const std::string& text) {
        arguments.settings.set(setting.name, text);
      };
      command.add_option_function<std::string>("--" + setting.name, store, setting.help)
          ->trigger_on_parse(setting.repeatable)
          ->option_text(setting.placeholder);
    }
  }
}

template <class Value>
void add_choice(CLI::App& command, const std::string& name, Value& value,
                const std::vector<std::pair<std::string, Value>>& choices,
                const std::string& help) {
  std::vector<std::string> names(choices.size());
  std::ranges::transform(choices, names.begin(), [](const auto& choice) { return choice.first; });
  const auto store = [=, &value](const std::string& text) {
    const auto entry = std::ranges::find(names, text);
    if (entry == names.end()) {
      throw InputError(
          fmt::format("{}: {:?} is not one of {}", name, text, fmt::join(names, ", ")));
    }
    value = choices[entry - names.begin()].second;
  };
  command.add_option_function<std::string>(name, store, help)
      ->option_text(fmt::format("{}", fmt::join(names, "|")));
}

/// These also apply to an --at file.
void add_format_options(CLI::App& command, ReadOptions& options) {
  using enum DateOrder;
  add_choice(command, "--dates", options.dates,
             {{"dmy", dmy}, {"mdy", mdy}, {"ymd", ymd}, {"none", none}},
             "The order in 01/02/03; none reads 19850131 as a number [from the column]");
  add_choice(command, "--decimal", options.decimal, {{"point", '.'}, {"comma", ','}},
             "The decimal mark [from the column]");
  add_value_option(command, "--keep", "V", options.keep,
                   "A value like -999 that is data; repeatable")
      ->allow_extra_args(false)
      ->option_text("V");
}

void add_read_options(CLI::App& command, ReadOptions& options) {
  add_repeated(command, "--missing", "TEXT", options.missing,
               "Another cell that means a missing value; repeatable");
  add_choice(command, "--delimiter", options.delimiter,
             {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"space", ' '}},
             "What separates the cells [from the file]");
  add_format_options(command, options);
  command.add_flag("--true-days", options.true_days,
                   "Count every day, where months or working days would be even steps");
}

void add_data(CLI::App& command, Arguments& arguments) {
  add_value_option(command, "DATA", "", arguments.data, "A table of text, or - for standard input")
      ->required();
  add_value_option(command, "--x", "COL", arguments.columns.x,
                   "Numbers or dates, by heading or position; or year,month,day; or row [1]");
  add_repeated(command, "--y", "COL", arguments.columns.y, "The observations [2]");
  add_value_option(command, "--yerr", "COL", arguments.columns.yerr,
                   "The standard error of each observation");
  add_repeated(command, "--regressors", "COL,...", arguments.columns.regressors,
               "Known covariates, whose future values come from --at")
      ->delimiter(',');
  add_read_options(command, arguments.columns.options);
}

void add_series(CLI::App& command, Arguments& arguments) {
  add_data(command, arguments);
  add_value_option(command, "--group", "COL", arguments.columns.group,
                   "Names each row's series; repeating --y also gives many series");
}

void add_model(CLI::App& command, Arguments& arguments) {
  add_value_option(command, "MODEL", "", arguments.model, "A model.json, or its directory")
      ->required();
}

CLI::Option* add_horizon(CLI::App& command, Arguments& arguments, const std::string& help) {
  add_settings(command, arguments, Setting::Topic::forecast);
  return add_value_option(command, "--horizon", "H", arguments.targets.horizon, help)
      ->transform(make_unsigned_validator(1, Axis::max_horizon));
}

CLI::Option* add_at(CLI::App& command, Arguments& arguments) {
  return add_value_option(command, "--at", "FILE", arguments.targets.at,
                          "A table of x values at which to predict");
}

void add_forecast(CLI::App& command, Arguments& arguments) {
  CLI::Option* at = add_at(command, arguments);
  CLI::Option* horizon =
      add_horizon(command, arguments, "Steps to forecast after the last point")->excludes(at);
  command
      .add_flag("--fill", arguments.targets.fill,
                "Predict at the steps that are missing from the data")
      ->excludes(at, horizon);
}

void add_search(CLI::App& command, Arguments& arguments) {
  add_settings(command, arguments, Setting::Topic::fit);
  add_settings(command, arguments, Setting::Topic::seed);
  command.add_flag("--mpi")
      ->description("Share the work among the ranks of mpirun or srun")
      ->disable_flag_override();
}

void run_command(int argc, char** argv, std::optional<int> communicator) {
  Arguments arguments;
  arguments.settings.options().communicator = communicator;
  CLI::App app("Fits spectral mixture Gaussian processes, and forecasts with them.", "bochner");
  app.set_version_flag("--version", "bochner " BOCHNER_VERSION);
  app.require_subcommand(0, 1);
  const auto add_command = [&](const char* name, const char* help, auto action) {
    return app.add_subcommand(name, help)->callback([&arguments, action] { action(arguments); });
  };

  CLI::App* fit = add_command("fit", "Fit a model, and write it with its forecast", run_fit);
  add_series(*fit, arguments);
  add_value_option(*fit, "--out", "DIR", arguments.out,
                   "The directory for the results [out/NAME for NAME.csv]");
  add_search(*fit, arguments);
  add_value_option(*fit, "--train-until", "X", arguments.train_until,
                   "Fit on x < X and score the rest");
  add_forecast(*fit, arguments);
  fit->add_flag("--figures", arguments.figures, "Also write the report's figures as SVG and CSV");

  CLI::App* predict = add_command("predict", "Print a forecast from a saved model", run_predict);
  add_model(*predict, arguments);
  add_forecast(*predict, arguments);
  add_format_options(*predict, arguments.columns.options);
  CLI::Option* samples = add_value_option(*predict, "--samples", "N", arguments.path_count,
                                          "Print N sample paths instead")
                             ->transform(make_unsigned_validator(1, max_path_count));
  add_settings(*predict, arguments, Setting::Topic::seed);
  predict->add_flag("--decompose", arguments.decompose, "Print trend, cycles and the rest instead")
      ->excludes(samples);

  CLI::App* report =
      add_command("report", "Draw a saved model, as a page and as SVG and CSV files", run_report);
  add_model(*report, arguments);
  add_value_option(*report, "--out", "DIR", arguments.out,
                   "The directory for them [report, beside MODEL]");
  add_value_option(*report, "--series", "NAME", arguments.series,
                   "One of many series, instead of an overview");
  add_forecast(*report, arguments);
  add_format_options(*report, arguments.columns.options);

  CLI::App* update =
      add_command("update", "Add observations to a saved model, without a search", run_update);
  add_model(*update, arguments);
  add_series(*update, arguments);
  update->get_option("--x")->description("Numbers or dates, by heading or position [the fit's]");
  update->get_option("--y")->description("The observations [the fit's]");
  add_value_option(*update, "--out", "FILE", arguments.out,
                   "Where to write the model [over MODEL]");

  CLI::App* backtest = add_command(
      "backtest", "Score forecasts of the past, beside the seasonal naive ones", run_backtest);
  add_series(*backtest, arguments);
  add_horizon(*backtest, arguments, "Steps forecast from each origin [a tenth of the points]");
  add_value_option(*backtest, "--origins", "K", arguments.origin_count,
                   "Fits, each a horizon after the last [3]")
      ->transform(make_unsigned_validator(1, BacktestOptions::max_origins));
  backtest->add_flag("--json", arguments.json, "Print JSON, with the scores of each origin");
  add_search(*backtest, arguments);

  CLI::App* evaluate = add_command(
      "evaluate", "Print the likelihood and gradient of given parameters", run_evaluate);
  add_data(*evaluate, arguments);
  add_value_option(*evaluate, "--params", "FILE", arguments.params,
                   "JSON: a parameter set, or a list of them")
      ->required();
  add_at(*evaluate, arguments);

  CLI::App* devices =
      app.add_subcommand("devices", "List the CPU and the GPUs")->callback(run_devices);
  for (CLI::App* command : {fit, predict, report, update, backtest, evaluate, devices}) {
    add_settings(*command, arguments, Setting::Topic::compute);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream help;
    app.exit(request, help);
    print(help.str());
    return;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{} (see --help)", error.what()));
  }
  if (app.get_subcommands().empty()) {
    throw InputError(
        "name a command: fit, predict, report, update, backtest, evaluate or devices (see --help)");
  }
}

}  // namespace
}  // namespace bochner::cli

int main(int argc, char** argv) {
  // A closed pipe or a file size limit then only fails a write, instead of ending the program.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::optional<bochner::MpiSession> mpi;
  try {
    // MPI starts before the options are parsed, so that only one rank prints a usage error.
    std::optional<int> communicator;
    if (std::ranges::contains(std::span(argv, argc), std::string_view("--mpi"))) {
      communicator = mpi.emplace().get_communicator();
      if (mpi->get_rank() != 0) {
        bochner::cli::disable_output();
      }
    }
    bochner::run_collective(communicator,
                            [&] { bochner::cli::run_command(argc, argv, communicator); });
    return 0;
  } catch (const bochner::InputError& error) {
    bochner::cli::print_error(error.what());
    return 2;
  } catch (const std::bad_alloc&) {
    bochner::cli::print_error("out of memory");
  } catch (const std::exception& error) {
    bochner::cli::print_error(error.what());
  }
  return 1;
}
