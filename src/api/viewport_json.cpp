#include "api/viewport_json.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/json.h"
#include "base/key_map.h"
#include "base/parallel.h"
#include "net/message.h"

namespace wg::api {
namespace {

using namespace analysis::timeline;  // NOLINT: this file is little else.

constexpr size_t kRowsAtOnce = 64;

// Rounded up. Wide division is slow, and only buckets of weeks need it.
int64_t Thousandths(int64_t part, int64_t whole) {
  if (whole < int64_t{1} << 52) return (part * 1000 + whole - 1) / whole;
  return static_cast<int64_t>((model::WideSum{part} * 1000 + whole - 1) / whole);
}

// A row or a series. All but its names, which the rows share, is written on any core.
struct DrawnRow {
  void Draw(const Viewport& viewport, size_t most_events) {
    if (lane == nullptr) return DrawSeries(viewport, most_events);
    std::vector<size_t> rows;
    const bool overlaps = lane == &track->merged;
    view = overlaps ? FoldedViewOf(*track, viewport, most_events, rows)
                    : ViewOf(*lane, viewport, most_events);
    size = std::max(view.events.size(), view.buckets.size());
    exact.BeginObject();
    exact.Array("start_ns", view.events, [](const Event& event) { return event.start_ns; });
    exact.Array("end_ns", view.events, [](const Event& event) { return event.end_ns; });
    if (overlaps) exact.Array("row", rows);
    if (view.buckets.empty()) return;
    buckets.BeginObject().Member("blurred", view.blurred);
    buckets.Array("busy", view.buckets, [&](const Bucket& bucket) {
      const int64_t i = &bucket - view.buckets.data();
      return Thousandths(bucket.busy_ns, viewport.edges_ns[i + 1] - viewport.edges_ns[i]);
    });
    buckets.Array("count", view.buckets, [](const Bucket& bucket) { return bucket.starts; });
  }

  void DrawSeries(const Viewport& viewport, size_t most_events) {
    const SeriesView series = ViewOf(track->series, viewport, most_events);
    size = std::max(series.events.size(), series.buckets.size());
    if (series.buckets.empty()) {
      exact.BeginObject();
      exact.Array("time_ns", series.events, [](const Event& point) { return point.start_ns; });
      exact.Array("value", series.events, ValueOf);
      return;
    }
    buckets.BeginObject().Member("blurred", series.blurred);
    buckets.Array("min", series.buckets, [](const auto& figures) { return figures.min; });
    buckets.Array("max", series.buckets, [](const auto& figures) { return figures.max; });
    buckets.Array("mean", series.buckets, [](const auto& figures) { return figures.mean(); });
  }

  const Track* track;
  const Lane* lane;  // Null for a series.
  LaneView view;
  size_t size = 0;
  JsonWriter exact, buckets;  // Each an object that is still open, or nothing.
};

class ViewportWriter {
 public:
  ViewportWriter(const session::IndexedTrace& indexed, const Viewport& viewport,
                 ViewportLimits limits)
      : timeline_(indexed.timeline), viewport_(viewport), limits_(limits) {
    json_.BeginObject().Member("revision", indexed.revision).Member("from_ns", viewport_.from_ns);
    json_.Member("to_ns", viewport_.to_ns).Member("buckets", viewport_.buckets);
    json_.Key("tracks").BeginArray();
    names_.BeginArray();
  }

  void Add(const Track& track, bool collapsed) {
    if (track.key.kind == TrackKind::kSeries) {
      rows_.push_back({&track, nullptr});
    } else {
      for (const Lane& lane : collapsed ? std::span(&track.collapsed(), 1) : track.rows) {
        rows_.push_back({&track, &lane});
      }
    }
    waiting_.push_back(&track);
    if (rows_.size() >= kRowsAtOnce) WriteWaiting();
  }

  std::string Finish() {
    WriteWaiting();
    return json_.End().Key("names").Raw(names_.End().Take()).End().Take();
  }

