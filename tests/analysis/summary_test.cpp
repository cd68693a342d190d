#include "analysis/summary/summary.h"

#include "analysis/cells.h"

namespace wg::analysis {
namespace {

using namespace store;
using testing::StartsWith;

void AddOrdinaryRun(RowSink& sink) {
  sink.Add(DeviceRow{0, "NVIDIA H200"});
  sink.Add(ProcessRow{.process = 0, .pid = 40, .name = "app", .ending = "exit"});
  for (int i = 0; i < 7; ++i) {
    sink.Add(Launch("kernel_" + std::to_string(i), 0, 100'000 * i, 100'000 * i + 1000 * (i + 1)));
    sink.Add(CallRow{"cudaLaunchKernel", 0, 5, "runtime", 0, 1});
  }
  sink.Add(CopyRow{.start_ns = 0, .end_ns = 2000, .device = 0, .bytes = 4096, .direction = "HtoD"});
  sink.Add(CostRow{0, "callbacks", 3, 4000, "Timed in a loop."});
  sink.Add(CostRow{0, "callbacks", 4, 6000, "Timed in a loop."});
  sink.Add(DiagnosticRow{"info", "no_nvml", 1, "No NVML. Install it."});
  sink.Add(DiagnosticRow{"warning", "dropped", 12, "Records were dropped. Do less."});
  sink.Add(RunRow{"", 0, 1'000'000, "./app --fast", "node1", "warpglass", 0});
}

TEST(ShortSummary, IsTheSameLiveAndFromTheFile) {
  RunTotals live;
  AddOrdinaryRun(live);
  EXPECT_EQ(
      Shown(ShortSummary(live)),
      "Duration  1.00 ms\n"
      "GPU 0     NVIDIA H200: busy 29.00 us, 2.9% of the duration (4.8% from first to last work)\n"
      "Recorded  7 kernels, 1 copy, 7 API calls\n"
      "Copies    HtoD 4.00 KiB at 2.05 GB/s\n"
      "Cost      profiling took about 10.00 us, 1.0% of the run\n"
      "kernel    calls    total     mean  share\n"
      "kernel_6      1  7.00 us  7.00 us  25.0%\n"
      "kernel_5      1  6.00 us  6.00 us  21.4%\n"
      "kernel_4      1  5.00 us  5.00 us  17.9%\n"
      "kernel_3      1  4.00 us  4.00 us  14.3%\n"
      "kernel_2      1  3.00 us  3.00 us  10.7%\n"
      "and 2 more\n"
      "Warning  Records were dropped. Do less. (dropped: 12)\n"
      "Note     No NVML.\n");
  TraceBuilder builder;
  AddOrdinaryRun(builder.sink());
  EXPECT_EQ(Shown(ShortSummary(TotalsOf(builder.Build()))), Shown(ShortSummary(live)));
}

TEST(Summary, GivesTheRunAndHowItsCostWasFound) {
  TraceBuilder builder;
  AddOrdinaryRun(builder.sink());
  const Report summary = Summary(builder.Add(WindowRow{kNull, 0, 1'000'000}).Build());
  EXPECT_THAT(Shown(summary), StartsWith("Command   ./app --fast\nHost      node1\n"));
  EXPECT_THAT(Shown(summary), HasSubstr("Timed in a loop."));
  EXPECT_EQ(Cells(summary, "overview", {"duration_ns", "busy_share", "cost_ns"}),
            "1000000,0.029,10000\n");
  EXPECT_EQ(Cells(summary, "costs", {"name", "count"}), "callbacks,7\n");
  EXPECT_EQ(Cells(summary, "windows", {"duration_ns"}), "1000000\n");
  EXPECT_EQ(Cells(summary, "ending", {"message"}), "");
}

TEST(Summary, SaysHowManyUnfinishedCallsItLeavesOut) {
  TraceBuilder builder;
  for (int64_t thread = 0; thread < 4100; ++thread)
    builder.Add(CallRow{"cudaDeviceSynchronize", 100, kNull, "runtime", 0, thread});
  const Trace trace = builder.Build();
  EXPECT_THAT(Summary(trace).notes, testing::Contains(HasSubstr("leaves out 4 calls")));
}

TEST(Summary, OpensWithAnAbnormalEnding) {
  TraceBuilder builder;
  builder.Add(RunRow{.start_ns = 0, .end_ns = 900, .signal = 9});
  builder.Add(ProcessRow{.process = 0, .pid = 40, .ending = "abrupt"}).Add(ThreadRow{0, 1, "main"});
  builder.Add(CallRow{"cudaDeviceSynchronize", 100, kNull, "runtime", 0, 1});
  builder.Add(DiagnosticRow{"error", "gpu_fault", 1, "An illegal address."});
  builder.Add(KernelRow{.name = "queued", .call_start_ns = 60, .untimed = "unfinished"});
  builder.Add(KernelRow{.name = "spin", .call_start_ns = 50, .untimed = "unfinished"});
  builder.Add(KernelRow{.name = "done", .call_start_ns = 40, .untimed = "lost"});
  const Trace trace = builder.Build();
  for (const Report& report : {Summary(trace), ShortSummary(TotalsOf(trace))}) {
    EXPECT_THAT(Shown(report), StartsWith("The command was killed by signal 9 (SIGKILL).\n"
                                          "Error: An illegal address.\n"));
    EXPECT_EQ(Cells(report, "unfinished_calls", {"name", "pid", "thread_name", "waited_ns"}),
              "cudaDeviceSynchronize,40,main,800\n");
    EXPECT_EQ(Cells(report, "unfinished_kernels", {"name"}), "spin\nqueued\n");
  }
}

TEST(Summary, SaysWhenThereWasNoWork) {
  EXPECT_EQ(Shown(Summary(TraceBuilder().Build())), "GPU  no GPU work was seen\n");
}

TEST(RunTotals, IgnoresOpenRowsAndKeepsNoBorrowedText) {
  RunTotals totals;
  uint64_t key = 0;
  totals.AddOpen(CallRow{"cudaDeviceSynchronize", 0}, key);
  totals.AddFinal(CallRow{"cudaDeviceSynchronize", 0, 9}, key);
  std::string name = "a";
  totals.Add(Launch(name, 0, 0, 1));
  name[0] = 'b';
  totals.Add(Launch(name, 0, 1, 3));
  EXPECT_EQ(totals.calls, 1);
  EXPECT_TRUE(totals.unfinished_calls.empty());
  EXPECT_THAT(Shown(ShortSummary(totals)), testing::ContainsRegex("b +1 +2 ns.*\na +1 +1 ns"));
}

TEST(RunTotals, SaysAboutOnceARowComesTooLate) {
  RunTotals totals;
  for (int64_t i = 0; i < 300'000; ++i) totals.Add(Launch("k", 0, 10 * i, 10 * i + 5));
  EXPECT_THAT(Shown(ShortSummary(totals)), HasSubstr("busy 1.50 ms"));
  totals.Add(Launch("k", 0, 0, 100'000));
  EXPECT_THAT(Shown(ShortSummary(totals)), HasSubstr("busy about 1.55 ms"));
}

}  // namespace
}  // namespace wg::analysis
