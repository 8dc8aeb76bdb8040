#include "cli/command.hpp"

namespace bochner::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Key;

class ReportCommand : public CommandTest {
 protected:
  ReportCommand() {
    std::string table = "id,t,height\n";
    for (int i = 0; i < 60; ++i) {
      table +=
          fmt::format("{},{},{}\n", i % 2 == 0 ? "../up" : "<b>", i, std::sin(i) + 0.1 * (i % 7));
    }
    write("data.csv", table);
  }

  static constexpr const char* quick_fit =
      "fit data.csv --x t --y height --out out --inference ml --kernel 'sm(1)' --restarts 2 ";
};

TEST_F(ReportCommand, FitWritesTheFiguresOfItsPage) {
  run_successfully(std::string(quick_fit) + "--train-until 50 --figures");
  EXPECT_EQ(files("out/figures").size(), 16);
  for (const auto& [name, content] : files("out/figures")) {
    EXPECT_THAT(read("out/report.html"), HasSubstr(content)) << name;
  }
  EXPECT_THAT(read("out/figures/forecast.csv"), HasSubstr("held out,59,"));
  EXPECT_THAT(read("out/figures/forecast.svg"), HasSubstr(">height<"));
}

TEST_F(ReportCommand, DrawsASavedModelWithoutTouchingTheFitsFiles) {
  run_successfully(std::string(quick_fit) + "--group id");
  const std::string overview = read("out/report.html");
  EXPECT_THAT(overview, HasSubstr("<td>&#60;b&#62;<td>30<"));

  run_successfully("report out");
  EXPECT_THAT(files("out/report/figures"), Contains(Key("series-2.svg")));
  run_successfully("report out --series ../up --at data.csv --out one");
  EXPECT_THAT(read("one/report.html"), HasSubstr("<h1>../up</h1>"));
  EXPECT_THAT(read("one/figures/forecast.csv"), HasSubstr("forecast,59,"));
  EXPECT_EQ(read("out/report.html"), overview);

  expect_failure("bochner report out --series down", 2, R"(no series "down")");
  write("one/figures/kernel.csv", "t\n61\n");
  expect_failure(
      "bochner report out --series ../up --at one/figures/kernel.csv --out one --device cpu", 2,
      "would replace one/figures/kernel.csv");
}

}  // namespace
}  // namespace bochner::test
