#include "checkpoint_guard.hpp"

#include "terminal.hpp"

namespace bochner::cli {

CheckpointGuard::CheckpointGuard(const Settings& settings,
                                 const std::filesystem::path& output_directory)
    : is_default_directory_(!settings.has("checkpoint") && !output_directory.empty()),
      directory_(is_default_directory_ ? (output_directory / ".bochner-checkpoint").string()
                                       : settings.options().checkpoint.folder) {}

void CheckpointGuard::apply(CheckpointOptions& options) {
  options = {directory_, options.interval, print_error, &retained_directory_};
}

void CheckpointGuard::finalise(bool is_interrupted) const {
  // In the default directory, the checkpoints of fits with other options are obsolete too.
  const std::string& obsolete = is_default_directory_ ? directory_ : retained_directory_;
  if (is_interrupted) {
    print_error(std::string("interrupted: the files hold the best fit so far") +
                (directory_.empty() ? "" : "; the same command will resume the search"));
  } else if (!obsolete.empty()) {
    std::error_code ignored;
    std::filesystem::remove_all(obsolete, ignored);
  }
}

}  // namespace bochner::cli
