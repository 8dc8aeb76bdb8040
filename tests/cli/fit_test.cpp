#include <cmath>
#include <numbers>

#include "cli/command.hpp"

namespace bochner::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;

/// A cycle of 8 steps round a level of 10, with a little fixed noise.
double get_wave_value(int i) {
  return 10 + std::sin(2 * std::numbers::pi * i / 8) + 0.01 * (i * i * i % 11 - 5);
}

class FitCommand : public CommandTest {
 protected:
  FitCommand() {
    write_wave([](int i) { return i; });
  }

  template <class Spelling>
  void write_wave(Spelling x_of) {
    std::string text = "t,v\n";
    for (int i = 0; i < 40; ++i) {
      text += fmt::format("{},{}\n", x_of(i), get_wave_value(i));
    }
    write("wave.csv", text);
  }

  nlohmann::json run_quick_fit(const std::string& more = "") {
    return fit_summary("wave.csv --inference ml --kernel 'sm(1)' --restarts 8 " + more);
  }

  /// Fails like expect_failure, and leaves the files of an earlier fit as they were.
  void expect_failure_preserves_files(const std::string& line, int status,
                                      const std::string& cause) {
    const auto before = files("out");
    expect_failure(line, status, cause);
    EXPECT_EQ(files("out"), before) << line;
  }
};

TEST_F(FitCommand, WritesItsFilesAndASummary) {
  const std::string printed =
      run_successfully("fit wave.csv --inference ml --kernel 'sm(1)' --restarts 8");
  for (const char* part : {R"(x "t", y "v")", "40, from 0 to 39", "sm(1)", "cpu", "out/wave"}) {
    EXPECT_THAT(printed, HasSubstr(part));
  }
  EXPECT_THAT(files("out/wave"),
              ElementsAre(Key("forecast.csv"), Key("model.json"), Key("report.html"),
                          Key("spectrum.csv"), Key("summary.json")));
  const auto summary = nlohmann::json::parse(read("out/wave/summary.json"));
  EXPECT_EQ(summary["points"], 40);
  EXPECT_EQ(summary["device"], "cpu");
  EXPECT_EQ(summary["restarts"]["count"], 8);
  EXPECT_GE(summary["restarts"]["reached_best"], 1);
  EXPECT_TRUE(summary["held_out"].is_null());
  EXPECT_NEAR(summary["components"][0]["period"], 8, 0.05);

  const std::string forecast = read("out/wave/forecast.csv");
  EXPECT_THAT(get_numeric_column(forecast, 0), ElementsAre(40, 41, 42, 43, 44, 45, 46, 47));
  EXPECT_NEAR(get_numeric_column(forecast, 1)[2], 11, 0.1);
}

TEST_F(FitCommand, ItsParametersEvaluateToItsLikelihood) {
  const auto summary =
      fit_summary("wave.csv --inference ml --kernel 'sm(1)+poly(1)+matern32' --restarts 4");
  write("params.json", summary["parameters"].dump());
  const auto again =
      nlohmann::json::parse(run_successfully("evaluate wave.csv --params params.json"));
  EXPECT_NEAR(again["nll"], summary["nll"], 1e-6);
}

TEST_F(FitCommand, PredictRepeatsTheForecastExactly) {
  run_quick_fit("--horizon 010 --level 0.8");
  EXPECT_EQ(run_successfully("predict out/model.json --horizon 10 --level 0.8"),
            read("out/forecast.csv"));
  write("at.csv", "x\n50\n-2.5\n");
  run_quick_fit("--at at.csv");
  EXPECT_THAT(get_column(read("out/forecast.csv"), 0), ElementsAre("50", "-2.5"));
  EXPECT_EQ(run_successfully("predict out --at at.csv"), read("out/forecast.csv"));
}

TEST_F(FitCommand, FilesDependOnTheSeedButNotOnThreads) {
  run_quick_fit("--seed 18446744073709551615 --threads 1");
  const auto first = files("out");
  run_quick_fit("--seed 18446744073709551615 --threads 3");
  EXPECT_EQ(files("out"), first);
  run_quick_fit("--seed 1");
  EXPECT_NE(read("out/model.json"), first.at("model.json"));
}

