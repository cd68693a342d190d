// `trace --pid`, as far as it goes without a GPU: the job has ranges, and no CUDA.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <random>
#include <set>
#include <thread>

#include "os/attach/mappings.h"
#include "os/clock.h"
#include "os/process_info.h"
#include "support/running_job.h"

namespace wg::test {
namespace {

using testing::HasSubstr;

Command Job(const Command& arguments = {}) {
  return Command{BuildPath("tests/programs/join_job")} + arguments;
}

// The SDK's ranges then reach any session that the process gets.
RunOptions WithSdk() {
  return {.environment = {"WARPGLASS_PROBE=" + BuildPath("lib/warpglass/libwarpglass_probe.so")}};
}

Command Paused(const TempDir& folder, const Command& options = {}) {
  return TraceCommand(folder / "own.wg", Job(), Command{"--paused", "--quiet"} + options);
}

Outcome Visit(const RunningJob& job, const Command& options = {"--duration", "100ms"}) {
  return RunProgram(job.TraceCommand("visit.wg", options));
}

std::vector<store::RangeRow> StepsOf(const RunningJob& job) {
  return Recorded(job.folder / "visit.wg").Named<store::RangeRow>("step");
}

void ExpectToEndWell(RunningJob& job) {
  const Outcome outcome = job.End();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "ready\ndone\n");
}

template <class Condition>
bool Eventually(Condition holds) {
  const int64_t deadline_ns = os::NowNs() + 60 * os::kSecondNs;
  while (!holds() && os::NowNs() < deadline_ns) os::SleepNs(10 * os::kMillisecondNs);
  return holds();
}

size_t CountDescriptors(pid_t pid) {
  const std::filesystem::directory_iterator entries("/proc/" + std::to_string(pid) + "/fd");
  return std::distance(begin(entries), end(entries));
}

void AwaitSteps(const std::string& path) {
  ASSERT_TRUE(Eventually([&] {
    return std::filesystem::exists(path) && !Recorded(path).All<store::RangeRow>().empty();
  }));
}

class Join : public testing::Test {
 protected:
  void SetUp() override {
    const int scope =
        std::stoi(os::ReadSmallFile("/proc/sys/kernel/yama/ptrace_scope").value_or("0"));
    if (scope > 2 || (scope == 2 && geteuid() != 0)) GTEST_SKIP() << "ptrace is not allowed";
#ifndef __x86_64__
    GTEST_SKIP() << "attaching needs x86-64";
#endif
  }
};

TEST_F(Join, AJobIsRecordedAnyNumberOfTimesAndLeftAsItWas) {
  RunningJob job(Job({"cuda"}), WithSdk());
  const size_t threads = os::ThreadsOf(job.pid()).size(), descriptors = CountDescriptors(job.pid());
  for (int visit = 0; visit < 10; ++visit) {
    const int64_t before_ns = os::NowNs();
    const Outcome outcome = Visit(job);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const auto steps = StepsOf(job);
    ASSERT_FALSE(steps.empty());
    EXPECT_GT(std::ranges::min(steps, {}, &store::RangeRow::start_ns).start_ns, before_ns);
    const auto process = Recorded(job.folder / "visit.wg").All<store::ProcessRow>().at(0);
    EXPECT_EQ(process.pid, job.pid());
    EXPECT_EQ(process.end_ns, store::kNull);
  }
  EXPECT_TRUE(Eventually([&] { return os::ThreadsOf(job.pid()).size() == threads; }));
  EXPECT_EQ(CountDescriptors(job.pid()), descriptors);
  ExpectToEndWell(job);
}

TEST_F(Join, TheProbeIsLoadedIntoAJobThatKnowsNothingOfIt) {
  RunningJob job(Job({"cuda"}));
  const auto has_probe = testing::Contains(HasSubstr("libwarpglass_core"));
  ASSERT_THAT(os::MappedFilesOf(job.pid()), testing::Not(has_probe));
  const Outcome outcome = Visit(job);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(os::MappedFilesOf(job.pid()), has_probe);
  EXPECT_EQ(Recorded(job.folder / "visit.wg").Diagnostics()["joined_without_nvtx"], 1);
  ExpectToEndWell(job);
}

TEST_F(Join, WorkersAreTakenTogether) {
  RunningJob job(Job({"cuda", "3"}), WithSdk());
  const Outcome outcome = Visit(job, {"--duration", "1500ms"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  std::set<int64_t> processes;
  for (const auto& step : StepsOf(job)) processes.insert(step.process);
  EXPECT_EQ(processes.size(), 3);
  ExpectToEndWell(job);
}

TEST_F(Join, CtrlCEndsTheRecordingAndASecondOneIsRefusedMeanwhile) {
  RunningJob job(Job({"cuda"}), WithSdk());
  Child first(job.TraceCommand("first.wg", {}));
  AwaitSteps(job.folder / "first.wg");
  const Outcome second = Visit(job);
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr("being recorded already"));
  kill(first.pid(), SIGINT);
  EXPECT_EQ(first.Wait().status, 0);
  EXPECT_NE(Recorded(job.folder / "first.wg").All<store::RunRow>().at(0).end_ns, store::kNull);
  ExpectToEndWell(job);
}

TEST_F(Join, TheRecordingEndsWithTheJob) {
  RunningJob job(Job({"cuda"}), WithSdk());
  Child recorder(job.TraceCommand("visit.wg", {}));
  AwaitSteps(job.folder / "visit.wg");
  ExpectToEndWell(job);
  EXPECT_EQ(recorder.Wait().status, 0);
  EXPECT_EQ(Recorded(job.folder / "visit.wg").All<store::ProcessRow>().at(0).ending, "exit");
}

TEST_F(Join, KillingWarpglassLeavesTheJobRunningAndReadyForTheNext) {
  RunningJob job(Job({"cuda"}), WithSdk());
  std::mt19937 random(19);
  for (int round = 0; round < 30; ++round) {
    Child recorder(job.TraceCommand("killed.wg", {"--duration", "30ms"}));
    os::SleepNs(static_cast<int64_t>(random() % 80) * os::kMillisecondNs);
    kill(recorder.pid(), SIGKILL);
    recorder.Wait();
  }
  const Outcome outcome = Visit(job);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_FALSE(StepsOf(job).empty());
  ExpectToEndWell(job);
}

TEST_F(Join, WithoutPtraceItGivesTheCure) {
  RunningJob job(Job({"cuda"}));
  const Outcome outcome = RunProgram(Job({"no_ptrace"}) + job.TraceCommand("visit.wg", {}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::ContainsRegex("ptrace.*\n.*warpglass trace --paused"));
  EXPECT_FALSE(std::filesystem::exists(job.folder / "visit.wg"));
  ExpectToEndWell(job);
}

TEST(JoinRefusals, NameTheCause) {
  RunningJob job(Job());
  EXPECT_THAT(Visit(job).err, HasSubstr("has started CUDA"));
  EXPECT_THAT(Visit(job, {"--", "true"}).err, HasSubstr("--pid cannot go with a command"));
  ExpectToEndWell(job);
  EXPECT_THAT(Visit(job).err, HasSubstr("there is no process"));
  EXPECT_FALSE(std::filesystem::exists(job.folder / "visit.wg"));
}

TEST(PausedJob, IsDrivenWithoutPtraceAndEachTraceHasItsOwnStretch) {
  const TempDir folder;
  RunningJob job(Paused(folder));
  size_t steps = 0;
  for (int visit = 0; visit < 2; ++visit) {
    const int64_t before_ns = os::NowNs();
    const Outcome outcome =
        RunProgram(Job({"no_ptrace"}) + job.TraceCommand("visit.wg", {"--duration", "200ms"}));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    ASSERT_FALSE(StepsOf(job).empty());
    for (const auto& step : StepsOf(job)) ASSERT_GE(step.end_ns, before_ns);
    steps += StepsOf(job).size();
  }
  EXPECT_THAT(Visit(job, {"--stacks"}).err, HasSubstr("--stacks cannot be set here"));
  ExpectToEndWell(job);
  EXPECT_EQ(Recorded(folder / "own.wg").Named<store::RangeRow>("step").size(), steps);
}

TEST(PausedJob, PausesAgainIfItsCallerIsKilled) {
  const TempDir folder;
  RunningJob job(Paused(folder));
  Child caller(job.TraceCommand("killed.wg", {}));
  AwaitSteps(folder / "own.wg");
  EXPECT_THAT(Visit(job).err, HasSubstr("being recorded already"));
  kill(caller.pid(), SIGKILL);
  caller.Wait();
  EXPECT_TRUE(Eventually([&] { return Visit(job).status == 0; }));
  ExpectToEndWell(job);
}

TEST(PausedJob, GivesItsTraceWhenItEnds) {
  const TempDir folder;
  RunningJob job(Paused(folder, {"--last", "10s"}));
  Child caller(job.TraceCommand("visit.wg", {}));
  AwaitSteps(folder / "own.wg");
  ExpectToEndWell(job);
  EXPECT_EQ(caller.Wait().status, 0);
  EXPECT_FALSE(StepsOf(job).empty());
}

}  // namespace
}  // namespace wg::test
