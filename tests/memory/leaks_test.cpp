#include <deque>
#include <random>

#include "base/text.h"
#include "memory/job.h"

namespace wg::analysis {
namespace {

// The rows of advice on leaks.
std::string Leaks(const Trace& trace, const std::vector<std::string>& columns) {
  const Report report = Explain(trace);
  const std::string kinds = Cells(report, "advice", {"kind"}),
                    rows = Cells(report, "advice", columns);
  std::string found;
  for (std::string_view kind = kinds, row = rows; !kind.empty();) {
    const std::string_view cells = TakeUntil(row, '\n');
    if (TakeUntil(kind, '\n') == "memory_leak") found.append(cells).append("\n");
  }
  return found;
}

// Steps that need 100 MiB for a while, and then do `more`.
template <class More>
Trace Training(MemoryJob& job, int steps, More more) {
  for (int step = 1; step <= steps; ++step) {
    job.Step([&] {
      job.Free(job.Tensor(100 * kMiB, MemoryJob::InModule(20, "Net")));
      more(step);
    });
  }
  return job.Build();
}

TEST(Leaks, EachLineHasItsGrowthAndTheStepThatWillFail) {
  MemoryJob job(1000);
  const Trace trace = Training(job, 20, [&](int) {
    job.Tensor(2 * kMiB, {44});
    job.Tensor(10 * kMiB, {43});
  });
  // Step 77 begins with 76 * 12 MiB, and then has no room for its 100.
  EXPECT_EQ(Leaks(trace, {"rank", "where", "step_bytes", "failing_step", "peak_bytes"}),
            "1,train.py:43,10485760,77,104857600\n2,train.py:44,2097152,77,104857600\n");
}

TEST(Leaks, APredictionThatRestsOnOtherProcessesSaysSo) {
  for (const int64_t others_mib : {10, 360}) {
    MemoryJob job(1000);
    const Trace trace = Training(job, 20, [&](int) {
      job.Tensor(12 * kMiB, {43});
      job.Nvml(0, others_mib * kMiB);
    });
    EXPECT_THAT(Leaks(trace, {"evidence"}),
                testing::HasSubstr(others_mib == 10 ? ". The GPU will be full at about step 76,"
                                                    : "If other processes keep their 360.00 MiB, "
                                                      "the GPU will be full at about step 47,"));
  }
}

TEST(Leaks, OneThatComesEveryFewStepsOrBeginsLateIsFound) {
  MemoryJob rare, late;
  EXPECT_EQ(Leaks(Training(rare, 55,
                           [&](int step) {
                             if (step % 10 == 0) rare.Tensor(10 * kMiB, {43});
                           }),
                  {"where", "step_bytes"}),
            "train.py:43,1048576\n");
  EXPECT_EQ(Leaks(Training(late, 50,
                           [&](int step) {
                             if (step > 35) late.Tensor(kMiB, {43});
                           }),
                  {"where", "step_bytes"}),
            "train.py:43,1048576\n");
}

TEST(Leaks, AHistoryThatIsConcatenatedLeaksButAModelsCacheDoesNot) {
  for (const bool in_model : {false, true}) {
    MemoryJob job;
    MemoryJob::Origin origin = in_model ? MemoryJob::InModule(43, "Net") : MemoryJob::Origin{43};
    origin.op = "aten::cat";
    int64_t last = job.Tensor(kMiB, origin);
    const Trace trace = Training(
        job, 20, [&](int step) { job.Free(std::exchange(last, job.Tensor(step * kMiB, origin))); });
    EXPECT_EQ(Leaks(trace, {"where"}), in_model ? "" : "train.py:43\n");
  }
}

TEST(Leaks, CudasOwnAllocationsLeakToo) {
  MemoryJob job;
  for (int step = 0; step < 20; ++step) job.Step([&] { job.Malloc(kMiB, {7}); });
  EXPECT_EQ(Leaks(job.Build(), {"where", "step_bytes"}), "train.py:7,1048576\n");
}

TEST(Leaks, WithNoKernelsTheOptimizerTellsTheSteps) {
  MemoryJob job(1000);
  for (int layer = 0; layer < 10; ++layer) job.Step([] {});  // As when weights are loaded.
  for (int step = 0; step < 20; ++step) {
    job.Free(job.Tensor(100 * kMiB, MemoryJob::InModule(20, "Net")));
    job.Free(job.Tensor(kMiB, MemoryJob::InPhase(22, "optimizer")), "optimizer");
    job.Tensor(12 * kMiB, {43});
  }
  EXPECT_EQ(Leaks(job.Build(), {"where", "step_bytes", "failing_step"}),
            "train.py:43,12582912,77\n");
}

TEST(Leaks, MicroBatchesAreNotTheStepsThatCount) {
  MemoryJob job;
  for (int step = 0; step < 20; ++step) {
    for (int part = 0; part < 4; ++part)
      job.Step([&] { job.Free(job.Tensor(kMiB, MemoryJob::InModule(20, "Net"))); });
    job.Free(job.Tensor(kMiB, MemoryJob::InPhase(22, "optimizer")), "optimizer");
    job.Tensor(12 * kMiB, {43});
  }
  EXPECT_EQ(Leaks(job.Build(), {"step_bytes"}), "12582912\n");
}

TEST(Leaks, LayersThatAreTakenForStepsAreNone) {
  MemoryJob forward, building;
  for (int layer = 0; layer < 20; ++layer) {
    forward.Step([&] {
      forward.Tensor(10 * kMiB, MemoryJob::InModule(20, "layers." + std::to_string(layer)));
    });
    building.Step([&] {
      building.Tensor(10 * kMiB, {9, {{"/lib/torch/nn/modules/linear.py", 1, "__init__"}}});
    });
  }
  EXPECT_EQ(Leaks(forward.Build(), {"where"}), "");
  EXPECT_EQ(Leaks(building.Build(), {"where"}), "");
}

// Every job has things that grow for a while or vary. Every other one also leaks.
TEST(Leaks, SeededJobsAreJudgedRightly) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed + 1000 * testing::UnitTest::GetInstance()->random_seed() *
                                      (GTEST_FLAG_GET(random_seed) != 0));
    const auto between = [&](int least, int most) {
      return std::uniform_int_distribution(least, most)(random);
    };
    const int steps = between(20, 300), epoch = between(3, steps / 3),
              leak_mib = seed % 2 == 0 ? 0 : between(1, 20);
    const size_t cache_size = between(2, steps / 2);
    const bool is_sorted = between(0, 1) == 1;
    MemoryJob job(80'000);
    std::deque<int64_t> cache;
    std::vector<int64_t> of_epoch;
    int64_t batch = job.Tensor(kMiB, {30});
    const Trace trace = Training(job, steps, [&](int step) {
      job.Free(std::exchange(batch, job.Tensor((is_sorted ? step : between(1, 50)) * kMiB, {30})));
      cache.push_back(job.Tensor(between(1, 4) * kMiB, {31}));
      if (cache.size() > cache_size) job.Free(cache.front()), cache.pop_front();
      of_epoch.push_back(job.Tensor(2 * kMiB, {32}));
      if (step % epoch == 0)
        std::ranges::for_each(std::exchange(of_epoch, {}), [&](int64_t each) { job.Free(each); });
      job.Tensor(4, {33});  // The loss.
      if (leak_mib > 0) job.Tensor(leak_mib * kMiB, {34});
    });
    EXPECT_EQ(Leaks(trace, {"where", "step_bytes"}),
              leak_mib == 0 ? "" : fmt::format("train.py:34,{}\n", leak_mib * kMiB))
        << seed;
  }
}

}  // namespace
}  // namespace wg::analysis
