// --memory against PyTorch's own figures and against arithmetic.
#include <sstream>

#include "analysis/cells.h"
#include "analysis/explain/explain.h"
#include "analysis/views/views.h"
#include "gpu/fixture.h"
#include "stacks/fixture.h"

namespace wg::test {
namespace {

using analysis::Cells;
using analysis::First;
using analysis::Number;

constexpr const char* kMemoryProgram = "tests/gpu/programs/memory.py";
constexpr const char* kLeakExample = "examples/memory/leak.py";

class GpuAloneMemory : public GpuAlone {
 protected:
  void SetUp() override {
    GpuAlone::SetUp();
    if (!IsSkipped() && RunProgram({"python3", "-c", "import torch"}).status != 0)
      GTEST_SKIP() << "needs PyTorch";
  }
};

std::string LedgerAt(const store::Trace& trace, int64_t time_ns,
                     const std::vector<std::string>& columns) {
  time_ns -= model::Selection(trace).origin_ns();
  return Cells(analysis::LedgerView({trace, {.from_ns = time_ns, .to_ns = time_ns + 1}}), columns);
}

void ExpectExplained(const store::Trace& trace, int64_t time_ns) {
  EXPECT_LT(std::abs(std::stod(LedgerAt(trace, time_ns, {"unexplained_bytes"}))),
            0.03 * std::stod(LedgerAt(trace, time_ns, {"total_bytes"})));
  EXPECT_GT(std::stod(LedgerAt(trace, time_ns, {"context_bytes"})), 0);
}

class WithMemory : public Traced {
 public:
  explicit WithMemory(const Command& cases, const RunOptions& how = {})
      : Traced(Command{"python3", SourcePath(kMemoryProgram)} + cases, {"--memory"}, how) {}

