// What the figures say, held against other ways to the same numbers.
#include <numeric>

#include "bochner/error.hpp"
#include "report/read_back.hpp"

namespace bochner::test {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pointwise;

TEST(Report, HasEveryFigureAndTheRestartsOnlyWithASearch) {
  const Model model(wave(60), wave_parameters());
  ReportOptions options = cpu_report();
  EXPECT_THAT(names_in(make_report(model, options)),
              ElementsAre("forecast", "spectrum", "kernel", "covariance", "decomposition", "folded",
                          "residuals"));

  FitResult search{wave_parameters(), 7};
  search.restarts = {
      {2, Stop::converged, 9, 7}, {0, Stop::outraced, 3, 9e4}, {1, Stop::failed, 1, HUGE_VAL}};
  options.fit = &search;
  const Report report = make_report(model, options);
  EXPECT_THAT(drawn(report, "restarts", "stopped early", 2), ElementsAre(89993));
  EXPECT_THAT(report.html, HasSubstr("Failed, and not shown: 1."));
  for (const Figure& figure : report.figures) {
    EXPECT_THAT(report.html, HasSubstr(figure.svg));
    EXPECT_THAT(report.html, HasSubstr(figure.csv));
  }
}

TEST(Report, DrawsTheModelsForecastAtTheHeldOutPoints) {
  const Model model(wave(60), wave_parameters());
  ReportOptions options = cpu_report();
  options.held_out = {{62, 60, 61}, {11, 9, 10}};
  options.predict.level = 0.8;
  const Report report = make_report(model, options);
  const Forecast expected = model.predict(std::vector<double>{60, 61, 62}, options.predict);
  EXPECT_THAT(drawn(report, "forecast", "held out", 2), ElementsAre(9, 10, 11));
  EXPECT_THAT(drawn(report, "forecast", "forecast", 2), Pointwise(DoubleNear(1e-5), expected.mean));
  EXPECT_THAT(drawn(report, "forecast", "80% band", 4),
              Pointwise(DoubleNear(1e-5), expected.upper));

  options.forecast = expected;
  EXPECT_THROW(std::ignore = make_report(model, options), InputError);
}

TEST(Report, ResidualsAreThoseOfRefitsWithoutEachPoint) {
  Series series = wave(25);
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    series.x[i] += 0.3 * std::sin(series.x[i]);
    series.yerr.push_back(0.05 * static_cast<double>(i % 7));
  }
  std::vector<double> expected;
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    Series others = series;
    others.y[i] = NAN;
    const Model without(others, wave_parameters());
    expected.push_back(series.y[i] -
                       without.predict(std::vector{series.x[i]}, cpu_report().predict).mean[0]);
  }
  const Report report = make_report(Model(series, wave_parameters()), cpu_report());
  EXPECT_THAT(drawn(report, "residuals", "residual", 2), Pointwise(DoubleNear(1e-6), expected));
}

TEST(Report, ThePeriodogramIsADensityInCyclesPerYear) {
  Series series = wave(600);
  for (double& x : series.x) {
    x *= Calendar::days_per_month;
  }
  Parameters parameters = wave_parameters();
  parameters.values[3] /= Calendar::days_per_month;
  parameters.values[4] /= Calendar::days_per_month;
  const Report report =
      make_report(Model(series, parameters, {"month", Calendar{.day_of_month = 1}}), cpu_report());
  EXPECT_THAT(figure_of(report, "spectrum").svg, HasSubstr(">12 months<"));
  EXPECT_THAT(figure_of(report, "spectrum").svg, HasSubstr("cycles per year"));
  for (const auto& [name, variance] :
       {std::pair{"periodogram", 2 + 1.0 / 12}, {"learned density", 2}}) {
    const std::vector<double> frequency = drawn(report, "spectrum", name, 1);
    const std::vector<double> density = drawn(report, "spectrum", name, 2);
    double area = 0;
    for (std::size_t k = 1; k < density.size(); ++k) {
      area += (frequency[k] - frequency[k - 1]) * (density[k] + density[k - 1]);
    }
    EXPECT_NEAR(area, variance, 0.05) << name;
    EXPECT_NEAR(frequency.at(std::ranges::max_element(density) - density.begin()), 1, 0.01) << name;
  }
}

