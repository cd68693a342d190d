#include "import/merge/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <vector>

#include "base/text.h"
#include "import/merge/cycles.h"
#include "import/merge/in_turns.h"
#include "import/merge/time_axis.h"
#include "store/scan.h"

namespace wg::import {
namespace {

using store::CellKind;
using store::kNull;

// New numbers for the processes or the devices of all traces.
class Numbering {
 public:
  // Gives `number` of `trace` the lowest free number, unless it has one.
  int64_t Of(size_t trace, int64_t number) {
    const auto [entry, is_new] = numbers_.try_emplace({trace, number});
    if (is_new) {
      while (!taken_.insert(next_).second) ++next_;
      entry->second = next_;
    }
    return entry->second;
  }
  void KeepIfFree(size_t trace, int64_t number) {
    if (!numbers_.contains({trace, number}) && taken_.insert(number).second) {
      Set(trace, number, number);
    }
  }
  void Set(size_t trace, int64_t number, int64_t to) { numbers_[{trace, number}] = to; }

 private:
  std::map<std::pair<size_t, int64_t>, int64_t> numbers_;
  std::set<int64_t> taken_;
  int64_t next_ = 0;
};

// Only a large trace is read a stretch at a time. A smaller one is analysed faster if each rank's
// rows lie together. Each open trace holds a decoded chunk.
size_t HowManyToReadTogether(std::span<const store::Trace> traces) {
  constexpr uint64_t kFewestRows = 10'000'000;
  constexpr size_t kMostOpen = 32;
  uint64_t rows = 0;
  for (const store::Trace& trace : traces) {
    for (const store::TableSchema& table : store::Tables()) rows += trace.RowCount(table.id);
  }
  return rows < kFewestRows ? 1 : kMostOpen;
}

class Merger {
 public:
  Merger(std::span<const store::Trace> traces, store::RowSink& sink)
      : traces_(traces),
        sink_(sink),
        shifts_ns_(AlignTimeAxes(traces, sink)),
        cycles_(FindCycles(traces, shifts_ns_)) {}

  void Merge() {
    NumberProcesses();
    NumberDevices();
    store::ForEachTable([&]<class Row>(const Row&) {
      if (Row::kTable == store::TableId::diagnostics) return;
      CopyTable<Row>();
    });
    for (const size_t trace : by_rank_) CopyDiagnostics(trace);
    AddWindowsOfCycles();
    AddWindowsOfFiles();
  }

 private:
  void NumberProcesses() {
    constexpr int64_t kNoRank = std::numeric_limits<int64_t>::max();
    std::vector<std::tuple<int64_t, size_t, int64_t, int64_t>> processes;
    std::vector<int64_t> lowest_ranks(traces_.size(), kNoRank);
    for (size_t trace = 0; trace < traces_.size(); ++trace) {
      for (const auto& process : store::ReadAll<store::ProcessRow>(traces_[trace])) {
        const int64_t rank = process.rank == kNull ? kNoRank : process.rank;
        processes.emplace_back(rank, trace, process.process, process.pid);
        lowest_ranks[trace] = std::min(lowest_ranks[trace], rank);
      }
    }
    std::ranges::sort(processes);
    std::map<std::pair<size_t, int64_t>, int64_t> by_first_cycle_and_pid;
    for (const auto& [rank, trace, process, pid] : processes) {
      const auto known = by_first_cycle_and_pid.find({cycles_[trace].first, pid});
      if (cycles_[trace].has_others && known != by_first_cycle_and_pid.end()) {
        processes_.Set(trace, process, known->second);
      } else {
        by_first_cycle_and_pid[{cycles_[trace].first, pid}] = processes_.Of(trace, process);
      }
    }
    by_rank_.resize(traces_.size());
    std::iota(by_rank_.begin(), by_rank_.end(), 0);
    std::ranges::stable_sort(by_rank_, {}, [&](size_t trace) { return lowest_ranks[trace]; });
  }

  void NumberDevices() {
    using Sighting = std::pair<size_t, int64_t>;
    std::map<std::pair<std::string_view, std::string_view>, Sighting> first_sightings;
    std::map<Sighting, Sighting> in_cycles;                // By the first cycle.
    std::vector<std::pair<Sighting, Sighting>> sightings;  // Each with its device's first.
    for (const size_t trace : by_rank_) {
      for (const auto& device : store::ReadAll<store::DeviceRow>(traces_[trace])) {
        const Sighting here{trace, device.device};
        Sighting first = here;
        if (!device.uuid.empty()) {
          first =
              first_sightings.try_emplace({device.host.view, device.uuid.view}, here).first->second;
        } else {
          first = in_cycles.try_emplace({cycles_[trace].first, device.device}, here).first->second;
        }
        if (first == here) devices_.KeepIfFree(trace, device.device);
        sightings.emplace_back(here, first);
      }
    }
    for (const auto& [here, first] : sightings) {
      devices_.Set(here.first, here.second, devices_.Of(first.first, first.second));
    }
  }

  template <class Row>
  void CopyTable() {
    ReadInTurns<Row>(traces_, by_rank_, shifts_ns_, read_together_, [&](size_t trace, Row row) {
      for (const auto& column : store::SchemaOf(Row::kTable).columns)
        Translate(trace, column, &row);
      if constexpr (std::is_same_v<Row, store::DeviceRow>) {
        if (!written_devices_.insert(row.device).second) return;
      }
      if (cycles_[trace].has_others && !Continue(cycles_[trace], row)) return;
      sink_.Add(row);
    });
  }

