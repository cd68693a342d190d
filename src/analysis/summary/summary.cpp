#include "analysis/summary/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/memory/memory_summary.h"
#include "analysis/ranks/hang_summary.h"
#include "analysis/summary/ending.h"
#include "analysis/summary/summary_lines.h"
#include "analysis/table/arrange.h"
#include "analysis/table/units.h"
#include "analysis/totals/ranks.h"
#include "analysis/views/views.h"
#include "base/abridged.h"
#include "base/parallel.h"

namespace wg::analysis {
namespace {

constexpr size_t kTopRows = 10;
constexpr size_t kMostDevices = 16;

// The different values among the runs.
std::string Joined(const RunTotals& totals, std::string RunTotals::Run::* field) {
  std::set<std::string_view> seen = {""};
  std::string text;
  for (const RunTotals::Run& run : totals.runs) {
    if (seen.insert(run.*field).second) text.append(text.empty() ? "" : "; ").append(run.*field);
  }
  return text;
}

// A command may be a whole script.
std::string OneShortLine(std::string text) {
  constexpr size_t kMostBytes = 300;
  std::ranges::replace(text, '\n', ' ');
  return Abridged(text, kMostBytes);
}

// The first that is not a success, if there is one.
int64_t Worst(const RunTotals& totals, int64_t RunTotals::Run::* field) {
  int64_t worst = kNull;
  for (const RunTotals::Run& run : totals.runs) {
    if (worst == kNull || worst == 0) worst = OrElse(run.*field, worst);
  }
  return worst;
}

Section Opening(const RunTotals& totals) {
  SummaryLines lines;
  lines.Add("Name", OneShortLine(Joined(totals, &RunTotals::Run::name)));
  lines.Add("Command", OneShortLine(Joined(totals, &RunTotals::Run::command)));
  if (const int64_t status = Worst(totals, &RunTotals::Run::exit_code); status > 0) {
    lines.Add("Exit", fmt::format("status {}", status));
  }
  lines.Add("Host", OneShortLine(Joined(totals, &RunTotals::Run::host)));
  lines.Add("Source", OneShortLine(Joined(totals, &RunTotals::Run::source)));
  lines.AddRun(totals, kMostDevices);
  lines.AddCost(totals);
  return lines.Finish();
}

// The same figures as the opening, for programs.
Section Overview(const RunTotals& totals, const store::Trace& trace) {
  int64_t kernel_ns = kNull, busy_ns = kNull;
  for (const auto& kernel : totals.kernels.totals()) AddTo(kernel_ns, kernel.total_ns);
  for (const auto& [device, work] : totals.devices) AddTo(busy_ns, work.busy_ns());
  const double busy_share = Ratio(Mean(busy_ns, std::ssize(totals.devices)),
                                  Elapsed(totals.unobserved_ns, totals.duration_ns()));
  const Activity work = TotalWork(totals);
  const std::string name = Joined(totals, &RunTotals::Run::name),
                    command = Joined(totals, &RunTotals::Run::command),
                    host = Joined(totals, &RunTotals::Run::host),
                    source = Joined(totals, &RunTotals::Run::source);
  return Record("overview", {{"name", store::Text(name)},
                             {"command", store::Text(command)},
                             {"host", store::Text(host)},
                             {"source", store::Text(source)},
                             {"exit_code", Worst(totals, &RunTotals::Run::exit_code)},
                             {"signal", Worst(totals, &RunTotals::Run::signal)},
                             {"complete", trace.complete()},
                             {"start_ns", totals.extent.empty() ? kNull : totals.origin_ns()},
                             {"duration_ns", totals.duration_ns()},
                             {"busy_share", busy_share},
                             {"kernel_ns", kernel_ns},
                             {"kernels", work.kernels},
                             {"copies", work.copies},
                             {"memsets", work.memsets},
                             {"graphs", work.graphs},
                             {"untimed", work.untimed},
                             {"api_calls", totals.calls},
                             {"ranges", totals.ranges},
                             {"cost_ns", TotalCostNs(totals)},
                             {"cost_share", CostShare(totals)},
                             {"cost_processes", totals.paying_processes.size()}});
}

Table Costs(const RunTotals& totals) {
  Table table({{"name", Unit::kName},
               {"count", Unit::kCount},
               {"total_ns", Unit::kDuration, Priority::kEssential},
               {"method", Unit::kProse, Priority::kEssential}});
  for (const auto& [name, cost] : totals.costs) {
    table.Add({name, cost.count, cost.total_ns, store::Text(cost.method)});
  }
  return Arrange(std::move(table), {"total_ns"});
}

Table Windows(const Selection& selection, bool only_those_of_all) {
  Table table({{"start_ns", Unit::kTime},
               {"end_ns", Unit::kTime},
               {"duration_ns", Unit::kDuration},
               {"process", Unit::kPlain, Priority::kDetail}});
  table.origin_ns = selection.origin_ns();
  selection.Scan<store::WindowRow>(store::kAllColumns, [&](const store::WindowRow& row) {
    if (only_those_of_all && row.process != kNull) return;
    table.Add({row.start_ns, row.end_ns, Elapsed(row.start_ns, row.end_ns), row.process});
  });
  return Arrange(std::move(table), {"start_ns"});
}

}  // namespace

Report Summary(const Selection& selection) {
  // Each of these runs on one core, so they run beside the rest.
  auto ranges = Async(RangesView, selection);
  auto by_process = Async(ProcessesView, selection);
  RunTotals totals = TotalsOf(selection);
  Ranks ranks(selection.trace());
  totals.device_ranks = ranks.ByDevice();
  Report report;
  const auto add = [&](const char* key, const char* title, Table table) -> Section& {
    table.HideDetails();
    std::ranges::copy(table.notes, std::back_inserter(report.notes));
    return report.sections.emplace_back(Section{.key = key,
                                                .title = title,
                                                .table = std::move(table),
                                                .text_rows = kTopRows,
                                                .more = fmt::format("--view {}", key)});
  };

  AddEnding(totals, Section::kAllRows, report);
  report.sections.push_back(Opening(totals));
  report.sections.push_back(Overview(totals, selection.trace()));
  if (totals.unobserved_ns > 0) {
    report.sections.push_back(
        Record("observed", {{"observed_ns", totals.duration_ns() - totals.unobserved_ns},
                            {"unobserved_ns", totals.unobserved_ns},
                            {"cost_ns", totals.observed_cost_ns},
                            {"windows", totals.windows}}));
  }
  report.sections.push_back(
      {"devices", "", DevicesTable(selection, totals.devices), Section::Shape::kData});
  add("kernels", "Kernels", KernelsView(selection));
  if (!totals.sampled_counters.empty()) {
    report.sections.push_back(
        {"device_counters", "", totals.sampled_counters.AsTable(), Section::Shape::kData});
  }
  if (totals.exact_counters > 0 || !totals.sampled_counters.empty()) {
    add("roofline", "What bounds the kernels", RooflineView(selection));
  }
  if (totals.exact_counters > 0) add("counters", "Counters", CountersView(selection));
  if (selection.trace().RowCount(store::TableId::inspections) > 0) {
    add("inspections", "Inspected kernels", InspectionsView(selection));
  }
  add("api", "API calls", ApiView(selection));
  add("copies", "Copies", CopiesView(selection));
  add("ranges", "Ranges", ranges.get());
  Section& processes = add("processes", "Processes", by_process.get());
  if (processes.table.size() == 1) processes.shape = Section::Shape::kData;
  report.sections.push_back({"windows", "Capture windows",
                             Windows(selection, totals.windows_are_of_all), Section::Shape::kTable,
                             kTopRows});
  report.sections.push_back(
      {"costs", totals.is_of_span() ? "What profiling cost the whole run" : "What profiling cost",
       Costs(totals)});
  add("diagnostics", "Diagnostics", DiagnosticsView(selection)).text_rows = Section::kAllRows;

  if (const FilterKinds of_work = selection.kinds() & (kByDevice | kByStream | kByKernel)) {
    report.notes.push_back(fmt::format(
        "API calls and the host time of ranges are not filtered by {}.", Describe(of_work)));
  }
  if (const Activity work = TotalWork(totals);
      selection.kinds() != 0 && work.kernels + work.copies + work.memsets + work.graphs == 0) {
    report.notes.emplace_back("no GPU work passes the filter.");
  }
  if (const FilterKinds others = selection.kinds() & ~(kByTime | kByProcess);
      others != 0 && !totals.costs.empty()) {
    report.notes.push_back(
        fmt::format("the cost of profiling is not filtered by {}.", Describe(others)));
  }
  AddHangs(selection, report);
  AddOutOfMemory(selection, report);
  ranks.AddTo(report);
  return report;
}

}  // namespace wg::analysis
