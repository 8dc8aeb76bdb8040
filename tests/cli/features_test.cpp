// The search's options, many series, backtests, and what can be done with a saved model.
#include <cmath>
#include <numbers>

#include "cli/command.hpp"

namespace bochner::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

double get_cycle_value(int i, double period = 8) {
  return 10 + std::sin(2 * std::numbers::pi * i / period) + 0.01 * (i * i * i % 11 - 5);
}

template <class Row>
std::string format_rows(int first, int end, Row row) {
  std::string text;
  for (int i = first; i < end; ++i) {
    text += row(i) + '\n';
  }
  return text;
}

std::string format_numeric_row(int i) { return fmt::format("{},{}", i, get_cycle_value(i)); }
std::string format_hour(int i) {
  return fmt::format("2020-01-{:02}T{:02}:00:00", 1 + i / 24, i % 24);
}
std::string format_month(int i) { return fmt::format("{}-{:02}-01", 2000 + i / 12, 1 + i % 12); }

class Features : public CommandTest {
 protected:
  Features() { write("wave.csv", "t,v\n" + format_rows(0, 40, format_numeric_row)); }

  const std::string quick_options = " --inference ml --kernel 'sm(1)' --restarts 8 ";
};

TEST_F(Features, TheSearchsOptionsReachItAndTheSummary) {
  const json summary = fit_summary("wave.csv" + quick_options +
                                   "--search random --optimiser adam --max-steps 5 --min-period 3");
  EXPECT_EQ(summary["search"]["evaluations"], 8 * 5);
  EXPECT_EQ(summary["search"]["ending"], "finished");
  EXPECT_NEAR(summary["search"]["min_period"], 3, 1e-12);
  EXPECT_EQ(summary["restarts"]["evaluation_limit"], 8);
  EXPECT_LT(fit_summary("wave.csv --evaluations 40" + quick_options)["search"]["evaluations"],
            fit_summary("wave.csv" + quick_options)["search"]["evaluations"]);
}

TEST_F(Features, ParametersAreFixedAndBoundedInUnitsOfTime) {
  write("hours.csv", format_rows(0, 40, [](int i) {
          return fmt::format("{},{}", format_hour(i), get_cycle_value(i));
        }));
  const std::string printed = run_successfully("fit hours.csv --out out" + quick_options +
                                               "--bound sm.period=2h:3h --fix sm.period=7.5h "
                                               "--fix mean=9 --bound noise_variance=0.25:");
  EXPECT_THAT(printed, HasSubstr("7.5 hours"));
  const json parameters = json::parse(read("out/summary.json"))["parameters"];
  EXPECT_NEAR(parameters["mean"], 9, 1e-12);
  EXPECT_GE(parameters["noise_variance"], 0.25 - 1e-12);
}

TEST_F(Features, AWarmStartBringsItsKernelAndAutoLeavesNoTrace) {
  const json cold = fit_summary("wave.csv --inference ml --kernel 'sm(auto)+rbf' --restarts 4");
  EXPECT_THAT(cold["kernel"].get<std::string>(), testing::MatchesRegex(R"(sm\([0-9]+\)\+rbf)"));
  const json warm = fit_summary("wave.csv --inference ml --warm-start out --evaluations 10");
  EXPECT_EQ(warm["kernel"], cold["kernel"]);
  EXPECT_LE(warm["nll"], cold["nll"].get<double>() + 1e-3);
}

TEST_F(Features, AnInterruptKeepsTheBestFitSoFar) {
  // The search is far too long to finish. The signal goes once the process catches SIGTERM.
  const CommandResult result = run_shell(
      "bochner fit wave.csv --out out --inference ml --device cpu --threads 1 --search random "
      "--optimiser adam --max-steps 1000000000 --restarts 2 --time-limit 100 & p=$!; "
      "while grep -q '^SigCgt.*[0-389ab]...$' /proc/$p/status; do sleep 0.01; done; "
      "kill -TERM $p; wait $p");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("best fit so far"));
  EXPECT_EQ(json::parse(read("out/summary.json"))["search"]["ending"], "interrupted");
  EXPECT_EQ(run_successfully("predict out --horizon 8"), read("out/forecast.csv"));
}

