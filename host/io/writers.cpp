// Output that is mostly numbers. Each is printed in the shortest form that reads back the same.
#include <fmt/format.h>

#include <algorithm>

#include "bochner/batch.hpp"
#include "bochner/error.hpp"
#include "bochner/output.hpp"
#include "core/floating_point.hpp"
#include "core/text.hpp"
#include "io/json_writer.hpp"
#include "kernel/term_table.hpp"

namespace bochner {
namespace {

void put(std::string& out, std::string_view text) { out += text; }

void put(std::string& out, double value) { append_number(out, value); }

void put(std::string& out, std::span<const double> values) {
  out += '[';
  for (std::size_t i = 0; i < values.size(); ++i) {
    out += i == 0 ? "" : ",";
    put(out, values[i]);
  }
  out += ']';
}

template <class... Pieces>
void append(std::string& out, const Pieces&... pieces) {
  (put(out, pieces), ...);
}

enum class Fixed { include, omit };

/// Parameters, or their gradient, which has the same shape without the fixed fields.
void put_set(std::string& out, const Kernel& kernel, std::span<const double> values, Fixed fixed) {
  append(out, R"({"mean":)", values[Kernel::mean_index], R"(,"noise_variance":)",
         values[Kernel::noise_index], R"(,"terms":[)");
  auto field = kernel.fields().begin();
  for (std::size_t t = 0; t < kernel.terms().size(); ++t) {
    const Term& term = kernel.terms()[t];
    const std::string_view key = get_order_key(order_of(term.type));
    out += t == 0 ? "{" : ",{";
    if (fixed == Fixed::include) {
      append(out, R"("type":")", term.type, "\",");
    }
    if (fixed == Fixed::include && !key.empty()) {
      append(out, "\"", key, "\":", static_cast<double>(term.order), ",");
    }
    if (fixed == Fixed::include && has_centre_and_scale(order_of(term.type))) {
      append(out, R"("centre":)", term.centre, R"(,"scale":)", term.scale, ",");
    }
    for (; field != kernel.fields().end() && field->term == t; ++field) {
      append(out, "\"", field->name, "\":");
      if (field->is_array) {
        append(out, values.subspan(field->offset, field->size), ",");
      } else {
        append(out, values[field->offset], ",");
      }
    }
    out.back() = '}';
  }
  out += "]}";
}

void put_result(std::string& out, const Kernel& kernel, const GroupResult& result, std::size_t i) {
  const Evaluations& batch = result.evaluations;
  const bool ok = batch.status[i] == Status::ok;
  append(out, R"({"status":")", to_string(batch.status[i]), R"(","nll":)", batch.nll[i],
         R"(,"gradient":)");
  if (ok) {
    const std::size_t size = kernel.parameter_count();
    put_set(out, kernel, std::span(batch.gradient).subspan(i * size, size), Fixed::omit);
  } else {
    out += "null";
  }
  append(out, R"(,"device":")", to_string(result.device), R"(","solver":")",
         to_string(batch.solver[i]), "\"");
  if (!result.posteriors.empty()) {
    const auto& [mean, variance] = result.posteriors[i];
    if (ok) {
      append(out, R"(,"mean":)", mean, R"(,"variance":)", variance);
    } else {
      out += R"(,"mean":null,"variance":null)";
    }
  }
  out += '}';
}

void check_made_at(const Points& at, const std::vector<double>& values) {
  if (at.labels.size() != values.size()) {
    throw InputError("the forecast was not made at these points");
  }
}

