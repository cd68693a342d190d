#pragma once

#include <cstdint>
#include <vector>

#include "os/clock.h"

namespace wg::record {

// Turns the probes' ticks into the trace's nanoseconds. The map is continuous, rising, and never
// changes for the recent past, so durations and order survive it. It follows the real clock by
// bending: an error is worked off over the next moments rather than stepped over.
class TickClock {
 public:
  void Add(const os::ClockReading& reading);

  // Needs two readings. Ticks that are not Plausible give the nearest time that is.
  int64_t ToNs(uint64_t ticks) const;
  bool Plausible(uint64_t ticks) const { return Plausible(Unclamped(ticks)); }
  // Within a second of the time that we have been recording.
  bool Plausible(int64_t time_ns) const {
    return time_ns >= start_ns_ - os::kSecondNs && time_ns <= now_ns_ + os::kSecondNs;
  }

  int64_t start_ns() const { return start_ns_; }
  int64_t now_ns() const { return now_ns_; }
  int64_t wall_ns() const { return wall_ns_; }  // At the latest reading.
  size_t knots() const { return knots_.size(); }

 private:
  struct Knot {
    uint64_t ticks;
    int64_t time_ns;
    double ns_per_tick;
  };

  int64_t Unclamped(uint64_t ticks) const;
  void ThinOldKnots();

  std::vector<Knot> knots_;
  os::ClockReading base_;  // The rate is measured from here.
  int64_t start_ns_ = 0;
  int64_t now_ns_ = 0;
  int64_t wall_ns_ = 0;
  int64_t straighten_at_ns_ = 0;
};

}  // namespace wg::record
