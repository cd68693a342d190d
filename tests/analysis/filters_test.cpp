// The rule for spans and filters in docs/views.md, as the reports and views apply it.
#include <cmath>
#include <sstream>

#include "analysis/diff/diff.h"
#include "analysis/explain/explain.h"
#include "analysis/machine.h"
#include "analysis/summary/summary.h"
#include "analysis/views/views.h"

namespace wg::analysis {
namespace {

// After a slow first one, a step takes about 3.5 ms: 12 layers, then 1 ms on the host.
void RunLayeredSteps(Machine& gpu, int steps, int64_t kernel_ns = 100 * kUs) {
  for (int step = 0; step < steps; ++step) {
    const int64_t start_ns = gpu.now_ns;
    for (int layer = 0; layer < 12; ++layer) {
      gpu.Kernel("attend", kernel_ns), gpu.Kernel("mix", 100 * kUs);
    }
    gpu.Sync();
    gpu.Host(step == 0 ? 20 * kMs : kMs);
    gpu.RangeSince("step", start_ns);
  }
}

Trace LayeredRun(int steps = 20) {
  Machine gpu;
  RunLayeredSteps(gpu, steps);
  return gpu.Finish();
}

int64_t Sum(const Table& table, const char* column) {
  int64_t sum = 0;
  std::istringstream cells(Cells(table, {column}));
  for (int64_t cell = 0; cells >> cell;) sum += cell;
  return sum;
}

// From `from` of the way through a step to `to` of the way through another. They count from 1.
Filter SpanOfSteps(const Trace& trace, double from, double to) {
  std::vector<TimeSpan> steps;
  StepsView(trace).ForEachRow([&](Row row) {
    steps.push_back({*row[2].As<int64_t>(), *row[3].As<int64_t>()});
    return true;
  });
  const auto at = [&](double place) {
    const TimeSpan step = steps.at(static_cast<size_t>(place) - 1);
    const auto length_ns = static_cast<double>(step.length_ns());
    return step.start_ns + std::llround((place - std::floor(place)) * length_ns);
  };
  return {.from_ns = at(from), .to_ns = at(to)};
}

TEST(Span, InsideAStepHasNoStepsOrWarmUpOfItsOwn) {
  const Trace trace = LayeredRun();
  const Selection inside(trace, SpanOfSteps(trace, 7.05, 7.65));
  EXPECT_EQ(Cells(StepsView(inside), {"step", "launches"}), "7,24\n");
  const Report report = Explain(inside);
  EXPECT_EQ(First(report, "verdict", "steps"), "0");
  EXPECT_THAT(First(report, "verdict", "text"),
              testing::AllOf(HasSubstr("This span is GPU-bound"), Not(HasSubstr("step")),
                             Not(HasSubstr("warm"))));
}

TEST(Span, HasTheStepsThatLieWhollyInIt) {
  const Trace trace = LayeredRun();
  const Selection later(trace, SpanOfSteps(trace, 5.5, 10.5));
  EXPECT_EQ(Cells(StepsView(later), {"step"}), "5\n6\n7\n8\n9\n10\n");
  EXPECT_THAT(First(Explain(later), "verdict", "text"),
              testing::AllOf(HasSubstr("across 4 steps"), Not(HasSubstr("warm"))));
  EXPECT_EQ(Cells(Compare(later, later).report, "steps", {"before", "after"}), "4,4\n");
  EXPECT_EQ(Cells(Compare(later, later).report, "step_kernels", {"calls"}), "12\n12\n");

  const Selection first(trace, {.to_ns = SpanOfSteps(trace, 1, 6.5).to_ns});
  EXPECT_THAT(First(Explain(first), "verdict", "text"),
              testing::ContainsRegex("across 4 steps of about [0-9.]+ ms after warm-up"));
}

TEST(Span, InsideAGapIsIdleForTheCauseOfThatGap) {
  const Trace trace = LayeredRun();
  const Selection gap(trace, {.from_ns = 20 * kMs, .to_ns = 25 * kMs});
  EXPECT_EQ(Cells(IdleView(gap), {"cause", "total_ns", "share"}), "host,5000000,1\n");
  EXPECT_EQ(Cells(DevicesView(gap), {"kernels", "busy_ns", "span_ns"}), "0,0,5000000\n");
  EXPECT_EQ(First(Explain(gap), "verdict", "bound"), "host");

  const Selection before_work(trace, {.to_ns = 5 * kMs});
  EXPECT_EQ(Cells(IdleView(before_work), {"cause"}), "");
  EXPECT_EQ(Cells(DevicesView(before_work), {"device"}), "");
  EXPECT_THAT(First(Explain(before_work), "verdict", "text"), HasSubstr("passes the filter"));
}

TEST(Span, TheIdleTimeOfItsPartsAddsUpToTheWhole) {
  const Trace trace = LayeredRun();
  const int64_t length_ns = Extent(trace).length_ns();
  std::minstd_rand random(7);
  for (int round = 0; round < 20; ++round) {
    const auto cut_ns = static_cast<int64_t>(random() % length_ns);
    const Selection early(trace, {.to_ns = cut_ns}), late(trace, {.from_ns = cut_ns});
    EXPECT_EQ(Sum(IdleView(early), "total_ns") + Sum(IdleView(late), "total_ns"),
              Sum(IdleView(trace), "total_ns"));
    EXPECT_EQ(Cells(Explain(late), "idle", {"total_ns"}), Cells(IdleView(late), {"total_ns"}));
  }
}

TEST(Span, ThatCutsAKernelSavesNoMoreThanItsBase) {
  Machine gpu;
  gpu.Kernel("long", 20 * kMs);
  const Trace trace = gpu.Finish();
  const Selection inside(trace, {.from_ns = 10 * kMs, .to_ns = 11 * kMs});
  const Report report = Explain(inside, std::array{WhatIf{"long", 2}});
  EXPECT_NEAR(Number(report, "what_if", "saving_share"), 0.5, 0.01);
  EXPECT_EQ(First(report, "verdict", "baseline"), "span and the work that it cuts");
}

TEST(Span, PaysForItsOwnCallsOnly) {
  Machine gpu;
  RunLayeredSteps(gpu, 20);
  gpu.builder.Add(store::CostRow{0, "start-up", 1, 8 * kMs});
  gpu.builder.Add(store::CostRow{0, "launches", 501, 501 * kUs});
  const Trace trace = gpu.Finish();
  const auto cost = [&](const Filter& filter) {
    return Cells(Summary({trace, filter}), "overview", {"cost_ns", "api_calls"});
  };
  EXPECT_EQ(cost({}), "8501000,501\n");
  EXPECT_EQ(cost(SpanOfSteps(trace, 7, 8)), "25000,25\n");
  // The start-up ends with the first call, at 10 ms.
  EXPECT_EQ(cost({.to_ns = 5 * kMs}), "3000000,0\n");
  const Report instant = Summary({trace, {.from_ns = 10 * kMs, .to_ns = 10 * kMs + 10}});
  EXPECT_EQ(First(instant, "overview", "cost_share"), "1");
}

// Rank 4 has device 0, and rank 5 has device 1 and longer kernels.
Trace RanksFourAndFive() {
  Machine first;
  Machine second(first, 1);
  second.device = 1;
  for (Machine* gpu : {&first, &second}) {
    gpu->builder.Add(store::ProcessRow{.process = gpu->process, .rank = 4 + gpu->process});
    RunLayeredSteps(*gpu, 10, gpu == &first ? 100 * kUs : 900 * kUs);
  }
  first.now_ns = second.now_ns;
  return first.Finish();
}

TEST(Explain, OfOneDeviceHasItsIdleTimeAndSteps) {
  const Trace trace = RanksFourAndFive();
  const Selection second(trace, {.devices = {1}});
  const Report report = Explain(second);
  EXPECT_EQ(Cells(report, "idle", {"device", "total_ns"}),
            Cells(IdleView(second), {"device", "total_ns"}));
  EXPECT_EQ(First(report, "idle", "ranks"), "5");
  EXPECT_EQ(First(report, "verdict", "step_ns"),
            First(Explain({trace, {.ranks = {5}}}), "verdict", "step_ns"));
  EXPECT_THAT(First(report, "verdict", "text"), HasSubstr("the GPU was busy"));
  EXPECT_EQ(Cells(Explain({trace, {.devices = {9}}}), "advice", {"kind"}), "");
}

TEST(Ranks, AreNamedWhereverAProcessOrDeviceIs) {
  const Trace trace = RanksFourAndFive();
  EXPECT_EQ(Cells(FindView("devices").Of(trace), {"device", "ranks"}), "0,4\n1,5\n");
  EXPECT_EQ(Cells(FindView("streams").Of(trace), {"process", "rank"}), "0,4\n1,5\n");
  EXPECT_THAT(Shown(Summary(trace)), testing::ContainsRegex("GPU 1 +rank 5: busy"));
  for (const View& view : Views()) {
    const Table table = view.Of(trace);
    const auto has = [&](const char* name) {
      return std::ranges::count(table.columns(), name, &Column::name) > 0;
    };
    EXPECT_EQ(has("process") || has("device"), has("rank") || has("ranks")) << view.name;
  }
}

TEST(Explain, GivesAKernelTheShareThatTheTablesDo) {
  Machine gpu;
  gpu.Kernel("set_up", 40 * kMs), gpu.Sync();
  for (int step = 0; step < 20; ++step) {
    const int64_t start_ns = gpu.now_ns;
    gpu.Kernel("gather", 2 * kMs), gpu.Kernel("math", kMs), gpu.Sync();
    gpu.RangeSince("step", start_ns);
  }
  const Trace trace = gpu.Finish();
  EXPECT_THAT(Cells(KernelsView(trace), {"name", "share"}), HasSubstr("gather,0.4\n"));
  EXPECT_THAT(First(Explain(trace), "verdict", "text"),
              HasSubstr("gather, takes 2.00 ms a step, and 40% of all kernel time in the run"));
}

TEST(Filter, AWholeNameWithAStarIsNoPattern) {
  TraceBuilder builder;
  builder.Add(Range("a*b", 0, 10)).Add(Launch("f(float*)", 5, 20, 30));
  builder.Add(Range("a plus b", 40, 50)).Add(Launch("f(float const*)", 45, 60, 70));
  const Trace trace = builder.Build();
  const auto names = [&](const Filter& filter) {
    return Cells(LaunchesView({trace, filter}), {"name"});
  };
  EXPECT_EQ(names({.ranges = {"a*b"}}), "f(float*)\n");
  EXPECT_EQ(names({.kernels = {"f(float*)"}}), "f(float*)\n");
  EXPECT_EQ(names({.ranges = {"a*"}}), "f(float*)\nf(float const*)\n");
  EXPECT_EQ(names({.kernels = {"f(fl*)"}}), "f(float*)\nf(float const*)\n");
  EXPECT_EQ(names({.ranges = {"a*"}, .in_range = "a plus b"}), "f(float const*)\n");
  EXPECT_EQ(First(Explain(trace, std::array{WhatIf{"f(float*)", 2}}), "what_if", "launches"), "1");
}

TEST(Diff, WorkThatComesToOverlapIsAGainThoughItsSumRises) {
  const Trace before = TraceBuilder().Kernel("a", 0, 1000).Kernel("b", 1000, 2000).Build();
  const Trace after = TraceBuilder().Kernel("a", 0, 1100).Kernel("b", 0, 1100).Build();
  const Report report = Compare(before, after).report;
  EXPECT_EQ(Cells(report, "elapsed", {"name", "before_ns", "after_ns", "verdict"}),
            "Elapsed time,2000,1100,faster\nGPU phase,2000,1100,faster\n"
            "GPU busy,2000,1100,faster\n");
  EXPECT_EQ(First(report, "totals", "after_ns"), "2200");
}

}  // namespace
}  // namespace wg::analysis
