#include <fmt/core.h>

#include "analysis/framework.h"
#include "analysis/in_stretches.h"
#include "analysis/views/views.h"

namespace wg::analysis {
namespace {

std::string VerdictText(const Report& report) { return First(report, "verdict", "text"); }

std::string Repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST(Steps, AreNotSetUpCopies) {
  Machine gpu;
  for (int i = 0; i < 7; ++i) gpu.Copy("HtoD", 4, false);
  gpu.Kernel("solve", 227 * kMs);
  const Report report = Explain(gpu.Finish());
  EXPECT_EQ(Cells(report, "verdict", {"bound", "steps"}), "gpu,0\n");
  EXPECT_THAT(VerdictText(report), HasSubstr("solve, takes 227.00 ms, and 100%"));
}

TEST(Steps, AreNotSetUpKernels) {
  Machine gpu;
  for (int i = 0; i < 20; ++i) gpu.Kernel("clear", 2 * kUs), gpu.Sync();
  gpu.Kernel("solve", 227 * kMs);
  EXPECT_EQ(Cells(Explain(gpu.Finish()), "verdict", {"bound", "steps"}), "gpu,0\n");
}

TEST(Steps, MayBeCopiesIfThatIsAllThatRuns) {
  Machine gpu;
  for (int i = 0; i < 20; ++i) gpu.Copy("HtoD", 8'000'000, false);
  EXPECT_EQ(Cells(Explain(gpu.Finish()), "verdict", {"bound", "steps"}), "copy,20\n");
}

TEST(Steps, FollowAnyNumberOfUploads) {
  Machine gpu;
  for (int i = 0; i < 300; ++i) gpu.Copy("HtoD", 100'000, false);
  for (int i = 0; i < 20; ++i) gpu.Kernel("a", kMs), gpu.Kernel("b", kMs), gpu.Sync();
  EXPECT_EQ(Cells(StepsView(gpu.Finish()), {"launches"}), Repeated("2\n", 20));
}

// An optimizer's first step fills its state with a kernel that every step also runs.
TEST(Steps, AreNotSeveralOfThem) {
  Machine gpu;
  for (int step = 0; step < 35; ++step) {
    gpu.Kernel("forward", kMs), gpu.Kernel("fill", kMs), gpu.Kernel("backward", kMs);
    for (int i = 0; i < (step == 0 ? 25 : 1); ++i) gpu.Kernel("fill", kMs);
    gpu.Kernel("update", kMs);
  }
  EXPECT_EQ(std::ranges::count(Cells(StepsView(gpu.Finish()), {"step"}), '\n'), 35);
}

TEST(Steps, AreNotTheOptimizersRangeAfterAutotuning) {
  Machine gpu;
  Autotune(gpu, "matmul");
  for (int step = 0; step < 20; ++step) {
    gpu.Kernel("embed", kMs), gpu.Kernel("matmul", kMs), gpu.Kernel("loss", kMs);
    const int64_t start_ns = gpu.now_ns;
    gpu.Kernel("update", kMs), gpu.Kernel("clip", kMs);
    gpu.RangeSince("Optimizer.step#AdamW.step", start_ns);
    gpu.Sync();
  }
  EXPECT_EQ(Cells(StepsView(gpu.Finish()), {"launches"}), Repeated("5\n", 20));
}

TEST(Steps, AreNotAnAutotunersTrials) {
  Machine gpu;
  Autotune(gpu, "matmul");
  for (int i = 0; i < 20; ++i) gpu.Kernel("matmul", 100 * kUs);
  const Trace trace = gpu.Finish();
  const Report report = Explain(trace);
  EXPECT_EQ(Cells(report, "verdict", {"bound", "steps"}), "gpu,20\n");
  EXPECT_THAT(VerdictText(report), HasSubstr("autotuning"));
  EXPECT_EQ(Cells(report, "advice", {"kind"}), "");
  EXPECT_EQ(Cells(VariantsView(trace), {"variant", "registers", "in_use", "launches", "trials"}),
            "1,40,false,100,100\n2,50,true,120,100\n3,60,false,100,100\n");
  EXPECT_EQ(Cells(KernelsView(trace), {"name", "calls"}), "matmul,320\nflush,300\n");
  ExpectStretchesToEqualTheWhole(trace, 10);
}

TEST(Steps, WithNoLoopTheVerdictBeginsAfterAutotuning) {
  Machine gpu;
  Autotune(gpu, "matmul");
  gpu.Kernel("matmul", 10 * kMs);
  const Report report = Explain(gpu.Finish());
  EXPECT_THAT(VerdictText(report), HasSubstr("GPU-bound: in the 10.00 ms after autotuning"));
}

TEST(Steps, TwoBuildsThatTakeTurnsAreNoAutotuning) {
  Machine gpu;
  for (int i = 0; i < 200; ++i) {
    gpu.registers = i % 2 == 0 ? 40 : 60;
    gpu.Kernel("matmul", 100 * kUs);
  }
  EXPECT_EQ(Cells(VariantsView(gpu.Finish()), {"variant"}), "");
}

TEST(Steps, AreNotTheRangeInWhichTheyAreCompiled) {
  Machine gpu;
  for (int i = 0; i < 300; ++i) gpu.Kernel(fmt::format("candidate{}", i / 3), 10 * kUs);
  gpu.RangeSince("XlaCompile:#module=jit_train_step#", 0);
  for (int step = 0; step < 60; ++step) {
    const int64_t start_ns = gpu.now_ns;
    gpu.Kernel("fusion", kMs), gpu.Kernel("update", kMs), gpu.Sync();
    gpu.RangeSince("XlaModule:#hlo_module=jit_train_step#", start_ns);
  }
  EXPECT_EQ(Cells(Explain(gpu.Finish()), "verdict", {"bound", "steps"}), "gpu,60\n");
}

TEST(Steps, OfXlaIncludeTheHostsWorkBeforeEach) {
  Machine gpu;
  for (int step = 0; step < 20; ++step) {
    gpu.now_ns += 8 * kMs;
    const int64_t start_ns = gpu.now_ns;
    gpu.Kernel("fusion", kMs), gpu.Kernel("update", kMs), gpu.Sync();
    gpu.RangeSince("XlaModule:#hlo_module=jit_train_step#", start_ns);
  }
  EXPECT_NEAR(Number(Explain(gpu.Finish()), "verdict", "step_ns"), 10e6, 0.1e6);
}

TEST(Steps, AreNotAnInnerLoopThatHasLittleOfTheWork) {
  for (const bool of_xla : {false, true}) {
    Machine gpu;
    for (int step = 0; step < 20; ++step) {
      for (const char* name : {"embed", "encode", "norm", "head"}) gpu.Kernel(name, kMs);
      for (int item = 0; item < 100; ++item) {
        const int64_t start_ns = gpu.now_ns;
        if (!of_xla) gpu.Copy("DtoH", 8, true), gpu.Sync();
        if (!of_xla) continue;
        gpu.Kernel("pool", 2 * kUs);
        gpu.RangeSince("XlaModule:#hlo_module=jit_pool#", start_ns);
      }
    }
    EXPECT_EQ(Cells(Explain(gpu.Finish()), "verdict", {"steps"}), "20\n") << of_xla;
  }
}

TEST(Steps, HoldBothOfTwoLinesThatRunTheSameKernels) {
  Framework torch;
  for (int step = 0; step < 40; ++step) {
    torch.Run({"aten::mul_"}), torch.Run({"aten::_fft_c2c"});
    torch.Run({"aten::mul_"}), torch.Run({"aten::_fft_c2c"});
  }
  EXPECT_EQ(Cells(StepsView(torch.Finish()), {"launches"}), Repeated("4\n", 40));
}

TEST(Steps, AreNotTheOptimizersRange) {
  Machine gpu;
  for (int step = 0; step < 10; ++step) {
    for (const char* name : {"embed", "forward", "loss", "backward"}) gpu.Kernel(name, kMs);
    const int64_t start_ns = gpu.now_ns;
    for (int i = 0; i < 6; ++i) gpu.Kernel("add", 10 * kUs);
    gpu.RangeSince("Optimizer.step#SGD.step", start_ns);
    gpu.Sync();
  }
  EXPECT_EQ(Cells(StepsView(gpu.Finish()), {"launches"}), Repeated("10\n", 10));
}

TEST(Steps, AreOperatorsOnlyIfThoseCoverTheLoop) {
  for (const int recorded : {20, 3}) {
    Machine gpu;
    for (int step = 0; step < 20; ++step) {
      store::RangeRow range = Range("train_step", gpu.now_ns, 0);
      gpu.Kernel("a", kMs), gpu.Kernel("b", kMs), gpu.Sync();
      range.end_ns = gpu.now_ns;
      range.kind = "operator";
      if (step < recorded) gpu.builder.Add(range);
    }
    EXPECT_EQ(Cells(Explain(gpu.Finish()), "verdict", {"steps", "steps_from"}),
              recorded == 20 ? "20,train_step\n" : "20,kernels\n");
  }
}

TEST(Steps, MayVaryInTheirLaunches) {
  Machine gpu;
  std::minstd_rand random;
  for (int step = 0; step < 30; ++step) {
    gpu.Kernel("begin", 100 * kUs);
    const int rounds = 8 + static_cast<int>(random() % 4);
    for (int i = 0; i < rounds; ++i) gpu.Kernel("relax", 20 * kUs);
    gpu.Sync();
  }
  const Report report = Explain(gpu.Finish());
  EXPECT_EQ(First(report, "verdict", "steps"), "30");
  EXPECT_EQ(Cells(report, "step_kinds", {"kind"}), "");
}

void Generate(Machine& gpu, int tokens, bool with_ranges) {
  for (int token = 0; token < tokens; ++token) {
    const int64_t start_ns = gpu.now_ns;
    const bool first = token == 0;
    gpu.Kernel(first ? "gather" : "select", 10 * kUs);
    for (int layer = 0; layer < 8; ++layer) {
      gpu.Kernel(first ? "gemm" : "gemv", first ? kMs : 100 * kUs);
      gpu.Kernel("flash_attention", 50 * kUs);
      if (first && layer % 4 == 0) gpu.Kernel("mask", 10 * kUs);
    }
    gpu.Kernel("argmax", 10 * kUs);
    gpu.Sync();
    if (with_ranges) gpu.RangeSince(first ? "prefill" : "decode", start_ns);
  }
}

TEST(Steps, PrefillAndDecodeAreDifferentKinds) {
  for (const bool with_ranges : {false, true}) {
    SCOPED_TRACE(with_ranges);
    Machine gpu;
    for (int request = 0; request < 3; ++request) Generate(gpu, 21, with_ranges);
    const Trace trace = gpu.Finish();
    EXPECT_EQ(Cells(StepsView(trace), {"kind", "launches", "slow"}).substr(17),
              Repeated("prefill,20,false\n" + Repeated("decode,18,false\n", 20), 3).substr(17));
    const Report report = Explain(trace);
    EXPECT_EQ(Cells(report, "step_kinds", {"kind", "steps"}), "decode,60\nprefill,3\n");
    EXPECT_NEAR(Number(report, "verdict", "first_token_ns"), 8.46e6, 0.05e6);
    EXPECT_THAT(VerdictText(report), HasSubstr("time to first token is about 8.4"));
    ExpectStretchesToEqualTheWhole(trace, 10);
  }
}

TEST(Steps, OneRequestHasATimeToFirstToken) {
  Machine gpu;
  Generate(gpu, 30, false);
  EXPECT_NEAR(Number(Explain(gpu.Finish()), "verdict", "first_token_ns"), 8.46e6, 0.05e6);
}

void Train(Machine& gpu, bool backward, bool update) {
  gpu.Kernel("embed", 100 * kUs);
  for (int layer = 0; layer < 5; ++layer) gpu.Kernel("gemm", 200 * kUs);
  for (int layer = 0; backward && layer < 24; ++layer) gpu.Kernel("gemm_backward", 100 * kUs);
  if (backward) gpu.Kernel("embed_backward", 100 * kUs);
  if (update) gpu.Kernel("multi_tensor_apply", 2 * kMs);
  gpu.Sync();
}

TEST(Steps, TrainingAndEvaluationAreDifferentKinds) {
  Machine gpu;
  for (int i = 0; i < 75; ++i) Train(gpu, i % 25 < 20, i % 25 < 20);
  const Report report = Explain(gpu.Finish());
  EXPECT_EQ(Cells(report, "step_kinds", {"kind", "steps"}), "train,60\neval,15\n");
  EXPECT_EQ(Cells(report, "slow_steps", {"step"}), "");
  EXPECT_EQ(First(report, "verdict", "first_token_ns"), "");
}

TEST(Steps, AnUpdateAfterAccumulatingIsNoSlowStep) {
  Machine gpu;
  for (int i = 1; i <= 40; ++i) Train(gpu, true, i % 4 == 0);
  const Report report = Explain(gpu.Finish());
  EXPECT_EQ(Cells(report, "step_kinds", {"kind", "steps"}), "accumulate,30\nupdate,10\n");
  EXPECT_EQ(Cells(report, "slow_steps", {"step"}), "");
}

TEST(Steps, StallsAreNotHiddenByTheMedian) {
  Machine gpu;
  for (int step = 1; step <= 100; ++step) {
    if (step % 20 == 0) gpu.Host(50 * kMs);
    gpu.Kernel("work", 10 * kMs);
    gpu.Sync();
  }
  const Report report = Explain(gpu.Finish());
  EXPECT_EQ(First(report, "verdict", "stalls"), "5");
  EXPECT_THAT(
      VerdictText(report),
      testing::ContainsRegex("5 slow steps lost 250.0. ms, which is 20% of the steps' time. "
                             "On average, each had 50.00 ms more idle time from host work"));
  // Without the sync, the host would be far enough ahead to hide all of them.
  EXPECT_EQ(First(report, "advice", "kind"), "needless_sync");
  EXPECT_NEAR(Number(report, "advice", "step_saving_ns"), 250e6 / 100, 0.02e6);
}

// In a window, recording stacks costs `cost_ns` a launch.
Trace SampledInDetail(int steps, bool with_windows, int64_t cost_ns = 200 * kUs) {
  Machine gpu;
  int64_t launches = 0;
  for (int step = 0; step < steps; ++step) {
    const int64_t start_ns = gpu.now_ns;
    const bool detailed = step % 10 < 2;
    for (int i = 0; i < 10; ++i) {
      gpu.Host(10 * kUs + (detailed ? cost_ns : 0));
      gpu.Kernel(i == 0 ? "first" : "work", 100 * kUs);
    }
    if (detailed && with_windows) gpu.builder.Add(store::DetailRow{0, start_ns + kUs, gpu.now_ns});
    launches += detailed ? 10 : 0;
    gpu.Sync();
    gpu.RangeSince("step", start_ns);
  }
  if (with_windows) gpu.builder.Add(store::CostRow{0, "stacks", launches, launches * cost_ns});
  return gpu.Finish();
}

TEST(SampledDetail, ItsStepsAreNeitherTypicalNorSlow) {
  const Trace trace = SampledInDetail(40, true);
  const Report report = Explain(trace);
  EXPECT_EQ(Cells(report, "slow_steps", {"step"}), "");
  EXPECT_GT(Number(report, "verdict", "busy_share"), 0.96);
  EXPECT_THAT(VerdictText(report), HasSubstr("across 32 steps of about 1.03 ms"));
  EXPECT_THAT(VerdictText(report), HasSubstr("6 further steps are not counted"));
  // None of the cost falls on the other steps.
  EXPECT_NEAR(Number(report, "verdict", "baseline_step_ns"), Number(report, "verdict", "step_ns"),
              2e3);
  EXPECT_NEAR(Number(report, "verdict", "profiler_ns"), 9e6, 1e6);
  EXPECT_THAT(Cells(report, "advice", {"kind"}), Not(HasSubstr("host_work")));
  ExpectStretchesToEqualTheWhole(trace, 10);
  EXPECT_EQ(First(Explain(SampledInDetail(40, false)), "verdict", "stalls"), "6");
}

TEST(SampledDetail, ItsStepsCountIfItCostsThemLittle) {
  EXPECT_THAT(VerdictText(Explain(SampledInDetail(40, true, kUs))), HasSubstr("across 40 steps"));
}

TEST(SampledDetail, ItsStepsCountIfThereAreFewOthers) {
  EXPECT_THAT(VerdictText(Explain(SampledInDetail(3, true))), HasSubstr("across 3 steps"));
}

TEST(HostCopies, AreNoGpuTime) {
  TraceBuilder builder;
  builder.Add(Launch("a", 0, 10, 20)).Add(Launch("a", 900, 910, 920));
  builder.Add(store::CopyRow{.name = "Memcpy HtoH",
                             .call_start_ns = 30,
                             .start_ns = 40,
                             .end_ns = 840,
                             .device = 0,
                             .stream = 7,
                             .process = 0,
                             .thread = 1,
                             .direction = "HtoH"});
  const Trace trace = builder.Build();
  EXPECT_EQ(Cells(DevicesView(trace), {"copies", "busy_ns"}), "1,20\n");
  EXPECT_THAT(Cells(Explain(trace), "time", {"part", "total_ns"}), HasSubstr("busy,20\n"));
}

}  // namespace
}  // namespace wg::analysis
