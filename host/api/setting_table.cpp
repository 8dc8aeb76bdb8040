// Every option that has a name. An entry here reaches the command, C, Fortran and Python.
#include "api/setting_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <string>

#include "api/setting_values.hpp"
#include "bochner/error.hpp"
#include "core/text.hpp"
#include "kernel/term_table.hpp"
#include "solver/solver_table.hpp"

namespace bochner {
namespace {

using Topic = Setting::Topic;
using Text = std::string_view;

constexpr std::uint64_t max_step_count = 1'000'000'000;
constexpr std::uint64_t max_evaluation_count = 1'000'000'000'000;
constexpr std::uint64_t max_thread_count = 4096;

template <class Value>
Value& get_member(Settings& settings, Value FitOptions::* field) {
  return settings.options().*field;
}

template <class Value>
Value& get_member(Settings& settings, Value ComputeOptions::* field) {
  return settings.options().compute.*field;
}

template <class Options>
constexpr Topic default_topic =
    std::is_same_v<Options, ComputeOptions> ? Topic::compute : Topic::fit;

/// A member of FitOptions or ComputeOptions that `parse` reads from the text.
template <class Options, class Value, class Parse>
SettingEntry make_entry(const char* name, const std::string& placeholder, const std::string& help,
                        Value Options::* field, const Parse& parse,
                        Topic topic = default_topic<Options>) {
  return {{name, placeholder, help, topic, false},
          [field, parse = parse](Settings& settings, Text text) {
            get_member(settings, field) = Value(parse(text));
          }};
}

auto make_unsigned_parser(std::uint64_t min_value, std::uint64_t max_value) {
  return [=](Text text) { return parse_unsigned(text, min_value, max_value); };
}

template <class Options, class Enum>
SettingEntry make_choice_entry(const char* name, Enum Options::* field,
                               const std::vector<Enum>& choices, const char* help) {
  std::vector<Text> names(choices.size());
  std::ranges::transform(choices, names.begin(), [](Enum value) { return to_string(value); });
  const auto parse = [=](Text text) {
    const auto entry = std::ranges::find(names, text);
    if (entry == names.end()) {
      throw InputError(fmt::format("{} is not one of {}", excerpt(text), fmt::join(names, ", ")));
    }
    return choices[entry - names.begin()];
  };
  return make_entry(name, fmt::format("{}", fmt::join(names, "|")), help, field, parse);
}

SettingEntry make_period_entry(const char* name, double FitOptions::* field, const char* help) {
  return {{name, "P", help, Topic::fit, false},
          {},
          [=](FitOptions& options, Text text, const Axis& axis) {
            options.*field = axis.parse_period(text);
          }};
}

SettingEntry make_bound_entry(const char* name, const char* placeholder, bool is_fixed,
                              const char* help) {
  return {{name, placeholder, help, Topic::fit, true},
          {},
          [=](FitOptions& options, Text text, const Axis& axis) {
            options.bounds.push_back(parse_bound(text, is_fixed, axis));
          }};
}

std::vector<Solver> get_solver_choices() {
  std::vector choices = {Solver::automatic};
  for (const SolverInfo& info : get_solver_table()) {
    choices.push_back(info.solver);
  }
  return choices;
}

void add_season(FitOptions& options, Text text, const Axis& axis) {
  if (text != "none") {
    options.seasons.push_back(axis.parse_period(text));
  }
}

void load_warm_start(Settings& settings, Text path) {
  settings.warm_start(Model::load(model_path(path)));
}

void store_checkpoint(Settings& settings, Text directory) {
  settings.options().checkpoint.folder = directory == "none" ? "" : directory;
}

void store_checkpoint_interval(Settings& settings, Text text) {
  settings.options().checkpoint.interval = require_number(text);
}

void store_level(Settings& settings, Text text) {
  const PredictOptions options{require_number(text)};
  options.check();
  settings.level() = options.level;
}

}  // namespace

const std::vector<SettingEntry>& get_setting_table() {
  static const std::vector<SettingEntry> table = {
      make_choice_entry("inference", &FitOptions::inference, {Inference::ensemble, Inference::ml},
                        "A calibrated mixture of fits, or the likeliest one [ensemble]"),
      make_entry("kernel", "SUM",
                 fmt::format("Of {} and sm(auto) [chosen; ml: sm(10)]", format_known_terms()),
                 &FitOptions::kernel, Kernel::parse),
      {{"season", "P", "A period to expect, or none; repeatable [from the dates]", Topic::fit,
        true},
       {},
       add_season},
      make_period_entry("min-period", &FitOptions::min_period,
                        "The shortest period searched; with dates, like 12h, 7d or 1y"),
      make_period_entry("max-period", &FitOptions::max_period, "The longest period searched"),
      make_entry("noise-floor", "F",
                 "The minimum noise variance, as a fraction of y's variance [1e-6]",
                 &FitOptions::noise_floor, require_number),
      make_bound_entry("fix", "NAME=V", true,
                       "Holds a parameter, like sm.period[1]=12; repeatable"),
      make_bound_entry("bound", "NAME=LO:HI", false,
                       "Limits a parameter, like rbf.lengthscale=10: ; repeatable"),
      make_choice_entry("search", &FitOptions::search, {Search::full, Search::random},
                        "Successive halving from the spectrum, or plain random restarts [full]"),
      make_choice_entry("optimiser", &FitOptions::optimiser, {Optimiser::lbfgs, Optimiser::adam},
                        "What improves each start [lbfgs]"),
      make_entry("restarts", "R", "Independent starts [from the data's size]",
                 &FitOptions::restarts, make_unsigned_parser(1, FitOptions::max_restarts)),
      make_entry("max-steps", "N", "Evaluations in one run of the optimiser [1000]",
                 &FitOptions::max_steps, make_unsigned_parser(1, max_step_count)),
      make_entry("evaluations", "N", "Evaluations in the whole search [from the restarts]",
                 &FitOptions::evaluations, make_unsigned_parser(1, max_evaluation_count)),
      make_entry("time-limit", "SECONDS", "Shortens the search to end by then",
                 &FitOptions::time_limit, require_number),
      {{"warm-start", "MODEL", "Starts from a saved model, whose kernel becomes the default",
        Topic::fit, false},
       load_warm_start},
      {{"checkpoint", "DIR|none",
        "Where a long fit saves its progress, to resume from [bochner fit: within --out]",
        Topic::fit, false},
       store_checkpoint},
      {{"checkpoint-every", "SECONDS", "The minimum time between saves [10]", Topic::fit, false},
       store_checkpoint_interval},

      make_entry("seed", "S", "Seeds the starts, and sample paths [0]", &FitOptions::seed,
                 make_unsigned_parser(0, std::numeric_limits<std::uint64_t>::max()), Topic::seed),
      {{"level", "P", "The probability inside the band [0.95]", Topic::forecast, false},
       store_level},

      make_choice_entry("device", &ComputeOptions::device,
                        {Device::automatic, Device::cpu, Device::cuda},
                        "Where to compute [auto: whichever is faster]"),
      make_choice_entry("solver", &ComputeOptions::solver, get_solver_choices(),
                        "Which solver [auto: the cheapest]"),
      make_entry("threads", "T", "CPU threads [0: all]", &ComputeOptions::threads,
                 make_unsigned_parser(0, max_thread_count)),
      make_entry("gpus", "LIST|all", "The GPUs that may be used, like 0,1 [the current one]",
                 &ComputeOptions::gpus, parse_gpus),
      make_entry("memory-budget", "SIZE",
                 "For the solver's workspace, like 4G [0: most of what is free]",
                 &ComputeOptions::memory_budget, parse_bytes),
  };
  return table;
}

}  // namespace bochner
