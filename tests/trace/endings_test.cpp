#include <sys/stat.h>

#include <csignal>
#include <random>

#include "trace/fixture.h"

namespace wg::test {
namespace {

using namespace store;
using testing::HasSubstr;

std::string Step(const char* name, int value) {
  return std::string(name) + "=" + std::to_string(value);
}

TEST(Endings, EveryQuietEndingLeavesEveryFinishedKernelTimed) {
  const std::vector<std::pair<Command, int>> endings{{{}, 0},
                                                     {{"exit=3"}, 3},
                                                     {{"_exit=4"}, 4},
                                                     {{"exec=false"}, 1},
                                                     {{"exec=no-such-command", "exit=5"}, 5}};
  for (const auto& [ending, status] : endings) {
    const Traced run(Job(Command{"launch=100", "finish"} + ending));
    EXPECT_EQ(run.outcome.status, status);
    EXPECT_EQ(run.TimedKernels(), 100) << status;
    EXPECT_EQ(run.Complaints(), "") << status;
    EXPECT_EQ(run.All<ProcessRow>().at(0).ending.view, status == 1 ? "exec" : "exit");
  }
}

TEST(Endings, ReturningWithoutASyncWaitsForNothing) {
  const Traced run(Job({"launch=100", "finish", "stuck"}));
  EXPECT_EQ(run.outcome.status, 0);
  EXPECT_EQ(run.TimedKernels(), 100);
  EXPECT_EQ(run.Named<KernelRow>("stuck").at(0).untimed.view, "unfinished");
}

TEST(Endings, ExitWhileAnotherThreadLaunches) {
  const Traced run(Job({"launch=100", "launch_in_background", "sleep=300", "finish", "exit=3"}));
  EXPECT_EQ(run.outcome.status, 3);
  EXPECT_EQ(run.TimedKernels("tiny"), 100);
}

TEST(Endings, AGlobalDestructorLaunches) {
  const Traced run(Job({"launch=1", "finish", "launch_in_destructor"}));
  EXPECT_EQ(run.outcome.status, 0);
  EXPECT_EQ(run.TimedKernels("other"), 2);
}

TEST(Endings, AFatalSignalLeavesEveryCallAndEveryLaunch) {
  for (const int signal : {SIGKILL, SIGSEGV, SIGABRT}) {
    TempDir folder;
    const std::string path = folder / "a.wg";
    Child child(
        TraceCommand(path, Job({"launch=100", "finish", "say=ready", "await=" + folder / "go",
                                "launch=50", Step("raise", signal)})));
    child.WaitForOutput("ready");
    ASSERT_TRUE(Eventually([&] { return Recorded(path).TimedKernels() == 100; }))
        << "the file grows as the job runs";
    WriteFile(folder / "go", "");
    const Outcome outcome = child.Wait();
    EXPECT_EQ(outcome.status, 128 + signal);
    EXPECT_THAT(outcome.err, HasSubstr("killed by signal " + std::to_string(signal)));
    const Recorded run(path);
    EXPECT_TRUE(run.trace.complete());
    EXPECT_EQ(run.Named<CallRow>("clEnqueueNDRangeKernel").size(), 150U);
    EXPECT_EQ(run.TimedKernels() + run.UntimedKernels(), 150);
  }
}

class Hanging : public testing::Test {
 protected:
  void SetUp() override {
    // What has gone on for a second is in the file as open.
    ASSERT_TRUE(Eventually([&] {
      return std::filesystem::exists(path) && Recorded(path).UntimedKernels("stuck") == 1 &&
             Recorded(path).Named<CallRow>("clFinish").size() == 2;
    }));
  }

  void ExpectTheHang() {
    const Recorded run(path);
    EXPECT_EQ(run.TimedKernels("tiny"), 10);
    EXPECT_EQ(run.UntimedKernels(), 1);
    EXPECT_EQ(run.All<RangeRow>().at(0).end_ns, kNull);
    const std::string summary = Warpglass({"report", path}).out;
    EXPECT_THAT(summary.substr(0, summary.find("\nCommand ")),
                testing::AllOf(HasSubstr("clFinish"), HasSubstr("stuck")));
  }

