#include "bochner/kernel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <locale>

#include "bochner/error.hpp"
#include "core/floating_point.hpp"
#include "kernel/periodic_components.hpp"
#include "kernel/term_table.hpp"
#include "kernel/terms/registry.hpp"

namespace bochner {
namespace {

std::vector<TermInfo> list_terms() {
  std::vector<TermInfo> table;
  for (int kind = 0; kind < AllTerms::size; ++kind) {
    AllTerms::visit(kind, [&]<class T>(T /*term*/) {
      static_assert(T::fields[0].name == (is_periodic_order(T::order) ? "weight" : "variance"),
                    "the search and the ensemble deactivate a term through this field");
      table.push_back({kind, T::name, T::order, T::fields, T::envelope, &T::get_component_count,
                       &T::get_basis_size, &T::evaluate_basis});
    });
  }
  return table;
}

struct OrderInfo {
  std::string_view placeholder, description;
  int max_order;
};

OrderInfo get_order_info(Order order) {
  switch (order) {
    case Order::components:
      return {"(Q)", "number of components", Kernel::max_components};
    case Order::drifting:
      return {"(Q)", "number of components", Kernel::max_drifting};
    case Order::harmonics:
      return {"(H)", "number of harmonics", Kernel::max_harmonics};
    case Order::degree:
      return {"(d)", "degree", Kernel::max_degree};
    case Order::regressor:
      return {"(r)", "regressor number", Kernel::max_regressors};
    case Order::none:
      break;
  }
  return {};
}

std::string format_usage(const TermInfo& info) {
  return fmt::format("{}{}", info.name, get_order_info(info.order).placeholder);
}

void check_term(const Term& term, const TermInfo& info) {
  if (info.order == Order::none) {
    if (term.order != 0) {
      throw InputError(fmt::format("the kernel term {} takes no number", info.name));
    }
    return;
  }
  const bool allows_automatic = info.order == Order::components;
  const int max_order = get_order_info(info.order).max_order;
  if ((term.order < 1 || term.order > max_order) &&
      !(allows_automatic && term.order == Term::automatic)) {
    throw InputError(fmt::format("the kernel term {} needs a {} from 1 to {}", format_usage(info),
                                 get_order_info(info.order).description, max_order));
  }
  if (!std::isfinite(term.centre) || !std::isfinite(term.scale) || term.scale < 0) {
    throw InputError(
        fmt::format("the kernel term {} needs a finite centre and a positive scale, got {} and {}",
                    format_usage(info), term.centre, term.scale));
  }
}

std::string_view trim_whitespace(std::string_view text) {
  constexpr std::string_view whitespace = " \t";
  text.remove_prefix(std::min(text.find_first_not_of(whitespace), text.size()));
  return text.substr(0, text.find_last_not_of(whitespace) + 1);
}

Term parse_term(std::string_view text, std::string_view kernel_text) {
  const auto make_syntax_error = [&] {
    return InputError(fmt::format(
        "cannot read the kernel {:?}: write a sum such as sm(10)+poly(2)+rbf", kernel_text));
  };
  const std::size_t open_position = text.find('(');
  Term term{std::string(trim_whitespace(text.substr(0, open_position)))};
  std::ranges::transform(term.type, term.type.begin(),
                         [](char c) { return std::tolower(c, std::locale::classic()); });
  if (term.type.empty() || (open_position != std::string_view::npos && text.back() != ')')) {
    throw make_syntax_error();
  }
  if (open_position != std::string_view::npos) {
    const std::string_view number =
        trim_whitespace(text.substr(open_position + 1, text.size() - open_position - 2));
    const char* end = number.data() + number.size();
    if (number == "auto") {
      term.order = Term::automatic;
    } else if (number.empty() || std::from_chars(number.data(), end, term.order).ptr != end) {
      throw make_syntax_error();
    } else if (term.order <= 0) {  // Must not be read as no order or as "auto".
      term.order = std::numeric_limits<int>::max();
    }
  }
  return term;
}

}  // namespace

std::string format_known_terms() {
  const std::vector<TermInfo> table = list_terms();
  std::vector<std::string> usages(table.size());
  std::ranges::transform(table, usages.begin(), format_usage);
  return fmt::format("{}", fmt::join(usages, ", "));
}

const TermInfo& get_term_info(std::string_view type) {
  static const std::vector<TermInfo> table = list_terms();
  const auto info = std::ranges::find(table, type, &TermInfo::name);
  if (info == table.end()) {
    throw InputError(
        fmt::format("unknown kernel term {:?}: the terms are {}", type, format_known_terms()));
  }
  return *info;
}

std::span<const double> get_term_column(const Term& term, Inputs inputs) {
  if (order_of(term.type) != Order::regressor) {
    return inputs.x;
  }
  if (term.order > std::ssize(inputs.regressors)) {
    throw InputError(fmt::format("the kernel term {}({}) needs the values of regressor {}",
                                 term.type, term.order, term.order));
  }
  const std::vector<double>& column = inputs.regressors[term.order - 1];
  if (column.size() != inputs.size() ||
      !std::ranges::all_of(column, [](double value) { return std::isfinite(value); })) {
    throw InputError(fmt::format("regressor {} needs a finite value at each of the {} points",
                                 term.order, inputs.size()));
  }
  return column;
}

const Term* find_gsm_term(const Kernel& kernel) {
  const auto match = std::ranges::find(kernel.terms(), GeneralisedMixture::name, &Term::type);
  return match == kernel.terms().end() ? nullptr : &*match;
}

Order order_of(std::string_view type) { return get_term_info(type).order; }

Kernel::Kernel(std::vector<Term> terms) : terms_(std::move(terms)) {
  const DefaultFloatingPoint floating_point;
  if (terms_.empty() || terms_.size() > max_terms) {
    throw InputError(
        fmt::format("a kernel needs from 1 to {} terms, got {}", max_terms, terms_.size()));
  }
  std::size_t offset = noise_index + 1;
  for (std::size_t t = 0; t < terms_.size(); ++t) {
    const TermInfo& info = get_term_info(terms_[t].type);
    check_term(terms_[t], info);
    if (const Term* first = info.order == Order::drifting ? find_gsm_term(*this) : nullptr;
        first != nullptr &&
        (first->centre != terms_[t].centre || first->scale != terms_[t].scale)) {
      throw InputError("the gsm terms of a kernel must share one centre and one scale");
    }
    for (const FieldSpec& spec : info.fields) {
      const bool is_array = spec.per_order != 0;
      const std::size_t size = is_array ? spec.per_order * std::max(terms_[t].order, 0) : 1;
      fields_.push_back({t, spec.name, offset, size, is_array});
      offset += size;
    }
  }
}

Kernel Kernel::parse(std::string_view text) {
  std::vector<Term> terms;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find('+', begin), text.size());
    terms.push_back(parse_term(trim_whitespace(text.substr(begin, end - begin)), text));
    begin = end + 1;
  }
  return Kernel(std::move(terms));
}

std::string Kernel::to_string() const {
  std::vector<std::string> parts(terms_.size());
  std::ranges::transform(terms_, parts.begin(), [](const Term& term) {
    if (term.order == Term::automatic) {
      return term.type + "(auto)";
    }
    return term.order == 0 ? term.type : fmt::format("{}({})", term.type, term.order);
  });
  return fmt::format("{}", fmt::join(parts, "+"));
}

const Field& Kernel::field(std::size_t term, std::string_view name) const {
  const auto match = std::ranges::find_if(
      fields_, [&](const Field& field) { return field.term == term && field.name == name; });
  if (match == fields_.end()) {
    throw InputError(fmt::format("term {} of {} has no field {:?}", term + 1, to_string(), name));
  }
  return *match;
}

}  // namespace bochner
