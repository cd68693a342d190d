// Finds the ranges that are open at any moment, in any order. It keeps the chosen ranges in memory;
// to visit all the work of a trace of any size, use RangeSweep.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/ranges/origins.h"

namespace wg::model {

struct HostRange {
  int64_t time_ns;  // Its start.
  int64_t end_ns;   // kNever if it was not closed.
  int64_t process;
  int64_t thread;  // Or kAnyThread.
  uint32_t name;   // A text id.
};

// Appends the selected ranges of one chunk.
void LoadRanges(const Selection& selection, store::ChunkReader& reader, const store::Chunk& chunk,
                std::vector<HostRange>& ranges);

class RangeIndex {
 public:
  struct Entry {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t name;
    int32_t outer = -1;          // The nearest earlier entry that ends later.
    int64_t latest_ns = end_ns;  // The latest end of this entry and all before it.
  };

  RangeIndex() = default;
  RangeIndex(const Selection& selection, const std::function<bool(const HostRange&)>& is_chosen);

  bool empty() const { return threads_.empty(); }
  bool AnyOpenAt(const Moment& moment) const;
  // The innermost first.
  std::vector<const Entry*> OpenAt(const Moment& moment) const;

 private:
  std::span<const Entry> BegunBy(const Moment& moment, int64_t thread) const;

  KeyMap<2, std::vector<Entry>> threads_;  // By process and thread, in order of their starts.
};

}  // namespace wg::model
