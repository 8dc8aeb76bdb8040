#include "io/staging.hpp"

#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <random>
#include <thread>
#include <utility>

#include "bochner/error.hpp"
#include "bochner/output.hpp"
#include "core/floating_point.hpp"

namespace bochner {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stage_prefix = ".bochner-";
constexpr std::string_view stage_suffix = ".tmp";

[[noreturn]] void fail(const fs::path& path, std::error_code cause = last_error()) {
  throw fs::filesystem_error("", path, cause);
}

/// Names the machine, since a lock on a shared file system may not reach the others.
std::string own_prefix() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}{}-", stage_prefix, host.data());
}

/// A folder, held open so as to lock it.
Stream open_folder(const fs::path& folder) { return Stream(std::fopen(folder.c_str(), "re")); }

enum class Lock { taken, busy, unavailable };

Lock try_lock(const Stream& folder) {
  if (folder && flock(fileno(folder.get()), LOCK_EX | LOCK_NB) == 0) {
    return Lock::taken;
  }
  return folder && errno == EWOULDBLOCK ? Lock::busy : Lock::unavailable;
}

/// What the link that stands in for a file says.
fs::path link_text(const fs::path& root, const fs::path& name) {
  std::error_code unreadable;
  const fs::path folder = fs::canonical(root.parent_path(), unreadable);
  return (folder / root.filename() / "current" / name)
      .lexically_relative(fs::canonical((folder / name).parent_path(), unreadable));
}

/// Turns a stage's links back into files, and removes it. It stays as long as a link needs it.
void settle(const fs::path& root) {
  std::error_code error;
  std::vector<fs::path> names;
  const fs::path fresh = root / "new";
  for (fs::recursive_directory_iterator entry(fresh, error), end; entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().lexically_relative(fresh));
  }
  if (error && error != std::errc::no_such_file_or_directory &&
      error != std::errc::not_a_directory) {
    return;
  }
  bool needed = false;
  for (const fs::path& name : names) {
    const fs::path target = root.parent_path() / name;
    if (fs::is_symlink(target, error) && fs::read_symlink(target, error) == link_text(root, name)) {
      fs::rename(root / "current" / name, target, error);
      if (error == std::errc::no_such_file_or_directory) {  // There was no old file.
        fs::remove(target, error);
      }
      needed |= static_cast<bool>(error);
    }
  }
  if (!needed) {
    fs::remove_all(root, error);
  }
}

/// Settles an entry of a folder if it is a stage whose process has died.
void settle_if_abandoned(const fs::directory_entry& entry) {
  const std::string name = entry.path().filename();
  std::error_code error;
  if (!name.starts_with(stage_prefix) || !name.ends_with(stage_suffix) ||
      !(entry.is_directory(error) || entry.is_regular_file(error)) || entry.is_symlink(error)) {
    return;
  }
  const Stream handle = open_folder(entry.path());
  const Lock lock = try_lock(handle);
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  const bool is_old = entry.last_write_time(error) < long_ago && !error;
  if (lock != Lock::busy && (is_old || (lock == Lock::taken && name.starts_with(own_prefix())))) {
    settle(entry.path());
  }
}

/// The name under which a path lies in a folder, or nothing if it does not.
fs::path name_within(const fs::path& folder, const fs::path& path) {
  const fs::path name = path.lexically_relative(folder);
  return !std::ranges::contains(name, "..") ? name : fs::path();
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

}  // namespace

Staging::Staging(fs::path folder) : folder_(std::move(folder)) {
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder_, unreadable), end; entry != end;
       entry.increment(unreadable)) {
    settle_if_abandoned(*entry);
  }
  // Another process may clear the new stage away before it is locked.
  std::random_device random;
  do {
    root_ =
        folder_ / fmt::format("{}{:08x}{:08x}{}", own_prefix(), random(), random(), stage_suffix);
    fs::create_directory(root_);
    guard_ = open_folder(root_);
  } while (try_lock(guard_) == Lock::busy || !fs::exists(root_));
}

Staging::~Staging() { settle(root_); }

