// One row of a timeline: events in order, none overlapping the next. They are packed in blocks of
// 64, at about 7 bytes each, and each block knows the busy time before it and its longest event. So
// a question about any span costs the same, whatever it holds, and the answer is exact.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "analysis/timeline/arena.h"

namespace wg::analysis::timeline {

// Times count from the trace's start.
struct Event {
  int64_t start_ns;
  int64_t end_ns;
  uint64_t label;  // See track.h.

  int64_t duration_ns() const { return end_ns - start_ns; }
};

// Some events of a lane, from `first` up to `last`.
struct Places {
  size_t first = 0;
  size_t last = 0;

  size_t size() const { return last - first; }
};

class Lane {
 public:
  static constexpr size_t kBlockEvents = 64;
  static constexpr size_t kBatch = 32;

  // Add every event, finish, and flush the arena. Then any number of threads may read.
  void Add(const Event& event, Arena& arena) {
    unpacked_.push_back(event);
    if (unpacked_.size() == kBlockEvents) Pack(arena);
  }
  void Finish(Arena& arena);

  size_t size() const { return size_; }
  int64_t busy_ns() const { return busy_ns_; }

  [[gnu::always_inline]] Event operator[](size_t place) const {
    const Block& block = blocks_[place / kBlockEvents];
    const size_t i = place % kBlockEvents;
    const int64_t start_ns = block_starts_[place / kBlockEvents] + block.offsets()[i];
    return {start_ns, start_ns + block.DurationAt(i), static_cast<uint64_t>(block.labels()[i])};
  }
  uint64_t LabelAt(size_t place) const {
    return blocks_[place / kBlockEvents].labels()[place % kBlockEvents];
  }

  // How many events start before that time.
  size_t CountBefore(int64_t time_ns) const;
  // The same for up to kBatch times, in order. Their waits for memory overlap, as do those of the
  // questions about these places that follow.
  void CountBefore(std::span<const int64_t> times_ns, std::span<size_t> counts) const;
  // Those that start in [from_ns, to_ns), and the one that reaches into it.
  Places Within(int64_t from_ns, int64_t to_ns) const;
  // The time that is covered before `time_ns`, given its CountBefore.
  int64_t BusyBefore(int64_t time_ns, size_t count_before) const;
  int64_t BusyWithin(int64_t from_ns, int64_t to_ns) const {
    return BusyBefore(to_ns, CountBefore(to_ns)) - BusyBefore(from_ns, CountBefore(from_ns));
  }
  // The label of the first of the longest. There must be one.
  uint64_t LongestLabel(Places places) const;

 private:
  // Numbers of `width` bytes each.
  struct Packed {
    const char* bytes;
    size_t width;

    int64_t operator[](size_t i) const {
      uint64_t word = 0;
      std::memcpy(&word, bytes + i * width, sizeof(word));
      return static_cast<int64_t>(word & (~uint64_t{0} >> (64 - 8 * width)));
    }
  };
  struct Block {
    const char* bytes;
    int64_t busy_before_ns;
    uint8_t size, offset_width, sum_width, label_width;
    uint8_t longest;  // The place of the first of its longest.

    Packed offsets() const { return {bytes, offset_width}; }
    // The durations before each event, added up, and then all of them.
    Packed sums() const { return {bytes + size * offset_width, sum_width}; }
    Packed labels() const { return {sums().bytes + (size + 1) * sum_width, label_width}; }
    int64_t DurationAt(size_t i) const { return sums()[i + 1] - sums()[i]; }
  };

  struct Longest {
    int64_t duration_ns = -1;
    uint64_t label = 0;

    void Consider(const Longest& other) {
      if (other.duration_ns > duration_ns) *this = other;
    }
  };

  void Pack(Arena& arena);
  // The last block that starts before that time, or else the first.
  size_t BlockAt(int64_t time_ns) const;
  // These two may give nothing in place of an event shorter than `least_ns`.
  Longest LongestWithinBlock(Places places, int64_t least_ns) const;
  Longest LongestWithinGroup(size_t level, Places places, int64_t least_ns) const;
  Longest LongestOfLevel(size_t level, Places places) const;

  size_t size_ = 0;
  int64_t busy_ns_ = 0;
  std::vector<Event> unpacked_;
  std::vector<Block> blocks_;
  std::vector<int64_t> block_starts_;
  // The longest event of each block, then of each 16 of those, and so on.
  std::vector<std::vector<Longest>> longest_{1};
};

}  // namespace wg::analysis::timeline
