#include "data/cadence.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ctime>
#include <functional>
#include <random>

#include "bochner/table.hpp"
#include "io/scratch.hpp"

namespace bochner::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Stamps = std::vector<std::string>;

struct Stamped {
  explicit Stamped(const Stamps& x)
      : table(read_table(Scratch().write("a", fmt::format("{};1\n", fmt::join(x, ";1\n"))))) {}

  [[nodiscard]] Stamps next(std::size_t count = 2) const {
    return table.axis.horizon(table.series.x, count).labels;
  }
  [[nodiscard]] Stamps gaps() const { return table.axis.gaps(table.series.x).labels; }
  [[nodiscard]] std::string step() const {
    return Cadence(table.axis.calendar, table.series.x).describe();
  }

  Table table;
};

/// Those of `count` moments from Monday 1 January 2024 that `keep` accepts, and perhaps alters.
Stamps moments(int count, int minutes, const char* pattern,
               const std::function<bool(std::tm&)>& keep) {
  Stamps stamps;
  for (std::time_t i = 0; i < count; ++i) {
    const std::time_t seconds = 1'704'067'200 + 60 * i * minutes;
    std::tm parts{};
    if (keep(*gmtime_r(&seconds, &parts))) {
      timegm(&parts);
      std::array<char, 32> text{};
      std::strftime(text.data(), text.size(), pattern, &parts);
      stamps.emplace_back(text.data());
    }
  }
  return stamps;
}

Stamps days(int count, const std::function<bool(std::tm&)>& keep) {
  return moments(count, 1440, "%F", keep);
}

Stamps and_then(Stamps stamps, const std::string& last) {
  stamps.push_back(last);
  return stamps;
}

bool is_weekday(const std::tm& day) { return day.tm_wday % 6 != 0; }

TEST(Cadence, AnOddDateDoesNotChangeTheStep) {
  Stamps fridays = days(140, [](std::tm& day) { return day.tm_wday == 5; });
  fridays[12] = "2024-03-28";
  fridays.erase(fridays.begin() + 3);
  const Stamped weekly(fridays);
  EXPECT_THAT(weekly.next(), ElementsAre("2024-05-24", "2024-05-31"));
  EXPECT_THAT(weekly.gaps(), ElementsAre("2024-01-26"));
  EXPECT_EQ(weekly.step(), "7 days");
  EXPECT_THAT(weekly.table.axis.seasons(weekly.table.series.x), IsEmpty());
  EXPECT_THAT(Stamped(and_then(fridays, "2024-05-23")).next(1), ElementsAre("2024-05-31"));

  const Stamps working = days(61, is_weekday);
  EXPECT_THAT(Stamped(and_then(working, "2024-01-13")).next(1), ElementsAre("2024-03-04"));
  EXPECT_THAT(Stamped(and_then(working, "2024-03-01 09:35")).next(1),
              ElementsAre("2024-03-04T00:00:00"));
}

TEST(Cadence, MonthsSurviveAPartialOneAndDatesThatWander) {
  const Stamps ends = days(366, [](std::tm& day) { return day.tm_mday-- == 1; });
  const Stamped partial(and_then(ends, "2024-12-19"));
  EXPECT_THAT(partial.next(), ElementsAre("2025-01-31", "2025-02-28"));
  EXPECT_EQ(partial.step(), "1 month");
  const Stamped wandering(
      days(366, [](std::tm& day) { return day.tm_mday == 14 + day.tm_mon % 3; }));
  EXPECT_THAT(wandering.next(), ElementsAre("2025-01-15", "2025-02-15"));
  EXPECT_THAT(wandering.gaps(), IsEmpty());
  EXPECT_THAT(Stamped({"2023-01-16 12:00", "2023-02-15 00:00", "2023-03-16 12:00",
                       "2023-04-16 00:00", "2023-05-16 12:00"})
                  .next(1),
              ElementsAre("2023-06-16T12:00:00"));
  EXPECT_EQ(Stamped({"2023-02-14", "2023-05-16", "2023-08-15", "2023-11-15"}).step(), "3 months");
  for (const int step : {28, 30}) {
    EXPECT_EQ(Stamped(days(130, [&](std::tm& day) { return day.tm_yday % step == 0; })).step(),
              fmt::format("{} days", step));
  }
}

TEST(Cadence, OpeningHoursFollowAPastChangeOfSummerTime) {
  for (const int change : {-1, 1}) {
    const Stamped trading(moments(40 * 24, 60, "%FT%RZ", [&](std::tm& time) {
      const int local = time.tm_hour - (time.tm_yday >= 34 ? change : 0);
      return is_weekday(time) && local >= 14 && local <= 17;
    }));
    EXPECT_THAT(trading.next(1),
                ElementsAre(testing::StartsWith(fmt::format("2024-02-12T{}:00", 14 + change))));
    EXPECT_THAT(trading.gaps(), IsEmpty());
  }
}

