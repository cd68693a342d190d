#include "model/ranges/range_sweep.h"

namespace wg::model {

using store::RangeRow;

TimeOrder<SweptRange> RangesInOrder(const Selection& selection) {
  const auto columns = store::Columns(&RangeRow::name, &RangeRow::start_ns, &RangeRow::end_ns,
                                      &RangeRow::process, &RangeRow::thread, &RangeRow::end_thread);
  return {selection.trace(), selection.Chunks(RangeRow::kTable),
          [=](store::ChunkReader& reader, const store::Chunk& chunk, auto& items) {
            selection.ScanChunk<RangeRow>(reader, chunk, columns, [&](const RangeRow& range) {
              if (range.start_ns == kNull) return;
              items.push_back({range.start_ns, OrElse(range.end_ns, kNever), range.process,
                               ThreadCoveredBy(range), range.name.id});
            });
          }};
}

}  // namespace wg::model
