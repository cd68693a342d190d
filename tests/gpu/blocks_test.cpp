// Programs that start and stop their own recording while CUDA is in use.
#include "gpu/fixture.h"

namespace wg::test {
namespace {

class GpuBlocks : public Gpu {
 protected:
  void Run(const Command& command) {
    const Outcome outcome =
        RunProgram(command, {folder_.path(),
                             {"WARPGLASS_EXECUTABLE=" + BuildPath("bin/warpglass"),
                              "PYTHONPATH=" + SourcePath("python")}});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }
  static Command Case(const char* name) { return {BuildPath("tests/programs/cuda_blocks"), name}; }
  Recorded Block(int number) const { return Recorded(folder_ / (std::to_string(number) + ".wg")); }

 private:
  TempDir folder_;
};

TEST_F(GpuBlocks, EachHoldsExactlyTheKernelsLaunchedInside) {
  Run(Case("three"));
  for (int number = 0; number < 3; ++number) {
    const Recorded block = Block(number);
    EXPECT_EQ(block.TimedKernels("inside"), 100 * (number + 1));
    EXPECT_EQ(block.TimedKernels("in_graph"), 5);
    EXPECT_EQ(std::ssize(block.All<store::KernelRow>()), 100 * (number + 1) + 5);
    EXPECT_EQ(block.Complaints(), "");
    EXPECT_EQ(block.Diagnostics()["graph_before_start"], 1);
    EXPECT_EQ(block.Diagnostics()["cupti_stays"], 0);
  }
}

TEST_F(GpuBlocks, AContextThatCannotBeListedIsFound) {
  Run(Case("own_context"));
  EXPECT_EQ(Block(0).TimedKernels("inside"), 100);
  EXPECT_EQ(Block(0).Complaints(), "");
}

TEST_F(GpuBlocks, OtherThreadsKeepLaunching) {
  for (const char* name : {"beside_threads", "beside_graphs"}) {
    Run(Case(name) + Command{"20"});
    for (int number = 0; number < 20; ++number) {
      const Recorded block = Block(number);
      EXPECT_EQ(block.TimedKernels("inside"), 50);
      EXPECT_EQ(block.TimedKernels("outside"), 0);
      EXPECT_GT(block.TimedKernels("count"), 0);
      EXPECT_EQ(block.Complaints(), "");
      EXPECT_EQ(block.Diagnostics()["cupti_stays"], 0);
    }
  }
}

TEST_F(GpuBlocks, AGraphThatRanUnrecordedIsNotBroken) {
  Run(Case("graph_while_paused"));
  EXPECT_EQ(Block(0).TimedKernels("in_graph"), 3);
}

TEST_F(GpuBlocks, ACaptureThatIsGoingOnIsLeftWhole) { Run(Case("in_a_capture")); }

TEST_F(GpuBlocks, AKernelThatWaitsForTheHostCausesNoHang) { Run(Case("beside_a_waiting_kernel")); }

class GpuPythonBlocks : public GpuBlocks, public testing::WithParamInterface<const char*> {};

TEST_P(GpuPythonBlocks, HoldTheirOwnKernels) {
  if (RunProgram({"python3", "-c", "import torch"}).status != 0) GTEST_SKIP() << "needs PyTorch";
  Run({"python3", SourcePath("tests/gpu/programs/blocks.py"), GetParam()});
}

INSTANTIATE_TEST_SUITE_P(, GpuPythonBlocks,
                         testing::Values("three", "with_torch_profiler", "graphs", "training"));

}  // namespace
}  // namespace wg::test
