// Traces of PyTorch loops on a real GPU, walked as if they were being recorded.
#include <gmock/gmock.h>

#include "analysis/stalls/slow_step_finder.h"
#include "record/dumps/recent_stretches.h"
#include "store/scan.h"
#include "store/writer.h"
#include "support/paths.h"

namespace wg::analysis {
namespace {

std::vector<SlowStep> Walk(const os::File& file) {
  constexpr int64_t kPeriodNs = 700'000'000;
  const model::TimeSpan run = model::Extent(store::Trace::Open(file.Duplicate()));
  record::RecentStretches stretches(0);
  stretches.Follow(file, store::kNull);
  SlowStepFinder finder(2);
  std::vector<SlowStep> found;
  while (stretches.reached_ns() < run.end_ns) {
    const auto next = stretches.Next(std::min(stretches.reached_ns() + kPeriodNs, run.end_ns), 0);
    if (!next) continue;
    std::ranges::copy(
        finder.Find(next->trace, {next->from_ns, next->to_ns}, next->to_ns == run.end_ns),
        std::back_inserter(found));
  }
  EXPECT_TRUE(finder.has_judged());
  return found;
}

// A copy in which everything stands still for a while at one moment.
os::File WithPause(const store::Trace& trace, int64_t at_ns, int64_t pause_ns) {
  os::File file = os::File::CreateInMemory("paused.wg");
  store::Writer writer(file.Duplicate());
  store::ForEachTable([&]<class Row>(const Row&) {
    store::Scan<Row>(trace, store::kAllColumns, [&](Row row) {
      for (const store::ColumnSchema& column : store::SchemaOf(Row::kTable).columns) {
        if (column.kind != store::CellKind::kTime) continue;
        auto& time_ns = column.In<int64_t>(static_cast<void*>(&row));
        if (time_ns > at_ns) time_ns += pause_ns;
      }
      writer.Add(row);
    });
  });
  writer.Finish();
  return file;
}

TEST(SlowStepsInCaptures, StartUpAndWarmUpAreNoneButAPauseIsOne) {
  constexpr int64_t kPauseNs = 200'000'000;
  for (const std::string name : {"train", "input_pipeline-slow", "needless_sync_history-slow"}) {
    const auto trace =
        store::Trace::Open(test::SourcePath("tests/explain/captures/" + name + ".wg"));
    EXPECT_THAT(Walk(trace.file()), testing::IsEmpty()) << name;

    model::Job job(trace);
    const model::Steps steps(job);
    const auto& all = steps.Main()->steps;
    const model::Step late = all[all.size() - 3];
    const std::vector<SlowStep> found =
        Walk(WithPause(trace, (late.start_ns + late.end_ns) / 2, kPauseNs));
    ASSERT_EQ(found.size(), 1U) << name;
    EXPECT_NEAR(found[0].lost_ns, kPauseNs, 0.1 * kPauseNs) << name;
  }
}

}  // namespace
}  // namespace wg::analysis
