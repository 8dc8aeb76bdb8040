// Seeded test series and parameters, and comparisons of results.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "bochner/likelihood.hpp"

namespace bochner::test {

inline constexpr ComputeOptions on_cpu{.device = Device::cpu};

/// Two sinusoids, a linear trend and noise at `x`.
Series make_sinusoid_series(std::vector<double> x, std::uint64_t seed = 1);

/// Unsorted x, with a mean spacing of about 1.
Series make_uneven_series(int point_count, std::uint64_t seed = 1);

/// x = 0, 1, ..., length - 1, without `gaps`.
Series make_even_series(int length, const std::vector<int>& gaps = {}, std::uint64_t seed = 1);

/// Random parameters suited to the series above. `noise` is the noise variance. The signal variance
/// is about 1.
Parameters draw_parameters(std::string_view kernel, const Series& series, std::uint64_t seed = 1,
                           double noise = 0.05);

/// Replaces y by sinusoids drawn from the sm components of `parameters`, plus noise, so that the
/// model fits the series closely.
void simulate_observations(Series& series, const Parameters& parameters, std::uint64_t seed);

/// Whether |actual - expected| <= tolerance |expected|, with each derivative multiplied by its
/// entry of get_parameter_scales.
testing::AssertionResult are_gradients_close(std::span<const double> actual,
                                             std::span<const double> expected, const Series& series,
                                             const Parameters& parameters, double tolerance);

testing::AssertionResult are_posteriors_close(const Posterior& actual, const Posterior& expected,
                                              double tolerance);

/// Whether `device` is the GPU simulator, which is slow and needs small test sizes.
bool is_simulated(Device device);

/// A fixture that runs a suite on both back ends. Skips a device that is not usable.
class OnEachDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override;
  [[nodiscard]] static ComputeOptions make_compute_options(Solver solver = Solver::automatic) {
    return {GetParam(), solver};
  }
  /// Compares the nll, gradient and posterior of the dense and Toeplitz solvers with the reference.
  static void expect_reference_from_exact_solvers(const Series& series,
                                                  const Parameters& parameters, Inputs at);
};

#define BOCHNER_ON_EACH_DEVICE(Suite)                             \
  INSTANTIATE_TEST_SUITE_P(                                       \
      Devices, Suite, testing::Values(Device::cpu, Device::cuda), \
      [](const auto& device) { return std::string(to_string(device.param)); })

}  // namespace bochner::test