TEST(Cadence, TheUsualDaysOfAMonthOrAWeekContinue) {
  const auto on = [](int first, int second) {
    return Stamped(
        days(366, [=](std::tm& day) { return day.tm_mday == first || day.tm_mday == second; }));
  };
  EXPECT_THAT(on(1, 15).next(3), ElementsAre("2025-01-01", "2025-01-15", "2025-02-01"));
  EXPECT_EQ(on(1, 15).step(), "2 a month, on the usual days");
  const Stamped ends(days(367, [](std::tm& day) {
    --day.tm_mday;
    return day.tm_mday == 0 || day.tm_mday == 15;
  }));
  EXPECT_THAT(ends.next(4), ElementsAre("2025-01-15", "2025-01-31", "2025-02-15", "2025-02-28"));
  EXPECT_THAT(Stamped(days(70, [](std::tm& day) { return day.tm_wday % 2 == 1; })).next(4),
              ElementsAre("2024-03-11", "2024-03-13", "2024-03-15", "2024-03-18"));
}

TEST(Cadence, LocalMidnightsInUtcAreEvenDays) {
  const Stamps berlin = moments(150, 1440, "%FT%TZ", [](std::tm& day) {
    day.tm_hour = day.tm_yday > 90 ? -2 : -1;
    return true;
  });
  const Stamped daily(berlin);
  EXPECT_THAT(daily.next(1), ElementsAre("2024-05-29T22:00:00Z"));
  EXPECT_NEAR(spacing(daily.table.series.x), 1, 1e-9);
  const Stamped both_hours(moments(240, 60, "%FT%TZ", [](std::tm& at) { return at.tm_hour > 21; }));
  EXPECT_THAT(both_hours.next(), ElementsAre("2024-01-11T22:00:00Z", "2024-01-11T23:00:00Z"));
}

TEST(Cadence, OpeningHoursSkipNightsAndWeekends) {
  for (const int weeks : {2, 10}) {
    const Stamped market(moments(weeks * 7 * 48, 30, "%F %R", [](std::tm& at) {
      return is_weekday(at) && at.tm_hour >= 9 && at.tm_hour < 12 && at.tm_yday != 8;
    }));
    const Stamps next = market.next(7);
    const char* monday = weeks == 2 ? "2024-01-15" : "2024-03-11";
    EXPECT_EQ(next[0], fmt::format("{}T09:00:00", monday));
    EXPECT_EQ(next[5], fmt::format("{}T11:30:00", monday));
    EXPECT_THAT(next[6], testing::EndsWith("T09:00:00"));
    EXPECT_EQ(market.gaps().size(), 6) << "the holiday";
  }
}

TEST(Cadence, ChanceGapsAreNoTimetable) {
  std::mt19937 random(1);
  for (const int minutes : {60, 1440}) {
    for (const int count : {80, 200, 1000}) {
      for (const unsigned lost : {1, 3, 5}) {
        const Stamped sparse(
            moments(count, minutes, "%F %R", [&](std::tm&) { return random() % 10 >= lost; }));
        EXPECT_EQ(sparse.step(), minutes == 60 ? "1 hour" : "1 day") << count << ' ' << lost;
      }
    }
  }
}

TEST(Cadence, OneOutageIsNoTimetable) {
  for (const int count : {8, 10, 16, 23}) {
    for (int lost = 1; lost < 7; ++lost) {
      const auto keep = [&](std::tm& at) { return at.tm_yday != lost; };
      EXPECT_EQ(Stamped(days(count, keep)).step(), "1 day") << count << ' ' << lost;
      EXPECT_EQ(Stamped(moments(24 * count, 60, "%F %R", keep)).step(), "1 hour");
    }
  }
}

TEST(Cadence, RoundingIsNoStep) {
  Stamps years;
  Stamps dates;
  Stamps seconds;
  for (int i = 0; i < 49; ++i) {
    years.push_back(fmt::format("{:.2f}", 2000 + i / 12.0));
    dates.push_back(fmt::format("2024-01-01T00:00:00.{:06}", 2 * i));
    seconds.push_back(fmt::format("1700000000.{:06}", 2 * i));
  }
  EXPECT_NEAR(std::stod(Stamped(years).next(12).back()), 2005, 1e-6);
  EXPECT_THAT(Stamped(dates).next(),
              ElementsAre("2024-01-01T00:00:00.000098", "2024-01-01T00:00:00.000100"));
  EXPECT_NEAR(std::stod(Stamped(seconds).next()[1]) - 1.7e9, 100e-6, 0.5e-6);
  EXPECT_THAT(Stamped({"0", "7", "14", "20", "28", "35", "42"}).next(), ElementsAre("49", "56"));
}

}  // namespace
}  // namespace bochner::test
