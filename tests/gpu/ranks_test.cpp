// NCCL jobs whose ranks share the GPU. tests/ranks replays captures of the same programs.
#include "gpu/fixture.h"

namespace wg::test {
namespace {

using testing::HasSubstr;

class GpuRanksAlone : public Gpu {
 protected:
  void SetUp() override {
    Gpu::SetUp();
    if (!IsSkipped() && RunProgram({"python3", "-c", "import torch"}).status != 0)
      GTEST_SKIP() << "needs PyTorch";
  }

  static Command Job(const char* ranks, const char* program) {
    return {"python3",
            "-m",
            "torch.distributed.run",
            "--master-addr=127.0.0.1",
            "--master-port=29502",
            "--nproc-per-node",
            ranks,
            SourcePath(program)};
  }
  static std::string Advice(const Traced& run) {
    return Warpglass({"explain", run.path, "--format", "json"}).out;
  }
};

TEST_F(GpuRanksAlone, ASleepingRankOfAShardedModelIsBlamed) {
  const Traced run(Job("2", "examples/many_ranks/train.py") + Command{"--fsdp", "--fault=sleep"});
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  EXPECT_THAT(Advice(run), HasSubstr("rank 1 is late in every step, because of extra work on the "
                                     "host at train.py:74"));
  const auto gathers = run.Named<store::CollectiveRow>("AllGather");
  EXPECT_EQ(gathers.size(), 2U * 40 * 6);
  for (const store::CollectiveRow& call : gathers) ASSERT_EQ(call.bytes, 1024 * 1024 * 4);
}

TEST_F(GpuRanksAlone, SubGroupsMessagesAndGraphsAreAllMatched) {
  const Traced run(Job("4", "tests/gpu/programs/groups.py"));
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  EXPECT_THAT(Advice(run), HasSubstr("rank 3 is late"));
  const Outcome view = Warpglass({"report", run.path, "--view", "collectives"});
  EXPECT_THAT(view.out, HasSubstr("ranks 2, 3"));
  EXPECT_THAT(view.out, testing::Not(HasSubstr("unmatched")));
}

}  // namespace
}  // namespace wg::test
