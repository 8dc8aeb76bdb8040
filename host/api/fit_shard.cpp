#include "api/fit_shard.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "api/fit_execution.hpp"
#include "api/fit_limits.hpp"
#include "core/floating_point.hpp"
#include "core/parallel.hpp"

namespace bochner {
namespace {

/// The target time between checks of the clock and the interrupt, and its maximum fraction of a
/// time limit.
constexpr double max_round_seconds = 0.1;
constexpr double max_round_time_limit_fraction = 0.02;
/// The typical batch size of one series, which guides the choice of a GPU's solver.
constexpr double typical_run_count = 16;

struct Snapshot {
  double elapsed_seconds;
  std::vector<FitState> states;
};

std::vector<SeriesInput> select_inputs(std::span<const std::size_t> series,
                                       std::span<const SeriesInput> inputs) {
  std::vector<SeriesInput> selected;
  for (const std::size_t index : series) {
    selected.push_back(inputs[index]);
  }
  return selected;
}

class ShardFit {
 public:
  ShardFit(std::vector<std::size_t> series, const ShardContext& context)
      : context_(context),
        communicator_(context.communicator),
        result_{std::move(series)},
        environment_{context.options,
                     context.devices.get_options().device,
                     resolve_thread_count(context.devices.get_options().threads),
                     std::bind_front(&ShardFit::select_solver, this),
                     [&](const Series& data) {
                       check_fit_resources(data, context.options, context.devices,
                                           communicator_.get_node_share().local_rank_count);
                     },
                     context.time_limit},
        pipeline_(select_inputs(result_.series, context.inputs), environment_),
        start_seconds_(communicator_.get_elapsed_seconds()),
        next_save_seconds_(start_seconds_ + context.checkpoint.get_save_interval(0)) {}

  ShardResult run() {
    const double time_limit = context_.time_limit;
    const double round_seconds =
        time_limit == 0 ? max_round_seconds
                        : std::min(max_round_seconds, max_round_time_limit_fraction * time_limit);
    context_.devices.release_problems();
    restore_snapshot();
    environment_.is_interrupted = context_.poll();
    while (pipeline_.run_stages()) {
      Requests requests = pipeline_.get_requests();
      execute_requests(requests, context_.devices, communicator_, round_seconds);
      pipeline_.store_predictions(requests.predictions);
      environment_.elapsed_seconds = communicator_.get_elapsed_seconds() - start_seconds_;
      report_progress();
      // The stages that follow an interrupt would not occur in an uninterrupted fit, so the last
      // snapshot precedes them.
      if (!environment_.is_interrupted) {
        environment_.is_interrupted = context_.poll();
        if (environment_.is_interrupted ||
            communicator_.get_elapsed_seconds() >= next_save_seconds_) {
          save_snapshot(requests.runs);
        }
      }
    }
    report_progress();
    for (FitState& state : pipeline_.extract_states()) {
      result_.is_interrupted |=
          state.result ? state.result->ending == Ending::interrupted : environment_.is_interrupted;
      result_.is_out_of_memory |= state.is_out_of_memory;
      result_.attempts.push_back({std::move(state.result), std::move(state.error)});
    }
    return std::move(result_);
  }

 private:
  void select_solver(Problem& problem, bool is_surrogate) const {
    select_fit_solver(problem, is_surrogate ? Solver::automatic : context_.options.compute.solver,
                      context_.options, context_.devices,
                      typical_run_count * static_cast<double>(result_.series.size()));
  }

  void report_progress() {
    if (context_.reports_progress && context_.options.progress) {
      Progress progress = pipeline_.get_progress();
      progress.fraction = max_fraction_ = std::max(max_fraction_, progress.fraction);
      const DefaultFloatingPoint floating_point;
      context_.options.progress(progress);
    }
  }

  void restore_snapshot() {
    Checkpoint& checkpoint = context_.checkpoint;
    if (!checkpoint.is_enabled()) {
      return;
    }
    const auto record = communicator_.broadcast(wire::digest("restore"), [&] {
      const std::string name = get_snapshot_name(result_.series);
      if (!checkpoint.has_earlier_file(name)) {
        return std::optional<wire::Bytes>();
      }
      result_.has_snapshot = true;
      RecordFile file = checkpoint.open_file(name);
      return checkpoint.read_record(file);
    });
    if (record) {
      auto [elapsed_seconds, states] = wire::unpack<Snapshot>(*record);
      pipeline_.restore_snapshot(std::move(states));
      environment_.elapsed_seconds = elapsed_seconds;
      start_seconds_ -= elapsed_seconds;
    }
  }

  void save_snapshot(std::span<const RunItem> runs) {
    Checkpoint& checkpoint = context_.checkpoint;
    if (!checkpoint.is_enabled()) {
      return;
    }
    const double save_start_seconds = communicator_.get_elapsed_seconds();
    download_runs(runs, context_.devices, communicator_);
    // The broadcast also advances the ranks' shared clock.
    result_.has_snapshot = communicator_.broadcast(wire::digest("save"), [&] {
      checkpoint.try_write([&] {
        checkpoint.open_file(get_snapshot_name(result_.series))
            .replace(wire::pack(Snapshot{environment_.elapsed_seconds, pipeline_.make_snapshot()}));
      });
      return true;
    });
    const double seconds = communicator_.get_elapsed_seconds();
    next_save_seconds_ = seconds + checkpoint.get_save_interval(seconds - save_start_seconds);
  }

  const ShardContext& context_;
  Communicator& communicator_;
  ShardResult result_;
  FitEnvironment environment_;
  Pipeline pipeline_;
  /// On the communicator's clock. The start is moved back by the time of earlier runs.
  double start_seconds_, next_save_seconds_;
  double max_fraction_ = 0;
};

}  // namespace

ShardResult fit_shard(std::vector<std::size_t> series, const ShardContext& context) {
  return ShardFit(std::move(series), context).run();
}

std::string get_snapshot_name(std::span<const std::size_t> series) {
  return fmt::format("{:016x}.snapshot", wire::digest(series));
}

}  // namespace bochner
