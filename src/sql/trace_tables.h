// Shows a trace's tables to DuckDB without copying them. A query decodes only the columns that it
// uses, a chunk a thread at a time.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "sql/duckdb.h"
#include "store/trace.h"

namespace wg::sql {

// It and the trace must outlive the database.
class TraceTables {
 public:
  explicit TraceTables(const store::Trace& trace);
  TraceTables(const TraceTables&) = delete;
  TraceTables& operator=(const TraceTables&) = delete;

  // Makes a view of each table.
  void AddTo(duckdb::Connection* connection);

  struct Source {
    const store::Trace& trace;
    const store::TableSchema& schema;
    const std::vector<duckdb::String>& texts;
  };

 private:
  std::deque<std::string> repaired_texts_;
  std::vector<duckdb::String> texts_;  // By id.
  std::vector<Source> sources_;
};

}  // namespace wg::sql
