#include <cmath>

#include "cli/command.hpp"
#include "core/random.hpp"

namespace bochner::test {
namespace {

class RegressorsCommand : public CommandTest {
 protected:
  /// Shop a sells 5 more in a promotion, and shop b 3 fewer.
  RegressorsCommand() {
    Random random(1, 0);
    std::string all = "shop,day,sales,promotion\n";
    std::string one = "day,sales,promotion\n";
    for (int i = 0; i < 120; ++i) {
      const int promotion = random.uniform() < 0.3 ? 1 : 0;
      const double sales = (i < 60 ? 5 : -3) * promotion + random.uniform(-0.2, 0.2);
      const std::string row = fmt::format("{},{},{}\n", i % 60, sales, promotion);
      all += (i < 60 ? "a," : "b,") + row;
      one += i < 60 ? row : "";
    }
    write("shops.csv", all);
    write("a.csv", one);
  }

  static constexpr const char* quick_options = " --regressors promotion --evaluations 300";
};

TEST_F(RegressorsCommand, ForecastsTakeTheirValuesFromTheListOrTheHeldOutRows) {
  write("at.csv", "promotion,day\n1,60\n0,61\n");
  const auto summary = fit_summary(std::string("a.csv --at at.csv") + quick_options);
  EXPECT_EQ(summary["regressors"][0]["name"], "promotion");
  EXPECT_NEAR(summary["regressors"][0]["coefficient"], 5, 0.1);
  EXPECT_THAT(get_numeric_column(read("out/forecast.csv"), 1),
              testing::Pointwise(testing::DoubleNear(0.15), {5.0, 0.0}));
  EXPECT_EQ(run_successfully("predict out --at at.csv"), read("out/forecast.csv"));
  EXPECT_THAT(run_successfully("predict out --at at.csv --decompose"),
              testing::HasSubstr("60,regressors"));
  EXPECT_EQ(get_column(run_successfully("predict out --at at.csv --samples 2"), 2).size(), 2);

  EXPECT_LT(fit_summary(std::string("a.csv --train-until 50") + quick_options)["held_out"]["rmse"],
            0.2);
  EXPECT_THAT(run_successfully("update out a.csv"), testing::HasSubstr("10 points"));
  const auto test =
      nlohmann::json::parse(run_successfully(std::string("backtest a.csv --json") + quick_options));
  EXPECT_LT(test["model"]["rmse"], 0.2);
}

TEST_F(RegressorsCommand, TheirAbsenceIsAnErrorWhereverAForecastIsAskedFor) {
  const CommandResult result =
      run_shell(std::string("bochner fit a.csv --out out --device cpu") + quick_options);
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, testing::ContainsRegex(R"(Regressors +"promotion": [45])"));
  EXPECT_THAT(result.err, testing::HasSubstr("no rows"));
  expect_failure(std::string("bochner fit a.csv --horizon 3") + quick_options, 2, "--at");
  expect_failure("bochner predict out --horizon 3", 2, R"(future values of "promotion")");
  write("bare.csv", "day\n60\n");
  expect_failure("bochner predict out --at bare.csv", 2, "promotion");
  write("gap.csv", "day,promotion\n60,1\n61,\n");
  expect_failure("bochner predict out --at gap.csv", 2, "line 3");
}

TEST_F(RegressorsCommand, EachGroupTakesItsOwnRowsOfTheList) {
  write("at.csv", "shop,day,promotion\nb,60,1\na,60,0\na,61,1\n");
  fit_summary(std::string("shops.csv --group shop --at at.csv") + quick_options);
  EXPECT_THAT(get_column(read("out/forecast.csv"), 0), testing::ElementsAre("a", "a", "b"));
  EXPECT_THAT(get_numeric_column(read("out/forecast.csv"), 2),
              testing::Pointwise(testing::DoubleNear(0.15), {0.0, 5.0, -3.0}));
  write("b.csv", "shop,day,promotion\nb,60,1\n");
  EXPECT_THAT(get_column(run_successfully("predict out --at b.csv"), 0), testing::ElementsAre("b"));
  write("bad.csv", "shop,day,promotion\na,60,1\nb,60,x\n");
  expect_failure("bochner predict out --at bad.csv", 2, "line 3");
}

}  // namespace
}  // namespace bochner::test
