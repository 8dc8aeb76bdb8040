// The files of a job's checkpoint. They are in a subdirectory named after the digest of the job's
// data, options and build, so that jobs neither read nor overwrite each other's.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "bochner/fit.hpp"
#include "distributed/record_file.hpp"

namespace bochner {

/// Thread-safe.
class Checkpoint {
 public:
  /// `compute_job_digest` is called only once there is a file to read or to write.
  Checkpoint(const CheckpointOptions& options, std::function<wire::Digest()> compute_job_digest);

  [[nodiscard]] bool is_enabled() const { return !options_.folder.empty(); }
  /// Whether an earlier run left the file `name`.
  [[nodiscard]] bool has_earlier_file(const std::string& name) const {
    return earlier_files_.contains(name);
  }
  [[nodiscard]] RecordFile open_file(const std::string& name);
  void remove_file(const std::string& name);

  /// The next record of `file`. If there are unread bytes but no valid record, notifies the user.
  std::optional<wire::Bytes> read_record(RecordFile& file);
  /// Calls `write` unless an earlier one has failed. A failure is reported to the user, not thrown.
  void try_write(const std::function<void()>& write);
  /// Seconds until the next save, after one that took `save_seconds`.
  [[nodiscard]] double get_save_interval(double save_seconds) const;

  /// Notifies the user whether the job resumes, or ignores the checkpoints of other jobs.
  void notify_start();
  /// Removes the checkpoint of a finished job; or, if the caller retains it, calls `flush`.
  void finalise(const std::function<void()>& flush);

 private:
  [[nodiscard]] wire::Digest get_job_digest();
  [[nodiscard]] std::filesystem::path get_directory();
  void notify(const std::string& text);

  const CheckpointOptions& options_;
  std::function<wire::Digest()> compute_job_digest_;
  wire::Digest job_digest_ = 0;
  std::once_flag job_digest_flag_;
  std::set<std::string> earlier_files_;
  bool has_other_jobs_ = false;
  std::atomic<bool> has_write_error_ = false, has_read_error_ = false;
  std::mutex notice_mutex_;
};

}  // namespace bochner
