// model.json, whose layout docs/files.md gives.
#include "io/model_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "bochner/batch.hpp"
#include "bochner/error.hpp"
#include "core/floating_point.hpp"
#include "io/cells.hpp"
#include "io/dates.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "io/list_writer.hpp"

namespace bochner {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 2;

/// Copying or printing a document recurses, so depth must be bounded before it is read.
constexpr int deepest = 16;

constexpr std::array spelling_options = {std::pair("delimiter", &ReadOptions::delimiter),
                                         std::pair("decimal", &ReadOptions::usual_decimal)};

const Json& member(const Json& object, const char* name) {
  if (!object.contains(name)) {
    throw InputError(fmt::format("\"{}\" is missing", name));
  }
  return object[name];
}

/// The library would quietly turn fractions, booleans and huge values into integers.
template <class Integer>
Integer integer(const Json& object, const char* name) {
  const Json& value = member(object, name);
  if (!value.is_number_integer() ||
      std::abs(value.get<double>()) >= static_cast<double>(std::numeric_limits<Integer>::max())) {
    throw InputError(fmt::format("\"{}\" must be an integer with magnitude below {}, got {}", name,
                                 std::numeric_limits<Integer>::max(), excerpt(value.dump())));
  }
  return value.get<Integer>();
}

std::vector<double> numbers(const Json& object, const char* name) {
  const Json& values = member(object, name);
  if (!values.is_array() ||
      !std::ranges::all_of(values, [](const Json& value) { return value.is_number(); })) {
    throw InputError(fmt::format("\"{}\" must be an array of numbers", name));
  }
  return values.get<std::vector<double>>();
}

std::optional<Calendar> read_calendar(const Json& json) {
  if (json.is_null()) {
    return std::nullopt;
  }
  Calendar calendar{integer<int>(json, "day_of_month"),
                    std::chrono::microseconds(integer<std::int64_t>(json, "time_of_day_us")),
                    std::chrono::microseconds(integer<std::int64_t>(json, "resolution_us"))};
  if (!member(json, "zone_minutes").is_null()) {
    calendar.zone = std::chrono::minutes(integer<int>(json, "zone_minutes"));
  }
  calendar.weekdays = integer<int>(json, "weekdays");
  return calendar;
}

const Json& array(const Json& object, const char* name) {
  const Json& values = member(object, name);
  if (!values.is_array() || values.empty()) {
    throw InputError(fmt::format("\"{}\" must be an array that is not empty", name));
  }
  return values;
}

double number(const Json& object, const char* name) {
  if (!member(object, name).is_number()) {
    throw InputError(fmt::format("\"{}\" must be a number", name));
  }
  return object[name].get<double>();
}

std::string text(const Json& object, const char* name) {
  return member(object, name).get<std::string>();
}

Member read_member(const Json& json) {
  if (!member(json, "parameters").is_object()) {
    throw InputError("\"parameters\" must be one set of parameters");
  }
  auto [kernel, values] = std::move(parse_batch(json["parameters"].dump()).groups[0]);
  return {{std::move(kernel), std::move(values)}, number(json, "weight")};
}

/// A key that is left out where its list is empty.
template <class Value>
Value optional_list(const Json& object, const char* name) {
  return object.contains(name) ? object[name].get<Value>() : Value();
}

Uncertainty read_uncertainty(const Json& json) {
  const auto error = [&](const char* name) {
    return member(json, name).is_null() ? NAN : number(json, name);
  };
  Uncertainty uncertainty{error("weight"), error("frequency")};
  for (const Json& rival : member(json, "rivals")) {
    uncertainty.rivals.push_back({number(rival, "period"), number(rival, "nll_difference")});
  }
  return uncertainty;
}

Ensemble read_ensemble(const Json& json) {
  const std::string transform = text(json, "transform");
  if (transform != "none" && transform != "log") {
    throw InputError(R"("transform" must be "none" or "log")");
  }
  const Json& bands = member(json, "bands");
  const char* freedom = "degrees_of_freedom";
  Ensemble ensemble{transform == "log" ? Transform::log : Transform::none,
                    {},
                    {number(bands, "widening"),
                     member(bands, freedom).is_null() ? HUGE_VAL : number(bands, freedom)}};
  for (const Json& entry : array(json, "members")) {
    ensemble.members.push_back(read_member(entry));
  }
  for (const Json& entry : optional_list<Json>(json, "uncertainties")) {
    ensemble.uncertainties.push_back(read_uncertainty(entry));
  }
  return ensemble;
}

DateOrder read_date_order(const Json& axis) {
  if (!axis.contains("date_order")) {
    return DateOrder::automatic;
  }
  for (const DateOrder order : date_orders) {
    if (text(axis, "date_order") == to_string(order)) {
      return order;
    }
  }
  throw InputError(R"("date_order" must be "dmy", "mdy" or "ymd")");
}

Model read_model(const Json& json) {
  const Json& data = member(json, "data");
  const Json& axis = member(json, "axis");
  const Json& unused = member(json, "unused");
  if (!std::ranges::all_of(unused, &Json::is_number_unsigned)) {
    throw InputError("\"unused\" must be an array of non-negative integers");
  }
  return {{numbers(data, "x"), numbers(data, "y"), numbers(data, "yerr"),
           optional_list<std::vector<std::vector<double>>>(data, "regressors")},
          read_ensemble(json),
          {text(axis, "name"), read_calendar(member(axis, "calendar")),
           optional_list<std::vector<std::string>>(axis, "regressors"), read_date_order(axis)},
          unused.get<std::vector<std::size_t>>()};
}

Models read_models(const Json& json) {
  const int version = integer<int>(json, "format_version");
  if (version != format_version) {
    throw InputError(fmt::format(
        "its format_version is {}, but this bochner reads only {}: {}", version, format_version,
        version > format_version ? "use a newer one" : "fit the model again"));
  }
  const Json& columns = member(json, "columns");
  Models models{{text(columns, "x"), member(columns, "y").get<std::vector<std::string>>(),
                 text(columns, "yerr"), text(columns, "group")},
                {}};
  models.columns.options.missing = optional_list<std::vector<std::string>>(columns, "missing");
  models.columns.options.keep = optional_list<std::vector<double>>(columns, "keep");
  for (const auto& [name, option] : spelling_options) {
    models.columns.options.*option = optional_list<std::string>(columns, name)[0];
  }
  if (!models.columns.is_grouped()) {
    models.entries.push_back({"", read_model(json)});
    return models;
  }
  for (const Json& entry : array(json, "groups")) {
    const std::string group = text(entry, "group");
    models.entries.push_back(
        {group, in_context("group " + excerpt(group), [&] { return read_model(entry); })});
  }
  return models;
}

void add_axis_members(JsonWriter& json, const Axis& axis) {
  json.add("name", axis.name);
  if (const std::optional<Calendar>& calendar = axis.calendar) {
    json.add("calendar", [&] {
      json.add("day_of_month", calendar->day_of_month);
      json.add("time_of_day_us", calendar->time_of_day.count());
      json.add("resolution_us", calendar->resolution.count());
      json.add("zone_minutes", calendar->zone.transform([](auto zone) { return zone.count(); }));
      json.add("weekdays", calendar->weekdays);
    });
  } else {
    json.add("calendar", nullptr);
  }
  if (std::ranges::contains(date_orders, axis.date_order)) {
    json.add("date_order", to_string(axis.date_order));
  }
  if (!axis.regressors.empty()) {
    json.add("regressors", axis.regressors);
  }
}

void add_model_members(JsonWriter& json, const Model& model) {
  const Ensemble& ensemble = model.ensemble();
  json.add("axis", [&] { add_axis_members(json, model.axis()); });
  json.add("transform", ensemble.transform == Transform::log ? "log" : "none");
  json.add("bands", [&] {
    json.add("widening", ensemble.bands.widening);
    json.add("degrees_of_freedom", ensemble.bands.degrees_of_freedom);
  });
  json.add_objects("members", ensemble.members, [&](const Member& entry) {
    json.add("weight", entry.weight);
    json.add("parameters", RawJson{to_json(entry.parameters)});
  });
  if (!ensemble.uncertainties.empty()) {
    json.add_objects("uncertainties", ensemble.uncertainties, [&](const Uncertainty& uncertainty) {
      json.add("weight", uncertainty.weight);
      json.add("frequency", uncertainty.frequency);
      add_rivals(json, uncertainty.rivals);
    });
  }
  json.add("unused", model.unused());
  json.add("data", [&] {
    json.add("x", model.data().x);
    json.add("y", model.data().y);
    json.add("yerr", model.data().yerr);
    if (!model.data().regressors.empty()) {
      json.add("regressors", model.data().regressors);
    }
  });
}

void add_header_members(JsonWriter& json, const SeriesColumns& columns) {
  json.add("format_version", format_version);
  json.add("columns", [&] {
    json.add("x", columns.x);
    json.add("y", columns.y);
    json.add("yerr", columns.yerr);
    json.add("group", columns.group);
    json.add("missing", columns.options.missing);
    json.add("keep", columns.options.keep);
    for (const auto& [name, option] : spelling_options) {
      if (columns.options.*option != 0) {
        json.add(name, std::string{columns.options.*option});
      }
    }
  });
}

/// The parser's own hook for this takes a time that grows with the square of a list's length.
void check_depth(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quoted) {
      i += c == '\\' ? 1 : 0;
    } else if (c == ']' || c == '}') {
      depth = std::max(depth - 1, 0);
    } else if ((c == '[' || c == '{') && ++depth > deepest) {
      throw InputError("it is nested too deeply");
    }
    quoted = quoted != (c == '"');
  }
}

