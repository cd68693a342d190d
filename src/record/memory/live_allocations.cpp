#include "record/memory/live_allocations.h"

#include <algorithm>

namespace wg::record {

void LiveAllocations::Write(store::TableId table, const void* row, store::Revision /*revision*/) {
  if (table == store::AllocationRow::kTable) Take(*static_cast<const store::AllocationRow*>(row));
  if (table == store::TensorEventRow::kTable) Take(*static_cast<const store::TensorEventRow*>(row));
}

template <class Row>
void LiveAllocations::Take(Row row) {
  if (row.time_ns == store::kNull) return;
  for (const store::ColumnSchema& column : store::SchemaOf(Row::kTable).columns) {
    if (column.kind != store::CellKind::kText) continue;
    auto& text = column.In<store::Text>(static_cast<void*>(&row));
    if (!text.empty()) text = texts_.Intern(text.view, 0).text;
  }
  std::get<Kept<Row>>(tables_).unsettled.push_back(row);
}

template <class Row>
void LiveAllocations::Apply(Row row, store::LiveBlocks<Row>& live) {
  if constexpr (std::is_same_v<Row, store::TensorEventRow>) {
    if (row.operation == "label") {
      if (Row* block = live.Find(row); block != nullptr && block->role != "parameter")
        std::tie(block->role, block->module) = std::tie(row.role, row.module);
      return;
    }
    // The totals count blocks that will not be written.
    row.allocated_bytes = row.reserved_bytes = store::kNull;
  }
  live.End(row, [](const Row&, int64_t) {});
  if (row.operation == "allocate") live.Begin(row, row, std::max<int64_t>(row.bytes, 0));
}

void LiveAllocations::Settle(int64_t time_ns) {
  const auto settle = [&]<class Row>(Kept<Row>& kept) {
    std::ranges::stable_sort(kept.unsettled, {}, &Row::time_ns);
    const auto end = std::ranges::lower_bound(kept.unsettled, time_ns, {}, &Row::time_ns);
    std::for_each(kept.unsettled.begin(), end, [&](const Row& row) { Apply(row, kept.live); });
    kept.unsettled.erase(kept.unsettled.begin(), end);
  };
  std::apply([&](auto&... kept) { (settle(kept), ...); }, tables_);
}

void LiveAllocations::WriteTo(store::RowSink& sink) const {
  const auto write = [&]<class Row>(const Kept<Row>& kept) {
    std::vector<const Row*> rows;
    kept.live.ForEach([&](const Row& row) { rows.push_back(&row); });
    std::ranges::sort(rows, {}, &Row::time_ns);
    for (const Row* row : rows) sink.Add(*row);
    for (const Row& row : kept.unsettled) sink.Add(row);
  };
  std::apply([&](const auto&... kept) { (write(kept), ...); }, tables_);
}

}  // namespace wg::record
