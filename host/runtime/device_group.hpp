// The back ends of one worker: the CPU, or one or several GPUs that divide each batch.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "optimiser/batch_optimiser.hpp"

namespace bochner {

class DeviceGroup {
 public:
  /// `options` is the result of select_device. `sharing_count` groups divide its memory budget.
  explicit DeviceGroup(const ComputeOptions& options, int sharing_count = 1);

  [[nodiscard]] const ComputeOptions& get_options() const { return options_; }
  /// Null if there are several GPUs.
  [[nodiscard]] Backend* get_only_backend() const {
    return backends_.size() == 1 ? backends_[0].get() : nullptr;
  }

  /// Sets problem.solver to the fastest that `requested` allows and that fits the memory. Throws
  /// InputError or MemoryError. Thread-safe while no other member function runs.
  void select_solver(Problem& problem, Solver requested, double batch_size);
  /// Throws MemoryError if a problem has a solver but none that fits the memory.
  void check_capacity(std::span<const Problem> problems, double batch_size);
  /// A copy of `problem` for a more robust solver, on which to repeat a failed item; or null
  /// if there is none or the options name a solver.
  [[nodiscard]] ProblemHandle make_fallback(const Problem& problem);

  /// As those of Backend.
  void evaluate(std::span<const ProblemHandle> problems, const ItemBatch& batch);
  void predict(std::span<Prediction> items);
  void advance(std::span<const RunItem> runs, Deadline deadline);
  void download(std::span<const RunItem> runs);
  void release_problems();

 private:
  /// Calls body(backend, first, count) concurrently, for equal parts of `item_count` items.
  template <class Body>
  void for_each_part(Index item_count, const Body& body);

  ComputeOptions options_;
  std::vector<std::unique_ptr<Backend>> backends_;
  std::mutex selection_mutex_;
};

/// Whether another solver may succeed on an item that failed with `status`.
constexpr bool is_solver_failure(Status status) {
  return status != Status::ok && status != Status::invalid_parameters;
}

/// Gives each run whose `owner` is -1 the owner, below `owner_count`, with the fewest pending runs.
/// Returns the runs of each owner.
std::vector<std::vector<RunItem>> assign_runs(std::span<const RunItem> runs, int Run::* owner,
                                              int owner_count);

}  // namespace bochner
