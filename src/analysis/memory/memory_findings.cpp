#include "analysis/memory/memory_findings.h"

#include <algorithm>

#include "model/job/idle_intervals.h"
#include "store/scan.h"

namespace wg::analysis {
namespace {

// Less unused memory than this part of PyTorch's would only have put the failure off.
constexpr int64_t kFragmentedPart = 20;
// As for other processes and the GPU.
constexpr int64_t kOthersPart = 4;
// NVML's figure may be a little old, and the driver keeps some memory to itself.
constexpr int64_t kFreeMarginBytes = int64_t{256} << 20;

int64_t CountFailures(const Selection& selection) {
  int64_t count = 0;
  selection.Scan<store::FailureRow>(store::kAllColumns,
                                    [&](const auto& row) { count += row.outcome == "failed"; });
  return count;
}

// Libraries try large sizes and fall back, and some programs search for the largest batch.
bool WentOnAfter(const store::Trace& trace, const store::FailureRow& failure) {
  constexpr int64_t kCleanUpNs = 1'000'000'000;
  const auto succeeded = [](const store::RunRow& run) { return run.exit_code == 0; };
  bool went_on = std::ranges::all_of(store::ReadAll<store::RunRow>(trace), succeeded);
  store::ChunkReader reader(trace);
  for (const store::Chunk& chunk : trace.chunks(store::KernelRow::kTable)) {
    if (went_on || Elapsed(failure.end_ns, chunk.max_ns) < kCleanUpNs) continue;
    store::ScanChunk<store::KernelRow>(
        reader, chunk, store::Columns(&store::KernelRow::call_start_ns, &store::KernelRow::process),
        [&](const store::KernelRow& row) {
          went_on |= row.process == failure.process &&
                     Elapsed(failure.end_ns, row.call_start_ns) > kCleanUpNs;
        });
  }
  return went_on;
}

}  // namespace

bool RanOutOfMemory(const Selection& selection) { return CountFailures(selection) > 0; }

Retries::Retries(const Selection& selection) {
  selection.Scan<store::FailureRow>(store::kAllColumns, [&](const store::FailureRow& row) {
    if (row.outcome != "retried") return;
    ++count;
    AddTo(total_ns, Elapsed(row.start_ns, row.end_ns));
    if (row.start_ns >= last.start_ns) last = row;
  });
}

MemoryFindings::MemoryFindings(const Selection& selected, const Steps* steps)
    : selection(selected), history(selection.trace()), failures(CountFailures(selection)) {
  if (history.is_detailed() || failures > 0) ChooseCrisis();
  lines = ByLine(history.sites(), crisis.blocks);
  if (steps != nullptr) {
    leaks = FindLeaks(history, *steps, selection.window());
  } else if (!history.hides_tensors()) {
    Job job(selection.Without(kByAnything & ~kByProcess));
    leaks = FindLeaks(history, Steps(job), selection.window());
  }
  std::erase_if(leaks, [&](const Leak& leak) { return !selection.PassesProcess(leak.process); });
  if (!crisis.failure) return;
  went_on = WentOnAfter(selection.trace(), *crisis.failure);
  if (!went_on) std::erase_if(leaks, [&](const Leak& leak) { return WasLetGo(leak); });
  cause = FindCause();
}

void MemoryFindings::ChooseCrisis() {
  const std::vector<int64_t> devices = DevicesOf(selection);
  std::pair<int64_t, double> worst;
  for (auto& [number, each] :
       history.Crises(selection.window(), MemoryHistory::KilledJobs::kAtThePeak)) {
    const auto is_selected = [&](const LiveBlock& block) {
      return selection.PassesProcess(history.sites()[block.site].process);
    };
    if (each.failure && !selection.PassesProcess(each.failure->process)) each.failure.reset();
    if (!IsChosen(devices, number) ||
        (!each.failure && std::ranges::none_of(each.blocks, is_selected)))
      continue;
    const std::pair badness(
        each.failure ? -each.time_ns : -kNever,
        Ratio(each.balance.needed_bytes(), OrElse(history.CapacityOf(number), 1)));
    if (device != kNull && badness <= worst) continue;
    std::tie(device, crisis, worst) = std::tuple(number, std::move(each), badness);
  }
}

bool MemoryFindings::WasLetGo(const Leak& leak) const {
  int64_t held_bytes = 0;
  for (const Holding& holding : lines) {
    const auto is_it = [&](const Leak::Line& line) {
      return history.sites()[line.site].where == holding.site->where;
    };
    if (std::ranges::any_of(leak.lines, is_it)) held_bytes += holding.bytes;
  }
  return leak.device == device && held_bytes < leak.bytes / 10 * 9;
}

int64_t MemoryFindings::FreeBytes() const {
  const int64_t capacity_bytes = history.CapacityOf(device);
  if (capacity_bytes == kNull || !crisis.balance.is_complete) return kNull;
  return PossibleSize(capacity_bytes - crisis.balance.total_bytes());
}

MemoryCause MemoryFindings::FindCause() const {
  if (!history.is_detailed()) return MemoryCause::kUnknown;
  const Balance& balance = crisis.balance;
  const int64_t request_bytes = PossibleSize(crisis.failure->bytes), free_bytes = FreeBytes();
  int64_t leaked_bytes = 0;
  for (const Leak& leak : leaks) leaked_bytes += leak.device == device ? leak.bytes : 0;
  if (leaked_bytes > std::max(request_bytes, unused_bytes())) return MemoryCause::kLeak;
  const bool had_room = free_bytes >= request_bytes + kFreeMarginBytes;
  if (unused_bytes() + (had_room ? 0 : OrElse(free_bytes, 0)) >= request_bytes &&
      unused_bytes() > OrElse(balance.reserved_bytes, 0) / kFragmentedPart)
    return MemoryCause::kFragmentation;
  // Under a limit of its own, PyTorch fails without a call. An imported file has none in any case.
  if (crisis.failure->call.empty() && crisis.failure->stack != kNull) return MemoryCause::kLimit;
  if (had_room) return MemoryCause::kUnknown;
  if (balance[Holder::kOtherProcesses] >=
      std::max(request_bytes, balance.total_bytes() / kOthersPart))
    return MemoryCause::kOtherProcesses;
  return MemoryCause::kFull;
}

}  // namespace wg::analysis
