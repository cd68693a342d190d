#include "sql/text_caster.h"

#include <utility>

#include "base/error.h"

namespace wg::sql {

using duckdb::Api;

TextCaster::TextCaster(duckdb::Instance* instance) : connection_(duckdb::Connect(instance)) {
  duckdb::Register(
      connection_.get(), "warpglass_vector",
      {.context = this, .bind = Bind, .start = [](duckdb::InitInfo*) {}, .produce = Produce});
}

duckdb::Owned<duckdb::Chunk> TextCaster::Cast(duckdb::Vector* vector, uint64_t rows) {
  vector_ = vector;
  rows_ = rows;
  auto chunk =
      duckdb::Query(connection_.get(), "SELECT it::VARCHAR FROM warpglass_vector()").Fetch();
  if (!chunk || Api().data_chunk_get_size(chunk.get()) != rows) {
    throw Error("DuckDB did not turn a column into text.\n  Cast it to VARCHAR in the query.");
  }
  return chunk;
}

void TextCaster::Bind(duckdb::BindInfo* info) {
  const auto& self = *static_cast<const TextCaster*>(Api().bind_get_extra_info(info));
  if (self.vector_ == nullptr) return Api().bind_set_error(info, "This function is internal.");
  const duckdb::Owned<duckdb::Type> type(Api().vector_get_column_type(self.vector_));
  Api().bind_add_result_column(info, "it", type.get());
}

void TextCaster::Produce(duckdb::CallInfo* info, duckdb::Chunk* out) {
  auto& self = *static_cast<TextCaster*>(Api().function_get_extra_info(info));
  if (duckdb::Vector* vector = std::exchange(self.vector_, nullptr)) {
    Api().vector_reference_vector(Api().data_chunk_get_vector(out, 0), vector);
    Api().data_chunk_set_size(out, self.rows_);
  }
}

}  // namespace wg::sql
