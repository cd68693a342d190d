#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "store/column_codec.h"
#include "store/trace.h"

namespace wg::store {

// Decodes the wanted columns of one chunk at a time. Each thread needs its own.
class ChunkReader {
 public:
  explicit ChunkReader(const Trace& trace) : trace_(trace) {}

  // Amended rows are left out. Throws an Error if the chunk is malformed.
  void Load(const Chunk& chunk, ColumnSet columns);

  // After Load: `to` minus `from`, two time columns that need not be loaded. Where one was coded
  // against the other, as an end mostly is against its start, that takes a third of the work of
  // loading them. Empty in any other case.
  std::span<const int64_t> QuickDifferences(const Chunk& chunk, size_t from, size_t to);

  // Keeps only these loaded rows, which are given in rising order.
  void Keep(std::span<const uint32_t> rows);

  size_t size() const { return size_; }

  // A loaded column. Integers and times are themselves, texts are ids (0 for none), and reals are
  // their bits (kNull for none).
  std::span<const int64_t> column(size_t index) const { return {columns_[index].data(), size_}; }

  // Sets the loaded columns in `row`, a row struct of the chunk's table, and no other field.
  void Fill(size_t index, void* row) const {
    for (const Field& field : plain_fields_) field.schema->In<int64_t>(row) = field.values[index];
    for (const Field& field : text_fields_) {
      field.schema->In<Text>(row) = trace_.text(static_cast<uint32_t>(field.values[index]));
    }
    for (const Field& field : real_fields_)
      field.schema->In<double>(row) = AsReal(field.values[index]);
  }

  static double AsReal(int64_t bits) {
    return bits == kNull ? kNullReal : std::bit_cast<double>(bits);
  }

 private:
  struct Field {
    const ColumnSchema* schema;
    int64_t* values;
  };

  void LoadColumns(const Chunk& chunk, ColumnSet columns);
  const std::vector<int64_t>& DecodeStored(size_t place, size_t rows);
  void Check(const Chunk& chunk, CellKind kind, std::vector<int64_t>& values) const;

  const Trace& trace_;
  ColumnDecoder decoder_;
  std::string payload_;
  size_t size_ = 0;
  // By place in the file's schema.
  std::vector<std::string_view> blocks_;
  std::vector<std::vector<int64_t>> stored_;
  std::vector<bool> decoded_;
  std::vector<int64_t> zeros_, differences_;
  // By our column index.
  std::vector<std::vector<int64_t>> columns_;
  std::vector<Field> plain_fields_, text_fields_, real_fields_;
};

}  // namespace wg::store
