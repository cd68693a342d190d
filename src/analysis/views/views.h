// Each view is a function from a trace, perhaps filtered, to a table. docs/views.md describes them.
// A table may read the trace only when its own rows are read, so the trace must outlive it.
#pragma once

#include <span>
#include <string_view>

#include "analysis/table/table.h"
#include "model/selection.h"

namespace wg::analysis {

// A view's name, its function, the filters that mean something for it, and what it has a row for.
// A line here is all that the terminal, the dashboard's API, the exported page and SQL need.
// clang-format off
#define WG_VIEWS(X) \
  X("kernels", KernelsView, kByAnything, "kernel: calls, total, mean, median and spread") \
  X("launches", LaunchesView, kByAnything, "launch: times, grid, block, occupancy") \
  X("variants", VariantsView, kByKernel, "configuration that an autotuner tried") \
  X("api", ApiView, kOnHost, "runtime, driver or OpenCL function") \
  X("copies", CopiesView, kByAnything & ~kByKernel, "kind of copy, with its bandwidth") \
  X("memory", MemoryView, kOnDevice, "kind of memory: allocations, peak, not freed") \
  X("ledger", LedgerView, kByTime | kByDevice, "moment of a GPU: all its memory, part by part") \
  X("tensors", TensorsView, kOnDevice, "line: what it held as memory ran out, or at the peak") \
  X("tensors-by-module", TensorsByModuleView, kOnDevice, "nn.Module: the same") \
  X("migrations", MigrationsView, kOnDevice, "kind of unified-memory migration or fault") \
  X("devices", DevicesView, kByAnything, "device: work and busy time") \
  X("streams", StreamsView, kByAnything, "stream: work and busy time") \
  X("processes", ProcessesView, kByAnything, "process: rank, work and ending") \
  X("ranges", RangesView, kByAnything, "named range: host time and GPU time") \
  X("kernels-by-range", KernelsByRangeView, kByAnything, "kernel within a range") \
  X("stacks", StacksView, kByAnything, "host call path: the GPU time that it launched") \
  X("stacks-by-function", StacksByFunctionView, kByAnything, "function: GPU time launched in it") \
  X("stacks-tree", StacksTreeView, kByAnything, "function below its caller: the same") \
  X("cpu", CpuView, kOnHost, "host call path of a thread: time running or blocked") \
  X("cpu-by-function", CpuByFunctionView, kOnHost, "function of a thread: time in it and below") \
  X("cpu-tree", CpuTreeView, kOnHost, "function below its caller: the same") \
  X("operators", OperatorsView, kOfCalls, "operator and shapes: GPU time, FLOPs, bytes") \
  X("modules", ModulesView, kOfCalls, "nn.Module or JAX scope: forward and backward") \
  X("marks", MarksView, kOnHost, "named instant") \
  X("latency", LatencyView, kByAnything, "kernel: the time from its launch to its start") \
  X("queues", QueuesView, kByAnything, "stream: how much work waited in it") \
  X("overlap", OverlapView, kByAnything, "device: communication and copies behind compute") \
  X("collectives", CollectivesView, kOnDevice, "collective and size: waiting, transfer, bandwidth") \
  X("collective-calls", CollectiveCallsView, kOnDevice, "rank's part in a collective, and its wait") \
  X("ranks", RanksView, kOnDevice, "rank: computing, waiting, and making others wait") \
  X("rank-steps", RankStepsView, kByTime | kByProcess, "rank and step: the same") \
  X("idle", IdleView, kOnDevice, "cause and place of a device's idle time") \
  X("gaps", GapsView, kOnDevice, "idle interval, with its cause and place") \
  X("steps", StepsView, kByTime | kByProcess, "step of the program's loop; why it was slow") \
  X("samples", SamplesView, kOnDevice, "sampled series, such as power or CPU use") \
  X("counters", CountersView, kByAnything, "hardware counter of a kernel") \
  X("counters-by-range", CountersByRangeView, kByAnything, "hardware counter of a named range") \
  X("roofline", RooflineView, kByAnything, "kernel: what bounds it, by its counters") \
  X("inspections", InspectionsView, kOfCode, "inspected kernel: cycles, instructions, top line") \
  X("lines", LinesView, kOfCode, "source line of an inspected kernel, by cost") \
  X("source", SourceView, kOfCode, "such line in order, with its text") \
  X("blocks", BlocksView, kOfCode, "basic block: cycles, executions, divergence") \
  X("instructions", InstructionsView, kOfCode, "machine instruction: waits, sectors, conflicts") \
  X("instruction-mix", InstructionMixView, kOfCode, "kind of instruction in an inspected kernel") \
  X("stalls", StallsView, kOfCode, "reason for which its warps waited") \
  X("diagnostics", DiagnosticsView, kByProcess, "thing that was dropped, refused or corrected")
// clang-format on

#define WG_DECLARE_VIEW(name, make, filters, rows) Table make(const Selection& selection);
WG_VIEWS(WG_DECLARE_VIEW)
#undef WG_DECLARE_VIEW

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
