#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>

#include "os/clock.h"
#include "support/by_name.h"
#include "support/traced.h"

namespace wg::test {
namespace {

using store::MarkRow;
using store::RangeRow;
using testing::HasSubstr;

Command Program() { return {BuildPath("tests/sdk/sdk_program")}; }

TEST(Sdk, AnnotationsReachTheLaunchersTrace) {
  const Traced run(Program() + Command{"annotate"});
  EXPECT_EQ(CountByName<RangeRow>(run.trace),
            (NameCounts{{"outer", 1}, {"pushed", 1}, {"library", 1}}));
  EXPECT_EQ(CountByName<MarkRow>(run.trace), (NameCounts{{"on", 2}}));
  EXPECT_EQ(CountByName<store::SampleRow>(run.trace)["loss"], 1);
  EXPECT_EQ(FirstNamed<store::SampleRow>(run.trace, "loss").value, 0.25);
  EXPECT_EQ(FirstNamed<store::ThreadRow>(run.trace, "loader").thread,
            FirstNamed<RangeRow>(run.trace, "pushed").thread);
}

TEST(Sdk, DoesNothingWithNoRecorder) {
  for (const std::string& probe : {std::string(), std::string("/absent.so"),
                                   BuildPath("lib/warpglass/libwarpglass_probe.so")}) {
    const Outcome outcome =
        RunProgram(Program() + Command{"annotate"}, {.environment = {"WARPGLASS_PROBE=" + probe}});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.out + outcome.err, "");
  }
}

// Statuses are printed as numbers: 0 ok, 1 already recorded, 2 too late, 3 failed.
class SdkStart : public testing::Test {
 protected:
  Outcome Run(const Command& scene) {
    return RunProgram(Program() + scene, {folder_.path(), environment_});
  }
  store::Trace Trace() const { return store::Trace::Open(path_); }

  // For a recorder that nobody waited for.
  store::Trace TraceOnceWhole() const {
    for (int i = 0; i < 3000 && !Trace().complete(); ++i) os::SleepNs(10 * os::kMillisecondNs);
    EXPECT_TRUE(Trace().complete());
    return Trace();
  }

