// The one place that says what was observed. GPU work cannot be seen while capture is off, while
// another profiler holds CUPTI, or where its records were lost. A GPU that shows no work in such a
// time is neither busy nor idle, so no share counts that time.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "model/numbers.h"
#include "model/selection.h"

namespace wg::model {

class TimeSpans {
 public:
  TimeSpans() = default;
  // In any order; they may overlap.
  explicit TimeSpans(std::vector<TimeSpan> spans);

  bool empty() const { return spans_.empty(); }
  // Sorted, and not overlapping.
  const std::vector<TimeSpan>& all() const { return spans_; }
  // Those that share some time with `span`, whole.
  std::span<const TimeSpan> Touching(TimeSpan span) const;
  // How much of `span` they cover.
  int64_t Within(TimeSpan span) const;

 private:
  std::vector<TimeSpan> spans_;
  std::vector<WideSum> before_ns_;  // For each, the length of all those before it.
};

// The time outside the capture windows: those of one process, and under null those of all.
std::map<int64_t, TimeSpans> CaptureOff(const store::Trace& trace);
// The same with the rows of the `unobserved` table.
std::map<int64_t, TimeSpans> StatedAsUnobserved(const store::Trace& trace);

class ObservedTime {
 public:
  // All of it.
  ObservedTime() = default;
  // Exact for the time in `wanted`. Unless all was observed, it reads the work from then on.
  ObservedTime(const store::Trace& trace, TimeSpan wanted);
  explicit ObservedTime(const Selection& selection)
      : ObservedTime(selection.trace(), selection.window()) {}

  bool complete() const { return missed_.empty(); }
  // When work of this process may be missing from the trace. Besides what the trace states for it,
  // that is:
  // - from the launch of work with no times to the start of the next work that it launched;
  // - when another process could not be seen on one of its devices;
  // - after each such time, until the device had run the work that was launched in it.
  // Null stands for any process of which nothing more is known.
  const TimeSpans& MissedIn(int64_t process) const;
  // How much of the probe's start-up in a process, which took `total_ns`, fell in observed time.
  int64_t OfStartUp(int64_t process, int64_t total_ns) const;

 private:
  std::map<int64_t, TimeSpans> missed_;
  std::map<int64_t, int64_t> process_starts_ns_;
};

}  // namespace wg::model
