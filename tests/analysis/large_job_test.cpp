// A job that is too large for one model, made small by small limits.
#include <fmt/core.h>

#include <functional>
#include <memory>

#include "analysis/in_stretches.h"
#include "analysis/machine.h"
#include "analysis/views/views.h"
#include "model/job/idle_intervals.h"

namespace wg::analysis {
namespace {

void DoSomething(Machine& gpu, std::mt19937_64& random) {
  const auto pick = [&](int64_t count) { return static_cast<int64_t>(random() % count); };
  switch (const int64_t start_ns = gpu.now_ns; pick(24)) {
    case 0: return gpu.Sync();
    case 1:
      return gpu.Copy(pick(2) == 0 ? "HtoD" : "DtoH", 1 << pick(22), pick(2) == 0, 7 + pick(2));
    case 2: return gpu.Wait(7 + pick(2), 7 + pick(2));
    case 3: return gpu.Malloc();
    case 4: return gpu.Free();
    case 5: gpu.Host(pick(3 * kMs)); return gpu.RangeSince("read", start_ns);
    case 6: return gpu.Kernel("long", pick(8) == 0 ? 40 * kMs : kMs, 8);
    case 7:  // A queue that is deeper than a stretch is long.
      for (int i = pick(6) == 0 ? 400 : 0; i > 0; --i) gpu.Kernel("queued", 30 * kUs);
      return;
    case 8:  // A thread that is mostly silent.
      gpu.thread = 2 + pick(2);
      gpu.Host(pick(300 * kUs));
      gpu.Kernel("rare", 10 * kUs, 9);
      gpu.Host(pick(300 * kUs));
      gpu.thread = 1;
      return;
    case 9:
      gpu.Kernel("polled", 50 * kUs);
      return gpu.Sync(), gpu.Kernel("polled", 90 * kUs), gpu.PollUntilDone();
    default: gpu.Host(pick(20 * kUs)); return gpu.Kernel(pick(2) == 0 ? "a" : "b", pick(40 * kUs));
  }
}

// Up to three processes on two devices. With `pauses`, all but the first stop for a long while.
Trace RandomJob(uint64_t seed, bool pauses = true) {
  std::mt19937_64 random(seed);
  Machine first;
  std::vector<std::unique_ptr<Machine>> others;
  std::vector<Machine*> all = {&first};
  for (uint64_t i = 1; i <= seed % 3; ++i) {
    all.push_back(others.emplace_back(std::make_unique<Machine>(first, i)).get());
    all.back()->device = static_cast<int64_t>(random() % 2);
    all.back()->with_stacks = false;
  }
  first.with_stacks = seed % 2 == 0;
  for (int step = 0; step < 150; ++step) {
    for (Machine* gpu : all) {
      if (pauses && gpu != &first && step > 40 && step < 100) continue;
      gpu->now_ns = std::max(gpu->now_ns, first.now_ns - 5 * kMs);
      const int64_t start_ns = gpu->now_ns;
      for (int i = 0; i < 8; ++i) DoSomething(*gpu, random);
      gpu->RangeSince(fmt::format("step {}", step), start_ns);
      if (step == 20) {
        uint64_t key = 0;
        gpu->builder.sink().AddOpen(
            store::RangeRow{"never closed", gpu->now_ns, kNull, gpu->process, 1}, key);
        gpu->builder.Add(
            store::CallRow{"cudaStreamSynchronize", start_ns, kNull, "runtime", gpu->process, 4});
      }
      if (seed % 5 == 0 && step % 30 == 10) {
        gpu->builder.Add(
            store::UnobservedRow{gpu->process, start_ns, gpu->now_ns, "other profiler"});
      }
    }
    if (step % 4 == 0) first.builder.EndChunks();
  }
  for (const Machine* gpu : all) first.now_ns = std::max(first.now_ns, gpu->now_ns);
  return first.Finish();
}

TEST(Stretches, GiveWhatTheWholeModelGives) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const Trace trace = RandomJob(seed);
    Filter filter;
    if (seed % 4 == 3) filter = {.from_ns = 200 * kMs, .to_ns = 600 * kMs};
    ExpectStretchesToEqualTheWhole({trace, filter}, 40);
  }
}

