// Ranks enter and leave a capture window at different calls.
#include "jobs.h"
#include "support/cut_into_windows.h"

namespace wg::analysis {
namespace {

// Windows of five steps, which each rank begins a part of a step after the one before.
Trace InStaggeredWindows(const ParallelJob& job, int64_t lags_in_step) {
  const Trace whole = TraceOf(job);
  const int64_t step_ns = Simulate(job);
  const TimeSpan run = Extent(whole);
  return test::CutIntoWindows(
      whole, test::WindowsOf(run.start_ns + 3 * step_ns, run.end_ns, 5 * step_ns, 9 * step_ns),
      step_ns / lags_in_step);
}

TEST(RanksInWindows, TheEdgesGiveNoStragglerAndNoUnmatchedCall) {
  for (const Detail detail : {Detail::kSequence, Detail::kCommunicator}) {
    const ParallelJob job{.data = 2, .tensor = 2, .steps = 80, .detail = detail};
    const Trace cut = InStaggeredWindows(job, 5), whole = TraceOf(job);
    const Table found = ViewOf(cut, "collectives"), expected = ViewOf(whole, "collectives");
    EXPECT_EQ(Sum(found, "unmatched"), 0);
    EXPECT_THAT(found.notes, testing::Each(Not(HasSubstr("no other rank"))));
    EXPECT_GT(Sum(found, "calls"), Sum(expected, "calls") / 4);
    EXPECT_NEAR(Sum(found, "transfer_ns") / Sum(found, "calls") /
                    (Sum(expected, "transfer_ns") / Sum(expected, "calls")),
                1, 0.05);
    EXPECT_EQ(First(Explain(cut), "verdict", "bound"), First(Explain(whole), "verdict", "bound"));
    EXPECT_THAT(Cells(Explain(cut), "advice", {"kind"}), Not(HasSubstr("straggler")));
  }
}

TEST(RanksInWindows, AStragglerIsStillFoundWithItsCost) {
  const ParallelJob job{.data = 4, .steps = 80, .fault = Fault::kHostDelay, .late_rank = 2};
  const Trace cut = InStaggeredWindows(job, 100), whole = TraceOf(job);
  const Report found = Explain(cut), expected = Explain(whole);
  EXPECT_EQ(First(found, "verdict", "bound"), "straggler");
  EXPECT_EQ(First(found, "advice", "job_rank"), "2");
  EXPECT_NEAR(
      Number(found, "advice", "step_saving_ns") / Number(expected, "advice", "step_saving_ns"), 1,
      0.1);
}

TEST(RanksInWindows, AMergeKeepsEachFilesWindowsToItsOwnProcesses) {
  std::vector<Trace> files;
  for (const int64_t window_ns : {100, 400, 0}) {
    TraceBuilder file;
    file.Add(store::RunRow{.start_ns = 0, .end_ns = 1000, .host = "one", .source = "warpglass"});
    file.Add(store::ProcessRow{.process = 0, .pid = window_ns, .rank = std::ssize(files)});
    if (window_ns != 0) file.Add(store::WindowRow{store::kNull, 0, window_ns});
    files.push_back(file.Build());
  }
  const Trace merged = Merged(files);
  const ObservedTime observed{Selection(merged)};
  const TimeSpan run = Extent(merged);
  EXPECT_EQ(observed.MissedIn(0).Within(run), 900);
  EXPECT_EQ(observed.MissedIn(1).Within(run), 600);
  EXPECT_EQ(observed.MissedIn(2).Within(run), 0);
}

}  // namespace
}  // namespace wg::analysis
