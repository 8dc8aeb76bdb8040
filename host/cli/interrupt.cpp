#include "interrupt.hpp"

#include <csignal>
#include <cstdint>
#include <ctime>

namespace bochner::cli {
namespace {

std::atomic<bool> is_raised = false;
std::atomic<std::int64_t> raised_at_ms = 0;

void handle_signal(int number) {
  // Supervisors signal both a process and its group, which must count as one signal.
  constexpr std::int64_t duplicate_window_ms = 100;
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  std::int64_t first = 0;
  if (raised_at_ms.compare_exchange_strong(first, now)) {
    is_raised = true;
  } else if (now - first > duplicate_window_ms) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

void install_handler(void (*handler)(int)) {
  std::signal(SIGINT, handler);
  std::signal(SIGTERM, handler);
}

}  // namespace

InterruptHandler::InterruptHandler() { install_handler(handle_signal); }

InterruptHandler::~InterruptHandler() {
  if (!is_raised) {
    install_handler(SIG_DFL);
  }
}

const std::atomic<bool>* InterruptHandler::get_flag() { return &is_raised; }

}  // namespace bochner::cli
