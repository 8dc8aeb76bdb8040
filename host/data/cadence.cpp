#include "data/cadence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <ranges>

#include "bochner/error.hpp"
#include "bochner/series.hpp"
#include "core/text.hpp"
#include "data/calendar.hpp"
#include "data/grid.hpp"

namespace bochner {
namespace {

using TickSpan = std::span<const std::int64_t>;

constexpr std::int64_t day_ticks = 86'400'000'000;
constexpr std::int64_t week_ticks = 7 * day_ticks;
constexpr std::int64_t month_ticks = 31 * day_ticks;

std::int64_t phase_of(std::int64_t tick, std::int64_t cycle) {
  return (tick % cycle + cycle) % cycle;
}

std::int64_t cycles_in(std::int64_t tick, std::int64_t cycle) {
  return (tick - phase_of(tick, cycle)) / cycle;
}

/// 0.3 for 0.30000000000000004: a shorter decimal, if one lies within the rounding of x.
double tidy(double x) {
  const double shorter = parse_number(fmt::format("{:.14g}", x)).value_or(x);
  const double rounding = 2 * std::numeric_limits<double>::epsilon() * std::abs(x);
  return std::abs(shorter - x) <= rounding ? shorter : x;
}

/// How often each offset in the cycle comes.
std::map<std::int64_t, int> tally(TickSpan ticks,
                                  std::int64_t cycle = std::numeric_limits<std::int64_t>::max() /
                                                       2) {
  std::map<std::int64_t, int> counts;
  for (const std::int64_t tick : ticks) {
    ++counts[phase_of(tick, cycle)];
  }
  return counts;
}

std::pair<std::int64_t, int> commonest(const std::map<std::int64_t, int>& counts) {
  return *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
}

/// Empty slots and points off their slots, for each point that is on one.
double misses_per_hit(const Timetable& timetable, TickSpan ticks) {
  const double hits = std::ranges::count_if(
      ticks, [&](std::int64_t tick) { return timetable.slot(timetable.nearest(tick)) == tick; });
  const double slots = timetable.nearest(ticks.back()) - timetable.nearest(ticks.front()) + 1;
  return hits == 0 ? HUGE_VAL : (slots + ticks.size() - 2 * hits) / hits;
}

/// The times of day, on each day of the week that is open. One absent weekend is no accident, but
/// another day must be absent for some weeks.
Timetable on_open_days(const Timetable& daily, TickSpan ticks) {
  std::vector<std::int64_t> days(ticks.size());
  std::ranges::transform(ticks, days.begin(), [](auto tick) { return cycles_in(tick, day_ticks); });
  const auto open = tally(days, 7);
  constexpr int saturday = 2;  // Day 0 was a Thursday.
  const bool lacks_weekend = !open.contains(saturday) && !open.contains(saturday + 1);
  const auto is_closed = [&](std::int64_t day) {
    const bool is_weekend = day == saturday || day == saturday + 1;
    return !open.contains(day) &&
           days.back() - days.front() >= (is_weekend && lacks_weekend ? 6 : 27);
  };
  Timetable weekly{daily.ruler, week_ticks, {}};
  for (std::int64_t day = 0; day < 7; ++day) {
    for (const std::int64_t offset : daily.offsets) {
      if (!is_closed(day)) {
        weekly.offsets.push_back(day * day_ticks + offset);
      }
    }
  }
  return weekly;
}

/// The offsets that most cycles have, if those leave fewer misses than `to_beat`.
std::optional<Timetable> recurring_times(Timetable::Ruler ruler, std::int64_t cycle, TickSpan ticks,
                                         double to_beat) {
  const auto counts = tally(ticks, cycle);
  const int cycles = commonest(counts).second;
  if (cycles < (cycle == day_ticks ? 3 : 4)) {
    return std::nullopt;
  }
  Timetable found{ruler, cycle, {}};
  for (const auto& [offset, count] : counts) {
    if (2 * count >= cycles) {
      found.offsets.push_back(offset);
    }
  }
  found = cycle == day_ticks ? on_open_days(found, ticks) : found;
  // A few cycles can agree by chance, so they must agree closely.
  const double tolerated = std::min({to_beat, cycles / 12.0, 1.0});
  return misses_per_hit(found, ticks) < tolerated ? std::optional(found) : std::nullopt;
}

}  // namespace

std::int64_t Timetable::slot(std::int64_t number) const {
  const std::int64_t size = std::ssize(offsets);
  return cycles_in(number, size) * cycle + offsets[phase_of(number, size)];
}

std::int64_t Timetable::nearest(std::int64_t tick) const {
  const std::int64_t next =
      cycles_in(tick, cycle) * std::ssize(offsets) +
      (std::ranges::lower_bound(offsets, phase_of(tick, cycle)) - offsets.begin());
  return slot(next) - tick < tick - slot(next - 1) ? next : next - 1;
}

Cadence::Cadence(const std::optional<Calendar>& calendar, const std::vector<double>& x)
    : calendar_(calendar), x_(&x), step_(spacing(x)) {
  if (const auto grid = find_grid(x); grid && grid->step == step_) {
    grid_step_ = step_;
  }
  if (calendar) {
    step_ = std::max(step_, unit_step(*calendar).value_or(0));
  }
  if (calendar || grid_step_ != 0) {
    find_even_steps();
  }
  if (calendar && calendar->day_of_month == 0 && x.front() < x.back()) {
    find_opening_times();
  }
}

/// The commonest gap is the step if most others agree with it. A few odd points would otherwise
/// make the step as fine as their own grid.
void Cadence::find_even_steps() {
  const std::optional<double> unit = calendar_ ? unit_step(*calendar_) : std::nullopt;
  const Ruler ruler = !calendar_ ? Ruler::grid : unit ? Ruler::units : Ruler::clock;
  const double tick_length = calendar_ ? unit.value_or(1.0 / day_ticks) : grid_step_;
  const bool on_grid = unit || grid_step_ != 0;
  const Ticks ticks = ticks_from(ruler, 0);
  if (ticks.size() < 2) {
    return;
  }
  Ticks gaps(ticks.size() - 1);
  std::transform(ticks.begin() + 1, ticks.end(), ticks.begin(), gaps.begin(), std::minus());
  auto [usual, exact] = commonest(tally(gaps));
  std::int64_t finest = 0;
  std::int64_t agreeing = 0;
  std::int64_t near = 0;
  std::int64_t drift = 0;
  for (const std::int64_t gap : gaps) {
    const bool is_near = 4 * std::abs(gap - usual) <= usual;
    finest = std::gcd(finest, gap);
    agreeing += gap % usual == 0 || (on_grid && is_near) ? 1 : 0;
    near += is_near ? 1 : 0;
    drift += is_near ? gap - usual : 0;
  }
  const bool is_usual =
      agreeing >= 4 && 2 * agreeing > std::ssize(gaps) && 3 * near > std::ssize(gaps);
  if (finest != usual && !is_usual) {
    if (!on_grid) {
      return;
    }
    usual = finest;
  } else if (!unit && 5 * exact < 4 * near && 2 * std::abs(drift) > usual) {
    // x was rounded, as twelfths of a year are to 0.08 and 0.09.
    step_ = (usual + 1.0 * drift / near) * tick_length;
    return;
  }
  const TickSpan latest = TickSpan(ticks).last(std::min<std::size_t>(ticks.size(), 7));
  timetable_ = {ruler, usual, {commonest(tally(latest, usual)).first}};
  step_ = usual * tick_length;
}

/// Prefers the same times in each day, week or month, where they fit the latest dates far better.
void Cadence::find_opening_times() {
  const std::vector<double>& x = *x_;
  const auto latest = [&](Ruler ruler, double days) {
    return ticks_from(ruler, std::ranges::upper_bound(x, x.back() - days) - x.begin());
  };
  for (const std::int64_t cycle : {day_ticks, week_ticks, month_ticks}) {
    const Ruler ruler = cycle == month_ticks ? Ruler::padded_months : Ruler::opening_hours;
    const double days = cycle == month_ticks ? 360 : 55.9;
    const double to_beat =
        timetable_ ? misses_per_hit(*timetable_, latest(timetable_->ruler, days)) / 2 : HUGE_VAL;
    if (to_beat < 0.01) {  // Too little to gain for a search through all the times.
      continue;
    }
    if (cycle == day_ticks) {
      find_clock_changes();
    }
    if (auto found = recurring_times(ruler, cycle, latest(ruler, days), to_beat)) {
      if (ruler == Ruler::padded_months) {
        step_ = Calendar::days_per_month / found->offsets.size();
      } else if (!timetable_) {
        step_ = 7.0 / found->offsets.size();
      }
      timetable_ = std::move(found);
    }
  }
}

/// Summer time shows as a day that both opens and closes an hour off the day before.
void Cadence::find_clock_changes() {
  struct Day {
    std::size_t first_row;
    std::int64_t opens, closes;
  };
  std::vector<Day> days;
  for (std::size_t row = 0; row < x_->size(); ++row) {
    const std::int64_t tick = tick_of(Ruler::clock, row);
    if (days.empty() || cycles_in(tick, day_ticks) != cycles_in(days.back().opens, day_ticks)) {
      days.push_back({row, tick, tick});
    }
    days.back().closes = tick;
  }
  std::int64_t shift = 0;
  for (const auto& [later, earlier] : days | std::views::reverse | std::views::pairwise) {
    const std::int64_t moved =
        phase_of(later.opens, day_ticks) - phase_of(earlier.opens, day_ticks);
    const std::int64_t hours = later.closes - later.opens;
    if (std::abs(moved) == day_ticks / 24 && hours > 0 && hours == earlier.closes - earlier.opens) {
      shifts_[later.first_row] = shift += moved;
    }
  }
}

std::int64_t Cadence::shift_at(std::size_t row) const {
  const auto next_change = shifts_.upper_bound(row);
  return next_change == shifts_.end() ? 0 : next_change->second;
}

std::int64_t Cadence::tick_of(Ruler ruler, std::size_t row) const {
  const double x = (*x_)[row];
  if (!calendar_) {
    return std::llround((x - x_->front()) / grid_step_);
  }
  if (ruler == Ruler::units) {
    return std::llround(x / unit_step(*calendar_).value_or(1));
  }
  const Instant::Time time = instant_of(*calendar_, x).clock();
  const std::int64_t tick = time.time_since_epoch().count();
  if (ruler != Ruler::padded_months) {
    return tick + (ruler == Ruler::clock ? 0 : shift_at(row));
  }
  const std::chrono::year_month_day date = std::chrono::floor<std::chrono::days>(time);
  const bool is_last = date == day_in(date.year() / date.month(), Calendar::month_end);
  const unsigned day = is_last ? Calendar::month_end : static_cast<unsigned>(date.day());
  return (date.year() / date.month() - first_month).count() * month_ticks + (day - 1) * day_ticks +
         phase_of(tick, day_ticks);
}

Cadence::Ticks Cadence::ticks_from(Ruler ruler, std::size_t first) const {
  Ticks ticks;
  for (std::size_t row = first; row < x_->size(); ++row) {
    if (const std::int64_t tick = tick_of(ruler, row); ticks.empty() || tick > ticks.back()) {
      ticks.push_back(tick);
    }
  }
  return ticks;
}

double Cadence::x_at(Ruler ruler, std::int64_t tick, std::size_t row) const {
  if (!calendar_) {
    return tidy(std::fma(tick - tick_of(ruler, row), grid_step_, (*x_)[row]));
  }
  if (ruler == Ruler::units) {
    return nearest_date(*calendar_, tick * unit_step(*calendar_).value_or(1));
  }
  if (ruler != Ruler::padded_months) {
    tick -= ruler == Ruler::clock ? 0 : shift_at(row);
    return x_of(*calendar_, Instant{Instant::Time(std::chrono::microseconds(tick))});
  }
  const std::chrono::sys_days day =
      day_in(first_month + std::chrono::months(cycles_in(tick, month_ticks)),
             static_cast<int>(phase_of(tick, month_ticks) / day_ticks) + 1);
  return x_of(*calendar_, Instant{day + std::chrono::microseconds(phase_of(tick, day_ticks))});
}

std::vector<double> Cadence::ahead(std::size_t count) const {
  const std::size_t last = x_->size() - 1;
  std::vector<double> found;
  if (!timetable_) {
    while (found.size() < count) {
      const double x = std::fma(found.size() + 1.0, step_, x_->back());
      found.push_back(calendar_ ? nearest_date(*calendar_, x) : tidy(x));
    }
    return found;
  }
  const Ruler ruler = timetable_->ruler;
  for (std::int64_t number = timetable_->nearest(tick_of(ruler, last)); found.size() < count;) {
    const double x = x_at(ruler, timetable_->slot(++number), last);
    // The 30th and the 31st may be one day.
    if (found.empty() || x > found.back() || ruler != Ruler::padded_months) {
      found.push_back(x);
    }
  }
  return found;
}

std::vector<double> Cadence::missing() const {
  if (!timetable_) {
    throw InputError(
        "x is not evenly spaced, so it has no steps to fill: list the x that you want");
  }
  const auto number_of = [&](std::size_t row) {
    return timetable_->nearest(tick_of(timetable_->ruler, row));
  };
  std::vector<double> found;
  for (std::size_t row = 0; row + 1 < x_->size(); ++row) {
    for (std::int64_t number = number_of(row) + 1, end = number_of(row + 1); number < end;
         ++number) {
      if (found.size() == Axis::max_horizon) {
        throw InputError(fmt::format("more than {} steps are missing", Axis::max_horizon));
      }
      found.push_back(x_at(timetable_->ruler, timetable_->slot(number), row));
    }
  }
  return found;
}

std::string Cadence::describe() const {
  std::string length = Axis{"", calendar_}.format_period(step_);
  if (!timetable_ || !calendar_) {
    return length + (timetable_ ? "" : " on average");
  }
  const auto& [ruler, cycle, offsets] = *timetable_;
  if (ruler == Ruler::padded_months) {
    return fmt::format("{} a month, on the usual days", offsets.size());
  }
  if (offsets.size() > 1) {
    return fmt::format("{} a week, at the usual times", offsets.size());
  }
  const auto counted = [](std::int64_t count, std::string_view unit) {
    return fmt::format("{} {}{}", count, unit, count == 1 ? "" : "s");
  };
  if (ruler == Ruler::units) {
    return counted(cycle, calendar_->day_of_month == 0 ? "working day" : "month");
  }
  for (const auto& [unit, parts] :
       {std::pair("day", 1), {"hour", 24}, {"minute", 1440}, {"second", 86'400}}) {
    if (cycle % (day_ticks / parts) == 0) {
      return counted(cycle / (day_ticks / parts), unit);
    }
  }
  return length;
}

}  // namespace bochner
