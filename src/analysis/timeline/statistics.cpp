#include "analysis/timeline/statistics.h"

#include <cmath>

#include "analysis/table/arrange.h"
#include "analysis/timeline/layout.h"
#include "base/key_map.h"
#include "model/observed_time.h"

namespace wg::analysis::timeline {
namespace {

struct Tally {
  int64_t count = 0;
  int64_t ended = 0;  // The times are of these.
  WideSum within_ns = 0;
  WideSum total_ns = 0;
  TimeSpan durations;

  void Add(const Tally& other) {
    count += other.count;
    if (other.ended == 0) return;
    ended += other.ended;
    within_ns += other.within_ns;
    total_ns += other.total_ns;
    durations.Include(other.durations.start_ns);
    durations.Include(other.durations.end_ns);
  }
};

// As in the views, a span cuts time in which something was busy or idle, and no other event.
bool IsCutBySpans(EventKind kind) {
  return kind == EventKind::kIdle || kind == EventKind::kBusy || kind == EventKind::kCpu;
}

KeyMap<1, Tally> TallyByLabel(const Track& track, int64_t from_ns, int64_t to_ns) {
  KeyMap<1, Tally> tallies;
  for (const Lane& row : track.rows) {
    Lane::Reader lane(row);
    lane.ForEach(lane.Within(from_ns, to_ns), [&](const Event& event) {
      const int64_t within_ns = std::min(event.end_ns, to_ns) - std::max(event.start_ns, from_ns);
      const int64_t ns = IsCutBySpans(KindOf(event.label)) ? within_ns : event.duration_ns();
      tallies[{static_cast<int64_t>(event.label)}].Add(
          {1, IsOpen(event.label) ? 0 : 1, within_ns, ns, {ns, ns}});
    });
  }
  return tallies;
}

// Of the span's observed time. The span is on the trace's clock.
double BusyShare(const Timeline& timeline, const Track& track, TimeSpan span,
                 const TimeSpans& missed) {
  const auto busy_ns = [&](TimeSpan part) {
    return BusyWithin(track.collapsed(), part.start_ns - timeline.origin_ns(),
                      part.end_ns - timeline.origin_ns());
  };
  int64_t observed_busy_ns = busy_ns(span);
  for (const TimeSpan& part : missed.Touching(span))
    observed_busy_ns -= busy_ns(part.ClippedTo(span));
  return Ratio(observed_busy_ns, span.length_ns() - missed.Within(span));
}

std::vector<int64_t> Edges(const Histogram& histogram, int64_t bins) {
  const int64_t low = histogram.durations.start_ns, high = histogram.durations.end_ns + 1;
  const auto base = static_cast<double>(std::max<int64_t>(low, 1));
  std::vector<int64_t> edges{low};
  for (int64_t i = 1; i < bins; ++i) {
    const double exponent = static_cast<double>(i) / static_cast<double>(bins);
    const int64_t edge =
        histogram.logarithmic
            ? std::llround(base * std::pow(static_cast<double>(high) / base, exponent))
            : low + static_cast<int64_t>(WideSum{high - low} * i / bins);
    if (edge > edges.back() && edge < high) edges.push_back(edge);
  }
  edges.push_back(high);
  return edges;
}

}  // namespace

Report SpanStatistics(const Timeline& timeline, std::span<const Track* const> tracks,
                      int64_t from_ns, int64_t to_ns) {
  const Layout layout(timeline);
  const TimeSpan span{Clamped(WideSum{timeline.origin_ns()} + from_ns),
                      Clamped(WideSum{timeline.origin_ns()} + to_ns)};
  const ObservedTime observed(timeline.trace(), span);
  std::map<std::pair<std::string_view, EventKind>, Tally> tallies;
  Table by_track({{"track", Unit::kPlain, Priority::kDataOnly},
                  {"name", Unit::kName},
                  {"count", Unit::kCount},
                  {"busy_ns", Unit::kDuration},
                  {"busy", Unit::kShare}});
  for (const Track* track : tracks) {
    if (track->rows.empty()) continue;
    int64_t count = 0;
    for (const auto& [label, tally] : TallyByLabel(*track, from_ns, to_ns)) {
      tallies[{timeline.EventName(*track, label[0]), KindOf(label[0])}].Add(tally);
      count += tally.count;
    }
    const int64_t busy_ns = BusyWithin(track->collapsed(), from_ns, to_ns);
    const auto [name, detail] = layout.OfTrack(*track);
    by_track.Add({track->Id(),
                  layout.OfGroup(*track).name + ": " + name + (detail.empty() ? "" : ", " + detail),
                  count, busy_ns,
                  BusyShare(timeline, *track, span, observed.MissedIn(track->key.process))});
  }
  Table by_name({{"name", Unit::kName},
                 {"kind"},
                 {"count", Unit::kCount},
                 {"total_ns", Unit::kDuration},
                 {"mean_ns", Unit::kDuration},
                 {"min_ns", Unit::kDuration},
                 {"max_ns", Unit::kDuration},
                 {"within_ns", Unit::kDuration}});
  for (const auto& [key, tally] : tallies) {
    const auto if_ended = [&](WideSum ns) { return tally.ended > 0 ? Clamped(ns) : kNull; };
    by_name.Add({key.first, NameOf(key.second), tally.count, if_ended(tally.total_ns),
                 Mean(Clamped(tally.total_ns), tally.ended), if_ended(tally.durations.start_ns),
                 if_ended(tally.durations.end_ns), if_ended(tally.within_ns)});
  }
  Report report;
  report.sections.push_back({"names", "By name", Arrange(std::move(by_name), {"total_ns"})});
  report.sections.push_back({"tracks", "By track", std::move(by_track)});
  return report;
}

Histogram KernelHistogram(const Selection& selection,
                          const std::function<bool(std::string_view)>& name_matches, int64_t bins,
                          std::optional<bool> logarithmic) {
  using store::KernelRow;
  std::vector<bool> wanted(selection.trace().text_count());
  for (uint32_t id = 0; id < wanted.size(); ++id) {
    wanted[id] = name_matches(selection.trace().text(id).view);
  }
  const auto for_each_duration = [&](auto visit) {
    selection.Scan<KernelRow>(
        store::Columns(&KernelRow::name, &KernelRow::start_ns, &KernelRow::end_ns),
        [&](const KernelRow& row) {
          const int64_t ns = Elapsed(row.start_ns, row.end_ns);
          if (wanted[row.name.id] && ns != kNull) visit(ns);
        });
  };
  Histogram histogram;
  for_each_duration([&](int64_t ns) {
    ++histogram.count;
    histogram.durations.Include(ns);
  });
  if (histogram.count == 0) return histogram;
  histogram.logarithmic =
      logarithmic.value_or(histogram.durations.end_ns > WideSum{20} * histogram.durations.start_ns);
  const std::vector<int64_t>& edges = histogram.edges_ns = Edges(histogram, bins);
  histogram.counts.resize(edges.size() - 1);
  for_each_duration([&](int64_t ns) {
    ++histogram.counts[std::ranges::upper_bound(edges, ns) - edges.begin() - 1];
  });
  return histogram;
}

}  // namespace wg::analysis::timeline
