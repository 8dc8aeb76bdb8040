// The processes of one job. All run the same host logic and communicate only by all-gathers, which
// also carry their clocks, interrupts and errors. After any error every rank still makes the same
// number of all-gathers, so none deadlocks.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "core/serialisation.hpp"
#include "distributed/transport.hpp"

namespace bochner {

/// The ranks that run on the same node as this one, and its share of that node.
struct NodeShare {
  int local_rank = 0, local_rank_count = 1;
  int thread_count;
};

class Communicator {
 public:
  /// A null `transport` is a single process.
  explicit Communicator(Transport* transport, const std::atomic<bool>* interrupt = nullptr);

  [[nodiscard]] int get_rank() const { return transport_ == nullptr ? 0 : transport_->get_rank(); }
  [[nodiscard]] int get_size() const { return transport_ == nullptr ? 1 : transport_->get_size(); }

  /// Runs `body` on every rank. If it throws on any, all throw the error of the lowest such rank.
  /// Collective calls are valid only inside it. It nests, also over different objects.
  void run_collective(const std::function<void()>& body);

  /// Collective. Restarts the clock and sets the node share. Throws InputError unless
  /// `get_job_digest` returns the same value on all ranks.
  void initialise(const std::function<wire::Digest()>& get_job_digest);

  [[nodiscard]] const NodeShare& get_node_share() const { return node_share_; }
  [[nodiscard]] int get_thread_count() const { return node_share_.thread_count; }

  /// Collective. Each rank's `value`, in rank order. Throws on all ranks if their tags differ.
  template <class T>
  std::vector<T> all_gather(wire::Digest tag, T value) {
    std::vector<T> values;
    if (get_size() == 1) {
      values.push_back(std::move(value));
      return values;
    }
    for (const wire::Bytes& bytes : all_gather_bytes(tag, wire::pack(value))) {
      values.push_back(wire::unpack<T>(bytes));
    }
    return values;
  }

  /// Collective. The result of make_value(), which only rank 0 calls.
  template <class MakeValue>
  auto broadcast(wire::Digest tag, MakeValue make_value) -> decltype(make_value()) {
    auto values = all_gather(tag, get_rank() == 0 ? make_value() : decltype(make_value()){});
    return std::ranges::iter_move(values.begin());
  }

  /// With several ranks, these two are the same on all: the values at the last all-gather.
  [[nodiscard]] double get_elapsed_seconds() const {
    return get_size() == 1 ? get_local_seconds() : shared_seconds_;
  }
  [[nodiscard]] bool is_interrupted() const {
    return get_size() == 1 ? is_locally_interrupted() : shared_interrupt_;
  }

  /// Any thread may call these two.
  [[nodiscard]] double get_local_seconds() const;
  [[nodiscard]] bool is_locally_interrupted() const { return interrupt_ != nullptr && *interrupt_; }

 private:
  std::vector<wire::Bytes> all_gather_bytes(wire::Digest tag, wire::Bytes payload);

  Transport* transport_;
  const std::atomic<bool>* interrupt_;
  std::chrono::steady_clock::time_point start_time_ = std::chrono::steady_clock::now();
  double shared_seconds_ = 0;
  bool shared_interrupt_ = false;
  NodeShare node_share_;
};

}  // namespace bochner
