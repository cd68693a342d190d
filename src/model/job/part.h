// Which of a job's events a model holds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "model/selection.h"

namespace wg::model {

// By default, all of them.
struct Part {
  TimeSpan span{-kNever, kNever};
  // Work that starts later is left out, however early it was launched. This bounds the memory.
  int64_t horizon_ns = kNever;
  // Only the calls that begin in the span, and the work that they launch. Otherwise, all that
  // overlaps it; work lasts from its launch.
  bool by_launch = false;
  // Steps can be listed from work and ranges alone, which takes half the time.
  bool with_calls = true;

  bool Overlaps(int64_t start_ns, int64_t end_ns) const {
    return start_ns <= span.end_ns && end_ns >= span.start_ns;
  }
  bool HoldsCall(int64_t start_ns, int64_t end_ns) const {
    return Overlaps(start_ns, by_launch ? start_ns : end_ns);
  }
  bool HoldsWork(int64_t launch_ns, int64_t start_ns, int64_t end_ns) const {
    if (start_ns >= horizon_ns) return false;
    return by_launch ? launch_ns >= span.start_ns && launch_ns < span.end_ns
                     : Overlaps(std::min(launch_ns, start_ns), std::max(launch_ns, end_ns));
  }

  std::vector<const store::Chunk*> Chunks(const Selection& selection, store::TableId table) const {
    std::vector<const store::Chunk*> chunks = selection.Chunks(table);
    std::erase_if(chunks, [&](auto* chunk) { return !Overlaps(chunk->min_ns, chunk->max_ns); });
    return chunks;
  }
  // For a table with a start and an end.
  template <class Row, class Visit>
  void Scan(const Selection& selection, Visit visit) const {
    store::ChunkReader reader(selection.trace());
    for (const store::Chunk* chunk : Chunks(selection, Row::kTable)) {
      selection.ScanChunk<Row>(reader, *chunk, store::kAllColumns, [&](const Row& row) {
        if (Elapsed(row.start_ns, row.end_ns) != kNull && Overlaps(row.start_ns, row.end_ns)) {
          visit(row);
        }
      });
    }
  }
};

}  // namespace wg::model
