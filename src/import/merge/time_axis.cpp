#include "import/merge/time_axis.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>

#include "base/error.h"
#include "collectives/matching.h"
#include "collectives/reader.h"
#include "store/scan.h"
#include "store/source.h"

namespace wg::import {
namespace {

using store::kMaxTimeNs;
using store::kNull;

// Recordings use the time since boot, and no host boots twice within this.
constexpr int64_t kSameBootNs = 1'000'000'000;

struct Axis {
  std::string_view host;
  std::string_view recording_host;  // Empty unless the times count from that host's boot.
  int64_t first_ns = kNull;
  int64_t wall_offset_ns = kNull;  // Wall clock minus trace clock.
  int64_t drift_ns = 0;            // The most that any reading differs from that.
};

Axis AxisOf(const store::Trace& trace) {
  Axis axis;
  const auto runs = store::ReadAll<store::RunRow>(trace);
  if (!runs.empty()) axis.host = runs[0].host.view;
  // AMD's tools count from the boot too.
  if (!runs.empty() && (IsRecording(runs[0]) || runs[0].source == "rocprofv3")) {
    axis.recording_host = runs[0].host.view;
  }
  for (const store::TableSchema& table : store::Tables()) {
    if (table.id == store::TableId::clocks) continue;
    for (const store::Chunk& chunk : trace.chunks(table.id)) {
      if (chunk.min_ns > chunk.max_ns) continue;
      if (axis.first_ns == kNull || chunk.min_ns < axis.first_ns) axis.first_ns = chunk.min_ns;
    }
  }
  std::vector<int64_t> offsets;
  store::Scan<store::ClockRow>(trace, store::kAllColumns, [&](const store::ClockRow& clock) {
    if (clock.clock != "wall" || clock.time_ns == kNull) return;
    if (clock.value < 0 || clock.value > kMaxTimeNs) return;
    const int64_t offset = clock.value - clock.time_ns;
    if (std::abs(offset) <= kMaxTimeNs) offsets.push_back(offset);
  });
  if (offsets.empty()) return axis;
  // The median is right for most of a run during which the wall clock was stepped.
  std::ranges::sort(offsets);
  axis.wall_offset_ns = offsets[offsets.size() / 2];
  axis.drift_ns =
      std::max(offsets.back() - axis.wall_offset_ns, axis.wall_offset_ns - offsets.front());
  return axis;
}

bool ShareClock(const Axis& left, const Axis& right) {
  if (left.recording_host.empty() || left.recording_host != right.recording_host) return false;
  if (left.wall_offset_ns == kNull || right.wall_offset_ns == kNull) return true;
  return std::abs(left.wall_offset_ns - right.wall_offset_ns) < kSameBootNs;
}

struct Alignment {
  std::vector<bool> tied;  // By trace: whether collectives tie it to a trace with another clock.
  int64_t clocks = 0;
  int64_t largest_shift_ns = 0;
  int64_t skew_ns = kNull;
};

// Corrects `shifts`. Dated files of one host have one clock.
Alignment AlignByCollectives(std::span<const store::Trace> traces, std::span<const Axis> axes,
                             std::vector<int64_t>& shifts) {
  constexpr size_t kMostCalls = 2'000'000, kFewestInTrace = 1'000;
  collectives::Reader reader;
  std::map<std::string_view, uint32_t> hosts;
  std::vector<uint32_t> clocks;
  for (uint32_t i = 0; i < traces.size(); ++i) {
    const bool shares = !axes[i].host.empty() &&
                        (axes[i].wall_offset_ns != kNull || !axes[i].recording_host.empty());
    clocks.push_back(shares ? hosts.try_emplace(axes[i].host, i).first->second : i);
  }
  Alignment alignment{std::vector<bool>(traces.size())};
  if (std::ranges::count(clocks, clocks[0]) == std::ssize(clocks)) return alignment;
  for (size_t i = 0; i < traces.size(); ++i) {
    if (!collectives::MayCommunicate(traces[i])) continue;
    reader.Add(traces[i], {.most_calls = std::max(kMostCalls / traces.size(), kFewestInTrace),
                           .shift_ns = shifts[i],
                           .clock = clocks[i]});
  }
  collectives::Traffic traffic = reader.Finish();
  Match(traffic);
  alignment.skew_ns = RemainingSkewNs(traffic);
  if (alignment.skew_ns == kNull) return alignment;
  traffic.clock_offsets_ns.resize(traces.size(), kNull);
  for (size_t i = 0; i < traces.size(); ++i) {
    const int64_t offset_ns = traffic.clock_offsets_ns[clocks[i]];
    if (offset_ns == kNull || std::abs(shifts[i] + offset_ns) > kMaxTimeNs) continue;
    shifts[i] += offset_ns;
    alignment.tied[i] = true;
    alignment.clocks += clocks[i] == i;
    alignment.largest_shift_ns = std::max(alignment.largest_shift_ns, std::abs(offset_ns));
  }
  return alignment;
}

}  // namespace

std::vector<int64_t> AlignTimeAxes(std::span<const store::Trace> traces, store::RowSink& sink) {
  std::vector<Axis> axes;
  for (const store::Trace& trace : traces) axes.push_back(AxisOf(trace));
  const auto dated =
      std::ranges::find_if(axes, [](const Axis& axis) { return axis.wall_offset_ns != kNull; });
  const size_t base = dated == axes.end() ? 0 : dated - axes.begin();

  std::vector<int64_t> shifts(axes.size());
  std::vector<size_t> placed{base};
  std::vector<size_t> by_wall, undated;
  int64_t drift_ns = axes[base].drift_ns;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (i == base) continue;
    const auto sibling = std::ranges::find_if(
        placed, [&](size_t other) { return ShareClock(axes[i], axes[other]); });
    if (sibling != placed.end()) {
      shifts[i] = shifts[*sibling];
      continue;
    }
    if (axes[i].wall_offset_ns != kNull) {
      shifts[i] = axes[i].wall_offset_ns - axes[base].wall_offset_ns;
      drift_ns = std::max(drift_ns, axes[i].drift_ns);
      by_wall.push_back(i);
    } else if (axes[i].first_ns != kNull && axes[base].first_ns != kNull) {
      shifts[i] = axes[base].first_ns - axes[i].first_ns;
      undated.push_back(i);
    }
    if (std::abs(shifts[i]) > kMaxTimeNs) {
      throw Error("cannot merge {} with {}: their clocks are centuries apart.", traces[i].name(),
                  traces[base].name());
    }
    placed.push_back(i);
  }

