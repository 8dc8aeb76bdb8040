#include "bochner/axis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ctime>

#include "bochner/table.hpp"
#include "data/grid.hpp"
#include "io/scratch.hpp"

namespace bochner::test {
namespace {

using testing::ElementsAre;
using Texts = std::vector<std::string>;

Table table_at(const Texts& x) {
  return read_table(Scratch().write("data.csv", fmt::format("{},1\n", fmt::join(x, ",1\n"))));
}

Texts next_two(const Texts& x) {
  const Table table = table_at(x);
  return table.axis.horizon(table.series.x, 2).labels;
}

/// The C library's spelling of a Unix time.
std::string utc(std::time_t seconds) {
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &parts));
  return text.data();
}

TEST(Axis, DatesAreDaysSince1970AsInTheCLibrary) {
  const Axis axis = table_at({utc(0), utc(1)}).axis;
  for (std::time_t seconds = -30'000'000'000; seconds < 250'000'000'000; seconds += 99'999'989) {
    const double x = static_cast<double>(seconds) / 86400;
    ASSERT_EQ(axis.parse(utc(seconds)), x);
    ASSERT_EQ(axis.format(x), utc(seconds));
  }
}

TEST(Axis, ReadsEverySpellingOfAMoment) {
  const Axis axis = table_at({utc(0), utc(1)}).axis;
  for (const char* noon :
       {"1970-01-02T12:00", "1970-01-02 12:00:00.000000000", "1970-01-02T12:00Z",
        "1970-01-02T17:30+05:30", "1970-01-02 07:00:00 -0500", "1970-01-03T00:00+12",
        "19700102T120000Z", "1970/1/2 12:00 PM", "Fri, 02 Jan 1970 12:00:00 GMT",
        "January 2nd, 1970, 12:00", "02JAN1970:12:00:00", "1970-01-01 24:00 -12:00",
        "1970-01-02 07:00 EST", "1970-002T14:00 CEST"}) {
    EXPECT_EQ(axis.parse(noon), 1.5) << noon;
  }
  for (const char* bad : {"1970", "1970-13", "1970-02-29", "1970-01-00", "1970-01T12:00",
                          "1970-01-02T", "1970-01-02T24:01", "1970-01-02T12:00:00.",
                          "1970-01-02 13:00 PM", "1970-01-02T12:00+5", "1970-01-02 12:00 IST",
                          "1970 Q5", "1971-W53", "31 Jun 1970", "2 Janu4ry 1970", "1.5", ""}) {
    EXPECT_THAT([&] { return axis.parse(bad); }, refuses("ISO 8601")) << bad;
  }
}

TEST(Axis, CalendarMonthsLieOnAGridWithGaps) {
  const Table table = table_at({"1969-12", "1970-01", "1970-02", "1970-05"});
  EXPECT_THAT(table.series.x, ElementsAre(-30.436875, 0, 30.436875, 4 * 30.436875));
  EXPECT_THAT(find_grid(table.series.x).value_or(Grid()).index, ElementsAre(0, 1, 2, 5));
}

TEST(Axis, TimesOfDayLieOnAGrid) {
  for (const std::time_t start : {-9'000'000'017L, -500L, 1'700'000'003L}) {
    for (const int step : {1, 10, 360, 1800, 3600}) {
      Texts x;
      for (int i = 0; i < 2000; ++i) {
        x.push_back(utc(start + std::time_t{step} * i));
      }
      const Table table = table_at(x);
      EXPECT_THAT(find_grid(table.series.x).value_or(Grid{0, {0}}).get_length(), 2000);
      EXPECT_EQ(table.axis.horizon(table.series.x, 3000).labels.back(),
                utc(start + std::time_t{step} * 4999));
    }
  }
}

