#include "base/memory_budget.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <latch>
#include <list>
#include <memory_resource>

#include "base/parallel.h"
#include "os/memory.h"
#include "support/paths.h"

namespace wg {
namespace {

using namespace std::chrono_literals;
using Blocks = std::list<std::string>;

constexpr int64_t kMiB = 1 << 20;

// In small pieces, as names and map nodes are.
Blocks Allocate(int64_t mebibytes) {
  return {static_cast<size_t>(mebibytes) * 1024, std::string(960, 'x')};
}

template <class Work>
std::future<void> StartJob(Work work, JobOptions options = {}) {
  return std::async(std::launch::async, [=] { RunJob(work, options); });
}

class Budgeted : public testing::Test {
 protected:
  Blocks cache_;
  const void* spared_ = nullptr;
  MemoryBudget budget_{{.bytes = 64 * kMiB, .free_caches = [this](const void* spared) {
                          cache_.clear();
                          spared_ = spared;
                        }}};
};

TEST_F(Budgeted, AJobThatIsTooLargeFailsOnceAndLeavesNothingBehind) {
  const int64_t before = MemoryBudget::used_bytes();
  int runs = 0;
  const auto too_large = [&] {
    ++runs;
    Allocate(100);
  };
  EXPECT_THAT([&] { RunJob(too_large); },
              testing::ThrowsMessage<OverBudget>(testing::HasSubstr("64 MiB")));
  EXPECT_LE(runs, 2);
  EXPECT_THROW(RunJob([] { std::string(size_t{1} << 40, 'x').shrink_to_fit(); }), OverBudget);
  EXPECT_THROW(RunJob([] { std::pmr::string(70 * kMiB, 'x').clear(); }), OverBudget);
  EXPECT_THROW(RunJob([] { ReserveMemory(60 * kMiB); }), OverBudget);
  EXPECT_NEAR(MemoryBudget::used_bytes(), before, kMiB);
  RunJob([] { Allocate(50); });
}

TEST_F(Budgeted, AJobsThreadsAreChargedToIt) {
  const auto on_two_threads = [] {
    auto other = Async(Allocate, 35);
    other.wait();
    const Blocks own = Allocate(35);
    other.get();
  };
  EXPECT_THROW(RunJob(on_two_threads), OverBudget);
  EXPECT_THROW(RunJob([] { Async(Allocate, 70).get(); }), OverBudget);
}

TEST_F(Budgeted, ThreadsThatEndLeaveTheCountRight) {
  const int64_t before = MemoryBudget::used_bytes();
  for (int i = 0; i < 200; ++i) Async([] { return std::string(40'000, 'x'); }).get();
  EXPECT_NEAR(MemoryBudget::used_bytes(), before, kMiB);
  const Blocks held = Allocate(20);
  EXPECT_NEAR(MemoryBudget::used_bytes(), before + 20 * kMiB, 3 * kMiB);
}

TEST_F(Budgeted, CachesAreGivenUpOnlyWhenMemoryIsShort) {
  cache_ = Allocate(30);
  RunJob([] { Allocate(15); });
  EXPECT_FALSE(cache_.empty());
  RunJob([] { Allocate(45); }, {.spared = this});
  EXPECT_TRUE(cache_.empty());
  EXPECT_EQ(spared_, this);
}

TEST_F(Budgeted, JobsThatFitAloneTakeTurnsBesideOneThatDoesNot) {
  constexpr int kJobs = 6;
  std::latch all_began(kJobs);
  std::array<std::atomic<int>, kJobs> runs{};
  std::vector<std::future<void>> jobs;
  jobs.reserve(kJobs);
  for (int i = 0; i < kJobs; ++i) {
    jobs.push_back(StartJob([&, i] {
      const Blocks start = Allocate(1);
      if (++runs[i] == 1) all_began.arrive_and_wait();
      const Blocks held = Allocate(i == 0 ? 100 : 45);
      EXPECT_LE(MemoryBudget::used_bytes(), 65 * kMiB);
    }));
  }
  EXPECT_THROW(jobs[0].get(), OverBudget);
  for (int i = 1; i < kJobs; ++i) EXPECT_NO_THROW(jobs[i].get());
}

TEST_F(Budgeted, AJobWaitsForALargeNeighbourWhileSmallOnesGoOn) {
  std::latch holding(1), release(1);
  auto first = StartJob([&] {
    const Blocks held = Allocate(45);
    holding.count_down();
    release.wait();
  });
  holding.wait();
  auto second = StartJob([] { Allocate(45); });
  std::atomic<bool> closed = false;
  auto third = StartJob([] { Allocate(45); }, {.cancelled = &closed});
  EXPECT_EQ(second.wait_for(200ms), std::future_status::timeout);
  RunJob([] { Allocate(1); });
  closed = true;
  EXPECT_THROW(third.get(), JobCancelled);
  release.count_down();
  EXPECT_NO_THROW(first.get());
  EXPECT_NO_THROW(second.get());
}

TEST_F(Budgeted, AJobThatRunsAloneMayWaitForAnother) {
  cache_ = Allocate(40);
  RunJob([] {
    Allocate(30);
    auto other = StartJob([] { Allocate(30); });
    const StepAside aside;
    other.get();
  });
  EXPECT_TRUE(cache_.empty());
}

TEST_F(Budgeted, CancellingEndsJobsThatAllocateAndThoseThatOnlyCompute) {
  std::latch began(2);
  auto allocating = StartJob([&] {
    for (began.count_down();;) Allocate(1);
  });
  auto computing = StartJob([&] {
    for (began.count_down();;) JobCheckpoint();
  });
  began.wait();
  MemoryBudget::CancelJobs();
  EXPECT_THROW(allocating.get(), JobCancelled);
  EXPECT_THROW(computing.get(), JobCancelled);
  EXPECT_EQ(Allocate(100).size(), 102'400);  // A thread with no job is never refused.
}

TEST(MemoryCap, IsTheLeastLimitOfAControlGroupAndThoseAboveIt) {
  const test::TempDir mount;
  std::filesystem::create_directories(mount / "a/b");
  std::filesystem::create_directories(mount / "memory");
  test::WriteFile(mount / "a/b/memory.max", "max\n");
  test::WriteFile(mount / "a/memory.max", "1500000000\n");
  test::WriteFile(mount / "memory/memory.limit_in_bytes", "2000000000\n");
  EXPECT_EQ(os::ControlGroupMemoryCap("0::/a/b\n", mount.path()), 1'500'000'000);
  EXPECT_EQ(os::ControlGroupMemoryCap("5:cpu:/a\n4:memory:/docker/1f\n0::/\n", mount.path()),
            2'000'000'000);
  EXPECT_EQ(os::ControlGroupMemoryCap("0::/other\n", mount.path()), INT64_MAX);
}

}  // namespace
}  // namespace wg
