#include "import/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <vector>

#include "import/time_axis.h"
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

class Merger {
 public:
  Merger(std::span<const store::Trace> traces, store::RowSink& sink)
      : traces_(traces), sink_(sink), shifts_ns_(AlignTimeAxes(traces, sink)) {}

  void Merge() {
    NumberProcesses();
    NumberDevices();
    store::ForEachTable([&]<class Row>(const Row&) {
      if (Row::kTable == store::TableId::diagnostics) return;
      for (const size_t trace : by_rank_) CopyTable<Row>(trace);
    });
    for (const size_t trace : by_rank_) CopyDiagnostics(trace);
    WarnOfRepeatedRuns();
  }

 private:
  void NumberProcesses() {
    constexpr int64_t kNoRank = std::numeric_limits<int64_t>::max();
    std::vector<std::tuple<int64_t, size_t, int64_t>> processes;
    std::vector<int64_t> lowest_ranks(traces_.size(), kNoRank);
    for (size_t trace = 0; trace < traces_.size(); ++trace) {
      for (const auto& process : store::ReadAll<store::ProcessRow>(traces_[trace])) {
        const int64_t rank = process.rank == kNull ? kNoRank : process.rank;
        processes.emplace_back(rank, trace, process.process);
        lowest_ranks[trace] = std::min(lowest_ranks[trace], rank);
      }
    }
    std::ranges::sort(processes);
    for (const auto& [rank, trace, process] : processes) processes_.Of(trace, process);
    by_rank_.resize(traces_.size());
    std::iota(by_rank_.begin(), by_rank_.end(), 0);
    std::ranges::stable_sort(by_rank_, {}, [&](size_t trace) { return lowest_ranks[trace]; });
  }

  void NumberDevices() {
    using Sighting = std::pair<size_t, int64_t>;
    std::map<std::pair<std::string_view, std::string_view>, Sighting> first_sightings;
    std::vector<std::pair<Sighting, Sighting>> sightings;  // Each with its device's first.
    for (const size_t trace : by_rank_) {
      for (const auto& device : store::ReadAll<store::DeviceRow>(traces_[trace])) {
        const Sighting here{trace, device.device};
        Sighting first = here;
        if (!device.uuid.empty()) {
          first =
              first_sightings.try_emplace({device.host.view, device.uuid.view}, here).first->second;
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
  void CopyTable(size_t trace) {
    store::Scan<Row>(traces_[trace], store::kAllColumns, [&](Row row) {
      for (const auto& column : store::SchemaOf(Row::kTable).columns)
        Translate(trace, column, &row);
      if constexpr (std::is_same_v<Row, store::DeviceRow>) {
        if (!written_devices_.insert(row.device).second) return;
      }
      sink_.Add(row);
    });
  }

  // As when a folder holds a file and also its import.
  void WarnOfRepeatedRuns() {
    std::map<std::tuple<std::string_view, std::string_view, int64_t, int64_t>, size_t> seen;
    for (size_t trace = 0; trace < traces_.size(); ++trace) {
      for (const auto& run : store::ReadAll<store::RunRow>(traces_[trace])) {
        if (run.start_ns == kNull || run.end_ns == kNull) continue;
        const int64_t shift_ns = shifts_ns_[trace];
        const size_t first = seen.try_emplace({run.host.view, run.source.view,
                                               run.start_ns + shift_ns, run.end_ns + shift_ns},
                                              trace)
                                 .first->second;
        if (first == trace) continue;
        const std::string message = fmt::format(
            "{} and {} seem to hold the same run, which is then counted twice. Leave one out.",
            traces_[first].name(), traces_[trace].name());
        sink_.Add(store::DiagnosticRow{
            .severity = "warning", .code = "repeated_run", .count = 1, .message = message});
        break;
      }
    }
  }

  // Unlike the stored table, these include that the file was cut short.
  void CopyDiagnostics(size_t trace) {
    const std::string& path = traces_[trace].name();
    for (store::DiagnosticRow row : traces_[trace].Diagnostics()) {
      for (const auto& column : store::SchemaOf(row.kTable).columns) Translate(trace, column, &row);
      std::string message =
          fmt::format("{}: {}", path.substr(path.rfind('/') + 1), row.message.view);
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
  std::vector<size_t> by_rank_;
  Numbering processes_;
  Numbering devices_;
  std::set<int64_t> written_devices_;
};

}  // namespace

void MergeTraces(std::span<const store::Trace> traces, store::RowSink& sink) {
  Merger(traces, sink).Merge();
}

}  // namespace wg::import
