// Opening a trace: one pass that checks the file, lists its chunks and settles amendments.
#include <tsl/robin_map.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "store/bytes.h"
#include "store/column_codec.h"
#include "store/format.h"
#include "store/read_budget.h"
#include "store/text_pool.h"
#include "store/trace.h"
#include "store/trace_tail.h"

namespace wg::store {
namespace {

constexpr uint64_t kMaxStoredColumns = 256;

template <class Header>
std::span<char> BytesOf(Header& header) {
  return {reinterpret_cast<char*>(&header), sizeof(header)};
}

}  // namespace

class TraceLoader {
 public:
  TraceLoader(Trace& trace, std::span<const ChunkHeader> known) : trace_(trace), known_(known) {}

  static Trace Unread(os::File file) { return Trace(std::move(file)); }

  void Load(const std::function<void(double)>& progress) {
    if (!CheckFileHeader()) return;
    trace_.headers_.reserve(known_.size());
    try {
      for (; !trace_.complete_ && LoadChunk(); ++sequence_) {
        if (progress)
          progress(static_cast<double>(offset_) / static_cast<double>(trace_.file_bytes_));
      }
      trace_.whole_bytes_ = offset_;
      if (trace_.complete_) trace_.text_pool_->Seal();
      if (trace_.complete_ && offset_ < trace_.file_bytes_) {
        throw Malformed("more bytes follow the end of the trace");
      }
    } catch (const Malformed& malformed) {
      trace_.ThrowDamaged(offset_, malformed.what());
    }
  }

  void LoadMore() {
    trace_.file_bytes_ = trace_.file_.Size();
    if (!trace_.complete_) Load({});
    trace_.headers_.clear();
  }

  void ForgetBefore(int64_t time_ns) {
    std::vector<std::vector<uint32_t>> new_places;  // By table and chunk.
    for (Trace::StoredTable& table : trace_.tables_) {
      std::vector<uint32_t>& places = new_places.emplace_back();
      std::vector<Chunk> kept;
      for (Chunk& chunk : table.chunks) {
        places.push_back(static_cast<uint32_t>(kept.size()));
        // A trace with no windows at all would mean that capture was always on.
        const bool is_last_window =
            chunk.table == TableId::windows && &chunk == &table.chunks.back();
        if (is_last_window || MattersFrom(chunk, time_ns)) kept.push_back(std::move(chunk));
      }
      table.chunks = std::move(kept);
    }
    for (auto open = open_rows_.begin(); open != open_rows_.end(); ++open) {
      RowPlace& place = open.value();
      place.chunk = new_places[static_cast<size_t>(place.table)][place.chunk];
    }
  }

 private:
  static bool MattersFrom(const Chunk& chunk, int64_t time_ns) {
    if (chunk.rows == 0) return false;
    const bool expires = chunk.table == TableId::clocks ||
                         (chunk.table >= TableId::windows && chunk.table != TableId::origins);
    if (!expires || chunk.min_ns > chunk.max_ns || chunk.max_ns >= time_ns) return true;
    for (uint32_t row = 0; chunk.keyed != nullptr && row < chunk.stored_rows; ++row) {
      if (chunk.keyed->open[row] && !chunk.keyed->amended[row]) return true;
    }
    return false;
  }

  struct RowPlace {
    TableId table;
    uint32_t chunk;
    uint32_t row;
  };

  // False if the file was cut within its header.
  bool CheckFileHeader() {
    FileHeader header{};
    const size_t size = trace_.file_.ReadAt(0, BytesOf(header));
    if (size == 0) throw Error("{} is empty.", trace_.name());
    if (!Trace::Recognises({header.magic.data(), std::min(size, kMagic.size())})) {
      throw Error("{} is not a Warpglass trace, or its first bytes are damaged.", trace_.name());
    }
    if (size < sizeof(header)) return false;
    if (header.checksum != HeaderChecksum(header)) {
      throw Error("{} is damaged in its header.\n  Copy the file again if you can.", trace_.name());
    }
    if (header.version > kFormatVersion) {
      throw Error("{} has format version {}, and this Warpglass reads up to {}.\n  Upgrade it.",
                  trace_.name(), header.version, kFormatVersion);
    }
    return true;
  }

