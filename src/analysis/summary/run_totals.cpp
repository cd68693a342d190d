#include "analysis/summary/run_totals.h"

#include "analysis/totals/diagnostics.h"
#include "base/parallel.h"
#include "model/capture_windows.h"
#include "model/columns.h"
#include "model/job/costs.h"

namespace wg::analysis {
namespace {

using store::TableId;

constexpr size_t kMostListed = 4096;
// How many busy intervals each device remembers, so that late rows still merge exactly. A row can
// be late by one flush of the probe's buffers: some tens of thousands of kernels at most.
constexpr size_t kBusyIntervals = 1 << 17;

template <class Row>
const Row& As(const void* row) {
  return *static_cast<const Row*>(row);
}

std::string Copy(const store::Text& text) { return std::string(text.view); }

template <class Row>
void Feed(const Selection& selection, store::ColumnSet columns, RunTotals& totals) {
  selection.Scan<Row>(columns, [&](const Row& row) { totals.Add(row); });
}

}  // namespace

template <class Row>
const Row& RunTotals::TakeWork(const void* row) {
  const Row& work = As<Row>(row);
  auto device = devices.find({work.device});
  if (device == devices.end()) {
    device = devices.emplace(Key<1>{work.device}, Activity{IntervalUnion(kBusyIntervals)}).first;
  }
  int64_t count = 1;
  if constexpr (requires { work.batched; }) count = CopiesIn(work.batched);
  bool on_host = false;
  if constexpr (requires { work.direction; }) on_host = IsHostCopy(work.direction.view);
  if (on_host) {
    device->second.copies += count;
  } else {
    device->second.Add(Row::kTable, work.start_ns, work.end_ns, count);
  }
  extent.Include(work.start_ns);
  extent.Include(work.end_ns);
  return work;
}

void RunTotals::Write(TableId table, const void* row, store::Revision revision) {
  if (revision.open) return;
  switch (table) {
    case TableId::api_calls: return Take(As<store::CallRow>(row));
    case TableId::kernels: return kernels.Add(TakeWork<store::KernelRow>(row));
    case TableId::copies: return Take(TakeWork<store::CopyRow>(row));
    case TableId::memsets: return void(TakeWork<store::MemsetRow>(row));
    case TableId::graphs: return void(TakeWork<store::GraphRow>(row));
    case TableId::ranges: return void(++ranges);
    case TableId::collectives: return void(has_collectives = true);
    case TableId::failed_allocations:
      return void(ran_out_of_memory |= As<store::FailureRow>(row).outcome == "failed");
    case TableId::windows: return Take(As<store::WindowRow>(row));
    case TableId::unobserved: return Take(As<store::UnobservedRow>(row));
    case TableId::samples: return sampled_counters.Add(As<store::SampleRow>(row));
    case TableId::counters: return void(++exact_counters);
    case TableId::runs: return Take(As<store::RunRow>(row));
    case TableId::costs: return Take(As<store::CostRow>(row));
    case TableId::diagnostics: return diagnostics.Add(As<store::DiagnosticRow>(row));
    case TableId::processes: {
      const auto& process = As<store::ProcessRow>(row);
      processes[process.process] = {process.pid, process.rank, process.end_ns, Copy(process.name),
                                    process.ending == "abrupt"};
      return;
    }
    case TableId::threads: {
      const auto& thread = As<store::ThreadRow>(row);
      if (thread_names.size() < kMostListed) {
        thread_names[{thread.process, thread.thread}] = thread.name.view;
      }
      return;
    }
    case TableId::devices: {
      const auto& device = As<store::DeviceRow>(row);
      device_names[device.device] = device.name.view;
      return;
    }
    default: return;
  }
}

void RunTotals::Take(const store::RunRow& row) {
  runs.push_back({Copy(row.name), Copy(row.command), Copy(row.host), Copy(row.source),
                  row.exit_code, row.signal, row.end_ns != kNull});
  extent.Include(row.start_ns);
  extent.Include(row.end_ns);
}

void RunTotals::Take(const store::WindowRow& row) {
  if (row.process != kNull && windows_are_of_all) return;
  if (row.process == kNull && !std::exchange(windows_are_of_all, true)) {
    windows = 0;
    captured = IntervalUnion(1 << 12);
  }
  has_window_rows_ = true;
  windows += row.end_ns != row.start_ns;
  if (Elapsed(row.start_ns, row.end_ns) != kNull) captured.Add(row.start_ns, row.end_ns);
}

void RunTotals::Take(const store::UnobservedRow& row) {
  has_unobserved_rows = true;
  if (Elapsed(row.start_ns, row.end_ns) != kNull) unobserved.Add(row.start_ns, row.end_ns);
}

void RunTotals::Take(const store::CostRow& row) {
  Cost& cost = costs[Copy(row.name)];
  AddTo(cost.count, row.count);
  AddTo(cost.total_ns, row.total_ns);
  if (cost.method.empty()) cost.method = row.method.view;
  if (row.process != kNull && row.total_ns > 0) paying_processes.insert(row.process);
}

void RunTotals::Take(const store::CallRow& row) {
  ++calls;
  extent.Include(row.start_ns);
  if (row.end_ns != kNull) return;
  if (unfinished_calls.size() < kMostListed) {
    unfinished_calls.push_back({Copy(row.name), row.process, row.thread, row.start_ns});
  } else {
    ++unlisted_calls;
  }
}

void RunTotals::Take(const store::CopyRow& row) {
  const std::string_view direction = row.direction.empty() ? "other" : row.direction.view;
  auto found = copies.find(direction);
  if (found == copies.end()) found = copies.emplace(direction, Transfer()).first;
  found->second.Add(row.bytes, Elapsed(row.start_ns, row.end_ns), CopiesIn(row.batched));
}

bool RunTotals::may_be_partly_observed() const {
  return has_window_rows_ || has_unobserved_rows ||
         std::ranges::any_of(devices, [](const auto& device) { return device.second.untimed > 0; });
}

void RunTotals::Measure(const Selection& selection) {
  const ObservedTime observed(selection);
  devices = ActivityByDevice(selection, observed);
  unobserved_ns = MeanUnobservedNs(devices);
  if (unobserved_ns > 0 || (selection.kinds() & kByTime) != 0) {
    observed_cost_ns =
        ObservedCostNs(selection.Without(kByAnything & ~(kByTime | kByProcess)), observed);
  }
}

RunTotals TotalsOf(const Selection& selection) {
  // A file's order may be far from that of time, as when ranks were merged.
  RunTotals measured;
  auto measuring = Async([&] { measured.Measure(selection); });

  RunTotals totals;
  store::ForEachTable([&]<class Row>(const Row&) {
    if constexpr (Row::kTable <= TableId::unobserved && Row::kTable != TableId::clocks) {
      Feed<Row>(selection, store::kAllColumns, totals);
    }
  });
  const auto columns = [](TableId table) {
    return ColumnsNamed(table, {"name", "call_start_ns", "start_ns", "end_ns", "untimed", "bytes",
                                "direction", "batched", "waited_ns"});
  };
  selection.Scan<store::KernelRow>(columns(TableId::kernels),
                                   [&](const store::KernelRow& row) { totals.kernels.Add(row); });
  Feed<store::CopyRow>(selection, columns(TableId::copies), totals);
  Feed<store::CallRow>(
      selection,
      columns(TableId::api_calls) | ColumnsNamed(TableId::api_calls, {"process", "thread"}),
      totals);
  Feed<store::RangeRow>(selection, 0, totals);

  Feed<store::CounterRow>(selection, 0, totals);
  totals.sampled_counters = DeviceCountersOf(selection);
  totals.diagnostics = DiagnosticsOf(selection);
  totals.extent = Extent(selection.trace());
  totals.window = selection.window();
  // The files of several hosts each have the same windows.
  if (const model::CaptureWindows windows(selection.trace());
      windows.cut_anywhere() && !totals.is_of_span())
    totals.windows = windows.count();
  totals.has_unread_work = HasDiagnostic(selection.trace(), "unread_work");
  totals.is_filtered = selection.kinds() != 0;
  measuring.get();
  totals.devices = std::move(measured.devices);
  totals.unobserved_ns = measured.unobserved_ns;
  totals.observed_cost_ns = measured.observed_cost_ns;
  return totals;
}

}  // namespace wg::analysis
