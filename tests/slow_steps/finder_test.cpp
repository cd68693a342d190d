// Slow steps in built traces that grow as a recording does, on a clock of their own.
#include <gmock/gmock.h>

#include <functional>

#include "analysis/cells.h"
#include "analysis/stalls/slow_step_finder.h"
#include "analysis/views/views.h"
#include "record/dumps/recent_stretches.h"
#include "store/writer.h"

namespace wg::analysis {
namespace {

using namespace store;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::StartsWith;

constexpr int64_t kMs = 1'000'000;

// A job whose steps take 10 ms: 1 ms of host work, then two kernels and a sync.
class GrowingJob {
 public:
  explicit GrowingJob(int64_t keep_ns = 0, int64_t ranks = 1)
      : ranks_(ranks), stretches_(keep_ns), finder_(3, keep_ns == 0 ? model::kNever : keep_ns / 2) {
    writer.Add(RunRow{.start_ns = 0});
    for (int64_t rank = 0; rank < ranks; ++rank) {
      writer.Add(ProcessRow{.process = rank, .pid = 100 + rank, .rank = ranks > 1 ? rank : kNull});
      writer.Add(StackRow{.process = rank,
                          .stack = 1,
                          .function = "load",
                          .file = "train.py",
                          .line = 41,
                          .language = "python",
                          .own = 1});
    }
  }

  void Steps(int count) {
    for (int i = 0; i < count; ++i) Step(0);
  }