  // False where the file was cut.
  bool LoadChunk() {
    const bool is_known = sequence_ < known_.size();
    ChunkHeader header = is_known ? known_[sequence_] : ChunkHeader{};
    if (!Holds(sizeof(header)) || (!is_known && !Read(offset_, BytesOf(header)))) return false;
    if (header.checksum != HeaderChecksum(header)) {
      if (OnlyZerosFollow()) return false;
      throw Malformed("its header fails its checksum");
    }
    if (header.sequence != sequence_) throw Malformed("a chunk is missing or out of place");
    if (header.payload_bytes > kMaxPayloadBytes || header.rows > kMaxChunkRows) {
      throw Malformed("it is larger than the format allows");
    }
    if (!Holds(sizeof(header) + header.payload_bytes)) return false;
    const bool unread = is_known && header.kind == ChunkKind::kRows;
    if (!unread) {
      payload_.resize(header.payload_bytes);
      if (!Read(offset_ + sizeof(header), payload_)) return false;
      if (header.payload_checksum != Checksum(payload_)) throw Malformed("it fails its checksum");
    }

    switch (header.kind) {
      case ChunkKind::kSchema: LoadSchema(); break;
      case ChunkKind::kTexts: LoadTexts(header.rows); break;
      case ChunkKind::kRows:
      case ChunkKind::kKeyedRows: ListRows(header, unread); break;
      case ChunkKind::kEnd: trace_.complete_ = true; break;
      default: break;  // Padding, or from a later version.
    }
    trace_.headers_.push_back(header);
    offset_ += sizeof(header) + header.payload_bytes;
    return true;
  }

  bool Read(uint64_t offset, std::span<char> into) const {
    return trace_.file_.ReadAt(offset, into) == into.size();
  }

  bool Holds(uint64_t bytes) const { return offset_ + bytes <= trace_.file_bytes_; }

  // After a power cut, a file system may keep a file's length and lose its last blocks.
  bool OnlyZerosFollow() {
    payload_.resize(1 << 20);
    for (uint64_t at = offset_;; at += payload_.size()) {
      const size_t size = trace_.file_.ReadAt(at, payload_);
      if (payload_.find_first_not_of('\0') < size) return false;
      if (size < payload_.size()) return true;
    }
  }

  ByteReader UnpackPayload() {
    ByteReader in(payload_);
    const uint64_t size = in.Varint();
    if (size > kMaxTextChunkBytes) throw Malformed("it is larger than the format allows");
    return ByteReader(unpacker_.Unpack(in.Bytes(), size));
  }

  void LoadSchema() {
    if (sequence_ != 0) throw Malformed("the schema is not the first chunk");
    ByteReader in = UnpackPayload();
    for (uint64_t count = in.Varint(); count > 0; --count) {
      const auto ours = std::ranges::find(Tables(), in.Bytes(), &TableSchema::name);
      const bool known = ours != Tables().end();
      Trace::StoredTable stored{.column_count = in.Varint()};
      if (stored.column_count > kMaxStoredColumns) throw Malformed("a table has too many columns");
      const auto columns = known ? ours->columns : std::span<const ColumnSchema>();
      stored.column_places.assign(columns.size(), -1);
      for (size_t place = 0; place < stored.column_count; ++place) {
        const auto column = std::ranges::find(columns, in.Bytes(), &ColumnSchema::name);
        const uint64_t kind = in.Varint();
        if (column == columns.end()) continue;
        if (kind != static_cast<uint64_t>(column->kind))
          throw Malformed("a column has the wrong type");
        stored.column_places[column - columns.begin()] = static_cast<int>(place);
      }
      if (known && std::ranges::count(table_ids_, ours->id) > 0) {
        throw Malformed("a table is declared twice");
      }
      table_ids_.push_back(known ? std::optional(ours->id) : std::nullopt);
      if (known) Table(ours->id) = std::move(stored);
    }
  }

  void AddText(std::string_view text) {
    if (text.empty() || text.size() > kMaxTextBytes) throw Malformed("a name has a wrong size");
    const auto entry = trace_.text_pool_->Intern(text, static_cast<uint32_t>(trace_.texts_.size()));
    if (entry.is_new) trace_.texts_.push_back(entry.text);
    trace_.text_ids_.push_back(entry.id);
    text_bytes_ += text.size() + sizeof(uint32_t);
  }

