// Who uses each device, and whether its work goes on beyond a filter's span of time.
#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "model/selection.h"

namespace wg::model {

// The processes that have selected work on each device.
std::map<int64_t, std::set<int64_t>> ProcessesByDevice(const Selection& selection);

// A device with work on both sides of a time is idle in between, though the filter hides that work.
struct WorkBesideSpan {
  bool has_earlier = false;  // Some starts before the span does.
  // Of the first work that starts once the span has ended. Null if there is none.
  int64_t next_start_ns = kNull;
  int64_t next_process = kNull;
};

// By device. Empty if the selection has no span.
std::map<int64_t, WorkBesideSpan> WorkBeside(const Selection& selection);

}  // namespace wg::model
