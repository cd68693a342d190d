#include <filesystem>

#include "record/inductor_sample.h"
#include "stacks/fixture.h"

namespace wg::test {
namespace {

using namespace store;
using testing::Contains;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Command Native(const char* name) {
  return {BuildPath("tests/stacks/stacks_program"), name, BuildPath("tests/stacks")};
}
Command InPython(const std::string& python, const char* name) {
  return {python, SourcePath("tests/stacks/program.py"),
          BuildPath("tests/stacks/libstacks_launcher.so"), name};
}
Command WithoutPerf(const Command& command) {
  return Command{BuildPath("tests/stacks/without_perf")} + command;
}
std::string NativeLine(const char* mark) { return Marked("tests/stacks/program.cpp", mark); }
std::string PythonLine(const char* mark) { return Marked("tests/stacks/program.py", mark); }

std::string View(const Traced& run, const Command& options) {
  return Warpglass(Command{"report", run.path, "--format", "csv", "--view"} + options).out;
}

TEST(NativeStacks, NameTheLineOfEveryKindOfCall) {
  const Stacked run(Native("places"));
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  EXPECT_EQ(run.Complaints(), "");
  const auto labels = run.Labels(run.Kernel("a"));
  ASSERT_GE(labels.size(), 5U);
  EXPECT_THAT(std::vector(labels.begin(), labels.begin() + 5),
              ElementsAre("launch", HasSubstr(NativeLine("inlined")),
                          "(anonymous namespace)::Outer (" + NativeLine("outer") + ")",
                          HasSubstr(NativeLine("main")), testing::StartsWith("main (")));
  EXPECT_EQ(labels.back(), "_start");
  EXPECT_EQ(run.Where(run.Kernel("b")), NativeLine("thread"));
  EXPECT_EQ(run.Where(run.Kernel("c")), NativeLine("coroutine"));
  EXPECT_EQ(run.Where(run.Kernel("d")), NativeLine("deepest"));
  EXPECT_EQ(run.Labels(run.Kernel("d")).back(), "(more frames)");
  EXPECT_EQ(run.Where(run.All<CopyRow>().at(0)), NativeLine("copy"));
  EXPECT_EQ(run.Where(run.All<AllocationRow>().at(0)), NativeLine("copy"));
  EXPECT_EQ(run.Where(run.All<SyncRow>().at(0)), NativeLine("inlined"));
  EXPECT_EQ(run.Where(run.Named<CallRow>("clEnqueueWriteBuffer").at(0)), NativeLine("copy"));
  EXPECT_GT(run.Named<CostRow>("stacks").at(0).total_ns, 0);

  EXPECT_THAT(View(run, {"stacks"}), HasSubstr(NativeLine("inlined") + ",a,1,"));
  EXPECT_THAT(Warpglass({"report", run.path, "--view", "stacks", "--format", "folded"}).out,
              ContainsRegex("_start;[^\n]*;launch;a [0-9]+\n"));
}

TEST(NativeStacks, ALibraryIsNotTakenForTheOneThatHadItsAddress) {
  const Stacked run(Native("plugins"));
  EXPECT_THAT(run.Labels(run.Kernel("a")), Contains("plugin_one"));
  EXPECT_THAT(run.Labels(run.Kernel("b")), Contains("plugin_two"));
}

TEST(NativeStacks, TheFlightRecorderKeepsThoseThatWereDefinedEarly) {
  const Stacked run(Native("often"), {"--last", "200ms"});
  ASSERT_TRUE(run.Diagnostics().contains("flight_recorder"));
  // On a busy machine the last stretch may hold no launch, but it has all the stacks.
  const auto frames = run.All<StackRow>();
  EXPECT_TRUE(std::ranges::any_of(
      frames, [&](const StackRow& row) { return run.Where(row) == NativeLine("often"); }));
  EXPECT_THAT(run.Places("a"), Each(NativeLine("often")));
}

TEST(NativeStacks, CanBeTurnedOff) {
  const Traced run(Native("places"), {"--no-detail"});
  EXPECT_EQ(run.trace.RowCount(TableId::stacks) + run.trace.RowCount(TableId::cpu_samples), 0U);
  EXPECT_THAT(Warpglass({"report", run.path, "--view", "stacks"}).err,
              HasSubstr("`warpglass trace` records"));
  EXPECT_EQ(Warpglass({"report", run.path, "--format", "folded"}).status, 2);
  EXPECT_EQ(Warpglass({"trace", "--stacks", "--api", "none", "--", "true"}).status, 2);
  EXPECT_EQ(Stacked(Native("places"), {"--cpu-interval", "0"}).trace.RowCount(TableId::cpu_samples),
            0U);
}

TEST(CpuSamples, TellRunningFromBlockedAndInterruptNothing) {
  const Stacked run(Native("cpu"));
  ASSERT_EQ(run.outcome.status, 0);
  if (!std::filesystem::exists("/proc/self/syscall")) GTEST_SKIP() << "no /proc/self/syscall";
  EXPECT_GT(run.SampledIn(NativeLine("sleep"))["blocked"], 0);
  EXPECT_THAT(View(run, {"cpu"}), HasSubstr(NativeLine("sleep") + ",blocked,"));
  if (run.Diagnostics().contains("no_perf_events")) GTEST_SKIP() << "perf events are refused";
  EXPECT_THAT(run.SampledIn("::Spin"), ElementsAre(testing::Key("running")));
}

TEST(CpuSamples, GoOnWhenPerfEventsAreRefusedAndSayWhatIsMissing) {
  const Stacked run(WithoutPerf(Native("cpu")));
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  EXPECT_THAT(View(run, {"diagnostics"}),
              ContainsRegex("no_perf_events.*refused \\(Operation not permitted\\)"));
  EXPECT_THAT(run.SampledIn("::Spin"), testing::IsEmpty());
  if (!std::filesystem::exists("/proc/self/syscall")) GTEST_SKIP() << "no /proc/self/syscall";
  EXPECT_GT(run.SampledIn(NativeLine("sleep"))["blocked"], 0);
}

class PythonStacks : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const char* other = std::getenv("WARPGLASS_TEST_PYTHONS");
    python = (other != nullptr ? std::string(other) : BuildPath("deps")) + "/python-" + GetParam() +
             "/bin/python";
    if (!std::filesystem::exists(python))
      GTEST_SKIP() << "scripts/build --tests installs " << python;
  }

