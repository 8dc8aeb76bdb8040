// The caller's floating-point state, against the whole C++ interface.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <cfenv>
#include <cmath>
#include <functional>

#include "bochner/bochner.hpp"
#include "core/floating_point.hpp"
#include "io/scratch.hpp"

#ifdef __SSE2__
#include <pmmintrin.h>
#endif

namespace bochner::test {
namespace {

constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW | FE_INEXACT;

/// Any rounding at all now ends the program, where the processor can trap.
void set_nondefault_environment() {
  std::feclearexcept(FE_ALL_EXCEPT);
  std::fesetround(FE_UPWARD);
  feenableexcept(traps);
#ifdef __SSE2__
  _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
}

std::vector<int> get_environment() {
  std::vector<int> modes = {std::fegetround(), fegetexcept(), std::fetestexcept(FE_ALL_EXCEPT)};
#ifdef __SSE2__
  modes.push_back(static_cast<int>(_mm_getcsr()));
#endif
  return modes;
}

template <class Value>
std::string format_value(const Value& value) {
  const DefaultFloatingPoint floating_point;
  return fmt::format("{}", value);
}

/// What each part of the interface answers. The test itself does no arithmetic here.
std::vector<std::string> compute_all_outputs(const std::filesystem::path& data,
                                             const std::filesystem::path& saved,
                                             const std::function<void()>& in_progress) {
  Settings settings;
  settings.set("device", "cpu").set("threads", "2").set("restarts", "2").set("evaluations", "80");
  settings.set("min-period", "50h").set("level", "0.9").set("memory-budget", "0.3G");
  settings.options().progress = [&](const Progress& /*progress*/) { in_progress(); };
  const Table table = read_table(data);
  const Axis& axis = table.axis;
  const std::vector<double>& x = table.series.x;
  const Fitted fitted = fit_model(table, settings);
  check_writable(saved);
  fitted.model.save(saved);
  const Model model = Model::load(model_path(saved));
  const Points at = model.horizon(3);
  const ComputeOptions& cpu = settings.compute();
  const Parameters& best = model.parameters();
  Likelihood likelihood(table.series, best.kernel, cpu);
  const Batch batch = parse_batch(to_json(best));
  std::string evaluated;
  write_json(batch, evaluate(table.series, batch, at, cpu),
             [&](std::string_view piece) { evaluated += piece; });
  const auto second = fit_models(std::vector(2, table), settings)[1];
  const auto tested = backtest({&table.series, 1}, {3, 1, 0.9, settings.fit_options(axis)})[0];
  const std::vector<Instant> instants = axis.to_instants(x);
  return {fitted.summary_json(),
          second.value ? second.value->summary_json() : second.error,
          tested.result ? format_value(tested.result->model.crps) : tested.error,
          to_csv(at, model.updated(table.series).predict(at, settings.predict_options())),
          to_csv(at, model.sample(at, settings.sample_options(2))),
          to_csv(at, model.decompose(at, cpu)),
          to_csv(model.spectrum()),
          format_value(model.score(table.series, settings.predict_options()).crps),
          format_value(model.components().size()),
          make_report(model, {.predict = settings.predict_options()}).html,
          make_overview("", std::vector<OverviewEntry>{{"a", &model}}).html,
          evaluated,
          format_value(likelihood.evaluate(best.values).gradient),
          format_value(likelihood.posterior(best.values, at).variance),
          format_value(read_points(data, axis).x),
          format_value(split(table.series, axis.parse("2024-01-09T07:00")).rest.x),
          format_value(Axis::for_instants(instants).to_x(instants)),
          format_value(axis.gaps(x).labels),
          format_value(axis.label(x).labels),
          format_value(axis.seasons(x)),
          format_value(spacing(x)),
          axis.format(x[1]),
          axis.format_period(axis.parse_period("0.7h"))};
}

TEST(FloatingPoint, TheCallersStateIsNeitherFeltNorChanged) {
  Scratch files;
  std::string text = "time,y\n";
  for (int day = 1; day <= 31; ++day) {
    const double y = std::sin(day) + 0.1 * std::cos(day * day);
    text += day == 20 ? "" : fmt::format("2024-01-{:02}T01:00,{:.4f}\n", day, y);
  }
  const auto data = files.write("data.csv", text);
  const auto saved = files.path("model.json");
  const std::vector<std::string> expected = compute_all_outputs(data, saved, [] {});

  std::vector<std::string> actual;
  std::vector<int> before;
  std::vector<int> after;
  {
    const DefaultFloatingPoint restore;
    set_nondefault_environment();
    before = get_environment();
    actual = compute_all_outputs(data, saved, set_nondefault_environment);
    after = get_environment();
  }
  EXPECT_EQ(after, before);
  EXPECT_THAT(actual, testing::ElementsAreArray(expected));
}

}  // namespace
}  // namespace bochner::test
