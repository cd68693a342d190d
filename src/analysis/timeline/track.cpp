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
  size_t count = series.size;
  for (const Lane& row : rows) count += row.size;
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

TrackFiller::TrackFiller(const Track& earlier, const Resumption& resumption)
    : track_{.key = earlier.key, .merged = earlier.merged},
      resumption_(resumption),
      hidden_(resumption.pieces, earlier.hidden,
              Lane::Reader(earlier.hidden).CountBefore(resumption.from_ns)),
      crossed_(earlier.merged.size > 0) {
  for (const Lane& lane : earlier.rows) {
    Lane::Reader reader(lane);
    const size_t kept = reader.CountBefore(resumption.from_ns);
    if (kept == 0) break;  // The rows below it began later still.
    // Nothing follows an open event in its row, so only the last one can be open.
    const Event last = reader[kept - 1];
    const bool open = IsOpen(last.label);
    rows_.emplace_back(resumption.pieces, lane, open ? kept - 1 : kept);
    ends_.push_back(open ? resumption.end_ns : last.end_ns);
    crossed_ |= ends_.back() > ends_[0];
    if (!open) continue;
    rows_.back().Add({last.start_ns, resumption.end_ns, last.label});
    kept_open_.push_back(last.label);
  }
}

bool TrackFiller::ClaimKeptOpen(uint64_t label) {
  const auto found = std::ranges::find(kept_open_, label);
  if (found == kept_open_.end()) return false;
  kept_open_.erase(found);
  return true;
}

void TrackFiller::AddRow() {
  ends_.emplace_back();
  rows_.emplace_back(resumption_.pieces);
}

Track TrackFiller::Finish() {
  std::vector<const Lane*> lanes;
  lanes.reserve(rows_.size());
  track_.rows.reserve(rows_.size());
  for (Lane::Builder& row : rows_) lanes.push_back(&track_.rows.emplace_back(row.Finish()));
  rows_.clear();
  track_.hidden = hidden_.Finish();
  if (crossed_)
    track_.merged = Union(lanes, track_.merged, resumption_.from_ns, resumption_.pieces);
  return std::move(track_);
}

}  // namespace wg::analysis::timeline
