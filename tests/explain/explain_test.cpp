#include "analysis/explain/explain.h"

#include <fmt/core.h>

#include <filesystem>
#include <functional>
#include <map>

#include "analysis/in_stretches.h"
#include "analysis/saving_limits.h"
#include "analysis/views/views.h"
#include "import/import.h"
#include "stacks/fixture.h"

namespace wg::analysis {
namespace {

using test::SourcePath;
using testing::StartsWith;

void ExpectStallBlamed(const test::Command& command, const std::string& source) {
  const test::Stacked run(command);
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  // Where samples are not permitted, nothing sees the stall itself.
  const std::string stall = test::Marked(source, "stall");
  const std::string where = run.SampledIn(stall).empty() ? test::Marked(source, "next") : stall;
  EXPECT_THAT(Cells(IdleView(run.trace), {"cause", "where"}), StartsWith("host," + where + "\n"));
  const Report report = Explain(run.trace);
  EXPECT_THAT(Cells(report, "advice", {"kind", "where"}), StartsWith("host_work," + where + "\n"));
  EXPECT_EQ(Cells(report, "verdict", {"bound", "steps"}), "host,12\n");
  EXPECT_THAT(run.outcome.err, testing::ContainsRegex("Fix 1 +Shorten .*" + where));
  EXPECT_THAT(run.outcome.err, HasSubstr("warpglass explain " + run.path));
}

TEST(PlantedStall, InCpp) {
  ExpectStallBlamed({test::BuildPath("tests/programs/explain_stall")}, "tests/explain/stall.cpp");
}

TEST(PlantedStall, InPython) {
  for (const char* python : {"/usr/bin/python3", "python3"}) {
    if (test::RunProgram({"env", python, "-c", "import pyopencl"}).status != 0) continue;
    return ExpectStallBlamed({python, SourcePath("tests/explain/stall.py")},
                             "tests/explain/stall.py");
  }
  GTEST_SKIP() << "needs pyopencl";
}

TEST(ExplainCommand, AnswersInJsonAndRefusesWrongCalls) {
  const std::string path = SourcePath("tests/import/fixtures/pytorch.json");
  const test::Outcome json = test::Warpglass({"explain", path, "--format=json", "--what-if=*=2x"});
  EXPECT_EQ(json.status, 0) << json.err;
  EXPECT_THAT(json.out, StartsWith("{\n  \"verdict\": {\"bound\": "));
  EXPECT_THAT(json.out, HasSubstr("{\"kernel\": \"*\", \"speedup\": 2, "));
  EXPECT_EQ(test::Warpglass({"explain", path, "--what-if", "gemm"}).status, 2);
  EXPECT_EQ(test::Warpglass({"explain", path, "--stream", "7"}).status, 2);
  const test::Outcome absent = test::Warpglass({"explain", path, "--what-if", "absent=2x"});
  EXPECT_EQ(absent.status, 1);
  EXPECT_THAT(absent.err, HasSubstr("no timed kernel has 'absent' in its name"));
}

TEST(CounterAdvice, ComesWithOrWithoutATimeline) {
  const Trace sampled = Trace::Open(SourcePath("tests/counters/captures/sampled.wg"));
  const Report timed = Explain(sampled);
  EXPECT_THAT(Cells(timed, "advice", {"kind", "title"}),
              StartsWith("kernel_bound,Make gather move fewer bytes\n"
                         "kernel_bound,Make math compute less\n"));
  EXPECT_GT(std::stod(Cells(timed, "advice", {"saving_ns"})), 4e6);
  const Trace exact = Trace::Open(SourcePath("tests/counters/captures/exact.wg"));
  EXPECT_THAT(Cells(Explain(exact), "advice", {"title", "saving_ns"}),
              StartsWith("Make gather move fewer bytes,\n"));
}

void ExpectToAddUpAndReplay(const Trace& trace) {
  std::map<int64_t, int64_t> idle_ns;
  IdleView(trace).ForEachRow([&](Row row) {
    idle_ns[*row[0].As<int64_t>()] += *row[3].As<int64_t>();
    return true;
  });
  DevicesView(trace).ForEachRow([&](Row row) {
    if (row[5].null()) return true;
    EXPECT_EQ(idle_ns[*row[0].As<int64_t>()],
              *row[5].As<int64_t>() - *row[4].As<int64_t>() - *row.back().As<int64_t>());
    return true;
  });
  if (trace.RowCount(store::TableId::kernels) == 0) return;
  EXPECT_NEAR(std::stod(Cells(Explain(trace), "verdict", {"replay_error"})), 0, 0.05);
}

Trace Capture(const std::string& name) {
  return Trace::Open(SourcePath("tests/explain/captures/" + name + ".wg"));
}

TEST(GpuCaptures, OnlyTheSlowFormIsBlamedForTheFault) {
  for (const auto& [kind, where] : {std::pair("needless_sync", "needless_sync.cu:19"),
                                    {"pageable_copy", "pageable_copy.cu:14"},
                                    {"allocation_in_loop", "allocation_in_loop.cu:16"},
                                    {"tiny_launches", "tiny_launches.cu:10"},
                                    {"copy_overlap", "copy_overlap.cu:21"},
                                    {"input_pipeline", "input_pipeline.py:22"}}) {
    SCOPED_TRACE(kind);
    const Trace slow = Capture(std::string(kind) + "-slow");
    const Report report = Explain(slow);
    EXPECT_THAT(Cells(report, "advice", {"kind", "where"}),
                StartsWith(std::string(kind) + "," + where + "\n"));
    EXPECT_THAT(Cells(report, "idle", {"cause"}), Not(HasSubstr("unknown")));
    ExpectToAddUpAndReplay(slow);
    const Trace fixed = Capture(std::string(kind) + "-fixed");
    EXPECT_THAT(Cells(Explain(fixed), "advice", {"kind"}), Not(HasSubstr(kind)));
    ExpectToAddUpAndReplay(fixed);
  }
}

// The savings are those that bench/explain_accuracy.py measured with no profiler, in milliseconds.
TEST(GpuCaptures, APlainTraceOfAModelGivesTheLineTheCureAndTheSaving) {
  for (const auto& [kind, name, line, saving_ms] :
       {std::tuple("alignment", "alignment_vocabulary", 21, 7.498),
        {"attention", "attention_weights", 27, 10.375},
        {"blocking_io", "blocking_io_snapshot", 22, 14.198},
        {"fusion", "fusion_activation", 15, 1.371},
        {"fusion", "fusion_matern", 22, 4.646},
        {"fusion", "fusion_neurons", 21, 6.446 / 2},  // For one of its two ticks.
        {"garbage_collection", "garbage_collection_heap", 32, 19.463},
        {"layout", "layout_convnet", 25, 3.128},
        {"optimizer", "optimizer_adamw", 24, 2.896},
        {"optimizer", "optimizer_handwritten", 29, 3.782},
        {"precision", "precision_mlp", 22, 10.287}}) {
    SCOPED_TRACE(name);
    const Trace trace = Capture(std::string(name) + "-slow");
    const Report report = Explain(trace);
    EXPECT_THAT(Cells(report, "advice", {"kind", "where"}),
                StartsWith(fmt::format("{},{}.py:{}\n", kind, name, line)));
    EXPECT_NEAR(Number(report, "advice", "step_saving_ns") / 1e6, saving_ms, saving_ms / 4);
    ExpectToAddUpAndReplay(trace);
  }
}

TEST(GpuCaptures, AStepsFlopsAreThoseOfItsFormulas) {
  // Four layers, forward and backward: 3 * 4 * (24 * 8192 * 1024^2 + 4 * 8192 * 2048 * 1024).
  EXPECT_THAT(First(Explain(Capture("attention_weights-slow")), "verdict", "text"),
              HasSubstr("A step computes 3.30 TFLOP"));
}

TEST(GpuCaptures, JaxsWaitForAResultIsASync) {
  const Trace trace = Capture("needless_sync_history-slow");
  const Report report = Explain(trace);
  EXPECT_EQ(First(report, "verdict", "bound"), "sync");
  EXPECT_THAT(Cells(report, "advice", {"kind", "where", "count"}),
              StartsWith("needless_sync,needless_sync_history.py:39,1399\n"));
  ExpectToAddUpAndReplay(trace);
}

// XLA uploads from a pool of threads, while the program's own thread prepares the batch.
TEST(GpuCaptures, JaxsUploadsFollowTheProgramsLine) {
  const Trace trace = Capture("needless_sync_surrogate-slow");
  const Report report = Explain(trace);
  EXPECT_THAT(Cells(report, "advice", {"kind", "where"}),
              StartsWith("input_pipeline,needless_sync_surrogate.py:33\n"
                         "needless_sync,needless_sync_surrogate.py:59\n"));
  EXPECT_NEAR(Number(report, "verdict", "step_ns"), 22.244e6, 1e6);  // As with no profiler.
  ExpectToAddUpAndReplay(trace);
}

TEST(GpuCaptures, StretchesGiveWhatTheWholeModelGives) {
  for (const auto& file :
       std::filesystem::directory_iterator(SourcePath("tests/explain/captures"))) {
    if (file.path().extension() != ".wg") continue;
    SCOPED_TRACE(file.path());
    const std::string name = file.path().stem();
    const bool guesses = name == "fusion_neurons-slow" || name == "needless_sync_surrogate-slow";
    ExpectStretchesToEqualTheWhole(Trace::Open(file.path()), 30,
                                   guesses ? Sameness::kTimes : Sameness::kTimesAndPlaces);
  }
}

TEST(GpuCaptures, NoSavingExceedsTheTimeThatItComesFrom) {
  for (const char* folder :
       {"tests/explain/captures", "tests/counters/captures", "../shared/models/captures"}) {
    if (!std::filesystem::exists(SourcePath(folder))) continue;
    for (const auto& file : std::filesystem::directory_iterator(SourcePath(folder))) {
      if (file.path().extension() != ".wg") continue;
      SCOPED_TRACE(file.path());
      ExpectSavingsWithinTheirSources(Trace::Open(file.path()));
    }
  }
}

// Kernels of 100 us, of which the source has those with `has_kernel`.
Trace ImportedLaunches(const std::function<bool(int)>& has_kernel, bool captures = false) {
  std::string events;
  const auto add = [&](const char* category, const char* name, int start_us, int us, int id) {
    events += fmt::format(R"({}{{"ph":"X","cat":"{}","name":"{}","pid":1,"tid":1,"ts":{},"dur":{},)"
                          R"("args":{{"device":0,"stream":7,"correlation":{}}}}})",
                          events.empty() ? "" : ",", category, name, start_us, us, id);
  };
  for (int i = 1; i <= 20; ++i) {
    if (captures && !has_kernel(i))
      add("cuda_runtime", "cudaStreamBeginCapture", 110 * i - 2, 1, 100 + i);
    add("cuda_runtime", "cudaLaunchKernel", 110 * i, 5, i);
    if (captures && !has_kernel(i))
      add("cuda_runtime", "cudaStreamEndCapture", 110 * i + 6, 1, 200 + i);
    if (has_kernel(i)) add("kernel", "gemm", 110 * i + 8, 100, i);
  }
  os::File file = os::File::CreateTemporary("launches.json");
  file.Write(R"({"traceEvents":[)" + events + "]}");
  return import::OpenPaths({file.DescriptorPath()});
}

TEST(ImportedLaunches, WithNoKernelLeaveTheirTimeUnobserved) {
  const auto some = [](int i) { return i <= 5 || i > 17; };
  const Trace dropped = ImportedLaunches(some);
  EXPECT_EQ(Cells(DiagnosticsView(dropped), {"code", "count"}), "no_kernel,12\n");
  EXPECT_EQ(Cells(DevicesView(dropped), {"unobserved_ns"}), "1328000\n");
  EXPECT_EQ(Cells(Explain(dropped), "verdict", {"bound"}), "gpu\n");
  const Trace none = ImportedLaunches([](int) { return false; });
  EXPECT_EQ(Cells(DiagnosticsView(none), {"code", "count"}), "no_kernel,20\n");
  const Trace captured = ImportedLaunches(some, true);
  EXPECT_EQ(Cells(DiagnosticsView(captured), {"code"}), "");
}

TEST(GpuCaptures, TrainingIsGpuBoundAfterItsWarmUp) {
  const Trace trace = Capture("train");
  const Report report = Explain(trace);
  EXPECT_EQ(Cells(report, "verdict", {"bound", "steps"}), "gpu,13\n");
  EXPECT_EQ(Cells(report, "advice", {"side", "where"}), "gpu,train.py:20\n");
  EXPECT_EQ(Cells(report, "slow_steps", {"step"}), "1\n");
  ExpectToAddUpAndReplay(trace);
}

TEST(GpuCaptures, StartingTheDriverIsNoAllocation) {
  const std::string outside =
      Cells(Explain(Capture("inspected")), "outside", {"phase", "cause", "where"});
  EXPECT_THAT(outside, HasSubstr("before,module_load,cudaMalloc\n"));
}

TEST(GpuCaptures, LineDataNamesTheCostliestLine) {
  const Report report = Explain(Capture("inspected"));
  EXPECT_THAT(Cells(report, "advice", {"kind", "where", "kernel"}),
              HasSubstr("hot_line,faults.cu:17,gather\n"));
  EXPECT_THAT(Cells(report, "advice", {"evidence"}), HasSubstr("scattered accesses"));
  EXPECT_THAT(Cells(report, "verdict", {"text"}), HasSubstr("Inspection slowed this run"));
}

// Recordings of real models, which are not in the repository.
class ModelCaptures : public testing::Test {
 protected:
  static Trace Open(const std::string& name) { return Trace::Open(Folder() + name + ".wg"); }
  static std::string Folder() { return SourcePath("../shared/models/captures/"); }
  void SetUp() override {
    if (!std::filesystem::exists(Folder())) GTEST_SKIP() << Folder() << " is absent";
  }
};

TEST_F(ModelCaptures, HaveTheirSteps) {
  for (const auto& [name, steps] : {std::pair("jx", "60"),
                                    {"train_plain", "30"},
                                    {"train_compiled_cold", "12"},
                                    {"mm_counters", "22"}}) {
    EXPECT_EQ(First(Explain(Open(name)), "verdict", "steps"), steps) << name;
  }
  const Trace generation = Open("gen");
  EXPECT_EQ(Cells(Explain(generation), "step_kinds", {"kind"}), "decode\nprefill\n");
  EXPECT_EQ(First(Explain(generation), "verdict", "steps"), "145");
}

TEST_F(ModelCaptures, BlameAColdStartOnCompiling) {
  const Report report = Explain(Open("train_compiled_cold"));
  EXPECT_THAT(First(report, "verdict", "text"), HasSubstr("(mostly compiling)"));
  EXPECT_THAT(Cells(report, "advice", {"kind"}), HasSubstr("compilation"));
  // The whole step, and not the optimizer's range, which takes 11 ms.
  EXPECT_NEAR(Number(report, "verdict", "step_ns"), 42e6, 4e6);
}

TEST_F(ModelCaptures, TellAutotunedVariantsApart) {
  const Trace counted = Open("mm_counters"), inspected = Open("mm_inspect");
  const Table roofline = RooflineView(Selection(counted, {.kernels = {"matmul"}}));
  EXPECT_THAT(Cells(roofline, {"variant", "in_use", "bound", "by"}),
              StartsWith("4,true,compute,tensor\n"));
  EXPECT_NEAR(std::stod(Cells(roofline, {"compute_share"})), 0.76, 0.02);
  EXPECT_EQ(Cells(InspectionsView(Selection(inspected, {.kernels = {"matmul"}})), {"in_use"}),
            "true\nfalse\nfalse\nfalse\n");
  EXPECT_LT(Number(Explain(inspected), "advice", "saving_ns"), 2e6);
  // cuBLAS starts up after the loop.
  EXPECT_THAT(Cells(Explain(counted), "advice", {"kind"}), Not(HasSubstr("compilation")));
}

// Its authors publish 8.036 GFLOP for these calls.
TEST(RealTraces, HaveThePublishedFlops) {
  const std::string path = SourcePath("../shared/traces/tracelens/h100_bert.json.gz");
  if (!std::filesystem::exists(path)) GTEST_SKIP() << path << " is absent";
  const Trace trace = import::OpenPaths({path});
  double flops = 0;
  int64_t calls = 0;
  OperatorsView(trace).ForEachRow([&](Row row) {
    if (*row[0].As<std::string_view>() != "aten::addmm") return true;
    calls += *row[3].As<int64_t>();
    flops += *row[5].As<double>();
    return true;
  });
  EXPECT_EQ(calls, 26);
  EXPECT_NEAR(flops, 8.036e9, 8.036e7);
}

// Other people's traces, which are not in the repository.
TEST(RealTraces, AddUpAndReplay) {
  const std::string folder = SourcePath("../shared/traces/");
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";
  const std::string listed = test::ReadFile(folder + "expected.json");
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string path = entry.path();
    if (listed.find('"' + path.substr(folder.size()) + '"') == listed.npos) continue;
    SCOPED_TRACE(path);
    const Trace trace = import::OpenPaths({path});
    ExpectToAddUpAndReplay(trace);
    ExpectStretchesToEqualTheWhole(trace, 20);
    ExpectSavingsWithinTheirSources(trace);
    ++files;
  }
  EXPECT_GT(files, 0);
}

}  // namespace
}  // namespace wg::analysis
