#pragma once

#include <functional>

namespace bochner {

/// `requested` if it is positive. Otherwise the minimum of omp_get_max_threads(), OMP_THREAD_LIMIT
/// and the cgroup CPU quota, or 1 inside an OpenMP parallel region, whose threads already use the
/// cores.
int resolve_thread_count(int requested);

/// Calls body(task, worker) for each task in [0, task_count). Tasks start in order, and `worker` is
/// in [0, thread_count). If `body` throws, the remaining tasks are skipped and the first exception
/// is rethrown. Subnormal numbers, which are very slow on many processors, are flushed to zero in
/// `body`.
void run_tasks(int thread_count, int task_count, const std::function<void(int, int)>& body);

/// Passes `body` by reference, since std::function would allocate to copy a large closure.
template <class Body>
void run_tasks(int thread_count, int task_count, const Body& body) {
  run_tasks(thread_count, task_count, std::function<void(int, int)>(std::cref(body)));
}

/// Calls body(task) from inside a task of run_tasks. Has no overhead if `thread_count` is 1, the
/// common case.
template <class Body>
void run_nested_tasks(int thread_count, int task_count, const Body& body) {
  if (thread_count > 1) {
    run_tasks(thread_count, task_count, [&body](int task, int /*worker*/) { body(task); });
    return;
  }
  for (int task = 0; task < task_count; ++task) {
    body(task);
  }
}

}  // namespace bochner
