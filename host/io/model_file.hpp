#pragma once

#include <span>
#include <string_view>

#include "bochner/model.hpp"
#include "bochner/output.hpp"
#include "io/json_writer.hpp"

namespace bochner {

struct NamedModel {
  std::string_view group;
  const Model* model;
};

/// Writes the content of model.json. `threads` is ComputeOptions::threads.
void write_model_file(const SeriesColumns& columns, std::span<const NamedModel> models, int threads,
                      const WriteText& write);

/// Adds the member "rivals", which model.json and summary.json share.
void add_rivals(JsonWriter& json, std::span<const Rival> rivals);

}  // namespace bochner
