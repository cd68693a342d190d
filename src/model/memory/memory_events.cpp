#include "model/memory/memory_events.h"

#include "model/time_order.h"
#include "store/scan.h"

namespace wg::model {
namespace {

// Null for a row that is left out.
int64_t MemoryTimeOf(const store::AllocationRow& row) {
  return row.memory == "pinned" || row.memory == "pageable" || row.memory == "managed"
             ? kNull
             : row.time_ns;
}
int64_t MemoryTimeOf(const store::TensorEventRow& row) { return row.time_ns; }
int64_t MemoryTimeOf(const store::FailureRow& row) { return row.end_ns; }
int64_t MemoryTimeOf(const store::ProcessRow& row) { return row.end_ns; }
int64_t MemoryTimeOf(const store::OverheadRow& row) {
  return row.name == "function loading" || row.name == "module loading" ? row.start_ns : kNull;
}
int64_t MemoryTimeOf(const store::SampleRow& row) {
  const bool fits = row.source == "nvml"
                        ? row.name == "memory_used" || row.name == "memory_of_others"
                        : row.source == "cuda" && row.name == "pool_memory";
  return fits && row.value >= 0 ? row.time_ns : kNull;
}

template <class... Rows>
TimeOrder<Timed<MemoryEvent>> InOrder(const store::Trace& trace, const std::variant<Rows...>*) {
  std::vector<const store::Chunk*> chunks;
  for (const store::TableId table : {Rows::kTable...}) {
    for (const store::Chunk& chunk : trace.chunks(table)) chunks.push_back(&chunk);
  }
  const auto load = [](store::ChunkReader& reader, const store::Chunk& chunk, auto& events) {
    const auto keep = [&](const auto& row) {
      if (const int64_t time_ns = MemoryTimeOf(row); time_ns != kNull)
        events.push_back({time_ns, row});
    };
    ((chunk.table == Rows::kTable ? store::ScanChunk<Rows>(reader, chunk, store::kAllColumns, keep)
                                  : void()),
     ...);
  };
  return {trace, std::move(chunks), load};
}

}  // namespace

void ForEachMemoryEvent(const store::Trace& trace,
                        const std::function<bool(int64_t, const MemoryEvent&)>& visit) {
  for (auto events = InOrder(trace, static_cast<const MemoryEvent*>(nullptr));
       const Timed<MemoryEvent>* event = events.Peek(); events.Pop()) {
    if (!visit(event->time_ns, event->row)) return;
  }
}

}  // namespace wg::model
