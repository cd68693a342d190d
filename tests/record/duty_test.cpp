#include <gmock/gmock.h>

#include <random>

#include "record/assemble/tick_clock.h"
#include "record/duty/duty_cycle.h"
#include "record/duty/last_window.h"
#include "record/gate.h"

namespace wg::record {
namespace {

constexpr int64_t kMs = os::kMillisecondNs, kSecond = os::kSecondNs, kDay = 86'400 * kSecond;
constexpr int64_t kSomeWallNs = 1'800'000'000 * kSecond;

struct Seen {
  int64_t start_ns, end_ns;
  int64_t length_ns() const { return end_ns - start_ns; }
};

// A recorder that looks at its clocks every 50 ms. Its windows are in its own time.
struct DutyHost {
  using Program = std::function<void(DutyCycle&, int64_t from_ns, int64_t to_ns, bool capturing)>;

  void RunFor(int64_t duration_ns, const Program& program = nullptr) {
    for (const int64_t end_ns = now_ns + duration_ns; now_ns < end_ns; now_ns += kTickNs) {
      const bool was_open = std::exchange(open, cycle.Update(now_ns, now_ns + lead_ns));
      if (open && !was_open) windows.push_back({now_ns, now_ns});
      if (open) windows.back().end_ns = now_ns + kTickNs;
      if (program) program(cycle, now_ns, now_ns + kTickNs, open);
    }
  }
  double Percent() const {
    int64_t seen_ns = 0;
    for (const Seen& window : windows) seen_ns += window.length_ns();
    return 100 * static_cast<double>(seen_ns) / static_cast<double>(now_ns);
  }
  int64_t LastWholeNs() const { return windows.end()[open ? -2 : -1].length_ns(); }

