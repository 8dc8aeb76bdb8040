#include "terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <set>
#include <string>
#include <system_error>

#include "bochner/error.hpp"

namespace bochner::cli {
namespace {

constexpr const char* erase_line = "\r\x1b[K";
constexpr std::chrono::milliseconds redraw_interval{100};

bool output_enabled = true;

}  // namespace

void disable_output() { output_enabled = false; }

bool is_output_enabled() { return output_enabled; }

void print(std::string_view text) {
  if (!output_enabled) {
    return;
  }
  const bool failed =
      std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0;
  if (failed && errno != EPIPE && errno != EBADF) {
    throw Error("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

void print_error(std::string_view message) {
  if (!output_enabled) {
    return;
  }
  std::string line(message);
  std::ranges::replace_if(line, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  std::fputs(("bochner: " + line + '\n').c_str(), stderr);  // Unlike println, it cannot throw.
}

void print_warnings(std::span<const std::string> warnings) {
  constexpr std::size_t max_warning_count = 10;
  std::set<std::string_view> distinct;
  for (const std::string& warning : warnings) {
    if (distinct.insert(warning).second && distinct.size() <= max_warning_count) {
      print_error("warning: " + warning);
    }
  }
  if (distinct.size() > max_warning_count) {
    print_error(fmt::format("and {} more warnings", distinct.size() - max_warning_count));
  }
}

ProgressLine::ProgressLine() : is_terminal_(output_enabled && isatty(STDERR_FILENO) == 1) {}

ProgressLine::~ProgressLine() {
  if (is_terminal_) {
    std::fputs(erase_line, stderr);
  }
}

void ProgressLine::show(const Progress& progress) {
  const auto now = std::chrono::steady_clock::now();
  if (!is_terminal_ || now < next_redraw_time_) {
    return;
  }
  next_redraw_time_ = now + redraw_interval;
  const std::string best =
      std::isfinite(progress.best_nll) ? fmt::format(", best nll {:.3f}", progress.best_nll) : "";
  const std::string line = fmt::format("{}{:.0f}% searched, {} evaluations{}", erase_line,
                                       100 * progress.fraction, progress.evaluations, best);
  std::fputs(line.c_str(), stderr);
}

}  // namespace bochner::cli
