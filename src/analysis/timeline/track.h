// A track is some lanes that are drawn together, such as a thread's ranges, or one series.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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
  const Lane& collapsed() const { return merged ? *merged : rows.front(); }
  size_t events() const;
  std::string Id() const;

  TrackKey key;
  std::shared_ptr<Arena> arena;
  std::vector<Lane> rows;
  std::optional<Lane> merged;  // Only where the first row does not cover the others.
  int64_t hidden = 0;          // Events for which there was no row.
  std::vector<Gap> gaps;

  Series series;
  std::string name, source, unit;  // Of a series.
};

// Gives each event the first row that is free, which for nested events is their depth.
class TrackFiller {
 public:
  static constexpr size_t kMaxRows = 256;

  TrackFiller(const TrackKey& key, std::shared_ptr<Arena> arena)
      : track_{.key = key, .arena = std::move(arena)} {}

  // In order of their starts, and the longer first.
  void Add(const Event& event) {
    size_t row = 0;
    while (row < ends_.size() && ends_[row] > event.start_ns) ++row;
    if (row == ends_.size() && !AddRow()) return;
    crossed_ |= row > 0 && event.end_ns > ends_[0];
    ends_[row] = event.end_ns;
    track_.rows[row].Add(event, *track_.arena);
  }

  // There must have been an event.
  Track Finish();

 private:
  bool AddRow();

  Track track_;
  std::vector<int64_t> ends_;
  bool crossed_ = false;
};

constexpr bool Precedes(const Event& left, const Event& right) {
  return left.start_ns < right.start_ns ||
         (left.start_ns == right.start_ns && left.end_ns > right.end_ns);
}

// The stretches that any of the lanes cover. Each has `label`, or else that of its first event.
Lane Union(std::span<const Lane* const> lanes, Arena& arena, std::optional<uint64_t> label = {});

}  // namespace wg::analysis::timeline
