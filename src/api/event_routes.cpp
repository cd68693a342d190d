// Single events: their details, their statistics over a span, and search.
#include "analysis/timeline/details.h"
#include "analysis/timeline/statistics.h"
#include "api/routes.h"
#include "api/table_json.h"

namespace wg::api {
namespace {

using namespace analysis::timeline;  // NOLINT: this file is little else.
using store::kNull;

int64_t TimeOf(const net::Request& request, std::string_view name) {
  return net::WholeNumber(name, Required(request, name), -kFarthestNs, kFarthestNs);
}

void WriteEvent(JsonWriter& json, const Timeline& timeline, const Located& located) {
  const Event& event = located.event;
  json.BeginObject().Member("track", located.track->Id()).Member("row", located.row);
  json.Member("start_ns", event.start_ns).Member("end_ns", event.end_ns);
  json.Member("name", timeline.EventName(*located.track, event.label));
  json.Member("kind", NameOf(KindOf(event.label))).Member("open", IsOpen(event.label)).End();
}

std::optional<Located> FindEvent(const Timeline& timeline, const net::Request& request) {
  const Track* track = nullptr;
  if (const auto id = request.Query("track")) {
    track = timeline.Find(*id);
    if (track == nullptr) throw net::HttpError(404, "there is no track {}.", *id);
  }
  if (track != nullptr && request.Query("at_ns")) {
    return Nearest(*track, request.Integer("row", 0, 0), TimeOf(request, "at_ns"));
  }
  EventQuery query{TimeOf(request, "start_ns"), request.Integer("end_ns", kNull), track};
  if (const auto kind = request.Query("kind")) query.kind = EventKindNamed(*kind);
  if (const auto name = request.Query("name")) query.name_matches = session::IsShownAs(*name);
  return Locate(timeline, query);
}

void WriteTableOrNull(JsonWriter& json, const std::optional<analysis::Table>& table) {
  if (!table) return void(json.Null());
  WriteTable(json, *table);
}

}  // namespace

net::Response GetEvent(const TraceRequest& call) {
  const auto indexed = call.session.Indexed(Stage::kHost);
  const Timeline& timeline = indexed->timeline;
  const std::optional<Located> located = FindEvent(timeline, call.request);
  if (!located) throw net::HttpError(404, "there is no such event.");
  const Details details = DetailsOf(timeline, *located);

  JsonWriter json;
  WriteEvent(json.BeginObject().Key("event"), timeline, *located);
  details.table.empty() ? json.Key("table").Null() : json.Member("table", details.table);
  json.Key("fields").BeginArray();
  for (const Details::Field& field : details.fields) {
    json.BeginObject().Member("name", field.name).Key("value");
    WriteCell(json, field.value, field.unit, timeline.origin_ns());
    json.Member("unit", NameOf(field.unit)).Member("meaning", field.meaning).End();
  }
  json.End().Key("related").BeginArray();
  for (const Located& related : details.related) {
    WriteEvent(json.BeginObject().Member("relation", details.relation).Key("event"), timeline,
               related);
    json.End();
  }
  json.End().Member("related_total", details.related_total).Key("ranges").BeginArray();
  for (const Located& range : details.ranges) WriteEvent(json, timeline, range);
  WriteTableOrNull(json.End().Key("counters"), details.counters);
  WriteTableOrNull(json.Key("stack"), details.stack);
  return net::Response::Json(json.End().Take());
}

net::Response GetSpan(const TraceRequest& call) {
  const net::Request& request = call.request;
  const int64_t from_ns = TimeOf(request, "from_ns"), to_ns = TimeOf(request, "to_ns");
  if (to_ns <= from_ns) throw net::HttpError(400, "to_ns must be later than from_ns.");
  const auto indexed = call.session.Indexed(Stage::kGpu);
  const std::vector<std::string> ids = ListOf(request, "tracks");
  std::vector<const Track*> tracks;
  for (const auto& track : indexed->timeline.tracks()) {
    if (ids.empty() ? track->key.kind == TrackKind::kStream
                    : std::ranges::count(ids, track->Id()) > 0) {
      tracks.push_back(track.get());
    }
  }
  JsonWriter json;
  WriteReport(json, SpanStatistics(indexed->timeline, tracks, from_ns, to_ns), 0, kDefaultRows);
  return net::Response::Json(json.Take());
}

net::Response GetSearch(const TraceRequest& call) {
  const net::Request& request = call.request;
  const std::string text = Required(request, "q");
  const bool exact = request.Integer("exact", 0, 0, 1) == 1;
  std::vector<EventKind> kinds;
  std::string key = exact ? "exact" : "part";
  for (const std::string& kind : ListOf(request, "kind")) {
    kinds.push_back(EventKindNamed(kind));
    key.append(",").append(kind);
  }
  const auto indexed = call.session.Indexed(Stage::kHost);
  const auto contains = [&](std::string_view name) { return ContainsInAnyCase(name, text); };
  const auto matches =
      indexed->Search(key + ":" + text, exact ? session::IsShownAs(text) : contains, kinds);

  const auto count = static_cast<int64_t>(matches->size());
  const int64_t from_ns = request.Integer("from_ns", 0, -kFarthestNs, kFarthestNs);
  int64_t index = request.Integer("index", static_cast<int64_t>(matches->CountBefore(from_ns)));
  index = count == 0 ? kNull : (index % count + count) % count;
  JsonWriter json;
  json.BeginObject().Member("count", count).Member("index", index);
  WritePending(json, *indexed);
  if (count == 0) return net::Response::Json(json.Key("event").Null().End().Take());
  WriteEvent(json.Key("event"), indexed->timeline, (*matches)[index]);
  return net::Response::Json(json.End().Take());
}

}  // namespace wg::api
