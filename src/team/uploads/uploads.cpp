#include "team/uploads/uploads.h"

#include <filesystem>

#include "analysis/table/units.h"
#include "net/message.h"
#include "team/accounts/names.h"
#include "team/accounts/secrets.h"
#include "team/catalogue/catalogue.h"

namespace wg::team {
namespace {

using analysis::FormatBytes;
using net::HttpError;

constexpr int64_t kMostUnfinished = 10'000;  // In a project. Empty ones cost no quota.

Prefix Held(const Row& row) {
  return {static_cast<uint64_t>(row.Int("bytes")), ParseChecksum(row.Text("checksum")).value()};
}

// The file that clients know the upload by.
Prefix SourceOrHeld(const Row& row) {
  if (row.Null("source_bytes")) return Held(row);
  return {static_cast<uint64_t>(row.Int("source_bytes")),
          ParseChecksum(row.Text("source_checksum")).value()};
}

}  // namespace

bool CanReopen(const Row& trace) {
  return trace.Text("state") == "completed" && trace.Int("open_ended") != 0 &&
         trace.Null("source_bytes");
}

Uploads::Uploads(DataFolder& folder, const Options& options)
    : folder_(folder), database_(folder.database()), options_(options) {
  Recover();
}

void Uploads::Recover() {
  for (const Row& row : database_.All(
           "SELECT id, bytes, state FROM traces WHERE state IN ('uploading', 'failed')")) {
    const std::string id = row.Text("id");
    std::error_code missing;
    const uint64_t size = std::filesystem::file_size(folder_.SentPath(id), missing);
    const auto acknowledged = static_cast<uint64_t>(row.Int("bytes"));
    if (row.Text("state") == "failed") {
      folder_.RemoveFiles(id);
    } else if (missing && acknowledged == 0) {
      database_.Write("DELETE FROM traces WHERE id = ?1", {id});  // Begin never answered.
    } else if (missing || size < acknowledged) {
      options_.tell(
          fmt::format("{} has lost data, so its upload must start again.", folder_.SentPath(id)));
      Fail(id, "the server lost some of the file. Upload it again.");
    } else if (size > acknowledged) {
      std::filesystem::resize_file(folder_.SentPath(id), acknowledged);
    }
  }
}

Row Uploads::Current(const std::string& id) {
  std::optional<Row> row = database_.One("SELECT * FROM traces WHERE id = ?1", {id});
  if (!row) throw HttpError(404, "there is no such trace.");
  return std::move(*row);
}

std::optional<std::string> Uploads::Find(const UploadRequest& request) {
  CheckLabel("a fingerprint", request.fingerprint);
  CheckFileName(request.file_name);
  if (!request.name.empty()) CheckLabel("a trace's name", request.name);
  if (!request.folder.empty()) CheckLabel("a folder's name", request.folder);
  CheckTags(request.tags);
  std::optional<Row> row = database_.One(
      "SELECT id FROM traces WHERE project = ?1 AND fingerprint = ?2 AND state != 'failed'",
      {request.project, request.fingerprint});
  if (!row && request.bytes) {
    // The file may be here under a later number, if the trace that had this one was deleted.
    row = database_.One(
        "SELECT id FROM traces WHERE project = ?1 AND fingerprint BETWEEN ?3 || '-' AND ?3 || '.'"
        " AND (length(fingerprint), fingerprint) > (length(?2), ?2)"
        " AND coalesce(source_bytes, bytes) = ?4 AND state IN ('processing', 'completed')"
        " ORDER BY length(fingerprint), fingerprint LIMIT 1",
        {request.project, request.fingerprint,
         request.fingerprint.substr(0, request.fingerprint.rfind('-')),
         request.source_bytes.value_or(*request.bytes)});
  }
  return row ? std::optional(row->Text("id")) : std::nullopt;
}

void Uploads::CheckRoom(int64_t project, int64_t held, int64_t more) {
  const Limits& limits = options_.limits;
  if (more > limits.upload_bytes - held) {
    throw HttpError(413, "the file is over this server's limit of {} for one upload.",
                    FormatBytes(limits.upload_bytes));
  }
  if (static_cast<int64_t>(folder_.FreeBytes()) - more < limits.free_bytes) {
    throw HttpError(507, "the server's disk is full.");
  }
  const std::lock_guard lock(reserved_mutex_);
  const auto row = database_.One(
      "SELECT name, used_bytes, coalesce(quota_bytes, ?2) AS quota FROM projects WHERE id = ?1",
      {project, limits.project_bytes});
  if (!row) throw HttpError(404, "there is no such project.");
  const int64_t quota = row->Int("quota");
  if (quota != 0 && more > quota - row->Int("used_bytes") - reserved_bytes_[project]) {
    throw HttpError(507, "the project {} has used {} of its quota of {}, and this needs {} more.",
                    row->Text("name"), FormatBytes(row->Int("used_bytes")), FormatBytes(quota),
                    FormatBytes(more));
  }
}

Hold Uploads::Reserve(int64_t project, int64_t held, int64_t more) {
  const std::lock_guard lock(reserved_mutex_);
  CheckRoom(project, held, more);
  reserved_bytes_[project] += more;
  return {this, [this, project, more](void*) {
            const std::lock_guard releasing(reserved_mutex_);
            reserved_bytes_[project] -= more;
          }};
}

std::string Uploads::Begin(const UploadRequest& request) {
  const Hold claim = claims_.Take(fmt::format("{} {}", request.project, request.fingerprint));
  if (const std::optional<std::string> id = Find(request)) {
    if (!request.bytes) database_.Write("UPDATE traces SET grew = 1 WHERE id = ?1", {*id});
    return *id;
  }
  CheckRoom(request.project, 0, request.bytes.value_or(1));
  if (database_.Number("SELECT count(*) FROM traces WHERE state = 'uploading' AND +project = ?1",
                       {request.project}) >= kMostUnfinished) {
    throw HttpError(507, "the project has {} unfinished uploads. Delete some.", kMostUnfinished);
  }
  std::string id = RandomHex(8);
  Transaction transaction(database_);
  database_.Write("DELETE FROM traces WHERE project = ?1 AND fingerprint = ?2",  // A failed one.
                  {request.project, request.fingerprint});
  database_.Write(
      "INSERT INTO traces (id, project, user, fingerprint, file_name, name, describe_at_bytes,"
      " recorded_ms, created_ms, updated_ms, folder, grew)"
      " VALUES (?1, ?2, ?3, ?4, ?5, nullif(?6, ''), ?7, ?8, ?8, ?8, ?9, ?7 IS NOT NULL)",
      {id, request.project, request.user, request.fingerprint, request.file_name, request.name,
       request.bytes ? store::kNull : 1, NowMs(), request.folder});
  AddTags(database_, id, request.tags);
  transaction.Commit();
  try {
    CheckStored(os::CreateDurably(folder_.SentPath(id)));
  } catch (const Error&) {
    database_.Write("DELETE FROM traces WHERE id = ?1", {id});
    throw;
  }
  return id;
}

bool Uploads::Contains(const Row& trace, Prefix copy) {
  return Extend(os::File::OpenForReading(folder_.KeptPath(trace)), {}, copy.bytes) == copy;
}

bool Uploads::Append(const std::string& id, uint64_t offset, std::string_view part,
                     uint64_t checksum) {
  const Hold claim = claims_.Take(id);
  const Row row = Current(id);
  const bool reopening = CanReopen(row);
  if ((row.Text("state") != "uploading" && !reopening) || Held(row).bytes != offset) return false;
  const Prefix next = Held(row).Then(part);
  if (next.checksum != checksum) throw HttpError(422, "a part failed its checksum.");
  const Hold room = Reserve(row.Int("project"), row.Int("bytes"), std::ssize(part));
  const bool native = offset == 0 ? store::Trace::Recognises(part) : row.Int("native") != 0;
  // This comes first, so that after a crash Recover cuts off what was not acknowledged.
  if (reopening &&
      database_.Write(
          "UPDATE traces SET state = 'uploading', grew = 1, problem = NULL, indexed = 0,"
          " archived = 0, describe_at_bytes = 1 WHERE id = ?1 AND local",
          {id}) == 0) {
    return false;
  }
  CheckStored(os::WriteDurably(folder_.SentPath(id), offset, part));
  database_.Write(
      "UPDATE traces SET bytes = ?2, checksum = ?3, native = ?4, updated_ms = ?5 WHERE id = ?1",
      {id, static_cast<int64_t>(next.bytes), FormatChecksum(checksum), int64_t{native}, NowMs()});
  return true;
}

bool Uploads::Finish(const std::string& id, const FinishRequest& request) {
  const Prefix whole = request.whole;
  const Hold claim = claims_.Take(id);
  const Row row = Current(id);
  if (row.Text("state") == "failed") return true;
  if (SourceOrHeld(row) != whole) return false;
  if (row.Text("state") != "uploading") return true;
  // A part may be in the file though the database could not note it.
  if (std::filesystem::file_size(folder_.SentPath(id)) > whole.bytes) {
    std::filesystem::resize_file(folder_.SentPath(id), whole.bytes);
    CheckStored(os::Flush(folder_.SentPath(id)));
  }
  const std::optional<Prefix>& source = request.source;
  if (source && row.Int("native") == 0) throw UsageError("only a .wg file can have a source.");
  database_.Write(
      "UPDATE traces SET state = 'processing', updated_ms = ?2, keep_arguments = ?3,"
      " source_bytes = ?4, source_checksum = ?5 WHERE id = ?1",
      {id, NowMs(), int64_t{request.keep_arguments},
       source ? Cell(static_cast<int64_t>(source->bytes)) : Cell(),
       source ? Cell(FormatChecksum(source->checksum)) : Cell()});
  return true;
}

}  // namespace wg::team
