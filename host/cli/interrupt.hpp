#pragma once

#include <atomic>

namespace bochner::cli {

/// While one exists, the first SIGINT or SIGTERM only sets the flag. The next terminates the
/// process.
class InterruptHandler {
 public:
  InterruptHandler();
  InterruptHandler(const InterruptHandler&) = delete;
  InterruptHandler& operator=(const InterruptHandler&) = delete;
  ~InterruptHandler();

  [[nodiscard]] static const std::atomic<bool>* get_flag();
};

}  // namespace bochner::cli
