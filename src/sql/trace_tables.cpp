#include "sql/trace_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>

#include "sql/text.h"
#include "store/chunk_reader.h"

namespace wg::sql {
namespace {

using duckdb::Api;
using duckdb::Guarded;
using store::CellKind;
using Source = TraceTables::Source;

// One pass over a table, shared by its threads.
struct Scan {
  std::vector<size_t> columns;  // In the order of the output.
  store::ColumnSet column_set = 0;
  std::atomic<size_t> next_chunk = 0;
};

// One thread's place in it.
struct Cursor {
  store::ChunkReader reader;
  size_t row = 0;
};

template <class State>
void Attach(duckdb::InitInfo* info, std::unique_ptr<State> state) {
  Api().init_set_init_data(info, state.release(), duckdb::Delete<State>);
}

duckdb::TypeId TypeOf(CellKind kind) {
  if (kind == CellKind::kText) return duckdb::TypeId::kVarchar;
  return kind == CellKind::kReal ? duckdb::TypeId::kDouble : duckdb::TypeId::kBigint;
}

void Bind(duckdb::BindInfo* info) {
  Guarded(info, Api().bind_set_error, [&] {
    const auto& source = *static_cast<const Source*>(Api().bind_get_extra_info(info));
    for (const store::ColumnSchema& column : source.schema.columns) {
      const duckdb::Owned<duckdb::Type> type(Api().create_logical_type(TypeOf(column.kind)));
      Api().bind_add_result_column(info, std::string(column.name).c_str(), type.get());
    }
    Api().bind_set_cardinality(info, source.trace.RowCount(source.schema.id), true);
  });
}

void Start(duckdb::InitInfo* info) {
  Guarded(info, Api().init_set_error, [&] {
    const auto& source = *static_cast<const Source*>(Api().init_get_extra_info(info));
    auto scan = std::make_unique<Scan>();
    scan->columns = duckdb::WantedColumns(info, source.schema.columns.size());
    for (const size_t column : scan->columns) scan->column_set |= store::ColumnSet{1} << column;
    Attach(info, std::move(scan));
    const size_t chunks = source.trace.chunks(source.schema.id).size();
    Api().init_set_max_threads(info, std::max<size_t>(chunks, 1));
  });
}

void StartThread(duckdb::InitInfo* info) {
  Guarded(info, Api().init_set_error, [&] {
    const auto& source = *static_cast<const Source*>(Api().init_get_extra_info(info));
    Attach(info, std::make_unique<Cursor>(Cursor{store::ChunkReader(source.trace)}));
  });
}

void Fill(duckdb::Vector* vector, std::span<const int64_t> values, CellKind kind,
          const std::vector<duckdb::String>& texts) {
  void* data = Api().vector_get_data(vector);
  if (kind == CellKind::kText) {
    std::ranges::transform(values, static_cast<duckdb::String*>(data),
                           [&](int64_t id) { return texts[id]; });
  } else {
    std::memcpy(data, values.data(), values.size_bytes());  // A real comes as its bits.
  }

  const int64_t null = kind == CellKind::kText ? 0 : store::kNull;
  if (std::ranges::find(values, null) == values.end()) return;
  Api().vector_ensure_validity_writable(vector);
  uint64_t* valid = Api().vector_get_validity(vector);
  for (size_t row = 0; row < values.size(); ++row) {
    valid[row / 64] &= ~(uint64_t{values[row] == null} << (row % 64));
  }
}

void Produce(duckdb::CallInfo* info, duckdb::Chunk* out) {
  Guarded(info, Api().function_set_error, [&] {
    const auto& source = *static_cast<const Source*>(Api().function_get_extra_info(info));
    auto& scan = *static_cast<Scan*>(Api().function_get_init_data(info));
    auto& [reader, row] = *static_cast<Cursor*>(Api().function_get_local_init_data(info));

    const auto chunks = source.trace.chunks(source.schema.id);
    while (row == reader.size()) {
      const size_t next = scan.next_chunk++;
      if (next >= chunks.size()) return;
      reader.Load(chunks[next], scan.column_set);
      row = 0;
    }
    const size_t count = std::min<size_t>(reader.size() - row, Api().vector_size());
    for (size_t i = 0; i < scan.columns.size(); ++i) {
      const size_t column = scan.columns[i];
      Fill(Api().data_chunk_get_vector(out, i), reader.column(column).subspan(row, count),
           source.schema.columns[column].kind, source.texts);
    }
    row += count;
    Api().data_chunk_set_size(out, count);
  });
}

// Some diagnostics are not in the file: it cannot say of itself that it was cut short.
std::string UnstoredDiagnostics(const store::Trace& trace) {
  std::string query;
  const std::vector<store::DiagnosticRow> rows = trace.Diagnostics();
  for (const auto& row : std::span(rows).subspan(trace.RowCount(store::TableId::diagnostics))) {
    query += fmt::format(
        " UNION ALL BY NAME SELECT {} AS severity, {} AS code, {} AS count, {} AS message",
        Literal(row.severity.view), Literal(row.code.view), row.count, Literal(row.message.view));
  }
  return query;
}

}  // namespace

TraceTables::TraceTables(const store::Trace& trace) {
  texts_.reserve(trace.text_count());
  for (uint32_t id = 0; id < trace.text_count(); ++id) {
    std::string_view text = trace.text(id).view;
    if (auto repaired = RepairUtf8(text)) text = repaired_texts_.emplace_back(*std::move(repaired));
    texts_.emplace_back(text);
  }
  for (const store::TableSchema& table : store::Tables())
    sources_.push_back({trace, table, texts_});
}

void TraceTables::AddTo(duckdb::Connection* connection) {
  for (Source& source : sources_) {
    const std::string function = fmt::format("warpglass_scan_{}", source.schema.name);
    duckdb::Register(connection, function, {&source, Bind, Start, StartThread, Produce});
    const bool is_diagnostics = source.schema.id == store::TableId::diagnostics;
    duckdb::Run(connection,
                fmt::format(R"(CREATE VIEW "{}" AS SELECT * FROM {}(){})", source.schema.name,
                            function, is_diagnostics ? UnstoredDiagnostics(source.trace) : ""));
  }
}

}  // namespace wg::sql
