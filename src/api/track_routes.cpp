// The list of tracks, and what a viewport shows of them.
#include <set>

#include "analysis/table/units.h"
#include "analysis/timeline/layout.h"
#include "api/routes.h"
#include "api/viewport_json.h"
#include "model/observed_time.h"
#include "store/scan.h"

namespace wg::api {
namespace {

using namespace analysis::timeline;  // NOLINT: this file is little else.
using store::kNull;

constexpr int64_t kMaxBuckets = 8'192;
constexpr int64_t kMaxBucketsInAll = 2'000'000;
constexpr size_t kMaxMarkedSpans = 1'000;

void WriteTrack(JsonWriter& json, const Track& track, const Layout& layout) {
  const Caption caption = layout.OfTrack(track);
  const TrackKey& key = track.key;
  json.BeginObject().Member("id", track.Id()).Member("group", Layout::GroupId(track));
  json.Member("kind", NameOf(key.kind)).Member("name", caption.name);
  json.Member("detail", caption.detail).Member("events", track.events());
  if (key.kind == TrackKind::kSeries) {
    json.Member("source", track.source).Member("unit", track.unit);
    json.Member("min", track.series.whole.min).Member("max", track.series.whole.max);
  } else {
    json.Member("rows", track.rows.size()).Member("hidden", track.hidden.size);
    json.Member("busy_ns", track.collapsed().whole.busy_ns);
  }
  const bool in_stream = key.kind == TrackKind::kStream || key.kind == TrackKind::kGpuRanges;
  json.Member("device", key.device).Member("process", key.process);
  json.Member("rank", layout.RankOf(track));
  json.Member("stream", in_stream ? key.within : kNull);
  json.Member("thread", in_stream ? kNull : key.within).End();
}

int64_t OnAxis(const Timeline& timeline, int64_t time_ns) {
  return std::clamp<int64_t>(time_ns - timeline.origin_ns(), 0, timeline.duration_ns());
}

// Returns how many there are, which may be more than it wrote.
size_t WriteLosses(JsonWriter& json, const Timeline& timeline) {
  json.Key("losses").BeginArray();
  size_t losses = 0;
  for (const store::DiagnosticRow& row : timeline.trace().Diagnostics()) {
    const bool at_end = row.code == "cut_short" && row.start_ns == kNull;
    if (row.severity == "info" || (row.start_ns == kNull && !at_end)) continue;
    if (++losses > kMaxMarkedSpans) continue;
    const int64_t start_ns = at_end ? timeline.duration_ns() : OnAxis(timeline, row.start_ns);
    json.BeginObject().Member("start_ns", start_ns);
    json.Member("end_ns", row.end_ns == kNull ? start_ns : OnAxis(timeline, row.end_ns));
    json.Member("severity", row.severity.view).Member("code", row.code.view);
    json.Member("count", row.count).Member("message", row.message.view);
    json.Member("process", row.process).End();
  }
  json.End();
  return losses;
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

// The parameter `events`, or null.
int64_t MostEvents(const net::Request& request) {
  return request.Integer("events", kNull, 1, kMaxBucketsInAll);
}

// The most that a row may have, such that all rows together have `events`, and a full row counts
// for that many. Nothing if no row needs thinning.
std::optional<size_t> RowLimit(const Timeline& timeline, int64_t events) {
  if (events == kNull) return std::nullopt;
  std::vector<size_t> sizes;
  for (const auto& track : timeline.tracks()) {
    if (track->rows.empty()) sizes.push_back(track->events());
    for (const Lane& row : track->rows) sizes.push_back(row.size);
  }
  std::ranges::sort(sizes);
  size_t left = events;
  for (size_t i = 0; i < sizes.size(); left -= sizes[i++]) {
    if (const size_t share = left / (sizes.size() - i); sizes[i] > share) return share;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> TimelineNotes(const Timeline& timeline, int64_t most_events) {
  std::vector<std::string> notes = timeline.notes;
  if (const auto row_limit = RowLimit(timeline, most_events)) {
    notes.push_back(fmt::format(
        "the timeline is thinned, as it has over {} events: a row with over {} shows only how busy "
        "it was, and its long events. `warpglass view` shows them all.",
        analysis::FormatCount(most_events),
        analysis::FormatCount(static_cast<int64_t>(*row_limit))));
  }
  return notes;
}

net::Response GetTracks(const TraceRequest& call) {
  const auto held = call.session.Indexed(Stage::kGpu);
  const session::IndexedTrace& indexed = *held;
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
  for (const auto& track : timeline.tracks()) WriteTrack(json, *track, layout);
  json.End();
  const size_t losses = WriteLosses(json, timeline);
  WriteCaptureOff(json, timeline);
  auto notes = TimelineNotes(timeline, MostEvents(call.request));
  if (losses > kMaxMarkedSpans) {
    notes.push_back(fmt::format("only {} of the {} places with lost or doubtful data are marked.",
                                analysis::FormatCount(kMaxMarkedSpans),
                                analysis::FormatCount(static_cast<int64_t>(losses))));
  }
  return net::Response::Json(json.Array("notes", notes).End().Take());
}

net::Response GetTimeline(const TraceRequest& call) {
  const net::Request& request = call.request;
  const auto indexed = call.session.Indexed(Stage::kGpu);
  const Timeline& timeline = indexed->timeline;
  const int64_t from_ns = request.Integer("from_ns", 0, -kFarthestNs, kFarthestNs);
  const int64_t to_ns = request.Integer("to_ns", std::min(timeline.duration_ns() + 1, kFarthestNs),
                                        -kFarthestNs, kFarthestNs);
  int64_t buckets = request.Integer("buckets", 1'000, 1, kMaxBuckets);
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
  ViewportLimits limits{static_cast<size_t>(buckets), kMaxBucketsInAll};
  if (const int64_t events = MostEvents(request); events != kNull) {
    constexpr size_t kFewestBuckets = 100;
    limits.events_in_row = RowLimit(timeline, events).value_or(events);
    buckets =
        std::min(buckets, static_cast<int64_t>(std::max(limits.events_in_row, kFewestBuckets)));
    // What is then in the answer grows with the trace's rows, and not with the request.
    limits.buckets_in_all = model::kNever;
  }
  limits.whole_names = request.Integer("whole_names", 0, 0, 1) == 1;
  Viewport viewport(from_ns, to_ns, std::min(buckets, to_ns - from_ns));
  if (request.Integer("exact", 0, 0, 1) == 1) viewport.most_exact_events = SIZE_MAX;
  return net::Response::Json(ViewportJson(*indexed, shown, viewport, limits));
}

}  // namespace wg::api
