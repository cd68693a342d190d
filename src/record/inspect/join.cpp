#include "record/inspect/join.h"

#include <fmt/core.h>

#include <algorithm>

#include "record/inspect/comparison.h"
#include "record/inspect/variants.h"
#include "store/scan.h"

namespace wg::record {
namespace {

constexpr Problem kNothing{
    kWarning, "nothing_measured",
    "No kernel was inspected. The program may launch none through CUDA, or none that was chosen."};
constexpr Problem kNoTimeline{kInfo, "no_timeline",
                              "Counting instructions holds the program up, so CUDA's calls and "
                              "kernels are not timed. `warpglass trace` gives the times."};
constexpr Problem kSlowStart{
    kInfo, "sampling_start",
    "PC sampling takes up to a second to start. The timeline shows that as slow first launches."};
constexpr Problem kNoLines{
    kWarning, "no_line_info",
    "These kernels have no line information, so they are reported by instruction. Compile your "
    "own with -lineinfo (nvcc and NVRTC), which does not slow them; for Triton, unset "
    "TRITON_DISABLE_LINE_INFO."};

constexpr int64_t kFewestSamples = 200;
constexpr Problem kFewSamples{
    kWarning, "few_samples",
    "These kernels have under 200 samples, so their shares are rough. If the GPU works for less "
    "than a second, give --sample-cycles 4096 or less; else choose launches by number with "
    "--kernels, which are sampled that finely."};

void CopyTables(const store::Trace& trace, store::RowSink& sink) {
  store::ForEachTable([&]<class Row>(const Row&) {
    if (Row::kTable == store::TableId::diagnostics) return;
    store::Scan<Row>(trace, store::kAllColumns, [&](const Row& row) { sink.Add(row); });
  });
}

// A run that counts records no GPU work, and as a second run its processes are not the trace's.
void CopyDiagnostics(const PassResult& pass, bool counts, bool is_first, store::RowSink& sink) {
  for (store::DiagnosticRow row : pass.trace.Diagnostics()) {
    if (counts && row.code == "no_gpu_work") continue;
    if (is_first) {
      sink.Add(row);
    } else if (row.severity != kInfo) {
      sink.Add(store::DiagnosticRow{row.severity, row.code, row.count, row.message});
    }
  }
}

void ReportUnmatched(const InspectRequest& request, const PassResult& pass,
                     InspectionNotes& notes) {
  for (const wire::LaunchChoice& choice : request.choices) {
    if (!pass.Choose({.choices = {choice}}).empty()) continue;
    notes.Count({kWarning, "kernel_not_launched",
                 fmt::format("--kernels chose no launch of '{}'. Check the name and START against "
                             "the kernels view of a trace; * stands for any text.",
                             choice.pattern)});
  }
}

// The processes that measured that kernel. Two runs' processes are paired in this order.
std::vector<const ProcessHarvest*> Having(const PassResult* pass, const std::string& symbol) {
  std::vector<const ProcessHarvest*> processes;
  for (size_t i = 0; pass != nullptr && i < pass->processes.size(); ++i) {
    if (pass->processes[i].times.contains(symbol)) processes.push_back(&pass->processes[i]);
  }
  return processes;
}

}  // namespace

void JoinInspection(const InspectRequest& request, const std::string& folder,
                    const PassResult* sampled, const PassResult* counted, InspectionNotes& notes,
                    store::RowSink& sink) {
  const PassResult& first = sampled != nullptr ? *sampled : *counted;
  CopyTables(first.trace, sink);
  if (sampled != nullptr) CopyDiagnostics(*sampled, false, true, sink);
  if (counted != nullptr) CopyDiagnostics(*counted, true, sampled == nullptr, sink);
  notes.Count(sampled == nullptr ? kNoTimeline : kSlowStart);
  const std::vector<std::string> symbols = first.Choose(request);
  if (!first.processes.empty()) ReportUnmatched(request, first, notes);
  if (sampled != nullptr && counted != nullptr) CompareRuns(*sampled, *counted, symbols, notes);

  CodeLibrary library(folder, notes);
  std::vector<MeasuredKernel> kernels;
  for (const std::string& symbol : symbols) {
    const auto samplers = Having(sampled, symbol), counters = Having(counted, symbol);
    for (size_t i = 0; i < (sampled != nullptr ? samplers : counters).size(); ++i) {
      std::ranges::move(VariantsOf(symbol, sampled != nullptr ? samplers[i] : nullptr,
                                   i < counters.size() ? counters[i] : nullptr, library, notes),
                        std::back_inserter(kernels));
    }
  }
  std::set<const KernelCode*> codes;
  for (const MeasuredKernel& kernel : kernels) codes.insert(kernel.code);
  library.Disassemble(codes);

  SourceKeeper sources;
  std::map<int64_t, int64_t> numbers;  // By process.
  for (MeasuredKernel& kernel : kernels) {
    store::InspectionRow& row = kernel.inspection;
    row.code = ++numbers[row.process];
    row.mode = request.mode;
    if (sampled != nullptr) row.sample_interval_cycles = int64_t{1} << request.sample_interval_log2;
    if (sampled != nullptr && row.samples < kFewestSamples) notes.Count(kFewSamples);
    const bool has_lines = WriteKernelRows(kernel, library, sources, sink, notes);
    if (!has_lines && kernel.code->cubin != nullptr && library.LinesOf(*kernel.code) != nullptr) {
      notes.Count(kNoLines);
    }
  }
  if (request.with_source) sources.Write(request, sink, notes);
  if (kernels.empty()) notes.Count(kNothing);
  notes.WriteTo(sink);
}

}  // namespace wg::record
