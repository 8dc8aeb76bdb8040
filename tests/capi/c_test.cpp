// The C interface against the C++ one, and its errors.
#include <fmt/format.h>

#include <array>
#include <tuple>

#include "bochner/bochner.hpp"
#include "capi/client.hpp"
#include "io/scratch.hpp"
#include "support/cases.hpp"

namespace bochner::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

void expect_error(int code, const char* cause, int expected = BOCHNER_ERROR_INPUT) {
  EXPECT_EQ(code, expected) << cause;
  EXPECT_THAT(bochner_last_error(), HasSubstr(cause));
}

Owned<bochner_series> to_c(const Series& series) {
  return make<bochner_series>(bochner_series_create, std::ssize(series.x), series.x.data(),
                              series.y.data(), series.yerr.data());
}

class CInterface : public testing::Test, protected Scratch {
 protected:
  Series data = make_uneven_series(40);
  Owned<bochner_series> series = to_c(data);
  Owned<bochner_settings> settings =
      make_quick_settings({{"kernel", "sm(2)+poly(1)"}, {"inference", "ml"}, {"level", "0.8"}});
  Owned<bochner_model> model = make<bochner_model>(bochner_fit, series, settings);
};

TEST_F(CInterface, GivesTheBitsOfTheCppInterface) {
  const ComputeOptions cpu{Device::cpu};
  const FitResult result = fit(data, {.kernel = Kernel::parse("sm(2)+poly(1)"),
                                      .inference = Inference::ml,
                                      .restarts = 4,
                                      .evaluations = 200,
                                      .compute = cpu});
  const Model expected(data, result.ensemble, {}, result.unused);
  double nll = 0;
  expect_ok(bochner_model_nll(model, &nll));
  EXPECT_EQ(nll, result.nll);

  expect_ok(bochner_model_save(model, path("model.json").c_str()));
  const auto loaded = make<bochner_model>(bochner_model_load, path().c_str());
  const auto at = to_c({{50, -3}, {}});
  const auto forecast = make<bochner_table>(bochner_model_predict, loaded, at, settings);
  const std::vector<double> x = get_column(forecast, "x");
  const Forecast bands = expected.predict(x, {0.8, cpu});
  EXPECT_THAT(x, ElementsAre(50, -3));
  EXPECT_EQ(get_column(forecast, "mean"), bands.mean);
  EXPECT_EQ(get_column(forecast, "median"), bands.median);
  EXPECT_EQ(get_column(forecast, "sd"), bands.sd);
  EXPECT_EQ(get_column(forecast, "lower"), bands.lower);
  EXPECT_EQ(get_column(forecast, "upper"), bands.upper);
  EXPECT_EQ(
      get_column(make<bochner_table>(bochner_model_sample, loaded, at, 2, settings), "path_2"),
      expected.sample(x, {2, 0, cpu})[1]);
  EXPECT_EQ(get_column(make<bochner_table>(bochner_model_decompose, loaded, at, settings), "trend"),
            expected.decompose(x, cpu).trend);
  EXPECT_THAT(
      get_column(make<bochner_table>(bochner_model_score, loaded, series, settings), "crps"),
      ElementsAre(expected.score(data, {0.8, cpu}).crps));
  EXPECT_EQ(get_column(make<bochner_table>(bochner_model_spectrum, loaded), "density"),
            expected.spectrum().density);
  EXPECT_THAT(get_column(make<bochner_table>(bochner_model_components, loaded), "bandwidth"),
              ElementsAre(expected.components()[0].bandwidth, expected.components()[1].bandwidth));
  EXPECT_EQ(make<char>(bochner_model_report, model, at, settings).get(),
            make_report(expected, {.at = x, .predict = {0.8, cpu}, .fit = &result}).html);
  expect_error(bochner_model_nll(loaded, &nll), "no record of its fit");
}

