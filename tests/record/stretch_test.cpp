#include "record/stretch.h"

#include <gmock/gmock.h>

#include "support/trace_builder.h"

namespace wg::record {
namespace {

using namespace store;
using test::TraceBuilder;
using testing::ElementsAre;
using testing::Pair;
using testing::UnorderedElementsAre;

Trace StretchOf(const Trace& trace, int64_t from_ns, int64_t to_ns,
                const std::optional<DiagnosticRow>& note = {}) {
  os::File file = os::File::CreateInMemory("stretch");
  SaveStretch(trace, from_ns, to_ns, note, file.Duplicate());
  return Trace::Open(std::move(file));
}

template <class Row>
std::vector<std::string> Names(const Trace& trace) {
  std::vector<std::string> names;
  for (const Row& row : ReadAll<Row>(trace)) names.emplace_back(row.name.view);
  return names;
}

template <class Row>
std::vector<std::pair<int64_t, int64_t>> Spans(const Trace& trace) {
  std::vector<std::pair<int64_t, int64_t>> spans;
  for (const Row& row : ReadAll<Row>(trace)) spans.emplace_back(row.start_ns, row.end_ns);
  return spans;
}

TEST(Stretch, HoldsWhatTouchesItAndTheDefinitions) {
  TraceBuilder builder;
  uint64_t key = 0;
  builder.sink().AddOpen(RangeRow{.name = "open", .start_ns = 1}, key);
  builder.Add(RunRow{.start_ns = 0, .end_ns = 1000, .exit_code = 3})
      .Add(StackRow{.process = 0, .stack = 1, .function = "main"})
      .Add(KernelRow{.name = "lost", .call_start_ns = 5, .untimed = "lost"})
      .Kernel("before", 10, 20)
      .EndChunks()
      .Kernel("first", 90, 110)
      .Kernel("last", 190, 210)
      .Add(KernelRow{.name = "queued", .call_start_ns = 199, .start_ns = 210, .end_ns = 220})
      .Kernel("after", 220, 230);
  const Trace stretch = StretchOf(builder.Build(), 100, 200, DiagnosticRow{.code = "why"});
  EXPECT_THAT(Names<KernelRow>(stretch), ElementsAre("first", "last", "queued"));
  EXPECT_THAT(Names<RangeRow>(stretch), ElementsAre("open"));
  EXPECT_EQ(stretch.RowCount(TableId::stacks), 1U);
  EXPECT_THAT(Spans<WindowRow>(stretch), ElementsAre(Pair(100, 200)));
  EXPECT_THAT(Spans<RunRow>(stretch), ElementsAre(Pair(0, 200)));
  EXPECT_EQ(ReadAll<RunRow>(stretch)[0].exit_code, kNull) << "it had not ended yet";
  EXPECT_EQ(stretch.Diagnostics().at(0).code.view, "why");
}

TEST(Stretch, CutsWindowsAndUnobservedTimeAtBothEnds) {
  const Trace trace = TraceBuilder()
                          .Add(WindowRow{kNull, 0, 50})
                          .Add(WindowRow{kNull, 80, 120})
                          .Add(WindowRow{kNull, 180, kNull})
                          .Add(UnobservedRow{0, 90, 300})
                          .Add(UnobservedRow{0, 400, 500})
                          .Build();
  const Trace stretch = StretchOf(trace, 100, 200);
  EXPECT_THAT(Spans<WindowRow>(stretch), UnorderedElementsAre(Pair(100, 120), Pair(180, 200)));
  EXPECT_THAT(Spans<UnobservedRow>(stretch), ElementsAre(Pair(100, 200)));
  EXPECT_THAT(Spans<WindowRow>(StretchOf(trace, 60, 70)), ElementsAre(Pair(70, 70)))
      << "with no window at all, capture would seem to have been on";
}

}  // namespace
}  // namespace wg::record
