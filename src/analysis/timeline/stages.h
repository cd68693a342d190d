// The makers of each kind of track. timeline.cpp puts them into stages.
#pragma once

#include <span>
#include <vector>

#include "analysis/timeline/timeline.h"

namespace wg::analysis::timeline {

// A table whose rows are events.
struct EventTable {
  store::TableId table;
  TrackKind track;
  EventKind kind;  // For ranges, a column tells more.
  std::string_view name = "name", start = "start_ns", end = "end_ns";
  std::string_view device = "device", within = "stream";  // Either may name no column.
};
std::span<const EventTable> EventTables();

// What a stage is built from. Its times count from the trace's start.
struct StageInput {
  // The earliest time that rows of these tables touch which are newer than `earlier`. It is 0 if
  // the stage was never built, and at most the end that the trace had when it was.
  int64_t ChangedFrom(std::span<const store::TableId> tables) const;
  // The earliest time of any chunk of these tables that reaches `time_ns`, and at most that time.
  int64_t StartOfChunksReaching(std::span<const store::TableId> tables, int64_t time_ns) const;
  Resumption ResumeFrom(int64_t from_ns) const;
  // For work that began at `from_ns`, in the pass numbered `pass` of that many over the trace.
  void ReportProgress(int64_t from_ns, int64_t time_ns, size_t pass = 0, size_t passes = 1) const;

  const Timeline& timeline;
  const BuiltStage& earlier;
  const BuildOptions& options;
};

// The fillers of a stage's tracks, both of those that it had and of new ones.
class TrackFillers {
 public:
  TrackFillers(const StageInput& input, int64_t from_ns);

  TrackFiller& operator[](const TrackKey& key);
  std::vector<Track> Finish();

 private:
  Resumption resumption_;
  std::map<TrackKey, TrackFiller> fillers_;
};

// Each gives all its tracks, with what `earlier` had of them. A track may turn out empty.

// Of the tables whose tracks belong to a device, or of the others.
std::vector<Track> EventTracks(const StageInput& input, bool on_device);
std::vector<Track> SeriesTracks(const StageInput& input);
std::vector<Track> BusyTracks(const StageInput& input);
std::vector<Track> GpuRangeTracks(const StageInput& input);
std::vector<Track> IdleTracks(const StageInput& input);

}  // namespace wg::analysis::timeline
