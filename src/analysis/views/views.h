// Each view is a function from a trace, perhaps filtered, to a table. docs/views.md describes them.
// A table may read the trace only when its own rows are read, so the trace must outlive it.
#pragma once

#include <span>
#include <string_view>

#include "analysis/table/table.h"
#include "model/selection.h"

namespace wg::analysis {

Table KernelsView(const Selection& selection);
Table LaunchesView(const Selection& selection);
Table ApiView(const Selection& selection);
Table CopiesView(const Selection& selection);
Table MemoryView(const Selection& selection);
Table MigrationsView(const Selection& selection);
Table DevicesView(const Selection& selection);
Table StreamsView(const Selection& selection);
Table ProcessesView(const Selection& selection);
Table RangesView(const Selection& selection);
Table KernelsByRangeView(const Selection& selection);
Table StacksView(const Selection& selection);
Table CpuView(const Selection& selection);
Table MarksView(const Selection& selection);
Table LatencyView(const Selection& selection);
Table QueuesView(const Selection& selection);
Table OverlapView(const Selection& selection);
Table IdleView(const Selection& selection);
Table GapsView(const Selection& selection);
Table StepsView(const Selection& selection);
Table SamplesView(const Selection& selection);
Table CountersView(const Selection& selection);
Table CountersByRangeView(const Selection& selection);
Table RooflineView(const Selection& selection);
Table InspectionsView(const Selection& selection);
Table LinesView(const Selection& selection);
Table BlocksView(const Selection& selection);
Table InstructionsView(const Selection& selection);
Table InstructionMixView(const Selection& selection);
Table StallsView(const Selection& selection);
Table SourceView(const Selection& selection);
Table DiagnosticsView(const Selection& selection);

struct View {
  std::string_view name;
  Table (*make)(const Selection&);
  FilterKinds filters;  // Those that mean something for its rows.
  std::string_view rows;

  // Throws a UsageError if a part of `filter` would have no effect.
  void CheckApplies(const Filter& filter) const;
  // The table, with its origin and with notes on what the trace is known to lack.
  Table Of(const Selection& selection) const;
};

std::span<const View> Views();
// Throws a UsageError that lists the views.
const View& FindView(std::string_view name);

}  // namespace wg::analysis
