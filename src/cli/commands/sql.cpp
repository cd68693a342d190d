#include "analysis/totals/diagnostics.h"
#include "base/error.h"
#include "cli/commands/commands.h"
#include "cli/open_trace.h"
#include "cli/output.h"
#include "export/query_table.h"
#include "session/sql_views.h"

namespace wg::cli {
namespace {

std::string TableList() {
  std::string list = "Tables:";
  size_t line_start = 0;
  for (const store::TableSchema& table : store::Tables()) {
    if (list.size() - line_start + table.name.size() > 78)
      line_start = list.append("\n ").size() - 1;
    list.append(" ").append(table.name);
  }
  return list;
}

}  // namespace

int Sql(Words words) {
  std::vector<std::string> paths;
  Arguments arguments("sql", "Runs a DuckDB query over a trace's tables.");
  arguments.List("ARGUMENTS", "FILE... QUERY", paths,
                 "One or more traces or folders, then the query");
  const Output output(arguments);
  arguments.Footer(TableList() +
                   "\n`DESCRIBE kernels` lists a table's columns, and `FROM view('steps')` reads "
                   "any\nview of `report`. For example:\n" +
                   "  warpglass sql run.wg 'SELECT name, count(*) FROM kernels GROUP BY name'");
  arguments.Parse(words);
  if (paths.size() < 2) {
    throw UsageError(
        "sql needs a trace and then a query.\n  Try: warpglass sql FILE 'SHOW TABLES'");
  }
  const std::string query = paths.back();
  paths.pop_back();
  output.RefuseToReplace(paths);
  sql::duckdb::Api();  // Its absence should not come out only after a long import.

  const auto snapshot = OpenTraces(paths, {.outputs = {output.path()}});
  sql::Database database(snapshot->trace());
  session::AddViewsToSql(*snapshot, database);
  sql::Rows rows = database.Query(query);
  analysis::Table table = exports::AsTable(rows);
  table.notes = analysis::DiagnosticsOf(snapshot->trace()).Warnings();
  output.Write(table);
  return 0;
}

}  // namespace wg::cli
