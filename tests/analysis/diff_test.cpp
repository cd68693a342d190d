#include "analysis/diff/diff.h"

#include <cmath>
#include <random>

#include "analysis/cells.h"
#include "analysis/machine.h"

namespace wg::analysis {
namespace {

using namespace store;

void AddLaunch(std::string_view name, int64_t call_ns, int64_t start_ns, int64_t duration_ns,
               TraceBuilder& builder, int64_t process = 0) {
  KernelRow kernel = Launch(name, call_ns, start_ns, start_ns + duration_ns);
  kernel.process = kernel.device = process;
  kernel.correlation = call_ns + 1;
  builder
      .Add(CallRow{"cudaLaunchKernel", call_ns, call_ns + 10, "runtime", process, 1, call_ns + 1})
      .Add(kernel);
}

// Forty steps of twelve kernels. Each run has a shift of its own (1%), and so has each kernel in it
// (1%). The clock wanders, launches scatter by 5%, one in 500 takes three times as long, and every
// third name covers problems of four sizes. Kernel `slow` takes 10% longer. With `marked_steps`
// there are that many instead, and the trace shows them.
Trace NoisyRun(unsigned seed, int slow = -1, int marked_steps = 0) {
  constexpr int kKernels = 12;
  std::mt19937 random(seed);
  const auto normal = [&](double deviation) {
    return std::normal_distribution(0.0, deviation)(random);
  };
  const double run_shift = normal(0.01);
  std::array<double, kKernels> shifts{};
  for (double& shift : shifts) shift = run_shift + normal(0.01);

  TraceBuilder builder;
  int64_t now_ns = 0;
  double drift = 0;
  for (int step = 0; step < (marked_steps > 0 ? marked_steps : 40); ++step) {
    const int64_t start_ns = now_ns;
    drift = 0.8 * drift + normal(0.006);
    for (int i = 0; i < 4 * kKernels; ++i) {
      const int kernel = i % kKernels;
      const double size = kernel % 3 == 0 ? 0.4 * (1 + std::floor(i / double{kKernels})) : 1;
      const double ns = 2e5 / (1 + kernel) * size *
                        std::exp(shifts[kernel] + drift + normal(0.05)) *
                        (random() % 500 == 0 ? 3 : 1) * (kernel == slow ? 1.1 : 1);
      const std::string name = "k" + std::to_string(kernel);
      if (marked_steps > 0) {
        AddLaunch(name, now_ns, now_ns, std::llround(ns), builder);
      } else {
        builder.Kernel(name, now_ns, now_ns + std::llround(ns));
      }
      now_ns += std::llround(ns) + 1000;
    }
    if (marked_steps > 0) builder.Add(Range("step", start_ns, now_ns));
  }
  return builder.Build();
}

Trace Steady(std::initializer_list<std::tuple<const char*, int, int64_t>> kernels) {
  TraceBuilder builder;
  for (const auto& [name, calls, ns] : kernels) {
    for (int i = 0; i < calls; ++i) builder.Kernel(name, i * ns, (i + 1) * ns);
  }
  return builder.Build();
}

TEST(Diff, NoiseFailsAtMostFiveGatesOfAHundred) {
  int failed = 0;
  for (unsigned pair = 0; pair < 100; ++pair) {
    failed += Compare(NoisyRun(2 * pair), NoisyRun(2 * pair + 1), {.fail_above = 0.05}).failed;
  }
  RecordProperty("failed", failed);
  EXPECT_LE(failed, 5);
}

TEST(Diff, ATenthSlowerFailsTheGateAndIsNamed) {
  int named = 0;
  for (int pair = 0; pair < 100; ++pair) {
    const int slow = pair % 12;
    const Diff diff =
        Compare(NoisyRun(2 * pair), NoisyRun(2 * pair + 1, slow), {.fail_above = 0.05});
    const std::string above = Cells(diff.report, "above_limit", {"name", "verdict"});
    named += diff.failed && above.find("k" + std::to_string(slow) + ",fails") != std::string::npos;
  }
  RecordProperty("named", named);
  EXPECT_GE(named, 90);
}

TEST(Diff, RanksAndSplitsIntoCallsAndSpeed) {
  const Diff diff = Compare(
      Steady({{"both", 100, 1000}, {"fewer", 50, 1000}, {"gone", 1, 300}, {"same", 50, 1000}}),
      Steady({{"both", 110, 1500}, {"fewer", 40, 1000}, {"fresh", 2, 100}, {"same", 50, 1001}}));
  EXPECT_EQ(
      Cells(diff.report, "kernels", {"name", "change_ns", "by_calls_ns", "by_speed_ns", "verdict"}),
      "both,65000,10000,55000,slower, more calls\n"
      "fewer,-10000,-10000,0,fewer calls\n"
      "gone,-300,-300,0,vanished\n"
      "fresh,200,200,0,new\n"
      "same,50,0,50,same\n");
  EXPECT_FALSE(diff.failed);
}

TEST(Diff, ComparesCallsAndRanges) {
  const auto run = [](int64_t ns) {
    TraceBuilder builder;
    for (int i = 0; i < 50; ++i)
      builder.Add(CallRow{"cudaFree", 0, ns}).Add(Range("step", 0, 300 - ns));
    return builder.Build();
  };
  const Diff diff = Compare(run(100), run(200));
  EXPECT_EQ(Cells(diff.report, "api", {"name", "verdict"}), "cudaFree,slower\n");
  EXPECT_EQ(Cells(diff.report, "ranges", {"name", "verdict"}), "step,faster\n");
}

TEST(Diff, TheGateWatchesTheTotalAndOnlyKernelsThatMatter) {
  const Trace before = Steady({{"big", 100, 10'000}, {"tiny", 100, 10}});
  const auto above = [&](const Trace& after, const DiffOptions& options) {
    return Cells(Compare(before, after, options).report, "above_limit", {"name", "verdict"});
  };
  EXPECT_EQ(above(Steady({{"big", 100, 10'000}, {"tiny", 100, 30}}), {0.05}), "");
  EXPECT_EQ(above(Steady({{"big", 110, 10'000}}), {0.05}), "GPU time,fails\n");
  EXPECT_EQ(above(Steady({{"big", 50, 11'000}}), {0.05}), "big,fails\n");
  EXPECT_EQ(above(Steady({{"big", 50, 10'200}}), {0.01}), "big,may be noise\n");
  EXPECT_EQ(above(Steady({{"big", 50, 10'200}}), {0.01, 0.001}), "big,fails\n");
}

TEST(Diff, MoreWorkOfMixedSizesIsNotTakenForNoise) {
  const Trace before = Steady({{"k", 15, 100}, {"k", 5, 50'000}, {"k", 15, 100}, {"k", 5, 50'001}});
  const Trace after = Steady({{"k", 11, 50'000}, {"k", 33, 100}});
  EXPECT_THAT(Cells(Compare(before, after, {0.05}).report, "above_limit", {"name", "verdict"}),
              HasSubstr("GPU time,fails"));
}

TEST(Diff, TheGateFailsARunThatDidNotHappenInFull) {
  const Trace before = Steady({{"k", 10, 100}});
  const Trace killed = TraceBuilder().Add(RunRow{.signal = 9}).Kernel("k", 0, 100).Build();
  EXPECT_TRUE(Compare(before, killed, {0.05}).failed);
  const Trace imported_cut =
      TraceBuilder().Add(store::DiagnosticRow{.code = "cut_short"}).Kernel("k", 0, 100).Build();
  EXPECT_THAT(Compare(before, imported_cut, {0.05}).verdict, HasSubstr("was cut short"));
  EXPECT_THAT(Compare(before, Steady({}), {0.05}).verdict, HasSubstr("no timed GPU work"));
}

struct Layer {
  const char* module;
  const char* op;
  const char* kernel;
  int64_t kernel_ns;
};

struct Program {
  int steps = 30;
  std::vector<Layer> layers = {{"Linear_0", "aten::mm", "gemm", 600'000},
                               {"Norm_0", "aten::mul", "mul", 200'000},
                               {"Norm_0", "aten::add", "add", 200'000}};
  const char* range = "step";
  int passes = 1;           // Over the layers, in a step.
  int64_t host_ns = 1000;   // At the end of a step, with the GPU idle.
  int64_t stall_ns = 0;     // More of that, in every third step.
  int64_t gap_ns = 0;       // Between two steps.
  bool runs_ahead = false;  // The host never waits for the GPU.
  bool has_detail = true;
  int processes = 1;
};

// Its first step spends 50 ms in a kernel that never comes again. Each process starts a second
// after the one before.
Trace RunOf(const Program& program) {
  TraceBuilder builder;
  for (int64_t process = 0; process < program.processes; ++process) {
    int64_t host_ns = process * 1'000'000'000, gpu_ns = host_ns;
    const auto launch = [&](const Layer& layer) {
      if (program.has_detail) {
        const std::string module = std::string("nn.Module: ") + layer.module;
        builder
            .Add(RangeRow{"nn.Module: Net_0", host_ns, host_ns + 90, process, 1, kNull, "python"})
            .Add(RangeRow{module, host_ns + 1, host_ns + 80, process, 1, kNull, "python"})
            .Add(RangeRow{layer.op, host_ns + 2, host_ns + 70, process, 1, kNull, "operator"});
      }
      gpu_ns = std::max(gpu_ns, host_ns + 100);
      AddLaunch(layer.kernel, host_ns + 10, gpu_ns, layer.kernel_ns, builder, process);
      gpu_ns += layer.kernel_ns;
      host_ns += 100;
    };
    for (int step = 0; step < program.steps; ++step) {
      const int64_t start_ns = host_ns;
      if (step == 0) launch({"Linear_0", "aten::mm", "tune", 50'000'000});
      for (int pass = 0; pass < program.passes; ++pass)
        std::ranges::for_each(program.layers, launch);
      if (!program.runs_ahead) host_ns = gpu_ns;
      host_ns += program.host_ns + (step % 3 == 2 ? program.stall_ns : 0);
      builder.Add(RangeRow{program.range, start_ns, host_ns, process, 1});
      host_ns += program.gap_ns;
    }
  }
  return builder.Build();
}

std::string StepCells(const Program& before, const Program& after, std::string_view key,
                      const std::vector<std::string>& names, const DiffOptions& options = {0.05}) {
  return Cells(Compare(RunOf(before), RunOf(after), options).report, key, names);
}

Program Fused() {
  return {.steps = 40,
          .layers = {{"Linear_0", "aten::mm", "gemm", 600'000},
                     {"Norm_0", "aten::mul", "mul_add", 100'000}}};
}

TEST(DiffByStep, LeadsWithTheStepWhateverTheRunsLengths) {
  const Trace before = RunOf({}), after = RunOf(Fused());
  const Report report = Compare(before, after).report;
  EXPECT_EQ(Cells(report, "step_totals", {"name", "before_ns", "after_ns", "verdict"}),
            "Step time,1001100,701100,faster\n"
            "Mean step time,1001100,701100,faster\n"
            "GPU busy,1000000,700000,faster\n"
            "GPU time,1000000,700000,faster\n"
            "Kernel time,1000000,700000,faster\n");
  EXPECT_TRUE(Shown(report).starts_with("A steady step, from 28 steps before and 38 after"));
  EXPECT_THAT(Shown(report), Not(HasSubstr("tune")));
  EXPECT_EQ(Cells(report, "step_kernels", {"name", "change_ns", "calls", "verdict"}),
            "add,-200000,1 → 0,vanished\nmul,-200000,1 → 0,vanished\n"
            "mul_add,100000,0 → 1,new\ngemm,0,1,same\n");
  EXPECT_EQ(Cells(report, "cautions", {"kind"}), "");
}

TEST(DiffByStep, KeepsTheWholeRunsUnderTheirKeys) {
  for (const bool whole_run : {false, true}) {
    EXPECT_EQ(StepCells({}, Fused(), "totals", {"before_ns", "after_ns"}, {.whole_run = whole_run}),
              "80000000,78000000\n80000000,78000000\n");
  }
  EXPECT_THAT(Shown(Compare(RunOf({}), RunOf(Fused()), {.whole_run = true}).report),
              testing::AllOf(HasSubstr("tune"), Not(HasSubstr("steady"))));
}

TEST(DiffByStep, SplitsTheChangeByOperatorAndModule) {
  EXPECT_EQ(StepCells({}, Fused(), "operators", {"name", "change_ns", "verdict"}),
            "aten::add,-200000,vanished\naten::mul,-100000,faster\naten::mm,0,same\n");
  EXPECT_EQ(StepCells({}, Fused(), "modules", {"name", "change_ns", "with_parts_ns"}),
            "Net_0.Norm_0,-300000,-300000\nNet_0,0,-300000\nNet_0.Linear_0,0,0\n");
}

TEST(DiffByStep, FindsNoChangeBetweenRunsOfOtherLengths) {
  for (const Program& program : {Program{}, {.runs_ahead = true}, {.processes = 2}}) {
    Program longer = program;
    longer.steps = 77;
    const Trace before = RunOf(program), after = RunOf(longer);
    const Diff diff = Compare(before, after, {0.01});
    EXPECT_FALSE(diff.failed);
    for (const char* key : {"step_totals", "operators", "modules", "step_kernels", "step_api"}) {
      EXPECT_THAT(Cells(diff.report, key, {"change_ns", "verdict"}),
                  testing::MatchesRegex("(0,same\n)+"))
          << key;
    }
    const int processes = program.processes;
    EXPECT_EQ(Cells(diff.report, "step_api", {"calls"}), std::to_string(3 * processes) + "\n");
    EXPECT_THAT(Cells(diff.report, "step_ranges", {"name", "calls"}),
                HasSubstr("step," + std::to_string(processes) + "\n"));
  }
}

TEST(DiffByStep, TheGateJudgesTheStep) {
  const auto above = [](const Program& after, const DiffOptions& options = {0.05}) {
    return StepCells({}, after, "above_limit", {"name", "verdict"}, options);
  };
  EXPECT_EQ(above({.steps = 60}), "");
  EXPECT_EQ(above({.steps = 60}, {.fail_above = 0.05, .whole_run = true}), "GPU time,fails\n");
  EXPECT_EQ(above({.steps = 10, .host_ns = 500'000}), "Step time,fails\nMean step time,fails\n");
  EXPECT_EQ(above({.steps = 90, .stall_ns = 3'000'000}), "Mean step time,fails\n");
  // Other detail would explain a slower host.
  EXPECT_EQ(above({.host_ns = 500'000, .has_detail = false}), "");
}

TEST(DiffByStep, CautionsAgainstUnlikeRuns) {
  const auto caution = [](const Program& after) {
    return StepCells({}, after, "cautions", {"kind", "message"});
  };
  EXPECT_THAT(caution({.range = "iteration"}), HasSubstr("`step` before, and `iteration` after"));
  EXPECT_THAT(caution({.passes = 2}), HasSubstr("nearly every kernel 2 times as often"));
  EXPECT_THAT(caution({.layers = {{"Conv_0", "aten::conv", "conv", 1'000'000}}}),
              HasSubstr("almost no kernels or operators in common"));
  EXPECT_THAT(caution({.has_detail = false}),
              HasSubstr("has its operator before, and little or no"));
  EXPECT_THAT(caution({.steps = 6}), testing::StartsWith("outside_steps,"));
  EXPECT_THAT(caution({.gap_ns = 1'000'000}), HasSubstr("after spends 50% of its time between"));
}

Trace NestedLoops(bool syncs, int kernels_in_pass, int outer_passes) {
  Machine gpu;
  for (int outer = 0; outer < outer_passes; ++outer) {
    for (int inner = 0; inner < 10; ++inner) {
      for (int i = 0; i < kernels_in_pass; ++i) gpu.Kernel("sweep" + std::to_string(i), 100 * kUs);
      if (syncs) gpu.Sync();
    }
    gpu.Kernel("residual", 100 * kUs), gpu.Sync();
  }
  return gpu.Finish();
}

TEST(DiffByStep, TakesTheSameOfTwoNestedLoopsInBothRuns) {
  const auto kernel_times = [](const Trace& before, const Trace& after) {
    return Cells(Compare(before, after).report, "step_totals", {"name", "before_ns", "after_ns"});
  };
  const Trace syncing = NestedLoops(true, 4, 12), fixed = NestedLoops(false, 4, 8);
  EXPECT_THAT(kernel_times(syncing, fixed), HasSubstr("Kernel time,4100000,4100000\n"));
  EXPECT_THAT(kernel_times(fixed, syncing), HasSubstr("Kernel time,4100000,4100000\n"));
  // A pass that only has fewer kernels stays the step.
  EXPECT_THAT(kernel_times(NestedLoops(true, 12, 8), NestedLoops(true, 2, 8)),
              testing::ContainsRegex("Kernel time,12[01][0-9]{4},2[01][0-9]{4}\n"));
}

TEST(DiffByStep, JoinsPassesOnlyIfTheRunsDoTheSameWork) {
  const auto solver = [](int sweeps, int sweeps_in_check) {
    Machine gpu;
    for (int sweep = 1; sweep <= sweeps; ++sweep) {
      gpu.Kernel("sweep", 100 * kUs);
      if (sweep % sweeps_in_check == 0) gpu.Copy("DtoH", 4, true), gpu.Sync();
    }
    return gpu.Finish();
  };
  const auto times = [](const Report& report) {
    return Cells(report, "step_totals", {"name", "before_ns", "after_ns"});
  };
  const Report rarer = Compare(solver(200, 1), solver(200, 10)).report;
  EXPECT_THAT(times(rarer), HasSubstr("Kernel time,1000000,1000000\n"));
  EXPECT_THAT(rarer.notes, testing::Contains(HasSubstr("10 passes of the loop before")));
  // As many steps, each with ten times the work.
  EXPECT_THAT(times(Compare(solver(20, 1), solver(200, 10)).report),
              HasSubstr("Kernel time,100000,1000000\n"));
}

TEST(DiffByStep, ComparesWholeRunsIfOneHasNoSteps) {
  const Trace before = RunOf({}), after = Steady({{"gemm", 1, 1000}});
  const Report report = Compare(before, after).report;
  EXPECT_EQ(report.sections[0].key, "elapsed");
  EXPECT_THAT(report.notes, testing::Contains(HasSubstr("has no steady steps")));
}

TEST(DiffByStep, FiltersTheWorkOfTheSteps) {
  const Trace before = RunOf({}), after = RunOf({.steps = 20, .host_ns = 500'000});
  const auto compare = [&](const char* kernel) {
    const Filter filter{.kernels = {kernel}};
    return Compare({before, filter}, {after, filter}, {0.05});
  };
  const Diff diff = compare("gemm");
  EXPECT_EQ(Cells(diff.report, "operators", {"name", "after_ns"}), "aten::mm,600000\n");
  EXPECT_FALSE(diff.failed);
  EXPECT_EQ(compare("tune").report.sections[0].key, "elapsed");
}

TEST(DiffByStep, NoiseFailsAtMostFiveGatesOfAHundred) {
  int failed = 0;
  for (unsigned pair = 0; pair < 100; ++pair) {
    const Trace before = NoisyRun(2 * pair, -1, 40), after = NoisyRun(2 * pair + 1, -1, 27);
    const Diff diff = Compare(before, after, {.fail_above = 0.05});
    ASSERT_EQ(diff.report.sections[0].key, "step_totals");
    failed += diff.failed;
  }
  RecordProperty("failed", failed);
  EXPECT_LE(failed, 5);
}

TEST(DiffByStep, ATenthSlowerFailsTheGateAndIsNamed) {
  int named = 0;
  for (int pair = 0; pair < 100; ++pair) {
    const int slow = pair % 12;
    const Trace before = NoisyRun(2 * pair, -1, 40), after = NoisyRun(2 * pair + 1, slow, 27);
    const Diff diff = Compare(before, after, {.fail_above = 0.05});
    const std::string above = Cells(diff.report, "above_limit", {"name", "verdict"});
    named += diff.failed && above.find("k" + std::to_string(slow) + ",fails") != std::string::npos;
  }
  RecordProperty("named", named);
  EXPECT_GE(named, 90);
}

}  // namespace
}  // namespace wg::analysis
