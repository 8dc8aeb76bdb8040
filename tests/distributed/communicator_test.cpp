#include <sched.h>

#include <atomic>
#include <mutex>
#include <set>

#include "core/cpu_limits.hpp"
#include "core/parallel.hpp"
#include "distributed/jobs.hpp"
#include "distributed/shard_queue.hpp"
#include "distributed/thread_transport.hpp"

namespace bochner::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Wire, AResultRoundTripsAndATruncatedOneIsRejected) {
  const FitResult result = fit(make_even_series(40), make_small_options(Inference::ensemble));
  const wire::Bytes bytes = wire::pack(result);
  const auto restored = wire::unpack<FitResult>(bytes);
  EXPECT_EQ(restored.parameters.kernel, result.parameters.kernel);
  EXPECT_EQ(restored.parameters.values, result.parameters.values);
  EXPECT_EQ(restored.choices.structures, result.choices.structures);
  EXPECT_EQ(wire::pack(restored), bytes);
  EXPECT_THROW(wire::unpack<FitResult>(bytes.substr(0, bytes.size() - 1)), Error);
}

TEST(Communicator, OneThreadTwoThreadsAndThreeRanksGiveTheSameBits) {
  FitOptions random = make_small_options(Inference::ml);
  random.search = Search::random;
  const Series gappy = make_even_series(60, {7, 8});
  // Near enough to a grid, and expensive enough, to get a gridded surrogate.
  Series screened = make_even_series(300);
  for (std::size_t i = 0; i < screened.x.size(); ++i) {
    screened.x[i] += 0.01 * std::sin(3.0 * static_cast<double>(i));
  }
  FitOptions short_options = make_small_options(Inference::ml);
  short_options.kernel = Kernel::parse("sm(8)");
  short_options.evaluations = 100;
  for (auto [series, options] :
       {std::pair(gappy, make_small_options(Inference::ml)), std::pair(gappy, random),
        std::pair(make_uneven_series(50), make_small_options(Inference::ensemble)),
        std::pair(screened, short_options)}) {
    const FitResult expected = fit(series, options);
    EXPECT_EQ(expected.screening.empty(), series.x.size() < 300);
    run_on_ranks(3, [&](Transport& mpi) {
      EXPECT_EQ(hash_result(fit(series, options, &mpi)), hash_result(expected));
    });
    options.compute.threads = 2;
    EXPECT_EQ(hash_result(fit(series, options)), hash_result(expected));
  }
}

TEST(Communicator, ManySeriesAndFewGiveTheBitsOfSingleFits) {
  const FitOptions options = make_small_options(Inference::ensemble);
  for (const auto& [count, ranks] : {std::pair(7, 3), std::pair(2, 4)}) {
    const std::vector<Series> series = make_several_series(count);
    const std::vector<Attempt> expected = fit_many(series, options);
    EXPECT_EQ(hash_result({expected[0]}), hash_result({{fit(series[0], options), ""}}));
    EXPECT_THAT(expected[1].error, HasSubstr("constant"));
    run_on_ranks(ranks, [&](Transport& mpi) {
      EXPECT_EQ(hash_result(fit_many(series, options, {}, &mpi)), hash_result(expected));
    });
  }
}

TEST(ShardQueue, ABlockedRankGetsNoFurtherShard) {
  constexpr int shard_count = 12;
  std::atomic<int> second_rank_count = 0;
  run_on_ranks(2, [&](Transport& mpi) {
    std::vector<int> results(shard_count, -1);
    const auto process = [&](int shard, int /*worker*/, const ShardQueue::Poll& /*poll*/) {
      second_rank_count += mpi.get_rank();
      while (mpi.get_rank() == 0 && second_rank_count < shard_count - 1) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
      results[shard] = shard * shard;
    };
    std::set<int> collected;
    const auto collect = [&](std::span<const int> shards) {
      for (const int shard : shards) {
        EXPECT_TRUE(collected.insert(shard).second);
        EXPECT_EQ(results[shard], shard * shard);
      }
    };
    Communicator communicator(&mpi);
    communicator.run_collective([&] {
      run_shard_queue(
          communicator,
          {shard_count, 1, process, [&](int shard) { return wire::pack(results[shard]); },
           [&](int shard, const wire::Bytes& bytes) { results[shard] = wire::unpack<int>(bytes); },
           collect});
    });
    EXPECT_EQ(std::ssize(collected), shard_count);
  });
  EXPECT_EQ(second_rank_count, shard_count - 1);
}

TEST(ShardQueue, OneProcessUsesNoMoreThreadsThanWorkersAndCollectsOnTheCaller) {
  for (const int worker_count : {1, 2}) {
    std::mutex mutex;
    std::set<std::thread::id> threads = {std::this_thread::get_id()};
    std::size_t collected_count = 0;
    const auto process = [&](int /*shard*/, int /*worker*/, const ShardQueue::Poll& poll) {
      EXPECT_FALSE(poll());
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      const std::scoped_lock lock(mutex);
      threads.insert(std::this_thread::get_id());
    };
    const auto collect = [&, caller = std::this_thread::get_id()](std::span<const int> shards) {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      collected_count += shards.size();
    };
    Communicator communicator(nullptr);
    run_shard_queue(communicator, {40, worker_count, process, {}, {}, collect});
    EXPECT_EQ(collected_count, 40U);
    EXPECT_LE(std::ssize(threads), worker_count);
  }
}