TEST_F(CInterface, GivesTheCurvesOfGsm) {
  const auto at = to_c({{50, -3}, {}});
  EXPECT_THAT(get_column(make<bochner_table>(bochner_model_curves, model, at), "x"), ElementsAre());

  expect_ok(bochner_settings_set(settings, "kernel", "gsm(2)"));
  const auto drifting = make<bochner_model>(bochner_fit, series, settings);
  expect_ok(bochner_model_save(drifting, path("model.json").c_str()));
  const std::vector<Curve> expected =
      Model::load(path("model.json")).curves(std::vector{50.0, -3.0});
  ASSERT_EQ(expected.size(), 2);
  const auto table = make<bochner_table>(bochner_model_curves, drifting, at);
  EXPECT_THAT(get_column(table, "x"), ElementsAre(50, -3, 50, -3));
  EXPECT_THAT(get_column(table, "component"), ElementsAre(1, 1, 2, 2));
  EXPECT_EQ(get_column(table, "amplitude")[1], expected[0].amplitude[1]);
  EXPECT_EQ(get_column(table, "frequency")[2], expected[1].frequency[0]);
  EXPECT_EQ(get_column(table, "bandwidth")[3], expected[1].bandwidth[1]);
}

TEST_F(CInterface, ALikelihoodTakesAFitsParametersAndGivesItsNll) {
  const auto kernel = make<char>(bochner_model_kernel, model);
  const auto likelihood =
      make<bochner_likelihood>(bochner_likelihood_create, series, kernel, settings, 2);
  const auto best = get_column(make<bochner_table>(bochner_model_parameters, model), "value");
  std::int64_t count = 0;
  std::int64_t offset = 0;
  std::int64_t size = 0;
  expect_ok(bochner_likelihood_parameter_count(likelihood, &count));
  expect_ok(bochner_likelihood_field(likelihood, 0, "frequency", &offset, &size));
  EXPECT_EQ(std::tuple(count, offset, size), std::tuple(10, 4, 2));

  std::vector<double> batch = best;
  batch.resize(2 * count, NAN);
  std::array<double, 2> nll{};
  std::array<std::int32_t, 2> status{};
  expect_ok(
      bochner_likelihood_evaluate(likelihood, 2, batch.data(), nll.data(), nullptr, status.data()));
  double fitted = 0;
  expect_ok(bochner_model_nll(model, &fitted));
  EXPECT_THAT(nll, ElementsAre(testing::DoubleNear(fitted, 1e-6), HUGE_VAL));
  EXPECT_THAT(status, ElementsAre(BOCHNER_SET_OK, BOCHNER_SET_INVALID_PARAMETERS));
}

TEST_F(CInterface, DatesOfAnotherFileAreReadOnTheModelsCalendar) {
  std::string monthly = "month,y\n";
  for (int i = 0; i < 24; ++i) {
    monthly += fmt::format("{}-{:02}-01,{}\n", 2020 + i / 12, i % 12 + 1, data.y[i]);
  }
  const auto read_series = [&](const std::string& text) {
    return make<bochner_series>(bochner_series_read, write("in.csv", text).c_str(), "1", nullptr,
                                "");
  };
  const auto dated = make<bochner_model>(bochner_fit, read_series(monthly), settings);
  const auto days = read_series("day,y\n2022-03-01,0\n2022-03-02,0\n");
  const auto x = get_column(make<bochner_table>(bochner_model_predict, dated, days, settings), "x");
  ASSERT_EQ(x.size(), 2);
  EXPECT_STREQ(make<char>(bochner_model_format_x, dated, x[0]), "2022-03-01");
  bochner_table* none = nullptr;
  expect_error(bochner_model_predict(model, days, settings, &none), "fitted to numbers");
}

TEST_F(CInterface, RegressorsAreMatchedByName) {
  const std::vector<double> price = make_uneven_series(40, 2).y;
  const std::vector<double> heat = make_uneven_series(40, 3).y;
  for (std::size_t i = 0; i < data.y.size(); ++i) {
    data.y[i] += 30 * price[i] - 20 * heat[i];
  }
  const auto with_both = to_c(data);
  expect_ok(bochner_series_add_regressor(with_both, "price", 40, price.data()));
  expect_ok(bochner_series_add_regressor(with_both, "heat", 40, heat.data()));
  const auto fitted = make<bochner_model>(bochner_fit, with_both, settings);
  EXPECT_THAT(
      get_column(make<bochner_table>(bochner_model_effects, fitted, settings), "coefficient"),
      ElementsAre(testing::DoubleNear(30, 1), testing::DoubleNear(-20, 1)));

  bochner_table* none = nullptr;
  expect_ok(bochner_series_add_regressor(series, "heat", 40, heat.data()));
  expect_error(bochner_model_predict(fitted, series, settings, &none), "\"price\"");
  expect_error(bochner_series_add_regressor(series, "heat", 40, heat.data()), "of its own");
  expect_error(bochner_series_add_regressor(series, "price", 39, price.data()), "39 values");
  expect_ok(bochner_series_add_regressor(series, "price", 40, price.data()));
  const auto mean_at = [&](const bochner_series* at) {
    return get_column(make<bochner_table>(bochner_model_predict, fitted, at, settings), "mean");
  };
  EXPECT_EQ(mean_at(series), mean_at(with_both));
}

