#include <gmock/gmock.h>

#include "record/script.h"

namespace wg::record {
namespace {

using namespace store;
using enum wire::Role;
using test::kStart;
using test::Recorded;
using test::Script;
using testing::ElementsAre;
using testing::Pair;

constexpr uint32_t kThread = Script::kThread;

TEST(Assembler, ImpossibleStampsAreLeftOutAndCounted) {
  constexpr uint64_t kHuge = uint64_t{1} << 63;
  Script script;
  for (uint32_t i = 1; i <= 5; ++i) script.Launch(i, 100 * i);
  script.Stamped(1, 0, 0)
      .Stamped(2, kHuge, kHuge)
      .Stamped(3, 0, kStart + 900)
      .Ran(4, 900, 800)
      .Ran(5, 900, 950);
  const Recorded run = script.End();
  EXPECT_EQ(run.TimedKernels(), 1);
  EXPECT_EQ(run.UntimedKernels(), 4);
  EXPECT_THAT(run.Diagnostics(), ElementsAre(Pair("invalid_times", 4)));
}

TEST(Assembler, AKernelThatSeemsToStartBeforeItsLaunchIsMoved) {
  const Recorded run = Script().Launch(1, 1000).Ran(1, 900, 950).End();
  const KernelRow kernel = run.All<KernelRow>().at(0);
  EXPECT_EQ(kernel.start_ns, kStart + 1000);
  EXPECT_EQ(kernel.end_ns, kStart + 1050);
  EXPECT_THAT(run.Diagnostics(), ElementsAre(Pair("start_before_call", 1)));
}

TEST(Assembler, AStepOfTheWallClockMovesNothing) {
  const Recorded run =
      Script().Launch(1, 100).Wait(1000, -3600 * os::kSecondNs).Ran(1, 200, 300).End();
  EXPECT_EQ(run.All<KernelRow>().at(0).start_ns, kStart + 200);
  EXPECT_THAT(run.Diagnostics(), ElementsAre(Pair("wall_clock_stepped", 1)));
}

TEST(Assembler, ALongLaunchIsWrittenOpenAndThenAmended) {
  EXPECT_EQ(Script().Launch(1, 100).Wait(2 * os::kSecondNs).Cut().UntimedKernels(), 1);
  const Recorded run = Script()
                           .Launch(1, 100)
                           .Wait(2 * os::kSecondNs)
                           .Wait(3600 * os::kSecondNs)
                           .Ran(1, 200, 3600 * os::kSecondNs)
                           .End();
  EXPECT_EQ(run.trace.RowCount(TableId::kernels), 1U);
  EXPECT_EQ(run.All<KernelRow>().at(0).call_start_ns, kStart + 100);
  EXPECT_EQ(run.Complaints(), "");
}

TEST(Assembler, ASyncTellsLostTimesFromUnfinishedKernels) {
  const Recorded run = Script().Launch(1, 100).Call(kStreamSync, 2, 200).Launch(3, 300).End();
  const auto kernels = run.All<KernelRow>();
  EXPECT_EQ(kernels.at(0).untimed.view, "lost");
  EXPECT_EQ(kernels.at(1).untimed.view, "unfinished");
}

TEST(Assembler, TheJoinWaitsABoundedTime) {
  Script script;
  script.Launch(1, 100).Call(kStreamSync, 2, 200).Wait(2 * os::kSecondNs).Wait(11 * os::kSecondNs);
  EXPECT_EQ(script.Cut().Diagnostics()["untimed"], 1);
}

TEST(Assembler, ACallIsKeptForItsResultOnlyWhileALaunchIsAheadOfIt) {
  for (const bool behind_launch : {true, false}) {
    Script script;
    if (behind_launch) script.Launch(1, 100);
    script.Call(kWork, 2, 200, {});
    for (int i = 0; i < 10; ++i) script.Wait(60 * os::kSecondNs);
    script.Send(wire::kResultsLane, wire::Copy{.work = {kStart + 300, kStart + 400, 2}});
    EXPECT_EQ(script.End().All<CopyRow>().at(0).call_start_ns,
              behind_launch ? kStart + 200 : kNull);
  }
}

TEST(Assembler, FailedAndCapturedLaunchesAreNoKernels) {
  const Recorded run =
      Script().Call(kLaunch, 1, 100, {.result = 9}).Call(kLaunch, 2, 200, {.captured = 1}).End();
  EXPECT_EQ(run.trace.RowCount(TableId::kernels), 0U);
  EXPECT_EQ(run.All<CallRow>().at(0).result, 9);
}

TEST(Assembler, CorrelationsGoOnPastThirtyTwoBits) {
  const Recorded run = Script()
                           .Launch(0xffffffff, 100)
                           .Launch(1, 200)
                           .Ran(0xffffffff, 300, 310)
                           .Ran(1, 320, 330)
                           .End();
  const auto kernels = run.All<KernelRow>();
  EXPECT_EQ(kernels.at(1).correlation, kernels.at(0).correlation + 2);
  EXPECT_EQ(kernels.at(0).call_start_ns, kStart + 100);
  EXPECT_EQ(kernels.at(1).call_start_ns, kStart + 200);
}

TEST(Assembler, WorkWithNoCallIsKeptUnlessItIsOutsideAWindow) {
  EXPECT_THAT(Script().Ran(1, 100, 200).End().Diagnostics(),
              ElementsAre(Pair("work_without_call", 1)));
  EXPECT_EQ(Script({.gate_moves = true}).Ran(1, 100, 200).End().TimedKernels(), 0);
}

// Three launches of graph 5 are queued. Each has one pass of its loop, at 1000, 2000 and 3000.
Script& LoopLaunches(Script& script, bool with_marks, uint64_t apart_ns) {
  for (uint32_t i = 1; i <= 3; ++i) {
    const uint64_t at = kStart + 100 + (i - 1) * apart_ns;
    script
        .Send(kThread,
              wire::Enter{
                  .api = wire::Api::kDriver, .role = kGraphLaunch, .ticks = at, .correlation = i})
        .Send(kThread,
              wire::LaunchTraits{
                  .graph = 5, .has_conditional_nodes = true, .gets_end_mark = with_marks})
        .Send(kThread, wire::Exit{.ticks = at + 10});
  }
  for (const uint64_t at : {kStart + 3000, kStart + 1000, kStart + 2000}) {
    script.Send(wire::kResultsLane,
                wire::Kernel{.name = 1, .work = {at, at + 100, 0, 9, 5, 1, wire::Api::kDriver}});
  }
  return script;
}

std::vector<int64_t> Launches(const Recorded& run) {
  std::vector<int64_t> correlations;
  for (const KernelRow& kernel : run.All<KernelRow>()) correlations.push_back(kernel.correlation);
  return correlations;
}

TEST(Assembler, ALoopsBodyIsTiedToTheLaunchThatRanAtTheTime) {
  Script marked, unmarked, endless;
  LoopLaunches(marked, true, 20);
  for (const uint32_t i : {1, 2, 3}) {
    marked.Send(wire::kResultsLane,
                wire::EndMark{.correlation = i, .ticks = kStart + uint64_t{1000} * i + 200});
  }
  EXPECT_THAT(Launches(marked.End()), ElementsAre(3, 1, 2));
  EXPECT_THAT(Launches(LoopLaunches(unmarked, false, 1200).End()), ElementsAre(3, 1, 2));
  // With no mark in sight, the first launch is still running.
  EXPECT_THAT(Launches(LoopLaunches(endless, true, 20).Wait(2 * os::kSecondNs).Cut()),
              ElementsAre(1, 1, 1));
}

TEST(Assembler, AProcessThatEndsWhileUnobservedIsSoToItsEnd) {
  const Recorded run =
      Script()
          .Send(wire::kDefinitionsLane,
                wire::Unobserved{.reason = wire::Blindness::kNoCupti, .ticks = kStart + 50})
          .Wait(os::kSecondNs)
          .End();
  const UnobservedRow row = run.All<UnobservedRow>().at(0);
  EXPECT_EQ(row.reason.view, "no CUPTI");
  EXPECT_EQ(row.start_ns, kStart + 50);
  EXPECT_GE(row.end_ns, kStart + os::kSecondNs);
}

TEST(Assembler, AWaitIsTiedToTheRecordBeforeItInAnyThread) {
  Script script;
  script.Call(kStreamWait, 2, 200, {.stream = 8, .object = 0xe});
  for (const uint32_t i : {1, 3})
    script.Call(kEventRecord, i, 100 * i, {.stream = 7, .object = 0xe}, kThread + 1);
  const Recorded run = script.End();
  const SyncRow wait = run.All<SyncRow>().at(1);
  EXPECT_EQ(wait.kind.view, "wait");
  EXPECT_EQ(wait.record_correlation, 1);
}

TEST(Assembler, ADeviceClockIsPlacedBetweenItsBounds) {
  constexpr uint64_t kDevice = uint64_t{5} << 61;
  const auto reading = [](uint64_t device_ns, uint64_t earliest, uint64_t latest) {
    return wire::DeviceClock{.device = 1,
                             .device_ns = kDevice + device_ns,
                             .earliest_ticks = kStart + earliest,
                             .latest_ticks = kStart + latest};
  };
  Script script;
  script.Send(wire::kResultsLane, reading(100, 50, 150))
      .Send(wire::kResultsLane, reading(200, 195, 900));
  const Recorded run = script.Stamped(1, kDevice + 300, kDevice + 400, wire::Api::kOpenCl).End();
  EXPECT_EQ(run.All<KernelRow>().at(0).start_ns, kStart + 295);
  EXPECT_EQ(run.All<KernelRow>().at(0).end_ns, kStart + 395);
}

TEST(Assembler, AGapNeverPairsTheWrongEnds) {
  Script script;
  script.Send(kThread, wire::Push{.window = 1, .ticks = kStart + 10}, "before");
  script.Send(kThread, wire::Pop{.window = 1, .ticks = kStart + 20}, {}, true);
  const Recorded run = script.End();
  EXPECT_EQ(run.All<RangeRow>().at(0).end_ns, kNull);
  EXPECT_EQ(run.Complaints(), "");
}

TEST(Assembler, ARangeMayEndInAThreadThatIsReadFirst) {
  Script script;
  script.Send(kThread, wire::RangeEnd{.window = 1, .ticks = kStart + 20, .id = 5}).Wait(1000);
  script.Send(kThread + 1, wire::RangeStart{.window = 1, .ticks = kStart + 10, .id = 5}, "request");
  const Recorded run = script.Send(kThread, wire::Pop{.window = 1}).End();
  const RangeRow range = run.All<RangeRow>().at(0);
  EXPECT_EQ(std::tuple(range.end_ns, range.thread, range.end_thread),
            std::tuple(kStart + 20, kThread + 1, kThread));
  EXPECT_THAT(run.Diagnostics(), ElementsAre(Pair("range_not_open", 1)));
}

TEST(Assembler, PushesWithNoPopsAreBounded) {
  Script script;
  for (int i = 0; i < 5000; ++i)
    script.Send(kThread, wire::Push{.window = 1, .ticks = kStart}, "leak");
  const Recorded run = script.End();
  EXPECT_EQ(run.trace.RowCount(TableId::ranges), 5000U);
  EXPECT_EQ(run.Diagnostics()["too_many_ranges"], 2048);
}

TEST(Assembler, ThreadsThatLaunchSideBySidePayOnce) {
  const auto cost_ns = [](bool side_by_side) {
    Script script;
    for (uint32_t i = 0; i < 1000; ++i) {
      script.Call(kLaunch, i, side_by_side ? i / 2 * 10 : i * 10, {}, kThread + i % 2);
    }
    return script.Wait(1000).End().Named<CostRow>("launches").at(0).total_ns;
  };
  EXPECT_EQ(cost_ns(false), 2 * cost_ns(true));
}

TEST(DeviceRegistry, OneGpuHasOneNumberWhateverEachProcessCallsIt) {
  test::TraceBuilder builder;
  DeviceRegistry devices(builder.sink(), "host");
  using namespace std::string_view_literals;
  devices.Add(nvidia::Gpu{.index = 0, .uuid = "GPU-a"}, "580");
  devices.Add(nvidia::Gpu{.index = 1, .uuid = "GPU-b"}, "580");
  EXPECT_EQ(devices.Add(wire::kCudaDriver, wire::Device{.device = 1}, "H200\0GPU-b\0CUDA 13.0"sv),
            1);
  EXPECT_EQ(devices.Add(wire::kCudaDriver, wire::Device{.device = 2}, "H200\0GPU-a\0CUDA 13.0"sv),
            0);
  EXPECT_EQ(
      devices.Add(wire::kCudaDriver, wire::Device{.device = 1}, "H200 slice\0MIG-c\0CUDA 13.0"sv),
      2);
  EXPECT_EQ(builder.Build().RowCount(TableId::devices), 3U);
}

}  // namespace
}  // namespace wg::record
