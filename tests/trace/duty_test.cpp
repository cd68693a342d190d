#include <algorithm>
#include <deque>

#include "trace/fixture.h"

namespace wg::test {
namespace {

std::vector<store::WindowRow> EndedWindows(const Recorded& run) {
  auto windows = run.All<store::WindowRow>();
  std::erase_if(windows, [](const store::WindowRow& window) {
    return window.process != store::kNull || window.end_ns == store::kNull;
  });
  std::ranges::sort(windows, {}, &store::WindowRow::start_ns);
  return windows;
}

// Three recorders at once, since each needs some seconds. Those of one host share the trace's
// clock.
TEST(Duty, RanksRecordTheSameMomentsInWholeStepsAndTheLastWindowIsKept) {
  const TempDir folder;
  const auto traced = [&](const char* name, const Command& more) {
    return Command{"env", "RANK=0"} +
           TraceCommand(folder / name, Job({"launch=1", "say=ready", "repeat=" + folder / "stop"}),
                        Command{"--duty", "40"} + more);
  };
  std::deque<Child> children;
  children.emplace_back(traced("first.wg", {})).WaitForOutput("ready");
  children.emplace_back(traced("last.wg", {"--last", "100ms"})).WaitForOutput("ready");
  children.emplace_back(traced("second.wg", {})).WaitForOutput("ready");
  ASSERT_TRUE(Eventually([&] { return EndedWindows(Recorded(folder / "second.wg")).size() >= 3; }));
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  WriteFile(folder / "stop", "");
  EXPECT_THAT(children.front().Wait().err,
              testing::ContainsRegex("s observed of .* s, in .* windows"));
  EXPECT_EQ(children[1].Wait().status + children[2].Wait().status, 0);

  const Recorded first(folder / "first.wg"), second(folder / "second.wg"), last(folder / "last.wg");
  const store::WindowRow shared = EndedWindows(second).at(1);
  EXPECT_EQ(std::ranges::count_if(EndedWindows(first),
                                  [&](const store::WindowRow& window) {
                                    return window.start_ns < shared.end_ns &&
                                           window.end_ns > shared.start_ns;
                                  }),
            1);
  // Nothing is recorded between windows. A probe may notice an edge late.
  const auto windows = EndedWindows(second);
  const int64_t gap_ns = (windows[1].end_ns + windows[2].start_ns) / 2;
  for (const auto& kernel : second.All<store::KernelRow>())
    ASSERT_GT(std::abs(kernel.call_start_ns - gap_ns), 50'000'000);

  const std::string query =
      "select median(launches) as usual, max(launches) as most, "
      "max(end_ns - start_ns) < 1300000000 as within from view('steps')";
  const Outcome steps = Warpglass({"sql", second.trace.name(), "--format", "csv", query});
  EXPECT_THAT(steps.out, testing::ContainsRegex("\n5(.0)?,5,true"));

  EXPECT_GE(EndedWindows(last).at(0).end_ns - EndedWindows(last).at(0).start_ns, 300'000'000);
  EXPECT_LE(EndedWindows(last).size(), 2);
  EXPECT_GT(last.TimedKernels(), 0);
}

}  // namespace
}  // namespace wg::test
