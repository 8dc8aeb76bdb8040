#include <dlfcn.h>

#include "cli/command.hpp"

namespace bochner::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Input : public CommandTest {
 protected:
  std::string fit_quickly(const std::string& arguments) {
    return run_successfully("fit --inference ml --kernel 'sm(1)' --restarts 1 --max-steps 20 " +
                            arguments);
  }

  /// Four weeks from Monday 1 January 2024, as a German spreadsheet saves them.
  void write_working_days() {
    std::string text = "Umsatz\n\nTag;Wert\n";
    for (int day = 0; day < 26; ++day) {
      if (day % 7 < 5) {
        text +=
            fmt::format("{:02}.01.2024;{},5\n", day + 1, day == 8 ? -1 : 20 + day % 7 + day % 2);
      }
    }
    write("days.csv", text + "Summe;400\n");
  }
};

TEST_F(Input, AFileOnStandardInputIsSummarisedAndForecastOnWorkingDays) {
  write_working_days();
  const std::string text = fit_quickly("- --missing -1.5 --horizon 2 <days.csv");
  EXPECT_THAT(text, HasSubstr("x \"Tag\", y \"Wert\""));
  EXPECT_THAT(text, HasSubstr("1 more left out"));
  EXPECT_THAT(text, HasSubstr("line 1 (above the data), line 24 (below the data)"));
  EXPECT_THAT(text, HasSubstr("Mon Tue Wed Thu Fri;"));
  EXPECT_THAT(get_column(read("out/stdin/forecast.csv"), 0),
              ElementsAre("2024-01-29", "2024-01-30"));
  EXPECT_EQ(run_successfully("predict out/stdin --horizon 2"), read("out/stdin/forecast.csv"));

  fit_quickly("days.csv --true-days --horizon 1");
  EXPECT_THAT(read("out/days/model.json"), HasSubstr("19727.0,19730.0")) << "a weekend";
  EXPECT_THAT(get_column(read("out/days/forecast.csv"), 0), ElementsAre("2024-01-29"));
}

TEST_F(Input, AModelRemembersHowItsDataWereRead) {
  write_working_days();
  fit_quickly("days.csv --out out --missing -1.5");
  write("more.csv", "Tag;Wert\n01.02.2024;23,5\n02.02.2024;-1,5\n05.02.2024;-99,9\n");
  const CommandResult result = run_shell("bochner update out more.csv --device cpu");
  EXPECT_THAT(result.out, HasSubstr("1 points"));
  EXPECT_THAT(result.err, HasSubstr("warning: -99.9 is taken for a missing value"));
  EXPECT_THAT(get_column(run_successfully("predict out --horizon 1"), 0),
              ElementsAre("2024-02-02"));
  write("at.csv", "03.02.2024\n");
  EXPECT_THAT(get_column(run_successfully("predict out --at at.csv"), 0),
              ElementsAre("2024-02-03"));
}

TEST_F(Input, AModelRemembersItsDecimalMarkAndRefusesMarkersInRegressors) {
  write("a.tsv", "t\tv\tr\n1\t1.018\t-3\n2\t1.002\t5\n3\t1.020\t1\n4\t1.007\t2\n5\t1.011\t4\n");
  write("at.tsv", "t\tr\n7\t3\n");
  fit_quickly("a.tsv --out out --decimal comma --regressors r --at at.tsv");
  write("more.tsv", "t\tv\tr\n6\t1.013\t3\n");
  run_successfully("update out more.tsv");
  EXPECT_THAT(read("out/model.json"), HasSubstr("1011.0,1013.0]"));

  write("at.tsv", "t\tv\tr\n7\t1.013\t-999\n");
  expect_failure("bochner predict out --at at.tsv", 2, "--keep -999");
  expect_failure("bochner update out at.tsv", 2, "--keep -999");
  run_successfully("predict out --at at.tsv --keep -999");
}

TEST_F(Input, AFitIsKeptAlthoughNobodyReadsItsSummary) {
  write_working_days();
  const std::string fit = "bochner fit days.csv --kernel rbf --restarts 1 --device cpu --out ";
  // The pipe's reader has gone before the fit starts.
  run_shell("mkfifo pipe; : <pipe & exec 3>pipe; wait; " + fit + "piped >&3; " + fit +
            "closed >&-");
  EXPECT_THAT(read("piped/model.json"), HasSubstr("format_version"));
  EXPECT_EQ(read("closed/model.json"), read("piped/model.json"));
}

TEST_F(Input, CountedRowsAreUpdatedOnlyFromTheWholeFile) {
  write("values.txt", "1\n3\n2\n4\n1\n3\n2\n5\n");
  fit_quickly("values.txt --out out");
  write("more.txt", "7\n");
  expect_failure("bochner update out more.txt", 2, "must begin with the values");
  write("more.txt", read("values.txt") + "7\n");
  run_successfully("update out more.txt");
  EXPECT_THAT(get_column(run_successfully("predict out --horizon 1"), 0), ElementsAre("10"));
}

TEST_F(Input, AJobBeyondTheMemoryIsRefusedWithWhatWouldFit) {
  if (dlsym(RTLD_DEFAULT, "__asan_init") != nullptr) {
    GTEST_SKIP() << "the sanitizer cannot start under a limit on its address space";
  }
  run_shell("seq 300000 >long.txt; seq 50 >short.txt; yes 1 | head -n 4000000 >huge.txt");
  const std::string fit = "ulimit -v 300000; bochner fit --device cpu --threads 1 ";
  expect_failure(fit + "huge.txt", 1, "rows, but the free memory can read only");
  expect_failure(fit + "long.txt", 1, "300000 points, but has");
  expect_failure(fit + "short.txt --horizon 1000000", 1, "1000000 rows, but has");
  expect_failure(fit + "short.txt --inference ml --kernel 'sm(1000)' --restarts 9999", 1,
                 "restarts, but has");
  expect_failure("seq 20000 | (" + fit + "- --solver dense)", 1, "which is enough for");
}

TEST_F(Input, OptionsSettleWhatAFileCannot) {
  write("a.csv", "01/01/2024\t1,001\n02/01/2024\t2,500\n03/01/2024\t1,750\n04/01/2024\t2,250\n");
  expect_failure("bochner fit a.csv", 2, "--dates dmy or --dates mdy");
  expect_failure("bochner fit a.csv --dates mdy", 2, "--decimal point or --decimal comma");
  expect_failure("bochner fit a.csv --dates us", 2, "dmy, mdy, ymd, none");
  fit_quickly("a.csv --out out --dates mdy --decimal point --delimiter tab --keep -99");
  EXPECT_THAT(read("out/model.json"), HasSubstr("[1001.0,2500.0,1750.0,2250.0]"));
  EXPECT_THAT(get_column(read("out/forecast.csv"), 0), ElementsAre("2024-05-01"));
}

}  // namespace
}  // namespace bochner::test
