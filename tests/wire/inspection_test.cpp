#include "wire/inspection.h"

#include <gtest/gtest.h>

#include <random>

namespace wg::wire {
namespace {

TEST(Harvest, SurvivesARoundTripButNoCut) {
  std::mt19937_64 random(1);
  Harvest harvest{.pid = 7, .kernels = {{"k", {2, 64, 9, {9, 12}}}}};
  for (int i = 0; i < 20; ++i) {
    harvest.functions[{static_cast<uint32_t>(random() % 3), "f", "k"}].series["wait"][16 * i] =
        random();
  }
  const std::string bytes = Encode(harvest);
  const Harvest decoded = DecodeHarvest(bytes).value();
  EXPECT_EQ(decoded.kernels.at("k").chosen, harvest.kernels["k"].chosen);
  EXPECT_EQ(decoded.functions.begin()->second.series, harvest.functions.begin()->second.series);
  EXPECT_EQ(Encode(decoded), bytes);
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(DecodeHarvest(bytes.substr(0, size))) << size;
    std::string damaged = bytes;
    damaged[size] = static_cast<char>(random());
    if (const auto other = DecodeHarvest(damaged)) {
      EXPECT_LE(Encode(*other).size(), bytes.size());
    }
  }
}

}  // namespace
}  // namespace wg::wire
