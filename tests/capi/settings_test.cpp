#include "bochner/settings.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "bochner/fitted.hpp"
#include "cli/command.hpp"
#include "support/cases.hpp"

namespace bochner::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Axis make_date_axis() { return {"", Calendar()}; }

Settings make_quick_fit_settings() {
  Settings settings;
  settings.set("device", "cpu").set("restarts", "2").set("evaluations", "60");
  return settings;
}

TEST(NamedSettings, ReachTheirOptions) {
  Settings settings;
  settings.set("kernel", "sm(3)+rbf").set("inference", "ml").set("restarts", "010");
  settings.set("seed", "18446744073709551615").set("level", "0.8").set("solver", "dense");
  settings.set("gpus", "2,0").set("memory-budget", "1.5GB").set("time-limit", "2.5");
  const FitOptions options = settings.fit_options({});
  EXPECT_EQ(options.kernel, Kernel::parse("sm(3)+rbf"));
  EXPECT_EQ(options.inference, Inference::ml);
  EXPECT_EQ(options.restarts, 10);
  EXPECT_EQ(options.time_limit, 2.5);
  EXPECT_EQ(options.compute.memory_budget, 1'500'000'000);
  EXPECT_THAT(options.compute.gpus, ElementsAre(2, 0));
  EXPECT_EQ(settings.sample_options(3).seed, UINT64_MAX);
  EXPECT_EQ(settings.predict_options().level, 0.8);
  EXPECT_EQ(settings.predict_options().compute.solver, Solver::dense);
}

TEST(NamedSettings, PeriodsWaitForTheAxisAndRepeatableOnesAddUp) {
  Settings settings;
  settings.set("min-period", "nonsense").set("min-period", "12h");
  settings.set("season", "1w").set("season", "2");
  settings.set("fix", "sm.period[1]=6h").set("bound", "mean=:3");
  const FitOptions options = settings.fit_options(make_date_axis());
  EXPECT_EQ(options.min_period, 0.5);
  EXPECT_THAT(options.seasons, ElementsAre(7, 2));
  EXPECT_THAT(options.bounds, ElementsAre(testing::FieldsAre("sm.period[1]", 0.25, 0.25),
                                          testing::FieldsAre("mean", -HUGE_VAL, 3)));
  EXPECT_THAT([&] { return settings.fit_options({}); }, refuses("min-period: \"12h\""));
}

TEST(NamedSettings, DatesSuggestSeasonsUnlessToldNotTo) {
  const std::vector<double> month = make_even_series(30).x;
  EXPECT_THAT(Settings().seasons(make_date_axis(), month), ElementsAre(7));
  EXPECT_THAT(Settings().set("season", "none").seasons(make_date_axis(), month),
              testing::IsEmpty());
}

TEST(NamedSettings, ABadOneIsRefusedByNameAndChangesNothing) {
  const std::pair<const char*, const char*> cases[] = {
      {"restarts", "0"},   {"restarts", "1.5"},     {"seed", "-1"},          {"device", "tpu"},
      {"level", "95"},     {"season", ""},          {"kernel", "sm("},       {"gpus", "0,"},
      {"gpus", "1,1"},     {"memory-budget", "4X"}, {"memory-budget", "-1"}, {"memory-budget", "G"},
      {"noise-floor", "x"}};
  Settings settings("--");
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { settings.set(bad.first, bad.second); },
                refuses(std::string("--") + bad.first + ": "));
    EXPECT_FALSE(settings.has(bad.first));
  }
  EXPECT_EQ(settings.level(), 0.95);
  EXPECT_THAT([&] { settings.set("colour", "red"); }, refuses("min-period"));
}

using FittedModel = CommandTest;

TEST_F(FittedModel, IsWhatTheCommandMakes) {
  const Series series = make_even_series(28);
  std::string text = "day,sales\n";
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    text += fmt::format("2024-02-{:02},{}\n", i + 1, series.y[i]);
  }
  const Fitted fitted = fit_model(read_table(write("in.csv", text)), make_quick_fit_settings());
  run_successfully("fit in.csv --out out --restarts 2 --evaluations 60");
  EXPECT_THAT(fitted.options.seasons, ElementsAre(7));
  EXPECT_EQ(fitted.summary_json(), read("out/summary.json"));

  const std::string help = run_successfully("fit --help");
  for (const Setting& setting : Settings::all()) {
    EXPECT_THAT(help, HasSubstr("--" + setting.name + " " + setting.placeholder));
  }
}

TEST_F(FittedModel, OneOfManyFailsAlone) {
  Series gappy = make_even_series(30);
  gappy.y[4] = NAN;
  Settings settings = make_quick_fit_settings().set("kernel", "sm(1)").set("inference", "ml");
  const std::vector<Table> tables = {{{{1, 2}, {3}}, {}, {}}, {gappy, {}, {}}};
  const auto fits = fit_models(tables, settings);
  EXPECT_THAT(fits[0].error, testing::Not(testing::IsEmpty()));
  const Fitted alone = fit_model(gappy, {}, settings);
  EXPECT_EQ(alone.missing, 1);
  EXPECT_THAT(fits[1].value,
              testing::Optional(testing::Property(&Fitted::summary_json, alone.summary_json())));
}

}  // namespace
}  // namespace bochner::test
