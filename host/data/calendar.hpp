// The two-way map between dates and x.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bochner/axis.hpp"

namespace bochner {

inline constexpr std::chrono::year_month first_month =
    std::chrono::year(1970) / std::chrono::January;

/// That day, or the last of a shorter month.
std::chrono::year_month_day day_in(std::chrono::year_month month, int day_of_month);

/// The calendar that makes these dates most even: see Axis::for_instants.
Calendar calendar_for(std::span<const Instant> instants, bool true_days);

/// Throws InputError if a member is out of range.
void check(const Calendar& calendar);

/// The length in x of a month or a working day, unless x counts true days.
std::optional<double> unit_step(const Calendar& calendar);

/// These throw InputError outside the years 0 to 9999.
double x_of(const Calendar& calendar, const Instant& instant);
/// Daily or slower dates that summer time has moved by an hour return to the calendar's time of
/// day.
std::vector<double> x_of(const Calendar& calendar, std::span<const Instant> instants);
Instant instant_of(const Calendar& calendar, double x);
/// The nearest x at which the data could have had a date.
double nearest_date(const Calendar& calendar, double x);
std::string format_date(const Calendar& calendar, double x);

}  // namespace bochner
