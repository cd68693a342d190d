#include "team/storage/archive.h"

#include <algorithm>
#include <filesystem>
#include <thread>

#include "base/memory_budget.h"
#include "net/message.h"
#include "os/staged_file.h"
#include "sql/database.h"
#include "sql/text.h"
#include "team/protocol.h"

namespace wg::team {
namespace {

// A trace that was used so lately is never evicted, and so is safe to open after Fetch.
constexpr int64_t kInUseMs = kMinuteMs;

std::string_view TrinoType(store::CellKind kind) {
  return kind == store::CellKind::kText   ? "varchar"
         : kind == store::CellKind::kReal ? "double"
                                          : "bigint";
}

}  // namespace

Archive::Archive(DataFolder& folder, const Options& options, const os::Alarm& stopping,
                 std::function<void(const std::string&)> forget)
    : folder_(folder),
      database_(folder.database()),
      options_(options),
      stopping_(stopping),
      forget_(std::move(forget)),
      s3_(*options.s3, stopping) {
  sql::duckdb::Api();
}

bool Archive::Step() {
  if (MarkNextTable() || EvictNext()) return true;
  return deleting_first_ ? DeleteNext() || StoreNext() : StoreNext() || DeleteNext();
}

// Trino refuses a table whose folder does not exist, and passes over names that begin with _.
bool Archive::MarkNextTable() {
  if (marked_tables_ == store::Tables().size()) return false;
  s3_.Put(fmt::format("{}/tables/{}/_warpglass", options_.s3->root,
                      store::Tables()[marked_tables_].name),
          os::File::CreateTemporary("an empty object"));
  ++marked_tables_;
  return true;
}

bool Archive::StoreNext() {
  const auto trace = database_.One(
      "SELECT t.*, t.rowid AS row, p.name AS project_name"
      " FROM traces t JOIN projects p ON p.id = t.project"
      " WHERE state = 'completed' AND indexed = 1 AND archived = 0 AND problem IS NULL"
      " ORDER BY t.rowid <= ?1, t.rowid LIMIT 1",
      {failed_trace_row_});
  if (!trace) return false;
  const std::string id = trace->Text("id");
  const std::string partition = fmt::format("project={}/date={}/{}", trace->Text("project_name"),
                                            FormatUtc(trace->Int("recorded_ms"), "%Y-%m-%d"), id);
  try {
    Store(*trace, "sent", "traces/" + partition + ".sent",
          os::File::OpenForReading(folder_.KeptPath(*trace)));
    if (trace->Int("native") == 0) {
      Store(*trace, "wg", "traces/" + partition + ".wg",
            os::File::OpenForReading(folder_.ConvertedPath(id)));
    }
    // They are sent only afterwards, so that no other job waits for memory while S3 is slow.
    TableFiles tables;
    RunJob([&] { tables = WriteTables(*trace); });
    for (const auto& [name, file] : tables) {
      Store(*trace, "parquet", fmt::format("tables/{}/{}.parquet", name, partition), file);
    }
    // A recording that was continued meanwhile is stored again.
    database_.Write("UPDATE traces SET archived = 1 WHERE id = ?1 AND indexed AND bytes = ?2",
                    {id, trace->At("bytes")});
  } catch (const net::HttpError&) {
    failed_trace_row_ = trace->Int("row");
    deleting_first_ = true;
    throw;  // S3 or the disk is at fault, and may recover.
  } catch (const Error& error) {
    const std::string problem = fmt::format("it cannot be put in S3: {}", error.what());
    if (database_.Write("UPDATE traces SET problem = ?2 WHERE id = ?1", {id, problem}) != 0) {
      options_.tell(fmt::format("trace {} stays on the local disk, as {}", id, problem));
    }
  }
  return true;
}

Archive::TableFiles Archive::WriteTables(const Row& row) {
  const store::Trace trace = store::Trace::Open(folder_.TracePath(row));
  const std::string scratch = folder_.ScratchPath() + "/warpglass-table.parquet";
  constexpr int64_t kBytesPerThread = 1'000'000'000;
  const int64_t cores = std::clamp(std::thread::hardware_concurrency() / 2, 1U, 8U);
  const int64_t memory_bytes = MemoryBudget::ShareOf(cores * kBytesPerThread);
  const Hold memory = ReserveMemory(memory_bytes);
  sql::Database tables(trace);
  tables.Query(fmt::format(
      "SET preserve_insertion_order = false; SET threads = {}; SET memory_limit = '{} B'",
      std::max<int64_t>(memory_bytes / kBytesPerThread, 1), memory_bytes));
  TableFiles files;
  for (const store::TableSchema& table : store::Tables()) {
    if (trace.RowCount(table.id) == 0) continue;
    try {
      tables.Query(fmt::format(
          R"(COPY (SELECT {} AS trace_id, * FROM "{}") TO {} (FORMAT parquet, COMPRESSION zstd))",
          sql::Literal(row.Text("id")), table.name, sql::Literal(scratch)));
    } catch (const Error& error) {
      const bool full = static_cast<int64_t>(folder_.FreeBytes()) < options_.limits.free_bytes;
      std::filesystem::remove(scratch);
      if (full) throw net::HttpError(507, "no room to write Parquet: {}", error.what());
      throw;
    }
    files.emplace(table.name, os::File::OpenForReading(scratch));
    std::filesystem::remove(scratch);
  }
  return files;
}

void Archive::Store(const Row& trace, const std::string& kind, const std::string& key,
                    const os::File& file) {
  const std::string path = options_.s3->root + "/" + key;
  database_.Write(
      "INSERT OR REPLACE INTO objects VALUES (?1, (SELECT id FROM traces WHERE id = ?2), ?3)",
      {path, trace.Text("id"), kind});
  s3_.Put(path, file);
}

bool Archive::DeleteNext() {
  const auto object = database_.One(
      "SELECT path, rowid AS row FROM objects WHERE trace IS NULL"
      " ORDER BY rowid <= ?1, rowid LIMIT 1",
      {failed_object_row_});
  if (!object) return false;
  try {
    s3_.Delete(object->Text("path"));
  } catch (const net::HttpError&) {
    failed_object_row_ = object->Int("row");
    deleting_first_ = false;
    throw;
  }
  database_.Write("DELETE FROM objects WHERE path = ?1", {object->Text("path")});
  return true;
}

bool Archive::EvictNext() {
  const auto cached = database_.One(
      "SELECT id, min(max(opened_ms, updated_ms)),"
      " sum(bytes + converted_bytes) AS bytes FROM traces WHERE state = 'completed'"
      " AND indexed = 1 AND archived = 1 AND local = 1 AND opened_ms < ?1",
      {NowMs() - kInUseMs});
  if (cached->Int("bytes") <= options_.s3->cache_bytes) return false;
  const std::string id = cached->Text("id");
  const Hold claim = claims_.Take(id);
  if (database_.Write("UPDATE traces SET local = 0 WHERE id = ?1 AND archived AND opened_ms < ?2",
                      {id, NowMs() - kInUseMs}) != 0) {
    folder_.RemoveFiles(id);
    forget_(folder_.SentPath(id));
    forget_(folder_.ConvertedPath(id));
  }
  return true;
}

void Archive::Fetch(const Row& trace) {
  if (trace.Int("local") != 0 && trace.Int("opened_ms") > NowMs() - kInUseMs / 2) return;
  const std::string id = trace.Text("id");
  const Hold claim = claims_.Take(id);
  if (database_.Number("UPDATE traces SET opened_ms = ?2 WHERE id = ?1 RETURNING local",
                       {id, NowMs()}) != 0) {
    return;
  }
  S3 s3(*options_.s3, stopping_);
  Download(s3, trace, "sent");
  if (trace.Int("native") == 0) Download(s3, trace, "wg");
  if (database_.Write("UPDATE traces SET local = 1, opened_ms = ?2 WHERE id = ?1", {id, NowMs()}) ==
      0) {
    folder_.RemoveFiles(id);
  }
}

void Archive::Download(S3& s3, const Row& trace, const std::string& kind) {
  const std::string id = trace.Text("id");
  const auto object = database_.One(
      "SELECT path FROM objects WHERE trace = ?1 AND kind = ?2 ORDER BY rowid DESC", {id, kind});
  if (!object) throw net::HttpError(404, "there is no such trace.");
  const bool sent = kind == "sent";
  const std::string path = sent ? folder_.KeptPath(trace) : folder_.ConvertedPath(id);
  const int64_t bytes = trace.Int(sent ? "bytes" : "converted_bytes");
  if (static_cast<int64_t>(folder_.FreeBytes()) - bytes < options_.limits.free_bytes) {
    throw net::HttpError(507, "the server's disk has no room to fetch the trace from S3.");
  }
  os::StagedFile staged(path);
  os::File file = staged.file().Duplicate();
  s3.Get(object->Text("path"), bytes, file);
  // A converted trace is guarded by the checksums of its own chunks.
  if (sent && FormatChecksum(Extend(file, {}, bytes).checksum) != trace.Text("checksum")) {
    throw net::HttpError(502, "s3://{} is damaged.", object->Text("path"));
  }
  staged.Publish(os::IfExists::kReplace);
  CheckStored(os::Flush(path));
}

std::string TrinoSchema(const std::string& root, const std::string& schema) {
  std::string text = fmt::format("CREATE SCHEMA IF NOT EXISTS {};\n", schema);
  for (const store::TableSchema& table : store::Tables()) {
    text += fmt::format("\nCREATE TABLE IF NOT EXISTS {}.\"{}\" (\n  trace_id varchar,\n", schema,
                        table.name);
    for (const store::ColumnSchema& column : table.columns) {
      text += fmt::format("  \"{}\" {},\n", column.name, TrinoType(column.kind));
    }
    text += fmt::format(
        "  project varchar,\n  \"date\" date\n) WITH (\n  format = 'PARQUET',\n"
        "  partitioned_by = ARRAY['project', 'date'],\n"
        "  external_location = 's3://{}/tables/{}'\n);\n",
        root, table.name);
  }
  return text;
}

}  // namespace wg::team
