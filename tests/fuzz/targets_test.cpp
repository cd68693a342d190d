// A short, seeded run of each fuzz target, for builds without libFuzzer.
#include "fuzz/targets.h"

#include <gtest/gtest.h>

#include <random>

namespace wg::test {
namespace {

class FuzzTargets : public testing::TestWithParam<const char*> {};

TEST_P(FuzzTargets, ReadOrRefuseChangedSeeds) {
  const FuzzTarget& target = FindFuzzTarget(GetParam());
  const std::vector<std::string> seeds = target.seeds();
  for (const std::string& seed : seeds) EXPECT_TRUE(target.run(seed));

  std::mt19937 random(1);
  int accepted = 0;
  int refused = 0;
  for (int round = 0; round < 400; ++round) {
    std::string bytes = seeds[round % seeds.size()];
    for (int change = 0; change <= round % 4; ++change) {
      bytes[random() % bytes.size()] = bytes[random() % bytes.size()];
    }
    ++(target.run(bytes) ? accepted : refused);
  }
  EXPECT_GT(accepted, 0);
  EXPECT_GT(refused, 0);
}

INSTANTIATE_TEST_SUITE_P(, FuzzTargets,
                         testing::Values("chrome", "nsys", "xplane", "rocprof_json", "rocprof_csv",
                                         "rocpd", "wg", "inductor"),
                         [](const auto& tested) { return tested.param; });

}  // namespace
}  // namespace wg::test
