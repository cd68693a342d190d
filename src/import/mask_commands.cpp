#include "import/mask_commands.h"

#include <algorithm>
#include <type_traits>

#include "base/masked_command.h"
#include "store/scan.h"

namespace wg::import {
namespace {

// Processes do not name their run, so in a merged trace every run must say so.
bool WasMasked(const store::Trace& trace) {
  const auto runs = store::ReadAll<store::RunRow>(trace);
  return !runs.empty() && std::ranges::all_of(runs, [](const store::RunRow& run) {
    return run.arguments.view == kMaskedArguments;
  });
}

template <class Row>
constexpr bool kMayHoldCommand =
    std::is_same_v<Row, store::RunRow> || std::is_same_v<Row, store::ProcessRow> ||
    std::is_same_v<Row, store::ThreadRow>;

// Calls `take(masked_row, changed)` for each row of the table.
template <class Row, class Take>
void ScanMasked(const store::Trace& trace, const std::optional<std::string>& folder, Take take) {
  store::Scan<Row>(trace, store::kAllColumns, [&](Row row) {
    std::string command, name;
    bool changed = false;
    const auto set = [&](store::Text& cell, std::string& storage, std::string masked) {
      changed |= masked != cell.view;
      storage = std::move(masked);
      cell = std::string_view(storage).substr(0, store::kMaxTextBytes);
    };
    if constexpr (requires { row.command; }) {
      set(row.command, command, MaskCommandLine(row.command.view, folder));
    }
    if constexpr (std::is_same_v<Row, store::RunRow>) {
      row.arguments = kMaskedArguments;
    } else {
      set(row.name, name, MaskIfCommandLine(row.name.view, folder));
    }
    take(row, changed);
  });
}

}  // namespace

CommandMasker::CommandMasker(const store::Trace& trace, std::optional<std::string> folder)
    : trace_(trace), folder_(std::move(folder)) {
  if (WasMasked(trace)) return;
  store::ForEachTable([&]<class Row>(const Row&) {
    if constexpr (kMayHoldCommand<Row>) {
      ScanMasked<Row>(trace_, folder_, [&](const Row&, bool changed) { masked_ += changed; });
    }
  });
}

void CommandMasker::WriteTo(store::RowSink& sink) const {
  store::ForEachTable([&]<class Row>(const Row&) {
    if constexpr (kMayHoldCommand<Row>) {
      ScanMasked<Row>(trace_, folder_, [&](const Row& row, bool) { sink.Add(row); });
    } else if constexpr (!std::is_same_v<Row, store::DiagnosticRow>) {
      store::Scan<Row>(trace_, store::kAllColumns, [&](const Row& row) { sink.Add(row); });
    }
  });
  // Unlike the stored table, these include that the file was cut short.
  for (const store::DiagnosticRow& row : trace_.Diagnostics()) sink.Add(row);
  sink.Add(store::DiagnosticRow{
      .severity = "info",
      .code = kArgumentsMaskedCode,
      .count = masked_,
      .message = "Arguments that could be secrets were masked in the source's command lines. "
                 "`warpglass import --keep-arguments` keeps them."});
}

}  // namespace wg::import
