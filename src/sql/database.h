// SQL over a trace, through DuckDB.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sql/duckdb.h"
#include "sql/text_caster.h"
#include "sql/trace_tables.h"
#include "store/trace.h"

namespace wg::sql {

// Any other type comes as DuckDB's text for it, and so does an integer past 64 bits.
using Cell = std::variant<std::monostate, bool, int64_t, double, std::string_view>;

// The result of a query. It lasts until the database's next query.
class Rows {
 public:
  // All different: a repeated name gets a number.
  std::vector<std::string> ColumnNames() const;

  // Computes the rows, which can be done once, until `visit` returns false. A row's texts last
  // only for the call. Throws an Error if the query fails on the way.
  void Read(const std::function<bool(std::span<const Cell>)>& visit);

 private:
  friend class Database;
  Rows(duckdb::Query query, TextCaster& caster) : query_(std::move(query)), caster_(caster) {}

  duckdb::Query query_;
  TextCaster& caster_;
};

class Database {
 public:
  // The trace must outlive it. Throws an Error if DuckDB is missing.
  explicit Database(const store::Trace& trace);

  // A table function of the caller's, beside the trace's tables.
  void AddFunction(const std::string& name, const duckdb::TableFunction& function) {
    duckdb::Register(connection_.get(), name, function);
  }

  // Runs one or more statements, and returns the last one's rows. Throws an Error with DuckDB's
  // message. A statement can do whatever the user can, such as reading and writing files.
  Rows Query(const std::string& script) { return Run(script, false); }
  // Likewise, but it refuses anything other than one SELECT.
  Rows Select(const std::string& query) { return Run(query, true); }

 private:
  Rows Run(const std::string& script, bool only_a_select);

  TraceTables tables_;
  duckdb::Owned<duckdb::Instance> instance_;
  duckdb::Owned<duckdb::Connection> connection_;
  TextCaster caster_;
};

}  // namespace wg::sql
