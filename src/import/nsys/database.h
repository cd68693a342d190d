// Reads a SQLite file that nobody vouches for. Only stored columns of plain tables are scanned, so
// none of the file's own SQL (views, triggers, generated columns) ever runs, and the work is capped
// in proportion to its size, so pages that refer to each other cannot loop.
#pragma once

#include <cstdint>
#include <functional>

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "import/input.h"
#include "import/nsys/file_vfs.h"

namespace wg::import::nsys {

// One row of a scan. Columns are asked for by name, and one that the table lacks is null.
class Record {
 public:
  // A name must be a literal: its place is remembered by its address.
  int64_t Int(const char* column);
  double Real(const char* column);
  std::string_view Text(const char* column);

 private:
  friend class Database;

  sqlite3_value* ValueOf(const char* column);

  sqlite3_stmt* statement_ = nullptr;
  std::vector<std::string> columns_;
  std::vector<std::pair<const char*, int>> places_;
  size_t next_place_ = 0;
  uint64_t text_bytes_ = 0;
};

class Database {
 public:
  explicit Database(Input& input);

  bool Has(const std::string& table) const { return tables_.contains(table); }
  bool Has(const std::string& table, std::string_view column);
  // Does nothing if there is no such table.
  void Scan(const std::string& table, const std::function<void(Record&)>& visit);

  // The number of rows in each table that was not scanned, of those that `wanted` picks.
  std::map<std::string, int64_t> CountUnscanned(bool (*wanted)(std::string_view table));

 private:
  void Run(const std::string& sql, const std::function<void(sqlite3_stmt*)>& visit);
  std::vector<std::string> ColumnsOf(const std::string& table);
  [[noreturn]] void ThrowDamaged(std::string_view why) const;

  Input& input_;
  FileVfs vfs_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
  std::set<std::string> tables_;
  std::set<std::string> scanned_;
  int64_t steps_left_;
};

}  // namespace wg::import::nsys
