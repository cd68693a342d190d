#include "analysis/cells.h"
#include "analysis/views/views.h"

namespace wg::analysis {
namespace {

using namespace store;

KernelRow Heir(std::string_view name, int64_t call_ns, int64_t duration_ns, int64_t thread,
               int64_t origin) {
  KernelRow row = Launch(name, call_ns, 1000, 1000 + duration_ns, thread);
  row.origin = origin;
  return row;
}

TEST(InheritedRanges, HoldWorkOnceForEachName) {
  TraceBuilder builder;
  builder.Add(OriginRow{0, 1, "backward", kNull, 1})
      .Add(OriginRow{0, 2, "capture", 15, 2, 1})
      .Add(OriginRow{0, 3, "capture", 5, 3, 3});  // A loop.
  builder.Add(Range("step", 10, 20)).Add(Range("layer", 14, 16, 2)).Add(Range("step", 100, 200));
  builder.Add(Heir("gradient", 150, 1, 2, 1))
      .Add(Heir("gradient", 250, 10, 2, 1))
      .Add(Heir("replayed", 160, 100, 1, 2))
      .Add(Heir("replayed", 300, 1000, 1, 2))
      .Add(Heir("other", 310, 7, 1, 3));
  const Trace trace = builder.Build();
  EXPECT_EQ(Cells(RangesView(trace), {"name", "gpu_ns", "kernels"}), "step,1101,3\nlayer,1100,2\n");
  EXPECT_EQ(Cells(KernelsByRangeView(trace), {"range", "name", "calls", "total_ns"}),
            "step,replayed,2,1100\nstep,gradient,1,1\nlayer,replayed,2,1100\n,gradient,1,10\n,"
            "other,1,7\n");
  EXPECT_EQ(Cells(KernelsView({trace, {.ranges = {"step"}}}), {"name", "total_ns"}),
            "replayed,1100\ngradient,1\n");
}

TraceBuilder& AddStacks(TraceBuilder& builder, int64_t process) {
  return builder.Add(StackRow{process, 1, kNull, "main", "/src/a.py", 3, "", "python", 1})
      .Add(StackRow{process, 2, 1, "st;ep\n", "/src/a.py", 9, "", "python", 1})
      .Add(StackRow{process, 3, 2, "mm", "", kNull, "libtorch.so", "native", 0})
      .Add(StackRow{process, 4, 4, "loop", "", kNull, "libc.so", "native", 0});
}

TEST(StacksView, SumsEqualPathsOfAllProcessesAndFolds) {
  TraceBuilder builder;
  for (const int64_t process : {0, 1}) {
    AddStacks(builder, process)
        .Add(KernelRow{.name = "k;1", .start_ns = 0, .end_ns = 40, .process = process, .stack = 3});
  }
  builder.Add(CopyRow{.name = "Memcpy", .start_ns = 0, .end_ns = 15, .process = 0, .stack = 4})
      .Kernel("lost", 0, 5);
  const Trace trace = builder.Build();
  const Table table = StacksView(trace);
  EXPECT_EQ(Cells(table, {"where", "calls", "total_ns", "callers", "line"}),
            "a.py:9,2,80,a.py:3,9\nloop,1,15,,\n,1,5,,\n");
  std::string folded;
  exports::WriteFolded(table, [&](std::string_view piece) { folded += piece; });
  EXPECT_THAT(folded, testing::MatchesRegex("main \\(a.py:3\\);st:ep[^\n]+ \\(a.py:9\\);mm;k:1 80\n"
                                            "loop;Memcpy 15\n\\(no stack\\);lost 5\n"));
}

TEST(StacksView, TakesRangesWhereThereAreNoStacks) {
  TraceBuilder builder;
  builder.Add(Range("layer", 0, 5)).Add(Range("step", 0, 10)).Add(Range("other", 0, 10, 2));
  builder.Add(Launch("k", 1, 20, 24)).Add(Launch("k", 2, 30, 34)).Add(Launch("k", 6, 40, 42));
  EXPECT_EQ(Cells(StacksView(builder.Build()), {"where", "total_ns", "stack"}),
            "layer,8,step;layer\nstep,2,step\n");
}

TEST(CpuView, PutsTheBusiestThreadFirstAndCutsToTheWindow) {
  TraceBuilder builder;
  AddStacks(builder, 0)
      .Add(CpuSampleRow{"blocked", 0, 100, 0, 7, 4})
      .Add(CpuSampleRow{"running", 0, 20, 0, 8, 3})
      .Add(CpuSampleRow{"blocked", 20, 100, 0, 8, 1});
  const Trace trace = builder.Build();
  EXPECT_EQ(
      Cells(CpuView({trace, {.to_ns = 50}}), {"where", "state", "function", "total_ns", "share"}),
      "a.py:3,blocked,main,30,0.6\na.py:9,running,mm,20,0.4\nloop,blocked,loop,50,1\n");
}

}  // namespace
}  // namespace wg::analysis
