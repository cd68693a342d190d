// The tables of another tool's SQLite file. Only stored columns of plain tables are scanned, so
// that none of the file's own SQL, such as that of a generated column, ever runs.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "import/input.h"
#include "sqlite/connection.h"

namespace wg::import {

// One row of a scan. Columns are asked for by name, and one that the table lacks is null.
class Record {
 public:
  // A name must be a literal: its place is remembered by its address.
  int64_t Int(const char* column) { return row_.Int(PlaceOf(column)); }
  double Real(const char* column) { return row_.Real(PlaceOf(column)); }
  std::string_view Text(const char* column);

 private:
  friend class Database;

  int PlaceOf(const char* column);

  sqlite::Cursor row_{nullptr};
  std::vector<std::string> columns_;
  std::vector<std::pair<const char*, int>> places_;
  size_t next_place_ = 0;
  uint64_t text_bytes_ = 0;
};

// The row of `table` whose row id is in `column`. A scan has its columns as "name.column".
struct Reference {
  std::string name;
  std::string column;
  std::string table;
};

// Damage is thrown as a sqlite::Failure.
class Database {
 public:
  // `input` is told of the progress through `file`, which holds its bytes.
  Database(Input& input, os::File file);

  bool Has(const std::string& table) const { return tables_.contains(table); }
  bool Has(const std::string& table, std::string_view column);
  const std::set<std::string>& tables() const { return tables_; }
  // Does nothing if there is no such table. A reference that the file lacks is passed over.
  void Scan(const std::string& table, const std::function<void(Record&)>& visit,
            const std::vector<Reference>& references = {});

  // The number of rows in each table that was not scanned, of those that `wanted` picks.
  std::map<std::string, int64_t> CountUnscanned(bool (*wanted)(std::string_view table));

 private:
  std::vector<std::string> ColumnsOf(const std::string& table);

  Input& input_;
  uint64_t file_bytes_;
  sqlite::Connection connection_;
  std::set<std::string> tables_;
  std::set<std::string> scanned_;
};

}  // namespace wg::import
