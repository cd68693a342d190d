// Time in which the GPU's work could not be seen is not idle time.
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
    EXPECT_THAT(Cells(report, "time", {"part", "total_ns"}), HasSubstr("unobserved,320000000\n"));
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

}  // namespace
}  // namespace wg::analysis