TEST(Axis, HorizonContinuesOnTheCalendar) {
  const std::pair<Texts, Texts> cases[] = {
      {{"1984-11", "1984-12"}, {"1985-01-01", "1985-02-01"}},
      {{"1984-12"}, {"1985-01-01", "1985-02-01"}},
      {{"2023-11-30", "2023-12-31"}, {"2024-01-31", "2024-02-29"}},
      {{"2023-01-30", "2023-02-28"}, {"2023-03-30", "2023-04-30"}},
      {{"2023-06-30", "2023-09-30"}, {"2023-12-31", "2024-03-31"}},
      // The last working day, once before a holiday, and the first.
      {{"2024-02-29", "2024-03-28", "2024-04-30", "2024-05-31"}, {"2024-06-28", "2024-07-31"}},
      {{"2024-06-03", "2024-07-01", "2024-08-01"}, {"2024-09-02", "2024-10-01"}},
      {{"1899-07-15", "1900-07-15"}, {"1901-07-15", "1902-07-15"}},
      {{"2024-01-15 09:30", "2024-02-15 09:30"}, {"2024-03-15T09:30:00", "2024-04-15T09:30:00"}},
      {{"2024-02-28"}, {"2024-02-29", "2024-03-01"}},
      {{"2024-02-15", "2024-02-22"}, {"2024-02-29", "2024-03-07"}},
      {{"2021-01-01", "2021-02-20", "2021-06-05"}, {"2021-06-10", "2021-06-15"}},
      {{"2021-01-01", "2021-02-19", "2021-06-06"}, {"2021-08-23", "2021-11-09"}},
      {{"2024-12-31T22:00", "2024-12-31T23:00"}, {"2025-01-01T00:00:00", "2025-01-01T01:00:00"}},
      {{"2024-01-01T00:00:00.5", "2024-01-01T00:00:00.75"},
       {"2024-01-01T00:00:01.000", "2024-01-01T00:00:01.250"}},
      // Summer time begins: hours stay hours, and local days stay days.
      {{"2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00"},
       {"2024-03-31T04:00:00+02:00", "2024-03-31T05:00:00+02:00"}},
      {{"2024-03-31T00:00+01:00", "2024-04-01T00:00+02:00"}, {"2024-04-02", "2024-04-03"}},
      {{"2024-01-01T00:00-03:30", "2024-02-01T00:00-03:30"},
       {"2024-03-01T00:00:00-03:30", "2024-04-01T00:00:00-03:30"}},
  };
  for (const auto& [given, expected] : cases) {
    EXPECT_EQ(next_two(given), expected);
  }
}

TEST(Axis, HorizonOfNumbersTakesTheGridStepOrTheMeanSpacing) {
  EXPECT_THAT(next_two({"0.1", "0.2"}), ElementsAre("0.3", "0.4"));
  EXPECT_THAT(next_two({"0", "2", "8"}), ElementsAre("10", "12"));
  EXPECT_THAT(next_two({"0", "0.7071", "3"}), ElementsAre("4.5", "6"));
  EXPECT_THAT(next_two({"1700000000", "1700000060"}), ElementsAre("1700000120", "1700000180"));
}

TEST(Axis, HorizonHasADefaultAndLimits) {
  const Axis numbers;
  EXPECT_EQ(numbers.horizon({1}).x.size(), 1);
  EXPECT_EQ(numbers.horizon(std::vector<double>(54)).x.size(), 10);
  EXPECT_EQ(numbers.horizon(std::vector<double>(6000)).x.size(), 1000);
  EXPECT_THAT([&] { return numbers.horizon({1}, 0); }, refuses("from 1 to 1000000"));
  EXPECT_THAT([&] { return numbers.horizon({1}, 1'000'001); }, refuses("from 1 to 1000000"));
  EXPECT_THAT([] { next_two({"9999-10", "9999-11"}); }, refuses("9999"));
}

TEST(Axis, OtherDatesFallBetweenTheMonthsInOrder) {
  const Axis axis = table_at({"2023-01-31", "2023-02-28"}).axis;
  double last = -HUGE_VAL;
  for (std::time_t seconds = -40'000'000; seconds < 80'000'000; seconds += 43'201) {
    const std::string time = utc(seconds).substr(0, 19);
    const double x = axis.parse(time);
    ASSERT_GT(x, last);
    ASSERT_EQ(axis.format(x), time);
    last = x;
  }
  EXPECT_DOUBLE_EQ(axis.parse("1970-02-14"), 0.5 * 30.436875);
}

