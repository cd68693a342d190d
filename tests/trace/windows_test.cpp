#include <algorithm>
#include <csignal>
#include <set>

#include "trace/fixture.h"

namespace wg::test {
namespace {

using namespace store;
using testing::ElementsAre;

std::vector<int64_t> KernelsByWindow(const Recorded& run, const char* name) {
  auto windows = run.All<WindowRow>();
  std::ranges::sort(windows, {}, &WindowRow::start_ns);
  const auto kernels = run.Named<KernelRow>(name);
  std::vector<int64_t> counts;
  counts.reserve(windows.size());
  for (const WindowRow& window : windows) {
    counts.push_back(std::ranges::count_if(kernels, [&](const KernelRow& kernel) {
      return kernel.call_start_ns >= window.start_ns && kernel.call_start_ns <= window.end_ns;
    }));
  }
  return counts;
}

std::set<std::string_view> RangeNames(const Recorded& run) {
  std::set<std::string_view> names;
  for (const RangeRow& range : run.All<RangeRow>()) names.insert(range.name.view);
  return names;
}

TEST(Windows, TenWindowsHoldFiftyKernelsEachWhileEightThreadsLaunch) {
  Command steps = Command{"launch=1"} + Command(8, "launch_in_background");
  for (int i = 0; i < 10; ++i)
    steps = steps + Command{"start", "launch=50", "stop", "launch=7", "sleep=10"};
  const Traced run(Job(steps + Command{"finish", "_exit=0"}), {"--capture-range", "api"});
  EXPECT_EQ(KernelsByWindow(run, "tiny"), std::vector<int64_t>(10, 50));
  EXPECT_EQ(run.TimedKernels("tiny"), 500);
}

TEST(Windows, ANamedRangeIsSkippedAndCounted) {
  Command steps{"push=epoch"};
  for (const char* launch : {"launch=1", "launch=2", "launch=3", "launch=4"}) {
    steps = steps + Command{"push=step", launch, "pop", "push=between", "launch=100", "pop"};
  }
  const Traced run(Job(steps + Command{"finish", "pop"}),
                   {"--capture-range", "step", "--capture-skip", "1", "--capture-count", "2"});
  EXPECT_THAT(KernelsByWindow(run, "tiny"), ElementsAre(2, 3));
  EXPECT_EQ(run.TimedKernels(), 5);
  EXPECT_THAT(RangeNames(run), ElementsAre("epoch", "step"));
  EXPECT_THAT(run.outcome.err, testing::HasSubstr("2 capture windows of "));
  EXPECT_THAT(run.outcome.err, testing::Not(testing::HasSubstr("of the duration")));
  EXPECT_EQ(run.Complaints(), "");
}

TEST(Windows, ARangeThatNeverComesIsExplained) {
  const Traced run(Job({"launch=1", "finish"}), {"--capture-range", "setp"});
  EXPECT_THAT(run.Complaints(), testing::HasSubstr("--capture-range"));
}

TEST(Windows, ASignalTurnsCaptureOnAndOff) {
  TempDir folder;
  Child child(WithMergedOutput(
      TraceCommand(folder / "a.wg",
                   Job({"push=serve", "launch=1", "say=first", "await=" + folder / "1", "launch=20",
                        "say=second", "await=" + folder / "2", "launch=300", "finish", "pop"}),
                   {"--toggle-signal", "USR1", "--paused"})));
  for (const auto& [said, answer, go] :
       {std::tuple{"first", "capture is on", "1"}, {"second", "capture is off", "2"}}) {
    child.WaitForOutput(said);
    kill(child.pid(), SIGUSR1);
    child.WaitForOutput(answer);
    WriteFile(folder / go, "");
  }
  EXPECT_EQ(child.Wait().status, 0);
  const Recorded run(folder / "a.wg");
  EXPECT_THAT(KernelsByWindow(run, "tiny"), ElementsAre(20));
  EXPECT_EQ(run.TimedKernels(), 20);
  EXPECT_THAT(RangeNames(run), ElementsAre("serve"));
}

TEST(Windows, ATimedWindowEndsAndTheTargetRunsOn) {
  TempDir folder;
  const std::string path = folder / "a.wg";
  Child child(TraceCommand(path,
                           Job({"launch=1", "say=ready", "await=" + folder / "open", "launch=20",
                                "await=" + folder / "closed", "launch=300", "finish", "exit=6"}),
                           {"--delay", "3s", "--duration", "2s"}));
  child.WaitForOutput("ready");
  ASSERT_TRUE(Eventually([&] { return Recorded(path).trace.RowCount(TableId::windows) == 1; }));
  WriteFile(folder / "open", "");
  ASSERT_TRUE(Eventually([&] { return Recorded(path).All<WindowRow>().at(0).end_ns != kNull; }));
  WriteFile(folder / "closed", "");
  EXPECT_EQ(child.Wait().status, 6);
  const Recorded run(path);
  const WindowRow window = run.All<WindowRow>().at(0);
  EXPECT_GE(window.start_ns - run.All<RunRow>().at(0).start_ns, 3'000'000'000);
  EXPECT_GE(window.end_ns - window.start_ns, 2'000'000'000);
  EXPECT_EQ(run.TimedKernels(), 20);
}

// Every step from the oldest kept to the newest is there, each with its five kernels.
void ExpectLastStretch(const Recorded& run, int64_t stretch_ns) {
  auto steps = run.Named<RangeRow>("step ");
  std::ranges::sort(steps, {}, &RangeRow::start_ns);
  const auto number = [](const RangeRow& step) {
    return std::stol(std::string(step.name.view.substr(5)));
  };
  ASSERT_GT(steps.size(), 2U);
  EXPECT_GT(number(steps.front()), 0) << "the start is gone";
  EXPECT_EQ(number(steps.back()) - number(steps.front()) + 1, std::ssize(steps));
  const int64_t from_ns = run.All<RunRow>().at(0).end_ns - stretch_ns;
  EXPECT_GE(steps[0].end_ns, from_ns);
  EXPECT_LE(steps[0].start_ns, from_ns + (steps[1].start_ns - steps[0].end_ns) + 100'000'000);
  const auto kernels = run.All<KernelRow>();
  for (const RangeRow& step : std::span(steps).subspan(1, steps.size() - 2)) {
    // The newest may not have been collected yet when a dump is asked for.
    if (step.end_ns > from_ns + stretch_ns / 2) continue;
    EXPECT_EQ(std::ranges::count_if(kernels,
                                    [&](const KernelRow& kernel) {
                                      return kernel.call_start_ns >= step.start_ns &&
                                             kernel.call_start_ns <= step.end_ns;
                                    }),
              5);
  }
  EXPECT_LT(run.Named<RangeRow>("whole run").at(0).start_ns, from_ns - stretch_ns);
  EXPECT_FALSE(run.All<DeviceRow>().empty());
  EXPECT_EQ(run.Diagnostics()["flight_recorder"], 1);
}

TEST(FlightRecorder, KeepsTheLastStretchOnRequestAndAtTheEnd) {
  TempDir folder;
  const std::string path = folder / "a.wg";
  Child child(TraceCommand(
      path, Job({"push=whole run", "say=ready", "repeat=" + folder / "stop", "raise=9"}),
      {"--last", "1s", "--dump-signal", "USR2"}));
  child.WaitForOutput("ready");
  // The named file is always a trace, and forgets the start.
  ASSERT_TRUE(Eventually([&] {
    const auto steps = Recorded(path).Named<RangeRow>("step ");
    return !steps.empty() && std::stol(std::string(steps[0].name.view.substr(5))) > 400;
  }));
  kill(child.pid(), SIGUSR2);
  ASSERT_TRUE(Eventually([&] { return std::filesystem::exists(folder / "a.dump1.wg"); }));
  WriteFile(folder / "stop", "");
  EXPECT_EQ(child.Wait().status, 128 + SIGKILL);
  ExpectLastStretch(Recorded(folder / "a.dump1.wg"), 1'000'000'000);
  ExpectLastStretch(Recorded(path), 1'000'000'000);
}

TEST(FlightRecorder, AShortRunIsKeptWhole) {
  const Traced run(Job({"launch=10", "finish"}), {"--last", "1h"});
  EXPECT_EQ(run.TimedKernels(), 10);
  EXPECT_THAT(run.outcome.err, testing::HasSubstr("10 kernels"));
  EXPECT_TRUE(run.Diagnostics().empty());
}

}  // namespace
}  // namespace wg::test
