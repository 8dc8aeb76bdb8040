// Fits one shard: series that share a pipeline, its batches and its snapshots.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "distributed/checkpoint.hpp"
#include "distributed/communicator.hpp"
#include "inference/pipeline.hpp"
#include "runtime/device_group.hpp"

namespace bochner {

struct ShardResult {
  /// Indices into the job's series.
  std::vector<std::size_t> series;
  std::vector<Attempt> attempts = {};
  /// A shard that is interrupted or out of memory is not recorded as finished in the checkpoint.
  bool is_interrupted = false, is_out_of_memory = false;
  bool has_snapshot = false;
};

struct ShardContext {
  const FitOptions& options;
  /// Of all the job's series.
  std::span<const SeriesInput> inputs;
  Checkpoint& checkpoint;
  DeviceGroup& devices;
  /// The ranks that fit this shard together.
  Communicator& communicator;
  /// In seconds from the shard's start; 0 is no limit.
  double time_limit;
  /// Called after each round. Returns whether the job has been interrupted.
  std::function<bool()> poll;
  /// Whether to call options.progress. Only for a single series.
  bool reports_progress = false;
};

/// Collective. Resumes from the shard's snapshot, if there is one. Throws the error of a single
/// series; with several, throws only what affects them all.
ShardResult fit_shard(std::vector<std::size_t> series, const ShardContext& context);

std::string get_snapshot_name(std::span<const std::size_t> series);

}  // namespace bochner
