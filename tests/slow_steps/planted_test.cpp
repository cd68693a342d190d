// --dump-on-slow-step from end to end. A busy machine has slow steps of its own, so the planted
// ones are far longer, and these tests allow for more dumps than theirs.
#include <filesystem>
#include <regex>
#include <thread>

#include "stacks/fixture.h"

namespace wg::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Command SlowLoop(const Command& words) {
  return Command{BuildPath("tests/programs/slow_loop")} + words;
}

// " at FILE:LINE", or nothing where CPU samples are not permitted.
std::string AtMark(const Recorded& run, const std::string& mark) {
  const std::string line = Marked("tests/slow_steps/slow_loop.cpp", mark);
  const auto is_there = [&](const store::StackRow& frame) {
    return line == "slow_loop.cpp:" + std::to_string(frame.line);
  };
  return std::ranges::any_of(run.All<store::StackRow>(), is_there) ? " at " + line : "";
}

// The dump that follows `start` in the messages.
std::string DumpAfter(const std::string& messages, const std::string& start) {
  std::smatch match;
  std::regex_search(messages, match, std::regex(start + ".*\n.*\n  Saved as (\\S+\\.wg)"));
  return match.empty() ? "" : match.str(1);
}

TEST(DumpOnSlowStep, SavesAStallAndNamesItsLine) {
  const Traced run(SlowLoop({"steps=400", "sleep=300:1000"}), {"--dump-on-slow-step", "20"});
  const std::string cause = "more idle time from host work" + AtMark(run, "sleep");
  const std::string dump = DumpAfter(run.outcome.err, "a step took 1\\.\\d+ s");
  ASSERT_NE(dump, "") << run.outcome.err;
  EXPECT_THAT(run.outcome.err, HasSubstr(cause));
  EXPECT_EQ(Recorded(dump).Diagnostics()["slow_step"], 1);
  EXPECT_THAT(Warpglass({"explain", dump}).out,
              testing::AllOf(HasSubstr("saved because a step took"), HasSubstr(cause)));
  EXPECT_THAT(Warpglass({"report", dump, "--view", "steps", "--format", "csv"}).out,
              HasSubstr(cause));
}

TEST(DumpOnSlowStep, KeepsToTheIntervalAndSavesAStallJustBeforeACrash) {
  const Traced limited(SlowLoop({"ranges", "steps=1100", "sleep=250:1000", "sleep=1099:700"}),
                       {"--dump-on-slow-step", "20", "--quiet"});
  EXPECT_NE(DumpAfter(limited.outcome.err, "`step 250` took"), "") << limited.outcome.err;
  EXPECT_THAT(limited.outcome.err,
              ContainsRegex("not dumped, because of --dump-interval \\(300s\\).\n"
                            "  The worst: `step 1099` took|more slow step"));

  const Traced killed(SlowLoop({"ranges", "steps=400", "spin=300:700", "kill"}),
                      {"--dump-on-slow-step", "20", "--last", "1m"});
  EXPECT_EQ(killed.outcome.status, 128 + SIGKILL);
  EXPECT_NE(DumpAfter(killed.outcome.err, "`step 300` took"), "") << killed.outcome.err;
}

TEST(DumpOnSlowStep, SavesAHangWhileTheStepsBeforeItAreHeld) {
  const TempDir folder;
  Child child(TraceCommand(folder / "a.wg", SlowLoop({"steps=420", "await=400:" + folder / "go"}),
                           {"--dump-on-slow-step", "100", "--last", "6s"}));
  const std::string dump = folder / "a.dump1.wg";
  for (int attempt = 0; attempt < 3000 && !std::filesystem::exists(dump); ++attempt)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  WriteFile(folder / "go", "");
  const std::string messages = child.Wait().err;
  ASSERT_EQ(DumpAfter(messages, "no step has ended for"), dump) << messages;
  const Recorded saved(dump);
  EXPECT_THAT(messages, HasSubstr(AtMark(saved, "await")));
  EXPECT_GT(saved.TimedKernels("update"), 20);
}

TEST(DumpOnSlowStep, SaysSoIfThereWereNoStepsAndRefusesAPipe) {
  const Traced run(SlowLoop({"steps=2"}), {"--dump-on-slow-step", "2"});
  EXPECT_THAT(run.outcome.err, HasSubstr("found no steps to judge"));
  EXPECT_THAT(
      Warpglass({"trace", "--dump-on-slow-step", "2", "--force", "-o", "/dev/null", "--", "true"})
          .err,
      HasSubstr("Give -o a regular file"));
}

}  // namespace
}  // namespace wg::test