  int64_t Printed(int place) const {
    std::istringstream words(outcome.out);
    int64_t number = -1;
    for (int i = 0; i <= place; ++i) words >> number;
    return number;
  }
  int64_t AtLastStep(const char* column) const {
    return std::stoll(LedgerAt(trace, Named<store::MarkRow>("step ").back().time_ns, {column}));
  }
  void ExpectPyTorchsFigures() const {
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const std::vector<store::MarkRow> marks = Named<store::MarkRow>("step ");
    ASSERT_EQ(marks.size(), 12);
    for (const store::MarkRow& mark : marks) {
      std::string expected = std::string(mark.name.view.substr(5)) + ",0\n";
      std::ranges::replace(expected, ' ', ',');
      EXPECT_EQ(LedgerAt(trace, mark.time_ns,
                         {"allocated_bytes", "reserved_bytes", "earlier_tensor_bytes"}),
                expected);
    }
    ExpectExplained(trace, marks.back().time_ns);
  }
};

TEST_F(GpuAloneMemory, TheLedgerEqualsPyTorchsFiguresAndTheModelsArithmetic) {
  for (const char* segments : {"False", "True"}) {
    const WithMemory run(
        {"train"},
        {.environment = {std::string("PYTORCH_CUDA_ALLOC_CONF=expandable_segments:") + segments}});
    run.ExpectPyTorchsFigures();
    EXPECT_EQ(run.AtLastStep("parameter_bytes"), run.Printed(0));
    EXPECT_EQ(run.AtLastStep("gradient_bytes"), run.Printed(0));
    EXPECT_EQ(run.AtLastStep("optimizer_bytes"), 2 * run.Printed(0));
    EXPECT_EQ(run.AtLastStep("activation_bytes"), 0);
    EXPECT_THAT(Cells(analysis::Explain(run.trace), "advice", {"kind"}),
                testing::Not(testing::HasSubstr("memory_leak")));
  }
}

TEST_F(GpuAloneMemory, GraphsHavePoolsOfTheirOwn) {
  const WithMemory run({"graph"});
  run.ExpectPyTorchsFigures();
  EXPECT_GE(run.AtLastStep("graph_pool_bytes"), 2 * 4096 * 4000 * 4);
}

TEST_F(GpuAloneMemory, TheLedgerHoldsUnderTheGraphsOfTorchCompile) {
  const WithMemory run({"train", "compile"});
  run.ExpectPyTorchsFigures();
  EXPECT_GT(run.AtLastStep("graph_pool_bytes"), 0);
}

TEST_F(GpuAloneMemory, ThePredictedPeaksAreThoseOfTheChangedProgram) {
  const WithMemory run({"train"}), changed({"train", "checkpoint"});
  const analysis::Report report = analysis::Explain(run.trace);
  const std::string advice = Cells(report, "advice", {"title", "peak_bytes"});
  const std::string title = "Recompute the layers' activations,";
  ASSERT_THAT(advice, testing::HasSubstr(title));
  EXPECT_NEAR(std::stod(advice.substr(advice.find(title) + title.size())) / changed.Printed(1), 1,
              0.25);
}

TEST_F(GpuAloneMemory, FragmentationIsToldFromAFullGpuAndFromALimit) {
  const WithMemory fragmented({"fragment"}), full({"full"}), limited({"limit"});
  const auto cause = [](const Traced& run) {
    EXPECT_THAT(run.outcome.err, testing::HasSubstr("\nOut of memory  PyTorch could not get"));
    return First(analysis::Explain(run.trace), "failed_allocation", "cause");
  };
  EXPECT_EQ(cause(fragmented), "fragmentation");
  EXPECT_EQ(cause(full), "full");
  EXPECT_EQ(cause(limited), "limit");
}

TEST_F(GpuAloneMemory, TheAllocatorsRetriesAreCounted) {
  const WithMemory run({"retries"});
  ASSERT_GT(run.Printed(0), 5);
  EXPECT_THAT(Cells(analysis::Explain(run.trace), "memory", {"text"}),
              testing::HasSubstr(std::to_string(run.Printed(0)) + " times, which took"));
  EXPECT_THAT(run.outcome.err, testing::Not(testing::HasSubstr("Out of memory")));
}

// What the example printed last: its step, and the bytes that it keeps.
std::pair<double, double> LastKept(const std::string& printed) {
  std::istringstream words(printed);
  std::pair<double, double> last;
  for (std::pair<double, double> each; words >> each.first >> each.second;) last = each;
  return last;
}

void ExpectLeakFirst(const store::Trace& trace, double bytes) {
  const std::string line = Marked(kLeakExample, "leak");
  const std::string rows = Cells(analysis::TensorsView(trace), {"where", "bytes"});
  ASSERT_THAT(rows, testing::StartsWith(line + ","));
  EXPECT_EQ(std::stod(rows.substr(line.size() + 1)), bytes);
  EXPECT_THAT(Cells(analysis::Explain(trace), "advice", {"kind", "where"}),
              testing::StartsWith("memory_leak," + line));
}

TEST_F(GpuAloneMemory, ALeakIsNamedAndItsEndPredicted) {
  const Command leak = {"python3", SourcePath(kLeakExample)};
  const Traced whole(leak, {"--memory"}), last(leak, {"--memory", "--last", "3s"}),
      start(leak + Command{"--steps", "20"}, {"--memory"}), plain(leak);
  const auto [steps, bytes] = LastKept(whole.outcome.out);
  ExpectLeakFirst(whole.trace, bytes);
  ExpectLeakFirst(last.trace, LastKept(last.outcome.out).second);
  EXPECT_EQ(First(analysis::Explain(whole.trace), "failed_allocation", "cause"), "leak");
  EXPECT_NEAR(Number(analysis::Explain(start.trace), "advice", "failing_step"), steps + 1,
              steps / 10);
  EXPECT_THAT(plain.outcome.err, testing::HasSubstr("Record with `warpglass trace --memory`"));

  std::istringstream rows(Cells(analysis::LedgerView(whole.trace),
                                {"failed", "unexplained_bytes", "context_bytes", "total_bytes"}));
  std::string row;
  while (std::getline(rows, row) && !row.starts_with("true,")) continue;
  ASSERT_THAT(row, testing::MatchesRegex("true,-?[0-9]+,[1-9][0-9]+,[0-9]+"));
  EXPECT_LT(std::abs(std::stod(row.substr(5))), 0.03 * std::stod(row.substr(row.rfind(',') + 1)));
}

TEST_F(GpuAloneMemory, ALeakIsNamedAfterSigkill) {
  const char* killing = R"(
import os, runpy, sys
def kill_at_30(step, kept, **_):
    print(step, kept, flush=True)
    if step == 30: os.kill(os.getpid(), 9)
runpy.run_path(sys.argv.pop(), {"print": kill_at_30}, "__main__"))";
  const Traced run({"python3", "-c", killing, SourcePath(kLeakExample)}, {"--memory"});
  EXPECT_EQ(run.outcome.status, 128 + 9);
  // The peak is in the last step's backward pass, before that step keeps its own.
  ExpectLeakFirst(run.trace, LastKept(run.outcome.out).second / 30 * 29);
}

TEST_F(GpuAlone, WhatPoolsKeepIsCached) {
  const Traced run({BuildPath("tests/programs/cuda_leak"), "keep"}, {"--memory"});
  const std::vector<store::MarkRow> marks = run.Named<store::MarkRow>("kept ");
  ASSERT_EQ(marks.size(), 5);
  for (const store::MarkRow& mark : marks) {
    EXPECT_EQ(LedgerAt(run.trace, mark.time_ns, {"cached_bytes", "buffer_bytes"}),
              std::string(mark.name.view.substr(5)) + ",0\n");
    ExpectExplained(run.trace, mark.time_ns);
  }
}

TEST_F(Gpu, ALeakFromAStreamsPoolIsChargedToItsLine) {
  const Traced run({BuildPath("tests/programs/cuda_leak"), "leak"}, {"--memory"});
  const std::string line = Marked("tests/gpu/programs/leak.cu", "leak");
  EXPECT_THAT(Cells(analysis::TensorsView(run.trace), {"where", "bytes", "count"}),
              testing::StartsWith(line + "," + std::to_string(int64_t{200} << 23) + ",200\n"));
  EXPECT_THAT(Cells(analysis::Explain(run.trace), "advice", {"kind", "where", "step_bytes"}),
              testing::StartsWith("memory_leak," + line + "," + std::to_string(1 << 23)));
}

}  // namespace
}  // namespace wg::test
