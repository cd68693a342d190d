#include "sqlite/connection.h"

#include <sqlite3.h>

#include "sqlite/file_vfs.h"
#include "store/cell.h"

namespace wg::sqlite {
namespace {

// A sound file takes about one step a byte, and none of its tables is scanned more than twice.
constexpr int64_t kStepsPerByte = 8;
constexpr int64_t kFreeSteps = 1 << 20;
constexpr int kStepsPerCheck = 256;
constexpr uint64_t kReadsPerByte = 8;
constexpr int kMaxValueBytes = 64 << 20;

int Bind(sqlite3_stmt* statement, int place, const Cell& value) {
  const auto* number = std::get_if<int64_t>(&value);
  if (number != nullptr && *number != store::kNull) {
    return sqlite3_bind_int64(statement, place, *number);
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    return sqlite3_bind_text64(statement, place, text->data(), text->size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
  return sqlite3_bind_null(statement, place);
}

void CallTextFunction(sqlite3_context* context, int count, sqlite3_value** values) try {
  std::vector<std::string_view> texts;
  for (int i = 0; i < count; ++i) {
    const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(values[i]));
    texts.push_back(text == nullptr ? "" : std::string_view(text, sqlite3_value_bytes(values[i])));
  }
  const Cell result = reinterpret_cast<TextFunction>(sqlite3_user_data(context))(texts);
  if (const auto* number = std::get_if<int64_t>(&result)) sqlite3_result_int64(context, *number);
  if (const auto* text = std::get_if<std::string>(&result)) {
    sqlite3_result_text64(context, text->data(), text->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  }
} catch (const std::bad_alloc&) {
  sqlite3_result_error_nomem(context);  // An exception cannot pass through SQLite.
}

}  // namespace

int Cursor::size() const { return sqlite3_column_count(statement_); }
std::string Cursor::Name(int column) const { return sqlite3_column_name(statement_, column); }

Cell Cursor::At(int column) const {
  switch (sqlite3_column_type(statement_, column)) {
    case SQLITE_NULL: return {};
    case SQLITE_INTEGER: return Int(column);
    default: return std::string(Text(column));
  }
}

int64_t Cursor::Int(int column) const {
  sqlite3_value* value = sqlite3_column_value(statement_, column);
  const int type = sqlite3_value_numeric_type(value);
  return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_value_int64(value) : store::kNull;
}

double Cursor::Real(int column) const {
  sqlite3_value* value = sqlite3_column_value(statement_, column);
  return sqlite3_value_type(value) == SQLITE_NULL ? store::kNullReal : sqlite3_value_double(value);
}

std::string_view Cursor::Text(int column) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  return text == nullptr ? "" : std::string_view(text, sqlite3_column_bytes(statement_, column));
}

Connection::Connection(const std::string& path) {
  Open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
}

Connection::Connection(os::File untrusted)
    : untrusted_(std::make_unique<FileVfs>(std::move(untrusted))),
      steps_left_(kFreeSteps + kStepsPerByte * static_cast<int64_t>(untrusted_->file_bytes())) {
  Open("untrusted", SQLITE_OPEN_READONLY);
  sqlite3* handle = handle_.get();
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  for (const int feature : {SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER,
                            SQLITE_DBCONFIG_TRUSTED_SCHEMA}) {
    sqlite3_db_config(handle, feature, 0, nullptr);
  }
  sqlite3_drop_modules(handle, nullptr);
  sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, kMaxValueBytes);
  sqlite3_limit(handle, SQLITE_LIMIT_EXPR_DEPTH, 50);
  const auto over_budget = [](void* pointer) {
    auto& self = *static_cast<Connection*>(pointer);
    self.steps_left_ -= kStepsPerCheck;
    const uint64_t most_read = kFreeSteps + kReadsPerByte * self.untrusted_->file_bytes();
    return self.steps_left_ < 0 || self.bytes_read() > most_read ? 1 : 0;
  };
  sqlite3_progress_handler(handle, kStepsPerCheck, over_budget, this);
  RunScript("PRAGMA cell_size_check = ON");
}

Connection::~Connection() = default;

void Connection::Open(const std::string& path, int flags) {
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(path.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX,
                                   untrusted_ ? untrusted_->name() : nullptr);
  handle_.reset(handle, sqlite3_close);
  Check(code);
}

void Connection::Check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_DONE) return;
  if (code == SQLITE_INTERRUPT) throw Failure("{}", kTooMuchWork);
  // SQLite's longer message may quote the file, which is not fit for a terminal.
  Failure failure("{}", untrusted_ ? sqlite3_errstr(code) : sqlite3_errmsg(handle_.get()));
  failure.disk_full = code == SQLITE_FULL;
  throw failure;
}

void Connection::Run(const std::string& sql, Cells values,
                     const std::function<void(Cursor)>& visit) {
  std::shared_ptr<sqlite3_stmt>& kept = statements_[sql];
  if (!kept) {
    sqlite3_stmt* prepared = nullptr;
    Check(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &prepared, nullptr));
    kept.reset(prepared, sqlite3_finalize);
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> running(kept.get(), sqlite3_reset);
  sqlite3_clear_bindings(running.get());
  int place = 0;
  for (const Cell& value : values) Check(Bind(running.get(), ++place, value));
  int code = 0;
  while ((code = sqlite3_step(running.get())) == SQLITE_ROW) visit(Cursor(running.get()));
  Check(code);
}

void Connection::RunScript(const std::string& sql) {
  Check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Connection::DefineFunction(const char* name, int arguments, TextFunction function) {
  Check(sqlite3_create_function(handle_.get(), name, arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                reinterpret_cast<void*>(function), CallTextFunction, nullptr,
                                nullptr));
}

void Connection::RollBack() noexcept {
  sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

bool Connection::in_transaction() const { return sqlite3_get_autocommit(handle_.get()) == 0; }
int64_t Connection::changed_rows() const { return sqlite3_changes(handle_.get()); }
uint64_t Connection::bytes_read() const { return untrusted_->bytes_read(); }

}  // namespace wg::sqlite