  static constexpr int64_t kTickNs = 50 * kMs;
  DutyCycle cycle;
  int64_t lead_ns = kSomeWallNs, now_ns = 0;
  bool open = false;
  std::vector<Seen> windows;
};

// Launches the kernels of `step` in turn, one every `gap_ns`. Kernel 0 is none.
DutyHost::Program LoopOf(const std::vector<int>& step, int64_t gap_ns) {
  return [=](DutyCycle& cycle, int64_t from_ns, int64_t to_ns, bool capturing) {
    cycle.OnProbe();
    for (int64_t i = (from_ns + gap_ns - 1) / gap_ns; capturing && i * gap_ns < to_ns; ++i) {
      if (const int kernel = step[i % step.size()]) cycle.OnLaunch(kernel, i * gap_ns, gap_ns / 2);
    }
  };
}

// 300 kernels: an embedding, layers forward, a loss, layers backward and an optimizer.
std::vector<int> LayeredStep() {
  std::vector<int> step{1};
  for (int layer = 0; layer < 33; ++layer) step.insert(step.end(), {2, 3, 4});
  step.push_back(5);
  for (int layer = 0; layer < 66; ++layer) step.insert(step.end(), {6, 7, 8});
  step.push_back(9);
  return step;
}

TEST(DutyCycle, AttachesCuptiSeldomEnoughToLastForWeeks) {
  DutyHost host{DutyCycle(10)};
  const auto attach = [](DutyCycle& cycle, int64_t, int64_t, bool capturing) {
    if (capturing) cycle.OnAttached();
  };
  host.RunFor(120 * kSecond, attach);
  EXPECT_LT(host.LastWholeNs(), 2 * kSecond);
  host.RunFor(2 * kDay, attach);
  EXPECT_LT(host.windows.size(), 170);
  EXPECT_NEAR(host.Percent(), 10, 0.5);
}

TEST(DutySchedule, KeepsItsShareOverDaysWithNoTinyWindowOrGap) {
  for (const double percent : {0.1, 1.0, 10.0, 33.3, 50.0, 90.0, 99.9}) {
    const DutySchedule schedule(percent);
    for (const int level : {0, schedule.top_level()}) {
      const int64_t first_ns = schedule.NextStartNs(kSomeWallNs, level);
      const int64_t length_ns = schedule.WindowNs(level);
      const int windows = level == 0 ? 10'000 : 300;
      int64_t start_ns = first_ns;
      for (int i = 0; i < windows; ++i) {
        const int64_t next_ns = schedule.NextStartNs(start_ns + 1, level);
        ASSERT_GE(next_ns - start_ns - length_ns, 350 * kMs) << percent;
        start_ns = next_ns;
      }
      EXPECT_GE(length_ns, kSecond);
      EXPECT_NEAR(100.0 * windows * length_ns / (start_ns - first_ns), percent, percent / 100);
    }
  }
}

TEST(DutySchedule, SeesEveryPhaseOfAnyPeriodAboutEqually) {
  constexpr int kWindows = 20'000, kPhases = 8;
  for (const double percent : {2.0, 10.0, 50.0}) {
    const DutySchedule schedule(percent);
    std::vector<int64_t> starts{schedule.NextStartNs(kSomeWallNs, 0)};
    while (starts.size() < kWindows) starts.push_back(schedule.NextStartNs(starts.back() + 1, 0));
    const int64_t own_ns = schedule.PeriodNs(0);
    std::vector<int64_t> periods{own_ns, own_ns / 2, own_ns / 3, 2 * own_ns, kSecond, 60 * kSecond};
    std::mt19937_64 random(1);
    while (periods.size() < 100)
      periods.push_back(kMs + static_cast<int64_t>(random() % (100 * kSecond)));
    for (const int64_t period_ns : periods) {
      std::array<int, kPhases> seen{};
      for (const int64_t start_ns : starts) ++seen[start_ns % period_ns * kPhases / period_ns];
      EXPECT_THAT(seen, testing::Each(testing::AllOf(testing::Gt(0.7 * kWindows / kPhases),
                                                     testing::Lt(1.3 * kWindows / kPhases))))
          << percent << "% and " << period_ns;
    }
  }
}

TEST(DutySchedule, ALongWindowBeginsWithOneOfEveryShorterLevel) {
  const DutySchedule schedule(10);
  for (int level = 1; level <= schedule.top_level(); ++level) {
    const int64_t start_ns = schedule.NextStartNs(kSomeWallNs + level * kDay, level);
    for (int lower = 0; lower < level; ++lower)
      EXPECT_EQ(schedule.NextStartNs(start_ns, lower), start_ns);
  }
}

TEST(DutyCycle, RanksThatStartApartRecordTheSameMoments) {
  constexpr int64_t kLaterNs = 7350 * kMs;
  DutyHost first{DutyCycle(10)}, second{DutyCycle(10), kSomeWallNs + kLaterNs};
  for (DutyHost* host : {&first, &second}) host->cycle.OnRank();
  first.RunFor(300 * kSecond, LoopOf({1, 2, 3}, 5 * kMs));
  second.RunFor(300 * kSecond - kLaterNs, LoopOf({1, 2, 3}, 5 * kMs));
  ASSERT_GE(second.windows.size(), 22);
  ASSERT_LE(first.windows.size() - second.windows.size(), 1);
  for (int i = 1; i <= std::ssize(second.windows); ++i) {
    EXPECT_EQ(first.windows.end()[-i].end_ns, second.windows.end()[-i].end_ns + kLaterNs);
  }
}

TEST(DutyCycle, AShortRunGetsAWindowEarlyAndPaysForIt) {
  double percent = 0;
  constexpr int kRuns = 40;
  for (int run = 0; run < kRuns; ++run) {
    DutyHost host{DutyCycle(10), kSomeWallNs + run * 1'234'567 * kMs};
    host.RunFor(60 * kSecond, LoopOf({1, 2, 3}, 5 * kMs));
    EXPECT_LE(host.windows[0].start_ns, 3300 * kMs);
    EXPECT_LE(host.Percent(), 12.5);
    percent += host.Percent() / kRuns;
  }
  EXPECT_NEAR(percent, 10, 0.5);
}

TEST(DutyCycle, ASteppedWallClockNeitherStretchesNorRepeatsAWindow) {
  std::mt19937_64 random(2);
  DutyHost host{DutyCycle(20)};
  for (int step = 0; step < 100; ++step) {
    host.RunFor(kSecond + static_cast<int64_t>(random() % 200) * 50 * kMs);
    host.lead_ns += step % 3 == 0 ? -2 * kSecond : step % 3 == 1 ? -kDay : 3 * kDay;
  }
  for (const Seen& window : host.windows) EXPECT_LE(window.length_ns(), 1250 * kMs);
  EXPECT_THAT(host.Percent(), testing::AllOf(testing::Gt(10), testing::Le(20.5)));
}

TEST(DutyCycle, WindowsGrowToHoldLongStepsAndShrinkForShortOnes) {
  DutyHost host{DutyCycle(25)};
  host.RunFor(900 * kSecond, LoopOf(LayeredStep(), 10 * kMs));
  for (const Seen& window : std::span(host.windows).last(8).first(7))
    EXPECT_NEAR(window.length_ns(), 19'200 * kMs, 100 * kMs);
  EXPECT_NEAR(host.Percent(), 25, 2.2);
  host.RunFor(1800 * kSecond, LoopOf({11, 12, 13}, 10 * kMs));
  EXPECT_LE(host.LastWholeNs(), 1250 * kMs);
}

TEST(DutyCycle, WindowsGrowForAStepThatIsABurstAndAPause) {
  std::vector<int> step(200);
  std::fill_n(step.begin(), 100, 1);
  DutyHost host{DutyCycle(25)};
  host.RunFor(600 * kSecond, LoopOf(step, 10 * kMs));
  ASSERT_GE(host.windows.size(), 20);
  for (const Seen& window : std::span(host.windows).last(16).first(15))
    EXPECT_GE(window.length_ns(), 4 * kSecond);
}

TEST(DutyCycle, NeitherStartUpNorALoggerLengthensTheWindowsOfAFastLoop) {
  std::vector<int> second(5000);
  for (int i = 0; i < 5000; ++i) second[i] = 1 + i % 10;
  second[0] = 99;
  DutyHost host{DutyCycle(10)};
  host.RunFor(5 * kSecond, LoopOf({21, 22, 22, 23, 0, 0, 0, 0, 0, 0, 1}, 100 * kMs));
  host.RunFor(200 * kSecond, LoopOf(second, kSecond / 5000));
  for (const Seen& window : host.windows) EXPECT_LE(window.length_ns(), 1250 * kMs);
}

TEST(DutyCycle, StepRangesSetTheLengthBetweenWindows) {
  DutyHost host{DutyCycle(10)};
  host.cycle.OnRank();
  host.RunFor(400 * kSecond, [](DutyCycle& cycle, int64_t, int64_t to_ns, bool) {
    if (to_ns % (2 * kSecond) == 0)
      cycle.OnRange(0, 1, fmt::format("Step {}", to_ns), to_ns - 2 * kSecond, to_ns);
    if (to_ns % (50 * kSecond) == 0) cycle.OnRange(0, 1, "save step", to_ns - kSecond, to_ns);
  });
  ASSERT_GE(host.windows.size(), 4);
  for (const Seen& window : std::span(host.windows).last(3).first(2))
    EXPECT_NEAR(window.length_ns(), 9600 * kMs, 100 * kMs);
}

TEST(WindowCounts, ForgetsNamesThatNeverComeAgain) {
  WindowCounts counts;
  for (int window = 0; window < 1000; ++window) {
    counts.Begin(0, kSecond, 0);
    for (int i = 0; i < 100; ++i) counts.Add(100 * window + i, i * 10 * kMs, kMs);
    EXPECT_EQ(counts.End(), 0);
  }
  EXPECT_LE(counts.remembered(), 1700);
}

TEST(TickClock, StaysSmallAndKnowsOldTimesOverHours) {
  std::mt19937 random(3);
  TickClock clock;
  for (int64_t time_ns = kSecond; time_ns < 20'000 * kSecond; time_ns += 100 * kMs) {
    clock.Add(
        {static_cast<uint64_t>(3 * time_ns), time_ns + static_cast<int64_t>(random() % 2000)});
  }
  EXPECT_THAT(clock.knots(), testing::AllOf(testing::Gt(8000), testing::Le(16'384)));
  for (int64_t time_ns = 100 * kSecond; time_ns < 20'000 * kSecond; time_ns += 777 * kSecond)
    EXPECT_NEAR(clock.ToNs(3 * time_ns), time_ns, 5000);
}

TEST(LastWindow, ReachesBackToTheLatestWholeWindowButNotForEver) {
  LastWindow last(10), none(0);
  EXPECT_EQ(last.Reach(50 * kSecond), 50 * kSecond);
  for (const store::WindowRow& row :
       {store::WindowRow{.start_ns = 10 * kSecond, .end_ns = 11 * kSecond},
        {.start_ns = 22 * kSecond},
        {.start_ns = 22 * kSecond, .end_ns = 22 * kSecond + kMs},
        {.process = 1, .start_ns = 23 * kSecond, .end_ns = 24 * kSecond}}) {
    last.Note(row.kTable, &row);
    none.Note(row.kTable, &row);
  }
  EXPECT_EQ(last.Reach(5 * kSecond), 5 * kSecond);
  EXPECT_EQ(last.Reach(20 * kSecond), 10 * kSecond);
  EXPECT_EQ(last.Reach(kDay), kDay);
  EXPECT_EQ(none.Reach(20 * kSecond), 20 * kSecond);
}

// A gate on a clock that the test moves.
class GateRun : store::RowSink {
 public:
  explicit GateRun(const RecordConfig& config) : run_(*this, {.gate_moves = true}, "host") {
    run_.clock.Add({1, kSecond, kSomeWallNs});
    gate.emplace(Options{config}, run_);
  }
  ~GateRun() override { gate.reset(); }

  void RunFor(int seconds) {
    for (int tick = 0; tick < 20 * seconds; ++tick) {
      const int64_t now_ns = run_.clock.now_ns() + 50 * kMs;
      run_.clock.Add({static_cast<uint64_t>(now_ns), now_ns, kSomeWallNs + now_ns});
      gate->Update();
    }
  }

  std::optional<Gate> gate;
  std::vector<Seen> windows;  // From the run's start.

 private:
  void Write(store::TableId, const void* row, store::Revision revision) override {
    const auto& window = *static_cast<const store::WindowRow*>(row);
    if (!revision.open) windows.push_back({window.start_ns - kSecond, window.end_ns - kSecond});
  }

  RunScope run_;
};

TEST(Gate, DelayAndDurationSayWhenTheCycleRuns) {
  GateRun run({.delay_ns = 30 * kSecond, .duration_ns = 60 * kSecond, .duty_percent = 20});
  run.RunFor(200);
  EXPECT_NEAR(run.windows.size(), 10, 1);
  EXPECT_GE(run.windows.front().start_ns, 30 * kSecond);
  EXPECT_LE(run.windows.back().end_ns, 90 * kSecond);
}

TEST(Gate, AToggleStartsAndStopsTheCycle) {
  GateRun run({.paused = true, .duty_percent = 20});
  run.RunFor(30);
  EXPECT_EQ(run.gate->counter(), 0);
  run.gate->Toggle();
  run.RunFor(30);
  run.gate->Toggle();
  const size_t windows = run.windows.size();
  EXPECT_NEAR(windows, 5, 1);
  run.RunFor(30);
  EXPECT_EQ(run.gate->counter(), 2 * windows);
}

TEST(Gate, AFullDutyIsOneWindowAndAJoinedJobIgnoresTheDuration) {
  GateRun run({.pid = 1, .duration_ns = kSecond, .duty_percent = 100});
  run.RunFor(30);
  run.gate->Finish();
  ASSERT_EQ(run.windows.size(), 1);
  EXPECT_EQ(run.windows[0].length_ns(), 30 * kSecond);
}

TEST(Gate, ARunThatEndsBeforeItsFirstWindowSaysThatNothingWasObserved) {
  GateRun run({.paused = true, .duty_percent = 1});
  run.gate->Finish();
  ASSERT_EQ(run.windows.size(), 1);
  EXPECT_EQ(run.windows[0].length_ns(), 0);
}

}  // namespace
}  // namespace wg::record
