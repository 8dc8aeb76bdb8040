// Replaces several files of a folder in one indivisible step.
//
// No system call renames two files at once, so the step goes through links. A hidden stage in the
// folder holds the trees `old` and `new`, and a link `current` to `old`. Each file first becomes a
// link to itself under `current`, which changes nothing for a reader. Pointing `current` at `new`
// then changes them all. Last, the files that the links lead to are moved over the links. If a kill
// cuts that short, the next stage in the folder finishes it.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "io/files.hpp"

namespace bochner {

/// Throws std::filesystem::filesystem_error.
class Staging {
 public:
  /// The folder must exist. Clears away the stages that killed processes left in it.
  explicit Staging(std::filesystem::path folder);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  /// Leaves the folder with plain files: all the old ones, or after `commit` all the new.
  ~Staging();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  /// `name` is relative to the folder, and may lead through others, which must exist.
  void write(const std::filesystem::path& name, std::string_view content, bool is_append);
  void commit();

 private:
  void link_targets();

  std::filesystem::path folder_, root_;
  /// Locks: on the stage, to show that it is in use, and from `commit` on, on the folder.
  Stream guard_, turn_;
  std::vector<std::filesystem::path> names_;
};

}  // namespace bochner
