#include "model/job/event_counts.h"

#include <algorithm>
#include <cmath>

namespace wg::model {
namespace {

// The y that belongs to `x` on the line through two points.
int64_t Interpolated(int64_t x, int64_t x0, int64_t y0, int64_t x1, int64_t y1) {
  return Clamped(y0 + (WideSum{y1} - y0) * (WideSum{x} - x0) / (WideSum{x1} - x0));
}

}  // namespace

EventCounts::EventCounts(const Selection& selection) {
  using enum store::TableId;
  struct Change {
    int64_t time_ns;
    long double events_per_ns;
    int chunks;
  };
  std::vector<Change> changes;
  store::ChunkReader reader(selection.trace());
  for (const auto table :
       {api_calls, kernels, copies, memsets, graphs, syncs, ranges, cpu_samples}) {
    for (const store::Chunk* chunk : selection.Chunks(table)) {
      if (chunk->min_ns > chunk->max_ns) continue;
      const TimeSpan all{chunk->min_ns, chunk->max_ns + 1};
      const TimeSpan selected = all.ClippedTo(selection.window());
      if (selected.length_ns() <= 0) continue;
      size_t rows = chunk->rows;
      if ((selection.kinds() & kByProcess) != 0) {
        selection.Without(kByTime).Load(reader, *chunk, 0);
        rows = reader.size();
      }
      const long double rate = static_cast<long double>(rows) / all.length_ns();
      changes.push_back({selected.start_ns, rate, 1});
      changes.push_back({selected.end_ns, -rate, -1});
    }
  }
  std::ranges::sort(changes, {}, &Change::time_ns);
  long double events = 0, rate = 0;
  int open_chunks = 0;
  for (const Change& change : changes) {
    if (open_chunks > 0) events += rate * Elapsed(points_.back().time_ns, change.time_ns);
    points_.push_back({change.time_ns, std::llround(events)});
    open_chunks += change.chunks;
    rate = open_chunks > 0 ? std::max(rate + change.events_per_ns, 0.0L) : 0;
  }
}

int64_t EventCounts::Before(int64_t time_ns) const {
  const auto next = std::ranges::upper_bound(points_, time_ns, {}, &Point::time_ns);
  if (next == points_.begin()) return 0;
  if (next == points_.end()) return total();
  return Interpolated(time_ns, next[-1].time_ns, next[-1].events, next->time_ns, next->events);
}

int64_t EventCounts::TimeAt(int64_t events) const {
  if (events <= 0) return -kNever;
  if (events >= total()) return kNever;
  const auto next = std::ranges::lower_bound(points_, events, {}, &Point::events);
  return Interpolated(events, next[-1].events, next[-1].time_ns, next->events, next->time_ns);
}

}  // namespace wg::model