  // The last rank's host sleeps for `stall_ns`, and the others wait for it in their last kernel.
  void Step(int64_t stall_ns) {
    const int64_t start_ns = now_ns;
    const std::string name = "step " + std::to_string(++steps_);
    std::vector<uint64_t> keys(ranks_);
    const auto range = [&](int64_t rank, int64_t end_ns) {
      return RangeRow{name, start_ns, end_ns, rank, 1, kNull, "range"};
    };
    for (int64_t rank = 0; rank < ranks_ && has_ranges && stall_ns > 0; ++rank)
      writer.AddOpen(range(rank, kNull), keys[rank]);
    Sleep(stall_ns);
    now_ns += 10 * kMs;
    for (int64_t rank = 0; rank < ranks_; ++rank) {
      const int64_t launch_ns = start_ns + kMs + (rank + 1 == ranks_ ? stall_ns : 0);
      Launch(rank, "forward", launch_ns, launch_ns + 10'000, launch_ns + 4 * kMs);
      Launch(rank, ranks_ > 1 ? "ncclDevKernel_AllReduce_Sum_f32_RING_LL" : "update",
             launch_ns + 10'000, launch_ns + 4 * kMs, now_ns - 10'000);
      writer.Add(CallRow{"cudaDeviceSynchronize", launch_ns + 20'000, now_ns, "runtime", rank, 1,
                         ++correlation_, 0, 0, kNull, "device sync"});
      if (has_ranges) writer.AddFinal(range(rank, now_ns), keys[rank]);
    }
    MaybeLook();
  }

  void Sleep(int64_t time_ns) {
    for (const int64_t end_ns = now_ns + time_ns; now_ns < end_ns; MaybeLook()) {
      const int64_t from_ns = std::exchange(now_ns, std::min(end_ns, now_ns + 200 * kMs));
      writer.Add(CpuSampleRow{"blocked", from_ns, now_ns, ranks_ - 1, 1, 1, "sleep"});
    }
  }

  // What was found in the whole run, a line each.
  std::vector<std::string> End() {
    Look(true);
    return found;
  }

  const SlowStepFinder& finder() const { return finder_; }

  os::File file = os::File::CreateInMemory("growing.wg");
  Writer writer{file.Duplicate()};
  int64_t now_ns = 0;
  int64_t look_period_ns = 400 * kMs;
  bool has_ranges = false;
  int64_t launch_stack = kNull;
  std::vector<std::string> found;
  std::function<void(const record::RecentStretches::Stretch&, const SlowStep&)> on_found;

 private:
  void Launch(int64_t rank, const char* name, int64_t call_ns, int64_t start_ns, int64_t end_ns) {
    writer.Add(CallRow{"cudaLaunchKernel", call_ns, call_ns + 5'000, "runtime", rank, 1,
                       ++correlation_, 0, 0, launch_stack, "launch"});
    writer.Add(KernelRow{name, call_ns, start_ns, end_ns, rank, 7, rank, 1, "cudaLaunchKernel",
                         correlation_});
  }

  void MaybeLook() {
    if (now_ns - stretches_reached_ns_ >= look_period_ns) Look(false);
  }

  void Look(bool is_last) {
    stretches_reached_ns_ = now_ns;
    writer.Flush();
    stretches_.Follow(file, kNull);
    while (stretches_.reached_ns() < now_ns + is_last) {
      const auto stretch = stretches_.Next(now_ns + is_last, 0);
      if (!stretch) continue;
      for (const SlowStep& slow : finder_.Find(stretch->trace, {stretch->from_ns, stretch->to_ns},
                                               is_last && stretch->to_ns > now_ns)) {
        found.push_back(slow.words.what + " " + slow.words.why);
        if (on_found) on_found(*stretch, slow);
      }
    }
  }

  int64_t ranks_;
  int64_t steps_ = 0, correlation_ = 0, stretches_reached_ns_ = 0;
  record::RecentStretches stretches_;
  SlowStepFinder finder_;
};

TEST(SlowSteps, AStallIsNamedAtItsLineAndTheStepsViewAgrees) {
  GrowingJob job;
  job.on_found = [](const auto& stretch, const SlowStep& slow) {
    EXPECT_THAT(Cells(StepsView(stretch.trace), {"step", "slow", "difference"}),
                HasSubstr("\n" + std::to_string(slow.words.step) +
                          ",true,51.00 ms more idle time from host work at train.py:41\n"));
  };
  job.Steps(300);
  job.Step(50 * kMs);
  job.Steps(100);
  EXPECT_THAT(
      job.End(),
      ElementsAre("a step took 60.00 ms, 6.0 times the usual 10.00 ms, 3.00 s into the run. "
                  "It had 51.00 ms more idle time from host work at train.py:41."));
}

TEST(SlowSteps, AShortStallGetsItsLineToo) {
  GrowingJob job;
  // The host's usual work between two steps is sampled at another line.
  job.writer.Add(StackRow{0, 2, kNull, "log", "train.py", 7, {}, "python", 1});
  const auto usual_steps = [&](int count) {
    for (int i = 0; i < count; ++i) {
      const int64_t taken_ns = job.now_ns + kMs / 2;
      job.writer.Add(CpuSampleRow{"running", taken_ns - 10 * kMs, taken_ns, 0, 1, 2});
      job.Steps(1);
    }
  };
  usual_steps(100);
  job.Step(25 * kMs);
  job.Steps(1);
  usual_steps(10);
  EXPECT_THAT(job.End(), ElementsAre(testing::EndsWith("train.py:41.")));
}

TEST(SlowSteps, AStallFarBeyondTheCostOfDetailCountsInAStepWithDetail) {
  GrowingJob job;
  job.writer.Add(CostRow{0, "stacks", 2, 6 * kMs});
  for (const int64_t stall_ns : {25 * kMs, 100 * kMs}) {
    job.Steps(100);
    job.writer.Add(DetailRow{0, job.now_ns, job.now_ns + stall_ns});
    job.Step(stall_ns);
  }
  job.Steps(10);
  EXPECT_THAT(job.End(), ElementsAre(StartsWith("a step took 110.00 ms")));
}

TEST(SlowSteps, WithNoRangesWhatComesRoundRegularlyIsPartOfALongerStep) {
  for (const bool has_ranges : {false, true}) {
    GrowingJob job;
    job.has_ranges = has_ranges;
    for (int round = 0; round < 20; ++round) {
      job.Steps(11);
      job.Step(50 * kMs);
    }
    EXPECT_EQ(job.End().empty(), !has_ranges);
    EXPECT_EQ(job.finder().regular_steps() > 0, !has_ranges);
  }
}

TEST(SlowSteps, EachIsFoundOnceWhereverTheLooksFall) {
  for (const bool has_ranges : {false, true}) {
    for (const int64_t keep_ns : {int64_t{0}, 1000 * kMs}) {
      GrowingJob job(keep_ns);
      job.has_ranges = has_ranges;
      job.look_period_ns = 170 * kMs;
      job.Steps(100);
      for (int i = 0; i < 25; ++i) {
        job.Step(50 * kMs);
        job.Steps(7 + i);
      }
      EXPECT_THAT(job.End(), SizeIs(25)) << has_ranges << " " << keep_ns;
    }
  }
}

TEST(SlowSteps, WarmUpAndStepsUnderTheFactorAreNone) {
  GrowingJob job;
  job.Step(500 * kMs);
  job.Steps(10);
  job.Step(100 * kMs);
  job.Steps(100);
  job.Step(15 * kMs);
  job.Steps(100);
  EXPECT_THAT(job.End(), IsEmpty());
  EXPECT_TRUE(job.finder().has_judged());
}

TEST(SlowSteps, WhatTheProfilerSlowedIsNone) {
  GrowingJob job;
  job.Steps(100);
  job.writer.Add(OverheadRow{"CUPTI set-up", job.now_ns, job.now_ns + 50 * kMs, 0, 1});
  job.Step(50 * kMs);
  job.Steps(50);
  job.writer.Add(DetailRow{0, job.now_ns, job.now_ns + 40 * kMs});
  job.Step(30 * kMs);
  job.Steps(50);
  job.writer.Add(UnobservedRow{0, job.now_ns - 5 * kMs, job.now_ns - 4 * kMs, "other profiler"});
  job.Step(50 * kMs);
  job.Steps(50);
  job.writer.Add(CostRow{0, "waits for the recorder", 1, 50 * kMs});
  job.Step(50 * kMs);
  job.Steps(50);
  EXPECT_THAT(job.End(), IsEmpty());
}

TEST(SlowSteps, TheLastStepCountsOnlyIfARangeShowsThatItIsOne) {
  for (const bool has_ranges : {false, true}) {
    GrowingJob job;
    job.has_ranges = has_ranges;
    job.Steps(100);
    job.Step(50 * kMs);
    job.Step(70 * kMs);
    EXPECT_THAT(job.End(), SizeIs(has_ranges ? 2 : 1));
    EXPECT_THAT(job.found.at(0), StartsWith(has_ranges ? "`step 101` took 60" : "a step took 60"));
  }
}

TEST(SlowSteps, TheRankThatOthersWaitedForIsNamed) {
  GrowingJob job(0, 3);
  job.Steps(100);
  job.Step(50 * kMs);
  job.Steps(100);
  EXPECT_THAT(job.End(),
              ElementsAre(AllOf(StartsWith("a step of rank 2 took 60"),
                                HasSubstr("train.py:41. Ranks 0, 1 were slow at the same time."))));
}

TEST(SlowSteps, ALongStallIsFoundWhileTheStepsBeforeItAreHeld) {
  for (const bool has_ranges : {false, true}) {
    for (const int64_t stall_ns : {2800 * kMs, 20'000 * kMs}) {
      GrowingJob job(4000 * kMs);
      job.has_ranges = has_ranges;
      job.on_found = [](const auto& stretch, const SlowStep& slow) {
        EXPECT_LE(stretch.to_ns - stretch.from_ns, 4000 * kMs);
        EXPECT_GE(slow.span.start_ns - stretch.from_ns, 1000 * kMs);
      };
      job.Steps(500);
      job.Step(stall_ns);
      job.Steps(200);
      EXPECT_THAT(job.End(), ElementsAre(AllOf(StartsWith("no step has ended for 2."),
                                               HasSubstr("The host has been at train.py:41."))));
    }
  }
}

TEST(SlowSteps, WithNoCpuSampleTheLineIsSaidToBeInDoubt) {
  GrowingJob job;
  job.launch_stack = 1;
  job.Steps(100);
  job.now_ns += 50 * kMs;
  job.Steps(10);
  EXPECT_THAT(job.End(), ElementsAre(HasSubstr("train.py:41. Too few CPU samples")));
}

TEST(SlowSteps, APauseBetweenTheRangesOfStepsIsNone) {
  GrowingJob job(4000 * kMs);
  job.has_ranges = true;
  job.Steps(200);
  job.Sleep(3000 * kMs);
  job.Steps(200);
  EXPECT_THAT(job.End(), IsEmpty());
}

TEST(SlowSteps, WithTheWholeTraceKeptALongStallIsFoundAtItsEnd) {
  GrowingJob job;
  job.Steps(100);
  job.Step(60'000 * kMs);
  job.Steps(10);
  EXPECT_THAT(job.End(), ElementsAre(StartsWith("a step took 60.01 s")));
}

}  // namespace
}  // namespace wg::analysis