TEST_F(Features, TheDefaultIsAnEnsembleWithTheCalendarsSeason) {
  write("months.csv", format_rows(0, 48, [](int i) {
          return fmt::format("{},{}", format_month(i), get_cycle_value(i, 12));
        }));
  const json summary = fit_summary("months.csv");
  EXPECT_EQ(summary["inference"], "ensemble");
  EXPECT_THAT(summary["ensemble"]["seasons"].get<std::vector<double>>(),
              ElementsAre(testing::DoubleNear(365.2425, 1e-9)));
  EXPECT_NEAR(get_numeric_column(read("out/forecast.csv"), 1)[3], 11, 0.1);
  EXPECT_EQ(run_successfully("predict out --horizon 9"), read("out/forecast.csv"));
  EXPECT_TRUE(fit_summary("months.csv --season none")["ensemble"]["seasons"].empty());
}

TEST_F(Features, GroupsKeepTheirCalendarsAndABadOneIsLeftOut) {
  write("many.csv", "id,when,v\n" + format_rows(0, 40, [](int i) {
                      return fmt::format("=a/b,{0},{1}\nflat,{0},1\n\"c,d\",{2},{3}\nbad,{0},?",
                                         format_month(i), get_cycle_value(i), format_hour(i),
                                         get_cycle_value(i, 5));
                    }));
  const CommandResult result = run_shell(
      "bochner fit many.csv --group id --out out --horizon 1 --device cpu" + quick_options);
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err,
              testing::MatchesRegex(".*\"flat\".*constant.*\"bad\".*line 5, column 3.*"));
  const json summary = json::parse(read("out/summary.json"));
  ASSERT_EQ(summary.size(), 4);
  EXPECT_EQ(summary[0]["group"], "=a/b");
  EXPECT_EQ(summary[0]["status"], "ok");
  EXPECT_EQ(summary[1]["status"], "failed");
  EXPECT_NEAR(summary[2]["components"][0]["period"], 5.0 / 24, 1e-3);
  EXPECT_THAT(read("out/forecast.csv"),
              testing::MatchesRegex("group,x,mean,median,sd,lower,upper\n'=a/b,2003-05-01,[^\n]+\n"
                                    "\"c,d\",2020-01-02T16:00:00,[^\n]+\n"));
  EXPECT_THAT(read("out/spectrum.csv"), StartsWith("group,frequency,density\n'=a/b,0,"));
  EXPECT_EQ(run_successfully("predict out --horizon 1"), read("out/forecast.csv"));
  expect_failure("bochner fit many.csv --group id --train-until 1990-01", 2, "every series failed");
}

TEST_F(Features, ManyColumnsAreFittedAsEachWouldBeAlone) {
  std::string options;
  write("wide.csv", format_rows(0, 24, [](int i) {
          std::string row = fmt::to_string(i);
          for (int period = 3; period < 23; ++period) {
            row += fmt::format(",{}", get_cycle_value(i, period));
          }
          return row;
        }));
  for (int position = 2; position < 22; ++position) {
    options += fmt::format(" --y {}", position);
  }
  const json together = fit_summary("wide.csv --horizon 1 --threads 3" + quick_options + options);
  const double mean = get_numeric_column(read("out/forecast.csv"), 2)[5];
  EXPECT_EQ(together[5]["group"], "7");
  EXPECT_EQ(fit_summary("wide.csv --horizon 1 --y 7" + quick_options)["nll"], together[5]["nll"]);
  EXPECT_EQ(get_numeric_column(read("out/forecast.csv"), 1)[0], mean);
}