  TempDir folder;
  std::string path = folder / "a.wg";
  Child child{TraceCommand(
      path, Job({Step("catch", SIGTERM), "push=epoch", "launch=10", "finish", "stuck", "finish"}))};
};

TEST_F(Hanging, TermThenKillForTheWholeJobLeavesAWholeTrace) {
  kill(-child.pid(), SIGTERM);
  kill(-child.pid(), SIGKILL);
  ASSERT_TRUE(Eventually([&] { return Recorded(path).trace.complete(); }));
  ExpectTheHang();
}

TEST_F(Hanging, AKillForTheWholeJobIsOutlivedByTheRecorder) {
  kill(-child.pid(), SIGKILL);
  ASSERT_TRUE(Eventually([&] { return Recorded(path).trace.complete(); }));
  EXPECT_EQ(Recorded(path).Diagnostics()["job_killed"], 1);
  ExpectTheHang();
}

TEST(Endings, TermThenKillForWarpglassAloneEndsTheJobAndTheTrace) {
  TempDir folder;
  const std::string path = folder / "a.wg";
  Child child(TraceCommand(path, Job({"launch=10", "finish", Step("catch", SIGTERM), "say=ready",
                                      "count_signals", "await=/no/such/file"})));
  child.WaitForOutput("ready");
  kill(child.pid(), SIGTERM);
  child.WaitForOutput("signals: 1");
  kill(child.pid(), SIGKILL);
  ASSERT_TRUE(Eventually([&] { return Recorded(path).trace.complete(); }));
  EXPECT_EQ(Recorded(path).All<RunRow>().at(0).signal, SIGKILL);
}

TEST_F(Hanging, KillingTheRecorderTooLeavesWhatWasOpen) {
  kill(ChildNamed(child.pid(), "wg-recorder"), SIGKILL);
  kill(ChildNamed(child.pid(), "job"), SIGKILL);
  EXPECT_EQ(child.Wait().status, 128 + SIGKILL);
  EXPECT_EQ(Recorded(path).Diagnostics()["cut_short"], 1);
  ExpectTheHang();
}

TEST(Endings, TheTargetGetsEachSignalOnce) {
  for (const int signal : {SIGINT, SIGTERM}) {
    for (const int to_group : {-1, 1}) {
      TempDir folder;
      // Launching first: the OpenCL compiler installs handlers of its own.
      Child child(TraceCommand(folder / "a.wg", Job({"launch=10", "finish", Step("catch", signal),
                                                     "say=ready", "count_signals"})));
      child.WaitForOutput("ready");
      kill(to_group * child.pid(), signal);
      const Outcome outcome = child.Wait();
      EXPECT_EQ(outcome.out, "ready\nsignals: 1\n") << signal << " to " << to_group;
      EXPECT_EQ(outcome.status, 0);
      EXPECT_EQ(Recorded(folder / "a.wg").Complaints(), "");
    }
  }
}

bool CatchesInterrupt(pid_t pid) {
  const std::string status = ReadFile("/proc/" + std::to_string(pid) + "/status");
  const std::string label = "SigCgt:";
  const uint64_t caught =
      std::stoull(status.substr(status.find(label) + label.size()), nullptr, 16);
  return (caught >> (SIGINT - 1) & 1) != 0;
}

// Bash goes on after Ctrl-C unless the program that it waits for dies of the signal.
TEST(Endings, CtrlCStopsAShellLoopIfItKillsTheCommand) {
  for (const char* subcommand : {"trace", "counters", "inspect"}) {
    for (const bool catches : {false, true}) {
      SCOPED_TRACE(subcommand);
      TempDir folder;
      const Command steps =
          catches ? Command{Step("catch", SIGINT), "say=ready", "count_signals", "exit=130"}
                  : Command{"say=ready", "await=/no/such/file"};
      Child shell(Command{"bash", "-c", "for i in 1; do \"$@\"; echo went on; done", "bash",
                          BuildPath("bin/warpglass"), subcommand, "-o", folder / "a.wg", "--"} +
                  Job(steps));
      shell.WaitForOutput("ready");
      // Until it begins to wait for its child, bash itself would die of the signal.
      ASSERT_TRUE(Eventually([&] { return CatchesInterrupt(shell.pid()); }));
      kill(-shell.pid(), SIGINT);
      EXPECT_THAT(shell.Wait().out, testing::EndsWith(catches ? "went on\n" : "ready\n"));
      EXPECT_TRUE(Recorded(folder / "a.wg").trace.complete());
    }
  }
}

TEST(Endings, TheTargetOutlivesTheRecorderAndTheLauncher) {
  for (const bool launcher : {false, true}) {
    TempDir folder;
    const std::string path = folder / "a.wg";
    // More marks than the ring holds.
    Child child(
        TraceCommand(path, Job({"launch=10", "finish", "say=ready", "await=" + folder / "go",
                                "marks=2000000", "launch=10", "finish", "say=done", "exit=6"})));
    child.WaitForOutput("ready");
    ASSERT_TRUE(Eventually([&] { return Recorded(path).TimedKernels() == 10; }));
    const os::ProcessWatch recorder(ChildNamed(child.pid(), "wg-recorder"));
    kill(launcher ? child.pid() : recorder.pid(), SIGKILL);
    ASSERT_TRUE(Eventually([&] { return recorder.Ended(); }));
    WriteFile(folder / "go", "");
    child.WaitForOutput("done");
    const Outcome outcome = child.Wait();
    EXPECT_EQ(outcome.status, launcher ? 128 + SIGKILL : 6);
    EXPECT_THAT(outcome.err, HasSubstr("cut short"));
    EXPECT_EQ(Recorded(path).Diagnostics()["cut_short"], 1);
  }
}

TEST(Endings, AFullDiskStopsTheRecordingAndNotTheTarget) {
  TempDir folder;
  const Outcome outcome =
      RunProgram(Command{"sh", "-c", "ulimit -f 2000; exec \"$@\"", "sh"} +
                 TraceCommand(folder / "a.wg", Job({"marks=2000000", "say=done", "exit=6"})));
  EXPECT_EQ(outcome.status, 6);
  EXPECT_EQ(outcome.out, "done\n");
  EXPECT_THAT(outcome.err, HasSubstr("recording has stopped: cannot write"));
  const Recorded run(folder / "a.wg");
  EXPECT_EQ(run.Diagnostics()["cut_short"], 1);
  EXPECT_GT(run.trace.RowCount(TableId::marks), 0U);
}

TEST(Endings, OnAStalledDiskTheTargetRunsOnAndEveryDropIsCounted) {
  constexpr int kMarks = 2'000'000;
  TempDir folder;
  ASSERT_EQ(mkfifo((folder / "slow").c_str(), 0600), 0);
  Child child(TraceCommand(folder / "slow", Job({Step("marks", kMarks), "say=done"}), {"--force"}));
  os::File pipe = os::File::OpenForReading(folder / "slow");
  child.WaitForOutput("done");
  os::File copy = os::File::CreateTemporary("copy");
  std::string block(1 << 16, '\0');
  while (const size_t size = pipe.Read(block)) copy.Write({block.data(), size});
  EXPECT_EQ(child.Wait().status, 0);
  const Recorded run(Trace::Open(std::move(copy)));
  const int64_t dropped = run.Diagnostics()["dropped"];
  EXPECT_GT(dropped, 0);
  EXPECT_EQ(run.trace.RowCount(TableId::marks) + dropped, kMarks);
}

// The processes that have `text` in their command line.
std::vector<pid_t> ProcessesWith(const std::string& text) {
  std::vector<pid_t> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    for (const std::string& word : pid > 0 ? os::CommandLineOf(pid) : Command{}) {
      if (word.find(text) != std::string::npos) found.push_back(pid);
    }
  }
  return found;
}

TEST(Endings, TwoHundredRandomKillsLeaveFilesThatOpenAndNothingElse) {
  std::mt19937 random(3);
  int with_kernels = 0;
  int cut_short = 0;
  for (int round = 0; round < 200; ++round) {
    SCOPED_TRACE(round);
    TempDir folder;
    const std::string path = folder / "a.wg";
    const Command options = round % 4 == 0 ? Command{"--last", "100ms"} : Command{};
    Child child(TraceCommand(path, Job({"push=run", "repeat=" + folder / "stop"}), options));
    // Half of them fall into start-up.
    std::this_thread::sleep_for(
        std::chrono::microseconds(random() % (round % 2 == 0 ? 600'000 : 20'000)));
    const uint32_t victims = 1 + random() % 7;
    const std::array candidates{ChildNamed(child.pid(), "job"),
                                ChildNamed(child.pid(), "wg-recorder"), child.pid()};
    for (size_t i = 0; i < candidates.size(); ++i) {
      if ((victims >> i & 1) != 0 && candidates[i] != 0) kill(candidates[i], SIGKILL);
    }
    WriteFile(folder / "stop", "");
    child.Wait();
    ASSERT_TRUE(Eventually([&] { return ProcessesWith(folder.path()).empty(); }));
    std::filesystem::remove(folder / "stop");
    if (std::filesystem::is_empty(folder.path())) continue;
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
    EXPECT_EQ(Warpglass({"report", path}).status, 0);
    const Recorded run(path);
    with_kernels += run.TimedKernels() > 0 ? 1 : 0;
    cut_short += run.trace.complete() ? 0 : 1;
  }
  EXPECT_GT(with_kernels, 0);
  EXPECT_GT(cut_short, 0);
}

}  // namespace
}  // namespace wg::test
