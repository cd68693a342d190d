#include "gpu/fixture.h"
#include "stacks/fixture.h"

namespace wg::test {
namespace {

using namespace store;
using testing::ContainsRegex;
using testing::ElementsAre;

std::string RangesOf(const Traced& run) {
  return Warpglass({"report", run.path, "--view", "ranges", "--format", "csv"}).out;
}

TEST_F(Gpu, StacksNameTheLineAndGraphNodesThatOfTheirCapture) {
  const auto line = [](const char* mark) { return Marked("tests/gpu/programs/stacks.cu", mark); };
  const Command program{BuildPath("tests/programs/cuda_stacks")};
  const Stacked run(program);
  EXPECT_EQ(run.Complaints(), "");
  EXPECT_THAT(run.Places("Plain"), ElementsAre(line("plain")));
  EXPECT_THAT(run.Places("Templated"), ElementsAre(line("templated")));
  EXPECT_EQ(run.Where(run.All<SyncRow>().at(0)), line("sync"));
  EXPECT_EQ(run.Where(run.Named<CallRow>("cudaMalloc").at(0)), line("allocation"));
  EXPECT_EQ(run.Where(run.Named<CallRow>("cudaGraphLaunch").at(0)), line("replay"));
  EXPECT_EQ(std::ranges::count(run.Places("Captured"), line("first_node")), 3);
  EXPECT_EQ(std::ranges::count(run.Places("Captured"), line("second_node")), 3);
  EXPECT_EQ(run.Where(run.All<MemsetRow>().at(0)), line("memset"));
  EXPECT_EQ(run.Where(run.All<CopyRow>().at(0)), line("copy"));
  EXPECT_THAT(RangesOf(Traced(program)), ContainsRegex("layer,1,[0-9]+,[0-9]+,3,"));
}

TEST_F(Gpu, PyTorchsBackwardAndGraphsAreChargedToTheScript) {
  if (RunProgram({"python3", "-c", "import torch"}).status != 0) GTEST_SKIP() << "needs PyTorch";
  const std::string script = "tests/gpu/programs/stacks.py";
  const Stacked run({"python3", SourcePath(script)}, {"--torch"});
  EXPECT_EQ(run.Complaints(), "");
  EXPECT_EQ(run.Places("sin_kernel"), std::vector(3, Marked(script, "forward")));
  EXPECT_EQ(run.Places("cos_kernel"), std::vector(3, Marked(script, "backward")));
  EXPECT_EQ(run.Places("tanh_kernel"), std::vector(4, Marked(script, "captured")));
  EXPECT_EQ(run.Named<RangeRow>("aten::sin").at(0).detail.view, "[[64, 32]]");
  EXPECT_THAT(RangesOf(run), ContainsRegex("captured,1,[0-9]+,[0-9]+,4,"));
  EXPECT_THAT(Warpglass({"report", run.path, "--view", "kernels", "--range", "backward pass",
                         "--format", "csv"})
                  .out,
              testing::HasSubstr("cos_kernel"));
}

}  // namespace
}  // namespace wg::test
