// The C interface with owners for its handles. It needs nothing but the public header.
#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <initializer_list>
#include <memory>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "bochner/bochner.h"

namespace bochner::test {

struct DestroyHandle {
  void operator()(char* text) const { bochner_text_destroy(text); }
  void operator()(bochner_settings* settings) const { bochner_settings_destroy(settings); }
  void operator()(bochner_series* series) const { bochner_series_destroy(series); }
  void operator()(bochner_model* model) const { bochner_model_destroy(model); }
  void operator()(bochner_table* table) const { bochner_table_destroy(table); }
  void operator()(bochner_likelihood* likelihood) const { bochner_likelihood_destroy(likelihood); }
};

template <class Handle>
struct Owned : std::unique_ptr<Handle, DestroyHandle> {
  using std::unique_ptr<Handle, DestroyHandle>::unique_ptr;
  operator Handle*() const { return this->get(); }
};

inline void expect_ok(int code) { EXPECT_EQ(code, BOCHNER_OK) << bochner_last_error(); }

/// What a function hands over through its last argument.
template <class Handle, class Function, class... Arguments>
Owned<Handle> make(Function function, const Arguments&... arguments) {
  Handle* handle = nullptr;
  expect_ok(function(arguments..., &handle));
  return Owned<Handle>(handle);
}

inline std::vector<double> get_column(const bochner_table* table, const char* name) {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  const double* first = nullptr;
  expect_ok(bochner_table_shape(table, &rows, &columns));
  expect_ok(bochner_table_column(table, name, &first));
  return first == nullptr ? std::vector<double>() : std::vector(first, first + rows);
}

using NamedValues = std::initializer_list<std::pair<const char*, const char*>>;

/// A short search on the CPU, unless `more` says otherwise.
inline Owned<bochner_settings> make_quick_settings(NamedValues more = {}) {
  auto settings = make<bochner_settings>(bochner_settings_create);
  const NamedValues quick = {{"device", "cpu"}, {"restarts", "4"}, {"evaluations", "200"}};
  for (const NamedValues& list : {quick, more}) {
    for (const auto& [name, value] : list) {
      expect_ok(bochner_settings_set(settings, name, value));
    }
  }
  return settings;
}

/// A sine of period 8 with a little noise, at x = 0, 1, ... moved by up to `jitter`.
inline Owned<bochner_series> make_sine_series(int points, double jitter = 0) {
  std::vector<double> x(points);
  std::vector<double> y(points);
  for (int i = 0; i < points; ++i) {
    x[i] = i + jitter * std::sin(7.0 * i * i);
    y[i] = std::sin(std::numbers::pi * x[i] / 4) + 0.02 * std::cos(1.0 * i * i);
  }
  return make<bochner_series>(bochner_series_create, points, x.data(), y.data(), nullptr);
}

/// The means of a fit's next five steps.
inline std::vector<double> compute_forecast_means(const bochner_series* series,
                                                  const bochner_settings* settings) {
  const auto model = make<bochner_model>(bochner_fit, series, settings);
  const auto ahead = make<bochner_series>(bochner_model_horizon, model, 5);
  return get_column(make<bochner_table>(bochner_model_predict, model, ahead, settings), "mean");
}

/// The nll of a batch of sets of sm(1), and then its gradient.
inline std::vector<double> evaluate_frequency_scan(bochner_likelihood* likelihood) {
  constexpr int sets = 6;
  std::vector<double> batch;
  for (int set = 1; set <= sets; ++set) {
    batch.insert(batch.end(), {0, 0.01, 0.5, set / 16.0, 0.001});
  }
  std::vector<double> results(sets + batch.size());
  expect_ok(bochner_likelihood_evaluate(likelihood, sets, batch.data(), results.data(),
                                        &results[sets], nullptr));
  return results;
}

inline Owned<bochner_likelihood> make_likelihood(const bochner_series* series,
                                                 const bochner_settings* settings) {
  return make<bochner_likelihood>(bochner_likelihood_create, series, "sm(1)", settings, 1);
}

}  // namespace bochner::test
