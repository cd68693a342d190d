// DuckDB has dozens of types, and its C API turns none of a result's vectors into text. So such a
// vector goes back in as a table, and a query casts it.
#pragma once

#include <cstdint>

#include "sql/duckdb.h"

namespace wg::sql {

class TextCaster {
 public:
  // It has a connection of its own, since a query ends the one before it on the same connection.
  explicit TextCaster(duckdb::Instance* instance);
  TextCaster(const TextCaster&) = delete;
  TextCaster& operator=(const TextCaster&) = delete;

  // A chunk with one VARCHAR column.
  duckdb::Owned<duckdb::Chunk> Cast(duckdb::Vector* vector, uint64_t rows);

 private:
  static void Bind(duckdb::BindInfo* info);
  static void Produce(duckdb::CallInfo* info, duckdb::Chunk* out);

  duckdb::Owned<duckdb::Connection> connection_;
  duckdb::Vector* vector_ = nullptr;  // Until it has been produced.
  uint64_t rows_ = 0;
};

}  // namespace wg::sql
