// The index behind the dashboard's timeline. It is built in stages, so that the first can be shown
// while the others follow.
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
  size_t memory_bytes = 128 << 20;  // For the packed events of each stage; see arena.h.
  uint64_t batch_rows = 65'536;     // Small chunks are decoded together, up to so many rows.
  uint64_t explained_together = 3'000'000;  // Events held at once to find why a GPU was idle.
  std::function<void()> check = [] {};      // Called often. It may throw to stop the work.
};

// An event, and where it is drawn.
struct Located {
  const Track* track;
  size_t row;
  Event event;
};

// Cheap to copy: copies share their tracks. The trace must outlive it.
class Timeline {
 public:
  explicit Timeline(const store::Trace& trace);

  void AddStage(Stage stage, const BuildOptions& options = {});
  void AddAllStages(const BuildOptions& options = {});

  const store::Trace& trace() const { return *trace_; }
  int64_t origin_ns() const { return origin_ns_; }
  int64_t duration_ns() const { return duration_ns_; }

  // In the order in which they are shown: devices, then processes.
  const std::vector<std::shared_ptr<const Track>>& tracks() const { return tracks_; }
  // Null if there is none.
  const Track* Find(std::string_view id) const;
  const Track* Find(const TrackKey& key) const { return Find(Track{key}.Id()); }

  std::string_view EventName(const Track& track, uint64_t label) const;

  // What a reader must know of the tracks.
  std::vector<std::string> notes;

 private:
  const store::Trace* trace_;
  int64_t origin_ns_ = 0;
  int64_t duration_ns_ = 0;
  std::vector<std::shared_ptr<const Track>> tracks_;
  std::map<std::string, const Track*, std::less<>> by_id_;
};

}  // namespace wg::analysis::timeline
