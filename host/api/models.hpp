// The one path from tables and settings to fitted models.
#pragma once

#include <cstddef>
#include <vector>

#include "bochner/fitted.hpp"
#include "io/json_writer.hpp"

namespace bochner {

/// The arguments of fit_many or backtest, and for each series the index of its table.
struct FitInputs {
  FitOptions options;
  std::vector<std::size_t> table_indices = {};
  std::vector<Series> series = {};
  std::vector<std::vector<double>> seasons = {};
};

/// Moves the observed rows out of each valid table. An invalid table gets an error, which is thrown
/// unless `is_grouped`.
FitInputs take_fit_inputs(std::vector<Grouped<Table>>& tables, const Settings& settings,
                          bool is_grouped);

/// As fit_models, but Fitted::effects is empty, and only the model holds the ensemble. Names and
/// errors of `tables` are preserved.
std::vector<Grouped<Fitted>> fit_tables(std::vector<Grouped<Table>> tables,
                                        const Settings& settings, bool is_grouped);

/// Adds the members of a series' object in summary.json.
void add_summary_members(JsonWriter& json, const Fitted& fitted);

}  // namespace bochner
