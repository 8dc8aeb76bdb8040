#include "slot_pool.hpp"

#include <algorithm>

namespace bochner::gpu {
namespace {

constexpr std::size_t first_slab_size = std::size_t{32} << 20;
constexpr int parameter_granularity = 8;

}  // namespace

SlotPool::SlotPool(Context& context)
    : arena_(MemoryKind::device, first_slab_size, context.get_max_slab_size()),
      max_byte_count_(scale_bytes(context.get_workspace().get_limit(), slot_memory_fraction)) {}

void SlotPool::retain_slots(std::span<const RunItem> runs) {
  std::vector<bool> is_retained(slots_.size());
  for (const RunItem& item : runs) {
    Run& run = *item.run;
    if (run.state.evaluation_count == 0 || !run.state.is_running()) {
      run.slot = -1;
    } else if (run.slot >= 0) {
      is_retained.at(run.slot) = true;
    }
  }
  free_slots_.clear();
  if (!std::ranges::contains(is_retained, true)) {  // Also undoes any fragmentation.
    slots_.clear();
    arena_.reset();
    byte_count_ = 0;
  }
  for (Index slot = 0; slot < std::ssize(slots_); ++slot) {
    if (!is_retained[slot]) {
      free_slots_[slots_[slot].parameter_capacity].push_back(slot);
    }
  }
}

void SlotPool::assign_slot(Run& run, int parameter_count) {
  const int capacity = round_up(parameter_count, parameter_granularity);
  if (std::vector<Index>& free_slots = free_slots_[capacity]; !free_slots.empty()) {
    run.slot = free_slots.back();
    free_slots.pop_back();
    return;
  }
  const std::size_t double_count = OptimiserVectors::count_doubles(capacity);
  if (byte_count_ + double_count * sizeof(double) <= max_byte_count_) {
    slots_.push_back({arena_.allocate<double>(double_count), capacity});
    byte_count_ += double_count * sizeof(double);
    run.slot = std::ssize(slots_) - 1;
  }
}

void SlotPool::release_slot(Run& run) {
  if (run.slot >= 0) {
    free_slots_[slots_.at(run.slot).parameter_capacity].push_back(run.slot);
    run.slot = -1;
  }
}

}  // namespace bochner::gpu
