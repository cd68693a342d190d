// When each device was busy, and why it was not.
#include <fmt/core.h>

#include "analysis/explain/idle_intervals.h"
#include "analysis/timeline/stages.h"
#include "analysis/units.h"

namespace wg::analysis::timeline {
namespace {

std::vector<Track> GapsWithCauses(const Timeline& timeline, const BuildOptions& options) {
  struct Device {
    TrackFiller filler;
    std::map<Track::Gap, uint64_t> places;
  };
  const auto arena = std::make_shared<Arena>(options.memory_bytes);
  std::map<int64_t, Device> devices;
  ForEachIdleInterval(timeline.trace(), [&](const IdleInterval& gap) {
    options.check();
    if (!devices.contains(gap.device)) {
      devices.emplace(gap.device, Device{{{TrackKind::kIdle, gap.device}, arena}});
    }
    auto& [filler, places] = devices.at(gap.device);
    const auto place =
        places.try_emplace({std::string(gap.cause), std::string(gap.where)}, places.size()).first;
    filler.Add({gap.start_ns - timeline.origin_ns(), gap.end_ns - timeline.origin_ns(),
                Label(EventKind::kIdle, place->second)});
    return true;
  });
  std::vector<Track> tracks;
  for (auto& [number, device] : devices) {
    Track& track = tracks.emplace_back(device.filler.Finish());
    track.gaps.resize(device.places.size());
    for (const auto& [gap, place] : device.places) track.gaps[place] = gap;
  }
  return tracks;
}

std::vector<Track> BareGaps(const Timeline& timeline, const BuildOptions& options) {
  const auto arena = std::make_shared<Arena>(options.memory_bytes);
  std::vector<Track> tracks;
  for (const auto& busy : timeline.tracks()) {
    if (busy->key.kind != TrackKind::kBusy) continue;
    options.check();
    const Lane& lane = busy->collapsed();
    TrackFiller filler({TrackKind::kIdle, busy->key.device}, arena);
    bool any = false;
    for (size_t i = 1; i < lane.size(); ++i) {
      const Event gap{lane[i - 1].end_ns, lane[i].start_ns, Label(EventKind::kIdle, 0)};
      if (gap.duration_ns() == 0) continue;
      filler.Add(gap);
      any = true;
    }
    if (any) tracks.emplace_back(filler.Finish()).gaps = {{"unknown", ""}};
  }
  return tracks;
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

std::vector<Track> IdleTracks(Timeline& timeline, const BuildOptions& options) {
  uint64_t events = 0;
  for (const EventTable& table : EventTables()) events += timeline.trace().RowCount(table.table);
  if (events <= options.most_explained_events) return GapsWithCauses(timeline, options);
  timeline.notes.push_back(
      fmt::format("idle gaps have no causes here, as the trace has over {} events. `warpglass "
                  "report --view gaps` finds them.",
                  FormatCount(static_cast<int64_t>(options.most_explained_events))));
  return BareGaps(timeline, options);
}

}  // namespace wg::analysis::timeline
