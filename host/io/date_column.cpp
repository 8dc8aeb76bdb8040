#include "io/date_column.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bochner/error.hpp"
#include "core/floating_point.hpp"
#include "data/calendar.hpp"
#include "io/cells.hpp"

namespace bochner {
namespace {

namespace chrono = std::chrono;

std::string_view spelled(DateOrder order) {
  if (order == DateOrder::ymd) {
    return "year/month/day";
  }
  return order == DateOrder::dmy ? "day/month/year" : "month/day/year";
}

/// The whole centuries that bring `year` to within 50 years before, or 49 after, `near`.
chrono::years centuries_towards(chrono::year year, chrono::year near) {
  return chrono::years(100 * static_cast<int>(std::floor(((near - year).count() + 49) / 100.0)));
}

constexpr int even_steps = 2;

/// `even_steps` if the dates fill most of a grid, and one more if many of them are in order. Read
/// in the wrong order, a year of days jumps about, and years of months come in clumps.
int regularity(std::span<const WrittenDate> dates, DateOrder order) {
  constexpr std::size_t many = 10;
  std::vector<Instant::Time> times;
  for (const Instant& instant : resolve(dates, order)) {
    times.push_back(instant.time);
  }
  const bool in_order =
      std::ranges::is_sorted(times) || std::ranges::is_sorted(times, std::greater());
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  if (times.size() < 3) {
    return 0;
  }
  std::vector<chrono::microseconds> steps(times.size() - 1);
  std::transform(times.begin() + 1, times.end(), times.begin(), steps.begin(), std::minus());
  const auto median = steps.begin() + std::ssize(steps) / 2 - (steps.size() % 2 == 0 ? 1 : 0);
  std::ranges::nth_element(steps, median);
  const bool even = *median * (1.0 * steps.size()) >= 0.6 * (times.back() - times.front());
  return (even ? even_steps : 0) + (in_order && times.size() >= many ? 1 : 0);
}

}  // namespace

DateOrderFinder::DateOrderFinder(DateOrder given, DateOrder usual)
    : given_(given), usual_(usual), possible_(date_orders.begin(), date_orders.end()) {
  if (std::ranges::contains(date_orders, given)) {
    possible_ = {given};
  }
}

void DateOrderFinder::read(std::string_view text, std::vector<WrittenDate>& dates) {
  const std::optional<WrittenDate> date = parse_date(text);
  if (!date && text.contains("-W")) {
    throw InputError(
        excerpt(text) +
        " is not one of that year's ISO 8601 weeks; if the weeks are counted another way, "
        "--x row takes the rows as they come");
  }
  if (!date) {
    throw InputError(excerpt(text) +
                     " is not a date, such as ISO 8601's 1985-01, 1985-01-31 or 1985-01-31T12:00");
  }
  if (date->is_open()) {
    narrow(*date, text);
  }
  dates.push_back(*date);
}

void DateOrderFinder::narrow(const WrittenDate& date, std::string_view text) {
  const auto is_unreal = [&](DateOrder order) { return !date.day(order).ok(); };
  if (std::ranges::all_of(possible_, is_unreal)) {
    throw InputError(fmt::format("{} is not a date as {}, the order of {}", excerpt(text),
                                 spelled(possible_[0]),
                                 possible_[0] == given_ ? "--dates" : "the dates above"));
  }
  if (possible_.size() > 1) {
    std::erase_if(possible_, is_unreal);
  }
  if (first_open_.empty()) {
    first_open_ = text;
  }
  if (first_doubtful_.empty() && possible_.size() > 1 &&
      (date.numbers[0] != date.numbers[1] || date.short_year)) {
    first_doubtful_ = text;
  }
  has_short_months_ |= date.form == WrittenDate::Form::open_month;
}

DateOrder DateOrderFinder::decide(std::span<const WrittenDate> series,
                                  std::vector<std::string>& warnings) const {
  if (first_open_.empty()) {
    return possible_.size() == 1 ? possible_[0] : usual_;
  }
  for (const DateOrder order : {given_, usual_}) {
    if (std::ranges::contains(possible_, order)) {
      return order;
    }
  }
  if (has_short_months_) {
    throw InputError(fmt::format(
        "{} is an ambiguous date: pass --dates ymd if it is a year and a month, --dates mdy if a "
        "month and a year, or --x row to count the rows instead",
        excerpt(first_open_)));
  }
  if (possible_.size() == 1) {
    return possible_[0];
  }
  if (first_doubtful_.empty()) {  // Like 01/01/2024, which shows no order for later dates.
    return usual_;
  }
  std::vector<DateOrder> best;
  int most = 0;
  for (const DateOrder order : possible_) {
    const int score = regularity(series, order);
    if (score > most) {
      best.clear();
      most = score;
    }
    // A short year seldom comes first, so that order needs even steps to count.
    if (score == most && (order != DateOrder::ymd || score >= even_steps || best.empty())) {
      best.push_back(order);
    }
  }
  if (best.size() > 1) {
    throw InputError(fmt::format(
        "{} could be {} or {}, and no other date settles it: pass --dates {} or --dates {}",
        excerpt(first_doubtful_), spelled(best[0]), spelled(best[1]), to_string(best[0]),
        to_string(best[1])));
  }
  warnings.push_back(fmt::format(
      "dates like {} are read as {}, which fits their steps best; --dates sets the order",
      excerpt(first_doubtful_), spelled(best[0])));
  return best[0];
}

std::vector<Instant> resolve(std::span<const WrittenDate> dates, DateOrder order) {
  // Calls visit(date, day), with short years continuing from the first one's century.
  const auto each_day = [&](chrono::years shift, auto visit) {
    std::optional<chrono::year> before;
    for (const WrittenDate& date : dates) {
      chrono::year_month_day day = date.day(order);
      if (date.short_year) {
        day += before ? centuries_towards(day.year(), *before) : shift;
        before = std::clamp(day.year(), chrono::year(0), chrono::year(10000));
      }
      visit(date, day);
    }
  };
  chrono::years shift{0};
  if (std::ranges::any_of(dates, [](const WrittenDate& date) { return date.short_year; })) {
    chrono::year latest = chrono::year::min();
    each_day(shift, [&](const WrittenDate& date, chrono::year_month_day day) {
      latest = date.short_year ? std::max(latest, day.year()) : latest;
    });
    shift = centuries_towards(latest, chrono::year(1991));
  }
  std::vector<Instant> instants;
  instants.reserve(dates.size());
  each_day(shift, [&](const WrittenDate& date, chrono::year_month_day day) {
    instants.push_back(date.on(day));
  });
  return instants;
}

void count_midnights(std::span<Instant> times) {
  std::ptrdiff_t rises = 0;
  std::ptrdiff_t falls = 0;
  for (std::size_t i = 1; i < times.size(); ++i) {
    rises += times[i].time > times[i - 1].time ? 1 : 0;
    falls += times[i].time < times[i - 1].time ? 1 : 0;
  }
  const int direction = rises >= 3 * falls ? 1 : falls >= 3 * rises ? -1 : 0;
  chrono::days shift{0};
  for (std::size_t i = 1; i < times.size(); ++i) {
    // A smaller step back is a row out of order, or the end of summer time.
    if (direction * (times[i - 1].time - times[i].time - shift) > chrono::hours(1)) {
      shift += chrono::days(direction);
    }
    times[i].time += shift;
  }
}

double Axis::parse(std::string_view text) const {
  const DefaultFloatingPoint floating_point;
  if (!calendar) {
    return require_number(text);
  }
  DateOrderFinder orders(DateOrder::automatic, date_order);
  std::vector<WrittenDate> date;
  orders.read(text, date);
  std::vector<std::string> warnings;
  return x_of(*calendar, resolve(date, orders.decide(date, warnings))[0]);
}

}  // namespace bochner
