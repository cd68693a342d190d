#include <unistd.h>

#include "os/variable.h"
#include "record/config.h"
#include "support/cuda_expectations.h"
#include "trace/fixture.h"

namespace wg::test {
namespace {

using namespace store;
using testing::HasSubstr;
namespace fs = std::filesystem;

TEST(TraceCommand, TheExampleHasFiftyLaunchesAndASummary) {
  const Command example{BuildPath("examples/vector_add_opencl")};
  const Traced run(example, {"--name", "demo"});
  ExpectVectorAdd(run);
  EXPECT_EQ(run.outcome.status, 0);
  EXPECT_EQ(run.outcome.out, RunProgram(example).out);
  EXPECT_THAT(run.outcome.err,
              testing::AllOf(HasSubstr("50 kernels"), HasSubstr("warpglass report")));
  EXPECT_EQ(run.All<RunRow>().at(0).name.view, "demo");
}

TEST(TraceCommand, TheCommandKeepsItsWordsStreamsAndStatus) {
  TempDir folder;
  const Command command{"sh", "-c", "cat; echo \"$1\" >&2; exit 7", "sh", "[a,b] --help"};
  const Outcome outcome = RunProgram(Command{"sh", "-c", "echo in | \"$@\"", "sh"} +
                                     TraceCommand(folder / "a.wg", command, {"-q"}));
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, "in\n");
  EXPECT_EQ(outcome.err, "[a,b] --help\n");
}

TEST(TraceCommand, TheCommandInheritsNothingOfOurs) {
  const Command look{"sh", "-c", "ls /proc/self/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status"};
  EXPECT_EQ(Traced(look).outcome.out, RunProgram(look).out);
}

TEST(TraceCommand, ClosedStreamsStayClosedAndSpoilNothing) {
  TempDir folder;
  const Outcome outcome =
      RunProgram(Command{"sh", "-c", "exec \"$@\" <&- >&- 2>&-", "sh"} +
                 TraceCommand(folder / "a.wg", {"sh", "-c", "test ! -e /proc/$$/fd/1"}));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(Recorded(folder / "a.wg").trace.complete());
}

TEST(TraceCommand, NoGpuWorkIsExplained) {
  const Traced run({"true"});
  EXPECT_EQ(run.outcome.status, 0);
  EXPECT_TRUE(run.trace.complete());
  EXPECT_THAT(run.Complaints(), HasSubstr("No GPU work was seen. The program may"));
}

TEST(TraceCommand, ACommandThatCannotRunLeavesNoFile) {
  TempDir folder;
  WriteFile(folder / "text", "");
  WriteFile(folder / "script", "#!/no/such/shell\n");
  fs::permissions(folder / "script", fs::perms::owner_all);
  for (const auto& [program, status] : {std::pair<std::string, int>{"no-such-command", 127},
                                        {folder / "text", 126},
                                        {folder / "script", 127}}) {
    const Outcome outcome = RunProgram(TraceCommand(folder / "a.wg", {program}));
    EXPECT_EQ(outcome.status, status) << program;
    EXPECT_THAT(outcome.err, HasSubstr("cannot run " + program));
    EXPECT_FALSE(fs::exists(folder / "a.wg"));
  }
}

TEST(TraceCommand, ATraceIsReplacedOnlyByForce) {
  TempDir folder;
  const std::string path = folder / "a.wg";
  Child first(TraceCommand(path, Job({"say=ready", "await=" + folder / "go"})));
  first.WaitForOutput("ready");
  const Outcome second = RunProgram(TraceCommand(path, {"echo", "ran"}));
  EXPECT_EQ(second.status, 1);
  EXPECT_EQ(second.out, "");
  EXPECT_THAT(second.err, HasSubstr("already exists"));
  WriteFile(folder / "go", "");
  first.Wait();

  EXPECT_EQ(RunProgram(TraceCommand(path, {"no-such-command"}, {"--force"})).status, 127);
  EXPECT_THAT(std::string(Recorded(path).All<RunRow>().at(0).command.view), HasSubstr("say=***"));
  RunProgram(TraceCommand(path, {"true"}, {"--force"}));
  EXPECT_EQ(Recorded(path).All<RunRow>().at(0).command.view, "true");
}

TEST(TraceCommand, NamesAreNewOrFollowThePattern) {
  TempDir folder;
  Warpglass({"trace", "--", "true"}, {.folder = folder.path()});
  Warpglass({"trace", "--", "true"}, {.folder = folder.path()});
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);

  Child child(TraceCommand(folder / "%h.%p.%r.%%.wg", {"true"}), {.environment = {"RANK=3"}});
  child.Wait();
  EXPECT_TRUE(
      fs::exists(folder / (os::HostName() + "." + std::to_string(child.pid()) + ".3.%.wg")));
}

TEST(TraceCommand, AConfigFileGivesOptionsAndTheCommandLineWins) {
  TempDir folder;
  const std::string plain =
      "# The team's set-up\nname = \"night run\"\napi = \"none\"\nquiet = true\nlast = \"30s\"\n";
  const std::string from_windows =
      "\xEF\xBB\xBFname=\"night run\"\r\n\r\napi = \"none\" # few rows\r\nquiet=true";
  for (const std::string& text : {plain, from_windows}) {
    WriteFile(folder / "team.toml", text);
    const Traced run(Job({"launch=1", "finish"}), {"--config", folder / "team.toml"});
    EXPECT_EQ(run.All<RunRow>().at(0).name.view, "night run");
    EXPECT_EQ(run.trace.RowCount(TableId::api_calls), 0U);
    EXPECT_EQ(run.TimedKernels(), 1);
    EXPECT_EQ(run.outcome.err, "");
  }
  const Traced run({"true"}, {"--config", folder / "team.toml", "--name", "mine"});
  EXPECT_EQ(run.All<RunRow>().at(0).name.view, "mine");
}

