#include "analysis/inspect/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/inspect/findings.h"
#include "analysis/inspect/ranking.h"
#include "analysis/inspect/tables.h"
#include "analysis/summary/summary_lines.h"
#include "analysis/table/units.h"

namespace wg::analysis {
namespace {

constexpr size_t kDetailedKernels = 3;
constexpr size_t kTopRows = 3;
constexpr size_t kListedParts = 4;
constexpr size_t kLongestName = 90;
constexpr size_t kLongestWholeSource = 24;

// "memory 91.2%, ready 3.0%"
std::string LargestParts(const Table& table, std::string_view label) {
  std::string text;
  for (size_t i = 0; i < std::min(table.size(), kListedParts); ++i) {
    text += fmt::format("{}{} {}", i == 0 ? "" : ", ",
                        FormatValue(table.row(i)[table.PlaceOf(label).value()], Unit::kPlain),
                        FormatValue(table.row(i)[table.PlaceOf("share").value()], Unit::kShare));
  }
  return text;
}

// Only those columns, and they are not given up for room.
Table Narrowed(const Table& table, std::initializer_list<std::string_view> names) {
  std::vector<Column> columns = table.columns();
  for (Column& column : columns) {
    const bool kept = std::ranges::count(names, column.name) > 0;
    column.priority = kept ? Priority::kUnlessZero : Priority::kDataOnly;
  }
  Table narrow(std::move(columns));
  for (size_t i = 0; i < table.size(); ++i) narrow.Add(table.row(i));
  return narrow;
}

Section Describe(const InspectedKernel& kernel) {
  SummaryLines lines;
  if (!std::isnan(kernel.cycles)) {
    lines.Add("Cycles",
              fmt::format("about {} a launch; {} of {}", FormatCount(Whole(kernel.cycles)),
                          Counted(OrElse(kernel.samples, 0), "sample"),
                          Counted(kernel.launches, "launch", "launches")));
  }
  if (kernel.counted_launches > 0) {
    const Cost all = CostOf(kernel);
    const double each = all.instructions() * all.active_threads() / kernel.threads;
    lines.Add("Instructions",
              fmt::format("{} warp instructions a launch{}; counted in {}",
                          FormatCount(Whole(kernel.executions)),
                          std::isnan(each) ? "" : ", " + FormatCount(Whole(each)) + " a thread",
                          Counted(kernel.counted_launches, "launch", "launches")));
  }
  lines.Add("Mix", LargestParts(MixTable({&kernel, 1}), "category"));
  lines.Add("Stalls", LargestParts(StallsTable({&kernel, 1}), "stall"));
  if (const KernelFinding top = FindingOf(kernel); !top.cause.empty()) {
    lines.Add(
        "Costliest",
        fmt::format("{} ({}{}), {}{}{}. {}",
                    top.file.empty() ? AddressText(top.address) : PlaceText({top.file, top.line}),
                    FormatShare(top.share), top.few_samples ? ", from few samples" : "", top.cause,
                    top.detail.empty() ? "" : ": ", top.detail, top.advice));
  }
  Section section = lines.Finish();
  section.title = kernel.name.substr(0, kLongestName);
  if (kernel.name.size() > kLongestName) section.title += "...";
  if (kernel.variant > 1) section.title += fmt::format(", variant {}", kernel.variant);
  if (kernel.in_use)
    section.title += *kernel.in_use ? " (in use)" : " (discarded by the autotuner)";
  return section;
}

void AddDetails(const InspectedKernel& kernel, const Texts& texts, Report& report) {
  const Kernels one(&kernel, 1);
  const auto add = [&](const char* title, Table table, size_t rows, const char* view) {
    report.sections.push_back({"", title, std::move(table), Section::Shape::kTable, rows,
                               fmt::format("--view {}", view)});
  };
  const auto shows = [&](std::string_view mode) {
    return kernel.mode.empty() || kernel.mode == mode;
  };
  report.sections.push_back(Describe(kernel));
  const char* amount = kernel.mode == "instcount" ? "instructions" : "cycles";
  const Table source = SourceTable(one, texts);
  if (source.size() == 0) {
    add("  Costliest instructions",
        Narrowed(InstructionsTable(one, Instructions::kCostliest),
                 {"pc", "share", amount, "samples", "caveat", "text"}),
        2 * kTopRows, "instructions");
  } else if (source.size() <= kLongestWholeSource && !texts.empty()) {
    add("  Source", Narrowed(source, {"place", "share", "text"}), Section::kAllRows, "source");
    report.sections.back().shape = Section::Shape::kList;
  } else {
    add("  Costliest lines",
        Narrowed(LinesTable(one, texts), {"place", "share", amount, "caveat", "text"}),
        2 * kTopRows, "lines");
  }
  if (shows("bblatency")) {
    add("  Basic blocks",
        Narrowed(BlocksTable(one),
                 {"addresses", "place", "share", "cycles", "executions", "divergence", "samples"}),
        kTopRows, "blocks");
  }
  if (shows("memlatency")) {
    add("  Memory instructions",
        Narrowed(InstructionsTable(one, Instructions::kMemoryByWait),
                 {"pc", "place", "share", "wait_cycles", "sectors_ratio", "bank_conflict_ratio",
                  "text"}),
        kTopRows, "instructions");
  }
}

}  // namespace

Report InspectionSummary(const Selection& selection) {
  Report report;
  const std::vector<InspectedKernel> kernels = InspectedKernels(selection);
  const Texts texts = SourceTexts(selection);
  for (size_t i = 0; i < std::min(kernels.size(), kDetailedKernels); ++i) {
    AddDetails(kernels[i], texts, report);
  }
  report.sections.push_back(
      {.title = "Inspected kernels, each with its costliest place",
       .table = Narrowed(InspectionsTable(kernels), {"kernel", "cycles", "instructions", "place",
                                                     "share", "cause", "caveat"})});
  report.sections.push_back(Problems(selection));
  return report;
}

}  // namespace wg::analysis
