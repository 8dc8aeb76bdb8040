#include <cmath>
#include <numbers>

#include "cli/command.hpp"

namespace bochner::test {
namespace {

using nlohmann::json;

std::string format_rbf_parameters(std::string_view noise) {
  return fmt::format(R"({{"mean": 1, "noise_variance": {},
      "terms": [{{"type": "rbf", "variance": 2, "lengthscale": 1}}]}})",
                     noise);
}

constexpr const char* mixture = R"({"mean": 0, "noise_variance": 0.5, "terms": [
    {"type": "sm", "weight": [1, 2], "frequency": [0.1, 0.3], "bandwidth": [0.01, 0.2]},
    {"type": "poly", "degree": 1, "centre": 2, "scale": 3, "variance": 1, "offset": 1}]})";

class EvaluateCommand : public CommandTest {
 protected:
  EvaluateCommand() {
    write("data.csv", "x,y\n0,1\n0,2\n1.5,0\n4,3\n");
    write("at.csv", "x\n1000\n0\n");
  }

  json evaluate(const std::string& params, const std::string& more = "") {
    write("params.json", params);
    return json::parse(run_successfully("evaluate data.csv --params params.json " + more));
  }
};

TEST_F(EvaluateCommand, OnePointHasItsClosedForm) {
  // The residual is 4, and its variance 2 + 1 + 1 = 4.
  write("data.csv", "e,x,y\n1,0,5\n");
  const json result = evaluate(format_rbf_parameters("1"), "--x x --y y --yerr e --at at.csv");
  EXPECT_NEAR(result["nll"], 2 + std::log(8 * std::numbers::pi) / 2, 1e-12);
  EXPECT_NEAR(result["gradient"]["mean"], -1, 1e-12);
  EXPECT_NEAR(result["gradient"]["noise_variance"], -0.375, 1e-12);
  EXPECT_NEAR(result["gradient"]["terms"][0]["variance"], -0.375, 1e-12);
  EXPECT_NEAR(result["mean"][0], 1, 1e-12);
  EXPECT_NEAR(result["mean"][1], 3, 1e-12);
  EXPECT_NEAR(result["variance"][0], 2, 1e-12);
  EXPECT_NEAR(result["variance"][1], 1, 1e-12);
  EXPECT_EQ(result["device"], "cpu");
}

TEST_F(EvaluateCommand, EachDerivativeSitsWhereItsParameterDoes) {
  const json parameters = json::parse(mixture);
  const json slopes = evaluate(mixture)["gradient"].flatten();
  ASSERT_EQ(slopes.size(), 10) << "no fixed field has a derivative";
  constexpr double step = 1e-6;
  json perturbed = json::array();
  for (const auto& derivative : slopes.items()) {
    const json::json_pointer pointer(derivative.key());
    for (const double change : {step, -step}) {
      perturbed.push_back(parameters);
      perturbed.back()[pointer] = parameters[pointer].get<double>() + change;
    }
  }
  const json results = evaluate(perturbed.dump());
  std::size_t i = 0;
  for (const auto& derivative : slopes.items()) {
    const double rise = results[i]["nll"].get<double>() - results[i + 1]["nll"].get<double>();
    EXPECT_NEAR(derivative.value(), rise / (2 * step), 1e-6) << derivative.key();
    i += 2;
  }
}

TEST_F(EvaluateCommand, InAListASetFailsAloneAndOrderIsKept) {
  const std::string singular =
      replaced(format_rbf_parameters("0"), "\"variance\": 2", "\"variance\": 0");
  const json results =
      evaluate(fmt::format("[{},{},{},{},{}]", format_rbf_parameters("NaN"), mixture, singular,
                           format_rbf_parameters("1"), format_rbf_parameters("null")),
               "--at at.csv");
  ASSERT_EQ(results.size(), 5);
  EXPECT_EQ(results[1], evaluate(mixture, "--at at.csv"));
  EXPECT_EQ(results[3], evaluate(format_rbf_parameters("1"), "--at at.csv"));
  EXPECT_EQ(results[3]["status"], "ok");
  EXPECT_EQ(results[0]["status"], "invalid_parameters");
  EXPECT_EQ(results[2]["status"], "not_positive_definite");
  for (const int failed : {0, 2, 4}) {
    EXPECT_TRUE(results[failed].at("nll").is_null());
    EXPECT_TRUE(results[failed].at("mean").is_null());
  }
}

TEST_F(EvaluateCommand, AListOfAnyLengthGivesAList) {
  for (const std::size_t count : {0, 1, 1000}) {
    const json results = evaluate(json(std::vector(count, json::parse(mixture))).dump());
    EXPECT_TRUE(results.is_array());
    EXPECT_EQ(results.size(), count);
  }
}

TEST_F(EvaluateCommand, ALoneFailureIsAnError) {
  const std::string line = "bochner evaluate data.csv --params params.json --device cpu";
  write("params.json", format_rbf_parameters("-1"));
  expect_failure(line, 2, "negative");
  write("params.json", format_rbf_parameters("1"));
  expect_failure(line + " --solver toeplitz", 2, "not evenly spaced");
  expect_failure("bochner evaluate data.csv", 2, "--params");
}

}  // namespace
}  // namespace bochner::test
