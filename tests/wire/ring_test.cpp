#include <gmock/gmock.h>

#include <map>
#include <random>
#include <thread>

#include "os/clock.h"
#include "os/shared_memory.h"
#include "wire/lane_writer.h"
#include "wire/record_view.h"
#include "wire/ring_reader.h"

namespace wg::wire {
namespace {

class RingTest : public testing::Test {
 protected:
  template <class Visit>
  size_t Drain(Visit visit) {
    return reader.Drain([&](const Slice& slice) {
      std::string_view records = slice.records;
      while (const auto record = TakeRecord(records)) visit(slice, *record);
    });
  }

  os::Mapping memory{os::CreateSharedMemory(kSmallestRingBytes)};
  RingReader reader{Ring(memory.bytes()), {}};
  ChunkSource source{Ring(memory.bytes())};
};

TEST_F(RingTest, EachLaneArrivesInOrderAndEveryLossIsCounted) {
  constexpr uint64_t kRecords = 100'000;
  std::atomic<int> writing = 3;
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (uint32_t lane = 2; lane < 5; ++lane) {
    threads.emplace_back([&, lane] {
      LaneWriter writer(source, lane, lane);
      for (uint64_t i = 1; i <= kRecords; ++i) writer.Write(Pop{.ticks = i});
      writer.Close();
      --writing;
    });
  }
  std::map<uint32_t, uint64_t> last;
  uint64_t received = 0;
  const auto check = [&](const Slice& slice, const RecordView& record) {
    const uint64_t ticks = record.As<Pop>().ticks;
    EXPECT_TRUE(ticks == last[slice.lane] + 1 || (slice.follows_gap && ticks > last[slice.lane]));
    last[slice.lane] = ticks;
    ++received;
  };
  while (writing > 0) {
    reader.header().heartbeat_ns = os::NowNs();
    Drain(check);
  }
  Drain(check);
  EXPECT_EQ(received + reader.header().dropped_records, 3 * kRecords);
  EXPECT_GT(received * sizeof(Pop), kSmallestRingBytes) << "chunks were used again";
}

TEST_F(RingTest, WithNoRecorderAWriterDropsAndMarksTheGap) {
  LaneWriter writer(source, 2, 0);
  uint64_t written = 0;
  while (writer.Write(Pop{})) ++written;
  EXPECT_EQ(reader.header().dropped_records, 1U);
  EXPECT_EQ(reader.header().stalled_ns, 0);
  EXPECT_EQ(Drain([](const Slice& slice, auto) { EXPECT_FALSE(slice.follows_gap); }),
            written * sizeof(Pop));
  EXPECT_TRUE(writer.Write(Pop{}));
  EXPECT_EQ(Drain([](const Slice& slice, auto) { EXPECT_TRUE(slice.follows_gap); }), sizeof(Pop));
}

TEST_F(RingTest, ChunksOfEndedThreadsAreUsedAgain) {
  for (uint32_t lane = 2; lane < 100; ++lane) {
    LaneWriter writer(source, lane, 0);
    ASSERT_TRUE(writer.Write(Pop{}));
    writer.Close();
    Drain([](const Slice& slice, auto) { EXPECT_TRUE(slice.ends_lane); });
  }
}

TEST_F(RingTest, DefinitionsComeBeforeCallsAndCallsBeforeResults) {
  for (const uint32_t lane : {kResultsLane, 7U, kDefinitionsLane})
    LaneWriter(source, lane, 0).Write(Pop{});
  std::vector<uint32_t> lanes;
  Drain([&](const Slice& slice, auto) { lanes.push_back(slice.lane); });
  EXPECT_THAT(lanes, testing::ElementsAre(kDefinitionsLane, 7U, kResultsLane));
}

TEST_F(RingTest, TextsThatAreCutStayDistinct) {
  LaneWriter writer(source, 2, 0);
  for (const char* end : {"a", "b"}) writer.Write(Push{}, std::string(100'000, 'x') + end);
  std::vector<std::string> texts;
  Drain([&](auto, const RecordView& record) { texts.emplace_back(record.TextAfter<Push>()); });
  ASSERT_EQ(texts.size(), 2U);
  EXPECT_EQ(texts[0].size(), kMaxTextBytes);
  EXPECT_THAT(texts[0], testing::HasSubstr("x...[cut "));
  EXPECT_NE(texts[0], texts[1]);
}

TEST_F(RingTest, AScribbledRingYieldsNoMoreThanItHolds) {
  std::mt19937 random(2);
  size_t total = 0;
  for (int round = 0; round < 300; ++round) {
    for (auto& word : reader.header().free_chunks) word = random();
    for (Chunk& chunk : Ring(memory.bytes()).chunks) {
      chunk.header.committed = random();
      chunk.header.lane = random() % 4;
      chunk.header.sequence = random() % 3;
      for (size_t i = 0; i < 64; ++i) chunk.records[i] = static_cast<char>(random());
    }
    const size_t bytes = Drain([](auto, auto) {});
    EXPECT_LE(bytes, kSmallestRingBytes);
    total += bytes;
  }
  EXPECT_GT(total, 0U);
}

}  // namespace
}  // namespace wg::wire
