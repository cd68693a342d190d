// Gives out Chrome's `pid` and `tid`. They are made up, because real ones repeat in a merged trace;
// the real ones are in the names.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "export/chrome/slice.h"
#include "model/selection.h"

namespace wg::exports::chrome {

struct Place {
  int64_t pid;
  int64_t tid;
};

class Layout {
 public:
  // Reads all slices once: viewers drop those that overlap without nesting, so such slices need
  // further lanes.
  explicit Layout(const store::Trace& trace);

  Place OfTrack(const Track& track);
  // For the slice in row `row` of `table`.
  Place OfSlice(const Track& track, store::TableId table, uint64_t row);

  int64_t first_ns() const { return extent_.start_ns; }
  int64_t last_ns() const { return extent_.end_ns; }

  struct Name {
    Place place;  // With a `tid` of 0 for a process.
    std::string text;
  };
  // Of every place given out so far.
  const std::vector<Name>& names() const { return names_; }

 private:
  void AssignLanes();
  int64_t PidOf(const Track& track);
  std::string NameOf(const Track& track) const;
  Place AddLane(const Track& track, std::string name);

  const store::Trace& trace_;
  model::TimeSpan extent_;
  std::map<int64_t, store::ProcessRow> processes_;
  std::map<int64_t, std::string_view> device_names_;
  std::map<Track, std::string_view> given_names_;  // With no device.
  std::map<std::pair<bool, int64_t>, int64_t> pids_;
  std::map<Track, Place> places_;
  std::map<std::pair<store::TableId, uint64_t>, int64_t> moved_tids_;
  std::vector<Name> names_;
};

}  // namespace wg::exports::chrome
