// When each device was busy, and why it was not.
#include <tuple>

#include "analysis/timeline/stages.h"
#include "model/job/idle_intervals.h"
#include "model/work.h"

namespace wg::analysis::timeline {
namespace {

using store::TableId;

// Takes the gaps from a device's busy lane, and their causes from intervals that come in order.
class GapFiller {
 public:
  // It keeps the gaps of `earlier` that were ended by work that starts before `from_ns`.
  GapFiller(const StageInput& input, const Track& busy, const Track& earlier, int64_t from_ns)
      : busy_(busy.collapsed()),
        next_(std::max<size_t>(busy_.CountBefore(from_ns), 1)),
        before_(busy_[next_ - 1]),
        filler_(earlier, input.ResumeFrom(before_.start_ns)) {
    for (const Track::Gap& gap : earlier.gaps) LabelOf(gap.cause, gap.where);
  }

  void Explain(const IdleInterval& gap, int64_t origin_ns) {
    FillUpTo(gap.start_ns - origin_ns, kUnknown, "");
    FillUpTo(gap.end_ns - origin_ns, gap.observed() ? gap.cause : kLeftEmpty, gap.where);
  }

  Track Finish() {
    FillUpTo(kNever, kUnknown, "");
    Track track = filler_.Finish();
    track.gaps.resize(places_.size());
    for (const auto& [gap, place] : places_) {
      track.gaps[place] = {std::get<0>(gap), std::get<1>(gap)};
    }
    return track;
  }

 private:
  static constexpr std::string_view kUnknown = "unknown", kLeftEmpty = "";

  void FillUpTo(int64_t time_ns, std::string_view cause, std::string_view where) {
    while (next_ < busy_.size() && filled_ns_ < time_ns) {
      const Event after = busy_[next_];
      const int64_t start_ns = std::max(filled_ns_, before_.end_ns);
      filled_ns_ = std::min(after.start_ns, time_ns);
      if (start_ns < filled_ns_ && cause != kLeftEmpty) {
        filler_.Add({start_ns, filled_ns_, LabelOf(cause, where)});
      }
      if (after.start_ns > time_ns) break;
      before_ = after;
      ++next_;
    }
  }

  uint64_t LabelOf(std::string_view cause, std::string_view where) {
    auto found = places_.find(std::tuple(cause, where));
    if (found == places_.end()) {
      found = places_.emplace(std::tuple(cause, where), places_.size()).first;
    }
    return Label(EventKind::kIdle, found->second);
  }

  Lane::Reader busy_;
  size_t next_;   // The work that ends the present gap,
  Event before_;  // and the work before that gap.
  TrackFiller filler_;
  int64_t filled_ns_ = 0;
  std::map<std::tuple<std::string, std::string>, uint64_t, std::less<>> places_;
};

// The earlier track with that key, or else an empty one.
Track EarlierTrack(const StageInput& input, const TrackKey& key) {
  for (const auto& track : input.earlier.tracks) {
    if (track->key == key) return *track;
  }
  return {key};
}

}  // namespace

std::vector<Track> BusyTracks(const StageInput& input) {
  std::map<int64_t, std::vector<const Lane*>> streams;
  for (const auto& track : input.timeline.tracks()) {
    if (track->key.kind != TrackKind::kStream || track->key.device == kNull) continue;
    streams[track->key.device].push_back(&track->collapsed());
  }
  const int64_t from_ns = input.ChangedFrom(kWorkTables);
  std::vector<Track> tracks;
  for (const auto& [device, lanes] : streams) {
    const auto report = [&, pass = tracks.size()](int64_t time_ns) {
      input.ReportProgress(from_ns, time_ns, pass, streams.size());
    };
    report(from_ns);
    Track& track = tracks.emplace_back(EarlierTrack(input, {TrackKind::kBusy, device}));
    track.rows.resize(1);
    track.rows[0] = Union(lanes, track.rows[0], from_ns, input.timeline.index().pieces,
                          Label(EventKind::kBusy, 0), report);
  }
  return tracks;
}

std::vector<Track> IdleTracks(const StageInput& input) {
  constexpr std::array kCauses{TableId::api_calls, TableId::syncs,   TableId::ranges,
                               TableId::overheads, TableId::windows, TableId::unobserved};
  const int64_t from_ns = std::min(input.ChangedFrom(kWorkTables), input.ChangedFrom(kCauses));
  const Timeline& timeline = input.timeline;
  std::map<int64_t, GapFiller> devices;
  for (const auto& track : timeline.tracks()) {
    if (track->key.kind != TrackKind::kBusy) continue;
    const Track earlier = EarlierTrack(input, {TrackKind::kIdle, track->key.device});
    devices.try_emplace(track->key.device, input, *track, earlier, from_ns);
  }
  if (devices.empty()) return {};
  const Selection rest(timeline.trace(), {.from_ns = from_ns > 0 ? from_ns : kNull});
  // A model of the whole of a long trace would take as long each time that the trace grew.
  ModelLimits limits;
  if (from_ns > 0) limits.whole_events = limits.stretch_events;
  const auto explain = [&](const IdleInterval& gap) {
    input.ReportProgress(from_ns, gap.end_ns - timeline.origin_ns());
    if (const auto device = devices.find(gap.device); device != devices.end()) {
      device->second.Explain(gap, timeline.origin_ns());
    }
    return true;
  };
  ForEachIdleInterval(rest, explain, limits);
  std::vector<Track> tracks;
  tracks.reserve(devices.size());
  for (auto& [number, device] : devices) tracks.push_back(device.Finish());
  return tracks;
}

}  // namespace wg::analysis::timeline
