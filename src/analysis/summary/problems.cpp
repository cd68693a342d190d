#include "analysis/summary/problems.h"

#include "analysis/summary/facts.h"
#include "analysis/table/units.h"
#include "analysis/totals/diagnostics.h"

namespace wg::analysis {

Section Problems(const Selection& selection) {
  Facts facts;
  for (const Diagnostic& diagnostic : DiagnosticsOf(selection).List()) {
    if (diagnostic.severity == "info") continue;
    facts.Add(diagnostic.severity == "error" ? "Error" : "Warning",
              diagnostic.count > 1 ? diagnostic.message + " (" + FormatCount(diagnostic.count) + ")"
                                   : diagnostic.message);
  }
  return facts.Finish();
}

}  // namespace wg::analysis
