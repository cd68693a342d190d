#include "analysis/timeline/viewport.h"

#include <cmath>

namespace wg::analysis::timeline {
namespace {

// The part of a node before some time, and the rest, as if its events were evenly spread.
std::pair<LaneSummary, LaneSummary> Split(const LaneSummary& node, int64_t time_ns, double share) {
  std::pair parts{node, node};
  const auto even_ns = static_cast<int64_t>(static_cast<double>(node.busy_ns) * share);
  // Rounding must not make either part busier than it is long.
  parts.first.busy_ns =
      std::clamp(even_ns, node.busy_ns - (node.end_ns - time_ns), time_ns - node.start_ns);
  parts.second.busy_ns -= parts.first.busy_ns;
  return parts;
}

std::pair<SeriesSummary, SeriesSummary> Split(const SeriesSummary& node, int64_t /*time_ns*/,
                                              double share) {
  std::pair parts{node, node};
  parts.second.integral -= parts.first.integral *= share;
  parts.second.covered_ns -= parts.first.covered_ns *= share;
  return parts;
}

// What falls into a bucket of an event that reaches out of it.
LaneSummary PartOf(const LaneSummary& /*kind*/, const Event& event, const Event& clipped) {
  return {clipped.start_ns, clipped.end_ns, clipped.duration_ns(), event.duration_ns(),
          event.label};
}

SeriesSummary PartOf(const SeriesSummary& /*kind*/, const Event& /*event*/, const Event& clipped) {
  return SeriesSummary::Of({&clipped, 1});
}

// Sums up a tree's events bucket by bucket, as Reader::Walk offers them.
template <class Summary>
class BucketSums {
 public:
  BucketSums(const Viewport& viewport, size_t in_view)
      : sums(viewport.buckets),
        starts(viewport.buckets),
        viewport_(viewport),
        blur_ns_(in_view > viewport.most_exact_events ? viewport.blur_ns : 0) {}

  bool TakeWhole(const Summary& node, size_t count) {
    if (node.start_ns < viewport_.from_ns || node.end_ns >= viewport_.to_ns) return false;
    const int64_t edge_ns = MoveTo(node.start_ns), length_ns = node.end_ns - node.start_ns;
    if (node.end_ns < edge_ns) {
      Add(node, count);
      return true;
    }
    if (length_ns > blur_ns_ || node.end_ns == edge_ns) return false;
    const double share = Ratio(edge_ns - node.start_ns, length_ns);
    const auto early = static_cast<size_t>(std::llround(static_cast<double>(count) * share));
    const auto [before, after] = Split(node, edge_ns, share);
    Add(before, early);
    ++at_;
    Add(after, count - early);
    return blurred = true;
  }

  void TakeEvents(std::span<const Event> events) {
    while (!events.empty()) {
      const int64_t edge_ns = MoveTo(events.front().start_ns);
      size_t inside = 0;
      if (events.front().start_ns >= viewport_.from_ns) {
        inside = std::ranges::lower_bound(events, edge_ns, {}, &Event::end_ns) - events.begin();
      }
      inside > 0 ? Add(Summary::Of(events.first(inside)), inside) : AddAcrossEdges(events.front());
      events = events.subspan(std::max<size_t>(inside, 1));
    }
  }

  std::vector<Summary> sums;
  std::vector<int64_t> starts;
  std::vector<Event> long_events;
  bool blurred = false;

 private:
  // Goes on to the bucket that holds that time, and gives its end.
  int64_t MoveTo(int64_t time_ns) {
    while (viewport_.edges_ns[at_ + 1] <= time_ns) ++at_;
    return viewport_.edges_ns[at_ + 1];
  }

  void Add(const Summary& part, size_t count) {
    sums[at_].Append(part);
    starts[at_] += static_cast<int64_t>(count);
  }

  void AddAcrossEdges(const Event& event) {
    if (event.duration_ns() >= viewport_.long_ns) long_events.push_back(event);
    for (;; ++at_) {
      const Event clipped{std::max(event.start_ns, viewport_.edges_ns[at_]),
                          std::min(event.end_ns, viewport_.edges_ns[at_ + 1]), event.label};
      Add(PartOf(sums[at_], event, clipped), clipped.start_ns == event.start_ns ? 1 : 0);
      if (clipped.end_ns == event.end_ns || at_ + 1 == sums.size()) return;
    }
  }

