#include "analysis/views/views.h"

#include <algorithm>

#include "analysis/totals/diagnostics.h"
#include "base/error.h"

namespace wg::analysis {
namespace {

constexpr FilterKinds kOnHost = kByTime | kByProcess | kByRange;
constexpr FilterKinds kOnDevice = kByTime | kByProcess | kByDevice;
constexpr FilterKinds kOfCode = kByProcess | kByKernel;

// clang-format off
constexpr View kViews[] = {
  {"kernels", KernelsView, kByAnything, "kernel: calls, total, mean, median and spread"},
  {"launches", LaunchesView, kByAnything, "launch: times, grid, block, occupancy"},
  {"api", ApiView, kOnHost, "runtime, driver or OpenCL function"},
  {"copies", CopiesView, kByAnything & ~kByKernel, "kind of copy, with its bandwidth"},
  {"memory", MemoryView, kOnDevice, "kind of memory: allocations, peak, not freed"},
  {"migrations", MigrationsView, kOnDevice, "kind of unified-memory migration or fault"},
  {"devices", DevicesView, kByAnything, "device: work and busy time"},
  {"streams", StreamsView, kByAnything, "stream: work and busy time"},
  {"processes", ProcessesView, kByAnything, "process: rank, work and ending"},
  {"ranges", RangesView, kByAnything, "named range: host time and GPU time"},
  {"kernels-by-range", KernelsByRangeView, kByAnything, "kernel within a range"},
  {"stacks", StacksView, kByAnything, "host call path: the GPU time that it launched"},
  {"cpu", CpuView, kOnHost, "host call path of a thread: time running or blocked"},
  {"marks", MarksView, kOnHost, "named instant"},
  {"latency", LatencyView, kByAnything, "kernel: the time from its launch to its start"},
  {"queues", QueuesView, kByAnything, "stream: how much work waited in it"},
  {"overlap", OverlapView, kByAnything, "device: communication and copies behind compute"},
  {"idle", IdleView, kOnDevice, "cause and place of a device's idle time"},
  {"gaps", GapsView, kOnDevice, "idle interval, with its cause and place"},
  {"steps", StepsView, kByTime | kByProcess, "step of the program's loop; why it was slow"},
  {"samples", SamplesView, kOnDevice, "sampled series, such as power or CPU use"},
  {"counters", CountersView, kByAnything, "hardware counter of a kernel"},
  {"counters-by-range", CountersByRangeView, kByAnything, "hardware counter of a named range"},
  {"roofline", RooflineView, kByAnything, "kernel: what bounds it, by its counters"},
  {"inspections", InspectionsView, kOfCode, "inspected kernel: cycles, instructions, top line"},
  {"lines", LinesView, kOfCode, "source line of an inspected kernel, by cost"},
  {"source", SourceView, kOfCode, "such line in order, with its text"},
  {"blocks", BlocksView, kOfCode, "basic block: cycles, executions, divergence"},
  {"instructions", InstructionsView, kOfCode, "machine instruction: waits, sectors, conflicts"},
  {"instruction-mix", InstructionMixView, kOfCode, "kind of instruction in an inspected kernel"},
  {"stalls", StallsView, kOfCode, "reason for which its warps waited"},
  {"diagnostics", DiagnosticsView, kByProcess, "thing that was dropped, refused or corrected"},
};
// clang-format on

}  // namespace

void View::CheckApplies(const Filter& filter) const {
  if (const FilterKinds useless = filter.kinds() & ~filters; useless != 0) {
    throw UsageError("the {} view cannot be filtered by {}.\n  It can by {}.", name,
                     Describe(useless), Describe(filters));
  }
}

Table View::Of(const Selection& selection) const {
  Table table = make(selection);
  table.origin_ns = selection.origin_ns();
  if (selection.kinds() != 0) {
    bool empty = true;
    table.ForEachRow([&](Row) { return empty = false; });
    if (empty) table.notes.emplace_back("nothing passes the filter.");
  }
  if (make != DiagnosticsView) {
    std::ranges::copy(DiagnosticsOf(selection).Warnings(), std::back_inserter(table.notes));
  }
  return table;
}

std::span<const View> Views() { return kViews; }

const View& FindView(std::string_view name) {
  std::string known;
  for (const View& view : kViews) {
    if (view.name == name) return view;
    known.append(known.empty() ? "" : ", ").append(view.name);
  }
  throw UsageError("there is no view '{}'.\n  Besides the summary there are {}.", name, known);
}

}  // namespace wg::analysis
