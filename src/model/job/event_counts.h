// About how many events come before a time, from the list of chunks alone. A chunk's rows are taken
// to be spread evenly over its span, which is close enough to cut a trace into parts of one size.
#pragma once

#include <cstdint>
#include <vector>

#include "model/selection.h"

namespace wg::model {

class EventCounts {
 public:
  // Counts the tables that a model holds. To apply a filter by process it has to read them.
  explicit EventCounts(const Selection& selection);

  int64_t total() const { return points_.empty() ? 0 : points_.back().events; }
  int64_t Before(int64_t time_ns) const;
  // The inverse: -kNever for no events, and kNever for all.
  int64_t TimeAt(int64_t events) const;

 private:
  struct Point {
    int64_t time_ns;
    int64_t events;
  };

  std::vector<Point> points_;  // Joined by straight lines.
};

}  // namespace wg::model
