#include "store/spool.h"

#include <gtest/gtest.h>

#include <random>

namespace wg::store {
namespace {

struct Numbered {
  uint32_t key;
  uint32_t number;
  bool operator==(const Numbered&) const = default;
};
struct ByKey {
  uint32_t operator()(const Numbered& record) const { return record.key; }
};

TEST(Spool, AgreesWithAStableSortHoweverOftenItSpills) {
  std::mt19937 random(1);
  for (const size_t memory_bytes : {64, 1'000, 100'000, 1'000'000}) {
    for (const uint32_t disorder : {1, 10, 100'000}) {
      Spool<Numbered, ByKey> spool(memory_bytes);
      std::vector<Numbered> expected;
      for (uint32_t i = 0; i < std::min<size_t>(40 * memory_bytes, 30'000); ++i) {
        spool.Add(
            expected.emplace_back(Numbered{i / 3 + static_cast<uint32_t>(random() % disorder), i}));
      }
      std::ranges::sort(expected, {}, [](Numbered one) { return std::pair(one.key, one.number); });
      std::vector<Numbered> got;
      spool.ForEach([&](const Numbered& record) { got.push_back(record); });
      EXPECT_TRUE(got == expected) << memory_bytes << " " << disorder;
    }
  }
}

}  // namespace
}  // namespace wg::store
