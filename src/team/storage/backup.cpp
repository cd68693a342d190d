#include "team/storage/backup.h"

#include <filesystem>

#include "base/error.h"
#include "sql/text.h"

namespace wg::team {
namespace {

namespace fs = std::filesystem;

// Files only grow, so the length in the copied database marks a prefix that will not change.
void CopyFiles(DataFolder& from, const Row& trace, const fs::path& to) {
  const std::string id = trace.Text("id");
  const auto copy = [&](const fs::path& path, int64_t bytes) {
    CheckStored(
        os::CopyDurably(os::File::OpenForReading(path), bytes, to / "traces" / path.filename()));
  };
  copy(from.KeptPath(trace), trace.Int("bytes"));
  if (trace.Int("converted_bytes") != 0) copy(from.ConvertedPath(id), trace.Int("converted_bytes"));
}

BackupTotals CopyTraces(DataFolder& from, Database& copy, const fs::path& to) {
  BackupTotals totals;
  copy.Write("UPDATE traces SET local = 0 WHERE archived");
  totals.traces = totals.in_s3 = copy.Number("SELECT count(*) FROM traces WHERE archived");
  // Unfinished uploads go first, before the server can replace one by its masked import.
  for (const Row& trace :
       copy.All("SELECT id, bytes, converted_bytes, masked_here FROM traces"
                " WHERE local AND state != 'failed' ORDER BY state = 'completed'")) {
    try {
      CopyFiles(from, trace, to);
      ++totals.traces;
      totals.bytes += trace.Int("bytes") + trace.Int("converted_bytes");
    } catch (const Error&) {
      const auto now = from.database().One(
          "SELECT local, masked_here FROM traces WHERE id = ?1 AND state != 'failed'",
          {trace.Text("id")});
      if (now && now->Int("masked_here") != trace.Int("masked_here")) {
        throw Error("trace {} was imported during the backup.\n  Make it again.", trace.Text("id"));
      }
      if (now && now->Int("local") != 0) throw;
      if (now) {
        throw Error("trace {} moved to S3 during the backup.\n  Make it again.", trace.Text("id"));
      }
      copy.Write("DELETE FROM traces WHERE id = ?1", {trace.Text("id")});  // It has gone since.
    }
  }
  return totals;
}

}  // namespace

BackupTotals Backup(DataFolder& from, const std::string& to) {
  const fs::path folder = fs::absolute(to);
  if (fs::exists(folder) && !fs::is_empty(folder)) {
    throw Error("{} is not empty.\n  Give each backup a new folder.", to);
  }
  fs::create_directories(folder / "traces");
  fs::permissions(folder, fs::perms::owner_all);
  const fs::path unfinished = folder / "unfinished.db";
  from.database().RunScript("VACUUM INTO " + sql::Literal(unfinished.string()));
  fs::permissions(unfinished, fs::perms::owner_read | fs::perms::owner_write);
  BackupTotals totals;
  {
    Database copy(unfinished);
    totals = CopyTraces(from, copy, folder);
  }
  CheckStored(os::Flush(unfinished));
  const fs::path finished = folder / fs::path(from.database().path()).filename();
  fs::rename(unfinished, finished);
  CheckStored(os::Flush(finished));
  return totals;
}

}  // namespace wg::team
