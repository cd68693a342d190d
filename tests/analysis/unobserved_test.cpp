// Time in which the GPU's work could not be seen is not idle time.
#include <fmt/core.h>

#include "analysis/explain/explain.h"
#include "analysis/machine.h"
#include "analysis/summary/summary.h"
#include "analysis/views/views.h"

namespace wg::analysis {
namespace {

enum class Hidden : uint8_t { kByWindows, kByOwnWindows, kByOtherProfiler };

// A GPU-bound loop, of which five stretches of 20 ms are seen, 80 ms apart.
Trace PartlySeenLoop(Hidden how) {
  Machine gpu;
  for (int stretch = 0; stretch < 5; ++stretch) {
    const int64_t start_ns = gpu.now_ns;
    for (int i = 0; i < 10; ++i) {
      gpu.Kernel("first", kMs);
      gpu.Kernel("second", kMs);
    }
    gpu.Sync();
    if (how == Hidden::kByOtherProfiler) {
      gpu.builder.Add(store::UnobservedRow{0, gpu.now_ns, gpu.now_ns + 80 * kMs, "other profiler"});
    } else {
      gpu.builder.Add(
          store::WindowRow{how == Hidden::kByWindows ? kNull : 0, start_ns, gpu.now_ns});
    }
    gpu.Host(80 * kMs);
  }
  return gpu.Finish();
}

TEST(UnobservedTime, IsInNoShareCauseStepOrAdvice) {
  for (const Hidden how : {Hidden::kByWindows, Hidden::kByOwnWindows, Hidden::kByOtherProfiler}) {
    SCOPED_TRACE(static_cast<int>(how));
    const Trace trace = PartlySeenLoop(how);
    const Report report = Explain(trace);
    EXPECT_EQ(Cells(report, "verdict", {"bound"}), "gpu\n");
    EXPECT_GT(std::stod(Cells(report, "verdict", {"busy_share"})), 0.99);
    // Besides the 320 ms between the stretches: 80 ms after them, and the run's ends without
    // windows.
    const int64_t missed_ns = std::stol(Cells(report, "observed", {"unobserved_ns"}));
    EXPECT_NEAR(missed_ns, (how == Hidden::kByOtherProfiler ? 400 : 411) * kMs, 10 * kUs);
    EXPECT_THAT(Cells(report, "time", {"part", "total_ns", "share"}),
                HasSubstr(fmt::format("unobserved,{},\n", missed_ns)));
    EXPECT_EQ(Cells(Summary(trace), "observed", {"observed_ns"}),
              Cells(report, "observed", {"observed_ns"}));
    EXPECT_EQ(Cells(report, "advice", {"kind"}), "");
    EXPECT_EQ(Cells(report, "slow_steps", {"step"}), "");
    EXPECT_THAT(Cells(IdleView(trace), {"cause"}) + Cells(GapsView(trace), {"cause"}),
                testing::AllOf(Not(HasSubstr("unknown")), Not(HasSubstr("unobserved"))));
    for (const Table& table : {DevicesView(trace), StreamsView(trace)}) {
      EXPECT_EQ(Cells(table, {"unobserved_ns"}), "320000000\n");
      EXPECT_GT(std::stod(Cells(table, {"busy_share"})), 0.99);
    }
    EXPECT_GT(std::stod(Cells(Summary(trace), "overview", {"busy_share"})), 0.89);
  }
}

TEST(UnobservedTime, LastsUntilTheWorkThatWasLaunchedInItHasRun) {
  for (const bool syncs_first : {false, true}) {
    TraceBuilder builder;
    builder.Add(store::WindowRow{kNull, 0, 10 * kMs})
        .Add(store::WindowRow{kNull, 20 * kMs, 60 * kMs});
    builder.Add(Launch("a", 0, 0, 10 * kMs));
    if (syncs_first)
      builder.Add(
          store::SyncRow{.kind = "device", .start_ns = 21 * kMs, .end_ns = 50 * kMs, .process = 0});
    const Trace trace =
        builder.Add(Launch("a", (syncs_first ? 50 : 21) * kMs, 50 * kMs, 60 * kMs)).Build();
    EXPECT_EQ(Cells(DevicesView(trace), {"unobserved_ns", "busy_share"}), "40000000,1\n");
    EXPECT_EQ(Cells(IdleView(trace), {"cause"}), "");
  }
}

TEST(UnobservedTime, OfOneProcessHidesOnlyTheDevicesThatItUses) {
  const Trace trace =
      TraceBuilder()
          .Kernel("a", 0, 10)
          .Kernel("a", 90, 100)
          .Add(store::KernelRow{.start_ns = 0, .end_ns = 10, .device = 1, .process = 1})
          .Add(store::KernelRow{.start_ns = 0, .end_ns = 10, .device = 0, .process = 2})
          .Add(store::UnobservedRow{1, 10, 90, "other profiler"})
          .Add(store::UnobservedRow{2, 5, 30, "other profiler"})
          .Build();
  EXPECT_EQ(Cells(DevicesView(trace), {"unobserved_ns", "busy_share"}), "20,0.25\n0,1\n");
}

// The same loop, with a needless sync, in the only window of a short run and of a long one.
TEST(UnobservedTime, DoesNotDiluteSavingsOrCosts) {
  const auto run = [](int64_t unobserved_ns) {
    Machine gpu;
    gpu.builder.Add(store::ProcessRow{.process = 0, .start_ns = 0});
    for (int window = 0; window < 2; ++window) {
      gpu.Host(unobserved_ns);
      const int64_t start_ns = gpu.now_ns;
      for (int i = 0; i < 100; ++i) gpu.Host(80 * kUs), gpu.Kernel("work", 100 * kUs), gpu.Sync();
      gpu.builder.Add(store::WindowRow{kNull, start_ns, gpu.now_ns});
    }
    // As after `--last`, the costs are of more calls than the trace holds.
    gpu.builder.Add(store::CostRow{0, "start-up", 1, 5 * kMs});
    gpu.builder.Add(store::CostRow{0, "launches", 4000, 4 * kMs});
    return gpu.Finish();
  };
  const Trace brief = run(kMs), lengthy = run(10'000 * kMs);
  const auto advice = [](const Trace& trace) {
    return Cells(Explain(trace), "advice", {"kind", "saving_ns", "saving_share", "span_share"});
  };
  EXPECT_THAT(advice(brief), testing::StartsWith("needless_sync,"));
  EXPECT_EQ(advice(lengthy), advice(brief));
  EXPECT_THAT(Shown(Explain(lengthy), 400), testing::ContainsRegex("4.% of the observed time"));
  EXPECT_LT(std::stol(Cells(Explain(lengthy), "verdict", {"profiler_ns"})), kMs);
  EXPECT_EQ(Cells(Summary(lengthy), "observed", {"cost_ns"}), "400000\n");
  EXPECT_EQ(Cells(QueuesView(lengthy), {"mean_depth"}), Cells(QueuesView(brief), {"mean_depth"}));
}

TEST(UnobservedTime, GetsNoShareInTheShortSummaryUntilItIsMeasured) {
  const Trace trace = PartlySeenLoop(Hidden::kByWindows);
  RunTotals live;
  store::ForEachTable([&]<class Row>(const Row&) {
    store::Scan<Row>(trace, store::kAllColumns, [&](const Row& row) { live.Add(row); });
  });
  EXPECT_THAT(Shown(ShortSummary(live)), HasSubstr("busy 100.00 ms\n"));
  live.Measure(trace);
  EXPECT_THAT(Shown(ShortSummary(live)),
              testing::ContainsRegex("busy 100.00 ms, 99..% of the observed time"));
}

TEST(UnobservedTime, IsWhereTheTimesOfWorkWereLost) {
  TraceBuilder builder;
  for (int64_t i = 0; i < 20; ++i) {
    store::KernelRow kernel = Launch("gemm", i * kMs, i * kMs + 5 * kUs, (i + 1) * kMs);
    if (i >= 5 && i < 17) kernel.start_ns = kernel.end_ns = kNull;
    builder.Add(kernel);
  }
  const Trace trace = builder.Build();
  EXPECT_EQ(Cells(DevicesView(trace), {"unobserved_ns"}), "12005000\n");
  EXPECT_EQ(Cells(Explain(trace), "verdict", {"bound"}), "gpu\n");
}

TEST(UnobservedTime, MakesNoStepTypicalOrSlow) {
  Machine gpu;
  for (int step = 0; step < 30; ++step) {
    const int64_t start_ns = gpu.now_ns;
    if (step >= 5 && step < 25) {
      gpu.Host(kMs);
      gpu.builder.Add(store::UnobservedRow{0, start_ns, gpu.now_ns, "other profiler"});
    } else {
      gpu.Kernel("work", kMs);
      gpu.Sync();
    }
    gpu.RangeSince("step", start_ns);
  }
  const Report report = Explain(gpu.Finish());
  EXPECT_THAT(Cells(report, "verdict", {"text"}), HasSubstr("across 10 steps of about 1.01 ms"));
  EXPECT_EQ(Cells(report, "slow_steps", {"step"}), "");
}

TEST(UnobservedTime, GivesNoWeightToASample) {
  TraceBuilder builder;
  builder.Add(store::WindowRow{kNull, 0, 20}).Add(store::WindowRow{kNull, 1000, 1020});
  for (const auto& [time_ns, value] : {std::pair(0, 1.0), {10, 5.0}, {1000, 3.0}, {1020, 3.0}}) {
    builder.Add(
        store::SampleRow{.name = "loss", .time_ns = time_ns, .value = value, .source = "user"});
  }
  for (const auto& [time_ns, value] :
       {std::pair(0, 1.0), {10, store::kNullReal}, {1000, 3.0}, {1010, 3.0}}) {
    builder.Add(
        store::SampleRow{.name = "sm", .time_ns = time_ns, .value = value, .source = "counters"});
  }
  EXPECT_EQ(Cells(SamplesView(builder.Build()), {"name", "mean"}), "sm,2\nloss,3\n");
}

}  // namespace
}  // namespace wg::analysis
