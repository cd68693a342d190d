#include "team/storage/database.h"

#include <sqlite3.h>

#include <algorithm>
#include <memory>

#include "base/inert.h"
#include "net/message.h"
#include "os/clock.h"
#include "store/cell.h"

namespace wg::team {
namespace {

int Bind(sqlite3_stmt* statement, int place, const Cell& value) {
  if (const auto* number = std::get_if<int64_t>(&value);
      number != nullptr && *number != store::kNull) {
    return sqlite3_bind_int64(statement, place, *number);
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    return sqlite3_bind_text64(statement, place, text->data(), text->size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
  return sqlite3_bind_null(statement, place);
}

Cell Column(sqlite3_stmt* statement, int column) {
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return static_cast<int64_t>(sqlite3_column_int64(statement, column));
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
  return std::string(text, sqlite3_column_bytes(statement, column));
}

std::string_view PlainName(std::string_view column) { return column.substr(0, column.find(':')); }

}  // namespace

const Cell& Row::At(std::string_view column) const {
  for (const auto& [name, cell] : cells_) {
    if (PlainName(name) == column) return cell;
  }
  throw std::logic_error(fmt::format("a query lacks the column {}", column));
}

bool Row::IsFlag(const std::string& column) const {
  return std::ranges::any_of(cells_,
                             [&](const auto& cell) { return cell.first == column + ":flag"; });
}

int64_t Row::Int(std::string_view column) const {
  return Null(column) ? 0 : std::get<int64_t>(At(column));
}

std::string Row::Text(std::string_view column) const {
  return Null(column) ? "" : std::get<std::string>(At(column));
}

std::string Row::Json() const {
  std::string json = "{";
  for (const auto& [name, cell] : cells_) {
    json += fmt::format("{}\"{}\":", json.size() > 1 ? "," : "", PlainName(name));
    if (cell.index() == 0) {
      json += "null";
    } else if (const auto* number = std::get_if<int64_t>(&cell)) {
      json += !name.ends_with(":flag") ? std::to_string(*number) : *number != 0 ? "true" : "false";
    } else if (name.ends_with(":json")) {
      json += std::get<std::string>(cell);
    } else {
      AppendJsonString(std::get<std::string>(cell), json);
    }
  }
  return json + "}";
}

std::string JsonArray(const std::vector<Row>& rows) {
  std::string json = "[";
  for (const Row& row : rows) json += (json.size() > 1 ? "," : "") + row.Json();
  return json + "]";
}

Database::Database(std::string path)
    : path_(std::move(path)) {
  try {
    Check(sqlite3_open(path_.c_str(), &connection_));
    sqlite3_busy_timeout(connection_, 10'000);
    RunScript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
  } catch (const Error&) {
    sqlite3_close(connection_);
    throw;
  }
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

void Database::Check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  if (code == SQLITE_FULL) throw net::HttpError(507, "the server's disk is full.");
  throw net::HttpError(500, "cannot use {}: {}.", path_, sqlite3_errmsg(connection_));
}

std::vector<Row> Database::All(const std::string& sql, Cells values) {
  const std::lock_guard lock(mutex_);
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr) {
    Check(sqlite3_prepare_v2(connection_, sql.c_str(), -1, &statement, nullptr));
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> reset(statement, sqlite3_reset);
  sqlite3_clear_bindings(statement);
  int place = 0;
  for (const Cell& value : values) Check(Bind(statement, ++place, value));
  std::vector<Row> rows;
  int code = 0;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    Row& row = rows.emplace_back();
    for (int i = 0; i < sqlite3_column_count(statement); ++i) {
      row.cells_.emplace_back(sqlite3_column_name(statement, i), Column(statement, i));
    }
  }
  Check(code);
  return rows;
}

std::optional<Row> Database::One(const std::string& sql, Cells values) {
  std::vector<Row> rows = All(sql, values);
  if (rows.empty()) return std::nullopt;
  return std::move(rows[0]);
}

int64_t Database::Number(const std::string& sql, Cells values) {
  const std::optional<Row> row = One(sql, values);
  const auto* number = row ? std::get_if<int64_t>(&row->cells_[0].second) : nullptr;
  return number != nullptr ? *number : 0;
}

int64_t Database::Write(const std::string& sql, Cells values) {
  Transaction transaction(*this);
  All(sql, values);
  const int64_t changed = sqlite3_changes(connection_);
  transaction.Commit();
  return changed;
}

void Database::RunScript(const std::string& sql) {
  const std::lock_guard lock(mutex_);
  Check(sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr));
}

Transaction::Transaction(Database& database)
    : database_(database),
      lock_(database.mutex_),
      outermost_(sqlite3_get_autocommit(database.connection_) != 0) {
  if (outermost_) database_.All("BEGIN IMMEDIATE");
}

Transaction::~Transaction() {
  if (lock_ && outermost_)
    sqlite3_exec(database_.connection_, "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::Commit() {
  if (outermost_) database_.All("COMMIT");
  lock_.unlock();
}

int64_t NowMs() { return os::WallNs() / os::kMillisecondNs; }

}  // namespace wg::team