  const Alignment alignment = AlignByCollectives(traces, axes, shifts);
  for (auto* traces_so_placed : {&by_wall, &undated})
    std::erase_if(*traces_so_placed, [&](size_t i) { return alignment.tied[i]; });
  if (alignment.clocks > 0) {
    const std::string message = fmt::format(
        "The hosts' clocks were aligned by their collectives, which moved a file by up to {:.1f} "
        "us. "
        "The remaining skew is about {:.1f} us: nine in ten collectives end that close together on "
        "different hosts. Times within a file are exact.",
        static_cast<double>(alignment.largest_shift_ns) / 1e3,
        static_cast<double>(alignment.skew_ns) / 1e3);
    sink.Add(store::DiagnosticRow{
        .severity = "info", .code = "clock_skew", .count = alignment.clocks, .message = message});
  }
  if (!by_wall.empty()) {
    const std::string drift =
        drift_ns == 0 ? "" : fmt::format(", plus up to {} ns of drift during the run", drift_ns);
    const std::string message = fmt::format(
        "The files were put on one time axis by their wall clocks. The skew between files is that "
        "between their hosts' clocks, which no file records (under NTP, often a millisecond){}. "
        "Times within a file are exact.",
        drift);
    sink.Add(store::DiagnosticRow{.severity = "info",
                                  .code = "clock_skew",
                                  .count = std::ssize(by_wall) + 1,
                                  .message = message});
  }
  if (!undated.empty()) {
    sink.Add(store::DiagnosticRow{
        .severity = "warning",
        .code = "clock_unknown",
        .count = std::ssize(undated),
        .message = "Files that do not say when they were recorded were moved to start together "
                   "with the others. The skew is unknown: do not compare times across files."});
  }
  return shifts;
}

}  // namespace wg::import
