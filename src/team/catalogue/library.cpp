#include "team/catalogue/library.h"

#include "team/accounts/caller.h"
#include "team/catalogue/catalogue.h"

namespace wg::team {

Library::Library(DataFolder& folder, const Options& options, const os::Alarm& stopping)
    : folder_(folder), database_(folder.database()), options_(options) {
  if (!options.s3) return;
  archive_ = std::make_unique<Archive>(folder, options, stopping,
                                       [this](const std::string& path) { cache_.Forget(path); });
}

std::vector<api::TraceEntry> Library::List(const net::Request& request) {
  constexpr int64_t kLatest = 1000;
  std::vector<api::TraceEntry> entries;
  // With room for those that are still being uploaded. The page takes a full list for a cut one.
  for (const Row& row : FindTraces(
           database_, {.projects = Caller::Of(database_, request).Projects()}, 0, 2 * kLatest)) {
    if (row.Int("viewable") == 0 || std::ssize(entries) == kLatest) continue;
    entries.push_back({row.Text("id"), row.Text("name"), static_cast<uint64_t>(row.Int("bytes")),
                       row.Int("updated_ms")});
  }
  return entries;
}

api::FoundTrace Library::Find(const net::Request& request, const std::string& id) {
  const Row trace = Caller::Of(database_, request).Trace(id, Role::kViewer);
  const std::string state = trace.Text("state");
  if (state == "failed") throw net::HttpError(422, "{}", trace.Text("problem"));
  if (state != "completed" && trace.Int("native") == 0) {
    throw net::HttpError(409, "this trace opens once its upload has completed.");
  }
  Fetch(trace);
  return {TraceName(database_, id), cache_.Get(folder_.TracePath(trace))};
}

void Library::Fetch(const Row& trace) {
  if (archive_) return archive_->Fetch(trace);
  if (trace.Int("local") == 0) {
    throw net::HttpError(503, "this trace is in S3, and the server was started without --storage.");
  }
}

void Library::RemoveDeleted() {
  const std::vector<Row> deleted = database_.All("SELECT id FROM deleted");
  if (deleted.empty()) return;
  for (const Row& row : deleted) {
    folder_.RemoveFiles(row.Text("id"));
    cache_.Forget(folder_.SentPath(row.Text("id")));
    cache_.Forget(folder_.ConvertedPath(row.Text("id")));
  }
  Transaction transaction(database_);
  for (const Row& row : deleted)
    database_.Write("DELETE FROM deleted WHERE id = ?1", {row.At("id")});
  transaction.Commit();
}

void Library::Expire(int64_t now_ms) {
  Transaction transaction(database_);
  database_.Write("DELETE FROM sessions WHERE expires_ms < ?1", {now_ms});
  database_.Write("DELETE FROM invitations WHERE expires_ms < ?1", {now_ms});
  database_.Write("DELETE FROM traces WHERE state = 'failed' AND updated_ms < ?1",
                  {now_ms - kDayMs});
  transaction.Commit();
  // A few at a time, so that requests get their turn at the database.
  while (
      options_.limits.retention_ms != 0 &&
      database_.Write(
          "DELETE FROM traces WHERE id IN (SELECT id FROM traces WHERE updated_ms < ?1 LIMIT 32)",
          {now_ms - options_.limits.retention_ms}) != 0) {
  }
  RemoveDeleted();
}

}  // namespace wg::team
