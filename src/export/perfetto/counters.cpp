#include <fmt/core.h>

#include <cmath>
#include <map>
#include <tuple>

#include "export/perfetto/events.h"
#include "export/perfetto/time_order.h"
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

struct Allocation : store::AllocationRow {
  uint64_t number;

  bool operator<(const Allocation& other) const {
    return std::tie(time_ns, number) < std::tie(other.time_ns, other.number);
  }
};

void WriteMemoryInUse(const store::Trace& trace, Tracks& tracks, Packets& packets) {
  struct Block {
    TrackId track;
    double bytes;
  };
  std::map<std::tuple<int64_t, uint32_t, int64_t>, Block> blocks;  // By process, kind and address.
  std::map<TrackId, double> in_use;
  const auto change = [&](const Allocation& row) {
    const std::tuple key{row.process, row.memory.id, row.address};
    // A free of what was allocated before the trace began is not counted.
    if (const auto block = row.address == kNull ? blocks.end() : blocks.find(key);
        block != blocks.end()) {
      const auto [track, bytes] = blocks.extract(block).mapped();
      packets.Count(track, row.time_ns, in_use[track] -= bytes);
    }
    if (row.operation != "allocate" || row.bytes == kNull) return;
    const std::string name = fmt::format("{}{}{}memory in use", Tracks::DevicePrefix(row.device),
                                         row.memory.view, row.memory.empty() ? "" : " ");
    const Block block{tracks.Counter(row.process, name, "bytes"), static_cast<double>(row.bytes)};
    blocks[key] = block;
    packets.Count(block.track, row.time_ns, in_use[block.track] += block.bytes);
  };

  store::ChunkReader reader(trace);
  uint64_t number = 0;
  const auto load = [&](const store::Chunk& chunk, const auto& add) {
    ScanChunk<store::AllocationRow>(reader, chunk, store::kAllColumns, [&](const auto& row) {
      if (row.time_ns != kNull) add({row, ++number});
    });
  };
  InTimeOrder<Allocation>(trace, {store::TableId::allocations}, load, change);
}

}  // namespace

void WriteCounters(const store::Trace& trace, Tracks& tracks, Packets& packets) {
  WriteSamples(trace, tracks, packets);
  WriteMemoryInUse(trace, tracks, packets);
}

}  // namespace wg::exports::perfetto
