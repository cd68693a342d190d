// Traces with more names or rows than tables hold, and than threads keep tallies for.
#include <fmt/core.h>

#include "analysis/cells.h"
#include "analysis/diff/diff.h"
#include "analysis/summary/summary.h"
#include "analysis/table/arrange.h"
#include "analysis/views/views.h"

namespace wg::analysis {
namespace {

constexpr int64_t kKernelNames = 40'000;

// Kernel i runs for i + 1, i + 2 and i + 9 ns, far apart. The last also has many runs of 1,000 ns.
Trace ManyKernels() {
  TraceBuilder builder;
  for (const int64_t extra_ns : {9, 1, 2}) {
    for (int64_t i = 0; i < kKernelNames; ++i)
      builder.Kernel(fmt::format("k{}", i), 0, i + extra_ns);
    builder.EndChunks();
  }
  for (int64_t i = 0; i < 300; ++i)
    builder.Kernel(fmt::format("k{}", kKernelNames - 1), 0, 1000 + i % 3);
  return builder.Kernel("k30000", kNull, kNull).Build();
}

TEST(ManyNames, KeepExactStatistics) {
  const Trace trace = ManyKernels();
  std::string expected = fmt::format("k{},303,1001,0\n", kKernelNames - 1);
  for (int64_t i = kKernelNames - 2; i >= 0; --i) {
    expected += fmt::format("k{},3,{},{:d}\n", i, i + 2, i == 30'000);
  }
  const Table table = KernelsView(trace);
  EXPECT_EQ(table.size(), kKernelNames);
  EXPECT_TRUE(Cells(table, {"name", "calls", "median_ns", "untimed"}) == expected);
}

TEST(ManyNames, AreSortedLimitedAndCounted) {
  const Trace trace = ManyKernels();
  EXPECT_EQ(Cells(Arrange(KernelsView(trace), {"name:desc", 2}), {"name"}), "k9999\nk9998\n");
  const Table by_name = Arrange(KernelsView(trace), {"name"});
  EXPECT_EQ(by_name.size(), kKernelNames);
  EXPECT_TRUE(Cells(by_name, {"name"}).starts_with("k0\nk1\nk10\nk100\n"));
  EXPECT_THAT(Shown(Summary(trace)), HasSubstr("and 39,990 more: --view kernels"));
  EXPECT_EQ(Cells(Limit(Summary(trace), 2), "kernels", {"name"}), "k39999\nk39998\n");
}

TEST(ManyNames, AreCompared) {
  const Trace before = ManyKernels();
  const Trace after = TraceBuilder().Kernel("k7", 0, 1'000'000).Kernel("new", 0, 900'000).Build();
  const std::string cells =
      Cells(Compare(before, after).report, "kernels", {"name", "before_calls", "after_calls"});
  EXPECT_TRUE(cells.starts_with("k7,3,1\nnew,0,1\nk39999,303,0\nk39998,3,0\n"));
  EXPECT_EQ(std::ranges::count(cells, '\n'), kKernelNames + 1);
}

// Request i is open for launches i to i + 99. Launch i takes i + 1 ns, and has one of 25 names.
Trace Requests(int64_t count) {
  TraceBuilder builder;
  for (int64_t i = 0; i < count + 99; ++i) {
    if (i < count) builder.Add(Range(fmt::format("r{}", i), i, i + 100));
    builder.Add(Launch(fmt::format("k{}", i % 25), i, 0, i + 1));
  }
  return builder.Build();
}

TEST(ManyRanges, HaveAllTheirKernelsInOrderAcrossBatches) {
  constexpr int64_t kRequests = 12'000;
  const Trace trace = Requests(kRequests);
  std::string expected;
  for (int64_t request = kRequests - 1; request >= 0; --request) {
    for (int64_t i = request + 24; i >= request; --i) {
      expected += fmt::format("r{},k{},4,{}\n", request, i % 25, 4 * (i + 1) + 150);
    }
  }
  const Table table = KernelsByRangeView(trace);
  EXPECT_EQ(table.size(), 0) << "It should make its rows only as they are read.";
  EXPECT_TRUE(Cells(table, {"range", "name", "calls", "total_ns"}) == expected);
}

TEST(ManyRanges, GivePathsOfTheInnermost64) {
  const Trace trace = Requests(5000);
  std::string path;
  for (int64_t i = 4936; i < 5000; ++i) path += fmt::format("{}r{}", path.empty() ? "" : ";", i);
  EXPECT_THAT(Cells(StacksView(trace), {"stack", "name"}), HasSubstr("\n" + path + ",k24\n"));
}

TEST(StacksView, OrdersEqualTotalsByTheTextOfTheirPaths) {
  TraceBuilder builder;
  int64_t time_ns = 0;
  for (const auto& path :
       std::vector<std::vector<const char*>>{{"r1", "a"}, {"r10"}, {"r1"}, {"r1a"}}) {
    time_ns += 10;
    for (int64_t i = 0; i < std::ssize(path); ++i)
      builder.Add(Range(path[i], time_ns + i, time_ns + 9));
    builder.Add(Launch("k", time_ns + 5, 100, 101));
  }
  EXPECT_EQ(Cells(StacksView(builder.Build()), {"stack"}), "r1\nr10\nr1;a\nr1a\n");
}

}  // namespace
}  // namespace wg::analysis
