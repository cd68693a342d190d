#include "analysis/timeline/timeline.h"

#include <fmt/core.h>

#include <tuple>

#include "analysis/table/units.h"
#include "analysis/timeline/stages.h"
#include "model/selection.h"

namespace wg::analysis::timeline {
namespace {

// A group's own tracks come before those of its streams or threads, as null sorts first.
auto ShownOrder(const Track& track) {
  const TrackKey& key = track.key;
  const bool on_device = key.device != kNull;
  // A GPU's many series would push its streams off the screen.
  const bool trails =
      on_device && (key.kind == TrackKind::kSeries || key.kind > TrackKind::kStream);
  const bool of_nothing = !on_device && key.process == kNull;
  return std::tuple(!on_device, of_nothing, key.device, trails, key.process, key.within, key.kind,
                    std::string_view(track.source));
}

std::vector<Track> TracksOf(Stage stage, const StageInput& input) {
  switch (stage) {
    case Stage::kGpu: return EventTracks(input, /*on_device=*/true);
    case Stage::kBusy: return BusyTracks(input);
    case Stage::kGpuRanges: return GpuRangeTracks(input);
    case Stage::kIdle: return IdleTracks(input);
    case Stage::kHost: break;
  }
  std::vector<Track> tracks = EventTracks(input, /*on_device=*/false);
  std::ranges::move(SeriesTracks(input), std::back_inserter(tracks));
  return tracks;
}

}  // namespace

Timeline::Timeline(const store::Trace& trace, Index earlier)
    : trace_(&trace), index_(std::move(earlier)) {
  const TimeSpan extent = Extent(trace);
  const int64_t origin_ns = extent.empty() ? 0 : extent.start_ns;
  duration_ns_ = extent.empty() ? 0 : extent.length_ns();
  // Every time in the index counts from the origin.
  if (std::exchange(index_.origin_ns, origin_ns) != origin_ns) index_.stages = {};
  while (pending() && index_.stages[ready_stages_].trace_bytes == trace.whole_bytes()) {
    ListNextStage();
  }
}

void Timeline::BuildNextStage(const BuildOptions& options) {
  BuiltStage built{trace_->whole_bytes(), duration_ns_};
  try {
    const StageInput input{*this, index_.stages[ready_stages_], options};
    for (Track& track : TracksOf(static_cast<Stage>(ready_stages_), input)) {
      if (track.events() > 0) built.tracks.push_back(std::make_shared<Track>(std::move(track)));
    }
  } catch (const BrokenIndex&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    options.progress(0);  // If that is what threw, it does so again.
    notes.push_back(
        fmt::format("the {} tracks are missing: {}", kStageNames[ready_stages_], error.what()));
    built = {};
  }
  // What was built on a missing stage is not built upon later.
  if (ready_stages_ > 0 && index_.stages[ready_stages_ - 1].trace_bytes == 0) built.trace_bytes = 0;
  index_.stages[ready_stages_] = std::move(built);
  ListNextStage();
}

void Timeline::ListNextStage() {
  int64_t hidden = 0;
  for (const auto& track : index_.stages[ready_stages_++].tracks) {
    hidden += static_cast<int64_t>(track->hidden.size);
    tracks_.push_back(track);
    by_id_[track->Id()] = track.get();
  }
  std::ranges::stable_sort(tracks_, {}, [](const auto& track) { return ShownOrder(*track); });
  if (hidden > 0) {
    notes.push_back(fmt::format("not drawn or searched: {} that began while {} others were open.",
                                Counted(hidden, "event"), TrackFiller::kMaxRows));
  }
}

const Track* Timeline::Find(std::string_view id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

std::string_view Timeline::EventName(const Track& track, uint64_t label) const {
  if (KindOf(label) == EventKind::kIdle) return track.gaps[NameId(label)].cause;
  return NameId(label) == 0 ? NameOf(KindOf(label)) : trace_->text(NameId(label)).view;
}

}  // namespace wg::analysis::timeline
