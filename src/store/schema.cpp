#include "store/schema.h"

#include <algorithm>

namespace wg::store {
namespace {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WG_COLUMN(column, Kind, doc) \
  ColumnSchema{#column, CellKind::k##Kind, offsetof(Described, column), doc},
#define WG_DESCRIBE(Row, table, COLUMNS, doc)                      \
  namespace table {                                                \
  using Described = Row;                                           \
  constexpr std::array kColumns{COLUMNS(WG_COLUMN)};               \
  static_assert(kColumns.size() <= 64, "a ColumnSet has 64 bits"); \
  }
WG_TABLES(WG_DESCRIBE)

#define WG_TABLE(Row, table, COLUMNS, doc) \
  TableSchema{TableId::table, #table, table::kColumns, sizeof(Row), doc},
constexpr std::array kTables{WG_TABLES(WG_TABLE)};
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace

std::span<const TableSchema> Tables() { return kTables; }

size_t ColumnAtOffset(TableId table, size_t offset) {
  const auto columns = SchemaOf(table).columns;
  return std::ranges::find(columns, offset, &ColumnSchema::offset) - columns.begin();
}

}  // namespace wg::store
