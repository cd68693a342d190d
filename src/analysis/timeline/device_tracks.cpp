// When each device was busy, and why it was not.
#include <fmt/core.h>

#include <tuple>

#include "analysis/timeline/stages.h"
#include "base/error.h"
#include "model/job/idle_intervals.h"

namespace wg::analysis::timeline {
namespace {

// Takes the gaps from a device's busy lane, and their causes from intervals that come in order.
class GapFiller {
 public:
  GapFiller(const Track& busy, const std::shared_ptr<Arena>& arena)
      : busy_(busy.collapsed()), filler_({TrackKind::kIdle, busy.key.device}, arena) {}

  // Of the last work to begin before that time.
  int64_t LastStartBefore(int64_t time_ns) const {
    const size_t count = busy_.CountBefore(time_ns);
    return count == 0 || count == busy_.size() ? time_ns : busy_[count - 1].start_ns;
  }

  void Explain(int64_t start_ns, int64_t end_ns, std::string_view cause, std::string_view where) {
    FillUpTo(start_ns, kUnknown, "");
    FillUpTo(end_ns, cause, where);
  }

  void Finish(std::vector<Track>& tracks) {
    FillUpTo(kNever, kUnknown, "");
    if (places_.empty()) return;
    Track& track = tracks.emplace_back(filler_.Finish());
    track.gaps.resize(places_.size());
    for (const auto& [gap, place] : places_) {
      track.gaps[place] = {std::get<0>(gap), std::get<1>(gap)};
    }
  }

 private:
  static constexpr std::string_view kUnknown = "unknown";

  void FillUpTo(int64_t time_ns, std::string_view cause, std::string_view where) {
    for (; next_ < busy_.size() && filled_ns_ < time_ns; ++next_) {
      const int64_t start_ns = std::max(filled_ns_, busy_[next_ - 1].end_ns);
      const int64_t end_ns = busy_[next_].start_ns;
      filled_ns_ = std::min(end_ns, time_ns);
      if (start_ns < filled_ns_) filler_.Add({start_ns, filled_ns_, LabelOf(cause, where)});
      if (end_ns > time_ns) break;
    }
  }

  uint64_t LabelOf(std::string_view cause, std::string_view where) {
    auto found = places_.find(std::tuple(cause, where));
    if (found == places_.end()) {
      found = places_.emplace(std::tuple(cause, where), places_.size()).first;
    }
    return Label(EventKind::kIdle, found->second);
  }

  const Lane& busy_;
  TrackFiller filler_;
  size_t next_ = 1;  // The work that ends the present gap.
  int64_t filled_ns_ = 0;
  std::map<std::tuple<std::string, std::string>, uint64_t, std::less<>> places_;
};

// Times that cut the trace into stretches of about so many events.
std::vector<int64_t> Cuts(const Timeline& timeline, uint64_t events) {
  std::vector<const store::Chunk*> chunks;
  for (const EventTable& table : EventTables()) {
    for (const store::Chunk& chunk : timeline.trace().chunks(table.table)) {
      if (chunk.min_ns <= chunk.max_ns) chunks.push_back(&chunk);
    }
  }
  std::ranges::sort(chunks, {}, &store::Chunk::max_ns);
  std::vector<int64_t> cuts{0};
  uint64_t rows = 0;
  for (const store::Chunk* chunk : chunks) {
    const int64_t end_ns = chunk->max_ns - timeline.origin_ns();
    rows += chunk->rows;
    if (rows < events || end_ns == cuts.back()) continue;
    cuts.push_back(end_ns);
    rows = 0;
  }
  if (cuts.back() < timeline.duration_ns()) cuts.push_back(timeline.duration_ns());
  return cuts;
}

}  // namespace

std::vector<Track> BusyTracks(const Timeline& timeline, const BuildOptions& options) {
  std::map<int64_t, std::vector<const Lane*>> streams;
  for (const auto& track : timeline.tracks()) {
    if (track->key.kind != TrackKind::kStream || track->key.device == kNull) continue;
    streams[track->key.device].push_back(&track->collapsed());
  }
  const auto arena = std::make_shared<Arena>(options.memory_bytes);
  std::vector<Track> tracks;
  for (const auto& [device, lanes] : streams) {
    options.check();
    tracks.push_back({.key = {TrackKind::kBusy, device}, .arena = arena});
    tracks.back().rows.push_back(Union(lanes, *arena, Label(EventKind::kBusy, 0)));
  }
  return tracks;
}

// Finding causes holds every event in memory, so a long trace is taken a stretch at a time. Each
// reaches back into the one before, for the gap that spans the cut and the calls behind its work.
std::vector<Track> IdleTracks(Timeline& timeline, const BuildOptions& options) {
  const auto arena = std::make_shared<Arena>(options.memory_bytes);
  std::map<int64_t, GapFiller> devices;
  for (const auto& track : timeline.tracks()) {
    if (track->key.kind == TrackKind::kBusy) devices.try_emplace(track->key.device, *track, arena);
  }
  if (devices.empty()) return {};
  const auto explain = [&](const IdleInterval& gap) {
    options.check();
    if (const auto device = devices.find(gap.device); device != devices.end()) {
      device->second.Explain(gap.start_ns - timeline.origin_ns(), gap.end_ns - timeline.origin_ns(),
                             gap.cause, gap.where);
    }
    return true;
  };
  const std::vector<int64_t> cuts = Cuts(timeline, options.explained_together);
  try {
    for (size_t i = 0; i + 1 < cuts.size(); ++i) {
      Filter stretch{.to_ns = i + 2 < cuts.size() ? cuts[i + 1] : kNull};
      if (i > 0) {
        int64_t from_ns = cuts[i];
        for (const auto& [number, device] : devices) {
          from_ns = std::min(from_ns, device.LastStartBefore(cuts[i]));
        }
        stretch.from_ns = std::max(from_ns, cuts[i - 1]) - (cuts[i] - cuts[i - 1]) / 8;
      }
      ForEachIdleInterval({timeline.trace(), stretch}, explain);
    }
  } catch (const Error& error) {
    timeline.notes.push_back(fmt::format("some idle gaps have no cause: {}", error.what()));
  }
  options.check();
  std::vector<Track> tracks;
  for (auto& [number, device] : devices) device.Finish(tracks);
  return tracks;
}

}  // namespace wg::analysis::timeline
