#include "team/catalogue/catalogue.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "analysis/totals/durations.h"
#include "base/parallel.h"
#include "os/clock.h"
#include "os/thread.h"
#include "store/scan.h"
#include "team/accounts/names.h"

namespace wg::team {
namespace {

using store::Columns;
using store::kNull;

constexpr size_t kMostLabels = 256;
constexpr size_t kMostKernels = 1000;
constexpr size_t kMaxKernelNameBytes = 16 << 10;
constexpr int64_t kLiveMs = 30'000;

// With any of these diagnostics, a kernel's totals may be lower than they were in the run.
constexpr auto kLossCodes = std::to_array<std::string_view>(
    {"cut_short", "broken_json", "broken_row", "unread_work", "dropped", "unreadable_records",
     "recorder_too_slow", "no_room_for_probe", "untimed", "too_many_pending"});

const std::string kKernelMatches =
    " FROM kernel_names WHERE project = ?1 AND (?2 = '' OR shows(name, ?2))";

// Uses ?1 to ?8, and `t` for the trace.
const std::string kMatches = R"sql(
  t.project IN (SELECT value FROM json_each(?1)) AND t.state != 'failed'
  AND ?2 IN ('', t.id)
  AND (?3 = '' OR instr(folded()sql" +
                             std::string(kTraceName) + R"sql(), ?3)
    OR instr(folded(file_name), ?3))
  AND (?4 = '' OR EXISTS (SELECT 1 FROM labels
    WHERE trace = t.id AND kind = 'host' AND instr(folded(value), ?4)))
  AND (?5 = '' OR EXISTS (SELECT 1 FROM labels
    WHERE trace = t.id AND kind = 'gpu' AND instr(folded(value), ?5)))
  AND (?6 = '' OR EXISTS (SELECT 1 FROM labels
    WHERE trace = t.id AND kind = 'tag' AND folded(value) = ?6))
  AND recorded_ms >= ?7 AND recorded_ms < ?8 )sql";

std::string LabelColumn(std::string_view kind) {
  return fmt::format(
      R"((SELECT json_group_array(value) FROM labels WHERE trace = t.id AND kind = '{0}') AS "{0}s:json")",
      kind);
}

std::vector<Row> Matching(Database& database, const std::string& sql, const Search& search,
                          int64_t ninth, int64_t tenth) {
  return database.All(
      sql, {search.projects, search.id, Folded(search.name), Folded(search.host),
            Folded(search.gpu), Folded(search.tag), search.from_ms, search.to_ms, ninth, tenth});
}

// When the trace began by the wall clock; null if it does not say.
int64_t RecordedMs(const store::Trace& trace, int64_t start_ns) {
  int64_t found = kNull;
  store::Scan<store::ClockRow>(trace, store::kAllColumns, [&](const store::ClockRow& clock) {
    if (found != kNull || clock.clock.view != "wall") return;
    if (clock.time_ns == kNull || clock.value == kNull) return;
    const int64_t ms = clock.value / os::kMillisecondNs + start_ns / os::kMillisecondNs -
                       clock.time_ns / os::kMillisecondNs;
    if (ms > 0) found = ms;
  });
  return found;
}

}  // namespace

std::string TraceName(Database& database, const std::string& id) {
  const auto row =
      database.One(fmt::format("SELECT {} AS name FROM traces t WHERE id = ?1", kTraceName), {id});
  return row ? row->Text("name") : "";
}

std::vector<Row> FindTraces(Database& database, const Search& search, int64_t offset,
                            int64_t limit) {
  // The page is cut out first, so that only its own rows have their labels gathered.
  static const std::string kSql = fmt::format(
      R"sql(SELECT t.id, {} AS name, file_name, p.name AS project,
        u.name AS user, state, problem,
        state = 'uploading' AND updated_ms > unixepoch() * 1000 - {} AS "live:flag",
        native OR state = 'completed' AS "viewable:flag", cut_short AS "cut_short:flag",
        incomplete AS "incomplete:flag", archived AS "archived:flag", bytes, checksum, kernels,
        duration_ns, recorded_ms, t.created_ms, updated_ms, {}, {}, {}
      FROM (SELECT * FROM traces t WHERE {} ORDER BY recorded_ms DESC, created_ms DESC, id
        LIMIT ?10 OFFSET ?9) t
      JOIN projects p ON p.id = t.project JOIN users u ON u.id = t.user
      ORDER BY recorded_ms DESC, t.created_ms DESC, t.id)sql",
      kTraceName, kLiveMs, LabelColumn("tag"), LabelColumn("host"), LabelColumn("gpu"), kMatches);
  return Matching(database, kSql, search, offset, limit);
}

int64_t CountTraces(Database& database, const Search& search) {
  const std::string sql = "SELECT count(*) AS n, ?9, ?10 FROM traces t WHERE" + kMatches;
  return Matching(database, sql, search, 0, 0)[0].Int("n");
}

std::vector<Row> FindKernels(Database& database, int64_t project, const std::string& name,
                             int64_t offset, int64_t limit) {
  return database.All("SELECT id, name, traces, CAST(total_ns AS INTEGER) AS total_ns" +
                          kKernelMatches + " ORDER BY total_ns DESC, id LIMIT ?4 OFFSET ?3",
                      {project, name, offset, limit});
}

int64_t CountKernels(Database& database, int64_t project, const std::string& name) {
  return database.Number("SELECT count(*)" + kKernelMatches, {project, name});
}

