#include "wire/harvest.h"

#include <gtest/gtest.h>

#include <random>

namespace wg::wire {
namespace {

std::string RecordsOf(const Harvest& harvest) {
  RecordBuffer records;
  harvest.WriteTo(records);
  return records.bytes;
}

Harvest Read(std::string_view records) {
  Harvest harvest;
  Harvest::Series* series = nullptr;
  while (const auto record = TakeRecord(records)) harvest.Add(*record, series);
  return harvest;
}

Harvest RandomHarvest(std::mt19937_64& random) {
  Harvest harvest{.kernels = {{"k", {2, 64, 9, {9, 12}}}}};
  for (int i = 0; i < 20; ++i) {
    const char* kernel = std::array{"", "f", "k"}[random() % 3];
    Harvest::Figures& figures =
        harvest.functions[{static_cast<uint32_t>(random() % 3), "f", kernel}];
    figures.launches = 3;
    figures.series[i % 2 == 0 ? "wait" : "drain"][16 * i] = random() % 1000;
  }
  return harvest;
}

TEST(Harvest, SurvivesARoundTrip) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 50; ++round) {
    const Harvest harvest = RandomHarvest(random), read = Read(RecordsOf(harvest));
    EXPECT_EQ(read.kernels.at("k").chosen, harvest.kernels.at("k").chosen);
    ASSERT_EQ(read.functions.size(), harvest.functions.size());
    for (const auto& [function, figures] : harvest.functions) {
      EXPECT_EQ(read.functions.at(function).launches, 3U);
      EXPECT_EQ(read.functions.at(function).series, figures.series);
    }
  }
}

TEST(Harvest, LaterRecordsAddToEarlierOnes) {
  const Harvest captured{.kernels = {{"k", {}}}};
  const Harvest first{{{"k", {2, 64, 9, {9}}}}, {{{1, "k", "k"}, {1, 32, {{"wait", {{0, 5}}}}}}}};
  const Harvest second{{{"k", {1, 32, 20, {20}}}},
                       {{{1, "k", "k"}, {1, 32, {{"wait", {{0, 1}, {16, 2}}}}}}}};
  const Harvest all{{{"k", {3, 96, 9, {9, 20}}}},
                    {{{1, "k", "k"}, {2, 64, {{"wait", {{0, 6}, {16, 2}}}}}}}};
  const Harvest read = Read(RecordsOf(captured) + RecordsOf(first) + RecordsOf(second));
  EXPECT_EQ(read.kernels.at("k").first_correlation, 9U);
  EXPECT_EQ(read.kernels.at("k").threads, all.kernels.at("k").threads);
  EXPECT_EQ(read.kernels.at("k").chosen, all.kernels.at("k").chosen);
  EXPECT_EQ(read.functions.begin()->second.launches, 2U);
  EXPECT_EQ(read.functions.begin()->second.series, all.functions.begin()->second.series);
}

TEST(Harvest, CountsWhoseSeriesWasDroppedGoNowhere) {
  RecordBuffer records;
  records.Write(CodeCount{{}, 16, 5});
  EXPECT_TRUE(Read(records.bytes).functions.empty());
}

TEST(Harvest, DamageAddsNoMoreThanItsBytesHold) {
  std::mt19937_64 random(1);
  const std::string records = RecordsOf(RandomHarvest(random));
  for (size_t at = 0; at < records.size(); ++at) {
    std::string damaged = records;
    damaged[at] = static_cast<char>(random());
    EXPECT_LE(RecordsOf(Read(damaged)).size(), 2 * records.size()) << at;
    EXPECT_LE(RecordsOf(Read(records.substr(0, at))).size(), at) << at;
  }
}

}  // namespace
}  // namespace wg::wire
