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

}  // namespace

Timeline::Timeline(const store::Trace& trace) : trace_(&trace) {
  if (const TimeSpan extent = Extent(trace); !extent.empty()) {
    origin_ns_ = extent.start_ns;
    duration_ns_ = extent.length_ns();
  }
}

void Timeline::AddStage(Stage stage, const BuildOptions& options) {
  int64_t hidden = 0;
  const auto add = [&](std::vector<Track> tracks) {
    for (Track& track : tracks) {
      hidden += track.hidden;
      tracks_.push_back(std::make_shared<const Track>(std::move(track)));
      by_id_[tracks_.back()->Id()] = tracks_.back().get();
    }
    std::ranges::stable_sort(tracks_, {}, [](const auto& track) { return ShownOrder(*track); });
  };
  switch (stage) {
    case Stage::kGpu: add(EventTracks(*this, /*on_device=*/true, options)); break;
    case Stage::kBusy: add(BusyTracks(*this, options)); break;
    case Stage::kHost:
      add(EventTracks(*this, /*on_device=*/false, options));
      add(SampleTracks(*this, options));
      add(MemoryTracks(*this, options));
      break;
    case Stage::kGpuRanges: add(GpuRangeTracks(*this, options)); break;
    case Stage::kIdle: add(IdleTracks(*this, options)); break;
  }
  if (hidden > 0) {
    notes.push_back(fmt::format("not drawn or searched: {} that began while {} others were open.",
                                Counted(hidden, "event"), TrackFiller::kMaxRows));
  }
}

void Timeline::AddAllStages(const BuildOptions& options) {
  for (size_t i = 0; i < kStageNames.size(); ++i) AddStage(static_cast<Stage>(i), options);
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
