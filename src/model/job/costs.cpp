#include "model/job/costs.h"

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

int64_t CountedCalls(const std::vector<store::CostRow>& costs) {
  int64_t calls = 0;
  for (const store::CostRow& row : costs) {
    if (row.name == "launches" || row.name == "OpenCL commands" || row.name == "other calls") {
      AddTo(calls, row.count);
    }
  }
  return calls;
}

// How many calls shared the cost of stacks and operators. The model may hold only some of them.
int64_t DetailedCalls(const std::vector<store::CostRow>& costs, const Process& process) {
  const auto first_from = [&](int64_t time_ns) {
    return std::ranges::lower_bound(process.calls, time_ns, {}, &ApiCall::start_ns);
  };
  int64_t calls = 0;
  for (const TimeSpan& window : process.cost.detail_windows) {
    calls += first_from(window.end_ns) - first_from(window.start_ns);
  }
  for (const store::CostRow& row : costs) {
    if (row.name == "stacks") calls = std::max(calls, row.count);
  }
  return calls;
}

bool IsDetail(const store::CostRow& row) {
  return row.name == "stacks" || row.name == "PyTorch operators";
}

void Spread(const store::CostRow& row, int64_t all_calls, int64_t detailed_calls,
            Process& process) {
  // No real cost comes near this, and sums of it cannot overflow.
  const int64_t total_ns = std::clamp<int64_t>(row.total_ns, 0, int64_t{1} << 50);
  const int64_t each_ns = total_ns / std::max<int64_t>(row.count, 1);
  ProfilerCosts& cost = process.cost;
  const std::string_view name = row.name.view;
  if (name == "start-up") {
    cost.start_up_ns = total_ns;
  } else if (name == "launches" || name == "OpenCL commands") {
    cost.launch_ns = each_ns;
    // CUPTI's time stamps lengthen GPU-bound steps by this for each kernel, on an H100.
    constexpr int64_t kStampNs = 600;
    if (name == "launches") cost.task_gap_ns = kStampNs;
  } else if (name == "graph nodes") {
    cost.graph_node_ns = each_ns;
  } else if (IsDetail(row)) {
    cost.detail_ns = std::min(cost.detail_ns + total_ns / std::max<int64_t>(detailed_calls, 1),
                              int64_t{1} << 50);
  } else if (name != "CUPTI set-up" && name != "waits for the recorder") {
    // The first has pauses, and the second falls on few calls.
    AddTo(cost.call_ns, total_ns / std::max<int64_t>(all_calls, 1));
  }
}

// By process: the start of its first call. It reads only as far as it must.
std::map<int64_t, int64_t> FirstCalls(const Selection& selection, size_t processes) {
  using store::CallRow;
  std::vector<const store::Chunk*> chunks = selection.Chunks(CallRow::kTable);
  std::ranges::sort(chunks, {}, &store::Chunk::min_ns);
  store::ChunkReader reader(selection.trace());
  std::map<int64_t, int64_t> first_ns;
  for (const store::Chunk* chunk : chunks) {
    const auto is_earlier = [&](const auto& entry) { return entry.second <= chunk->min_ns; };
    if (first_ns.size() >= processes && std::ranges::all_of(first_ns, is_earlier)) break;
    selection.ScanChunk<CallRow>(
        reader, *chunk, store::Columns(&CallRow::start_ns, &CallRow::process),
        [&](const CallRow& call) {
          if (call.start_ns == kNull) return;
          int64_t& known_ns = first_ns.try_emplace(call.process, call.start_ns).first->second;
          known_ns = std::min(known_ns, call.start_ns);
        });
  }
  return first_ns;
}

}  // namespace

std::map<int64_t, TimeSpans> DetailTimes(const Selection& selection) {
  std::map<int64_t, std::vector<TimeSpan>> windows;
  selection.Without(kByTime).Scan<store::DetailRow>(store::kAllColumns, [&](const auto& row) {
    const int64_t end_ns = OrElse(row.end_ns, store::kMaxTimeNs);
    if (Elapsed(row.start_ns, end_ns) > 0) windows[row.process].push_back({row.start_ns, end_ns});
  });
  std::map<int64_t, TimeSpans> times;
  for (auto& [process, spans] : windows) times.emplace(process, TimeSpans(std::move(spans)));
  return times;
}

int64_t DetailCostOfCall(const std::vector<store::CostRow>& costs) {
  int64_t total_ns = 0, calls = 0;
  for (const store::CostRow& row : costs) {
    if (IsDetail(row)) AddTo(total_ns, std::max<int64_t>(row.total_ns, 0));
    if (row.name == "stacks") calls = row.count;
  }
  return calls > 0 ? total_ns / calls : kNull;
}