  std::string python;
};

TEST_P(PythonStacks, NameTheLine) {
  const Stacked run(InPython(python, "places"));
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  EXPECT_EQ(run.Complaints(), "");
  const auto labels = run.Labels(run.Kernel("a"));
  ASSERT_GE(labels.size(), 5U);
  EXPECT_EQ(labels.front(), "launch");
  EXPECT_THAT(std::vector(labels.end() - 4, labels.end()),
              ElementsAre("steps (" + PythonLine("generator") + ")", HasSubstr("<genexpr>"),
                          HasSubstr("places"), "<module> (" + PythonLine("module") + ")"));
  EXPECT_THAT(run.Labels(run.Kernel("b")), Contains("größe_测试 (" + PythonLine("named") + ")"));
  EXPECT_EQ(run.Where(run.Kernel("b")), PythonLine("named"));
  std::vector<std::string> made_up;
  for (int line = 1; line < 3000; line += 300) made_up.push_back("up.py:" + std::to_string(line));
  EXPECT_EQ(run.Places("c"), made_up);
}

TEST_P(PythonStacks, ASampleOfCodeThatIsBeingFreedDoesNotChangeTheLineOfACall) {
  const Stacked run(InPython(python, "fleeting"), {"--cpu-interval", "100us"});
  EXPECT_EQ(std::ranges::count(run.Places("a"), "up.py:901"), 3000);
}

TEST_P(PythonStacks, TheAutogradThreadInheritsTheLineAndRangeOfBackward) {
  const Stacked run(InPython(python, "backward"));
  EXPECT_EQ(run.Places("b"), std::vector(6, PythonLine("first_backward")));
  EXPECT_EQ(run.Places("c"), std::vector(6, PythonLine("second_backward")));
  EXPECT_EQ(run.Places("d"), std::vector(6, PythonLine("direct_backward")));
  EXPECT_THAT(
      View(run, {"kernels-by-range"}),
      testing::AllOf(HasSubstr("first,b,6,"), HasSubstr("\n,c,6,"), Not(HasSubstr("\n,b,"))));
}

TEST_P(PythonStacks, CompiledKernelsLeadToTheModel) {
  const TempDir cache;
  const InductorSample sample;
  sample.WriteTo(cache.path());
  const Command command =
      InPython(python, "compiled") + Command{sample.WrapperIn(cache.path()),
                                             std::to_string(LineWith(sample.wrapper, "out=buf3")),
                                             std::to_string(LineWith(sample.wrapper, "buf7 ="))};
  const Stacked run(command);
  const KernelRow product = run.Kernel("a"), attention = run.Kernel("b");
  EXPECT_EQ(run.Where(product), "model.py:7");
  EXPECT_EQ(run.stacks.CompiledOperators(product.process, product.stack), "aten::mm");
  EXPECT_EQ(run.Where(attention), "model.py:9");
  EXPECT_THAT(run.Labels(attention), Contains("attention (sdpa.py:158)"));

  std::filesystem::remove(InductorSample::EntryIn(cache.path()));
  const Stacked uncached(command);
  EXPECT_EQ(uncached.Where(uncached.Kernel("a")), PythonLine("compiled"));
  EXPECT_THAT(uncached.Diagnostics(), Contains(testing::Pair("no_model_lines", 1)));
}

TEST_P(PythonStacks, CpuSamplesNameTheLine) {
  for (const Command& command : {InPython(python, "cpu"), WithoutPerf(InPython(python, "cpu"))}) {
    SCOPED_TRACE(command[0]);
    const Stacked run(command);
    auto spinning = run.SampledIn(PythonLine("spin"));
    auto sleeping = run.SampledIn(PythonLine("sleep"));
    EXPECT_GT(spinning["running"], spinning["blocked"]);
    EXPECT_GT(sleeping["blocked"], sleeping["running"]);
  }
}

