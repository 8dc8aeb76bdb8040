#include "data/calendar.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "bochner/error.hpp"

namespace bochner {
namespace {

namespace chrono = std::chrono;
using namespace std::chrono_literals;
using Duration = chrono::microseconds;
using ClockTime = Instant::Time;

constexpr Duration one_day = chrono::days(1);
constexpr std::array<Duration, 4> resolutions = {one_day, 1s, 1ms, 1us};
constexpr int days_per_week = 7;
constexpr int monday_to_friday = 0b0011111;

chrono::year_month_day date_of(ClockTime time) { return chrono::floor<chrono::days>(time); }

Duration time_of_day(ClockTime time) { return time - chrono::floor<chrono::days>(time); }

/// One correctly rounded division, so that evenly spaced times stay on a grid.
double ratio(Duration part, Duration whole) {
  return static_cast<double>(part.count()) / static_cast<double>(whole.count());
}

[[noreturn]] void refuse_year() {
  throw InputError("a date would fall outside the years 0 to 9999");
}

void check_year(ClockTime time) {
  if (time < chrono::sys_days(0y / 1 / 1) || time >= chrono::sys_days(10000y / 1 / 1)) {
    refuse_year();
  }
}

/// What the calendar's own clock shows at that moment.
ClockTime local_time(const Calendar& calendar, const Instant& instant) {
  return calendar.zone && instant.zone ? instant.time + *calendar.zone : instant.clock();
}

/// Where x = 0 on the calendar's clock, if x counts true days.
ClockTime origin(const Calendar& calendar) { return ClockTime(calendar.zone.value_or(0min)); }

int day_number(ClockTime time) {
  return static_cast<int>(chrono::floor<chrono::days>(time).time_since_epoch().count());
}

int floor_divide(int a, int b) { return a / b - (a % b < 0 ? 1 : 0); }

int weekday_bit(int day) {
  return 1 << (chrono::weekday(chrono::sys_days(chrono::days(day))).iso_encoding() - 1);
}

int days_worked(int weekdays) { return std::popcount(static_cast<unsigned>(weekdays)); }

/// The working days from 1970-01-01 up to, but without, this day.
int worked_before(int weekdays, int day) {
  const int weeks = floor_divide(day, days_per_week);
  int count = weeks * days_worked(weekdays);
  for (int earlier = weeks * days_per_week; earlier < day; ++earlier) {
    count += (weekdays & weekday_bit(earlier)) != 0 ? 1 : 0;
  }
  return count;
}

/// The moment at which x is a whole number of months or working days.
ClockTime anchor(const Calendar& calendar, int units) {
  if (calendar.day_of_month != 0) {
    chrono::sys_days day = day_in(first_month + chrono::months(units), calendar.day_of_month);
    while ((calendar.weekdays & weekday_bit(day_number(day))) == 0) {
      day += chrono::days(calendar.day_of_month == 1 ? 1 : -1);
    }
    return day + calendar.time_of_day;
  }
  const int weeks = floor_divide(units, days_worked(calendar.weekdays));
  int day = weeks * days_per_week - 1;
  for (int left = units - weeks * days_worked(calendar.weekdays); left >= 0;) {
    left -= (calendar.weekdays & weekday_bit(++day)) != 0 ? 1 : 0;
  }
  return chrono::sys_days(chrono::days(day)) + calendar.time_of_day;
}

/// The day of the month that all the dates share, or 0.
int shared_day(std::span<const Instant> instants) {
  const auto all_fall_on = [&](int day) {
    return std::ranges::all_of(instants, [&](const Instant& instant) {
      const auto date = date_of(instant.clock());
      return date == day_in(date.year() / date.month(), day);
    });
  };
  const bool one_date = std::ranges::all_of(instants, [&](const Instant& instant) {
    return instant.clock() == instants[0].clock() && !instant.month_only;
  });
  for (int day = one_date ? 0 : Calendar::month_end; day > 0; --day) {
    if (all_fall_on(day)) {
      return day;
    }
  }
  return 0;
}

/// The calendar of months that the dates keep to, give or take a few days and a few strays: one of
/// first or last working days, or of some day of the month.
std::optional<Calendar> near_months(std::span<const Instant> instants, Calendar calendar) {
  const auto [first, last] = std::ranges::minmax(instants, {}, &Instant::time);
  const auto span = chrono::floor<chrono::days>(last.time - first.time).count();
  if (span <= 50 || std::cmp_greater(instants.size(), span)) {
    return std::nullopt;
  }
  std::vector<ClockTime> times(instants.size());
  std::ranges::transform(instants, times.begin(), [&](auto& i) { return local_time(calendar, i); });
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  const std::size_t most_strays =
      times.size() < 6 ? 0 : std::max<std::size_t>(times.size() / 10, 1);
  std::size_t crowded = 0;
  int finest = 0;
  for (std::size_t i = 1; i < times.size(); ++i) {
    crowded += times[i] - times[i - 1] < chrono::days(20) ? 1 : 0;
    finest = std::gcd(finest, day_number(times[i]) - day_number(times[i - 1]));
  }
  // Steps of 4 weeks or 30 days are not months.
  if (times.size() < 3 || crowded > 2 * most_strays || finest >= 28) {
    return std::nullopt;
  }
  std::vector<Duration> hours(times.size());
  std::ranges::transform(times, hours.begin(), time_of_day);
  std::ranges::sort(hours);
  calendar.time_of_day = hours[hours.size() / 2];
  calendar.resolution = one_day;

  constexpr Duration leeway = chrono::days(4);
  std::optional<Calendar> best;
  Duration least = times.size() < 4 ? 1us : Duration::max();
  const auto consider = [&](int day, int weekdays) {
    calendar.day_of_month = day;
    calendar.weekdays = weekdays;
    Duration total{};
    std::size_t strays = 0;
    for (const ClockTime time : times) {
      const auto months = std::lround(x_of(calendar, Instant{time}) / Calendar::days_per_month);
      const Duration off = chrono::abs(time - anchor(calendar, static_cast<int>(months)));
      strays += off > leeway ? 1 : 0;
      total += std::min(off, leeway);
    }
    if (strays <= most_strays && total < least) {
      least = total;
      best = calendar;
    }
  };
  for (int day = Calendar::month_end; day > 0; --day) {
    consider(day, Calendar::every_weekday);
  }
  consider(Calendar::month_end, monday_to_friday);
  consider(1, monday_to_friday);
  return best;
}

/// Local times that were saved in UTC change by an hour with summer time. If that is all that keeps
/// daily or slower dates from the calendar's time of day, these are the dates at that time.
std::optional<std::vector<Instant>> without_summer_time(std::span<const Instant> instants,
                                                        const Calendar& calendar) {
  const auto shift_of = [&](const Instant& instant) {
    return time_of_day(local_time(calendar, instant) - calendar.time_of_day + 12h) - 12h;
  };
  Duration shift{};
  for (const Instant& instant : instants) {
    const Duration own = shift_of(instant);
    if (!instant.zone || (own != 0us && (chrono::abs(own) != 1h || own == -shift))) {
      return std::nullopt;
    }
    shift = own != 0us ? own : shift;
  }
  if (shift == 0us) {
    return std::nullopt;
  }
  std::vector<Instant> moved;
  std::map<ClockTime, Duration> shifts;
  for (const Instant& instant : instants) {
    const Duration own = shift_of(instant);
    moved.push_back({local_time(calendar, instant) - own});
    if (shifts.emplace(moved.back().time, own).first->second != own) {
      return std::nullopt;  // Both hours of one day.
    }
  }
  return moved;
}

/// The days of a week of five or six, if the dates mostly follow one another on those.
int working_week(std::span<const Instant> instants) {
  int weekdays = 0;
  std::vector<int> days;
  for (const Instant& instant : instants) {
    days.push_back(day_number(instant.clock()));
    weekdays |= weekday_bit(days.back());
    if (weekdays == Calendar::every_weekday) {
      return weekdays;
    }
  }
  std::ranges::sort(days);
  days.erase(std::ranges::unique(days).begin(), days.end());
  std::size_t neighbours = 0;
  for (std::size_t i = 1; i < days.size(); ++i) {
    neighbours +=
        worked_before(weekdays, days[i]) == worked_before(weekdays, days[i - 1]) + 1 ? 1 : 0;
  }
  // One absent weekend is no accident, but another day must be absent for some weeks.
  const int least_span = (weekdays == monday_to_friday ? 1 : 4) * days_per_week;
  const bool clear = days_worked(weekdays) >= 5 && 2 * neighbours >= days.size() &&
                     days.back() - days.front() >= least_span;
  return clear ? weekdays : Calendar::every_weekday;
}

/// Months or working days, if dates that share the calendar's time of day are those.
Calendar with_even_days(std::span<const Instant> instants, Calendar calendar) {
  calendar.day_of_month = shared_day(instants);
  if (calendar.day_of_month != 0) {
    return calendar;
  }
  calendar.weekdays = working_week(instants);
  return near_months(instants, calendar).value_or(calendar);
}

/// The moment of x, rounded to `tick`.
ClockTime to_time(const Calendar& calendar, double x, Duration tick) {
  if (!(std::abs(x) < 4e6)) {  // Keeps the integers below in range.
    refuse_year();
  }
  ClockTime start = origin(calendar);
  Duration length = one_day;
  const std::optional<double> unit = unit_step(calendar);
  const double units = x / unit.value_or(1);
  const int whole = static_cast<int>(std::floor(units));
  if (unit) {
    start = anchor(calendar, whole);
    length = anchor(calendar, whole + 1) - start;
  } else {
    start += whole * one_day;
  }
  const Duration part(std::llround((units - whole) * static_cast<double>(length.count())));
  const ClockTime late = start + part + tick / 2;
  const ClockTime time = late - time_of_day(late - calendar.time_of_day) % tick;
  check_year(time);
  return time;
}

std::string format_time(const Calendar& calendar, Duration since_midnight) {
  const chrono::hh_mm_ss time(since_midnight);
  std::string text = fmt::format("T{:02}:{:02}:{:02}", time.hours().count(), time.minutes().count(),
                                 time.seconds().count());
  if (calendar.resolution < 1s || time.subseconds() != 0us) {
    text += calendar.resolution == 1ms ? fmt::format(".{:03}", time.subseconds() / 1ms)
                                       : fmt::format(".{:06}", time.subseconds().count());
  }
  if (calendar.zone) {
    const chrono::hh_mm_ss offset(*calendar.zone);
    text += *calendar.zone == 0min ? "Z"
                                   : fmt::format("{}{:02}:{:02}", offset.is_negative() ? '-' : '+',
                                                 offset.hours().count(), offset.minutes().count());
  }
  return text;
}

}  // namespace

chrono::year_month_day day_in(chrono::year_month month, int day_of_month) {
  return month / std::min(chrono::day(day_of_month), (month / chrono::last).day());
}

Calendar calendar_for(std::span<const Instant> instants, bool true_days) {
  if (instants.empty()) {
    throw InputError("there are no dates");
  }
  const Instant* last = instants.data();
  for (const Instant& instant : instants) {
    if (instant.zone.has_value() != last->zone.has_value()) {
      throw InputError("either every date or none must have a time zone");
    }
    check_year(instant.time);
    last = instant.time > last->time ? &instant : last;
  }
  const auto all = [&](auto holds) { return std::ranges::all_of(instants, holds); };
  Calendar calendar{.zone = last->zone};
  check(calendar);
  const Duration last_time = time_of_day(last->clock());
  if (all([&](const Instant& i) { return time_of_day(i.clock()) == last_time; })) {
    calendar.time_of_day = last_time;
    // Local days are even steps although summer time changes their offset.
    if (!all([&](const Instant& i) { return i.zone == last->zone; })) {
      calendar.zone.reset();
    }
    return true_days ? calendar : with_even_days(instants, calendar);
  }
  for (const Duration time : {Duration(0), last_time}) {
    const Calendar daily{.time_of_day = time, .zone = calendar.zone};
    if (const auto moved = true_days ? std::nullopt : without_summer_time(instants, daily)) {
      return with_even_days(*moved, daily);
    }
  }
  calendar.resolution = *std::ranges::find_if(resolutions, [&](Duration tick) {
    return all(
        [&](const Instant& i) { return local_time(calendar, i).time_since_epoch() % tick == 0us; });
  });
  return true_days ? calendar : near_months(instants, calendar).value_or(calendar);
}

void check(const Calendar& calendar) {
  if (calendar.day_of_month < 0 || calendar.day_of_month > Calendar::month_end ||
      !std::ranges::contains(resolutions, calendar.resolution) || calendar.time_of_day < 0us ||
      calendar.time_of_day >= calendar.resolution ||
      (calendar.zone && (*calendar.zone <= -24h || *calendar.zone >= 24h))) {
    throw InputError("the calendar's day, time, resolution or zone is out of range");
  }
  if (calendar.weekdays < 1 || calendar.weekdays > Calendar::every_weekday ||
      (calendar.weekdays != Calendar::every_weekday && calendar.day_of_month > 1 &&
       calendar.day_of_month != Calendar::month_end)) {
    throw InputError("the calendar's working days are out of range");
  }
}

std::optional<double> unit_step(const Calendar& calendar) {
  if (calendar.day_of_month != 0) {
    return Calendar::days_per_month;
  }
  if (calendar.weekdays != Calendar::every_weekday) {
    return static_cast<double>(days_per_week) / days_worked(calendar.weekdays);
  }
  return std::nullopt;
}

double x_of(const Calendar& calendar, const Instant& instant) {
  check_year(instant.time);
  const ClockTime time = local_time(calendar, instant);
  const std::optional<double> unit = unit_step(calendar);
  if (!unit) {
    return ratio(time - origin(calendar), one_day);
  }
  const auto date = date_of(time);
  int units = calendar.day_of_month == 0
                  ? worked_before(calendar.weekdays, day_number(time))
                  : static_cast<int>((date.year() / date.month() - first_month).count());
  ClockTime start = anchor(calendar, units);
  if (time == start) {
    return units * *unit;
  }
  if (time < start) {
    start = anchor(calendar, --units);
  }
  return (units + ratio(time - start, anchor(calendar, units + 1) - start)) * *unit;
}

std::vector<double> x_of(const Calendar& calendar, std::span<const Instant> instants) {
  std::ranges::for_each(instants, check_year, &Instant::time);
  const auto moved = calendar.resolution == one_day && calendar.zone
                         ? without_summer_time(instants, calendar)
                         : std::nullopt;
  std::vector<double> x(instants.size());
  std::ranges::transform(moved ? std::span(*moved) : instants, x.begin(),
                         [&](const Instant& at) { return x_of(calendar, at); });
  return x;
}

Instant instant_of(const Calendar& calendar, double x) {
  const ClockTime clock = to_time(calendar, x, std::min<Duration>(calendar.resolution, 1s));
  return {clock - calendar.zone.value_or(0min), calendar.zone};
}

double nearest_date(const Calendar& calendar, double x) {
  if (const std::optional<double> unit = unit_step(calendar)) {
    x = std::rint(x / *unit) * *unit;
  }
  const ClockTime clock = to_time(calendar, x, calendar.resolution);
  return x_of(calendar, Instant{clock});
}

std::string format_date(const Calendar& calendar, double x) {
  const ClockTime time = instant_of(calendar, x).clock();
  const auto date = date_of(time);
  const bool date_alone =
      calendar.resolution == one_day && time_of_day(time) == 0us && !calendar.zone;
  return fmt::format("{:04}-{:02}-{:02}{}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     date_alone ? "" : format_time(calendar, time_of_day(time)));
}

}  // namespace bochner
