// When capture was on, and what its edges cut. ObservedTime says how much was seen; this says which
// steps, ranges and collectives were seen only in part.
#pragma once

#include <cstdint>
#include <map>

#include "model/observed_time.h"

namespace wg::model {

class CaptureWindows {
 public:
  explicit CaptureWindows(const store::Trace& trace);

  // Whether the recorder chose them, by a clock or a signal. They then begin and end anywhere in a
  // step. Those that the program chose hold what it meant them to, and cut nothing.
  bool cut_anywhere() const { return count_ > 0; }
  // These two are of the recorder's windows, within the run.
  int64_t count() const { return count_; }
  int64_t total_ns() const { return total_ns_; }

  // When that process was not captured. Empty unless the windows cut anywhere.
  const TimeSpans& OffIn(int64_t process) const;
  // Whether launches that the process made in `span` may be missing.
  bool Cuts(int64_t process, TimeSpan span) const;
  // Whether Warpglass started the command, and captured all of it up to then. It also holds if
  // the windows cut nothing.
  bool SeesStartUntil(int64_t time_ns) const { return time_ns < first_gap_ns_; }

 private:
  std::map<int64_t, TimeSpans> off_;  // Under null, for the processes with no windows of their own.
  int64_t count_ = 0, total_ns_ = 0;
  int64_t first_gap_ns_ = kNever;
};

}  // namespace wg::model
