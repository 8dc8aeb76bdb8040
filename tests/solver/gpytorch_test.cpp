// Compares with the values stored by make_gpytorch_values.py.
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "support/cases.hpp"

namespace bochner::test {
namespace {

class GPyTorch : public OnEachDevice {
 protected:
  static void expect_matches_gpytorch(const char* name, Solver solver) {
    const auto directory = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    const auto file =
        nlohmann::json::parse(std::ifstream(directory / "tests/gpytorch_values.json"));
    const auto read_array = [&](const char* key) {
      return file[name][key].get<std::vector<double>>();
    };
    const Series series{read_array("x"), read_array("y"), read_array("yerr")};
    const Parameters parameters{Kernel({{"sm", 3},
                                        {"poly", 2, file["centre"], file["scale"]},
                                        {"rbf"},
                                        {"matern12"},
                                        {"matern32"},
                                        {"matern52"}}),
                                read_array("parameters")};
    Likelihood likelihood(series, parameters.kernel, make_compute_options(solver));
    const Evaluations actual = likelihood.evaluate(parameters.values);
    // GPyTorch computes distances from their squares, so its Matérn kernels lose half their digits.
    EXPECT_NEAR(actual.nll[0], file[name]["nll"].get<double>(), 1e-6);
    EXPECT_TRUE(
        are_gradients_close(actual.gradient, read_array("gradient"), series, parameters, 1e-6));
    EXPECT_TRUE(are_posteriors_close(likelihood.posterior(parameters.values, read_array("at")),
                                     {read_array("mean"), read_array("variance")}, 1e-6));
  }
};

TEST_P(GPyTorch, UnevenPointsWithErrorBars) { expect_matches_gpytorch("uneven", Solver::dense); }

TEST_P(GPyTorch, AGridWithGaps) {
  expect_matches_gpytorch("even", Solver::dense);
  expect_matches_gpytorch("even", Solver::toeplitz);
}

BOCHNER_ON_EACH_DEVICE(GPyTorch);

}  // namespace
}  // namespace bochner::test
