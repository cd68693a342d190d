#include "analysis/views/views.h"

#include "analysis/cells.h"
#include "analysis/table/arrange.h"
#include "base/error.h"

namespace wg::analysis {
namespace {

using namespace store;

TEST(KernelsView, UntimedLaunchesAreCountedApart) {
  TraceBuilder builder;
  builder.Kernel("a", 0, 10).Kernel("a", 10, 50).Kernel("a", 50, 70).Kernel("a", 70, 101);
  builder.Kernel("a", kNull, kNull).Kernel("once", 0, 7).Kernel("never", kNull, kNull);
  EXPECT_EQ(
      Cells(KernelsView(builder.Build()), {"name", "calls", "total_ns", "mean_ns", "median_ns",
                                           "min_ns", "max_ns", "stddev_ns", "untimed"}),
      "a,4,101,25,20,10,40,13,1\nonce,1,7,7,7,7,7,,0\nnever,0,,,,,,,1\n");
}

TEST(LaunchesView, IsInOrderOfTimeWithUntimedOnesAtTheirCall) {
  KernelRow first = Launch("first", 1, 5, 9);
  first.grid_x = 4, first.grid_y = 2, first.grid_z = 1;
  TraceBuilder builder;
  builder.Add(Launch("last", 2, 30, 40))
      .EndChunks()
      .Add(Launch("lost", 20, kNull, kNull))
      .Add(first);
  EXPECT_EQ(Cells(LaunchesView(builder.Build()), {"name", "duration_ns", "latency_ns", "grid"}),
            "first,4,4,4x2\nlost,,,\nlast,10,28,\n");
}

TEST(ApiView, ShowsNestedCallsAndThoseThatNeverReturned) {
  TraceBuilder builder;
  builder.Add(CallRow{"cudaMalloc", 0, 10, "runtime"})
      .Add(CallRow{"cudaMalloc", 20, kNull, "runtime"});
  builder.Add(
      CallRow{.name = "cuMemAlloc", .start_ns = 2, .end_ns = 8, .api = "driver", .depth = 1});
  EXPECT_EQ(Cells(ApiView(builder.Build()), {"api", "name", "calls", "mean_ns", "unfinished"}),
            "runtime,cudaMalloc,2,10,1\ndriver,cuMemAlloc,1,6,0\n");
}

TEST(CopiesView, BandwidthLeavesOutUntimedCopies) {
  TraceBuilder builder;
  builder.Add(CopyRow{.start_ns = 0, .end_ns = 1000, .bytes = 2000, .direction = "HtoD"});
  builder.Add(CopyRow{.bytes = 5000, .direction = "HtoD"});
  EXPECT_EQ(Cells(CopiesView(builder.Build()), {"direction", "calls", "bytes", "bytes_per_second"}),
            "HtoD,2,7000,2000000000\n");
}

TEST(MemoryView, PairsFreesByAddressInOrderOfTime) {
  TraceBuilder builder;
  builder.Add(AllocationRow{"free", 30, kNull, 0xa, {}, kNull, 0}).EndChunks();
  builder.Add(AllocationRow{"allocate", 0, 100, 0xa, "device", 0, 0});
  builder.Add(AllocationRow{"allocate", 20, 50, 0xb, "device", 0, 0});
  builder.Add(AllocationRow{"allocate", 40, 5, 0xa, "device", 0, 0});
  builder.Add(AllocationRow{"free", 50, kNull, 0xf, {}, kNull, 0});
  const Trace trace = builder.Build();
  const std::vector<std::string> columns = {"allocations", "frees", "peak_bytes", "live_bytes"};
  EXPECT_EQ(Cells(MemoryView(trace), columns), "3,1,150,55\n");
  EXPECT_THAT(MemoryView(trace).notes, ElementsAre(HasSubstr("1 free ")));
  EXPECT_EQ(Cells(MemoryView({trace, {.from_ns = 35, .devices = {0}}}), columns), "1,0,55,55\n");
}

TEST(DevicesView, OverlappingWorkOfAnyKindCountsOnce) {
  TraceBuilder builder;
  builder.Kernel("a", 0, 10).Kernel("b", 8, 20).Kernel("c", kNull, kNull);
  builder.Add(CopyRow{"c", kNull, 15, 25, 0}).Add(MemsetRow{"m", kNull, 30, 31, 0});
  builder.Add(GraphRow{"g", kNull, 40, 50, 0}).Add(CopyRow{"c", kNull, 0, 3, 1});
  EXPECT_EQ(Cells(DevicesView(builder.Build()),
                  {"device", "kernels", "copies", "memsets", "busy_ns", "span_ns", "untimed"}),
            "0,3,1,1,36,50,1\n1,0,1,0,3,3,0\n");
}

TEST(StreamsAndProcessesViews, NameTheirRows) {
  TraceBuilder builder;
  builder.Add(ProcessRow{.process = 0, .pid = 40, .rank = 3}).Add(StreamRow{0, 7, "main"});
  const Trace trace = builder.Kernel("a", 0, 10).Add(KernelRow{"b", 0, 5, 20, 0, 9, 0}).Build();
  EXPECT_EQ(Cells(StreamsView(trace), {"stream", "name", "busy_ns"}), "7,main,10\n9,,15\n");
  EXPECT_EQ(Cells(ProcessesView(trace), {"pid", "rank", "kernels", "busy_ns"}), "40,3,2,20\n");
}

TEST(RangesView, HoldsWorkByItsCallAndOnceForAName) {
  TraceBuilder builder;
  builder.Add(Range("step", 0, 100)).Add(Range("step", 10, 20)).Add(Range("open", 50, kNull));
  builder.Add(Launch("k", 15, 500, 501)).Add(Launch("k", 60, 501, 511));
  builder.Add(Launch("k", 100, 511, 611)).Add(Launch("other thread", 15, 0, 1000, 2));
  EXPECT_EQ(Cells(RangesView(builder.Build()), {"name", "calls", "total_ns", "gpu_ns", "unclosed"}),
            "step,2,110,11,0\nopen,1,,110,1\n");
}

TEST(LatencyAndQueuesViews, MeasureFromTheCallToTheStart) {
  TraceBuilder builder;
  builder.Add(Launch("k", 0, 10, 20)).Add(Launch("k", 1, 20, 30)).Add(Launch("k", 2, 30, 40));
  const Trace trace = builder.Add(Launch("k", 37, 40, 41)).Kernel("k", 50, 60).Build();
  EXPECT_EQ(Cells(LatencyView(trace), {"calls", "median_ns", "max_ns", "unknown"}), "4,10,28,1\n");
  EXPECT_EQ(Cells(QueuesView(trace), {"launches", "max_depth", "mean_depth"}), "4,3,1.5\n");
}

TEST(OverlapView, TellsWhatComputeHides) {
  TraceBuilder builder;
  builder.Kernel("gemm<ncclThing>", 0, 100)
      .Kernel("ncclDevKernel_AllReduce(ncclDevComm*)", 70, 110);
  builder.Add(CopyRow{"c", kNull, 105, 125, 0});
  EXPECT_EQ(Cells(OverlapView(builder.Build()), {"compute_ns", "comm_ns", "comm_exposed_ns",
                                                 "comm_hidden", "copy_ns", "copy_hidden"}),
            "100,40,10,0.75,20,0\n");
}

TEST(SamplesView, WeighsEachValueByHowLongItStood) {
  TraceBuilder builder;
  builder.Add(SampleRow{"power", 90, 200, "W", "nvml", 0})
      .Add(SampleRow{"power", 100, 900, "W", "nvml", 0});
  builder.Add(SampleRow{"power", 0, 100, "W", "nvml", 0})
      .Add(SampleRow{"power", 5, 7, "W", "nvml", 1});
  EXPECT_EQ(Cells(SamplesView(builder.Build()), {"device", "count", "min", "mean", "max"}),
            "0,3,100,110,900\n1,1,7,7,7\n");
}

TEST(MarksAndMigrationsViews, ListAndSum) {
  TraceBuilder builder;
  builder.Add(MarkRow{"b", 9}).Add(MarkRow{"a", 3}).Add(MigrationRow{"gpu_fault", 0, 5, kNull, 3});
  const Trace trace = builder.Add(MigrationRow{"gpu_fault", 6, 8, kNull, 4}).Build();
  EXPECT_EQ(Cells(MarksView(trace), {"name", "time_ns"}), "a,3\nb,9\n");
  EXPECT_EQ(Cells(MigrationsView(trace), {"count", "bytes", "faults", "total_ns"}), "2,,7,7\n");
}

TEST(DiagnosticsView, AddsUpRepeatsAndOtherViewsWarnOfThem) {
  TraceBuilder builder;
  builder.Add(DiagnosticRow{"info", "note", 1, "Fine."});
  for (int process : {0, 1})
    builder.Add(DiagnosticRow{"warning", "dropped", 5, "Lost. Do X.", process});
  const Trace trace = builder.Build();
  EXPECT_EQ(Cells(DiagnosticsView(trace), {"code", "count", "process"}), "dropped,10,\nnote,1,\n");
  EXPECT_THAT(FindView("api").Of(trace).notes, ElementsAre(HasSubstr("(dropped: 10): Lost.\n")));
}

Trace TwoRanks() {
  TraceBuilder builder;
  builder.Add(RunRow{.start_ns = 1000})
      .Add(Range("step 1", 1000, 1010))
      .Add(Range("step 10", 1010, 1020));
  builder.Add(ProcessRow{.process = 0, .pid = 40, .rank = 0})
      .Add(ProcessRow{.process = 1, .pid = 41, .rank = 1});
  builder.Add(Launch("void gemm<half>", 1005, 1100, 1200)).Add(Launch("relu", 1015, 1200, 1250));
  builder.Add(KernelRow{"far", 1005, 1300, 1310, 1, 9, 1, 1})
      .Add(CopyRow{"c", 1006, 1000, 1001, 0, 7, 0, 1});
  return builder.Add(CallRow{"stuck", 1001, kNull, "runtime", 0, 1}).Build();
}

TEST(Filter, EachKindSelectsItsRows) {
  const Trace trace = TwoRanks();
  const auto kernels = [&](const Filter& filter) {
    return Cells(KernelsView({trace, filter}), {"name"});
  };
  EXPECT_EQ(kernels({.from_ns = 200, .to_ns = 300}), "relu\n");
  EXPECT_EQ(kernels({.ranks = {1}}), "far\n");
  EXPECT_EQ(kernels({.pids = {41}}), "far\n");
  EXPECT_EQ(kernels({.devices = {1}}), "far\n");
  EXPECT_EQ(kernels({.streams = {7}, .kernels = {"l"}}), "void gemm<half>\nrelu\n");
  EXPECT_EQ(kernels({.kernels = {"g*half", "ar"}}), "void gemm<half>\nfar\n");
  EXPECT_EQ(kernels({.ranges = {"step 1"}}), "void gemm<half>\n");
  EXPECT_EQ(kernels({.ranges = {"step*"}}), "void gemm<half>\nrelu\n");
}

TEST(Filter, AWindowClipsBusyTimeAndKeepsWhatIsStillOpen) {
  const Trace trace = TwoRanks();
  const Selection window(trace, {.from_ns = 150, .to_ns = 210});
  EXPECT_EQ(Cells(DevicesView(window), {"kernels", "busy_ns"}), "2,60\n");
  EXPECT_EQ(Cells(ApiView(window), {"name"}), "stuck\n");
  EXPECT_EQ(Cells(KernelsByRangeView(window), {"range", "total_ns"}), "step 1,100\nstep 10,50\n");
  EXPECT_EQ(Cells(RangesView({trace, {.to_ns = 10}}), {"name", "gpu_ns"}), "step 1,101\n");
}

TEST(Filter, IsNeverSilentlyWithoutEffect) {
  const Trace trace = TwoRanks();
  EXPECT_THROW(FindView("api").CheckApplies({.streams = {7}}), UsageError);
  EXPECT_THROW(Selection(trace, {.ranks = {2}}), Error);
  EXPECT_THROW(Selection(trace, {.ranges = {"step"}}), Error);
  EXPECT_THAT(FindView("launches").Of({trace, {.devices = {5}}}).notes,
              ElementsAre(HasSubstr("nothing")));
}

TEST(Arrange, SortsWithNullsLastAndLimitsAStream) {
  int64_t made = 0;
  const auto numbers = [&] {
    return Table({{"total_ns", Unit::kDuration}}, [&](const RowVisitor& visit) {
      for (made = 0; made < 20'011; ++made) {
        if (!visit(std::array{made == 0 ? Value() : Value(made * 7919 % 20'011)})) return;
      }
    });
  };
  EXPECT_EQ(Cells(Arrange(numbers(), {"total", 2}), {"total_ns"}), "20010\n20009\n");
  EXPECT_EQ(Cells(Arrange(numbers(), {"total_ns:asc", 2}), {"total_ns"}), "1\n2\n");
  EXPECT_EQ(Cells(Arrange(numbers(), {.limit = 2}), {"total_ns"}), "\n7919\n");
  EXPECT_EQ(made, 1);
  EXPECT_THROW(Arrange(numbers(), {"calls"}), UsageError);
}

TEST(Selection, ALateWindowReadsOnlyTheEarlierChunksThatStayOpen) {
  TraceBuilder builder;
  for (const int64_t end_ns : {int64_t{5}, kNull, int64_t{7}, int64_t{200}}) {
    builder.Add(RangeRow{.name = "a", .start_ns = 0, .end_ns = 1});
    builder.Add(RangeRow{.name = "b", .start_ns = 2, .end_ns = end_ns}).EndChunks();
  }
  const store::Trace trace = builder.Build();
  const auto all = trace.chunks(RangeRow::kTable);
  EXPECT_THAT(Selection(trace, {.from_ns = 100}).Chunks(RangeRow::kTable),
              testing::ElementsAre(&all[1], &all[3]));
}

}  // namespace
}  // namespace wg::analysis
