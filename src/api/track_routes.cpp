// The list of tracks, and what a viewport shows of them.
#include <set>

#include "analysis/timeline/layout.h"
#include "api/routes.h"
#include "api/viewport_json.h"
#include "model/unobserved.h"
#include "store/scan.h"

namespace wg::api {
namespace {

using namespace analysis::timeline;  // NOLINT: this file is little else.
using store::kNull;

constexpr int64_t kMaxBuckets = 8'192;
constexpr int64_t kMaxBucketsInAll = 2'000'000;
constexpr size_t kMaxMarkedSpans = 1'000;

void WriteTrack(JsonWriter& json, const Track& track, const Caption& caption) {
  const TrackKey& key = track.key;
  json.BeginObject().Member("id", track.Id()).Member("group", Layout::GroupId(track));
  json.Member("kind", NameOf(key.kind)).Member("name", caption.name);
  json.Member("detail", caption.detail).Member("events", track.events());
  if (key.kind == TrackKind::kSeries) {
    const Series::Figures figures = track.series.FiguresOf(-1, model::kNever);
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
  const int64_t origin_ns = timeline.origin_ns(), end_ns = origin_ns + timeline.duration_ns();
  json.Key("capture_off").BeginArray();
  for (const auto& [process, stretches] : model::StatedAsUnobserved(timeline.trace())) {
    for (const model::TimeSpan& span : stretches.Touching({origin_ns, end_ns})) {
      json.BeginObject().Member("start_ns", std::max(span.start_ns, origin_ns) - origin_ns);
      json.Member("end_ns", std::min(span.end_ns, end_ns) - origin_ns);
      json.Member("process", process).End();
    }
  }
  json.End();
}

}  // namespace

std::string TracksJson(const session::IndexedTrace& indexed) {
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

net::Response GetTracks(const Call& call) {
  return net::Response::Json(TracksJson(*call.served.Indexed(Stage::kGpu)));
}

net::Response GetTimeline(const Call& call) {
  const net::Request& request = call.request;
  const auto indexed = call.served.Indexed(Stage::kGpu);
  const Timeline& timeline = indexed->timeline;
  const int64_t from_ns = request.Integer("from_ns", 0, -kFarthestNs, kFarthestNs);
  const int64_t to_ns = request.Integer("to_ns", std::min(timeline.duration_ns() + 1, kFarthestNs),
                                        -kFarthestNs, kFarthestNs);
  const int64_t buckets = request.Integer("buckets", 1'000, 1, kMaxBuckets);
  if (to_ns <= from_ns) throw net::HttpError(400, "to_ns must be later than from_ns.");

  std::vector<ShownTrack> shown;
  std::set<const Track*> collapsed, written;
  for (const std::string& id : ListOf(request, "collapsed")) collapsed.insert(timeline.Find(id));
  const auto add = [&](const Track* track) {
    if (track != nullptr && written.insert(track).second) {
      shown.push_back({track, collapsed.contains(track)});
    }
  };
  for (const std::string& id : ListOf(request, "tracks")) add(timeline.Find(id));
  if (!request.Query("tracks")) {
    for (const auto& track : timeline.tracks()) add(track.get());
  }
  const Viewport viewport(from_ns, to_ns, std::min(buckets, to_ns - from_ns));
  return net::Response::Json(
      ViewportJson(*indexed, shown, viewport, {static_cast<size_t>(buckets), kMaxBucketsInAll}));
}

std::string WholeTimelineJson(const session::IndexedTrace& indexed, int64_t buckets,
                              size_t most_events) {
  const int64_t length_ns = indexed.timeline.duration_ns() + 1;
  std::vector<ShownTrack> shown;
  for (const auto& track : indexed.timeline.tracks()) shown.push_back({track.get()});
  return ViewportJson(indexed, shown, {0, length_ns, std::min(buckets, length_ns)},
                      {most_events, model::kNever});
}

}  // namespace wg::api