  const Viewport& viewport_;
  int64_t blur_ns_;
  size_t at_ = 0;
};

template <class Summary>
BucketSums<Summary> SumUp(typename EventTree<Summary>::Reader& reader, Places in_view,
                          const Viewport& viewport) {
  BucketSums<Summary> buckets(viewport, in_view.size());
  reader.Walk(
      in_view, [&](const Summary& node, size_t count) { return buckets.TakeWhole(node, count); },
      [&](std::span<const Event> events) { buckets.TakeEvents(events); });
  return buckets;
}

}  // namespace

Viewport::Viewport(int64_t from, int64_t to, int64_t count)
    : from_ns(from),
      to_ns(to),
      buckets(count),
      long_ns(Clamped((WideSum{to - from} * 2 + count - 1) / count)),
      edges_ns(count + 1),
      blur_ns((to - from) / std::max<int64_t>(count, 2'000) / 2) {
  for (int64_t i = 0; i <= count; ++i) {
    edges_ns[i] = from + static_cast<int64_t>(WideSum{to - from} * i / count);
  }
}

LaneView ViewOf(const Lane& lane, const Viewport& viewport, size_t most_events) {
  LaneView view;
  Lane::Reader reader(lane);
  const Places in_view = reader.Within(viewport.from_ns, viewport.to_ns);
  if (in_view.size() <= most_events) {
    reader.ForEach(in_view, [&](const Event& event) { view.events.push_back(event); });
    return view;
  }
  auto found = SumUp<LaneSummary>(reader, in_view, viewport);
  view = {std::move(found.long_events), std::vector<Bucket>(viewport.buckets), found.blurred};
  for (size_t i = 0; i < view.buckets.size(); ++i) {
    const LaneSummary& sum = found.sums[i];
    if (sum.longest_ns >= 0) view.buckets[i] = {sum.busy_ns, found.starts[i], sum.longest_label};
  }
  return view;
}

LaneView FoldedViewOf(const Track& track, const Viewport& viewport, size_t most_events,
                      std::vector<size_t>& rows) {
  size_t in_view = 0;
  for (const Lane& lane : track.rows) {
    in_view += Lane::Reader(lane).Within(viewport.from_ns, viewport.to_ns).size();
  }
  LaneView view;
  if (in_view > most_events) {
    // Only the union of the rows knows how much of the time was taken.
    view = ViewOf(track.collapsed(), viewport, 0);
    view.events.clear();
    view.buckets.resize(viewport.buckets);
    for (Bucket& bucket : view.buckets) bucket = {.busy_ns = bucket.busy_ns};
  }
  std::vector<int64_t> longest_ns(view.buckets.size(), -1);
  std::vector<std::pair<Event, size_t>> candidates;
  for (size_t row = 0; row < track.rows.size(); ++row) {
    Lane::Reader reader(track.rows[row]);
    const Places places = reader.Within(viewport.from_ns, viewport.to_ns);
    if (view.buckets.empty() || places.size() == 0) {
      reader.ForEach(places, [&](const Event& event) { candidates.emplace_back(event, row); });
      continue;
    }
    const auto found = SumUp<LaneSummary>(reader, places, viewport);
    view.blurred |= found.blurred;
    for (const Event& event : found.long_events) candidates.emplace_back(event, row);
    for (size_t i = 0; i < view.buckets.size(); ++i) {
      view.buckets[i].starts += found.starts[i];
      if (found.sums[i].longest_ns <= longest_ns[i]) continue;
      longest_ns[i] = found.sums[i].longest_ns;
      view.buckets[i].longest = found.sums[i].longest_label;
    }
  }
  std::ranges::stable_sort(candidates, Precedes, &std::pair<Event, size_t>::first);
  for (const auto& [event, row] : candidates) {
    const int64_t reached_ns = view.events.empty() ? -1 : view.events.back().end_ns;
    if (event.end_ns <= reached_ns && event.start_ns < reached_ns) continue;
    view.events.push_back(event);
    rows.push_back(row);
  }
  return view;
}

SeriesView ViewOf(const Series& series, const Viewport& viewport, size_t most_events) {
  SeriesView view;
  if (viewport.from_ns > series.whole.end_ns) return view;
  Series::Reader reader(series);
  const Places in_view{std::max<size_t>(reader.CountBefore(viewport.from_ns + 1), 1) - 1,
                       reader.CountBefore(viewport.to_ns)};
  if (in_view.size() <= most_events) {
    reader.ForEach(in_view, [&](const Event& point) { view.events.push_back(point); });
    return view;
  }
  auto found = SumUp<SeriesSummary>(reader, in_view, viewport);
  return {{}, std::move(found.sums), found.blurred};
}

}  // namespace wg::analysis::timeline
