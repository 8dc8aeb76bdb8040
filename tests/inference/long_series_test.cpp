// Behaviour specific to series that are too long for a full search.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "bochner/error.hpp"
#include "bochner/fit.hpp"
#include "inference/revision.hpp"
#include "runtime/device_group.hpp"
#include "spectral/frequency_range.hpp"
#include "support/cases.hpp"

namespace bochner::test {
namespace {

using testing::DoubleNear;
using testing::UnorderedElementsAre;

/// Unit steps plus a slow sinusoidal offset of amplitude `jitter`, as in barycentric times.
Series make_jittered_series(int point_count, double jitter,
                            std::initializer_list<std::pair<double, double>> sinusoids) {
  std::mt19937_64 random(1);
  std::normal_distribution normal;
  Series series;
  for (int i = 0; i < point_count; ++i) {
    series.x.push_back(i + jitter * std::sin(i / 500.0));
    series.y.push_back(normal(random));
    for (const auto& [frequency, amplitude] : sinusoids) {
      series.y.back() += amplitude * std::sin(two_pi * frequency * series.x.back());
    }
  }
  return series;
}

std::vector<double> compute_revised_frequencies(const Series& series,
                                                const std::vector<double>& values) {
  Problem problem(series, Kernel::parse("sm(3)"));
  const SearchSpace space(problem, {0, 2, 0}, {});
  std::vector<double> standardised(values.size());
  EXPECT_TRUE(problem.standardise(values, standardised));
  ComponentRevision revision(space, space.components, standardised);
  problem.solver = Solver::streaming;
  Prediction background{std::make_shared<Problem>(problem),
                        problem.to_coefficients(revision.get_background()),
                        problem.make_training_targets()};
  DeviceGroup(on_cpu).predict({&background, 1});
  EXPECT_EQ(background.status, Status::ok);
  std::vector<double> frequencies;
  if (const auto revised = std::move(revision).reinitialise_components(background.posterior.mean)) {
    for (const ComponentIndices& component : space.components) {
      if ((*revised)[component.weight] != 0) {
        frequencies.push_back((*revised)[component.frequency] / problem.units.x_scale);
      }
    }
  }
  return frequencies;
}

TEST(LongSeries, RevisionReplacesAnAliasAndAddsAWeakSinusoid) {
  const Series series = make_jittered_series(20'000, 0.11, {{0.63, 2}, {0.21, 0.1}});
  EXPECT_THAT(
      compute_revised_frequencies(series, {0, 1, 2, 0, 0, 0.37, 0.1, 0.1, 1e-4, 1e-4, 1e-4}),
      UnorderedElementsAre(DoubleNear(0.63, 1e-5), DoubleNear(0.21, 1e-5)));
}

TEST(LongSeries, CorrectComponentsAreNotRevised) {
  const Series series = make_jittered_series(20'000, 0.11, {{0.63, 2}});
  EXPECT_THAT(
      compute_revised_frequencies(series, {0, 1, 2, 0, 0, 0.63, 0.1, 0.1, 1e-6, 1e-4, 1e-4}),
      testing::IsEmpty());
}

TEST(LongSeries, TheCadenceMustMatchAllPoints) {
  std::vector<double> x = make_jittered_series(300'000, 0.01, {}).x;
  EXPECT_NEAR(compute_frequency_range(x, {}).cadence, 1, 1e-7);
  for (std::size_t i = 200'000; i < x.size(); ++i) {
    x[i] += 0.5;
  }
  // The coarsest grid that contains x now has a step of 0.5.
  EXPECT_LT(compute_frequency_range(x, {}).cadence, 0.6);
}

TEST(LongSeries, ReachesAVeryLowNoiseFloorWithTheDenseSolver) {
  Series series = make_uneven_series(200);
  std::ranges::transform(series.x, series.y.begin(), [](double x) { return std::sin(x / 9); });
  FitOptions options{.kernel = Kernel::parse("rbf"), .inference = Inference::ml};
  options.evaluations = 150;
  options.compute.device = Device::cpu;
  EXPECT_EQ(fit(series, options).solver, Solver::streaming);
  options.noise_floor = 1e-11;
  EXPECT_LT(fit(series, options).parameters.noise_variance(), 1e-10);
}

TEST(LongSeries, ThrowsIfTheKernelIsTooLargeForTheStreamingSolver) {
  const FitOptions options{.kernel = Kernel::parse("sm(200)"),
                           .compute = {.device = Device::cpu, .memory_budget = 1UL << 40}};
  EXPECT_THAT([&] { return fit(make_uneven_series(200'000), options); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("streaming solver would")));
}

TEST(LongSeries, DropsASeasonThatIsAbsentFromTheData) {
  const FitResult result = fit(make_jittered_series(700, 0, {{1.0 / 30, 3}}),
                               {.seasons = {7, 30}, .compute = {Device::cpu}});
  EXPECT_EQ(result.choices.seasons, std::vector<double>{30});
}

TEST(LongSeries, SelectsTheFasterSolverForEachItem) {
  Problem problem(observed(make_uneven_series(700)), Kernel::parse("sm(20)"));
  const auto compute_nll = [&](Solver solver, double rate) {
    std::vector<double> coefficients(problem.get_view().get_coefficient_count());
    const MutableCoefficients set{coefficients.data(), 20};
    set.noise() = 0.01;
    for (int c = 0; c < set.component_count; ++c) {
      set.variance(c) = 0.05;
      set.frequency(c) = 1.0 + c;
      set.rate(c) = rate / (problem.x.back() - problem.x.front());
    }
    DeviceGroup devices(on_cpu);
    problem.allows_dense_items = solver == Solver::automatic;
    devices.select_solver(problem, solver, 1);
    const ProblemHandle handle = std::make_shared<Problem>(problem);
    EXPECT_EQ(problem.solver, solver == Solver::dense ? solver : Solver::streaming);
    constexpr int first = 0;
    Outcome outcome{};
    std::vector<double> gradient(coefficients.size());
    devices.evaluate({&handle, 1}, {1, static_cast<int>(gradient.size()), MeanMode::fitted, &first,
                                    coefficients.data(), &outcome, gradient.data()});
    EXPECT_EQ(outcome.status, Status::ok);
    return outcome.nll;
  };
  // The solvers differ in their last bits, which identifies the solver used.
  for (const auto& [rate, faster] : {std::pair(1e-2, Solver::streaming), {20.0, Solver::dense}}) {
    EXPECT_NE(compute_nll(Solver::dense, rate), compute_nll(Solver::streaming, rate));
    EXPECT_EQ(compute_nll(Solver::automatic, rate), compute_nll(faster, rate));
  }
}

}  // namespace
}  // namespace bochner::test