  void LoadTexts(uint32_t count) {
    constexpr uint32_t kTextsAtOnce = 64;
    ByteReader in = UnpackPayload();
    for (std::vector<std::string_view> texts; count > 0; count -= texts.size()) {
      texts.resize(std::min(count, kTextsAtOnce));
      for (std::string_view& text : texts) text = in.Bytes();
      trace_.text_pool_->Prefetch(texts);
      for (const std::string_view text : texts) AddText(text);
    }
    const uint64_t limit = MostTextBytes(trace_.file_bytes_);
    if (std::max<uint64_t>(text_bytes_, trace_.text_pool_->bytes() - role_bytes_) > limit) {
      throw Error(
          "{} is refused: its names unpack to over {} MiB, too much for a file of its size.",
          trace_.name(), limit >> 20);
    }
  }

  void ListRows(const ChunkHeader& header, bool unread) {
    if (header.table >= table_ids_.size()) throw Malformed("its table was never declared");
    if (header.min_ns < -kMaxTimeNs || header.max_ns > kMaxTimeNs) {
      throw Malformed("its times are out of range");
    }
    const std::optional<TableId> table = table_ids_[header.table];
    if (!table || header.rows == 0) return;
    Table(*table).chunks.push_back({.table = *table,
                                    .offset = offset_,
                                    .payload_bytes = header.payload_bytes,
                                    .stored_rows = header.rows,
                                    .rows = header.rows,
                                    .min_ns = header.min_ns,
                                    .max_ns = header.max_ns});
    if (unread) Table(*table).chunks.back().unchecked_checksum = header.payload_checksum;
    if (header.kind == ChunkKind::kKeyedRows) ApplyAmendments(*table);
  }

  // Marks each open row that a row of the newest chunk replaces.
  void ApplyAmendments(TableId table) {
    std::vector<Chunk>& chunks = Table(table).chunks;
    Chunk& chunk = chunks.back();
    ByteReader in(payload_);
    for (size_t i = 0; i < Table(table).column_count; ++i) in.Bytes();
    const std::string_view block = in.Bytes();
    if (ColumnDecoder::BaseOf(block)) throw Malformed("its keys depend on another column");
    std::vector<int64_t> keys(chunk.stored_rows);
    decoder_.Decode(block, {}, keys);

    const std::vector<bool> none(keys.size());
    chunk.keyed = std::make_shared<KeyedRows>(none, none);
    for (uint32_t row = 0; row < keys.size(); ++row) {
      const int64_t key = keys[row] >> 1;
      if (const auto earlier = open_rows_.find(key); earlier != open_rows_.end()) {
        Chunk& holder = Table(earlier->second.table).chunks[earlier->second.chunk];
        holder.keyed->amended[earlier->second.row] = true;
        --holder.rows;
        open_rows_.erase(earlier);
      }
      if ((keys[row] & 1) == 0) continue;
      chunk.keyed->open[row] = true;
      open_rows_[key] = {table, static_cast<uint32_t>(chunks.size() - 1), row};
    }
    if (open_rows_.size() > MostOpenRows(trace_.file_bytes_)) {
      throw Malformed("too many rows are open at once");
    }
  }

  Trace::StoredTable& Table(TableId table) { return trace_.tables_[static_cast<size_t>(table)]; }

  struct KeyHash {
    size_t operator()(int64_t key) const { return Checksum({BytesOf(key).data(), sizeof(key)}); }
  };

  Trace& trace_;
  std::span<const ChunkHeader> known_;
  uint64_t offset_ = sizeof(FileHeader);
  uint32_t sequence_ = 0;
  uint64_t text_bytes_ = 0;
  const uint64_t role_bytes_ = trace_.text_pool_->bytes();  // Of texts that are not the file's.
  std::vector<std::optional<TableId>> table_ids_;           // By place in the file's schema.
  tsl::robin_map<int64_t, RowPlace, KeyHash> open_rows_;
  std::string payload_;
  Unpacker unpacker_;
  ColumnDecoder decoder_;
};

Trace Trace::Open(os::File file, std::span<const ChunkHeader> known,
                  const std::function<void(double)>& progress) {
  Trace trace(std::move(file));
  TraceLoader(trace, known).Load(progress);
  return trace;
}

TraceTail::TraceTail(os::File file)
    : trace_(TraceLoader::Unread(std::move(file))),
      loader_(std::make_unique<TraceLoader>(trace_, std::span<const ChunkHeader>())) {
  Update();
}

TraceTail::~TraceTail() = default;

void TraceTail::Update() { loader_->LoadMore(); }
void TraceTail::ForgetBefore(int64_t time_ns) { loader_->ForgetBefore(time_ns); }

}  // namespace wg::store
