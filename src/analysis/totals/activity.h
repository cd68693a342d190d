// How much work a device, stream or process had, and for how long it was busy.
#pragma once

#include <cstdint>
#include <map>

#include "analysis/table/table.h"
#include "base/key_map.h"
#include "model/interval_union.h"
#include "model/observed_time.h"
#include "model/work.h"

namespace wg::analysis {

struct Activity {
  IntervalUnion busy;
  int64_t kernels = 0;
  int64_t copies = 0;
  int64_t memsets = 0;
  int64_t graphs = 0;
  int64_t untimed = 0;  // Of all those.
  // With no work to be seen: within the span, and in the rest of the run. Only ActivityBy sets
  // them.
  int64_t unobserved_ns = 0;
  int64_t unobserved_outside_ns = 0;

  void Add(store::TableId table, int64_t start_ns, int64_t end_ns, int64_t count) {
    (table == store::TableId::kernels   ? kernels
     : table == store::TableId::copies  ? copies
     : table == store::TableId::memsets ? memsets
                                        : graphs) += count;
    if (Elapsed(start_ns, end_ns) == kNull) {
      untimed += count;
    } else {
      busy.Add(start_ns, end_ns);
    }
  }

  // Both are null if no work was timed.
  int64_t span_ns() const { return busy.span().length_ns(); }
  int64_t busy_ns() const { return busy.span().empty() ? kNull : busy.covered_ns(); }
  int64_t unobserved_in_run_ns() const { return unobserved_ns + unobserved_outside_ns; }
  double busy_share() const {
    return busy.span().empty() ? store::kNullReal : Ratio(busy_ns(), span_ns() - unobserved_ns);
  }
};

// Finds the unobserved time around each piece of work, by what holds for that work's process.
class UnobservedGaps {
 public:
  UnobservedGaps(const Selection& selection, const ObservedTime& observed);

  // Call it in order of the works' starts, before each is added to its activity.
  void Before(int64_t process, int64_t start_ns, Activity& activity);
  void Finish();

 private:
  TimeSpan run_;
  const ObservedTime& observed_;
  std::map<Activity*, int64_t> last_processes_;
};

// The part of `work` that lies within `window`, which it must overlap.
inline TimeSpan Clipped(const Work& work, const TimeSpan& window) {
  if (work.duration_ns() == kNull) return {kNull, kNull};
  return {std::max(work.start_ns, window.start_ns), std::min(work.end_ns, window.end_ns)};
}

// Work of no length and no count at the ends of a window, which stands for work beyond them.
struct WindowEdges {
  std::vector<Work> at_start, at_end;
};

// By `key_of(work)`, which gives a Key. Exact, and clipped to the selection's window.
template <class KeyOf>
auto ActivityBy(const Selection& selection, const ObservedTime& observed, KeyOf key_of,
                const WindowEdges& edges = {}) {
  std::map<std::invoke_result_t<KeyOf, const Work&>, Activity> activities;
  auto last = activities.end();
  const TimeSpan window = selection.window();
  UnobservedGaps gaps(selection, observed);
  const auto add = [&](const Work& work) {
    const auto key = key_of(work);
    if (last == activities.end() || !KeyEqual()(last->first, key)) {
      last = activities.try_emplace(key).first;
    }
    if (work.on_host) {
      last->second.copies += work.count;
      return;
    }
    const TimeSpan clipped = Clipped(work, window);
    if (!observed.complete()) gaps.Before(work.process, clipped.start_ns, last->second);
    last->second.Add(work.table, clipped.start_ns, clipped.end_ns, work.count);
  };
  std::ranges::for_each(edges.at_start, add);
  WorkInOrder(selection, &Work::start_ns, -kNever, HostCopies::kIncluded).ForEach(add);
  std::ranges::for_each(edges.at_end, add);
  gaps.Finish();
  return activities;
}

// If a device's work goes on beyond an end of the window, its span reaches that end.
std::map<Key<1>, Activity> ActivityByDevice(const Selection& selection,
                                            const ObservedTime& observed);

// Of the whole run, as a mean over the devices.
int64_t MeanUnobservedNs(const std::map<Key<1>, Activity>& devices);

// The devices view, for a caller that has ActivityByDevice already.
Table DevicesTable(const Selection& selection, std::map<Key<1>, Activity> activities);

}  // namespace wg::analysis
