#include <csignal>

#include "gpu/fixture.h"

namespace wg::test {
namespace {

using namespace store;
using testing::HasSubstr;

TEST_F(Gpu, QuietEndingsLeaveEveryKernelTimed) {
  for (const char* life : {"no_sync", "reset", "exec", "fork_later"}) {
    const Traced run(Life(life));
    EXPECT_EQ(run.outcome.status, 0) << life;
    EXPECT_EQ(run.TimedKernels("early"), 1000) << life;
    EXPECT_EQ(run.Complaints(), "") << life;
  }
}

TEST_F(Gpu, ExitWhileAnotherThreadLaunches) {
  const Traced run(Life("exit_while_launching"));
  EXPECT_EQ(run.outcome.status, 3);
  EXPECT_EQ(run.TimedKernels("early"), 1000);
  EXPECT_GT(run.TimedKernels("late"), 0);
}

TEST_F(Gpu, AGlobalDestructorCallsCuda) {
  const Outcome plain = RunProgram(Life("destructor"));
  const Traced run(Life("destructor"));
  EXPECT_EQ(run.outcome.status, plain.status);
  EXPECT_EQ(run.outcome.out, plain.out);
  EXPECT_EQ(run.TimedKernels("early"), 1000);
  EXPECT_EQ(run.TimedKernels("late"), plain.out == "ran\n" ? 1 : 0);
}

TEST_F(Gpu, UnderscoreExitLeavesEveryKernelTimed) {
  const Traced run(Storm("exit", "100000"));
  EXPECT_EQ(run.TimedKernels("tiny"), 100'000);
  EXPECT_EQ(run.Complaints(), "");
}

TEST_F(Gpu, AFatalSignalLeavesEveryLaunch) {
  for (const auto& [mode, signal] : {std::pair{"kill", SIGKILL}, {"segv", SIGSEGV}}) {
    const Traced run(Storm(mode, "100000"));
    EXPECT_EQ(run.outcome.status, 128 + signal);
    EXPECT_EQ(run.TimedKernels("tiny") + run.UntimedKernels("tiny"), 100'000);
    EXPECT_EQ(run.Named<CallRow>("cudaLaunchKernel").size(), 100'000U);
    EXPECT_FALSE(run.Diagnostics().contains("unfinished")) << "the last sync shows that all ended";
  }
}

TEST_F(Gpu, KernelsBehindAnUnfinishedOneKeepTheirTimes) {
  const Traced run(Life("killed_behind_a_long_kernel"));
  EXPECT_EQ(run.TimedKernels("early"), 1000);
  EXPECT_EQ(run.UntimedKernels("endless"), 1);
  EXPECT_EQ(run.UntimedKernels("late"), 1);
}

TEST_F(Gpu, AFaultNamesItsKernel) {
  const Traced run(Storm("fault", "1000"));
  EXPECT_EQ(run.outcome.status, 128 + SIGABRT);
  EXPECT_EQ(run.outcome.out, "cudaErrorIllegalAddress\n");
  EXPECT_THAT(run.Complaints(), testing::ContainsRegex("illegal address.*bad_write"));
  EXPECT_THAT(run.outcome.err,
              testing::AllOf(HasSubstr("bad_write"), HasSubstr("cudaErrorIllegalAddress")));
}

TEST_F(Gpu, AHangNamesItsKernelAndTheWaitingCall) {
  const Traced run(Storm("hang", "1000"));
  EXPECT_EQ(run.outcome.status, 128 + SIGALRM);
  EXPECT_EQ(run.TimedKernels("tiny"), 1000);
  EXPECT_EQ(run.Named<KernelRow>("spin").at(0).untimed.view, "unfinished");
  EXPECT_THAT(run.outcome.err,
              testing::AllOf(HasSubstr("spin"), HasSubstr("cudaStreamSynchronize")));
}

TEST_F(Gpu, AProgramRecordsItselfFromBeforeCudaStarts) {
  const TempDir folder;
  const RunOptions how{folder.path(), {"WARPGLASS_EXECUTABLE=" + BuildPath("bin/warpglass")}};
  const Outcome outcome = RunProgram(Life("start_itself"), how);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Recorded run(folder / "own.wg");
  EXPECT_EQ(run.TimedKernels(), 100);
  EXPECT_EQ(run.Named<RangeRow>("batch").size(), 1U);
  EXPECT_EQ(run.Named<StreamRow>("named").at(0).stream, run.All<KernelRow>().at(0).stream);
  EXPECT_EQ(run.Complaints(), "");
}

TEST_F(Gpu, ChildrenForkedBeforeCudaEachHaveTheirLaunches) {
  const Traced run(Life("fork_first"));
  std::map<int64_t, int> by_process;
  for (const KernelRow& kernel : run.All<KernelRow>()) ++by_process[kernel.process];
  EXPECT_THAT(by_process,
              testing::AllOf(testing::SizeIs(3), testing::Each(testing::Pair(testing::_, 100))));
  EXPECT_EQ(run.Complaints(), "");
}

}  // namespace
}  // namespace wg::test
