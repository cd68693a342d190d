#include "analysis/counters/exact_summary.h"

#include "analysis/summary/summary_lines.h"
#include "analysis/views/views.h"

namespace wg::analysis {

Report ExactSummary(const Selection& selection) {
  Report report;
  report.sections.push_back(
      {.table = CountersView(selection), .text_rows = 60, .more = "--view counters"});
  report.sections.push_back(
      {.table = RooflineView(selection), .text_rows = 10, .more = "--view roofline"});
  report.sections.push_back(Problems(selection));
  return report;
}

}  // namespace wg::analysis
