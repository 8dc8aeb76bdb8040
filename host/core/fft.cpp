#include "core/fft.hpp"

#include <fftw3.h>
#include <pthread.h>

#include <map>
#include <mutex>

#include "core/memory.hpp"

namespace bochner {
namespace {

/// FFTW's planner is not thread-safe.
std::mutex planner_mutex;

int register_planner_locks() noexcept {
#ifdef BOCHNER_SHARED_FFTW
  fftw_make_planner_thread_safe();  // The host program may also call the planner.
#endif
  const auto unlock = [] { planner_mutex.unlock(); };
  return pthread_atfork([] { planner_mutex.lock(); }, unlock, unlock);
}

[[maybe_unused]] const int planner_lock_status = register_planner_locks();

}  // namespace

const RealFft& RealFft::get_plan(int size) {
  const std::scoped_lock lock(planner_mutex);
  // Never destroyed, because another thread may still be executing a plan at exit.
  static auto& plans = *new std::map<int, RealFft>;
  return plans.try_emplace(size, size).first->second;
}

RealFft::RealFft(int size) {
  Scratch scratch;
  double* values = scratch.reserve(Index{2} * size + 2);
  auto* spectrum = reinterpret_cast<fftw_complex*>(values + size);
  // Only FFTW_ESTIMATE selects the same algorithm, and so gives bitwise equal results, on every
  // run.
  forward_ = fftw_plan_dft_r2c_1d(size, values, spectrum, FFTW_ESTIMATE);
  inverse_ = fftw_plan_dft_c2r_1d(size, spectrum, values, FFTW_ESTIMATE);
}

void RealFft::forward(const double* values, double* spectrum) const {
  fftw_execute_dft_r2c(forward_, const_cast<double*>(values),
                       reinterpret_cast<fftw_complex*>(spectrum));
}

void RealFft::inverse(double* spectrum, double* values) const {
  fftw_execute_dft_c2r(inverse_, reinterpret_cast<fftw_complex*>(spectrum), values);
}

}  // namespace bochner
