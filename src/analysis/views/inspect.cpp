#include <algorithm>

#include "analysis/inspect/tables.h"
#include "analysis/views/views.h"

namespace wg::analysis {
namespace {

// `if_empty` says what inspected kernels lack if they give no rows.
template <class Make>
Table Tabulate(const Selection& selection, const char* if_empty, Make make) {
  const std::vector<InspectedKernel> kernels = InspectedKernels(selection);
  Table table = make(kernels);
  if (selection.trace().RowCount(store::TableId::inspections) == 0) {
    table.notes.emplace_back("no kernel was inspected. Record a trace with `warpglass inspect`.");
  } else if (table.size() == 0 && !kernels.empty()) {
    table.notes.emplace_back(if_empty);
  }
  return table;
}

constexpr const char* kNoLines =
    "these kernels have no source lines. Compile with -lineinfo, or see --view instructions.";

}  // namespace

Table InspectionsView(const Selection& selection) {
  return Tabulate(selection, "", InspectionsTable);
}

Table LinesView(const Selection& selection) {
  return Tabulate(selection, kNoLines,
                  [&](Kernels kernels) { return LinesTable(kernels, SourceTexts(selection)); });
}

Table SourceView(const Selection& selection) {
  return Tabulate(selection, kNoLines,
                  [&](Kernels kernels) { return SourceTable(kernels, SourceTexts(selection)); });
}

Table BlocksView(const Selection& selection) {
  return Tabulate(selection, "basic blocks need nvdisasm at the time of recording.", BlocksTable);
}

Table InstructionsView(const Selection& selection) {
  return Tabulate(selection, "these kernels have no instructions.", [](Kernels kernels) {
    return InstructionsTable(kernels, Instructions::kAllByAddress);
  });
}

Table InstructionMixView(const Selection& selection) {
  return Tabulate(selection, "the mix needs instruction counts, and nvdisasm.", MixTable);
}

Table StallsView(const Selection& selection) {
  return Tabulate(selection, "these kernels have no samples.", StallsTable);
}

}  // namespace wg::analysis
