#include "bochner/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "bochner/error.hpp"
#include "core/floating_point.hpp"
#include "core/text.hpp"
#include "data/cadence.hpp"
#include "data/calendar.hpp"

namespace bochner {
namespace {

struct Unit {
  std::string_view symbol, name;
  double days;
  /// The count from which a length reads best in this unit; 0 for never.
  double least_shown;
};

constexpr double days_per_year = 12 * Calendar::days_per_month;
constexpr std::array period_units = {Unit{"s", "seconds", 1.0 / 86400, 0},
                                     Unit{"min", "minutes", 1.0 / 1440, 2},
                                     Unit{"h", "hours", 1.0 / 24, 1.5},
                                     Unit{"d", "days", 1, 1.5},
                                     Unit{"w", "weeks", 7, 0},
                                     Unit{"mo", "months", Calendar::days_per_month, 0},
                                     Unit{"y", "years", days_per_year, 1.5}};

const Calendar& checked_calendar(const Axis& axis) {
  if (!axis.calendar) {
    throw InputError("x must hold numbers, not dates");
  }
  check(*axis.calendar);
  return *axis.calendar;
}

}  // namespace

std::string_view to_string(DateOrder order) {
  constexpr std::array names = {"auto", "dmy", "mdy", "ymd", "none"};
  return names.at(static_cast<std::size_t>(order));
}

Axis Axis::for_instants(std::span<const Instant> instants, std::string name, bool true_days) {
  return {std::move(name), calendar_for(instants, true_days)};
}

std::vector<double> Axis::to_x(std::span<const Instant> instants) const {
  const DefaultFloatingPoint floating_point;
  return x_of(checked_calendar(*this), instants);
}

std::vector<Instant> Axis::to_instants(std::span<const double> x) const {
  const DefaultFloatingPoint floating_point;
  const Calendar& dates = checked_calendar(*this);
  std::vector<Instant> instants(x.size());
  std::ranges::transform(x, instants.begin(), [&](double at) { return instant_of(dates, at); });
  return instants;
}

double Axis::parse_period(std::string_view text) const {
  const DefaultFloatingPoint floating_point;
  std::optional<double> length = parse_number(text);
  for (const Unit& unit : period_units) {
    if (calendar && text.ends_with(unit.symbol)) {
      const auto count = parse_number(text.substr(0, text.size() - unit.symbol.size()));
      length = count.value_or(0) * unit.days;
    }
  }
  if (!length || *length <= 0 || !std::isfinite(*length)) {
    throw InputError(fmt::format(
        "{} is not a positive number {}", excerpt(text),
        calendar ? "of days, or of s, min, h, d, w, mo or y" : "(a unit needs dates for x)"));
  }
  return *length;
}

std::string Axis::format_period(double length) const {
  const DefaultFloatingPoint floating_point;
  if (!calendar) {
    return fmt::format("{:.6g}", length);
  }
  Unit best = period_units[0];
  for (const Unit& unit : period_units) {
    const double least = unit.symbol == "mo" && calendar->day_of_month != 0 ? 1 : unit.least_shown;
    best = least > 0 && length >= least * unit.days ? unit : best;
  }
  return fmt::format("{:.4g} {}", length / best.days, best.name);
}

std::string Axis::format_step(const std::vector<double>& x) const {
  const DefaultFloatingPoint floating_point;
  if (x.empty()) {
    throw InputError("x is empty, so it has no step");
  }
  return Cadence(calendar, x).describe();
}

std::string Axis::format(double x) const {
  const DefaultFloatingPoint floating_point;
  return calendar ? format_date(*calendar, x) : fmt::to_string(x);
}

Points Axis::label(std::vector<double> x) const {
  std::vector<std::string> labels(x.size());
  std::ranges::transform(x, labels.begin(), [&](double value) { return format(value); });
  return {std::move(x), std::move(labels)};
}

Points Axis::horizon(const std::vector<double>& x, std::optional<std::size_t> steps) const {
  const DefaultFloatingPoint floating_point;
  const std::size_t count = steps.value_or(std::clamp<std::size_t>(x.size() / 5, 1, 1000));
  if (count < 1 || count > max_horizon) {
    throw InputError(fmt::format("the horizon must be from 1 to {} steps", max_horizon));
  }
  if (x.empty()) {
    throw InputError("there is no x to continue");
  }
  return label(Cadence(calendar, x).ahead(count));
}

Points Axis::gaps(const std::vector<double>& x) const {
  const DefaultFloatingPoint floating_point;
  if (x.empty()) {
    throw InputError("there is no x to fill");
  }
  return label(Cadence(calendar, x).missing());
}

std::vector<double> Axis::seasons(const std::vector<double>& x) const {
  const DefaultFloatingPoint floating_point;
  if (!calendar || x.empty()) {
    return {};
  }
  constexpr double nearly_two = 1.999;
  const double step = Cadence(calendar, x).step();
  std::vector<double> periods = {1, 7, days_per_year};
  std::erase_if(periods, [&](double period) {
    return period < nearly_two * step || x.back() - x.front() + step < nearly_two * period;
  });
  return periods;
}

}  // namespace bochner
