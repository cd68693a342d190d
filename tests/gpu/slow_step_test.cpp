#include <regex>

#include "gpu/fixture.h"
#include "stacks/fixture.h"

namespace wg::test {
namespace {

// The host may have slow steps of its own, so the interval is 0.
void ExpectDumpedAt(const Command& command, const std::string& line) {
  const Traced run(command, {"--last", "30s", "--dump-on-slow-step", "5", "--dump-interval", "0"});
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  const std::string cause = "more idle time from host work at " + line;
  std::smatch match;
  ASSERT_TRUE(
      std::regex_search(run.outcome.err, match, std::regex(cause + ".*\n  Saved as (\\S+\\.wg)")))
      << run.outcome.err;
  EXPECT_THAT(Warpglass({"explain", match.str(1)}).out, testing::HasSubstr(line));
  EXPECT_THAT(Warpglass({"report", match.str(1), "--view", "steps", "--format", "csv"}).out,
              testing::HasSubstr(cause));
}

TEST_F(GpuAlone, AStallInOneCudaStepOf5000IsDumpedAndNamed) {
  ExpectDumpedAt({BuildPath("tests/programs/cuda_slow_step")},
                 Marked("tests/gpu/programs/slow_step.cu", "sleep"));
}

TEST_F(GpuAlone, AStallInOnePyTorchStepOf5000IsDumpedAndNamed) {
  if (RunProgram({"python3", "-c", "import torch"}).status != 0) GTEST_SKIP() << "needs PyTorch";
  const std::string script = "examples/always_on/stall.py";
  for (const char* stall : {"sleep", "spin"})
    ExpectDumpedAt({"python3", SourcePath(script), "--stall", stall}, Marked(script, stall));
}

}  // namespace
}  // namespace wg::test
