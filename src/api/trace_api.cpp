#include "api/trace_api.h"

#include "analysis/totals/diagnostics.h"
#include "api/routes.h"
#include "os/clock.h"
#include "store/scan.h"

namespace wg::api {
namespace {

using analysis::timeline::Timeline;

constexpr int64_t kLiveNs = 10 * os::kSecondNs;

struct TraceRoute {
  const char* method;
  const char* below;
  net::Response (*handle)(const TraceRequest&);
};

constexpr TraceRoute kRoutes[] = {
    {"GET", "", GetState},
    {"GET", "/tracks", GetTracks},
    {"GET", "/timeline", GetTimeline},
    {"GET", "/event", GetEvent},
    {"GET", "/span", GetSpan},
    {"GET", "/search", GetSearch},
    {"GET", "/views", GetViews},
    {"GET", "/views/{view}", GetView},
    {"GET", "/summary", GetSummary},
    {"GET", "/explain", GetExplain},
    {"GET", "/diff", GetDiff},
    {"GET", "/sections/{report}/{section}", GetSection},
    {"GET", "/histogram", GetHistogram},
    {"GET", "/collective", GetCollective},
    {"GET", "/schema", GetSchema},
    {"POST", "/sql", PostSql},
};

// By the earliest reading: the wall clock may step later.
int64_t WallOriginNs(const Timeline& timeline) {
  store::ClockRow first{.time_ns = model::kNever};
  store::Scan<store::ClockRow>(timeline.trace(), store::kAllColumns, [&](const auto& row) {
    const bool usable = row.clock == "wall" && row.time_ns != store::kNull;
    if (usable && row.time_ns < first.time_ns) first = row;
  });
  if (first.value == store::kNull) return store::kNull;
  return model::Clamped(model::WideSum{first.value} - first.time_ns + timeline.origin_ns());
}

void WriteReady(JsonWriter& json, const session::IndexedTrace& indexed) {
  const store::Trace& trace = indexed.timeline.trace();
  const bool fresh = os::WallNs() - indexed.snapshot->stamp().modified_ns < kLiveNs;
  json.Member("revision", indexed.revision).Member("live", !trace.complete() && fresh);
  json.Member("run", std::to_string(indexed.run));
  json.Member("complete", trace.complete()).Member("bytes", trace.file_bytes());
  json.Member("cut_short", trace.complete() && analysis::HasDiagnostic(trace, "cut_short"));
  WritePending(json, indexed);
  json.Member("duration_ns", indexed.timeline.duration_ns());
  json.Member("origin_ns", std::to_string(indexed.timeline.origin_ns())).Key("wall_origin_ns");
  const int64_t wall_ns = WallOriginNs(indexed.timeline);
  wall_ns == store::kNull ? json.Null() : json.Value(std::to_string(wall_ns));
  json.Key("rows").BeginObject();
  for (const auto& table : store::Tables()) json.Member(table.name, trace.RowCount(table.id));
  json.End();
}

net::Response Handle(const TraceRoute& route, const TraceRequest& call) {
  try {
    return route.handle(call);
  } catch (const analysis::timeline::BrokenIndex&) {
    return route.handle(call);  // The session builds the index again.
  }
}

struct DownloadSoFar {
  void Add(std::string_view piece) {
    bytes += piece.size();
    hash = 31 * hash + session::HashOf(piece);
  }

  uint64_t bytes = 0;
  uint64_t hash = 0;
};

// A download makes its rows as it goes, so it too may have to wait for memory. It then holds
// nothing, not even its trace. It asks for its answer again, and passes over what it has sent.
void StreamAsJob(session::Session& session, const std::string& key,
                 const std::function<net::Response()>& answer, const net::Sink& sink) {
  DownloadSoFar sent;
  session.Run(key, [&] {
    DownloadSoFar made;
    answer().stream([&](std::string_view piece) {
      const bool is_new = made.bytes >= sent.bytes;
      if (is_new && made.hash != sent.hash) throw Error("the trace changed during the download.");
      made.Add(piece);
      if (!is_new) return;
      const JobScope never_refused(nullptr);
      sink(piece);
      sent = made;
    });
  });
}

net::Response HandleAsJob(const TraceRoute& route, TraceSource& source, net::Request& request) {
  const FoundTrace found = source.Find(request, request.Part("trace"));
  const auto handle = [&route, &source, &request, found, body = request.ReadAll()] {
    return Handle(route, {request, body, found.name, *found.trace, source});
  };
  std::string key = request.path;
  for (const auto& [name, value] : request.query) key += fmt::format("&{}={}", name, value);
  net::Response response;
  found.trace->Run(key, [&] { response = handle(); });
  if (!response.stream) return response;

  const auto first =
      std::make_shared<net::Response>(net::Response{.stream = std::move(response.stream)});
  const auto answer = [first, handle] {
    return first->stream ? std::exchange(*first, {}) : handle();
  };
  response.stream = [found, key, answer](const net::Sink& sink) {
    StreamAsJob(*found.trace, key, answer, sink);
  };
  return response;
}

net::Response ListTraces(TraceSource& source, const net::Request& request) {
  JsonWriter json;
  json.BeginObject().Key("traces").BeginArray();
  for (const TraceEntry& entry : source.List(request)) {
    json.BeginObject().Member("id", entry.id).Member("name", entry.name);
    json.Member("bytes", entry.bytes).Member("modified_ms", entry.modified_ms).End();
  }
  return net::Response::Json(json.End().End().Take());
}

}  // namespace

void WritePending(JsonWriter& json, const session::IndexedTrace& indexed) {
  json.Array("pending",
             std::span(analysis::timeline::kStageNames).subspan(indexed.timeline.ready_stages()));
}

net::Response GetState(const TraceRequest& call) {
  const session::Session::Status status = call.session.StatusAfter(std::chrono::milliseconds(300));
  const bool failed = !status.error.empty();
  JsonWriter json;
  json.BeginObject().Member("id", call.request.Part("trace")).Member("name", call.name);
  json.Member("state", status.indexed ? "ready" : failed ? "failed" : "opening");
  json.Member("progress", status.indexed        ? 1
                          : status.progress < 0 ? store::kNullReal
                                                : status.progress);
  failed ? json.Member("error", status.error) : json.Key("error").Null();
  if (status.indexed) {
    WriteReady(json, *status.indexed);
    const bool known = status.indexed->timeline.pending() && status.progress >= 0;
    json.Member("pending_progress", known ? status.progress : store::kNullReal);
  }
  return net::Response::Json(json.End().Take());
}

void AddTraceRoutes(net::Router& router, TraceSource& source) {
  router.Add({"GET", "/api/traces",
              [&source](const net::Request& request) { return ListTraces(source, request); }});
  for (const TraceRoute& route : kRoutes) {
    router.Add(
        {route.method, std::string("/api/traces/{trace}") + route.below,
         [&source, &route](net::Request& request) { return HandleAsJob(route, source, request); }});
  }
}

}  // namespace wg::api
