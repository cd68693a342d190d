#include <fmt/core.h>

#include <cmath>
#include <map>

#include "export/perfetto/events.h"
#include "model/time_order.h"
#include "store/live_blocks.h"
#include "store/scan.h"

namespace wg::exports::perfetto {
namespace {

using store::kNull;

void WriteSamples(const store::Trace& trace, Tracks& tracks, Packets& packets) {
  Scan<store::SampleRow>(trace, store::kAllColumns, [&](const store::SampleRow& row) {
    if (row.time_ns == kNull || std::isnan(row.value)) return;
    std::string name = Tracks::DevicePrefix(row.device).append(row.name.view);
    if (row.thread != kNull) name += fmt::format(" of thread {}", row.thread);
    packets.Count(tracks.Counter(row.process, name, row.unit.view), row.time_ns, row.value);
  });
}

void WriteMemoryInUse(const store::Trace& trace, Tracks& tracks, Packets& packets) {
  store::LiveBlocks<TrackId> blocks;
  std::map<TrackId, double> in_use;
  const auto change = [&](const model::Timed<store::AllocationRow>& event) {
    const store::AllocationRow& row = event.row;
    if (row.time_ns == kNull) return;
    // A free of what was allocated before the trace began is not counted.
    blocks.End(row, [&](TrackId track, int64_t bytes) {
      packets.Count(track, row.time_ns, in_use[track] -= static_cast<double>(bytes));
    });
    if (row.operation != "allocate" || row.bytes == kNull) return;
    const std::string name = fmt::format("{}{}{}memory in use", Tracks::DevicePrefix(row.device),
                                         row.memory.view, row.memory.empty() ? "" : " ");
    const TrackId track = tracks.Counter(row.process, name, "bytes");
    blocks.Begin(row, track, row.bytes);
    packets.Count(track, row.time_ns, in_use[track] += static_cast<double>(row.bytes));
  };
  model::RowsInOrder<store::AllocationRow>(trace, store::kAllColumns,
                                           &store::AllocationRow::time_ns)
      .ForEach(change);
}

}  // namespace

void WriteCounters(const store::Trace& trace, Tracks& tracks, Packets& packets) {
  WriteSamples(trace, tracks, packets);
  WriteMemoryInUse(trace, tracks, packets);
}

}  // namespace wg::exports::perfetto
