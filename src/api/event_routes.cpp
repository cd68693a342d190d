// Single events: their details, and search.
#include "analysis/timeline/details.h"
#include "api/routes.h"
#include "api/table_json.h"
#include "api/viewport_json.h"
#include "session/text_match.h"

namespace wg::api {
namespace {

using namespace analysis::timeline;  // NOLINT: this file is little else.
using store::kNull;

void WriteEvent(JsonWriter& json, const Timeline& timeline, const Located& located) {
  const Event& event = located.event;
  json.BeginObject().Member("track", located.track->Id()).Member("row", located.row);
  json.Member("nth", located.nth);
  json.Member("start_ns", event.start_ns).Member("end_ns", event.end_ns);
  json.Member("name", timeline.EventName(*located.track, event.label));
  json.Member("kind", NameOf(KindOf(event.label))).Member("open", IsOpen(event.label)).End();
}

// The parameter `name`, which may be abridged as in a viewport. Null if there is none.
std::function<bool(std::string_view)> NameTest(const net::Request& request) {
  const std::optional<std::string> name = request.Query("name");
  if (!name) return nullptr;
  return [is_shown = session::IsShownAs(*name)](std::string_view text) {
    return is_shown(text) || is_shown(Abridged(text));
  };
}

// The event that gave a viewport's bucket its name.
std::optional<Located> FindLongest(const Timeline& timeline, const Track& track,
                                   const net::Request& request) {
  const model::TimeSpan span = RequiredSpan(request);
  std::optional<size_t> row;
  if (request.Query("row")) row = request.Integer("row", 0, 0);
  if (auto found = Longest(timeline, track, row, span, NameTest(request))) return found;
  // A blurred bucket may have its name from an event just outside it.
  const int64_t margin_ns = span.length_ns() / 2;
  return Longest(timeline, track, row, {span.start_ns - margin_ns, span.end_ns + margin_ns},
                 NameTest(request));
}

std::optional<Located> FindEvent(const Timeline& timeline, const net::Request& request) {
  const Track* track = nullptr;
  if (const auto id = request.Query("track")) {
    track = timeline.Find(*id);
    if (track == nullptr) throw net::HttpError(404, "there is no track {}.", *id);
  }
  if (track != nullptr && request.Query("at_ns")) {
    return Nearest(*track, request.Integer("row", 0, 0), RequiredTime(request, "at_ns"),
                   request.Integer("nth", 0, 0));
  }
  if (track != nullptr && request.Query("from_ns")) return FindLongest(timeline, *track, request);
  EventQuery query{RequiredTime(request, "start_ns"), request.Integer("end_ns", kNull), track};
  if (const auto kind = request.Query("kind")) query.kind = EventKindNamed(*kind);
  query.name_matches = NameTest(request);
  if (!request.Query("correlation")) return Locate(timeline, query);
  return WithCorrelation(timeline, LocateAll(timeline, query), request.Integer("correlation", 0));
}

void WriteTableOrNull(JsonWriter& json, const std::optional<analysis::Table>& table) {
  if (!table) return void(json.Null());
  WriteTable(json, *table);
}

}  // namespace

net::Response GetEvent(const TraceRequest& call) {
  const auto indexed = call.session.Indexed(Stage::kHost);
  const Timeline& timeline = indexed->timeline;
  const std::optional<Located> found = FindEvent(timeline, call.request);
  if (!found) throw net::HttpError(404, "there is no such event.");
  const Located located = Stepped(*found, call.request.Integer("step", 0));
  const Details details =
      DetailsOf(timeline, located, call.request.Integer("related_offset", 0, 0));

  JsonWriter json;
  WriteEvent(json.BeginObject().Key("event"), timeline, located);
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
  json.End().Member("related_total", details.related_total).Key("related_span");
  if (details.related_total == 0) {
    json.Null();
  } else {
    json.BeginObject().Member("start_ns", details.related_span.start_ns);
    json.Member("end_ns", details.related_span.end_ns).End();
  }
  json.Key("ranges").BeginArray();
  for (const Located& range : details.ranges) WriteEvent(json, timeline, range);
  WriteTableOrNull(json.End().Key("counters"), details.counters);
  WriteTableOrNull(json.Key("stack"), details.stack);
  return net::Response::Json(json.End().Take());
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
  const std::vector<std::string> causes = ListOf(request, "cause");
  for (const std::string& cause : causes) key += fmt::format(";{}.{}", cause.size(), cause);
  const auto indexed = call.session.Indexed(Stage::kHost);
  const auto contains = [match = session::TextMatch(text)](std::string_view name) {
    return match.In(name);
  };
  const auto matches =
      indexed->Search(key + ":" + text, exact ? session::IsShownAs(text) : contains, kinds, causes);

  const auto count = static_cast<int64_t>(matches->size());
  const int64_t from_ns = request.Integer("from_ns", 0, -kFarthestNs, kFarthestNs);
  const bool backwards = request.Query("before_ns").has_value();
  const auto earlier = static_cast<int64_t>(
      matches->CountBefore(backwards ? RequiredTime(request, "before_ns") : from_ns));
  int64_t index = request.Integer("index", backwards ? earlier - 1 : earlier);
  index = count == 0 ? kNull : (index % count + count) % count;
  JsonWriter json;
  json.BeginObject().Member("count", count).Member("index", index);
  WritePending(json, *indexed);
  if (count == 0) return net::Response::Json(json.Key("event").Null().End().Take());
  WriteEvent(json.Key("event"), indexed->timeline, (*matches)[index]);
  return net::Response::Json(json.End().Take());
}

}  // namespace wg::api
