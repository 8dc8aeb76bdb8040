// The operations of the command on all series of a file: see docs/command.md.
//
// If the columns are grouped, an InputError or MemoryError of one series becomes the error of its
// entry, and InputError is thrown only if every series fails. Otherwise the error itself is thrown.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bochner/api.h"
#include "bochner/backtest.hpp"
#include "bochner/fitted.hpp"
#include "bochner/output.hpp"
#include "bochner/report.hpp"

namespace BOCHNER_API bochner {

/// A selection of columns, and what read_tables returns for it.
struct Dataset {
  SeriesColumns columns;
  std::vector<Grouped<Table>> tables;
};

/// Throws the InputError which says that every series failed, given the first one's name and error.
[[noreturn]] void throw_all_failed(std::string_view group, const std::string& error);

/// The value of the first series that has one. Throws InputError if there is none.
template <class Value>
const Value& get_first_value(const std::vector<Grouped<Value>>& entries) {
  for (const Grouped<Value>& entry : entries) {
    if (entry.value) {
      return *entry.value;
    }
  }
  throw_all_failed(entries.at(0).group, entries[0].error);
}

/// Where to forecast. At most one of `at`, `horizon` and `fill` may be set. The default is the
/// held-out rows, or else the axis' default horizon, or no rows if there are regressors.
struct TargetOptions {
  /// A file for read_grouped_points, and its options in addition to those of the data.
  std::optional<std::string> at = {};
  ReadOptions read_options = {};
  std::optional<std::size_t> horizon = {};
  /// Selects Axis::gaps.
  bool fill = false;

  [[nodiscard]] bool is_default() const { return !at && !horizon && !fill; }
};

/// The targets of a single series. Throws InputError and MemoryError.
[[nodiscard]] Points select_targets(const Table& table, const TargetOptions& options);

/// `bochner fit`. Call `fit` and then `write_files`, once each. With a communicator in the
/// settings, both are collective, and only rank 0 gets the results.
class FitPipeline {
 public:
  /// Rows from x = `train_until` on are held out. Checks all that can be checked before the fit.
  FitPipeline(Dataset dataset, Settings settings, const TargetOptions& targets = {},
              const std::optional<std::string>& train_until = {});

  /// The options of `fit`, for setting its callbacks and checkpoint.
  [[nodiscard]] FitOptions& get_options() { return settings_.options(); }
  /// Those that `write_files` writes.
  [[nodiscard]] std::vector<std::string_view> get_file_names() const;

  void fit();
  /// Forecasts and scores the models, and stages the files in `directory`. Throws Error too.
  void write_files(StagedFiles& files, const std::filesystem::path& directory);

  /// To save memory, each ensemble is stored in its model alone, and not in its FitResult.
  [[nodiscard]] const std::vector<Grouped<Fitted>>& get_fits() const { return fits_; }
  /// One per series, valid as long as this object. `write_files` completes them.
  [[nodiscard]] const std::vector<OverviewEntry>& get_report_entries() const {
    return report_entries_;
  }

 private:
  Dataset training_data_;
  Settings settings_;
  bool has_curves_;
  std::vector<Points> targets_;
  std::vector<Grouped<Fitted>> fits_;
  std::vector<OverviewEntry> report_entries_;
};

struct PredictionOutput {
  enum class Kind { forecast, sample_paths, decomposition };

  Kind kind = Kind::forecast;
  std::size_t path_count = 1;
};

/// `bochner predict`: writes one CSV table for all models, and returns each one's targets.
std::vector<Grouped<Points>> write_predictions(const Models& models, const TargetOptions& targets,
                                               const PredictionOutput& output,
                                               const Settings& settings, const WriteText& write);

/// `bochner report`: one entry per model, valid as long as `models`.
[[nodiscard]] std::vector<OverviewEntry> make_report_entries(const Models& models,
                                                             const TargetOptions& targets,
                                                             const PredictOptions& options = {});

/// Reads new observations for `models`. What `columns` leaves empty is as in their fit.
[[nodiscard]] Dataset read_observations(const Models& models, const std::filesystem::path& path,
                                        const SeriesColumns& columns = {});

/// `bochner update`: returns the number of rows added for each table. A model that could no longer
/// forecast is an error, and stays unchanged.
std::vector<Grouped<std::size_t>> update_models(Models& models, const Dataset& observations,
                                                const PredictOptions& options = {});

/// `bochner backtest`: as `backtest`, with options and seasons resolved as by fit_models. The error
/// of a series is never thrown.
[[nodiscard]] std::vector<Grouped<Backtest>> backtest_tables(
    std::vector<Grouped<Table>> tables, const Settings& settings = {},
    std::optional<std::size_t> horizon = {}, int origin_count = BacktestOptions().origins);

/// Writes the output of `bochner backtest --json`.
void write_json(const Dataset& dataset, const std::vector<Grouped<Backtest>>& backtests,
                const Settings& settings, const WriteText& write);

}  // namespace BOCHNER_API bochner
