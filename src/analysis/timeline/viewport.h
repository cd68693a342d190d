// What a stretch of a lane looks like at some width. docs/api.md defines each figure.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/timeline/lane.h"
#include "model/numbers.h"

namespace wg::analysis::timeline {

struct Viewport {
  // Its length must be positive, fit in 63 bits, and be no less than its buckets.
  Viewport(int64_t from, int64_t to, int64_t count);

  int64_t from_ns;
  int64_t to_ns;
  int64_t buckets;
  int64_t long_ns;                // Two buckets, rounded up.
  std::vector<int64_t> edges_ns;  // Where each bucket starts, and then `to_ns`.
};

struct Bucket {
  static constexpr uint64_t kNoLabel = ~uint64_t{0};

  int64_t busy_ns = 0;
  int64_t starts = 0;
  uint64_t longest = kNoLabel;

  bool operator==(const Bucket&) const = default;
};

struct LaneView {
  std::vector<Event> events;    // All in view; or with buckets, those two buckets long or more.
  std::vector<Bucket> buckets;  // None if at most `most_events` are in view.
};

LaneView ViewOf(const Lane& lane, const Viewport& viewport, size_t most_events);

}  // namespace wg::analysis::timeline
