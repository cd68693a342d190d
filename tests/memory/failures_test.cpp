#include "analysis/summary/summary.h"
#include "memory/job.h"

namespace wg::analysis {
namespace {

std::string CauseOf(MemoryJob& job) {
  return First(Summary(job.Build()), "failed_allocation", "cause");
}

TEST(OutOfMemory, EverySummaryOpensWithTheRequestAndWhatHeldTheMemory) {
  MemoryJob job;
  job.Tensor(600 * kMiB, {7});
  const int64_t small = job.Tensor(100 * kMiB, {8});
  job.Nvml(200 * kMiB);
  job.Fail(300 * kMiB, 9);
  job.Free(small);
  job.Tensor(200 * kMiB, {10});  // A later peak.
  const Trace trace = job.Build();
  for (const Report& report : {Summary(trace), Explain(trace)}) {
    EXPECT_THAT(Shown(report),
                testing::StartsWith("Out of memory  PyTorch could not get 300.00 MiB on GPU 0 at "
                                    "train.py:9, 20.00 ms into the run.\n"
                                    "In use         900.00 MiB of 1000.00 MiB: other tensors "
                                    "700.00 MiB, context 200.00 MiB.\n"
                                    "Held by        train.py:7 600.00 MiB (other tensors), "
                                    "train.py:8 100.00 MiB (other tensors).\n"
                                    "Cause          The job needs more than it could have. It was "
                                    "not fragmentation, which took 0 B"));
  }
  EXPECT_EQ(Cells(TensorsView(trace), {"where"}), "train.py:7\ntrain.py:8\n");
  EXPECT_EQ(
      Cells(LedgerView(At(trace, store::ReadAll<store::FailureRow>(trace)[0].end_ns)), {"failed"}),
      "true\n");
  EXPECT_THAT(Cells(LedgerView(trace), {"failed", "other_tensor_bytes"}),
              HasSubstr("true,734003200\n"));
}

TEST(OutOfMemory, FragmentationIsTheCauseIfTheUnusedPiecesWouldHaveDone) {
  for (const int64_t request_mib : {300, 900}) {
    MemoryJob job;
    for (int i = 0; i < 7; ++i) job.TensorAt(job.Segment(100 * kMiB), 30 * kMiB, {7});
    job.Nvml(200 * kMiB);
    job.Fail(request_mib * kMiB, 9);
    const Trace trace = job.Build();
    const Report report = Explain(trace);
    EXPECT_EQ(First(report, "failed_allocation", "cause"),
              request_mib == 300 ? "fragmentation" : "full");
    EXPECT_EQ(Cells(report, "advice", {"kind"}),
              request_mib == 300 ? "memory_fragmentation\n" : "memory_peak\n");
  }
}

TEST(OutOfMemory, AFewUnusedPiecesOfAFullGpuAreNotTheCause) {
  MemoryJob job;
  job.TensorAt(job.Segment(800 * kMiB), 780 * kMiB, {7});
  job.Nvml(200 * kMiB);
  job.Fail(10 * kMiB, 9);
  EXPECT_EQ(CauseOf(job), "full");
}

TEST(OutOfMemory, OtherProcessesALimitAndALeakAreCausesToo) {
  MemoryJob crowded, limited, leaking;
  crowded.Tensor(100 * kMiB, {7});
  crowded.Nvml(200 * kMiB, 650 * kMiB);
  crowded.Fail(100 * kMiB, 9);
  EXPECT_EQ(CauseOf(crowded), "other processes");
  limited.Tensor(100 * kMiB, {7});
  limited.Nvml(200 * kMiB);
  limited.Fail(100 * kMiB, 9, "");
  EXPECT_EQ(CauseOf(limited), "limit");
  for (int step = 0; step < 10; ++step)
    leaking.Step([&] { leaking.TensorAt(leaking.Segment(100 * kMiB), 90 * kMiB, {7}); });
  leaking.Fail(90 * kMiB, 7);
  EXPECT_EQ(CauseOf(leaking), "leak");
}

TEST(OutOfMemory, AListThatWasFilledAndThinnedOutIsNoLeak) {
  MemoryJob job;
  std::vector<int64_t> every_other;
  for (int step = 0; step < 20; ++step) {
    job.Step([&] {
      const int64_t segment = job.Segment(40 * kMiB);
      job.TensorAt(segment, 20 * kMiB, {7});
      every_other.push_back(job.TensorAt(segment + 20 * kMiB, 20 * kMiB, {7}));
    });
  }
  for (const int64_t tensor : every_other) job.Free(tensor);
  job.Fail(300 * kMiB, 9);
  EXPECT_EQ(CauseOf(job), "fragmentation");
}

TEST(OutOfMemory, WithNoTensorsItSaysToRecordThem) {
  const Trace trace = TraceBuilder()
                          .Add(store::RunRow{.start_ns = 0, .end_ns = 9, .exit_code = 1})
                          .Add(store::FailureRow{"failed", 1, 2, kMiB, "pytorch", "cudaMalloc",
                                                 5 * kMiB, 7 * kMiB, 0, 0})
                          .Build();
  const std::string text = Shown(Summary(trace));
  EXPECT_THAT(text, testing::StartsWith("Out of memory  PyTorch could not get 1.00 MiB on GPU 0"));
  EXPECT_THAT(text, HasSubstr("5.00 MiB in tensors, and 2.00 MiB that PyTorch had reserved"));
  EXPECT_THAT(text, HasSubstr("Record with `warpglass trace --memory`"));
}

TEST(OutOfMemory, AProgramThatCopedIsSaidToHave) {
  MemoryJob job;
  job.Tensor(kMiB, {7});
  job.Fail(5000 * kMiB, 9);
  job.exit_code = 0;
  EXPECT_THAT(Shown(Summary(job.Build())), HasSubstr("The program went on."));
}

TEST(OutOfMemory, ARetryIsNoFailureButHasItsCost) {
  MemoryJob job;
  job.Tensor(kMiB, {7});
  for (const int64_t start_ns : {10'000'000, 20'000'000})
    job.builder.Add(store::FailureRow{
        "retried", start_ns, start_ns + 3'000'000, kMiB, {}, "cudaMalloc", kNull, kNull, 0, 0});
  const std::string text = Shown(Explain(job.Build()));
  EXPECT_THAT(text, HasSubstr("2 times, which took 6.00 ms"));
  EXPECT_THAT(text, Not(HasSubstr("Out of memory")));
}

TEST(OutOfMemory, AFilesNameStaysText) {
  MemoryJob job(1000, "/job/\x1b[2J{}.py");
  job.Tensor(kMiB, {7});
  job.Fail(kMiB, 9);
  const std::string text = Shown(Explain(job.Build()));
  EXPECT_THAT(text, HasSubstr("[2J{}.py:9"));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
}

// Eight layers of one weight each. Each keeps `kept_mib` for the backward pass.
Trace OneStep(int64_t kept_mib, int64_t scratch_mib) {
  MemoryJob job;
  std::vector<int64_t> kept;
  for (int layer = 0; layer < 8; ++layer) {
    const std::string name = fmt::format("layers.{}.mlp", layer);
    job.Label(job.Tensor(4 * kMiB, {3}), "parameter", name.c_str());
    kept.push_back(job.Tensor(kept_mib * kMiB, MemoryJob::InModule(20, name)));
  }
  for (const int64_t each : kept) job.Free(each, "backward");
  job.Free(job.Tensor(scratch_mib * kMiB, MemoryJob::InPhase(22, "optimizer")), "optimizer");
  return job.Build();
}

TEST(MemoryPeak, TheChangeThatFreesMostIsNamedWithTheNextHighestPeak) {
  const auto advice = [](const Trace& trace) {
    return Cells(Explain(trace), "advice", {"kind", "title", "peak_bytes"});
  };
  EXPECT_EQ(advice(OneStep(50, 10)),
            fmt::format("memory_peak,Recompute the layers' activations,{}\n", (32 + 50) * kMiB));
  EXPECT_EQ(advice(OneStep(50, 120)),
            fmt::format("memory_peak,Recompute the layers' activations,{}\n", (32 + 120) * kMiB));
  EXPECT_EQ(advice(OneStep(1, 32)),
            fmt::format("memory_peak,Let the optimizer work in place,{}\n", (32 + 8) * kMiB));
}

}  // namespace
}  // namespace wg::analysis