TEST_F(FitCommand, ScoresAndForecastsTheHeldOutRows) {
  const auto summary = run_quick_fit("--train-until 37");
  EXPECT_EQ(summary["points"], 37);
  EXPECT_EQ(summary["held_out"]["points"], 3);
  const std::string forecast = read("out/forecast.csv");
  ASSERT_THAT(get_numeric_column(forecast, 0), ElementsAre(37, 38, 39));
  double mse = 0;
  for (int i = 0; i < 3; ++i) {
    mse += std::pow(get_numeric_column(forecast, 1)[i] - get_wave_value(37 + i), 2) / 3;
  }
  EXPECT_NEAR(summary["held_out"]["mse"], mse, 1e-12);
}

TEST_F(FitCommand, JulianDatesAndUnixSecondsGiveTheSameFit) {
  const double nll = run_quick_fit()["nll"];
  for (const auto& unit : {std::pair(2'459'000.5, 0.1), {1.7e9, 3600}}) {
    write_wave([&](int i) { return unit.first + unit.second * i; });
    const auto summary = run_quick_fit();
    EXPECT_NEAR(summary["nll"], nll, 1e-2);
    EXPECT_NEAR(summary["components"][0]["period"], 8 * unit.second, 0.05 * unit.second);
  }
}

TEST_F(FitCommand, TakesUnsortedRepeatedAndMissingRows) {
  write_wave([](int i) { return i % 24; });
  write("wave.csv", read("wave.csv") + "30,NA\n");
  const auto summary = run_quick_fit();
  EXPECT_EQ(summary["points"], 40);
  EXPECT_EQ(summary["missing"], 1);
  EXPECT_NEAR(summary["components"][0]["period"], 8, 0.1);
  EXPECT_EQ(get_numeric_column(read("out/forecast.csv"), 0)[0], 24);
}

TEST_F(FitCommand, DatesStayDates) {
  write_wave([](int i) { return fmt::format("{}-{:02}-15", 2000 + i / 12, 1 + i % 12); });
  const auto summary = run_quick_fit("--min-period 90d --max-period 1y --train-until 2003-03");
  EXPECT_EQ(summary["x_unit"], "days");
  EXPECT_NEAR(summary["components"][0]["period"], 8 * 30.44, 2);
  EXPECT_THAT(get_column(read("out/forecast.csv"), 0), ElementsAre("2003-03-15", "2003-04-15"));
  EXPECT_EQ(run_successfully("predict out --horizon 2"), read("out/forecast.csv"));
  write("at.csv", "2004-02-29 06:00\n2001-01\n");
  EXPECT_THAT(get_column(run_successfully("predict out --at at.csv"), 0),
              ElementsAre("2004-02-29 06:00", "2001-01"));
}

TEST_F(FitCommand, PeriodLimitsAndTheNoiseFloorReachTheSearch) {
  const double frequency =
      run_quick_fit("--min-period 3 --max-period 5")["components"][0]["frequency"];
  EXPECT_NEAR(1 / frequency, 4, 1 + 1e-9);
  // The wave's variance is about 1/2, and its noise's about 1/1000.
  EXPECT_GT(run_quick_fit("--noise-floor 0.2")["parameters"]["noise_variance"], 0.09);
}

TEST_F(FitCommand, BadInputIsRejectedAndPreservesFiles) {
  run_quick_fit();
  write("empty.csv", "");
  write("one.csv", "3,7\n");
  write("constant.csv", "1,7\n2,7\n3,7\n");
  write("infinite.csv", "1,2\n2,-inf\n");
  const std::pair<const char*, const char*> cases[] = {
      {"empty.csv", "empty.csv is empty"},
      {"one.csv", "only one observation"},
      {"constant.csv", "constant"},
      {"infinite.csv", "line 2, column 2"},
      {"'no\nfile'", "cannot read no file"},
      {"wave.csv --kernel 'sm(2'", "cannot read the kernel"},
      {"wave.csv --kernel 'sm(2)+cubic'", "unknown kernel term"},
      {"wave.csv --inference bayes", "--inference"},
      {"wave.csv --season 7d", "--season"},
      {"wave.csv --fix mean", "--fix"},
      {"wave.csv --fix mean=1:2", "--fix"},
      {"wave.csv --bound mean=1", "--bound"},
      {"wave.csv --bound mean=a:", "--bound"},
      {"wave.csv --fix colour=1", "colour"},
      {"wave.csv --time-limit -1", "time limit"},
      {"wave.csv --warm-start empty.csv", "cannot load the model"},
      {"wave.csv --fill --horizon 2", "excludes"},
      {"wave.csv --group t --x t", "chosen twice"},
      {"wave.csv --restarts 0", "--restarts"},
      {"wave.csv --seed -1", "--seed"},
      {"wave.csv --horizon 1000001", "from 1 to 1000000"},
      {"wave.csv --horizon 2 --at wave.csv", "excludes"},
      {"wave.csv --at empty.csv", "empty.csv is empty"},
      {"wave.csv --level 95", "level"},
      {"wave.csv --y ''", "--y"},
      {"wave.csv --min-period 7d", "--min-period"},
      {"wave.csv --min-period 9 --max-period 3", "period"},
      {"wave.csv --noise-floor -1", "floor"},
      {"wave.csv --train-until 0", "no point lies before 0"},
      {"wave.csv --train-until 2020-01", "--train-until"},
      {"wave.csv --solver magic", "--solver"},
      {"wave.csv --frobnicate", "--frobnicate"},
      {"out/forecast.csv", "would replace out/forecast.csv"},
      {"wave.csv --at ./out/forecast.csv", "would replace"},
  };
  for (const auto& [arguments, cause] : cases) {
    expect_failure_preserves_files(fmt::format("bochner fit --device cpu --out out {}", arguments),
                                   2, cause);
  }
}

