#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bochner/api.h"

namespace BOCHNER_API bochner {

/// A date, or a date and a time.
struct Instant {
  using Time = std::chrono::sys_time<std::chrono::microseconds>;
  /// Minutes east of UTC. A narrow type halves the memory that a column of dates takes.
  using Zone = std::chrono::duration<std::int16_t, std::ratio<60>>;

  /// Since 1970: in UTC if there is a zone, and otherwise as the clock showed it.
  Time time;
  /// The offset of the local clock at that moment.
  std::optional<Zone> zone = {};
  /// Stands for a whole month, so that even a lone date continues by months.
  bool month_only = false;

  /// What the local clock showed.
  [[nodiscard]] Time clock() const { return time + zone.value_or(Zone()); }

  bool operator==(const Instant&) const = default;
};

/// How to read a date like 01/02/03.
enum class DateOrder {
  /// As the whole column shows.
  automatic,
  dmy,
  mdy,
  ymd,
  /// x holds no dates: 19850131 is a number, and a year does not join a month.
  none
};

[[nodiscard]] std::string_view to_string(DateOrder order);

/// How dates map to x, which counts days from 1970-01-01.
struct Calendar {
  /// The mean Gregorian month, which is the length of every month when `day_of_month` is set.
  static constexpr double days_per_month = 30.436875;
  static constexpr int month_end = 31;
  static constexpr int every_weekday = 0b1111111;

  /// 0 if x counts true days. Otherwise this day of each month (the last, in a shorter month) lies
  /// at a whole multiple of `days_per_month`, and other dates lie in proportion between.
  int day_of_month = 0;
  /// The dates of the data, and of a horizon, are `time_of_day` plus a multiple of `resolution`:
  /// a day, a second, a millisecond or a microsecond.
  std::chrono::microseconds time_of_day{0};
  std::chrono::microseconds resolution = std::chrono::days{1};
  /// The offset from UTC in which dates print. Without one, clock times are taken as written.
  std::optional<std::chrono::minutes> zone = {};
  /// The working days, as bits from Monday (1) to Sunday (64). If some are left out, the others
  /// share the week's 7 days evenly, so that Monday to Friday are steps of 1.4. Other dates lie in
  /// proportion between. With a `day_of_month` of 1 or `month_end`, they only move that day to the
  /// month's first or last working day.
  int weekdays = every_weekday;

  bool operator==(const Calendar&) const = default;
};

/// Values of x, each with the text that stands for it in output.
struct Points {
  std::vector<double> x;
  std::vector<std::string> labels;
  /// One column for each regressor that was asked for.
  std::vector<std::vector<double>> regressors = {};
};

/// What x means: plain numbers, or dates.
struct Axis {
  static constexpr std::size_t max_horizon = 1'000'000;

  /// The heading of x's column, or empty.
  std::string name = {};
  std::optional<Calendar> calendar = {};
  /// The headings of the series' regressors, or empty.
  std::vector<std::string> regressors = {};
  /// How the data wrote dates like 01/02/03, which settles how later ones are read.
  DateOrder date_order = DateOrder::automatic;

  /// The axis on which these instants, in any order, are most evenly spaced; `to_x` then gives
  /// their x. With `true_days`, neither months nor working days become even steps. Throws
  /// InputError if there are none, if only some have a zone, or if one is outside the years 0 to
  /// 9999.
  [[nodiscard]] static Axis for_instants(std::span<const Instant> instants, std::string name = {},
                                         bool true_days = false);
  /// An instant without a zone is read in the calendar's. These two throw InputError without a
  /// calendar, or outside the years 0 to 9999.
  [[nodiscard]] std::vector<double> to_x(std::span<const Instant> instants) const;
  /// The instants that `format` prints, in the calendar's zone.
  [[nodiscard]] std::vector<Instant> to_instants(std::span<const double> x) const;

  /// The x of a number or, with a calendar, of a date. Throws InputError.
  [[nodiscard]] double parse(std::string_view text) const;
  /// A positive length of x. With a calendar it may end in a unit: s, min, h, d, w, mo or y.
  /// Throws InputError.
  [[nodiscard]] double parse_period(std::string_view text) const;

  /// A length of x for people to read: with a calendar, in a fitting unit, like "12.42 hours".
  [[nodiscard]] std::string format_period(double length) const;

  /// The usual step of sorted x for people to read, like "7 days". Throws InputError if x is empty.
  [[nodiscard]] std::string format_step(const std::vector<double>& x) const;

  /// The shortest text that reads back as x, or an ISO 8601 date. Throws InputError for a date
  /// outside the years 0 to 9999.
  [[nodiscard]] std::string format(double x) const;
  [[nodiscard]] Points label(std::vector<double> x) const;

  /// Continues sorted x by its usual steps; by default a fifth as many as it has points,
  /// from 1 to 1,000. Throws InputError unless there are from 1 to `max_horizon` steps.
  [[nodiscard]] Points horizon(const std::vector<double>& x,
                               std::optional<std::size_t> steps = {}) const;

  /// The steps that are missing between the ends of sorted x. Throws InputError unless x has
  /// usual steps.
  [[nodiscard]] Points gaps(const std::vector<double>& x) const;
  /// With a calendar, those of the day, the week and the year that are at least two steps of sorted
  /// x long, and that x covers twice.
  [[nodiscard]] std::vector<double> seasons(const std::vector<double>& x) const;

  bool operator==(const Axis&) const = default;
};

}  // namespace BOCHNER_API bochner