std::string format_model_file(const SeriesColumns& columns, std::span<const NamedModel> models) {
  std::string content;
  write_model_file(columns, models, 1, [&](std::string_view part) { content += part; });
  return content;
}

void save_model_file(const SeriesColumns& columns, std::span<const NamedModel> models,
                     const std::filesystem::path& path) {
  StagedFiles files;
  write_model_file(columns, models, 1, [&](std::string_view part) { files.append(path, part); });
  files.commit();
}

std::vector<NamedModel> get_named_models(const Models& models) {
  std::vector<NamedModel> named(models.entries.size());
  std::ranges::transform(models.entries, named.begin(), [](const Models::Entry& entry) {
    return NamedModel{entry.group, &entry.model};
  });
  return named;
}

}  // namespace

void add_rivals(JsonWriter& json, std::span<const Rival> rivals) {
  json.add_objects("rivals", rivals, [&](const Rival& rival) {
    json.add("period", rival.period);
    json.add("nll_difference", rival.nll_difference);
  });
}

void write_model_file(const SeriesColumns& columns, std::span<const NamedModel> models, int threads,
                      const WriteText& write) {
  const DefaultFloatingPoint floating_point;
  if (models.empty() || (models.size() > 1 && !columns.is_grouped())) {
    throw InputError("a file holds one model, or the models of a grouped selection");
  }
  JsonWriter header;
  std::string prefix = header.format_object([&] {
    add_header_members(header, columns);
    if (!columns.is_grouped()) {
      add_model_members(header, *models[0].model);
    }
  });
  if (!columns.is_grouped()) {
    write(prefix += '\n');
    return;
  }
  prefix.pop_back();  // The closing brace.
  prefix += R"(,"groups":[)";
  const auto format_entry = [&](std::size_t index) {
    JsonWriter json;
    return json.format_object([&] {
      json.add("group", models[index].group);
      add_model_members(json, *models[index].model);
    });
  };
  write_list(models.size(), {prefix, ",", "]}\n"}, threads, format_entry, write);
}

