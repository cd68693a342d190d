// The file behind a timeline's index. Pieces are only ever appended, so an older state of the index
// stays readable while a newer one is built. They are read with plain reads and not mapped, so
// memory does not grow with what has been looked at, and each is checked against its checksum.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "os/file.h"

namespace wg::analysis::timeline {

struct Piece {
  uint64_t offset = 0;
  uint32_t bytes = 0;
  uint32_t checksum = 0;
};

// The file could not be written, or no longer holds what was. The index can be built again.
class BrokenIndex : public Error {
 public:
  using Error::Error;
};

// One thread appends, and any number read.
class PieceFile {
 public:
  explicit PieceFile(os::File file) : file_(std::move(file)), size_(file_.Size()) {}

  // The piece can be read after the next Flush.
  Piece Append(std::string_view bytes);
  void Flush();

  uint64_t size() const { return size_; }
  // Whether it has thrown a BrokenIndex.
  bool broken() const { return broken_; }

 private:
  friend class PieceReader;

  os::File file_;
  uint64_t size_;
  std::string unwritten_;
  mutable std::atomic<bool> broken_ = false;
};

// Keeps what it read last, which may be several pieces.
class PieceReader {
 public:
  // So many bytes past the end of a piece may be read.
  static constexpr size_t kSlackBytes = 8;

  bool Holds(const Piece& piece) const {
    return piece.offset >= start_ && piece.offset + piece.bytes <= end_;
  }
  // The bytes last until the next call. If it has to read, it goes `ahead_bytes` past the piece.
  std::string_view Read(const PieceFile& pieces, const Piece& piece, size_t ahead_bytes = 0);

 private:
  std::string buffer_;
  uint64_t start_ = 0;  // The part of the file that `buffer_` holds.
  uint64_t end_ = 0;
};

}  // namespace wg::analysis::timeline
