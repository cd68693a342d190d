#include "store/chunk_reader.h"

#include <tsl/robin_map.h>

#include <algorithm>

#include "base/memory_budget.h"
#include "store/back_ends.h"
#include "store/bytes.h"
#include "store/call_role.h"
#include "store/format.h"

namespace wg::store {
namespace {

bool Has(ColumnSet columns, size_t index) { return ((columns >> index) & 1) != 0; }

void DropAmended(const Chunk& chunk, std::vector<int64_t>& values) {
  size_t kept = 0;
  for (size_t row = 0; row < values.size(); ++row) {
    if (!chunk.keyed->amended[row]) values[kept++] = values[row];
  }
}

// A column that follows from a text in its row. Files of Warpglass 0.1 lack these, so a null in one
// is filled in when it is read.
struct DerivedColumn {
  TableId table;
  size_t column, source;
  int64_t null;
  int64_t (*derive)(std::string_view source);
};

const std::array kDerivedColumns{
    DerivedColumn{TableId::api_calls, ColumnIndex(&CallRow::role), ColumnIndex(&CallRow::name), 0,
                  [](std::string_view name) { return static_cast<int64_t>(RoleOfCall(name)); }},
    DerivedColumn{TableId::devices, ColumnIndex(&DeviceRow::warp_size),
                  ColumnIndex(&DeviceRow::api), kNull,
                  [](std::string_view api) { return TraitsOf(api).warp_size; }},
};

void FillIn(const DerivedColumn& derived, const Trace& trace, std::span<const int64_t> sources,
            std::vector<int64_t>& values) {
  tsl::robin_map<int64_t, int64_t> known;
  for (size_t row = 0; row < sources.size(); ++row) {
    if (values[row] != derived.null) continue;
    const auto [entry, is_new] = known.try_emplace(sources[row]);
    if (is_new)
      entry.value() = derived.derive(trace.text(static_cast<uint32_t>(sources[row])).view);
    values[row] = entry->second;
  }
}

}  // namespace

void ChunkReader::Load(const Chunk& chunk, ColumnSet columns) {
  JobCheckpoint();
  const auto* derived = std::ranges::find(kDerivedColumns, chunk.table, &DerivedColumn::table);
  const bool derives = derived != kDerivedColumns.end() && Has(columns, derived->column);
  try {
    LoadColumns(chunk, derives ? columns | ColumnSet{1} << derived->source : columns);
    if (derives) FillIn(*derived, trace_, column(derived->source), columns_[derived->column]);
  } catch (const Malformed& malformed) {
    trace_.ThrowDamaged(chunk.offset, malformed.what());
  }
}

std::span<const int64_t> ChunkReader::QuickDifferences(const Chunk& chunk, size_t from, size_t to) {
  const std::vector<int>& places = trace_.Stored(chunk.table).column_places;
  if (places[from] < 0 || places[to] < 0 || size_ != chunk.stored_rows) return {};
  const std::string_view base = blocks_[places[from]], block = blocks_[places[to]];
  try {
    if (ColumnDecoder::BaseOf(block) != static_cast<size_t>(places[from]) ||
        !ColumnDecoder::IsFull(base))
      return {};
    zeros_.resize(size_);
    differences_.resize(size_);
    decoder_.Decode(block, zeros_, differences_);
  } catch (const Malformed& malformed) {
    trace_.ThrowDamaged(chunk.offset, malformed.what());
  }
  return differences_;
}

void ChunkReader::Keep(std::span<const uint32_t> rows) {
  if (rows.size() == size_) return;
  size_ = rows.size();
  for (const auto* fields : {&plain_fields_, &text_fields_, &real_fields_}) {
    for (const Field& field : *fields) {
      for (size_t i = 0; i < size_; ++i) field.values[i] = field.values[rows[i]];
    }
  }
}

void ChunkReader::LoadColumns(const Chunk& chunk, ColumnSet columns) {
  const auto schemas = SchemaOf(chunk.table).columns;
  const Trace::StoredTable& table = trace_.Stored(chunk.table);
  payload_.resize(chunk.payload_bytes);
  if (trace_.file_.ReadAt(chunk.offset + sizeof(ChunkHeader), payload_) < payload_.size()) {
    throw Malformed("the file shrank while it was being read");
  }
  if (chunk.unchecked_checksum && chunk.unchecked_checksum != Checksum(payload_)) {
    throw Malformed("it fails its checksum");
  }
  ByteReader in(payload_);
  blocks_.resize(table.column_count);
  for (std::string_view& block : blocks_) block = in.Bytes();
  stored_.resize(std::max(stored_.size(), table.column_count));
  decoded_.assign(table.column_count, false);

  // All decoding comes first: a column that serves as another's base must still be as stored.
  for (size_t i = 0; i < schemas.size(); ++i) {
    if (Has(columns, i) && table.column_places[i] >= 0) {
      DecodeStored(table.column_places[i], chunk.stored_rows);
    }
  }

  size_ = chunk.rows;
  columns_.resize(std::max(columns_.size(), schemas.size()));
  for (auto* fields : {&plain_fields_, &text_fields_, &real_fields_}) fields->clear();
  for (size_t i = 0; i < schemas.size(); ++i) {
    if (!Has(columns, i)) continue;
    std::vector<int64_t>& values = columns_[i];
    if (table.column_places[i] >= 0) {
      values.swap(stored_[table.column_places[i]]);
    } else {
      values.assign(chunk.stored_rows, kNull);
    }
    const CellKind kind = schemas[i].kind;
    Check(chunk, kind, values);
    if (chunk.rows < chunk.stored_rows) DropAmended(chunk, values);
    auto& fields = kind == CellKind::kText   ? text_fields_
                   : kind == CellKind::kReal ? real_fields_
                                             : plain_fields_;
    fields.push_back({&schemas[i], values.data()});
  }
}

const std::vector<int64_t>& ChunkReader::DecodeStored(size_t place, size_t rows) {
  if (!decoded_[place]) {
    std::span<const int64_t> base;
    if (const auto base_place = ColumnDecoder::BaseOf(blocks_[place])) {
      if (*base_place >= place) throw Malformed("a column depends on a later one");
      base = DecodeStored(*base_place, rows);
    }
    stored_[place].resize(rows);
    decoder_.Decode(blocks_[place], base, stored_[place]);
    decoded_[place] = true;
  }
  return stored_[place];
}

// Holds the file to what readers rely on, and turns its text numbers into the trace's ids.
void ChunkReader::Check(const Chunk& chunk, CellKind kind, std::vector<int64_t>& values) const {
  if (kind == CellKind::kTime) {
    bool outside = false;
    for (const int64_t time : values) {
      outside |= (time != kNull) & ((time < chunk.min_ns) | (time > chunk.max_ns));
    }
    if (outside) throw Malformed("a time lies outside the chunk's range");
  } else if (kind == CellKind::kText) {
    const std::span<const uint32_t> ids = trace_.text_ids_;
    for (int64_t& value : values) {
      const uint64_t number = value == kNull ? 0 : value;
      if (number >= ids.size()) throw Malformed("it uses a name that was never defined");
      value = ids[number];
    }
  }
}

}  // namespace wg::store
