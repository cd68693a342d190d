// The index behind the dashboard's timeline. It is built in stages, so that the first can be shown
// while the others follow. When its trace grows, each stage is cut back to the earliest time that
// the new rows touch, and built on from there.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/timeline/track.h"
#include "store/trace.h"

namespace wg::analysis::timeline {

// Each needs those before it.
enum class Stage : uint8_t { kGpu, kBusy, kHost, kGpuRanges, kIdle };
inline constexpr std::array<std::string_view, 5> kStageNames{"gpu", "busy", "host", "gpu_ranges",
                                                             "idle"};

struct BuildOptions {
  uint64_t batch_rows = 65'536;  // Small chunks are decoded together, up to so many rows.
  // Told often how far a stage has come, from 0 to 1. It may throw to stop the work.
  std::function<void(double)> progress = [](double) {};
};

// An event, and where it is drawn.
struct Located {
  const Track* track;
  size_t row;
  Event event;
  size_t nth = 0;  // Among the row's events that start at the same time, which have no length.
};

using Tracks = std::vector<std::shared_ptr<const Track>>;

struct BuiltStage {
  // The trace's size and duration when it was built. Both are 0 if it never was.
  uint64_t trace_bytes = 0;
  int64_t duration_ns = 0;
  Tracks tracks;
};

// All of an index but its trace, which is what is kept of it between two openings.
struct Index {
  std::shared_ptr<PieceFile> pieces;
  int64_t origin_ns = 0;
  std::array<BuiltStage, kStageNames.size()> stages;
};

// Cheap to copy: copies share their tracks. The trace must outlive it.
class Timeline {
 public:
  // `earlier` is empty but for its file, or else the index of this trace or of its first bytes.
  Timeline(const store::Trace& trace, Index earlier);

  // How many stages cover the whole trace. Only their tracks are listed.
  size_t ready_stages() const { return ready_stages_; }
  bool pending() const { return ready_stages_ < kStageNames.size(); }
  // If it fails other than by a BrokenIndex, that stage has no tracks, and a note says why.
  void BuildNextStage(const BuildOptions& options = {});

  const store::Trace& trace() const { return *trace_; }
  const Index& index() const { return index_; }
  int64_t origin_ns() const { return index_.origin_ns; }
  int64_t duration_ns() const { return duration_ns_; }

  // In the order in which they are shown: devices, then processes.
  const Tracks& tracks() const { return tracks_; }
  // Null if there is none.
  const Track* Find(std::string_view id) const;
  const Track* Find(const TrackKey& key) const { return Find(Track{key}.Id()); }

  std::string_view EventName(const Track& track, uint64_t label) const;

  // What a reader must know of the tracks.
  std::vector<std::string> notes;

 private:
  void ListNextStage();

  const store::Trace* trace_;
  Index index_;
  int64_t duration_ns_ = 0;
  size_t ready_stages_ = 0;
  Tracks tracks_;
  std::map<std::string, const Track*, std::less<>> by_id_;
};

}  // namespace wg::analysis::timeline
