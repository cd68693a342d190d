#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.h"
#include "store/format.h"
#include "store/schema.h"

namespace wg::store {

class TextPool;

// By stored row: whether a later row replaces it, and whether it was written as open.
struct KeyedRows {
  std::vector<bool> amended;
  std::vector<bool> open;
};

// Where some rows of one table lie in the file.
struct Chunk {
  TableId table;
  uint64_t offset = 0;  // Of its header.
  uint32_t payload_bytes = 0;
  uint32_t stored_rows = 0;
  uint32_t rows = 0;  // Without those that a later row amends.
  // Every time in the chunk, in any column, lies within these. With no times, min_ns > max_ns.
  int64_t min_ns = 0;
  int64_t max_ns = 0;
  std::optional<uint32_t> unchecked_checksum;  // Its payload's, if opening did not read that.
  std::shared_ptr<KeyedRows> keyed;            // Null in a chunk without keys.
};

// A .wg file as it was when opened. Only its texts and a list of chunks are in memory; scan.h reads
// the rows. Any number of threads may read one trace.
class Trace {
 public:
  // Checks every checksum. Throws an Error for a damaged file or one of another kind. A file that
  // was cut short opens with its whole chunks.
  // `known` are the headers of its first chunks, from an earlier opening: the rows of those are
  // checked when they are read instead. `progress` is told the share of the file that is done.
  static Trace Open(os::File file, std::span<const ChunkHeader> known = {},
                    const std::function<void(double)>& progress = {});
  static Trace Open(const std::string& path) { return Open(os::File::OpenForReading(path)); }
  // Whether a file that begins with `start` is meant to be a trace.
  static bool Recognises(std::string_view start);

  Trace(Trace&&) noexcept;
  Trace& operator=(Trace&&) noexcept;
  ~Trace();

  // In file order. Rows are in no promised order, within a chunk or across chunks.
  std::span<const Chunk> chunks(TableId table) const { return Stored(table).chunks; }
  uint64_t RowCount(TableId table) const;

  size_t text_count() const { return texts_.size(); }
  // Id 0 is the empty text.
  Text text(uint32_t id) const {
    Text found(texts_[id]);
    found.id = id;
    return found;
  }

  // The stored diagnostics, and one for the file itself if it was cut short.
  std::vector<DiagnosticRow> Diagnostics() const;
  bool complete() const { return complete_; }
  const std::string& name() const { return file_.name(); }
  const os::File& file() const { return file_; }
  uint64_t file_bytes() const { return file_bytes_; }
  // Of every whole chunk, in file order, and where the last of them ends.
  std::span<const ChunkHeader> headers() const { return headers_; }
  uint64_t whole_bytes() const { return whole_bytes_; }

 private:
  friend class ChunkReader;
  friend class TraceLoader;

  // How the file holds one of our tables. Its writer may have known other columns.
  struct StoredTable {
    size_t column_count = 0;
    std::vector<int> column_places;  // For each of our columns, or -1 if the file lacks it.
    std::vector<Chunk> chunks;
  };

  explicit Trace(os::File file);
  const StoredTable& Stored(TableId table) const { return tables_[static_cast<size_t>(table)]; }
  [[noreturn]] void ThrowDamaged(uint64_t chunk_offset, std::string_view why) const;

  os::File file_;
  uint64_t file_bytes_ = 0;
  uint64_t whole_bytes_ = 0;
  bool complete_ = false;
  std::vector<ChunkHeader> headers_;
  std::vector<StoredTable> tables_;
  std::unique_ptr<TextPool> text_pool_;
  std::vector<std::string_view> texts_{{}};
  std::vector<uint32_t> text_ids_{0};  // By the file's number, which may name one text twice.
};

}  // namespace wg::store
