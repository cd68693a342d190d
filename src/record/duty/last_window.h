// With `--duty`, the last stretch of a run may hold no window. So the flight recorder reaches back
// to the start of the latest one that has ended.
#pragma once

#include <algorithm>
#include <cstdint>

#include "record/duty/schedule.h"
#include "store/schema.h"

namespace wg::record {

class LastWindow {
 public:
  explicit LastWindow(double duty_percent) {
    if (duty_percent <= 0 || duty_percent >= 100) return;
    const DutySchedule schedule(duty_percent);
    farthest_ns_ = 3 * schedule.PeriodNs(schedule.top_level());
  }

  void Note(store::TableId table, const void* row) {
    if (table != store::TableId::windows) return;
    const auto& window = *static_cast<const store::WindowRow*>(row);
    // The end of the run may leave only a stub of one.
    if (window.process == store::kNull &&
        window.end_ns >= window.start_ns + DutySchedule::kShortestWindowNs / 2) {
      start_ns_ = window.start_ns;
    }
  }

  // Where a stretch that would begin at `from_ns` has to begin. A cycle that is paused for long
  // holds nothing back, since the disk must stay bounded.
  int64_t Reach(int64_t from_ns) const {
    return start_ns_ >= from_ns - farthest_ns_ ? std::min(from_ns, start_ns_) : from_ns;
  }

 private:
  int64_t farthest_ns_ = 0;
  int64_t start_ns_ = store::kMaxTimeNs;
};

}  // namespace wg::record
