#include "support/cases.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <random>

#include "support/reference.hpp"

namespace bochner::test {

Series make_sinusoid_series(std::vector<double> x, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution noise(0.0, 0.2);
  const auto [first, last] = std::ranges::minmax(x);
  Series series{std::move(x), {}};
  for (const double value : series.x) {
    const double t = value - first;
    series.y.push_back(3 + t / (last - first + 1) + std::sin(0.5 * t) + 0.5 * std::cos(1.3 * t) +
                       noise(random));
  }
  return series;
}

Series make_uneven_series(int point_count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> distribution(0, point_count);
  std::vector<double> x(point_count);
  std::ranges::generate(x, [&] { return distribution(random); });
  return make_sinusoid_series(std::move(x), seed);
}

Series make_even_series(int length, const std::vector<int>& gaps, std::uint64_t seed) {
  std::vector<double> x;
  for (int i = 0; i < length; ++i) {
    if (std::ranges::find(gaps, i) == gaps.end()) {
      x.push_back(i);
    }
  }
  return make_sinusoid_series(std::move(x), seed);
}

Parameters draw_parameters(std::string_view kernel, const Series& series, std::uint64_t seed,
                           double noise) {
  const auto [first, last] = std::ranges::minmax(series.x);
  const double span = last - first + 1;
  std::vector<Term> terms = Kernel::parse(kernel).terms();
  for (Term& term : terms) {
    if (term.type == "poly") {
      term.centre = first + 0.4 * span;
      term.scale = 0.3 * span;
    } else if (term.type == "gsm") {  // The data extend beyond z = -1 and z = 1.
      term.centre = first + 0.48 * span;
      term.scale = 0.45 * span;
    } else if (term.type == "linear") {
      term.centre = 0.25;
      term.scale = 1.5;
    }
  }
  Parameters parameters{Kernel(terms), {3.3, noise}};
  std::mt19937_64 random(seed);
  const auto draw_log_uniform = [&](double low, double high) {
    return low * std::pow(high / low, std::uniform_real_distribution()(random));
  };
  for (const Field& field : parameters.kernel.fields()) {
    for (std::size_t i = 0; i < field.size; ++i) {
      double value = draw_log_uniform(0.2, 1) / static_cast<double>(field.size);
      if (field.name == "frequency") {
        value = draw_log_uniform(0.02, 0.5);
      } else if (field.name == "bandwidth") {
        value = draw_log_uniform(0.03 / span, 10 / span);
      } else if (field.name == "lengthscale") {
        value = draw_log_uniform(0.01 * span, span);
      } else if (field.name.ends_with("drift")) {
        value = std::log(draw_log_uniform(0.6, 1.6)) * (field.name == "frequency_drift" ? 0.1 : 1);
      }
      parameters.values.push_back(value);
    }
  }
  return parameters;
}

void simulate_observations(Series& series, const Parameters& parameters, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution normal;
  std::ranges::generate(series.y, [&] {
    return parameters.mean() + std::sqrt(parameters.noise_variance()) * normal(random);
  });
  for (int q = 0; q < parameters.kernel.terms()[0].order; ++q) {
    const double amplitude = std::sqrt(2 * parameters.field(0, "weight")[q]);
    const double frequency =
        parameters.field(0, "frequency")[q] + parameters.field(0, "bandwidth")[q] * normal(random);
    for (std::size_t i = 0; i < series.x.size(); ++i) {
      series.y[i] += amplitude * std::sin(2 * std::numbers::pi * frequency * series.x[i] + q);
    }
  }
}

testing::AssertionResult are_gradients_close(std::span<const double> actual,
                                             std::span<const double> expected, const Series& series,
                                             const Parameters& parameters, double tolerance) {
  const std::vector<double> scales = get_parameter_scales(series, parameters);
  double distance = 0;
  double length = 0;
  for (std::size_t i = 0; i < scales.size(); ++i) {
    distance = std::hypot(distance, (actual[i] - expected[i]) * scales[i]);
    length = std::hypot(length, expected[i] * scales[i]);
  }
  if (distance <= tolerance * length) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "relative error " << distance / length << "\n  actual "
         << testing::PrintToString(std::vector(actual.begin(), actual.end())) << "\nexpected "
         << testing::PrintToString(std::vector(expected.begin(), expected.end()));
}

testing::AssertionResult are_posteriors_close(const Posterior& actual, const Posterior& expected,
                                              double tolerance) {
  if (actual.mean.size() != expected.mean.size() ||
      actual.variance.size() != expected.mean.size()) {
    return testing::AssertionFailure()
           << "expected " << expected.mean.size() << " targets, got " << actual.mean.size()
           << " means and " << actual.variance.size() << " variances";
  }
  for (std::size_t i = 0; i < expected.mean.size(); ++i) {
    const double max_error = tolerance * std::max(1.0, expected.variance[i]);
    if (!(std::abs(actual.mean[i] - expected.mean[i]) <= max_error && actual.variance[i] >= 0 &&
          std::abs(actual.variance[i] - expected.variance[i]) <= max_error)) {
      return testing::AssertionFailure()
             << "target " << i << ": expected mean " << expected.mean[i] << ", error "
             << actual.mean[i] - expected.mean[i] << "; expected variance " << expected.variance[i]
             << ", error " << actual.variance[i] - expected.variance[i];
    }
  }
  return testing::AssertionSuccess();
}

bool is_simulated(Device device) {
  return device == Device::cuda && std::getenv("GPUSIM") != nullptr;
}

void OnEachDevice::SetUp() {
  if (GetParam() == Device::cuda) {
    static const DeviceInfo gpu = devices().at(1);
    if (!gpu.usable) {
      GTEST_SKIP() << gpu.description;
    }
  }
}

void OnEachDevice::expect_reference_from_exact_solvers(const Series& series,
                                                       const Parameters& parameters, Inputs at) {
  for (const Solver solver : {Solver::dense, Solver::toeplitz}) {
    Likelihood likelihood(series, parameters.kernel, make_compute_options(solver));
    const Evaluations actual = likelihood.evaluate(parameters.values);
    EXPECT_NEAR(actual.nll[0], compute_reference_nll(series, parameters), 1e-8);
    EXPECT_TRUE(are_gradients_close(actual.gradient, compute_reference_gradient(series, parameters),
                                    series, parameters, 1e-7));
    EXPECT_TRUE(are_posteriors_close(likelihood.posterior(parameters.values, at),
                                     compute_reference_posterior(series, parameters, at), 1e-8));
  }
}

}  // namespace bochner::test
