#include "distributed/checkpoint.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace bochner {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view job_prefix = "bochner-job-";
/// Keeps saving below 2% of the run time.
constexpr double min_interval_per_save_second = 50;

std::set<std::string> list_file_names(const fs::path& directory) {
  std::set<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    names.insert(entry->path().filename());
  }
  return names;
}

}  // namespace

Checkpoint::Checkpoint(const CheckpointOptions& options,
                       std::function<wire::Digest()> compute_job_digest)
    : options_(options), compute_job_digest_(std::move(compute_job_digest)) {
  const auto is_job = [](const std::string& name) { return name.starts_with(job_prefix); };
  if (is_enabled() && std::ranges::any_of(list_file_names(options.folder), is_job)) {
    earlier_files_ = list_file_names(get_directory());
    has_other_jobs_ = earlier_files_.empty();
  }
}

wire::Digest Checkpoint::get_job_digest() {
  std::call_once(job_digest_flag_, [&] { job_digest_ = compute_job_digest_(); });
  return job_digest_;
}

fs::path Checkpoint::get_directory() {
  return fs::path(options_.folder) / fmt::format("{}{:016x}", job_prefix, get_job_digest());
}

RecordFile Checkpoint::open_file(const std::string& name) {
  return {get_directory() / name, wire::digest(get_job_digest(), name)};
}

void Checkpoint::remove_file(const std::string& name) {
  std::error_code ignored;
  fs::remove(get_directory() / name, ignored);
}

std::optional<wire::Bytes> Checkpoint::read_record(RecordFile& file) {
  std::optional<wire::Bytes> record = file.read();
  if (!record && file.has_unread_bytes() && !has_read_error_.exchange(true)) {
    notify(fmt::format("some of the checkpoint in {} is damaged, so that work is done again",
                       options_.folder));
  }
  return record;
}

void Checkpoint::try_write(const std::function<void()>& write) {
  try {
    if (!has_write_error_) {
      write();
    }
  } catch (const Error& error) {
    if (!has_write_error_.exchange(true)) {
      notify(fmt::format("the fit continues without further checkpoints: {}", error.what()));
    }
  }
}

double Checkpoint::get_save_interval(double save_seconds) const {
  return options_.interval == 0
             ? 0
             : std::max(options_.interval, min_interval_per_save_second * save_seconds);
}

void Checkpoint::notify_start() {
  if (!earlier_files_.empty()) {
    notify(fmt::format("resuming from the checkpoint in {}", options_.folder));
  } else if (has_other_jobs_) {
    notify(fmt::format("starting afresh: the checkpoint in {} is of other data, options or build",
                       options_.folder));
  }
}

void Checkpoint::finalise(const std::function<void()>& flush) {
  std::error_code error;
  if (!is_enabled() || !fs::exists(options_.folder, error) || !fs::exists(get_directory(), error)) {
    return;
  }
  if (options_.keep == nullptr) {
    fs::remove_all(get_directory(), error);
  } else {
    flush();
    *options_.keep = get_directory();
  }
}

void Checkpoint::notify(const std::string& text) {
  if (options_.notice) {
    const std::scoped_lock lock(notice_mutex_);
    options_.notice(text);
  }
}

}  // namespace bochner
