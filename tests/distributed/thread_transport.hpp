// Ranks that are threads of the test, so that all but MPI itself runs without it.
#pragma once

#include <barrier>
#include <functional>
#include <thread>
#include <vector>

#include "distributed/transport.hpp"

namespace bochner::test {

class ThreadTransport final : public Transport {
 public:
  ThreadTransport(int rank, std::vector<std::string>& slots, std::barrier<>& barrier)
      : rank_(rank), slots_(slots), barrier_(barrier) {}

  [[nodiscard]] int get_rank() const override { return rank_; }
  [[nodiscard]] int get_size() const override { return static_cast<int>(slots_.size()); }
  std::vector<std::string> all_gather(const std::string& payload) override {
    slots_[rank_] = payload;
    barrier_.arrive_and_wait();
    std::vector<std::string> payloads = slots_;
    barrier_.arrive_and_wait();
    return payloads;
  }

 private:
  int rank_;
  std::vector<std::string>& slots_;
  std::barrier<>& barrier_;
};

inline void run_on_ranks(int count, const std::function<void(Transport&)>& body) {
  std::vector<std::string> slots(count);
  std::barrier<> barrier(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int rank = 0; rank < count; ++rank) {
    threads.emplace_back([&, rank] {
      ThreadTransport transport(rank, slots, barrier);
      body(transport);
    });
  }
}

}  // namespace bochner::test
