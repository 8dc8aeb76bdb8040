// What lies behind the C interface's handles.
#pragma once

#include <atomic>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "bochner/fitted.hpp"
#include "boundary.hpp"

struct bochner_settings {
  bochner_settings() { settings.options().interrupt = &cancelled; }

  bochner::Settings settings;
  std::atomic<bool> cancelled = false;
};

struct bochner_series {
  /// Points at which to predict have no y.
  bochner::Table table;
};

struct bochner_table {
  struct Column {
    std::string name;
    std::vector<double> values;
  };
  /// There is at least one.
  std::vector<Column> columns;
};

struct bochner_model {
  std::variant<bochner::Model, bochner::Fitted> content;
};

namespace bochner::capi {

/// The defaults for null.
const Settings& get_settings(const bochner_settings* settings);

/// These throw InputError for null, and the second for a series without y.
const Model& get_model(const bochner_model* model);
const Table& get_observations(const bochner_series* series);

}  // namespace bochner::capi
