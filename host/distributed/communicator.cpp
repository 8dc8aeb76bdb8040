#include "distributed/communicator.hpp"

#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <climits>
#include <exception>
#include <span>
#include <stdexcept>

#include <fmt/format.h>

#include "core/cpu_limits.hpp"
#include "core/parallel.hpp"

namespace bochner {
namespace {

/// The number of run_collective calls that this thread is in.
thread_local int collective_depth = 0;

/// Unwinds a rank to its run_collective after another rank has left theirs.
struct CollectiveAborted : std::runtime_error {
  CollectiveAborted() : std::runtime_error("another rank has stopped") {}
};

constexpr const char* divergence_message =
    "the ranks' searches have diverged: run them all on one kind of processor";

/// From `input_error` on, the rank itself has failed.
enum class ExitKind : std::uint8_t {
  success,
  aborted,
  input_error,
  device_error,
  memory_error,
  other_error
};

struct Message {
  /// The depth of the run_collective that the rank is leaving, or 0.
  int exit_depth = 0;
  ExitKind exit_kind = ExitKind::success;
  bool is_interrupted = false;
  double elapsed_seconds = 0;
  wire::Digest tag = 0;
  /// The value, or the error's text.
  wire::Bytes payload = {};
};

std::vector<Message> gather_messages(Transport& transport, const Message& message) {
  std::vector<Message> messages;
  for (const wire::Bytes& bytes : transport.all_gather(wire::pack(message))) {
    messages.push_back(wire::unpack<Message>(bytes));
  }
  return messages;
}

Message make_exit_message(int depth, const std::exception_ptr& error) {
  const auto make_message = [&](ExitKind kind, const char* text) {
    return Message{.exit_depth = depth, .exit_kind = kind, .payload = text};
  };
  try {
    if (error) {
      std::rethrow_exception(error);
    }
    return make_message(ExitKind::success, "");
  } catch (const CollectiveAborted&) {
    return make_message(ExitKind::aborted, "");
  } catch (const InputError& cause) {
    return make_message(ExitKind::input_error, cause.what());
  } catch (const DeviceError& cause) {
    return make_message(ExitKind::device_error, cause.what());
  } catch (const MemoryError& cause) {
    return make_message(ExitKind::memory_error, cause.what());
  } catch (const std::bad_alloc&) {
    return make_message(ExitKind::memory_error, "out of memory");
  } catch (const std::exception& cause) {
    return make_message(ExitKind::other_error, cause.what());
  } catch (...) {
    return make_message(ExitKind::other_error, "the caller cancelled the fit");
  }
}

[[noreturn]] void throw_remote_error(const Message& message, std::ptrdiff_t rank) {
  const std::string text =
      rank == 0 ? message.payload : fmt::format("rank {}: {}", rank, message.payload);
  switch (message.exit_kind) {
    case ExitKind::input_error:
      throw InputError(text);
    case ExitKind::device_error:
      throw DeviceError(text);
    case ExitKind::memory_error:
      throw MemoryError(text);
    default:
      throw Error(text);
  }
}

struct RankInfo {
  wire::Digest job, node;
  /// Ascending.
  std::vector<int> cpus;
};

RankInfo get_rank_info(wire::Digest job) {
  utsname system{};
  uname(&system);
  RankInfo info{job, wire::digest(std::string_view(system.nodename)), {}};
  const cpu_set_t cpus = get_process_cpus();
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &cpus)) {
      info.cpus.push_back(cpu);
    }
  }
  return info;
}

/// A CPU that several of `local_ranks` may use is divided equally among them.
int count_cpu_share(const RankInfo& rank, std::span<const RankInfo> local_ranks) {
  constexpr double rounding = 1e-6;
  double count = 0;
  for (const int cpu : rank.cpus) {
    count += 1 / static_cast<double>(std::ranges::count_if(local_ranks, [&](const RankInfo& other) {
               return std::ranges::binary_search(other.cpus, cpu);
             }));
  }
  return static_cast<int>(count + rounding);
}

}  // namespace

