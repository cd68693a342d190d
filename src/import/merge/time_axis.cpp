#include "import/merge/time_axis.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "base/error.h"
#include "store/scan.h"

namespace wg::import {
namespace {

using store::kMaxTimeNs;
using store::kNull;

// Recordings use the time since boot, and no host boots twice within this.
constexpr int64_t kSameBootNs = 1'000'000'000;

struct Axis {
  std::string_view recording_host;  // Empty unless the times count from that host's boot.
  int64_t first_ns = kNull;
  int64_t wall_offset_ns = kNull;  // Wall clock minus trace clock.
  int64_t drift_ns = 0;            // The most that any reading differs from that.
};

Axis AxisOf(const store::Trace& trace) {
  Axis axis;
  const auto runs = store::ReadAll<store::RunRow>(trace);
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

}  // namespace

bool IsRecording(const store::RunRow& run) {
  return run.source.view.starts_with("warpglass") || run.source.view.starts_with("Warpglass");
}

std::vector<int64_t> AlignTimeAxes(std::span<const store::Trace> traces, store::RowSink& sink) {
  std::vector<Axis> axes;
  for (const store::Trace& trace : traces) axes.push_back(AxisOf(trace));
  const auto dated =
      std::ranges::find_if(axes, [](const Axis& axis) { return axis.wall_offset_ns != kNull; });
  const size_t base = dated == axes.end() ? 0 : dated - axes.begin();

  std::vector<int64_t> shifts(axes.size());
  std::vector<size_t> placed{base};
  int64_t by_wall = 0;
  int64_t undated = 0;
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
      ++by_wall;
    } else if (axes[i].first_ns != kNull && axes[base].first_ns != kNull) {
      shifts[i] = axes[base].first_ns - axes[i].first_ns;
      ++undated;
    }
    if (std::abs(shifts[i]) > kMaxTimeNs) {
      throw Error("cannot merge {} with {}: their clocks are centuries apart.", traces[i].name(),
                  traces[base].name());
    }
    placed.push_back(i);
  }

  if (by_wall > 0) {
    const std::string drift =
        drift_ns == 0 ? "" : fmt::format(", plus up to {} ns of drift during the run", drift_ns);
    const std::string message = fmt::format(
        "The files were put on one time axis by their wall clocks. The skew between files is that "
        "between their hosts' clocks, which no file records (under NTP, often a millisecond){}. "
        "Times within a file are exact.",
        drift);
    sink.Add(store::DiagnosticRow{
        .severity = "info", .code = "clock_skew", .count = by_wall + 1, .message = message});
  }
  if (undated > 0) {
    sink.Add(store::DiagnosticRow{
        .severity = "warning",
        .code = "clock_unknown",
        .count = undated,
        .message = "Files that do not say when they were recorded were moved to start together "
                   "with the others. The skew is unknown: do not compare times across files."});
  }
  return shifts;
}

}  // namespace wg::import
