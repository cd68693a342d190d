// The list of tracks, and what a viewport shows of them.
#include <set>

#include "analysis/key_map.h"
#include "analysis/timeline/layout.h"
#include "http/routes.h"
#include "store/scan.h"

namespace wg::http {
namespace {

using namespace analysis::timeline;  // NOLINT: this file is little else.
using analysis::OrElse;
using store::kNull;

constexpr int64_t kMaxBuckets = 8'192;
constexpr int64_t kMaxBucketsInAll = 2'000'000;
constexpr size_t kLanesAtOnce = 64;
constexpr size_t kMaxMarkedSpans = 1'000;

void WriteTrack(JsonWriter& json, const Track& track, const Caption& caption) {
  const TrackKey& key = track.key;
  json.BeginObject().Member("id", track.Id()).Member("group", Layout::GroupId(track));
  json.Member("kind", NameOf(key.kind)).Member("name", caption.name);
  json.Member("detail", caption.detail).Member("events", track.events());
  if (key.kind == TrackKind::kSeries) {
    const Series::Figures figures = track.series.FiguresOf(-1, analysis::kNever);
    json.Member("source", track.source).Member("unit", track.unit);
    json.Member("min", figures.min).Member("max", figures.max);
  } else {
    json.Member("rows", track.rows.size()).Member("hidden", track.hidden);
    json.Member("busy_ns", track.collapsed().busy_ns());
  }
  const bool in_stream = key.kind == TrackKind::kStream || key.kind == TrackKind::kGpuRanges;
  json.Member("device", key.device).Member("process", key.process);
  json.Member("stream", in_stream ? key.within : kNull);
  json.Member("thread", in_stream ? kNull : key.within).End();
}

int64_t OnAxis(const Timeline& timeline, int64_t time_ns) {
  return std::clamp<int64_t>(time_ns - timeline.origin_ns(), 0, timeline.duration_ns());
}

void WriteLosses(JsonWriter& json, const Timeline& timeline) {
  json.Key("losses").BeginArray();
  size_t written = 0;
  for (const store::DiagnosticRow& row : timeline.trace().Diagnostics()) {
    const bool at_end = row.code == "cut_short" && row.start_ns == kNull;
    if (row.severity == "info" || (row.start_ns == kNull && !at_end)) continue;
    if (++written > kMaxMarkedSpans) break;
    const int64_t start_ns = at_end ? timeline.duration_ns() : OnAxis(timeline, row.start_ns);
    json.BeginObject().Member("start_ns", start_ns);
    json.Member("end_ns", row.end_ns == kNull ? start_ns : OnAxis(timeline, row.end_ns));
    json.Member("severity", row.severity.view).Member("code", row.code.view);
    json.Member("count", row.count).Member("message", row.message.view);
    json.Member("process", row.process).End();
  }
  json.End();
}

void WriteCaptureOff(JsonWriter& json, const Timeline& timeline) {
  std::map<int64_t, std::set<std::pair<int64_t, int64_t>>> windows;  // By process.
  for (const auto& row : store::ReadAll<store::WindowRow>(timeline.trace())) {
    windows[row.process].emplace(OnAxis(timeline, OrElse(row.start_ns, -kFarthestNs)),
                                 OnAxis(timeline, OrElse(row.end_ns, kFarthestNs)));
  }
  json.Key("capture_off").BeginArray();
  for (auto& [process, spans] : windows) {
    spans.emplace(timeline.duration_ns(), timeline.duration_ns());
    int64_t on_until_ns = 0;
    for (const auto& [start_ns, end_ns] : spans) {
      if (start_ns > on_until_ns) {
        json.BeginObject().Member("start_ns", on_until_ns).Member("end_ns", start_ns);
        json.Member("process", process).End();
      }
      on_until_ns = std::max(on_until_ns, end_ns);
    }
  }
  json.End();
}

// Cuts only between characters.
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

class ViewportWriter {
 public:
  ViewportWriter(const IndexedTrace& indexed, Viewport viewport, size_t most_events)
      : timeline_(indexed.timeline), viewport_(std::move(viewport)), most_events_(most_events) {
    json_.BeginObject().Member("revision", indexed.revision).Member("from_ns", viewport_.from_ns);
    json_.Member("to_ns", viewport_.to_ns).Member("buckets", viewport_.buckets);
    json_.Key("tracks").BeginArray();
    names_.BeginArray();
  }