std::string Models::to_json() const { return format_model_file(columns, get_named_models(*this)); }

void Models::save(const std::filesystem::path& path) const {
  save_model_file(columns, get_named_models(*this), path);
}

Models Models::from_json(std::string_view text) {
  const DefaultFloatingPoint floating_point;
  check_depth(text);
  try {
    return read_models(Json::parse(text));
  } catch (const Json::exception& error) {
    throw InputError(describe_json_error(error));
  }
}

Models Models::load(const std::filesystem::path& path) {
  const DefaultFloatingPoint floating_point;
  const std::string content = read_file(path);
  return in_context(fmt::format("cannot load the model {}", path.string()),
                    [&] { return from_json(content); });
}

std::filesystem::path model_path(const std::filesystem::path& path) {
  const DefaultFloatingPoint floating_point;
  std::error_code unreadable;
  return is_directory(path, unreadable) ? path / model_file : path;
}

std::string Model::to_json() const {
  return format_model_file({}, std::array{NamedModel{"", this}});
}

void Model::save(const std::filesystem::path& path) const {
  save_model_file({}, std::array{NamedModel{"", this}}, path);
}

Model Model::load(const std::filesystem::path& path) {
  Models models = Models::load(path);
  if (models.entries.size() > 1) {
    throw InputError(fmt::format("{} holds the models of {} series, where one is needed",
                                 path.string(), models.entries.size()));
  }
  return std::move(models.entries[0].model);
}

}  // namespace bochner