TEST_P(PythonStacks, APlainTraceNamesModules) {
  const Traced run(InPython(python, "modules"));
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  const std::string modules = View(run, {"modules"});
  for (const char* row :
       {"\nNet,20,", "\nNet.layers.0,20,", "\nNet.layers.299,20,", "\nNet#2.layers.0,20,"})
    EXPECT_THAT(modules, HasSubstr(row));
}

TEST_P(PythonStacks, APlainTraceHasCollectionsAndWaitsForFiles) {
  const Traced run(InPython(python, "pauses"));
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  EXPECT_FALSE(run.Named<RangeRow>("garbage collection").empty());
  EXPECT_TRUE(
      std::ranges::any_of(run.All<CpuSampleRow>(), [](auto& row) { return row.reason == "read"; }));
}

INSTANTIATE_TEST_SUITE_P(, PythonStacks, testing::Values("3.10", "3.11", "3.12", "3.13", "3.14"));

const char* const kSystemPython =
    std::filesystem::exists("/usr/bin/python3") ? "/usr/bin/python3" : "python3";

TEST(SystemPython, AWriteThatBlocksNothingIsStillSeen) {
  const Traced run(InPython(kSystemPython, "writes"));
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  std::map<int64_t, std::string> places;
  for (const StackRow& row : run.All<StackRow>())
    places[row.stack] = fmt::format("program.py:{}", row.line);
  std::map<std::string, int64_t> writing_ns, running_ns;
  for (const CpuSampleRow& row : run.All<CpuSampleRow>()) {
    if (row.state != "running") continue;
    running_ns[places[row.stack]] += row.end_ns - row.start_ns;
    if (row.reason == "write") writing_ns[places[row.stack]] += row.end_ns - row.start_ns;
  }
  EXPECT_GT(writing_ns[PythonLine("write")], running_ns[PythonLine("write")] / 2);
  EXPECT_GT(running_ns[PythonLine("compute")], 0);
  EXPECT_EQ(writing_ns[PythonLine("compute")], 0);
}

TEST(SystemPython, RangesOfBackwardAreInheritedWithoutStacks) {
  const Traced run(InPython(kSystemPython, "backward"));
  EXPECT_THAT(View(run, {"ranges"}), ContainsRegex("first,3,[0-9]+,[0-9]+,6,"));
  EXPECT_THAT(View(run, {"kernels", "--range", "first"}),
              ContainsRegex("waited_ns\r\nb,6,[^\n]*\n$"));
}

TEST(SystemPython, PyopenclIsChargedToTheScript) {
  if (RunProgram({kSystemPython, "-c", "import pyopencl"}).status != 0)
    GTEST_SKIP() << "no pyopencl";
  const Stacked run(InPython(kSystemPython, "with_pyopencl"));
  EXPECT_THAT(run.Places("d"), ElementsAre(PythonLine("pyopencl"))) << run.outcome.err;
}

TEST(UnknownPython, GivesNativeStacksAndADiagnostic) {
  const Stacked run(
      Native("places"), {},
      {.environment = {"LD_PRELOAD=" + BuildPath("tests/stacks/libstacks_old_python.so")}});
  EXPECT_EQ(run.Where(run.Kernel("a")), NativeLine("inlined"));
  EXPECT_THAT(run.Complaints(), HasSubstr("Python 3.9.18 cannot be read"));
}

TEST(Torch, IsReportedAsAbsent) {
  EXPECT_EQ(Traced(Native("places"), {"--torch"}).Diagnostics()["no_torch"], 1);
}

TEST(Torch, AddsOperatorsShapesAndRangesBesideItsOwnProfiler) {
  const char* python = std::getenv("WARPGLASS_TEST_TORCH");
  if (python == nullptr) GTEST_SKIP() << "scripts/test-torch runs this";
  const Traced run(InPython(python, "with_torch"), {"--torch"});
  EXPECT_EQ(run.outcome.out, "True\n") << run.outcome.err;
  EXPECT_THAT(run.outcome.err, Not(HasSubstr("Exception in RecordFunction")));
  EXPECT_EQ(run.Complaints(), "");
  const RangeRow product = run.Named<RangeRow>("aten::mm").at(0);
  EXPECT_EQ(product.kind, "operator");
  EXPECT_EQ(product.detail.view, "[[3, 4], [4, 5]]");
  EXPECT_FALSE(run.Named<RangeRow>("MmBackward0").empty());
  EXPECT_TRUE(run.Named<RangeRow>("profiler::").empty());
  EXPECT_EQ(run.Named<RangeRow>("my step").at(0).kind, "range");
  EXPECT_THAT(View(run, {"kernels-by-range"}), HasSubstr("my step,a,1,"));
}

}  // namespace
}  // namespace wg::test