  void Add(const Track& track, bool collapsed) {
    const size_t before = lanes_.size();
    if (track.key.kind != TrackKind::kSeries) {
      for (const Lane& lane : collapsed ? std::span(&track.collapsed(), 1) : track.rows) {
        lanes_.push_back(&lane);
      }
    }
    waiting_.emplace_back(&track, lanes_.size() - before);
    if (lanes_.size() >= kLanesAtOnce) WriteWaiting();
  }

  std::string Finish() {
    WriteWaiting();
    return json_.End().Key("names").Raw(names_.End().Take()).End().Take();
  }

  int64_t buckets_left = kMaxBucketsInAll;

 private:
  void WriteWaiting() {
    const std::vector<LaneView> views = ViewsOf(std::exchange(lanes_, {}), viewport_, most_events_);
    auto view = views.begin();
    for (const auto& [track, rows] : std::exchange(waiting_, {})) {
      json_.BeginObject().Member("id", track->Id());
      if (track->key.kind == TrackKind::kSeries) {
        AddSeries(track->series);
      } else {
        json_.Key("rows").BeginArray();
        for (size_t row = 0; row < rows; ++row) AddRow(*track, *view++);
        json_.End();
      }
      json_.End();
    }
  }

  void Spend(size_t buckets) {
    buckets_left -= static_cast<int64_t>(buckets);
    if (buckets_left >= 0) return;
    throw HttpError(400, "that is over 2 million buckets.\n  Ask for fewer tracks.");
  }

  void AddRow(const Track& track, const LaneView& view) {
    Spend(std::max(view.events.size(), view.buckets.size()));
    json_.BeginObject().Key("events").BeginObject();
    json_.Array("start_ns", view.events, [](const Event& event) { return event.start_ns; });
    json_.Array("end_ns", view.events, [](const Event& event) { return event.end_ns; });
    json_.Array("name", view.events, [&](const Event& one) { return PlaceOf(track, one.label); });
    json_.End().Key("buckets");
    if (view.buckets.empty()) return void(json_.Null().End());
    json_.BeginObject().Array("busy", view.buckets, [&](const Bucket& bucket) {
      const int64_t i = &bucket - view.buckets.data();
      const int64_t width_ns = viewport_.edges_ns[i + 1] - viewport_.edges_ns[i];
      return static_cast<int>((analysis::WideSum{bucket.busy_ns} * 1000 + width_ns - 1) / width_ns);
    });
    json_.Array("count", view.buckets, [](const Bucket& bucket) { return bucket.starts; });
    json_.Array("name", view.buckets, [&](const Bucket& bucket) {
      return bucket.longest == Bucket::kNoLabel ? -1 : PlaceOf(track, bucket.longest);
    });
    json_.End().End();
  }

  void AddSeries(const Series& series) {
    const auto points = series.Within(viewport_.from_ns, viewport_.to_ns);
    Spend(std::min<size_t>(points.size(), viewport_.buckets));
    if (points.size() <= most_events_) {
      json_.Key("buckets").Null().Key("points").BeginObject();
      json_.Array("time_ns", points, [](const Series::Point& point) { return point.time_ns; });
      json_.Array("value", points, [](const Series::Point& point) { return point.value; }).End();
      return;
    }
    std::vector<Series::Figures> buckets(viewport_.buckets);
    for (int64_t i = 0; i < viewport_.buckets; ++i) {
      buckets[i] = series.FiguresOf(viewport_.edges_ns[i], viewport_.edges_ns[i + 1]);
    }
    json_.Key("points").Null().Key("buckets").BeginObject();
    json_.Array("min", buckets, [](const auto& figures) { return figures.min; });
    json_.Array("max", buckets, [](const auto& figures) { return figures.max; });
    json_.Array("mean", buckets, [](const auto& figures) { return figures.mean(); }).End();
  }

