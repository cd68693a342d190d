#include "cli/problems.h"

#include <fmt/format.h>

#include <set>

#include "cli/output.h"

namespace wg::cli {

void TellProblems(const store::Trace& trace) {
  std::set<std::string_view> codes;
  for (const store::DiagnosticRow& row : trace.Diagnostics()) {
    if (row.severity != "info") codes.insert(row.code.view);
  }
  if (codes.empty()) return;
  Tell(fmt::format(
      "the trace has warnings: {}.\n  `warpglass report FILE --view diagnostics` explains them.",
      fmt::join(codes, ", ")));
}

}  // namespace wg::cli
