// Views and reports: the same tables as in a terminal.
#include "analysis/diff/diff.h"
#include "analysis/explain/explain.h"
#include "analysis/summary/summary.h"
#include "analysis/table/arrange.h"
#include "analysis/table/units.h"
#include "analysis/timeline/stages.h"
#include "analysis/timeline/statistics.h"
#include "analysis/views/views.h"
#include "api/routes.h"
#include "api/table_json.h"
#include "export/render.h"

namespace wg::api {
namespace {

using analysis::Report;
using analysis::Row;
using analysis::Table;
using model::Selection;
using store::kNull;

// By the bits of FilterKinds.
constexpr std::array kFilterNames{"time", "process", "device", "stream", "kernel", "range"};
// These hold every event in memory, as does `explain`.
constexpr std::array<std::string_view, 3> kViewsOfAModel{"idle", "gaps", "steps"};

constexpr int64_t kMaxModelEvents = 12'000'000;

constexpr const char* kCsvType = "text/csv; charset=utf-8";

// The same for all requests that need the same work.
std::string KeyOf(const net::Request& request) {
  std::string key = request.path;
  for (const auto& [name, value] : request.query) {
    constexpr std::array kPresentation{"sort", "offset", "limit", "format", "match"};
    if (std::ranges::count(kPresentation, name) > 0) continue;
    key += fmt::format("&{}={}", net::PercentEncoded(name), net::PercentEncoded(value));
  }
  return key;
}

std::string CsvName(const Call& call, std::string_view what) {
  const std::string_view file = std::string_view(call.name).substr(call.name.rfind('/') + 1);
  return fmt::format("{}-{}.csv", file.substr(0, file.rfind('.')), what);
}

// Holds the turn to build a large model, so that several requests do not add up.
std::unique_lock<std::mutex> RoomForModel(const Selection& selection, std::string_view command) {
  int64_t events = 0;
  for (const auto& table : analysis::timeline::EventTables()) {
    for (const store::Chunk* chunk : selection.Chunks(table.table)) events += chunk->rows;
  }
  if (events > kMaxModelEvents) {
    throw Error(
        "this holds every event in memory, and there are about {}. The server takes {}.\n"
        "  Choose a shorter span of time, or run `warpglass {}`.",
        analysis::FormatCount(events), analysis::FormatCount(kMaxModelEvents), command);
  }
  static std::mutex turn;
  return events > kMaxModelEvents / 20 ? std::unique_lock(turn) : std::unique_lock<std::mutex>();
}

std::function<bool(Row)> RowFilter(const net::Request& request, const Table& table) {
  const std::optional<std::string> name = request.Query("name");
  const auto column = std::ranges::find_if(
      table.columns(), [](const auto& one) { return one.name == "name" || one.name == "kernel"; });
  if (name && column == table.columns().end()) {
    throw net::HttpError(400, "this view has no column of names.");
  }
  return [part = request.Query("match").value_or(""), place = column - table.columns().begin(),
          is_named = name ? IsShownAs(*name) : nullptr](Row row) {
    if (is_named) {
      const auto* text = row[place].As<std::string_view>();
      if (text == nullptr || !is_named(*text)) return false;
    }
    return part.empty() || std::ranges::any_of(row, [&](const analysis::Value& value) {
             const auto* text = value.As<std::string_view>();
             return text != nullptr && analysis::timeline::ContainsInAnyCase(*text, part);
           });
  };
}

// The table that it returns keeps its source alive.
Table RowsWhere(const std::shared_ptr<const Table>& source, std::function<bool(Row)> passes) {
  Table table(source->columns(),
              [source, passes = std::move(passes)](const analysis::RowVisitor& visit) {
                source->ForEachRow([&](Row row) { return !passes(row) || visit(row); });
              });
  table.origin_ns = source->origin_ns;
  table.notes = source->notes;
  return table;
}

std::shared_ptr<const Table> ViewTable(const session::OpenedTrace& opened,
                                       const analysis::View& view, const net::Request& request) {
  model::Filter filter = FilterOf(request);
  view.CheckApplies(filter);
  // Leaving other kernels out early saves making their rows.
  const std::string name = request.Query("name").value_or("");
  if (view.name == "launches" && filter.kernels.empty() && !name.empty() &&
      name.find('\\') == std::string::npos) {
    filter.kernels = {name};
  }
  const auto make = [&] { return view.Of({opened.trace, filter}); };
  return opened.tables.Get(KeyOf(request), make, [](const Table& table) {
    return table.size() > 0 && table.size() <= kMaxRows;
  });
}

net::Response ReportResponse(const Call& call, std::string_view what,
                             std::shared_ptr<const Report> report, const store::Trace& trace) {
  if (WantsCsv(call.request)) {
    return net::Response::Download(
        kCsvType, CsvName(call, what),
        [report = std::move(report)](const net::Sink& sink) { exports::WriteCsv(*report, sink); });
  }
  JsonWriter json;
  WriteReport(json, *report, Selection(trace).origin_ns(),
              call.request.Integer("limit", what == "summary" ? 100 : kDefaultRows, 0, kMaxRows));
  return net::Response::Json(json.Take());
}

}  // namespace

net::Response GetViews(const Call& /*call*/) {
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

net::Response GetView(const Call& call) {
  const net::Request& request = call.request;
  const analysis::View& view = analysis::FindView(request.Part("view"));
  const bool csv = WantsCsv(request);
  Page page{request.Integer("offset", 0, 0, kFarthestNs),
            csv ? request.Integer("limit", kFarthestNs, 0, kFarthestNs)
                : request.Integer("limit", kDefaultRows, 0, kMaxRows)};
  const auto opened = call.served.Opened();
  std::unique_lock<std::mutex> room;
  if (std::ranges::count(kViewsOfAModel, view.name) > 0) {
    room = RoomForModel({opened->trace, FilterOf(request)},
                        fmt::format("report --view {}", view.name));
  }
  const auto source = ViewTable(*opened, view, request);

  const auto passed = std::make_shared<int64_t>(0);
  Table table = RowsWhere(source, [passed, passes = RowFilter(request, *source)](Row row) {
    return passes(row) && ++*passed > 0;
  });
  if (const std::string sort = request.Query("sort").value_or(""); !sort.empty()) {
    table = Arrange(std::move(table), {sort, std::max<int64_t>(page.offset + page.limit, 1)});
    page.total = *passed;
  } else if (view.name == "launches" && FilterOf(request).kinds() == 0 && !request.Query("name") &&
             request.Query("match").value_or("").empty()) {
    page.total = static_cast<int64_t>(opened->trace.RowCount(store::TableId::kernels));
  }
  if (!csv) {
    JsonWriter json;
    WriteTable(json, table, page);
    return net::Response::Json(json.Take());
  }
  const auto rows = std::make_shared<const Table>(std::move(table));
  return net::Response::Download(
      kCsvType, CsvName(call, view.name), [opened, rows, page](const net::Sink& sink) {
        int64_t seen = 0;
        Table rest = RowsWhere(rows, [&](Row) { return seen++ >= page.offset; });
        exports::WriteCsv(Arrange(std::move(rest), {.limit = page.limit}), sink);
      });
}

net::Response GetSummary(const Call& call) {
  const auto opened = call.served.Opened();
  const auto make = [&] { return analysis::Summary({opened->trace, FilterOf(call.request)}); };
  return ReportResponse(call, "summary", opened->reports.Get(KeyOf(call.request), make),
                        opened->trace);
}

net::Response GetExplain(const Call& call) {
  const model::Filter filter = FilterOf(call.request);
  if (const auto useless = filter.kinds() & ~analysis::kExplainFilters; useless != 0) {
    throw net::HttpError(400, "explain cannot be filtered by {}.", model::Describe(useless));
  }
  std::vector<analysis::WhatIf> what_ifs;
  for (const std::string& text : call.request.QueryAll("what_if")) {
    what_ifs.push_back(analysis::ParseWhatIf(text));
  }
  const auto opened = call.served.Opened();
  const auto make = [&] {
    const Selection selection(opened->trace, filter);
    const auto room = RoomForModel(selection, "explain");
    return analysis::Explain(selection, what_ifs);
  };
  return ReportResponse(call, "explain", opened->reports.Get(KeyOf(call.request), make),
                        opened->trace);
}

net::Response GetDiff(const Call& call) {
  const model::Filter filter = FilterOf(call.request);
  const auto before =
      call.source.Find(call.request, Required(call.request, "before")).trace->Opened();
  const auto after = call.served.Opened();
  const auto make = [&] {
    return analysis::Compare({before->trace, filter}, {after->trace, filter}).report;
  };
  const std::string key =
      fmt::format("{} {} {}", before->stamp.bytes, before->stamp.modified_ns, KeyOf(call.request));
  return ReportResponse(call, "diff", after->reports.Get(key, make), after->trace);
}

net::Response GetHistogram(const Call& call) {
  const net::Request& request = call.request;
  const std::optional<std::string> scale = request.Query("scale");
  if (scale && scale != "log" && scale != "linear") {
    throw net::HttpError(400, "scale must be linear or log.");
  }
  const auto opened = call.served.Opened();
  const analysis::timeline::Histogram histogram = analysis::timeline::KernelHistogram(
      {opened->trace, FilterOf(request)}, IsShownAs(Required(request, "name")),
      request.Integer("bins", 40, 1, 1'000), scale ? std::optional(scale == "log") : std::nullopt);
  JsonWriter json;
  json.BeginObject().Member("count", histogram.count);
  json.Member("min_ns", histogram.count > 0 ? histogram.durations.start_ns : kNull);
  json.Member("max_ns", histogram.count > 0 ? histogram.durations.end_ns : kNull);
  json.Member("scale", histogram.logarithmic ? "log" : "linear");
  json.Array("edges_ns", histogram.edges_ns).Array("counts", histogram.counts);
  return net::Response::Json(json.End().Take());
}

}  // namespace wg::api
