#include "api/fit.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "api/fit_limits.hpp"
#include "api/fit_schedule.hpp"
#include "api/fit_shard.hpp"
#include "bochner/output.hpp"
#include "core/floating_point.hpp"
#include "core/module.hpp"
#include "core/parallel.hpp"
#include "distributed/shard_queue.hpp"

namespace bochner {
namespace {

/// In the checkpoint: the results of the finished shards.
constexpr const char* results_file_name = "finished";
/// A time limit of 0 would be none.
constexpr double min_time_limit = 1e-9;

wire::Digest get_build_digest() {
  static const wire::Digest digest = [] {
    const auto hash_file = [](const std::filesystem::path& path) {
      return wire::digest((std::ostringstream() << std::ifstream(path).rdbuf()).view());
    };
    return wire::digest(hash_file(get_binary_path()), hash_file(find_module_path("cuda")));
  }();
  return digest;
}

/// Of the options that affect a result. The binding fails to compile if FitOptions gains a member.
wire::Digest compute_options_digest(const FitOptions& options) {
  const auto& [kernel, inference, seasons, restarts, evaluations, time_limit, seed, search,
               optimiser, max_steps, noise_floor, min_period, max_period, bounds, warm_start,
               compute, progress, interrupt, communicator, checkpoint] = options;
  return wire::digest(kernel, inference, seasons, restarts, evaluations, time_limit, seed, search,
                      optimiser, max_steps, noise_floor, min_period, max_period, bounds, warm_start,
                      compute.device, compute.solver);
}

/// One call of fit or fit_many. Every rank has one, and gets all results; rank 0 saves them.
class FitSession {
 public:
  /// With `is_single`, the series' error is thrown and its progress is reported in detail.
  FitSession(std::span<const Series> series, const FitOptions& options,
             std::span<const std::vector<double>> seasons, Transport* transport, bool is_single)
      : series_(series),
        seasons_(seasons),
        options_(options),
        is_single_(is_single),
        communicator_(transport, options.interrupt),
        attempts_(series.size()),
        is_finished_(series.size()) {}

  std::vector<Attempt> run() {
    try {
      communicator_.run_collective([&] {
        initialise();
        fit_remaining_series();
      });
    } catch (...) {
      if (communicator_.get_local_seconds() >= options_.checkpoint.interval) {
        save_results();
      }
      throw;
    }
    if (is_interrupted_) {
      save_results();
    } else if (communicator_.get_rank() == 0) {
      checkpoint_->finalise([&] { save_results(); });
    }
    return std::move(attempts_);
  }

 private:
  void initialise() {
    check_fit_options(options_);
    if (!seasons_.empty() && seasons_.size() != series_.size()) {
      throw InputError(
          fmt::format("there are {} series, but seasons for {}", series_.size(), seasons_.size()));
    }
    const CheckpointOptions& checkpoint = options_.checkpoint;
    if (communicator_.get_rank() == 0 && !checkpoint.folder.empty()) {
      check_writable(std::filesystem::path(checkpoint.folder) / results_file_name);
    }
    const auto compute_digest = [this] {
      wire::Digest digest =
          wire::digest(get_build_digest(), seasons_, compute_options_digest(options_));
      for (const Series& series : series_) {
        digest = wire::digest(digest, series);
      }
      return digest;
    };
    communicator_.initialise([&] {
      return wire::digest(compute_digest(), checkpoint.folder.empty(), checkpoint.interval);
    });
    checkpoint_ = std::make_unique<Checkpoint>(checkpoint, compute_digest);
    next_save_seconds_ = checkpoint_->get_save_interval(0);
    for (std::size_t i = 0; i < series_.size(); ++i) {
      inputs_.push_back({&series_[i], seasons_.empty() ? options_.seasons : seasons_[i]});
    }
    if (checkpoint_->is_enabled()) {
      restore_results();
    }
  }

  void restore_results() {
    if (communicator_.get_rank() == 0) {
      checkpoint_->notify_start();
    }
    const auto read_next = [&] {
      return checkpoint_->has_earlier_file(results_file_name)
                 ? checkpoint_->read_record(get_results_file())
                 : std::nullopt;
    };
    while (const auto record = communicator_.broadcast(wire::digest("results"), read_next)) {
      for (ShardResult& result : wire::unpack<std::vector<ShardResult>>(*record)) {
        store_attempts(std::move(result));
      }
    }
  }

