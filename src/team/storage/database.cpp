#include "team/storage/database.h"

#include <algorithm>

#include "base/json.h"
#include "net/message.h"
#include "os/clock.h"
#include "session/text_match.h"
#include "team/accounts/names.h"

namespace wg::team {
namespace {

[[noreturn]] void ThrowForClient(const sqlite::Failure& failure, const std::string& path) {
  if (failure.disk_full) throw net::HttpError(507, "the server's disk is full.");
  throw net::HttpError(500, "cannot use {}: {}.", path, failure.what());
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
  JsonWriter json;
  json.BeginObject();
  for (const auto& [name, cell] : cells_) {
    json.Key(PlainName(name));
    if (const auto* number = std::get_if<int64_t>(&cell)) {
      name.ends_with(":flag") ? json.Value(*number != 0) : json.Value(*number);
    } else if (const auto* text = std::get_if<std::string>(&cell)) {
      name.ends_with(":json") ? json.Raw(*text) : json.Value(*text);
    } else {
      json.Null();
    }
  }
  return json.End().Take();
}

std::string JsonArray(const std::vector<Row>& rows) {
  JsonWriter json;
  json.BeginArray();
  for (const Row& row : rows) json.Raw(row.Json());
  return json.End().Take();
}

Database::Database(const std::string& path) try : path_(path), connection_(path) {
  RunScript(
      "PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
      "PRAGMA foreign_keys = ON");
  using Texts = std::vector<std::string_view>;
  connection_.DefineFunction("folded", 1,
                             [](const Texts& texts) { return Cell(Folded(texts[0])); });
  connection_.DefineFunction("shows", 2, [](const Texts& texts) {
    return Cell(int64_t{session::TextMatch(texts[1]).In(texts[0])});
  });
} catch (const sqlite::Failure& failure) {
  ThrowForClient(failure, path);
}

std::vector<Row> Database::All(const std::string& sql, Cells values) try {
  const std::lock_guard lock(mutex_);
  std::vector<Row> rows;
  connection_.Run(sql, values, [&](sqlite::Cursor found) {
    Row& row = rows.emplace_back();
    for (int i = 0; i < found.size(); ++i) row.cells_.emplace_back(found.Name(i), found.At(i));
  });
  return rows;
} catch (const sqlite::Failure& failure) {
  ThrowForClient(failure, path_);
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
  const std::lock_guard lock(mutex_);
  All(sql, values);
  return connection_.changed_rows();
}

void Database::RunScript(const std::string& sql) try {
  const std::lock_guard lock(mutex_);
  connection_.RunScript(sql);
} catch (const sqlite::Failure& failure) {
  ThrowForClient(failure, path_);
}

Transaction::Transaction(Database& database)
    : database_(database),
      lock_(database.mutex_),
      outermost_(!database.connection_.in_transaction()) {
  if (outermost_) database_.All("BEGIN IMMEDIATE");
}

Transaction::~Transaction() {
  if (lock_ && outermost_) database_.connection_.RollBack();
}

void Transaction::Commit() {
  if (outermost_) database_.All("COMMIT");
  lock_.unlock();
}

int64_t NowMs() { return os::WallNs() / os::kMillisecondNs; }

}  // namespace wg::team
