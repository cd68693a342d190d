#include "analysis/timeline/track.h"

#include <array>

#include "base/error.h"
#include "store/format.h"

namespace wg::analysis::timeline {
namespace {

constexpr std::array<std::string_view, 15> kEventKinds{
    "kernel", "copy",      "memset",   "graph", "call",      "range", "operator", "python",
    "mark",   "migration", "overhead", "cpu",   "gpu_range", "idle",  "busy"};
constexpr std::array<std::string_view, 11> kTrackKinds{
    "busy",   "idle",  "series", "gpu_ranges", "stream",   "migrations",
    "ranges", "calls", "cpu",    "marks",      "overheads"};

}  // namespace

std::string_view NameOf(EventKind kind) { return kEventKinds.at(static_cast<size_t>(kind)); }
std::string_view NameOf(TrackKind kind) { return kTrackKinds.at(static_cast<size_t>(kind)); }

EventKind EventKindNamed(std::string_view name) {
  std::string known;
  for (size_t i = 0; i < kEventKinds.size(); ++i) {
    if (kEventKinds[i] == name) return static_cast<EventKind>(i);
    known.append(i == 0 ? "" : ", ").append(kEventKinds[i]);
  }
  throw UsageError("there is no kind of event '{}'.\n  There are {}.", name, known);
}

size_t Track::events() const {
  size_t count = series.size();
  for (const Lane& row : rows) count += row.size();
  return count;
}

std::string Track::Id() const {
  std::string id(NameOf(key.kind));
  for (const int64_t part : {key.device, key.process, key.within}) {
    id += part == kNull ? "._" : fmt::format(".{}", part);
  }
  if (key.kind != TrackKind::kSeries) return id;
  return fmt::format("{}.{:08x}", id, store::Checksum(source + '\n' + unit + '\n' + name));
}

bool TrackFiller::AddRow() {
  if (ends_.size() == kMaxRows) {
    ++track_.hidden;
    return false;
  }
  ends_.emplace_back();
  track_.rows.emplace_back();
  return true;
}

Track TrackFiller::Finish() {
  std::vector<const Lane*> lanes;
  for (Lane& row : track_.rows) {
    row.Finish(*track_.arena);
    lanes.push_back(&row);
  }
  track_.arena->Flush();
  if (crossed_) track_.merged = Union(lanes, *track_.arena);
  return std::move(track_);
}

Lane Union(std::span<const Lane* const> lanes, Arena& arena, std::optional<uint64_t> label) {
  struct Cursor {
    Event event;
    const Lane* lane;
    size_t place;
  };
  constexpr auto kLater = [](const Cursor& left, const Cursor& right) {
    return Precedes(right.event, left.event);
  };
  std::vector<Cursor> heap;
  for (const Lane* lane : lanes) {
    if (lane->size() > 0) heap.push_back({(*lane)[0], lane, 0});
  }
  std::ranges::make_heap(heap, kLater);
  Lane merged;
  Event stretch{-1, -1, 0};
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, kLater);
    Cursor cursor = heap.back();
    heap.pop_back();
    // One lane mostly has a long turn, which need not go through the heap.
    do {
      if (cursor.event.start_ns < stretch.end_ns) {
        stretch.end_ns = std::max(stretch.end_ns, cursor.event.end_ns);
      } else {
        if (stretch.start_ns >= 0) merged.Add(stretch, arena);
        stretch = cursor.event;
        stretch.label = label.value_or(stretch.label);
      }
      if (++cursor.place == cursor.lane->size()) break;
      cursor.event = (*cursor.lane)[cursor.place];
    } while (heap.empty() || !kLater(cursor, heap.front()));
    if (cursor.place < cursor.lane->size()) {
      heap.push_back(cursor);
      std::ranges::push_heap(heap, kLater);
    }
  }
  if (stretch.start_ns >= 0) merged.Add(stretch, arena);
  merged.Finish(arena);
  arena.Flush();
  return merged;
}

}  // namespace wg::analysis::timeline
