// A trace of a duty cycle says of its whole steps what a trace of the whole run says.
#include <set>

#include "analysis/diff/diff.h"
#include "analysis/in_stretches.h"
#include "analysis/machine.h"
#include "analysis/summary/summary.h"
#include "analysis/views/views.h"
#include "support/cut_into_windows.h"

namespace wg::analysis {
namespace {

using test::CutIntoWindows;

struct CutLoop {
  bool ranges = false, syncs = true;
  int64_t kernel_ns = 20 * kUs, host_ns = 30 * kUs, tail_ns = 0;
  int steps = 300;
};

// 27 kernels a step: `first`, six layers forward, `loss`, six backward and `last`.
Trace RunOfCutLoop(const CutLoop& loop) {
  Machine gpu;
  const auto launch = [&](std::string_view name) {
    gpu.Host(loop.host_ns);
    gpu.Kernel(name, loop.kernel_ns);
  };
  for (int step = 0; step < loop.steps; ++step) {
    const int64_t start_ns = gpu.now_ns;
    launch("first");
    for (int layer = 0; layer < 6; ++layer) launch("gemm"), launch("relu");
    launch("loss");
    for (int layer = 0; layer < 6; ++layer) launch("gemm back"), launch("relu back");
    launch("last");
    if (loop.syncs) gpu.Sync();
    gpu.Host(loop.tail_ns);
    if (loop.ranges) gpu.RangeSince("step", start_ns);
  }
  return gpu.Finish();
}

std::set<std::string> DistinctCells(const Table& table, const std::vector<std::string>& names) {
  std::istringstream text(Cells(table, names));
  std::set<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.insert(line);
  return lines;
}

// In windows of so many steps, from the run's tenth step on.
Trace InWindowsOf(const Trace& whole, double steps) {
  const auto step_ns = static_cast<int64_t>(Number(Explain(whole), "verdict", "step_ns"));
  const auto length_ns = static_cast<int64_t>(steps * static_cast<double>(step_ns));
  return CutIntoWindows(
      whole, test::WindowsOf(10 * kMs + 10 * step_ns + step_ns / 3,
                             Extent(whole).end_ns - 20 * step_ns, length_ns, 3 * length_ns));
}

TEST(CutSteps, AreLeftOutOfTheStepsTheVerdictAndTheSavings) {
  for (const CutLoop& loop :
       {CutLoop{},
        {.ranges = true},
        {.tail_ns = 3 * kMs},
        {.ranges = true, .tail_ns = 3 * kMs},
        {.kernel_ns = 60 * kUs, .tail_ns = kMs / 2},
        {.syncs = false, .kernel_ns = 5 * kUs, .host_ns = 10 * kUs},
        {.syncs = false, .kernel_ns = 200 * kUs, .host_ns = 10 * kUs},
        {.ranges = true, .syncs = false, .kernel_ns = 200 * kUs, .host_ns = 10 * kUs}}) {
    SCOPED_TRACE(testing::Message()
                 << loop.ranges << loop.syncs << " " << loop.kernel_ns << " " << loop.tail_ns);
    const Trace whole = RunOfCutLoop(loop);
    const Trace cut = InWindowsOf(whole, loop.kernel_ns > 100 * kUs ? 14.4 : 4.4);
    const Table steps = StepsView(cut);
    EXPECT_THAT(DistinctCells(steps, {"launches", "slow"}), testing::ElementsAre("27,false"));
    EXPECT_THAT(steps.notes, testing::Contains(HasSubstr("cut are left out")));
    const Report expected = Explain(whole), found = Explain(cut);
    EXPECT_GE(Number(found, "verdict", "steps"), 2 * Number(found, "observed", "windows"));
    EXPECT_EQ(Cells(found, "verdict", {"bound", "stalls", "steps_from"}),
              Cells(expected, "verdict", {"bound", "stalls", "steps_from"}));
    for (const char* column : {"step_ns", "baseline_step_ns", "busy_share"}) {
      EXPECT_NEAR(Number(found, "verdict", column) / Number(expected, "verdict", column), 1, 0.01)
          << column;
    }
    ASSERT_EQ(First(found, "advice", "kind"), First(expected, "advice", "kind"));
    if (!Cells(found, "advice", {"kind"}).empty()) {
      EXPECT_NEAR(Number(found, "advice", "step_share"), Number(expected, "advice", "step_share"),
                  0.04);
      EXPECT_THAT(Shown(found, 400), HasSubstr("in the observed steps"));
    }
    EXPECT_THAT(Cells(found, "verdict", {"text"}), Not(HasSubstr("warm")));
    ExpectSameRows(StepsTable(cut, TinyStretches(cut, 9)), steps);
  }
}

TEST(CutSteps, KeepTheirPhaseThoughNoKernelComesOnlyOnce) {
  Machine gpu;
  for (int step = 0; step < 400; ++step) {
    for (const char* name : {"a", "a", "b", "a", "b", "b", "c", "c"}) gpu.Kernel(name, 100 * kUs);
    gpu.Sync();
    gpu.Host(200 * kUs);
  }
  const Trace whole = gpu.Finish();
  std::set<std::string> ends = DistinctCells(StepsView(whole), {"start_ns", "end_ns"});
  const std::set<std::string> found =
      DistinctCells(StepsView(InWindowsOf(whole, 5.3)), {"start_ns", "end_ns"});
  EXPECT_GT(found.size(), 50);
  EXPECT_TRUE(std::ranges::includes(ends, found));
}

TEST(CutSteps, AreNotMistakenForTheirLayersIfTheWindowsAreTooShort) {
  for (const bool ranges : {false, true}) {
    const Trace cut = InWindowsOf(RunOfCutLoop({.ranges = ranges}), 0.45);
    const Table steps = StepsView(cut);
    EXPECT_TRUE(Cells(steps, {"step"}).empty()) << ranges;
    EXPECT_THAT(steps.notes, testing::Contains(HasSubstr("the windows were too short")));
    EXPECT_THAT(Cells(Explain(cut), "verdict", {"text"}), HasSubstr("No whole steps were found"));
  }
}

TEST(CutSteps, OneWindowInMidRunHasNoWarmUp) {
  Machine gpu;
  int64_t from_ns = 0;
  for (int step = 0; step < 60; ++step) {
    const int64_t start_ns = gpu.now_ns;
    if (step == 19) from_ns = gpu.now_ns - 500 * kUs;
    gpu.Kernel("work", kMs);
    gpu.Sync();
    if (step == 20) gpu.Host(5 * kMs);
    gpu.RangeSince("step", start_ns);
  }
  const Report report = Explain(CutIntoWindows(gpu.Finish(), {{from_ns, from_ns + 27'200 * kUs}}));
  EXPECT_EQ(Cells(report, "verdict", {"steps", "stalls"}), "20,1\n");
  EXPECT_THAT(Cells(report, "verdict", {"text"}), Not(HasSubstr("warm")));
}

TEST(CutSteps, AWindowThatOpensDuringASyncShowsNoIdleTime) {
  const Trace whole = RunOfCutLoop({.kernel_ns = kMs, .host_ns = 0});
  const Trace cut = InWindowsOf(whole, 4.4);
  EXPECT_GT(std::stod(Cells(DevicesView(cut), {"busy_share"})), 0.99);
}

TEST(CutRanges, AreLeftOutUnlessANameHasNoOthers) {
  Machine gpu;
  for (int step = 0; step < 100; ++step) {
    const int64_t start_ns = gpu.now_ns;
    for (int i = 0; i < 4; ++i) gpu.Kernel("work", 250 * kUs), gpu.Sync();
    gpu.RangeSince("step", start_ns);
  }
  gpu.RangeSince("epoch", 10 * kMs);
  const Trace cut =
      CutIntoWindows(gpu.Finish(), {{20'700 * kUs, 25'000 * kUs}, {51'800 * kUs, 56'100 * kUs}});
  EXPECT_EQ(Cells(RangesView(cut), {"name", "calls", "kernels", "cut", "unclosed"}),
            "epoch,1,33,1,0\nstep,6,24,4,0\n");
  EXPECT_THAT(FindView("kernels").Of(cut).notes,
              testing::Contains(HasSubstr("capture was on for 8.60 ms of ")));
  EXPECT_THAT(Shown(Summary(cut)), testing::ContainsRegex("ms observed of 1.* ms, in 2 windows"));
}

TEST(CutSteps, CompareWithThoseOfAWholeTrace) {
  for (const bool ranges : {false, true}) {
    const Trace whole = RunOfCutLoop({.ranges = ranges});
    const Trace same = InWindowsOf(whole, 5.4);
    const Trace slower = InWindowsOf(RunOfCutLoop({.ranges = ranges, .host_ns = 60 * kUs}), 5.4);
    const Diff diff = Compare(whole, same, {.fail_above = 0.02});
    EXPECT_EQ(Cells(diff.report, "gate", {"failed", "by_step"}), "false,true\n");
    EXPECT_TRUE(Compare(whole, slower, {.fail_above = 0.1}).failed);
    EXPECT_THAT(Compare(whole, same, {.fail_above = 0.1, .whole_run = true}).verdict,
                HasSubstr("cannot be judged"));
  }
}

}  // namespace
}  // namespace wg::analysis
