// What a plain trace gives, with no option.
#include "stacks/fixture.h"

namespace wg::test {
namespace {

using testing::HasSubstr;

std::string Csv(const Traced& run, const char* view) {
  return Warpglass({"report", run.path, "--format", "csv", "--view", view}).out;
}

Command NativeLoop() {
  return {BuildPath("tests/stacks/stacks_program"), "loop", BuildPath("tests/stacks")};
}

TEST(PlainTrace, HasTheLineOfEveryLaunchFromASampleOfThem) {
  const Traced run(NativeLoop());
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  EXPECT_EQ(run.Complaints(), "");
  const auto kernels = run.All<store::KernelRow>();
  EXPECT_GT(std::ranges::count(kernels, store::kNull, &store::KernelRow::stack), 8'000);
  const std::string stacks = Csv(run, "stacks");
  EXPECT_THAT(stacks, HasSubstr(Marked("tests/stacks/program.cpp", "loop_first") + ",a,3000,"));
  EXPECT_THAT(stacks, HasSubstr(Marked("tests/stacks/program.cpp", "loop_last") + ",a,3000,"));
}

TEST(PlainTrace, SurvivesAFilterThatKillsForSampling) {
  const TempDir folder;
  const Outcome outcome = RunProgram(Command{BuildPath("tests/stacks/without_perf"), "--kill",
                                             BuildPath("bin/warpglass"), "trace", "-o",
                                             folder.path() + "/run.wg", "--"} +
                                     NativeLoop());
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("9,000 kernels"));
}

// `scripts/test-torch` runs these on the oldest and the newest PyTorch.
class TorchModel : public testing::Test {
 protected:
  void SetUp() override {
    const char* python = std::getenv("WARPGLASS_TEST_TORCH");
    if (python == nullptr) GTEST_SKIP() << "scripts/test-torch runs this";
    command = {python, SourcePath("tests/stacks/model.py"),
               BuildPath("tests/stacks/libstacks_launcher.so"), "200"};
  }

  Command command;
};

TEST_F(TorchModel, HasOperatorsAndModulesWithOrWithoutTheOption) {
  for (const Command& options : {Command{}, Command{"--torch"}}) {
    const Traced run(command, options);
    EXPECT_EQ(run.outcome.out, "done\n") << run.outcome.err;
    EXPECT_EQ(run.Complaints(), "");
    // 36 products a step, each of 2,048 FLOPs.
    EXPECT_THAT(Csv(run, "modules"),
                testing::ContainsRegex("\nNet,200,[0-9]+,[0-9]+,14745600(\\.0)?,"));
    for (int layer = 0; layer < 6; ++layer) {
      EXPECT_THAT(Csv(run, "modules"),
                  testing::ContainsRegex("\nNet.layers." + std::to_string(layer) +
                                         ".up,200,[0-9]+,[0-9]+,1228800(\\.0)?,"));
    }
    EXPECT_THAT(Csv(run, "operators"), HasSubstr("aten::mm,\"[[4, 8], [8, 32]]\",float32,2400,"));
    EXPECT_EQ(run.All<store::DetailRow>().empty(), !options.empty());
  }
}

TEST_F(TorchModel, HasEachKindOfInput) {
  const Traced run(command, {"--torch"});
  const auto inputs_of = [&](const char* name) {
    return std::string(run.Named<store::RangeRow>(name).at(0).inputs.view);
  };
  EXPECT_EQ(inputs_of("aten::neg"), "bfloat16[3,1,2,1,2,1,2]{1,12,6,6,3,3,12}");
  EXPECT_EQ(inputs_of("aten::_foreach_neg"), "2*float32[10]");
  EXPECT_EQ(inputs_of("aten::convolution"),
            "float32[1,3,8,8], float32[4,3,3,3], -, (2,2), (1,0), (1,1), (0), (0,0), (1)");
}

TEST_F(TorchModel, ComesToNoHarm) {
  for (const Command& options : {Command{}, Command{"--memory"}}) {
    const Traced run({command[0], SourcePath("tests/stacks/hazards.py"), command[2]}, options);
    EXPECT_EQ(run.outcome.out, "done\n") << run.outcome.err;
  }
}

TEST(UnknownTorch, LosesItsOperatorsAndNothingElse) {
  const Traced run(Command{"env", "LD_PRELOAD=" + BuildPath("tests/stacks/libtorch_cpu.so")} +
                   NativeLoop());
  EXPECT_EQ(run.outcome.status, 0) << run.outcome.err;
  EXPECT_EQ(run.Diagnostics()["unknown_torch"], 1);
  EXPECT_EQ(run.All<store::KernelRow>().size(), 9000U);
}

}  // namespace
}  // namespace wg::test
