// The server's SQLite database, which all threads share. A write is on disk when its call returns.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sqlite/connection.h"

namespace wg::team {

using sqlite::Cell;
using sqlite::Cells;

class Row {
 public:
  bool Null(std::string_view column) const { return At(column).index() == 0; }
  // A null reads as 0 or as empty.
  int64_t Int(std::string_view column) const;
  std::string Text(std::string_view column) const;
  const Cell& At(std::string_view column) const;
  bool IsFlag(const std::string& column) const;

  // An object with a member for each column. One named "x:flag" becomes true or false, and one
  // named "x:json" holds JSON already.
  std::string Json() const;

 private:
  friend class Database;
  std::vector<std::pair<std::string, Cell>> cells_;
};

std::string JsonArray(const std::vector<Row>& rows);

// Queries have folded(TEXT), as in names.h, and shows(NAME, TYPED), which is whether the
// dashboard's form of a kernel's name has what a user typed. Failures are HttpErrors: 507 if the
// disk is full, else 500.
class Database {
 public:
  explicit Database(const std::string& path);

  // These three take one statement, which is kept compiled.
  std::vector<Row> All(const std::string& sql, Cells values = {});
  std::optional<Row> One(const std::string& sql, Cells values = {});
  // The first cell of the first row; 0 if there is none.
  int64_t Number(const std::string& sql, Cells values = {});
  // Returns the number of rows that it changed.
  int64_t Write(const std::string& sql, Cells values = {});
  void RunScript(const std::string& sql);

  const std::string& path() const { return path_; }

 private:
  friend class Transaction;

  std::string path_;
  sqlite::Connection connection_;
  std::recursive_mutex mutex_;
};

// Holds the database for one thread, and rolls back unless it is committed. One within another
// is part of it.
class Transaction {
 public:
  explicit Transaction(Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void Commit();

 private:
  Database& database_;
  std::unique_lock<std::recursive_mutex> lock_;
  bool outermost_;
};

// Since 1970, as every time in the database is.
int64_t NowMs();
inline constexpr int64_t kMinuteMs = 60'000;
inline constexpr int64_t kDayMs = 24 * 60 * kMinuteMs;

}  // namespace wg::team
