// What was live on each GPU when its memory ran out, when a growing job was killed, or at its peak.
#include <fmt/core.h>

#include "analysis/memory/holdings.h"
#include "analysis/table/arrange.h"
#include "analysis/table/units.h"
#include "analysis/views/views.h"
#include "model/job/idle_intervals.h"

namespace wg::analysis {
namespace {

// Tensors from before the recording cannot be counted.
int64_t NullIfNone(int64_t count) { return count > 0 ? count : kNull; }

// Every row ends with its device, process and moment.
Table TensorTable(const Selection& selection, std::vector<Column> columns, decltype(ByLine) group,
                  const std::function<std::vector<Value>(const Holding&)>& cells_of) {
  constexpr size_t kMostNotes = 4;
  columns.insert(columns.end(), {{"device", Unit::kPlain, Priority::kDetail},
                                 {"process", Unit::kPlain, Priority::kDetail},
                                 {"time_ns", Unit::kTime, Priority::kDataOnly},
                                 {"killed", Unit::kPlain, Priority::kDataOnly}});
  Table table(std::move(columns));
  MemoryHistory history(selection.trace());
  const std::vector<int64_t> devices = DevicesOf(selection);
  for (const auto& [device, crisis] :
       history.Crises(selection.window(), MemoryHistory::KilledJobs::kAtTheEndIfGrowing)) {
    if (!IsChosen(devices, device)) continue;
    const size_t rows_before = table.size();
    for (const Holding& holding : group(history.sites(), crisis.blocks)) {
      if (!selection.PassesProcess(holding.site->process)) continue;
      std::vector<Value> row = cells_of(holding);
      row.insert(row.end(), {device, holding.site->process, crisis.time_ns, crisis.was_killed});
      table.Add(row);
    }
    if (table.size() == rows_before || table.notes.size() == kMostNotes) continue;
    table.notes.push_back(
        fmt::format("GPU {} is shown {}{} into the trace.", device,
                    crisis.failure                        ? "when its memory ran out, "
                    : crisis.was_killed                   ? "when the job was killed, "
                    : selection.window().length_ns() == 1 ? ""
                                                          : "at its peak, ",
                    FormatDuration(Elapsed(selection.origin_ns(),
                                           std::max(crisis.time_ns, selection.origin_ns())))));
  }
  std::ranges::move(NotesOn(history), std::back_inserter(table.notes));
  return Arrange(std::move(table), {"bytes"});
}

}  // namespace

Table TensorsView(const Selection& selection) {
  return TensorTable(
      selection,
      {{"where", Unit::kName, Priority::kEssential},
       {"file", Unit::kName, Priority::kDataOnly},
       {"line", Unit::kPlain, Priority::kDataOnly},
       {"bytes", Unit::kBytes, Priority::kEssential},
       {"count", Unit::kCount},
       {"kind"},
       {"operator", Unit::kName, Priority::kUnlessEmpty},
       {"module", Unit::kName, Priority::kDetail}},
      ByLine, [](const Holding& holding) -> std::vector<Value> {
        const BlockSite& site = *holding.site;
        return {site.where,           store::Text(site.file),     site.line,
                holding.bytes,        NullIfNone(holding.count),  WordsOf(holding.main_holder()),
                store::Text(site.op), store::Text(holding.module)};
      });
}

Table TensorsByModuleView(const Selection& selection) {
  return TensorTable(selection,
                     {{"module", Unit::kName, Priority::kEssential},
                      {"bytes", Unit::kBytes, Priority::kEssential},
                      {"count", Unit::kCount},
                      {"parameter_bytes", Unit::kBytes},
                      {"activation_bytes", Unit::kBytes}},
                     ByModule, [](const Holding& holding) -> std::vector<Value> {
                       return {store::Text(holding.module), holding.bytes,
                               NullIfNone(holding.count), holding.by_holder[Holder::kParameters],
                               holding.by_holder[Holder::kActivations]};
                     });
}

}  // namespace wg::analysis
