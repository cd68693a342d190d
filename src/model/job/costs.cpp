// What the trace says of the profiler's own cost, in the form that the replay takes out.
#include <algorithm>
#include <optional>
#include <tuple>

#include "model/job/build.h"

namespace wg::model {
namespace {

// By the names that CUPTI's kinds have here and in other tools' traces.
std::optional<Cause> CauseOfOverhead(std::string_view name) {
  if (Matches("*uffer *ull*", name) || Matches("*nknown*", name)) return std::nullopt;
  for (const char* pattern : {"*oading*", "*JIT*", "*ompil*", "dlopen(libcuda*"}) {
    if (Matches(pattern, name)) return Cause::kModuleLoad;
  }
  return Cause::kProfiler;
}

// Where pauses overlap, the profiler's counts: it works inside the driver's loading.
void MakeDisjoint(std::vector<Pause>& pauses) {
  std::vector<std::tuple<int64_t, bool, int>> changes;
  for (const Pause& pause : pauses) {
    changes.emplace_back(pause.start_ns, pause.cause == Cause::kProfiler, 1);
    changes.emplace_back(pause.end_ns, pause.cause == Cause::kProfiler, -1);
  }
  std::ranges::sort(changes);
  pauses.clear();
  int64_t open = 0, of_profiler = 0, since_ns = 0;
  for (const auto& [time_ns, is_profiler, change] : changes) {
    if (open > 0 && time_ns > since_ns) {
      pauses.push_back(
          {since_ns, time_ns, of_profiler > 0 ? Cause::kProfiler : Cause::kModuleLoad});
    }
    since_ns = time_ns;
    open += change;
    if (is_profiler) of_profiler += change;
  }
}

void Spread(const store::CostRow& row, int64_t all_calls, Process& process) {
  // No real cost comes near this, and sums of it cannot overflow.
  const int64_t total_ns = std::clamp<int64_t>(row.total_ns, 0, int64_t{1} << 50);
  const int64_t each_ns = total_ns / std::max<int64_t>(row.count, 1);
  ProfilerCosts& cost = process.cost;
  const std::string_view name = row.name.view;
  if (name == "start-up") {
    cost.start_up_ns = total_ns;
  } else if (name == "launches" || name == "OpenCL commands") {
    cost.launch_ns = each_ns;
  } else if (name == "graph nodes") {
    cost.graph_node_ns = each_ns;
  } else if (name != "CUPTI set-up" && name != "waits for the recorder") {
    // The first has pauses, and the second falls on few calls.
    AddTo(cost.call_ns, total_ns / std::max<int64_t>(all_calls, 1));
  }
}

}  // namespace

void LoadCosts(const Selection& selection, std::vector<Process>& processes) {
  KeyMap<1, Process*> by_number;
  KeyMap<2, Thread*> threads;
  for (Process& process : processes) {
    by_number[{process.number}] = &process;
    for (Thread& thread : process.threads) threads[{process.number, thread.id}] = &thread;
  }
  selection.Scan<store::OverheadRow>(store::kAllColumns, [&](const store::OverheadRow& row) {
    const auto thread = threads.find({row.process, row.thread});
    if (thread == threads.end() || Elapsed(row.start_ns, row.end_ns) == kNull) return;
    if (const auto cause = CauseOfOverhead(row.name.view)) {
      thread->second->pauses.push_back({row.start_ns, row.end_ns, *cause});
    }
  });

  // A filter leaves out calls, but not their cost.
  std::vector<store::CostRow> costs;
  KeyMap<1, int64_t> calls;
  selection.Scan<store::CostRow>(store::kAllColumns, [&](const store::CostRow& row) {
    costs.push_back(row);
    if (row.name == "launches" || row.name == "OpenCL commands" || row.name == "other calls") {
      AddTo(calls[{row.process}], row.count);
    }
  });
  for (const store::CostRow& row : costs) {
    const auto process = by_number.find({row.process});
    if (process == by_number.end()) continue;
    Spread(row, std::max(calls[{row.process}], std::ssize(process->second->calls)),
           *process->second);
  }
  for (Process& process : processes) {
    // The probe starts with the driver, just before the first call that it sees.
    if (process.calls.empty() || selection.window().start_ns > selection.origin_ns()) continue;
    const ApiCall& first = process.calls.front();
    process.threads[first.thread].pauses.push_back(
        {first.start_ns - process.cost.start_up_ns, first.start_ns, Cause::kProfiler});
  }
  for (const auto& [key, thread] : threads) MakeDisjoint(thread->pauses);
}

void FindCallOverheads(Process& process) {
  if (std::ranges::all_of(process.threads, [](auto& thread) { return thread.pauses.empty(); }))
    return;
  std::vector<size_t> cursors(process.threads.size());
  for (uint32_t index = 0; index < process.calls.size(); ++index) {
    const ApiCall& call = process.calls[index];
    const std::vector<Pause>& pauses = process.threads[call.thread].pauses;
    size_t& next = cursors[call.thread];
    if (next == pauses.size()) continue;
    const TimeSpan gap{call.start_ns - process.GapBefore(call), call.start_ns};
    while (next < pauses.size() && pauses[next].end_ns <= gap.start_ns) ++next;
    const int64_t awake_ns = call.wait == kNone ? call.start_ns : process.waits[call.wait].until_ns;
    CallOverhead overhead{index, 0, 0};
    for (size_t i = next; i < pauses.size() && pauses[i].start_ns < call.end_ns; ++i) {
      if (pauses[i].cause != Cause::kProfiler) continue;
      overhead.gap_ns += Overlap(pauses[i], gap);
      overhead.own_ns += Overlap(pauses[i], {std::max(call.start_ns, awake_ns), call.end_ns});
    }
    if (overhead.gap_ns > 0 || overhead.own_ns > 0) process.overheads.push_back(overhead);
  }
}

}  // namespace wg::model