TEST(Report, LabelsEachHarmonicAndDrawsTheDensityAcrossALogarithmicScale) {
  const Kernel kernel = Kernel::parse("harmonics(2)");
  Parameters parameters{kernel, std::vector(kernel.parameter_count(), 0.5)};
  parameters.values[kernel.field(0, "frequency").offset] = 1.0 / 200;
  parameters.values[kernel.field(0, "bandwidth").offset] = 1e-5;
  const Report report = make_report(Model(wave(600), parameters), cpu_report());
  EXPECT_THAT(figure_of(report, "spectrum").svg,
              testing::AllOf(HasSubstr(">200<"), HasSubstr(">100<")));
  EXPECT_EQ(drawn(report, "spectrum", "learned density", 1).at(0),
            drawn(report, "spectrum", "noise", 1).at(0));
}

TEST(Report, TheKernelAndItsMatrixFollowTheFormula) {
  const auto kernel = [](double lag) {
    return 2 * std::exp(-2 * std::pow(std::numbers::pi * 0.001 * lag, 2)) *
           std::cos(std::numbers::pi * lag / 6);
  };
  const Report report = make_report(Model(wave(60), wave_parameters()), cpu_report());
  std::vector<double> expected = drawn(report, "kernel", "kernel", 1);
  ASSERT_EQ(expected.back(), 59);
  std::ranges::transform(expected, expected.begin(), kernel);
  EXPECT_THAT(drawn(report, "kernel", "kernel", 2), Pointwise(DoubleNear(1e-4), expected));
  // The matrix's first row is that of x = 17.25, and its columns are 0.5 apart.
  EXPECT_NEAR(drawn(report, "covariance", "17.25", 10).at(0), kernel(4.5), 1e-6);
}

TEST(Report, PartsOfALogModelWithARegressorMultiplyToTheData) {
  // 300 points, so that the cycle is drawn at the data's own x.
  Series series = wave(300);
  series.regressors.emplace_back();
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    series.regressors[0].push_back(i % 5 == 0 ? 1 : 0);
    series.y[i] *= std::exp(0.002 * series.x[i] + 0.3 * series.regressors[0][i]);
  }
  const Kernel kernel({{"sm", 1}, {"rbf"}, {"linear", 1, 0.2, 0.4}});
  const Parameters parameters{kernel, {2.5, 1e-3, 0.02, 1.0 / 12, 1e-3, 0.1, 200, 0.1}};
  const Model model(series, Ensemble{Transform::log, {{parameters, 1}}, {}},
                    {.regressors = {"sale"}});
  const Report report = make_report(model, cpu_report());
  std::vector<double> product(series.y.size(), 1);
  for (const char* part : {"trend", "Cycle of 12", "regressors", "rest"}) {
    const std::vector<double> factor = drawn(report, "decomposition", part, 2);
    ASSERT_EQ(factor.size(), product.size()) << part;
    std::ranges::transform(product, factor, product.begin(), std::multiplies());
  }
  EXPECT_THAT(product, Pointwise(DoubleNear(1e-4), series.y));
  EXPECT_THAT(drawn(report, "decomposition", "rest", 2), testing::Each(DoubleNear(1, 0.1)));
  EXPECT_THAT(report.html, HasSubstr("<td>sale<td>0.3"));
  EXPECT_THAT(report.html, HasSubstr("There is no forecast"));
}

TEST(Report, FoldsAtTheFundamentalOfAHeavierHarmonic) {
  const Parameters parameters{Kernel::parse("sm(2)"),
                              {10, 0.08, 2, 0.5, 1.0 / 12, 1.0 / 24, 1e-4, 1e-4}};
  const Report report = make_report(Model(wave(100), parameters), cpu_report());
  EXPECT_EQ(drawn(report, "folded", "data", 1).at(50), 2);
  const std::vector<double> phase = drawn(report, "folded", "mean cycle", 1);
  ASSERT_EQ(phase.back(), 24);
  std::vector<double> expected(phase.size());
  std::ranges::transform(phase, expected.begin(),
                         [](double x) { return 2 * std::sin(std::numbers::pi * x / 6); });
  EXPECT_THAT(drawn(report, "folded", "mean cycle", 2), Pointwise(DoubleNear(0.2), expected));
}

