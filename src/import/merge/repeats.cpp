#include "import/merge/repeats.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <tuple>

#include "base/text.h"
#include "store/scan.h"

namespace wg::import {
namespace {

using store::kNull;
using store::TableId;

constexpr uint64_t kSampledEvents = 32;
constexpr int64_t kRoundingNs = 2;  // XLA's JSON rounds the picoseconds that its xplane.pb has.

struct SampledEvent {
  int64_t start_ns;
  int64_t end_ns;
  std::string_view name;  // Empty if it may differ.
  size_t trace;
  size_t number;
};

// Its CSV files may shorten or replace kernels' names, and their host is only their folder's name.
bool IsFromRocprofv3(const store::Trace& trace) {
  return std::ranges::any_of(store::ReadAll<store::RunRow>(trace),
                             [](const store::RunRow& run) { return run.source == "rocprofv3"; });
}

// What tells two traces apart even if their times agree. An empty set tells nothing.
struct Identity {
  explicit Identity(const store::Trace& trace) {
    for (const auto& process : store::ReadAll<store::ProcessRow>(trace)) {
      if (process.pid != kNull) pids.insert(process.pid);
      if (process.rank != kNull) ranks.insert(process.rank);
      if (!process.host.empty()) hosts.insert(process.host.view);
    }
    if (IsFromRocprofv3(trace)) hosts.clear();
  }

  bool MayBe(const Identity& other) const {
    const auto meet = [](const auto& left, const auto& right) {
      return left.empty() || right.empty() ||
             std::ranges::any_of(left, [&](const auto& one) { return right.contains(one); });
    };
    return meet(ranks, other.ranks) && meet(pids, other.pids) && meet(hosts, other.hosts);
  }

  std::set<int64_t> pids, ranks;
  std::set<std::string_view> hosts;
};

template <class Row>
void ScanTimes(const store::Trace& trace, auto visit) {
  store::Scan<Row>(trace, store::Columns(&Row::name, &Row::start_ns, &Row::end_ns),
                   [&](const Row& row) {
                     if (row.start_ns != kNull && row.end_ns != kNull) visit(row);
                   });
}

// For each trace that is not `judged` yet and has such rows, finds the traces that have a sample of
// them.
template <class Row>
void FindHolders(const std::vector<store::Trace>& traces, std::vector<bool>& judged,
                 std::vector<std::set<size_t>>& holders) {
  std::vector<SampledEvent> samples;
  std::vector<size_t> sampled(traces.size());
  for (size_t trace = 0; trace < traces.size(); ++trace) {
    if (judged[trace]) continue;
    const uint64_t rows = traces[trace].RowCount(Row::kTable), stride = rows / kSampledEvents + 1;
    const bool names_vary = IsFromRocprofv3(traces[trace]);
    uint64_t place = 0;
    ScanTimes<Row>(traces[trace], [&](const Row& row) {
      ++place;
      if ((place - 1) % stride == 0 || place == rows)
        samples.push_back(
            {row.start_ns, row.end_ns, names_vary ? "" : row.name.view, trace, sampled[trace]++});
    });
    judged[trace] = sampled[trace] > 0;
  }
  std::ranges::sort(samples, {}, &SampledEvent::start_ns);
  for (size_t trace = 0; trace < traces.size() && !samples.empty(); ++trace) {
    std::map<size_t, std::set<size_t>> found;
    ScanTimes<Row>(traces[trace], [&](const Row& row) {
      auto sample = std::ranges::lower_bound(samples, row.start_ns - kRoundingNs, {},
                                             &SampledEvent::start_ns);
      for (; sample != samples.end() && sample->start_ns <= row.start_ns + kRoundingNs; ++sample) {
        if (std::abs(sample->end_ns - row.end_ns) <= kRoundingNs &&
            (sample->name.empty() || sample->name == row.name.view))
          found[sample->trace].insert(sample->number);
      }
    });
    for (const auto& [other, numbers] : found) {
      if (other != trace && numbers.size() == sampled[other]) holders[other].insert(trace);
    }
  }
}

// Of two that hold each other, the one that tells more stays.
auto WorthOf(const store::Trace& trace) {
  const auto devices = store::ReadAll<store::DeviceRow>(trace);
  uint64_t rows = 0;
  for (const store::TableSchema& table : store::Tables()) {
    if (table.id != TableId::diagnostics) rows += trace.RowCount(table.id);
  }
  const auto is_described = [](const store::DeviceRow& device) { return device.sm_count != kNull; };
  const auto runs = store::ReadAll<store::RunRow>(trace);
  return std::tuple(trace.RowCount(TableId::kernels), std::ranges::any_of(devices, is_described),
                    !runs.empty() && !runs[0].command.empty(), rows);
}

}  // namespace

std::vector<std::string> DropRepeats(std::vector<store::Trace>& traces) {
  if (traces.size() < 2) return {};
  std::vector<bool> judged(traces.size());
  std::vector<std::set<size_t>> holders(traces.size());
  FindHolders<store::KernelRow>(traces, judged, holders);
  FindHolders<store::RangeRow>(traces, judged, holders);
  FindHolders<store::CallRow>(traces, judged, holders);

  std::vector<Identity> identities;
  std::vector<std::pair<decltype(WorthOf(traces[0])), int64_t>> best_first;
  for (size_t trace = 0; trace < traces.size(); ++trace) {
    identities.emplace_back(traces[trace]);
    best_first.emplace_back(WorthOf(traces[trace]), -static_cast<int64_t>(trace));
  }
  std::ranges::sort(best_first, std::greater());
  std::set<size_t> kept;
  std::vector<std::string> messages;
  for (const auto& [worth, negated] : best_first) {
    const auto trace = static_cast<size_t>(-negated);
    const auto holder = std::ranges::find_if(holders[trace], [&](size_t other) {
      return kept.contains(other) && identities[trace].MayBe(identities[other]);
    });
    if (holder == holders[trace].end()) {
      kept.insert(trace);
    } else {
      messages.push_back(fmt::format("{} repeats what {} holds, and was left out.",
                                     FileName(traces[trace].name()),
                                     FileName(traces[*holder].name())));
    }
  }
  std::vector<store::Trace> rest;
  rest.reserve(kept.size());
  for (const size_t trace : kept) rest.push_back(std::move(traces[trace]));
  traces = std::move(rest);
  return messages;
}

}  // namespace wg::import
