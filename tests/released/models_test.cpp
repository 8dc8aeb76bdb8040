// Each directory here holds models that a release wrote, with its forecasts from them. Every later
// version must read those models and reproduce the forecasts.
#include <cmath>

#include "bochner/model.hpp"
#include "cli/command.hpp"

namespace bochner::test {
namespace {

class ReleasedModels : public CommandTest, public testing::WithParamInterface<const char*> {
 protected:
  static std::string get_path(const std::string& file_name = "") {
    return get_build_path("tests/released") / GetParam() / file_name;
  }

  /// By the name of each model, the arguments of `predict` that gave its stored forecast.
  nlohmann::json read_predict_arguments() {
    auto arguments = nlohmann::json::parse(read(get_path("predict_arguments.json")));
    EXPECT_GE(arguments.size(), 8);
    return arguments;
  }
};

TEST_P(ReleasedModels, LoadWithoutLosingAnyValue) {
  const nlohmann::json models = read_predict_arguments();
  for (const auto& [name, arguments] : models.items()) {
    const std::string path = get_path(name + ".json");
    EXPECT_EQ(nlohmann::json::parse(Models::load(path).to_json()),
              nlohmann::json::parse(read(path)))
        << name;
  }
}

TEST_P(ReleasedModels, ReproduceTheStoredForecasts) {
  constexpr double relative_tolerance = 1e-7;
  const nlohmann::json models = read_predict_arguments();
  for (const auto& [name, arguments] : models.items()) {
    SCOPED_TRACE(name);
    std::string command =
        fmt::format("cd '{}' && bochner predict {}.json --device cpu", get_path(), name);
    for (const std::string argument : arguments) {
      command += ' ' + argument;
    }
    const std::string actual = run_shell(command).out;
    const std::string expected = read(get_path(name + ".csv"));
    const int label_count = expected.starts_with("group,") ? 2 : 1;
    for (int index = 0; index < label_count; ++index) {
      ASSERT_EQ(get_column(actual, index), get_column(expected, index));
    }
    for (int index = label_count; index < label_count + 5; ++index) {
      const std::vector<double> actual_values = get_numeric_column(actual, index);
      const std::vector<double> expected_values = get_numeric_column(expected, index);
      for (std::size_t row = 0; row < expected_values.size(); ++row) {
        EXPECT_NEAR(actual_values[row], expected_values[row],
                    relative_tolerance * std::abs(expected_values[row]));
      }
    }
  }
}

TEST_P(ReleasedModels, CommandsRetainTheirOptions) {
  const auto commands = nlohmann::json::parse(read(get_path("options.json")));
  for (const auto& [command, options] : commands.items()) {
    const std::string help = run_successfully(command + " --help");
    for (const std::string option : options) {
      EXPECT_THAT(help, testing::ContainsRegex(option + "[^a-z-]")) << command;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Releases, ReleasedModels, testing::Values("0.1.0"));

}  // namespace
}  // namespace bochner::test