TEST(Report, SaysWhyAFigureIsMissing) {
  const Report report =
      make_report(Model(wave(30), {Kernel::parse("matern12"), {10, 0, 2, 3}}), cpu_report());
  EXPECT_THAT(names_in(report), ElementsAre("forecast", "spectrum", "kernel", "covariance"));
  EXPECT_THAT(report.html, HasSubstr("No period was found."));
  EXPECT_THAT(report.html, HasSubstr("a decomposition requires noise_variance"));
}

TEST(Report, DrawsTinySeriesAndExtremeMagnitudes) {
  for (const int points : {1, 2, 3, 20}) {
    for (const double size : {1e-90, 1.0, 1e90}) {
      Series series = wave(points);
      for (int i = 0; i < points; ++i) {
        series.x[i] = (series.x[i] + 1e9) / size;
        series.y[i] *= size;
      }
      const double square = size * size;
      const Parameters parameters{Kernel::parse("sm(1)"),
                                  {10 * size, 0.08 * square, 2 * square, size / 12, size / 1e3}};
      const Report report = make_report(Model(series, parameters), cpu_report());
      EXPECT_GE(report.figures.size(), 6) << points << " points of size " << size;
      for (const Figure& figure : report.figures) {
        EXPECT_THAT(figure.svg + figure.csv,
                    Not(testing::AnyOf(HasSubstr("nan"), HasSubstr("inf"))))
            << figure.name << " of " << points << " points of size " << size;
      }
    }
  }
}

TEST(Report, KeepsAnOutlierOfALongSeries) {
  Series series = wave(30'000);
  series.y[12'345] = 99;
  const Report report = make_report(Model(series, wave_parameters()), cpu_report());
  EXPECT_LT(report.html.size(), 2'000'000);
  EXPECT_THAT(drawn(report, "forecast", "data (extremes)", 2), Contains(99));
  EXPECT_THAT(drawn(report, "folded", "data (extremes+sample)", 2), Contains(DoubleNear(89, 1e-4)));
  EXPECT_THAT(drawn(report, "residuals", "residual (extremes+sample)", 1), Contains(12'345));
}

TEST(Report, NamesStayText) {
  const std::string name = "=<script>\"a\" & 'b'\x01\xff";
  ReportOptions options = cpu_report();
  options.title = options.y_name = name;
  const Model model(wave(30), wave_parameters(), {name});
  const std::vector<OverviewEntry> entries = {{name, &model, "", options}, {name, nullptr, name}};
  for (const Report& report : {make_report(model, options), make_overview(name, entries)}) {
    EXPECT_THAT(report.html,
                HasSubstr(R"(=&#60;script&#62;&#34;a&#34; &#38; &#39;b&#39;\x01\xff)"));
    EXPECT_EQ(report.html.find("<script>"), report.html.rfind("<script>"));
    EXPECT_EQ(report.html.find_first_of("\x01\xff"), std::string::npos);
    for (const Figure& figure : report.figures) {
      EXPECT_THAT(figure.name + figure.csv, Not(HasSubstr("script")));
    }
  }
}

TEST(Report, AnOverviewOfThousandsIsBoundedAndListsFailuresFirst) {
  const Model model(wave(40), wave_parameters());
  std::vector<OverviewEntry> entries(3000, {std::string(500, '<'), &model, "", cpu_report()});
  entries.back() = {"last", nullptr, "no rows"};
  const Report report = make_overview("", entries);
  EXPECT_LT(report.html.size(), 1'000'000);
  EXPECT_THAT(report.html, HasSubstr("Kernel\n<tr><td>last<td colspan=\"3\">no rows"));
  const std::vector<double> counts = drawn(report, "periods", "count", 2);
  EXPECT_EQ(std::reduce(counts.begin(), counts.end()), 2999);
}

}  // namespace
}  // namespace bochner::test
