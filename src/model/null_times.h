#pragma once

#include <algorithm>

#include "model/columns.h"

namespace wg::model {

// Whether some row lacks its start_ns or end_ns. If none does, the chunk's own times bound them
// all.
inline bool HasNullTimes(store::ChunkReader& reader, const store::Chunk& chunk) {
  const store::ColumnSet start = ColumnsNamed(chunk.table, {"start_ns"});
  const store::ColumnSet end = ColumnsNamed(chunk.table, {"end_ns"});
  const auto has_null = [](std::span<const int64_t> values) {
    return std::ranges::find(values, store::kNull) != values.end();
  };
  reader.Load(chunk, 0);
  const auto lengths =
      reader.QuickDifferences(chunk, std::countr_zero(start), std::countr_zero(end));
  if (!lengths.empty()) return has_null(lengths);
  reader.Load(chunk, start | end);
  return has_null(Loaded(reader, chunk.table, "start_ns")) ||
         has_null(Loaded(reader, chunk.table, "end_ns"));
}

}  // namespace wg::model
