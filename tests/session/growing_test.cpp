// An index that is built on as its trace grows, against one that is built from nothing.
#include <gmock/gmock.h>

#include "session/recorded_job.h"
#include "support/paths.h"
#include "support/timelines.h"

namespace wg::test {
namespace {

using analysis::timeline::Index;

// Gaps are compared by their times alone: in a short trace their causes rest on its typical launch.
std::string WithoutCauses(const std::string& listing) {
  std::istringstream lines(listing);
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("idle.")) continue;
    kept += line.substr(0, line.find(", longest")) + "\n";
  }
  return kept;
}

TEST(GrowingTrace, HasTheTimelineThatItWouldHaveIfOpenedAnew) {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    const TempDir folder;
    RecordedJob job(folder / "run.wg", seed);
    Index index{NewPieceFile()};
    for (int round = 0; round <= 14; ++round) {
      SCOPED_TRACE(fmt::format("seed {}, round {}", seed, round));
      round < 14 ? job.RunSteps(round % 5 * 2) : job.Finish();
      const store::Trace trace = store::Trace::Open(folder / "run.wg");
      const auto extended = WholeTimeline(trace, index);
      ASSERT_EQ(WithoutCauses(Listing(extended)), WithoutCauses(Listing(WholeTimeline(trace))));
      index = extended.index();
    }
  }
}

TEST(GrowingTrace, AnyPrefixOfAFileCanBeBuiltOn) {
  const TempDir folder;
  RecordedJob job(folder / "whole.wg", 7);
  for (int i = 0; i < 12; ++i) job.RunSteps(3);
  job.Finish();
  const std::string whole = ReadFile(folder / "whole.wg");
  Index index{NewPieceFile()};
  for (size_t size = 20; size < whole.size() + 701; size += 701) {
    WriteFile(folder / "cut.wg", whole.substr(0, size));
    const store::Trace trace = store::Trace::Open(folder / "cut.wg");
    const auto extended = WholeTimeline(trace, index);
    ASSERT_EQ(WithoutCauses(Listing(extended)), WithoutCauses(Listing(WholeTimeline(trace))))
        << size;
    index = extended.index();
  }
}

TEST(GrowingTrace, OnlyItsEndIsIndexedAgain) {
  const TempDir folder;
  RecordedJob job(folder / "run.wg", 8);
  for (int i = 0; i < 200; ++i) job.RunSteps(20);
  const store::Trace before = store::Trace::Open(folder / "run.wg");
  const Index index = WholeTimeline(before).index();
  const uint64_t first_bytes = index.pieces->size();
  job.RunSteps(1);
  const store::Trace after = store::Trace::Open(folder / "run.wg");
  const auto extended = WholeTimeline(after, index);
  EXPECT_LT(index.pieces->size() - first_bytes, first_bytes / 8);
  EXPECT_EQ(extended.Find("calls._.0.1")->events(), 4'001 * 20);
}

}  // namespace
}  // namespace wg::test
