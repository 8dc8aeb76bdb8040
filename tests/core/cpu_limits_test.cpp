#include "core/cpu_limits.hpp"

#include <omp.h>

#include <cstdlib>

#include "core/parallel.hpp"
#include "core/system_files.hpp"

namespace bochner::test {
namespace {

std::optional<int> get_mock_cpu_quota(const SystemFiles& files) {
  Scratch root;
  write_system_files(root, files);
  return get_cpu_quota(root.path());
}

/// Expects `predicate` to hold in a new process whose environment has `name` set to `value`.
/// The OpenMP runtime reads its variables only when it loads.
void expect_with_variable(const char* name, const char* value,
                          const std::function<bool()>& predicate) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const char* original = std::getenv(name);
  const std::string saved = original == nullptr ? "" : original;
  setenv(name, value, 1);
  EXPECT_EXIT(std::_Exit(predicate() ? 0 : 1), testing::ExitedWithCode(0), "");
  if (saved.empty()) {
    unsetenv(name);
  } else {
    setenv(name, saved.c_str(), 1);
  }
}

TEST(CpuQuota, IsAbsentWithoutALimit) {
  EXPECT_EQ(get_mock_cpu_quota({}), std::nullopt);
  EXPECT_EQ(get_mock_cpu_quota(
                {{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "max 100000\n"}}),
            std::nullopt);
  EXPECT_EQ(get_mock_cpu_quota({{"proc/self/cgroup", "3:cpu:/\n"},
                                {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                                {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            std::nullopt);
}

TEST(CpuQuota, IsTheMinimumOverAncestorsRoundedUp) {
  EXPECT_EQ(get_mock_cpu_quota({{"proc/self/cgroup", "0::/job/step/task\n"},
                                {"sys/fs/cgroup/cpu.max", "800000 100000\n"},
                                {"sys/fs/cgroup/job/cpu.max", "125000 50000\n"},
                                {"sys/fs/cgroup/job/step/cpu.max", "400000 100000\n"},
                                {"sys/fs/cgroup/job/step/task/cpu.max", "max 100000\n"},
                                {"sys/fs/cgroup/other/cpu.max", "100000 100000\n"}}),
            3);
  EXPECT_EQ(get_mock_cpu_quota(
                {{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "1000 100000\n"}}),
            1);
}

TEST(CpuQuota, ReadsTheV1CpuControllerWhenMountedWithOthers) {
  EXPECT_EQ(get_mock_cpu_quota({{"proc/self/cgroup", "5:cpuset:/a\n3:cpu,cpuacct:/docker/1\n"},
                                {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n"},
                                {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
                                {"sys/fs/cgroup/cpu/a/cpu.cfs_quota_us", "100000\n"},
                                {"sys/fs/cgroup/cpu/a/cpu.cfs_period_us", "100000\n"}}),
            2);
}

TEST(ProcessCpus, IncludeAllPlacesWhenOpenMpBindsTheInitialThread) {
  const auto has_all_cpus = [] {
    const cpu_set_t cpus = get_process_cpus();
    return CPU_COUNT(&cpus) == omp_get_num_procs();
  };
  EXPECT_TRUE(has_all_cpus());
  expect_with_variable("OMP_PROC_BIND", "true", has_all_cpus);
}

TEST(ThreadCount, DefaultRespectsTheOpenMpThreadLimit) {
  expect_with_variable("OMP_THREAD_LIMIT", "1",
                       [] { return resolve_thread_count(0) == 1 && resolve_thread_count(3) == 3; });
}

}  // namespace
}  // namespace bochner::test
