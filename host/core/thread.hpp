#pragma once

#include <functional>

namespace bochner {

/// Runs `body` on a detached thread that blocks asynchronous signals and may run on any CPU of
/// get_process_cpus(). Returns false if the thread cannot be created.
bool start_background_thread(std::function<void()> body);

}  // namespace bochner
