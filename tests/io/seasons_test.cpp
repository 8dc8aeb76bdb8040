#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "bochner/axis.hpp"

namespace bochner::test {
namespace {

using testing::ElementsAre;

Axis dated() { return {"", Calendar{}}; }

std::vector<double> seasons_of(double step, int count) {
  std::vector<double> x(count);
  for (int i = 0; i < count; ++i) {
    x[i] = i * step;
  }
  return dated().seasons(x);
}

TEST(Seasons, AreThoseThatTheStepResolvesAndTheSpanCoversTwice) {
  const auto year = testing::DoubleEq(365.2425);
  EXPECT_THAT(seasons_of(1.0 / 24, 24 * 13), ElementsAre(1));
  EXPECT_THAT(seasons_of(1.0 / 24, 24 * 14), ElementsAre(1, 7));
  EXPECT_THAT(seasons_of(1, 800), ElementsAre(7, year));
  EXPECT_THAT(seasons_of(Calendar::days_per_month, 24), ElementsAre(year));
  EXPECT_THAT(seasons_of(12 * Calendar::days_per_month, 50), ElementsAre());
  EXPECT_THAT(Axis().seasons({0, 1, 2, 30}), ElementsAre());
}

TEST(Seasons, PeriodsPrintInAFittingUnit) {
  EXPECT_EQ(dated().format_period(12.4206 / 24), "12.42 hours");
  EXPECT_EQ(dated().format_period(45.0 / 86400), "45 seconds");
  EXPECT_EQ(dated().format_period(365.2425), "365.2 days");
  EXPECT_EQ(dated().format_period(11 * 365.2425), "11 years");
  EXPECT_EQ((Axis{"", Calendar{1}}).format_period(365.2425), "12 months");
  EXPECT_EQ(Axis().format_period(0.5), "0.5");
}

}  // namespace
}  // namespace bochner::test
