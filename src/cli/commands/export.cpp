#include <fmt/core.h>

#include <algorithm>

#include "analysis/totals/diagnostics.h"
#include "api/page.h"
#include "base/error.h"
#include "cli/commands/commands.h"
#include "cli/export_output.h"
#include "cli/open_trace.h"
#include "cli/output.h"
#include "export/chrome_json.h"
#include "export/parquet.h"
#include "export/perfetto.h"
#include "sql/duckdb.h"

namespace wg::cli {
namespace {

// No export holds the diagnostics where its reader would come across them.
session::Snapshot::Pointer OpenAndWarn(const ExportOutput& output, std::vector<std::string> files) {
  auto snapshot = OpenTraces(output.inputs, {.outputs = std::move(files)});
  for (const std::string& warning : analysis::DiagnosticsOf(snapshot->trace()).Warnings()) {
    Tell(warning);
  }
  return snapshot;
}

void ExportPerfetto(const ExportOutput& output) {
  output.CheckFile();
  const auto snapshot = OpenAndWarn(output, {output.path});
  output.WriteFile([&](const exports::Sink& sink) {
    for (const std::string& note : exports::WritePerfetto(snapshot->trace(), sink)) Tell(note);
  });
}

void ExportChrome(const ExportOutput& output) {
  output.CheckFile();
  const auto snapshot = OpenAndWarn(output, {output.path});
  output.WriteFile(
      [&](const exports::Sink& sink) { exports::WriteChromeJson(snapshot->trace(), sink); });
}

void ExportParquet(const ExportOutput& output) {
  std::vector<std::string> files;
  for (const auto& table : store::Tables()) {
    files.push_back(output.path / exports::ParquetName(table));
  }
  output.CheckFolder(files);
  sql::duckdb::Api();  // Its absence should not come out only after a long import.
  const auto snapshot = OpenAndWarn(output, files);
  output.WriteFolder(
      [&](const std::string& folder) { exports::WriteParquet(snapshot->trace(), folder); });
}

void ExportHtml(const ExportOutput& output) {
  output.CheckFile();
  api::PageFile("app.js");  // Its absence should not come out only after a long import.
  const auto snapshot = OpenTraces(output.inputs, {.outputs = {output.path}});
  const std::string name = std::filesystem::path(snapshot->trace().name()).filename();
  output.WriteFile([&](const exports::Sink& sink) {
    for (const auto& note : api::WriteStandalonePage(snapshot, name, sink)) Tell(note);
  });
}

struct Format {
  std::string_view name;
  void (*write)(const ExportOutput&);
  std::string_view summary;
};

constexpr Format kFormats[] = {
    {"perfetto", ExportPerfetto, "The timeline, for ui.perfetto.dev"},
    {"chrome", ExportChrome, "The whole trace as Chrome's JSON, which Warpglass also reads back"},
    {"parquet", ExportParquet, "Every table, as a folder with a file for each"},
    {"html", ExportHtml, "The dashboard's summary, tables and timeline, as one page"},
};

}  // namespace

int Export(Words words) {
  std::vector<std::string> names;
  std::string footer = "Formats:";
  for (const Format& format : kFormats) {
    names.emplace_back(format.name);
    footer += fmt::format("\n  {:<9} {}", format.name, format.summary);
  }

  ExportOutput output;
  std::string chosen;
  std::string path;
  Arguments arguments("export", "Writes a trace in another tool's format.");
  arguments.List("FILE", "", output.inputs, "Traces or folders, which are merged");
  arguments.Required();
  arguments.Choice("--format", names, chosen, "See below");
  arguments.Required();
  arguments.Text("-o,--output", "OUT", path, "The file or folder to write; - is standard output");
  arguments.Required();
  arguments.Flag("--force", output.force, "Replace an older export");
  arguments.Footer(footer);
  arguments.Parse(words);
  if (path.empty()) throw UsageError("-o needs a name.");
  output.path = path;

  std::ranges::find(kFormats, chosen, &Format::name)->write(output);
  return 0;
}

}  // namespace wg::cli
