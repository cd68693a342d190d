#include "import/merge/merge.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "import/samples.h"
#include "support/trace_builder.h"

namespace wg::test {
namespace {

using store::kNull;

constexpr int64_t kSecond = 1'000'000'000;

struct Recording {
  int64_t rank = kNull;
  std::string_view host = "a";
  int64_t device = 0;
  std::string_view uuid;
  int64_t wall_at_zero_ns = 100 * kSecond;
  int64_t kernel_ns = 10;

  store::Trace Build() const {
    TraceBuilder builder;
    builder.Add(store::RunRow{.host = host, .source = "warpglass 0.1.0"})
        .Add(store::ProcessRow{.process = 0, .rank = rank})
        .Add(store::DeviceRow{.device = device, .host = host, .uuid = uuid})
        .Add(store::KernelRow{
            .start_ns = kernel_ns, .device = device, .process = 0, .correlation = rank})
        .Add(store::CopyRow{.process = 0, .destination_device = device});
    if (wall_at_zero_ns != kNull) {
      builder.Add(store::ClockRow{.time_ns = 5, .clock = "wall", .value = wall_at_zero_ns + 5});
    }
    return builder.Build();
  }
};

store::Trace Merged(std::initializer_list<Recording> recordings) {
  std::vector<store::Trace> traces;
  for (const Recording& recording : recordings) traces.push_back(recording.Build());
  TraceBuilder builder;
  import::MergeTraces(traces, builder.sink());
  return builder.Build();
}

TEST(Merge, NumbersProcessesByRank) {
  const store::Trace trace = Merged({{}, {.rank = 10}, {.rank = 2}});
  EXPECT_EQ(Rows(trace, "processes", "process,rank"), "0|2\n1|10\n2|\n");
  EXPECT_EQ(Rows(trace, "kernels", "process,correlation"), "0|2\n1|10\n2|\n");
}

TEST(Merge, ADeviceStaysOneAndKeepsItsNumberIfItCan) {
  const store::Trace trace = Merged({{.rank = 0, .uuid = "x"},
                                     {.rank = 1, .uuid = "y"},
                                     {.rank = 2, .device = 1, .uuid = "z"},
                                     {.rank = 3, .device = 5, .uuid = "x"},
                                     {.rank = 4, .host = "b", .uuid = "x"}});
  EXPECT_EQ(Rows(trace, "devices", "device,host,uuid"), "0|a|x\n1|a|z\n2|a|y\n3|b|x\n");
  EXPECT_EQ(Rows(trace, "kernels", "process,device"), "0|0\n1|2\n2|1\n3|0\n4|3\n");
  EXPECT_EQ(Rows(trace, "copies", "process,destination_device"),
            Rows(trace, "kernels", "process,device"));
}

TEST(Merge, OneBootHasOneClock) {
  const store::Trace trace =
      Merged({{.rank = 0}, {.rank = 1, .wall_at_zero_ns = 100 * kSecond + 700}});
  EXPECT_EQ(Rows(trace, "kernels", "start_ns"), "10\n10\n");
  EXPECT_EQ(Rows(trace, "diagnostics"), "");
}

TEST(Merge, OtherHostsAndBootsGoByTheWallClock) {
  const store::Trace trace =
      Merged({{.rank = 0},
              {.rank = 1, .host = "b", .wall_at_zero_ns = 100 * kSecond + 700},
              {.rank = 2, .host = "b", .wall_at_zero_ns = 100 * kSecond + 900},
              {.rank = 3, .wall_at_zero_ns = 160 * kSecond}});
  EXPECT_EQ(Rows(trace, "kernels", "process,start_ns"), "0|10\n1|710\n2|710\n3|60000000010\n");
  EXPECT_EQ(Rows(trace, "diagnostics", "code"), "clock_skew\n");
}

TEST(Merge, AFileWithNoDateStartsWithTheOthersAndSaysSo) {
  const store::Trace trace =
      Merged({{.host = "b", .wall_at_zero_ns = kNull, .kernel_ns = 999}, {}});
  EXPECT_EQ(Rows(trace, "kernels", "start_ns"), "10\n10\n");
  EXPECT_EQ(Rows(trace, "diagnostics", "severity,code"), "warning|clock_unknown\n");
}

TEST(Merge, SaysWhichFileWasCutShort) {
  const os::File file = os::File::CreateTemporary("folder/rank1.wg");
  store::Writer(file.Duplicate()).Flush();
  const std::array traces{Recording().Build(), store::Trace::Open(file.Duplicate())};
  TraceBuilder builder;
  import::MergeTraces(traces, builder.sink());
  EXPECT_THAT(Rows(builder.Build(), "diagnostics", "code,message"),
              testing::StartsWith("cut_short|rank1.wg: "));
}

}  // namespace
}  // namespace wg::test
