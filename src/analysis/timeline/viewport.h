// What a stretch of a lane or a series looks like at some width. docs/api.md defines each figure.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/model_names.h"
#include "analysis/timeline/lane.h"
#include "analysis/timeline/series.h"
#include "analysis/timeline/track.h"

namespace wg::analysis::timeline {

struct Viewport {
  // Its length must be positive, fit in 63 bits, and be no less than its buckets.
  Viewport(int64_t from, int64_t to, int64_t count);

  int64_t from_ns;
  int64_t to_ns;
  int64_t buckets;
  int64_t long_ns;                // Two buckets, rounded up.
  std::vector<int64_t> edges_ns;  // Where each bucket starts, and then `to_ns`.

  // An exact bucket takes a read at each of its edges, and in a long row those lie far apart in the
  // file. So with more events of a row in view than this, the ones within `blur_ns` of an edge are
  // shared between its two buckets in proportion to time. Sums over the buckets stay exact.
  size_t most_exact_events = 500'000;
  int64_t blur_ns;  // Half a bucket, or less if there are under 2,000.
};

struct Bucket {
  static constexpr uint64_t kNoLabel = ~uint64_t{0};

  int64_t busy_ns = 0;
  int64_t starts = 0;
  uint64_t longest = kNoLabel;

  bool operator==(const Bucket&) const = default;
};

template <class Figures>
struct RowView {
  std::vector<Event> events;  // All in view; or with buckets, a lane's that are two buckets long.
  std::vector<Figures> buckets;  // None if at most `most_events` are in view.
  bool blurred = false;          // Some events were shared between buckets.
};
using LaneView = RowView<Bucket>;
using SeriesView = RowView<SeriesSummary>;

LaneView ViewOf(const Lane& lane, const Viewport& viewport, size_t most_events);
// A track as one row. Its events are those that lie within no other, so both their starts and their
// ends rise, though one may overlap the next. `rows` gets the row that each of them is in.
LaneView FoldedViewOf(const Track& track, const Viewport& viewport, size_t most_events,
                      std::vector<size_t>& rows);
// Its events begin with the point that stands at the viewport's start.
SeriesView ViewOf(const Series& series, const Viewport& viewport, size_t most_events);

}  // namespace wg::analysis::timeline
