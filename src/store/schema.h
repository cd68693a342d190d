// A row struct (KernelRow, CallRow, ...) and a description for each table in tables.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "store/cell.h"
#include "store/tables.h"

namespace wg::store {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WG_TABLE_ID(Row, table, COLUMNS, doc) table,
enum class TableId : uint8_t { WG_TABLES(WG_TABLE_ID) };
#undef WG_TABLE_ID

#define WG_FIELD(column, Kind, doc) \
  Cell<CellKind::k##Kind>::Type column = Cell<CellKind::k##Kind>::kEmpty;
#define WG_ROW(Row, table, COLUMNS, doc)              \
  struct Row {                                        \
    static constexpr TableId kTable = TableId::table; \
    COLUMNS(WG_FIELD)                                 \
  };
WG_TABLES(WG_ROW)
#undef WG_ROW
#undef WG_FIELD

// Calls `visit` with an empty row of each table, for code that treats them all alike.
template <class Visit>
void ForEachTable(Visit&& visit) {
#define WG_VISIT(Row, table, COLUMNS, doc) visit(Row{});
  WG_TABLES(WG_VISIT)
#undef WG_VISIT
}
// NOLINTEND(bugprone-macro-parentheses)

struct ColumnSchema {
  std::string_view name;
  CellKind kind;
  size_t offset;  // Of its field in the row struct.
  std::string_view doc;

  // Its field in `row`. `Value` must be the type of its kind.
  template <class Value>
  Value& In(void* row) const {
    return *reinterpret_cast<Value*>(static_cast<char*>(row) + offset);
  }
  template <class Value>
  const Value& In(const void* row) const {
    return *reinterpret_cast<const Value*>(static_cast<const char*>(row) + offset);
  }
};

struct TableSchema {
  TableId id;
  std::string_view name;
  std::span<const ColumnSchema> columns;
  size_t row_bytes;
  std::string_view doc;
};

std::span<const TableSchema> Tables();
inline const TableSchema& SchemaOf(TableId table) { return Tables()[static_cast<size_t>(table)]; }

// Some columns of one table: bit i stands for column i.
using ColumnSet = uint64_t;
inline constexpr ColumnSet kAllColumns = ~ColumnSet{0};

size_t ColumnAtOffset(TableId table, size_t offset);

template <class Row, class Value>
size_t ColumnIndex(Value Row::* field) {
  static constexpr Row kRow{};
  return ColumnAtOffset(Row::kTable, reinterpret_cast<const char*>(&(kRow.*field)) -
                                         reinterpret_cast<const char*>(&kRow));
}

// Columns(&KernelRow::name, &KernelRow::end_ns)
template <class Row, class... Values>
ColumnSet Columns(Values Row::*... fields) {
  return ((ColumnSet{1} << ColumnIndex(fields)) | ...);
}

}  // namespace wg::store
