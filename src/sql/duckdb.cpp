#include "sql/duckdb.h"

#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "os/library.h"
#include "os/process_info.h"

namespace wg::sql::duckdb {
namespace {

constexpr size_t kPrefixBytes = 4;
constexpr int32_t kSelectStatement = 1;
constexpr std::string_view kCure =
    "  Only `sql` and the Parquet export need it. Install a package of Warpglass, or run\n"
    "  scripts/build where there is micromamba or conda, or set WARPGLASS_DUCKDB to the path of a\n"
    "  libduckdb.so of version 1.4 or later.";

std::string LibraryName() {
  const char* chosen = std::getenv("WARPGLASS_DUCKDB");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  std::error_code ignored;
  const auto bundled = std::filesystem::path(os::ExecutablePath()).parent_path() /
                       "../lib/warpglass/duckdb/libduckdb.so";
  return std::filesystem::exists(bundled, ignored) ? bundled.string() : "libduckdb.so";
}

Functions Load() {
  std::string reason;
  const auto library = os::Library::Load(LibraryName(), &reason);
  if (!library) throw Error("cannot load DuckDB: {}.\n{}", reason, kCure);
  Functions functions{};
  const auto bind = [&](const char* symbol, auto*& function) {
    if (library->Bind(symbol, function)) return;
    throw Error("cannot use {} as DuckDB: it lacks {}.\n{}", library->path(), symbol, kCure);
  };
#define WG_BIND(Returned, name, parameters) bind("duckdb_" #name, functions.name);
  WG_DUCKDB_FUNCTIONS(WG_BIND)
#undef WG_BIND
  return functions;
}

void ThrowIf(const char* error) {
  if (error != nullptr) throw Error("{}", error);
}

// By the grammar alone, in which only a query can define a view or be a subquery. The first
// form allows a semicolon at the end, and the second DESCRIBE and its like.
bool ParsesAsSelect(Connection* connection, const std::string& statement) {
  const auto parses = [&](const std::string& script) {
    Statements* statements = nullptr;
    Api().extract_statements(connection, script.c_str(), &statements);
    const Owned<Statements> owned(statements);
    return Api().extract_statements_error(statements) == nullptr;
  };
  const std::string bare = statement.substr(0, statement.find_last_not_of("; \t\r\n") + 1);
  return parses("CREATE VIEW v AS " + statement) || parses("FROM (" + bare + "\n)");
}

}  // namespace

String::String(std::string_view text) : size_(static_cast<uint32_t>(text.size())) {
  const bool fits = text.size() <= sizeof bytes_;
  text.copy(bytes_, fits ? text.size() : kPrefixBytes);
  const char* address = text.data();
  if (!fits) std::memcpy(bytes_ + kPrefixBytes, static_cast<void*>(&address), sizeof address);
}

std::string_view String::view() const {
  const char* address = bytes_;
  if (size_ > sizeof bytes_) {
    std::memcpy(static_cast<void*>(&address), bytes_ + kPrefixBytes, sizeof address);
  }
  return {address, size_};
}

const Functions& Api() {
  static const Functions functions = Load();
  return functions;
}

Owned<Connection> Connect(Instance* instance) {
  Connection* connection = nullptr;
  if (Api().connect(instance, &connection) != State::kSuccess) {
    throw Error("cannot connect to DuckDB.");
  }
  return Owned<Connection>(connection);
}

Query::Query(Connection* connection, const std::string& script, bool only_a_select)
    : connection_(connection) {
  const Functions& api = Api();
  Statements* statements = nullptr;
  const uint64_t count = api.extract_statements(connection, script.c_str(), &statements);
  const Owned<Statements> owned_statements(statements);
  ThrowIf(api.extract_statements_error(statements));
  if (count == 0) throw UsageError("the query is empty.\n  `SHOW TABLES` lists the tables.");
  constexpr std::string_view kNotASelect =
      "only one SELECT may run here: a trace cannot be changed.";
  if (only_a_select && count > 1) throw UsageError("{}", kNotASelect);

  for (uint64_t i = 0; i < count; ++i) {
    Prepared* prepared = nullptr;
    api.prepare_extracted_statement(connection, statements, i, &prepared);
    statement_.reset(prepared);
    // DuckDB tells a statement's type only once it is bound, and a DELETE on a trace never is.
    if (only_a_select && api.prepare_error(prepared) != nullptr &&
        !ParsesAsSelect(connection, script)) {
      throw UsageError("{}", kNotASelect);
    }
    ThrowIf(api.prepare_error(prepared));
    if (only_a_select && api.prepared_statement_type(prepared) != kSelectStatement) {
      throw UsageError("{}", kNotASelect);
    }
    Execute(/*streaming=*/i + 1 == count);
  }
}

void Query::Execute(bool streaming) {
  result_.reset(new Result{});
  const auto execute = streaming ? Api().execute_prepared_streaming : Api().execute_prepared;
  if (execute(statement_.get(), result()) == State::kSuccess) return;
  ThrowIf(Api().result_error(result()));
  throw Error("DuckDB could not run the query, and gave no reason.");
}

Owned<Chunk> Query::Fetch() {
  Owned<Chunk> chunk(Api().fetch_chunk(*result_));
  const char* error = chunk ? nullptr : Api().result_error(result());
  if (error != nullptr && std::string_view(error).starts_with("INTERRUPT")) FailOnOneThread();
  ThrowIf(error);
  return chunk;
}

// When one of its threads fails while rows are being fetched, DuckDB 1.5 may report only that the
// others were interrupted. With no others, the same query gives the cause.
void Query::FailOnOneThread() {
  Run(connection_, "SET threads = 1");
  Execute(/*streaming=*/true);
  while (Owned<Chunk>(Api().fetch_chunk(*result_))) {
  }
  ThrowIf(Api().result_error(result()));
  throw Error(
      "the query failed and DuckDB lost the cause.\n  It succeeds after `SET threads = 1;`.");
}

void Register(Connection* connection, const std::string& name, const TableFunction& function) {
  const Functions& api = Api();
  const Owned<Function> made(api.create_table_function());
  api.table_function_set_name(made.get(), name.c_str());
  if (function.takes_text) {
    const Owned<Type> text(api.create_logical_type(TypeId::kVarchar));
    api.table_function_add_parameter(made.get(), text.get());
  }
  api.table_function_set_extra_info(made.get(), function.context, nullptr);
  api.table_function_set_bind(made.get(), function.bind);
  api.table_function_set_init(made.get(), function.start);
  if (function.start_thread != nullptr) {
    api.table_function_set_local_init(made.get(), function.start_thread);
  }
  api.table_function_set_function(made.get(), function.produce);
  api.table_function_supports_projection_pushdown(made.get(), true);
  if (api.register_table_function(connection, made.get()) != State::kSuccess) {
    throw Error("DuckDB refused the table function {}.", name);
  }
}

std::string TextArgument(BindInfo* info) {
  const Owned<Argument> argument(Api().bind_get_parameter(info, 0));
  if (Api().is_null_value(argument.get())) return "";
  return std::unique_ptr<char, Destructor>(Api().get_varchar(argument.get()), Api().free).get();
}

std::vector<size_t> WantedColumns(InitInfo* info, size_t count) {
  std::vector<size_t> columns;
  for (uint64_t i = 0; i < Api().init_get_column_count(info); ++i) {
    const uint64_t column = Api().init_get_column_index(info, i);
    // Past the end is a placeholder, for a query that only counts rows.
    if (column >= count) break;
    columns.push_back(column);
  }
  return columns;
}

}  // namespace wg::sql::duckdb