  // False for a definition that another cycle gave.
  template <class Row>
  bool Continue(const Cycle& cycle, Row& row) {
    const auto shift = [](int64_t& id, int64_t by) {
      if (id != kNull && __builtin_add_overflow(id, by, &id)) id = kNull;
    };
    if constexpr (requires { row.correlation; }) shift(row.correlation, cycle.correlation_shift);
    if constexpr (requires { row.record_correlation; })
      shift(row.record_correlation, cycle.correlation_shift);
    if constexpr (requires { row.origin; }) shift(row.origin, cycle.origin_shift);
    if constexpr (std::is_same_v<Row, store::OriginRow>) shift(row.parent, cycle.origin_shift);
    if constexpr (std::is_same_v<Row, store::UnobservedRow>) {
      // What lasted to the end of its file does not last into the next.
      if (row.end_ns == kNull) row.end_ns = std::max(row.start_ns, cycle.end_ns);
    }
    if constexpr (std::is_same_v<Row, store::ProcessRow>)
      return written_threads_.emplace(row.process, kNull).second;
    if constexpr (std::is_same_v<Row, store::ThreadRow>)
      return written_threads_.emplace(row.process, row.thread).second;
    return true;
  }

  // Nothing was recorded between a process's cycles.
  void AddWindowsOfCycles() {
    const bool one_process =
        std::ranges::count(cycles_, cycles_[0].first, &Cycle::first) == std::ssize(cycles_);
    for (const size_t trace : by_rank_) {
      const Cycle& cycle = cycles_[trace];
      if (!cycle.has_others) continue;
      const auto add = [&](int64_t process) {
        sink_.Add(store::WindowRow{process, cycle.start_ns, cycle.end_ns});
      };
      if (one_process) {
        add(kNull);
        continue;
      }
      for (const auto& process : store::ReadAll<store::ProcessRow>(traces_[trace]))
        add(processes_.Of(trace, process.process));
    }
  }

  // A window of all processes is of those of its own file. The merged ones add up, so each process
  // that has none of its own gets its file's. A file with none was captured throughout.
  void AddWindowsOfFiles() {
    const auto of_all = [](const store::WindowRow& row) { return row.process == kNull; };
    const auto has_such = [&](const store::Trace& trace) {
      return std::ranges::any_of(store::ReadAll<store::WindowRow>(trace), of_all);
    };
    if (traces_.size() < 2 || std::ranges::none_of(traces_, has_such)) return;
    for (const size_t trace : by_rank_) {
      std::vector<store::WindowRow> windows;
      std::set<int64_t> with_own;
      for (const auto& row : store::ReadAll<store::WindowRow>(traces_[trace]))
        of_all(row) ? windows.push_back(row) : void(with_own.insert(row.process));
      const auto add = [&](store::WindowRow row, int64_t process) {
        row.process = process;
        for (const auto& column : store::SchemaOf(row.kTable).columns)
          Translate(trace, column, &row);
        sink_.Add(row);
      };
      if (windows.empty()) {
        for (const auto& run : store::ReadAll<store::RunRow>(traces_[trace]))
          add({.start_ns = run.start_ns, .end_ns = run.end_ns}, kNull);
      }
      for (const auto& process : store::ReadAll<store::ProcessRow>(traces_[trace])) {
        if (with_own.contains(process.process)) continue;
        for (const store::WindowRow& row : windows) add(row, process.process);
      }
    }
  }

  // Unlike the stored table, these include that the file was cut short.
  void CopyDiagnostics(size_t trace) {
    const std::string& path = traces_[trace].name();
    for (store::DiagnosticRow row : traces_[trace].Diagnostics()) {
      for (const auto& column : store::SchemaOf(row.kTable).columns) Translate(trace, column, &row);
      std::string message = fmt::format("{}: {}", FileName(path), row.message.view);
      message.resize(std::min(message.size(), store::kMaxTextBytes));
      if (traces_.size() > 1) row.message = message;
      sink_.Add(row);
    }
  }

  void Translate(size_t trace, const store::ColumnSchema& column, void* row) {
    const CellKind kind = column.kind;
    if (kind != CellKind::kTime && kind != CellKind::kProcess && kind != CellKind::kDevice) return;
    auto& value = column.In<int64_t>(row);
    if (value == kNull) return;
    if (kind == CellKind::kTime) value += shifts_ns_[trace];
    if (kind == CellKind::kProcess) value = processes_.Of(trace, value);
    if (kind == CellKind::kDevice) value = devices_.Of(trace, value);
  }

  std::span<const store::Trace> traces_;
  store::RowSink& sink_;
  std::vector<int64_t> shifts_ns_;
  std::vector<Cycle> cycles_;
  std::vector<size_t> by_rank_;
  size_t read_together_ = HowManyToReadTogether(traces_);
  Numbering processes_;
  Numbering devices_;
  std::set<int64_t> written_devices_;
  std::set<std::pair<int64_t, int64_t>> written_threads_;  // Of cycles. Null is the process itself.
};

}  // namespace

void MergeTraces(std::span<const store::Trace> traces, store::RowSink& sink) {
  Merger(traces, sink).Merge();
}

}  // namespace wg::import