void LoadCosts(const JobInfo& job, const Part& part, std::vector<Process>& processes) {
  const Selection& selection = job.selection;
  KeyMap<2, Thread*> threads;
  for (Process& process : processes) {
    for (Thread& thread : process.threads) threads[{process.number, thread.id}] = &thread;
  }
  part.Scan<store::OverheadRow>(selection, [&](const store::OverheadRow& row) {
    const auto thread = threads.find({row.process, row.thread});
    if (thread == threads.end()) return;
    if (const auto cause = CauseOfOverhead(row.name.view)) {
      thread->second->pauses.push_back({row.start_ns, row.end_ns, *cause});
    }
  });

  std::map<int64_t, TimeSpans> detail = DetailTimes(selection);
  for (Process& process : processes) {
    const auto costs = job.costs.find(process.number);
    if (costs == job.costs.end()) continue;
    // A filter leaves out calls, but not their cost.
    const int64_t calls = std::max(CountedCalls(costs->second), std::ssize(process.calls));
    process.cost.detail_windows = detail[process.number].all();
    const int64_t detailed_calls =
        process.cost.detail_windows.empty() ? calls : DetailedCalls(costs->second, process);
    for (const store::CostRow& row : costs->second) Spread(row, calls, detailed_calls, process);
    process.cost.start_up_ns = job.observed.OfStartUp(process.number, process.cost.start_up_ns);

    // The probe starts with the driver, just before the first call that it sees.
    if (process.calls.empty() || process.began_earlier ||
        selection.window().start_ns > selection.origin_ns()) {
      continue;
    }
    const ApiCall& first = process.calls.front();
    process.threads[first.thread].pauses.push_back(
        {first.start_ns - process.cost.start_up_ns, first.start_ns, Cause::kProfiler});
  }
  for (const auto& [key, thread] : threads) MakeDisjoint(thread->pauses);
}

int64_t ObservedCostNs(const Selection& selection, const ObservedTime& observed) {
  struct Payer {
    std::vector<store::CostRow> costs;
    int64_t observed_calls = 0;
    int64_t detailed_calls = 0;  // Of those, in a trace that samples stacks and operators.
    int64_t set_up_ns = 0;
  };
  std::map<int64_t, Payer> payers;
  selection.Scan<store::CostRow>(store::kAllColumns, [&](const store::CostRow& row) {
    payers[row.process].costs.push_back(row);
  });
  if (payers.empty()) return kNull;
  const TimeSpan run = Extent(selection.trace()), window = selection.window();
  const auto seen_ns = [&](int64_t process, TimeSpan span) {
    const TimeSpan part = span.ClippedTo(window);
    return OrElse(part.length_ns(), 0) - observed.MissedIn(process).Within(part);
  };
  std::map<int64_t, int64_t> starts_ns;
  selection.Scan<store::ProcessRow>(store::kAllColumns, [&](const store::ProcessRow& row) {
    if (row.start_ns != kNull) starts_ns[row.process] = row.start_ns;
  });
  // The probe starts just before the first call, but a trace with gaps may lack that call.
  std::map<int64_t, int64_t> first_calls_ns;
  if (observed.complete()) first_calls_ns = FirstCalls(selection.Without(kByTime), payers.size());
  std::map<int64_t, TimeSpans> detail = DetailTimes(selection);
  using store::CallRow;
  selection.Scan<CallRow>(store::Columns(&CallRow::start_ns, &CallRow::process, &CallRow::depth),
                          [&](const CallRow& call) {
                            if (call.start_ns < window.start_ns || call.depth > 0) return;
                            const TimeSpan start{call.start_ns, call.start_ns + 1};
                            if (observed.MissedIn(call.process).Within(start) > 0) return;
                            ++payers[call.process].observed_calls;
                            payers[call.process].detailed_calls +=
                                detail[call.process].Within(start);
                          });
  Part().Scan<store::OverheadRow>(selection, [&](const store::OverheadRow& row) {
    if (CauseOfOverhead(row.name.view) != Cause::kProfiler) return;
    AddTo(payers[row.process].set_up_ns, seen_ns(row.process, {row.start_ns, row.end_ns}));
  });

  int64_t all_ns = 0;
  for (const auto& [process, payer] : payers) {
    int64_t cost_ns = 0, detail_ns = 0;
    const int64_t calls = CountedCalls(payer.costs);
    for (const store::CostRow& row : payer.costs) {
      const int64_t total_ns = std::max<int64_t>(row.total_ns, 0);
      if (row.name == "start-up") {
        int64_t start_ns = starts_ns.try_emplace(process, run.start_ns).first->second;
        if (const auto call = first_calls_ns.find(process); call != first_calls_ns.end()) {
          start_ns = std::max(start_ns, Clamped(WideSum{call->second} - total_ns));
        }
        AddTo(cost_ns, seen_ns(process, {start_ns, Clamped(WideSum{start_ns} + total_ns)}));
      } else if (row.name == "CUPTI set-up") {
        AddTo(cost_ns, std::min(total_ns, payer.set_up_ns));
      } else if (IsDetail(row) && !detail[process].empty()) {
        AddTo(detail_ns, total_ns);
      } else {
        AddTo(cost_ns, calls <= payer.observed_calls
                           ? total_ns
                           : Clamped(WideSum{total_ns} * payer.observed_calls / calls));
      }
    }
    const int64_t each_ns = OrElse(DetailCostOfCall(payer.costs), 0);
    AddTo(cost_ns, std::min(detail_ns, Clamped(WideSum{each_ns} * payer.detailed_calls)));
    // A call's share is a mean, which a short span may not have room for.
    AddTo(all_ns, std::min(cost_ns, seen_ns(process, run)));
  }
  return all_ns;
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
