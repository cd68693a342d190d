// The part of DuckDB's C API that we use. It is declared here and loaded at run time, so building
// needs no DuckDB and only the commands that use it miss it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace wg::sql::duckdb {

// Opaque, and known by pointer.
struct Config;
struct Instance;
struct Connection;
struct Statements;
struct Prepared;
struct Chunk;
struct Vector;
struct Type;
struct Function;
struct BindInfo;
struct InitInfo;
struct CallInfo;
struct Argument;

enum class State : int32_t { kSuccess, kError };

// Some of the types.
enum class TypeId : int32_t {
  kBoolean = 1,
  kTinyint = 2,
  kBigint = 5,
  kUbigint = 9,
  kFloat = 10,
  kDouble = 11,
  kHugeint = 16,
  kVarchar = 17,
  kDecimal = 19,
  kUhugeint = 32,
};

struct Result {
  void* fields[6];
};

// A VARCHAR in a vector. It holds a short text itself, and points to a longer one.
class String {
 public:
  String() = default;
  explicit String(std::string_view text);
  std::string_view view() const;

 private:
  uint32_t size_ = 0;
  char bytes_[12] = {};  // The text, or its first four bytes and its address.
};
static_assert(sizeof(String) == 16);

using Destructor = void (*)(void*);

// clang-format off
#define WG_DUCKDB_FUNCTIONS(X) \
  X(uint64_t, vector_size, ()) \
  X(void, free, (void*)) \
  X(State, create_config, (Config**)) \
  X(State, set_config, (Config*, const char*, const char*)) \
  X(void, destroy_config, (Config**)) \
  X(State, open_ext, (const char*, Instance**, Config*, char**)) \
  X(void, close, (Instance**)) \
  X(State, connect, (Instance*, Connection**)) \
  X(void, disconnect, (Connection**)) \
  X(uint64_t, extract_statements, (Connection*, const char*, Statements**)) \
  X(const char*, extract_statements_error, (Statements*)) \
  X(void, destroy_extracted, (Statements**)) \
  X(State, prepare_extracted_statement, (Connection*, Statements*, uint64_t, Prepared**)) \
  X(const char*, prepare_error, (Prepared*)) \
  X(int32_t, prepared_statement_type, (Prepared*)) \
  X(void, destroy_prepare, (Prepared**)) \
  X(State, execute_prepared, (Prepared*, Result*)) \
  X(State, execute_prepared_streaming, (Prepared*, Result*)) \
  X(const char*, result_error, (Result*)) \
  X(void, destroy_result, (Result*)) \
  X(uint64_t, column_count, (Result*)) \
  X(const char*, column_name, (Result*, uint64_t)) \
  X(TypeId, column_type, (Result*, uint64_t)) \
  X(Chunk*, fetch_chunk, (Result)) \
  X(void, destroy_data_chunk, (Chunk**)) \
  X(uint64_t, data_chunk_get_size, (Chunk*)) \
  X(void, data_chunk_set_size, (Chunk*, uint64_t)) \
  X(Vector*, data_chunk_get_vector, (Chunk*, uint64_t)) \
  X(Type*, vector_get_column_type, (Vector*)) \
  X(void*, vector_get_data, (Vector*)) \
  X(uint64_t*, vector_get_validity, (Vector*)) \
  X(void, vector_ensure_validity_writable, (Vector*)) \
  X(void, vector_reference_vector, (Vector*, Vector*)) \
  X(void, vector_assign_string_element_len, (Vector*, uint64_t, const char*, uint64_t)) \
  X(char*, get_varchar, (Argument*)) \
  X(bool, is_null_value, (Argument*)) \
  X(void, destroy_value, (Argument**)) \
  X(Type*, create_logical_type, (TypeId)) \
  X(void, destroy_logical_type, (Type**)) \
  X(Function*, create_table_function, ()) \
  X(void, destroy_table_function, (Function**)) \
  X(void, table_function_set_name, (Function*, const char*)) \
  X(void, table_function_add_parameter, (Function*, Type*)) \
  X(void, table_function_set_extra_info, (Function*, void*, Destructor)) \
  X(void, table_function_set_bind, (Function*, void (*)(BindInfo*))) \
  X(void, table_function_set_init, (Function*, void (*)(InitInfo*))) \
  X(void, table_function_set_local_init, (Function*, void (*)(InitInfo*))) \
  X(void, table_function_set_function, (Function*, void (*)(CallInfo*, Chunk*))) \
  X(void, table_function_supports_projection_pushdown, (Function*, bool)) \
  X(State, register_table_function, (Connection*, Function*)) \
  X(void*, bind_get_extra_info, (BindInfo*)) \
  X(Argument*, bind_get_parameter, (BindInfo*, uint64_t)) \
  X(void, bind_set_bind_data, (BindInfo*, void*, Destructor)) \
  X(void, bind_add_result_column, (BindInfo*, const char*, Type*)) \
  X(void, bind_set_cardinality, (BindInfo*, uint64_t, bool)) \
  X(void, bind_set_error, (BindInfo*, const char*)) \
  X(void*, init_get_extra_info, (InitInfo*)) \
  X(void*, init_get_bind_data, (InitInfo*)) \
  X(uint64_t, init_get_column_count, (InitInfo*)) \
  X(uint64_t, init_get_column_index, (InitInfo*, uint64_t)) \
  X(void, init_set_init_data, (InitInfo*, void*, Destructor)) \
  X(void, init_set_max_threads, (InitInfo*, uint64_t)) \
  X(void, init_set_error, (InitInfo*, const char*)) \
  X(void*, function_get_extra_info, (CallInfo*)) \
  X(void*, function_get_bind_data, (CallInfo*)) \
  X(void*, function_get_init_data, (CallInfo*)) \
  X(void*, function_get_local_init_data, (CallInfo*)) \
  X(void, function_set_error, (CallInfo*, const char*))
