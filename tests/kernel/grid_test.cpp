#include "data/grid.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "bochner/series.hpp"

namespace bochner::test {
namespace {

std::vector<double> tabulate_x(int count, const std::function<double(int)>& get_x) {
  std::vector<double> x(count);
  for (int i = 0; i < count; ++i) {
    x[i] = get_x(i);
  }
  return x;
}

/// Returns 0 if there is no grid.
double find_step(const std::vector<double>& x) { return find_grid(x).value_or(Grid{0, {}}).step; }

TEST(Grid, IsDetectedDespiteRounding) {
  EXPECT_NEAR(find_step(tabulate_x(36, [](int i) { return (i + 1) / 14.0; })), 1 / 14.0, 1e-16);
  EXPECT_NEAR(find_step(tabulate_x(5000, [](int i) { return 2456789.5 + 0.1 * i; })), 0.1, 1e-12);
  EXPECT_NEAR(find_step(tabulate_x(200'000, [](int i) { return 2191 + i / 24.0; })), 1 / 24.0,
              1e-16);
  EXPECT_EQ(find_step(tabulate_x(100, [](int i) { return 1.7e9 + 60 * i; })), 60);
}

TEST(Grid, RecordsGapsAndRepeats) {
  const Grid gapped = find_grid(std::vector{10.0, 11.0, 12.5, 13.5, 16.0}).value_or(Grid{});
  EXPECT_EQ(gapped.step, 0.5) << "no two points are adjacent on the grid";
  EXPECT_THAT(gapped.index, testing::ElementsAre(0, 2, 5, 7, 12));
  EXPECT_FALSE(gapped.has_repeats());
  EXPECT_TRUE(find_grid(std::vector{0.0, 1.0, 1.0, 3.0}).value_or(Grid{}).has_repeats());
}

TEST(Grid, RejectsApproximatelyEvenSpacing) {
  EXPECT_EQ(
      find_step(tabulate_x(120, [](int i) { return std::round((1990 + i / 12.0) * 1e6) / 1e6; })),
      0);
  EXPECT_EQ(find_step(tabulate_x(100, [](int i) { return i + (i == 50 ? 1e-11 : 0); })), 0);
  EXPECT_EQ(find_step(tabulate_x(100, [](int i) { return i + 1e-12 * i * i; })), 0);
  // Microseconds since 1970 are exact integers, so an offset of 1 is not a rounding error.
  EXPECT_EQ(
      find_step(tabulate_x(100, [](int i) { return 1.7e15 + 1000.0 * i + (i == 50 ? 1 : 0); })), 0);
  EXPECT_EQ(find_step({5, 5, 5}), 0);
}

TEST(Grid, SpacingIsTheStepOrTheMean) {
  EXPECT_EQ(spacing({0, 2, 4, 10}), 2);
  EXPECT_DOUBLE_EQ(spacing({0, 1.234567, 1.234567, 7}), 3.5);
  EXPECT_EQ(spacing({3}), 1);
}

}  // namespace
}  // namespace bochner::test
