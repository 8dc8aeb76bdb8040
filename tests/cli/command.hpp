// Runs the built programs as a user would.
#pragma once

#include <fmt/format.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "io/scratch.hpp"

namespace bochner::test {

/// The programs, and the examples' data, lie beside the tests' own program.
inline std::filesystem::path get_build_path(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

struct CommandResult {
  int status;
  std::string out, err;
};

/// The cells of one column of CSV text, below its header.
inline std::vector<std::string> get_column(const std::string& csv, int index) {
  std::istringstream lines(csv.substr(csv.find('\n') + 1));
  std::vector<std::string> cells;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream row(line);
    cells.emplace_back();
    for (int i = 0; i <= index; ++i) {
      std::getline(row, cells.back(), ',');
    }
  }
  return cells;
}

inline std::vector<double> get_numeric_column(const std::string& csv, int index) {
  std::vector<double> values;
  for (const std::string& cell : get_column(csv, index)) {
    values.push_back(std::strtod(cell.c_str(), nullptr));
  }
  return values;
}

/// Each test works in its own empty directory.
class CommandTest : public testing::Test, protected Scratch {
 protected:
  /// A shell command line, in which the built programs are on the path.
  CommandResult run_shell(const std::string& line) {
    setenv("BOCHNER_TEST_PROGRAMS", get_build_path("").c_str(), 1);
    setenv("BOCHNER_TEST_DIRECTORY", path().c_str(), 1);
    const std::string script = fmt::format(
        R"(cd "$BOCHNER_TEST_DIRECTORY" && PATH="$BOCHNER_TEST_PROGRAMS:$PATH" && ({}) >.out 2>.err)",
        line);
    const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor)
    return {WEXITSTATUS(status), read(".out"), read(".err")};
  }

  /// The output of bochner on the CPU, which must succeed without a message.
  std::string run_successfully(const std::string& arguments) {
    const CommandResult result = run_shell("bochner " + arguments + " --device cpu");
    EXPECT_EQ(result.status, 0) << arguments;
    EXPECT_EQ(result.err, "") << arguments;
    return result.out;
  }

  /// The command line must print nothing but one line of error, holding `cause`.
  void expect_failure(const std::string& line, int status, const std::string& cause) {
    const CommandResult result = run_shell(line);
    EXPECT_EQ(result.status, status) << line;
    EXPECT_EQ(result.out, "") << line;
    EXPECT_THAT(result.err, testing::MatchesRegex("bochner: [^\n]+\n")) << line;
    EXPECT_THAT(result.err, testing::HasSubstr(cause)) << line;
  }

  /// Fits into the directory "out" and returns its summary.json.
  nlohmann::json fit_summary(const std::string& arguments) {
    run_successfully("fit --out out " + arguments);
    return nlohmann::json::parse(read("out/summary.json"));
  }
};

}  // namespace bochner::test
