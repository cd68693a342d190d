// What requests share: flushes, memory for parts, and outlines.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <future>
#include <thread>
#include <vector>

#include "team/client/protocol.h"
#include "team/storage/shared_flush.h"
#include "team/uploads/outlines.h"
#include "team/uploads/part_memory.h"

namespace wg::team {
namespace {

TEST(SharedFlush, ReturnsOnlyOnceAWriteIsFlushedOrHasFailed) {
  constexpr int kThreads = 8, kWrites = 300;
  std::atomic<int> written = 0, flushed = 0, running = 0, flushes = 0, failures = 0;
  SharedFlush shared([&] {
    EXPECT_EQ(++running, 1);
    const int covered = written;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    const bool fails = ++flushes % 5 == 0;
    if (!fails) flushed = covered;
    --running;
    return fails ? EIO : 0;
  });
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < kWrites; ++i) {
        const int own = ++written;
        const int error = shared.Await();
        failures += error == EIO;
        EXPECT_TRUE(error == EIO || flushed >= own);
      }
    });
  }
  threads.clear();
  EXPECT_GE(failures, flushes / 5);
  EXPECT_LT(flushes, kThreads * kWrites);
}

TEST(PartMemory, LendsAlignedPagesAgainAndKnowsACrowd) {
  PartMemory memory(6 * upload::kPartBytes, std::chrono::hours(1));
  for (int round = 0; round < 2; ++round) {
    std::vector<std::shared_ptr<char>> parts{memory.Take(100)};
    for (int i = 0; i < 5; ++i) {
      EXPECT_FALSE(memory.crowded());
      parts.push_back(memory.Take(upload::kPartBytes));
      EXPECT_EQ(reinterpret_cast<uintptr_t>(parts.back().get()) % upload::kPartBytes, 0);
    }
    EXPECT_TRUE(memory.crowded());
    parts.back().get()[upload::kPartBytes - 1] = 'x';
    parts.pop_back();
    EXPECT_EQ(memory.Take(upload::kPartBytes).get()[upload::kPartBytes - 1], 'x');
  }
}

std::vector<std::shared_ptr<char>> TakeEnough(PartMemory& memory) {
  std::vector<std::shared_ptr<char>> parts(PartMemory::kEnoughPages);
  for (auto& part : parts) part = memory.Take(upload::kPartBytes);
  return parts;
}

TEST(PartMemory, ABurstWaitsForThePagesThatThereAre) {
  PartMemory memory(1 << 30, std::chrono::hours(1));
  auto parts = TakeEnough(memory);
  auto next = std::async(std::launch::async, [&] { return memory.Take(upload::kPartBytes); });
  EXPECT_EQ(next.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  const void* returned = parts.back().get();
  parts.pop_back();
  EXPECT_EQ(static_cast<const void*>(next.get().get()), returned);
}

TEST(PartMemory, PagesThatNeverComeBackHoldUpNoOtherPart) {
  PartMemory memory(1 << 30, std::chrono::milliseconds(1));
  const auto stalled = TakeEnough(memory);
  const std::shared_ptr<char> next = memory.Take(upload::kPartBytes);
  EXPECT_TRUE(next && std::ranges::count(stalled, next) == 0);
}

TEST(Outlines, ForgetTheOldestAndThoseThatMissedSomeBytes) {
  Outlines outlines(10'000);
  store::Outline outline(100);
  outline.Add("12345");
  for (int id = 0; id < 1000; ++id) outlines.Put(std::to_string(id), outline);
  EXPECT_FALSE(outlines.Take("900", 5));
  EXPECT_FALSE(outlines.Take("998", 6));
  EXPECT_FALSE(outlines.Take("998", 5));
  EXPECT_TRUE(outlines.Take("999", 5));
}

}  // namespace
}  // namespace wg::team
