// A model of several members, against the naive Gaussian process and plain quadrature.
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "bochner/model.hpp"
#include "io/scratch.hpp"
#include "support/cases.hpp"
#include "support/reference.hpp"

namespace bochner::test {
namespace {

using std::numbers::pi;

/// Longer than a panel of the sampler's factorisation.
Series make_data() {
  Series series;
  for (int i = 0; i < 40; ++i) {
    series.x.push_back(i + 0.1 * (i % 3));
    series.y.push_back(5 + 0.05 * i + std::sin(2 * pi * i / 8) + 0.1 * (i * i % 7));
    series.yerr.push_back(0.05 * (i % 4));
  }
  return series;
}

Series take_logs(Series series) {
  for (std::size_t i = 0; i < series.y.size(); ++i) {
    series.yerr[i] /= series.y[i];
    series.y[i] = std::log(series.y[i]);
  }
  return series;
}

Parameters make_seasonal_parameters() {
  return {Kernel({{"sm", 1}, {"poly", 1, 20, 10}, {"matern12"}}),
          {2, 0.02, 0.3, 0.125, 0.002, 0.5, 1, 0.05, 4}};
}

std::vector<Member> make_members() {
  const Kernel rbf = Kernel::parse("rbf");
  return {{make_seasonal_parameters(), 0.5},
          {{rbf, {3, 0.01, 0.2, 2}}, 0.3},
          {{rbf, {1, 0.03, 0.1, 6}}, 0.2}};
}

/// The mixture's density of the transformed y, on a fine grid that reaches far into the tails.
struct DensityTable {
  std::vector<double> y, mass;
  double density_at_truth = 0;
};

DensityTable tabulate_density(const Ensemble& ensemble, double x, double truth) {
  const bool logs = ensemble.transform == Transform::log;
  constexpr int steps = 100'000;
  constexpr double step = 12.0 / steps;
  const auto z_at = [](int i) { return std::sinh(-6 + step * (i + 0.5)); };
  DensityTable table{std::vector<double>(steps), std::vector<double>(steps)};
  const double nu = ensemble.bands.degrees_of_freedom;
  const double peak = std::tgamma((nu + 1) / 2) / std::tgamma(nu / 2) / std::sqrt(nu * pi);
  for (const Member& member : ensemble.members) {
    const Posterior at = compute_reference_posterior(logs ? take_logs(make_data()) : make_data(),
                                                     member.parameters, std::array{x});
    const double scale =
        ensemble.bands.widening * std::sqrt(at.variance[0] + member.parameters.noise_variance());
    const auto density = [&](double z) {
      const double t = (z - at.mean[0]) / scale;
      return member.weight / scale *
             (std::isinf(nu) ? std::exp(-t * t / 2) / std::sqrt(2 * pi)
                             : peak * std::pow(1 + t * t / nu, -(nu + 1) / 2));
    };
    for (int i = 0; i < steps; ++i) {
      table.y[i] = logs ? std::exp(z_at(i)) : z_at(i);
      table.mass[i] += density(z_at(i)) * std::hypot(1, z_at(i)) * step;
    }
    table.density_at_truth += logs ? density(std::log(truth)) / truth : density(truth);
  }
  return table;
}

double compute_mass_below(const DensityTable& table, double y) {
  const auto count = std::ranges::lower_bound(table.y, y) - table.y.begin();
  return std::accumulate(table.mass.begin(), table.mass.begin() + count, 0.0);
}

TEST(EnsembleModel, BandsMomentsAndScoresAreThoseOfTheMixture) {
  const std::array<Ensemble, 3> ensembles = {{{Transform::none, make_members(), {}},
                                              {Transform::none, make_members(), {1.3, 4.5}},
                                              {Transform::log, make_members(), {1.1}}}};
  for (const Ensemble& ensemble : ensembles) {
    const double x = 42;
    const double truth = 6.5;
    const DensityTable table = tabulate_density(ensemble, x, truth);
    const Model model(make_data(), ensemble);
    const Forecast forecast = model.predict(std::array{x}, {0.9, on_cpu});
    EXPECT_NEAR(compute_mass_below(table, forecast.lower[0]), 0.05, 5e-4);
    EXPECT_NEAR(compute_mass_below(table, forecast.median[0]), 0.5, 5e-4);
    EXPECT_NEAR(compute_mass_below(table, forecast.upper[0]), 0.95, 5e-4);

    double mean = 0, square = 0, below = 0, crps = 0;
    for (std::size_t i = 0; i < table.y.size(); ++i) {
      const double y = table.y[i];
      const double level = below + table.mass[i] / 2;
      mean += table.mass[i] * y;
      square += table.mass[i] * y * y;
      crps += 2 * table.mass[i] * (y - truth) * ((y > truth ? 1 : 0) - level);
      below += table.mass[i];
    }
    EXPECT_NEAR(forecast.mean[0] / mean, 1, 1e-6);
    EXPECT_NEAR(forecast.sd[0] / std::sqrt(square - mean * mean), 1, 1e-5);
    const Scores scores = model.score({{x}, {truth}}, {0.9, on_cpu});
    EXPECT_NEAR(scores.crps / crps, 1, 2e-3);
    EXPECT_NEAR(scores.nlpd, -std::log(table.density_at_truth), 1e-8);
  }
}

TEST(EnsembleModel, StudentBandsMatchTheTablesAndKeepFiniteMomentsUnderALog) {
  const Member prior{{Kernel::parse("rbf"), {0, 0.75, 0.25, 1}}, 1};
  for (const auto& [nu, t] : {std::pair(3.0, 3.182446305284), {30.0, 2.042272456301}}) {
    const Model model({{0}, {1}}, {Transform::log, {prior}, {1, nu}});
    const Forecast forecast = model.predict(std::array{100.0}, {0.95, on_cpu});
    EXPECT_NEAR(std::log(forecast.upper[0]), t, 1e-10);
    EXPECT_NEAR(forecast.mean[0], std::exp(0.5), 1e-12);
    const Scores impossible = model.score({{100}, {-1}}, {0.95, on_cpu});
    EXPECT_EQ(impossible.coverage, 0);
    EXPECT_TRUE(impossible.crps > 1 && impossible.crps < 3) << impossible.crps;
  }
}

TEST(EnsembleModel, PathsHaveThePosteriorsCovariance) {
  const std::array at = {44.0, 43.0};
  const Parameters parameters = make_seasonal_parameters();
  const Posterior exact = compute_reference_posterior(make_data(), parameters, at);
  const double variance = exact.variance[0] + parameters.noise_variance();
  // One more observation at the first x moves the mean at the second by their regression slope.
  Series more = make_data();
  more.x.push_back(at[0]);
  more.y.push_back(exact.mean[0] + 1);
  more.yerr.push_back(0);
  const double slope = compute_reference_posterior(more, parameters, at).mean[1] - exact.mean[1];

  const Paths paths = Model(make_data(), parameters).sample(at, {40'000, 1, on_cpu});
  double shift = 0, square = 0, product = 0;
  for (const std::vector<double>& path : paths) {
    const double first = path[0] - exact.mean[0];
    shift += first / 40'000;
    square += first * first / 40'000;
    product += first * (path[1] - exact.mean[1]) / 40'000;
  }
  EXPECT_NEAR(shift / std::sqrt(variance), 0, 0.02);
  EXPECT_NEAR(square / variance, 1, 0.03);
  EXPECT_NEAR(product / variance, slope, 0.02);
  EXPECT_GT(slope, 0.3);
}

TEST(EnsembleModel, PathsFollowTheBandsAndDependOnTheSeedAlone) {
  const Model model(make_data(), {Transform::log, make_members(), {1.4, 3}});
  const std::array at = {41.0, 45.0};
  const Paths paths = model.sample(at, {20'000, 7, on_cpu});
  const Forecast forecast = model.predict(at, {0.9, on_cpu});
  const auto share_below = [&](double y) {
    const auto below = [&](const std::vector<double>& path) { return path[1] < y; };
    return static_cast<double>(std::ranges::count_if(paths, below)) / 20'000;
  };
  EXPECT_NEAR(share_below(forecast.lower[1]), 0.05, 0.006);
  EXPECT_NEAR(share_below(forecast.median[1]), 0.5, 0.015);
  EXPECT_NEAR(share_below(forecast.upper[1]), 0.95, 0.006);
  EXPECT_EQ(model.sample(at, {3, 7, {.device = Device::cpu, .threads = 3}})[2], paths[2]);
  EXPECT_NE(model.sample(at, {3, 8, on_cpu})[2], paths[2]);
  EXPECT_THAT([&] { return model.sample(std::vector<double>(6000)); }, refuses("at most 6000"));
}

TEST(EnsembleModel, PartsRecoverALineAndASineAndAddUp) {
  const Kernel kernel({{"sm", 1}, {"poly", 1, 20, 10}});
  const std::vector<Member> two = {{{kernel, {2, 1e-4, 0.3, 0.125, 0, 0.5, 1}}, 0.6},
                                   {{kernel, {1, 1e-4, 0.2, 0.125, 1e-5, 2, 1}}, 0.4}};
  for (const Transform transform : {Transform::none, Transform::log}) {
    const auto undo = [&](double z) { return transform == Transform::log ? std::exp(z) : z; };
    Series series;
    for (int i = 0; i < 40; ++i) {
      series.x.push_back(i);
      series.y.push_back(undo(1 + 0.02 * i + 0.5 * std::sin(2 * pi * i / 8)));
    }
    const Model model(series, {transform, two, {}});
    const std::array at = {50.0};
    const Decomposition parts = model.decompose(at, on_cpu);
    ASSERT_EQ(parts.cycles.size(), 1);
    EXPECT_EQ(parts.cycles[0].period, 8);
    EXPECT_NEAR(parts.trend[0], undo(2), 2e-3);
    EXPECT_NEAR(parts.cycles[0].values[0], undo(2.5) - undo(2), 2e-3);
    EXPECT_NEAR(parts.trend[0] + parts.cycles[0].values[0] + parts.rest[0],
                model.predict(at, {.compute = on_cpu}).mean[0], 1e-12);
  }
}

TEST(EnsembleModel, AnUpdateConditionsOnEachRowOnce) {
  const Series all = make_data();
  Series start = all;
  for (std::vector<double>* column : {&start.x, &start.y, &start.yerr}) {
    column->resize(30);
  }
  const Model model = Model(start, make_seasonal_parameters()).updated(all);
  EXPECT_EQ(model.data().x, all.x);
  const std::array at = {41.0};
  EXPECT_NEAR(model.predict(at, {.compute = on_cpu}).mean[0],
              compute_reference_posterior(all, make_seasonal_parameters(), at).mean[0], 1e-9);
  EXPECT_THAT([&] { return model.updated({{50}, {1}}); }, refuses("errors"));
}

}  // namespace
}  // namespace bochner::test
