#include <algorithm>

#include "base/json.h"
#include "team/accounts/names.h"
#include "team/catalogue/catalogue.h"
#include "team/services.h"

namespace wg::team {
namespace {

Search SearchOf(const Request& request, std::string projects) {
  const auto text = [&](std::string_view name) { return request.Query(name).value_or(""); };
  return {.projects = std::move(projects),
          .name = text("name"),
          .host = text("host"),
          .gpu = text("gpu"),
          .tag = text("tag"),
          .from_ms = request.Integer("from_ms", 0),
          .to_ms = request.Integer("to_ms", INT64_MAX)};
}

Response Traces(Services& services, Request& request) {
  const Search search =
      SearchOf(request, services.Who(request).Projects(request.Query("project").value_or("")));
  const std::vector<Row> rows =
      FindTraces(services.database, search, request.Integer("offset", 0, 0),
                 request.Integer("limit", 100, 1, 1000));
  JsonWriter json;
  json.BeginObject().Member("total", CountTraces(services.database, search));
  return Response::Json(json.Key("traces").Raw(JsonArray(rows)).End().Take());
}

Response OneTrace(Services& services, Request& request) {
  const Row trace = services.Who(request).Trace(request.Part("trace"), Role::kViewer);
  const Search search{.projects = fmt::format("[{}]", trace.Int("project")),
                      .id = trace.Text("id")};
  const std::vector<Row> rows = FindTraces(services.database, search, 0, 1);
  if (rows.empty()) throw HttpError(404, "there is no such trace.");
  return Response::Json(rows[0].Json());
}

Response PatchTrace(Services& services, Request& request) {
  const std::string id = request.Part("trace");
  services.Who(request).Trace(id, Role::kMember);
  const Fields body = BodyOf(request);
  Transaction transaction(services.database);
  if (body.Has("name")) {
    CheckLabel("a trace's name", body.Text("name"));
    services.database.Write("UPDATE traces SET name = ?2 WHERE id = ?1", {id, body.Text("name")});
  }
  if (body.Has("tags")) {
    services.database.Write("DELETE FROM labels WHERE trace = ?1 AND kind = 'tag'", {id});
    AddTags(services.database, id, body.List("tags"));
  }
  // Unlike `tags`, these two leave alone what someone else has changed meanwhile.
  if (body.Has("remove_tags")) RemoveTags(services.database, id, body.List("remove_tags"));
  if (body.Has("add_tags")) AddTags(services.database, id, body.List("add_tags"));
  transaction.Commit();
  return OneTrace(services, request);
}

Response DeleteTrace(Services& services, Request& request) {
  const Row trace = services.Who(request).Trace(request.Part("trace"), Role::kMember);
  services.database.Write("DELETE FROM traces WHERE id = ?1", {trace.At("id")});
  services.library.RemoveDeleted();
  return Done();
}

Response Download(Services& services, Request& request) {
  const Row trace = services.Who(request).Trace(request.Part("trace"), Role::kViewer);
  if (trace.Text("state") == "failed") throw HttpError(404, "there is no such trace.");
  // Until it is imported, nobody knows whether another tool's trace holds a secret.
  if (trace.Text("state") != "completed" && trace.Int("native") == 0 && trace.Int("bytes") != 0) {
    throw HttpError(409, "this trace can be downloaded once its upload has completed.");
  }
  services.library.Fetch(trace);
  const auto file =
      std::make_shared<os::File>(os::File::OpenForReading(services.folder.KeptPath(trace)));
  const auto bytes = static_cast<uint64_t>(trace.Int("bytes"));
  const auto stream = [file, bytes, checksum = trace.Text("checksum")](const net::Sink& sink) {
    std::string block;
    for (Prefix sent; sent.bytes < bytes;) {
      block.resize(std::min<uint64_t>(256 << 10, bytes - sent.bytes));
      const bool whole = file->ReadAt(sent.bytes, block) == block.size();
      sent = sent.Then(block);
      // The last block is held back, so that a file that rotted never arrives as if whole.
      if (!whole || (sent.bytes == bytes && FormatChecksum(sent.checksum) != checksum)) {
        throw Error("{} is damaged.", file->name());
      }
      sink(block);
    }
  };
  const std::string name = trace.Text("file_name") + (trace.Null("source_bytes") ? "" : ".wg");
  Response response = Response::Download("application/octet-stream", name, stream);
  response.stream_bytes = bytes;
  return response;
}

Response Kernels(Services& services, Request& request) {
  const int64_t project = services.Who(request).Project(request.Part("project"), Role::kViewer);
  Database& database = services.database;
  const std::string name = request.Query("name").value_or("");
  const std::vector<Row> rows =
      FindKernels(database, project, name, request.Integer("offset", 0, 0),
                  request.Integer("limit", 100, 1, 1000));
  JsonWriter json;
  json.BeginObject().Key("kernels").Raw(JsonArray(rows));
  json.Member("total", CountKernels(database, project, name));
  json.Member("incomplete_traces",
              database.Number("SELECT count(*) FROM traces"
                              " WHERE incomplete = 1 AND +project = ?1 AND state = 'completed'",
                              {project}));
  return Response::Json(json.End().Take());
}

Response History(Services& services, Request& request) {
  const Search search = SearchOf(request, services.Who(request).Projects(request.Part("project")));
  const int64_t kernel = NumberPart(request, "kernel");
  const std::vector<Row> rows =
      KernelHistory(services.database, search, kernel, request.Integer("limit", 500, 1, 5000));
  const auto named = services.database.One(
      "SELECT name FROM kernel_names WHERE id = ?1 AND project IN (SELECT value FROM "
      "json_each(?2))",
      {kernel, search.projects});
  JsonWriter json;
  json.BeginObject().Key("runs").Raw(JsonArray(rows)).Key("kernel");
  named ? json.Value(named->Text("name")) : json.Null();
  return Response::Json(json.End().Take());
}

}  // namespace

void AddCatalogueRoutes(net::Router& router, Services& services) {
  const std::string trace = "/api/team/traces/{trace}";
  AddRoute(router, services, "GET", "/api/team/traces", Traces);
  AddRoute(router, services, "GET", trace, OneTrace);
  AddRoute(router, services, "PATCH", trace, PatchTrace);
  AddRoute(router, services, "DELETE", trace, DeleteTrace);
  AddRoute(router, services, "GET", trace + "/download", Download);
  AddRoute(router, services, "GET", "/api/team/projects/{project}/kernels", Kernels);
  AddRoute(router, services, "GET", "/api/team/projects/{project}/kernels/{kernel}", History);
}

}  // namespace wg::team