TEST(ShardQueue, AnErrorStopsTheOtherWorkersAndReachesTheCaller) {
  std::atomic<int> started_count = 0;
  const auto process = [&](int shard, int /*worker*/, const ShardQueue::Poll& poll) {
    ++started_count;
    if (shard == 0) {
      throw DeviceError("the device failed");
    }
    while (!poll()) {
      std::this_thread::yield();
    }
  };
  Communicator communicator(nullptr);
  EXPECT_THROW(run_shard_queue(communicator, {40, 2, process, {}, {}, [](auto /*shards*/) {}}),
               DeviceError);
  EXPECT_LE(started_count, 2);
}

TEST(Communicator, AnErrorOnOneEndsAllWithItsMessageAndKind) {
  const std::vector<Series> series = make_several_series(5);
  run_on_ranks(3, [&](Transport& mpi) {
    const bool is_failing_rank = mpi.get_rank() == 2;
    const std::string prefix = is_failing_rank ? "" : "rank 2: ";
    FitOptions options = make_small_options(Inference::ml);
    options.max_steps = is_failing_rank ? 0 : 100;
    EXPECT_THAT([&] { return fit(series[0], options, &mpi); },
                ThrowsMessage<InputError>(prefix + "max_steps must be at least 1, got 0"));

    options.max_steps = 100;
    options.progress = [&](const Progress& /*progress*/) {
      if (is_failing_rank) {
        throw DeviceError("the device failed");
      }
    };
    EXPECT_THAT([&] { return fit(series[0], options, &mpi); },
                ThrowsMessage<DeviceError>(prefix + "the device failed"));
    for (const std::size_t count : {1, 5}) {
      EXPECT_THAT([&] { return fit_many(std::span(series).first(count), options, {}, &mpi); },
                  ThrowsMessage<DeviceError>(prefix + "the device failed"));
    }

    const auto command = [&] {
      if (is_failing_rank) {
        throw MemoryError("before the fit");
      }
      std::ignore = fit_many(series, options, {}, &mpi);
    };
    EXPECT_THAT([&] { Communicator(&mpi).run_collective(command); },
                ThrowsMessage<MemoryError>(prefix + "before the fit"));
  });
}

TEST(Communicator, RanksWithDifferentJobsOrCallsAreStopped) {
  run_on_ranks(2, [](Transport& mpi) {
    const Series local_series = make_even_series(30, {}, 1 + mpi.get_rank());
    EXPECT_THAT([&] { return fit(local_series, make_small_options(Inference::ml), &mpi); },
                ThrowsMessage<InputError>(HasSubstr("differ in their data")));
    Communicator ranks(&mpi);
    const auto throws_divergence = ThrowsMessage<Error>(HasSubstr("diverged"));
    EXPECT_THAT([&] { ranks.run_collective([&] { ranks.all_gather(mpi.get_rank(), 0); }); },
                throws_divergence);
    const auto gather_on_one_rank = [&] {
      if (mpi.get_rank() == 1) {
        ranks.all_gather(0, 0);
      }
    };
    EXPECT_THAT([&] { ranks.run_collective(gather_on_one_rank); }, throws_divergence);
  });
}

TEST(Communicator, AgreeOnTheClockAndOnAnInterrupt) {
  for (const Ending ending : {Ending::time_limit, Ending::interrupted}) {
    std::array<wire::Digest, 3> digests{};
    run_on_ranks(3, [&](Transport& mpi) {
      std::atomic<bool> interrupt = false;
      FitOptions options = make_small_options(Inference::ml);
      options.evaluations = 1'000'000'000;
      options.time_limit = ending == Ending::time_limit ? 0.05 : 0;
      options.interrupt = &interrupt;
      options.progress = [&](const Progress& progress) {
        interrupt =
            ending == Ending::interrupted && mpi.get_rank() == 1 && progress.evaluations > 200;
      };
      const FitResult result = fit(make_even_series(40), options, &mpi);
      EXPECT_EQ(result.ending, ending);
      digests.at(mpi.get_rank()) = hash_result(result);
    });
    EXPECT_THAT(digests, testing::Each(digests[0]));
  }
}

TEST(Communicator, ShareTheCoresOfTheirNode) {
  const cpu_set_t cores = get_process_cpus();
  const int core_count = std::min(CPU_COUNT(&cores), get_cpu_quota().value_or(CPU_SETSIZE));
  run_on_ranks(2, [&](Transport& mpi) {
    Communicator ranks(&mpi);
    ranks.run_collective([&] { ranks.initialise([] { return 0; }); });
    const NodeShare& share = ranks.get_node_share();
    EXPECT_EQ(share.local_rank, mpi.get_rank());
    EXPECT_EQ(share.local_rank_count, 2);
    EXPECT_EQ(share.thread_count, std::clamp(core_count / 2, 1, resolve_thread_count(0)));
  });
}

}  // namespace
}  // namespace bochner::test
