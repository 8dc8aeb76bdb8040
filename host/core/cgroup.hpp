// Reads resource limits from the control groups (cgroups) of the process.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace bochner {

struct Cgroup {
  std::filesystem::path directory;
  bool is_v2;
};

/// The cgroups whose limits on `controller` ("cpu" or "memory") apply to this process: the ones
/// that contain it and their ancestors, in both v1 and v2. In a container, some of the directories
/// do not exist. `root` is the directory that contains proc and sys.
std::vector<Cgroup> list_cgroups(const std::filesystem::path& root, std::string_view controller);

/// The non-negative integer that follows the token `key` in a file, or the first token if `key` is
/// empty. Returns nullopt for a missing file or key, and for "max" and -1, which mean no limit.
std::optional<std::size_t> read_number(const std::filesystem::path& path,
                                       std::string_view key = "");

}  // namespace bochner
