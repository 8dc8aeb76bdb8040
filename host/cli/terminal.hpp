// Standard output and standard error.
#pragma once

#include <chrono>
#include <span>
#include <string>
#include <string_view>

#include "bochner/fit.hpp"

namespace bochner::cli {

/// Under MPI, only rank 0 prints and writes files.
void disable_output();
[[nodiscard]] bool is_output_enabled();

/// Writes to standard output and flushes it. Throws Error if that fails, unless the reader has
/// closed the pipe, as `head` does.
void print(std::string_view text);

/// Writes one line to standard error, whatever characters the message holds.
void print_error(std::string_view message);
/// Likewise, each distinct warning, or the first few of many.
void print_warnings(std::span<const std::string> warnings);

/// A line on standard error that is redrawn in place, and erased on destruction. It is silent
/// unless standard error is a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(const Progress& progress);

 private:
  bool is_terminal_;
  std::chrono::steady_clock::time_point next_redraw_time_;
};

}  // namespace bochner::cli
