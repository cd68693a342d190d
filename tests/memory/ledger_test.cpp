#include <random>

#include "analysis/summary/summary.h"
#include "memory/job.h"
#include "support/paths.h"

namespace wg::analysis {
namespace {

TEST(Ledger, ATrainingStepHasEachKindOfTensor) {
  MemoryJob job;
  const int64_t weight = job.Tensor(8 * kMiB, {10});
  const int64_t before_model_ns = job.now_ns;
  int64_t in_forward_ns = 0, in_optimizer_ns = 0;
  for (int step = 0; step < 3; ++step) {
    const int64_t batch = job.Tensor(1 * kMiB, {20});
    const int64_t hidden = job.Tensor(32 * kMiB, MemoryJob::InModule(21, "Net"));
    if (step == 0) job.Tensor(2 * kMiB, MemoryJob::InModule(21, "Net"));  // A table that it keeps.
    job.Label(weight, "parameter", "Net");
    in_forward_ns = job.now_ns;
    const int64_t gradient = job.Tensor(8 * kMiB, MemoryJob::InPhase(22, "backward"));
    job.Label(gradient, "gradient");
    job.Free(hidden, "backward");
    if (step == 0) job.Tensor(16 * kMiB, MemoryJob::InPhase(23, "optimizer"));
    const int64_t scratch = job.Tensor(4 * kMiB, MemoryJob::InPhase(23, "optimizer"));
    in_optimizer_ns = job.now_ns;
    job.Free(scratch, "optimizer");
    job.Free(gradient);
    job.Free(batch);
  }
  const Trace trace = job.Build();
  EXPECT_EQ(PartsAt(trace, before_model_ns), "parameters 8");
  EXPECT_EQ(PartsAt(trace, in_forward_ns),
            "parameters 8, optimizer state 16, activations 32, other tensors 3, cached 12");
  EXPECT_EQ(PartsAt(trace, in_optimizer_ns),
            "parameters 8, gradients 8, optimizer state 16, other tensors 7, cached 32");
  EXPECT_EQ(
      Cells(TensorsView(trace), {"where", "file", "line", "count", "kind"}),
      "train.py:21,/job/train.py,21,2,activations\ntrain.py:23,/job/train.py,23,1,optimizer state\n"
      "train.py:10,/job/train.py,10,1,parameters\ntrain.py:22,/job/train.py,22,1,gradients\n"
      "train.py:20,/job/train.py,20,1,other tensors\n");
  EXPECT_THAT(Cells(TensorsByModuleView(trace), {"module", "parameter_bytes", "activation_bytes"}),
              testing::StartsWith("Net,8388608,33554432\n"));
}

TEST(Ledger, ALinesModuleIsTheOneThatHoldsAllItsTensors) {
  MemoryJob job;
  for (const char* module : {"Net.layers.1", "Net.layers.1.mlp", "Net.layers.12"})
    job.Tensor(kMiB, MemoryJob::InModule(5, module));
  EXPECT_EQ(Cells(TensorsView(job.Build()), {"module"}), "Net.layers\n");
}

TEST(Ledger, ARealRecordingEndsWithNothingHeld) {
  const Trace trace = Trace::Open(test::SourcePath("tests/explain/captures/train.wg"));
  EXPECT_THAT(Cells(LedgerView(trace), {"total_bytes"}), testing::EndsWith("\n0\n"));
}

TEST(Ledger, WhatAClosureKeepsIsNoStateOfTheOptimizer) {
  MemoryJob job;
  job.Tensor(kMiB, {5, {{"/job/train.py", 9, "closure"}}, "aten::mean", "optimizer"});
  job.Tensor(2 * kMiB, MemoryJob::InPhase(5, "optimizer"));
  job.Tensor(4 * kMiB, {6, {{"/lib/torch/optim/optimizer.py", 1, "load_state_dict"}}});
  EXPECT_EQ(PartsAt(job.Build(), job.now_ns), "optimizer state 6, other tensors 1");
}

TEST(Ledger, ATensorCountsAsItsOwnSizeAndTheRoundingAsFragmented) {
  MemoryJob job;
  job.Label(job.TensorAt(job.Segment(2 * kMiB), 1000, {1}), "parameter");
  EXPECT_EQ(Cells(LedgerView(At(job.Build(), job.now_ns)),
                  {"parameter_bytes", "fragmented_bytes", "allocated_bytes", "reserved_bytes"}),
            "1000,2096152,1024,2097152\n");
}

TEST(Ledger, ASegmentIsCachedOnlyWhileItHoldsNothing) {
  MemoryJob job;
  const int64_t segment = job.Segment(20 * kMiB);
  job.TensorAt(segment + 5 * kMiB, kMiB, {1});
  const int64_t used_ns = job.now_ns;
  job.Free(segment + 5 * kMiB);
  const int64_t unused_ns = job.now_ns;
  job.Release(segment, 20 * kMiB);
  const Trace trace = job.Build();
  EXPECT_EQ(PartsAt(trace, used_ns), "other tensors 1, fragmented 19");
  EXPECT_EQ(PartsAt(trace, unused_ns), "cached 20");
  EXPECT_EQ(Cells(LedgerView(At(trace, job.now_ns)), {"reserved_bytes"}), "0\n");
}

TEST(Ledger, AnExpandableSegmentIsJudgedPageByPage) {
  MemoryJob job;
  const int64_t first = job.Segment(20 * kMiB, "mapped");
  for (int i = 0; i < 4; ++i) job.Segment(20 * kMiB, "mapped");
  job.TensorAt(first + 10 * kMiB, 35 * kMiB, {1});
  const int64_t mapped_ns = job.now_ns;
  job.Release(first + 60 * kMiB, 40 * kMiB, "mapped");
  const Trace trace = job.Build();
  EXPECT_EQ(PartsAt(trace, mapped_ns), "other tensors 35, fragmented 25, cached 40");
  EXPECT_EQ(PartsAt(trace, job.now_ns), "other tensors 35, fragmented 25");
}

TEST(Ledger, AGraphKeepsItsPoolAlsoWhenItsTensorsAreFreed) {
  MemoryJob job;
  job.Free(job.TensorAt(job.Segment(20 * kMiB), 4 * kMiB, {.line = 1, .captured = true}));
  const Trace trace = job.Build();
  EXPECT_EQ(PartsAt(trace, job.now_ns), "graph pools 20");
  EXPECT_EQ(Cells(TensorsView(trace), {"bytes", "kind"}), "20971520,graph pools\n");
}

TEST(Ledger, ItAddsUpToWhatNvmlReports) {
  MemoryJob job;
  job.Nvml(0, 100 * kMiB);
  const int64_t tensor = job.Tensor(50 * kMiB, {1});
  job.Label(job.Tensor(32 * kMiB, {2}), "workspace");
  job.Malloc(8 * kMiB, {3});
  job.Malloc(500 * kMiB, {4}, "", "pinned");
  job.Nvml((8 + 300) * kMiB, 100 * kMiB);
  job.Nvml((8 + 310) * kMiB, 60 * kMiB);
  job.Free(tensor);
  const Trace trace = job.Build();
  EXPECT_EQ(PartsAt(trace, job.now_ns),
            "libraries 40, cached 50, context 300, other processes 60, unexplained 10");
  EXPECT_EQ(Cells(LedgerView(At(trace, job.now_ns)), {"total_bytes", "nvml_bytes"}),
            "482344960,482344960\n");
}

TEST(Ledger, CodeThatIsLoadedLaterJoinsTheContext) {
  MemoryJob job;
  job.Tensor(kMiB, {1});
  job.Nvml(300 * kMiB);
  job.Nvml(310 * kMiB);
  job.builder.Add(store::OverheadRow{"function loading", job.now_ns, job.now_ns + 100, 0});
  job.Nvml(410 * kMiB);
  const int64_t loaded_ns = job.now_ns;
  job.Nvml(415 * kMiB);
  const int64_t later_ns = job.now_ns;
  job.Tensor(kMiB, {1});
  const Trace trace = job.Build();
  EXPECT_EQ(PartsAt(trace, loaded_ns), "other tensors 1, context 400, unexplained 10");
  EXPECT_EQ(PartsAt(trace, later_ns), "other tensors 1, context 400, unexplained 15");
}

TEST(Ledger, AJobThatIsKilledAsItGrowsIsShownAtItsEnd) {
  const auto shown = [](int growing_steps, const char* ending) {
    MemoryJob job;
    for (int step = 0; step < 20; ++step) {
      job.Free(job.Tensor(50 * kMiB, {1}));
      job.now_ns += 1'000'000;
      if (step < growing_steps) job.Tensor(kMiB, {2});
    }
    job.builder.Add(store::ProcessRow{.process = 0, .end_ns = job.now_ns + 10, .ending = ending});
    return Cells(TensorsView(job.Build()), {"where", "count"});
  };
  EXPECT_EQ(shown(20, "abrupt"), "train.py:2,20\n");
  EXPECT_EQ(shown(20, "exit"), "train.py:1,1\ntrain.py:2,19\n");
  EXPECT_EQ(shown(3, "abrupt"), "train.py:1,1\ntrain.py:2,3\n");
}

TEST(Ledger, ASampleThatMeetsAnAllocationDoesNotCount) {
  MemoryJob job;
  job.Tensor(kMiB, {1});
  job.Nvml(300 * kMiB);
  job.Nvml(500 * kMiB);  // It has the next segment already.
  job.now_ns -= 9'000'000;
  const int64_t tensor = job.Tensor(200 * kMiB, {2});
  job.now_ns += 50'000'000;
  job.Free(tensor);
  EXPECT_EQ(PartsAt(job.Build(), job.now_ns), "other tensors 1, cached 200, context 300");
}

TEST(Ledger, NorDoesOneFromInsideALongAllocation) {
  MemoryJob job(80'000);
  job.Tensor(kMiB, {1});
  job.Nvml(300 * kMiB);
  job.now_ns += 5'000'000'000;
  job.Nvml(20'000 * kMiB);
  job.now_ns += 50'000'000;
  job.Tensor(40'000 * kMiB, {2});
  EXPECT_EQ(PartsAt(job.Build(), job.now_ns), "other tensors 40001, context 300");
}

TEST(Ledger, TheContextIsThereFromTheFirstAllocation) {
  MemoryJob job;
  const int64_t tensor = job.Tensor(kMiB, {1}), time_ns = job.now_ns;
  job.Nvml(300 * kMiB);
  job.Free(tensor);
  EXPECT_EQ(PartsAt(job.Build(), time_ns), "other tensors 1, context 300");
}

TEST(Ledger, MoreThanAnyContextTakesIsUnexplained) {
  MemoryJob job(80'000);
  const int64_t tensor = job.Tensor(kMiB, {1});
  job.now_ns += 200'000'000;
  job.Nvml(9000 * kMiB);
  job.now_ns += 200'000'000;
  job.Free(tensor);
  EXPECT_EQ(PartsAt(job.Build(), job.now_ns), "cached 1, unexplained 9000");
}

TEST(Ledger, AProcessTakesItsMemoryWithIt) {
  MemoryJob job;
  job.Tensor(kMiB, {1});
  job.builder.Add(store::ProcessRow{.process = 1, .end_ns = job.now_ns + 20});
  job.builder.Add(
      store::AllocationRow{"allocate", job.now_ns + 10, 7 * kMiB, 4096, "device", 0, 1});
  const int64_t time_ns = job.now_ns;
  const Trace trace = job.Build();
  EXPECT_EQ(PartsAt(trace, time_ns + 15), "other tensors 1, buffers 7");
  EXPECT_EQ(PartsAt(trace, time_ns + 25), "other tensors 1");
  EXPECT_EQ(Cells(TensorsView({trace, {.processes = {1}}}), {"bytes", "kind"}),
            "7340032,buffers\n");
}

TEST(Ledger, ALongRunHasFewRowsAndKeepsABriefPeak) {
  MemoryJob job;
  for (int i = 0; i < 5000; ++i) job.Free(job.Tensor((i == 3137 ? 77 : 1) * kMiB, {1}));
  const Trace trace = job.Build();
  const Table ledger = LedgerView(trace);
  EXPECT_LE(ledger.size(), 502);
  EXPECT_THAT(Cells(ledger, {"other_tensor_bytes"}), HasSubstr(std::to_string(77 * kMiB)));
}

TEST(Ledger, SegmentsWithNoTensorsComeWithAWordOfMemory) {
  MemoryJob job;
  job.Malloc(kMiB, {1});
  job.builder.Add(Range("aten::mm", 0, 1));
  job.has_option = false;
  EXPECT_THAT(TensorsView(job.Build()).notes.back(), HasSubstr("warpglass trace --memory"));
}

TEST(Ledger, WithNoCacheEachOfPyTorchsAllocationsIsABuffer) {
  MemoryJob job;
  job.Malloc(kMiB, {7}, "pytorch");
  job.builder.Add(Range("aten::mm", 0, 1));
  const Table tensors = TensorsView(job.Build());
  EXPECT_EQ(Cells(tensors, {"where", "kind"}), "train.py:7,buffers\n");
  EXPECT_THAT(tensors.notes, ElementsAre(HasSubstr("at its peak")));
}

// As in a file that has lost records, or was made up.
TEST(Ledger, AnyRowsGiveTablesThatAddUp) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    std::mt19937_64 random(seed);
    const auto one_of = [&]<class Value>(std::initializer_list<Value> values) {
      return values.begin()[random() % values.size()];
    };
    const auto number = [&] {
      return one_of(
          {kNull, -kNever, int64_t{-1}, int64_t{0}, int64_t{512}, kMiB, 3 * kMiB, kNever});
    };
    const auto id = [&] { return one_of({kNull, int64_t{0}, int64_t{0}, int64_t{1}}); };
    const bool spans_ages = seed % 2 == 1;  // Which `explain` refuses.
    const int64_t far_ns = spans_ages ? store::kMaxTimeNs : 1'000'000'000;
    MemoryJob job;
    for (int step = 0; step < 100; ++step) {
      job.Step([&] {
        const int64_t time_ns = one_of({job.now_ns, job.now_ns, kNull, far_ns, -far_ns});
        job.builder.Add(store::TensorEventRow{one_of({"allocate", "allocate", "free", "label", ""}),
                                              time_ns,
                                              number(),
                                              number(),
                                              number(),
                                              number(),
                                              number(),
                                              id(),
                                              id(),
                                              id(),
                                              id(),
                                              "op",
                                              one_of({"", "backward", "optimizer"}),
                                              one_of({"", "parameter", "gradient"}),
                                              {},
                                              id()});
        job.builder.Add(store::AllocationRow{one_of({"allocate", "free"}),
                                             time_ns,
                                             number(),
                                             number(),
                                             one_of({"device", "mapped"}),
                                             id(),
                                             id(),
                                             id(),
                                             {},
                                             kNull,
                                             id(),
                                             one_of({"", "pytorch"}),
                                             one_of({"", "stream"})});
        job.builder.Add(store::SampleRow{one_of({"memory_used", "memory_of_others"}), time_ns,
                                         one_of({0.0, 1e9, 1e300, -1.0}), "bytes", "nvml", id()});
        job.builder.Add(store::SampleRow{"pool_memory", time_ns, one_of({0.0, 1e9, 1e300}), "bytes",
                                         "cuda", id(), id()});
        if (step % 30 != 0) return;
        job.builder.Add(store::FailureRow{one_of({"failed", "retried"}),
                                          time_ns,
                                          time_ns,
                                          number(),
                                          one_of({"", "pytorch"}),
                                          {},
                                          number(),
                                          number(),
                                          id(),
                                          id()});
      });
    }
    const Trace trace = job.Build();
    const Table ledger = LedgerView(trace);
    ASSERT_GT(ledger.size(), 0);
    ledger.ForEachRow([&](Row row) {
      int64_t sum = 0;
      for (const Value& part : row.subspan(3, kHolders.size())) sum += *part.As<int64_t>();
      EXPECT_EQ(sum, *row[2].As<int64_t>()) << seed;
      return true;
    });
    EXPECT_THAT(Cells(TensorsView(trace), {"bytes"}), Not(HasSubstr("-"))) << seed;
    EXPECT_THAT(Shown(Summary(trace)), HasSubstr("Duration"));
    if (spans_ages) continue;
    EXPECT_THAT(Shown(Explain(trace)), HasSubstr("time went"));
  }
}

}  // namespace
}  // namespace wg::analysis
