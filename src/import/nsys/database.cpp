#include "import/nsys/database.h"

#include <algorithm>

#include "store/cell.h"

namespace wg::import::nsys {
namespace {

// A sound file takes about one step a byte, and none of its tables is scanned more than twice.
constexpr int64_t kStepsPerByte = 8;
constexpr int64_t kFreeSteps = 1 << 20;
constexpr int kStepsPerCheck = 256;
constexpr uint64_t kReadsPerByte = 8;
constexpr int kMaxValueBytes = 64 << 20;
constexpr std::string_view kLoops = "reading it takes far more work than its size explains";

std::string Quoted(std::string_view name) {
  std::string quoted = "\"";
  for (const char letter : name) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string_view TextOf(sqlite3_value* value) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return {text, text == nullptr ? 0 : static_cast<size_t>(sqlite3_value_bytes(value))};
}

std::string_view TextAt(sqlite3_stmt* statement, int column) {
  return TextOf(sqlite3_column_value(statement, column));
}

}  // namespace

// Rows ask for their columns in much the same order, so the search starts where the last one ended.
sqlite3_value* Record::ValueOf(const char* column) {
  for (size_t tried = 0;; ++tried, ++next_place_) {
    if (tried == places_.size()) {
      const auto found = std::ranges::find(columns_, column);
      next_place_ = places_.size();
      places_.emplace_back(column, found == columns_.end() ? -1 : found - columns_.begin());
    }
    if (next_place_ == places_.size()) next_place_ = 0;
    if (places_[next_place_].first != column) continue;
    const int place = places_[next_place_++].second;
    sqlite3_value* value = place < 0 ? nullptr : sqlite3_column_value(statement_, place);
    return value == nullptr || sqlite3_value_type(value) == SQLITE_NULL ? nullptr : value;
  }
}

int64_t Record::Int(const char* column) {
  sqlite3_value* value = ValueOf(column);
  const int type = value == nullptr ? SQLITE_NULL : sqlite3_value_numeric_type(value);
  return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_value_int64(value) : store::kNull;
}

double Record::Real(const char* column) {
  sqlite3_value* value = ValueOf(column);
  return value == nullptr ? store::kNullReal : sqlite3_value_double(value);
}

std::string_view Record::Text(const char* column) {
  sqlite3_value* value = ValueOf(column);
  const std::string_view text = value == nullptr ? "" : TextOf(value);
  text_bytes_ += text.size();
  return text;
}

Database::Database(Input& input)
    : input_(input),
      vfs_(input.AsFile()),
      steps_left_(kFreeSteps + kStepsPerByte * static_cast<int64_t>(vfs_.file_bytes())) {
  sqlite3* connection = nullptr;
  const int status = sqlite3_open_v2("export", &connection,
                                     SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, vfs_.name());
  connection_.reset(connection);
  if (status != SQLITE_OK) ThrowDamaged(sqlite3_errstr(status));
  sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  for (const int feature : {SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER,
                            SQLITE_DBCONFIG_TRUSTED_SCHEMA}) {
    sqlite3_db_config(connection, feature, 0, nullptr);
  }
  sqlite3_drop_modules(connection, nullptr);
  sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, kMaxValueBytes);
  sqlite3_limit(connection, SQLITE_LIMIT_EXPR_DEPTH, 50);
  const auto over_budget = [](void* pointer) {
    auto& self = *static_cast<Database*>(pointer);
    self.steps_left_ -= kStepsPerCheck;
    const bool rereads =
        self.vfs_.bytes_read() > kFreeSteps + kReadsPerByte * self.vfs_.file_bytes();
    return self.steps_left_ < 0 || rereads ? 1 : 0;
  };
  sqlite3_progress_handler(connection, kStepsPerCheck, over_budget, this);
  Run("PRAGMA cell_size_check = ON", {});
  Run("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0",
      [&](sqlite3_stmt* row) { tables_.emplace(TextAt(row, 0)); });
}

bool Database::Has(const std::string& table, std::string_view column) {
  return std::ranges::count(ColumnsOf(table), column) > 0;
}

void Database::Scan(const std::string& table, const std::function<void(Record&)>& visit) {
  Record record;
  record.columns_ = ColumnsOf(table);
  if (record.columns_.empty()) return;
  scanned_.insert(table);
  std::string list;
  for (const std::string& column : record.columns_)
    list += (list.empty() ? "" : ",") + Quoted(column);
  Run(fmt::format("SELECT {} FROM {} NOT INDEXED", list, Quoted(table)), [&](sqlite3_stmt* row) {
    record.statement_ = row;
    visit(record);
    if (record.text_bytes_ > kReadsPerByte * vfs_.file_bytes()) ThrowDamaged(kLoops);
  });
}

std::map<std::string, int64_t> Database::CountUnscanned(bool (*wanted)(std::string_view)) {
  std::map<std::string, int64_t> counts;
  for (const std::string& table : tables_) {
    if (scanned_.contains(table) || !wanted(table)) continue;
    // count(*) would be one step, however long it took.
    Run(fmt::format("SELECT sum(1) FROM {} NOT INDEXED", Quoted(table)),
        [&](sqlite3_stmt* row) { counts[table] = sqlite3_column_int64(row, 0); });
  }
  return counts;
}

// This pragma leaves out generated columns.
std::vector<std::string> Database::ColumnsOf(const std::string& table) {
  std::vector<std::string> columns;
  if (!Has(table)) return columns;
  Run(fmt::format("PRAGMA table_info({})", Quoted(table)),
      [&](sqlite3_stmt* row) { columns.emplace_back(TextAt(row, 1)); });
  return columns;
}

void Database::Run(const std::string& sql, const std::function<void(sqlite3_stmt*)>& visit) {
  sqlite3_stmt* prepared = nullptr;
  int status = sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  if (status == SQLITE_OK) {
    for (uint64_t rows = 0; (status = sqlite3_step(prepared)) == SQLITE_ROW; ++rows) {
      if (visit) visit(prepared);
      if (rows % 4096 != 0) continue;
      input_.ReportProgress(static_cast<double>(vfs_.bytes_read()) /
                            static_cast<double>(vfs_.file_bytes()));
    }
  }
  // SQLite's longer message may quote the file, which is not fit for a terminal.
  if (status != SQLITE_DONE)
    ThrowDamaged(status == SQLITE_INTERRUPT ? kLoops : sqlite3_errstr(status));
}

void Database::ThrowDamaged(std::string_view why) const {
  throw Error("{} is a damaged or incomplete SQLite file: {}.\n  Copy or export it again.",
              input_.name(), why);
}

}  // namespace wg::import::nsys
