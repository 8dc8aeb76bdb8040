// OpenMP determines the default thread count, but does not run the tasks. An OpenMP region ends
// only when every thread has reached its barrier, which on a loaded machine costs a scheduler time
// slice in each of the thousands of short regions of a fit. Here the caller waits only for the pool
// threads that have joined its loop.
#include "core/parallel.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <limits>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/cpu_limits.hpp"
#include "core/thread.hpp"

#ifdef __SSE2__
#include <pmmintrin.h>
#endif

namespace bochner {
namespace {

#ifdef __SSE2__
class FlushSubnormals {
 public:
  FlushSubnormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
};
#else
struct FlushSubnormals {};
#endif

/// One call of run_tasks.
struct ParallelLoop {
  const std::function<void(int, int)>& body;
  int task_count, max_worker_count;
  int worker_count = 1;
  std::atomic<int> next_task = 0, active_pool_threads = 0;
  std::exception_ptr error = {};
  std::once_flag error_flag = {};

  void run_worker(int worker) {
    [[maybe_unused]] const FlushSubnormals flush;
    try {
      for (int task = next_task++; task < task_count; task = next_task++) {
        body(task, worker);
      }
    } catch (...) {
      next_task = task_count;
      std::call_once(error_flag, [&] { error = std::current_exception(); });
    }
  }
};

class ThreadPool {
 public:
  /// Never destroyed, because its threads wait on its condition variables until the process exits.
  static ThreadPool& get_instance() noexcept {
    static auto* const pool = [] {
      // A forked child has no pool threads, and may inherit the mutex in the locked state.
      pthread_atfork(nullptr, nullptr, [] { std::construct_at(&get_instance()); });
      return new ThreadPool;  // NOLINT(bugprone-unhandled-exception-at-new): runs at load time.
    }();
    return *pool;
  }

  void run_loop(ParallelLoop& loop) {
    {
      const std::scoped_lock lock(mutex_);
      while (thread_count_ < loop.max_worker_count - 1 &&
             start_background_thread([this] { run_pool_thread(); })) {
        ++thread_count_;
      }
      open_loops_.push_back(&loop);
      has_open_loops_ = true;
    }
    loop_opened_.notify_all();
    loop.run_worker(0);
    {
      const std::scoped_lock lock(mutex_);
      close_loop(&loop);
    }
    wait_until(worker_finished_, [&] { return loop.active_pool_threads == 0; });
  }

 private:
  /// Spins for `spin_duration` before blocking, since a wake-up takes longer than many tasks.
  template <class Condition>
  void wait_until(std::condition_variable& condition, const Condition& predicate) {
    constexpr std::chrono::microseconds spin_duration(300);
    const auto deadline = std::chrono::steady_clock::now() + spin_duration;
    while (!predicate()) {
      if (std::chrono::steady_clock::now() > deadline) {
        std::unique_lock lock(mutex_);
        condition.wait(lock, predicate);
        return;
      }
      std::this_thread::yield();
    }
  }

  void close_loop(ParallelLoop* loop) {
    std::erase(open_loops_, loop);
    has_open_loops_ = !open_loops_.empty();
  }

  [[noreturn]] void run_pool_thread() {
    for (;;) {
      wait_until(loop_opened_, [&] { return has_open_loops_.load(); });
      std::unique_lock lock(mutex_);
      if (open_loops_.empty()) {
        continue;
      }
      ParallelLoop* loop = open_loops_.front();
      const int worker = loop->worker_count++;
      ++loop->active_pool_threads;
      if (loop->worker_count == loop->max_worker_count) {
        close_loop(loop);
      }
      lock.unlock();
      loop->run_worker(worker);
      lock.lock();
      close_loop(loop);
      --loop->active_pool_threads;  // The caller may now destroy the loop.
      worker_finished_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable loop_opened_, worker_finished_;
  /// The loops that accept another worker.
  std::vector<ParallelLoop*> open_loops_;
  std::atomic<bool> has_open_loops_ = false;
  int thread_count_ = 0;
};

/// Constructed at load time, so that a fork cannot interrupt its initialisation.
[[maybe_unused]] const ThreadPool& initial_pool = ThreadPool::get_instance();

/// The cgroup CPU quota, read on first use. The cache is an atomic because the guard of a static
/// initialiser could be locked at a fork.
int get_cached_cpu_quota() {
  static std::atomic<int> quota = 0;
  if (quota == 0) {
    quota = get_cpu_quota().value_or(std::numeric_limits<int>::max());
  }
  return quota;
}

}  // namespace

int resolve_thread_count(int requested) {
  if (requested > 0) {
    return requested;
  }
  if (omp_in_parallel() != 0) {
    return 1;
  }
  return std::min({omp_get_max_threads(), omp_get_thread_limit(), get_cached_cpu_quota()});
}

void run_tasks(int thread_count, int task_count, const std::function<void(int, int)>& body) {
  ParallelLoop loop{body, task_count, std::min(thread_count, task_count)};
  if (loop.max_worker_count > 1) {
    ThreadPool::get_instance().run_loop(loop);
  } else {
    loop.run_worker(0);
  }
  if (loop.error) {
    std::rethrow_exception(loop.error);
  }
}

}  // namespace bochner
