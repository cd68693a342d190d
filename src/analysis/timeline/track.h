// A track is some lanes that are drawn together, such as a thread's ranges, or one series.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/model_names.h"
#include "analysis/timeline/lane.h"
#include "analysis/timeline/series.h"

namespace wg::analysis::timeline {

// clang-format off
enum class EventKind : uint8_t {
  kKernel, kCopy, kMemset, kGraph, kCall, kRange, kOperator, kPython, kMark, kMigration, kOverhead,
  kCpu,
  kGpuRange, kIdle, kBusy  // These three are derived from others.
};
// In the order in which they are shown.
enum class TrackKind : uint8_t {
  kBusy, kIdle, kSeries, kGpuRanges, kStream, kMigrations, kRanges, kCalls, kCpu, kMarks,
  kOverheads
};
// clang-format on

std::string_view NameOf(EventKind kind);
std::string_view NameOf(TrackKind kind);
// Throws a UsageError that lists them.
EventKind EventKindNamed(std::string_view name);

// An event's kind, whether it never ended, and its name: a text id, or for a gap a place in `gaps`.
constexpr uint64_t Label(EventKind kind, uint64_t name, bool open = false) {
  return name << 5 | (open ? 16 : 0) | static_cast<uint64_t>(kind);
}
constexpr EventKind KindOf(uint64_t label) { return static_cast<EventKind>(label & 15); }
constexpr bool IsOpen(uint64_t label) { return (label & 16) != 0; }
constexpr uint32_t NameId(uint64_t label) { return static_cast<uint32_t>(label >> 5); }

struct TrackKey {
  TrackKind kind;
  int64_t device = kNull;
  int64_t process = kNull;
  int64_t within = kNull;  // The stream on a device, else the thread.

  auto operator<=>(const TrackKey&) const = default;
};

struct Track {
  struct Gap {
    std::string cause, where;
  };

  // Busy whenever any row is. Not for a series.
  const Lane& collapsed() const { return merged.size > 0 ? merged : rows.front(); }
  size_t events() const;
  std::string Id() const;

  TrackKey key;
  std::vector<Lane> rows;
  Lane merged;  // Only where the first row does not cover the others.
  Lane hidden;  // The starts of the events for which there was no row.
  std::vector<Gap> gaps;

  Series series;
  std::string name, source, unit;  // Of a series.
};

// Where an index is taken up again after its trace grew. With no earlier index, it is the start.
struct Resumption {
  std::shared_ptr<PieceFile> pieces;
  int64_t from_ns = 0;  // Events that start before this are kept. The others are added anew.
  int64_t end_ns = 0;   // The trace's end, to which the kept events that are open now reach.
};

// Gives each event the first row that is free, which for nested events is their depth.
class TrackFiller {
 public:
  static constexpr size_t kMaxRows = 256;

  // For a new track, `earlier` has only its key.
  TrackFiller(const Track& earlier, const Resumption& resumption);

  // In order of their starts, and the longer first.
  void Add(const Event& event) {
    size_t row = 0;
    while (row < ends_.size() && ends_[row] > event.start_ns) ++row;
    if (row == kMaxRows) return hidden_.Add({event.start_ns, event.start_ns, 0});
    if (row == ends_.size()) AddRow();
    crossed_ |= row > 0 && event.end_ns > ends_[0];
    ends_[row] = event.end_ns;
    rows_[row].Add(event);
  }

  // True once for each kept event that is open and has this label.
  bool ClaimKeptOpen(uint64_t label);
  // The track has no rows if it has no event.
  Track Finish();

 private:
  void AddRow();

  Track track_;
  Resumption resumption_;
  std::vector<Lane::Builder> rows_;
  std::vector<int64_t> ends_;  // Of each row's last event.
  Lane::Builder hidden_;
  std::vector<uint64_t> kept_open_;
  bool crossed_;  // Whether the first row fails to cover another.
};

}  // namespace wg::analysis::timeline