TEST(Axis, WorkingDaysAreEvenStepsAndHolidaysGaps) {
  // From Wednesday, across 1970, without the holiday on Thursday 1 January.
  const Table table =
      table_at({"1969-12-24", "1969-12-25", "1969-12-26", "1969-12-29", "1969-12-30", "1969-12-31",
                "1970-01-02", "1970-01-05", "1970-01-06", "1970-01-07", "1970-01-08"});
  const auto& [x, axis] = std::tie(table.series.x, table.axis);
  EXPECT_THAT(find_grid(x).value_or(Grid()).index, ElementsAre(0, 1, 2, 3, 4, 5, 7, 8, 9, 10, 11));
  EXPECT_THAT(axis.horizon(x, 3).labels, ElementsAre("1970-01-09", "1970-01-12", "1970-01-13"));
  EXPECT_THAT(axis.gaps(x).labels, ElementsAre("1970-01-01"));
  EXPECT_THAT(axis.seasons(x), ElementsAre(7));
  EXPECT_DOUBLE_EQ(axis.parse("1970-01-15"), 14);
  EXPECT_DOUBLE_EQ(axis.parse("1970-01-03"), 1.4 + 1.4 / 3) << "a third of the way to Monday";
  EXPECT_EQ(axis.format(axis.parse("1970-01-04")), "1970-01-04");
}

TEST(Axis, AWorkingWeekIsFoundOnlyWhereItIsClear) {
  const auto weekdays = [](int days, auto is_open, bool true_days = false) {
    std::vector<Instant> instants;
    for (int day = 0; day < days; ++day) {  // From Monday 5 January 1970.
      if (is_open(day)) {
        instants.push_back({std::chrono::sys_days(std::chrono::days(4 + day))});
      }
    }
    return Axis::for_instants(instants, "", true_days).calendar.value_or(Calendar()).weekdays;
  };
  const auto monday_to_friday = [](int day) { return day % 7 < 5; };
  EXPECT_EQ(weekdays(12, monday_to_friday), 0b0011111);
  EXPECT_EQ(weekdays(40, [](int day) { return day % 7 != 6; }), 0b0111111);
  EXPECT_EQ(weekdays(40, [](int day) { return day % 7 < 4 || day % 7 == 6; }), 0b1001111);
  EXPECT_EQ(weekdays(12, monday_to_friday, true), Calendar::every_weekday);
  EXPECT_EQ(weekdays(5, monday_to_friday), Calendar::every_weekday);
  EXPECT_EQ(weekdays(10, [](int day) { return day != 6; }), Calendar::every_weekday);
  EXPECT_EQ(weekdays(400, [](int day) { return day % 7 == 0; }), Calendar::every_weekday);
  EXPECT_EQ(weekdays(400, [](int day) { return day % 7 < 5 && day % 9 == 0; }),
            Calendar::every_weekday);
}

TEST(Axis, InstantsMapToXAndBackAsTheReadersDatesDo) {
  using namespace std::chrono_literals;
  const Instant::Time midnight = std::chrono::sys_days(2024y / 3 / 31);
  const std::vector<Instant> instants = {{midnight + 1h, Instant::Zone(120)},
                                         {midnight, Instant::Zone(60)}};
  const Table table = table_at({"2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00"});
  const Axis axis = Axis::for_instants(instants);
  EXPECT_EQ(axis, table.axis);
  EXPECT_THAT(axis.to_x(instants), ElementsAre(table.series.x[1], table.series.x[0]));
  EXPECT_THAT(axis.to_instants(table.series.x),
              ElementsAre(Instant{midnight, Instant::Zone(120)}, instants[0]));
  const std::vector<Instant> not_a_time = {{Instant::Time::min()}};
  EXPECT_THAT([&] { return Axis::for_instants(not_a_time); }, refuses("0 to 9999"));
  EXPECT_THAT([&] { return Axis().to_x(instants); }, refuses("not dates"));
}

TEST(Axis, PeriodsTakeUnitsWithDates) {
  const Axis dates{.calendar = Calendar()};
  for (const auto& [text, days] : std::map<std::string, double>{{"2.5", 2.5},
                                                                {"43200s", 0.5},
                                                                {"90min", 0.0625},
                                                                {"12h", 0.5},
                                                                {"7d", 7},
                                                                {"2w", 14},
                                                                {"6mo", 182.62125},
                                                                {"1y", 365.2425}}) {
    EXPECT_DOUBLE_EQ(dates.parse_period(text), days) << text;
  }
  for (const char* bad : {"0", "-1d", "d", "5m", "5ms", "inf", "1e308y"}) {
    EXPECT_THAT([&] { return dates.parse_period(bad); }, refuses("not a positive number")) << bad;
  }
  EXPECT_THAT([] { return Axis().parse_period("7d"); }, refuses("a unit needs dates"));
}

}  // namespace
}  // namespace bochner::test
