#include "analysis/explain/explain.h"

#include <fmt/core.h>

#include <functional>

#include "analysis/machine.h"
#include "analysis/views/views.h"
#include "base/error.h"
#include "model/job/idle_intervals.h"

namespace wg::analysis {
namespace {

using testing::StartsWith;

std::string At(int line) { return fmt::format("program.cu:{}", line); }

// `body` is one pass of the loop. It returns the line to blame.
void ExpectAdvice(const std::string& kind, const std::function<int(Machine&, bool, int)>& body) {
  Machine slow, fixed;
  int line = 0;
  for (int i = 0; i < 100; ++i) line = body(slow, false, i);
  for (int i = 0; i < 100; ++i) body(fixed, true, i);
  const Trace before = slow.Finish(), after = fixed.Finish();
  const Report report = Explain(before);
  EXPECT_EQ(First(report, "advice", "kind"), kind) << Shown(report);
  EXPECT_EQ(First(report, "advice", "where"), At(line));
  const auto saved_ns = static_cast<double>(slow.now_ns - fixed.now_ns);
  EXPECT_NEAR(Number(report, "advice", "saving_ns"), saved_ns, 0.15 * saved_ns);
  EXPECT_NEAR(Number(report, "verdict", "replay_error"), 0, 0.01);
  EXPECT_LT(Number(report, "advice", "start_ns"), Number(report, "advice", "end_ns"));
  EXPECT_THAT(Cells(Explain(after), "advice", {"kind"}), Not(HasSubstr(kind)));
}

TEST(Advice, NeedlessSync) {
  ExpectAdvice("needless_sync", [](Machine& gpu, bool fixed, int) {
    gpu.Host(80 * kUs);
    gpu.Kernel("work", 100 * kUs);
    if (!fixed) gpu.Sync();
    return __LINE__ - 1;
  });
}

TEST(Advice, ReadingAScalarEachStep) {
  ExpectAdvice("needless_sync", [](Machine& gpu, bool fixed, int) {
    gpu.Host(80 * kUs);
    gpu.Kernel("work", 100 * kUs);
    if (!fixed) gpu.Copy("DtoH", 4, false);
    return __LINE__ - 1;
  });
}

TEST(Advice, ASyncForALargeResultIsNeeded) {
  Machine gpu;
  for (int i = 0; i < 50; ++i) {
    gpu.Kernel("work", 100 * kUs);
    gpu.Copy("DtoH", 50'000, true);
    gpu.Sync();
    gpu.Host(80 * kUs);
  }
  EXPECT_EQ(Cells(Explain(gpu.Finish()), "advice", {"kind"}), "host_work\n");
}

TEST(Advice, PageableCopy) {
  ExpectAdvice("pageable_copy", [](Machine& gpu, bool fixed, int) {
    gpu.Kernel("work", 300 * kUs);
    gpu.Copy("HtoD", 8'000'000, fixed);
    return __LINE__ - 1;
  });
}

TEST(Advice, UploadsBeforeTheLoopAreLeftAlone) {
  Machine gpu;
  for (int i = 0; i < 50; ++i) gpu.Copy("HtoD", 8'000'000, false);
  for (int i = 0; i < 500; ++i) gpu.Kernel("work", kMs);
  EXPECT_EQ(Cells(Explain(gpu.Finish()), "advice", {"kind"}), "");
}

TEST(Advice, CopyOverlap) {
  ExpectAdvice("copy_overlap", [](Machine& gpu, bool fixed, int i) {
    const int stream = fixed ? i % 3 : 0;
    gpu.Copy("HtoD", 10'000'000, true, stream);
    gpu.Kernel("work", 300 * kUs, stream);
    gpu.Copy("DtoH", 8'000'000, true, stream);
    return __LINE__ - 3;
  });
}

TEST(Advice, APipelineThatTheBusLimitsIsLeftAlone) {
  Machine gpu;
  for (int i = 0; i < 100; ++i) {
    gpu.Copy("HtoD", 2'000'000, true, i % 3);
    gpu.Kernel("work", 10 * kUs, i % 3);
  }
  EXPECT_THAT(Cells(Explain(gpu.Finish()), "advice", {"kind"}), Not(HasSubstr("copy_overlap")));
}

TEST(Advice, AllocationInLoop) {
  ExpectAdvice("allocation_in_loop", [](Machine& gpu, bool fixed, int i) {
    if (!fixed || i == 0) gpu.Malloc();
    gpu.Kernel("work", 100 * kUs);
    if (!fixed) gpu.Free();
    return __LINE__ - 3;
  });
}

TEST(Advice, InputPipeline) {
  ExpectAdvice("input_pipeline", [](Machine& gpu, bool fixed, int) {
    gpu.Host(fixed ? 10 * kUs : 5 * kMs);
    gpu.Copy("HtoD", 100'000, true);
    gpu.Kernel("work", 8 * kMs);
    gpu.Copy("DtoH", 4, false);
    return __LINE__ - 3;
  });
}

TEST(Advice, SmallGrid) {
  ExpectAdvice("small_grid", [](Machine& gpu, bool fixed, int) {
    gpu.Kernel("work", fixed ? 250 * kUs : kMs, 7, fixed ? 100 : 25);
    return __LINE__ - 1;
  });
}

TEST(Advice, TinyLaunchesOnTwoThreadsThatTakeTurns) {
  Machine gpu;
  for (int step = 0; step < 20; ++step) {
    for (const int thread : {1, 2}) {
      gpu.thread = thread;
      for (int i = 0; i < 50; ++i) gpu.Host(10 * kUs), gpu.Kernel("small", 2 * kUs);
    }
  }
  const Trace trace = gpu.Finish();
  const Report report = Explain(trace);
  EXPECT_EQ(First(report, "verdict", "bound"), "launch");
  EXPECT_THAT(First(report, "verdict", "text"), HasSubstr("is launch-bound"));
  EXPECT_EQ(First(report, "advice", "kind"), "tiny_launches");
  EXPECT_GT(Number(report, "advice", "span_share"), 0.8);
}

TEST(Explain, TakesTheProfilersCostOut) {
  Machine gpu;
  for (int i = 0; i < 1000; ++i) {
    gpu.Kernel("small", kUs);
    if (i != 500) continue;
    gpu.builder.Add(store::OverheadRow{"buffer request", gpu.now_ns, gpu.now_ns + 3 * kMs, 0, 1});
    gpu.Host(3 * kMs);
  }
  gpu.builder.Add(store::CostRow{0, "launches", 1000, kMs});
  const Trace trace = gpu.Finish();
  EXPECT_NEAR(Number(Explain(trace), "verdict", "profiler_ns"), 4e6, 2e4);
  EXPECT_THAT(Cells(IdleView(trace), {"cause", "total_ns"}), HasSubstr("profiler,299"));
}

// XLA sleeps until a host function has run. Its samples tell that from the host's own work.
TEST(Advice, AWaitWithNoCallIsASync) {
  const auto explain = [](const char* state, const char* reason) {
    Machine gpu;
    for (int step = 0; step < 100; ++step) {
      gpu.Host(kMs);
      gpu.Kernel("fusion", 2 * kMs);
      for (const int64_t end_ns = gpu.HostFunction(); gpu.now_ns < end_ns; gpu.now_ns += 100 * kUs)
        gpu.builder.Add(
            store::CpuSampleRow{state, gpu.now_ns, gpu.now_ns + 100 * kUs, 0, 1, kNull, reason});
    }
    const Trace trace = gpu.Finish();
    return Explain(trace, std::array{ParseWhatIf("fusion=2x")});
  };
  const Report waiting = explain("blocked", "lock"), working = explain("running", "");
  EXPECT_EQ(First(waiting, "advice", "kind"), "needless_sync");
  EXPECT_THAT(First(waiting, "advice", "fix"), HasSubstr("block_until_ready"));
  EXPECT_NEAR(Number(waiting, "advice", "step_saving_ns"), 0.9e6, 0.1e6);
  EXPECT_NEAR(Number(waiting, "what_if", "step_saving_ns"), 1e6, 0.05e6);
  EXPECT_EQ(First(working, "advice", "kind"), "host_work");
  EXPECT_NEAR(Number(working, "what_if", "step_saving_ns"), 0, 0.05e6);
}

// As XLA does, the host waits outside any call until the 32nd program back has ended.
TEST(WhatIf, AHostThatLimitsItsWorkInFlightSpeedsUpToo) {
  Machine gpu;
  std::vector<int64_t> ends_ns;
  for (int step = 0; step < 1000; ++step) {
    gpu.Host(300 * kUs);
    if (step >= 32) gpu.now_ns = std::max(gpu.now_ns, ends_ns[step - 32] + 100 * kUs);
    gpu.Kernel("fusion", kMs);
    ends_ns.push_back(gpu.HostFunction());
  }
  const Trace trace = gpu.Finish();
  const auto saving = [&](const char* question) {
    return Number(Explain(trace, std::array{ParseWhatIf(question)}), "what_if", "step_saving_ns");
  };
  EXPECT_NEAR(saving("fusion=2x"), 500e3, 20e3);
  EXPECT_NEAR(saving("fusion=10x"), 700e3, 20e3);  // Then the host's own work is the limit.
}

TEST(WhatIf, CountsOnlyWhatShortensTheRun) {
  Machine gpu;
  // The host is held up by the full queue, and has to speed up with the device.
  for (int i = 0; i < 2000; ++i) gpu.Kernel("heavy<float>(int)", 100 * kUs);
  gpu.Sync();
  for (int i = 0; i < 100; ++i) gpu.Kernel("hidden", 100 * kUs), gpu.Host(kMs);
  const Trace trace = gpu.Finish();
  const auto saving = [&](const char* question) {
    return Number(Explain(trace, std::array{ParseWhatIf(question)}), "what_if", "saving_ns");
  };
  EXPECT_NEAR(saving("heavy=2x"), 100e6, 1e6);
  EXPECT_NEAR(saving("h*float=0.5"), -200e6, 1e6);
  EXPECT_EQ(saving("hidden=10x"), 0);
  EXPECT_THROW(saving("absent=2x"), Error);
  for (const char* wrong : {"heavy", "=2x", "heavy=", "heavy=0x", "heavy=-1", "a=nan", "a=2y"}) {
    EXPECT_THROW(ParseWhatIf(wrong), UsageError) << wrong;
  }
}

TEST(WhatIf, SeesThroughAQueueThatIsAlwaysFull) {
  Machine gpu;
  for (int i = 0; i < 20'000; ++i) gpu.Kernel("work", 100 * kUs);
  const WhatIf twice{"work", 2};
  EXPECT_NEAR(Number(Explain(gpu.Finish(), {&twice, 1}), "what_if", "saving_ns"), 1000e6, 10e6);
}

TEST(WhatIf, ShortensALaunchThatWaitsForItsKernel) {
  TraceBuilder builder;
  for (int64_t at_ns = 0; at_ns < 10 * kMs; at_ns += kMs) {
    builder.Add(store::CallRow{"cudaLaunchKernel", at_ns, at_ns + 990 * kUs, "runtime", 0, 1});
    builder.Add(Launch("work", at_ns, at_ns + 5 * kUs, at_ns + 985 * kUs));
  }
  const Report report = Explain(builder.Build(), std::array{ParseWhatIf("work=2x")});
  EXPECT_EQ(Cells(report, "what_if", {"saving_ns"}), "4900000\n");
}

TEST(WhatIf, SeesThroughPolling) {
  Machine gpu;
  for (int i = 0; i < 20; ++i) {
    gpu.Kernel("work", kMs);
    gpu.PollUntilDone();
  }
  const WhatIf twice{"work", 2};
  EXPECT_NEAR(Number(Explain(gpu.Finish(), {&twice, 1}), "what_if", "saving_ns"), 10e6, 0.2e6);
}

// Other tools do not say which kernels waited.
TEST(Explain, DoesNotChargeAnEarlyStartInAnyCudaTrace) {
  const auto verdict = [](const char* api) {
    TraceBuilder builder;
    builder.Add(store::DeviceRow{.device = 0, .api = api});
    builder.Kernel("heavy", 0, 1000).Kernel("light", 10, 1020);
    return First(Explain(builder.Build()), "verdict", "text");
  };
  EXPECT_THAT(verdict("cuda"), HasSubstr("heavy, takes 1.00 us, and 50% of all kernel time"));
  EXPECT_THAT(verdict("opencl"), HasSubstr("light, takes 1.01 us, and 50% of all kernel time"));
}

TEST(IdleView, TheAutogradThreadIsInItsCallersRange) {
  Machine gpu;
  gpu.with_stacks = false;
  gpu.builder.Add(store::ThreadRow{0, 2, "pt_autograd_0"});
  gpu.builder.Add(store::OriginRow{.process = 0, .origin = 1, .kind = "backward", .thread = 1});
  gpu.Kernel("loss", kUs);
  const int64_t start_ns = gpu.now_ns;
  gpu.thread = 2;
  for (int i = 0; i < 10; ++i) gpu.Kernel("gradient", kUs);
  gpu.thread = 1;
  gpu.RangeSince("backward", start_ns);
  EXPECT_EQ(Cells(IdleView(gpu.Finish()), {"cause", "where"}), "launch,backward\n");
}

TEST(Explain, KeepsNamesInert) {
  Machine gpu;
  for (int i = 0; i < 10; ++i) gpu.Kernel("a\x1b[2J{}", kMs, 7, 2);
  const std::string text = Shown(Explain(gpu.Finish(), std::array{ParseWhatIf("\x1b=2x")}));
  EXPECT_THAT(text, testing::AllOf(HasSubstr("[2J{} more blocks"), Not(HasSubstr("\x1b"))));
}

TEST(IdleView, BlamesWhatTheHostDid) {
  Machine gpu;
  gpu.with_stacks = false;
  gpu.Kernel("first", 10 * kUs);
  const int64_t start_ns = gpu.now_ns;
  gpu.Host(5 * kMs);
  gpu.RangeSince("read file", start_ns);
  gpu.Malloc();
  gpu.Kernel("second", 500 * kUs);
  gpu.Sync();
  gpu.Host(100 * kUs);
  gpu.Kernel("third", 10 * kUs);
  gpu.builder.Kernel("of no call", 20 * kMs, 21 * kMs);
  EXPECT_THAT(Cells(IdleView(gpu.Finish()), {"cause", "where"}),
              StartsWith("host,read file\nunknown,\nallocation,cudaMalloc\n"
                         "sync,cudaDeviceSynchronize\nlaunch,cudaLaunchKernel\n"));
}

TEST(IdleView, BlamesAnotherDevice) {
  TraceBuilder builder;
  store::KernelRow other = Launch("producer", 10 * kUs, 15 * kUs, 900 * kUs);
  other.device = 1;
  builder.Add(Launch("first", 0, 5 * kUs, 50 * kUs)).Add(other);
  builder.Add(Launch("consumer", 20 * kUs, 902 * kUs, kMs));
  EXPECT_EQ(Cells(IdleView(builder.Build()), {"device", "cause", "total_ns"}),
            "0,dependency,850000\n0,launch,2000\n");
}

TEST(StepsView, ComeFromRangesAndSayWhatDiffered) {
  Machine gpu;
  for (int step = 1; step <= 10; ++step) {
    const int64_t start_ns = gpu.now_ns;
    if (step == 4) gpu.Host(3 * kMs);
    for (int layer = 0; layer < 3; ++layer) {
      const int64_t layer_ns = gpu.now_ns;
      gpu.Kernel("void ns::gemm<float>(int)", step == 7 ? 2 * kMs : kMs);
      gpu.RangeSince("layer", layer_ns);
    }
    gpu.Sync();
    gpu.RangeSince(fmt::format("pass {}", step), start_ns);
  }
  const Trace trace = gpu.Finish();
  const Report report = Explain(trace);
  EXPECT_EQ(Cells(report, "verdict", {"steps", "steps_from"}), "10,pass\n");
  const std::string slow = Cells(report, "slow_steps", {"step", "difference"});
  EXPECT_THAT(slow, HasSubstr("4,3.00 ms more idle time from host work at program.cu:"));
  EXPECT_THAT(slow, HasSubstr("7,3.00 ms more in gemm\n"));
  EXPECT_EQ(std::ranges::count(slow, '\n'), 2);
}

TEST(StepsView, ComeFromTheOrderOfKernels) {
  for (const bool syncs : {true, false}) {
    Machine gpu;
    for (int i = 0; i < 5; ++i) gpu.Kernel("fill", 10 * kUs);
    gpu.Sync();
    std::string expected;
    for (int step = 0; step < 8; ++step) {
      gpu.Kernel("embed", 20 * kUs);
      for (int layer = 0; layer < 12; ++layer) gpu.Kernel("a", 50 * kUs), gpu.Kernel("b", 9 * kUs);
      gpu.Kernel("loss", 20 * kUs);
      if (syncs) gpu.Sync();
      expected += "26\n";
    }
    EXPECT_EQ(Cells(StepsView(gpu.Finish()), {"launches"}), expected);
  }
}

TEST(StepsView, AreNotTheNodesOfAGraph) {
  TraceBuilder builder;
  for (int64_t at_ns = 0; at_ns < 4 * kMs; at_ns += kMs) {
    for (int node = 1; node <= 9; ++node) {
      builder.Add(Launch("layer", at_ns, at_ns + node * 100 * kUs, at_ns + node * 100 * kUs + 50));
    }
  }
  EXPECT_EQ(Cells(StepsView(builder.Build()), {"launches"}), "9\n9\n9\n9\n");
}

// Rows that make no sense together, with nulls anywhere.
Trace Noise(uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto pick = [&](int64_t count) { return static_cast<int64_t>(random() % count); };
  const auto maybe = [&](int64_t value) { return pick(12) == 0 ? kNull : value; };
  const int64_t scale = seed % 3 == 0 ? 1 : seed % 3 == 1 ? 5000 : int64_t{1} << 40;
  const auto time = [&] { return pick(2000) * scale; };
  const auto end = [&](int64_t start_ns) { return maybe(start_ns + (pick(30) - 1) * scale); };
  constexpr std::array kCalls = {
      "cudaLaunchKernel", "cudaMemcpy",           "cudaStreamSynchronize",
      "cudaEventRecord",  "cudaStreamWaitEvent",  "cudaFree",
      "cudaMalloc",       "cudaEventSynchronize", "cudaDeviceSynchronize",
      "cuModuleLoad"};
  TraceBuilder builder;
  for (int i = 0; i < 200; ++i) {
    const int64_t call_ns = time(), start_ns = call_ns + (pick(60) - 5) * scale;
    const int64_t process = pick(2), thread = maybe(pick(3)), stream = maybe(pick(3));
    builder.Add(
        store::CallRow{kCalls[pick(10)], maybe(call_ns), end(call_ns), "", process, thread, i});
    builder.Add(
        store::SyncRow{"", call_ns, kNull, pick(2), stream, 1, process, thread, i, pick(200)});
    builder.Add(store::RangeRow{i % 2 ? "step" : "other", call_ns, end(call_ns), process, thread});
    builder.Add(store::OverheadRow{"resources", start_ns, end(start_ns), process, thread});
    if (pick(3) == 0) {
      builder.Add(store::CopyRow{.name = "copy",
                                 .call_start_ns = maybe(call_ns),
                                 .start_ns = maybe(start_ns),
                                 .end_ns = end(start_ns),
                                 .device = pick(2),
                                 .stream = stream,
                                 .process = process,
                                 .thread = thread,
                                 .bytes = maybe(pick(1 << 21)),
                                 .direction = pick(2) ? "HtoD" : "DtoH",
                                 .source_memory = pick(2) ? "pageable" : "pinned"});
    } else if (pick(4) != 0) {
      builder.Add(store::KernelRow{i % 3 ? "a" : "b", maybe(call_ns), maybe(start_ns),
                                   end(start_ns), pick(2), stream, process, thread});
    }
  }
  return builder.Build();
}

TEST(IdleView, AddsUpExactlyWhateverTheTraceHolds) {
  for (uint64_t seed = 0; seed < 90; ++seed) {
    SCOPED_TRACE(seed);
    const Trace trace = Noise(seed);
    Filter filter;
    if (seed % 2 == 1) filter = {.from_ns = 300, .to_ns = Extent(trace).length_ns() / 2};
    const Selection selection(trace, filter);
    std::map<int64_t, int64_t> idle_ns, last_ns;
    ForEachIdleIntervalWithin(selection, [&](const IdleInterval& idle) {
      EXPECT_LT(idle.start_ns, idle.end_ns);
      EXPECT_LE(last_ns.try_emplace(idle.device, kNull).first->second, idle.start_ns);
      last_ns[idle.device] = idle.end_ns;
      idle_ns[idle.device] += idle.end_ns - idle.start_ns;
      return true;
    });
    DevicesView(selection).ForEachRow([&](Row row) {
      EXPECT_EQ(idle_ns[*row[0].As<int64_t>()],
                *row[5].As<int64_t>() - *row[4].As<int64_t>() - *row.back().As<int64_t>());
      return true;
    });
    EXPECT_THAT(First(Explain(selection), "verdict", "text"), HasSubstr("the GPUs were"));
  }
}

TEST(Explain, SaysWhenThereIsNothingToExplain) {
  EXPECT_EQ(Cells(Explain(TraceBuilder().Build()), "verdict", {"bound", "steps"}), "none,0\n");
  const Trace uncalled = TraceBuilder().Kernel("a", 0, 10).Kernel("a", 50, 60).Build();
  EXPECT_THAT(Shown(Explain(uncalled), 400), HasSubstr("no saving can be predicted"));
}

}  // namespace
}  // namespace wg::analysis
