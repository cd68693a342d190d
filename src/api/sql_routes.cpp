#include <cstdio>
#include <semaphore>
#include <thread>

#include "analysis/table/arrange.h"
#include "analysis/totals/diagnostics.h"
#include "api/routes.h"
#include "api/sql_worker.h"
#include "api/table_json.h"
#include "export/query_table.h"
#include "export/render.h"
#include "os/launch/worker.h"
#include "session/serialised.h"
#include "session/sql_views.h"
#include "session/stored_table.h"

namespace wg::api {
namespace {

constexpr int64_t kMaxQueryMs = 10'000;
constexpr size_t kMaxAnswerBytes = 64 << 20;
// A download has every row, so it may take longer. It waits in a file, not in memory.
constexpr int64_t kMaxDownloadMs = 60'000;
constexpr uint64_t kMaxDownloadBytes = 1 << 30;
constexpr std::string_view kCure = "`warpglass sql` has no such limit.";
// Less if the server's budget is small. DuckDB is told half, and so mostly stops with a message of
// its own.
constexpr int64_t kMaxMemoryBytes = 1 << 30;

// A worker writes the rows of a download, if any, then a zero byte, which CSV never holds. JSON, a
// stored table or a message follows, and then one of these.
constexpr char kAnswered = 'A';
constexpr char kFailed = 'F';

std::counting_semaphore<> free_workers(2);

// A download is sent only once it is whole: a file cannot say that its query failed halfway.
struct WorkerOutput {
  void Take(std::string_view piece) {
    if (!rows_ended) {
      const std::string_view part = piece.substr(0, piece.find('\0'));
      rows_ended = part.size() < piece.size();
      piece.remove_prefix(part.size() + (rows_ended ? 1 : 0));
      if (rows) rows->Write(part);
      row_bytes += part.size();
    }
    rest += piece;
    if (row_bytes > kMaxDownloadBytes) throw Error("the query's CSV is over 1 GiB.\n  {}", kCure);
    if (rest.size() > kMaxAnswerBytes)
      throw Error("the query's result is over 64 MiB.\n  {}", kCure);
  }

  std::shared_ptr<os::File> rows;
  uint64_t row_bytes = 0;
  bool rows_ended = false;
  std::string rest;
};

net::Response DownloadOf(std::shared_ptr<const os::File> file) {
  return net::Response::Download(
      "text/csv; charset=utf-8", "query.csv", [file = std::move(file)](const net::Sink& sink) {
        std::vector<char> piece(256 << 10);
        for (uint64_t at = 0, end = file->Size(); at < end; at += piece.size()) {
          sink({piece.data(), file->ReadAt(at, piece)});
        }
      });
}

std::string TooLarge(int64_t memory_bytes) {
  return fmt::format("the query needs more than its {} MiB of memory.", memory_bytes >> 20);
}

[[noreturn]] void Finish(std::string_view text, char ending) {
  std::fputc(0, stdout);
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fputc(ending, stdout);
  std::fflush(stdout);
  std::_Exit(0);  // Closing the database would wait for the rest of the query.
}

std::string PackedPage(const session::Answer& page) {
  const auto& table = std::get<analysis::Table>(page.content);
  session::StoredTable stored;
  for (size_t i = 0; i < table.size(); ++i) stored.Add(table.row(i));
  std::vector<std::string> names;
  for (const analysis::Column& column : table.columns()) names.push_back(column.name);
  return session::Serialised(names, table.notes, stored.cells, page.total_rows);
}

session::Answer UnpackedPage(std::string bytes) {
  const auto stored = std::make_shared<session::StoredTable>();
  std::vector<std::string> names;
  int64_t total_rows = 0;
  session::Deserialise(std::move(bytes), names, stored->notes, stored->cells, total_rows);
  for (const std::string& name : names) stored->columns.push_back({name});
  return {session::Restored(stored, /*hold_rows=*/true), total_rows};
}

// What the worker answers in `format` after the rows of a download, for the offset and the limit of
// `page`. Throws an Error.
std::string AskWorker(const session::Snapshot& snapshot, const std::string& query,
                      const char* format, const session::Request& page,
                      std::chrono::milliseconds allowed, int64_t memory_bytes,
                      WorkerOutput& output) {
  const bool in_time = os::RunWorker(
      {std::string(kSqlWorkerCommand), format, std::to_string(page.limit),
       std::to_string(memory_bytes), std::to_string(page.offset)},
      query, snapshot.trace().file(), allowed, [&](std::string_view piece) { output.Take(piece); });
  if (!in_time) throw Error("the query took over {} ms.\n  {}", allowed.count(), kCure);
  std::string rest = std::move(output.rest);
  if (!rest.ends_with(kAnswered) && !rest.ends_with(kFailed)) {
    throw Error("the query was ended, most likely for needing over {} MiB of memory.\n  {}",
                memory_bytes >> 20, kCure);
  }
  const bool failed = rest.back() == kFailed;
  rest.pop_back();
  if (failed) throw Error("{}", rest);
  return rest;
}

}  // namespace

int RunSqlWorker(std::span<const std::string> words) {
  if (words.size() != 4) throw UsageError("this command is only for Warpglass's own use.");
  const int64_t memory_bytes = net::WholeNumber("memory", words[2]);
  try {
    const bool csv = words[0] == "csv";
    const int64_t limit = net::WholeNumber("limit", words[1]);
    const std::string query = os::ReadSmallFile("/dev/stdin").value_or("");
    session::Snapshot::Pointer snapshot;
    // It can be confined only once DuckDB is loaded. Until then a budget has to do.
    const MemoryBudget budget({.bytes = memory_bytes});
    RunJob([&] { snapshot = session::Snapshot::Of(store::Trace::Open(os::OpenPassedFile())); });
    const int64_t left_bytes = memory_bytes - MemoryBudget::used_bytes();
    const store::Trace& trace = snapshot->trace();
    sql::Database database(trace);
    session::AddViewsToSql(*snapshot, database);
    database.Query(
        fmt::format("SET threads = {}; SET memory_limit = '{} B'; SET temp_directory = ''; "
                    "SET autoload_known_extensions = false; SET enable_external_access = false",
                    std::clamp(std::thread::hardware_concurrency(), 1U, 4U), left_bytes / 2));
    os::Confine(left_bytes, std::chrono::seconds(2 * (csv ? kMaxDownloadMs : kMaxQueryMs) / 1000));

    sql::Rows rows = database.Select(query);
    analysis::Table table = exports::AsTable(rows);
    if (csv) {
      exports::WriteCsv(
          analysis::Arrange(std::move(table), {.limit = limit}),
          [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); });
      Finish("", kAnswered);
    }
    table.notes = analysis::DiagnosticsOf(trace).Warnings();
    const session::Answer page = session::SelectRows(
        std::move(table), store::kNull,
        {.offset = net::WholeNumber("offset", words[3]), .limit = limit, .count_rows = true});
    if (words[0] == "table") Finish(PackedPage(page), kAnswered);
    JsonWriter json;
    WritePage(json, page, 0);
    Finish(json.Take(), kAnswered);
  } catch (const std::bad_alloc&) {
    Finish(TooLarge(memory_bytes), kFailed);
  } catch (const OverBudget&) {
    Finish(TooLarge(memory_bytes), kFailed);
  } catch (const std::exception& error) {
    Finish(error.what(), kFailed);
  }
}

