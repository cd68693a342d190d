// What savings count, and how advice is ranked.
#include <fmt/core.h>

#include "analysis/explain/explain.h"
#include "analysis/machine.h"
#include "analysis/saving_limits.h"

namespace wg::analysis {
namespace {

TEST(Savings, AreForAStepAndLeaveOutStartUp) {
  const auto explain = [](bool starts_slowly) {
    Machine gpu;
    for (int i = 0; starts_slowly && i < 5; ++i) {
      gpu.Kernel(fmt::format("init{}", i), 10 * kUs);
      gpu.Free(), gpu.Malloc(), gpu.Host(9000 * kMs);
    }
    for (int i = 0; i < 100; ++i) gpu.Host(80 * kUs), gpu.Kernel("work", 100 * kUs), gpu.Sync();
    return Explain(gpu.Finish());
  };
  const Report brief = explain(false), lengthy = explain(true);
  EXPECT_EQ(Cells(lengthy, "advice", {"kind"}), Cells(brief, "advice", {"kind"}));
  for (const Report* report : {&brief, &lengthy}) {
    EXPECT_NEAR(Number(*report, "advice", "step_saving_ns"), 87e3, 2e3);
    EXPECT_NEAR(Number(*report, "advice", "saving_ns"), 8.7e6, 0.2e6);
    EXPECT_THAT(Shown(*report), testing::ContainsRegex("Saves +8.... us a step: 46% of 18"));
  }
}

TEST(Savings, HaveNoStepWithoutALoop) {
  Machine gpu;
  gpu.Kernel("solve", 10 * kMs, 7, 25);
  EXPECT_EQ(Cells(Explain(gpu.Finish()), "advice", {"kind", "step_saving_ns"}), "small_grid,\n");
}

TEST(Savings, OfStartUpRankLast) {
  Machine gpu;
  gpu.Kernel("init", 100 * kMs, 7, 25);
  gpu.Sync();
  for (int i = 0; i < 100; ++i) gpu.Kernel("work", 200 * kUs), gpu.Sync();
  const Report report = Explain(gpu.Finish());
  EXPECT_EQ(Cells(report, "advice", {"kind"}), "needless_sync\nsmall_grid\n");
  EXPECT_THAT(Shown(report), HasSubstr("but nothing in a steady step"));
}

TEST(Savings, OfASampledJobAreForAStepToo) {
  Machine gpu;
  gpu.Kernel("init", kUs), gpu.Host(2000 * kMs);
  for (int i = 0; i < 20'000; ++i) {
    gpu.Host(80 * kUs), gpu.Kernel("work", 100 * kUs), gpu.Sync();
    if (i % 100 == 0) gpu.builder.EndChunks();
  }
  const Report report = Explain(gpu.Finish(), {},
                                {.whole_events = 0,
                                 .stretch_events = 4000,
                                 .margin_events = 500,
                                 .survey_events = 4000,
                                 .sample_events = 20'000});
  EXPECT_EQ(First(report, "advice", "kind"), "needless_sync");
  EXPECT_NEAR(Number(report, "advice", "step_saving_ns"), 87e3, 5e3);
}

TEST(Savings, NeverExceedTheTimeThatTheyComeFrom) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Machine gpu;
    std::mt19937_64 noise(seed);
    for (int step = 0; step < 25; ++step) {
      std::mt19937_64 program(seed);
      const auto pick = [&](int64_t count) { return static_cast<int64_t>(program() % count); };
      if (noise() % 12 == 0) gpu.Host(static_cast<int64_t>(noise() % (20 * kMs)));
      gpu.Kernel("first", kUs + pick(500 * kUs), 7, 1 + pick(150));
      for (int64_t left = 1 + pick(8); left > 0; --left) {
        switch (const int64_t size = pick(1 << 22); pick(8)) {
          case 0: gpu.Sync(); break;
          case 1: gpu.Copy("HtoD", size, size % 2 == 0); break;
          case 2: gpu.Copy("DtoH", size % 3 == 0 ? 4 : size, size % 2 == 0); break;
          case 3: gpu.Free(), gpu.Malloc(); break;
          case 4: gpu.Host(size); break;
          case 5:
            for (int i = 0; i < 20; ++i) gpu.Host(5 * kUs), gpu.Kernel("tiny", 2 * kUs);
            break;
          default: gpu.Kernel("work", size / 4, 7 + size % 2, 1 + size % 150);
        }
      }
    }
    ExpectSavingsWithinTheirSources(gpu.Finish());
  }
}

TEST(Savings, DoNotDependOnTheNumberOfKernelNames) {
  const auto advice = [](int names) {
    Machine gpu;
    for (int step = 0; step < 100; ++step) {
      gpu.Host(1650 * kUs);
      gpu.Copy("HtoD", 65'536, true);
      for (int i = 0; i < 12; ++i)
        gpu.Host(3 * kUs), gpu.Kernel(fmt::format("k{}", i % names), 50 * kUs);
      gpu.Copy("DtoH", 100'000, true), gpu.Sync();
    }
    return Cells(Explain(gpu.Finish()), "advice", {"kind", "saving_ns"});
  };
  EXPECT_THAT(advice(6), testing::StartsWith("input_pipeline,"));
  EXPECT_EQ(advice(12), advice(6));
}

// The copy itself is as fast as a pinned one. All that can be gained is the staging before it.
TEST(Savings, OfPinningAreWhatItsEvidenceSupports) {
  for (const int64_t staging_ns : {5 * kUs, 100 * kUs}) {
    TraceBuilder builder;
    builder.Add(store::DeviceRow{.device = 0, .compute_major = 8});
    for (int64_t at_ns = 0; at_ns < 30 * 1200 * kUs; at_ns += 1100 * kUs + staging_ns) {
      const int64_t start_ns = at_ns + staging_ns, end_ns = start_ns + 89 * kUs;
      builder.Add(store::CallRow{"cudaMemcpy", at_ns, end_ns + kUs, "runtime", 0, 1});
      builder.Add(store::CopyRow{.name = "Memcpy",
                                 .call_start_ns = at_ns,
                                 .start_ns = start_ns,
                                 .end_ns = end_ns,
                                 .device = 0,
                                 .stream = 7,
                                 .process = 0,
                                 .thread = 1,
                                 .bytes = 2 << 20,
                                 .direction = "HtoD",
                                 .source_memory = "pageable"});
      const int64_t launch_ns = end_ns + 3 * kUs;
      builder.Add(
          store::CallRow{"cudaLaunchKernel", launch_ns, launch_ns + 5 * kUs, "runtime", 0, 1});
      builder.Add(Launch("gemm", launch_ns, launch_ns + 6 * kUs, launch_ns + kMs));
      builder.Add(store::CallRow{"cudaDeviceSynchronize", launch_ns + 6 * kUs,
                                 launch_ns + 1003 * kUs, "runtime", 0, 1});
    }
    const std::string evidence = Cells(Explain(builder.Build()), "advice", {"evidence"});
    if (staging_ns < 10 * kUs) {
      EXPECT_THAT(evidence, Not(HasSubstr("pageable")));
    } else {
      EXPECT_THAT(evidence, testing::ContainsRegex("they took 5.70 ms, .* and would take 2.68 ms"));
    }
  }
}

TEST(Verdict, LeavesOutTheProfilersCost) {
  Machine gpu;
  for (int step = 0; step < 20; ++step) {
    gpu.Kernel("first", 20 * kUs);
    // Half of the calls hold all the cost.
    for (int i = 0; i < 100; ++i)
      gpu.Host(i % 2 == 0 ? 62 * kUs : 2 * kUs), gpu.Kernel("work", 20 * kUs);
    gpu.Sync();
  }
  gpu.builder.Add(store::CostRow{0, "PyTorch operators", 1000, 50 * kMs});
  const Report report = Explain(gpu.Finish());
  EXPECT_LT(Number(report, "verdict", "busy_share"), 0.6);
  EXPECT_GT(Number(report, "verdict", "baseline_busy_share"), 0.9);
  EXPECT_EQ(First(report, "verdict", "bound"), "gpu");
  EXPECT_THAT(First(report, "verdict", "text"), HasSubstr("leave out the profiler's cost"));
}

TEST(Verdict, NamesTheMainLossWhereNoFixIsKnown) {
  TraceBuilder builder;
  // The collectives themselves are too short for advice.
  for (int64_t at_ns = 0; at_ns < 620 * kUs * 20; at_ns += 620 * kUs) {
    builder.Add(Launch("ncclKernel", at_ns / 100, at_ns + 600 * kUs, at_ns + 620 * kUs));
  }
  EXPECT_THAT(First(Explain(builder.Build()), "verdict", "text"),
              HasSubstr("The main loss is idle time from waiting for another stream or rank: 5"));
}

TEST(Verdict, AWaitAtExitIsWhereTheSamplesShowIt) {
  Machine gpu;
  gpu.with_stacks = false;
  gpu.Kernel("work", kMs), gpu.Sync();
  gpu.builder.Add(store::StackRow{.process = 0,
                                  .stack = 1,
                                  .function = "shutdown_workers",
                                  .file = "/lib/pool.py",
                                  .line = 7,
                                  .language = "python",
                                  .own = 0});
  gpu.builder.Add(
      store::StackRow{.process = 0, .stack = 2, .parent = 1, .function = "nanosleep", .own = 0});
  gpu.builder.Add(store::CpuSampleRow{"blocked", gpu.now_ns, gpu.now_ns + 900 * kMs, 0, 1, 2});
  gpu.Host(1000 * kMs);
  gpu.Free();
  EXPECT_THAT(Cells(Explain(gpu.Finish()), "outside", {"phase", "where", "total_ns"}),
              testing::StartsWith("after,shutdown_workers (pool.py:7),900000000\nafter,,"));
}

TEST(Ranking, ASyncComesBeforeTheGraphThatItPrevents) {
  for (const bool in_the_middle : {true, false}) {
    Machine gpu;
    for (int step = 0; step < 30; ++step) {
      const int64_t start_ns = gpu.now_ns;
      for (int i = 0; i < 100; ++i) {
        gpu.Host(10 * kUs), gpu.Kernel("small", 2 * kUs);
        if (i == (in_the_middle ? 50 : 99)) gpu.Kernel("large", 300 * kUs), gpu.Sync();
      }
      gpu.RangeSince("step", start_ns);
    }
    const Report report = Explain(gpu.Finish());
    EXPECT_EQ(Cells(report, "advice", {"kind"}),
              in_the_middle ? "needless_sync\ntiny_launches\n" : "tiny_launches\nneedless_sync\n");
    EXPECT_EQ(Cells(report, "advice", {"fix"}).find("First remove the sync at program.cu") !=
                  std::string::npos,
              in_the_middle);
  }
}

void AllocateManaged(Machine& gpu, const char* memory = "managed") {
  gpu.builder.Add(store::AllocationRow{"allocate", gpu.now_ns, 256 << 20, 4096, memory, 0, 0});
  gpu.Malloc();
}

TEST(PageFaults, ShowInAPlainTraceAsASlowFirstTouch) {
  for (const char* memory : {"managed", "device"}) {
    Machine gpu;
    AllocateManaged(gpu, memory);
    for (const int64_t ns : {74 * kMs + 200 * kUs, 200 * kUs}) gpu.Kernel("twice", ns), gpu.Sync();
    const int line = __LINE__ - 1;
    const Report report = Explain(gpu.Finish());
    if (memory == std::string_view("device")) {
      EXPECT_EQ(Cells(report, "advice", {"kind"}), "");
      continue;
    }
    EXPECT_EQ(Cells(report, "advice", {"kind", "line"}), fmt::format("page_faults,{}\n", line));
    EXPECT_THAT(First(report, "advice", "fix"), HasSubstr("cudaMemPrefetchAsync"));
    EXPECT_NEAR(Number(report, "advice", "saving_ns"), 74e6 - (256 << 20) / 52.0, 0.1e6);
    EXPECT_THAT(First(report, "verdict", "text"), HasSubstr("is held up by page faults"));
  }
}

TEST(PageFaults, InEveryStepNeedTheirRecords) {
  Machine gpu;
  AllocateManaged(gpu);
  for (int step = 0; step < 10; ++step) {
    gpu.Kernel("twice", 50 * kMs);
    gpu.builder.Add(store::MigrationRow{.kind = "gpu_fault",
                                        .start_ns = gpu.now_ns + kMs,
                                        .end_ns = gpu.now_ns + 46 * kMs,
                                        .device = 0,
                                        .process = 0});
    gpu.Sync();
  }
  const Report report = Explain(gpu.Finish());
  EXPECT_EQ(First(report, "advice", "kind"), "page_faults");
  EXPECT_NEAR(Number(report, "advice", "step_saving_ns"), 45e6 - (256 << 20) / 52.0, 0.1e6);
}

TEST(PageFaults, InEveryStepWithNoRecordsGiveOnlyTheMostToGain) {
  Machine gpu;
  AllocateManaged(gpu);
  for (int step = 0; step < 10; ++step) {
    gpu.Kernel("twice", (50 + step % 5) * kMs), gpu.Kernel("steady", 100 * kMs), gpu.Sync();
    gpu.builder.Add(store::SampleRow{
        .name = "major_faults", .time_ns = gpu.now_ns, .value = 500, .process = 0});
  }
  const Report report = Explain(gpu.Finish());
  EXPECT_EQ(First(report, "advice", "kind"), "page_faults");
  EXPECT_EQ(Cells(report, "advice", {"kernel", "count"}), "twice,10\n");
  EXPECT_THAT(First(report, "advice", "evidence"), HasSubstr("it is the most to gain"));
}

TEST(PageFaults, BeforeALoopAreStartUp) {
  Machine gpu;
  AllocateManaged(gpu);
  for (int step = 0; step < 100; ++step) gpu.Kernel("twice", step == 0 ? 75 * kMs : kMs);
  const Report report = Explain(gpu.Finish());
  EXPECT_EQ(Cells(report, "advice", {"kind", "step_saving_ns"}), "page_faults,\n");
  EXPECT_EQ(First(report, "verdict", "bound"), "gpu");
}

}  // namespace
}  // namespace wg::analysis