 private:
  void WriteWaiting() {
    std::vector<DrawnRow> rows = std::exchange(rows_, {});
    // The largest go first, so that the cores end together.
    std::vector<DrawnRow*> order;
    order.reserve(rows.size());
    for (DrawnRow& row : rows) order.push_back(&row);
    std::ranges::sort(order, std::greater(), [](const DrawnRow* row) {
      return row->lane == nullptr ? SIZE_MAX : row->lane->size;
    });
    ForEachInParallel(order.size(),
                      [&](size_t i) { order[i]->Draw(viewport_, limits_.events_in_row); });

    auto row = rows.begin();
    for (const Track* track : std::exchange(waiting_, {})) {
      json_.BeginObject().Member("id", track->Id());
      if (track->key.kind == TrackKind::kSeries) {
        WriteRow("points", *row++);
      } else {
        json_.Key("rows").BeginArray();
        for (; row != rows.end() && row->track == track; ++row) {
          AddNames(*row);
          json_.BeginObject();
          WriteRow("events", *row);
          json_.End();
        }
        json_.End();
      }
      json_.End();
    }
  }

  void AddNames(DrawnRow& row) {
    row.exact.Array("name", row.view.events,
                    [&](const Event& event) { return PlaceOf(*row.track, event.label); });
    if (row.view.buckets.empty()) return;
    row.buckets.Array("name", row.view.buckets, [&](const Bucket& bucket) {
      return bucket.longest == Bucket::kNoLabel ? -1 : PlaceOf(*row.track, bucket.longest);
    });
  }

  void WriteRow(std::string_view exact_key, DrawnRow& row) {
    limits_.buckets_in_all -= static_cast<int64_t>(row.size);
    if (limits_.buckets_in_all < 0) {
      throw net::HttpError(400, "that is over 2 million buckets.\n  Ask for fewer tracks.");
    }
    const auto closed = [](JsonWriter& part) {
      return part.size() == 0 ? "null" : part.End().Take();
    };
    json_.Key(exact_key).Raw(closed(row.exact)).Key("buckets").Raw(closed(row.buckets));
  }

  int64_t PlaceOf(const Track& track, uint64_t label) {
    // The names of gaps are their track's own.
    const int64_t owner = track.gaps.empty() ? store::kNull : track.key.device;
    const auto [found, is_new] =
        places_.try_emplace({static_cast<int64_t>(label), owner}, std::ssize(places_));
    if (is_new) {
      const std::string_view name = timeline_.EventName(track, label);
      names_.BeginObject().Member("name", limits_.whole_names ? std::string(name) : Abridged(name));
      names_.Member("kind", NameOf(KindOf(label))).Member("open", IsOpen(label)).End();
    }
    return found->second;
  }

  const Timeline& timeline_;
  const Viewport& viewport_;
  ViewportLimits limits_;  // What is left of them.
  std::vector<const Track*> waiting_;
  std::vector<DrawnRow> rows_;  // Those of `waiting_`.
  JsonWriter json_, names_;
  KeyMap<2, int64_t> places_;
};

}  // namespace

std::string Abridged(std::string_view name) {
  constexpr size_t kHeadBytes = 300, kTailBytes = 100;
  if (name.size() <= kHeadBytes + kTailBytes) return std::string(name);
  const auto boundary = [&](size_t at) {
    for (int i = 0; i < 3 && (name[at] & 0xc0) == 0x80; ++i) --at;
    return at;
  };
  return fmt::format("{}…{}", name.substr(0, boundary(kHeadBytes)),
                     name.substr(boundary(name.size() - kTailBytes)));
}

std::string ViewportJson(const session::IndexedTrace& indexed, std::span<const ShownTrack> tracks,
                         const Viewport& viewport, ViewportLimits limits) {
  ViewportWriter writer(indexed, viewport, limits);
  for (const ShownTrack& shown : tracks) writer.Add(*shown.track, shown.collapsed);
  return writer.Finish();
}

}  // namespace wg::api
