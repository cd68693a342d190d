#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "base/error.h"
#include "store/bytes.h"
#include "store/format.h"
#include "support/cuda_expectations.h"
#include "support/trace_builder.h"
#include "support/traced.h"

namespace wg::store {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Trace OpenBytes(std::string_view bytes) {
  os::File file = os::File::CreateTemporary("test.wg");
  file.Write(bytes);
  return Trace::Open(std::move(file));
}

// Five batches of 20 kernels. In each, a range is opened and the one before is closed.
struct Sample {
  Sample() {
    os::File file = os::File::CreateTemporary("sample.wg");
    Writer writer(file.Duplicate());
    uint64_t key = 0;
    for (int batch = 0; batch < 5; ++batch) {
      for (int i = 20 * batch; i < 20 * (batch + 1); ++i) {
        writer.Add(KernelRow{
            .name = "k" + std::to_string(batch), .start_ns = 7 * i * i, .end_ns = 8 * i * i});
      }
      if (batch > 0)
        writer.AddFinal(RangeRow{.start_ns = batch - 1, .end_ns = batch}, std::exchange(key, 0));
      writer.AddOpen(RangeRow{.start_ns = batch}, key);
      writer.Flush();
      batch_ends.push_back(writer.bytes_written());
    }
    writer.Finish();
    bytes.resize(file.Size());
    file.ReadAt(0, bytes);
  }

  std::string bytes;
  std::vector<uint64_t> batch_ends;
};

TEST(Damage, ATraceCutAtAnyByteOpensWithItsWholeChunks) {
  const Sample sample;
  for (size_t size = 1; size <= sample.bytes.size(); ++size) {
    const Trace trace = OpenBytes(sample.bytes.substr(0, size));
    const auto whole_batches =
        std::ranges::count_if(sample.batch_ends, [&](uint64_t end) { return end <= size; });
    const auto kernels = ReadAll<KernelRow>(trace);
    // A batch's kernels come before its ranges.
    ASSERT_THAT(std::ssize(kernels), testing::AnyOf(20 * whole_batches, 20 * (whole_batches + 1)))
        << size;
    for (int i = 0; i < std::ssize(kernels); ++i) ASSERT_EQ(kernels[i].end_ns, 8 * i * i);
    ASSERT_EQ(std::ssize(ReadAll<RangeRow>(trace)), whole_batches) << size;
    ASSERT_EQ(trace.Diagnostics().size(), size < sample.bytes.size() ? 1U : 0U) << size;
  }
}

TEST(Damage, AnyFlippedByteGivesAClearError) {
  const Sample sample;
  std::mt19937 random(5);
  for (size_t at = 0; at < sample.bytes.size(); ++at) {
    std::string bytes = sample.bytes;
    bytes[at] = static_cast<char>(bytes[at] ^ (1 + random() % 255));
    ASSERT_THAT([&] { OpenBytes(bytes); },
                ThrowsMessage<Error>(testing::ContainsRegex("test.wg .*damaged")))
        << at;
  }
}

TEST(Damage, TheMessageSaysHowMuchIsStillValid) {
  const Sample sample;
  std::string bytes = sample.bytes;
  bytes[sample.batch_ends[2] + 41] ^= 1;
  EXPECT_THAT([&] { OpenBytes(bytes); },
              ThrowsMessage<Error>(HasSubstr("head -c " + std::to_string(sample.batch_ends[2]))));
}

TEST(Damage, MissingChunksAndExtraBytesAreNoticed) {
  const Sample sample;
  EXPECT_THAT(
      [&] {
        OpenBytes(sample.bytes.substr(0, sample.batch_ends[1]) +
                  sample.bytes.substr(sample.batch_ends[2]));
      },
      ThrowsMessage<Error>(HasSubstr("a chunk is missing")));
  EXPECT_THAT([&] { OpenBytes(sample.bytes + sample.bytes); },
              ThrowsMessage<Error>(HasSubstr("more bytes follow")));
}

TEST(Damage, ZerosLeftByAPowerCutCountAsACut) {
  const Sample sample;
  const Trace trace =
      OpenBytes(sample.bytes.substr(0, sample.batch_ends[1]) + std::string(5000, '\0'));
  EXPECT_EQ(trace.RowCount(TableId::kernels), 40U);
  EXPECT_FALSE(trace.complete());
}

TEST(Damage, OtherFilesAreNamedForWhatTheyAre) {
  EXPECT_THAT([] { OpenBytes(""); }, ThrowsMessage<Error>(HasSubstr("is empty")));
  EXPECT_THAT([] { OpenBytes("\x89PNG\r\n\x1a\n"); },
              ThrowsMessage<Error>(HasSubstr("not a Warpglass trace")));
  FileHeader header{};
  std::memcpy(&header, EncodeFileHeader().data(), sizeof(header));
  ++header.version;
  header.checksum = HeaderChecksum(header);
  EXPECT_THAT([&] { OpenBytes({reinterpret_cast<const char*>(&header), sizeof(header)}); },
              ThrowsMessage<Error>(HasSubstr("Upgrade")));
}

TEST(Compatibility, UnknownTablesColumnsAndChunksAreSkipped) {
  std::string schema;
  PutVarint(2, schema);
  for (const char* table : {"from_the_future", "marks"}) {
    PutBytes(table, schema);
    PutVarint(2, schema);
    for (const char* column : {"colour", "thread"}) PutBytes(column, schema), PutVarint(0, schema);
  }
  std::string packed_schema;
  PutVarint(schema.size(), packed_schema);
  PutBytes(schema, packed_schema);
  std::string rows;
  for (const int64_t value : {11, 22}) {
    std::string block;
    ColumnEncoder().Encode({&value, 1}, {}, block);
    PutBytes(block, rows);
  }
  std::string bytes = EncodeFileHeader();
  AppendChunk({.kind = ChunkKind::kSchema}, packed_schema, bytes);
  AppendChunk({.kind = ChunkKind::kRows, .table = 0, .rows = 1, .sequence = 1}, rows, bytes);
  AppendChunk({.kind = static_cast<ChunkKind>(99), .sequence = 2}, "?", bytes);
  AppendChunk({.kind = ChunkKind::kRows, .table = 1, .rows = 1, .sequence = 3}, rows, bytes);
  const Trace trace = OpenBytes(bytes);
  const auto marks = ReadAll<MarkRow>(trace);
  ASSERT_EQ(marks.size(), 1U);
  EXPECT_EQ(marks[0].thread, 22);
  EXPECT_EQ(marks[0].time_ns, kNull);
}

// Recorded on an H200 by the first release. These files are never to be made anew.
TEST(Compatibility, FormatVersion1OpensWhole) {
  const test::Recorded hang(test::SourcePath("tests/store/fixtures/v1_hang.wg"));
  EXPECT_TRUE(hang.trace.complete());
  EXPECT_EQ(hang.TimedKernels("tiny(int*)"), 20);
  EXPECT_EQ(hang.Named<KernelRow>("spin").at(0).untimed.view, "unfinished");
  EXPECT_EQ(hang.All<RunRow>().at(0).signal, 14);
  EXPECT_EQ(hang.All<CallRow>().size(), 50U);
  EXPECT_EQ(hang.Named<KernelRow>("tiny").at(0).occupancy, 0.5);
  test::ExpectTour(test::Recorded(test::SourcePath("tests/store/fixtures/v1_tour.wg")), 0.3125);
}

}  // namespace
}  // namespace wg::store
