#include "core/thread.hpp"

#include <pthread.h>
#include <sched.h>

#include <csignal>
#include <system_error>
#include <thread>

#include "core/cpu_limits.hpp"
#include "core/floating_point.hpp"

namespace bochner {
namespace {

/// Blocks signals in the calling thread. A thread created meanwhile inherits the mask, so it cannot
/// receive a signal even before its body starts.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    // Crash reporters and profilers need these signals, which are directed at the thread itself.
    for (const int signal_number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGPROF}) {
      sigdelset(&blocked, signal_number);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &saved_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }

 private:
  sigset_t saved_{};
};

}  // namespace

bool start_background_thread(std::function<void()> body) {
  const BlockedSignals blocked;
  try {
    std::thread([cpus = get_process_cpus(), run = std::move(body)] {
      if (CPU_COUNT(&cpus) > 0) {
        sched_setaffinity(0, sizeof cpus, &cpus);
      }
      const DefaultFloatingPoint floating_point;
      run();
    }).detach();
  } catch (const std::system_error&) {
    return false;
  }
  return true;
}

}  // namespace bochner
