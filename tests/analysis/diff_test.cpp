#include "analysis/diff/diff.h"

#include <cmath>
#include <random>

#include "analysis/cells.h"

namespace wg::analysis {
namespace {

using namespace store;

// Forty steps of twelve kernels. Each run has a shift of its own (1%), and so has each kernel in it
// (1%). The clock wanders, launches scatter by 5%, one in 500 takes three times as long, and every
// third name covers problems of four sizes. Kernel `slow` takes 10% longer.
Trace NoisyRun(unsigned seed, int slow = -1) {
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
  for (int step = 0; step < 40; ++step) {
    drift = 0.8 * drift + normal(0.006);
    for (int i = 0; i < 4 * kKernels; ++i) {
      const int kernel = i % kKernels;
      const double size = kernel % 3 == 0 ? 0.4 * (1 + std::floor(i / double{kKernels})) : 1;
      const double ns = 2e5 / (1 + kernel) * size *
                        std::exp(shifts[kernel] + drift + normal(0.05)) *
                        (random() % 500 == 0 ? 3 : 1) * (kernel == slow ? 1.1 : 1);
      builder.Kernel("k" + std::to_string(kernel), now_ns, now_ns + std::llround(ns));
      now_ns += std::llround(ns) + 1000;
    }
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
  EXPECT_THAT(Compare(before, Steady({}), {0.05}).verdict, HasSubstr("no timed GPU work"));
}

}  // namespace
}  // namespace wg::analysis
