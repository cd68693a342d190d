// A trace seen through a filter. The filter works on columns by their names, as chunks are decoded,
// so a view needs no code of its own for it. A table that lacks a column is not filtered by it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "model/filter.h"
#include "model/numbers.h"
#include "store/chunk_reader.h"
#include "store/trace.h"

namespace wg::model {

// From the start of the first run or event to the end of the last. Empty if there is neither.
// `of_all_rows` includes the times of other rows, such as processes and diagnostics.
TimeSpan Extent(const store::Trace& trace, bool of_all_rows = false);

// Cheap to copy. The trace must outlive it.
class Selection {
 public:
  // Throws an Error if the filter names a process or range that is not in the trace.
  Selection(const store::Trace& trace, const Filter& filter = {});

  Selection Without(FilterKinds kinds) const;

  const store::Trace& trace() const { return *trace_; }
  const Filter& filter() const;
  FilterKinds kinds() const { return kinds_; }
  // The trace's start, from which people count times.
  int64_t origin_ns() const;
  // On the trace's clock; all of time if the filter sets no bounds.
  TimeSpan window() const;

  // For names that are not in the table of kernels, which the filter cannot see.
  bool PassesKernelName(std::string_view name) const;

  bool PassesProcess(int64_t process) const;

  // Those that may hold a selected row.
  std::vector<const store::Chunk*> Chunks(store::TableId table) const;
  // Leaves the chunk's selected rows in `reader`.
  void Load(store::ChunkReader& reader, const store::Chunk& chunk, store::ColumnSet columns) const;

  // Like store::ScanChunk and store::Scan.
  template <class Row, class Visit>
  void ScanChunk(store::ChunkReader& reader, const store::Chunk& chunk, store::ColumnSet columns,
                 Visit&& visit) const {
    Load(reader, chunk, columns);
    Row row;
    for (size_t i = 0; i < reader.size(); ++i) {
      reader.Fill(i, &row);
      visit(static_cast<const Row&>(row));
    }
  }
  template <class Row, class Visit>
  void Scan(store::ColumnSet columns, Visit&& visit) const {
    store::ChunkReader reader(*trace_);
    for (const store::Chunk* chunk : Chunks(Row::kTable)) {
      ScanChunk<Row>(reader, *chunk, columns, visit);
    }
  }

 private:
  struct Resolved;

  bool Has(FilterKinds kind) const { return (kinds_ & kind) != 0; }

  const store::Trace* trace_;
  std::shared_ptr<const Resolved> resolved_;
  FilterKinds kinds_;
};

// An empty list of devices stands for all of them.
inline bool IsChosen(const std::vector<int64_t>& devices, int64_t device) {
  return devices.empty() || std::ranges::count(devices, device) > 0;
}

}  // namespace wg::model
