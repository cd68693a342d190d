#include "team/catalogue/catalogue.h"
#include "team/services.h"

namespace wg::team {
namespace {

using namespace std::chrono_literals;

uint64_t ChecksumIn(const std::string& text) {
  const std::optional<uint64_t> checksum = ParseChecksum(text);
  if (!checksum) throw UsageError("a checksum is 16 lowercase hexadecimal digits.");
  return *checksum;
}

FinishRequest FinishRequestOf(const Fields& body) {
  const auto prefix = [&](const std::string& bytes, const std::string& checksum) {
    return Prefix{static_cast<uint64_t>(body.Count(bytes)), ChecksumIn(body.Text(checksum))};
  };
  FinishRequest request{
      .whole = prefix("bytes", "checksum"),
      .keep_arguments = body.Has("keep_arguments") && body.Flag("keep_arguments")};
  if (body.Has("source_bytes")) request.source = prefix("source_bytes", "source_checksum");
  return request;
}

UploadRequest RequestOf(const Caller& caller, const Fields& body) {
  const auto count = [&](const char* name) {
    return body.Has(name) ? std::optional(body.Count(name)) : std::nullopt;
  };
  return {.project = caller.Project(body.TextOr("project"), Role::kMember),
          .user = caller.user(),
          .fingerprint = body.Text("fingerprint"),
          .file_name = body.Text("file_name"),
          .folder = body.TextOr("folder"),
          .name = body.TextOr("name"),
          .tags = body.Has("tags") ? body.List("tags") : Fields::Texts(),
          .bytes = count("bytes"),
          .source_bytes = count("source_bytes")};
}

// A masked import answers as the file that it was made from, so a client knows that file again.
// Until a .wg file has been checked, it may turn out to have no end.
Response State(Services& services, const std::string& id, bool as_expected = true,
               bool contains = false) {
  static const std::string kSql = fmt::format(
      R"sql(SELECT id, {} AS name, state, coalesce(source_bytes, bytes) AS bytes,
        coalesce(source_checksum, checksum) AS checksum, problem,
        source_bytes IS NOT NULL AS "masked:flag",
        native AND source_bytes IS NULL AND (open_ended OR state != 'completed')
          AS "open_ended:flag", ?2 AS "contains:flag"
      FROM traces t WHERE id = ?1)sql",
      kTraceName);
  const auto row = services.database.One(kSql, {id, int64_t{contains}});
  if (!row) throw HttpError(404, "there is no such trace.");
  return Response::Json(row->Json(), as_expected ? 200 : 409);
}

// Whether the client's file is an earlier copy of the trace. It asks by giving its checksum.
bool IsEarlierCopy(Services& services, const Row& trace, const Fields& body) {
  if (!body.Has("checksum") || trace.Int("grew") == 0) return false;
  if (trace.Int("bytes") <= body.Count("bytes")) return false;
  services.library.Fetch(trace);
  return services.uploads.Contains(
      trace, {static_cast<uint64_t>(body.Count("bytes")), ChecksumIn(body.Text("checksum"))});
}

Response Plan(Services& services, Request& request) {
  const Caller caller = services.Who(request);
  const Fields body = BodyOf(request);
  const UploadRequest wanted = RequestOf(caller, body);
  if (const auto id = services.uploads.Find(wanted)) {
    return State(services, *id, true,
                 IsEarlierCopy(services, caller.Trace(*id, Role::kMember), body));
  }
  services.uploads.CheckRoom(wanted.project, 0, wanted.bytes.value_or(1));
  return Response::Json(R"({"state":"new"})");
}

Response Begin(Services& services, Request& request) {
  const Caller caller = services.Who(request);
  const Fields body = BodyOf(request);
  const UploadRequest wanted = RequestOf(caller, body);
  const std::string id = services.uploads.Begin(wanted);
  const bool contains = IsEarlierCopy(services, caller.Trace(id, Role::kMember), body);
  // Such a client has nothing to finish, which is when a trace otherwise takes its tags.
  if (contains) AddTags(services.database, id, wanted.tags);
  return State(services, id, true, contains);
}

Response Show(Services& services, Request& request) {
  return State(services,
               services.Who(request).Trace(request.Part("trace"), Role::kViewer).Text("id"));
}

// The part is held in memory until its checksum is known, so that readers of a live trace never
// see a byte that is taken back.
Response Append(Services& services, Request& request) {
  const std::string id = request.Part("trace");
  const Row trace = services.Who(request).Trace(id, Role::kMember);
  // The check says whether the file can take more.
  if (trace.Text("state") == "processing") services.uploads.AwaitCheck(id, 2s);
  if (CanReopen(trace)) services.library.Fetch(trace);
  const int64_t offset = request.Integer("offset", -1, 0);
  if (offset < 0) throw UsageError("the parameter offset is missing.");
  const uint64_t checksum = ChecksumIn(request.Query("checksum").value_or(""));
  const auto most_bytes = request.content_length.value_or(kMaxPartBytes);
  const Hold room = services.part_memory.Take(static_cast<int64_t>(most_bytes), 10s);
  const std::string part = request.ReadAll();
  if (part.empty()) throw UsageError("a part may not be empty.");
  return State(services, id, services.uploads.Append(id, offset, part, checksum));
}

Response Finish(Services& services, Request& request) {
  const std::string id = request.Part("trace");
  const bool again = services.Who(request).Trace(id, Role::kMember).Text("state") == "processing";
  const Fields body = BodyOf(request);
  if (!services.uploads.Finish(id, FinishRequestOf(body))) return State(services, id, false);
  // Only now is it sure that a trace which was already here is this client's file.
  if (body.Has("tags")) AddTags(services.database, id, body.List("tags"));
  services.wake_checkers();
  // The first answer comes at once: a job that has sent everything need not wait for the check.
  if (again) services.uploads.AwaitCheck(id, 2s);
  return State(services, id);
}

}  // namespace

void AddUploadRoutes(net::Router& router, Services& services) {
  AddRoute(router, services, "POST", "/api/uploads", Begin);
  AddRoute(router, services, "POST", "/api/uploads/plan", Plan);
  AddRoute(router, services, "GET", "/api/uploads/{trace}", Show);
  AddRoute(router, services, "PATCH", "/api/uploads/{trace}", Append, kMaxPartBytes);
  AddRoute(router, services, "POST", "/api/uploads/{trace}/finish", Finish);
}

}  // namespace wg::team