/// The call must be refused with null for any pointer but those at `optional`.
template <class... Parameters>
void expect_nulls_refused(int (*function)(Parameters...), std::initializer_list<int> optional,
                          std::type_identity_t<Parameters>... arguments) {
  for (int null_position = 0; std::cmp_less(null_position, sizeof...(Parameters));
       ++null_position) {
    int position = 0;
    bool is_pointer = false;
    const auto spoil = [&]<class T>(T argument) {
      const bool chosen = position++ == null_position && std::is_pointer_v<T>;
      is_pointer = is_pointer || chosen;
      return chosen ? T{} : argument;
    };
    const std::tuple<Parameters...> changed{spoil(arguments)...};
    if (is_pointer && !std::ranges::contains(optional, null_position)) {
      expect_error(std::apply(function, changed), "is null");
    }
  }
}

TEST_F(CInterface, NullIsAnErrorWhereverItIsNotAllowed) {
  const auto likelihood = make_likelihood(series, settings);
  const auto table = make<bochner_table>(bochner_series_rows, series);
  std::array<double, 5> set = {0, 1, 1, 1, 1};
  double number = 0;
  std::int64_t whole = 0;
  const char* name = nullptr;
  const double* first = nullptr;
  char* text = nullptr;
  bochner_series* new_series = series;
  bochner_model* new_model = model;
  bochner_table* new_table = table;
  bochner_likelihood* new_likelihood = likelihood;
  const bochner_series* list = series;

  expect_nulls_refused(bochner_refuse, {}, "");
  expect_nulls_refused(bochner_settings_create, {}, nullptr);
  expect_nulls_refused(bochner_settings_set, {}, settings, "seed", "1");
  expect_nulls_refused(bochner_settings_help, {}, &text);
  expect_nulls_refused(bochner_settings_set_warm_start, {}, settings, model);
  expect_nulls_refused(bochner_settings_set_stream, {1}, settings, nullptr);
  expect_nulls_refused(bochner_settings_set_progress, {1, 2}, settings, nullptr, nullptr);
  expect_nulls_refused(bochner_settings_cancel, {}, settings, 0);
  expect_nulls_refused(bochner_series_create, {2, 3}, 1, &number, nullptr, nullptr, &new_series);
  expect_nulls_refused(bochner_series_read, {1, 2, 3}, "file", "", "", "", &new_series);
  expect_nulls_refused(bochner_series_add_regressor, {}, series, "z", 40, data.x.data());
  expect_nulls_refused(bochner_model_effects, {1}, model, settings, &new_table);
  expect_nulls_refused(bochner_series_rows, {}, series, &new_table);
  expect_nulls_refused(bochner_table_shape, {}, table, &whole, &whole);
  expect_nulls_refused(bochner_table_column, {}, table, "x", &first);
  expect_nulls_refused(bochner_table_column_at, {}, table, 0, &name, &first);
  expect_nulls_refused(bochner_fit, {1}, series, settings, &new_model);
  expect_nulls_refused(bochner_fit_many, {2, 4}, 1, &list, settings, &new_model, nullptr);
  expect_nulls_refused(bochner_model_save, {}, model, "file");
  expect_nulls_refused(bochner_model_load, {}, "file", &new_model);
  expect_nulls_refused(bochner_model_update, {}, model, series, &new_model);
  expect_nulls_refused(bochner_model_horizon, {}, model, 1, &new_series);
  expect_nulls_refused(bochner_model_parse_x, {}, model, "1", &number);
  expect_nulls_refused(bochner_model_format_x, {}, model, 1, &text);
  expect_nulls_refused(bochner_model_sample, {3}, model, series, 1, settings, &new_table);
  for (const auto function :
       {bochner_model_predict, bochner_model_decompose, bochner_model_score}) {
    expect_nulls_refused(function, {2}, model, series, settings, &new_table);
  }
  for (const auto function : {bochner_model_components, bochner_model_rivals,
                              bochner_model_spectrum, bochner_model_parameters}) {
    expect_nulls_refused(function, {}, model, &new_table);
  }
  expect_nulls_refused(bochner_model_kernel, {}, model, &text);
  expect_nulls_refused(bochner_model_summary, {}, model, &text);
  expect_nulls_refused(bochner_model_report, {1, 2}, model, nullptr, settings, &text);
  expect_nulls_refused(bochner_model_nll, {}, model, &number);
  expect_nulls_refused(bochner_likelihood_create, {2}, series, "rbf", settings, 1, &new_likelihood);
  expect_nulls_refused(bochner_likelihood_parameter_count, {}, likelihood, &whole);
  expect_nulls_refused(bochner_likelihood_field, {}, likelihood, 0, "weight", &whole, &whole);
  expect_nulls_refused(bochner_likelihood_backend, {}, likelihood, &name, &name);
  for (const auto function : {bochner_likelihood_evaluate, bochner_likelihood_evaluate_on_device}) {
    expect_nulls_refused(function, {4, 5}, likelihood, 1, set.data(), &number, nullptr, nullptr);
  }
  expect_nulls_refused(bochner_likelihood_posterior, {}, likelihood, set.data(), series,
                       &new_table);
  EXPECT_EQ(std::tuple(new_series, new_model, new_table, new_likelihood),
            std::tuple(nullptr, nullptr, nullptr, nullptr));
}

