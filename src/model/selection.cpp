#include "model/selection.h"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>

#include "base/error.h"
#include "model/columns.h"
#include "model/name_pattern.h"
#include "model/null_times.h"
#include "model/ranges/backward_callers.h"
#include "model/ranges/range_index.h"
#include "store/scan.h"

namespace wg::model {
namespace {

using store::TableId;

// The tables before these say what there was; a row with no process or device concerns them all.
bool HoldsEvents(TableId table) { return table > TableId::unobserved; }
// With no end, such a row lasts to the end of the trace.
bool MayStayOpen(TableId table) { return table == TableId::api_calls || table == TableId::ranges; }

bool Lists(const std::vector<int64_t>& list, int64_t value) {
  return std::ranges::find(list, value) != list.end();
}

RangeIndex RangesMatching(const store::Trace& trace, const std::vector<std::string>& patterns) {
  std::vector<bool> names;
  for (const std::string& given : patterns) NamePattern::OfRanges(trace, given).Mark(trace, names);
  RangeIndex ranges(trace, [&](const HostRange& range) { return names[range.name]; });
  if (ranges.empty()) {
    throw Error(
        "{} has no range named '{}'.\n  Give the whole name, with * for any text. "
        "`warpglass report --view ranges` lists them.",
        trace.name(), patterns[0]);
  }
  return ranges;
}

// An event passes if one of these ranges holds it; or if none does, where `inside` is false.
struct RangeCondition {
  RangeIndex ranges;
  bool inside = true;
};

std::vector<RangeCondition> RangeConditions(const store::Trace& trace, const Filter& filter) {
  std::vector<RangeCondition> conditions;
  if (!filter.ranges.empty()) conditions.push_back({RangesMatching(trace, filter.ranges)});
  if (!filter.in_range.empty()) {
    conditions.push_back({RangeIndex(trace, [&](const HostRange& range) {
      return trace.text(range.name).view == filter.in_range;
    })});
  }
  if (filter.in_no_range) {
    conditions.push_back({RangeIndex(trace, [](const HostRange&) { return true; }), false});
  }
  return conditions;
}

std::vector<int64_t> ChosenProcesses(const store::Trace& trace, const Filter& filter) {
  const auto passes = [](const auto& list, int64_t value) {
    return list.empty() || Lists(list, value);
  };
  std::vector<int64_t> chosen;
  for (const auto& row : store::ReadAll<store::ProcessRow>(trace)) {
    if (passes(filter.processes, row.process) && passes(filter.pids, row.pid) &&
        passes(filter.ranks, row.rank)) {
      chosen.push_back(row.process);
    }
  }
  if (chosen.empty()) {
    throw Error("{} has no such process.\n  `warpglass report --view processes` lists them.",
                trace.name());
  }
  return chosen;
}

}  // namespace

TimeSpan Extent(const store::Trace& trace, bool of_all_rows) {
  TimeSpan extent;
  for (const store::TableSchema& table : store::Tables()) {
    if (!of_all_rows && table.id != TableId::runs && !HoldsEvents(table.id)) continue;
    for (const store::Chunk& chunk : trace.chunks(table.id)) {
      if (chunk.min_ns > chunk.max_ns) continue;
      extent.Include(chunk.min_ns);
      extent.Include(chunk.max_ns);
    }
  }
  return extent;
}

struct Selection::Resolved {
  // Views of GPU work do not need them.
  const BackwardCallers& Callers(const store::Trace& trace) const {
    const std::lock_guard lock(mutex);
    if (!callers) callers.emplace(trace);
    return *callers;
  }

