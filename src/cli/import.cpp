#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/commands.h"
#include "cli/open_trace.h"
#include "cli/output.h"
#include "os/error.h"

namespace wg::cli {
namespace {

// Before the work, which may take minutes.
void CheckOutput(const std::string& path, const std::vector<std::string>& inputs, bool force) {
  std::error_code missing;
  for (const std::string& input : inputs) {
    if (std::filesystem::equivalent(input, path, missing)) {
      throw UsageError("-o names {}, which is also an input.\n  Choose another name.", path);
    }
  }
  if (!force && std::filesystem::exists(path, missing)) {
    throw Error("{} already exists.\n  Choose another name, or add --force to replace it.", path);
  }
}

void Save(const store::Trace& trace, os::File to) {
  std::string block;
  for (uint64_t at = 0; at < trace.file_bytes(); at += block.size()) {
    block.resize(std::min<uint64_t>(1 << 20, trace.file_bytes() - at));
    to.Write({block.data(), trace.file().ReadAt(at, block)});
  }
}

}  // namespace

int Import(Words words) {
  std::vector<std::string> inputs;
  std::string path;
  bool force = false;
  Arguments arguments("import",
                      "Converts other tools' traces to a .wg file, and merges several into one.");
  arguments.List("FILE", "", inputs, "Traces or folders of them; - is standard input");
  arguments.Required();
  arguments.Text("-o,--output", "OUT.wg", path, "The trace to write");
  arguments.Required();
  arguments.Flag("--force", force, "Replace OUT.wg if it exists");
  arguments.Footer(
      "It reads Chrome trace JSON (PyTorch, JAX and others), Nsight Systems SQLite exports and "
      ".wg\n"
      "files, plain or gzip. Every other command reads them too; importing saves doing it again.");
  arguments.Parse(words);

  CheckOutput(path, inputs, force);
  const store::Trace trace = OpenTraces(inputs);
  Save(trace, os::File::Create(path, force ? os::IfExists::kReplace : os::IfExists::kRefuse));

  for (const store::DiagnosticRow& row : trace.Diagnostics()) {
    if (row.severity == "info" && row.code != "left_out" && row.code != "skipped_file") continue;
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
