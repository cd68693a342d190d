#include "sql/database.h"

#include <charconv>
#include <cstdlib>
#include <random>
#include <set>

#include "base/error.h"
#include "sql/text.h"

namespace wg::sql {
namespace {

using duckdb::Api;
using duckdb::Owned;
using duckdb::TypeId;

// For what does not fit in memory. DuckDB makes it when needed, and removes it.
std::string SpillFolder() {
  const char* chosen = std::getenv("TMPDIR");
  std::random_device random;
  return fmt::format("{}/warpglass-sql-{:08x}{:08x}",
                     chosen != nullptr && *chosen != '\0' ? chosen : "/tmp", random(), random());
}

Owned<duckdb::Instance> OpenInMemory() {
  duckdb::Config* config = nullptr;
  Api().create_config(&config);
  const Owned<duckdb::Config> owned_config(config);
  Api().set_config(config, "temp_directory", SpillFolder().c_str());
  // A query should not download code unless it says INSTALL.
  Api().set_config(config, "autoinstall_known_extensions", "false");

  duckdb::Instance* instance = nullptr;
  char* error = nullptr;
  if (Api().open_ext(nullptr, &instance, config, &error) != duckdb::State::kSuccess) {
    const std::unique_ptr<char, duckdb::Destructor> owned_error(error, Api().free);
    throw Error("cannot start DuckDB: {}", error != nullptr ? error : "it gave no reason.");
  }
  return Owned<duckdb::Instance>(instance);
}

template <class Number>
Cell NumberOrText(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? Cell(number) : Cell(text);
}

// One column of one chunk of a result.
class ColumnCells {
 public:
  ColumnCells(TypeId type, duckdb::Vector* vector, uint64_t rows, TextCaster& caster)
      : type_(type) {
    if (type != TypeId::kBoolean && type != TypeId::kBigint && type != TypeId::kDouble &&
        type != TypeId::kVarchar) {
      as_text_ = caster.Cast(vector, rows);
      vector = Api().data_chunk_get_vector(as_text_.get(), 0);
    }
    data_ = Api().vector_get_data(vector);
    valid_ = Api().vector_get_validity(vector);
  }

  Cell operator[](size_t row) const {
    if (valid_ != nullptr && (valid_[row / 64] >> (row % 64) & 1) == 0) return {};
    if (type_ == TypeId::kBoolean) return static_cast<const bool*>(data_)[row];
    if (type_ == TypeId::kBigint) return static_cast<const int64_t*>(data_)[row];
    if (type_ == TypeId::kDouble) return static_cast<const double*>(data_)[row];

    const std::string_view text = static_cast<const duckdb::String*>(data_)[row].view();
    if (type_ == TypeId::kFloat || type_ == TypeId::kDecimal) return NumberOrText<double>(text);
    const bool is_integer = (type_ >= TypeId::kTinyint && type_ <= TypeId::kUbigint) ||
                            type_ == TypeId::kHugeint || type_ == TypeId::kUhugeint;
    return is_integer ? NumberOrText<int64_t>(text) : text;
  }

 private:
  TypeId type_;
  Owned<duckdb::Chunk> as_text_;
  const void* data_;
  const uint64_t* valid_;  // Null if all are.
};

}  // namespace

std::vector<std::string> Rows::ColumnNames() const {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (uint64_t i = 0; i < Api().column_count(query_.result()); ++i) {
    const std::string given = Api().column_name(query_.result(), i);
    std::string name = given;
    for (int n = 1; !taken.insert(name).second; ++n) name = fmt::format("{}_{}", given, n);
    names.push_back(name);
  }
  return names;
}

void Rows::Read(const std::function<bool(std::span<const Cell>)>& visit) {
  std::vector<Cell> cells(Api().column_count(query_.result()));
  while (const Owned<duckdb::Chunk> chunk = query_.Fetch()) {
    const uint64_t rows = Api().data_chunk_get_size(chunk.get());
    std::vector<ColumnCells> columns;
    columns.reserve(cells.size());
    for (size_t i = 0; i < cells.size(); ++i) {
      columns.emplace_back(Api().column_type(query_.result(), i),
                           Api().data_chunk_get_vector(chunk.get(), i), rows, caster_);
    }
    for (size_t row = 0; row < rows; ++row) {
      for (size_t i = 0; i < cells.size(); ++i) cells[i] = columns[i][row];
      if (!visit(cells)) return;
    }
  }
}

Database::Database(const store::Trace& trace)
    : tables_(trace),
      instance_(OpenInMemory()),
      connection_(duckdb::Connect(instance_.get())),
      caster_(instance_.get()) {
  tables_.AddTo(connection_.get());
}

Rows Database::Run(const std::string& script, bool only_a_select) {
  if (RepairUtf8(script)) {
    throw UsageError("the query is not UTF-8.\n  In a name, such a byte is text like \\xff.");
  }
  return {duckdb::Query(connection_.get(), script, only_a_select), caster_};
}

}  // namespace wg::sql
