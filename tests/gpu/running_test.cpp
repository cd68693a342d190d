// CUPTI comes and goes while a job runs: between capture windows, and with `trace --pid`.
#include <csignal>
#include <set>
#include <thread>

#include "gpu/fixture.h"
#include "os/attach/mappings.h"
#include "os/process_info.h"
#include "stacks/fixture.h"
#include "support/running_job.h"

namespace wg::test {
namespace {

class GpuRunning : public Gpu {
 protected:
  static Command Case(const char* name) { return {BuildPath("tests/programs/cuda_running"), name}; }
  Command Paused(const Command& command) const {
    return TraceCommand(folder_ / "own.wg", command, {"--paused"});
  }
  static Recorded Visit(const RunningJob& job, const char* duration = "200ms") {
    const Outcome outcome = RunProgram(job.TraceCommand("visit.wg", {"--duration", duration}));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return Recorded(job.folder / "visit.wg");
  }
  static void ExpectToEndWell(RunningJob& job) {
    const Outcome outcome = job.End();
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.out, "ready\ndone\n");
  }
  // Each of the eight threads is seen, and each launch has its own kernels, with their times.
  static void ExpectAllThreads(const Recorded& run) {
    EXPECT_EQ(run.Complaints(), "");
    EXPECT_EQ(run.Diagnostics()["cupti_stays"], 0);
    std::set<int64_t> threads;
    std::map<int64_t, int> by_call;
    for (const auto& kernel : run.Named<store::KernelRow>("count")) {
      threads.insert(kernel.thread);
      ASSERT_LE(++by_call[kernel.correlation], kernel.graph != store::kNull ? 2 : 1);
      ASSERT_GE(kernel.end_ns - kernel.start_ns, 4000);
      ASSERT_GE(kernel.start_ns, kernel.call_start_ns);
    }
    EXPECT_GE(threads.size(), 8);
    EXPECT_GT(run.TimedKernels("count_in_graph"), 0);
  }

  TempDir folder_;
};

TEST_F(GpuRunning, AJobIsJoinedAgainAndAgain) {
  RunningJob job(Case("threads"));
  for (int visit = 0; visit < 5; ++visit) ExpectAllThreads(Visit(job));
  ExpectToEndWell(job);
}

TEST_F(GpuRunning, APausedJobIsDrivenAndItsGraphsHaveTheirLines) {
  RunningJob job(Paused(Case("threads")));
  for (int visit = 0; visit < 3; ++visit) ExpectAllThreads(Visit(job));
  ExpectToEndWell(job);
  const Recorded own(folder_ / "own.wg");
  ExpectAllThreads(own);
  EXPECT_EQ(own.Diagnostics()["graph_before_start"], 0);
  EXPECT_THAT(Warpglass({"report", own.trace.name(), "--view", "stacks", "--format", "csv"}).out,
              testing::HasSubstr(Marked("tests/gpu/programs/running.cu", "node")));
  const auto named = own.Named<store::StreamRow>("first");
  ASSERT_EQ(named.size(), 1);
  EXPECT_EQ(named[0].stream,
            std::ranges::min(own.All<store::KernelRow>(), {}, &store::KernelRow::stream).stream);
}

TEST_F(GpuRunning, APausedJobHasNoCupti) {
  RunningJob job(Paused(Case("full_queue")));
  for (const pid_t pid : os::DescendantsOf(job.pid()))
    EXPECT_THAT(os::MappedFilesOf(pid),
                testing::Each(testing::Not(testing::HasSubstr("libcupti"))));
  const Recorded run = Visit(job, "1s");
  EXPECT_GT(run.TimedKernels("long_one"), 100);
  EXPECT_EQ(run.Complaints(), "");
  ExpectToEndWell(job);
}

TEST_F(GpuRunning, AFullQueueLosesNoKernel) {
  RunningJob job(Case("full_queue"));
  for (int visit = 0; visit < 2; ++visit) {
    const Recorded run = Visit(job, "500ms");
    EXPECT_GT(run.TimedKernels("long_one"), 100);
    EXPECT_EQ(run.Complaints(), "");
    EXPECT_EQ(run.Diagnostics()["cupti_stays"], 0);
  }
  ExpectToEndWell(job);
}

TEST_F(GpuRunning, CuptiStaysForAGraphWithALoop) {
  RunningJob job(Paused(Case("loop")));
  for (int visit = 0; visit < 2; ++visit) {
    const Recorded run = Visit(job);
    const auto launches = std::ssize(run.Named<store::CallRow>("cuGraphLaunch"));
    EXPECT_GT(launches, 0);
    EXPECT_EQ(run.TimedKernels("loop_body"), 10 * launches);
    EXPECT_GT(run.Diagnostics()["cupti_stays"], 0);
  }
  ExpectToEndWell(job);
}

// Records that go off in the middle of a launch leave later kernels without times.
TEST_F(GpuAlone, ManyWindowsLoseNothingWhileCuptiStays) {
  const TempDir folder;
  RunningJob job(TraceCommand(folder / "run.wg",
                              {BuildPath("tests/programs/cuda_running"), "threads"},
                              {"--no-preload", "--toggle-signal", "USR1"}));
  for (int toggle = 0; toggle < 200; ++toggle) {
    kill(job.pid(), SIGUSR1);
    std::this_thread::sleep_for(std::chrono::milliseconds(toggle % 2 == 0 ? 300 : 80));
  }
  EXPECT_EQ(job.End().status, 0);
  const Recorded run(folder / "run.wg");
  EXPECT_GT(run.Diagnostics()["cupti_stays"], 0);
  EXPECT_GT(run.TimedKernels(), 100'000);
  EXPECT_EQ(run.Complaints(), "");
}

TEST_F(GpuRunning, AGpuThatWaitsForALaterLaunchCausesNoHang) {
  RunningJob job(Case("waits_for_itself"));
  const Outcome outcome = RunProgram(job.TraceCommand("visit.wg", {"--duration", "100ms"}));
  EXPECT_THAT(outcome.err, testing::HasSubstr("CUDA work is not recorded: attaching CUPTI needs"));
  ExpectToEndWell(job);
}

TEST_F(GpuRunning, GraphsThatAreBeingCapturedStayWhole) {
  RunningJob job(Case("captures"));
  for (int visit = 0; visit < 10; ++visit) {
    const Recorded run = Visit(job, "50ms");
    EXPECT_GT(run.TimedKernels("long_one"), 0);
    EXPECT_EQ(run.Complaints(), "");
  }
  ExpectToEndWell(job);
}

TEST_F(GpuRunning, ADutyCycleDetachesBetweenWindows) {
  RunningJob job(TraceCommand(folder_ / "duty.wg", Case("threads"), {"--duty", "50"}));
  std::this_thread::sleep_for(std::chrono::seconds(7));
  ExpectToEndWell(job);
  const Recorded run(folder_ / "duty.wg");
  ExpectAllThreads(run);
  EXPECT_GE(
      std::ranges::count(run.All<store::WindowRow>(), store::kNull, &store::WindowRow::process), 2);
}

}  // namespace
}  // namespace wg::test