  TempDir folder_;
  std::string path_ = folder_ / "started.wg";
  std::vector<std::string> environment_ = {"WARPGLASS_EXECUTABLE=" + BuildPath("bin/warpglass")};
};

TEST_F(SdkStart, RecordsBetweenStartAndStop) {
  EXPECT_EQ(Run({"start-and-stop"}).out, "0 1 0 3 ");
  const store::Trace trace = Trace();
  EXPECT_TRUE(trace.complete());
  EXPECT_EQ(CountByName<RangeRow>(trace), (NameCounts{{"pushed", 1}, {"library", 1}}));
  EXPECT_EQ(CountByName<MarkRow>(trace), (NameCounts{{"recorded", 1}}));
  EXPECT_GE(FirstNamed<RangeRow>(trace, "pushed").end_ns,
            FirstNamed<MarkRow>(trace, "recorded").time_ns)
      << "a scope from before the start must not end another range";
  const auto windows = store::ReadAll<store::WindowRow>(trace);
  ASSERT_EQ(windows.size(), 1U);
  EXPECT_GT(windows[0].start_ns, store::ReadAll<store::ProcessRow>(trace).at(0).start_ns)
      << "setting up is not the program's time";
}

TEST_F(SdkStart, RecordsAgainAndAgainBesideABusyThread) {
  EXPECT_EQ(Run({"again"}).status, 0);
  for (int number = 0; number < 20; ++number) {
    const std::string name = std::to_string(number);
    const Recorded run(folder_ / (name + ".wg"));
    EXPECT_TRUE(run.trace.complete());
    EXPECT_EQ(CountByName<MarkRow>(run.trace), (NameCounts{{name, 1}}));
    EXPECT_GT(CountByName<RangeRow>(run.trace)["busy"], 0);
  }
}

TEST_F(SdkStart, LeavesNoChildSignalOrVariable) {
  EXPECT_EQ(Run({"unnoticed"}).out, "0 -1 0 -1 0 0");
}

TEST_F(SdkStart, TheTraceOutlivesAKilledProgram) {
  EXPECT_EQ(Run({"killed"}).status, 128 + SIGKILL);
  EXPECT_EQ(CountByName<MarkRow>(TraceOnceWhole()), (NameCounts{{"last words", 1}}));
}

TEST_F(SdkStart, AChildIsRecordedAndCannotStopItsParentsRecording) {
  EXPECT_EQ(Run({"fork"}).out, "0 1 0 ");
  EXPECT_EQ(CountByName<MarkRow>(Trace()), (NameCounts{{"child", 1}, {"parent", 1}}));
}

TEST_F(SdkStart, StopLeavesAloneAFileThatTookItsDescriptor) {
  EXPECT_EQ(Run({"closes-everything"}).out, "0 3 4");
  EXPECT_EQ(ReadFile(folder_ / "own"), "mine");
  EXPECT_EQ(CountByName<MarkRow>(TraceOnceWhole()), (NameCounts{{"still recorded", 1}}));
}

TEST_F(SdkStart, OverwritesOnlyWithForce) {
  WriteFile(path_, "precious");
  const Outcome refused = Run({"with-option", "--quiet"});
  EXPECT_EQ(refused.out, "3 3 ");
  EXPECT_THAT(refused.err, HasSubstr("started.wg"));
  EXPECT_EQ(ReadFile(path_), "precious");
  EXPECT_EQ(Run({"with-option", "--force"}).out, "0 0 ");
  EXPECT_TRUE(Trace().complete());
}

TEST_F(SdkStart, MasksTheProgramsArgumentsUnlessToldToKeepThem) {
  for (const auto& [option, end] : {std::pair{"--quiet", "'***'"}, {"--keep-arguments", "1234"}}) {
    std::filesystem::remove(path_);
    EXPECT_EQ(Run({"with-option", option, "--pin", "1234"}).out, "0 0 ");
    const Recorded run(path_);
    const auto ends_so = testing::EndsWith(std::string(" --pin ") + end);
    EXPECT_THAT(std::string(run.All<store::RunRow>().at(0).command.view), ends_so);
    EXPECT_THAT(std::string(run.All<store::ProcessRow>().at(0).command.view), ends_so);
  }
}

TEST_F(SdkStart, AWrongOptionIsNamed) {
  const Outcome outcome = Run({"with-option", "--no-such-option"});
  EXPECT_EQ(outcome.out, "3 3 ");
  EXPECT_THAT(outcome.err, HasSubstr("--no-such-option"));
}

TEST_F(SdkStart, FindsTheExecutableOnThePathThroughALink) {
  std::filesystem::create_symlink(BuildPath("bin/warpglass"), folder_ / "warpglass");
  environment_ = {"PATH=/absent::" + folder_.path()};
  EXPECT_EQ(Run({"with-option", "--quiet"}).out, "0 0 ");
}

TEST_F(SdkStart, AMissingExecutableIsNamed) {
  environment_ = {"WARPGLASS_EXECUTABLE=/absent/warpglass"};
  const Outcome outcome = Run({"with-option", "--quiet"});
  EXPECT_EQ(outcome.out, "3 3 ");
  EXPECT_THAT(outcome.err, HasSubstr("/absent/warpglass"));
}

TEST_F(SdkStart, WorksWithTheVariablesOfARecorderThatHasGone) {
  environment_.push_back("WARPGLASS_PROBE=" + BuildPath("lib/warpglass/libwarpglass_probe.so"));
  EXPECT_EQ(Run({"start-and-stop"}).out, "0 1 0 3 ");
  EXPECT_EQ(CountByName<MarkRow>(Trace()), (NameCounts{{"recorded", 1}}));
}

// This driver is of no use to CUPTI, which shows whether the probe tried to attach.
TEST_F(SdkStart, AttachesOnceCudaIsInitialisedAndNotBefore) {
  const std::string driver = BuildPath("tests/sdk/libcuda.so");
  EXPECT_EQ(Run({"cuda-loaded", driver}).out, "0 0 ");
  EXPECT_EQ(Recorded(path_).Diagnostics()["no_cupti"], 0);
  if (!std::filesystem::exists(BuildPath("lib/warpglass/cupti"))) GTEST_SKIP() << "needs CUDA";
  std::filesystem::remove(path_);
  EXPECT_EQ(Run({"cuda-in-use", driver}).out, "0 0 ");
  EXPECT_EQ(Recorded(path_).Diagnostics()["no_cupti"], 1);
}

}  // namespace
}  // namespace wg::test
