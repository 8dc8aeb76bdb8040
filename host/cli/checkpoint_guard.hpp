#pragma once

#include <filesystem>
#include <string>

#include "bochner/settings.hpp"

namespace bochner::cli {

/// Retains a command's checkpoint until its results are written.
class CheckpointGuard {
 public:
  /// The checkpoint directory is that of `settings`, or else one in `output_directory`, or else
  /// none.
  explicit CheckpointGuard(const Settings& settings,
                           const std::filesystem::path& output_directory = {});

  /// This object must outlive the fit.
  void apply(CheckpointOptions& options);
  /// Removes the checkpoint or, after an interrupt, says how to resume.
  void finalise(bool is_interrupted) const;

 private:
  bool is_default_directory_;
  std::string directory_, retained_directory_;
};

}  // namespace bochner::cli