net::Response PostSql(const TraceRequest& call) {
  const net::Request& request = call.request;
  const bool csv = WantsCsv(request);
  const int64_t limit = csv ? request.Integer("limit", kFarthestNs, 0, kFarthestNs)
                            : request.Integer("limit", kDefaultRows, 0, kMaxRows);
  const int64_t most_ms = csv ? kMaxDownloadMs : kMaxQueryMs;
  const std::chrono::milliseconds allowed(request.Integer("timeout_ms", most_ms, 1, most_ms));
  const auto snapshot = call.session.Current();

  if (!free_workers.try_acquire_for(std::chrono::milliseconds(kMaxQueryMs))) {
    throw net::HttpError(503, "too many queries are running.");
  }
  const std::unique_ptr<std::counting_semaphore<>, void (*)(std::counting_semaphore<>*)> turn(
      &free_workers, [](std::counting_semaphore<>* workers) { workers->release(); });
  const int64_t memory_bytes = MemoryBudget::ShareOf(kMaxMemoryBytes);
  const auto memory = ReserveMemory(memory_bytes);
  WorkerOutput output;
  if (csv) output.rows = std::make_shared<os::File>(os::File::CreateTemporary("a query's CSV"));
  std::string rest = AskWorker(*snapshot, call.body, csv ? "csv" : "json", {.limit = limit},
                               allowed, memory_bytes, output);
  return csv ? DownloadOf(output.rows) : net::Response::Json(std::move(rest));
}

session::Answer SelectInWorker(const session::Snapshot& snapshot, const std::string& query,
                               int64_t offset, int64_t limit) {
  WorkerOutput output;
  return UnpackedPage(AskWorker(snapshot, query, "table", {.offset = offset, .limit = limit},
                                std::chrono::milliseconds(kMaxQueryMs), kMaxMemoryBytes, output));
}

std::string_view SqlTypeOf(const store::ColumnSchema& column) {
  if (column.kind == store::CellKind::kText) return "VARCHAR";
  return column.kind == store::CellKind::kReal ? "DOUBLE" : "BIGINT";
}

net::Response GetSchema(const TraceRequest& call) {
  const auto snapshot = call.session.Current();
  JsonWriter json;
  json.BeginObject().Key("tables").BeginArray();
  for (const store::TableSchema& table : store::Tables()) {
    json.BeginObject().Member("name", table.name).Member("meaning", table.doc);
    json.Member("rows", snapshot->trace().RowCount(table.id)).Key("columns").BeginArray();
    for (const store::ColumnSchema& column : table.columns) {
      json.BeginObject().Member("name", column.name).Member("meaning", column.doc);
      json.Member("type", SqlTypeOf(column)).End();
    }
    json.End().End();
  }
  return net::Response::Json(json.End().End().Take());
}

}  // namespace wg::api
