// There is no master rank. Periodically each rank reports its finished shards and its capacity, and
// all compute the same assignment from those reports.
#include "distributed/shard_queue.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "core/parallel.hpp"
#include "core/thread.hpp"

namespace bochner {
namespace {

constexpr auto synchronisation_period = std::chrono::milliseconds(20);
/// Of the moving sum of finished shards, which so covers about ten periods.
constexpr double throughput_decay = 0.9;

struct RankReport {
  /// Workers without a shard. Negative if shards are waiting for workers.
  int idle_count;
  double throughput;
  std::vector<int> finished_shards;
  std::vector<wire::Bytes> results = {};
};

class QueueRunner {
 public:
  QueueRunner(Communicator& communicator, const ShardQueue& queue)
      : communicator_(communicator), queue_(queue) {}

  /// The caller processes shards too, so the job uses `worker_count` threads in total.
  void run_in_one_process() {
    for (; next_shard_ < queue_.shard_count; ++next_shard_) {
      waiting_.push_back(next_shard_);
    }
    is_closed_ = true;
    run_tasks(queue_.worker_count, queue_.worker_count, [&](int /*task*/, int worker) {
      run_worker(worker, worker == 0);
      if (worker == 0) {
        coordinate();
      }
    });
    coordinate();
  }

  /// The caller only coordinates, since it would otherwise block in the all-gathers with a shard.
  void run_on_ranks() {
    const auto run_thread = [this](int worker) {
      run_worker(worker, false);
      const std::scoped_lock lock(mutex_);
      --thread_count_;
      changed_.notify_all();
    };
    std::unique_lock lock(mutex_);
    while (thread_count_ < queue_.worker_count &&
           start_background_thread(std::bind_front(run_thread, thread_count_))) {
      ++thread_count_;
    }
    if (thread_count_ == 0) {
      throw Error(
          fmt::format("failed to create a worker thread (0 of {} started)", queue_.worker_count));
    }
    idle_count_ = thread_count_;
    lock.unlock();
    coordinate();
    lock.lock();
    is_closed_ = true;
    changed_.notify_all();
    changed_.wait(lock, [&] { return thread_count_ == 0; });
  }

  void rethrow_error() const {
    if (error_) {
      std::rethrow_exception(error_);
    }
  }

 private:
  /// Records the first error, and stops all workers.
  template <class Body>
  void run_guarded(const Body& body) {
    try {
      body();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      error_ = error_ ? error_ : std::current_exception();
      waiting_.clear();
      is_stopped_ = true;
      changed_.notify_all();
    }
  }

  void run_worker(int worker, bool is_coordinator) {
    const ShardQueue::Poll poll = [&] {
      if (is_coordinator && std::chrono::steady_clock::now() >= next_synchronisation_) {
        synchronise({});
      }
      return is_stopped_ || communicator_.is_locally_interrupted();
    };
    run_guarded([&] {
      while (const std::optional<int> shard = pop_shard()) {
        queue_.process(*shard, worker, poll);
        push_finished(*shard);
        if (is_coordinator) {
          synchronise({});
        }
      }
    });
  }

  std::optional<int> pop_shard() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closed_ || !waiting_.empty(); });
    if (waiting_.empty()) {
      return std::nullopt;
    }
    const int shard = waiting_.front();
    waiting_.pop_front();
    return shard;
  }

  void push_finished(int shard) {
    const std::scoped_lock lock(mutex_);
    finished_.push_back(shard);
    if (waiting_.empty()) {
      changed_.notify_all();
    }
  }

  void coordinate() {
    run_guarded([&] {
      while (collected_count_ < queue_.shard_count) {
        synchronise(next_shard_ == 0 ? std::chrono::milliseconds() : synchronisation_period);
      }
    });
  }

  /// Waits for up to `timeout`, or until a worker has run out of shards.
  RankReport make_report(std::chrono::milliseconds timeout) {
    std::unique_lock lock(mutex_);
    const auto is_ready = [&] { return error_ || (!finished_.empty() && waiting_.empty()); };
    if (timeout.count() > 0) {
      changed_.wait_for(lock, timeout, is_ready);
    }
    rethrow_error();
    idle_count_ += static_cast<int>(finished_.size());
    throughput_ = throughput_decay * (throughput_ + static_cast<double>(finished_.size()));
    return {idle_count_, throughput_, std::exchange(finished_, {})};
  }

  void synchronise(std::chrono::milliseconds timeout) {
    RankReport local = make_report(timeout);
    if (communicator_.get_size() > 1) {
      std::ranges::transform(local.finished_shards, std::back_inserter(local.results),
                             queue_.serialise);
    }
    const std::vector<RankReport> reports =
        communicator_.all_gather(wire::digest("queue", next_shard_), std::move(local));
    if (communicator_.is_interrupted()) {
      is_stopped_ = true;
    }
    assign_shards(reports);
    std::vector<int> shards;
    for (int rank = 0; rank < std::ssize(reports); ++rank) {
      const RankReport& report = reports[rank];
      for (std::size_t i = 0; rank != communicator_.get_rank() && i < report.results.size(); ++i) {
        queue_.deserialise(report.finished_shards[i], report.results[i]);
      }
      shards.append_range(report.finished_shards);
    }
    collected_count_ += static_cast<int>(shards.size());
    queue_.collect(shards);
    next_synchronisation_ = std::chrono::steady_clock::now() + synchronisation_period;
  }

  /// Round robin. Short shards are assigned in advance, so that no worker waits for a period; but
  /// ever fewer of them, so that the ranks finish together.
  void assign_shards(std::span<const RankReport> reports) {
    const int rank_count = static_cast<int>(reports.size());
    const int max_prefetch_count = (queue_.shard_count - next_shard_) / (2 * rank_count);
    const auto get_capacity = [&](const RankReport& report) {
      return report.idle_count + std::min(static_cast<int>(report.throughput), max_prefetch_count);
    };
    const int turn_count = get_capacity(*std::ranges::max_element(reports, {}, get_capacity));
    const std::scoped_lock lock(mutex_);
    for (int turn = 0; turn < turn_count && next_shard_ < queue_.shard_count; ++turn) {
      for (int rank = 0; rank < rank_count && next_shard_ < queue_.shard_count; ++rank) {
        if (turn >= get_capacity(reports[rank])) {
          continue;
        }
        if (rank == communicator_.get_rank()) {
          waiting_.push_back(next_shard_);
          --idle_count_;
          changed_.notify_all();
        }
        ++next_shard_;
      }
    }
  }

  Communicator& communicator_;
  const ShardQueue& queue_;
  std::atomic<bool> is_stopped_ = false;

  // Used by the calling thread only.
  int next_shard_ = 0, collected_count_ = 0, idle_count_ = 0;
  double throughput_ = 0;
  std::chrono::steady_clock::time_point next_synchronisation_;

  // Guarded by mutex_.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<int> waiting_;
  std::vector<int> finished_;
  int thread_count_ = 0;
  /// No further shard will be added to waiting_.
  bool is_closed_ = false;
  std::exception_ptr error_;
};

}  // namespace

void run_shard_queue(Communicator& communicator, const ShardQueue& queue) {
  QueueRunner runner(communicator, queue);
  communicator.get_size() == 1 ? runner.run_in_one_process() : runner.run_on_ranks();
  runner.rethrow_error();
}

}  // namespace bochner
