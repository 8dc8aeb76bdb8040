#include "core/memory.hpp"

#include "core/system_files.hpp"

namespace bochner::test {
namespace {

/// With MemAvailable at 1,024,000 bytes.
std::size_t get_mock_available_memory(const SystemFiles& files) {
  Scratch root;
  write_system_files(root, files);
  root.write("proc/meminfo", "MemTotal: 4000 kB\nMemAvailable: 1000 kB\n");
  return get_available_memory(root.path());
}

TEST(AvailableMemory, IsTheMinimumOverCgroups) {
  EXPECT_EQ(get_mock_available_memory(
                {{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/memory.max", "max\n"}}),
            1'024'000);
  EXPECT_EQ(get_mock_available_memory(
                {{"proc/self/cgroup", "0::/job/step\n"},
                 {"sys/fs/cgroup/job/step/memory.max", "9000\n"},
                 {"sys/fs/cgroup/job/memory.max", "5000\n"},
                 {"sys/fs/cgroup/job/memory.current", "4000\n"},
                 {"sys/fs/cgroup/job/memory.stat", "inactive_file 700\nactive_file 50\n"}}),
            1750);
  EXPECT_EQ(get_mock_available_memory({{"proc/self/cgroup", "5:cpu:/a\n4:memory:/unmounted\n"},
                                       {"sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n"},
                                       {"sys/fs/cgroup/memory/memory.usage_in_bytes", "6000\n"}}),
            0);
}

TEST(AvailableMemory, RespectsTheLowerOfMemoryHighAndMemoryMax) {
  const auto get_with_limits = [](const char* high, const char* max) {
    return get_mock_available_memory({{"proc/self/cgroup", "0::/job\n"},
                                      {"sys/fs/cgroup/job/memory.high", high},
                                      {"sys/fs/cgroup/job/memory.max", max},
                                      {"sys/fs/cgroup/job/memory.current", "1000\n"}});
  };
  EXPECT_EQ(get_with_limits("3000\n", "max\n"), 2000);
  EXPECT_EQ(get_with_limits("3000\n", "5000\n"), 2000);
  EXPECT_EQ(get_with_limits("max\n", "5000\n"), 4000);
}

TEST(RequireMemory, ReportsTheLargestCountThatFits) {
  const auto get_matrix_bytes = [](std::size_t n) { return 8.0 * n * n; };
  require_memory("the solver", 100, "points", get_matrix_bytes);
  EXPECT_THROW(require_memory("the solver", 1'000'000'000, "points", get_matrix_bytes),
               MemoryError);
  EXPECT_THAT(
      [&] { throw_memory_error("the solver", 1000, "points", 80'001, get_matrix_bytes); },
      testing::ThrowsMessage<MemoryError>("the solver needs 8 MB of memory for 1000 points, but "
                                          "has 80 kB, which is enough for 100"));
}

}  // namespace
}  // namespace bochner::test
