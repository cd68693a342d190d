#include "analysis/timeline/piece_file.h"

#include <algorithm>

#include "store/format.h"

namespace wg::analysis::timeline {

Piece PieceFile::Append(std::string_view bytes) {
  constexpr size_t kWrittenTogether = 256 << 10;
  const Piece piece{size_, static_cast<uint32_t>(bytes.size()), store::Checksum(bytes)};
  size_ += bytes.size();
  if (unwritten_.append(bytes).size() >= kWrittenTogether) Flush();
  return piece;
}

void PieceFile::Flush() {
  try {
    if (!unwritten_.empty()) file_.Write(unwritten_);
  } catch (const Error& error) {
    broken_ = true;
    throw BrokenIndex("{}", error.what());
  }
  unwritten_.clear();
}

std::string_view PieceReader::Read(const PieceFile& pieces, const Piece& piece,
                                   size_t ahead_bytes) {
  if (!Holds(piece)) {
    const size_t wanted = piece.bytes + ahead_bytes;
    buffer_.resize(std::max(buffer_.size(), wanted + kSlackBytes));
    start_ = end_ = piece.offset;
    end_ += pieces.file_.ReadAt(start_, {buffer_.data(), wanted});
  }
  const std::string_view bytes(buffer_.data() + (piece.offset - start_), piece.bytes);
  if (!Holds(piece) || store::Checksum(bytes) != piece.checksum) {
    pieces.broken_ = true;
    throw BrokenIndex("{} is damaged.", pieces.file_.name());
  }
  return bytes;
}

}  // namespace wg::analysis::timeline