TEST_F(CInterface, EachKindOfFailureHasItsCodeAndPrintsNothing) {
  testing::internal::CaptureStderr();
  bochner_series* no_series = nullptr;
  bochner_model* no_model = nullptr;
  bochner_table* no_table = nullptr;
  const double* first = nullptr;
  const char* name = nullptr;
  std::int64_t whole = 0;
  const auto table = make<bochner_table>(bochner_series_rows, series);
  expect_error(bochner_series_create(-1, data.x.data(), nullptr, nullptr, &no_series), "-1");
  expect_error(bochner_fit(to_c({{1, 2}, {}}), settings, &no_model), "no y");
  expect_error(bochner_settings_set(settings, "restarts", "many"), "restarts");
  expect_error(bochner_model_horizon(model, -2, &no_series), "-2");
  expect_error(bochner_model_predict(model, to_c({{NAN}, {}}), settings, &no_table), "nan");
  expect_error(bochner_table_column(table, "z", &first), "no column");
  expect_error(bochner_table_column_at(table, 2, &name, &first), "2 columns");
  expect_error(
      bochner_likelihood_field(make_likelihood(series, settings), 1, "weight", &whole, &whole),
      "no such term");
  expect_error(bochner_model_save(model, (write("file", "") / "model.json").c_str()),
               "cannot write", BOCHNER_ERROR_OTHER);
  expect_error(bochner_fit(series, make_quick_settings({{"memory-budget", "1"}}), &no_model),
               "memory", BOCHNER_ERROR_MEMORY);
  if (!devices()[1].usable) {
    expect_error(bochner_fit(series, make_quick_settings({{"device", "cuda"}}), &no_model), "",
                 BOCHNER_ERROR_DEVICE);
  }
  expect_ok(bochner_settings_set_progress(
      settings, [](double, std::int64_t, double, void*) { throw 1; }, nullptr));
  expect_error(bochner_fit(series, settings, &no_model), "threw", BOCHNER_ERROR_OTHER);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(CInterface, ListsItsSettings) {
  EXPECT_THAT(make<char>(bochner_settings_help).get(), HasSubstr("\nthreads\tT\tCPU threads"));
}

TEST_F(CInterface, CancellingLastsUntilItIsWithdrawn) {
  bochner_model* best = nullptr;
  expect_ok(bochner_settings_cancel(settings, 1));
  expect_error(bochner_fit(series, settings, &best), "cancelled", BOCHNER_CANCELLED);
  EXPECT_NE(Owned<bochner_model>(best).get(), nullptr);
  expect_ok(bochner_settings_cancel(settings, 0));
  EXPECT_STREQ(
      make<char>(bochner_model_summary, make<bochner_model>(bochner_fit, series, settings)),
      make<char>(bochner_model_summary, model));
}

}  // namespace
}  // namespace bochner::test
