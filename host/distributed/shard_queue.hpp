// One dynamic queue of shards over the workers of all ranks.
#pragma once

#include <functional>
#include <span>

#include "distributed/communicator.hpp"

namespace bochner {

struct ShardQueue {
  /// To be called often while a shard is processed. Returns whether the job has been interrupted or
  /// has failed. It may call `collect`, and throws what that throws.
  using Poll = std::function<bool()>;

  int shard_count;
  /// The threads of this rank that process shards. In a single process, the caller is worker 0.
  int worker_count;
  std::function<void(int shard, int worker, const Poll& poll)> process;
  /// With several ranks, these copy the result of a shard from its rank to each of the others.
  std::function<wire::Bytes(int shard)> serialise;
  std::function<void(int shard, const wire::Bytes&)> deserialise;
  /// Called periodically on the calling thread of every rank, with the newly finished shards.
  std::function<void(std::span<const int> shards)> collect;
};

/// Collective. Shards start in approximately ascending order. Rethrows an exception of any
/// callback.
void run_shard_queue(Communicator& communicator, const ShardQueue& queue);

}  // namespace bochner
