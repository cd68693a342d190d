#include "export/chrome/layout.h"

#include <fmt/core.h>

#include "export/perfetto/tracks.h"
#include "store/scan.h"
#include "store/spool.h"

namespace wg::exports::chrome {
namespace {

using store::kNull;

struct NumberedSlice {
  Slice slice;
  store::TableId table;
  uint64_t row;
};

struct OuterFirst {
  auto operator()(const NumberedSlice& one) const {
    return std::tuple(one.slice.start_ns, -one.slice.end_ns);
  }
};

// "GPU 1: name", or what there is of it.
std::string Titled(std::string_view word, int64_t number, std::string_view name) {
  std::string title = number == kNull ? std::string(word) : fmt::format("{} {}", word, number);
  return name.empty() ? title : fmt::format("{}: {}", title, name);
}

}  // namespace

Layout::Layout(const store::Trace& trace) : trace_(trace), extent_(model::Extent(trace, true)) {
  for (const auto& row : ReadAll<store::ProcessRow>(trace)) processes_[row.process] = row;
  for (const auto& row : ReadAll<store::DeviceRow>(trace))
    device_names_[row.device] = row.name.view;
  for (const auto& row : ReadAll<store::ThreadRow>(trace)) {
    given_names_[{false, kNull, row.process, row.thread}] = row.name.view;
  }
  for (const auto& row : ReadAll<store::StreamRow>(trace)) {
    given_names_[{true, kNull, row.process, row.stream}] = row.name.view;
  }
  AssignLanes();
}

void Layout::AssignLanes() {
  store::Spool<NumberedSlice, OuterFirst> slices;
  store::ForEachTable([&]<class Row>(const Row&) {
    if constexpr (WorkRow<Row> || HostRow<Row>) {
      uint64_t index = 0;
      store::Scan<Row>(trace_, store::kAllColumns, [&](const Row& row) {
        if (const auto slice = SliceOf(row, last_ns())) slices.Add({*slice, Row::kTable, index});
        ++index;
      });
    }
  });
  std::map<Track, perfetto::Lanes> lanes;
  slices.ForEach([&](const NumberedSlice& one) {
    const Track& track = one.slice.track;
    const int64_t main_tid = OfTrack(track).tid;
    const auto add_lane = [this, track] {
      return AddLane(track, NameOf(track) + " (overlap)").tid;
    };
    auto& of_track = lanes.try_emplace(track, main_tid, !track.on_device, add_lane).first->second;
    const auto tid = static_cast<int64_t>(of_track.Place(one.slice.start_ns, one.slice.end_ns));
    if (tid != main_tid) moved_tids_[{one.table, one.row}] = tid;
  });
}

Place Layout::OfTrack(const Track& track) {
  const auto found = places_.find(track);
  if (found != places_.end()) return found->second;
  return places_[track] = AddLane(track, NameOf(track));
}

Place Layout::OfSlice(const Track& track, store::TableId table, uint64_t row) {
  Place place = OfTrack(track);
  const auto moved = moved_tids_.find({table, row});
  if (moved != moved_tids_.end()) place.tid = moved->second;
  return place;
}

// No `tid` equals a `pid`, which viewers would take for the main thread.
Place Layout::AddLane(const Track& track, std::string name) {
  const int64_t pid = PidOf(track);
  const Place place{pid, std::ssize(names_) + 1};
  names_.push_back({place, std::move(name)});
  return place;
}

int64_t Layout::PidOf(const Track& track) {
  const auto [entry, is_new] = pids_.try_emplace(
      {track.on_device, track.on_device ? track.device : track.process}, std::ssize(names_) + 1);
  if (is_new && track.on_device) {
    names_.push_back(
        {{entry->second, 0}, Titled("GPU", track.device, device_names_[track.device])});
  } else if (is_new) {
    const store::ProcessRow& process = processes_[track.process];
    std::string name = Titled("process", process.pid, process.name.view);
    if (process.rank != kNull) name = Titled("rank", process.rank, name);
    names_.push_back({{entry->second, 0}, std::move(name)});
  }
  return entry->second;
}

std::string Layout::NameOf(const Track& track) const {
  const auto given =
      given_names_.find({track.on_device, kNull, track.process, track.thread_or_stream});
  std::string name = Titled(track.on_device ? "stream" : "thread", track.thread_or_stream,
                            given == given_names_.end() ? "" : given->second);
  const auto process = processes_.find(track.process);
  if (track.on_device && processes_.size() > 1 && process != processes_.end()) {
    name += fmt::format(" ({})", Titled("process", process->second.pid, ""));
  }
  return name;
}

}  // namespace wg::exports::chrome
