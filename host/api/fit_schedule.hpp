// Divides a job's series into shards, and its threads, GPUs and memory among workers.
#pragma once

#include <span>
#include <vector>

#include "bochner/fit.hpp"
#include "distributed/communicator.hpp"

namespace bochner {

struct FitSchedule {
  /// Indices into the series. The longest come first, so that the last to finish are short.
  std::vector<std::vector<std::size_t>> shards;
  /// If true, all ranks and GPUs share each shard, one shard after another.
  bool is_sequential;
  /// The compute options of each worker of this rank, with the device resolved.
  std::vector<ComputeOptions> workers;
  /// The number of workers that divide each memory budget.
  int sharing_count;
};

/// Collective. The shards and the device are the same on all ranks.
FitSchedule make_fit_schedule(std::span<const Series> series, const FitOptions& options,
                              Communicator& communicator);

}  // namespace bochner
