#pragma once

#include <cstdint>
#include <vector>

#include "base/key_map.h"
#include "model/numbers.h"
#include "store/trace.h"

namespace wg::model {

// Stands for every thread of a process, in a range that another thread closed.
inline constexpr int64_t kAnyThread = kNever;

inline int64_t ThreadCoveredBy(const store::RangeRow& range) {
  return range.end_thread == kNull || range.end_thread == range.thread ? range.thread : kAnyThread;
}

// When each thread was inside some chosen ranges.
class RangeCover {
 public:
  RangeCover() = default;
  // `chosen` is by the id of a range's name.
  RangeCover(const store::Trace& trace, const std::vector<bool>& chosen);

  bool Covers(int64_t process, int64_t thread, int64_t time_ns) const {
    return CoversOn({process, thread}, time_ns) || CoversOn({process, kAnyThread}, time_ns);
  }
  bool empty() const { return spans_.empty(); }

 private:
  bool CoversOn(const Key<2>& thread, int64_t time_ns) const;

  // In order of their starts. Each end is the latest so far.
  KeyMap<2, std::vector<TimeSpan>> spans_;
};

}  // namespace wg::model
