// Reads parameter sets straight from the parser's events: a document tree would cost more time
// than their likelihoods do, and many times the memory.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <tuple>

#include "bochner/batch.hpp"
#include "bochner/error.hpp"
#include "core/floating_point.hpp"
#include "io/cells.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "kernel/term_table.hpp"

namespace bochner {
namespace {

/// The numeric members of a JSON object, gathered before it is known which are wanted.
class Members {
 public:
  void clear() {
    members_.clear();
    numbers_.clear();
  }

  void open(const std::string& name, bool is_array) {
    if (std::ranges::contains(members_, name, &Member::name)) {
      throw InputError(fmt::format("{} is given twice", excerpt(name)));
    }
    members_.push_back({name, numbers_.size(), 0, is_array, false});
  }

  void add(double number) {
    numbers_.push_back(number);
    ++members_.back().size;
  }

  [[nodiscard]] std::size_t longest() const {
    return members_.empty() ? 0 : std::ranges::max(members_, {}, &Member::size).size;
  }

  /// The numbers of a member that must be an array of `size`, or else one bare number.
  std::span<const double> take(std::string_view name, std::optional<std::size_t> size = {}) {
    const auto member = std::ranges::find(members_, name, &Member::name);
    if (member == members_.end()) {
      throw InputError(fmt::format("\"{}\" is missing", name));
    }
    if (member->is_array != size.has_value() || member->size != size.value_or(1)) {
      throw InputError(size ? fmt::format("\"{}\" must be an array of length {}", name, *size)
                            : fmt::format("\"{}\" must be one number", name));
    }
    member->taken = true;
    return std::span(numbers_).subspan(member->offset, member->size);
  }

  void require_all_taken() const {
    const auto extra = std::ranges::find(members_, false, &Member::taken);
    if (extra != members_.end()) {
      throw InputError(fmt::format("there is no field {}", excerpt(extra->name)));
    }
  }

 private:
  struct Member {
    std::string name;
    std::size_t offset, size;
    bool is_array, taken;
  };
  std::vector<Member> members_;
  std::vector<double> numbers_;
};

struct RawTerm {
  std::string type;
  Members members;

  Term structure() {
    if (type.empty()) {
      throw InputError("a term has no \"type\"");
    }
    Term term{type};
    const TermInfo& info = get_term_info(type);
    if (const int most = std::ranges::max(info.fields, {}, &FieldSpec::per_order).per_order) {
      term.order = static_cast<int>(std::min<std::size_t>(members.longest() / most, 1 << 30));
    } else if (const std::string_view key = get_order_key(info.order); !key.empty()) {
      // Kernel refuses an order of 0, and says what it may be.
      const double order = members.take(key)[0];
      term.order = order == std::rint(order) && std::abs(order) < 1e9 ? static_cast<int>(order) : 0;
    }
    if (has_centre_and_scale(info.order)) {
      term.centre = members.take("centre")[0];
      term.scale = members.take("scale")[0];
      if (!(std::isfinite(term.centre) && term.scale > 0)) {
        throw InputError(fmt::format("{} needs a finite centre and a positive scale", type));
      }
    }
    return term;
  }
};

struct ByStructure {
  bool operator()(const std::vector<Term>& a, const std::vector<Term>& b) const {
    const auto key = [](const Term& t) { return std::tie(t.type, t.order, t.centre, t.scale); };
    return std::ranges::lexicographical_compare(a, b, {}, key, key);
  }
};

/// The JSON library's SAX interface. Every fault throws InputError.
class Reader {
 public:
  Batch batch;

