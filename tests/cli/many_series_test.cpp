#include "cli/command.hpp"
#include "forecast/series_tasks.hpp"

namespace bochner::test {
namespace {

class ManySeriesCommand : public CommandTest {
 protected:
  /// Fits `series_count` series into "out". The first is constant, so it fails.
  void fit_series(std::size_t series_count, int point_count) {
    std::string table = "id,x,y\n";
    for (std::size_t id = 0; id < series_count; ++id) {
      for (int x = 0; x < point_count; ++x) {
        table += fmt::format("s{},{},{}\n", id, x, id == 0 ? 0 : (id + x * x) % 7);
      }
    }
    write("many.csv", table);
    ASSERT_EQ(
        run_shell("bochner fit many.csv --group id --out out --horizon 1 --device cpu --inference "
                  "ml --kernel rbf --search random --restarts 1 --max-steps 1")
            .status,
        0);
  }
};

TEST_F(ManySeriesCommand, FilesAreCompleteAndOrderedAcrossChunks) {
  constexpr std::size_t series_count = max_chunk_series_count + 3;
  fit_series(series_count, 4);
  std::vector<std::string> expected_groups;
  for (std::size_t id = 1; id < series_count; ++id) {
    expected_groups.push_back(fmt::format("s{}", id));
  }
  const std::string forecast = read("out/forecast.csv");
  EXPECT_TRUE(forecast.starts_with("group,x,"));
  EXPECT_EQ(get_column(forecast, 0), expected_groups);
  EXPECT_EQ(run_successfully("predict out --horizon 1"), forecast);

  // Retains only the names of the series, since the whole document is slow to build.
  const auto groups = nlohmann::json::parse(
      read("out/summary.json"), [](int /*depth*/, nlohmann::json::parse_event_t event, auto& key) {
        return event != nlohmann::json::parse_event_t::key || key == "group";
      });
  ASSERT_EQ(groups.size(), series_count);
  EXPECT_EQ(groups.back()["group"], expected_groups.back());
}

TEST_F(ManySeriesCommand, AnExplicitMemoryBudgetAppliesToEveryKindOfPrediction) {
  fit_series(20, 100);
  for (const std::string kind : {"", " --samples 2", " --decompose"}) {
    const std::string command = "predict out --horizon 1 --solver dense" + kind;
    EXPECT_THAT(run_successfully(command + " --memory-budget 100M"),
                testing::HasSubstr("\ns19,100,"));
    expect_failure("bochner " + command + " --device cpu --memory-budget 1K", 2, "memory");
  }
}

}  // namespace
}  // namespace bochner::test
