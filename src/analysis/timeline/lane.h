// One row of a timeline.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "analysis/timeline/event_tree.h"

namespace wg::analysis::timeline {

struct LaneSummary {
  static LaneSummary Of(std::span<const Event> events);
  void Append(const LaneSummary& later);

  int64_t start_ns = 0;
  int64_t end_ns = 0;
  int64_t busy_ns = 0;
  int64_t longest_ns = -1;
  uint64_t longest_label = 0;  // Of the first of the longest.
};
using Lane = EventTree<LaneSummary>;

// The time that the lane's events cover.
int64_t BusyWithin(const Lane& lane, int64_t from_ns, int64_t to_ns);

// The stretches that any of the lanes cover. Each has `label`, or else that of its first event.
// `earlier` is their union from when only the events that start before `from_ns` were as they are
// now. It may be empty. `on_progress` is told now and then what time has been reached.
Lane Union(std::span<const Lane* const> lanes, const Lane& earlier, int64_t from_ns,
           const std::shared_ptr<PieceFile>& pieces, std::optional<uint64_t> label = {},
           const std::function<void(int64_t time_ns)>& on_progress = {});

}  // namespace wg::analysis::timeline