  void fit_remaining_series() {
    if (finished_count_ == series_.size()) {
      return;
    }
    schedule_ = make_fit_schedule(series_, options_, communicator_);
    for (std::vector<std::size_t>& shard : schedule_.shards) {
      std::erase_if(shard, [&](std::size_t i) { return is_finished_[i]; });
    }
    std::erase(schedule_.shards, std::vector<std::size_t>());
    device_groups_.resize(schedule_.workers.size());
    const auto shard_count = static_cast<int>(schedule_.shards.size());
    if (schedule_.is_sequential) {
      for (int shard = 0; shard < shard_count; ++shard) {
        record_result(
            process_shard(shard, 0, communicator_, [&] { return communicator_.is_interrupted(); }));
        report_progress();
      }
      return;
    }
    if (communicator_.get_size() == 1 && schedule_.workers[0].threads > 1) {
      // The workers and their nested loops share the pool, which this grows to its full size.
      const int thread_count = resolve_thread_count(options_.compute.threads);
      run_tasks(thread_count, thread_count, [](int /*task*/, int /*worker*/) {});
    }
    // Results are boxed, since a job may have a million shards.
    std::vector<std::unique_ptr<ShardResult>> results(shard_count);
    run_shard_queue(communicator_,
                    {shard_count, static_cast<int>(schedule_.workers.size()),
                     [&](int shard, int worker, const ShardQueue::Poll& poll) {
                       Communicator local(nullptr);
                       results[shard] =
                           std::make_unique<ShardResult>(process_shard(shard, worker, local, poll));
                     },
                     [&](int shard) { return wire::pack(*results[shard]); },
                     [&](int shard, const wire::Bytes& bytes) {
                       results[shard] =
                           std::make_unique<ShardResult>(wire::unpack<ShardResult>(bytes));
                     },
                     [&](std::span<const int> shards) {
                       for (const int shard : shards) {
                         record_result(std::move(*std::exchange(results[shard], nullptr)));
                       }
                       report_progress();
                     }});
  }

  /// An equal share of the remaining time.
  [[nodiscard]] double get_time_limit(int shard) const {
    if (options_.time_limit == 0 || is_single_) {
      return options_.time_limit;
    }
    const bool is_sequential = schedule_.is_sequential;
    const std::size_t concurrent_count =
        is_sequential ? 1 : schedule_.workers.size() * communicator_.get_size();
    const double elapsed_seconds =
        is_sequential ? communicator_.get_elapsed_seconds() : communicator_.get_local_seconds();
    const auto turn_count = divide_up(schedule_.shards.size() - shard, concurrent_count);
    return std::max((options_.time_limit - elapsed_seconds) / static_cast<double>(turn_count),
                    min_time_limit);
  }

  /// Runs on the worker's thread.
  ShardResult process_shard(int shard, int worker, Communicator& communicator,
                            const ShardQueue::Poll& poll) {
    const DefaultFloatingPoint floating_point;
    const std::vector<std::size_t>& series = schedule_.shards[shard];
    // An error of the caller's progress callback ends the job, whatever its type.
    std::exception_ptr poll_error;
    const auto checked_poll = [&] {
      try {
        return poll();
      } catch (...) {
        poll_error = std::current_exception();
        throw;
      }
    };
    ShardResult result;
    const auto fit_on = [&](DeviceGroup& devices) {
      result = fit_shard(series, {options_, inputs_, *checkpoint_, devices, communicator,
                                  get_time_limit(shard), checked_poll, is_single_});
    };
    const auto fit_series = [&] {
      const ComputeOptions& compute = schedule_.workers[worker];
      // A GPU that was selected automatically can still be filled by another process.
      const bool has_fallback = compute.device != options_.compute.device &&
                                compute.device == Device::cuda && communicator.get_size() == 1;
      std::unique_ptr<DeviceGroup>& devices = device_groups_[worker];
      try {
        if (!devices) {
          devices = std::make_unique<DeviceGroup>(compute, schedule_.sharing_count);
        }
        fit_on(*devices);
      } catch (const MemoryError&) {
        if (!has_fallback || poll_error) {
          throw;
        }
        result.is_out_of_memory = true;
      }
      if (has_fallback && result.is_out_of_memory) {
        devices.reset();
        DeviceGroup cpu(
            {Device::cpu, compute.solver, compute.threads, options_.compute.memory_budget},
            static_cast<int>(schedule_.workers.size()));
        fit_on(cpu);
      }
    };
    if (is_single_) {
      fit_series();
      return result;
    }
    try {
      communicator.run_collective(fit_series);
    } catch (const DeviceError&) {
      throw;
    } catch (const Error& error) {
      if (poll_error) {
        throw;
      }
      result = {series, std::vector(series.size(), Attempt{std::nullopt, error.what()}), poll(),
                dynamic_cast<const MemoryError*>(&error) != nullptr};
    }
    return result;
  }