std::vector<Row> KernelHistory(Database& database, const Search& search, int64_t kernel,
                               int64_t limit) {
  static const std::string kSql = fmt::format(
      R"sql(SELECT t.id, {} AS name, recorded_ms, calls, total_ns,
        total_ns / calls AS mean_ns, median_ns, min_ns, max_ns, {}, {}
      FROM kernel_totals k JOIN traces t ON t.id = k.trace WHERE kernel = ?9 AND {}
      ORDER BY recorded_ms DESC, created_ms DESC LIMIT ?10)sql",
      kTraceName, LabelColumn("host"), LabelColumn("gpu"), kMatches);
  std::vector<Row> rows = Matching(database, kSql, search, kernel, limit);
  std::ranges::reverse(rows);
  return rows;
}

void AddTags(Database& database, const std::string& id, const std::vector<std::string>& tags) {
  if (tags.empty()) return;
  Transaction transaction(database);
  std::set<std::string> all(tags.begin(), tags.end());
  for (const Row& row :
       database.All("SELECT value FROM labels WHERE trace = ?1 AND kind = 'tag'", {id})) {
    all.insert(row.Text("value"));
  }
  CheckTags({all.begin(), all.end()});
  for (const std::string& tag : tags) {
    database.Write("INSERT OR IGNORE INTO labels SELECT id, 'tag', ?2 FROM traces WHERE id = ?1",
                   {id, tag});
  }
  transaction.Commit();
}

void RemoveTags(Database& database, const std::string& id, const std::vector<std::string>& tags) {
  for (const std::string& tag : tags) {
    database.Write("DELETE FROM labels WHERE trace = ?1 AND kind = 'tag' AND value = ?2",
                   {id, tag});
  }
}

void NoteWhetherWhole(Database& database, const std::string& id, const store::Trace& trace) {
  bool cut_short = false;
  bool incomplete = false;
  for (const store::DiagnosticRow& diagnostic : trace.Diagnostics()) {
    cut_short |= diagnostic.code == "cut_short";
    incomplete |= std::ranges::find(kLossCodes, diagnostic.code.view) != kLossCodes.end();
  }
  Transaction transaction(database);
  database.Write("UPDATE traces SET cut_short = ?2, incomplete = ?3, open_ended = ?4 WHERE id = ?1",
                 {id, int64_t{cut_short}, int64_t{incomplete}, int64_t{!trace.complete()}});
  if (incomplete) database.Write("DELETE FROM kernel_totals WHERE trace = ?1", {id});
  transaction.Commit();
}

void Describe(Database& database, const std::string& id, const store::Trace& trace) {
  std::set<std::pair<std::string, std::string>> labels;
  const auto label = [&](const char* kind, const store::Text& value) {
    if (!value.empty() && labels.size() < kMostLabels) labels.emplace(kind, AsLabel(value.view));
  };
  std::string name;
  store::Scan<store::DeviceRow>(trace, Columns(&store::DeviceRow::name),
                                [&](const store::DeviceRow& device) { label("gpu", device.name); });
  store::Scan<store::RunRow>(trace, store::kAllColumns, [&](const store::RunRow& run) {
    label("host", run.host);
    if (trace.RowCount(store::TableId::runs) == 1 && !Folded(run.name.view).empty()) {
      name = AsLabel(run.name.view);
    }
  });
  const model::TimeSpan extent = model::Extent(trace);
  const int64_t recorded_ms = extent.empty() ? kNull : RecordedMs(trace, extent.start_ns);
  const int64_t duration_ns =
      extent.empty() ? kNull : model::Elapsed(extent.start_ns, extent.end_ns);

  NoteWhetherWhole(database, id, trace);
  Transaction transaction(database);
  if (database.Write("UPDATE traces SET name = coalesce(name, iif(native, nullif(?2, ''), NULL)),"
                     " recorded_ms = coalesce(?3, recorded_ms), duration_ns = ?4, kernels = ?5"
                     " WHERE id = ?1",
                     {id, name, recorded_ms, duration_ns,
                      static_cast<int64_t>(trace.RowCount(store::TableId::kernels))}) == 0) {
    return;
  }
  for (const auto& [kind, value] : labels) {
    database.Write("INSERT OR IGNORE INTO labels VALUES (?1, ?2, ?3)", {id, kind, value});
  }
  transaction.Commit();
}

void IndexKernels(Database& database, const std::string& id, const store::Trace& trace) {
  // Requests come first. A thread cannot raise its priority again, so this gets one of its own.
  const auto kernels = Async([&] {
                         os::LowerThreadPriority();
                         return analysis::MeasureDurations(trace, {store::TableId::kernels});
                       }).get();
  Transaction transaction(database);
  const int64_t project = database.Number(
      "UPDATE traces SET indexed = 1 WHERE id = ?1 AND state = 'completed' AND NOT indexed"
      " RETURNING project",
      {id});
  if (project == 0) return;
  for (const auto& kernel : std::span(kernels).first(std::min(kernels.size(), kMostKernels))) {
    if (kernel.count == 0 || kernel.name.view.size() > kMaxKernelNameBytes) continue;
    const std::string name(kernel.name.view);
    database.Write("INSERT OR IGNORE INTO kernel_names (project, name) VALUES (?1, ?2)",
                   {project, name});
    database.Write(
        "INSERT INTO kernel_totals SELECT id, ?3, ?4, ?5, ?6, ?7, ?8 FROM kernel_names"
        " WHERE project = ?1 AND name = ?2",
        {project, name, id, kernel.count, kernel.total_ns, kernel.median_ns, kernel.min_ns,
         kernel.max_ns});
  }
  transaction.Commit();
}

}  // namespace wg::team
