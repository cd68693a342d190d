// Columns by name, for code that treats several tables alike.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "store/chunk_reader.h"

namespace wg::model {

// Those of `names` that the table has.
inline store::ColumnSet ColumnsNamed(store::TableId table,
                                     std::initializer_list<std::string_view> names) {
  const auto columns = store::SchemaOf(table).columns;
  store::ColumnSet set = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    for (const std::string_view name : names) set |= store::ColumnSet{columns[i].name == name} << i;
  }
  return set;
}

// The values of a column that `reader` has loaded, or none if the table has no such column.
inline std::span<const int64_t> Loaded(const store::ChunkReader& reader, store::TableId table,
                                       std::string_view name) {
  const store::ColumnSet set = ColumnsNamed(table, {name});
  return set == 0 ? std::span<const int64_t>() : reader.column(std::countr_zero(set));
}

}  // namespace wg::model