std::string text_cell(std::string_view text) {
  const bool formula =
      text.find_first_of("=+-@") == text.find_first_not_of(" \t\r\n") && !text.empty();
  std::string cell = formula && !parse_number(text) ? "'" : "";
  for (const char c : text) {
    cell.append(c == '"' ? 2 : 1, c);
  }
  return cell.find_first_of(",;\" \t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace

std::string to_json(const Parameters& parameters) {
  const DefaultFloatingPoint floating_point;
  std::string out;
  put_set(out, parameters.kernel, parameters.values, Fixed::include);
  return out;
}

void write_json(const Batch& batch, std::span<const GroupResult> results,
                const std::function<void(std::string_view)>& write) {
  const DefaultFloatingPoint floating_point;
  constexpr std::size_t bytes_per_write = 1 << 16;
  std::string out = batch.is_list ? "[\n" : "";
  for (std::size_t set = 0; set < batch.sets.size(); ++set) {
    const auto [group, index] = batch.sets[set];
    put_result(out, batch.groups[group].kernel, results[group], index);
    out += set + 1 < batch.sets.size() ? ",\n" : "\n";
    if (out.size() >= bytes_per_write) {
      write(out);
      out.clear();
    }
  }
  out += batch.is_list ? "]\n" : "";
  write(out);
}

std::string to_csv(const Points& at, const Forecast& forecast) {
  const DefaultFloatingPoint floating_point;
  check_made_at(at, forecast.mean);
  std::string out = "x,mean,median,sd,lower,upper\n";
  for (std::size_t i = 0; i < at.labels.size(); ++i) {
    append(out, at.labels[i], ",", forecast.mean[i], ",", forecast.median[i], ",", forecast.sd[i],
           ",", forecast.lower[i], ",", forecast.upper[i], "\n");
  }
  return out;
}

std::string to_csv(const Points& at, const Paths& paths) {
  const DefaultFloatingPoint floating_point;
  std::string out = "x";
  for (std::size_t p = 0; p < paths.size(); ++p) {
    check_made_at(at, paths[p]);
    out += fmt::format(",path_{}", p + 1);
  }
  for (std::size_t i = 0; i < at.labels.size(); ++i) {
    append(out, "\n", at.labels[i]);
    for (const std::vector<double>& path : paths) {
      append(out, ",", path[i]);
    }
  }
  return out + '\n';
}

std::string to_csv(const Points& at, const Decomposition& parts) {
  const DefaultFloatingPoint floating_point;
  check_made_at(at, parts.trend);
  std::string out = "x,part,period,value\n";
  for (std::size_t i = 0; i < at.labels.size(); ++i) {
    append(out, at.labels[i], ",trend,,", parts.trend[i], "\n");
    for (const auto& [period, values] : parts.cycles) {
      append(out, at.labels[i], ",cycle,", period, ",", values[i], "\n");
    }
    if (!parts.regressors.empty()) {
      append(out, at.labels[i], ",regressors,,", parts.regressors[i], "\n");
    }
    append(out, at.labels[i], ",rest,,", parts.rest[i], "\n");
  }
  return out;
}

std::string to_csv(const Points& at, const std::vector<Curve>& curves) {
  const DefaultFloatingPoint floating_point;
  std::string out = "x,component,amplitude,frequency,bandwidth\n";
  for (const auto& [component, amplitude, frequency, bandwidth] : curves) {
    check_made_at(at, amplitude);
    for (std::size_t i = 0; i < at.labels.size(); ++i) {
      append(out, at.labels[i], ",", static_cast<double>(component + 1), ",", amplitude[i], ",",
             frequency[i], ",", bandwidth[i], "\n");
    }
  }
  return out;
}

std::string to_csv(const Spectrum& spectrum) {
  const DefaultFloatingPoint floating_point;
  std::string out = "frequency,density\n";
  for (std::size_t i = 0; i < spectrum.frequency.size(); ++i) {
    append(out, spectrum.frequency[i], ",", spectrum.density[i], "\n");
  }
  return out;
}

void append_group(std::string& all, std::string_view group, std::string_view csv) {
  const DefaultFloatingPoint floating_point;
  const auto take_line = [&] {
    const std::string_view line = csv.substr(0, std::min(csv.find('\n'), csv.size() - 1) + 1);
    csv.remove_prefix(line.size());
    return line;
  };
  const std::string_view header = take_line();
  if (all.empty()) {
    append(all, "group,", header);
  }
  const std::string cell = text_cell(group);
  while (!csv.empty()) {
    append(all, cell, ",", take_line());
  }
}

}  // namespace bochner
