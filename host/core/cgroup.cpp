#include "core/cgroup.hpp"

#include <charconv>
#include <fstream>
#include <sstream>
#include <string>

namespace bochner {

std::vector<Cgroup> list_cgroups(const std::filesystem::path& root, std::string_view controller) {
  std::vector<Cgroup> cgroups;
  std::ifstream file(root / "proc/self/cgroup");
  // Each line is "hierarchy:controllers:/path". The controller list of v2 is empty.
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::string hierarchy, controllers, path;
    std::getline(std::getline(std::getline(fields, hierarchy, ':'), controllers, ':'), path);
    const bool is_v2 = controllers.empty();
    if (!is_v2 && !(',' + controllers + ',').contains(',' + std::string(controller) + ',')) {
      continue;
    }
    auto directory = root / "sys/fs/cgroup";
    if (!is_v2) {
      directory /= controller;
    }
    cgroups.push_back({directory, is_v2});
    for (const auto& name : std::filesystem::path(path).relative_path()) {
      directory /= name;
      cgroups.push_back({directory, is_v2});
    }
  }
  return cgroups;
}

std::optional<std::size_t> read_number(const std::filesystem::path& path, std::string_view key) {
  std::ifstream file(path);
  std::string token;
  while (token != key && file >> token) {
  }
  std::size_t number = 0;
  if (file >> token &&
      std::from_chars(token.data(), token.data() + token.size(), number).ec == std::errc()) {
    return number;
  }
  return std::nullopt;
}

}  // namespace bochner
