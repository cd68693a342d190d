// Where the windows of `--duty` lie. It is a function of the wall clock and the share alone, so
// recorders on different hosts agree without talking, whenever they were started.
//
// The windows' starts follow a random walk around an even beat. Their distances thus stay close to
// the mean, which keeps the share true over a short run, while their phase wanders over any period
// that the program may have.
#pragma once

#include <cstdint>

#include "os/clock.h"

namespace wg::record {

class DutySchedule {
 public:
  // Attaching to CUDA and leaving it cost tens of milliseconds for each window.
  static constexpr int64_t kShortestWindowNs = 1200 * os::kMillisecondNs;
  static constexpr int64_t kShortestMeanGapNs = 1500 * os::kMillisecondNs;
  static constexpr int64_t kLongestWindowNs = 80 * os::kSecondNs;

  // `percent` is above 0 and below 100.
  explicit DutySchedule(double percent);

  // A level's windows are twice as long as those of the level below, and begin with every second
  // one of them. So hosts at different levels still share moments.
  int top_level() const { return top_level_; }
  int64_t WindowNs(int level) const { return window_ns_ << level; }
  // The mean time from one window's start to the next.
  int64_t PeriodNs(int level) const { return period_ns_ << level; }
  // The start of the first window that begins at `wall_ns` or later.
  int64_t NextStartNs(int64_t wall_ns, int level) const;

 private:
  int64_t StartNs(int64_t window) const;

  int64_t window_ns_, period_ns_;
  int top_level_ = 0;
};

}  // namespace wg::record
