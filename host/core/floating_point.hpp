#pragma once

#include <cfenv>

namespace bochner {

/// Sets the default floating-point environment (round to nearest, subnormals enabled, no traps),
/// and restores the previous modes and exception flags on destruction. Every public function that
/// computes holds one, so the caller's environment neither affects it nor is modified by it.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace bochner
