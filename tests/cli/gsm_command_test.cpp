#include <cmath>

#include "cli/command.hpp"

namespace bochner::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;

class GsmCommand : public CommandTest {
 protected:
  /// Its frequency is 0.1 + x / 400.
  static std::string chirp(int first, int end) {
    std::string csv = "x,y\n";
    for (int x = first; x < end; ++x) {
      csv += fmt::format("{},{}\n", x,
                         std::sin(6.283185307 * x * (0.1 + x / 800.0)) + 0.1 * std::sin(x * x * x));
    }
    return csv;
  }
};

TEST_F(GsmCommand, WritesTheCurvesAndAModelThatTheOtherCommandsTake) {
  write("chirp.csv", chirp(0, 80));
  write("more.csv", chirp(80, 85));
  const std::string options = " --kernel 'gsm(1)' --evaluations 300";
  const nlohmann::json summary = fit_summary("chirp.csv --horizon 3" + options);
  EXPECT_NEAR(summary["components"][0]["frequency_range"][1], 0.1 + 79 / 400.0, 0.003);
  const std::string curves = read("out/curves.csv");
  EXPECT_THAT(curves, testing::StartsWith("x,component,amplitude,frequency,bandwidth\n0,1,"));
  ASSERT_EQ(get_numeric_column(curves, 0).size(), 83);
  EXPECT_NEAR(get_numeric_column(curves, 3).back(), 0.1 + 82 / 400.0, 0.003);
  EXPECT_THAT(read("out/report.html"), HasSubstr("Time and frequency"));
  EXPECT_EQ(run_successfully("predict out --horizon 3"), read("out/forecast.csv"));

  write("best.json", summary["parameters"].dump());
  const auto evaluated =
      nlohmann::json::parse(run_successfully("evaluate chirp.csv --params best.json"));
  EXPECT_NEAR(evaluated["nll"], summary["nll"], 1e-6);
  EXPECT_EQ(evaluated["gradient"]["terms"][0]["frequency_drift"].size(), 8);

  run_successfully("update out more.csv");
  EXPECT_THAT(get_numeric_column(run_successfully("predict out --horizon 1"), 1),
              testing::ElementsAre(DoubleNear(get_numeric_column(chirp(85, 86), 1)[0], 0.3)));
  EXPECT_THAT(run_successfully("backtest chirp.csv --origins 2" + options), HasSubstr("MASE"));
}

}  // namespace
}  // namespace bochner::test