  bool null() { return number(NAN); }
  bool number_integer(std::int64_t value) { return number(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) { return number(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) { return number(value); }
  bool boolean(bool /*value*/) { refuse("true or false"); }
  bool binary(nlohmann::json::binary_t& /*value*/) { refuse("binary data"); }

  bool key(std::string& name) {
    key_ = name;
    return true;
  }

  bool string(std::string& text) {
    if (inside_ != Inside::term || key_ != "type" || !term().type.empty()) {
      refuse("a string");
    }
    term().type = text;
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    if (inside_ == Inside::file || inside_ == Inside::list) {
      set_.clear();
      term_count_ = 0;
      inside_ = Inside::set;
    } else if (inside_ == Inside::terms && term_count_ < terms_.size()) {
      ++term_count_;
      term().type.clear();
      term().members.clear();
      inside_ = Inside::term;
    } else {
      refuse("an object");
    }
    return true;
  }

  bool end_object() {
    if (inside_ == Inside::set) {
      finish_set();
    }
    inside_ = inside_ == Inside::set ? Inside::list : Inside::terms;
    return true;
  }

  bool start_array(std::size_t /*size*/) {
    if (inside_ == Inside::file) {
      batch.is_list = true;
      inside_ = Inside::list;
    } else if (inside_ == Inside::set && key_ == "terms" && term_count_ == 0) {
      inside_ = Inside::terms;
    } else if (inside_ == Inside::term) {
      term().members.open(key_, true);
      inside_ = Inside::field;
    } else {
      refuse("an array");
    }
    return true;
  }

  bool end_array() {
    inside_ = inside_ == Inside::field ? Inside::term : Inside::set;
    return true;
  }

  static bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                          const std::exception& error) {
    throw InputError(describe_json_error(error));
  }

 private:
  enum class Inside { file, list, set, terms, term, field };

  RawTerm& term() { return terms_[term_count_ - 1]; }

  [[noreturn]] void refuse(std::string_view found) const {
    if (inside_ == Inside::file || inside_ == Inside::list) {
      throw InputError(fmt::format("a parameter set must be an object, not {}", found));
    }
    if (inside_ == Inside::terms) {
      throw InputError(fmt::format("\"terms\" must hold from 1 to {} objects", Kernel::max_terms));
    }
    throw InputError(fmt::format("{} cannot hold {}", excerpt(key_), found));
  }

  bool number(double value) {
    if (inside_ == Inside::field) {
      term().members.add(value);
    } else if (inside_ == Inside::set || inside_ == Inside::term) {
      Members& members = inside_ == Inside::set ? set_ : term().members;
      members.open(key_, false);
      members.add(value);
    } else {
      refuse("a number or null");
    }
    return true;
  }

  std::size_t find_group() {
    structure_.clear();
    for (RawTerm& raw : std::span(terms_).first(term_count_)) {
      structure_.push_back(raw.structure());
    }
    const auto [entry, is_new] = groups_.try_emplace(structure_, batch.groups.size());
    if (is_new) {
      batch.groups.push_back({Kernel(structure_), {}});
    }
    return entry->second;
  }

  void finish_set() {
    const std::size_t group = find_group();
    auto& [kernel, values] = batch.groups[group];
    const std::size_t index = values.size() / kernel.parameter_count();
    values.push_back(set_.take("mean")[0]);
    values.push_back(set_.take("noise_variance")[0]);
    set_.require_all_taken();
    for (const Field& field : kernel.fields()) {
      RawTerm& raw = terms_[field.term];
      const auto numbers =
          raw.members.take(field.name, field.is_array ? std::optional(field.size) : std::nullopt);
      values.insert(values.end(), numbers.begin(), numbers.end());
    }
    for (const RawTerm& raw : std::span(terms_).first(term_count_)) {
      raw.members.require_all_taken();
    }
    batch.sets.push_back({group, index});
  }

  Inside inside_ = Inside::file;
  std::string key_;
  Members set_;
  std::array<RawTerm, Kernel::max_terms> terms_;
  std::size_t term_count_ = 0;
  std::vector<Term> structure_;
  std::map<std::vector<Term>, std::size_t, ByStructure> groups_;
};

/// Python writes these words, which are not JSON. No field or term has one in its name.
void replace_non_finite(std::string& text) {
  for (const std::string_view word : {"Infinity", "NaN"}) {
    std::string replaced;
    std::size_t done = 0;
    for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, done)) {
      const std::size_t sign = at > done && text[at - 1] == '-' ? 1 : 0;
      replaced.append(text, done, at - sign - done).append("null");
      done = at + word.size();
    }
    if (done > 0) {
      text = std::move(replaced.append(text, done));
    }
  }
}

}  // namespace

std::string describe_json_error(const std::exception& error) {
  std::string_view message = error.what();
  message.remove_prefix(message.find(']') + 2);
  return std::string(message.substr(0, std::min<std::size_t>(message.find("; last read"), 200)));
}

Batch parse_batch(std::string text) {
  const DefaultFloatingPoint floating_point;
  replace_non_finite(text);
  Reader reader;
  try {
    nlohmann::json::sax_parse(text, &reader);
  } catch (const InputError& error) {
    if (reader.batch.is_list) {
      throw InputError(fmt::format("set {}: {}", reader.batch.sets.size() + 1, error.what()));
    }
    throw;
  }
  return std::move(reader.batch);
}

Batch read_batch(const std::filesystem::path& path) {
  const DefaultFloatingPoint floating_point;
  std::string text = read_file(path);
  return in_context(path.string(), [&] { return parse_batch(std::move(text)); });
}

}  // namespace bochner
