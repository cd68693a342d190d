// --memory against PyTorch's own figures and against arithmetic.
#include <iterator>
#include <sstream>

#include "gpu/fixture.h"
#include "memory/gpu_cases.h"
#include "stacks/fixture.h"

namespace wg::test {
namespace {

constexpr const char* kLeakExample = "examples/memory/leak.py";

class GpuAloneMemory : public GpuAlone {
 protected:
  void SetUp() override {
    GpuAlone::SetUp();
    if (!IsSkipped() && RunProgram({"python3", "-c", "import torch"}).status != 0)
      GTEST_SKIP() << "needs PyTorch";
  }
};

class WithMemory : public Traced {
 public:
  explicit WithMemory(const Command& cases, const RunOptions& how = {})
      : Traced(Command{"python3", SourcePath("tests/gpu/programs/memory.py")} + cases, {"--memory"},
               how) {}
};

// Counted from the last, which is 0.
int64_t PrintedNumber(const Traced& run, size_t from_end = 0) {
  std::istringstream words(run.outcome.out);
  const std::vector<int64_t> numbers(std::istream_iterator<int64_t>(words), {});
  return numbers.at(numbers.size() - 1 - from_end);
}

TEST_F(GpuAloneMemory, TheLedgerEqualsPyTorchsFiguresAndTheModelsArithmetic) {
  memory::ExpectTraining(WithMemory({"train"}));
  memory::ExpectTraining(
      WithMemory({"train"}, {.environment = {"PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True"}}));
}

TEST_F(GpuAloneMemory, GraphsHavePoolsOfTheirOwn) {
  memory::ExpectGraphPool(WithMemory({"graph"}));
}

TEST_F(GpuAloneMemory, TheLedgerHoldsUnderTheGraphsOfTorchCompile) {
  memory::ExpectGraphPool(WithMemory({"train", "compile"}));
}

TEST_F(GpuAloneMemory, ThePredictedPeaksAreThoseOfTheChangedProgram) {
  memory::ExpectCheckpointingToNeed(WithMemory({"train"}),
                                    PrintedNumber(WithMemory({"train", "checkpoint"})));
}

TEST_F(GpuAloneMemory, FragmentationIsToldFromAFullGpuAndFromALimit) {
  for (const char* cause : {"fragmentation", "full", "limit"}) {
    const WithMemory run({cause});
    EXPECT_THAT(run.outcome.err, testing::HasSubstr("\nOut of memory  PyTorch could not get"));
    memory::ExpectFailure(run, cause);
  }
}

TEST_F(GpuAloneMemory, TheAllocatorsRetriesAreCounted) {
  const WithMemory run({"retries"});
  memory::ExpectRetries(run, PrintedNumber(run));
  EXPECT_THAT(run.outcome.err, testing::Not(testing::HasSubstr("Out of memory")));
}

TEST_F(GpuAloneMemory, ALeakIsNamedAndItsEndPredicted) {
  const Command leak = {"python3", SourcePath(kLeakExample)};
  const Traced whole(leak, {"--memory"}), last(leak, {"--memory", "--last", "3s"}),
      start(leak + Command{"--steps", "20"}, {"--memory"}), plain(leak);
  memory::ExpectLeakFirst(whole, Marked(kLeakExample, "leak"), PrintedNumber(whole));
  memory::ExpectLeakFirst(last, Marked(kLeakExample, "leak"), PrintedNumber(last));
  memory::ExpectLeaksEnd(whole, start, PrintedNumber(whole, 1));
  EXPECT_THAT(plain.outcome.err, testing::HasSubstr("Record with `warpglass trace --memory`"));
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
  memory::ExpectLeakFirst(run, Marked(kLeakExample, "leak"), PrintedNumber(run));
}

TEST_F(GpuAlone, WhatPoolsKeepIsCached) {
  memory::ExpectPoolsCached(Traced({BuildPath("tests/programs/cuda_leak"), "keep"}, {"--memory"}));
}

TEST_F(Gpu, ALeakFromAStreamsPoolIsChargedToItsLine) {
  memory::ExpectLeakFromPool(Traced({BuildPath("tests/programs/cuda_leak"), "leak"}, {"--memory"}),
                             Marked("tests/gpu/programs/leak.cu", "leak"));
}

}  // namespace
}  // namespace wg::test