TEST_F(FitCommand, AnUnwritableDirectoryIsDetectedBeforeTheFit) {
  // The fit itself would refuse these periods.
  expect_failure("bochner fit wave.csv --min-period 9 --max-period 3 --out wave.csv/out", 2,
                 "cannot write wave.csv/out");
}

TEST_F(FitCommand, AFailedWritePreservesFiles) {
  run_quick_fit();
  const std::string other = "bochner fit wave.csv --out out --kernel rbf --restarts 1 --device cpu";
  expect_failure_preserves_files(other + " >/dev/full", 1, "cannot write to standard output");
  // Room for the model, but not for the forecast after it.
  expect_failure_preserves_files("ulimit -f 16; " + other + " --horizon 2000", 1,
                                 "cannot write out/forecast.csv");
  expect_failure("bochner predict out --horizon 1 --device cpu >/dev/full", 1, "standard output");
}

TEST_F(FitCommand, AMissingGpuIsAnErrorThatPreservesFiles) {
  run_quick_fit();
  const std::string hidden = "CUDA_VISIBLE_DEVICES= GPUSIM_DEVICES=0 bochner ";
  const std::string devices = run_shell(hidden + "devices").out;
  ASSERT_THAT(devices, testing::MatchesRegex("cpu .+\ncuda +unusable: .*(CUDA|NVIDIA).*\n"));
  const std::string label = "unusable: ";
  const std::string why = devices.substr(devices.find(label) + label.size());
  expect_failure_preserves_files(hidden + "fit wave.csv --out out --device cuda", 1, why);
  expect_failure(hidden + "predict out --horizon 1 --device cuda", 1, why);
}

TEST_F(FitCommand, AJobTooLargeForMemoryIsAnErrorThatPreservesFiles) {
  run_quick_fit();
  std::string text;
  for (int i = 0; i < 500'000; ++i) {  // A dense matrix of 2 TB.
    text += fmt::format("{}.{},{}\n", i, i * 37 % 1000, i % 7);
  }
  write("long.csv", text);
  expect_failure_preserves_files("bochner fit long.csv --out out --device cpu --solver dense", 1,
                                 "memory");
}

TEST_F(FitCommand, PredictRejectsADamagedModelOrNoTarget) {
  run_quick_fit();
  expect_failure("bochner predict out", 2, "--horizon or --at");
  write("cut.json", read("out/model.json").substr(0, 300));
  expect_failure("bochner predict cut.json --horizon 1", 2, "cannot load the model cut.json");
}

TEST_F(FitCommand, HelpAndVersionSucceedAndNoCommandDoesNot) {
  EXPECT_THAT(run_successfully("fit --help"), HasSubstr("--train-until"));
  const CommandResult version = run_shell("bochner --version");
  EXPECT_EQ(version.status, 0);
  EXPECT_THAT(version.out, testing::MatchesRegex("bochner [0-9.]+\n"));
  expect_failure("bochner", 2, "name a command");
  expect_failure("bochner frobnicate", 2, "frobnicate");
}

}  // namespace
}  // namespace bochner::test