void Staging::write(const fs::path& name, std::string_view content, bool is_append) {
  const fs::path path = root_ / "new" / name;
  fs::create_directories(path.parent_path());
  std::erase(names_, name);
  const Stream file(std::fopen(path.c_str(), is_append ? "abe" : "wbe"));
  if (!file || std::fwrite(content.data(), 1, content.size(), file.get()) != content.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0) {
    fail(path);
  }
  names_.push_back(name);
}

void Staging::commit() {
  // Commits take turns. A lock that is held for long is not a commit's, but perhaps our caller's.
  turn_ = open_folder(folder_);
  for (int wait = 0; wait < 300 && try_lock(turn_) == Lock::busy; ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  for (const fs::path& name : names_) {
    if (fs::is_directory(fs::symlink_status(folder_ / name))) {
      fail(folder_ / name, std::make_error_code(std::errc::is_a_directory));
    }
  }
  std::error_code error;
  if (names_.size() > 1) {
    fs::create_directory_symlink("old", root_ / "current", error);
  }
  const bool lacks_links = error == std::errc::operation_not_permitted ||
                           error == std::errc::operation_not_supported ||
                           error == std::errc::function_not_supported;
  if (names_.size() == 1 || lacks_links) {
    for (const fs::path& name : names_) {
      fs::rename(root_ / "new" / name, folder_ / name);
    }
  } else if (error) {
    fail(folder_, error);
  } else {
    link_targets();
    fs::create_directory_symlink("new", root_ / "next");
    fs::rename(root_ / "next", root_ / "current");
  }
}

void Staging::link_targets() {
  for (const fs::path& name : names_) {
    const fs::path target = folder_ / name;
    const fs::path kept = root_ / "old" / name;
    fs::create_directories(kept.parent_path());
    if (fs::is_regular_file(target)) {
      std::error_code no_link;
      fs::create_hard_link(fs::canonical(target), kept, no_link);
      if (no_link) {
        fs::copy_file(target, kept);
      }
    }
    fs::create_symlink(link_text(root_, name), root_ / "next");
    fs::rename(root_ / "next", target);
  }
}

void check_writable(const fs::path& path) {
  const DefaultFloatingPoint floating_point;
  std::error_code error;
  if (fs::is_directory(fs::symlink_status(path, error))) {
    throw InputError(cannot("write", path, std::make_error_code(std::errc::is_a_directory)));
  }
  fs::path folder = folder_of(path);
  while (folder.has_relative_path() && folder != "." &&
         fs::symlink_status(folder, error).type() == fs::file_type::not_found) {
    folder = folder_of(folder);
  }
  // Permission bits do not tell of read-only mounts, quotas or what root may do.
  try {
    const Staging probe(folder);
  } catch (const fs::filesystem_error& fault) {
    throw InputError(cannot("write", path, fault.code()));
  }
}

StagedFiles::StagedFiles() = default;
StagedFiles::~StagedFiles() = default;

void StagedFiles::add(const fs::path& path, std::string_view content) {
  write(path, content, false);
}

void StagedFiles::append(const fs::path& path, std::string_view content) {
  write(path, content, true);
}

void StagedFiles::write(const fs::path& path, std::string_view content, bool is_append) {
  const DefaultFloatingPoint floating_point;
  try {
    const fs::path whole = fs::absolute(path);
    fs::create_directories(whole.parent_path());
    auto stage = std::ranges::find_if(
        stages_, [&](const auto& open) { return !name_within(open->folder(), whole).empty(); });
    if (stage == stages_.end()) {
      stage = stages_.insert(stage, std::make_unique<Staging>(whole.parent_path()));
    }
    (*stage)->write(name_within((*stage)->folder(), whole), content, is_append);
  } catch (const fs::filesystem_error& fault) {
    throw Error(cannot("write", path, fault.code()));
  }
}

void StagedFiles::commit() {
  const DefaultFloatingPoint floating_point;
  for (const auto& stage : std::exchange(stages_, {})) {
    try {
      stage->commit();
    } catch (const fs::filesystem_error& fault) {
      throw Error(cannot("replace the files in", stage->folder(), fault.code()));
    }
  }
}

}  // namespace bochner
