#include "record/assemble/tick_clock.h"

#include <gtest/gtest.h>

#include <random>

namespace wg::record {
namespace {

TEST(TickClock, FollowsADriftingClockAndNeverChangesThePast) {
  std::mt19937 random(4);
  TickClock clock;
  uint64_t ticks = uint64_t{1} << 50;
  double true_ns = 1e12;
  int64_t last_mapped_ns = 0;
  for (int step = 0; step < 60'000; ++step) {
    const double ns_per_tick =
        (1 + 2e-7 * (step / 20'000)) / 2.6;  // NOLINT(bugprone-integer-division)
    const uint64_t before = ticks;
    ticks += 26'000'000;
    true_ns += 26e6 * ns_per_tick;
    clock.Add({ticks, static_cast<int64_t>(true_ns) + static_cast<int64_t>(random() % 41) - 20});
    if (step > 1) {
      ASSERT_NEAR(clock.ToNs(before), last_mapped_ns, 1) << step;
    }
    last_mapped_ns = clock.ToNs(ticks);
    if (step > 0) {
      ASSERT_NEAR(last_mapped_ns, true_ns, 1000) << step;
    }
  }
}

TEST(TickClock, RecoversFromASuspend) {
  TickClock clock;
  clock.Add({3'000'000'000, 1'000'000'000});
  clock.Add({3'030'000'000, 1'010'000'000});
  clock.Add({900'000'000'000, 1'020'000'000});
  EXPECT_NEAR(clock.ToNs(900'000'003'000), 1'020'001'000, 1);
}

}  // namespace
}  // namespace wg::record