// clang-format on

struct Functions {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments make up a declaration.
#define WG_FIELD(Returned, name, parameters) Returned(*name) parameters;
  WG_DUCKDB_FUNCTIONS(WG_FIELD)
#undef WG_FIELD
};

// Loads the library the first time. Throws an Error that says how to get it.
const Functions& Api();

struct Destroy {
  void operator()(Config* it) const { Api().destroy_config(&it); }
  void operator()(Instance* it) const { Api().close(&it); }
  void operator()(Connection* it) const { Api().disconnect(&it); }
  void operator()(Statements* it) const { Api().destroy_extracted(&it); }
  void operator()(Prepared* it) const { Api().destroy_prepare(&it); }
  void operator()(Chunk* it) const { Api().destroy_data_chunk(&it); }
  void operator()(Type* it) const { Api().destroy_logical_type(&it); }
  void operator()(Function* it) const { Api().destroy_table_function(&it); }
  void operator()(Argument* it) const { Api().destroy_value(&it); }
  void operator()(Result* it) const {
    Api().destroy_result(it);
    delete it;
  }
};
template <class Object>
using Owned = std::unique_ptr<Object, Destroy>;

Owned<Connection> Connect(Instance* instance);

// Runs each statement of a script. The last one's rows are computed as they are fetched, until the
// connection's next query. Every failure is an Error.
class Query {
 public:
  Query(Connection* connection, const std::string& script, bool only_a_select = false);

  // Null after the last chunk.
  Owned<Chunk> Fetch();
  Result* result() const { return result_.get(); }

 private:
  void Execute(bool streaming);
  void FailOnOneThread();

  Connection* connection_;
  Owned<Prepared> statement_;
  Owned<Result> result_;
};

// For a script with no rows to read.
inline void Run(Connection* connection, const std::string& script) {
  const Query done(connection, script);
}

struct TableFunction {
  void* context;  // The callbacks' "extra info".
  void (*bind)(BindInfo*);
  void (*start)(InitInfo*);
  void (*start_thread)(InitInfo*);  // Optional.
  void (*produce)(CallInfo*, Chunk*);
  bool takes_text = false;  // As its one argument.
};
// The function is asked for only the columns that a query uses.
void Register(Connection* connection, const std::string& name, const TableFunction& function);

// The rest is for a table function's callbacks.

// No exception may pass through DuckDB, whose C++ runtime is not ours.
template <class Info, class Work>
void Guarded(Info* info, void (*set_error)(Info*, const char*), Work work) {
  try {
    work();
  } catch (const std::exception& error) {
    set_error(info, error.what());
  }
}

template <class Object>
void Delete(void* object) {
  delete static_cast<Object*>(object);
}

// Empty for NULL.
std::string TextArgument(BindInfo* info);
// Which of the function's `count` columns the query uses, in the order of the output.
std::vector<size_t> WantedColumns(InitInfo* info, size_t count);

}  // namespace wg::sql::duckdb