  Filter filter;
  int64_t origin_ns = 0;
  std::vector<int64_t> processes;
  std::vector<NamePattern> kernels;
  std::vector<bool> kernel_names;  // By text id.
  std::vector<RangeCondition> ranges;
  Origins origins;
  mutable std::mutex mutex;
  mutable std::optional<BackwardCallers> callers;
  // Whether a chunk that ends before the window may have a row that lasts into it.
  mutable std::map<const store::Chunk*, bool> stays_open;
};

Selection::Selection(const store::Trace& trace, const Filter& filter)
    : trace_(&trace), kinds_(filter.kinds()) {
  auto resolved = std::make_shared<Resolved>();
  resolved->filter = filter;
  if (const TimeSpan extent = Extent(trace); !extent.empty()) resolved->origin_ns = extent.start_ns;
  if (Has(kByProcess)) resolved->processes = ChosenProcesses(trace, filter);
  for (const std::string& given : filter.kernels) {
    resolved->kernels.push_back(NamePattern::OfKernels(trace, given));
    resolved->kernels.back().Mark(trace, resolved->kernel_names);
  }
  if (Has(kByRange)) {
    resolved->ranges = RangeConditions(trace, filter);
    resolved->origins = Origins(trace);
  }
  resolved_ = std::move(resolved);
}

Selection Selection::Without(FilterKinds kinds) const {
  Selection wider = *this;
  wider.kinds_ &= ~kinds;
  return wider;
}

const Filter& Selection::filter() const { return resolved_->filter; }
int64_t Selection::origin_ns() const { return resolved_->origin_ns; }

TimeSpan Selection::window() const {
  const auto bound = [&](int64_t given_ns, int64_t otherwise_ns) {
    return Has(kByTime) && given_ns != kNull ? Clamped(WideSum{origin_ns()} + given_ns)
                                             : otherwise_ns;
  };
  return {bound(filter().from_ns, -kNever), bound(filter().to_ns, kNever)};
}

bool Selection::PassesKernelName(std::string_view name) const {
  return !Has(kByKernel) || std::ranges::any_of(resolved_->kernels, [&](const NamePattern& each) {
    return each.Matches(name);
  });
}

bool Selection::PassesProcess(int64_t process) const {
  return !Has(kByProcess) || std::ranges::count(resolved_->processes, process) > 0;
}

std::vector<const store::Chunk*> Selection::Chunks(TableId table) const {
  std::vector<const store::Chunk*> chunks;
  const bool is_work = ColumnsNamed(table, {"call_start_ns"}) != 0;
  if (Has(kByKernel) && is_work && table != TableId::kernels) return chunks;
  const TimeSpan wanted = window();
  store::ChunkReader reader(*trace_);
  const auto stays_open = [&](const store::Chunk& chunk) {
    if (!MayStayOpen(table)) return false;
    const std::lock_guard lock(resolved_->mutex);
    const auto [known, is_new] = resolved_->stays_open.try_emplace(&chunk, true);
    if (is_new) known->second = HasNullTimes(reader, chunk);
    return known->second;
  };
  for (const store::Chunk& chunk : trace_->chunks(table)) {
    const bool outside =
        chunk.min_ns >= wanted.end_ns || (chunk.max_ns < wanted.start_ns && !stays_open(chunk));
    if (!outside || !HoldsEvents(table)) chunks.push_back(&chunk);
  }
  return chunks;
}

void Selection::Load(store::ChunkReader& reader, const store::Chunk& chunk,
                     store::ColumnSet columns) const {
  if (kinds_ == 0) return reader.Load(chunk, columns);
  const TableId table = chunk.table;
  reader.Load(chunk, columns | ColumnsNamed(
                                   table, {"name", "call_start_ns", "start_ns", "time_ns", "end_ns",
                                           "device", "stream", "process", "thread", "origin"}));
  const auto column = [&](std::string_view name) { return Loaded(reader, table, name); };
  std::vector<uint32_t> rows(reader.size());
  std::iota(rows.begin(), rows.end(), 0);
  const auto keep = [&](auto passes) { std::erase_if(rows, std::not_fn(passes)); };
  const auto keep_listed = [&](std::span<const int64_t> values, const std::vector<int64_t>& list) {
    if (values.empty()) return;
    keep([&](uint32_t i) {
      return values[i] == kNull ? !HoldsEvents(table) : Lists(list, values[i]);
    });
  };

  const auto processes = column("process");
  if (Has(kByProcess)) keep_listed(processes, resolved_->processes);
  if (Has(kByDevice)) keep_listed(column("device"), filter().devices);
  if (Has(kByStream)) keep_listed(column("stream"), filter().streams);
  if (Has(kByKernel) && table == TableId::kernels) {
    keep([&, names = column("name")](uint32_t i) { return resolved_->kernel_names[names[i]]; });
  }

  const auto calls = column("call_start_ns"), ends = column("end_ns"), threads = column("thread");
  const auto starts = ends.empty() ? column("time_ns") : column("start_ns");
  if (Has(kByTime) && HoldsEvents(table) && !starts.empty()) {
    keep([&, wanted = window()](uint32_t i) {
      const int64_t start = OrElse(starts[i], calls.empty() ? kNull : calls[i]);
      const int64_t end =
          ends.empty() ? start : OrElse(ends[i], MayStayOpen(table) ? kNever : start);
      return start < wanted.end_ns && (start >= wanted.start_ns || end > wanted.start_ns);
    });
  }
  if (Has(kByRange) && !calls.empty()) {
    keep([&, origins = column("origin")](uint32_t i) {
      const auto at = resolved_->origins.Of({processes[i], threads[i], calls[i]}, origins[i]);
      return std::ranges::all_of(resolved_->ranges, [&](const RangeCondition& each) {
        const auto& [launch, capture] = at;
        return each.inside == (each.ranges.AnyOpenAt(launch) ||
                               (capture.time_ns != kNull && each.ranges.AnyOpenAt(capture)));
      });
    });
  } else if (Has(kByRange) && !starts.empty() && !threads.empty() && !processes.empty()) {
    const BackwardCallers& callers = resolved_->Callers(*trace_);
    keep([&](uint32_t i) {
      const int64_t caller = callers.Of(processes[i], threads[i], starts[i]);
      return std::ranges::all_of(resolved_->ranges, [&](const RangeCondition& each) {
        return each.inside == each.ranges.AnyOpenAt({processes[i], threads[i], starts[i], caller});
      });
    });
  }
  reader.Keep(rows);
}

}  // namespace wg::model
