// How much work a device, stream or process had, and for how long it was busy.
#pragma once

#include <cstdint>
#include <map>

#include "analysis/interval_union.h"
#include "analysis/key_map.h"
#include "analysis/table.h"
#include "analysis/work.h"

namespace wg::analysis {

struct Activity {
  IntervalUnion busy;
  int64_t kernels = 0;
  int64_t copies = 0;
  int64_t memsets = 0;
  int64_t graphs = 0;
  int64_t untimed = 0;  // Of all those.

  void Add(store::TableId table, int64_t start_ns, int64_t end_ns) {
    ++(table == store::TableId::kernels   ? kernels
       : table == store::TableId::copies  ? copies
       : table == store::TableId::memsets ? memsets
                                          : graphs);
    if (Elapsed(start_ns, end_ns) == kNull) {
      ++untimed;
    } else {
      busy.Add(start_ns, end_ns);
    }
  }

  // Both are null if no work was timed.
  int64_t span_ns() const { return busy.span().length_ns(); }
  int64_t busy_ns() const { return busy.span().empty() ? kNull : busy.covered_ns(); }
};

// The part of `work` that lies within `window`, which it must overlap.
inline TimeSpan Clipped(const Work& work, const TimeSpan& window) {
  if (work.duration_ns() == kNull) return {kNull, kNull};
  return {std::max(work.start_ns, window.start_ns), std::min(work.end_ns, window.end_ns)};
}

// By `key_of(work)`, which gives a Key. Exact, and clipped to the selection's window.
template <class KeyOf>
auto ActivityBy(const Selection& selection, KeyOf key_of) {
  std::map<std::invoke_result_t<KeyOf, const Work&>, Activity> activities;
  auto last = activities.end();
  const TimeSpan window = selection.window();
  WorkInOrder(selection, &Work::start_ns).ForEach([&](const Work& work) {
    const auto key = key_of(work);
    if (last == activities.end() || !KeyEqual()(last->first, key)) {
      last = activities.try_emplace(key).first;
    }
    const TimeSpan clipped = Clipped(work, window);
    last->second.Add(work.table, clipped.start_ns, clipped.end_ns);
  });
  return activities;
}

inline std::map<Key<1>, Activity> ActivityByDevice(const Selection& selection) {
  return ActivityBy(selection, [](const Work& work) { return Key<1>{work.device}; });
}

// The devices view, for a caller that has ActivityByDevice already.
Table DevicesTable(const Selection& selection, std::map<Key<1>, Activity> activities);

}  // namespace wg::analysis