  int64_t PlaceOf(const Track& track, uint64_t label) {
    // The names of gaps are their track's own.
    const int64_t owner = track.gaps.empty() ? kNull : track.key.device;
    const auto [found, is_new] =
        places_.try_emplace({static_cast<int64_t>(label), owner}, std::ssize(places_));
    if (is_new) {
      names_.BeginObject().Member("name", Abridged(timeline_.EventName(track, label)));
      names_.Member("kind", NameOf(KindOf(label))).Member("open", IsOpen(label)).End();
    }
    return found->second;
  }

  const Timeline& timeline_;
  Viewport viewport_;
  size_t most_events_;
  std::vector<std::pair<const Track*, size_t>> waiting_;  // Each with its count of `lanes_`.
  std::vector<const Lane*> lanes_;
  JsonWriter json_, names_;
  analysis::KeyMap<2, int64_t> places_;
};

}  // namespace

std::string TracksJson(const IndexedTrace& indexed) {
  const Timeline& timeline = indexed.timeline;
  const Layout layout(timeline);
  JsonWriter json;
  json.BeginObject().Member("revision", indexed.revision);
  WritePending(json, indexed);
  json.Member("duration_ns", timeline.duration_ns()).Key("groups").BeginArray();
  std::string group;
  for (const auto& track : timeline.tracks()) {
    if (std::exchange(group, Layout::GroupId(*track)) == group) continue;
    const Caption caption = layout.OfGroup(*track);
    json.BeginObject().Member("id", group);
    json.Member("kind", track->key.device != kNull ? "device" : "process");
    json.Member("name", caption.name).Member("detail", caption.detail).End();
  }
  json.End().Key("tracks").BeginArray();
  for (const auto& track : timeline.tracks()) WriteTrack(json, *track, layout.OfTrack(*track));
  json.End();
  WriteLosses(json, timeline);
  WriteCaptureOff(json, timeline);
  return json.Array("notes", timeline.notes).End().Take();
}

Response GetTracks(const Call& call) {
  return Response::Json(TracksJson(*call.served.Indexed(Stage::kGpu)));
}

Response GetTimeline(const Call& call) {
  const Request& request = call.request;
  const auto indexed = call.served.Indexed(Stage::kGpu);
  const Timeline& timeline = indexed->timeline;
  const int64_t from_ns = request.Integer("from_ns", 0, -kFarthestNs, kFarthestNs);
  const int64_t to_ns = request.Integer("to_ns", std::min(timeline.duration_ns() + 1, kFarthestNs),
                                        -kFarthestNs, kFarthestNs);
  const int64_t buckets = request.Integer("buckets", 1'000, 1, kMaxBuckets);
  if (to_ns <= from_ns) throw HttpError(400, "to_ns must be later than from_ns.");

  ViewportWriter writer(*indexed, {from_ns, to_ns, std::min(buckets, to_ns - from_ns)}, buckets);
  std::set<const Track*> collapsed, written;
  for (const std::string& id : ListOf(request, "collapsed")) collapsed.insert(timeline.Find(id));
  const auto add = [&](const Track* track) {
    if (track != nullptr && written.insert(track).second) {
      writer.Add(*track, collapsed.contains(track));
    }
  };
  for (const std::string& id : ListOf(request, "tracks")) add(timeline.Find(id));
  if (!request.Query("tracks")) {
    for (const auto& track : timeline.tracks()) add(track.get());
  }
  return Response::Json(writer.Finish());
}

std::string WholeTimelineJson(const IndexedTrace& indexed, int64_t buckets, size_t most_events) {
  const int64_t length_ns = indexed.timeline.duration_ns() + 1;
  ViewportWriter writer(indexed, {0, length_ns, std::min(buckets, length_ns)}, most_events);
  writer.buckets_left = analysis::kNever;
  for (const auto& track : indexed.timeline.tracks()) writer.Add(*track, false);
  return writer.Finish();
}

}  // namespace wg::http