TEST(Stretches, FindStepsInTheOrderOfKernels) {
  for (const bool syncs : {true, false}) {
    Machine gpu;
    for (int i = 0; i < 5; ++i) gpu.Kernel("fill", 10 * kUs);
    for (int step = 0; step < 300; ++step) {
      for (const char* name : {"a", "a", "b", "a", "b", "b"}) {
        gpu.Kernel(name, step % 70 == 9 ? 200 * kUs : 20 * kUs);
      }
      if (syncs) gpu.Sync();
    }
    for (int i = 0; i < 30; ++i) gpu.Kernel("save", 10 * kUs);
    const Trace trace = gpu.Finish();
    EXPECT_GE(SortedRows(StepsView(trace)).size(), 299);
    ExpectStretchesToEqualTheWhole(trace, 50);
  }
}

TEST(Stretches, FindTheStepsOfProcessesThatLiveBriefly) {
  Machine first;
  for (int64_t process = 1; process <= 60; ++process) {
    Machine gpu(first, process);
    gpu.now_ns = first.now_ns;
    gpu.builder.Add(store::ProcessRow{.process = process});
    for (int step = 0; step < 10; ++step) {
      const int64_t start_ns = gpu.now_ns;
      gpu.Kernel("work", 100 * kUs), gpu.Sync(), gpu.RangeSince("step", start_ns);
    }
    first.now_ns = gpu.now_ns + 10 * kUs;
  }
  const Trace trace = first.Finish();
  ModelLimits limits = TinyStretches(trace, 20);
  limits.survey_events = 50;
  EXPECT_EQ(Cells(StepsTable(trace, limits), {"process", "start_ns", "busy_ns"}),
            Cells(StepsView(trace), {"process", "start_ns", "busy_ns"}));
}

TEST(Stretches, AddUpEvenWhereGapsAndQueuesAreOutOfReach) {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    const Trace trace = RandomJob(seed);
    ModelLimits limits = TinyStretches(trace, 200);
    limits.reach_stretches = 1;
    std::map<int64_t, int64_t> idle_ns;
    const auto add = [&](const IdleInterval& idle) {
      if (idle.observed()) idle_ns[idle.device] += idle.end_ns - idle.start_ns;
      return true;
    };
    ForEachIdleInterval(trace, add, limits);
    DevicesView(trace).ForEachRow([&](Row row) {
      EXPECT_EQ(idle_ns[*row[0].As<int64_t>()],
                *row[5].As<int64_t>() - *row[4].As<int64_t>() - *row.back().As<int64_t>());
      return true;
    });
  }
}

TEST(Stretches, CanStopAndGoOnAtAnyTime) {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    // A thread that was silent for a whole stretch before the stop would be taken for a new one.
    const Trace trace = RandomJob(seed, false);
    const auto read = [&](int64_t parts, const ModelLimits& limits) {
      std::multiset<std::string> rows;
      const int64_t each_ns = Extent(trace).length_ns() / parts + 1;
      for (int64_t from_ns = 0; from_ns < parts * each_ns; from_ns += each_ns) {
        const Selection part(trace, {.from_ns = from_ns, .to_ns = from_ns + each_ns});
        const auto add_gap = [&](const IdleInterval& idle) {
          rows.insert(fmt::format("{} {} {} {} {}", idle.device, idle.start_ns, idle.end_ns,
                                  idle.cause, idle.where));
          return true;
        };
        ForEachIdleInterval(part, add_gap, limits);
      }
      return rows;
    };
    const auto whole = read(1, {});
    EXPECT_GT(whole.size(), 1000);
    ModelLimits limits = TinyStretches(trace, 10);
    limits.margin_events = 300;
    for (const auto& parts : {read(5, {}), read(5, limits)}) {
      std::vector<std::string> differing;
      std::ranges::set_symmetric_difference(parts, whole, std::back_inserter(differing));
      EXPECT_THAT(differing, testing::IsEmpty());
    }
  }
}

