#include "analysis/timeline/lane.h"

namespace wg::analysis::timeline {

LaneSummary LaneSummary::Of(std::span<const Event> events) {
  LaneSummary summary{events.front().start_ns};
  for (const Event& event : events) {
    const int64_t ns = event.duration_ns();
    summary.Append({event.start_ns, event.end_ns, ns, ns, event.label});
  }
  return summary;
}

void LaneSummary::Append(const LaneSummary& later) {
  end_ns = later.end_ns;
  busy_ns += later.busy_ns;
  longest_label = later.longest_ns > longest_ns ? later.longest_label : longest_label;
  longest_ns = std::max(longest_ns, later.longest_ns);
}

int64_t BusyWithin(const Lane& lane, int64_t from_ns, int64_t to_ns) {
  Lane::Reader reader(lane);
  int64_t busy_ns = 0;
  reader.Walk(
      reader.Within(from_ns, to_ns),
      [&](const LaneSummary& node, size_t /*count*/) {
        const bool inside = node.start_ns >= from_ns && node.end_ns <= to_ns;
        busy_ns += inside ? node.busy_ns : 0;
        return inside;
      },
      [&](std::span<const Event> events) {
        for (const Event& event : events) {
          busy_ns += std::min(event.end_ns, to_ns) - std::max(event.start_ns, from_ns);
        }
      });
  return busy_ns;
}

Lane Union(std::span<const Lane* const> lanes, const Lane& earlier, int64_t from_ns,
           const std::shared_ptr<PieceFile>& pieces, std::optional<uint64_t> label,
           const std::function<void(int64_t time_ns)>& on_progress) {
  constexpr size_t kEventsBetweenReports = 1 << 16;
  struct Cursor {
    Event event;
    Lane::Reader* lane;
    size_t place;
  };
  constexpr auto kLater = [](const Cursor& left, const Cursor& right) {
    return Precedes(right.event, left.event);
  };
  // The last stretch that began before `from_ns` is taken up again, as it may now end elsewhere.
  Lane::Reader old(earlier);
  const size_t begun = old.CountBefore(from_ns);
  Event stretch{-1, -1, 0};
  if (begun > 0) stretch = {old[begun - 1].start_ns, old[begun - 1].start_ns, old[begun - 1].label};
  Lane::Builder merged(pieces, earlier, begun > 0 ? begun - 1 : 0);

  std::vector<Lane::Reader> readers;
  readers.reserve(lanes.size());
  std::vector<Cursor> heap;
  for (const Lane* lane : lanes) {
    Lane::Reader& reader = readers.emplace_back(*lane);
    const size_t place = begun > 0 ? reader.CountBefore(from_ns) : 0;
    if (place > 0) stretch.end_ns = std::max(stretch.end_ns, reader[place - 1].end_ns);
    if (place < reader.size()) heap.push_back({reader[place], &reader, place});
  }
  std::ranges::make_heap(heap, kLater);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, kLater);
    Cursor cursor = heap.back();
    heap.pop_back();
    // One lane mostly has a long turn, which need not go through the heap.
    do {
      if (cursor.event.start_ns < stretch.end_ns) {
        stretch.end_ns = std::max(stretch.end_ns, cursor.event.end_ns);
      } else {
        if (stretch.start_ns >= 0) merged.Add(stretch);
        stretch = cursor.event;
        stretch.label = label.value_or(stretch.label);
      }
      if (++cursor.place == cursor.lane->size()) break;
      cursor.event = (*cursor.lane)[cursor.place];
      if (cursor.place % kEventsBetweenReports == 0 && on_progress) on_progress(stretch.start_ns);
    } while (heap.empty() || !kLater(cursor, heap.front()));
    if (cursor.place < cursor.lane->size()) {
      heap.push_back(cursor);
      std::ranges::push_heap(heap, kLater);
    }
  }
  if (stretch.start_ns >= 0) merged.Add(stretch);
  return merged.Finish();
}

}  // namespace wg::analysis::timeline