TEST(TraceCommand, AHashInAConfigFilesTextIsNoComment) {
  TempDir folder;
  WriteFile(folder / "team.toml", "output = \"run#1.wg\" # nightly\n");
  Warpglass({"trace", "--config", "team.toml", "--", "true"}, {.folder = folder.path()});
  EXPECT_TRUE(fs::exists(folder / "run#1.wg"));
}

TEST(TraceCommand, ASavedConfigRunsItsCommandUnlessAnotherIsGiven) {
  TempDir folder;
  WriteFile(folder / "saved.toml",
            record::ToToml(
                {.command = {"echo", "-n", "[a,b]", "", "{}"}, .output = "a.wg", .force = true}));
  const Command trace{"trace", "--config", "saved.toml"};
  EXPECT_EQ(Warpglass(trace, {.folder = folder.path()}).out, "[a,b]  {}");
  EXPECT_EQ(Warpglass(trace + Command{"--", "echo", "mine"}, {.folder = folder.path()}).out,
            "mine\n");
  EXPECT_TRUE(fs::exists(folder / "a.wg"));
}

TEST(TraceCommand, AWrongCallIsRefusedBeforeAnythingRuns) {
  TempDir folder;
  WriteFile(folder / "typo.toml", "api = \"all\"\ndelai = \"1s\"\n");
  WriteFile(folder / "value.toml", "api = \"some\"\n");
  WriteFile(folder / "flag.toml", "quiet = \"rather\"\n");
  WriteFile(folder / "list.toml", "name = ['a', 'b']\n");
  const std::vector<std::pair<Command, std::string>> cases{
      {{"--api", "some"}, "not one of default, all, none"},
      {{"--delay", "soon"}, "not a time"},
      {{"--duration", "0"}, "below the least"},
      {{"-o", "%x.wg"}, "h (host)"},
      {{"--capture-skip", "1"}, "need --capture-range"},
      {{"--capture-range", "step", "--delay", "1s"}, "cannot go with"},
      {{"--paused", "--delay", "1s"}, "cannot go with --delay"},
      {{"--dump-signal", "USR2"}, "needs --last"},
      {{"--config", "absent.toml"}, "absent.toml"},
      {{"--config", "typo.toml"}, "typo.toml, line 2, at 'delai': there is no such option"},
      {{"--config", "value.toml"}, "value.toml, line 1, at 'api': --api: 'some' is not one of"},
      {{"--config", "flag.toml"}, "flag.toml, line 1, at 'quiet'"},
      {{"--config", "list.toml"}, "list.toml, line 1, at 'name'"},
      {{"--config", "/dev/zero"}, "is over"}};
  for (const auto& [options, message] : cases) {
    const Outcome outcome = Warpglass(Command{"trace"} + options + Command{"--", "echo", "ran"},
                                      {.folder = folder.path()});
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_THAT(Warpglass({"trace", "python", "train.py"}).err, HasSubstr("has to follow --"));
  EXPECT_EQ(Warpglass({"trace", "--"}).status, 2);
}

TEST(TraceCommand, TheEnvironmentIsNotStored) {
  const Traced run(Job({"launch=1", "finish"}), {},
                   {.environment = {"TOKEN=hunter2", "CUDA_VISIBLE_DEVICES=3,1"}});
  for (uint32_t id = 0; id < run.trace.text_count(); ++id) {
    EXPECT_EQ(run.trace.text(id).view.find("hunter2"), std::string_view::npos);
  }
  EXPECT_EQ(run.All<ProcessRow>().at(0).visible_devices.view, "3,1");
}

TEST(TraceCommand, ASpinningThreadShowsAsBusy) {
  const Traced run(Job({"spin=1500"}));
  const int64_t spinner = run.Named<ThreadRow>("spinner").at(0).thread;
  std::map<bool, double> percent_sums;
  for (const SampleRow& sample : run.Named<SampleRow>("cpu_utilization")) {
    percent_sums[sample.thread == spinner] += sample.value;
  }
  // Against the sleeping main thread, since a loaded machine gives neither a whole core.
  EXPECT_GT(percent_sums[true], 100 + 10 * percent_sums[false]);
  EXPECT_EQ(Traced(Job({"spin=300"}), {"--no-samples"}).trace.RowCount(TableId::samples), 0U);
}

TEST(Doctor, SaysWhatWorksAndCuresWhatDoesNot) {
  // The system may have no OpenCL loader, if the tests were set up without root.
  const std::string libraries = std::filesystem::exists(SourcePath("build/deps/test"))
                                    ? "LD_LIBRARY_PATH=" + SourcePath("build/deps/test/lib")
                                    : "LD_LIBRARY_PATH=" + os::Variable("LD_LIBRARY_PATH");
  const Outcome working = Warpglass({"doctor"}, {.environment = {libraries}});
  EXPECT_EQ(working.status, 0);
  for (const char* subject : {"driver ", "cupti ", "counters ", "opencl    ok"})
    EXPECT_THAT(working.out, HasSubstr(subject));

  TempDir no_vendors;
  const Outcome bare =
      Warpglass({"doctor"}, {.environment = {"OCL_ICD_VENDORS=" + no_vendors.path(),
                                             "CUDA_VISIBLE_DEVICES=", libraries}});
  EXPECT_EQ(bare.status, 1);
  EXPECT_THAT(bare.out,
              testing::AllOf(HasSubstr("pocl-opencl-icd"), HasSubstr("can trace no GPU work")));
}

}  // namespace
}  // namespace wg::test
