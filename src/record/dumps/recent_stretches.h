// Walks along a recording as it grows, in stretches that overlap. Each has the time that is new,
// and some history to compare it with. Neither time nor memory grows with the length of the run.
#pragma once

#include <cstdint>
#include <optional>

#include "store/trace_tail.h"

namespace wg::record {

class RecentStretches {
 public:
  struct Stretch {
    store::Trace trace;  // In memory.
    int64_t from_ns;
    int64_t to_ns;
  };

  // `longest_ns` is what --last keeps, or 0.
  explicit RecentStretches(int64_t longest_ns) : longest_ns_(longest_ns) {}

  // Catches up with the trace's file, which is whole from `held_from_ns` on. When that time
  // changes, so has the file. Null stands for the start of the run.
  void Follow(const os::File& file, int64_t held_from_ns);
  // The next stretch towards `until_ns`. Its history is `history_ns` long, or more, if that fits.
  // Nothing if the program was so quiet that there is nothing new to see.
  std::optional<Stretch> Next(int64_t until_ns, int64_t history_ns);

  int64_t reached_ns() const { return reached_ns_; }
  // The time that was gone, or passed over, before a stretch could hold it.
  int64_t missed_ns() const { return missed_ns_; }

 private:
  int64_t longest_ns_;
  std::optional<store::TraceTail> tail_;
  int64_t file_from_ns_ = store::kNull;  // As Follow was told.
  int64_t held_from_ns_ = store::kNull;  // What the tail has forgotten counts too.
  int64_t reached_ns_ = store::kNull;
  int64_t missed_ns_ = 0;
};

}  // namespace wg::record
