// Files for tests that read and write them.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "bochner/error.hpp"

namespace bochner::test {

/// An empty folder, removed with its content on destruction.
class Scratch {
 public:
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "bochner-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) {
      throw Error("cannot create " + pattern);
    }
    root_ = pattern;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  [[nodiscard]] std::filesystem::path path(const std::string& name = "") const {
    return root_ / name;
  }

  // NOLINTNEXTLINE(readability-make-member-function-const): it changes the folder.
  std::filesystem::path write(const std::string& name, std::string_view content) {
    std::filesystem::remove(path(name));  // On ext4, truncating a file forces it to disk.
    std::ofstream(path(name), std::ios::binary) << content;
    return path(name);
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    std::ostringstream content;
    content << std::ifstream(path(name), std::ios::binary).rdbuf();
    return content.str();
  }

  /// The name and content of everything in a folder, hidden files too.
  [[nodiscard]] std::map<std::string, std::string> files(const std::string& folder = "") const {
    std::map<std::string, std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator(path(folder))) {
      found[entry.path().filename()] = entry.is_regular_file() ? read(entry.path()) : "";
    }
    return found;
  }

 private:
  std::filesystem::path root_;
};

/// Matches a callable that throws a one-line InputError holding this text.
inline auto refuses(const std::string& cause) {
  return testing::ThrowsMessage<InputError>(
      testing::AllOf(testing::HasSubstr(cause), testing::Not(testing::HasSubstr("\n"))));
}

/// `text` with the first `from` replaced. Throws if there is none.
inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace bochner::test
