#include <fmt/core.h>

#include <cmath>
#include <map>
#include <utility>

#include "analysis/time_order.h"
#include "export/perfetto/events.h"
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
  struct Block {
    TrackId track;
    double bytes;
  };
  std::map<std::pair<int64_t, int64_t>, Block> blocks;  // By process and address.
  std::map<TrackId, double> in_use;
  const auto change = [&](const analysis::Timed<store::AllocationRow>& event) {
    const store::AllocationRow& row = event.row;
    if (row.time_ns == kNull) return;
    const std::pair key{row.process, row.address};
    // A free of what was allocated before the trace began is not counted.
    if (const auto freed = blocks.extract(key)) {
      const auto [track, bytes] = freed.mapped();
      packets.Count(track, row.time_ns, in_use[track] -= bytes);
    }
    if (row.operation != "allocate" || row.bytes == kNull) return;
    const std::string name = fmt::format("{}{}{}memory in use", Tracks::DevicePrefix(row.device),
                                         row.memory.view, row.memory.empty() ? "" : " ");
    const Block block{tracks.Counter(row.process, name, "bytes"), static_cast<double>(row.bytes)};
    if (row.address != kNull) blocks[key] = block;
    packets.Count(block.track, row.time_ns, in_use[block.track] += block.bytes);
  };
  analysis::RowsInOrder<store::AllocationRow>(trace, store::kAllColumns,
                                              &store::AllocationRow::time_ns)
      .ForEach(change);
}

}  // namespace

void WriteCounters(const store::Trace& trace, Tracks& tracks, Packets& packets) {
  WriteSamples(trace, tracks, packets);
  WriteMemoryInUse(trace, tracks, packets);
}

}  // namespace wg::exports::perfetto
