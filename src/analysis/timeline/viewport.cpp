#include "analysis/timeline/viewport.h"

#include <array>

namespace wg::analysis::timeline {
namespace {

// Up to here, reading each event is faster than searching for each bucket's edges.
constexpr size_t kWalkedPerBucket = 8;

void FillByWalking(const Lane& lane, Places in_view, const Viewport& viewport, LaneView& view) {
  const std::vector<int64_t>& edges_ns = viewport.edges_ns;
  size_t i = 0;
  int64_t longest_ns = -1;  // In bucket i.
  for (size_t place = in_view.first; place < in_view.last; ++place) {
    const Event event = lane[place];
    if (event.duration_ns() >= viewport.long_ns) view.events.push_back(event);
    for (; edges_ns[i + 1] <= event.start_ns; ++i) longest_ns = -1;
    view.buckets[i].starts += event.start_ns >= viewport.from_ns ? 1 : 0;
    for (;; ++i, longest_ns = -1) {
      Bucket& bucket = view.buckets[i];
      bucket.busy_ns +=
          std::min(event.end_ns, edges_ns[i + 1]) - std::max(event.start_ns, edges_ns[i]);
      bucket.longest = event.duration_ns() > longest_ns ? event.label : bucket.longest;
      longest_ns = std::max(longest_ns, event.duration_ns());
      if (event.end_ns <= edges_ns[i + 1] || i + 1 == view.buckets.size()) break;
    }
  }
}

void FillBySearching(const Lane& lane, Places in_view, const Viewport& viewport, LaneView& view) {
  size_t unlisted = in_view.first;
  const auto list_if_long = [&](size_t place) {
    if (place < unlisted) return;
    unlisted = place + 1;
    if (lane[place].duration_ns() >= viewport.long_ns) view.events.push_back(lane[place]);
  };
  int64_t start_ns = viewport.from_ns;
  size_t before = lane.CountBefore(start_ns);
  int64_t busy_before_ns = lane.BusyBefore(start_ns, before);
  if (in_view.first < before) list_if_long(in_view.first);
  std::array<size_t, Lane::kBatch> counts{};
  for (size_t i = 0; i < view.buckets.size(); ++i) {
    if (i % counts.size() == 0) {
      const size_t size = std::min(counts.size(), view.buckets.size() - i);
      lane.CountBefore(std::span(viewport.edges_ns).subspan(i + 1, size), {counts.data(), size});
    }
    const int64_t end_ns = viewport.edges_ns[i + 1];
    const bool reached_into = before > 0 && lane[before - 1].end_ns > start_ns;
    const Places touching{before - (reached_into ? 1 : 0), counts[i % counts.size()]};
    if (touching.size() > 0) {
      const int64_t busy_ns = lane.BusyBefore(end_ns, touching.last);
      view.buckets[i] = {busy_ns - busy_before_ns, static_cast<int64_t>(touching.last - before),
                         lane.LongestLabel(touching)};
      list_if_long(touching.last - 1);  // A long event is the last to start in its bucket.
      busy_before_ns = busy_ns;
    }
    before = touching.last;
    start_ns = end_ns;
  }
}

}  // namespace

Viewport::Viewport(int64_t from, int64_t to, int64_t count)
    : from_ns(from),
      to_ns(to),
      buckets(count),
      long_ns(Clamped((WideSum{to - from} * 2 + count - 1) / count)),
      edges_ns(count + 1) {
  for (int64_t i = 0; i <= count; ++i) {
    edges_ns[i] = from + static_cast<int64_t>(WideSum{to - from} * i / count);
  }
}

LaneView ViewOf(const Lane& lane, const Viewport& viewport, size_t most_events) {
  LaneView view;
  const Places in_view = lane.Within(viewport.from_ns, viewport.to_ns);
  if (in_view.size() <= most_events) {
    for (size_t i = in_view.first; i < in_view.last; ++i) view.events.push_back(lane[i]);
    return view;
  }
  view.buckets.resize(viewport.buckets);
  if (in_view.size() <= kWalkedPerBucket * view.buckets.size()) {
    FillByWalking(lane, in_view, viewport, view);
  } else {
    FillBySearching(lane, in_view, viewport, view);
  }
  return view;
}

}  // namespace wg::analysis::timeline
