// What examples/README.md says of its fits.
#include <cmath>
#include <numbers>

#include "cli/command.hpp"

namespace bochner::test {
namespace {

class Examples : public CommandTest {
 protected:
  Examples() {
    std::filesystem::create_directory_symlink(get_build_path("examples"), path("examples"));
  }
};

/// The period of the heaviest component that repeats within five years.
double leading_cycle(const nlohmann::json& summary) {
  for (const auto& component : summary["components"]) {
    if (component["period"].is_number() && component["period"] < 5 * 365) {
      return component["period"];
    }
  }
  return 0;
}

TEST_F(Examples, ThreeSinesAreFoundAndContinued) {
  fit_summary("examples/sines.csv --horizon 36");

  // Each sine has variance 1/2, so the spectrum should hold a quarter on either side of 0.
  const std::vector<double> frequency = get_numeric_column(read("out/spectrum.csv"), 0);
  const std::vector<double> density = get_numeric_column(read("out/spectrum.csv"), 1);
  for (const double peak : {1, 3, 5}) {
    double mass = 0;
    for (std::size_t i = 1; i < frequency.size(); ++i) {
      const double slice = (frequency[i] - frequency[i - 1]) * (density[i] + density[i - 1]) / 2;
      mass += std::abs(frequency[i] - peak) < 0.1 ? slice : 0;
    }
    EXPECT_NEAR(mass, 0.25, 0.07) << peak;
  }

  const std::vector<double> mean = get_numeric_column(read("out/forecast.csv"), 1);
  ASSERT_EQ(mean.size(), 36);
  double mse = 0;
  for (int i = 0; i < 36; ++i) {
    const double angle = 2 * std::numbers::pi * (37 + i) / 14;
    mse += std::pow(std::sin(angle) + std::sin(3 * angle) + std::sin(5 * angle) - mean[i], 2) / 36;
  }
  EXPECT_LT(std::sqrt(mse), 0.2) << "twice the noise, against a signal of sd 1.22";
}

TEST_F(Examples, Co2HasAYearlyCycleUnderAStationaryKernel) {
  const auto summary =
      fit_summary("examples/co2.csv --inference ml --train-until 1985-01 --restarts 8");
  EXPECT_EQ(summary["points"], 317) << "322 months, less five without a reading";
  EXPECT_NEAR(leading_cycle(summary), 365.24, 1);
}

TEST_F(Examples, Co2KeepsRisingUnderAPolynomialTrend) {
  const auto summary = fit_summary(
      "examples/co2.csv --inference ml --kernel 'sm(10)+poly(2)+rbf' --train-until 1985-01 "
      "--restarts 8");
  EXPECT_NEAR(leading_cycle(summary), 365.24, 1);
  EXPECT_EQ(get_column(read("out/forecast.csv"), 0).back(), "2001-12-01");
  // From 344 ppm at the end of 1984, the record reaches 371.
  EXPECT_GT(get_numeric_column(read("out/forecast.csv"), 1).back(), 360);
  EXPECT_LT(summary["held_out"]["rmse"], 6);
}

TEST_F(Examples, TheLibrarySampleFindsTheSines) {
  const CommandResult result = run_shell("bochner_example examples/sines.csv");
  EXPECT_EQ(result.status, 0) << result.err;
  std::istringstream words(result.out);
  std::vector<double> frequencies;
  for (std::string word; words >> word && word == "period" && words >> word;) {
    frequencies.push_back(1 / std::stod(word));
  }
  using testing::DoubleNear;
  EXPECT_THAT(frequencies, testing::UnorderedElementsAre(DoubleNear(1, 0.05), DoubleNear(3, 0.05),
                                                         DoubleNear(5, 0.05)));
  EXPECT_EQ(get_column(result.out.substr(result.out.find("x,mean")), 0).size(), 5);
}

}  // namespace
}  // namespace bochner::test
