// SQLite, for the team server's database and for other tools' exports.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.h"
#include "os/file.h"

struct sqlite3;
struct sqlite3_stmt;

namespace wg::sqlite {

class FileVfs;

using Cell = std::variant<std::monostate, int64_t, std::string>;
// For ?1, ?2 and so on. The store's kNull is a null here too.
using Cells = std::initializer_list<Cell>;

using TextFunction = Cell (*)(const std::vector<std::string_view>&);

// Its message is the reason alone, such as "database disk image is malformed".
class Failure : public Error {
 public:
  using Error::Error;
  bool disk_full = false;
};

// The row that a statement has just given. A column that it lacks, such as -1, is null.
class Cursor {
 public:
  explicit Cursor(sqlite3_stmt* statement) : statement_(statement) {}

  int size() const;
  std::string Name(int column) const;
  Cell At(int column) const;
  // These convert the value. A null is the store's null, or empty.
  int64_t Int(int column) const;
  double Real(int column) const;
  std::string_view Text(int column) const;

 private:
  sqlite3_stmt* statement_;
};

// For one thread at a time. It throws Failures.
class Connection {
 public:
  explicit Connection(const std::string& path);
  // Only reads a file that nobody vouches for. Its views, triggers and virtual tables are turned
  // off, and the work is capped in proportion to its size, so that pages which refer to each other
  // cannot loop.
  explicit Connection(os::File untrusted);
  ~Connection();

  // Takes one statement, which is kept compiled.
  void Run(const std::string& sql, Cells values, const std::function<void(Cursor)>& visit);
  void RunScript(const std::string& sql);
  // Gives queries a function of `arguments` texts. A null comes to it as an empty text.
  void DefineFunction(const char* name, int arguments, TextFunction function);
  // Undoes the open transaction, if there is one.
  void RollBack() noexcept;

  bool in_transaction() const;
  int64_t changed_rows() const;  // By the last statement.
  uint64_t bytes_read() const;   // Of an untrusted file.

 private:
  void Open(const std::string& path, int flags);
  void Check(int code) const;

  std::unique_ptr<FileVfs> untrusted_;
  int64_t steps_left_ = 0;
  std::shared_ptr<sqlite3> handle_;
  std::map<std::string, std::shared_ptr<sqlite3_stmt>> statements_;
};

inline constexpr std::string_view kTooMuchWork =
    "reading it takes far more work than its size explains";

}  // namespace wg::sqlite