TEST_F(Features, GapsAreFilledAndTheForecastIsSampledAndSplit) {
  write("gaps.csv", format_rows(0, 10, format_numeric_row) + "10,NA\n" +
                        format_rows(12, 40, format_numeric_row));
  fit_summary("gaps.csv --fill" + quick_options);
  EXPECT_THAT(get_numeric_column(read("out/forecast.csv"), 0), ElementsAre(10, 11));
  EXPECT_NEAR(get_numeric_column(read("out/forecast.csv"), 1)[0], 11, 0.1);

  const std::string paths = run_successfully("predict out --fill --samples 2");
  EXPECT_THAT(paths, StartsWith("x,path_1,path_2\n10,"));
  EXPECT_NEAR(get_numeric_column(paths, 2)[0], 11, 0.3);
  EXPECT_NE(run_successfully("predict out --fill --samples 2 --seed 1"), paths);

  const std::string parts = run_successfully("predict out --fill --decompose");
  EXPECT_THAT(get_column(parts, 1),
              ElementsAre("trend", "cycle", "rest", "trend", "cycle", "rest"));
  EXPECT_NEAR(get_numeric_column(parts, 3)[1], 1, 0.1);

  write("uneven.csv", "0,1\n1.001,2\n2.718281,0\n");
  expect_failure("bochner fit uneven.csv --fill", 2, "not evenly spaced");
}

TEST_F(Features, AnUpdateKeepsTheModelsColumnsAndCalendar) {
  const auto row = [](int i) {
    return fmt::format("{},0,{}", format_month(i), get_cycle_value(i));
  };
  write("old.csv", "m,other,v\n" + format_rows(0, 40, row));
  fit_summary("old.csv --y 3" + quick_options);
  write("new.csv", "m,other,v\n" + row(40));
  EXPECT_THAT(run_successfully("update out new.csv"), HasSubstr("1 points"));
  const std::string forecast = run_successfully("predict out --horizon 2");
  EXPECT_THAT(get_column(forecast, 0), ElementsAre("2003-06-01", "2003-07-01"));
  EXPECT_NEAR(get_numeric_column(forecast, 1)[1], 11, 0.1);

  const auto before = files("out");
  EXPECT_THAT(run_successfully("update out new.csv"), HasSubstr("0 points"));
  expect_failure("bochner update out wave.csv --x t", 2, "must hold dates");
  expect_failure("bochner update out new.csv --out new.csv", 2, "would replace");
  EXPECT_EQ(files("out"), before);
}

TEST_F(Features, ABacktestSkipsWhatItCannotScore) {
  std::string table = "g,x,y\n";
  for (int i = 0; i < 40; ++i) {
    table += fmt::format("repeats,{0},{1}\nlaunch,{0},{2}\n", i, i % 4, i < 34 ? 0 : i % 5 + 1);
  }
  write("odd.csv", table);
  const std::string text =
      run_successfully("backtest odd.csv --group g --season 4" + quick_options);
  EXPECT_THAT(text, HasSubstr("n/a"));
  EXPECT_THAT(text, HasSubstr("1, from 35"));
  EXPECT_THAT(text, testing::ContainsRegex("of 2 series: MASE [0-9]"));
}

TEST_F(Features, ABacktestScoresWhatFitAndTheSeasonalNaiveWouldForecast) {
  const json test = json::parse(run_successfully(
      "backtest wave.csv --horizon 4 --origins 2 --season 8 --json" + quick_options));
  ASSERT_EQ(test["origins"].size(), 2);
  EXPECT_EQ(test["origins"][0]["x"], 31);
  const json last = test["origins"][1];
  const json fitted = fit_summary("wave.csv --train-until 36" + quick_options)["held_out"];
  EXPECT_EQ(last["model"]["rmse"], fitted["rmse"]);
  EXPECT_EQ(last["model"]["crps"], fitted["crps"]);

  const auto mean_change = [](int first, int end, int power) {
    double sum = 0;
    for (int i = first; i < end; ++i) {
      sum += std::pow(std::abs(get_cycle_value(i) - get_cycle_value(i - 8)), power);
    }
    return sum / (end - first);
  };
  const double scale = mean_change(8, 36, 1);
  EXPECT_NEAR(last["model"]["mase"], fitted["mae"].get<double>() / scale, 1e-9);
  EXPECT_NEAR(last["seasonal_naive"]["mase"], mean_change(36, 40, 1) / scale, 1e-9);
  EXPECT_NEAR(test["seasonal_naive"]["rmse"], std::sqrt(mean_change(32, 40, 2)), 1e-9);
  EXPECT_THAT(run_successfully("backtest wave.csv --origins 1" + quick_options),
              HasSubstr("seasonal naive"));
  expect_failure("bochner backtest wave.csv --horizon 20", 2, "too few points");
}

}  // namespace
}  // namespace bochner::test
