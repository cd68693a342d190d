#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "base/error.h"
#include "cli/commands/commands.h"
#include "cli/open_trace.h"
#include "cli/output.h"
#include "import/mask_commands.h"
#include "import/paths.h"
#include "os/staged_file.h"
#include "store/format.h"
#include "store/scan.h"

namespace wg::cli {
namespace {

[[noreturn]] void RefuseInput(const std::string& path) {
  throw UsageError("-o names {}, which is also an input.\n  Choose another name.", path);
}

// Before the work, which may take minutes. Returns whether the file lies in a folder to be read.
bool CheckOutput(const std::string& path, const std::vector<std::string>& inputs, bool force) {
  const auto found = import::FindAmong(inputs, path);
  if (found && !found->in_folder) RefuseInput(path);
  if (std::error_code missing; !force && std::filesystem::exists(path, missing)) {
    throw os::AlreadyExists(path);
  }
  return found.has_value();
}

// Whether the file is a recording or another tool's trace, and not what an earlier import made.
// It was left out of `result`, so replacing it would lose it.
bool IsOriginal(const std::string& path, const store::Trace& result) {
  const std::string start = os::File::OpenForReading(path).FirstBytes(sizeof(store::FileHeader));
  if (!store::Trace::Recognises(start)) return import::BeginsAsTrace(path);
  const store::Trace old = store::Trace::Open(path);
  const auto runs = store::ReadAll<store::RunRow>(old);
  if (runs.size() != 1 || !runs[0].source.view.starts_with("warpglass")) return false;
  // A merge may move a run in time.
  const auto identity = [](const store::RunRow& run) {
    const bool timed = run.start_ns != store::kNull && run.end_ns != store::kNull;
    return std::tuple{run.host.view, run.name.view, timed ? run.end_ns - run.start_ns : 0};
  };
  return std::ranges::count(store::ReadAll<store::RunRow>(result), identity(runs[0]), identity) ==
         0;
}

bool IsWorthTelling(const store::DiagnosticRow& row) {
  return row.severity != "info" || row.code == "left_out" || row.code == "skipped_file" ||
         row.code == "repeated_run" || row.code.view == import::kArgumentsMaskedCode;
}

}  // namespace

int Import(Words words) {
  std::vector<std::string> inputs;
  std::string path;
  bool force = false;
  bool keep_arguments = false;
  Arguments arguments("import",
                      "Converts other tools' traces to a .wg file, and merges several into one.");
  arguments.List("FILE", "", inputs, "Traces or folders of them; - is standard input");
  arguments.Required();
  arguments.Text("-o,--output", "OUT.wg", path, "The trace to write");
  arguments.Required();
  arguments.Flag("--force", force, "Replace OUT.wg if it exists");
  arguments.Flag("--keep-arguments", keep_arguments, "Store command lines whole, secrets and all");
  arguments.Footer(
      "It reads Chrome trace JSON (PyTorch and others), XLA's xplane.pb, Nsight Systems SQLite "
      "exports,\n"
      "rocprofv3's output and .wg files, plain or gzip.\nEvery other command reads them too; "
      "importing saves doing it again.");
  arguments.Parse(words);

  const bool among_inputs = CheckOutput(path, inputs, force);
  const auto snapshot =
      OpenTraces(inputs, {keep_arguments ? import::Masking::kNone : import::Masking::kAll, {path}});
  const store::Trace& trace = snapshot->trace();
  if (among_inputs && IsOriginal(path, trace)) RefuseInput(path);
  os::WriteWholeFile(path, force ? os::IfExists::kReplace : os::IfExists::kRefuse,
                     [&](os::File& file) { file.WriteAllOf(trace.file(), trace.file_bytes()); });

  for (const store::DiagnosticRow& row : trace.Diagnostics()) {
    if (!IsWorthTelling(row)) continue;
    Tell(row.count > 1 ? fmt::format("{} Count: {}.", row.message.view, row.count)
                       : row.message.view);
  }
  using store::TableId;
  Tell(fmt::format("wrote {}. Kernels: {}, copies: {}, memsets: {}, API calls: {}, ranges: {}.",
                   path, trace.RowCount(TableId::kernels), trace.RowCount(TableId::copies),
                   trace.RowCount(TableId::memsets), trace.RowCount(TableId::api_calls),
                   trace.RowCount(TableId::ranges)));
  return 0;
}

}  // namespace wg::cli
