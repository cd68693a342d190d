#include "analysis/timeline/viewport.h"

#include <array>

namespace wg::analysis::timeline {

Viewport::Viewport(int64_t from, int64_t to, int64_t count)
    : from_ns(from), to_ns(to), buckets(count), edges_ns(count + 1) {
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
  size_t unlisted = in_view.first;
  const auto list_if_long = [&](size_t place) {
    if (place < unlisted) return;
    unlisted = place + 1;
    const Event event = lane[place];
    if (WideSum{event.duration_ns()} * viewport.buckets >=
        WideSum{viewport.to_ns - viewport.from_ns} * 2) {
      view.events.push_back(event);
    }
  };
  view.buckets.resize(viewport.buckets);
  int64_t start_ns = viewport.from_ns;
  size_t before = lane.CountBefore(start_ns);
  int64_t busy_before_ns = lane.BusyBefore(start_ns, before);
  if (in_view.first < before) list_if_long(in_view.first);
  std::array<size_t, 32> counts{};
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
  return view;
}

}  // namespace wg::analysis::timeline
