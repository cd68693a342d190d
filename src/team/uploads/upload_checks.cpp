// What happens to an upload in the background. The database is the queue, so a restart loses no
// work. A job that is over the budget of memory leaves the queue, with the reason as its problem.
#include <boost/algorithm/string/replace.hpp>

#include "base/memory_budget.h"
#include "import/import.h"
#include "net/message.h"
#include "team/catalogue/catalogue.h"
#include "team/uploads/uploads.h"

namespace wg::team {
namespace {

// A conversion that kills the server must not do so at every start.
constexpr int64_t kMostChecks = 5;

// The error's words, with the uploader's name for the file instead of ours.
std::string Problem(const std::exception& error, const std::string& path, const Row& row) {
  return boost::replace_all_copy(std::string(error.what()), path, row.Text("file_name"));
}

}  // namespace

bool Uploads::CheckNext() {
  for (const Row& waiting :
       database_.All("SELECT id FROM traces WHERE state = 'processing' ORDER BY bytes LIMIT 8")) {
    const std::string id = waiting.Text("id");
    const Hold claim = claims_.TryTake("check " + id);
    if (!claim) continue;
    const auto row = database_.One(
        "UPDATE traces SET checks = checks + 1 - native WHERE id = ?1 AND state = 'processing' "
        "RETURNING *",
        {id});
    if (!row) continue;
    try {
      if (row->Int("checks") > kMostChecks) {
        throw Error("the server stopped {} times while reading the file.", kMostChecks);
      }
      RunJob([&] { Check(*row); });
    } catch (const JobCancelled&) {
      database_.Write("UPDATE traces SET checks = checks - 1 + native WHERE id = ?1", {id});
      throw;
    } catch (const OverBudget& error) {
      // Another tool's trace is not kept, since nobody knows whether it holds a secret.
      const std::string problem = fmt::format("it cannot be opened: {}", error.what());
      row->Int("native") != 0 ? KeepUnread(*row, problem) : Fail(id, problem);
    } catch (const std::exception& error) {
      // For a .wg file that can only be the database's trouble, which may pass.
      if (row->Int("native") != 0 && dynamic_cast<const net::HttpError*>(&error) != nullptr) throw;
      Fail(id, Problem(error, folder_.KeptPath(*row), *row));
    }
    const std::lock_guard lock(checked_mutex_);
    checked_.notify_all();
    return true;
  }
  return false;
}

void Uploads::Check(const Row& row) {
  const std::string id = row.Text("id");
  const auto watch = [&](const std::string&, double) {
    JobCheckpoint();
    if (static_cast<int64_t>(folder_.FreeBytes()) < options_.limits.free_bytes / 2) {
      throw Error("the server's disk filled up while it converted the file.");
    }
  };
  const bool native = row.Int("native") != 0;
  const import::Imported imported =
      native ? import::Imported{store::Trace::Open(folder_.KeptPath(row))}
             : import::ImportFile(os::File::OpenForReading(folder_.SentPath(id)), watch);
  const store::Trace& trace = imported.trace;
  const auto converted_bytes = static_cast<int64_t>(native ? 0 : trace.file_bytes());
  Hold room;
  if (!native) {
    room = Reserve(row.Int("project"), 0, converted_bytes);
    CheckStored(os::CopyDurably(trace.file(), trace.file_bytes(), folder_.ConvertedPath(id)));
    if (imported.hid_commands && row.Int("keep_arguments") == 0) return KeepOnlyImport(id, trace);
  }
  if (row.Int("masked_here") != 0) CheckStored(os::RemoveDurably(folder_.SentPath(id)));
  {
    const Hold describing = claims_.Take("describe " + id);
    Describe(database_, id, trace);
  }
  if (database_.Write("UPDATE traces SET state = 'completed', converted_bytes = ?2 WHERE id = ?1",
                      {id, converted_bytes}) == 0) {
    folder_.RemoveFiles(id);
  }
}

// It can still be downloaded.
void Uploads::KeepUnread(const Row& row, const std::string& problem) {
  const std::string id = row.Text("id");
  if (row.Int("masked_here") != 0) CheckStored(os::RemoveDurably(folder_.SentPath(id)));
  database_.Write("UPDATE traces SET state = 'completed', indexed = 1, problem = ?2 WHERE id = ?1",
                  {id, problem});
}

// One write makes the import the upload's file. It stays in the queue, now as a .wg file, and its
// next check removes the original. So wherever a crash comes, the row names a file that is whole.
void Uploads::KeepOnlyImport(const std::string& id, const store::Trace& trace) {
  const Prefix kept = Extend(trace.file(), {}, trace.file_bytes());
  if (database_.Write(
          "UPDATE traces SET source_bytes = bytes, source_checksum = checksum, bytes = ?2,"
          " checksum = ?3, native = 1, masked_here = 1, checks = 0 WHERE id = ?1",
          {id, static_cast<int64_t>(kept.bytes), FormatChecksum(kept.checksum)}) == 0) {
    folder_.RemoveFiles(id);
  }
}

void Uploads::Fail(const std::string& id, const std::string& problem) {
  database_.Write(
      "UPDATE traces SET state = 'failed', problem = ?2, bytes = 0, checksum = ?3, updated_ms = ?4"
      " WHERE id = ?1",
      {id, problem, FormatChecksum(0), NowMs()});
  folder_.RemoveFiles(id);
}

void Uploads::AwaitCheck(const std::string& id, std::chrono::milliseconds patience) {
  std::unique_lock lock(checked_mutex_);
  checked_.wait_for(lock, patience, [&] { return Current(id).Text("state") != "processing"; });
}

// Opening reads the whole file, so it is done each time that has grown by a quarter.
bool Uploads::DescribeNextLive() {
  const auto row = database_.One(
      "UPDATE traces SET describe_at_bytes = bytes + bytes / 4 + 1 WHERE id = (SELECT id FROM"
      " traces WHERE state = 'uploading' AND native AND bytes >= describe_at_bytes"
      " ORDER BY bytes LIMIT 1) RETURNING id");
  if (!row) return false;
  const std::string id = row->Text("id");
  try {
    RunJob([&] {
      const store::Trace trace = store::Trace::Open(folder_.SentPath(id));
      const Hold describing = claims_.Take("describe " + id);
      if (Current(id).Text("state") == "uploading") Describe(database_, id, trace);
    });
  } catch (const OverBudget&) {
    database_.Write("UPDATE traces SET describe_at_bytes = NULL WHERE id = ?1", {id});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the final check reports damage.
  }
  return true;
}

bool Uploads::IndexNext() {
  const auto row =
      database_.One("SELECT * FROM traces WHERE state = 'completed' AND indexed = 0 LIMIT 1");
  if (!row) return false;
  // Its totals would look like a gain.
  if (row->Int("incomplete") != 0) {
    database_.Write(
        "UPDATE traces SET indexed = 1 WHERE id = ?1 AND state = 'completed' AND incomplete",
        {row->At("id")});
    return true;
  }
  const std::string path = folder_.TracePath(*row);
  try {
    RunJob([&] { IndexKernels(database_, row->Text("id"), store::Trace::Open(path)); });
  } catch (const Error& error) {
    database_.Write(
        "UPDATE traces SET indexed = 1, problem = ?2 WHERE id = ?1",
        {row->Text("id"), "its kernels are not in the history: " + Problem(error, path, *row)});
  }
  return true;
}

bool Uploads::ReviewNext() {
  const auto row = database_.One(
      "SELECT * FROM traces WHERE incomplete IS NULL AND local = 1 AND +state = 'completed'"
      " AND problem IS NULL LIMIT 1");
  if (!row) return false;
  const std::string id = row->Text("id");
  try {
    RunJob([&] { NoteWhetherWhole(database_, id, store::Trace::Open(folder_.TracePath(*row))); });
  } catch (const Error&) {
    // It stays as it was listed. One that has just left for S3 is looked at when it comes back.
    database_.Write("UPDATE traces SET incomplete = 0 WHERE id = ?1 AND local", {id});
  }
  return true;
}

}  // namespace wg::team
