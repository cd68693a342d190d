// A table as bytes, at a few for each cell.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "analysis/table/table.h"

namespace wg::session {

struct StoredTable {
  // With no rows yet.
  static StoredTable Like(const analysis::Table& table);
  void Add(analysis::Row row);

  std::vector<analysis::Column> columns;
  int64_t origin_ns = 0;
  std::vector<std::string> notes;
  int64_t rows = 0;
  std::string cells;
};

// A table that decodes its rows as they are read, or else one of a known size that can be sorted.
analysis::Table Restored(const std::shared_ptr<const StoredTable>& stored, bool hold_rows);

}  // namespace wg::session
