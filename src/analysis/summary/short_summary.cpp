#include <fmt/core.h>

#include "analysis/summary/ending.h"
#include "analysis/summary/summary.h"
#include "analysis/summary/summary_lines.h"
#include "analysis/table/arrange.h"
#include "analysis/table/units.h"

namespace wg::analysis {
namespace {

constexpr size_t kRows = 5;
constexpr size_t kDeviceRows = 2;

Table TopKernels(const RunTotals& totals) {
  int64_t all_ns = kNull;
  for (const auto& kernel : totals.kernels.totals()) AddTo(all_ns, kernel.total_ns);
  Table table({{"kernel", Unit::kName},
               {"calls", Unit::kCount, Priority::kEssential},
               {"total_ns", Unit::kDuration, Priority::kEssential},
               {"mean_ns", Unit::kDuration},
               {"share", Unit::kShare},
               {"waited_ns", Unit::kDuration, Priority::kUnlessZero},
               {"untimed", Unit::kCount, Priority::kUnlessZero}});
  for (const auto& kernel : totals.kernels.totals()) {
    table.Add({kernel.name, kernel.calls, kernel.total_ns, Mean(kernel.total_ns, kernel.calls),
               Ratio(kernel.total_ns, all_ns), kernel.waited_ns, kernel.untimed});
  }
  return Arrange(std::move(table), {"total_ns"});
}

// Errors are part of the ending.
Section WarningsAndNotes(const RunTotals& totals) {
  SummaryLines lines;
  for (const Diagnostic& diagnostic : totals.diagnostics.List()) {
    if (diagnostic.severity == "warning") {
      const bool many = diagnostic.count > 1;
      lines.Add("Warning", many ? fmt::format("{} ({}: {})", diagnostic.message, diagnostic.code,
                                              FormatCount(diagnostic.count))
                                : diagnostic.message);
    } else if (diagnostic.severity != "error") {
      // With no work to show, the reason for that is what the reader wants.
      lines.Add("Note",
                totals.devices.empty() ? diagnostic.message : std::string(diagnostic.Brief()));
    }
  }
  Section section = lines.Finish();
  section.text_rows = 2 * kRows;
  section.more = "warpglass report --view diagnostics";
  return section;
}

}  // namespace

Report ShortSummary(const RunTotals& totals) {
  Report report{.compact = true};
  AddEnding(totals, 2 * kRows, report);
  SummaryLines lines;
  lines.AddRun(totals, kDeviceRows);
  lines.AddCopies(totals);
  lines.AddCost(totals);
  report.sections.push_back(lines.Finish());
  report.sections.push_back({.table = TopKernels(totals), .text_rows = kRows});
  report.sections.push_back(WarningsAndNotes(totals));
  return report;
}

}  // namespace wg::analysis
