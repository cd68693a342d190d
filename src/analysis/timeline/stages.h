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

// Of the tables whose tracks belong to a device, or of the others.
std::vector<Track> EventTracks(const Timeline& timeline, bool on_device,
                               const BuildOptions& options);
std::vector<Track> SampleTracks(const Timeline& timeline, const BuildOptions& options);
std::vector<Track> MemoryTracks(const Timeline& timeline, const BuildOptions& options);
std::vector<Track> BusyTracks(const Timeline& timeline, const BuildOptions& options);
std::vector<Track> GpuRangeTracks(const Timeline& timeline, const BuildOptions& options);
std::vector<Track> IdleTracks(Timeline& timeline, const BuildOptions& options);

}  // namespace wg::analysis::timeline
