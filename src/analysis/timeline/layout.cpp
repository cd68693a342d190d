#include "analysis/timeline/layout.h"

#include <fmt/ranges.h>

#include "store/back_ends.h"
#include "store/scan.h"

namespace wg::analysis::timeline {
namespace {

template <class Map>
typename Map::mapped_type Lookup(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type{} : found->second;
}

std::string Numbered(std::string_view noun, int64_t number) {
  return number == kNull ? "" : fmt::format("{} {}", noun, number);
}

std::string Joined(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (const std::string_view part : parts) {
    if (!part.empty()) text.append(text.empty() ? "" : ", ").append(part);
  }
  return text;
}

// By the name that the program gave, and else by number.
Caption Called(std::string_view given, std::string_view noun, int64_t number) {
  if (!given.empty()) return {std::string(given), number == kNull ? "" : std::to_string(number)};
  return {number == kNull ? std::string(noun) : Numbered(noun, number), ""};
}

// "GPU 1 (rank 1)". A group is named in many places, and the rank should be in all of them.
std::string WithRanks(std::string name, const std::set<int64_t>& ranks) {
  constexpr size_t kMostListed = 3;
  if (ranks.empty()) return name;
  if (ranks.size() > kMostListed) return fmt::format("{} ({} ranks)", name, ranks.size());
  return fmt::format("{} (rank{} {})", name, ranks.size() > 1 ? "s" : "", fmt::join(ranks, ", "));
}

}  // namespace

Layout::Layout(const Timeline& timeline) {
  const store::Trace& trace = timeline.trace();
  for (const auto& row : store::ReadAll<store::DeviceRow>(trace)) devices_[row.device] = row;
  for (const auto& row : store::ReadAll<store::ProcessRow>(trace)) processes_[row.process] = row;
  for (const auto& row : store::ReadAll<store::ThreadRow>(trace)) {
    threads_[{row.process, row.thread}] = row.name.view;
  }
  for (const auto& row : store::ReadAll<store::StreamRow>(trace)) {
    streams_[{row.process, row.stream}] = row.name.view;
  }
  for (const auto& track : timeline.tracks()) {
    const TrackKey& key = track->key;
    if (key.process == kNull) continue;
    int64_t& only = only_process_.try_emplace(key.device, key.process).first->second;
    if (only != key.process) only = kNull;
    const int64_t rank = RankOf(*track);
    if (key.device != kNull && rank != kNull) ranks_[key.device].insert(rank);
  }
}

std::string Layout::GroupId(const Track& track) {
  if (track.key.device != kNull) return fmt::format("d{}", track.key.device);
  return track.key.process == kNull ? "p" : fmt::format("p{}", track.key.process);
}

Caption Layout::OfGroup(const Track& track) const {
  if (track.key.device != kNull) {
    const store::DeviceRow device = Lookup(devices_, track.key.device);
    const std::string name =
        Numbered(store::TraitsOf(device.api.view).device_noun, track.key.device);
    return {WithRanks(name, Lookup(ranks_, track.key.device)), std::string(device.name.view)};
  }
  if (track.key.process == kNull) return {"Whole trace", ""};
  const store::ProcessRow process = Lookup(processes_, track.key.process);
  const std::string name = Called(process.name.view, "Process", track.key.process).name;
  // The rank comes first, since a heading cuts a long name off.
  return {process.rank == kNull ? name : fmt::format("Rank {}: {}", process.rank, name),
          Numbered("pid", process.pid)};
}

int64_t Layout::RankOf(const Track& track) const {
  if (track.key.process != kNull) return Lookup(processes_, track.key.process).rank;
  const std::set<int64_t> ranks = Lookup(ranks_, track.key.device);
  return ranks.size() == 1 ? *ranks.begin() : kNull;
}

Caption Layout::OfTrack(const Track& track) const {
  const TrackKey& key = track.key;
  const Caption thread = Called(Lookup(threads_, {key.process, key.within}), "Thread", key.within);
  const store::ProcessRow process = Lookup(processes_, key.process);
  const bool shared = key.device != kNull && Lookup(only_process_, key.device) == kNull;
  const std::string number =
      process.pid != kNull ? Numbered("pid", process.pid) : Numbered("process", key.process);
  const std::string owner = shared ? Joined({Numbered("rank", process.rank), number}) : "";
  switch (key.kind) {
    case TrackKind::kBusy: return {"Busy", ""};
    case TrackKind::kIdle: return {"Idle", ""};
    case TrackKind::kMigrations: return {"Unified memory", owner};
    case TrackKind::kSeries:
      return {track.name, Joined({key.within == kNull ? "" : thread.name, owner})};
    case TrackKind::kGpuRanges:
    case TrackKind::kStream: {
      const Caption stream =
          Called(Lookup(streams_, {key.process, key.within}), "Stream", key.within);
      return {stream.name, Joined({stream.detail, owner})};
    }
    default: return key.within == kNull ? Caption{"All threads", ""} : thread;
  }
}

}  // namespace wg::analysis::timeline
