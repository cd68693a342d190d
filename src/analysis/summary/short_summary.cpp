#include <fmt/core.h>

#include "analysis/summary/ending.h"
#include "analysis/summary/facts.h"
#include "analysis/summary/summary.h"
#include "analysis/table/arrange.h"
#include "analysis/table/units.h"

namespace wg::analysis {
namespace {

constexpr size_t kRows = 5;
constexpr size_t kDeviceRows = 2;

Table TopKernels(const Digest& digest) {
  int64_t all_ns = kNull;
  for (const auto& kernel : digest.kernels.totals()) AddTo(all_ns, kernel.total_ns);
  Table table({{"kernel", Unit::kName},
               {"calls", Unit::kCount, Priority::kEssential},
               {"total_ns", Unit::kDuration, Priority::kEssential},
               {"mean_ns", Unit::kDuration},
               {"share", Unit::kShare},
               {"waited_ns", Unit::kDuration, Priority::kUnlessZero},
               {"untimed", Unit::kCount, Priority::kUnlessZero}});
  for (const auto& kernel : digest.kernels.totals()) {
    table.Add({kernel.name, kernel.calls, kernel.total_ns, Mean(kernel.total_ns, kernel.calls),
               Ratio(kernel.total_ns, all_ns), kernel.waited_ns, kernel.untimed});
  }
  return Arrange(std::move(table), {"total_ns"});
}

// Errors are part of the ending.
Section WarningsAndNotes(const Digest& digest) {
  Facts facts;
  for (const Diagnostic& diagnostic : digest.diagnostics.List()) {
    if (diagnostic.severity == "warning") {
      const bool many = diagnostic.count > 1;
      facts.Add("Warning", many ? fmt::format("{} ({}: {})", diagnostic.message, diagnostic.code,
                                              FormatCount(diagnostic.count))
                                : diagnostic.message);
    } else if (diagnostic.severity != "error") {
      // With no work to show, the reason for that is what the reader wants.
      facts.Add("Note",
                digest.devices.empty() ? diagnostic.message : std::string(diagnostic.Brief()));
    }
  }
  Section section = facts.Finish();
  section.text_rows = 2 * kRows;
  section.more = "warpglass report --view diagnostics";
  return section;
}

}  // namespace

Report ShortSummary(const Digest& digest) {
  Report report{.compact = true};
  AddEnding(digest, 2 * kRows, report);
  Facts facts;
  facts.AddRun(digest, kDeviceRows);
  facts.AddCopies(digest);
  facts.AddCost(digest);
  report.sections.push_back(facts.Finish());
  report.sections.push_back({.table = TopKernels(digest), .text_rows = kRows});
  report.sections.push_back(WarningsAndNotes(digest));
  return report;
}

}  // namespace wg::analysis
