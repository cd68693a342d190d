#include "store/read_budget.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "store/bytes.h"
#include "store/compression.h"
#include "store/format.h"
#include "store/trace.h"
#include "store/writer.h"
#include "support/trace_builder.h"

namespace wg::store {
namespace {

constexpr size_t kLongNameBytes = kMaxTextBytes - 16;

std::string LongName(int number) {
  return std::string(kLongNameBytes, 'x') + std::to_string(number);
}

// As a writer that does not pad would make it, with `other_bytes` in the place of its rows.
os::File UnpaddedTrace(int names, size_t other_bytes) {
  std::string content, payload, bytes = EncodeFileHeader();
  PutBytes(LongName(0), content);
  PutVarint(content.size(), payload);
  PutBytes(Packer().Pack(content), payload);
  uint32_t sequence = 0;
  while (std::cmp_less(sequence, names))
    AppendChunk({.kind = ChunkKind::kTexts, .rows = 1, .sequence = sequence++}, payload, bytes);
  AppendChunk({.kind = ChunkKind::kPadding, .sequence = sequence}, std::string(other_bytes, ' '),
              bytes);
  os::File file = os::File::CreateTemporary("test.wg");
  file.Write(bytes);
  return file;
}

TEST(ReadBudget, NamesThatCompressToNothingStillOpen) {
  constexpr int kNames = 320;
  os::File file = os::File::CreateTemporary("test.wg");
  Writer writer(file.Duplicate());
  for (int i = 1; i <= kNames; ++i) {
    writer.Add(MarkRow{.name = LongName(i), .time_ns = i});
    writer.Flush();
    // So that it also opens if it is cut here, and in version 0.1.0.
    ASSERT_LE(i * kLongNameBytes, kFreeTextBytes + kTextBytesPerFileByte * writer.bytes_written());
  }
  writer.Finish();
  EXPECT_LT(writer.bytes_written(), 1U << 20);
  const Trace trace = Trace::Open(std::move(file));
  EXPECT_EQ(trace.RowCount(TableId::marks), kNames);
  EXPECT_TRUE(trace.text(trace.text_count() - 1).view == LongName(kNames));
}

TEST(ReadBudget, MillionsOfOpenRowsStillOpen) {
  constexpr uint64_t kRows = kFreeOpenRows + 500'000;
  os::File file = os::File::CreateTemporary("test.wg");
  Writer writer(file.Duplicate());
  const ThreadRow row{.process = 0};
  for (uint64_t key = 1; key <= kRows; ++key) writer.Write(ThreadRow::kTable, &row, {key, true});
  writer.Finish();
  EXPECT_EQ(Trace::Open(std::move(file)).RowCount(TableId::threads), kRows);
}

TEST(ReadBudget, ABombIsRefusedButAFileOfTheFirstReleaseIsNot) {
  EXPECT_THAT([] { Trace::Open(UnpaddedTrace(600, 0)); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("its names unpack to over")));
  EXPECT_EQ(Trace::Open(UnpaddedTrace(600, 400'000)).text_count(),
            test::TraceBuilder().Build().text_count() + 1);
}

}  // namespace
}  // namespace wg::store
