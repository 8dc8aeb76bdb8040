// The device memory that holds the OptimiserVectors of runs between calls.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "optimiser/batch_optimiser.hpp"
#include "runtime/context.hpp"

namespace bochner::gpu {

/// Slots have a few distinct sizes, each with a free list. Run::slot is an index into the pool.
class SlotPool {
 public:
  explicit SlotPool(Context& context);

  /// Frees every slot but those of the `runs` that have started and not stopped. The others lose
  /// their Run::slot.
  void retain_slots(std::span<const RunItem> runs);

  /// Sets run.slot, unless the pool has reached its part of the memory limit.
  void assign_slot(Run& run, int parameter_count);
  /// Resets run.slot.
  void release_slot(Run& run);

  [[nodiscard]] double* get_vectors(const Run& run) const { return slots_.at(run.slot).vectors; }

 private:
  struct Slot {
    double* vectors;
    int parameter_capacity;
  };

  Arena arena_;
  std::size_t max_byte_count_;
  std::size_t byte_count_ = 0;
  std::vector<Slot> slots_;
  /// By parameter capacity.
  std::map<int, std::vector<Index>> free_slots_;
};

}  // namespace bochner::gpu
