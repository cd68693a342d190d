#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "base/error.h"
#include "store/column_codec.h"
#include "support/trace_builder.h"

namespace wg::store {
namespace {

using test::TraceBuilder;

std::vector<int64_t> RandomColumn(std::mt19937_64& random, size_t rows) {
  const uint64_t shift = random() % 64;
  const uint64_t null_percent = random() % 3 * 50;
  const bool climbs = random() % 2 == 0;
  uint64_t value = random();
  std::vector<int64_t> values;
  for (size_t row = 0; row < rows; ++row) {
    value = (climbs ? value : 0) + (random() >> shift);
    values.push_back(random() % 100 < null_percent ? kNull : static_cast<int64_t>(value));
  }
  return values;
}

TEST(ColumnCodec, AnyValuesSurvive) {
  std::mt19937_64 random(1);
  ColumnEncoder encoder;
  ColumnDecoder decoder;
  int relative_blocks = 0;
  for (int round = 0; round < 2000; ++round) {
    const size_t rows = 1 + random() % 1500;
    const auto base = RandomColumn(random, rows);
    auto values = RandomColumn(random, rows);
    for (size_t row = 0; row < rows && round % 2 == 0; ++row) {
      if (values[row] != kNull) values[row] = static_cast<int64_t>(base[row] + random() % 100);
    }
    std::string block;
    encoder.Encode(values, {3, base}, block);
    relative_blocks += ColumnDecoder::BaseOf(block) == 3U ? 1 : 0;
    std::vector<int64_t> decoded(rows);
    decoder.Decode(block, base, decoded);
    ASSERT_EQ(decoded, values) << "round " << round;
  }
  EXPECT_GT(relative_blocks, 100);
}

TEST(Store, RowsComeBackAcrossChunks) {
  constexpr int kRows = 40'000;
  TraceBuilder builder;
  for (int i = 0; i < kRows; ++i)
    builder.Kernel("k" + std::to_string(i % 7), 10 * i, 10 * i + i % 9);
  const Trace trace = builder.Build();
  EXPECT_TRUE(trace.complete());
  EXPECT_GT(trace.chunks(TableId::kernels).size(), 1U);
  int i = 0;
  Scan<KernelRow>(trace, Columns(&KernelRow::name, &KernelRow::end_ns), [&](const KernelRow& row) {
    ASSERT_EQ(row.name.view, "k" + std::to_string(i % 7));
    ASSERT_EQ(row.end_ns, 10 * i + i % 9);
    ASSERT_EQ(row.start_ns, kNull) << "it was not asked for";
    ++i;
  });
  EXPECT_EQ(i, kRows);
}

TEST(Store, WhatWasNotSetIsNull) {
  const Trace trace =
      TraceBuilder().Add(SampleRow{.value = -0.0}).Add(SampleRow{.name = "a", .thread = 0}).Build();
  const auto rows = ReadAll<SampleRow>(trace);
  EXPECT_EQ(rows[0].value, 0);
  EXPECT_TRUE(rows[0].name.empty());
  EXPECT_EQ(rows[0].thread, kNull);
  EXPECT_TRUE(std::isnan(rows[1].value));
  EXPECT_EQ(rows[1].thread, 0);
}

TEST(Store, EqualTextsShareAnIdEvenAfterTheWriterForgotThem) {
  TraceBuilder builder;
  builder.Add(MarkRow{.name = "again"});
  for (int i = 0; i < 100'000; ++i) builder.Add(MarkRow{.name = "step " + std::to_string(i)});
  const Trace trace = builder.Add(MarkRow{.name = "again"}).Build();
  const auto rows = ReadAll<MarkRow>(trace);
  EXPECT_EQ(rows.front().name.id, rows.back().name.id);
  EXPECT_EQ(rows[100'000].name.view, "step 99999");
}

TEST(Store, AnAmendmentReplacesItsOpenRow) {
  TraceBuilder builder;
  uint64_t closed = 0;
  uint64_t left_open = 0;
  builder.sink().AddOpen(RangeRow{.name = "closed", .start_ns = 1}, closed);
  builder.sink().AddOpen(RangeRow{.name = "first name", .start_ns = 2}, left_open);
  builder.EndChunks();
  builder.sink().AddOpen(RangeRow{.name = "open", .start_ns = 2}, left_open);
  builder.sink().AddFinal(RangeRow{.name = "closed", .start_ns = 1, .end_ns = 9}, closed);
  const Trace trace = builder.Build();
  const auto rows = ReadAll<RangeRow>(trace);
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(trace.RowCount(TableId::ranges), 2U);
  EXPECT_EQ(rows[0].name.view, "open");
  EXPECT_EQ(rows[0].end_ns, kNull);
  EXPECT_EQ(rows[1].end_ns, 9);
}

TEST(Store, ARefusedRowLeavesTheOthersWhole) {
  TraceBuilder builder;
  builder.Kernel("a", 1, 2);
  EXPECT_THROW(builder.Kernel("b", 1, kMaxTimeNs + 1), Error);
  EXPECT_THROW(builder.Kernel(std::string(kMaxTextBytes + 1, 'x'), 1, 2), Error);
  const Trace trace = builder.Kernel("c", 3, 4).Build();
  const auto rows = ReadAll<KernelRow>(trace);
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[1].name.view, "c");
}

}  // namespace
}  // namespace wg::store
