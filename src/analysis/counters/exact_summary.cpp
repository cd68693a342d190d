#include "analysis/counters/exact_summary.h"

#include "analysis/diagnostics.h"
#include "analysis/facts.h"
#include "analysis/units.h"
#include "analysis/views.h"

namespace wg::analysis {

Report ExactSummary(const Selection& selection) {
  Report report;
  report.sections.push_back(
      {.table = CountersView(selection), .text_rows = 60, .more = "--view counters"});
  report.sections.push_back(
      {.table = RooflineView(selection), .text_rows = 10, .more = "--view roofline"});
  Facts facts;
  for (const Diagnostic& diagnostic : DiagnosticsOf(selection).List()) {
    if (diagnostic.severity == "info") continue;
    facts.Add(diagnostic.severity == "error" ? "Error" : "Warning",
              diagnostic.count > 1 ? diagnostic.message + " (" + FormatCount(diagnostic.count) + ")"
                                   : diagnostic.message);
  }
  report.sections.push_back(facts.Finish());
  return report;
}

}  // namespace wg::analysis
