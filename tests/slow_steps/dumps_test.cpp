#include <gmock/gmock.h>

#include <filesystem>

#include "record/dumps/dump_limit.h"
#include "record/dumps/recent_stretches.h"
#include "store/scan.h"
#include "store/writer.h"
#include "support/paths.h"

namespace wg::record {
namespace {

using store::kNull;
using store::TableId;

TEST(DumpLimit, WithinTheIntervalOnlyAMuchWorseStallPasses) {
  DumpLimit limit(1000);
  EXPECT_TRUE(limit.Allows(0, 10));
  limit.OnDumped(0, 10, "");
  EXPECT_FALSE(limit.Allows(999, 19));
  EXPECT_TRUE(limit.Allows(999, 20));
  EXPECT_TRUE(limit.Allows(1000, 1));
}

TEST(DumpLimit, TheOldestFilesGoButNotTheWorstNorOneThatWasReplaced) {
  const test::TempDir folder;
  DumpLimit limit(0);
  std::vector<std::string> removed;
  for (size_t i = 0; i < DumpLimit::kMostFiles + 3; ++i) {
    const std::string path = folder / std::to_string(i);
    test::WriteFile(path, "dump");
    if (const auto gone = limit.OnDumped(0, i == 0 ? 100 : 10, path)) removed.push_back(*gone);
    if (i != 1) continue;
    test::WriteFile(folder / "mine", "");
    std::filesystem::rename(folder / "mine", path);
  }
  EXPECT_THAT(removed, testing::ElementsAre(folder / "2", folder / "3"));
  EXPECT_FALSE(std::filesystem::exists(folder / "2"));
}

TEST(TraceTail, ForgetsOldEventsAndStillAmendsOpenRows) {
  const os::File file = os::File::CreateInMemory("growing.wg");
  store::Writer writer(file.Duplicate());
  store::TraceTail tail(file.Duplicate());
  uint64_t key = 0;
  writer.Add(store::StackRow{.process = 0, .stack = 1});
  for (int64_t time_ns = 0; time_ns < 100; ++time_ns) {
    writer.Add(store::RangeRow{"short", time_ns, time_ns});
    if (time_ns == 5) writer.AddOpen(store::RangeRow{"long", 5}, key);
    writer.Flush();
    tail.Update();
    tail.ForgetBefore(time_ns - 1);
  }
  EXPECT_EQ(tail.trace().chunks(TableId::ranges).size(), 3U);
  EXPECT_EQ(tail.trace().RowCount(TableId::stacks), 1U);
  writer.AddFinal(store::RangeRow{"long", 5, 100}, key);
  writer.Flush();
  tail.Update();
  std::vector<int64_t> ends;
  for (const auto& row : store::ReadAll<store::RangeRow>(tail.trace())) ends.push_back(row.end_ns);
  EXPECT_THAT(ends, testing::ElementsAre(98, 99, 100));
}

TEST(RecentStretches, DoNotGrowWithTheRun) {
  constexpr int64_t kRowsALook = 20'000;
  const os::File file = os::File::CreateInMemory("growing.wg");
  store::Writer writer(file.Duplicate());
  writer.Add(store::RunRow{.start_ns = 0});
  RecentStretches stretches(0);
  std::vector<uint64_t> rows;
  for (int64_t now_ns = 0; rows.size() < 16;) {
    for (int64_t i = 0; i < kRowsALook; ++i) writer.Add(store::MarkRow{"mark", ++now_ns});
    writer.Flush();
    stretches.Follow(file, kNull);
    rows.push_back(stretches.Next(now_ns, 0).value().trace.RowCount(TableId::marks));
  }
  EXPECT_EQ(rows.back(), rows.end()[-4]);
  EXPECT_EQ(stretches.missed_ns(), 0);
}

}  // namespace
}  // namespace wg::record