Communicator::Communicator(Transport* transport, const std::atomic<bool>* interrupt)
    : transport_(transport),
      interrupt_(interrupt),
      node_share_{.thread_count = resolve_thread_count(0)} {}

double Communicator::get_local_seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time_).count();
}

void Communicator::run_collective(const std::function<void()>& body) {
  if (get_size() == 1) {
    body();
    return;
  }
  const int depth = ++collective_depth;
  std::exception_ptr error;
  try {
    body();
  } catch (...) {
    error = std::current_exception();
  }
  --collective_depth;

  // A rank that is still in `body`, or in a nested call, needs further all-gathers to get here.
  const Message local = make_exit_message(depth, error);
  const auto is_in_body = [&](const Message& message) {
    return message.exit_depth == 0 || message.exit_depth > depth;
  };
  std::vector<Message> messages;
  do {
    messages = gather_messages(*transport_, local);
  } while (std::ranges::any_of(messages, is_in_body));

  const auto has_failed = [](const Message& message) {
    return message.exit_kind >= ExitKind::input_error;
  };
  if (std::ranges::min(messages, {}, &Message::exit_depth).exit_depth < depth) {
    std::rethrow_exception(has_failed(local) ? error
                                             : std::make_exception_ptr(CollectiveAborted()));
  }
  if (const auto first = std::ranges::find_if(messages, has_failed); first != messages.end()) {
    if (first - messages.begin() == get_rank()) {
      std::rethrow_exception(error);
    }
    throw_remote_error(*first, first - messages.begin());
  }
  if (std::ranges::contains(messages, ExitKind::aborted, &Message::exit_kind)) {
    throw Error(divergence_message);
  }
}

std::vector<wire::Bytes> Communicator::all_gather_bytes(wire::Digest tag, wire::Bytes payload) {
  std::vector<Message> messages =
      gather_messages(*transport_, {0, ExitKind::success, is_locally_interrupted(),
                                    get_local_seconds(), tag, std::move(payload)});
  if (std::ranges::count(messages, 0, &Message::exit_depth) != get_size()) {
    throw CollectiveAborted();
  }
  if (std::ranges::count(messages, tag, &Message::tag) != get_size()) {
    throw Error(divergence_message);
  }
  std::vector<wire::Bytes> payloads;
  for (Message& message : messages) {
    shared_seconds_ = std::max(shared_seconds_, message.elapsed_seconds);
    shared_interrupt_ = shared_interrupt_ || message.is_interrupted;
    payloads.push_back(std::move(message.payload));
  }
  return payloads;
}

void Communicator::initialise(const std::function<wire::Digest()>& get_job_digest) {
  if (get_size() == 1) {
    return;
  }
  const RankInfo local = get_rank_info(get_job_digest());
  std::vector<RankInfo> ranks = all_gather(wire::digest("initialise"), local);
  if (std::ranges::count(ranks, local.job, &RankInfo::job) != get_size()) {
    throw InputError("the ranks differ in their data, their options or their build of bochner");
  }
  start_time_ = std::chrono::steady_clock::now();
  shared_seconds_ = 0;

  const auto local_rank =
      std::ranges::count(std::span(ranks).first(get_rank()), local.node, &RankInfo::node);
  std::erase_if(ranks, [&](const RankInfo& other) { return other.node != local.node; });
  const auto local_rank_count = static_cast<int>(ranks.size());
  // The ranks of a node usually share one control group, and so its CPU quota.
  const int thread_count = std::min({resolve_thread_count(0), count_cpu_share(local, ranks),
                                     get_cpu_quota().value_or(INT_MAX) / local_rank_count});
  node_share_ = {static_cast<int>(local_rank), local_rank_count, std::max(thread_count, 1)};
}

}  // namespace bochner
