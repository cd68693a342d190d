// Reading a trace row by row. Only the named columns are decoded; the other fields stay null.
#pragma once

#include <vector>

#include "store/chunk_reader.h"
#include "store/trace.h"

namespace wg::store {

// Calls `visit(const Row&)` for each row of one chunk.
template <class Row, class Visit>
void ScanChunk(ChunkReader& reader, const Chunk& chunk, ColumnSet columns, Visit&& visit) {
  reader.Load(chunk, columns);
  Row row;
  for (size_t i = 0; i < reader.size(); ++i) {
    reader.Fill(i, &row);
    visit(static_cast<const Row&>(row));
  }
}

// Calls `visit(const Row&)` for each row of a table, in file order.
template <class Row, class Visit>
void Scan(const Trace& trace, ColumnSet columns, Visit&& visit) {
  ChunkReader reader(trace);
  for (const Chunk& chunk : trace.chunks(Row::kTable))
    ScanChunk<Row>(reader, chunk, columns, visit);
}

// For tables that are known to be small.
template <class Row>
std::vector<Row> ReadAll(const Trace& trace) {
  std::vector<Row> rows;
  Scan<Row>(trace, kAllColumns, [&](const Row& row) { rows.push_back(row); });
  return rows;
}

}  // namespace wg::store