  void record_result(ShardResult result) {
    is_interrupted_ = is_interrupted_ || result.is_interrupted;
    // A snapshot may be a whole interval older than its result, and a kill may follow an interrupt.
    next_save_seconds_ = result.has_snapshot || result.is_interrupted ? 0 : next_save_seconds_;
    if (checkpoint_->is_enabled() && communicator_.get_rank() == 0 && !result.is_interrupted &&
        !result.is_out_of_memory) {
      unsaved_.push_back({.series = result.series, .has_snapshot = result.has_snapshot});
    }
    store_attempts(std::move(result));
  }

  void store_attempts(ShardResult result) {
    for (std::size_t i = 0; i < result.series.size(); ++i) {
      if (const std::size_t index = result.series[i]; !is_finished_[index]) {
        const Attempt& attempt = attempts_[index] = std::move(result.attempts[i]);
        is_finished_[index] = true;
        ++finished_count_;
        evaluation_count_ += attempt.result ? attempt.result->evaluations : 0;
      }
    }
  }

  void report_progress() {
    if (is_single_) {
      return;
    }
    if (const double start_seconds = communicator_.get_local_seconds();
        !unsaved_.empty() && start_seconds >= next_save_seconds_) {
      save_results();
      const double end_seconds = communicator_.get_local_seconds();
      next_save_seconds_ =
          end_seconds + checkpoint_->get_save_interval(end_seconds - start_seconds);
    }
    if (options_.progress) {
      const DefaultFloatingPoint floating_point;
      options_.progress({static_cast<double>(finished_count_) / static_cast<double>(series_.size()),
                         evaluation_count_, HUGE_VAL});
    }
  }

  RecordFile& get_results_file() {
    return results_file_ ? *results_file_
                         : results_file_.emplace(checkpoint_->open_file(results_file_name));
  }

  void save_results() {
    std::vector<ShardResult> results = std::exchange(unsaved_, {});
    if (results.empty()) {
      return;
    }
    for (ShardResult& result : results) {
      for (const std::size_t index : result.series) {
        result.attempts.push_back(attempts_[index]);
      }
    }
    checkpoint_->try_write([&] {
      get_results_file().write(wire::pack(results));
      for (const ShardResult& result : results) {
        if (result.has_snapshot) {
          checkpoint_->remove_file(get_snapshot_name(result.series));
        }
      }
    });
  }

  std::span<const Series> series_;
  std::span<const std::vector<double>> seasons_;
  const FitOptions& options_;
  bool is_single_;
  Communicator communicator_;
  std::unique_ptr<Checkpoint> checkpoint_;
  std::vector<SeriesInput> inputs_;
  FitSchedule schedule_ = {};
  /// One for each worker, which creates it.
  std::vector<std::unique_ptr<DeviceGroup>> device_groups_;

  // Used by the calling thread only.
  std::vector<Attempt> attempts_;
  std::vector<bool> is_finished_;
  std::size_t finished_count_ = 0;
  std::int64_t evaluation_count_ = 0;
  bool is_interrupted_ = false;
  std::optional<RecordFile> results_file_;
  /// Without their attempts.
  std::vector<ShardResult> unsaved_;
  double next_save_seconds_ = 0;
};

}  // namespace

FitResult fit(const Series& series, const FitOptions& options, Transport* transport) {
  const DefaultFloatingPoint floating_point;
  Attempt attempt = std::move(FitSession({&series, 1}, options, {}, transport, true).run()[0]);
  if (!attempt.result) {
    throw InputError(attempt.error);  // From the checkpoint of a fit_many of this series.
  }
  return std::move(*attempt.result);
}

FitResult fit(const Series& series, const FitOptions& options) {
  return fit(series, options, make_transport(options.communicator).get());
}

std::vector<Attempt> fit_many(std::span<const Series> series, const FitOptions& options,
                              std::span<const std::vector<double>> seasons, Transport* transport) {
  const DefaultFloatingPoint floating_point;
  return FitSession(series, options, seasons, transport, false).run();
}

std::vector<Attempt> fit_many(std::span<const Series> series, const FitOptions& options,
                              std::span<const std::vector<double>> seasons) {
  return fit_many(series, options, seasons, make_transport(options.communicator).get());
}

std::string_view to_string(Inference inference) {
  return inference == Inference::ensemble ? "ensemble" : "ml";
}

std::string_view to_string(Search search) { return search == Search::full ? "full" : "random"; }

std::string_view to_string(Optimiser optimiser) {
  return optimiser == Optimiser::lbfgs ? "lbfgs" : "adam";
}

std::string_view to_string(Ending ending) {
  constexpr std::array names = {"finished", "time_limit", "interrupted"};
  return names.at(static_cast<std::size_t>(ending));
}

}  // namespace bochner