// The whole model is the measure. `body` is one of 20,000 passes of a loop.
void ExpectSampleToAgree(const std::function<void(Machine&, int)>& body, size_t kinds,
                         bool two_ranks = false) {
  Machine gpu, second(gpu, 1);
  second.device = 1;
  second.Host(777 * kUs);
  for (int i = 0; i < 20'000; ++i) {
    body(gpu, i);
    if (two_ranks) body(second, i);
    if (i % 100 == 0) gpu.builder.EndChunks();
  }
  const Trace trace = gpu.Finish();
  const int64_t events = EventCounts(trace).total();
  const std::array what_if{ParseWhatIf("work=2x")};
  const Report whole = Explain(trace, what_if);
  const Report sampled = Explain(trace, what_if,
                                 {.whole_events = 0,
                                  .stretch_events = events / 20,
                                  .margin_events = 500,
                                  .survey_events = events / 20,
                                  .sample_events = events / 4});
  EXPECT_THAT(Cells(sampled, "verdict", {"text"}), HasSubstr("scaled up from a sample"));
  EXPECT_LT(std::stod(Cells(sampled, "sample", {"share"})), 0.3);
  EXPECT_EQ(Cells(sampled, "what_if", {"launches", "kernel_ns"}),
            Cells(whole, "what_if", {"launches", "kernel_ns"}));
  const auto savings = [](const Report& report) {
    std::map<std::string, double> by_kind{
        {"what if", std::stod(Cells(report, "what_if", {"saving_share"}))}};
    std::istringstream rows(Cells(report, "advice", {"kind", "saving_share"}));
    for (std::string kind, share; std::getline(rows, kind, ',') && std::getline(rows, share);) {
      by_kind[kind] = std::stod(share);
    }
    return by_kind;
  };
  std::map<std::string, double> estimates = savings(sampled);
  ASSERT_EQ(savings(whole).size(), kinds + 1) << Shown(whole);
  EXPECT_EQ(estimates.size(), kinds + 1) << Shown(sampled);
  // Within a twentieth of the saving and a hundredth of the run.
  for (const auto& [kind, share] : savings(whole))
    EXPECT_NEAR(estimates[kind], share, share / 20 + 0.01) << kind;
}

TEST(SampledExplanation, FollowsAJobThatChangesHalfway) {
  ExpectSampleToAgree(
      [](Machine& gpu, int i) {
        const int64_t start_ns = gpu.now_ns;
        gpu.Kernel("work", 200 * kUs);
        if (i < 10'000) {
          gpu.Copy("HtoD", 4'000'000, false);
        } else {
          gpu.Free(), gpu.Malloc();
        }
        gpu.RangeSince("step", start_ns);
      },
      2);
}

TEST(SampledExplanation, WeighsRareLongStallsByTheirTime) {
  ExpectSampleToAgree(
      [](Machine& gpu, int i) {
        gpu.Kernel("work", 100 * kUs);
        gpu.Kernel("more", 100 * kUs);
        if (i % 3000 == 2999) gpu.Host(700 * kMs);
      },
      1);
}

// A block follows the steps of one rank, so it begins with work in the queue of the other.
TEST(SampledExplanation, CoversRanksThatAreOutOfStep) {
  ExpectSampleToAgree(
      [](Machine& gpu, int i) {
        gpu.Kernel("work", 200 * kUs);
        if (i % 5 == 3) gpu.Copy("HtoD", 1000, true);
        if (i % 5 == 4) gpu.Sync(), gpu.Host(300 * kUs);
      },
      2, true);
}

TEST(SampledExplanation, NeedsNoSteps) {
  std::minstd_rand random;
  ExpectSampleToAgree(
      [&](Machine& gpu, int) {
        gpu.Host(80 * kUs);
        for (auto i = random() % 4; i < 4; ++i)
          gpu.Kernel(fmt::format("work{}", random() % 50), 50 * kUs);
        gpu.Sync();
      },
      2);
}

}  // namespace
}  // namespace wg::analysis
