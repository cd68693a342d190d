// Views and reports: the same queries as in a terminal.
#include "analysis/timeline/statistics.h"
#include "analysis/views/views.h"
#include "api/routes.h"
#include "api/table_json.h"
#include "base/text.h"
#include "export/render.h"

namespace wg::api {
namespace {

using session::Subject;
using store::kNull;

// By the bits of FilterKinds.
constexpr std::array kFilterNames{"time", "process", "device", "stream", "kernel", "range"};

net::Response CsvDownload(const TraceRequest& call, std::string_view what, session::Answer answer) {
  const std::string_view file = FileName(call.name);
  return net::Response::Download(
      "text/csv; charset=utf-8", fmt::format("{}-{}.csv", file.substr(0, file.rfind('.')), what),
      [held = std::make_shared<const session::Answer>(std::move(answer))](const net::Sink& sink) {
        std::visit([&](const auto& content) { exports::WriteCsv(content, sink); }, held->content);
      });
}

// `report` is summary, explain or diff.
session::Request ReportQuery(const TraceRequest& call, std::string_view report) {
  const net::Request& request = call.request;
  if (report == "summary") return {Subject::kSummary};
  if (report == "explain") {
    return {.subject = Subject::kExplain, .what_ifs = request.QueryAll("what_if")};
  }
  if (report != "diff") throw net::HttpError(404, "there is no report {}.", report);
  const FoundTrace before = call.source.Find(request, Required(request, "before"));
  return {.subject = Subject::kDiff,
          .before = before.trace->Current(),
          .diff = {.whole_run = request.Integer("whole_run", 0, 0, 1) == 1}};
}

net::Response ReportResponse(const TraceRequest& call, std::string_view what,
                             int64_t default_rows = kDefaultRows) {
  session::Request query = ReportQuery(call, what);
  query.filter = FilterOf(call.request);
  const bool csv = WantsCsv(call.request);
  const auto snapshot = call.session.Current();
  session::Answer answer = snapshot->Query(query);
  if (csv) return CsvDownload(call, what, std::move(answer));
  JsonWriter json;
  WriteReport(json, std::get<analysis::Report>(answer.content),
              model::Selection(snapshot->trace()).origin_ns(),
              call.request.Integer("limit", default_rows, 0, kMaxRows));
  return net::Response::Json(json.Take());
}

// A page of the table that `query` names, or all of it as a download.
net::Response TableResponse(const TraceRequest& call, std::string_view what,
                            session::Request query) {
  const net::Request& request = call.request;
  const bool csv = WantsCsv(request);
  query.filter = FilterOf(request);
  query.match = request.Query("match").value_or("");
  query.name = request.Query("name");
  query.sort = request.Query("sort").value_or("");
  query.offset = request.Integer("offset", 0, 0, kFarthestNs);
  query.limit = csv ? request.Integer("limit", model::kNever, 0, kFarthestNs)
                    : request.Integer("limit", kDefaultRows, 0, kMaxRows);
  query.count_rows = !csv;
  query.Check();
  session::Answer answer = call.session.Current()->Query(query);
  if (csv) return CsvDownload(call, what, std::move(answer));
  JsonWriter json;
  WritePage(json, answer, query.offset);
  return net::Response::Json(json.Take());
}

}  // namespace

net::Response GetViews(const TraceRequest& /*call*/) {
  JsonWriter json;
  json.BeginObject().Key("views").BeginArray();
  for (const analysis::View& view : analysis::Views()) {
    json.BeginObject().Member("name", view.name).Member("rows", view.rows);
    json.Key("filters").BeginArray();
    for (size_t bit = 0; bit < kFilterNames.size(); ++bit) {
      if ((view.filters >> bit & 1) != 0) json.Value(kFilterNames[bit]);
    }
    json.End().End();
  }
  return net::Response::Json(json.End().End().Take());
}

net::Response GetView(const TraceRequest& call) {
  const std::string view = call.request.Part("view");
  return TableResponse(call, view, {.subject = Subject::kView, .view = view});
}

net::Response GetSummary(const TraceRequest& call) {
  return ReportResponse(call, "summary", /*default_rows=*/100);
}

net::Response GetExplain(const TraceRequest& call) { return ReportResponse(call, "explain"); }
net::Response GetDiff(const TraceRequest& call) { return ReportResponse(call, "diff"); }

net::Response GetSection(const TraceRequest& call) {
  const std::string report = call.request.Part("report");
  session::Request query = ReportQuery(call, report);
  query.section = call.request.Part("section");
  return TableResponse(call, fmt::format("{}-{}", report, query.section), query);
}

net::Response GetSpan(const TraceRequest& call) {
  namespace timeline = analysis::timeline;
  const net::Request& request = call.request;
  const auto [from_ns, to_ns] = RequiredSpan(request);
  const auto indexed = call.session.Indexed(timeline::Stage::kGpu);
  const std::vector<std::string> ids = ListOf(request, "tracks");
  std::vector<const timeline::Track*> tracks;
  for (const auto& track : indexed->timeline.tracks()) {
    if (ids.empty() ? track->key.kind == timeline::TrackKind::kStream
                    : std::ranges::count(ids, track->Id()) > 0) {
      tracks.push_back(track.get());
    }
  }
  analysis::Report report = timeline::SpanStatistics(indexed->timeline, tracks, from_ns, to_ns);
  if (WantsCsv(request)) return CsvDownload(call, "span", {std::move(report.sections[0].table)});
  JsonWriter json;
  WriteReport(json, report, 0, request.Integer("limit", kDefaultRows, 0, kMaxRows));
  return net::Response::Json(json.Take());
}

net::Response GetHistogram(const TraceRequest& call) {
  const net::Request& request = call.request;
  const std::optional<std::string> scale = request.Query("scale");
  if (scale && scale != "log" && scale != "linear") {
    throw net::HttpError(400, "scale must be linear or log.");
  }
  const auto snapshot = call.session.Current();
  const analysis::timeline::Histogram histogram = analysis::timeline::KernelHistogram(
      session::Select(snapshot->trace(), FilterOf(request)),
      session::IsShownAs(Required(request, "name")), request.Integer("bins", 40, 1, 1'000),
      scale ? std::optional(scale == "log") : std::nullopt);
  JsonWriter json;
  json.BeginObject().Member("count", histogram.count);
  json.Member("min_ns", histogram.count > 0 ? histogram.durations.start_ns : kNull);
  json.Member("max_ns", histogram.count > 0 ? histogram.durations.end_ns : kNull);
  json.Member("scale", histogram.logarithmic ? "log" : "linear");
  json.Array("edges_ns", histogram.edges_ns).Array("counts", histogram.counts);
  return net::Response::Json(json.End().Take());
}

}  // namespace wg::api
